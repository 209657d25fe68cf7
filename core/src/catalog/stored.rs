//! What the warehouse holds: the columns of the project's relations, and tables that no source declares.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Map, Value as Json, json};

use crate::diagnostic::{Code, Result};
use crate::manifest::{Kind, Manifest, NodeIndex};
use crate::run::thread_pool;
use crate::warehouse::{Column, Pool, Relation, RelationKind, Schema};

#[derive(Default)]
pub(crate) struct Stored {
    pub(super) tables: HashMap<NodeIndex, Table>,
    /// Those beside the sources.
    pub(super) undeclared: Vec<Table>,
}

pub(super) struct Table {
    pub(super) id: String,
    pub(super) relation: Relation,
    kind: RelationKind,
    pub(super) columns: Vec<Column>,
}

impl Table {
    pub(super) fn name(&self) -> &str {
        self.id.trim_start_matches("table.")
    }
}

/// What a role may not read is left out.
fn unless_refused<T: Default>(outcome: Result<T>) -> Result<T> {
    match outcome {
        Err(error) if error.code() == Code::Warehouse => Ok(T::default()),
        other => other,
    }
}

impl Stored {
    /// Only `wanted` and the undeclared tables are described.
    pub(crate) fn read(
        pool: &Arc<Pool>,
        manifest: &Manifest,
        wanted: &[NodeIndex],
        threads: usize,
    ) -> Result<Self> {
        let placed = (0..manifest.nodes.len()).filter(|&it| manifest.nodes[it].has_relation());
        let by_schema = placed
            .filter_map(|it| Some((manifest.nodes[it].relation.schema.as_ref()?, it)))
            .into_group_map();
        let is_source = |&it: &NodeIndex| matches!(manifest.nodes[it].kind, Kind::Source(_));
        let wanted = HashSet::from_iter(wanted.iter().copied());
        let mut found = pool.session("", |session| {
            let dialect = session.dialect();
            let key = |it: &Schema| {
                (
                    it.database.as_ref().map(|it| dialect.fold(it)),
                    dialect.fold(&it.name),
                )
            };
            let known = HashSet::from_iter(by_schema.iter().flat_map(|(schema, all)| {
                all.iter()
                    .map(move |&it| (key(schema), dialect.fold(&manifest.nodes[it].relation.name)))
            }));
            let mut found = Vec::new();
            for (schema, nodes) in by_schema
                .iter()
                .filter(|(_, all)| all.iter().any(|it| wanted.contains(it) || is_source(it)))
            {
                let listed = unless_refused(session.with(|it| dialect.list_relations(it, schema)))?;
                let relation = |name: &str| Relation {
                    schema: Some((*schema).clone()),
                    name: dialect.identifier(name, true),
                };
                let listed = HashMap::from_iter(listed.into_iter().map(|(name, kind)| {
                    (dialect.fold(&relation(&name).name), (relation(&name), kind))
                }));
                let table = |id: String, (relation, kind): &(Relation, RelationKind)| Table {
                    id,
                    relation: relation.clone(),
                    kind: *kind,
                    columns: Vec::new(),
                };
                for &index in nodes.iter().filter(|it| wanted.contains(it)) {
                    let node = &manifest.nodes[index];
                    found.extend(
                        listed
                            .get(&dialect.fold(&node.relation.name))
                            .map(|it| (Some(index), table(node.id.to_string(), it))),
                    );
                }
                let is_new = |name: &String| {
                    !known.contains(&(key(schema), name.clone()))
                        && !name.to_lowercase().starts_with("weirline_")
                };
                let others = listed
                    .iter()
                    .filter(|(name, _)| is_new(name) && nodes.iter().any(is_source));
                found.extend(others.map(|(_, it)| {
                    (
                        None,
                        table(format!("table.{}.{}", schema.name.name, it.0.name.name), it),
                    )
                }));
            }
            Ok::<_, crate::diagnostic::Error>(found)
        })?;
        let describe = |part: &mut [(Option<NodeIndex>, Table)]| {
            pool.session("", |session| {
                part.iter_mut().try_for_each(|(_, it)| {
                    unless_refused(session.columns(&it.relation))
                        .map(|columns| it.columns = columns)
                })
            })
        };
        thread_pool(threads)?.install(|| found.par_chunks_mut(32).try_for_each(describe))?;
        let (tables, undeclared): (_, Vec<Table>) =
            found
                .into_iter()
                .partition_map(|(index, table)| match index {
                    Some(index) => itertools::Either::Left((index, table)),
                    None => itertools::Either::Right(table),
                });
        let undeclared = undeclared
            .into_iter()
            .sorted_by(|a, b| a.id.cmp(&b.id))
            .dedup_by(|a, b| a.id == b.id)
            .collect();
        Ok(Self { tables, undeclared })
    }

    /// dbt's catalog.json, after its `metadata`, for these nodes.
    pub(crate) fn artifact(
        &self,
        manifest: &Manifest,
        nodes: &[NodeIndex],
        metadata: Json,
    ) -> Json {
        let section = |of_sources: bool| -> Map<String, Json> {
            let own = nodes
                .iter()
                .filter(|&&it| matches!(manifest.nodes[it].kind, Kind::Source(_)) == of_sources);
            own.filter_map(|it| self.tables.get(it))
                .map(|it| (it.id.clone(), entry(it)))
                .collect()
        };
        json!({"metadata": metadata, "nodes": section(false), "sources": section(true), "errors": null})
    }
}

fn entry(table: &Table) -> Json {
    let column = |(position, it): (usize, &Column)| {
        (
            it.name.clone(),
            json!({"type": it.data_type, "index": position + 1, "name": it.name, "comment": null}),
        )
    };
    let schema = table.relation.schema.as_ref();
    json!({
        "metadata": {
            "type": match table.kind {
                RelationKind::Table => "BASE TABLE",
                RelationKind::View => "VIEW",
                RelationKind::MaterializedView => "MATERIALIZED VIEW",
            },
            "schema": schema.map(|it| &it.name.name),
            "name": table.relation.name.name,
            "database": schema.and_then(|it| Some(&it.database.as_ref()?.name)),
            "comment": null,
            "owner": null,
        },
        "columns": Map::from_iter(table.columns.iter().enumerate().map(column)),
        "stats": {"has_stats": {"id": "has_stats", "label": "Has Stats?", "value": false, "include": false, "description": "Whether the table has statistics"}},
        "unique_id": table.id,
    })
}
