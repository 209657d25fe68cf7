//! Loads a seed's file into its table.

use super::build;
use super::job::{Done, Job};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::seed::{self, Seed, SeedColumn, SeedOptions};
use crate::warehouse::{Relation, RelationKind};

pub(super) fn run(
    job: &Job<'_>,
    replaces: Option<RelationKind>,
    keeps_table: bool,
) -> Result<Done> {
    let (session, table) = (job.session, job.destination);
    let seed = read(job)?;
    let built = build::place_to_build(job, replaces);
    session.execute(&create_statement(job, &built, &seed))?;
    session.with(|connection| connection.load(&built, &seed.rows))?;
    // A table that stays keeps its grants and indexes. One whose types no longer fit would round values.
    if keeps_table && session.columns(table)? == session.columns(&built)? {
        session.execute(&format!("delete from {table}"))?;
        session.execute(&format!("insert into {table} select * from {built}"))?;
        build::drop_table(job, &built)?;
    } else {
        build::publish(job, (&built, RelationKind::Table), replaces)?;
        build::create_indexes(job)?;
    }
    Ok(Done::built("seed", Some(seed.rows.num_rows() as u64)))
}

fn read(job: &Job<'_>) -> Result<Seed> {
    let origin = &job.node.origin;
    let path = origin.package.folder.join(origin.file());
    let bytes = std::fs::read(&path).map_err(|cause| Error::io("read", &path, &cause))?;
    let delimiter = job
        .node
        .config
        .explicit("delimiter")
        .and_then(|it| it.as_str())
        .map(str::parse::<char>);
    let delimiter = delimiter.transpose().map_err(|_| {
        let problem = Diagnostic::new(Code::InvalidConfig, "'delimiter' must be one character");
        problem.with_hint("write a tab as \"\\t\", in double quotes")
    })?;
    seed::read(
        &origin.path,
        &bytes,
        &SeedOptions {
            delimiter,
            column_types: &job.node.config.column_types(),
        },
    )
}

fn create_statement(job: &Job<'_>, table: &Relation, seed: &Seed) -> String {
    let dialect = job.session.dialect();
    let quotes_all = job.node.config.flag("quote_columns").unwrap_or(true);
    let definition = |column: &SeedColumn| {
        // A header is the file's text, and must not become SQL even where quoting is off.
        let is_plain = column
            .name
            .chars()
            .all(|character| character.is_alphanumeric() || character == '_');
        let name = dialect.identifier(&column.name, quotes_all || !is_plain);
        format!(
            "{name} {}",
            column
                .declared
                .as_deref()
                .unwrap_or(dialect.seed_type(column.inferred))
        )
    };
    let columns: Vec<String> = seed.columns.iter().map(definition).collect();
    format!("create table {table} (\n    {}\n)", columns.join(",\n    "))
}
