//! `lineage`, as trees.

use clap::Args;

use crate::cli::Exit;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::lineage::{LineageEntry, LineageResult, Usage};
use crate::manifest::ResourceType;
use crate::project::LineageOptions;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline lineage orders.amount
  weirline lineage shop.payments.cents --downstream
  weirline lineage --format json";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// model.column, source.table.column, or a model [default: every column]
    column: Option<String>,
    /// Show what is made of it, in place of where it comes from
    #[arg(long)]
    downstream: bool,
}

pub(super) fn lineage(flags: Flags, session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = call_options!(
        call,
        LineageOptions {
            column: flags.column,
            downstream: flags.downstream,
        }
    );
    let result = call.end(call.project.lineage(options))?;
    match session.console.is_json() {
        true => session.console.json(&result),
        false => session.console.lines(trees(&result)),
    }
    Ok(Exit::Success)
}

/// An entry that several paths reach is opened once.
fn trees(result: &LineageResult) -> Vec<String> {
    let mut is_opened = vec![false; result.entries.len()];
    let mut lines = Vec::new();
    let roots = (0..result.asked).rev();
    let mut pending = Vec::from_iter(roots.map(|it| (it, String::new(), String::new())));
    while let Some((index, lead, indent)) = pending.pop() {
        let entry = &result.entries[index];
        if std::mem::replace(&mut is_opened[index], true) && !entry.links.is_empty() {
            lines.push(format!("{lead}{} (see above)", title(entry)));
            continue;
        }
        let unknown = entry
            .unknown
            .as_ref()
            .map(|why| format!(" (unknown: {why})"));
        let outside = entry.outside.iter().map(|it| format!(" (from {it})"));
        let notes = String::from_iter(outside.chain(unknown));
        lines.push(format!("{lead}{}{notes}", title(entry)));
        for (position, link) in entry.links.iter().enumerate().rev() {
            let (branch, below) = match position + 1 == entry.links.len() {
                true => ("└─", "   "),
                false => ("├─", "│  "),
            };
            let lead = format!("{indent}{branch} {}: ", word(link.usage));
            pending.push((link.entry, lead, format!("{indent}{below}")));
        }
    }
    lines
}

fn title(
    LineageEntry {
        name,
        column,
        resource_type,
        ..
    }: &LineageEntry,
) -> String {
    match (column, resource_type) {
        (Some(column), _) => format!("{name}.{column}"),
        (None, ResourceType::Exposure) => name.clone(),
        (None, _) => format!("the rows of {name}"),
    }
}

fn word(usage: Usage) -> &'static str {
    match usage {
        Usage::Copy => "copy",
        Usage::Transformation => "transformation",
        Usage::Filter => "filter",
        Usage::Join => "join",
        Usage::Group => "group",
        Usage::Order => "order",
        Usage::Rows => "from",
        Usage::Exposure => "exposure",
        Usage::Unknown => "unknown",
    }
}
