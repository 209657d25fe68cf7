//! `plan`, as a line for each model, seed and snapshot.

use indicatif::BinaryBytes;

use super::run::{self, Run};
use crate::cli::Exit;
use crate::cli::console::Console;
use crate::cli::progress::style;
use crate::cli::session::Session;
use crate::diagnostic::{Result, counted};
use crate::plan::Action;
use crate::project::RunOptions;
use crate::run::{ParentOrigin, PlannedNode, PlannedParent, Status};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline plan -s +account_balances
  weirline plan --now 2025-03-08T00:00:00Z --format json

Exit status: 1 if a node would fail.";

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Plan {
    #[command(flatten)]
    run: Run,
    /// Show the bytes that each node would read, from BigQuery's dry runs
    #[arg(long)]
    estimate: bool,
}

pub(super) fn plan(flags: Plan, session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = RunOptions {
        estimate: flags.estimate,
        ..run::options(&flags.run, &call, session)?
    };
    Ok(report(
        &call.end(call.project.plan(options))?,
        &session.console,
    ))
}

pub(super) fn report(planned: &[PlannedNode], console: &Console) -> Exit {
    let is_listed = |it: &&PlannedNode| it.decision.action != Action::Test;
    let listed = || planned.iter().filter(is_listed);
    if !console.is_json() {
        let width = listed()
            .map(|it| it.name.chars().count())
            .max()
            .unwrap_or(0);
        let is_foreign = |it: &PlannedParent| {
            matches!(it.origin, ParentOrigin::Production | ParentOrigin::State)
        };
        let is_mixed = listed().flat_map(|it| &it.parents).any(is_foreign);
        console.lines(listed().map(|node| {
            let parents = node.parents.iter().filter(|_| is_mixed).map(parent_line);
            line(node, width, console) + &parents.collect::<String>()
        }));
        planned
            .iter()
            .filter_map(|it| it.error.as_ref())
            .for_each(|it| console.problem(it));
    }
    let (nodes, tests) = (listed().count(), planned.len() - listed().count());
    let mut summary = format!(
        "Planned {} and {}, and changed nothing",
        counted(nodes, "node"),
        counted(tests, "test")
    );
    let estimates = planned.iter().filter_map(|it| it.estimated_bytes);
    if let Some(bytes) = estimates.reduce(u64::saturating_add) {
        summary += &format!(". Their queries would read {}", BinaryBytes(bytes));
    }
    if planned.iter().any(|it| it.provisional) {
        summary += ". A ? marks what may change once its parents are built";
    }
    console.note(summary);
    console.document(&planned);
    Exit::after(
        planned.iter().all(|it| it.decision.action != Action::Fail),
        false,
    )
}

fn parent_line(parent: &PlannedParent) -> String {
    let origin = match parent.origin {
        ParentOrigin::Built => "this run",
        ParentOrigin::Target => "this target",
        ParentOrigin::Production => "production",
        ParentOrigin::State => "the state",
    };
    let kind = if parent.id.starts_with("source.") {
        "the source "
    } else {
        ""
    };
    let (name, relation) = (&parent.name, &parent.relation);
    format!("\n{:8} reads {kind}{name} from {origin}: {relation}", "")
}

fn line(node: &PlannedNode, width: usize, console: &Console) -> String {
    let (word, status) = match node.decision.action {
        Action::Build => ("build", Status::Success),
        Action::Rebuild => ("rebuild", Status::Warn),
        Action::Increment => ("add", Status::Success),
        Action::ReplaceWindow => ("window", Status::Success),
        Action::ReplaceKeys => ("keys", Status::Success),
        Action::Test | Action::Nothing => ("nothing", Status::NoOp),
        Action::Fail => ("fail", Status::Error),
    };
    let word = format!("{word}{}", if node.provisional { "?" } else { "" });
    let word = console.paint(style(status), &format!("{word:<8}"));
    let mut text = format!("{word} {:width$}  {}", node.name, node.decision.reason);
    text.extend(
        node.estimated_bytes
            .map(|it| format!("; reads {}", BinaryBytes(it))),
    );
    text.extend(
        node.notes
            .iter()
            .map(|note| format!("\n{:8} note: {note}", "")),
    );
    text
}
