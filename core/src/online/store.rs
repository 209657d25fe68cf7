//! What a service calls: a backend, behind checks of its arguments.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::sqlite::Sqlite;
use super::{Condition, MetricBackend, Metrics, Test};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::{self, Host};
use crate::manifest::Online;

/// Of ids in a call, in a page and in a set. OpenSearch gives no more hits.
const MOST_ITEMS: usize = 10_000;
const MOST_CONDITIONS: usize = 100;
const MOST_PUBLISHED_BYTES: usize = 1 << 20;
/// Of an id or a metric's name, in bytes.
pub(super) const LONGEST_NAME: usize = 1_024;

/// Metrics by key, with no project or warehouse. Clones share it, and any thread may call it. Calls
/// block, so a tokio service makes them in `spawn_blocking`.
#[derive(Clone)]
pub struct MetricStore(Arc<Shared>);

type Opener = Box<dyn Fn() -> Result<Arc<dyn MetricBackend>> + Send + Sync>;

/// A forked child has none of its parent's threads and locks, and must not share its sockets.
struct Shared {
    open: Opener,
    /// With the process that has opened it.
    opened: Mutex<Option<(u32, Arc<dyn MetricBackend>)>>,
}

/// Some of the ids that a reverse lookup has found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EntityPage {
    /// In the order of their bytes.
    pub ids: Vec<String>,
    /// Gives the next page, if there is one.
    pub cursor: Option<String>,
}

/// Where a store is. Either may hold a password.
pub(crate) struct Addresses {
    pub(crate) url: Option<String>,
    pub(crate) search_url: Option<String>,
}

impl MetricStore {
    /// A store of the host's own.
    pub fn new(backend: impl MetricBackend + 'static) -> Self {
        let backend: Arc<dyn MetricBackend> = Arc::new(backend);
        Self(Arc::new(Shared {
            open: Box::new(move || Ok(Arc::clone(&backend))),
            opened: Mutex::default(),
        }))
    }

    fn opening<B: MetricBackend + 'static>(
        open: impl Fn() -> Result<B> + Send + Sync + 'static,
    ) -> Result<Self> {
        let store = Self(Arc::new(Shared {
            open: Box::new(move || Ok(Arc::new(open()?))),
            opened: Mutex::default(),
        }));
        store.backend().map(|_| store)
    }

    /// Its backend, for another to wrap.
    pub fn backend(&self) -> Result<Arc<dyn MetricBackend>> {
        let (mut opened, process) = (self.0.opened.lock(), std::process::id());
        let backend = opened
            .take()
            .filter(|it| it.0 == process)
            .map_or_else(|| (self.0.open)(), |it| Ok(it.1))?;
        *opened = Some((process, Arc::clone(&backend)));
        Ok(backend)
    }

    /// A file's path is from `folder`.
    pub(crate) fn at(
        Addresses { url, search_url }: Addresses,
        folder: &Path,
        host: &Host,
    ) -> Result<Self> {
        let url = url.as_deref().unwrap_or("sqlite://weirline_metrics.sqlite");
        match (url.split_once("://"), search_url) {
            (Some(("sqlite", path)), None) if !path.is_empty() => {
                let path = folder.join(path);
                Self::opening(move || Sqlite::open(path.clone()))
            }
            #[cfg(feature = "mongodb")]
            (Some(("mongodb" | "mongodb+srv", _)), Some(search_url)) => {
                let (url, host) = (url.to_owned(), host.clone());
                Self::opening(move || super::mongo::Mongo::open(&url, &search_url, &host))
            }
            #[cfg(not(feature = "mongodb"))]
            (Some(("mongodb" | "mongodb+srv", _)), _) => {
                _ = host;
                Err(Error::new(
                    Code::Unsupported,
                    "this build of weirline lacks the feature `mongodb`",
                ))
            }
            _ => {
                let problem = Diagnostic::new(
                    Code::InvalidOption,
                    "that is not the address of a metric store",
                );
                Err(problem.with_hint("give sqlite://<path>, or mongodb://<host>/<database> with the search_url of OpenSearch").into())
            }
        }
    }

    /// The values of each id that has any: all of them, or those of `metrics` that it has.
    pub fn get_metrics(
        &self,
        mart: &str,
        entity: &str,
        ids: &[impl AsRef<str>],
        metrics: Option<&[&str]>,
    ) -> Result<BTreeMap<String, Metrics>> {
        at_most(ids.len(), MOST_ITEMS, "ids in one call")?;
        let ids = Vec::from_iter(ids.iter().map(|it| it.as_ref().to_owned()));
        let mut found = self.backend()?.get(&space(mart, entity)?, &ids)?;
        if let Some(wanted) = metrics {
            found
                .iter_mut()
                .for_each(|(_, values)| values.retain(|name, _| wanted.contains(&name.as_str())));
        }
        Ok(found.into_iter().collect())
    }

    /// Up to `limit` of the ids whose values meet all the conditions. `cursor` is that of the page before.
    pub fn find_entities(
        &self,
        mart: &str,
        entity: &str,
        conditions: &[Condition],
        limit: usize,
        cursor: Option<&str>,
    ) -> Result<EntityPage> {
        if !(1..MOST_ITEMS).contains(&limit) {
            return Err(Error::new(
                Code::InvalidOption,
                format!("the limit must be from 1 to {}", MOST_ITEMS - 1),
            ));
        }
        at_most(conditions.len(), MOST_CONDITIONS, "conditions")?;
        for condition in conditions {
            if let Test::In(values) = &condition.test {
                at_most(values.len(), MOST_ITEMS, "values in a set")?;
            }
        }
        let after = cursor.map(|it| {
            it.strip_prefix('c')
                .and_then(|it| String::from_utf8(hex::decode(it).ok()?).ok())
        });
        let after = after
            .map(|it| {
                it.ok_or_else(|| {
                    Error::new(
                        Code::InvalidOption,
                        "the cursor is not one that a page has given",
                    )
                })
            })
            .transpose()?;
        let mut ids = self.backend()?.find(
            &space(mart, entity)?,
            conditions,
            after.as_deref(),
            limit + 1,
        )?;
        let cursor = (ids.len() > limit).then(|| format!("c{}", hex::encode(&ids[limit - 1])));
        ids.truncate(limit);
        Ok(EntityPage { ids, cursor })
    }

    /// Sets values that no sync erases, and that stand over synced ones of the same name. Each is
    /// kept unless one with a later `at` has been published. That is by default the present.
    pub fn publish_metrics(
        &self,
        mart: &str,
        entity: &str,
        id: &str,
        values: &Metrics,
        at: Option<Timestamp>,
    ) -> Result<()> {
        let longest = values.keys().map(String::len).fold(id.len(), usize::max);
        at_most(longest, LONGEST_NAME, "bytes in an id or a metric's name")?;
        at_most(
            serde_json::json!(values).to_string().len(),
            MOST_PUBLISHED_BYTES,
            "bytes of values",
        )?;
        match (space(mart, entity)?, values.is_empty()) {
            (_, true) => Ok(()),
            (space, false) => {
                self.backend()?
                    .publish(&space, id, values, at.unwrap_or_else(host::wall_clock))
            }
        }
    }

    /// Whether a lookup waits for no network.
    pub fn is_embedded(&self) -> bool {
        self.backend().is_ok_and(|it| it.is_embedded())
    }
}

impl fmt::Debug for MetricStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MetricStore")
    }
}

pub(super) fn space(mart: &str, entity: &str) -> Result<String> {
    match [mart, entity].into_iter().all(Online::is_name) {
        true => Ok(format!("{mart}/{entity}")),
        false => Err(Error::new(
            Code::InvalidOption,
            "a mart and an entity are named by up to 100 letters, digits, '_' and '-'",
        )),
    }
}

fn at_most(count: usize, most: usize, what: &str) -> Result<()> {
    match count <= most {
        true => Ok(()),
        false => Err(Error::new(
            Code::LimitExceeded,
            format!("there may be {most} {what}, and there are {count}"),
        )),
    }
}

/// Lays the values of a stored JSON object over others.
pub(super) fn merge(values: &mut Metrics, stored: &str) -> Result<()> {
    let read = serde_json::from_str(stored);
    values.append(&mut read.map_err(|_| {
        Error::new(
            Code::State,
            "the metric store holds a value that cannot be read",
        )
    })?);
    Ok(())
}
