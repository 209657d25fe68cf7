//! Renders nodes for reading: nothing that a template sends lasts, and no database is created.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::{Analysis, NotAnalysed};
use crate::compile::Compiler;
use crate::context::{Bindings, Input, Invocation, Renderer, Runtime, source_expression};
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::{Language, Materialization, Node, NodeIndex};
use crate::parse::Loaded;
use crate::warehouse::{Connection, Connector, Session, Warehouse};

/// A node's own SQL. The ephemeral models that it reads are only named in it.
pub(crate) struct Rendered {
    /// That of a full build.
    pub(crate) sql: String,
    /// That of an incremental build, if it differs.
    pub(crate) increment: Option<String>,
    /// It has an incremental form, which could not be rendered.
    pub(crate) lacks_increment: bool,
    pub(crate) asked_warehouse: bool,
}

/// Connects only to what is there already, and gives up for good at the first refusal.
struct Visitor {
    connector: Arc<dyn Connector>,
    refusal: OnceLock<Error>,
}

impl Connector for Visitor {
    fn connect(&self, cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        if let Some(refusal) = self.refusal.get() {
            return Err(refusal.clone());
        }
        let connection = match self.connector.would_create() {
            true => Err(Error::new(Code::Connection, "there is no database yet")),
            false => self.connector.connect(cancelled),
        };
        let refuse = |error: Error| Error::new(Code::Connection, first_message(&error));
        connection.map_err(|error| self.refusal.get_or_init(|| refuse(error)).clone())
    }
}

pub(super) fn compiler(loaded: &Loaded, invocation: &Invocation, through: &Warehouse) -> Compiler {
    let (environment, manifest) = (&loaded.environment, &loaded.manifest);
    // What templates print is meant for whoever builds them.
    let silent = Arc::new(Invocation {
        reporter: Arc::new(drop),
        ..invocation.clone()
    });
    let warehouse = Warehouse {
        connector: Arc::new(Visitor {
            connector: Arc::clone(&through.connector),
            refusal: OnceLock::new(),
        }),
        ..Warehouse::clone(&environment.warehouse)
    };
    let runtime = Runtime::new(environment, &silent, manifest, Vec::new());
    let runtime = runtime.on(silent.pool(Arc::new(warehouse)));
    let mut compiler = Compiler::new(runtime, String::new());

    // A source that is a file goes by its own name, so that what is read from it is traced to it.
    let is_file = |node: &Node| {
        source_expression(&**environment.dialect(), node).is_ok_and(|it| it.is_some())
    };
    let files = manifest.nodes.iter().enumerate();
    let files = files.filter(|(_, node)| is_file(node));
    let named = files.map(|(index, node)| (index, Input::Relation(node.relation.clone())));
    compiler.bindings.inputs = Arc::new(named.collect());
    compiler
}

pub(super) fn first_message(error: &Error) -> String {
    let first = error.diagnostics().first();
    let line = first.and_then(|it| it.message.lines().next());
    line.unwrap_or_default().to_owned()
}

impl Analysis {
    /// The SQL of a node that has some. It is rendered once.
    pub(crate) fn rendered(&self, index: NodeIndex) -> Result<&Rendered, &NotAnalysed> {
        let render = || self.render(index);
        self.rendered[index].get_or_init(render).as_ref()
    }

    /// Its SQL with the ephemeral models that it reads.
    pub(crate) fn standalone(&self, index: NodeIndex) -> Option<Cow<'_, str>> {
        let (own, node) = (self.rendered(index).ok()?, &self.manifest.nodes[index]);
        if self.manifest.parents[index]
            .iter()
            .all(|&it| !self.manifest.nodes[it].is_ephemeral())
        {
            return Some(own.sql.as_str().into());
        }
        let compiled = self
            .compiler
            .runtime
            .pool
            .session(node.id.as_str(), |session| {
                session.rehearse();
                let bindings = Bindings {
                    is_incremental: Some(false),
                    ..self.compiler.bindings.clone()
                };
                self.compiler.compile(
                    &Renderer::for_execution(&self.compiler.runtime, node, session, bindings),
                    session,
                )
            });
        compiled.ok().map(Cow::Owned)
    }

    fn render(&self, index: NodeIndex) -> Result<Rendered, NotAnalysed> {
        let node = &self.manifest.nodes[index];
        if node.language == Language::Python {
            return Err(NotAnalysed::because("it is written in Python"));
        }
        let runtime = &self.compiler.runtime;
        runtime.pool.session(node.id.as_str(), |session| {
            session.rehearse();
            let sql = self.form(node, session, false)?;
            let asked_warehouse = session.was_asked();
            if let Some(parent) = asked_warehouse
                .then(|| self.unbuilt_parent(index))
                .flatten()
            {
                return Err(NotAnalysed::because(format!(
                    "its template asks the warehouse, where {} is not built",
                    parent.name
                )));
            }
            let is_incremental = matches!(
                node.config.materialized(),
                Materialization::Incremental | Materialization::Episodes
            );
            // It may query the model's own table, which need not exist.
            let increment = is_incremental.then(|| self.form(node, session, true).ok());
            Ok(Rendered {
                lacks_increment: increment == Some(None),
                increment: increment.flatten().filter(|it| *it != sql),
                sql,
                asked_warehouse,
            })
        })
    }

    fn form(
        &self,
        node: &Arc<Node>,
        session: &Arc<Session>,
        is_incremental: bool,
    ) -> Result<String, NotAnalysed> {
        let bindings = Bindings {
            is_incremental: Some(is_incremental),
            ..self.compiler.bindings.clone()
        };
        let renderer = Renderer::for_execution(&self.compiler.runtime, node, session, bindings);
        renderer.render_node().map_err(|error| {
            let what = match error.code() {
                Code::Connection => "its template asks the warehouse, which cannot be reached",
                _ => "its template fails",
            };
            let secrets = &self.compiler.runtime.environment.foundation.secrets;
            NotAnalysed::because(format!("{what}: {}", secrets.mask(&first_message(&error))))
        })
    }

    /// Asked for the columns of a missing table, a template gets none, and writes other SQL.
    fn unbuilt_parent(&self, index: NodeIndex) -> Option<&Node> {
        let parents = self.manifest.parents[index].iter();
        let inputs = &self.compiler.bindings.inputs;
        let tables = parents.filter(|&it| !inputs.contains_key(it));
        let tables = tables.map(|&it| &*self.manifest.nodes[it]);
        self.compiler.runtime.pool.session("", |session| {
            tables
                .filter(|it| it.has_relation())
                .find(|it| !matches!(session.relation_kind(&it.relation), Ok(Some(_))))
        })
    }
}
