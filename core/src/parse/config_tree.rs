//! Configs as files give them: one by one with their lines, and by folder in dbt_project.yml.

use serde_json::Value as Json;

use super::reader::Reader;
use crate::yaml::{Entry, Yaml, YamlValue};

/// One config in one file.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Setting {
    pub(super) key: String,
    pub(super) value: Json,
    /// As written, if Jinja changed it.
    pub(super) unrendered: Option<Json>,
    pub(super) line: usize,
}

impl Setting {
    pub(super) fn new(key: &str, value: Json, line: usize) -> Self {
        Self {
            key: key.to_owned(),
            value,
            unrendered: None,
            line,
        }
    }

    pub(super) fn read(reader: &mut Reader<'_>, entry: &Entry) -> Self {
        let key = entry.key.trim_start_matches('+').trim();
        let written = entry.value.to_json();
        // These are rendered when their node runs.
        let is_late = matches!(
            key,
            "pre-hook" | "pre_hook" | "post-hook" | "post_hook" | "loaded_at_query"
        );
        let value = if is_late {
            written.clone()
        } else {
            reader.json(&entry.value)
        };
        Self {
            key: key.to_owned(),
            unrendered: (written != value).then_some(written),
            value,
            line: entry.line,
        }
    }

    /// The `config` of a properties entry, after those of `promoted` that stand beside it.
    pub(super) fn of_entry(reader: &mut Reader<'_>, entry: &Yaml, promoted: &[&str]) -> Vec<Self> {
        let beside = entry
            .entries()
            .iter()
            .filter(|it| promoted.contains(&it.key.as_str()));
        let within = reader
            .section(entry, "config")
            .map_or(&[][..], Yaml::entries);
        let read = |entry: &Entry| match entry.key.as_str() {
            // dbt never renders a description that stands in `config`.
            "description" => Self::new(&entry.key, entry.value.to_json(), entry.line),
            _ => Self::read(reader, entry),
        };
        beside.chain(within).map(read).collect()
    }
}

/// One section of dbt_project.yml, such as `models`, or a folder in it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct ConfigTree {
    settings: Vec<Setting>,
    pub(super) folders: Vec<ConfigFolder>,
}

/// A package, a folder or a node.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct ConfigFolder {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) tree: ConfigTree,
}

impl ConfigTree {
    /// A key is a config if it starts with `+` or its value is not a mapping, and else a folder.
    pub(super) fn read(reader: &mut Reader<'_>, section: &Yaml) -> Self {
        let mut tree = Self::default();
        for entry in section.entries() {
            match entry.value.value {
                YamlValue::Map(_) if !entry.key.starts_with('+') => {
                    tree.folders.push(ConfigFolder {
                        name: entry.key.clone(),
                        line: entry.line,
                        tree: Self::read(reader, &entry.value),
                    });
                }
                YamlValue::Null
                    if !entry.key.starts_with('+') && !is_cleared_by_null(&entry.key) => {}
                _ => tree.settings.push(Setting::read(reader, entry)),
            }
        }
        tree
    }

    pub(super) fn sets_anything(&self) -> bool {
        !self.settings.is_empty() || self.folders.iter().any(|it| it.tree.sets_anything())
    }

    /// The configs that apply to a node, from the most general to the most particular.
    pub(super) fn along<'a>(&'a self, fqn: &'a [String]) -> impl Iterator<Item = &'a Setting> {
        let mut parts = fqn.iter();
        let levels = std::iter::successors(Some(self), move |level| {
            let part = parts.next()?;
            level
                .folders
                .iter()
                .find(|folder| folder.name == *part)
                .map(|folder| &folder.tree)
        });
        levels.flat_map(|level| &level.settings)
    }
}

/// Any other key with nothing after it is an empty folder.
fn is_cleared_by_null(key: &str) -> bool {
    matches!(
        key,
        "schema" | "database" | "alias" | "unique_key" | "full_refresh" | "where" | "group"
    )
}
