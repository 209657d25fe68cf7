//! The project as of a commit, for `impact`, `changed:` and `check`.

use std::collections::BTreeMap;

use super::Project;
use super::call::Call;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::impact::Commit;
use crate::parse::{Loaded, Request};

impl Project {
    /// The project as a commit has it, on today's target and with the call's vars.
    pub(super) fn load_at(&self, call: &Call, git_ref: &str) -> Result<Loaded> {
        let stored = self.inner.loaded.lock().clone();
        let today = stored.map_or_else(|| self.load(call, &BTreeMap::new()), Ok)?;
        let commit = Commit::find(&today, git_ref)?;
        if commit.has_moved_on() {
            let message = format!("'{git_ref}' has later commits, which count as undone here");
            let hint = format!("merge it, or compare with $(git merge-base {git_ref} HEAD)");
            let warning = Diagnostic::new(Code::InvalidOption, message).with_hint(hint);
            call.invocation.warn(warning);
        }
        let replaced = commit.files()?;
        let request = Request {
            invocation: &call.invocation,
            vars: &call.vars,
            overlay: &BTreeMap::new(),
            rescan: true,
            previous: Some(&today),
        };
        let loaded = self.inner.loader.load_with(&request, replaced);
        loaded.map_err(|error| match error.code() {
            Code::Cancelled => error,
            _ => as_of(git_ref, error),
        })
    }
}

fn as_of(git_ref: &str, error: Error) -> Error {
    error.map(|problem| Diagnostic {
        message: format!("as of '{git_ref}': {}", problem.message),
        ..problem
    })
}
