//! `build`, `run`, `seed` and `test`.

use std::collections::BTreeMap;

use super::{Project, RunOptions};
use crate::context::Verb;
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::{Node, ResourceType};
use crate::run::{Run, RunResult};

impl Project {
    /// Loads seeds, builds models and runs tests, in the order of the graph. A failed test skips
    /// what is downstream of the node that it tests. A failed node is a result, not an error.
    pub fn build(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(
            Verb::Build,
            &[ResourceType::Seed, ResourceType::Model, ResourceType::Test],
            &options,
        )
    }

    /// Builds the selected models.
    pub fn run(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Run, &[ResourceType::Model], &options)
    }

    /// Loads the selected seeds.
    pub fn seed(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Seed, &[ResourceType::Seed], &options)
    }

    /// Runs the selected tests, and the tests of the selected nodes.
    pub fn test(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Test, &[ResourceType::Test], &options)
    }

    fn execute(
        &self,
        verb: Verb,
        kinds: &[ResourceType],
        options: &RunOptions,
    ) -> Result<RunResult> {
        if options.threads == Some(0) {
            return Err(Error::new(Code::InvalidOption, "threads must be 1 or more"));
        }
        let request = options.selection();
        let intent = request
            .intent(verb)
            .full_refresh(options.full_refresh)
            .with("fail_fast", options.fail_fast);
        self.call(intent, options.shared(), |call| {
            let loaded = self.load(call, &BTreeMap::new())?;
            let runs = |node: &Node| {
                kinds.contains(&node.resource_type()) && !node.is_ephemeral() && !node.is_empty()
            };
            let selection = request.resolve(call, &loaded, runs)?;
            let run = Run {
                compiler: &self.compiler(call, &loaded, selection.nodes),
                dag: &loaded.dag,
                target: &loaded.setup.profile.target,
                threads: options.threads.unwrap_or(loaded.setup.profile.threads),
                fail_fast: options.fail_fast,
                tests_block: verb == Verb::Build,
                store_failures: false,
                event_time: (None, None),
                retried_at: None,
                retry_batches: Default::default(),
                needs_start_hooks: loaded.setup.flags().get("skip_nodes_if_on_run_start_fails")
                    == Some(&true.into()),
                emit: &|event| call.emit(event),
            };
            let result = run.execute()?;
            if options.write_artifacts {
                self.artifacts(call, &loaded).write_all(&result)?;
            }
            Ok(result)
        })
    }
}
