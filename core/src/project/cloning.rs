//! `clone`: the relations of another environment, made readable in this one.

use super::earlier::relation_in;
use super::flags::Intent;
use super::retrying::Retry;
use super::running::threads;
use super::{CloneOptions, Project};
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::manifest::Node;
use crate::run::{Clones, Independent, RunResult};

impl Project {
    /// dbt's `clone`: gives each selected model, seed and snapshot that the target lacks the rows of
    /// its relation in `state`, as a clone where the warehouse has them and else as a view.
    pub fn clone_state(&self, options: CloneOptions) -> Result<RunResult> {
        self.clone_nodes(&options, None)
    }

    pub(super) fn clone_nodes(
        &self,
        options: &CloneOptions,
        retry: Option<&Retry>,
    ) -> Result<RunResult> {
        self.call(Intent::of(Verb::Clone, options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let past = self.past(options.state(), loaded);
            let (state, environment) = (past.deferred_to()?, &loaded.environment);
            let applies = |node: &Node| node.is_refable() && node.has_relation();
            let selected = match retry {
                Some(retry) => retry.nodes(&loaded.manifest, applies),
                None => {
                    options
                        .selection()
                        .resolve(call, loaded, &past, applies)?
                        .nodes
                }
            };
            let locations = state.ids().filter_map(|id| state.relation(id));
            let theirs = locations.map(|it| environment.relation(&it, environment.quoting));
            let clones = Clones {
                original: &|node| relation_in(state, node, environment),
                protected: theirs.collect(),
            };
            let work = Independent {
                compiler: &self.compiler(call, loaded, selected),
                target: &loaded.setup.profile.target,
                threads: threads(options.threads, loaded)?,
                emit: &|event| call.emit(event),
            };
            let result = self.reported(
                call,
                loaded,
                &call.pool(loaded),
                "clone",
                clones.make(&work),
            )?;
            self.recorded(call, loaded, result, options.write_artifacts)
        })
    }
}
