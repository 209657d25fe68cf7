//! How nodes depend on each other, which of them a selector means, and what may run next.

mod criterion;
mod dag;
mod gates;
mod method;
mod path;
mod pattern;
mod queue;
mod selector;
#[cfg(test)]
mod tests;

pub(crate) use dag::Dag;
pub(crate) use queue::Queue;
pub(crate) use selector::{Selection, Selector};
