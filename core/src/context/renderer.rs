//! Renders the templates of one node, and calls macros for it.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::node::{Context, Execution, Findings, Phase};
use super::placement::{self, FRAGMENT};
use super::relation::RelationValue;
use super::{
    Base, Bindings, Environment, Invocation, Runtime, adapter, node_value, test_arguments,
};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{GenericTest, Kind, MacroDefinition, Node, NodeIndex, Settings};
use crate::template::{self, Engine, Source, Value};
use crate::warehouse::{Column, Relation, Session};

pub(crate) struct Renderer {
    context: Arc<Context>,
    globals: Value,
}

impl Renderer {
    /// With `execute` false, to find a node's references and config.
    pub(crate) fn for_parse(
        environment: &Arc<Environment>,
        invocation: &Arc<Invocation>,
        node: &Arc<Node>,
    ) -> Self {
        Self::new(
            environment,
            invocation,
            node,
            Phase::Parse(Mutex::default()),
        )
    }

    pub(crate) fn for_execution(
        runtime: &Arc<Runtime>,
        node: &Arc<Node>,
        session: &Arc<Session>,
        bindings: Bindings,
    ) -> Self {
        let execution = Execution {
            runtime: Arc::clone(runtime),
            session: Arc::clone(session),
            bindings,
            ephemerals: Mutex::default(),
            results: Mutex::default(),
        };
        Self::new(
            &runtime.environment,
            &runtime.invocation,
            node,
            Phase::Execute(execution),
        )
    }

    fn new(
        environment: &Arc<Environment>,
        invocation: &Arc<Invocation>,
        node: &Arc<Node>,
        phase: Phase,
    ) -> Self {
        let context = Arc::new(Context {
            base: Base::new(&environment.foundation, invocation, node.package()),
            environment: Arc::clone(environment),
            node: Arc::clone(node),
            phase,
            added: Mutex::default(),
            model: OnceLock::new(),
        });
        Self {
            globals: Value::from_dyn_object(Arc::clone(&context)),
            context,
        }
    }

    fn engine(&self) -> &Engine {
        &self.context.environment.foundation.engine
    }

    /// The node's own SQL.
    pub(crate) fn render_node(&self) -> Result<String> {
        let node = &self.context.node;
        if let Kind::GenericTest(test) = &node.kind {
            return self.render_generic_test(test);
        }
        // dbt strips a file before it renders it.
        let text = node.code.trim_start();
        let skipped_lines = node.code[..node.code.len() - text.len()]
            .matches('\n')
            .count();
        let source = Source {
            path: &node.origin.path,
            text: text.trim_end(),
            first_line: node.origin.line + skipped_lines,
        };
        self.placed(
            self.engine()
                .render(source, &self.globals, self.context.undefined()),
        )
    }

    fn render_generic_test(&self, test: &GenericTest) -> Result<String> {
        let definition = self.test_macro(test)?;
        let keywords = test_arguments::render(self, test)?;
        Ok(template::to_str(&self.call_with_keywords(
            definition,
            &[],
            keywords,
        )?))
    }

    fn test_macro(&self, test: &GenericTest) -> Result<&MacroDefinition> {
        let macros = &self.context.environment.macros;
        let name = format!("test_{}", test.name);
        let found = match &test.namespace {
            Some(package) => macros.in_package(package, &name),
            None => macros.find(self.context.node.package(), &name),
        };
        if let Some(found) = found {
            return Ok(found);
        }
        let problem = Diagnostic::new(
            Code::UnknownReference,
            format!("there is no generic test '{}'", test.name),
        );
        let problem = match &test.namespace {
            Some(package) if !macros.has_package(package) => {
                problem.with_hint(format!("the package '{package}' is not in dbt_packages/"))
            }
            _ => {
                let names = macros
                    .all()
                    .filter_map(|found| found.name.strip_prefix("test_"));
                let hint = "define it with {% test %}, or put its package's name before it";
                problem.with_near_match(&test.name, names.filter(|name| *name != test.name), hint)
            }
        };
        self.placed(Err(problem.into()))
    }

    /// A template from the node's config, such as a hook.
    pub(crate) fn render(&self, text: &str) -> Result<String> {
        let source = Source {
            path: FRAGMENT,
            text,
            first_line: 1,
        };
        self.placed(
            self.engine()
                .render(source, &self.globals, self.context.undefined()),
        )
    }

    pub(crate) fn render_native(&self, text: &str) -> Result<Value> {
        let source = Source {
            path: FRAGMENT,
            text,
            first_line: 1,
        };
        self.placed(
            self.engine()
                .render_native(source, &self.globals, self.context.undefined()),
        )
    }

    /// Calls the macro that `name` means for this node: the project's own, else the built-in one.
    pub(crate) fn call(&self, name: &str, args: &[Value]) -> Result<Value> {
        match self
            .context
            .environment
            .macros
            .find(self.context.node.package(), name)
        {
            Some(definition) => self.call_with_keywords(definition, args, Vec::new()),
            None => self.placed(Err(Error::new(
                Code::UnknownReference,
                format!("there is no macro '{name}'"),
            ))),
        }
    }

    /// Calls the macro of `run-operation`. `name` may be `package.name`.
    pub(crate) fn call_operation(&self, name: &str, arguments: &Settings) -> Result<Value> {
        let macros = &self.context.environment.macros;
        let found = match name.split_once('.') {
            Some((package, name)) => macros.in_package(package, name),
            None => macros.find(self.context.node.package(), name).or_else(|| {
                let mut packages = macros.package_names();
                packages.find_map(|package| macros.in_package(package, name))
            }),
        };
        let Some(definition) = found else {
            let message = format!("there is no macro '{name}'");
            let names = macros.all().map(|found| found.name.as_str());
            let hint = "a package's macro is named as package.macro";
            let problem = Diagnostic::new(Code::UnknownReference, message);
            return Err(problem.with_near_match(name, names, hint).into());
        };
        let keyword = |(key, value): (&String, _)| (key.clone(), template::from_json(value));
        self.call_with_keywords(definition, &[], arguments.iter().map(keyword).collect())
    }

    pub(super) fn own_node(&self) -> &Node {
        &self.context.node
    }

    pub(crate) fn call_with_keywords(
        &self,
        definition: &MacroDefinition,
        args: &[Value],
        keywords: Vec<(String, Value)>,
    ) -> Result<Value> {
        let callable = self.context.use_macro(definition);
        self.placed(self.engine().call(
            &callable,
            &self.globals,
            args,
            keywords,
            self.context.undefined(),
        ))
    }

    fn placed<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.map(|diagnostic| placement::place(&self.context, diagnostic)))
    }

    /// Gives later templates another name, such as `sql`.
    pub(crate) fn define(&self, name: &str, value: Value) {
        self.context.added.lock().insert(name.to_owned(), value);
    }

    pub(crate) fn relation(&self, relation: &Relation) -> Value {
        RelationValue::new(&self.context.environment, relation).into()
    }

    pub(crate) fn columns(&self, columns: &[Column]) -> Value {
        adapter::column_list(&self.context, columns)
    }

    /// The node, as the `generate_*_name` macros get it.
    pub(crate) fn node(&self) -> Value {
        node_value::node(&self.context.node, None)
    }

    /// What has been noted since the last call.
    pub(crate) fn take_findings(&self) -> Findings {
        let mut taken = Findings::default();
        self.context
            .note(|findings| std::mem::swap(findings, &mut taken));
        taken
    }

    /// The ephemeral models that have been named since the last call.
    pub(crate) fn take_ephemerals(&self) -> Vec<NodeIndex> {
        let execution = self.context.execution();
        execution
            .map(|execution| std::mem::take(&mut *execution.ephemerals.lock()))
            .unwrap_or_default()
    }

    pub(crate) fn is_volatile(&self) -> bool {
        self.context.base.is_volatile()
    }
}

impl Drop for Renderer {
    /// A template can store the context in itself, and then it would never be freed.
    fn drop(&mut self) {
        self.context.added.lock().clear();
        if let Some(execution) = self.context.execution() {
            execution.results.lock().clear();
        }
    }
}
