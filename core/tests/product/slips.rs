//! Small slips get a warning or a tip, where they would otherwise pass in silence.

use weirline::{ListOptions, RetryOptions, RunOptions};

use crate::sandbox::{PROJECT, Sandbox, selecting};

/// The hint of each warning of a load.
fn hints(files: &[(&str, &str)]) -> Vec<String> {
    let strict = ListOptions {
        warn_error: Some(true),
        ..ListOptions::default()
    };
    let error = Sandbox::new(files).open().ls(strict).err();
    let problems = error.into_iter().flatten();
    problems.map(|it| it.hint.unwrap()).collect()
}

#[test]
fn a_misspelt_key_gets_one_warning_that_names_the_right_one() {
    let (in_folder, section) = (
        format!("{PROJECT}models: {{shop: {{+materialised: table}}}}"),
        format!("{PROJECT}model: {{}}"),
    );
    for (path, text, meant) in [
        ("models/a.sql", "{{ config(uniquekey='a') }}", "unique_key"),
        ("dbt_project.yml", &in_folder, "materialized"),
        ("dbt_project.yml", &section, "models"),
        ("models/p.yml", "model: [{name: b}]", "models"),
        ("models/p.yml", "models: [{name: b, colums: []}]", "columns"),
        (
            "models/p.yml",
            "models: [{name: b, columns: [{name: id, test: [unique]}]}]",
            "tests",
        ),
    ] {
        let files = [("models/b.sql", "1"), ("models/c.sql", "2"), (path, text)];
        assert_eq!(hints(&files), [format!("did you mean '{meant}'?")]);
    }
}

#[test]
fn the_configs_of_packages_and_adapters_pass_in_silence() {
    let config = "{{ config(owner='a', partitioned_by='b', labels={}, lookback=2, sort='c') }}";
    let properties = "version: 2\nmodels: [{name: a, meta: {}, latest_version: null}]";
    assert!(hints(&[("models/a.sql", config), ("models/p.yml", properties)]).is_empty());
}

#[test]
fn settings_under_another_ending_are_an_error() {
    let sandbox = Sandbox::new(&[("weirline.yaml", "check: {owner: error}")]);
    let error = sandbox.try_open().unwrap_err();
    assert_eq!(
        error.diagnostics()[0].hint.as_deref(),
        Some("rename it to weirline.yml")
    );
}

#[test]
fn retry_refuses_a_record_that_is_older_than_the_last_run() {
    let sandbox = Sandbox::new(&[("models/a.sql", "select 1"), ("models/b.sql", "select no")]);
    let project = sandbox.open();
    let recorded = |select| RunOptions {
        write_artifacts: true,
        ..selecting(select)
    };
    assert!(project.run(recorded("a")).unwrap().success);
    assert!(!project.run(selecting("b")).unwrap().success);
    let error = project.retry(RetryOptions::default()).unwrap_err();
    assert!(error.to_string().contains("wrote no run_results.json"));

    project.run(recorded("b")).unwrap();
    assert!(!project.retry(RetryOptions::default()).unwrap().success);
}
