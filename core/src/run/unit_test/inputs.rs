//! Renders the model under test with a fixture in the place of each input.

use std::sync::Arc;

use super::fixture;
use crate::compile::Compiler;
use crate::context::{Bindings, Input, Renderer, ephemeral_name, unknown_reference};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{
    Fixture, Given, GivenInput, Kind, Materialization, Node, NodeIndex, Target, UnitTest,
};
use crate::run::job::Task;
use crate::warehouse::{Column, Session};

/// A unit test, and the model that it tests.
pub(super) struct Subject<'a> {
    compiler: &'a Compiler,
    pub(super) session: &'a Arc<Session>,
    pub(super) node: &'a Node,
    pub(super) test: &'a UnitTest,
    pub(super) model: &'a Arc<Node>,
    model_index: NodeIndex,
}

impl<'a> Subject<'a> {
    pub(super) fn new(task: &Task<'a>) -> Result<Self> {
        let (compiler, node, session) = (task.compiler, task.node, task.session);
        let Kind::UnitTest(test) = &node.kind else {
            let message = "only a unit test can have the materialization 'unit'";
            return Err(node
                .place(Diagnostic::new(Code::InvalidConfig, message))
                .into());
        };
        let model_index = resolve(compiler, node, &test.model, node.origin.line)?;
        Ok(Self {
            compiler,
            session,
            node,
            test,
            model: &compiler.runtime.manifest.nodes[model_index],
            model_index,
        })
    }

    pub(super) fn compile(&self) -> Result<String> {
        let mut bindings = Bindings {
            is_incremental: Some(false),
            overrides: Some(self.test.overrides.clone()),
            ..Bindings::default()
        };
        // An input without a fixture must not be read from the warehouse.
        for (index, name) in self.parents() {
            let input = self.input(index, not_given(&name));
            Arc::make_mut(&mut bindings.inputs).insert(index, input);
        }
        if self.model.config.materialized() == Materialization::Incremental {
            bindings.this = Some(self.input(self.model_index, not_given("this")));
        }
        let mut this = None;
        for given in &self.test.given {
            let GivenInput::Node(target) = &given.input else {
                this = Some(given);
                continue;
            };
            let index = resolve(self.compiler, self.node, target, given.line)?;
            if index == self.model_index {
                this = Some(given);
                continue;
            }
            let input = self.fixture(given, index, || self.parent_columns(given, index))?;
            Arc::make_mut(&mut bindings.inputs).insert(index, input);
        }
        if let Some(given) = this {
            let input = self.fixture(given, self.model_index, || self.own_columns(&bindings))?;
            bindings.this = Some(input);
        }
        self.render_model(bindings)
    }

    fn parents(&self) -> impl Iterator<Item = (NodeIndex, String)> {
        let manifest = &self.compiler.runtime.manifest;
        self.model.references.iter().filter_map(|reference| {
            let index = manifest.resolve(&reference.target, self.model.package())?;
            Some((index, reference.target.to_string()))
        })
    }

    fn render_model(&self, bindings: Bindings) -> Result<String> {
        let sql = self.render(self.model, bindings)?;
        let mut names = self.parents().map(|(_, name)| name).chain(["this".into()]);
        let Some(name) = names.find(|name| sql.contains(&not_given(name))) else {
            return Ok(sql);
        };
        let message = format!("{} reads {name}, which is not given", self.model.name);
        let hint = format!("add `- input: {name}` under `given`, with `rows: []` if it has none");
        let problem = Diagnostic::new(Code::InvalidConfig, message).with_hint(hint);
        Err(self.node.place(problem).into())
    }

    fn render(&self, node: &Arc<Node>, bindings: Bindings) -> Result<String> {
        let renderer =
            Renderer::for_execution(&self.compiler.runtime, node, self.session, bindings);
        let sql = self.compiler.compile(&renderer, self.session)?;
        Ok(fixture::bare_query(&sql).to_owned())
    }

    fn fixture(
        &self,
        given: &Given,
        index: NodeIndex,
        columns: impl FnOnce() -> Result<Vec<Column>>,
    ) -> Result<Input> {
        let rows = match &given.fixture {
            Fixture::Rows(rows) => rows,
            Fixture::Sql(sql) => return Ok(self.input(index, self.render_fixture(sql)?)),
        };
        let (columns, input) = (columns()?, &self.compiler.runtime.manifest.nodes[index]);
        if let Some(problem) = fixture::unknown_column(rows, &columns, &input.name) {
            return Err(self.node.origin.place(problem, given.line).into());
        }
        let sql = fixture::query(self.session.dialect(), rows, &columns);
        Ok(self.input(index, sql))
    }

    fn render_fixture(&self, sql: &str) -> Result<String> {
        let (runtime, bindings) = (&self.compiler.runtime, self.compiler.bindings.clone());
        let renderer = Renderer::for_execution(runtime, self.model, self.session, bindings);
        Ok(fixture::bare_query(&renderer.render(sql)?).to_owned())
    }

    /// Two sources may have tables of one name, and a model may have that name too.
    fn input(&self, index: NodeIndex, sql: String) -> Input {
        let node = &self.compiler.runtime.manifest.nodes[index];
        let name = match &node.kind {
            Kind::Source(source) => format!("__dbt__cte__{}__{}", source.source_name, node.name),
            _ => ephemeral_name(node),
        };
        let name = name.replace(|it: char| !it.is_alphanumeric(), "_");
        Input::Fixture { name, sql }
    }

    fn parent_columns(&self, given: &Given, index: NodeIndex) -> Result<Vec<Column>> {
        let parent = &self.compiler.runtime.manifest.nodes[index];
        if parent.is_ephemeral() {
            return self.columns_of(&self.render(parent, self.compiler.bindings.clone())?);
        }
        self.stored_columns(index)?.ok_or_else(|| {
            let message = format!(
                "the fixture takes its column types from {}, which does not exist",
                parent.relation
            );
            let hint = "build it first (--empty is enough), or give the fixture as SQL";
            let problem = Diagnostic::new(Code::UnknownReference, message).with_hint(hint);
            self.node.origin.place(problem, given.line).into()
        })
    }

    /// Before the model's first build, `this` has the columns that that build would give it.
    fn own_columns(&self, bindings: &Bindings) -> Result<Vec<Column>> {
        if let Some(columns) = self.stored_columns(self.model_index)? {
            return Ok(columns);
        }
        let mut first_build = bindings.clone();
        if let Some(overrides) = &mut first_build.overrides {
            overrides
                .macros
                .retain(|name, _| !name.ends_with("is_incremental"));
        }
        self.columns_of(&self.render_model(first_build)?)
    }

    fn stored_columns(&self, index: NodeIndex) -> Result<Option<Vec<Column>>> {
        let is_indirect = (self.compiler.runtime.manifest).reads_indirectly(self.model, index);
        let relation = match self.compiler.bindings.input(index, is_indirect)? {
            Some(Input::Relation(relation) | Input::Production { relation, .. }) => relation,
            _ => &self.compiler.runtime.manifest.nodes[index].relation,
        };
        let kind = self.session.relation_kind(relation)?;
        kind.map(|_| self.session.columns(relation)).transpose()
    }

    pub(super) fn columns_of(&self, sql: &str) -> Result<Vec<Column>> {
        self.session
            .query_columns(sql)
            .map_err(|error| self.compiler.place_refusal(error, self.model, sql, ""))
    }
}

/// Stands for the rows of an input that has no fixture. It reaches the SQL only if the model reads it.
fn not_given(name: &str) -> String {
    format!("\0{name}\0")
}

fn resolve(compiler: &Compiler, test: &Node, target: &Target, line: usize) -> Result<NodeIndex> {
    let manifest = &compiler.runtime.manifest;
    manifest.resolve(target, test.package()).ok_or_else(|| {
        let problem = unknown_reference(target, &manifest.nodes, &manifest.disabled);
        Error::from(test.origin.place(problem, line))
    })
}
