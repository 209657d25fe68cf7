//! Reads a folder of LookML views as exposures.

mod fields;
mod syntax;
mod tables;
mod views;

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::disk::Disk;
use super::draft::{draft, fqn};
use super::units::Parser;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{
    Dashboard, Kind, Manifest, Node, NodeIndex, Origin, Properties, Reference, Target,
};
use syntax::Pair;
use tables::Tables;

/// Adds an exposure for each view under `folder`, which is given from the project's own.
pub(super) fn add(parser: Parser<'_>, disk: &mut Disk, folder: &str, manifest: &mut Manifest) {
    let views = views::resolve(read(disk, folder, manifest));
    let flavour = parser.setup.warehouse.dialect.flavour();
    let tables = Tables::of(manifest, flavour, &views);
    let fields = fields::of(&views, &tables, flavour);
    let exposures = manifest.nodes.iter();
    let exposures = exposures.filter(|it| matches!(it.kind, Kind::Exposure));
    let mut taken = HashSet::from_iter(exposures.map(|it| it.name.to_string()));
    for ((view, table), fields) in views.iter().zip(tables).zip(fields) {
        let read = fields.iter().flat_map(|it| &it.reads).map(|it| it.node);
        let parents = Vec::from_iter(table.parents.into_iter().chain(read).unique());
        // Two Looker models may each have a view of one name.
        let mut name = format!("looker_{}", view.text);
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        manifest.dashboards.views.push(Dashboard {
            node: manifest.nodes.len(),
            fields,
            unknown_tables: table.unknown_tables,
        });
        let node = exposure(parser, manifest, view, &name, &parents);
        manifest.nodes.push(Arc::new(node));
        Arc::make_mut(&mut manifest.parents).push(parents);
    }
    manifest.by_id = Arc::default();
}

/// What stands at the top of each file.
fn read(disk: &mut Disk, folder: &str, manifest: &mut Manifest) -> Vec<Pair> {
    let (root, unreadable) = (&manifest.root, &mut manifest.dashboards.unreadable);
    let mut files = Vec::new();
    let mut pending = vec![folder.trim_end_matches('/').to_owned()];
    while let Some(path) = pending.pop() {
        let place = root.folder.join(&path);
        if !path.ends_with(".lkml") {
            let names = disk.names(&place).into_iter().rev();
            let is_link = |name: &str| !name.ends_with(".lkml") && place.join(name).is_symlink();
            let names = names.filter(|name| !name.starts_with('.') && !is_link(name));
            pending.extend(names.map(|name| format!("{path}/{name}")));
            continue;
        }
        let path = path.trim_start_matches("./");
        match disk.text(&place, path) {
            Ok(text) => files.extend(text.map(|text| Origin {
                package: Arc::clone(root),
                path: path.into(),
                text,
                line: 1,
            })),
            Err(error) => unreadable.extend(error),
        }
    }
    if files.is_empty() && unreadable.is_empty() {
        let message = format!("there are no .lkml files in '{folder}'");
        let problem = Diagnostic::new(Code::InvalidProject, message)
            .with_hint("give `lookml` a folder, from the one that holds weirline.yml");
        unreadable.push(problem.in_file("weirline.yml"));
    }
    let parsed: Vec<_> = files.par_iter().map(syntax::parse).collect();
    let (pairs, problems): (Vec<_>, Vec<_>) = parsed.into_iter().partition_result();
    unreadable.extend(problems.into_iter().map(|problem| *problem));
    pairs.into_iter().flatten().collect()
}

fn exposure(
    parser: Parser<'_>,
    manifest: &Manifest,
    view: &Pair,
    name: &str,
    parents: &[NodeIndex],
) -> Node {
    let details = json!({
        "type": "dashboard",
        "owner": { "email": null, "name": null },
        "description": "",
        "label": view.text_of("label"),
        "maturity": null,
        "url": null,
    });
    let properties = Properties {
        details: details.as_object().cloned().map(Box::new),
        ..Properties::new(view.origin.clone(), String::new())
    };
    let reference = |&parent: &NodeIndex| Reference {
        target: target(&manifest.nodes[parent]),
        line: view.origin.line,
    };
    let origin = view.origin.clone();
    Node {
        path: view.origin.path.to_string(),
        fqn: fqn(&manifest.root.name, "", name),
        code: "".into(),
        properties: Some(Arc::new(properties)),
        references: parents.iter().map(reference).collect(),
        ..draft(parser.environment, Kind::Exposure, name, origin)
    }
}

fn target(node: &Node) -> Target {
    match &node.kind {
        Kind::Source(source) => Target::Source {
            source: source.source_name.to_string(),
            table: node.name.to_string(),
        },
        _ => Target::Ref {
            package: Some(node.package().to_owned()),
            name: node.name.to_string(),
            version: node.version.as_ref().map(|it| Box::new(it.version.clone())),
        },
    }
}
