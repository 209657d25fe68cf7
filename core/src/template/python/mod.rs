//! Python's values and what can be done with them.

mod access;
mod arithmetic;
mod compare;
mod dict;
mod fixed;
mod format;
mod iterate;
mod json;
mod key;
mod lenient;
mod list;
mod memory;
mod methods;
mod operand;
mod print;
mod set;
pub(super) mod string;
mod types;

pub(super) use access::{assign, attribute, item, slice};
pub(crate) use arithmetic::{BinaryOp, binary};
pub(super) use arithmetic::{negate, power};
pub(super) use compare::{Comparison, equal, sort};
pub(crate) use dict::dict;
pub(super) use dict::{checked_dict, dict_from, namespace};
pub(crate) use fixed::tuple;
pub(super) use fixed::{generator, group, range};
pub(super) use format::printf;
pub(super) use iterate::{Items, append_all, entries, items, iterate, length, unpack};
pub(crate) use json::{dumps, from_json, to_json};
pub(super) use key::Keys;
pub(crate) use lenient::{is_undefined, lenient};
pub(crate) use list::list;
pub(super) use memory::{collect_cycles, release};
pub(super) use methods::{call_builtin_method, methods};
pub(crate) use operand::{Operand, downcast, operand};
pub(super) use print::{checked_repr, join, text};
pub(crate) use print::{repr, to_str};
pub(crate) use set::set;
pub(super) use types::{
    Number, Type, count, int, integer, is_builtin, is_callable, is_same, misuse, type_name, type_of,
};
