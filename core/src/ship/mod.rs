//! Stores events: whole in a restricted schema, and sanitised in an open one.

mod enrich;
mod event;
mod lines;
mod sanitise;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use enrich::{Enricher, Enrichers};
pub(crate) use lines::{Line, batches};

use crate::context::Invocation;
use crate::diagnostic::Result;
use crate::manifest::EventPolicy;
use crate::parse::Loaded;
use crate::warehouse::Session;
use enrich::Enrichment;
use event::Event;
use sanitise::Sanitiser;
use tables::{DeadLetter, Tables};

/// A producer that puts an id in the type would otherwise make a table for every event.
const MOST_TYPES: usize = 1_000;

/// What became of the events of a call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ShipResult {
    /// How many were new, and are stored now.
    pub stored: u64,
    /// How many had been stored before.
    pub repeated: u64,
    /// How many went to the table of dead letters.
    pub rejected: u64,
    /// How many of those had each reason.
    pub reasons: BTreeMap<String, u64>,
    /// The sanitised table of each type, with its schema.
    pub tables: BTreeMap<String, String>,
}

pub(crate) struct Shipper<'a> {
    loaded: &'a Loaded,
    invocation: &'a Invocation,
    policy: &'a EventPolicy,
    enrichments: Vec<Enrichment<'a>>,
    sanitiser: Sanitiser,
    types: BTreeSet<String>,
    pub(crate) result: ShipResult,
}

impl<'a> Shipper<'a> {
    pub(crate) fn new(
        loaded: &'a Loaded,
        invocation: &'a Arc<Invocation>,
        enrichers: &'a Enrichers,
    ) -> Result<Self> {
        let policy = &loaded.setup.policy.events;
        Ok(Self {
            enrichments: policy
                .enrich
                .iter()
                .map(|(field, it)| Enrichment::new(loaded, field, it, enrichers))
                .try_collect()?,
            sanitiser: Sanitiser::new(policy, |it| loaded.secret(it, invocation))?,
            types: BTreeSet::new(),
            result: ShipResult::default(),
            loaded,
            invocation,
            policy,
        })
    }

    /// Stores all of a batch or, where there are transactions, none of it.
    pub(crate) fn ship(
        &mut self,
        session: &Session,
        lines: &[Line],
        megabytes: Option<u64>,
    ) -> Result<()> {
        let tables = Tables::new(&self.loaded.environment, session)?;
        let (mut by_type, mut dead) = (BTreeMap::<String, Vec<Event>>::new(), Vec::new());
        for line in lines {
            match Event::read(line, self.policy).and_then(|it| self.admit(it)) {
                Ok((kind, event)) => by_type.entry(kind).or_default().push(event),
                Err(reason) => dead.push(DeadLetter { line, reason }),
            }
        }
        for enrichment in &self.enrichments {
            enrichment.apply(session, &mut by_type.values_mut().flatten().collect_vec())?;
        }
        if let Some(limit) = megabytes.and_then(|it| session.dialect().limit_memory(it)) {
            session.execute(&limit)?;
        }
        tables.lock()?;
        let mut result = self.result.clone();
        for (kind, events) in by_type {
            let Some(pair) = tables.of_type(&kind)? else {
                dead.extend(events.iter().map(|it| DeadLetter {
                    line: it.line,
                    reason: "the table of its type is not one of events".to_owned(),
                }));
                continue;
            };
            let rows = events
                .iter()
                .unique_by(|it| &it.id)
                .map(|it| (it, self.sanitiser.clean(&kind, &it.payload)));
            let stored = tables.append(&pair, &rows.collect_vec(), self.invocation.clock())?;
            result.stored += stored;
            result.repeated += events.len() as u64 - stored;
            result.tables.insert(kind, tables::shown(&pair[1]));
        }
        tables.reject(&dead, self.invocation.clock())?;
        session.commit()?;
        result.rejected += dead.len() as u64;
        dead.into_iter()
            .for_each(|it| *result.reasons.entry(it.reason).or_default() += 1);
        self.result = result;
        Ok(())
    }

    fn admit<T>(&mut self, (kind, event): (String, T)) -> Result<(String, T), String> {
        if !self.types.contains(&kind) {
            if self.types.len() == MOST_TYPES {
                return Err(format!("the call has had {MOST_TYPES} other types"));
            }
            self.types.insert(kind.clone());
        }
        Ok((kind, event))
    }
}
