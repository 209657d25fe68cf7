//! One node from start to end: observe, plan, render, execute.

use std::sync::Arc;
use std::time::Instant;

use super::{NodeResult, Status, build, catching_panics, data_test, incremental, seed};
use crate::compile::Compiler;
use crate::context::{Bindings, Renderer};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::host;
use crate::manifest::{HookTime, Node, NodeIndex};
use crate::plan::{self, Situation, Step};
use crate::template::{self, Value};
use crate::warehouse::{Fetched, Relation, RelationKind, Session};

/// What a step needs in order to act.
pub(super) struct Job<'a> {
    pub(super) node: &'a Node,
    /// Where the node's rows go.
    pub(super) destination: &'a Relation,
    pub(super) session: &'a Session,
    pub(super) renderer: &'a Renderer,
    /// The compiled SQL. Empty for a seed.
    pub(super) sql: &'a str,
    pub(super) compiler: &'a Compiler,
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

pub(super) fn run(compiler: &Compiler, index: NodeIndex) -> NodeResult {
    let (runtime, started) = (&compiler.runtime, Instant::now());
    let node = &runtime.manifest.nodes[index];
    let mut result = NodeResult {
        started_at: Some(host::wall_clock()),
        ..NodeResult::new(node, Status::Error, String::new())
    };
    let ended = runtime.pool.session(node.id.as_str(), |session| {
        catching_panics(|| attempt(compiler, node, session, &mut result))
    });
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

fn attempt(
    compiler: &Compiler,
    node: &Arc<Node>,
    session: &Arc<Session>,
    result: &mut NodeResult,
) -> Result<Done> {
    let runtime = &compiler.runtime;
    plan::check_supported(node, &runtime.manifest.macros, session.dialect().name())?;
    let existing = if node.has_relation() {
        session.relation_kind(&node.relation)?
    } else {
        None
    };
    let step = plan::step(
        node,
        Situation {
            existing,
            full_refresh: runtime.invocation.full_refresh,
        },
    )?;

    let started = Instant::now();
    let bindings = Bindings {
        is_incremental: Some(step == Step::Increment),
        ..compiler.bindings.clone()
    };
    let renderer = Renderer::for_execution(runtime, node, session, bindings);
    result.sql = Compiler::applies_to(node)
        .then(|| compiler.compile(&renderer, session))
        .transpose()?;
    result.compile_seconds = started.elapsed().as_secs_f64();

    let sql = result.sql.as_deref().unwrap_or_default();
    renderer.define("sql", sql.into());
    renderer.define("compiled_code", sql.into());
    let job = Job {
        node,
        destination: &node.relation,
        session,
        renderer: &renderer,
        sql,
        compiler,
    };
    match step {
        Step::Test => data_test::run(&job),
        Step::Build { kind, replaces } => job.writing(kind, || build::run(&job, kind, replaces)),
        Step::Increment => job.writing(RelationKind::Table, || incremental::run(&job)),
        Step::Load {
            replaces,
            keeps_table,
        } => job.writing(RelationKind::Table, || {
            seed::run(&job, replaces, keeps_table)
        }),
    }
}

impl Job<'_> {
    /// Runs `write` between the node's hooks, in one transaction, so that readers see all or nothing.
    fn writing(&self, kind: RelationKind, write: impl FnOnce() -> Result<Done>) -> Result<Done> {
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

    fn hooks(&self, time: HookTime, in_transaction: bool) -> Result<()> {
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
