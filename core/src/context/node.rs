//! The globals of one node's templates, and of every macro that they call.

use std::fmt;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::State;
use minijinja::value::{Enumerator, Object};
use parking_lot::Mutex;

use super::namespace::Namespace;
use super::{Base, Bindings, Environment, Runtime, members};
use crate::manifest::{MacroDefinition, Node, NodeIndex, Reference};
use crate::template::{self, Arguments, Fault, Undefined, Value};
use crate::warehouse::Session;

pub(super) struct Context {
    pub(super) base: Arc<Base>,
    pub(super) environment: Arc<Environment>,
    pub(super) node: Arc<Node>,
    pub(super) phase: Phase,
    /// Names that the engine or `context.update` added. They win over all others.
    pub(super) added: Mutex<IndexMap<String, Value>>,
    pub(super) model: OnceLock<Value>,
}

pub(super) enum Phase {
    /// `execute` is false: calls are noted, and nothing reaches the warehouse.
    Parse(Mutex<Findings>),
    Execute(Execution),
}

/// What a node's template did while it was parsed.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) references: Vec<Reference>,
    pub(crate) configs: Vec<ConfigCall>,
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
    /// The ephemeral models that `ref` has named, in order.
    pub(super) ephemerals: Mutex<Vec<NodeIndex>>,
    /// What `statement` has stored, by name.
    pub(super) results: Mutex<IndexMap<String, Value>>,
}

impl Context {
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

    pub(super) fn use_macro(&self, definition: &MacroDefinition) -> Value {
        self.note(|findings| {
            if !findings
                .macros
                .iter()
                .any(|id| Arc::ptr_eq(id, &definition.id))
            {
                findings.macros.push(Arc::clone(&definition.id));
            }
        });
        definition.callable.clone()
    }

    /// A macro wins over a member of the same name, which is how projects replace `ref`.
    pub(super) fn lookup(self: &Arc<Self>, name: &str) -> Option<Value> {
        if let Some(added) = self.added.lock().get(name) {
            return Some(added.clone());
        }
        let macros = &self.environment.macros;
        if let Some(definition) = macros.find(self.node.package(), name) {
            return Some(self.use_macro(definition));
        }
        if macros.has_package(name) {
            return Some(Namespace::package(self, name));
        }
        members::member(self, name)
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
            .filter(|found| macros.find(self.node.package(), &found.name).is_some());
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
                let entries = super::config::entries("update", &arguments)?;
                self.added.lock().extend(entries);
                Ok(Value::from(()))
            }
            "setdefault" => {
                let [name, default] = arguments.bind(method, ["key", "default"], 1)?;
                let name = template::to_str(&name.unwrap_or_default());
                let value = self.lookup(&name).or(default).unwrap_or(Value::from(()));
                self.added.lock().insert(name, value.clone());
                Ok(value)
            }
            _ => Err(minijinja::ErrorKind::UnknownMethod.into()),
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
