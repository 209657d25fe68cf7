//! The entries of manifest.json that come from properties alone: exposures, metrics, groups and the like.

use foldhash::HashSet;
use serde::ser::SerializeMap;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::node::NodeView;
use super::{EMPTY_LIST, EMPTY_MAP, NULL, entries, or};
use crate::manifest::{Group, Kind, Node, Target, UnitTest};

/// A group's id, and the group.
pub(crate) fn group_json(group: &Group) -> (String, Json) {
    let package = &group.origin.package.name;
    let id = format!("group.{package}.{}", group.name);
    let view = json!({
        "name": group.name,
        "resource_type": "group",
        "package_name": package,
        "path": group.path,
        "original_file_path": group.origin.file(),
        "unique_id": id,
        "owner": group.owner,
        "description": group.description,
        "config": { "meta": group.meta },
    });
    (id, view)
}

impl NodeView<'_> {
    fn details(&self) -> impl Iterator<Item = (&String, &Json)> {
        let details = self.node.properties.iter().flat_map(|it| &it.details);
        details.flat_map(|details| details.iter())
    }

    fn write_details<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.details()
            .try_for_each(|(key, value)| map.serialize_entry(key, value))
    }

    pub(super) fn unit_test<M: SerializeMap>(
        &self,
        test: &UnitTest,
        map: &mut M,
    ) -> Result<(), M::Error> {
        self.write_details(map)?;
        let contents = Json::from_iter(self.details().map(|(_, value)| value.clone()));
        let version = match &test.model {
            Target::Ref { version, .. } => version.as_deref(),
            _ => None,
        };
        entries! { map;
            "description" => self.node.description(),
            "depends_on" => self.depends_on(),
            "checksum" => hex::encode(Sha256::digest(contents.to_string())),
            "schema" => self.node.location.schema,
            "version" => version,
        }
        Ok(())
    }

    pub(super) fn exposure<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.write_details(map)?;
        self.labels(map)?;
        self.calls(map)
    }

    fn labels<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        entries! { map;
            "meta" => or(self.node.config.explicit("meta"), EMPTY_MAP),
            "tags" => self.node.tags,
            "unrendered_config" => self.node.unrendered_config,
        }
        Ok(())
    }

    /// The fields of everything in the semantic layer.
    fn semantic<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        entries! { map;
            "metadata" => NULL,
            "group" => self.group(),
            "refs" => self.refs(),
            "depends_on" => self.depends_on(),
        }
        Ok(())
    }

    pub(super) fn metric<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        for (key, value) in self.details() {
            let mut value = value.clone();
            if key == "type_params" {
                value["input_measures"] = json!(self.input_measures());
            }
            map.serialize_entry(key, &value)?;
        }
        self.semantic(map)?;
        entries! { map; "sources" => EMPTY_LIST, "metrics" => EMPTY_LIST }
        self.labels(map)
    }

    /// The measures of this metric and of those that it is made from.
    fn input_measures(&self) -> Vec<&Json> {
        let (mut measures, mut seen) = (Vec::new(), HashSet::default());
        let mut pending = vec![(self.node, self.index)];
        while let Some((metric, index)) = pending.pop() {
            for measure in own_measures(metric) {
                if !measures.contains(&measure) {
                    measures.push(measure);
                }
            }
            let Some((manifest, index)) = self.manifest.zip(index) else {
                continue;
            };
            for &parent in manifest.parents[index].iter().rev() {
                if matches!(manifest.nodes[parent].kind, Kind::Metric) && seen.insert(parent) {
                    pending.push((&manifest.nodes[parent], Some(parent)));
                }
            }
        }
        measures
    }

    pub(super) fn semantic_model<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.write_details(map)?;
        let relation = self.parents().next().map(|model| {
            json!({
                "alias": model.location.alias,
                "schema_name": model.location.schema,
                "database": model.location.database,
                "relation_name": model.has_relation().then(|| model.relation.to_string()),
            })
        });
        entries! { map;
            "node_relation" => relation,
            "unrendered_config" => self.node.unrendered_config,
        }
        self.semantic(map)
    }

    pub(super) fn saved_query<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.write_details(map)?;
        entries! { map;
            "tags" => self.node.tags,
            "unrendered_config" => self.node.unrendered_config,
        }
        self.semantic(map)
    }
}

fn own_measures(metric: &Node) -> impl Iterator<Item = &Json> {
    let parameters = metric.detail("type_params").unwrap_or(&Json::Null);
    let conversion = &parameters["conversion_type_params"];
    let measures = [
        &parameters["measure"],
        &conversion["base_measure"],
        &conversion["conversion_measure"],
    ];
    measures.into_iter().filter(|measure| !measure.is_null())
}
