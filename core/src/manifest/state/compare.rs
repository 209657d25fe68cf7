//! dbt's rules for what `state:modified` counts as a change.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value as Json;

use super::State;
use super::record::Record;
use crate::diagnostic::Secrets;
use crate::manifest::artifact::node_json;
use crate::manifest::{Kind, Macros, Manifest, Node, NodeIndex, instant};

/// These count as the relation, or not at all.
const NOT_CONFIGS: [&str; 5] = ["alias", "schema", "database", "tags", "group"];

/// The only configs that count for a data test.
const TEST_CONFIGS: [&str; 8] = [
    "severity",
    "where",
    "limit",
    "fail_calc",
    "warn_if",
    "error_if",
    "store_failures",
    "store_failures_as",
];

/// How a node differs from its earlier self. As in dbt, a new node differs in every respect but
/// its macros.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Changes {
    pub(crate) new: bool,
    pub(crate) body: bool,
    pub(crate) configs: bool,
    pub(crate) relation: bool,
    pub(crate) persisted_descriptions: bool,
    pub(crate) macros: bool,
    pub(crate) contract: bool,
    /// What has no selector of its own: the fqn, `access`, a source's freshness, an exposure's owner.
    pub(crate) other: bool,
}

impl Changes {
    /// `state:modified`.
    pub(crate) fn any(self) -> bool {
        self != Self::default()
    }
}

impl State {
    pub(crate) fn compare(&self, manifest: &Manifest, index: NodeIndex) -> Changes {
        let node = &*manifest.nodes[index];
        let macros = self.calls_changed_macro(&manifest.macros, node);
        let now = || Record::deserialize(node_json(node, Some(manifest))).ok();
        let old = self.records.get(node.id.as_str());
        let Some((old, new)) = old.and_then(|old| Some((old, now()?))) else {
            return Changes {
                new: true,
                body: true,
                configs: true,
                relation: true,
                persisted_descriptions: true,
                contract: matches!(node.kind, Kind::Model),
                other: true,
                macros,
            };
        };
        Changes {
            new: false,
            body: !same_body(node, old, &new),
            configs: !same_configs(node, old, &new),
            relation: !same_relation(node, old, &new),
            persisted_descriptions: !same_persisted_descriptions(node, old, &new),
            contract: matches!(node.kind, Kind::Model) && !same_contract(old, &new),
            other: old.fqn != new.fqn || !same_details(node, old, &new),
            macros,
        }
    }

    /// The built-in macros are followed and never compared: dbt's are written differently.
    fn calls_changed_macro(&self, macros: &Macros, node: &Node) -> bool {
        let mut reached = macros.reached_from(&node.macros).into_iter();
        reached.any(|definition| {
            let old = self.macros.get(&*definition.id);
            let is_same = old.is_some_and(|old| same_code(&old.macro_sql, definition.sql()));
            !is_same && !definition.is_built_in()
        })
    }
}

fn same_body(node: &Node, old: &Record, new: &Record) -> bool {
    match node.kind {
        Kind::Seed => old.checksum == new.checksum,
        Kind::GenericTest(_) => true,
        _ if old.raw_code.trim() == new.raw_code.trim() => true,
        _ => old.checksum == new.checksum && same_code(&old.raw_code, &new.raw_code),
    }
}

/// A manifest of ours has a mask where the code has a URL with a password.
fn same_code(old: &str, new: &str) -> bool {
    let (old, new) = (old.trim(), new.trim());
    old == new || old == Secrets::default().mask_artifact(new)
}

fn same_configs(node: &Node, old: &Record, new: &Record) -> bool {
    let counts = |key: &&String| match node.kind {
        Kind::SingularTest | Kind::GenericTest(_) => TEST_CONFIGS.contains(&key.as_str()),
        _ => !NOT_CONFIGS.contains(&key.as_str()),
    };
    let (old, new) = (&old.unrendered_config, &new.unrendered_config);
    let mut keys = old.keys().chain(new.keys()).filter(counts);
    keys.all(|key| match (old.get(key), new.get(key)) {
        (Some(old), Some(new)) => old == new || *old == Secrets::default().mask_json(new),
        // Which keys a source always has differs between releases of dbt.
        (old, new) => matches!(node.kind, Kind::Source(_)) && old.or(new).is_some_and(is_blank),
    })
}

/// What was configured counts, and not what the target and the `generate_*_name` macros made of it.
fn same_relation(node: &Node, old: &Record, new: &Record) -> bool {
    match node.kind {
        Kind::Source(_) => {
            (&old.database, &old.schema, &old.identifier)
                == (&new.database, &new.schema, &new.identifier)
        }
        Kind::GenericTest(_) => true,
        _ => ["database", "schema", "alias"].into_iter().all(|key| {
            let [old, new] = [old, new].map(|record| record.unrendered_config.get(key));
            old.unwrap_or(&Json::Null) == new.unwrap_or(&Json::Null)
        }),
    }
}

fn same_persisted_descriptions(node: &Node, old: &Record, new: &Record) -> bool {
    let persists = |what: &str| {
        let docs = node.config.get("persist_docs");
        docs.is_some_and(|docs| docs[what] == true)
    };
    let [old_columns, new_columns] = [old, new].map(|record| {
        let columns = record.columns.iter();
        BTreeSet::from_iter(columns.map(|(name, column)| (name, &column.description)))
    });
    (!persists("relation") || old.description == new.description)
        && (!persists("columns") || old_columns == new_columns)
}

fn same_contract(old: &Record, new: &Record) -> bool {
    let [was_enforced, is_enforced] = [old, new].map(|it| it.config.contract["enforced"] == true);
    if !was_enforced || !is_enforced {
        return was_enforced == is_enforced;
    }
    let same_columns = old.columns.len() == new.columns.len()
        && new.columns.iter().all(|(name, new)| {
            let old = old.columns.get(name);
            old.is_some_and(|old| {
                old.data_type == new.data_type && old.constraints == new.constraints
            })
        });
    let [old_table, new_table] = [old, new].map(|record| {
        let materialized = record.config.materialized.as_deref();
        matches!(materialized, Some("table" | "incremental"))
            .then_some((materialized, &record.constraints))
    });
    same_columns && old_table == new_table
}

fn same_details(node: &Node, old: &Record, new: &Record) -> bool {
    let same = |field: fn(&Record) -> &Json| same_apart_from_blanks(field(old), field(new));
    let same_text = |field: fn(&Record) -> &Option<String>| field(old) == field(new);
    let same_wording = || same_text(|it| &it.description) && same_text(|it| &it.label);
    match node.kind {
        Kind::Model => {
            let [old_date, new_date] =
                [old, new].map(|it| it.deprecation_date.as_deref().and_then(instant));
            same(|it| &it.latest_version) && same_text(|it| &it.access) && old_date == new_date
        }
        Kind::Source(_) => {
            same(|it| &it.quoting)
                && same(|it| &it.freshness)
                && same(|it| &it.external)
                && same_text(|it| &it.loaded_at_field)
        }
        Kind::Exposure => {
            let [old_parents, new_parents] =
                [old, new].map(|it| BTreeSet::from_iter(&it.depends_on.nodes));
            same_wording()
                && same(|it| &it.owner)
                && same_text(|it| &it.kind)
                && same_text(|it| &it.maturity)
                && same_text(|it| &it.url)
                && old_parents == new_parents
        }
        Kind::Metric => same_wording() && same_text(|it| &it.kind),
        Kind::SemanticModel => {
            same_wording()
                && same_text(|it| &it.model)
                && same_text(|it| &it.primary_entity)
                && same(|it| &it.defaults)
                && same(|it| &it.entities)
                && same(|it| &it.dimensions)
                && same(|it| &it.measures)
        }
        Kind::SavedQuery => same_wording() && same(|it| &it.query_params),
        Kind::UnitTest(_) => {
            same(|it| &it.given) && same(|it| &it.expect) && same(|it| &it.overrides)
        }
        _ => true,
    }
}

/// Releases of dbt differ in which empty fields they write.
fn same_apart_from_blanks(old: &Json, new: &Json) -> bool {
    match (old, new) {
        (Json::Array(olds), Json::Array(news)) => {
            let mut pairs = olds.iter().zip(news);
            olds.len() == news.len() && pairs.all(|(old, new)| same_apart_from_blanks(old, new))
        }
        (Json::Object(olds), Json::Object(news)) => {
            let mut keys = olds.keys().chain(news.keys());
            keys.all(|key| same_apart_from_blanks(&old[key], &new[key]))
        }
        _ => old == new || is_blank(old) && is_blank(new),
    }
}

fn is_blank(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.values().all(is_blank),
        _ => false,
    }
}
