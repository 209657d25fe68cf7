//! Jinja with Python's semantics, on minijinja. Nothing here knows dbt's context.
//!
//! ```text
//! text ─ syntax ─▶ text that minijinja parses ─ machine ─▶ instructions ─ runtime ─▶ output
//! ```
//!
//! minijinja parses, keeps variables and runs the control flow. Every operation on a value is
//! compiled to a call into `python` or `filters`, because minijinja's own differ from Python's.

mod arguments;
mod blocks;
mod engine;
mod fault;
mod filters;
mod limits;
mod machine;
mod native;
mod python;
mod runtime;
mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use minijinja::Value;

pub(crate) use arguments::{Arguments, bind, function};
pub(crate) use blocks::{Block, BlockKind, blocks};
pub(crate) use engine::{Engine, Source, Undefined, has_jinja};
pub(crate) use fault::{Fault, fault, raise, to_error};
pub(crate) use limits::{INTERRUPTED, STACK_SIZE};
pub(crate) use python::{
    BinaryOp, Operand, binary, dict, downcast, dumps, from_json, is_undefined, lenient, list,
    operand, repr, set, to_json, to_str, tuple,
};
pub(crate) use runtime::{
    CALL_LOG, CallLog, Called, Macro, call_site, globals, note_native_call, return_function,
    with_macro_stack,
};
