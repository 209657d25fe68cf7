//! `metrics` and `saved_queries`, in the shape that manifest.json gives them.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::config_tree::Setting;
use super::declarations::Declaration;
use super::properties::Named;
use super::reader::Reader;
use super::units::{Parser, Unit};
use crate::manifest::{Config, Kind, Reference, Target};
use crate::yaml::{Yaml, YamlValue};

const TYPES: [&str; 5] = ["simple", "ratio", "cumulative", "derived", "conversion"];

pub(super) fn parse(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    let entry = named.entry;
    let kind = reader.one_of(entry, "type", &TYPES);
    let mut inputs = Inputs {
        reader,
        references: Vec::new(),
    };
    let parameters = inputs.parameters(entry.get("type_params").unwrap_or(entry), kind);
    let references = inputs.references;
    if references.is_empty() {
        let message = format!(
            "the metric '{}' has no measure and no other metric",
            named.name
        );
        reader.error(
            entry.line,
            message,
            "for example: type_params: {measure: amount}",
        );
    }
    let details = json!({
        "description": reader.text(entry, "description").unwrap_or_default(),
        "label": reader.required(entry, "label"),
        "type": kind,
        "type_params": parameters,
        "filter": filter(entry.get("filter")),
        "time_granularity": reader.text(entry, "time_granularity"),
    });
    let declaration = Declaration {
        kind: Kind::Metric,
        details,
        references,
        settings: Setting::of_entry(reader, entry, &["meta"]),
    };
    let mut node = parser.declare(reader, named, declaration, unit);
    node.tags
        .extend(reader.texts(entry, "tags").unwrap_or_default());
    unit.nodes.push(Arc::new(node));
}

/// The simple metric that `create_metric` asks for. `model` is the config of its semantic model.
pub(super) fn of_measure(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    Named { name, entry }: Named<'_>,
    model: &Config,
    unit: &mut Unit,
) {
    let mut config = json!({ "enabled": model.enabled(), "meta": model.get("meta") });
    if let Some(group) = model.explicit("group") {
        config["group"] = group.clone();
    }
    let description = reader.text(entry, "description");
    let metric = json!({
        "type": "simple",
        "label": reader.text(entry, "label").as_deref().unwrap_or(name),
        "description": description.unwrap_or_else(|| format!("Metric created from measure {name}")),
        "type_params": { "measure": name, "expr": reader.text(entry, "expr").as_deref().unwrap_or(name) },
        "config": config,
    });
    let entry = &Yaml::from_json(metric, entry.line);
    parse(parser, reader, Named { name, entry }, unit);
}

/// Reads `type_params`, and notes the measures and metrics that they name.
struct Inputs<'a, 'r> {
    reader: &'a mut Reader<'r>,
    references: Vec<Reference>,
}

impl Inputs<'_, '_> {
    fn parameters(&mut self, written: &Yaml, kind: Option<&str>) -> Json {
        let metrics = self.reader.list(written, "metrics");
        json!({
            "measure": written.get("measure").map(|it| self.measure(it)),
            "input_measures": [],
            "numerator": written.get("numerator").map(|it| self.metric(it)),
            "denominator": written.get("denominator").map(|it| self.metric(it)),
            "expr": self.reader.text(written, "expr"),
            "window": self.window(written, "window"),
            "grain_to_date": self.reader.text(written, "grain_to_date"),
            "metrics": Vec::from_iter(metrics.iter().map(|it| self.metric(it))),
            "conversion_type_params": written.get("conversion_type_params").map(|it| self.conversion(it)),
            "cumulative_type_params": (kind == Some("cumulative")).then(|| self.cumulative(written)),
            "metric_aggregation_params": null,
        })
    }

    /// An input is a name, or a mapping with a name.
    fn input(&mut self, yaml: &Yaml, target: fn(String) -> Target, fields: Json) -> Json {
        let name = match yaml.value {
            YamlValue::Map(_) => self.reader.required(yaml, "name"),
            _ => self.reader.text_of("name", yaml),
        };
        let line = yaml.line;
        let reference = name
            .clone()
            .map(target)
            .map(|target| Reference { target, line });
        self.references.extend(reference);
        let mut input = self.reader.shaped(yaml, fields);
        input["name"] = name.into();
        input["filter"] = filter(yaml.get("filter"));
        input
    }

    fn measure(&mut self, yaml: &Yaml) -> Json {
        let fields = json!({ "alias": null, "join_to_timespine": false, "fill_nulls_with": null });
        self.input(yaml, |name| Target::Measure { name }, fields)
    }

    fn metric(&mut self, yaml: &Yaml) -> Json {
        let fields = json!({ "alias": null, "offset_to_grain": null });
        let mut input = self.input(yaml, |name| Target::Metric { name }, fields);
        input["offset_window"] = self.window(yaml, "offset_window").into();
        input
    }

    fn conversion(&mut self, written: &Yaml) -> Json {
        let fields = json!({ "calculation": "conversion_rate", "constant_properties": null });
        let mut conversion = self.reader.shaped(written, fields);
        for key in ["base_measure", "conversion_measure"] {
            conversion[key] = written.get(key).map(|it| self.measure(it)).into();
        }
        conversion["entity"] = self.reader.required(written, "entity").into();
        conversion["window"] = self.window(written, "window").into();
        conversion
    }

    /// Older projects write the window and the grain beside `cumulative_type_params`.
    fn cumulative(&mut self, parameters: &Yaml) -> Json {
        let nested = parameters.get("cumulative_type_params");
        let holder = |key| {
            nested
                .filter(|it| it.get(key).is_some())
                .unwrap_or(parameters)
        };
        let period_agg = self.reader.text(holder("period_agg"), "period_agg");
        json!({
            "window": self.window(holder("window"), "window"),
            "grain_to_date": self.reader.text(holder("grain_to_date"), "grain_to_date"),
            "period_agg": period_agg.as_deref().unwrap_or("first"),
            "metric": null,
        })
    }

    fn window(&mut self, parent: &Yaml, key: &str) -> Option<Json> {
        let yaml = parent.get(key)?;
        let text = self.reader.text_of(key, yaml)?.to_lowercase();
        let window = text.trim().split_once(' ').and_then(|(count, period)| {
            let period = period.trim().strip_suffix('s').unwrap_or(period.trim());
            Some(json!({ "count": count.parse::<u32>().ok()?, "granularity": period }))
        });
        if window.is_none() {
            let message = format!("'{key}' must be a count and a period, and is '{text}'");
            self.reader
                .error(yaml.line, message, format!("for example: {key}: 7 days"));
        }
        window
    }
}

/// Not rendered: its Jinja is the semantic layer's own.
fn filter(written: Option<&Yaml>) -> Json {
    let Some(written) = written else {
        return Json::Null;
    };
    let templates = written
        .items()
        .iter()
        .chain([written])
        .filter_map(Yaml::as_str);
    let filters = templates.map(|text| json!({ "where_sql_template": text }));
    json!({ "where_filters": Vec::from_iter(filters) })
}

pub(super) fn saved_query(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    let entry = named.entry;
    let written = reader.section(entry, "query_params").unwrap_or(entry);
    let fields = json!({ "metrics": [], "group_by": [], "order_by": [], "limit": null });
    let mut parameters = reader.shaped(written, fields);
    parameters["where"] = filter(written.get("where"));
    let names = reader.texts(written, "metrics").unwrap_or_default();
    let reference = |name| Reference {
        target: Target::Metric { name },
        line: written.get("metrics").unwrap_or(written).line,
    };
    let details = json!({
        "description": reader.text(entry, "description"),
        "label": reader.text(entry, "label"),
        "query_params": parameters,
        "exports": exports(parser, reader, entry),
    });
    let declaration = Declaration {
        kind: Kind::SavedQuery,
        details,
        references: names.into_iter().map(reference).collect(),
        settings: Setting::of_entry(reader, entry, &[]),
    };
    let mut node = parser.declare(reader, named, declaration, unit);
    node.tags
        .extend(reader.texts(entry, "tags").unwrap_or_default());
    unit.nodes.push(Arc::new(node));
}

fn exports(parser: Parser<'_>, reader: &mut Reader<'_>, query: &Yaml) -> Vec<Json> {
    let (warehouse, common) = (
        &parser.environment.warehouse,
        reader.mapping(query, "config"),
    );
    let mut exports = Vec::new();
    for (name, export) in reader.named(query, "exports") {
        let own = reader.mapping(export, "config");
        let set = |key: &str, default: &str| {
            let value = own.get(key).or(common.get(key));
            value.cloned().unwrap_or_else(|| default.into())
        };
        let config = json!({
            "export_as": set("export_as", "table"),
            "schema_name": set("schema", &warehouse.schema),
            "alias": set("alias", &name),
            "database": warehouse.database,
        });
        exports.push(json!({ "name": name, "config": config, "unrendered_config": own }));
    }
    exports
}
