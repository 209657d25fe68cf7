//! What compiled code runs on: frames, macros, loops, and the operations that it calls.

mod call;
mod calls;
mod frame;
mod functions;
mod looping;
mod macros;
mod signature;
mod site;

pub(super) use call::{Passing, Shape, call_from_host};
pub(crate) use calls::{CALL_LOG, CallLog, Called, note_native_call};
pub(super) use frame::{Render, run_template};
pub(crate) use frame::{call_site, globals, with_macro_stack};
pub(crate) use functions::return_function;
pub(crate) use macros::Macro;
pub(super) use signature::{Role, Signature, Special};
pub(super) use site::{Operation, Site};
