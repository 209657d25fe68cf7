//! The names that a node's templates have, besides macros and those of `Base`.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use minijinja::State;

use super::adapter::Adapter;
use super::config::{self, ConfigObject};
use super::namespace::Namespace;
use super::node::Context;
use super::relation::{self, RelationValue};
use super::{
    Base, Input, exceptions, inputs, node_value, python, references, seed_table, statements,
};
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{HookTime, ResourceType};
use crate::template::{self, Arguments, Fault, Source, Value};

type Function = fn(&mut State, Arguments) -> Result<Value, Fault>;

const VALUES: [&str; 22] = [
    "adapter",
    "api",
    "builtins",
    "column",
    "compiled_code",
    "config",
    "context",
    "context_macro_stack",
    "database",
    "dbt_metadata_envs",
    "defer_relation",
    "env",
    "execute",
    "graph",
    "model",
    "post_hooks",
    "pre_hooks",
    "schema",
    "selected_resources",
    "sql",
    "this",
    "validation",
];

static FUNCTIONS: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    let functions: [(&str, Function); 13] = [
        ("function", user_function),
        ("ref", references::reference),
        ("indirect_ref", references::indirect_reference),
        ("source", references::source),
        ("metric", references::metric),
        ("render", render),
        ("load_result", statements::load_result),
        ("store_result", statements::store_result),
        ("store_raw_result", statements::store_raw_result),
        ("load_agate_table", seed_table::load_agate_table),
        ("try_or_compiler_error", exceptions::try_or_compiler_error),
        ("write", write),
        ("submit_python_job", submit_python_job),
    ];
    HashMap::from_iter(functions.map(|(name, body)| (name, template::function(name, body))))
});

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS
        .keys()
        .copied()
        .chain(VALUES)
        .chain(Base::member_names())
}

pub(super) fn member(context: &Arc<Context>, name: &str) -> Option<Value> {
    if let Some(function) = FUNCTIONS.get(name) {
        return Some(function.clone());
    }
    let (node, environment) = (&context.node, &context.environment);
    let runtime = context.execution().map(|execution| &execution.runtime);
    Some(match name {
        "adapter" => (context.adapter)
            .get_or_init(|| Adapter::value(environment, &context.base.invocation))
            .clone(),
        "config" => Value::from_object(ConfigObject(Arc::downgrade(context))),
        template::CALL_LOG if context.is_parsing() => {
            Value::from_dyn_object(Arc::clone(&context.calls))
        }
        "execute" => runtime.is_some().into(),
        "this" if node.resource_type() == ResourceType::Operation => Value::from(()),
        "this" => {
            inputs::this(context).map_or_else(|error| template::raise(error).into(), Value::from)
        }
        "defer_relation" => deferred(context).into(),
        "schema" => node.location.schema.as_str().into(),
        "database" => node.location.database.clone().into(),
        "model" => context.model(),
        "graph" => match runtime {
            Some(runtime) => (runtime.graph).get_or_init(|| node_value::graph(&runtime.manifest)),
            None => context.empty_graph.get_or_init(|| template::dict([])),
        }
        .clone(),
        "selected_resources" => template::list(runtime.iter().flat_map(|runtime| {
            let id = |&index: &usize| runtime.manifest.nodes[index].id.as_str().into();
            runtime.selected.iter().map(id)
        })),
        "api" => Value::from_pairs([
            ("Relation", relation::class(environment)),
            ("Column", python::column_class(environment.dialect())),
        ]),
        "column" => python::column_class(environment.dialect()),
        "env" => return context.base.member("target"),
        "context" => Value::from_dyn_object(Arc::clone(context)),
        "context_macro_stack" => macro_stack(context),
        "builtins" => Namespace::builtins(context),
        "validation" => config::validation(),
        "pre_hooks" => hooks(context, HookTime::Before),
        "post_hooks" => hooks(context, HookTime::After),
        "sql" | "compiled_code" => Value::from(()),
        "dbt_metadata_envs" => template::from_json(&context.base.foundation.custom_env().into()),
        _ => return context.base.member(name),
    })
}

fn deferred(context: &Context) -> Option<RelationValue> {
    let execution = context.execution()?;
    let index = execution.runtime.manifest.find(context.node.id.as_str())?;
    match execution.bindings.inputs.get(&index)? {
        Input::Relation(relation) => Some(RelationValue::new(&context.environment, relation)),
        Input::Production { .. } | Input::Fixture { .. } => None,
    }
}

fn macro_stack(context: &Context) -> Value {
    let macros = Arc::clone(&context.environment.macros);
    template::with_macro_stack(move |running| {
        let id = |&(path, name): &(&str, &str)| {
            let mut all = macros.all();
            let found = all.find(|it| it.name == name && *it.origin.path == *path)?;
            Some(Value::from(&*found.id))
        };
        let ids: Vec<Value> = running.iter().filter_map(id).collect();
        Value::from_pairs([
            ("depth", ids.len().into()),
            ("call_stack", template::list(ids)),
        ])
    })
}

fn hooks(context: &Context, time: HookTime) -> Value {
    template::list(context.node.config.hooks(time).map(|hook| {
        template::dict([
            ("sql".into(), hook.sql.into()),
            ("transaction".into(), hook.in_transaction.into()),
        ])
    }))
}

fn render(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [text] = arguments.bind("render", ["string"], 1)?;
    let text = template::to_str(&text.unwrap_or_default());
    let context = Context::of(state)?;
    let source = Source {
        path: "render()",
        text: &text,
        first_line: 1,
    };
    context
        .base
        .render_nested(source, &template::globals(state), context.undefined())
        .map(Value::from)
}

/// dbt keeps the text under target/run. Here it goes to the debug log, with the statements.
fn write(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [payload] = arguments.bind("write", ["payload"], 1)?;
    super::base::write_log(state, super::LogLevel::Debug, &payload.unwrap_or_default())
}

fn user_function(state: &mut State, _: Arguments) -> Result<Value, Fault> {
    if Context::of(state)?.is_parsing() {
        return Ok(template::lenient("function"));
    }
    let message = "function() is not supported: weirline builds no user-defined functions";
    Err(template::raise(
        Diagnostic::new(Code::Unsupported, message).into(),
    ))
}

fn submit_python_job(_: &mut State, _: Arguments) -> Result<Value, Fault> {
    let problem = Diagnostic::new(Code::Unsupported, "submit_python_job() is not supported");
    let hint = "a Python model needs one of the built-in materializations";
    Err(template::raise(problem.with_hint(hint).into()))
}
