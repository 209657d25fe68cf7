//! `impact` and the selector `changed:`: what differs from a commit, and what that reaches.

use std::collections::BTreeMap;

use super::Project;
use super::call::Call;
use super::flags::Intent;
use super::option_sets::call_options;
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::impact::{self, ImpactResult};
use crate::parse::Loaded;

call_options! {
    /// The options of `impact`.
    ImpactOptions {
        /// The git branch, tag or commit to compare with. It is required.
        pub base: String,
    }
}

impl Project {
    /// Compares the project with a commit, and follows each change to the columns, models and
    /// exposures that it reaches. The files and the repository are only read.
    pub fn impact(&self, options: ImpactOptions) -> Result<ImpactResult> {
        let result = self.call(Intent::new(Verb::Compile), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call, &BTreeMap::new())?;
            self.impact_since(call, loaded, &options.base)
        })?;
        Ok(result.with_markdown())
    }

    pub(super) fn impact_since(
        &self,
        call: &Call,
        loaded: &Loaded,
        git_ref: &str,
    ) -> Result<ImpactResult> {
        if git_ref.is_empty() {
            let problem =
                Diagnostic::new(Code::InvalidOption, "no commit is given to compare with");
            return Err(problem.with_hint("name one, such as origin/main").into());
        }
        impact::compare(&self.load_at(call, git_ref)?, loaded, &call.invocation)
    }
}
