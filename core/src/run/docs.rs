//! `persist_docs`: descriptions become the warehouse's comments.

use super::job::Job;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{ColumnProperties, Properties};
use crate::plan::overrides::Part;
use crate::warehouse::{Column, RelationKind};

pub(super) fn persist(job: &Job<'_>, kind: RelationKind) -> Result<()> {
    if let Some(name) = job.replaced(Part::DOCS) {
        let call = format!(
            "{{% do {name}(this.incorporate(type='{}'), model) %}}",
            type_name(kind)
        );
        return job.renderer.render(&call).map(drop);
    }
    let (dialect, node) = (job.session.dialect(), job.node);
    let (Some(config), Some(properties)) = (node.config.explicit("persist_docs"), &node.properties)
    else {
        return Ok(());
    };
    if config["relation"] == true && !properties.description.is_empty() {
        let statement = dialect.comment_on_relation(job.destination, kind, &properties.description);
        send(job, &statement)?;
    }
    if config["columns"] == true && !properties.columns.is_empty() {
        comment_on_columns(job, kind, properties)?;
    }
    Ok(())
}

/// There is no statement for a kind of relation that takes no comments.
fn send(job: &Job<'_>, statement: &str) -> Result<()> {
    if !statement.is_empty() {
        job.session.execute(statement)?;
    }
    Ok(())
}

fn type_name(kind: RelationKind) -> &'static str {
    match kind {
        RelationKind::Table => "table",
        RelationKind::View => "view",
        RelationKind::MaterializedView => "materialized_view",
    }
}

fn comment_on_columns(job: &Job<'_>, kind: RelationKind, properties: &Properties) -> Result<()> {
    let dialect = job.session.dialect();
    let stored = job.columns(job.destination)?;
    let (mut comments, mut absent) = (Vec::new(), Vec::new());
    for described in &properties.columns {
        match find(&stored, described) {
            Some(Column { name, .. }) => comments.push((&**name, &*described.description)),
            None => absent.push(described.name.as_str()),
        }
    }
    if !comments.is_empty() {
        send(
            job,
            &dialect.comment_on_columns((job.destination, kind), &comments),
        )?;
    }
    if absent.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} lacks columns that are described: {}",
        job.node.name,
        absent.join(", ")
    );
    let problem = Diagnostic::new(Code::InvalidConfig, message);
    job.warn(
        "JinjaLogWarning",
        properties.origin.place(problem, properties.origin.line),
    )
}

fn find<'a>(stored: &'a [Column], described: &ColumnProperties) -> Option<&'a Column> {
    let exact = stored.iter().find(|column| column.name == described.name);
    let in_any_case =
        |column: &&Column| column.name.to_lowercase() == described.name.to_lowercase();
    exact.or_else(|| {
        stored
            .iter()
            .find(in_any_case)
            .filter(|_| described.quote != Some(true))
    })
}
