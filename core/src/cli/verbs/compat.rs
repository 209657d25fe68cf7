//! `compat`, as a report that stays short however large the project is.

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::console::Console;
use crate::cli::progress::style;
use crate::cli::session::{Session, call_options};
use crate::compat::{CompatResult, Finding, FindingKind};
use crate::diagnostic::{Result, counted};
use crate::project::CompatOptions;
use crate::run::Status;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline compat
  dbt compile && weirline compat --state target";

/// How many subjects of a finding are named, and how many findings of a kind are shown.
const NAMED: usize = 3;
const SHOWN: usize = 20;

pub(super) fn compat(flags: Select, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags)?;
    let call = session.call(false)?;
    let result = call.end(
        call.project
            .compat(call_options!(call, selection, CompatOptions {})),
    )?;
    let console = &session.console;
    if !console.is_json() {
        for findings in result.findings.chunk_by(|a, b| a.kind == b.kind) {
            console.lines(findings.iter().take(SHOWN).map(|it| paragraph(it, console)));
            console.lines(rest(findings.len(), SHOWN).map(|line| line + " of that kind\n"));
        }
        console.lines([verdict(&result, selection.state.is_some())]);
    }
    console.document(&result);
    Ok(Exit::after(result.success, false))
}

fn paragraph(finding: &Finding, console: &Console) -> String {
    let (status, word) = match finding.kind {
        FindingKind::Blocked => (Status::Error, "blocked"),
        FindingKind::Graph | FindingKind::Sql => (Status::Fail, "differs"),
        FindingKind::Behaviour => (Status::Warn, "behaves differently"),
        FindingKind::NotCompared => (Status::Skipped, "not compared"),
    };
    let mut text = format!(
        "{}: {}\n",
        console.paint(style(status), word),
        finding.summary
    );
    for subject in finding.subjects.iter().take(NAMED) {
        text += &format!("  {subject}\n");
        let detail = finding.details.get(subject).into_iter();
        text.extend(
            detail
                .flat_map(|it| it.lines())
                .map(|line| format!("    {line}\n")),
        );
    }
    text.extend(rest(finding.subjects.len(), NAMED).map(|line| format!("  {line}\n")));
    text
}

fn rest(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("and {} more", count - shown))
}

fn verdict(result: &CompatResult, has_state: bool) -> String {
    let nodes = counted(result.nodes, "node");
    let compared = match has_state {
        true => format!("compared the SQL of {} with dbt's", result.compared),
        false => "compared nothing: give the folder of dbt's manifest.json with --state".to_owned(),
    };
    let outcome = match result.success {
        true => "Nothing blocks or differs",
        false => "Something blocks or differs; --format json lists every node",
    };
    format!("Looked at {nodes}, and {compared}.\n{outcome}.")
}
