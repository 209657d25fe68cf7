//! PostgreSQL. tests/services/postgres.py has the server's roles and settings.

mod dependents;
mod interruptions;
mod own_pool;
mod profile;
mod state;
mod storage;
mod tls;
mod values;

use crate::conformance::warehouse::Warehouse;
use crate::sandbox::Sandbox;

fn project(files: &[(&str, &str)]) -> Sandbox {
    Sandbox::on(Warehouse::Postgres, files)
}

/// The names of the tables and views in the target's schema.
fn relations(sandbox: &Sandbox) -> String {
    let sql = "select string_agg(relname, ' ' order by relname) from pg_class
        where relnamespace = 'main'::regnamespace and relkind in ('r', 'v', 'm')";
    sandbox.rows(sql)[0][0].as_str().unwrap().to_owned()
}
