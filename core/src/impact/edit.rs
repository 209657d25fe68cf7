//! What differs in a node's own definition, before any SQL is resolved.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Comparison, Delta, Pass, holds_data};
use crate::context::{read_seed, source_expression};
use crate::lineage::Rendered;
use crate::manifest::{Kind, Materialization, Node, NodeIndex};
use crate::seed::Seed;
use crate::sql::Fingerprint;

/// Configs that describe a node.
const DESCRIPTIVE: [&str; 10] = [
    "access",
    "consumers",
    "docs",
    "freshness",
    "group",
    "loaded_at_field",
    "loaded_at_query",
    "meta",
    "persist_docs",
    "tags",
];
/// Configs that are compared by the table's name that they lead to.
const NAMING: [&str; 3] = ["alias", "database", "schema"];
/// Configs that change how it is stored, and none of its rows.
const STORING: [&str; 6] = [
    "cluster_by",
    "contract",
    "grants",
    "indexes",
    "transient",
    "unlogged",
];

#[derive(Default)]
pub(super) struct Edit {
    pub(super) causes: Vec<String>,
    /// What is known to differ without reading its SQL.
    pub(super) delta: Delta,
    /// Its columns must be read on both sides to know more.
    needs_reading: bool,
    /// It must be built for the edit to take effect, whatever its rows.
    pub(super) needs_build: bool,
    /// Its SQL differs, though its file does not.
    pub(super) is_indirect: bool,
}

impl Edit {
    pub(super) fn may_matter(&self) -> bool {
        self.needs_reading || self.delta.is_moved || !self.delta.is_empty()
    }

    fn note(&mut self, cause: impl Into<String>) {
        self.causes.push(cause.into());
    }
}

impl Comparison<'_> {
    pub(super) fn edit(&self, index: NodeIndex) -> Option<Edit> {
        let new = Some(self.node(index)).filter(|it| holds_data(it))?;
        let mut edit = Edit::default();
        let Some(earlier) = self.earlier(index) else {
            edit.note("it is new");
            (edit.needs_reading, edit.needs_build) = (true, true);
            return Some(edit);
        };
        let old = &*self.base.loaded.manifest.nodes[earlier];
        match new.kind {
            Kind::Source(_) => self.compare_sources(old, new, &mut edit),
            Kind::Seed => compare_seeds(old, new, &mut edit),
            _ => self.compare_queries(earlier, index, &mut edit),
        }
        compare_configs(old, new, &mut edit);
        let is_elsewhere = old.relation != new.relation || !new.has_relation();
        if new.is_refable() && old.has_relation() && is_elsewhere {
            edit.note(format!("it is no longer at {}", old.relation));
            edit.delta.is_moved = true;
        }
        Some(edit).filter(|it| !it.causes.is_empty())
    }

    fn compare_queries(&self, earlier: NodeIndex, index: NodeIndex, edit: &mut Edit) {
        let (old, new) = (&self.base.loaded.manifest.nodes[earlier], self.node(index));
        let before = self.base.analysis.rendered(earlier);
        let after = self.head.analysis.rendered(index);
        let is_edited = old.code != new.code;
        let hidden = match (before, after) {
            (Ok(before), Ok(after)) => {
                if (&before.sql, &before.increment) != (&after.sql, &after.increment) {
                    edit.is_indirect = !is_edited;
                    edit.needs_reading = self.words(before) != self.words(after);
                }
                let is_partial = before.lacks_increment || after.lacks_increment;
                match is_partial
                    && self.pass != Pass::Production
                    && self.may_render_otherwise(old, new)
                {
                    true => Some("its incremental form cannot be rendered".to_owned()),
                    false => self.hidden_change(old, new).map(str::to_owned),
                }
            }
            _ if self.pass == Pass::Production => None,
            (Err(_), Err(_)) if !self.may_render_otherwise(old, new) => None,
            (_, Err(why)) | (Err(why), _) => Some(why.describe(new)),
        };
        match is_edited {
            true => edit.note("its file"),
            false if edit.is_indirect || hidden.is_some() => edit.note("a macro or a var"),
            false => {}
        }
        edit.delta = hidden.map(Delta::unknown).unwrap_or_default();
    }

    fn words(&self, rendered: &Rendered) -> Vec<Fingerprint> {
        let forms = std::iter::once(&rendered.sql).chain(&rendered.increment);
        let flavour = self.head.analysis.flavour;
        forms.map(|it| Fingerprint::of_words(it, flavour)).collect()
    }

    /// What differs in SQL that was edited, where either side of it could not be read.
    pub(super) fn unread_difference(&self, index: NodeIndex, edit: &Edit) -> Delta {
        let before = self
            .earlier(index)
            .and_then(|it| self.base.analysis.get(it));
        let sides = self.head.analysis.get(index).zip(before);
        let why =
            sides.and_then(|(new, old)| new.not_analysed.as_ref().or(old.not_analysed.as_ref()));
        let why = why.filter(|_| edit.needs_reading);
        why.map_or_else(Delta::default, |it| {
            Delta::unknown(it.describe(self.node(index)))
        })
    }

    fn compare_sources(&self, old: &Node, new: &Node, edit: &mut Edit) {
        let dialect = &**self.head.loaded.environment.dialect();
        let file = |node| source_expression(dialect, node).ok().flatten();
        if old.relation != new.relation || file(old) != file(new) {
            edit.note("it names another table");
            edit.delta.rows = true;
        }
        let columns = |node: &Node| {
            let columns = node.properties.iter().flat_map(|it| &it.columns);
            BTreeSet::from_iter(columns.map(|it| (it.name.clone(), it.data_type.clone())))
        };
        if columns(old) != columns(new) {
            edit.note("its documented columns");
            edit.needs_reading = true;
        }
    }
}

fn compare_configs(old: &Node, new: &Node, edit: &mut Edit) {
    let keys = [old, new].map(|it| it.config.explicit_values().keys());
    let keys = keys.into_iter().flatten().map(String::as_str).unique();
    let differs = |key: &&str| old.config.get(key) != new.config.get(key);
    let keys = Vec::from_iter(keys.filter(differs).filter(|it| !NAMING.contains(it)));
    let is_whole = |node: &Node| {
        use Materialization::{Ephemeral, Table, View};
        matches!(node.config.materialized(), Table | View | Ephemeral)
    };
    for &key in &keys {
        match key {
            _ if DESCRIPTIVE.contains(&key) => {}
            _ if STORING.contains(&key) => edit.needs_build = true,
            "materialized" if is_whole(old) && is_whole(new) => edit.needs_build = true,
            _ => edit.delta.rows = true,
        }
    }
    if !keys.is_empty() {
        edit.note(format!("its config ({})", keys.join(", ")));
    }
}

/// Only a seed that git gave has its text in memory.
fn compare_seeds(old: &Node, new: &Node, edit: &mut Edit) {
    if old.origin.text.is_empty() || old.origin.seed_bytes().ok() == new.origin.seed_bytes().ok() {
        return;
    }
    edit.note("its file");
    edit.needs_reading = true;
    edit.delta = match (read_seed(old), read_seed(new)) {
        (Ok(old), Ok(new)) => seed_delta(&old, &new),
        _ => Delta::unknown("its file cannot be read"),
    };
}

fn seed_delta(old: &Seed, new: &Seed) -> Delta {
    if old.rows.num_rows() != new.rows.num_rows() {
        return Delta::of_rows();
    }
    let columns = old.columns.iter().zip(old.rows.columns());
    let changed = columns.filter(|(column, values)| {
        let now = new.rows.column_by_name(&column.name);
        now.is_some_and(|now| now != *values)
    });
    Delta {
        changed: changed.map(|(column, _)| column.name.clone()).collect(),
        ..Delta::default()
    }
}
