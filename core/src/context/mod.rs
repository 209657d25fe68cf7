//! What templates see: `ref`, `adapter`, `Relation`, the built-in macros.
//!
//! `Base` serves the YAML files, and `Context` the templates of one node. The native functions hold
//! no state: each finds its context through the render that calls it.

mod adapter;
mod base;
mod bindings;
mod builtin;
mod config;
mod environment;
mod exceptions;
mod flags;
mod inputs;
mod invocation;
mod materialization;
mod members;
mod namespace;
mod node;
mod node_value;
mod placement;
mod project_config;
pub(crate) mod python;
mod python_runner;
mod query_comment;
mod record;
mod references;
mod relation;
mod renderer;
mod run_results;
mod seed_table;
mod span;
mod statements;
mod test_arguments;
mod vars;
mod warnings;

pub(crate) use base::{Base, Foundation};
pub(crate) use bindings::{Bindings, Input, Window};
pub(crate) use builtin::{builtin_files, native_macros};
pub(crate) use environment::{Environment, Runtime};
pub(crate) use inputs::{Expression, source_expression};
pub use invocation::LogLevel;
pub(crate) use invocation::{Invocation, Report, Verb};
pub(crate) use materialization::{Main, Materialized, NativeMaterializer};
pub(crate) use node::{ConfigCall, Findings};
pub use python_runner::{ArrowTable, PythonInput, PythonModel, PythonRunner};
pub(crate) use references::{ephemeral_name, unknown_reference};
pub(crate) use renderer::Renderer;
pub(crate) use seed_table::read_seed;
pub(crate) use span::{TimeFilter, TimeSpan, check_window, on_the_clock};
pub(crate) use vars::VarScopes;
pub use warnings::WarningNames;
pub(crate) use warnings::{Treatment, WarningPolicy};
