//! The `weirline` command.

use std::process::ExitCode;

// Parsing makes many small allocations on many threads, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = std::env::args_os().collect();
    weirline::cli::main(args, weirline::OpenOptions::default()).into()
}
