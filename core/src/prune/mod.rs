//! Finds the relations that no node produces any more.

mod archiving;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::history::{self, PastResult};
use crate::manifest::{Kind, Manifest, Node, ResourceType};
use crate::run::twin_of;
use crate::state::{Entry, Logbook};
use crate::warehouse::SeedType::{self, Text, Timestamp as Time};
use crate::warehouse::{Relation, RelationKind, Schema};

/// weirline's locks, scratch tables and archives all start so.
const OWN: &str = "weirline_";

/// Why a relation is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PruneReason {
    /// weirline built it in this target, and no node produces it now.
    Orphan,
    /// No node produces it, and the history does not say that weirline built it.
    Unknown,
    /// Its model has not been built for the time that was given.
    Stale,
    /// It has been archived.
    Archive,
}

/// What a call did with a relation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PruneAction {
    /// Nothing.
    Kept,
    /// It was renamed, and can be restored.
    Archived,
    /// It has its name again.
    Restored,
    /// Its archive is gone for good.
    Dropped,
    /// The warehouse refused, and it is as it was.
    Failed,
}

/// A relation that may be removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Prunable {
    /// Its schema and its name, by which options name it.
    pub name: String,
    /// What it is.
    pub kind: RelationKind,
    /// Why it is listed.
    pub reason: PruneReason,
    /// What this call did.
    pub action: PruneAction,
    /// When weirline last built it, if the history says.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub built_at: Option<Timestamp>,
    /// For an archive: from when `apply` drops it.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires_at: Option<Timestamp>,
    /// Why it failed.
    pub error: Option<Diagnostic>,
}

/// An archive exists for as long as a relation has the name `archived_as`.
#[derive(Serialize, Deserialize)]
struct Archive {
    relation_database: Option<String>,
    relation_schema: String,
    relation_name: String,
    archived_as: String,
    archived_at: Timestamp,
}

impl Entry for Archive {
    const TABLE: &'static str = "archives";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("relation_database", Text),
        ("relation_schema", Text),
        ("relation_name", Text),
        ("archived_as", Text),
        ("archived_at", Time),
    ];
}

/// A relation's database, schema and name, folded.
type Key = (Option<String>, String, String);

/// A listed relation, with the name that it has now and, if it is an archive, the one it had.
pub(crate) struct Candidate {
    pub(crate) listed: Prunable,
    relation: Relation,
    original: String,
}

pub(crate) struct Pruning<'a> {
    pub(crate) logbook: &'a Logbook<'a>,
    pub(crate) manifest: &'a Manifest,
    /// The relations of production, if this is another target.
    pub(crate) protected: Vec<Relation>,
    pub(crate) now: Timestamp,
    pub(crate) grace: SignedDuration,
}

impl Pruning<'_> {
    fn key(&self, relation: &Relation) -> Option<Key> {
        let (dialect, schema) = (self.logbook.session.dialect(), relation.schema.as_ref()?);
        Some((
            schema.database.as_ref().map(|it| dialect.fold(it)),
            dialect.fold(&schema.name),
            dialect.fold(&relation.name),
        ))
    }

    fn relation(&self, (database, schema, name): &Key) -> Relation {
        let quoted = |it: &String| self.logbook.session.dialect().identifier(it, true);
        Relation {
            schema: Some(Schema {
                database: database.as_ref().map(quoted),
                name: quoted(schema),
            }),
            name: quoted(name),
        }
    }

    pub(crate) fn list(&self, stale_after: Option<SignedDuration>) -> Result<Vec<Candidate>> {
        let writes: Vec<PastResult> = self.logbook.latest(
            1,
            [
                "relation_database, relation_schema, relation_name",
                "recorded_at",
            ],
            "relation_name is not null",
        )?;
        let key = |it: &PastResult| {
            Some((
                it.relation_database.clone(),
                it.relation_schema.clone()?,
                it.relation_name.clone()?,
            ))
        };
        let writes = BTreeMap::from_iter(writes.iter().filter_map(|it| Some((key(it)?, it))));
        let archives: Vec<Archive> = self.logbook.read("true")?;
        let existing = self.existing(writes.keys())?;
        let (untouchable, produced) = (self.untouchable()?, self.produced());
        let stale = stale_after
            .map(|it| self.stale(it))
            .transpose()?
            .unwrap_or_default();
        let mut candidates = Vec::new();
        for (key, (stored, kind)) in existing {
            let (relation, write) = (
                self.relation(&(key.0.clone(), key.1.clone(), stored.clone())),
                writes.get(&key),
            );
            let archive = archives.iter().rfind(|it| {
                (&it.relation_database, &it.relation_schema) == (&key.0, &key.1)
                    && it.archived_as.eq_ignore_ascii_case(&stored)
            });
            let reason = match write.map(|it| it.resource_type) {
                _ if archive.is_some() => PruneReason::Archive,
                _ if untouchable.contains(&key) || stored.to_lowercase().starts_with(OWN) => {
                    continue;
                }
                _ if stale.contains(&key) => PruneReason::Stale,
                _ if produced.contains(&key) => continue,
                Some(ResourceType::Snapshot) => continue,
                _ if write.is_some_and(|it| self.is_left_behind(it, &archives)) => {
                    PruneReason::Orphan
                }
                _ => PruneReason::Unknown,
            };
            let original = archive.map_or(stored, |it| it.relation_name.clone());
            let listed = Prunable {
                name: format!("{}.{original}", key.1),
                kind,
                reason,
                action: PruneAction::Kept,
                built_at: write.map(|it| it.finished_at),
                expires_at: archive.and_then(|it| it.archived_at.checked_add(self.grace).ok()),
                error: None,
            };
            candidates.push(Candidate {
                listed,
                relation,
                original,
            });
        }
        Ok(candidates)
    }

    /// Not if its name has been archived since, for then a person has restored it or made another.
    /// Nor if its node still exists, and other vars may give that this name.
    fn is_left_behind(&self, write: &PastResult, archives: &[Archive]) -> bool {
        let is_later = |it: &Archive| {
            it.archived_at >= write.finished_at
                && Some(&it.relation_schema) == write.relation_schema.as_ref()
                && write
                    .relation_name
                    .as_ref()
                    .is_some_and(|name| name.eq_ignore_ascii_case(&it.relation_name))
        };
        let reads_vars = |node: &Node| {
            let is_set_so = |key: &&str| {
                node.unrendered_config
                    .get(*key)
                    .is_some_and(|it| it.to_string().contains("var(") || node.code.contains("var("))
            };
            ["alias", "schema", "database"].iter().any(is_set_so)
        };
        !archives.iter().any(is_later)
            && !self
                .manifest
                .find(&write.node_id)
                .is_some_and(|it| reads_vars(&self.manifest.nodes[it]))
    }

    /// What the schemas hold that nodes are built in, or have been. Each has its name as it is stored.
    fn existing<'k>(
        &self,
        written: impl Iterator<Item = &'k Key>,
    ) -> Result<BTreeMap<Key, (String, RelationKind)>> {
        let (session, dialect) = (self.logbook.session, self.logbook.session.dialect());
        let built = self
            .manifest
            .nodes
            .iter()
            .filter(|it| it.has_body() && it.has_relation());
        let keys = built
            .filter_map(|it| self.key(&it.relation))
            .chain(written.cloned());
        let own_database = self
            .logbook
            .schema
            .database
            .as_ref()
            .map(|it| dialect.fold(it));
        let current = BTreeSet::from_iter(
            self.produced()
                .into_iter()
                .map(|it| it.0)
                .chain([own_database]),
        );
        let mut existing = BTreeMap::new();
        for (database, schema) in keys
            .map(|it| (it.0, it.1))
            .filter(|it| current.contains(&it.0))
            .unique()
        {
            let place = self
                .relation(&(database.clone(), schema.clone(), String::new()))
                .schema;
            for (name, kind) in place
                .map(|place| session.with(|it| dialect.list_relations(it, &place)))
                .transpose()?
                .unwrap_or_default()
            {
                existing.insert(
                    (database.clone(), schema.clone(), dialect.fold_stored(&name)),
                    (name, kind),
                );
            }
        }
        Ok(existing)
    }

    /// A disabled node may be enabled by another run's vars, and any test may store its failures.
    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.manifest
            .nodes
            .iter()
            .chain(&self.manifest.disabled)
            .map(|it| &**it)
    }

    fn produced(&self) -> BTreeSet<Key> {
        let twins = self
            .nodes()
            .filter(|it| it.is_blue_green())
            .map(|it| twin_of(self.logbook.session.dialect(), &it.relation));
        let own = self
            .nodes()
            .filter(|it| it.has_relation() || it.is_test())
            .map(|it| it.relation.clone());
        own.chain(twins).filter_map(|it| self.key(&it)).collect()
    }

    /// Sources, snapshots, and what production or any other target or project has built.
    fn untouchable(&self) -> Result<BTreeSet<Key>> {
        let kept = self
            .nodes()
            .filter(|it| matches!(it.kind, Kind::Source(_) | Kind::Snapshot))
            .map(|it| &it.relation);
        let mut keys: BTreeSet<Key> = kept
            .chain(&self.protected)
            .filter_map(|it| self.key(it))
            .collect();
        let (logbook, session, dialect) = (
            self.logbook,
            self.logbook.session,
            self.logbook.session.dialect(),
        );
        let schemas =
            session.with(|it| dialect.list_schemas(it, logbook.schema.database.as_ref()))?;
        let own = logbook.table::<PastResult>();
        let others = schemas
            .iter()
            .filter(|it| it.to_lowercase().ends_with("_weirline"))
            .map(|it| Relation {
                schema: Some(Schema {
                    name: dialect.identifier(it, true),
                    ..logbook.schema.clone()
                }),
                ..own.clone()
            });
        for table in others.chain([own.clone()]).unique_by(|it| self.key(it)) {
            let is_ours = format!(
                "project = {} and target = {}",
                logbook.text(logbook.project),
                logbook.text(logbook.target)
            );
            let theirs = if self.key(&table) == self.key(&own) {
                format!("not ({is_ours})")
            } else {
                "true".to_owned()
            };
            let sql = format!(
                "select distinct relation_database, relation_schema, relation_name from {table} where relation_name is not null and {theirs}"
            );
            match session.texts(&sql) {
                // It has no history, or is not this role's to read.
                Err(error) if error.code() == Code::Warehouse => {}
                rows => keys.extend(rows?.into_iter().filter_map(|it| {
                    it.into_iter()
                        .collect_tuple()
                        .and_then(|(a, b, c)| Some((a, b?, c?)))
                })),
            }
        }
        Ok(keys)
    }

    /// A model that the history has never seen built is stale once the history is that old.
    fn stale(&self, after: SignedDuration) -> Result<BTreeSet<Key>> {
        let built = history::last_times(self.logbook, "finished_at", "relation_name is not null")?;
        let first: Vec<history::PastRun> = self.logbook.read("true order by started_at limit 1")?;
        let is_stale = |node: &&std::sync::Arc<Node>| {
            let last = built
                .get(node.id.as_str())
                .copied()
                .or(first.first().map(|it| it.started_at));
            matches!(node.kind, Kind::Model)
                && last.is_some_and(|it| self.now.duration_since(it) > after)
        };
        Ok(self
            .manifest
            .nodes
            .iter()
            .filter(is_stale)
            .filter_map(|it| self.key(&it.relation))
            .collect())
    }
}
