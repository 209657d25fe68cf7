//! `source freshness`.

use super::flags::{self, Intent};
use super::running::threads;
use super::{FreshnessOptions, Project};
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::freshness::{self, FreshnessResult};
use crate::manifest::{Kind, Node};
use crate::run::Independent;

impl Project {
    /// Measures the age of the newest row of each selected source that has a `freshness`, against
    /// the call's clock. A stale source is a result, not an error.
    pub fn source_freshness(&self, options: FreshnessOptions) -> Result<FreshnessResult> {
        self.call(
            Intent::of(Verb::Freshness, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &self.prepare(call)?;
                let past = self.past(options.state(), loaded);
                let applies = |node: &Node| {
                    matches!(node.kind, Kind::Source(_)) && node.config.freshness().is_some()
                };
                let selection = options.selection().resolve(call, loaded, &past, applies)?;
                let work = Independent {
                    compiler: &self.compiler(call, loaded, selection.nodes),
                    target: &loaded.setup.profile.target,
                    threads: threads(options.threads, loaded)?,
                    emit: &|event| call.emit(event),
                };
                let arguments = &call.invocation.arguments;
                let runs_hooks = flags::read(arguments, "source_freshness_run_project_hooks")?;
                let (checked, pool) = (
                    freshness::check(&work, runs_hooks),
                    &work.compiler.runtime.pool,
                );
                let run = self.reported(
                    call,
                    loaded,
                    pool,
                    "source freshness",
                    checked.clone().map(|it| it.run),
                );
                pool.close();
                let result = run.and(checked)?;
                if options.write_artifacts {
                    let artifacts = self.artifacts(call, loaded);
                    artifacts.write_manifest(&|_| None)?;
                    artifacts.write_sources(&result, options.output_path.as_deref())?;
                }
                Ok(result)
            },
        )
    }
}
