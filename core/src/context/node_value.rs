//! Nodes as templates see them: `model`, those of `graph`, and those that macros are given.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::State;
use minijinja::value::{Enumerator, Object};
use serde_json::Value as Json;

use super::node::Context;
use super::record::record;
use super::{Window, python};
use crate::manifest::{Group, Manifest, Node, Settings, artifact};
use crate::template::{self, Fault, Value};
use crate::warehouse::Dialect;

/// A dict that is made only when a template reads past the few keys that most of them use.
struct NodeValue {
    node: Arc<Node>,
    manifest: Option<Arc<Manifest>>,
    shape: Shape,
    /// Keys that the manifest does not have.
    additions: Vec<(&'static str, Value)>,
    whole: OnceLock<Value>,
}

enum Shape {
    /// As in manifest.json.
    Plain,
    /// `model`, which lacks the keys that have no value, and has the warehouse's names of types.
    Own(Arc<dyn Dialect>),
}

impl NodeValue {
    fn new(node: &Arc<Node>, manifest: Option<&Arc<Manifest>>) -> Self {
        Self {
            node: Arc::clone(node),
            manifest: manifest.cloned(),
            shape: Shape::Plain,
            additions: Vec::new(),
            whole: OnceLock::new(),
        }
    }
}

/// A node where dbt hands out its own object: in a result, or to `generate_schema_name`.
pub(super) fn object(
    node: &Arc<Node>,
    manifest: Option<&Arc<Manifest>>,
    compiled: Option<&str>,
) -> Value {
    let mut additions = vec![("identifier", node.location.alias.as_str().into())];
    additions.extend(compiled.into_iter().flat_map(|sql| compilation(sql.into())));
    Value::from_object(NodeValue {
        additions,
        ..NodeValue::new(node, manifest)
    })
}

pub(super) fn model(context: &Context, compiled: Option<Value>) -> Value {
    let execution = context.execution();
    let mut additions: Vec<_> = compiled.into_iter().flat_map(compilation).collect();
    let window = execution.and_then(|it| it.bindings.window.as_ref());
    additions.extend(window.map(|window| ("batch", batch(window))));
    Value::from_object(NodeValue {
        shape: Shape::Own(Arc::clone(context.environment.dialect())),
        additions,
        ..NodeValue::new(&context.node, execution.map(|it| &it.runtime.manifest))
    })
}

fn compilation(sql: Value) -> [(&'static str, Value); 3] {
    [
        ("compiled", true.into()),
        ("compiled_code", sql.clone()),
        ("compiled_sql", sql),
    ]
}

fn batch(window: &Window) -> Value {
    record(template::dict([
        ("id".into(), window.id.as_str().into()),
        (
            "event_time_start".into(),
            python::utc_datetime(window.start),
        ),
        ("event_time_end".into(), python::utc_datetime(window.end)),
    ]))
}

pub(super) fn graph(manifest: &Arc<Manifest>) -> Value {
    let section = |name: &'static str| {
        let nodes = manifest.nodes.iter();
        let own = nodes.filter(|node| node.resource_type().section() == name);
        let entry = |node: &Arc<Node>| {
            let value = Value::from_object(NodeValue::new(node, Some(manifest)));
            (node.id.as_str().into(), value)
        };
        (name.into(), template::dict(own.map(entry)))
    };
    let sections = [
        "exposures",
        "functions",
        "metrics",
        "nodes",
        "sources",
        "semantic_models",
        "saved_queries",
    ];
    let group = |group: &Arc<Group>| {
        let (id, json) = artifact::group_json(group);
        (id.into(), template::from_json(&json))
    };
    let groups = template::dict(manifest.groups.iter().map(group));
    let sections = sections.into_iter().map(section);
    template::dict(sections.chain([("groups".into(), groups)]))
}

/// Turns a node of the manifest into `model`.
fn as_own(fields: &mut Settings, dialect: &dyn Dialect) {
    let translates = fields
        .get("contract")
        .is_some_and(|it| it["alias_types"] == true);
    drop_unset(fields);
    let Some(Json::Object(columns)) = fields.get_mut("columns") else {
        return;
    };
    for column in columns.values_mut().filter_map(Json::as_object_mut) {
        column.retain(|_, value| !value.is_null());
        if let Some(Json::String(data_type)) = column.get_mut("data_type").filter(|_| translates) {
            *data_type = dialect.translate_type(data_type).to_string();
        }
    }
}

/// The user's own mappings, such as `meta`, keep their nulls.
fn drop_unset(fields: &mut Settings) {
    fields.retain(|_, value| !value.is_null());
    for key in ["config", "contract", "docs"] {
        if let Some(Json::Object(inner)) = fields.get_mut(key) {
            drop_unset(inner);
        }
    }
}

impl NodeValue {
    fn whole(&self) -> &Value {
        self.whole.get_or_init(|| {
            let mut json = artifact::node_json(&self.node, self.manifest.as_deref());
            if let (Shape::Own(dialect), Json::Object(fields)) = (&self.shape, &mut json) {
                as_own(fields, &**dialect);
            }
            let fields = json.as_object().into_iter().flatten();
            let fields = fields.map(|(key, it)| (key.as_str().into(), template::from_json(it)));
            let additions = self.additions.iter();
            template::dict(fields.chain(additions.map(|(key, it)| ((*key).into(), it.clone()))))
        })
    }

    fn common(&self, key: &str) -> Option<Value> {
        let node = &self.node;
        Some(match key {
            "name" => Value::from(&*node.name),
            "unique_id" => node.id.as_str().into(),
            "resource_type" => node.resource_type().name().into(),
            "package_name" => node.package().into(),
            "path" => node.path.as_str().into(),
            "original_file_path" => node.origin.file().into(),
            "schema" if node.has_relation() => node.location.schema.as_str().into(),
            "fqn" => template::list(node.fqn.iter().map(|part| part.as_str().into())),
            _ => return None,
        })
    }
}

impl fmt::Debug for NodeValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&template::repr(self.whole()))
    }
}

impl Object for NodeValue {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let common = key
            .as_str()
            .filter(|_| self.whole.get().is_none())
            .and_then(|key| self.common(key));
        common.or_else(|| self.whole().as_object()?.get_value(key))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.whole().try_iter().into_iter().flatten().collect())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        match method {
            "to_dict" => Ok(self.whole().clone()),
            "get" => Err(minijinja::ErrorKind::UnknownMethod.into()),
            _ => self.whole().call_method(state, method, args),
        }
    }
}
