//! Connections and credentials that a host in another language serves, by requests in JSON.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::keys::Object;
use super::{Connection, Hosting, Interrupt, Rows, rows_from_json, script};
use crate::diagnostic::{Code, Error, Result};
use crate::sql::Flavour;

/// Answers a request with a reply, both JSON. It is called from many threads at once.
///
/// A request's `op` is `credentials`, `connect`, or for a connection's `id`: `query` with `sql`,
/// `cancel` or `close`. A reply has `output`, `id`, or `columns`, `rows` and `changed`; or else an
/// `error`, with `lost` if the connection is broken.
pub type Serve = Arc<dyn Fn(&str) -> String + Send + Sync>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    error: Option<String>,
    lost: bool,
    output: Object,
    id: u64,
    columns: Vec<String>,
    rows: Vec<Vec<Json>>,
    changed: Option<u64>,
}

struct Bridged {
    serve: Serve,
    id: u64,
    flavour: Flavour,
}

impl Hosting {
    /// For a binding, whose host may `connect`, and may give `credentials`.
    pub fn bridged(serve: Serve, connects: bool, gives_credentials: bool) -> Self {
        let mut hosting = Self::default();
        if gives_credentials {
            let serve = Arc::clone(&serve);
            hosting =
                hosting.credentials(move || Ok(ask(&serve, &json!({"op": "credentials"}))?.output));
        }
        if connects {
            hosting.connect = Some(Arc::new(move |flavour| {
                let id = ask(&serve, &json!({"op": "connect"}))?.id;
                Ok(Box::new(Bridged {
                    serve: Arc::clone(&serve),
                    id,
                    flavour,
                }))
            }));
        }
        hosting
    }
}

fn ask(serve: &Serve, request: &Json) -> Result<Reply> {
    let unreadable = |_| {
        Error::new(
            Code::Connection,
            "the host's connection gave a reply of the wrong shape",
        )
    };
    let reply: Reply = serde_json::from_str(&serve(&request.to_string())).map_err(unreadable)?;
    match reply.error {
        Some(message) if request["op"] == "query" && !reply.lost => {
            Err(Error::new(Code::Warehouse, message))
        }
        Some(message) => Err(Error::new(
            Code::Connection,
            format!("the host's connection failed: {message}"),
        )),
        None => Ok(reply),
    }
}

impl Bridged {
    fn send(&self, sql: &str) -> Result<Reply> {
        ask(
            &self.serve,
            &json!({"op": "query", "id": self.id, "sql": sql}),
        )
    }

    /// Drivers take one statement at a time. A script of BigQuery's has variables and stays whole.
    fn run(&self, sql: &str) -> Result<Reply> {
        if self.flavour == Flavour::BigQuery {
            return self.send(sql);
        }
        let mut pieces = script::pieces(sql, self.flavour).into_iter();
        pieces.try_fold(Reply::default(), |_, (_, piece)| self.send(piece))
    }
}

impl Connection for Bridged {
    fn execute(&mut self, sql: &str) -> Result<Option<u64>> {
        Ok(self.run(sql)?.changed)
    }

    fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        let Reply { columns, rows, .. } = self.run(sql)?;
        rows_from_json(&columns, &rows)
    }

    fn interrupt(&self) -> Interrupt {
        let (serve, request) = (
            Arc::clone(&self.serve),
            json!({"op": "cancel", "id": self.id}),
        );
        Arc::new(move || drop(ask(&serve, &request)))
    }
}

impl Drop for Bridged {
    fn drop(&mut self) {
        drop(ask(&self.serve, &json!({"op": "close", "id": self.id})));
    }
}
