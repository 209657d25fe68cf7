//! `prune`.

use super::Project;
use super::flags::Intent;
use super::option_sets::call_options;
use super::options::length_of;
use crate::context::Verb;
use crate::diagnostic::{Code, Error, Result};
use crate::prune::{Prunable, Pruning};

call_options! {
    /// The options of `prune`.
    PruneOptions {
        /// Also lists the models that have not been built for this long, as in `60 days`.
        pub stale: Option<String>,
        /// Archives the orphans that weirline built, and drops the archives that are past their grace period.
        pub apply: bool,
        /// With `apply`: stale models and unknown tables to archive too, as `name` or `schema.name`.
        pub names: Vec<String>,
        /// An archive to bring back, by the name that it had.
        pub restore: Option<String>,
    }
}

impl Project {
    /// Lists the relations in the project's schemas that no node produces, and archives or restores
    /// them if asked. It never touches a source, a snapshot or another target's table.
    pub fn prune(&self, options: PruneOptions) -> Result<Vec<Prunable>> {
        let stale = length_of("stale", options.stale.as_ref())?;
        match (options.apply, &options.restore) {
            (true, Some(_)) => {
                return Err(Error::new(
                    Code::InvalidOption,
                    "apply and restore cannot go together",
                ));
            }
            (false, _) if !options.names.is_empty() => {
                return Err(Error::new(
                    Code::InvalidOption,
                    "names are archived only with apply",
                ));
            }
            _ => {}
        }
        self.call(Intent::new(Verb::RunOperation), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            if loaded.environment.warehouse.connector.would_create()
                && options.restore.is_none()
                && options.names.is_empty()
            {
                return Ok(Vec::new());
            }
            // A profile need not have a production target, or one that this one can see.
            let production = (!loaded.setup.is_production())
                .then(|| self.production(call, loaded).ok())
                .flatten();
            call.with_logbook(loaded, |logbook| {
                let pruning = Pruning {
                    logbook,
                    manifest: &loaded.manifest,
                    protected: production.iter().flat_map(|it| it.relations()).collect(),
                    now: call.invocation.now,
                    grace: loaded.setup.policy.prune.grace,
                };
                let mut candidates = pruning.list(stale)?;
                if options.apply {
                    pruning.apply(&mut candidates, &options.names)?;
                }
                options
                    .restore
                    .iter()
                    .try_for_each(|it| pruning.restore(&mut candidates, it))?;
                Ok(candidates.into_iter().map(|it| it.listed).collect())
            })
        })
    }
}
