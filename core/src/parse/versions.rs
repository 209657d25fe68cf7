//! A model's `versions`: each becomes a patch of its own, with its own tests.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::config_tree::Setting;
use super::describe::describe_from;
use super::generic_test::{self, Subject};
use super::patches::Patch;
use super::properties::{Named, PROMOTED, add_model_details};
use super::reader::Reader;
use super::units::{Parser, Unit};
use crate::manifest::{ResourceType, Target, Version};
use crate::yaml::Yaml;

pub(super) fn parse(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    Named { name, entry }: Named<'_>,
    mut subject: Subject<'_>,
    unit: &mut Unit,
) {
    let versions = read(reader, entry);
    let latest = latest(reader, entry, &versions);
    let common = Setting::of_entry(reader, entry, &PROMOTED);
    for (text, (version, own)) in versions {
        let holder = |keys: &[&str]| match keys.iter().any(|key| own.get(key).is_some()) {
            true => own,
            false => entry,
        };
        let columns = columns(reader, entry, own).into_iter();
        let mut described = describe_from(reader, own.line, holder, columns);
        add_model_details(reader, own, &mut described);
        subject.target = Target::Ref {
            package: None,
            name: name.to_owned(),
            version: Some(Box::new(version.clone())),
        };
        generic_test::parse_all(parser, reader, &subject, &described, unit);

        // A column that the version writes again takes the place of the model's.
        let mut properties = described.properties;
        let by_name = properties
            .columns
            .into_iter()
            .map(|it| (it.name.clone(), it));
        properties.columns = IndexMap::<_, _>::from_iter(by_name).into_values().collect();
        let file = reader.text(own, "defined_in");
        let file = file.unwrap_or_else(|| format!("{name}_v{text}"));
        let latest = latest.clone();
        unit.declared.patches.push(Arc::new(Patch {
            name: name.to_owned(),
            resource_type: ResourceType::Model,
            properties: Arc::new(properties),
            settings: merged(common.clone(), Setting::of_entry(reader, own, &PROMOTED)),
            version: Some(Box::new((Version { version, latest }, file))),
        }));
    }
}

/// Each version's `v` and entry, by its `v` as text.
type Versions<'y> = IndexMap<String, (Json, &'y Yaml)>;

fn read<'y>(reader: &mut Reader<'_>, model: &'y Yaml) -> Versions<'y> {
    let mut versions = Versions::new();
    for entry in reader.list(model, "versions") {
        let version = entry.get("v").map(|yaml| reader.json(yaml));
        let Some(version) = version.filter(|it| it.is_number() || it.is_string()) else {
            reader.error(
                entry.line,
                "this version has no 'v'",
                "start each with `- v: 1`",
            );
            continue;
        };
        let text = Version::text(&version);
        if versions.insert(text.clone(), (version, entry)).is_some() {
            let message = format!("the version {text} is listed twice");
            reader.error(entry.line, message, "remove one, or give it another 'v'");
        }
    }
    versions
}

fn latest(reader: &mut Reader<'_>, model: &Yaml, versions: &Versions<'_>) -> Json {
    let Some(yaml) = model.get("latest_version") else {
        let highest = versions.iter().max_by(|(a, _), (b, _)| by_age(a, b));
        return highest.map_or(Json::Null, |(_, (version, _))| version.clone());
    };
    let latest = reader.json(yaml);
    if !versions.contains_key(&Version::text(&latest)) {
        let message = format!("the latest_version {latest} is not among the model's versions");
        let listed = Vec::from_iter(versions.keys().cloned()).join(", ");
        reader.error(yaml.line, message, format!("they are: {listed}"));
    }
    latest
}

fn by_age(a: &str, b: &str) -> Ordering {
    match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => a.total_cmp(&b),
        _ => a.cmp(b),
    }
}

/// The model's columns that the version takes, then its own.
fn columns<'y>(reader: &mut Reader<'_>, model: &'y Yaml, version: &'y Yaml) -> Vec<&'y Yaml> {
    let is_rule = |yaml: &&Yaml| yaml.get("include").or(yaml.get("exclude")).is_some();
    let (rules, own): (Vec<_>, Vec<_>) = reader.list(version, "columns").iter().partition(is_rule);
    if let Some(second) = rules.get(1) {
        let message = "a version can have only one entry with `include` and `exclude`";
        reader.error(second.line, message, "join them into one");
    }
    let [include, exclude] =
        ["include", "exclude"].map(|key| rules.first().and_then(|rule| reader.texts(rule, key)));
    let include = include.filter(|names| names[..] != ["all"] && names[..] != ["*"]);
    let is_taken = |name: &String| {
        include.as_ref().is_none_or(|names| names.contains(name))
            && !exclude.as_ref().is_some_and(|names| names.contains(name))
    };
    let inherited = reader.named(model, "columns").into_iter();
    let inherited = inherited.filter(|(name, _)| is_taken(name));
    inherited.map(|(_, yaml)| yaml).chain(own).collect()
}

fn merged(mut settings: Vec<Setting>, own: Vec<Setting>) -> Vec<Setting> {
    for mut setting in own {
        if let Some(position) = settings.iter().position(|it| it.key == setting.key) {
            setting.value = laid_over(settings.remove(position).value, setting.value);
        }
        settings.push(setting);
    }
    settings
}

/// As in dbt, mappings merge at every depth, and a version's list goes before the model's.
fn laid_over(base: Json, own: Json) -> Json {
    match (base, own) {
        (Json::Object(mut base), Json::Object(own)) => {
            for (key, value) in own {
                let slot = base.entry(key).or_insert(Json::Null);
                *slot = laid_over(slot.take(), value);
            }
            base.into()
        }
        (Json::Array(base), Json::Array(own)) => own.into_iter().chain(base).collect(),
        (_, own) => own,
    }
}
