//! The warehouses that tests run on, and a database on each for one test.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Warehouse {
    DuckDb,
    Postgres,
}

/// An empty database, which ends with the test. Its target's schema is `main`, and bare names are
/// looked up there.
pub struct Database {
    warehouse: Warehouse,
    name: String,
}

impl Database {
    pub fn create(warehouse: Warehouse) -> Self {
        let mut name = "shop".to_owned();
        if warehouse == Warehouse::Postgres {
            name += &format!("_{}", uuid::Uuid::new_v4().simple());
            postgres_server().execute(&format!("create database {name}"));
        }
        Self { warehouse, name }
    }

    /// One output of a profile.
    pub fn target(&self) -> Value {
        match self.warehouse {
            Warehouse::DuckDb => json!({"type": "duckdb", "path": "shop.duckdb", "threads": 2}),
            Warehouse::Postgres => postgres_target(&self.name),
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if self.warehouse == Warehouse::Postgres {
            let sql = format!("drop database {} with (force)", self.name);
            let _ = postgres_server().try_execute(&sql);
        }
    }
}

fn postgres_server() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.write_target(&postgres_target("postgres"));
    sandbox
}

fn postgres_target(database: &str) -> Value {
    json!({
        "type": "postgres",
        "host": "127.0.0.1",
        "port": server_setting("WEIRLINE_TEST_POSTGRES_PORT"),
        "user": "tester",
        "password": "",
        "dbname": database,
        "schema": "main",
        "search_path": "main",
        "threads": 2,
    })
}

/// What tests/services says about a server that it has started.
#[expect(clippy::disallowed_methods, reason = "the test is the host")]
pub fn server_setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| {
        panic!(
            "{name} is not set: run this test with `make test-services`, which starts its server"
        )
    })
}
