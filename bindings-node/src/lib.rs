//! The native module of the npm package: carries JSON between JavaScript and the engine.

mod call;
mod hosting;
mod project;
mod rows;
mod store;

use napi_derive::napi;

pub use call::Cancel;
pub use hosting::Reply;
pub use project::{Project, call_on_folder};
pub use store::Store;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `weirline` command on this thread, and gives its exit status.
#[napi(js_name = "main")]
pub fn run_command(args: Vec<String>, duckdb_library: Option<String>) -> u8 {
    let args = args.into_iter().map(Into::into).collect();
    let base = weirline::OpenOptions {
        duckdb_library: duckdb_library.map(Into::into),
        ..Default::default()
    };
    weirline::cli::main(args, base)
}

/// Whether this module was built for musl, so that DuckDB's library has to be too.
#[napi]
pub fn is_musl() -> bool {
    cfg!(target_env = "musl")
}
