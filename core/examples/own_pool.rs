//! Builds a project on PostgreSQL from a tokio service, over connections from the service's own pool.
//!
//! `cargo run --example own_pool -- docs/examples/bank 'host=localhost user=me dbname=shop' analytics`

use std::error::Error;
use std::path::PathBuf;

use deadpool_postgres::{Manager, ManagerConfig, Object, Pool, RecyclingMethod};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio_postgres::{Config, NoTls, SimpleQueryMessage};
use weirline::warehouse::{Connection, Hosting, Rows, rows_from_json};
use weirline::{Code, Diagnostic, OpenOptions, Project, RunOptions, RunResult};

/// weirline calls it from threads of its own, which may wait for the service's runtime.
struct Pooled {
    client: Object,
    runtime: Handle,
}

impl Pooled {
    fn send(&self, sql: &str) -> weirline::Result<Vec<SimpleQueryMessage>> {
        let sent = self.runtime.block_on(self.client.simple_query(sql));
        sent.map_err(|cause| match cause.as_db_error() {
            Some(refusal) => Diagnostic::new(Code::Warehouse, refusal.message()).into(),
            None => Diagnostic::new(Code::Connection, cause.to_string()).into(),
        })
    }
}

impl Connection for Pooled {
    fn execute(&mut self, sql: &str) -> weirline::Result<Option<u64>> {
        Ok(match self.send(sql)?.pop() {
            Some(SimpleQueryMessage::CommandComplete(rows)) => Some(rows),
            _ => None,
        })
    }

    fn query(&mut self, sql: &str) -> weirline::Result<Rows<'_>> {
        let (mut names, mut rows) = (Vec::new(), Vec::new());
        for message in self.send(sql)? {
            match message {
                SimpleQueryMessage::RowDescription(columns) => {
                    names = columns.iter().map(|it| it.name().to_owned()).collect();
                    rows.clear();
                }
                SimpleQueryMessage::Row(row) => {
                    rows.push((0..row.len()).map(|it| value(row.get(it))).collect())
                }
                _ => {}
            }
        }
        rows_from_json(&names, &rows)
    }
}

/// This protocol gives only text, and weirline reads numbers and times from that. A service whose
/// templates read texts such as `t` would ask the server for the types.
fn value(text: Option<&str>) -> Value {
    match text {
        Some("t") => true.into(),
        Some("f") => false.into(),
        other => other.into(),
    }
}

/// Builds the project in `folder`, into a schema of the server's database.
pub async fn build(
    folder: PathBuf,
    server: Config,
    schema: &str,
) -> Result<RunResult, Box<dyn Error>> {
    let output =
        json!({"type": "postgres", "dbname": server.get_dbname(), "schema": schema, "threads": 4});
    // What a node's hooks have set must not reach the connection's next user.
    let recycling = ManagerConfig {
        recycling_method: RecyclingMethod::Clean,
    };
    // A node can hold two connections at once.
    let pool = Pool::builder(Manager::from_config(server, NoTls, recycling))
        .max_size(8)
        .build()?;

    let runtime = Handle::current();
    let hosting = Hosting::default().connect(move || {
        let client = runtime.block_on(pool.get());
        let client =
            client.map_err(|cause| Diagnostic::new(Code::Connection, cause.to_string()))?;
        Ok(Box::new(Pooled {
            client,
            runtime: runtime.clone(),
        }))
    });
    let options = OpenOptions {
        target: Some("prod".into()),
        output: output.as_object().cloned(),
        hosting,
        ..OpenOptions::default()
    };
    let work = move || Project::open(folder, options)?.build(RunOptions::default());
    Ok(tokio::task::spawn_blocking(work).await??)
}

#[tokio::main(flavor = "current_thread")]
#[expect(clippy::print_stdout, reason = "the example is the host")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, folder, server, schema] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a project's folder, a connection string and a schema".into());
    };
    for result in build(folder.into(), server.parse()?, schema).await?.results {
        println!("{} {:?} {}", result.name, result.status, result.message);
    }
    Ok(())
}
