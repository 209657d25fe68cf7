//! How nodes depend on each other, which of them a selector means, and what may run next.

mod dag;
mod definition;
mod earlier;
mod expression;
mod gates;
mod method;
mod operators;
mod path;
mod pattern;
mod queue;
mod rule;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use dag::Dag;
pub(crate) use definition::Definition;
pub(crate) use earlier::{Changes, Earlier};
pub use expression::IndirectSelection;
pub(crate) use expression::{Expression, Parser};
pub(crate) use queue::Queue;
pub(crate) use search::Selection;
