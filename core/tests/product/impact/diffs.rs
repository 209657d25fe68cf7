//! `impact` with the data's differences from production.

use itertools::Itertools;
use serde_json::json;
use weirline::{ImpactOptions, ImpactResult, OpenOptions, Project, RunOptions};

use super::{against, commit, edit, shop};
use crate::sandbox::{PROFILE, Sandbox, rows, succeeded};

fn production(sandbox: &Sandbox) -> Project {
    let options = OpenOptions {
        target: Some("prod".to_owned()),
        ..sandbox.options()
    };
    Project::open(sandbox.path(), options).unwrap()
}

fn released() -> Sandbox {
    let sandbox = shop();
    let profile = format!("{PROFILE}    prod: {{type: duckdb, path: live.duckdb}}\n");
    sandbox.write("profiles.yml", profile);
    commit(&sandbox);
    succeeded(production(&sandbox).build(RunOptions::default()).unwrap());
    sandbox
}

fn diffed(sandbox: &Sandbox) -> (ImpactResult, Vec<String>) {
    let options = ImpactOptions {
        diff: true,
        ..against("main")
    };
    let result = sandbox.open().impact(options).unwrap();
    let lines = result.diffs.iter();
    let lines = lines.map(|it| format!("{}: {}", it.name, it.summary));
    let lines = lines.sorted().collect();
    (result, lines)
}

#[test]
fn only_what_is_affected_is_built_and_no_value_is_reported() {
    let sandbox = released();
    assert_eq!(diffed(&sandbox).1, [""; 0]);
    edit(&sandbox, "models/totals.sql", "'paid'", "'open'");
    sandbox.write("models/fresh.sql", "select 1 as id");
    let (result, lines) = diffed(&sandbox);
    assert_eq!(
        lines,
        [
            "fresh: production does not have it",
            "totals: 1 row only in production, 1 row only in this change"
        ]
    );
    assert!(result.success);
    assert!(result.markdown.contains("#### Data against production"));
    let mut diffs = result.diffs.iter().flat_map(|it| &it.diff);
    assert!(diffs.all(|it| it.samples.is_empty()));
    let kept = rows(&production(&sandbox), "select total from totals");
    assert_eq!(kept, json!([[2.5]]));
}

#[test]
fn a_model_that_fails_to_build_fails_the_call() {
    let sandbox = released();
    edit(&sandbox, "macros/major.sql", "/ 100", "/ nothing(100)");
    let (result, lines) = diffed(&sandbox);
    assert!(!result.success);
    assert_eq!(
        lines,
        [
            "everything: it was skipped",
            "staged: it failed to build",
            "totals: it was skipped"
        ]
    );
}
