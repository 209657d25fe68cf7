//! The last lines of a run.

use super::console::Console;
use super::progress::{STATUSES, label, style};
use crate::manifest::ResourceType;
use crate::run::{RunResult, Status};

/// How many failed nodes it names.
const NAMED_FAILURES: usize = 10;

pub(super) fn summary(run: &RunResult, verb: &str, console: &Console) -> String {
    let tally = |(status, _, word): (Status, &str, &str)| {
        let count = run.results.iter().filter(|it| it.status == status).count();
        let word = match (status, verb) {
            (Status::Success, "sync") => "synced",
            _ => word,
        };
        (count > 0).then(|| console.paint(style(status), &format!("{count} {word}")))
    };
    let tallies: Vec<String> = STATUSES.into_iter().filter_map(tally).collect();
    let verdict = match (run.cancelled, run.success) {
        (true, _) => "Cancelled after",
        _ if tallies.is_empty() => return format!("Nothing to do: {}", why_idle(verb)),
        (_, true) => "Done in",
        _ => "Failed after",
    };
    let mut lines = vec![format!(
        "{verdict} {:.2}s: {}",
        run.seconds,
        tallies.join(", ")
    )];
    let failed = Vec::from_iter(run.results.iter().filter(|it| it.status.is_failure()));
    for result in failed.iter().take(NAMED_FAILURES) {
        let kind = result.resource_type.name();
        lines.push(format!("  {kind} {}", label(&result.id, &result.name)));
    }
    if failed.len() > NAMED_FAILURES {
        lines.push(format!("  and {} more", failed.len() - NAMED_FAILURES));
    }
    let mut tests = failed
        .iter()
        .filter(|it| it.resource_type == ResourceType::Test);
    if let Some(test) = tests.find(|it| it.status == Status::Fail) {
        lines.push(format!("See its rows with: weirline show -s {}", test.name));
    }
    lines.join("\n")
}

fn why_idle(verb: &str) -> &'static str {
    match verb {
        "run" => "no model is selected; `build` also takes seeds, snapshots and tests",
        "seed" => "no seed is selected",
        "snapshot" => "no snapshot is selected",
        "test" => "no test is selected",
        "retry" => "no node failed or was skipped last time",
        "sync" => "no selected model has the config `online`",
        _ => "no node of that kind is selected",
    }
}
