//! The `protoprofile` program.

#[global_allocator]
static ALLOCATOR: protoprofile::CommandLineAllocator = protoprofile::CommandLineAllocator;

fn main() -> std::process::ExitCode {
    protoprofile::run_command_line()
}
