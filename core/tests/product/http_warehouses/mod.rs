//! The protocols of Trino and BigQuery, against servers on loopback that misbehave on demand.

mod bigquery;
mod trino;

use weirline::{Error, Project, QueryOptions};

use crate::loopback::{Answer, Request, Server, count};

/// How many rows a query gives.
fn fetch(project: &Project, sql: &str) -> Result<usize, Error> {
    let batches = project.query(sql, QueryOptions::default())?;
    batches
        .map(|it| {
            it.map(|it| it.num_rows())
                .map_err(weirline::verbs::rows_error)
        })
        .sum()
}
