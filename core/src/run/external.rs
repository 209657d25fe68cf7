//! Writes a model's rows to files, and makes a view of them.

use serde_json::Value as Json;

use super::job::{Done, Job};
use super::{build, contract};
use crate::diagnostic::Result;
use crate::manifest::Settings;
use crate::warehouse::RelationKind;

/// The query runs to its end before any file is touched.
pub(super) fn run(job: &Job<'_>, replaces: Option<RelationKind>) -> Result<Done> {
    let (session, dialect) = (job.session, job.session.dialect());
    let config = rendered_config(job)?;
    contract::check(job)?;
    let staged = build::stage(job)?;
    let query = format!("select * from {staged}");
    let plan = session
        .with(|connection| dialect.external(connection, job.destination, &config, &query))?;
    let rows = session.execute(&plan.write)?;
    build::drop_table(job, &staged)?;
    let view = build::place_to_build(job, replaces);
    session.execute(&dialect.create_view_as(&view, &plan.read))?;
    build::publish(job, (&view, RelationKind::View), replaces)?;
    Ok(Done::built("external", rows))
}

fn rendered_config(job: &Job<'_>) -> Result<Settings> {
    let mut config = job.node.config.explicit_values().clone();
    for (key, value) in &mut config {
        match (key.as_str(), value) {
            ("location" | "format" | "delimiter", value) => render(job, value)?,
            ("options", Json::Object(options)) => {
                options
                    .values_mut()
                    .try_for_each(|value| render(job, value))?;
            }
            _ => {}
        }
    }
    Ok(config)
}

fn render(job: &Job<'_>, value: &mut Json) -> Result<()> {
    if let Json::String(text) = value
        && text.contains('{')
    {
        *text = job.renderer.render(text)?;
    }
    Ok(())
}
