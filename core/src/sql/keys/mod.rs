//! Whether a query can be computed one key at a time.
//!
//! An output column is a *key* if each changing input has an expression such that, for every value
//! (NULL too), the output's rows with that value stay the same when every read of those inputs is
//! filtered to it. A new input row then affects only its own key. Keys combine: any set of them is
//! a key as well.
//!
//! The proof pushes "only the rows with this value matter" from the output down to the inputs. It
//! relies on the caller to filter the output too: a table that does not change is read whole.

mod changes;
mod inference;
mod partition;
mod prover;
mod repeatable;
mod term;
mod types;

pub(crate) use inference::{Derivation, KeyPart, Shape};
pub(crate) use partition::Partition;

/// What stands in the way of a proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Obstacle {
    pub line: u32,
    /// A clause in plain words, in lower case.
    pub reason: String,
}

impl Obstacle {
    fn new(line: u32, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self { line, reason }
    }
}
