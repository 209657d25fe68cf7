//! What every template sees, those in profiles.yml and dbt_project.yml included.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use minijinja::State;
use minijinja::value::{Object, ObjectRepr};

use super::flags::Flags;
use super::node::Context;
use super::vars::{Var, VarScopes};
use super::{Invocation, LogLevel, exceptions, python};
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::host::Host;
use crate::manifest::artifact::DBT_VERSION;
use crate::manifest::{DocBlock, Overrides, Settings, find_doc};
use crate::template::{self, Arguments, Engine, Fault, Source, Undefined, Value};

/// How deep `render()` and vars that hold Jinja may call each other.
const MAX_NESTED_RENDERS: usize = 32;

/// What stays the same for all templates of one load. It grows as the load goes on: a profile
/// sees no `target`, and dbt_project.yml only the caller's vars.
#[derive(Clone)]
pub(crate) struct Foundation {
    pub(crate) engine: Arc<Engine>,
    pub(crate) host: Arc<Host>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) vars: VarScopes,
    pub(crate) target: Option<Value>,
    pub(crate) project_name: String,
    pub(crate) docs: Arc<Vec<DocBlock>>,
    pub(crate) patterns: Arc<python::Patterns>,
}

pub(crate) struct Base {
    pub(crate) foundation: Arc<Foundation>,
    pub(crate) invocation: Arc<Invocation>,
    pub(super) package: String,
    volatile: Arc<AtomicBool>,
    nested_renders: AtomicUsize,
    modules: OnceLock<Value>,
    /// Made once, because templates change it.
    arguments: OnceLock<Value>,
}

impl Base {
    pub(crate) fn new(
        foundation: &Arc<Foundation>,
        invocation: &Arc<Invocation>,
        package: &str,
    ) -> Arc<Self> {
        Arc::new(Self {
            foundation: Arc::clone(foundation),
            invocation: Arc::clone(invocation),
            package: package.to_owned(),
            volatile: Arc::default(),
            nested_renders: AtomicUsize::new(0),
            modules: OnceLock::new(),
            arguments: OnceLock::new(),
        })
    }

    pub(super) fn of(state: &State) -> Result<Arc<Self>, Fault> {
        let globals = template::globals(state);
        match globals.downcast_object_ref::<Context>() {
            Some(context) => Ok(Arc::clone(&context.base)),
            None => (globals.downcast_object())
                .ok_or_else(|| template::fault("this cannot be used here")),
        }
    }

    /// Whether a template has read something that differs from call to call, such as the clock.
    /// What was made from it cannot be kept for another call.
    pub(crate) fn is_volatile(&self) -> bool {
        self.volatile.load(Ordering::Relaxed)
    }

    /// Renders a value of a YAML file, which may become a number or a boolean.
    pub(crate) fn render_native(self: &Arc<Self>, source: Source<'_>) -> Result<serde_json::Value> {
        let globals = Value::from_dyn_object(Arc::clone(self));
        let value = self
            .foundation
            .engine
            .render_native(source, &globals, Undefined::Strict)?;
        template::to_json(&value)
            .map_err(|fault| Error::new(Code::TemplateError, fault.to_string()))
    }

    pub(super) fn render_nested(
        &self,
        source: Source<'_>,
        globals: &Value,
        undefined: Undefined,
    ) -> Result<String, Fault> {
        let depth = self.nested_renders.fetch_add(1, Ordering::Relaxed);
        let rendered = match depth < MAX_NESTED_RENDERS {
            true => self.foundation.engine.render(source, globals, undefined),
            false => Err(Error::new(
                Code::LimitExceeded,
                format!("{} renders itself without end", source.path),
            )),
        };
        self.nested_renders.fetch_sub(1, Ordering::Relaxed);
        // The text has no file of its own, so the error is placed at the call.
        let unplaced = |mut diagnostic: Diagnostic| {
            if diagnostic
                .path
                .take_if(|path| path == source.path)
                .is_some()
            {
                (diagnostic.line, diagnostic.column, diagnostic.excerpt) = (None, None, None);
            }
            diagnostic
        };
        rendered.map_err(|error| template::raise(error.map(unplaced)))
    }

    pub(super) fn member(&self, name: &str) -> Option<Value> {
        if let Some(function) = FUNCTIONS.get(name) {
            return Some(function.clone());
        }
        Some(match name {
            template::INTERRUPTED => self.invocation.stop.is_requested().into(),
            "target" => self.foundation.target.clone()?,
            "project_name" => self.foundation.project_name.as_str().into(),
            "dbt_version" => DBT_VERSION.into(),
            "modules" => (self.modules)
                .get_or_init(|| python::modules(self.clock(), &self.foundation.patterns))
                .clone(),
            "thread_id" => std::thread::current().name().unwrap_or("MainThread").into(),
            _ => {
                return self
                    .volatile_member(name)
                    .or_else(|| python::function(name));
            }
        })
    }

    fn volatile_member(&self, name: &str) -> Option<Value> {
        let invocation = &self.invocation;
        let value = match name {
            "run_started_at" => python::utc_datetime(invocation.now),
            "invocation_id" => invocation.id.as_str().into(),
            "invocation_args_dict" => (self.arguments)
                .get_or_init(|| template::from_json(&invocation.arguments.clone().into()))
                .clone(),
            "flags" => Value::from_object(Flags(Arc::clone(invocation))),
            _ => return None,
        };
        self.volatile.store(true, Ordering::Relaxed);
        Some(value)
    }

    fn clock(&self) -> python::Clock {
        let (invocation, volatile) = (Arc::clone(&self.invocation), Arc::clone(&self.volatile));
        Arc::new(move || {
            volatile.store(true, Ordering::Relaxed);
            invocation.clock()
        })
    }

    pub(super) fn member_names() -> impl Iterator<Item = &'static str> {
        let values = [
            "target",
            "project_name",
            "dbt_version",
            "modules",
            "thread_id",
            "run_started_at",
            "invocation_id",
            "invocation_args_dict",
            "flags",
        ];
        FUNCTIONS
            .keys()
            .chain(python::FUNCTIONS)
            .copied()
            .chain(values)
    }
}

impl Foundation {
    /// The `DBT_ENV_CUSTOM_ENV_*` variables, which artifacts carry.
    pub(crate) fn custom_env(&self) -> Settings {
        let custom = |(name, value): (&str, &str)| {
            Some((
                name.strip_prefix("DBT_ENV_CUSTOM_ENV_")?.to_owned(),
                value.into(),
            ))
        };
        self.host.vars().filter_map(custom).collect()
    }
}

impl fmt::Debug for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<context>")
    }
}

impl Object for Base {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.member(key.as_str()?)
    }
}

static FUNCTIONS: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    HashMap::from_iter([
        ("var", Value::from_object(Var)),
        ("exceptions", exceptions::module()),
        ("env_var", template::function("env_var", env_var)),
        ("doc", template::function("doc", doc)),
        ("log", template::function("log", log)),
        ("print", template::function("print", print)),
        ("return", template::return_function()),
    ])
});

/// What a unit test gives in place of a var or an environment variable.
pub(super) fn overridden(
    state: &State,
    find: impl FnOnce(&Overrides) -> Option<&serde_json::Value>,
) -> Option<Value> {
    let globals = template::globals(state);
    let execution = globals.downcast_object_ref::<Context>()?.execution()?;
    find(execution.bindings.overrides.as_ref()?).map(template::from_json)
}

fn env_var(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [name, default] = arguments.bind("env_var", ["var", "default"], 1)?;
    let name = template::to_str(&name.unwrap_or_default());
    if let Some(given) = overridden(state, |overrides| overrides.env_vars.get(&name)) {
        return Ok(given);
    }
    // A node's SQL is kept by the warehouse, in its views and logs, where nothing can mask it.
    if Secrets::is_declared_secret(&name) && Context::of(state).is_ok() {
        let message = format!("'{name}' is a secret, which no model, test, hook or macro may read");
        let problem = Diagnostic::new(Code::TemplateError, message);
        let hint = "read it in profiles.yml or packages.yml";
        return Err(template::raise(problem.with_hint(hint).into()));
    }
    let foundation = &Base::of(state)?.foundation;
    if let Some(value) = foundation.host.var(&name) {
        match foundation.target {
            Some(_) => foundation.secrets.add_rendered(&name, value),
            None if Secrets::is_secret_name(&name) => foundation.secrets.add(value),
            None => {}
        }
        return Ok(value.into());
    }
    default.ok_or_else(|| {
        let message = format!("the environment variable '{name}' is not set");
        let problem = Diagnostic::new(Code::TemplateError, message);
        template::raise(
            problem
                .with_hint("set it, or give env_var() a default")
                .into(),
        )
    })
}

fn doc(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let words: Vec<String> = arguments
        .positional()
        .iter()
        .map(template::to_str)
        .collect();
    let (package, name) = match &words[..] {
        [name] => (None, name),
        [package, name] => (Some(package.as_str()), name),
        _ => {
            return Err(template::fault(
                "doc() takes a name, or a package and a name",
            ));
        }
    };
    let base = Base::of(state)?;
    let docs = &base.foundation.docs;
    let preferred = [base.foundation.project_name.as_str(), &base.package];
    let found = find_doc(docs, package, name, preferred).ok_or_else(|| {
        let problem = Diagnostic::new(
            Code::UnknownReference,
            format!("there is no doc block '{name}'"),
        );
        let names = docs.iter().map(|block| block.name.as_str());
        let hint = format!("define it in a .md file as {{% docs {name} %}} … {{% enddocs %}}");
        template::raise(problem.with_near_match(name, names, &hint).into())
    })?;
    Ok(found.contents.as_str().into())
}

fn log(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [message, info] = arguments.bind("log", ["msg", "info"], 1)?;
    let level = if info.is_some_and(|info| info.is_true()) {
        LogLevel::Info
    } else {
        LogLevel::Debug
    };
    write_log(state, level, &message.unwrap_or_default())
}

fn print(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [message] = arguments.bind("print", ["msg"], 1)?;
    write_log(state, LogLevel::Info, &message.unwrap_or_default())
}

pub(super) fn write_log(state: &State, level: LogLevel, message: &Value) -> Result<Value, Fault> {
    let context = Context::of(state).ok();
    let node = context.as_ref().map(|context| context.node.id.as_str());
    Base::of(state)?
        .invocation
        .log(level, template::to_str(message), node);
    Ok(Value::from(""))
}
