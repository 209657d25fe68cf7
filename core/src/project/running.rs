//! `build`, `run`, `seed`, `snapshot` and `test`.

use super::call::{Call, with_logbook};
use super::control::Shared;
use super::earlier::{Past, StateRequest};
use super::flags::{self, Intent};
use super::retrying::Retry;
use super::selection::Request;
use super::upstream::{self, Scope, Upstream, Work};
use super::{Project, RunOptions};
use crate::context::{TimeSpan, Verb};
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::{Node, ResourceType};
use crate::parse::Loaded;
use crate::run::{Maintenance, PlannedNode, Run, RunResult, Screening};

/// What every call that runs nodes says.
pub(super) struct Asked<'a> {
    /// Decides which kinds of node run.
    pub(super) verb: Verb,
    pub(super) intent: Intent,
    pub(super) shared: Shared<'a>,
    pub(super) state: StateRequest<'a>,
    pub(super) selection: Request<'a>,
    pub(super) threads: Option<usize>,
    pub(super) empty: bool,
    pub(super) retry: Option<&'a Retry>,
    /// Keeps only the nodes of these tasks.
    pub(super) tasks: Option<&'a [String]>,
}

impl<'a> Asked<'a> {
    pub(super) fn of(verb: Verb, options: &'a RunOptions, shared: Shared<'a>) -> Self {
        Self {
            verb,
            intent: Intent::of(verb, options),
            shared,
            state: options.state(),
            selection: options.selection(),
            threads: options.threads,
            empty: options.empty,
            retry: None,
            tasks: None,
        }
    }
}

impl Project {
    /// Loads seeds, builds models and snapshots and runs tests, in the order of the graph. A failed
    /// test skips what is downstream of the node that it tests, and a failed unit test its model
    /// too. A failed node is a result, not an error.
    pub fn build(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Build, &options, None)
    }

    /// Builds the selected models.
    pub fn run(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Run, &options, None)
    }

    /// Loads the selected seeds.
    pub fn seed(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Seed, &options, None)
    }

    /// Brings the selected snapshots up to date.
    pub fn snapshot(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Snapshot, &options, None)
    }

    /// Runs the selected data tests and unit tests, and those of the selected nodes.
    pub fn test(&self, options: RunOptions) -> Result<RunResult> {
        self.execute(Verb::Test, &options, None)
    }

    pub(super) fn execute(
        &self,
        verb: Verb,
        options: &RunOptions,
        retry: Option<&Retry>,
    ) -> Result<RunResult> {
        if options.estimate {
            return Err(Error::new(Code::InvalidOption, "only plan takes estimate"));
        }
        if options.sync && (verb != Verb::Build || options.empty) {
            return Err(Error::new(
                Code::InvalidOption,
                "only a build that is not empty takes sync",
            ));
        }
        self.with_options(verb, options, retry, |run, call, loaded| {
            let command = format!(
                "{}{}",
                call.verb(),
                if options.empty { " --empty" } else { "" }
            );
            let result = self.reported(
                call,
                loaded,
                &run.compiler.runtime.pool,
                &command,
                run.execute(),
            )?;
            let result = self.recorded(call, loaded, result, options.write_artifacts)?;
            match options.sync {
                true => self.sync_built(call, loaded, &run.compiler.runtime.pool, result),
                false => Ok(result),
            }
        })
    }

    /// Says for each selected node what `build` would do with these options, and why. It changes
    /// nothing. A node that would fail has the action `fail`.
    pub fn plan(&self, options: RunOptions) -> Result<Vec<PlannedNode>> {
        self.with_options(Verb::Build, &options, None, |run, _, _| {
            run.predict(options.estimate)
        })
    }

    fn with_options<T: Send>(
        &self,
        verb: Verb,
        options: &RunOptions,
        retry: Option<&Retry>,
        work: impl FnOnce(Run<'_>, &Call, &Loaded) -> Result<T> + Send,
    ) -> Result<T> {
        check_event_time(options)?;
        // Every retry plans its batches from the first attempt's logical time.
        let clock = retry
            .map(|it| it.clock)
            .or(options.now)
            .or(self.inner.options.now);
        let mut asked = Asked {
            retry,
            ..Asked::of(verb, options, options.shared())
        };
        asked.intent = asked
            .intent
            .with("batches_as_of", clock.map(|it| it.to_string()));
        self.with_run(asked, |mut run, call, loaded| {
            run.store_failures = options.store_failures;
            run.event_time = TimeSpan {
                start: options.event_time_start,
                end: options.event_time_end,
            };
            run.maintenance.allow_row_loss = options.allow_row_loss;
            work(run, call, loaded)
        })
    }

    /// Lends `work` a run of the nodes that are asked for, for it to adjust and use.
    pub(super) fn with_run<T: Send>(
        &self,
        asked: Asked<'_>,
        work: impl FnOnce(Run<'_>, &Call, &Loaded) -> Result<T> + Send,
    ) -> Result<T> {
        let (verb, retry) = (asked.verb, asked.retry);
        self.call(asked.intent, asked.shared, |call| {
            let (call, loaded) = &self.prepare(call)?;
            let past = self.past(asked.state, loaded);
            let mut scope = scope(call, loaded, &past, (verb, asked.selection, retry))?;
            if let Some(tasks) = asked.tasks {
                scope.nodes = super::ticketing::members(loaded, &scope.nodes, tasks)?;
            }
            if retry.is_none() && flags::read(&call.invocation.arguments, "due")? {
                scope.nodes = self.only_due(call, loaded, &scope.nodes)?;
            }
            let mut compiler = self.compiler_for(call, loaded, scope)?;
            let order = upstream::order(&compiler);
            compiler.bindings.empty = asked.empty;
            past.defer(&mut compiler, true)?;
            let flag = |name| flags::read::<bool>(&call.invocation.arguments, name);
            let run = Run {
                compiler: &compiler,
                dag: order.as_ref().unwrap_or(&loaded.dag),
                target: &loaded.setup.profile.target,
                threads: threads(asked.threads, loaded)?,
                fail_fast: flag("fail_fast")?,
                tests_block: verb == Verb::Build,
                store_failures: false,
                event_time: TimeSpan::default(),
                maintenance: Maintenance::new(&compiler.runtime),
                screening: Screening::new(
                    &compiler,
                    &loaded.dag,
                    flag("test_before_publish")?,
                    verb == Verb::Build,
                ),
                retried_at: retry.map(|it| it.clock),
                retry_batches: retry.map(|it| it.batches.clone()).unwrap_or_default(),
                needs_start_hooks: flag("skip_nodes_if_on_run_start_fails")?,
                emit: &|event| call.emit(event),
            };
            let outcome = work(run, call, loaded);
            compiler.runtime.pool.close();
            outcome
        })
    }

    /// A scheduled run that cannot reach the warehouse is an incident, even before it has a node.
    fn only_due(&self, call: &Call, loaded: &Loaded, selected: &[usize]) -> Result<Vec<usize>> {
        loaded.setup.needs_history("to know what is due")?;
        let pool = call.pool(loaded);
        let due = with_logbook(&pool, loaded, |it| {
            crate::schedule::to_build(it, &loaded.manifest, selected, call.invocation.now)
        });
        due.inspect_err(|error| {
            drop(self.reported(call, loaded, &pool, call.verb(), Err(error.clone())))
        })
    }

    pub(super) fn recorded(
        &self,
        call: &Call,
        loaded: &Loaded,
        result: RunResult,
        write_artifacts: bool,
    ) -> Result<RunResult> {
        let is_lost = !write_artifacts && !result.success;
        *self.inner.unrecorded.lock() = is_lost.then(crate::host::wall_clock);
        if write_artifacts {
            self.artifacts(call, loaded).write_all(&result)?;
        }
        Ok(result)
    }
}

fn scope(
    call: &Call,
    loaded: &Loaded,
    past: &Past<'_>,
    (verb, selection, retry): (Verb, Request<'_>, Option<&Retry>),
) -> Result<Scope<'static>> {
    let applies = |node: &Node| runs(verb, node);
    let work = if verb == Verb::Test {
        Work::Query
    } else {
        Work::Build
    };
    if !flags::read::<bool>(&call.invocation.arguments, "upstream_prod")? {
        let nodes = match retry {
            Some(retry) => retry.nodes(&loaded.manifest, applies),
            None => selection.resolve(call, loaded, past, applies)?.nodes,
        };
        return Ok(Scope {
            work,
            nodes,
            upstream: None,
        });
    }
    // `test` looks at this target's tables of the models that it is given.
    let counts = |node: &Node| {
        applies(node) || node.is_ephemeral() || (verb == Verb::Test && node.is_refable())
    };
    let chosen = selection.resolve(call, loaded, past, counts)?.nodes;
    let is_run = |&index: &usize| applies(&loaded.manifest.nodes[index]);
    let nodes = match retry {
        Some(retry) => retry.nodes(&loaded.manifest, |node| runs(Verb::Build, node)),
        None => chosen.iter().copied().filter(is_run).collect(),
    };
    let upstream = Upstream {
        chosen,
        excluded: selection.excluded(call, loaded, past)?,
        is_retry: retry.is_some(),
        is_of_changes: selection.select.iter().any(|it| it.contains("changed:")),
    };
    Ok(Scope {
        work,
        nodes,
        upstream: Some(upstream),
    })
}

pub(super) fn runs(verb: Verb, node: &Node) -> bool {
    let own_verb = match node.resource_type() {
        _ if node.is_ephemeral() || node.is_empty() => return false,
        ResourceType::Model => Verb::Run,
        ResourceType::Seed => Verb::Seed,
        ResourceType::Snapshot => Verb::Snapshot,
        ResourceType::Test | ResourceType::UnitTest => Verb::Test,
        ResourceType::Exposure | ResourceType::SavedQuery => Verb::Build,
        _ => return false,
    };
    verb == own_verb || verb == Verb::Build
}

pub(super) fn threads(asked: Option<usize>, loaded: &Loaded) -> Result<usize> {
    match asked {
        Some(0) => Err(Error::new(Code::InvalidOption, "threads must be 1 or more")),
        _ => Ok(asked.unwrap_or(loaded.setup.profile.threads)),
    }
}

fn check_event_time(options: &RunOptions) -> Result<()> {
    let problem = match (options.event_time_start, options.event_time_end) {
        (Some(start), Some(end)) if start >= end => "must be before",
        (Some(_), None) | (None, Some(_)) => "must be given together with",
        _ => return Ok(()),
    };
    let message = format!("--event-time-start {problem} --event-time-end");
    Err(Error::new(Code::InvalidOption, message))
}
