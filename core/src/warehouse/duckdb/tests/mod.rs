//! DuckDB's behaviour through `Connection` and `Dialect`, against the real library.

mod catalog;
mod profiles;
mod sharing;
mod statements;
