//! dbt_project.yml, of the root project or of a package.

use std::path::Path;
use std::sync::Arc;

use super::config_tree::ConfigTree;
use super::disk::slashed;
use super::reader::Reader;
use crate::manifest::{Origin, Package, QueryComment, ResourceType, Settings};
use crate::yaml::Yaml;

/// What a folder that dbt_project.yml lists is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Folder {
    Models,
    Seeds,
    Tests,
    Macros,
    Docs,
    PropertiesOnly,
}

const FOLDERS: [(Folder, &str, &[&str]); 7] = [
    (Folder::Models, "model-paths", &["models"]),
    (Folder::Seeds, "seed-paths", &["seeds"]),
    (Folder::Tests, "test-paths", &["tests"]),
    (Folder::Macros, "macro-paths", &["macros"]),
    (Folder::PropertiesOnly, "snapshot-paths", &["snapshots"]),
    (Folder::PropertiesOnly, "analysis-paths", &["analyses"]),
    (Folder::Docs, "docs-paths", &[]),
];

const CONFIG_SECTIONS: [(&str, ResourceType); 5] = [
    ("models", ResourceType::Model),
    ("seeds", ResourceType::Seed),
    ("data_tests", ResourceType::Test),
    ("tests", ResourceType::Test),
    ("sources", ResourceType::Source),
];

#[derive(Debug, PartialEq)]
pub(super) struct ProjectFile {
    pub(super) package: Arc<Package>,
    pub(super) origin: Origin,
    /// Each path is empty or ends with `/`.
    pub(super) folders: Vec<(Folder, String)>,
    /// The text of .dbtignore.
    pub(super) ignored: Option<Arc<str>>,
    /// Not rendered: `var()` does that.
    pub(super) vars: Settings,
    pub(super) quoting: Settings,
    pub(super) search_orders: Vec<(String, Vec<String>)>,
    pub(super) packages_folder: String,
    pub(super) target_path: Option<String>,
    pub(super) clean_targets: Option<Vec<String>>,
    pub(super) flags: Settings,
    pub(super) query_comment: Option<QueryComment>,
    configs: Vec<(ResourceType, ConfigTree)>,
}

impl ProjectFile {
    /// `reader.origin` has a package with no name yet.
    pub(super) fn read(reader: &mut Reader<'_>, yaml: &Yaml, ignored: Option<Arc<str>>) -> Self {
        let name = name(reader, yaml);
        let package = Arc::new(Package {
            name,
            ..Package::clone(&reader.origin.package)
        });
        let vars = reader.section(yaml, "vars").map_or(&[][..], Yaml::entries);
        Self {
            origin: Origin {
                package: Arc::clone(&package),
                ..reader.origin.clone()
            },
            package,
            folders: folders(reader, yaml),
            ignored,
            vars: vars
                .iter()
                .map(|entry| (entry.key.clone(), entry.value.to_json()))
                .collect(),
            quoting: reader.mapping(yaml, "quoting"),
            search_orders: search_orders(reader, yaml),
            packages_folder: reader
                .text(yaml, "packages-install-path")
                .unwrap_or_else(|| "dbt_packages".to_owned()),
            target_path: reader.text(yaml, "target-path"),
            clean_targets: reader.texts(yaml, "clean-targets"),
            flags: reader.mapping(yaml, "flags"),
            query_comment: query_comment(reader, yaml),
            configs: configs(reader, yaml),
        }
    }

    pub(super) fn configs(&self, resource_type: ResourceType) -> impl Iterator<Item = &ConfigTree> {
        self.configs
            .iter()
            .filter(move |(of, _)| *of == resource_type)
            .map(|(_, tree)| tree)
    }
}

fn name(reader: &mut Reader<'_>, yaml: &Yaml) -> String {
    let name = reader.text(yaml, "name").unwrap_or_default();
    let is_word = name
        .chars()
        .all(|character| character.is_alphanumeric() || character == '_');
    if !is_word || name.chars().next().is_none_or(char::is_numeric) {
        let line = yaml.get("name").map_or(1, |name| name.line);
        reader.error(
            line,
            "the project needs a name of letters, digits and underscores",
            "for example: name: analytics",
        );
    }
    name
}

/// A path from a project's folder, as the start of its files' paths.
pub(super) fn prefix(path: &str) -> String {
    match slashed(Path::new(path)) {
        path if path.is_empty() => path,
        path => path + "/",
    }
}

fn folders(reader: &mut Reader<'_>, yaml: &Yaml) -> Vec<(Folder, String)> {
    let mut folders = Vec::new();
    for (folder, key, default) in FOLDERS {
        let paths = reader
            .texts(yaml, key)
            .unwrap_or_else(|| default.iter().map(|path| path.to_string()).collect());
        folders.extend(paths.iter().map(|path| (folder, prefix(path))));
    }
    folders
}

/// Its template is rendered when a node runs.
fn query_comment(reader: &mut Reader<'_>, yaml: &Yaml) -> Option<QueryComment> {
    let written = yaml.get("query-comment")?;
    let template = written.get("comment").unwrap_or(written).as_str()?;
    let append = reader.flag(written, "append").unwrap_or(false);
    (!template.trim().is_empty()).then(|| QueryComment {
        template: template.to_owned(),
        append,
    })
}

fn search_orders(reader: &mut Reader<'_>, yaml: &Yaml) -> Vec<(String, Vec<String>)> {
    let mut orders = Vec::new();
    for entry in reader.list(yaml, "dispatch") {
        match reader
            .text(entry, "macro_namespace")
            .zip(reader.texts(entry, "search_order"))
        {
            Some(order) => orders.push(order),
            None => reader.error(
                entry.line,
                "an entry of 'dispatch' needs a macro_namespace and a search_order",
                "for example: {macro_namespace: dbt_utils, search_order: [analytics, dbt_utils]}",
            ),
        }
    }
    orders
}

fn configs(reader: &mut Reader<'_>, yaml: &Yaml) -> Vec<(ResourceType, ConfigTree)> {
    let tree = |(key, resource_type)| {
        let section = reader.section(yaml, key)?;
        Some((resource_type, ConfigTree::read(reader, section)))
    };
    CONFIG_SECTIONS.into_iter().filter_map(tree).collect()
}
