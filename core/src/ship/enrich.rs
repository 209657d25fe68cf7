//! Expands an id in a payload into an object, from a table or from the host.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::event::{Event, members, scalar};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{EnrichPolicy, Node, Target};
use crate::online::{MetricValue, values_of};
use crate::parse::Loaded;
use crate::warehouse::{Column, Family, Session, find_column, rows_error};

/// At 256 bytes each, they fit in a statement of every warehouse.
const IDS_AT_ONCE: usize = 2_000;

/// Looks up ids for `ship`. A host gives its own in [`OpenOptions::enrichers`](crate::OpenOptions),
/// under the field that weirline.yml enriches with no `from`.
pub trait Enricher: Send + Sync {
    /// The object of each id that it knows. After an error, nothing of the batch is stored.
    fn look_up(&self, ids: &[String]) -> Result<BTreeMap<String, Json>>;
}

/// A host's own enrichers, by the field of the id.
pub type Enrichers = BTreeMap<String, Arc<dyn Enricher>>;

impl fmt::Debug for dyn Enricher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Enricher")
    }
}

impl<F: Fn(&[String]) -> Result<BTreeMap<String, Json>> + Send + Sync> Enricher for F {
    fn look_up(&self, ids: &[String]) -> Result<BTreeMap<String, Json>> {
        self(ids)
    }
}

enum Origin<'a> {
    Table(&'a Node),
    Host(&'a dyn Enricher),
}

pub(super) struct Enrichment<'a> {
    /// The path of the id.
    field: &'a str,
    policy: &'a EnrichPolicy,
    origin: Origin<'a>,
}

fn mistake(field: &str, what: String) -> Error {
    Diagnostic::new(
        Code::InvalidProject,
        format!("events.enrich.{field} {what}"),
    )
    .in_file("weirline.yml")
    .into()
}

impl<'a> Enrichment<'a> {
    pub(super) fn new(
        loaded: &'a Loaded,
        field: &'a str,
        policy: &'a EnrichPolicy,
        own: &'a Enrichers,
    ) -> Result<Self> {
        let table = |name: &String| {
            let target = match name.split_once('.') {
                Some((source, table)) => Target::Source {
                    source: source.to_owned(),
                    table: table.to_owned(),
                },
                None => Target::Ref {
                    package: None,
                    name: name.clone(),
                    version: None,
                },
            };
            let node = loaded
                .manifest
                .resolve(&target, loaded.setup.name())
                .map(|it| &*loaded.manifest.nodes[it]);
            node.filter(|it| it.has_relation()).ok_or_else(|| {
                mistake(
                    field,
                    format!("is from '{name}', which is no model, seed or source with a table"),
                )
            })
        };
        let origin = match (own.get(field), &policy.from) {
            (Some(enricher), _) => Origin::Host(&**enricher),
            (None, Some(name)) => Origin::Table(table(name)?),
            (None, None) => {
                return Err(mistake(
                    field,
                    "has no `from`, and this program has given no enricher for it".to_owned(),
                ));
            }
        };
        Ok(Self {
            field,
            policy,
            origin,
        })
    }

    /// An unknown id gives null. A member of that name which the producer has sent is set aside.
    pub(super) fn apply(&self, session: &Session, events: &mut [&mut Event<'_>]) -> Result<()> {
        let id = |event: &Event<'_>| {
            let top = members(&event.payload)?;
            let mut path = self.field.split('.');
            let first = *top.get(path.next()?)?;
            scalar(path.try_fold(first, |value, name| {
                members(value.get())?.get(name).copied()
            })?)
            .filter(|it| it.len() <= 256)
        };
        let ids = events.iter().map(|it| id(it)).collect_vec();
        let mut found = BTreeMap::new();
        for part in ids
            .iter()
            .flatten()
            .unique()
            .cloned()
            .collect_vec()
            .chunks(IDS_AT_ONCE)
        {
            match self.origin {
                Origin::Table(node) => found.extend(self.select(session, node, part)?),
                Origin::Host(enricher) => found.extend(
                    enricher
                        .look_up(part)?
                        .into_iter()
                        .map(|(id, it)| (id, it.to_string())),
                ),
            }
        }
        let name = &self.policy.name;
        for (event, id) in events.iter_mut().zip(ids) {
            let own = members(&event.payload).unwrap_or_default();
            if id.is_some() || own.contains_key(name) {
                let kept = own.iter().map(|(key, it)| {
                    format!(
                        "{}:{it}",
                        json!(if key == name {
                            format!("{key}__sent")
                        } else {
                            key.clone()
                        })
                    )
                });
                let added = id.map(|id| {
                    format!(
                        "{}:{}",
                        json!(name),
                        found.get(&id).map_or("null", String::as_str)
                    )
                });
                event.payload = format!("{{{}}}", kept.chain(added).join(",")).into();
            }
        }
        Ok(())
    }

    /// Each id with its object, as JSON.
    fn select(
        &self,
        session: &Session,
        node: &Node,
        ids: &[String],
    ) -> Result<BTreeMap<String, String>> {
        let (dialect, table) = (
            session.dialect(),
            crate::monitor::table_of(session.dialect(), node)?,
        );
        let all = session.query_columns(&format!("select * from {table}"))?;
        let named = |name: &str| {
            find_column(dialect, &all, name).ok_or_else(|| {
                mistake(
                    self.field,
                    format!("needs the column '{name}', which {} lacks", node.name),
                )
            })
        };
        let key = named(
            self.policy
                .key
                .as_deref()
                .unwrap_or(self.field.rsplit('.').next().unwrap_or_default()),
        )?;
        let columns: Vec<(String, &Column)> = match &self.policy.columns[..] {
            [] => all
                .iter()
                .map(|it| (dialect.written_name(&it.name), it))
                .collect(),
            names => names
                .iter()
                .map(|it| Ok::<_, Error>((it.clone(), named(it)?)))
                .try_collect()?,
        };
        let id = dialect.exact_text(&dialect.quote(&key.name));
        let list = columns
            .iter()
            .map(|(_, it)| dialect.plain_value(it))
            .join(", ");
        let sql = format!(
            "select {id}, {list} from {table} where {id} in ({})",
            ids.iter().map(|it| dialect.string_literal(it)).join(", ")
        );
        // The statement holds the events' ids, which a log or an error must not.
        let batches = session.with(|it| {
            it.query(&sql)?
                .collect::<Result<Vec<_>, _>>()
                .map_err(rows_error)
        });
        let mut found = BTreeMap::new();
        for batch in
            batches.map_err(|error| error.map(|it| Diagnostic::new(it.code, it.message)))?
        {
            let families = [Family::Text(None)]
                .into_iter()
                .chain(columns.iter().map(|(_, it)| dialect.family(it)));
            let values: Vec<_> = batch
                .columns()
                .iter()
                .zip(families)
                .map(|(it, family)| values_of(it, family))
                .try_collect()?;
            for (row, id) in values[0].iter().enumerate() {
                let MetricValue::Text(id) = id else { continue };
                let members = columns
                    .iter()
                    .zip(&values[1..])
                    .map(|((name, column), values)| {
                        format!("{}:{}", json!(name), in_json(&values[row], column))
                    });
                if found
                    .insert(id.clone(), format!("{{{}}}", members.format(",")))
                    .is_some()
                {
                    return Err(mistake(
                        self.field,
                        format!(
                            "needs one row for each id, and {} repeats a {}",
                            node.name, key.name
                        ),
                    ));
                }
            }
        }
        Ok(found)
    }
}

fn in_json(value: &MetricValue, column: &Column) -> String {
    match value {
        MetricValue::Integer(it) => it.to_string(),
        MetricValue::Decimal(it) => it.to_plain_string(),
        MetricValue::Float(it) => json!(it).to_string(),
        MetricValue::Date(it) => json!(it).to_string(),
        MetricValue::Timestamp(it) => format!("\"{it}Z\""),
        // So that the allow list reaches its members one by one.
        MetricValue::Text(it) if column.is_nested() => serde_json::from_str::<Json>(it)
            .unwrap_or_default()
            .to_string(),
        other => json!(other).to_string(),
    }
}
