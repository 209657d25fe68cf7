//! The store for production: MongoDB has the values, and a search index follows it.
//!
//! An entity is one document. Its values are JSON texts under digests of their origins, so no name
//! or value can be read as an operator. Each write raises its version, by which the index tells old from new.

mod link;
mod search;

use itertools::Itertools;
use jiff::Timestamp;
use mongodb::bson::{Document, doc};
use mongodb::options::{ReadPreference, SelectionCriteria};
use serde_json::json;

use super::store::merge;
use super::{Condition, Feed, MetricBackend, Metrics};
use crate::diagnostic::{Code, Error, Result};
use crate::host::{self, Host};
use crate::state::digest;
use crate::warehouse::portions;
use link::Link;
use search::Search;

const ENTITIES: &str = "weirline_entities_1";
const MARKS: &str = "weirline_marks_1";
const ATTEMPTS: usize = 3;
/// A command may have 16 MB.
const MOST_BYTES: usize = 8 << 20;
const PAGE: usize = 1_000;

pub(super) struct Mongo {
    link: Link,
    search: Search,
}

/// An entity as MongoDB has it.
struct Entity {
    /// Its space, a `/` and its id.
    key: String,
    version: i64,
    /// The digests of the models that feed it.
    feeds: Vec<String>,
    /// Absent if nothing is left of it.
    values: Option<Metrics>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Connection, format!("MongoDB: {cause}"))
}

/// The whole error would repeat the server's reply, which may quote a document.
fn refused(cause: mongodb::error::Error) -> Error {
    failed(cause.kind)
}

fn key(space: &str, id: &str) -> String {
    format!("{space}/{id}")
}

fn origin(name: &str) -> String {
    digest([name])[..16].to_owned()
}

/// The keys of a space, or those after an id. `0` is the character after `/`.
fn keys_of(space: &str, after: Option<&str>) -> Document {
    doc! {if after.is_some() { "$gt" } else { "$gte" }: key(space, after.unwrap_or_default()), "$lt": format!("{space}0")}
}

fn fed_by(feed: &Feed, after: Option<&str>) -> Document {
    doc! {"_id": keys_of(&feed.space, after), format!("synced.{}", origin(&feed.model)): {"$exists": true}}
}

impl Entity {
    fn read(document: &Document) -> Result<Self> {
        let parts = |name| document.get_document(name).into_iter().flatten();
        let synced = parts("synced").filter_map(|it| it.1.as_str());
        let published =
            parts("published").filter_map(|it| it.1.as_document()?.get_str("metrics").ok());
        let mut values = None;
        synced
            .chain(published)
            .try_for_each(|it| merge(values.get_or_insert_default(), it))?;
        Ok(Self {
            key: document.get_str("_id").map_err(failed)?.to_owned(),
            version: ["born", "writes"]
                .iter()
                .map(|it| document.get_i64(it).unwrap_or(0))
                .sum(),
            feeds: parts("synced").map(|it| it.0.clone()).collect(),
            values,
        })
    }
}

impl Mongo {
    pub(super) fn open(url: &str, search_url: &str, host: &Host) -> Result<Self> {
        let link = Link::open(url)?;
        Ok(Self {
            search: Search::new(search_url, link.database().name(), host)?,
            link,
        })
    }

    fn entities(&self) -> mongodb::Collection<Document> {
        self.link.database().collection(ENTITIES)
    }

    /// From the primary, so that it sees what has just been written.
    fn read(&self, filter: Document, limit: usize) -> Result<Vec<Entity>> {
        let entities = self.entities();
        let find = entities
            .find(filter)
            .sort(doc! {"_id": 1})
            .limit(limit as i64)
            .batch_size(limit as u32);
        let found = self.link.all(
            find.selection_criteria(SelectionCriteria::ReadPreference(ReadPreference::Primary)),
        );
        found.map_err(refused)?.iter().map(Entity::read).collect()
    }

    /// Makes each change to the entity of its key, and then brings the index up to date.
    fn change(&self, changes: Vec<(String, Document, usize)>) -> Result<()> {
        let born = host::wall_clock().as_microsecond();
        let keys = changes.iter().map(|it| it.0.clone()).collect_vec();
        let size = |(key, _, size): &(String, Document, usize)| key.len() + size + 200;
        for portion in portions(changes.into_iter(), usize::MAX, MOST_BYTES, size) {
            let statement = |(key, mut update, _): (String, Document, _)| {
                update.extend(doc! {"$inc": {"writes": 1_i64}, "$setOnInsert": {"born": born}});
                doc! {"q": {"_id": key}, "u": update, "upsert": true}
            };
            self.update(portion.into_iter().map(statement).collect())?;
        }
        let entities = self.read(doc! {"_id": {"$in": &keys}}, keys.len())?;
        // Where a sync has been, only the next one can make an index that is whole.
        if !self.search.put(&entities)? && self.marks()?.is_empty() {
            self.make_index()?;
        }
        let emptied = entities
            .iter()
            .filter(|it| it.values.is_none())
            .map(|it| &it.key)
            .collect_vec();
        if !emptied.is_empty() {
            let nothing = doc! {"$in": [null, {}]};
            let filter = doc! {"_id": {"$in": emptied}, "synced": &nothing, "published": &nothing};
            self.link
                .wait(self.entities().delete_many(filter))
                .map_err(refused)?;
        }
        Ok(())
    }

    /// A reply of `ok` lists the statements that failed, as one does that races another for a new key.
    fn update(&self, mut statements: Vec<Document>) -> Result<()> {
        let mut cause = String::new();
        for _ in 0..ATTEMPTS {
            let command = doc! {"update": ENTITIES, "updates": &statements, "ordered": false, "writeConcern": {"w": "majority"}};
            let reply = match self.link.wait(self.link.database().run_command(command)) {
                Err(error)
                    if matches!(
                        *error.kind,
                        mongodb::error::ErrorKind::ServerSelection { .. }
                    ) =>
                {
                    return Err(refused(error));
                }
                Err(error) => {
                    cause = error.kind.to_string();
                    continue;
                }
                Ok(reply) => reply,
            };
            let errors = reply
                .get_array("writeErrors")
                .into_iter()
                .flatten()
                .filter_map(|it| it.as_document())
                .collect_vec();
            match (errors.first(), reply.get_document("writeConcernError")) {
                (_, Ok(error)) => cause = error.get_str("errmsg").unwrap_or_default().to_owned(),
                (Some(first), _) => {
                    cause = format!(
                        "{} writes were refused, the first with the code {}",
                        errors.len(),
                        first.get_i32("code").unwrap_or(0)
                    );
                    statements = errors
                        .iter()
                        .filter_map(|it| {
                            statements.get(it.get_i32("index").ok()? as usize).cloned()
                        })
                        .collect();
                }
                (None, _) => return Ok(()),
            }
        }
        Err(failed(cause))
    }

    /// A sync refills what it has fed, and nothing else would refill what was published.
    fn make_index(&self) -> Result<()> {
        self.search.create()?;
        let mut after = String::new();
        loop {
            let mut page = self.read(
                doc! {"_id": {"$gt": &after}, "published": {"$exists": true}},
                PAGE,
            )?;
            self.search.put(&page)?;
            let Some(last) = page.pop() else {
                return Ok(());
            };
            after = last.key;
        }
    }
}

impl MetricBackend for Mongo {
    fn get(&self, space: &str, ids: &[String]) -> Result<Vec<(String, Metrics)>> {
        let keys = ids.iter().map(|it| key(space, it)).collect_vec();
        let filter = match &keys[..] {
            [one] => doc! {"_id": one},
            many => doc! {"_id": {"$in": many}},
        };
        let found = self
            .link
            .all(
                self.entities()
                    .find(filter)
                    .batch_size(keys.len() as u32 + 1),
            )
            .map_err(refused)?;
        let entities = found.iter().map(Entity::read);
        entities
            .filter_map_ok(|it| Some((it.key[space.len() + 1..].to_owned(), it.values?)))
            .collect()
    }

    fn find(
        &self,
        space: &str,
        conditions: &[Condition],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        match self.search.find(space, conditions, after, limit)? {
            Some(ids) => Ok(ids),
            None if self.read(doc! {"_id": keys_of(space, None)}, 1)?.is_empty() => Ok(Vec::new()),
            None => Err(self.search.missing()),
        }
    }

    /// `$max` compares documents field by field, and so keeps the later one.
    fn publish(&self, space: &str, id: &str, values: &Metrics, at: Timestamp) -> Result<()> {
        let field = |(name, value): (&String, _)| {
            (
                format!("published.{}", origin(name)),
                doc! {"at": at.as_microsecond(), "metrics": json!({name: value}).to_string()}
                    .into(),
            )
        };
        self.change(vec![(
            key(space, id),
            doc! {"$max": Document::from_iter(values.iter().map(field))},
            0,
        )])
    }

    fn write(&self, feed: &Feed, rows: &[(String, Option<Metrics>)]) -> Result<()> {
        let field = format!("synced.{}", origin(&feed.model));
        let change = |(id, values): &(String, Option<Metrics>)| match values
            .as_ref()
            .and_then(|it| serde_json::to_string(it).ok())
        {
            Some(text) => (
                key(&feed.space, id),
                doc! {"$set": {&field: &text}},
                text.len(),
            ),
            None => (key(&feed.space, id), doc! {"$unset": {&field: ""}}, 0),
        };
        self.change(rows.iter().map(change).collect())
    }

    fn ids(&self, feed: &Feed, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let own = self
            .read(fed_by(feed, after), limit)?
            .into_iter()
            .map(|it| it.key[feed.space.len() + 1..].to_owned());
        Ok(own
            .merge(self.search.ids(feed, after, limit)?)
            .dedup()
            .take(limit)
            .collect())
    }

    fn counts(&self, feed: &Feed) -> Result<Vec<u64>> {
        let own = self
            .link
            .wait(self.entities().count_documents(fed_by(feed, None)));
        Ok(vec![own.map_err(refused)?, self.search.count(feed)?])
    }

    fn marks(&self) -> Result<Vec<(Feed, String)>> {
        let mark = |it: &Document| {
            let [space, model, mark] = ["space", "model", "mark"]
                .map(|name| it.get_str(name).unwrap_or_default().to_owned());
            (Feed { space, model }, mark)
        };
        let found = self
            .link
            .all(self.link.database().collection(MARKS).find(doc! {}));
        Ok(found.map_err(refused)?.iter().map(mark).collect())
    }

    fn set_mark(&self, Feed { space, model }: &Feed, mark: Option<&str>) -> Result<()> {
        let (marks, own) = (
            self.link.database().collection::<Document>(MARKS),
            doc! {"_id": key(space, model)},
        );
        if !self.search.refresh()? {
            self.make_index()?;
            self.search.refresh()?;
        }
        match mark {
            Some(mark) => self
                .link
                .wait(
                    marks
                        .replace_one(own, doc! {"space": space, "model": model, "mark": mark})
                        .upsert(true),
                )
                .map(drop),
            None => self.link.wait(marks.delete_one(own)).map(drop),
        }
        .map_err(refused)
    }
}
