//! `weirline._native`: carries JSON between the Python package and the engine.

mod call;
mod models;
mod project;
mod rows;
mod store;
mod table;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `weirline` command, and gives its exit status.
#[pyfunction]
fn main(
    py: Python<'_>,
    args: Vec<OsString>,
    duckdb_library: Option<PathBuf>,
    snowflake_library: Option<PathBuf>,
) -> u8 {
    let base = weirline::OpenOptions {
        duckdb_library,
        snowflake_library,
        python: Some(Arc::new(models::Runner)),
        ..Default::default()
    };
    py.detach(|| weirline::cli::main(args, base))
}

/// The verbs and their types, as JSON.
#[pyfunction]
fn describe() -> String {
    weirline::verbs::describe()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::call::{Call, Cancel};
    #[pymodule_export]
    use super::models::Engine;
    #[pymodule_export]
    use super::project::{Project, call_on_folder};
    #[pymodule_export]
    use super::rows::Rows;
    #[pymodule_export]
    use super::store::Store;
    #[pymodule_export]
    use super::table::Table;
    #[pymodule_export]
    use super::{describe, main};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
