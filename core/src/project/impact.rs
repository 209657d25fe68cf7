//! `impact` and the selector `changed:`: what differs from a commit, and what that reaches.

use std::sync::Arc;

use super::call::Call;
use super::diffing::against_production;
use super::flags::Intent;
use super::option_sets::call_options;
use super::{Project, RunOptions};
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::impact::{self, DataDiff, ImpactResult, Pass};
use crate::manifest::ResourceType;
use crate::parse::Loaded;
use crate::run::{NodeResult, RunResult, Status};
use crate::warehouse::{Reach, Warehouse};

call_options! {
    /// The options of `impact`.
    ImpactOptions {
        /// The git branch, tag or commit to compare with. It is required.
        pub base: String,
        /// Also builds those models in full from production's tables, and compares each with production.
        pub diff: bool,
        /// How many models may be built at once. By default the profile's `threads`.
        pub threads: Option<usize>,
    }
}

impl Project {
    /// Compares the project with a commit, and follows each change to the columns, models and
    /// exposures that it reaches. The files and the repository are only read.
    pub fn impact(&self, options: ImpactOptions) -> Result<ImpactResult> {
        let mut result = self.call(Intent::new(Verb::Compile), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            self.impact_since(call, loaded, &options.base)
        })?;
        if options.diff && result.selected().next().is_some() {
            let run = self.build(build_options(&options))?;
            result.success &= run.success;
            result.diffs = self.diffs_against_production(&options, &run)?;
        }
        Ok(result.with_markdown())
    }

    fn diffs_against_production(
        &self,
        options: &ImpactOptions,
        run: &RunResult,
    ) -> Result<Vec<DataDiff>> {
        self.call(Intent::new(Verb::Show), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let production = self.production(call, loaded)?;
            let pool = (call.invocation).pool(Arc::clone(&production.reach.warehouse));
            let describe = |built: &NodeResult| {
                let index = loaded.manifest.find(&built.id)?;
                let compared = match built.status {
                    Status::Success => pool.session(&built.id, |session| {
                        against_production(session, loaded, &production, index)
                    }),
                    Status::Skipped => return Some(DataDiff::missing(built, "it was skipped")),
                    _ => return Some(DataDiff::missing(built, "it failed to build")),
                };
                Some(match compared {
                    Ok(Some(diff)) => DataDiff::of(built, diff),
                    Ok(None) => DataDiff::missing(built, "production does not have it"),
                    Err(error) => {
                        error.into_iter().for_each(|it| call.invocation.warn(it));
                        DataDiff::missing(built, "it could not be compared")
                    }
                })
            };
            let diffs = run.results.iter().filter_map(describe).collect();
            call.invocation.stop.check().map(|()| diffs)
        })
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
        let base = self.load_at(call, git_ref)?;
        let (invocation, own) = (&call.invocation, &loaded.setup.warehouse);
        let sides = [&base, loaded];
        if loaded.setup.is_production() || !sides.into_iter().any(impact::depends_on_target) {
            return impact::compare(sides, invocation, own, Pass::Own);
        }
        let in_production = |side| self.inner.loader.production(side, invocation, &call.vars);
        let [Ok(before), Ok(after)] = sides.map(in_production) else {
            return impact::compare(sides, invocation, own, Pass::Alone);
        };
        let mut result = impact::compare(sides, invocation, own, Pass::Own)?;
        let reach = Reach::new(own, &after.setup.warehouse);
        let through = match reach.keeps_names()
            && own.dialect.name() == after.setup.warehouse.dialect.name()
        {
            true => Warehouse::clone(&reach.warehouse),
            false => own.disconnected(),
        };
        result.absorb(impact::compare(
            [&before, &after],
            invocation,
            &through,
            Pass::Production,
        )?);
        Ok(result)
    }
}

/// A table that an earlier change left in this target has the old logic's rows, so all are rebuilt.
fn build_options(options: &ImpactOptions) -> RunOptions {
    RunOptions {
        select: format!("changed:{}", options.base).as_str().into(),
        resource_types: vec![ResourceType::Model, ResourceType::Seed],
        upstream_prod: true,
        full_refresh: true,
        threads: options.threads,
        vars: options.vars.clone(),
        now: options.now,
        timeout: options.timeout,
        debug: options.debug,
        cancel: options.cancel.clone(),
        on_event: options.on_event.clone(),
        ..RunOptions::default()
    }
}
