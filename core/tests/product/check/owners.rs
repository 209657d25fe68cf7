//! Who answers for a model.

use weirline::{CheckOptions, Project};

use super::check;
use crate::sandbox::{PROFILE, PROJECT, Sandbox, model};

const EVERY_MODEL: &str = "check: {model_description: info}";

#[test]
fn the_group_comes_before_meta_and_meta_before_codeowners() {
    let groups = "groups: [{name: money, owner: {name: Finance, email: finance@example.com}}]";
    let sandbox = Sandbox::new(&[
        ("weirline.yml", EVERY_MODEL),
        ("CODEOWNERS", "* @everyone"),
        ("models/groups.yml", groups),
        (
            "models/a.sql",
            &model("group='money', meta={'owner': 'Risk'}", "select 1 as x"),
        ),
        (
            "models/b.sql",
            &model(
                "meta={'owner': ['Risk', {'email': 'r@example.com'}]}",
                "select 1 as x",
            ),
        ),
        (
            "models/c.sql",
            &model("meta={'owner': ''}", "select 1 as x"),
        ),
    ]);
    let owners = Vec::from_iter(check(&sandbox).findings.into_iter().flat_map(|it| it.owner));
    assert_eq!(
        owners,
        [
            "Finance <finance@example.com>",
            "Risk, r@example.com",
            "@everyone"
        ]
    );
}

/// The owner of `dbt/models/my marts/m.sql` under each text of the file at `place`.
fn assert_owners(place: &str, cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new(&[
        (".git/HEAD", ""),
        ("dbt/dbt_project.yml", PROJECT),
        ("dbt/profiles.yml", PROFILE),
        ("dbt/weirline.yml", EVERY_MODEL),
        ("dbt/models/my marts/m.sql", "select 1 as x"),
    ]);
    let project = Project::open(sandbox.path().join("dbt"), sandbox.options()).unwrap();
    for (text, expected) in cases {
        sandbox.write(place, text);
        let result = project.check(CheckOptions::default()).unwrap();
        assert_eq!(
            result.findings[0].owner.as_deref().unwrap_or(""),
            *expected,
            "{text}"
        );
    }
}

#[test]
fn githubs_codeowners_takes_the_last_match_from_the_repositorys_root() {
    assert_owners(
        ".github/CODEOWNERS",
        &[
            ("* @a\n*.sql @b c@example.com # not @d", "@b, c@example.com"),
            ("\u{feff}/dbt/ @a\r\n/models/ @b\r\n# * @c\r\n", "@a"),
            ("models/ @a", "@a"),
            ("**/models @a", "@a"),
            ("dbt/models/* @a", ""),
            ("models/my\\ marts/ @a", ""),
            ("/dbt/models/my\\ marts @a", "@a"),
            ("* @a\n/dbt/models", ""),
            ("* @a\n!m.sql\n/DBT/ @b\n[a-", "@a"),
        ],
    );
}

#[test]
fn gitlabs_codeowners_takes_the_last_match_of_each_section() {
    assert_owners(
        ".gitlab/CODEOWNERS",
        &[
            ("* @a\n[Data][2] @b\n*.sql\n^[Docs] @c\n*.md", "@a, @b"),
            (
                "[Data] @a\n*.sql\n[Other]\ndbt/ @@maintainer\n[DATA]\nm.sql @c",
                "@c, @@maintainer",
            ),
            ("models/my\\ marts/ @a # and @b", "@a, @b"),
            ("* @a\n!m.sql\n*.sql @b\n[Data]\n*.sql @c", "@c"),
            ("/dbt/models @a", ""),
        ],
    );
    assert_owners(
        "CODEOWNERS",
        &[("[Data] @a\n/dbt/", "@a"), ("/dbt @a", "@a")],
    );
}
