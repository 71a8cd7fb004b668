//! The program: the library's command line, with an allocator that reports a lack of memory.

mod allocator;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> ExitCode {
    ExitCode::from(protoprofile::cli::run(std::env::args_os()))
}
