//! The names that a node's templates have, besides macros and those of `Base`.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use minijinja::State;

use super::adapter::Adapter;
use super::config::ConfigObject;
use super::namespace::Namespace;
use super::node::Context;
use super::relation::{self, RelationValue};
use super::{Base, node_value, python, references, statements};
use crate::manifest::{HookTime, Kind};
use crate::template::{self, Arguments, Fault, Source, Value};

const VALUES: [&str; 15] = [
    "execute",
    "this",
    "model",
    "graph",
    "api",
    "schema",
    "database",
    "context",
    "builtins",
    "pre_hooks",
    "post_hooks",
    "selected_resources",
    "sql",
    "compiled_code",
    "dbt_metadata_envs",
];

static FUNCTIONS: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
    HashMap::from_iter([
        ("adapter", Value::from_object(Adapter)),
        ("config", Value::from_object(ConfigObject)),
        ("ref", template::function("ref", references::reference)),
        ("source", template::function("source", references::source)),
        ("render", template::function("render", render)),
        (
            "load_result",
            template::function("load_result", statements::load_result),
        ),
        (
            "store_result",
            template::function("store_result", statements::store_result),
        ),
        (
            "store_raw_result",
            template::function("store_raw_result", statements::store_raw_result),
        ),
    ])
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
    let node = &context.node;
    let runtime = context.execution().map(|execution| &execution.runtime);
    Some(match name {
        "execute" => runtime.is_some().into(),
        "this" if matches!(node.kind, Kind::Operation) => Value::from(()),
        "this" => RelationValue::new(&context.environment, &node.relation).into(),
        "schema" => node.location.schema.as_str().into(),
        "database" => node.location.database.clone().into(),
        "model" => context
            .model
            .get_or_init(|| node_value::node(node, runtime.map(|it| &it.manifest)))
            .clone(),
        "graph" => match runtime {
            Some(runtime) => runtime
                .graph
                .get_or_init(|| node_value::graph(&runtime.manifest))
                .clone(),
            None => template::dict([]),
        },
        "selected_resources" => template::list(runtime.iter().flat_map(|runtime| {
            runtime
                .selected
                .iter()
                .map(|&index| runtime.manifest.nodes[index].id.as_str().into())
        })),
        "api" => Value::from_pairs([
            ("Relation", relation::class(&context.environment)),
            (
                "Column",
                python::column_class(context.environment.dialect()),
            ),
        ]),
        "context" => Value::from_dyn_object(Arc::clone(context)),
        "builtins" => Namespace::builtins(context),
        "pre_hooks" => hooks(context, HookTime::Before),
        "post_hooks" => hooks(context, HookTime::After),
        "sql" | "compiled_code" => Value::from(()),
        "dbt_metadata_envs" => template::from_json(&context.base.foundation.custom_env().into()),
        _ => return context.base.member(name),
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
