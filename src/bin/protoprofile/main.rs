//! The program: the library's command line, with an allocator that reports a lack of memory.

mod allocator;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> ExitCode {
    // On Windows, wildcards are for the program to expand.
    ExitCode::from(protoprofile::cli::run(wild::args_os()))
}
