//! One node as manifest.json has it, and as templates see it.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::checksum::{self, Checksum};
use super::columns::{Columns, constraint};
use super::primary_key::primary_key;
use super::{DEFAULT_DOCS, EMPTY_LIST, EMPTY_MAP, List, NULL, entries, or, patch_path};
use crate::manifest::{GenericTest, Kind, Manifest, Node, NodeIndex, Settings, Source};

/// What templates see as `model` and in `graph.nodes`. While parsing there is no `manifest`, and
/// so nothing in `depends_on.nodes`.
pub(crate) fn node_json(node: &Node, manifest: Option<&Manifest>) -> Json {
    let index = manifest.and_then(|manifest| manifest.find(node.id.as_str()));
    let view = NodeView {
        node,
        manifest,
        index,
        parents: manifest
            .zip(index)
            .map_or(&[], |(manifest, index)| &manifest.parents[index]),
        compiled: None,
        created_at: 0.0,
    };
    serde_json::to_value(view).expect("every key of a node is text")
}

/// Where a node's compiled SQL goes, from the target folder.
pub(crate) fn compiled_path(node: &Node) -> String {
    let own_file = match node.kind {
        Kind::Model | Kind::SingularTest | Kind::Analysis => None,
        Kind::Snapshot | Kind::UnitTest(_) => Some(format!("{}.sql", node.name)),
        _ => Some(node.path.clone()),
    };
    let folders = ["compiled", node.package(), node.origin.file()]
        .into_iter()
        .chain(own_file.as_deref());
    let parts = folders.flat_map(|path| path.split(std::path::is_separator));
    // A model path may lead out of the project, and this must not lead out of the target folder.
    let inside = parts.filter_map(|part| match part {
        "" | "." => None,
        ".." => Some("__"),
        _ => Some(part),
    });
    inside.collect::<Vec<_>>().join("/")
}

pub(super) struct NodeView<'a> {
    pub(super) node: &'a Node,
    pub(super) manifest: Option<&'a Manifest>,
    /// `None` for a node that is disabled or not yet in a manifest.
    pub(super) index: Option<NodeIndex>,
    pub(super) parents: &'a [NodeIndex],
    pub(super) compiled: Option<CompiledSql<'a>>,
    pub(super) created_at: f64,
}

#[derive(Clone, Copy)]
pub(super) struct CompiledSql<'a> {
    pub(super) sql: &'a str,
    pub(super) target_path: &'a str,
}

#[derive(Serialize)]
struct Contract {
    enforced: bool,
    alias_types: bool,
    checksum: Option<String>,
}

#[derive(Serialize)]
struct TestMetadata<'a> {
    name: &'a str,
    kwargs: &'a Settings,
    namespace: Option<&'a str>,
}

impl Serialize for NodeView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.identity(&mut map)?;
        match &self.node.kind {
            Kind::Source(source) => self.source(source, &mut map)?,
            Kind::Seed => self.seed(&mut map)?,
            Kind::Model => self.model(&mut map)?,
            Kind::GenericTest(test) => self.generic_test(test, &mut map)?,
            Kind::RunHook { index, .. } => {
                self.query(&mut map)?;
                map.serialize_entry("index", index)?;
            }
            Kind::SingularTest | Kind::Operation | Kind::Snapshot | Kind::Analysis => {
                self.query(&mut map)?
            }
            Kind::UnitTest(test) => self.unit_test(test, &mut map)?,
            Kind::Exposure => self.exposure(&mut map)?,
            Kind::Metric => self.metric(&mut map)?,
            Kind::SemanticModel => self.semantic_model(&mut map)?,
            Kind::SavedQuery => self.saved_query(&mut map)?,
        }
        map.end()
    }
}

impl NodeView<'_> {
    /// The fields of every node.
    fn identity<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        let file = match node.kind {
            Kind::RunHook { .. } => "./dbt_project.yml",
            _ => node.origin.file(),
        };
        entries! { map;
            "name" => node.name,
            "resource_type" => node.resource_type(),
            "package_name" => node.package(),
            "path" => node.path,
            "original_file_path" => file,
            "unique_id" => node.id,
            "fqn" => node.fqn,
            "config" => node.config,
            "created_at" => self.created_at,
        }
        Ok(())
    }

    /// The fields of everything that has a place in the warehouse.
    fn placed<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        entries! { map;
            "database" => node.location.database,
            "schema" => node.location.schema,
            "tags" => node.tags,
            "description" => node.description(),
            "columns" => Columns(node),
            "meta" => or(node.config.explicit("meta"), EMPTY_MAP),
            "relation_name" => relation_name(node),
            "doc_blocks" => or(node.detail("doc_blocks"), EMPTY_LIST),
        }
        Ok(())
    }

    fn source<M: SerializeMap>(&self, source: &Source, map: &mut M) -> Result<(), M::Error> {
        self.placed(map)?;
        let config = &self.node.config;
        let mut unrendered =
            json!({ "loaded_at_field": null, "loaded_at_query": null, "meta": {}, "tags": [] });
        for (key, value) in &self.node.unrendered_config {
            unrendered[key] = value.clone();
        }
        let quoted = |part: &str| source.quoting.get(part);
        entries! { map;
            "source_name" => source.source_name,
            "source_description" => source.source_description,
            "loader" => source.loader,
            "identifier" => self.node.location.alias,
            "quoting" => json!({
                "database": quoted("database"),
                "schema": quoted("schema"),
                "identifier": quoted("identifier"),
                "column": quoted("column"),
            }),
            "loaded_at_field" => config.get("loaded_at_field"),
            "loaded_at_query" => config.get("loaded_at_query"),
            "freshness" => config.get("freshness"),
            "external" => source.external.as_ref().map(external),
            "source_meta" => source.source_meta,
            "patch_path" => NULL,
            "unrendered_config" => unrendered,
            "unrendered_database" => source.unrendered_database,
            "unrendered_schema" => source.unrendered_schema,
        }
        Ok(())
    }

    /// The fields of everything but a source.
    fn runnable<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.placed(map)?;
        let node = self.node;
        let patch = node
            .properties
            .as_ref()
            .map(|properties| &properties.origin);
        entries! { map;
            "alias" => node.location.alias,
            "checksum" => Checksum::of(node),
            "group" => self.group(),
            "docs" => or(node.config.explicit("docs"), DEFAULT_DOCS),
            "patch_path" => patch.map(patch_path),
            "build_path" => NULL,
            "unrendered_config" => node.unrendered_config,
            "raw_code" => if matches!(node.kind, Kind::Snapshot) { &node.code } else { node.code.trim() },
        }
        Ok(())
    }

    fn seed<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.runnable(map)?;
        entries! { map;
            "root_path" => self.node.origin.package.folder.to_string_lossy(),
            "depends_on" => json!({ "macros": self.node.macros }),
        }
        Ok(())
    }

    /// The fields of everything that is written in SQL.
    fn query<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.runnable(map)?;
        let node = self.node;
        self.calls(map)?;
        let contract = |key: &str| node.config.explicit("contract")?.get(key)?.as_bool();
        let path =
            |compiled: CompiledSql| format!("{}/{}", compiled.target_path, compiled_path(node));
        entries! { map;
            "language" => node.language,
            "functions" => EMPTY_LIST,
            "contract" => Contract {
                enforced: contract("enforced").unwrap_or(false),
                alias_types: contract("alias_types").unwrap_or(true),
                checksum: checksum::of_contract(node),
            },
            "compiled_path" => self.compiled.map(path),
        }
        if let Some(compiled) = self.compiled {
            entries! { map;
                "compiled" => true,
                "compiled_code" => compiled.sql,
                "extra_ctes_injected" => true,
                "extra_ctes" => EMPTY_LIST,
            }
        }
        Ok(())
    }

    fn model<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.query(map)?;
        let node = self.node;
        let constraints = node
            .properties
            .iter()
            .flat_map(|it| &it.constraints)
            .map(|own| {
                let mut record = constraint(own);
                record["columns"] = json!(own.columns);
                record
            });
        entries! { map;
            "access" => self.node.config.text("access").unwrap_or("protected"),
            "constraints" => List(constraints),
            "version" => node.version.as_ref().map(|it| &it.version),
            "latest_version" => node.version.as_ref().map(|it| &it.latest),
            "deprecation_date" => node.detail("deprecation_date"),
            "primary_key" => primary_key(self.node, self.index.and(self.manifest)),
            "time_spine" => node.detail("time_spine"),
        }
        Ok(())
    }

    fn generic_test<M: SerializeMap>(
        &self,
        test: &GenericTest,
        map: &mut M,
    ) -> Result<(), M::Error> {
        self.query(map)?;
        let attached = self.manifest.and_then(|manifest| {
            let enabled = manifest.attached_node(self.node);
            let mut disabled = manifest.disabled.iter().filter(|it| it.is_refable());
            let enabled = enabled.map(|index| &manifest.nodes[index]);
            enabled.or_else(|| disabled.find(|it| test.subject.matches(it)))
        });
        entries! { map;
            "column_name" => test.column,
            "file_key_name" => test.file_key,
            "attached_node" => attached.map(|node| &node.id),
            "test_metadata" => TestMetadata {
                name: &test.name,
                kwargs: &test.arguments,
                namespace: test.namespace.as_deref(),
            },
        }
        Ok(())
    }
}

fn relation_name(node: &Node) -> Option<String> {
    match &node.kind {
        Kind::Source(source) if source.listed_as.is_some() => source.listed_as.clone(),
        _ => node.has_relation().then(|| node.relation.to_string()),
    }
}

fn external(written: &Json) -> Settings {
    let known = [
        "location",
        "file_format",
        "row_format",
        "tbl_properties",
        "partitions",
    ];
    let known = known.map(|key| (key.to_owned(), Json::Null)).into_iter();
    known
        .chain(written.as_object().cloned().unwrap_or_default())
        .collect()
}
