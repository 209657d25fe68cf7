//! Nodes as templates see them: `model`, and those of `graph`.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::State;
use minijinja::value::{Enumerator, Object};

use crate::manifest::{Manifest, Node, ResourceType, artifact};
use crate::template::{self, Fault, Value};

/// A dict that is made only when a template reads past the few keys that most of them use.
struct NodeValue {
    node: Arc<Node>,
    manifest: Option<Arc<Manifest>>,
    whole: OnceLock<Value>,
}

pub(super) fn node(node: &Arc<Node>, manifest: Option<&Arc<Manifest>>) -> Value {
    Value::from_object(NodeValue {
        node: Arc::clone(node),
        manifest: manifest.cloned(),
        whole: OnceLock::new(),
    })
}

pub(super) fn graph(manifest: &Arc<Manifest>) -> Value {
    let section = |wanted: fn(ResourceType) -> bool| {
        let nodes = manifest
            .nodes
            .iter()
            .filter(|found| wanted(found.resource_type()));
        template::dict(nodes.map(|found| (found.id.as_str().into(), node(found, Some(manifest)))))
    };
    let filled = [
        ("nodes", section(|kind| kind != ResourceType::Source)),
        ("sources", section(|kind| kind == ResourceType::Source)),
    ];
    let empty = [
        "exposures",
        "groups",
        "metrics",
        "semantic_models",
        "saved_queries",
    ];
    let sections = filled
        .into_iter()
        .chain(empty.map(|name| (name, template::dict([]))));
    template::dict(sections.map(|(name, nodes)| (name.into(), nodes)))
}

impl NodeValue {
    fn whole(&self) -> &Value {
        self.whole.get_or_init(|| {
            template::from_json(&artifact::node_json(&self.node, self.manifest.as_deref()))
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
            "schema" => node.location.schema.as_str().into(),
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
