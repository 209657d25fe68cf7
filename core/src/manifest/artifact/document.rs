//! Streams manifest.json (v12), serialising its large sections in parallel.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use md5::{Digest, Md5};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::Metadata;
use super::declared::group_json;
use super::macros::{MacroView, doc_entry};
use super::node::{CompiledSql, NodeView};
use crate::diagnostic::Secrets;
use crate::manifest::{Manifest, Node, NodeIndex};

/// Entries that one thread serialises at a time: a few hundred kilobytes of nodes.
const CHUNK: usize = 64;
/// Entries serialised while the batch before them is written. Two batches are all that is held.
const BATCH: usize = 16 * CHUNK;

const NODE_SECTIONS: [&str; 7] = [
    "nodes",
    "sources",
    "exposures",
    "metrics",
    "saved_queries",
    "semantic_models",
    "unit_tests",
];

/// `compiled` gives the SQL of the nodes that the call compiled.
pub(crate) fn write_manifest<'a>(
    out: &mut (impl Write + Send),
    manifest: &Manifest,
    metadata: &Metadata,
    compiled: &(dyn Fn(NodeIndex) -> Option<&'a str> + Sync),
    secrets: &Secrets,
) -> io::Result<()> {
    let header = header(manifest, metadata).to_string();
    write!(out, "{{\"metadata\":{}", secrets.mask_artifact(&header))?;
    let mut document = Document {
        out,
        manifest,
        metadata,
        secrets,
    };
    document.nodes(compiled)?;
    document.macros()?;
    document.section("docs", &manifest.docs, doc_entry)?;
    document.lineage()?;
    document.groups()?;
    let selectors = Vec::from_iter(&manifest.selectors);
    document.section("selectors", &selectors, |&entry| entry)?;
    document.out.write_all(b",\"functions\":{}}")
}

fn header(manifest: &Manifest, metadata: &Metadata) -> Json {
    let mut header = metadata.header("manifest/v12");
    header["project_name"] = json!(manifest.root.name);
    header["project_id"] = json!(hex::encode(Md5::digest(&manifest.root.name)));
    header["user_id"] = Json::Null;
    header["send_anonymous_usage_stats"] = json!(false);
    header["adapter_type"] = json!(metadata.adapter_type);
    header["quoting"] = json!(metadata.quoting);
    header["quoting"]["column"] = Json::Null;
    header["run_started_at"] = json!(metadata.started_at.strftime("%FT%T%.6f+00:00").to_string());
    header
}

#[derive(Clone, Copy)]
struct Member<'a> {
    node: &'a Node,
    index: Option<NodeIndex>,
    parents: &'a [NodeIndex],
}

/// The enabled nodes at their own positions, then the stranded tests.
fn listed(manifest: &Manifest) -> Vec<Member<'_>> {
    let enabled = manifest.nodes.iter().zip(manifest.parents.iter()).zip(0..);
    let enabled = enabled.map(|((node, parents), index)| Member {
        node,
        index: Some(index),
        parents,
    });
    let stranded = manifest.stranded_tests.iter();
    let stranded = stranded.map(|(node, parents)| Member {
        node,
        index: None,
        parents,
    });
    enabled.chain(stranded).collect()
}

struct Document<'a> {
    out: &'a mut (dyn Write + Send),
    manifest: &'a Manifest,
    metadata: &'a Metadata<'a>,
    secrets: &'a Secrets,
}

impl<'a> Document<'a> {
    fn nodes<'c>(
        &mut self,
        compiled: &(dyn Fn(NodeIndex) -> Option<&'c str> + Sync),
    ) -> io::Result<()> {
        let (manifest, metadata) = (self.manifest, self.metadata);
        let target_path = metadata.target_path;
        let view = |Member {
                        node,
                        index,
                        parents,
                    }: Member<'a>| NodeView {
            node,
            parents,
            manifest: Some(manifest),
            index,
            compiled: index
                .and_then(compiled)
                .map(|sql| CompiledSql { sql, target_path }),
            created_at: metadata.created_at(),
        };
        let listed = listed(manifest);
        for name in NODE_SECTIONS {
            let members = listed
                .iter()
                .filter(|it| it.node.resource_type().section() == name);
            self.section(name, &Vec::from_iter(members), |&&member| {
                (&member.node.id, view(member))
            })?;
        }

        let mut disabled: BTreeMap<&str, Vec<NodeView>> = BTreeMap::new();
        for node in &manifest.disabled {
            disabled
                .entry(node.id.as_str())
                .or_default()
                .push(view(Member {
                    node,
                    index: None,
                    parents: &[],
                }));
        }
        self.section("disabled", &Vec::from_iter(&disabled), |&entry| entry)
    }

    fn groups(&mut self) -> io::Result<()> {
        let manifest = self.manifest;
        self.section("groups", &manifest.groups, |group| group_json(group))?;
        let mut members: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for node in manifest
            .nodes
            .iter()
            .filter(|_| !manifest.groups.is_empty())
        {
            if let Some(group) = manifest.group_of(node) {
                members.entry(group).or_default().push(&node.id);
            }
        }
        self.section("group_map", &Vec::from_iter(&members), |&entry| entry)
    }

    fn macros(&mut self) -> io::Result<()> {
        let described = self.manifest.macro_properties.iter();
        let described: BTreeMap<_, _> = described
            .map(|it| ((&*it.origin.package.name, &*it.name), &**it))
            .collect();
        let macros = &*self.manifest.macros;
        let created_at = self.metadata.created_at();
        let mut definitions: Vec<_> = macros.all().collect();
        definitions.sort_unstable_by_key(|&definition| &definition.id);
        self.section("macros", &definitions, |&definition| {
            (
                &definition.id,
                MacroView {
                    definition,
                    macros,
                    properties: described
                        .get(&(definition.package(), &definition.name))
                        .copied(),
                    created_at,
                },
            )
        })
    }

    fn lineage(&mut self) -> io::Result<()> {
        let manifest = self.manifest;
        let listed = listed(manifest);
        let mut children = vec![Vec::new(); listed.len()];
        for (child, member) in listed.iter().enumerate() {
            member
                .parents
                .iter()
                .for_each(|&parent| children[parent].push(child));
        }
        let parents = Vec::from_iter(listed.iter().map(|member| member.parents));
        let children = Vec::from_iter(children.iter().map(Vec::as_slice));
        let id = |&position: &usize| &listed[position].node.id;
        let all = Vec::from_iter(0..listed.len());
        for (name, relatives) in [("parent_map", parents), ("child_map", children)] {
            self.section(name, &all, |position| {
                let mut ids: Vec<_> = relatives[*position].iter().map(id).collect();
                ids.sort_unstable();
                (id(position), ids)
            })?;
        }
        Ok(())
    }

    /// Writes `,"name":{…}` with one entry for each item.
    fn section<'i, T: Sync, K: Serialize, V: Serialize>(
        &mut self,
        name: &str,
        items: &'i [T],
        entry: impl Fn(&'i T) -> (K, V) + Sync,
    ) -> io::Result<()> {
        let Self { out, secrets, .. } = self;
        write!(out, ",\"{name}\":{{")?;
        let mut separator = "";
        let mut write = |objects: Vec<String>| -> io::Result<()> {
            for object in objects {
                out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
                out.write_all(&object.as_bytes()[1..object.len() - 1])?;
            }
            Ok(())
        };
        let mut finished = Vec::new();
        for batch in items.chunks(BATCH) {
            let serialise = || -> io::Result<Vec<String>> {
                let chunks = batch.par_chunks(CHUNK);
                chunks
                    .map(|chunk| masked_object(chunk.iter().map(&entry), secrets))
                    .collect()
            };
            let (written, next) = rayon::join(|| write(finished), serialise);
            finished = written.and(next)?;
        }
        write(finished)?;
        out.write_all(b"}")
    }
}

fn masked_object(
    entries: impl Iterator<Item = (impl Serialize, impl Serialize)>,
    secrets: &Secrets,
) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(CHUNK * 4096);
    serde_json::Serializer::new(&mut bytes).collect_map(entries)?;
    let text = String::from_utf8(bytes).map_err(io::Error::other)?;
    Ok(match secrets.mask_artifact(&text) {
        Cow::Owned(masked) => masked,
        Cow::Borrowed(_) => text,
    })
}
