//! A host's connection that passes each statement on to a sandbox's warehouse, and sees it first.

use std::sync::Arc;

use weirline::warehouse::{Connection, Hosting, Rows, rows_from_json};
use weirline::{Code, OpenOptions, Project, QueryOptions, Result};

use crate::sandbox::Sandbox;

type See = dyn Fn(&str) -> Result<()> + Send + Sync;

#[derive(Clone)]
struct Relay {
    project: Project,
    see: Arc<See>,
    is_lenient: bool,
}

/// With `is_lenient`, what an emulator lacks seems to succeed, with no rows.
pub fn relayed(
    sandbox: &Sandbox,
    is_lenient: bool,
    see: impl Fn(&str) -> Result<()> + Send + Sync + 'static,
) -> Project {
    let relay = Relay {
        project: sandbox.open(),
        see: Arc::new(see),
        is_lenient,
    };
    let hosting = Hosting::default().connect(move || Ok(Box::new(relay.clone())));
    Project::open(
        sandbox.path(),
        OpenOptions {
            hosting,
            ..sandbox.options()
        },
    )
    .unwrap()
}

pub fn is_a_write(sql: &str) -> bool {
    let query = regex::Regex::new(r"(?s)^\s*(/\*.*?\*/\s*)?(select|with|show|describe)\b").unwrap();
    !query.is_match(sql)
}

impl Connection for Relay {
    fn execute(&mut self, sql: &str) -> Result<Option<u64>> {
        self.query(sql).map(|_| None)
    }

    fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        (self.see)(sql)?;
        let lacking = [
            "alter ",
            "comment ",
            "insert overwrite",
            "grant ",
            "show grants",
            "select privilege_type",
        ];
        if self.is_lenient && lacking.iter().any(|it| sql.starts_with(it)) {
            return rows_from_json(&[], &[]);
        }
        let may_pass = self.is_lenient && is_a_write(sql);
        match self.project.query(
            &format!("{{% raw %}}{sql}{{% endraw %}}"),
            QueryOptions::default(),
        ) {
            Err(error) if may_pass && error.code() == Code::Warehouse => rows_from_json(&[], &[]),
            rows => Ok(Box::new(rows?)),
        }
    }
}
