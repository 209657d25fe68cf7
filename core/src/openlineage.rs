//! A run as OpenLineage events: a start and an end for the invocation, and for each table that it built.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value as Json, json};

use crate::alert::without_values;
use crate::history::{Occasion, RunStatus};
use crate::lineage::{Analysis, ColumnRef, Reading, Usage};
use crate::manifest::NodeIndex;
use crate::parse::Loaded;
use crate::run::{NodeResult, Status};
use crate::state::digest;

const PRODUCER: &str = concat!("pkg:generic/weirline@", env!("CARGO_PKG_VERSION"));
const SPECIFICATION: &str = "https://openlineage.io/spec";

pub(crate) struct Events<'a> {
    pub(crate) loaded: &'a Loaded,
    pub(crate) occasion: &'a Occasion,
    /// That of the jobs.
    pub(crate) namespace: &'a str,
}

fn facet(version: &str, name: &str, mut fields: Json) -> Json {
    fields["_producer"] = PRODUCER.into();
    fields["_schemaURL"] =
        format!("{SPECIFICATION}/facets/{version}/{name}.json#/$defs/{name}").into();
    fields
}

fn event(kind: &str, at: Timestamp, mut fields: Json) -> Json {
    fields["eventType"] = kind.into();
    fields["eventTime"] = json!(at);
    fields["producer"] = PRODUCER.into();
    fields["schemaURL"] = format!("{SPECIFICATION}/2-0-2/OpenLineage.json#/$defs/RunEvent").into();
    fields
}

impl Events<'_> {
    /// The results that have events, each with its node.
    pub(crate) fn built<'r>(&self, results: &'r [NodeResult]) -> Vec<(NodeIndex, &'r NodeResult)> {
        let manifest = &self.loaded.manifest;
        let started = results.iter().filter(|it| it.started_at.is_some());
        started
            .filter_map(|it| {
                Some((
                    manifest
                        .find(&it.id)
                        .filter(|&index| manifest.nodes[index].is_refable())?,
                    it,
                ))
            })
            .collect()
    }

    pub(crate) fn of_run(&self, status: RunStatus) -> Json {
        let (kind, at) = match status {
            RunStatus::Running => ("START", self.occasion.started_at),
            RunStatus::Success => ("COMPLETE", self.occasion.clock()),
            RunStatus::Failure => ("FAIL", self.occasion.clock()),
            RunStatus::Cancelled => ("ABORT", self.occasion.clock()),
        };
        event(kind, at, self.invocation())
    }

    fn invocation(&self) -> Json {
        let name = format!("{}.{}", self.loaded.setup.name(), self.occasion.command);
        json!({"run": {"runId": self.occasion.id}, "job": {"namespace": self.namespace, "name": name}})
    }

    pub(crate) fn of_node(
        &self,
        analysis: &Analysis,
        index: NodeIndex,
        result: &NodeResult,
    ) -> [Json; 2] {
        let node = &self.loaded.manifest.nodes[index];
        let started = result
            .started_at
            .and_then(|it| it.checked_add(self.occasion.offset).ok())
            .unwrap_or(self.occasion.started_at);
        let ended = started
            .checked_add(SignedDuration::from_secs_f64(result.seconds))
            .unwrap_or(started);
        let id = u128::from_str_radix(
            &digest([&self.occasion.id, &result.id, &started.to_string()]),
            16,
        )
        .unwrap_or_default();
        let id = uuid::Builder::from_random_bytes(id.to_be_bytes())
            .into_uuid()
            .to_string();
        let kind = json!({"processingType": "BATCH", "integration": "DBT", "jobType": node.resource_type().name().to_uppercase()});
        let mut fields = json!({
            "run": {"runId": id, "facets": {"parent": facet("1-1-0", "ParentRunFacet", self.invocation())}},
            "job": {"namespace": self.namespace, "name": result.id, "facets": {"jobType": facet("2-0-3", "JobTypeJobFacet", kind)}},
            "inputs": self.tables_above(index).into_iter().map(|it| self.dataset(it)).collect_vec(),
            "outputs": [self.dataset(index)],
        });
        if let Some(sql) = &result.sql {
            fields["job"]["facets"]["sql"] = facet("1-1-0", "SQLJobFacet", json!({"query": sql}));
        }
        let start = event("START", started, fields.clone());
        if let Some(problem) = &result.error {
            let error = json!({"message": without_values(problem, &node.code), "programmingLanguage": "SQL"});
            fields["run"]["facets"]["errorMessage"] = facet("1-0-1", "ErrorMessageRunFacet", error);
        }
        if let Some(reading) = analysis.get(index) {
            fields["outputs"][0]["facets"] = self.columns(analysis, reading);
        }
        if let Some(rows) = result.rows_affected {
            fields["outputs"][0]["outputFacets"] = json!({"outputStatistics": facet("1-0-2", "OutputStatisticsOutputDatasetFacet", json!({"rowCount": rows}))});
        }
        let outcome = match result.status {
            Status::Success => "COMPLETE",
            Status::Cancelled => "ABORT",
            _ => "FAIL",
        };
        [start, event(outcome, ended, fields)]
    }

    /// An ephemeral model is no dataset.
    fn tables_above(&self, index: NodeIndex) -> Vec<NodeIndex> {
        let manifest = &self.loaded.manifest;
        let (mut tables, mut pending) = (
            indexmap::IndexSet::<NodeIndex>::new(),
            manifest.parents[index].clone(),
        );
        while let Some(parent) = pending.pop() {
            if tables.insert(parent) && manifest.nodes[parent].is_ephemeral() {
                pending.extend(&manifest.parents[parent]);
            }
        }
        tables
            .into_iter()
            .filter(|&it| manifest.nodes[it].has_relation())
            .sorted()
            .collect()
    }

    fn dataset(&self, index: NodeIndex) -> Json {
        let (warehouse, relation) = (
            &self.loaded.setup.warehouse,
            &self.loaded.manifest.nodes[index].relation,
        );
        let name = relation
            .parts()
            .map(|it| warehouse.dialect.fold(it))
            .join(".");
        json!({"namespace": warehouse.address(), "name": name})
    }

    fn columns(&self, analysis: &Analysis, reading: &Reading) -> Json {
        let (mut fields, mut lineage) = (Vec::new(), Map::new());
        for column in &reading.columns {
            let mut field = json!({"name": column.name});
            if let Some(data_type) = &column.data_type {
                field["type"] = data_type.as_str().into();
            }
            fields.push(field);
            let inputs = self.input_fields(analysis, &column.origins);
            lineage.extend(
                (!inputs.is_empty()).then(|| (column.name.clone(), json!({"inputFields": inputs}))),
            );
        }
        json!({
            "schema": facet("1-2-0", "SchemaDatasetFacet", json!({"fields": fields})),
            "columnLineage": facet("1-2-0", "ColumnLineageDatasetFacet", json!({"fields": lineage, "dataset": self.input_fields(analysis, &reading.uses)})),
        })
    }

    fn input_fields(&self, analysis: &Analysis, origins: &[(ColumnRef, Usage)]) -> Vec<Json> {
        let (mut pending, mut seen) = (origins.to_vec(), std::collections::BTreeSet::new());
        let mut fields = Vec::new();
        while let Some((column, usage)) = pending.pop() {
            if !seen.insert((column.clone(), usage)) {
                continue;
            }
            if self.loaded.manifest.nodes[column.node].is_ephemeral() {
                let above = analysis
                    .column(column.node, &column.name)
                    .into_iter()
                    .flat_map(|it| it.origins);
                pending.extend(above.map(|(origin, theirs)| {
                    (origin, if usage == Usage::Copy { theirs } else { usage })
                }));
                continue;
            }
            let (kind, subtype) = match usage {
                Usage::Copy => ("DIRECT", "IDENTITY"),
                Usage::Filter => ("INDIRECT", "FILTER"),
                Usage::Join => ("INDIRECT", "JOIN"),
                Usage::Group => ("INDIRECT", "GROUP_BY"),
                Usage::Order => ("INDIRECT", "SORT"),
                _ => ("DIRECT", "TRANSFORMATION"),
            };
            let mut field = self.dataset(column.node);
            field["field"] = column.name.into();
            field["transformations"] = json!([{"type": kind, "subtype": subtype}]);
            fields.push(field);
        }
        fields
    }
}
