//! Selectors for every kind of node and for what has changed, with dbt 1.11's answers.

use serde_json::json;
use weirline::{Code, ListOptions, ParseOptions, Project};

use super::{edit, mill, mill_after_dbt, production};
use crate::selection::names;

/// Reads flags as in `-s a b --state prod`.
fn options(flags: &str) -> ListOptions {
    let mut options = json!({});
    let flags = format!(" {flags}").replace(" -s ", " --select ");
    for flag in flags.split(" --").skip(1) {
        let (name, value) = flag.split_once(' ').unwrap();
        options[name.replace('-', "_")] = value.trim().into();
    }
    serde_json::from_value(options).unwrap()
}

#[track_caller]
fn check(project: &Project, case: &str) {
    let (flags, expected) = case.split_once("=>").unwrap();
    let found = names(project, options(flags)).join(" ");
    assert_eq!(found, expected.trim(), "{flags}");
}

fn cases(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.starts_with('#'))
}

#[test]
fn methods_modes_and_named_selectors_choose_what_dbt_chooses() {
    let mill = mill();
    let project = mill.open();
    cases(include_str!("selectors.txt")).for_each(|case| check(&project, case));
}

#[test]
fn each_edit_modifies_what_it_does_in_dbt_whichever_tool_wrote_the_state() {
    let mill = mill_after_dbt();
    let recording = ParseOptions {
        write_artifacts: true,
        ..ParseOptions::default()
    };
    production(&mill).parse(recording).unwrap();
    for story in include_str!("edits.txt").split("\n\n").skip(1) {
        let mut lines = story.lines();
        let [path, old, new]: [String; 3] = serde_json::from_str(lines.next().unwrap()).unwrap();
        let original = mill.read(&path);
        edit(&mill, &path, &old, &new);
        let project = mill.open();
        for case in lines {
            for state in ["dbt", "prod"] {
                let flags = format!("--state {state} --indirect-selection empty");
                check(&project, &format!("{flags} -s {case}"));
            }
        }
        mill.write(&path, original);
    }
}

#[test]
fn the_default_selector_and_the_projects_mode_yield_to_the_call() {
    let mill = mill();
    edit(
        &mill,
        "selectors.yml",
        "name: short",
        "name: short\n    default: true",
    );
    edit(
        &mill,
        "dbt_project.yml",
        "models:",
        "flags: {indirect_selection: cautious}\nmodels:",
    );
    let project = mill.open();
    assert!(!names(&project, ListOptions::default()).contains(&"ledger".into()));
    check(&project, "-s costs => costs");
    check(
        &project,
        "-s costs --indirect-selection eager => costs costs_are_weighed",
    );
}

#[test]
fn a_broken_selector_or_state_is_named() {
    let mill = mill();
    let selectors = "selectors:
  - {name: round, definition: 'selector:round'}
  - {name: odd, definition: {union: costs}}";
    mill.write("selectors.yml", selectors);
    mill.write("cut/manifest.json", "{\"nodes\":");
    mill.write("other/manifest.json", "{}");
    let project = mill.open();
    for (flags, code, expected) in [
        (
            "--selector rounds",
            Code::InvalidSelector,
            "did you mean 'round'?",
        ),
        ("--selector round", Code::InvalidSelector, "uses itself"),
        ("--selector odd", Code::InvalidSelector, "selectors.yml:3"),
        (
            "-s state:modifed",
            Code::InvalidSelector,
            "did you mean 'modified'?",
        ),
        ("-s result:error", Code::InvalidOption, "--state"),
        ("-s state:new --state absent", Code::Io, "absent"),
        (
            "-s state:new --state cut",
            Code::InvalidOption,
            "cannot serve as state",
        ),
        (
            "-s state:new --state other",
            Code::InvalidOption,
            "schema version",
        ),
    ] {
        let error = project.ls(options(flags)).unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_masked_password_is_no_change() {
    let mill = mill();
    let url = "'postgres://app:hunter2@db/shop'";
    let linked = format!("{{{{ config(pre_hook=\"attach {url}\") }}}} select {{{{ link() }}}}");
    mill.write("models/linked.sql", linked);
    let link = format!("{{% macro link() %}}{url}{{% endmacro %}}");
    mill.write("macros/link.sql", link);
    let recording = ParseOptions {
        write_artifacts: true,
        ..ParseOptions::default()
    };
    production(&mill).parse(recording).unwrap();
    check(&mill.open(), "--state prod -s state:modified =>");
    edit(&mill, "models/linked.sql", "hunter2", "hunter3");
    check(&mill.open(), "--state prod -s state:modified => linked");
}
