//! Infers a model's `primary_key` from its constraints and tests, as dbt does.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::manifest::{Constraint, ConstraintKind, GenericTest, Kind, Manifest, Node, NodeId};

/// The columns that tests suggest as the key of each model.
#[derive(Debug, Default)]
pub(crate) struct TestedKeys(HashMap<NodeId, Vec<String>>);

#[derive(Default)]
struct Evidence<'a> {
    unique: BTreeSet<&'a str>,
    unique_but_disabled: BTreeSet<&'a str>,
    not_null: BTreeSet<&'a str>,
}

impl TestedKeys {
    pub(super) fn new(manifest: &Manifest) -> Self {
        let mut by_model: HashMap<usize, Evidence> = HashMap::default();
        for node in manifest.nodes.iter().chain(&manifest.disabled) {
            if let (Kind::GenericTest(test), Some(model)) =
                (&node.kind, manifest.attached_node(node))
            {
                by_model
                    .entry(model)
                    .or_default()
                    .add(test, node.config.enabled());
            }
        }
        let key = |(model, evidence): (usize, Evidence)| {
            (manifest.nodes[model].id.clone(), evidence.key())
        };
        Self(by_model.into_iter().map(key).collect())
    }
}

impl<'a> Evidence<'a> {
    fn add(&mut self, test: &'a GenericTest, enabled: bool) {
        let found = match test.name.as_str() {
            "unique" | "unique_combination_of_columns" if enabled => &mut self.unique,
            "unique" | "unique_combination_of_columns" => &mut self.unique_but_disabled,
            "not_null" => &mut self.not_null,
            _ => return,
        };
        let argument = |name: &str| test.arguments.get(name);
        if let Some(Json::String(column)) = argument("column_name") {
            found.insert(column);
        } else if let Some(Json::Array(columns)) = argument("combination_of_columns") {
            found.extend(columns.iter().filter_map(Json::as_str));
        }
    }

    fn key(self) -> Vec<String> {
        let proven = &(&self.unique | &self.unique_but_disabled) & &self.not_null;
        let best = [proven, self.unique, self.unique_but_disabled]
            .into_iter()
            .find(|columns| !columns.is_empty());
        best.into_iter().flatten().map(String::from).collect()
    }
}

pub(crate) fn primary_key<'a>(model: &'a Node, manifest: Option<&'a Manifest>) -> &'a [String] {
    let is_key = |constraint: &&Constraint| constraint.kind == ConstraintKind::PrimaryKey;
    let declared = model.properties.as_ref().and_then(|properties| {
        let own = properties.constraints.iter().find(is_key);
        let mut columns = properties.columns.iter();
        own.map(|constraint| &constraint.columns[..]).or_else(|| {
            let column = columns.find(|column| column.constraints.iter().any(|it| is_key(&it)))?;
            Some(std::slice::from_ref(&column.name))
        })
    });
    let tested = || {
        let manifest = manifest?;
        let keys = manifest
            .tested_keys
            .get_or_init(|| TestedKeys::new(manifest));
        keys.0.get(&model.id).map(Vec::as_slice)
    };
    declared.or_else(tested).unwrap_or_default()
}
