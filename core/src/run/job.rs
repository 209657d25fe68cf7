//! One node from start to end: observe, plan, render, execute.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{NodeResult, Run, Status, build, catching_panics, data_test, incremental, seed};
use crate::compile::Compiler;
use crate::context::{Bindings, Renderer};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host;
use crate::manifest::{HookTime, Node, NodeIndex};
use crate::plan::{self, Situation, Step};
use crate::template::{self, Value};
use crate::warehouse::{Fetched, Relation, RelationKind, Session};

/// A node that is about to run, and has not been rendered yet.
pub(super) struct Task<'a> {
    pub(super) node: &'a Arc<Node>,
    pub(super) session: &'a Arc<Session>,
    pub(super) compiler: &'a Compiler,
    /// What the call asks for.
    pub(super) run: &'a Run<'a>,
    /// Filled in on the way, so that a node which fails still reports its SQL.
    pub(super) result: &'a Mutex<NodeResult>,
}

/// What a step needs in order to act.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) node: &'a Arc<Node>,
    /// Where the node's rows go.
    pub(super) destination: &'a Relation,
    pub(super) session: &'a Arc<Session>,
    pub(super) renderer: &'a Renderer,
    /// The compiled SQL. Empty for a seed.
    pub(super) sql: &'a str,
    pub(super) compiler: &'a Compiler,
    pub(super) task: &'a Task<'a>,
}

/// What a step that ran to its end has to say.
pub(super) struct Done {
    pub(super) status: Status,
    pub(super) message: String,
    pub(super) rows_affected: Option<u64>,
    pub(super) failures: Option<i64>,
}

impl Done {
    pub(super) fn built(message: &str, rows_affected: Option<u64>) -> Self {
        Self {
            status: Status::Success,
            message: message.to_owned(),
            rows_affected,
            failures: None,
        }
    }
}

pub(super) fn run(run: &Run<'_>, index: NodeIndex) -> NodeResult {
    let (runtime, started) = (&run.compiler.runtime, Instant::now());
    let node = &runtime.manifest.nodes[index];
    let result = Mutex::new(NodeResult {
        started_at: Some(host::wall_clock()),
        ..NodeResult::new(node, Status::Error, String::new())
    });
    let ended = runtime.pool.session(node.id.as_str(), |session| {
        let task = Task {
            node,
            session,
            compiler: run.compiler,
            run,
            result: &result,
        };
        catching_panics(|| attempt(&task))
    });
    let mut result = result.into_inner();
    let secrets = &runtime.environment.foundation.secrets;
    result.sql = result.sql.map(|sql| secrets.mask_owned(sql));
    result.seconds = started.elapsed().as_secs_f64();
    match ended {
        Ok(Done {
            status,
            message,
            rows_affected,
            failures,
        }) => NodeResult {
            status,
            message,
            rows_affected,
            failures,
            ..result
        },
        Err(error) if error.code() == Code::Cancelled => NodeResult {
            status: Status::Cancelled,
            message: "cancelled".to_owned(),
            ..result
        },
        Err(error) => {
            let error = error
                .into_iter()
                .next()
                .map(|diagnostic| secrets.mask_diagnostic(naming(node, diagnostic)));
            NodeResult {
                message: error
                    .as_ref()
                    .map(|it| it.message.clone())
                    .unwrap_or_default(),
                error,
                ..result
            }
        }
    }
}

fn naming(node: &Node, mut diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.path.is_none() {
        diagnostic = diagnostic.quoting_its_sql().in_file(&*node.origin.path);
    }
    Diagnostic {
        node: Some(node.id.to_string()),
        ..diagnostic
    }
}

fn attempt(task: &Task<'_>) -> Result<Done> {
    let (node, macros) = (task.node, &task.compiler.runtime.manifest.macros);
    Error::check(plan::unsupported(node, macros, task.session.dialect()))?;
    let step = plan::step(node, task.situation()?)?;
    let bindings = Bindings {
        is_incremental: Some(step == Step::Increment),
        ..task.compiler.bindings.clone()
    };
    match step {
        Step::UnitTest => Err(not_supported("a unit test")),
        Step::Batches { .. } => Err(not_supported("microbatch")),
        _ => task.render(bindings, |job| native(job, step)),
    }
}

/// Carries out a step of a built-in materialization.
pub(super) fn native(job: &Job<'_>, step: Step) -> Result<Done> {
    match step {
        Step::Test => data_test::run(job),
        Step::UnitTest => Err(not_supported("a unit test")),
        Step::Batches { .. } => Err(not_supported("microbatch")),
        Step::Snapshot { .. } => Err(not_supported("a snapshot")),
        Step::Build { kind, replaces } => job.writing(kind, || build::run(job, kind, replaces)),
        Step::Increment => job.writing(RelationKind::Table, || incremental::run(job)),
        Step::Load {
            replaces,
            keeps_table,
        } => job.writing(RelationKind::Table, || {
            seed::run(job, replaces, keeps_table)
        }),
    }
}

fn not_supported(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("{what} is not supported"))
}

impl Task<'_> {
    /// Observes the warehouse, for `plan::step`.
    pub(super) fn situation(&self) -> Result<Situation> {
        let existing = match self.node.has_relation() {
            true => self.session.relation_kind(&self.node.relation)?,
            false => None,
        };
        Ok(Situation {
            existing,
            full_refresh: self.compiler.runtime.invocation.full_refresh,
        })
    }

    /// Compiles the node under `bindings`, and lends `act` the job.
    pub(super) fn render<T>(
        &self,
        bindings: Bindings,
        act: impl FnOnce(&Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let (node, session, compiler) = (self.node, self.session, self.compiler);
        let started = Instant::now();
        let renderer = Renderer::for_execution(&compiler.runtime, node, session, bindings);
        let compiled = Compiler::applies_to(node)
            .then(|| compiler.compile(&renderer, session))
            .transpose()?;
        let mut result = self.result.lock();
        result.compile_seconds += started.elapsed().as_secs_f64();
        result.sql.clone_from(&compiled);
        drop(result);

        let sql = compiled.as_deref().unwrap_or_default();
        renderer.define("sql", sql.into());
        renderer.define("compiled_code", sql.into());
        act(&Job {
            node,
            destination: &node.relation,
            session,
            renderer: &renderer,
            sql,
            compiler,
            task: self,
        })
    }
}

impl Job<'_> {
    /// Runs `write` between the node's hooks, in one transaction, so that readers see all or nothing.
    pub(super) fn writing(
        &self,
        kind: RelationKind,
        write: impl FnOnce() -> Result<Done>,
    ) -> Result<Done> {
        self.hooks(HookTime::Before, false)?;
        self.session.begin()?;
        self.hooks(HookTime::Before, true)?;
        self.session.begin()?;
        let done = write()?;
        self.hooks(HookTime::After, true)?;
        self.session.commit()?;
        self.session.pool().record(self.destination, kind);
        self.hooks(HookTime::After, false)?;
        Ok(done)
    }

    pub(super) fn hooks(&self, time: HookTime, in_transaction: bool) -> Result<()> {
        for hook in self
            .node
            .config
            .hooks(time)
            .filter(|hook| hook.in_transaction == in_transaction)
        {
            let sql = self.renderer.render(hook.sql)?;
            if !in_transaction {
                self.session.commit()?;
            }
            if !sql.trim().is_empty() {
                self.session.expect_anything(&sql);
                self.session.execute(&sql)?;
            }
        }
        Ok(())
    }

    /// The SQL that a macro writes, which a project may have replaced.
    pub(super) fn sql_from(&self, name: &str, args: &[Value]) -> Result<String> {
        Ok(template::to_str(&self.renderer.call(name, args)?))
    }

    /// Sends a statement that holds the node's SQL.
    pub(super) fn execute(&self, statement: &str) -> Result<Option<u64>> {
        self.placing(statement, self.session.execute(statement))
    }

    pub(super) fn fetch(&self, statement: &str) -> Result<Fetched> {
        self.placing(statement, self.session.fetch(statement))
    }

    fn placing<T>(&self, statement: &str, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            self.compiler
                .place_refusal(error, self.node, self.sql, statement)
        })
    }
}
