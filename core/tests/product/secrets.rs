//! Passwords stay out of everything that leaves the engine.

use weirline::{CompileOptions, ListOptions, Project, RunOptions};

use crate::sandbox::{PROFILE, Sandbox, recorder};

const PASSWORD: &str = "hunter2-xyzzy";

#[track_caller]
fn assert_masked(text: &str) {
    assert!(
        !text.contains(PASSWORD) && !text.contains("xyzzy"),
        "{text}"
    );
}

#[test]
fn a_broken_profile_never_shows_its_password() {
    let lines = [
        "password: PASSWORD: x",
        "password PASSWORD",
        "pasword: [PASSWORD",
        "password: \"PASSWORD",
        "\tpassword: PASSWORD",
        "path: \"postgres://u:PASSWORD@h/{{ env_var('WEIRLINE_TEST_UNSET') }}\"",
        "attach: {path: 'host=h password=PASSWORD'}",
        "password: *PASSWORD",
        "password: !PASSWORD",
    ];
    for line in lines {
        let sandbox = Sandbox::new(&[(
            "profiles.yml",
            &format!(
                "{PROFILE}      {}\n      schema: s\n",
                line.replace("PASSWORD", PASSWORD)
            ),
        )]);
        assert_masked(&format!(
            "{:?}",
            Project::debug(sandbox.path(), sandbox.options())
        ));
        assert_masked(&format!("{:?}", sandbox.try_open()));
    }
}

#[test]
fn a_secret_that_a_template_reads_reaches_no_event_result_or_artifact() {
    let model = "{{ config(meta={'p': env_var('APP_PASSWORD')}) }}{{ print(env_var('APP_PASSWORD')) }} select '{{ env_var('APP_PASSWORD') }}'::int";
    let hook = format!(
        "{{{{ config(pre_hook=\"select error('postgres://app:{PASSWORD}2@db/x')\") }}}} select 1"
    );
    let sandbox = Sandbox::new(&[
        (
            "models/a.sql",
            &model.replace("select", "{{ config(materialized='table') }} select"),
        ),
        ("models/b.sql", &hook),
    ]);
    let mut options = sandbox.options();
    options.env.insert("APP_PASSWORD".into(), PASSWORD.into());
    let project = Project::open(sandbox.path(), options).unwrap();
    let (on_event, events) = recorder();
    let run = project
        .build(RunOptions {
            on_event,
            debug: true,
            write_artifacts: true,
            ..RunOptions::default()
        })
        .unwrap();

    assert!(
        run.results
            .iter()
            .all(|result| result.message.contains("*****")),
        "{run:#?}"
    );
    assert_masked(&format!("{run:?} {:?}", events.lock().unwrap()));
    assert_masked(&format!("{:?}", project.compile(CompileOptions::default())));
    assert_masked(&format!("{:?}", project.ls(ListOptions::default())));
    for artifact in [
        "manifest.json",
        "run_results.json",
        "compiled/shop/models/a.sql",
    ] {
        assert_masked(&sandbox.read(&format!("target/{artifact}")));
    }
}

#[test]
fn a_declared_secret_is_never_written_into_the_warehouse() {
    let model = "select '{{ env_var('DBT_ENV_SECRET_KEY') }}' as key";
    let sandbox = Sandbox::new(&[("models/a.sql", model)]);
    let mut options = sandbox.options();
    options
        .env
        .insert("DBT_ENV_SECRET_KEY".into(), PASSWORD.into());
    let refusal = Project::open(sandbox.path(), options).unwrap_err();
    assert!(refusal.to_string().contains("is a secret"), "{refusal}");
}

#[test]
fn a_var_that_only_describes_a_token_stays_in_compiled_sql() {
    for (name, expected) in [
        ("token_address", "0xabc"),
        ("shop__pass_through_list", "0xabc"),
        ("api_token", "*****"),
    ] {
        let sandbox = Sandbox::new(&[("models/a.sql", &format!("{{{{ var('{name}') }}}}"))]);
        let mut options = sandbox.options();
        options.vars.insert(name.into(), "0xabc".into());
        let project = Project::open(sandbox.path(), options).unwrap();
        let compiled = project.compile(CompileOptions::default()).unwrap();
        assert_eq!(compiled[0].sql, expected);
    }
}
