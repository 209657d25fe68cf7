//! dbt_project.yml, of the root project or of a package.

use std::path::Path;
use std::sync::Arc;

use super::config_tree::ConfigTree;
use super::disk::slashed;
use super::reader::Reader;
use super::required_version;
use crate::manifest::{HookTime, Origin, Package, QueryComment, ResourceType, Settings};
use crate::yaml::{Yaml, YamlValue};

/// What a folder that dbt_project.yml lists is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Folder {
    Models,
    Seeds,
    Tests,
    Macros,
    Docs,
    Snapshots,
    Analyses,
}

/// The keys that list each kind of folder, the newest first, and the default.
const FOLDERS: [(Folder, &[&str], &[&str]); 7] = [
    (
        Folder::Models,
        &["model-paths", "source-paths"],
        &["models"],
    ),
    (Folder::Seeds, &["seed-paths", "data-paths"], &["seeds"]),
    (Folder::Tests, &["test-paths"], &["tests"]),
    (Folder::Macros, &["macro-paths"], &["macros"]),
    (Folder::Snapshots, &["snapshot-paths"], &["snapshots"]),
    (Folder::Analyses, &["analysis-paths"], &["analyses"]),
    (Folder::Docs, &["docs-paths"], &[]),
];

const CONFIG_SECTIONS: [(&str, ResourceType); 11] = [
    ("models", ResourceType::Model),
    ("seeds", ResourceType::Seed),
    ("snapshots", ResourceType::Snapshot),
    ("data_tests", ResourceType::Test),
    ("tests", ResourceType::Test),
    ("unit_tests", ResourceType::UnitTest),
    ("sources", ResourceType::Source),
    ("exposures", ResourceType::Exposure),
    ("metrics", ResourceType::Metric),
    ("semantic-models", ResourceType::SemanticModel),
    ("saved-queries", ResourceType::SavedQuery),
];

/// As in dbt, `models` also configures analyses and run hooks.
pub(super) fn section_of(resource_type: ResourceType) -> ResourceType {
    match resource_type {
        ResourceType::Analysis | ResourceType::Operation => ResourceType::Model,
        other => other,
    }
}

/// One entry of `on-run-start` or `on-run-end`.
#[derive(Debug, PartialEq)]
pub(super) struct RunHook {
    pub(super) key: &'static str,
    pub(super) time: HookTime,
    pub(super) index: usize,
    pub(super) sql: String,
    pub(super) line: usize,
}

#[derive(Debug, PartialEq)]
pub(super) struct ProjectFile {
    pub(super) package: Arc<Package>,
    pub(super) origin: Origin,
    /// Each path is empty or ends with `/`.
    pub(super) folders: Vec<(Folder, String)>,
    /// Without `docs-paths`, doc blocks are looked for in all the other folders.
    pub(super) lists_docs_paths: bool,
    pub(super) restricts_access: bool,
    pub(super) hooks: Vec<RunHook>,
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
        required_version::check(reader, yaml);
        let others = ["vars", "on-run-start", "on-run-end", "profile"];
        reader.check_spelling(
            yaml,
            CONFIG_SECTIONS.map(|it| it.0).into_iter().chain(others),
        );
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
            lists_docs_paths: yaml.get("docs-paths").is_some(),
            restricts_access: reader.flag(yaml, "restrict-access").unwrap_or(false),
            hooks: run_hooks(reader, yaml),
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

    pub(super) fn all_configs(&self) -> impl Iterator<Item = (ResourceType, &ConfigTree)> {
        self.configs.iter().map(|(of, tree)| (*of, tree))
    }

    pub(super) fn configs(&self, resource_type: ResourceType) -> impl Iterator<Item = &ConfigTree> {
        self.configs
            .iter()
            .filter(move |(of, _)| *of == section_of(resource_type))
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
    for (folder, keys, default) in FOLDERS {
        let paths = keys
            .iter()
            .find_map(|key| reader.texts(yaml, key))
            .unwrap_or_else(|| default.iter().map(|path| path.to_string()).collect());
        folders.extend(paths.iter().map(|path| (folder, prefix(path))));
    }
    folders
}

fn run_hooks(reader: &mut Reader<'_>, yaml: &Yaml) -> Vec<RunHook> {
    let mut hooks = Vec::new();
    for (key, time) in [
        ("on-run-start", HookTime::Before),
        ("on-run-end", HookTime::After),
    ] {
        let entries = yaml
            .get(key)
            .map_or(&[][..], |written| match &written.value {
                YamlValue::List(items) => items,
                _ => std::slice::from_ref(written),
            });
        for (index, entry) in entries.iter().enumerate() {
            let line = entry.line;
            match entry.as_str().map(str::to_owned) {
                Some(sql) => hooks.push(RunHook {
                    key,
                    time,
                    index,
                    sql,
                    line,
                }),
                None => reader.error(
                    line,
                    format!("an entry of '{key}' must be SQL, and is {}", entry.kind()),
                    "Jinja needs quotes around it: - \"{{ grant_access() }}\"",
                ),
            }
        }
    }
    hooks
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
