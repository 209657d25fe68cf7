//! What the working tree changes against a commit, and what that reaches.

mod git;

pub(crate) use git::Commit;
