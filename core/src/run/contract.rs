//! Checks that a query returns the columns that its model's contract promises.

use itertools::Itertools;

use super::job::Job;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{ColumnProperties, Kind};
use crate::warehouse::{Column, Dialect};

const HEADINGS: [&str; 4] = ["column", "contract", "query", "problem"];

/// A column of the contract, as SQL.
pub(super) struct Promised<'a> {
    pub(super) name: String,
    pub(super) data_type: &'a str,
    pub(super) properties: &'a ColumnProperties,
}

pub(super) fn applies(job: &Job<'_>) -> bool {
    matches!(job.node.kind, Kind::Model) && job.node.config.enforces_contract()
}

/// Reads no rows. The order of the columns is free, since a table takes the contract's.
pub(super) fn check(job: &Job<'_>) -> Result<()> {
    if !applies(job) {
        return Ok(());
    }
    let dialect = job.session.dialect();
    let expected = columns(job)?;
    if let Some(header) = job
        .node
        .config
        .text("sql_header")
        .filter(|_| dialect.capabilities().keeps_session)
    {
        job.session.execute(header)?;
    }
    let returned = job.returned()?;
    let rows = mismatches(dialect, &expected, &returned);
    if rows.is_empty() {
        return Ok(());
    }
    let message = format!(
        "the query breaks the contract of {}\n{}",
        job.node.name,
        table(&rows)
    );
    Err(refusal(
        job,
        message,
        "change the query, or the names and data_type of the contract's columns",
    ))
}

/// The contract's columns, in the warehouse's words. None where there is no contract.
pub(super) fn columns(job: &Job<'_>) -> Result<Vec<Column>> {
    if !applies(job) {
        return Ok(Vec::new());
    }
    let typed =
        |column: &Promised<'_>| format!("cast(null as {}) as {}", column.data_type, column.name);
    let sample = format!("select {}", promised(job)?.iter().map(typed).join(",\n"));
    job.session
        .query_columns(&sample)
        .map_err(|error| error.map(|it| place(job, it.quoting_its_sql())))
}

pub(super) fn promised<'a>(job: &Job<'a>) -> Result<Vec<Promised<'a>>> {
    let (node, dialect) = (job.node, job.session.dialect());
    let columns = node.properties.as_ref().map_or(&[][..], |it| &it.columns);
    let hint = "list every column in a properties file, each with its data_type";
    if columns.is_empty() {
        return Err(refusal(
            job,
            format!("the contract of {} has no columns", node.name),
            hint,
        ));
    }
    let aliases = node
        .config
        .get("contract")
        .is_none_or(|it| it["alias_types"] != false);
    let promise = |properties: &'a ColumnProperties| {
        let Some(declared) = properties.data_type.as_deref() else {
            let message = format!(
                "the contract's column '{}' has no data_type",
                properties.name
            );
            return Err(refusal(job, message, hint));
        };
        Ok(Promised {
            name: dialect
                .identifier(&properties.name, properties.quote == Some(true))
                .to_string(),
            data_type: if aliases {
                dialect.translate_type(declared)
            } else {
                declared
            },
            properties,
        })
    };
    columns.iter().map(promise).collect()
}

fn mismatches<'a>(
    dialect: &dyn Dialect,
    expected: &'a [Column],
    returned: &'a [Column],
) -> Vec<[&'a str; 4]> {
    let mut unpromised: Vec<&Column> = returned.iter().collect();
    let mut rows = Vec::new();
    for promised in expected {
        let (name, data_type) = (promised.name.as_str(), promised.data_type.as_str());
        let found = unpromised
            .iter()
            .position(|it| same_name(dialect, it, promised));
        match found.map(|position| unpromised.remove(position).data_type.as_str()) {
            None => rows.push([name, data_type, "", "not in the query"]),
            Some(other) if dialect.contract_type(other) != dialect.contract_type(data_type) => {
                rows.push([name, data_type, other, "the types differ"]);
            }
            Some(_) => {}
        }
    }
    let extra = |it: &'a Column| [it.name.as_str(), "", &it.data_type, "not in the contract"];
    rows.extend(unpromised.into_iter().map(extra));
    rows
}

pub(super) fn same_name(dialect: &dyn Dialect, one: &Column, other: &Column) -> bool {
    let folded = |column: &Column| dialect.fold_column(&dialect.identifier(&column.name, true));
    one.name == other.name || folded(one) == folded(other)
}

fn table(rows: &[[&str; 4]]) -> String {
    let all = || [&HEADINGS].into_iter().chain(rows);
    let [first, second, third] = [0, 1, 2].map(|column| {
        all()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |[name, expected, returned, problem]: &[&str; 4]| {
        format!("  {name:first$}  {expected:second$}  {returned:third$}  {problem}")
    };
    all().map(line).join("\n")
}

fn refusal(job: &Job<'_>, message: String, hint: &str) -> Error {
    place(
        job,
        Diagnostic::new(Code::BrokenContract, message).with_hint(hint),
    )
    .into()
}

fn place(job: &Job<'_>, problem: Diagnostic) -> Diagnostic {
    match &job.node.properties {
        Some(properties) => properties.origin.place(problem, properties.origin.line),
        None => job.node.place(problem),
    }
}
