//! The graph operators around a method, as in `2+tag:daily+`.

use fixedbitset::FixedBitSet;
use petgraph::Direction::{Incoming, Outgoing};

use super::Dag;
use crate::diagnostic::{Code, Diagnostic, Result};

pub(super) const ANY_DEPTH: usize = usize::MAX;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Operators {
    /// `@`: everything downstream, and all that is needed to build it.
    pub(super) descendants_and_their_ancestors: bool,
    pub(super) parent_depth: usize,
    pub(super) child_depth: usize,
}

impl Operators {
    /// The operators of `text`, and what stands between them.
    pub(super) fn split(text: &str) -> Result<(Self, &str)> {
        let after_at = text.strip_prefix('@');
        let rest = after_at.unwrap_or(text);
        let (parent_depth, rest) = match rest.split_once('+') {
            Some((digits, rest)) => depth(digits).map(|depth| (depth, rest)),
            None => None,
        }
        .unwrap_or((0, rest));
        let children = rest
            .rsplit_once('+')
            .and_then(|(rest, digits)| Some((depth(digits)?, rest)));
        if after_at.is_some() && children.is_some() {
            let message = format!("'{text}' has both '@' before it and '+' after it");
            let hint = "drop the '+': '@' already selects everything downstream";
            return Err(Diagnostic::new(Code::InvalidSelector, message)
                .with_hint(hint)
                .into());
        }
        let (child_depth, rest) = children.unwrap_or((0, rest));
        let operators = Self {
            descendants_and_their_ancestors: after_at.is_some(),
            parent_depth,
            child_depth,
        };
        Ok((operators, rest))
    }

    /// What a method `found`, with the relatives that the operators ask for.
    pub(super) fn widen(self, found: &FixedBitSet, dag: &Dag) -> FixedBitSet {
        if self.descendants_and_their_ancestors {
            return dag.reach(&dag.reach(found, Outgoing, ANY_DEPTH), Incoming, ANY_DEPTH);
        }
        &dag.reach(found, Incoming, self.parent_depth)
            | &dag.reach(found, Outgoing, self.child_depth)
    }
}

/// The number beside a `+`, or `None` if the text there is part of a name.
fn depth(digits: &str) -> Option<usize> {
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(ANY_DEPTH))
}
