//! Who answers for a node.

use std::sync::OnceLock;

use itertools::Itertools;
use serde_json::Value as Json;

use super::codeowners::CodeOwners;
use super::{Kind, Manifest, Node, Settings};

pub(crate) struct Owners<'a> {
    manifest: &'a Manifest,
    code_owners: OnceLock<CodeOwners>,
}

impl<'a> Owners<'a> {
    /// CODEOWNERS is read when it is first needed.
    pub(crate) fn new(manifest: &'a Manifest) -> Self {
        Self {
            manifest,
            code_owners: OnceLock::new(),
        }
    }

    /// An exposure's own owner, else the group's, else `meta.owner`, else CODEOWNERS.
    pub(crate) fn of(&self, node: &Node) -> Option<String> {
        let attached = self.manifest.attached_node(node);
        let node = attached.map_or(node, |index| &self.manifest.nodes[index]);
        (node.detail("owner").and_then(described))
            .or_else(|| self.of_group(node))
            .or_else(|| in_meta(node))
            .or_else(|| self.of_file(&node.origin.path))
    }

    /// `path` is from the project's folder.
    pub(crate) fn of_file(&self, path: &str) -> Option<String> {
        let read = || CodeOwners::find(&self.manifest.root.folder);
        listed(self.code_owners.get_or_init(read).of(path))
    }

    fn of_group(&self, node: &Node) -> Option<String> {
        let name = self.manifest.group_of(node)?;
        let group = self.manifest.groups.iter().find(|it| it.name == name)?;
        person(&group.owner)
    }
}

fn in_meta(node: &Node) -> Option<String> {
    let own = node.config.get("meta").and_then(|meta| meta.get("owner"));
    let of_source = match &node.kind {
        Kind::Source(source) => source.source_meta.get("owner"),
        _ => None,
    };
    own.into_iter().chain(of_source).find_map(described)
}

/// A text, a mapping of `name` and `email`, or a list of those.
fn described(owner: &Json) -> Option<String> {
    match owner {
        Json::String(text) => Some(text.trim().to_owned()).filter(|it| !it.is_empty()),
        Json::Array(owners) => listed(owners.iter().filter_map(described)),
        Json::Object(owner) => person(owner),
        _ => None,
    }
}

fn person(owner: &Settings) -> Option<String> {
    match ["name", "email"].map(|key| owner.get(key).and_then(described)) {
        [Some(name), Some(email)] => Some(format!("{name} <{email}>")),
        [name, email] => name.or(email),
    }
}

fn listed(owners: impl IntoIterator<Item = impl std::fmt::Display>) -> Option<String> {
    Some(owners.into_iter().join(", ")).filter(|it| !it.is_empty())
}
