//! `semantic_models`, in the shape that manifest.json gives them. Nothing here queries them.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::config_tree::Setting;
use super::declarations::Declaration;
use super::metrics;
use super::properties::Named;
use super::reader::Reader;
use super::units::{Parser, Unit};
use crate::manifest::Kind;
use crate::yaml::Yaml;

const ENTITY_TYPES: [&str; 4] = ["primary", "foreign", "unique", "natural"];

const AGGREGATIONS: [&str; 9] = [
    "sum",
    "min",
    "max",
    "count_distinct",
    "sum_boolean",
    "average",
    "percentile",
    "median",
    "count",
];

pub(super) fn parse(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    let entry = named.entry;
    let defaults = reader.section(entry, "defaults");
    let details = json!({
        "model": reader.required(entry, "model"),
        "description": reader.text(entry, "description"),
        "label": reader.text(entry, "label"),
        "defaults": defaults.map(|it| reader.shaped(it, json!({ "agg_time_dimension": null }))),
        "entities": elements(reader, entry, "entities", entity),
        "measures": elements(reader, entry, "measures", measure),
        "dimensions": elements(reader, entry, "dimensions", dimension),
        "primary_entity": reader.text(entry, "primary_entity"),
    });
    let model = entry
        .get("model")
        .and_then(|it| reader.reference("model", it));
    let declaration = Declaration {
        kind: Kind::SemanticModel,
        details,
        references: model.into_iter().collect(),
        settings: Setting::of_entry(reader, entry, &[]),
    };
    let node = parser.declare(reader, named, declaration, unit);
    for (name, entry) in &reader.named(entry, "measures") {
        if reader.flag(entry, "create_metric") == Some(true) {
            metrics::of_measure(parser, reader, Named { name, entry }, &node.config, unit);
        }
    }
    unit.nodes.push(Arc::new(node));
}

/// Each element with what `particular` reads, and what all three kinds have.
fn elements(
    reader: &mut Reader<'_>,
    model: &Yaml,
    key: &str,
    particular: fn(&mut Reader<'_>, &Yaml) -> Json,
) -> Json {
    let entries = reader.named(model, key);
    let element = |(name, entry): (String, &Yaml)| {
        let mut element = particular(reader, entry);
        element["name"] = name.into();
        for key in ["description", "label", "expr"] {
            element[key] = reader.text(entry, key).into();
        }
        let config = reader.section(entry, "config");
        let meta = config.map(|config| reader.mapping(config, "meta"));
        element["config"] = json!({ "meta": meta.unwrap_or_default() });
        element
    };
    entries.into_iter().map(element).collect()
}

fn entity(reader: &mut Reader<'_>, entry: &Yaml) -> Json {
    json!({
        "type": reader.one_of(entry, "type", &ENTITY_TYPES),
        "role": reader.text(entry, "role"),
    })
}

fn measure(reader: &mut Reader<'_>, entry: &Yaml) -> Json {
    let percentile = json!({
        "percentile": null, "use_discrete_percentile": false, "use_approximate_percentile": false,
    });
    let window = json!({ "name": null, "window_choice": null, "window_groupings": [] });
    let non_additive = reader.section(entry, "non_additive_dimension");
    json!({
        "agg": reader.one_of(entry, "agg", &AGGREGATIONS),
        "create_metric": false,
        "agg_params": reader.section(entry, "agg_params").map(|it| reader.shaped(it, percentile)),
        "non_additive_dimension": non_additive.map(|it| reader.shaped(it, window)),
        "agg_time_dimension": reader.text(entry, "agg_time_dimension"),
    })
}

fn dimension(reader: &mut Reader<'_>, entry: &Yaml) -> Json {
    let parameters = reader.section(entry, "type_params").map(|parameters| {
        let validity = reader.section(parameters, "validity_params");
        let ends = json!({ "is_start": false, "is_end": false });
        json!({
            "time_granularity": reader.required(parameters, "time_granularity").map(|it| it.to_lowercase()),
            "validity_params": validity.map(|it| reader.shaped(it, ends)),
        })
    });
    json!({
        "type": reader.one_of(entry, "type", &["categorical", "time"]),
        "is_partition": reader.flag(entry, "is_partition").unwrap_or(false),
        "type_params": parameters,
        "metadata": null,
    })
}
