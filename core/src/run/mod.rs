//! Schedules nodes on threads, executes their steps, and reports what happens.

mod build;
mod data_test;
mod event;
mod incremental;
mod job;
mod outcome;
mod run_results;
mod scheduler;
mod schema_change;
mod schemas;
mod seed;

pub use event::Event;
pub use outcome::{NodeResult, RunResult, Status};
pub(crate) use run_results::write_run_results;
pub(crate) use scheduler::{Run, catching_panics};
