//! The globals of one node's templates, and of every macro that they call.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::State;
use minijinja::value::{Enumerator, Object};
use parking_lot::Mutex;

use super::namespace::Namespace;
use super::{
    Base, Bindings, Environment, Expression, NativeMaterializer, Runtime, members, node_value,
};
use crate::manifest::{MacroDefinition, Manifest, Node, Reference};
use crate::template::{self, Arguments, CallLog, Fault, Undefined, Value};
use crate::warehouse::Session;

pub(super) struct Context {
    pub(super) base: Arc<Base>,
    pub(super) environment: Arc<Environment>,
    pub(super) node: Arc<Node>,
    pub(super) phase: Phase,
    /// Names that the engine or `context.update` added. They win over all others.
    added: Mutex<IndexMap<String, Value>>,
    /// Spares the lock for each name that a template looks up.
    has_added: AtomicBool,
    model: Mutex<Option<Value>>,
    pub(super) calls: Arc<CallLog>,
    pub(super) adapter: OnceLock<Value>,
    /// `graph` while the node is parsed.
    pub(super) empty_graph: OnceLock<Value>,
    /// The other nodes, if `execute` is false though the project has been parsed.
    pub(super) known: OnceLock<Arc<Manifest>>,
}

pub(super) enum Phase {
    /// `execute` is false: calls are noted, and nothing reaches the warehouse.
    Parse(Mutex<Findings>),
    Execute(Box<Execution>),
}

/// What a node's template did while it was parsed.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) references: Vec<Reference>,
    pub(crate) indirect_references: Vec<Reference>,
    pub(crate) configs: Vec<ConfigCall>,
    /// Those that it called itself, and not through another macro.
    pub(crate) macros: Vec<Arc<str>>,
}

/// One argument of a call of `config()`.
#[derive(Debug)]
pub(crate) struct ConfigCall {
    pub(crate) key: String,
    pub(crate) value: serde_json::Value,
    pub(crate) line: usize,
}

pub(super) struct Execution {
    pub(super) runtime: Arc<Runtime>,
    pub(super) session: Arc<Session>,
    pub(super) bindings: Bindings,
    /// Those that `ref`, `source` and `this` have named, in order.
    pub(super) expressions: Mutex<Vec<Expression>>,
    /// The calls of `incremental_window`, in order.
    pub(super) filters: Mutex<Vec<super::TimeFilter>>,
    /// Present while a project's own materialization runs.
    pub(super) materializer: Mutex<Option<NativeMaterializer>>,
    /// What `statement` has stored, by name.
    pub(super) results: Mutex<IndexMap<String, Value>>,
}

impl Execution {
    pub(super) fn name(&self, expression: Expression) {
        let mut named = self.expressions.lock();
        if !named.contains(&expression) {
            named.push(expression);
        }
    }
}

impl Context {
    /// `base.package` is the package whose macros and vars the templates see.
    pub(super) fn new(
        base: Arc<Base>,
        environment: &Arc<Environment>,
        node: &Arc<Node>,
        phase: Phase,
    ) -> Self {
        Self {
            base,
            environment: Arc::clone(environment),
            node: Arc::clone(node),
            phase,
            added: Mutex::default(),
            has_added: AtomicBool::new(false),
            model: Mutex::default(),
            calls: Arc::default(),
            adapter: OnceLock::new(),
            empty_graph: OnceLock::new(),
            known: OnceLock::new(),
        }
    }

    pub(super) fn define(&self, name: &str, value: Value) {
        self.added.lock().insert(name.to_owned(), value);
        self.has_added.store(true, Ordering::Relaxed);
        if name == "compiled_code" {
            *self.model.lock() = None;
        }
    }

    fn defined(&self, name: &str) -> Option<Value> {
        let has_added = self.has_added.load(Ordering::Relaxed);
        has_added.then(|| self.added.lock().get(name).cloned())?
    }

    pub(super) fn model(&self) -> Value {
        let compiled = self.defined("compiled_code").filter(Value::is_true);
        let make = || node_value::model(self, compiled);
        self.model.lock().get_or_insert_with(make).clone()
    }

    /// A template can store the context in itself, and then it would never be freed.
    pub(super) fn forget_values(&self) {
        self.added.lock().clear();
        *self.model.lock() = None;
        if let Some(execution) = self.execution() {
            execution.results.lock().clear();
        }
    }

    pub(super) fn of(state: &State) -> Result<Arc<Self>, Fault> {
        let context = template::globals(state).downcast_object();
        context
            .ok_or_else(|| template::fault("this can be used only in a model, a test or a macro"))
    }

    pub(super) fn execution(&self) -> Option<&Execution> {
        match &self.phase {
            Phase::Parse(_) => None,
            Phase::Execute(execution) => Some(execution),
        }
    }

    pub(super) fn is_parsing(&self) -> bool {
        self.execution().is_none()
    }

    pub(super) fn undefined(&self) -> Undefined {
        if self.is_parsing() {
            Undefined::Lenient
        } else {
            Undefined::Strict
        }
    }

    /// Notes something about the node, if it is being parsed.
    pub(super) fn note(&self, note: impl FnOnce(&mut Findings)) {
        if let Phase::Parse(findings) = &self.phase {
            note(&mut findings.lock());
        }
    }

    /// The line of the node's own file that the call in progress comes from.
    pub(super) fn calling_line(&self, state: &State) -> usize {
        let own = template::call_site(state).filter(|(path, _)| **path == *self.node.origin.path);
        own.map_or(self.node.origin.line, |(_, line)| line)
    }

    /// A macro as a template finds it by name, which a unit test may have replaced by its result.
    pub(super) fn named_macro(&self, package: Option<&str>, found: &MacroDefinition) -> Value {
        match self.overridden(package, &found.name) {
            Some(result) => template::function("override", move |_, _| Ok(result.clone())),
            None => found.callable.clone(),
        }
    }

    fn overridden(&self, package: Option<&str>, name: &str) -> Option<Value> {
        let given = self.execution()?.bindings.override_of(package, name);
        given.map(template::from_json)
    }

    /// A macro wins over a member of the same name, which is how projects replace `ref`.
    pub(super) fn lookup(self: &Arc<Self>, name: &str) -> Option<Value> {
        if let Some(added) = self.defined(name) {
            return Some(added);
        }
        let macros = &self.environment.macros;
        if let Some(definition) = macros.find(&self.base.package, name) {
            return Some(self.named_macro(None, definition));
        }
        if let Some(package) = macros.package_position(name) {
            return Some(Namespace::package(self, package));
        }
        let member = members::member(self, name)?;
        Some(self.overridden(None, name).unwrap_or(member))
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<context of {}>", self.node.id)
    }
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.lookup(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.lookup(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let macros = &self.environment.macros;
        let visible = macros
            .all()
            .filter(|found| macros.find(&self.base.package, &found.name).is_some());
        let names = visible
            .map(|definition| definition.name.as_str())
            .chain(macros.package_names());
        let mut names: Vec<Value> = names.map(Value::from).collect();
        names.extend(members::names().map(Value::from));
        names.extend(
            self.added
                .lock()
                .keys()
                .map(|name| Value::from(name.as_str())),
        );
        Enumerator::Values(names)
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        let arguments = Arguments::new(args);
        match method {
            "update" => {
                for (name, value) in super::config::entries("update", &arguments)? {
                    self.define(&name, value);
                }
                Ok(Value::from(()))
            }
            "setdefault" => {
                let [name, default] = arguments.bind(method, ["key", "default"], 1)?;
                let name = template::to_str(&name.unwrap_or_default());
                let value = self.lookup(&name).or(default).unwrap_or(Value::from(()));
                self.define(&name, value.clone());
                Ok(value)
            }
            _ => Err(minijinja::ErrorKind::UnknownMethod.into()),
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
