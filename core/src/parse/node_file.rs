//! The nodes that are written as code: in a file of their own, in a snapshot block, or as a run hook.

use std::sync::Arc;

use super::config_tree::Setting;
use super::draft::{absorb, draft, fqn};
use super::patches::Patch;
use super::scan::{File, Role};
use super::units::{Parser, Unit};
use super::{constraints, python};
use crate::diagnostic::Result;
use crate::manifest::{Kind, Language, Node, NodeId, ResourceType, Version};
use crate::template::{self, Block};

pub(super) fn snapshot_blocks(file: &File) -> Result<Vec<Block>> {
    template::blocks(&file.origin.path, &file.origin.text, &["snapshot"])
}

impl Parser<'_> {
    pub(super) fn parse_node_file(self, unit: &mut Unit) {
        let file = Arc::clone(&unit.file);
        let (kind, path) = match file.role {
            Role::Seed => (Kind::Seed, file.relative().to_owned()),
            Role::SingularTest => (Kind::SingularTest, file.relative().to_owned()),
            Role::Analysis => (Kind::Analysis, format!("analysis/{}", file.relative())),
            _ => (Kind::Model, file.relative().to_owned()),
        };
        let patch = unit.patches.first().cloned();
        let name = patch.as_ref().map_or(file.stem(), |patch| &patch.name);
        let mut node = Node {
            fqn: fqn(&file.origin.package.name, &path, name),
            path,
            language: file.language(),
            ..draft(self.environment, kind, name, file.origin.clone())
        };
        if let Some((version, _)) = patch.as_ref().and_then(|patch| patch.version.as_deref()) {
            set_version(&mut node, version);
        }
        self.parse_code(node, patch.as_deref(), unit);
    }

    pub(super) fn parse_snapshot_blocks(self, unit: &mut Unit) {
        let file = Arc::clone(&unit.file);
        let blocks = unit.problems.keep(snapshot_blocks(&file));
        for block in blocks.unwrap_or_default() {
            let mut fqn = fqn(&file.origin.package.name, file.relative(), file.stem());
            fqn.push(block.name.clone());
            let origin = file.origin.at_line(block.body_line);
            let node = Node {
                path: file.relative().to_owned(),
                fqn,
                code: file.origin.text[block.body].into(),
                ..draft(self.environment, Kind::Snapshot, &block.name, origin)
            };
            let patch = unit
                .patches
                .iter()
                .find(|it| it.name == block.name)
                .cloned();
            self.parse_code(node, patch.as_deref(), unit);
        }
    }

    /// A snapshot that a properties file defines with `relation`.
    pub(super) fn parse_snapshot_of(self, relation: &str, patch: &Patch, unit: &mut Unit) {
        let (folder, name) = (unit.file.relative(), &patch.name);
        let origin = patch.properties.origin.clone();
        let node = Node {
            path: format!("{folder}/{name}.sql"),
            fqn: fqn(&origin.package.name, folder, name),
            code: format!("select * from {{{{ {relation} }}}}").into(),
            ..draft(self.environment, Kind::Snapshot, name, origin)
        };
        self.parse_code(node, Some(patch), unit);
    }

    pub(super) fn parse_run_hooks(self, unit: &mut Unit) {
        let file = Arc::clone(&unit.file);
        let package = &file.origin.package;
        let project = self.setup.project(package);
        for hook in project.iter().flat_map(|project| &project.hooks) {
            let name = format!("{}-{}-{}", package.name, hook.key, hook.index);
            let path = format!("hooks/{name}.sql");
            let kind = Kind::RunHook {
                time: hook.time,
                index: hook.index,
            };
            let node = Node {
                fqn: fqn(&package.name, &path, &name),
                path,
                code: hook.sql.as_str().into(),
                tags: vec![hook.key.to_owned()],
                ..draft(
                    self.environment,
                    kind,
                    &name,
                    file.origin.at_line(hook.line),
                )
            };
            self.parse_code(node, None, unit);
        }
    }

    fn parse_code(self, mut node: Node, patch: Option<&Patch>, unit: &mut Unit) {
        node.properties = patch.map(|patch| Arc::clone(&patch.properties));
        let origin = node.origin.clone();
        let (mut node, defaults, calls) = match node.language {
            Language::Sql => {
                let (node, calls) = self.discover(node, unit);
                (node, None, calls)
            }
            Language::Python => {
                let found = unit.problems.keep(python::scan(&origin));
                let calls = absorb(&mut node, found.unwrap_or_default());
                (
                    node,
                    Some(Setting::new("materialized", "table".into(), 1)),
                    calls,
                )
            }
        };
        node.references.extend(constraints::references(&node));
        let described = patch.map(|patch| (&patch.properties.origin, &patch.settings[..]));
        let layers = [
            Some((&origin, defaults.as_slice())),
            described,
            Some((&origin, &calls[..])),
        ];
        self.finish(node, &Vec::from_iter(layers.into_iter().flatten()), unit);
    }
}

fn set_version(node: &mut Node, version: &Version) {
    let label = format!("v{}", Version::text(&version.version));
    let versioned = format!("{}.{label}", node.name);
    node.id = NodeId::new(ResourceType::Model, node.package(), &versioned);
    node.location.alias = format!("{}_{}", node.name, label.replace('.', "_"));
    node.fqn.push(label);
    node.version = Some(Box::new(version.clone()));
}
