//! `check`.

use super::Project;
use super::call::Call;
use super::flags::Intent;
use super::option_sets::selecting_options;
use crate::check::{self, CheckFormat, CheckResult, Findings, Standards};
use crate::context::Verb;
use crate::diagnostic::{Code, Result};
use crate::lineage::Analysis;
use crate::manifest::NodeIndex;
use crate::parse::Loaded;

selecting_options! {
    /// The options of `check`.
    CheckOptions {
        /// A git ref. Only the findings that it does not have are reported.
        pub base: Option<String>,
        /// Also writes the findings in this format, as the result's `report`.
        pub format: Option<CheckFormat>,
    }
}

impl Project {
    /// Holds the selected nodes to the rules of weirline.yml, or else to those that find real
    /// faults. It changes nothing, and needs no warehouse. A finding is a result, not an error.
    pub fn check(&self, options: CheckOptions) -> Result<CheckResult> {
        let intent = Intent::of(Verb::Compile, &options);
        self.call(intent, options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let standards = Standards::read(&loaded.setup.policy, &loaded.manifest)?;
            let base = options.base.as_deref().map(|it| self.load_at(call, it));
            let base = match base.transpose() {
                // Or no pull request could repair it.
                Err(error) if !matches!(error.code(), Code::InvalidOption | Code::Cancelled) => {
                    let hint = "the base does not load, so every finding counts as new";
                    let first = error.into_iter().take(1);
                    first.for_each(|it| call.invocation.warn(it.with_hint(hint)));
                    None
                }
                base => base?,
            };
            let (past, request) = (self.past(options.state(), loaded), options.selection());
            let selected = match request.is_open() {
                true => (0..loaded.manifest.nodes.len()).collect(),
                false => request.resolve(call, loaded, &past, |_| true)?.nodes,
            };
            let found = look(call, loaded, &standards, &selected)?;
            // Today's standards judge the base too, so that raising them reports nothing old.
            let before = base.map(|it| look(call, &it, &standards, &found.nodes_in(&it.manifest)));
            let warnings_fail = call.invocation.warnings.is_error("CheckWarning");
            let secrets = &self.inner.loader.secrets;
            let mut result = found.into_result(before.transpose()?, warnings_fail, secrets);
            let format = options.format;
            result.report = format.map(|it| it.write(&result.findings, loaded.folder()));
            Ok(result)
        })
    }
}

fn look(
    call: &Call,
    loaded: &Loaded,
    standards: &Standards,
    nodes: &[NodeIndex],
) -> Result<Findings> {
    let analysis = Analysis::new(loaded, &call.invocation).keeping_statements();
    check::run(analysis, standards, nodes)
}
