//! `show` and `query`: rows out of the warehouse.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Instant;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::call::{self, Call, POLL};
use super::compiling::{inline, sql_of};
use super::earlier::Past;
use super::flags::Intent;
use super::upstream::{Scope, Upstream, Work};
use super::{Cancel, Column, Preview, Project, QueryOptions, ShowOptions};
use crate::compile::Compiler;
use crate::context::python::cell_json;
use crate::context::{LogLevel, Verb};
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::manifest::Node;
use crate::parse::Loaded;
use crate::warehouse::{self, Interrupt, Rows, Session};

const DEFAULT_LIMIT: i64 = 5;

impl Project {
    /// Runs one node's query, and gives its first rows. Nothing is built.
    pub fn show(&self, options: ShowOptions) -> Result<Preview> {
        self.call(Intent::of(Verb::Show, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare_with(call, &options.files)?;
            let past = self.past(options.state(), loaded);
            let node = match &options.inline {
                Some(template) => inline(loaded, template),
                None => only_selected(call, loaded, &past, &options)?,
            };
            let nodes = Vec::from_iter(loaded.manifest.find(node.id.as_str()));
            let scope = Scope {
                work: options.inline.as_deref().map_or(Work::Query, Work::Inline),
                upstream: options.upstream_prod.then(|| Upstream {
                    chosen: nodes.clone(),
                    ..Upstream::default()
                }),
                nodes,
            };
            let mut compiler = self.compiler_for(call, loaded, scope)?;
            compiler.bindings.empty = options.empty;
            past.defer(&mut compiler, false)?;
            compiler.runtime.pool.session(node.id.as_str(), |session| {
                preview(&compiler, &node, session, &options)
            })
        })
    }

    /// Runs SQL, which may use `ref` and any other Jinja, and streams its rows as Arrow.
    pub fn query(&self, sql: &str, options: QueryOptions) -> Result<RowStream> {
        let deadline = options.shared().deadline()?;
        self.call(Intent::of(Verb::Show, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let node = inline(loaded, sql);
            let compiler = self.compiler_for(call, loaded, Scope::inline(sql))?;
            let pool = &compiler.runtime.pool;
            let sql = pool.session(node.id.as_str(), |session| {
                sql_of(&compiler, &node, session, None)
            })?;
            call.invocation.log(LogLevel::Debug, sql.clone(), None);
            pool.check_write(&sql)?;
            let connection = pool.detach()?;
            let interrupt = connection.interrupt();
            let _watched = call.invocation.stop.watch(Arc::clone(&interrupt));
            call.invocation.stop.check()?;
            let rows = connection
                .into_rows(&sql)
                .map_err(|error| compiler.place_refusal(error, &node, &sql, &sql))?;
            let limits = Limits {
                cancel: options.cancel.clone(),
                deadline,
                closed: Arc::clone(&self.inner.calls.closed),
            };
            RowStream::new(
                rows,
                interrupt,
                limits,
                Arc::clone(&self.inner.loader.secrets),
            )
        })
    }
}

fn only_selected(
    call: &Call,
    loaded: &Loaded,
    past: &Past,
    options: &ShowOptions,
) -> Result<Arc<Node>> {
    let nodes = &loaded.manifest.nodes;
    let selection = options.selection().resolve(call, loaded, past, |node| {
        node.has_body() || node.has_relation()
    })?;
    // A selector for a model's folder or name may also match its tests.
    let built: Vec<usize> = selection
        .direct
        .iter()
        .copied()
        .filter(|&index| !nodes[index].is_test())
        .collect();
    let ((&[only], _) | (&[], &[only])) = (&built[..], &selection.direct[..]) else {
        let message = format!(
            "show needs exactly one node, and {} are selected",
            selection.direct.len()
        );
        return Err(Diagnostic::new(Code::InvalidSelector, message)
            .with_hint("select one model, or give an inline query")
            .into());
    };
    Ok(Arc::clone(&nodes[only]))
}

fn preview(
    compiler: &Compiler,
    node: &Arc<Node>,
    session: &Arc<Session>,
    options: &ShowOptions,
) -> Result<Preview> {
    let sql = match Compiler::applies_to(node) {
        true => sql_of(compiler, node, session, options.incremental)?,
        false => format!("select * from {}", node.relation),
    };
    let query = sql.trim_end().trim_end_matches(';');
    let header = node.config.text("sql_header").unwrap_or_default();
    let statement = match options.limit.unwrap_or(DEFAULT_LIMIT) {
        limit if limit < 0 => format!("{header}\n{query}"),
        limit => format!(
            "{header}\n{}",
            session.dialect().limited(query, limit.unsigned_abs())
        ),
    };
    let fetched = session
        .fetch(&statement)
        .map_err(|error| compiler.place_refusal(error, node, query, &statement))?;
    // A statement that is no query has no types to ask for.
    let dialect = session.dialect();
    let described = session.query_columns(&dialect.limited(query, 0));
    let mut types = described.into_iter().flatten().map(|it| it.data_type);
    let column = |field: &Arc<arrow_schema::Field>| Column {
        name: field.name().clone(),
        data_type: types.next(),
        description: String::new(),
    };
    let rows = fetched.batches.iter().flat_map(|batch| {
        (0..batch.num_rows()).map(|row| {
            batch
                .columns()
                .iter()
                .map(|array| cell_json(array, row))
                .collect()
        })
    });
    Ok(Preview {
        id: node.id.to_string(),
        name: node.name.to_string(),
        columns: fetched.schema.fields().iter().map(column).collect(),
        rows: rows.collect(),
        sql: compiler
            .runtime
            .environment
            .foundation
            .secrets
            .mask_owned(sql),
    })
}

/// The rows of a query, as Arrow batches. It holds a connection until its last row or its drop.
///
/// An error is an `ArrowError::ExternalError` that holds a weirline [`Error`].
pub struct RowStream {
    schema: SchemaRef,
    /// With the sender whose drop ends the watching thread.
    open: Option<(Rows<'static>, Sender<()>)>,
    limits: Limits,
    secrets: Arc<Secrets>,
}

/// What ends a stream early.
#[derive(Clone)]
struct Limits {
    cancel: Cancel,
    deadline: Option<Instant>,
    closed: Arc<AtomicBool>,
}

impl Limits {
    fn check(&self) -> Result<()> {
        if self.closed.load(Ordering::SeqCst) {
            return Err(call::closed());
        }
        if self.cancel.poll() {
            return Err(Error::new(Code::Cancelled, "the query was cancelled"));
        }
        if call::has_passed(self.deadline) {
            Err(call::timed_out())
        } else {
            Ok(())
        }
    }
}

impl RowStream {
    fn new(
        rows: Rows<'static>,
        interrupt: Interrupt,
        limits: Limits,
        secrets: Arc<Secrets>,
    ) -> Result<Self> {
        let (alive, ended) = mpsc::channel();
        let watched = limits.clone();
        // The reader may be blocked in the driver when a limit is reached.
        let watch = move || {
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if watched.check().is_err() {
                    interrupt();
                }
            }
        };
        let spawned = std::thread::Builder::new().spawn(watch);
        spawned.map_err(|cause| {
            Error::new(
                Code::LimitExceeded,
                format!("cannot start a thread: {cause}"),
            )
        })?;
        Ok(Self {
            schema: rows.schema(),
            open: Some((rows, alive)),
            limits,
            secrets,
        })
    }
}

impl Iterator for RowStream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let (rows, _) = self.open.as_mut()?;
        let next = self
            .limits
            .check()
            .and_then(|()| rows.next().transpose().map_err(warehouse::rows_error));
        if let Ok(Some(batch)) = next {
            return Some(Ok(batch));
        }
        self.open = None;
        // An interrupted driver may end its rows as if there were no more.
        let error = self.limits.check().and(next).err()?;
        Some(Err(ArrowError::ExternalError(Box::new(
            self.secrets.mask_error(error),
        ))))
    }
}

impl RecordBatchReader for RowStream {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}

impl std::fmt::Debug for RowStream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RowStream").field(&self.schema).finish()
    }
}
