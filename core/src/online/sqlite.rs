//! The embedded store: one SQLite file, whose write-ahead log lets any process read during a write.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, Params, TransactionBehavior, params};
use serde_json::json;

use super::store::merge;
use super::{Condition, Feed, MetricBackend, Metrics};
use crate::diagnostic::{Code, Error, Result};

/// What `application_id` holds: "weir".
const APPLICATION: i32 = 0x7765_6972;
const FORMAT: i32 = 1;
const PATIENCE: Duration = Duration::from_secs(30);

/// A fact is a JSON object. Its origin is a model, or a metric if it is published, so that an
/// entity's facts lie together and the published ones last.
const TABLES: &str = "
create table if not exists facts (
    space text, id text, is_published integer, origin text, metrics text not null, published_at integer,
    primary key (space, id, is_published, origin)
) without rowid;
create table if not exists marks (space text, model text, mark text not null, primary key (space, model))";

pub(super) struct Sqlite {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Sqlite {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let store = Self {
            path,
            idle: Mutex::default(),
        };
        let facts = "select application_id, user_version, (select count(*) from sqlite_schema) from pragma_application_id, pragma_user_version";
        let refusal =
            match store.with(|it| it.query_one(facts, [], |it| <(i32, i32, i64)>::try_from(it)))? {
                (APPLICATION, FORMAT, _) => return Ok(store),
                (APPLICATION, ..) => "was written by a later weirline",
                (_, _, 0) => return store.with(create).map(|()| store),
                _ => "is another program's database",
            };
        Err(Error::new(
            Code::State,
            format!("{} {refusal}", store.path.display()),
        ))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let attempt = || {
            let idle = self.idle.lock().pop();
            let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
            let done = work(&mut connection)?;
            self.idle.lock().push(connection);
            Ok(done)
        };
        attempt().map_err(|cause: rusqlite::Error| {
            Error::new(
                Code::Io,
                format!(
                    "cannot use the metric store {}: {cause}",
                    self.path.display()
                ),
            )
        })
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(PATIENCE)?;
        Ok(connection)
    }

    fn change(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<()> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            work(&transaction)?;
            transaction.commit()
        })
    }

    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: fn(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.with(|it| {
            it.prepare_cached(sql)?
                .query_map(parameters, read)?
                .collect()
        })
    }
}

fn create(connection: &mut Connection) -> rusqlite::Result<()> {
    // SQLite does not wait for another process that changes the journal at the same moment.
    let started = std::time::Instant::now();
    while let Err(cause) = connection.pragma_update(None, "journal_mode", "wal") {
        if cause.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy)
            || started.elapsed() > PATIENCE
        {
            return Err(cause);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    connection.execute_batch(&format!("begin immediate; {TABLES}; pragma application_id = {APPLICATION}; pragma user_version = {FORMAT}; commit"))
}

fn corrupt(error: Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
}

/// The least id that comes after another.
fn successor(after: Option<&str>) -> String {
    after.map(|it| format!("{it}\0")).unwrap_or_default()
}

impl MetricBackend for Sqlite {
    fn get(&self, space: &str, ids: &[String]) -> Result<Vec<(String, Metrics)>> {
        self.with(|connection| {
            let mut select = connection.prepare_cached("select metrics from facts where space = ? and id = ? order by is_published, origin")?;
            let mut found = Vec::new();
            for id in ids {
                let (mut rows, mut values) = (select.query([space, id])?, None);
                while let Some(row) = rows.next()? {
                    merge(values.get_or_insert_default(), row.get_ref(0)?.as_str()?).map_err(corrupt)?;
                }
                found.extend(values.map(|it| (id.clone(), it)));
            }
            Ok(found)
        })
    }

    /// It reads entities in order until the page is full. An index of values would slow every sync.
    fn find(
        &self,
        space: &str,
        conditions: &[Condition],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let holds = Condition::all(conditions);
        self.with(|connection| {
            let mut select = connection.prepare_cached("select id, metrics from facts where space = ? and id >= ? order by id, is_published, origin")?;
            let mut rows = select.query([space, &successor(after)])?;
            let (mut found, mut entity) = (Vec::new(), None::<(String, Metrics)>);
            while found.len() < limit {
                let row = rows.next()?;
                let id: Option<String> = row.map(|it| it.get(0)).transpose()?;
                let ended = entity.take_if(|it| Some(&it.0) != id.as_ref());
                found.extend(ended.filter(|it| holds(&it.1)).map(|it| it.0));
                let Some((row, id)) = row.zip(id) else { break };
                merge(&mut entity.get_or_insert((id, Metrics::new())).1, row.get_ref(1)?.as_str()?).map_err(corrupt)?;
            }
            Ok(found)
        })
    }

    fn publish(&self, space: &str, id: &str, values: &Metrics, at: Timestamp) -> Result<()> {
        self.change(|connection| {
            let mut upsert = connection.prepare_cached(
                "insert into facts values (?, ?, 1, ?, ?, ?)
                on conflict do update set metrics = excluded.metrics, published_at = excluded.published_at
                where (excluded.published_at, excluded.metrics) > (published_at, metrics)",
            )?;
            values.iter().try_for_each(|(name, value)| upsert.execute(params![space, id, name, json!({name: value}).to_string(), at.as_microsecond()]).map(drop))
        })
    }

    fn write(
        &self,
        Feed { space, model }: &Feed,
        rows: &[(String, Option<Metrics>)],
    ) -> Result<()> {
        // Before the lock is taken, which publishers wait for.
        let texts = Vec::from_iter(rows.iter().map(|(_, values)| {
            values
                .as_ref()
                .and_then(|it| serde_json::to_string(it).ok())
        }));
        self.change(|connection| {
            let mut replace =
                connection.prepare_cached("replace into facts values (?, ?, 0, ?, ?, null)")?;
            let mut delete = connection.prepare_cached(
                "delete from facts where space = ? and id = ? and is_published = 0 and origin = ?",
            )?;
            for ((id, _), text) in rows.iter().zip(&texts) {
                match text {
                    Some(text) => replace.execute([space, id, model, text])?,
                    None => delete.execute([space, id, model])?,
                };
            }
            Ok(())
        })
    }

    fn ids(&self, feed: &Feed, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let sql = "select id from facts where space = ? and id >= ? and is_published = 0 and origin = ? order by id limit ?";
        self.rows(
            sql,
            params![feed.space, successor(after), feed.model, limit as i64],
            |it| it.get(0),
        )
    }

    fn counts(&self, feed: &Feed) -> Result<Vec<u64>> {
        let sql = "select count(*) from facts where space = ? and is_published = 0 and origin = ?";
        self.rows(sql, [&feed.space, &feed.model], |it| {
            it.get(0).map(i64::unsigned_abs)
        })
    }

    fn marks(&self) -> Result<Vec<(Feed, String)>> {
        self.rows("select space, model, mark from marks", [], |it| {
            Ok((
                Feed {
                    space: it.get(0)?,
                    model: it.get(1)?,
                },
                it.get(2)?,
            ))
        })
    }

    fn set_mark(&self, Feed { space, model }: &Feed, mark: Option<&str>) -> Result<()> {
        self.change(|connection| {
            match mark {
                Some(mark) => {
                    connection.execute("replace into marks values (?, ?, ?)", [space, model, mark])
                }
                None => connection.execute(
                    "delete from marks where space = ? and model = ?",
                    [space, model],
                ),
            }
            .map(drop)
        })
    }

    fn is_embedded(&self) -> bool {
        true
    }
}
