//! Renders the templates of one node, and calls macros for it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value as Json;

use super::node::{Context, Execution, Findings, Phase};
use super::placement::{self, FRAGMENT};
use super::relation::RelationValue;
use super::{
    Base, Bindings, Environment, Expression, Invocation, Materialized, NativeMaterializer, Runtime,
    adapter, node_value, run_results, test_arguments,
};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{GenericTest, Kind, MacroDefinition, Node, Settings};
use crate::template::{self, Called, Engine, Source, Value};
use crate::warehouse::{Column, Relation, Session};

pub(crate) struct Renderer {
    pub(super) context: Arc<Context>,
    globals: Value,
}

impl Renderer {
    /// With `execute` false, to find a node's references and config.
    pub(crate) fn for_parse(
        environment: &Arc<Environment>,
        invocation: &Arc<Invocation>,
        node: &Arc<Node>,
    ) -> Self {
        let base = Base::new(&environment.foundation, invocation, node.package());
        let phase = Phase::Parse(Mutex::default());
        Self::new(Context::new(base, environment, node, phase))
    }

    /// With `execute` false, as `for_parse`, but `ref` and `source` give the real names.
    pub(crate) fn without_warehouse(runtime: &Arc<Runtime>, node: &Arc<Node>) -> Self {
        let renderer = Self::for_parse(&runtime.environment, &runtime.invocation, node);
        (renderer.context.known).get_or_init(|| Arc::clone(&runtime.manifest));
        renderer
    }

    pub(crate) fn for_execution(
        runtime: &Arc<Runtime>,
        node: &Arc<Node>,
        session: &Arc<Session>,
        bindings: Bindings,
    ) -> Self {
        Self::within(node.package(), runtime, node, session, bindings)
    }

    /// Its templates see the macros and vars of `package`.
    fn within(
        package: &str,
        runtime: &Arc<Runtime>,
        node: &Arc<Node>,
        session: &Arc<Session>,
        bindings: Bindings,
    ) -> Self {
        let environment = &runtime.environment;
        let base = Base::new(&environment.foundation, &runtime.invocation, package);
        let phase = Phase::Execute(Box::new(Execution {
            runtime: Arc::clone(runtime),
            session: Arc::clone(session),
            bindings,
            expressions: Mutex::default(),
            filters: Mutex::default(),
            materializer: Mutex::default(),
            results: Mutex::default(),
        }));
        Self::new(Context::new(base, environment, node, phase))
    }

    fn new(context: Context) -> Self {
        let context = Arc::new(context);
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

    /// A template in place of the node's whole file.
    pub(crate) fn render_file(&self, text: &str) -> Result<String> {
        let source = Source {
            path: &self.context.node.origin.path,
            text,
            first_line: 1,
        };
        self.placed(
            self.engine()
                .render(source, &self.globals, self.context.undefined()),
        )
    }

    fn render_generic_test(&self, test: &GenericTest) -> Result<String> {
        let definition = self.test_macro(test)?;
        // dbt lists a test's own macro before those of its arguments.
        (self.context.calls).add(Some(&definition.origin.path), &definition.name);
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

    /// The macro of `run-operation`. `name` may be `package.name`.
    pub(crate) fn operation(&self, name: &str) -> Result<&MacroDefinition> {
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
        Ok(definition)
    }

    pub(crate) fn call_operation(&self, name: &str, arguments: &Settings) -> Result<Value> {
        let definition = self.operation(name)?;
        let keyword = |(key, value): (&String, _)| (key.clone(), template::from_json(value));
        let keywords = arguments.iter().map(keyword).collect();
        let Some(own) = self.context.execution().filter(|_| name.contains('.')) else {
            return self.call_with_keywords(definition, &[], keywords);
        };
        let (package, node) = (definition.package(), &self.context.node);
        Self::within(
            package,
            &own.runtime,
            node,
            &own.session,
            own.bindings.clone(),
        )
        .call_with_keywords(definition, &[], keywords)
    }

    /// Runs a project's own materialization. `native` serves its calls of the built-in ones.
    pub(crate) fn materialize(
        &self,
        definition: &MacroDefinition,
        native: NativeMaterializer,
    ) -> Result<Materialized> {
        let set = |materializer| {
            if let Some(execution) = self.context.execution() {
                *execution.materializer.lock() = materializer;
            }
        };
        set(Some(native));
        let returned = self.call_with_keywords(definition, &[], Vec::new());
        set(None);
        Ok(Materialized::new(&self.context, &returned?))
    }

    pub(crate) fn call_with_keywords(
        &self,
        definition: &MacroDefinition,
        args: &[Value],
        keywords: Vec<(String, Value)>,
    ) -> Result<Value> {
        self.placed(self.engine().call(
            &definition.callable,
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
        self.context.define(name, value);
    }

    /// Tells a hook at the end of a run what became of it, from the entries of run_results.json.
    pub(crate) fn define_results(&self, results: &[Json]) {
        let runtime = self.context.execution().map(|it| &it.runtime);
        for (name, value) in runtime
            .into_iter()
            .flat_map(|it| run_results::members(it, results))
        {
            self.define(name, value);
        }
    }

    pub(crate) fn relation(&self, relation: &Relation) -> Value {
        RelationValue::new(&self.context.environment, relation).into()
    }

    pub(crate) fn columns(&self, columns: &[Column]) -> Value {
        adapter::column_list(&self.context, columns)
    }

    /// The node, as the `generate_*_name` macros get it.
    pub(crate) fn node(&self) -> Value {
        node_value::object(&self.context.node, None, None)
    }

    /// What has been noted since the last call.
    pub(crate) fn take_findings(&self) -> Findings {
        let mut taken = Findings::default();
        self.context
            .note(|findings| std::mem::swap(findings, &mut taken));
        let calls = self.context.calls.take();
        taken.macros = calls.iter().filter_map(|it| self.macro_id(it)).collect();
        taken
    }

    fn macro_id(&self, called: &Called) -> Option<Arc<str>> {
        let macros = &self.context.environment.macros;
        let is_called = |found: &&Arc<MacroDefinition>| match &called.path {
            Some(path) => *found.origin.path == **path,
            None => found.is_built_in(),
        };
        let packages = macros.package_names();
        let mut named = packages.filter_map(|package| macros.in_package(package, &called.name));
        Some(Arc::clone(&named.find(is_called)?.id))
    }

    /// The common table expressions that have been named since the last call.
    pub(crate) fn take_expressions(&self) -> Vec<Expression> {
        let execution = self.context.execution();
        execution
            .map(|execution| std::mem::take(&mut *execution.expressions.lock()))
            .unwrap_or_default()
    }

    /// The calls of `incremental_window` so far.
    pub(crate) fn time_filters(&self) -> Vec<super::TimeFilter> {
        let execution = self.context.execution();
        execution
            .map(|it| it.filters.lock().clone())
            .unwrap_or_default()
    }

    pub(crate) fn bindings(&self) -> Option<&Bindings> {
        Some(&self.context.execution()?.bindings)
    }

    pub(crate) fn is_volatile(&self) -> bool {
        self.context.base.is_volatile()
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        self.context.forget_values();
    }
}
