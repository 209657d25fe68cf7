//! Selectors choose the nodes that they choose in dbt.

use std::path::{Path, PathBuf};

use weirline::{
    Code, CompileOptions, Event, ListOptions, Listener, OpenOptions, Project, ResourceType,
    Selectors,
};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/selection/shop")
}

fn shop() -> Project {
    let options = OpenOptions {
        profiles_dir: Some(folder()),
        ..OpenOptions::default()
    };
    Project::open(folder(), options).unwrap()
}

fn selecting(select: &str) -> ListOptions {
    ListOptions {
        select: select.into(),
        ..ListOptions::default()
    }
}

/// Sorted, and with a source's name and a model's version, as dbt lists them.
pub(crate) fn names(project: &Project, options: ListOptions) -> Vec<String> {
    let name = |node: weirline::Node| match node.resource_type {
        ResourceType::Source | ResourceType::Model => {
            node.id.splitn(3, '.').last().unwrap().to_owned()
        }
        _ => node.name,
    };
    let mut names: Vec<String> = project.ls(options).unwrap().into_iter().map(name).collect();
    names.sort();
    names
}

#[test]
fn selectors_choose_what_dbt_chooses() {
    let project = shop();
    for case in include_str!("selection/cases.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        let (selectors, expected) = case.split_once("=>").unwrap();
        let (select, exclude) = selectors.split_once("--exclude").unwrap_or((selectors, ""));
        let words = |text: &str| {
            text.split_whitespace()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let options = ListOptions {
            select: match select.trim() {
                "" => Selectors::Unset,
                _ => words(select).into(),
            },
            exclude: words(exclude).into(),
            ..ListOptions::default()
        };
        assert_eq!(names(&project, options), words(expected), "{selectors}");
    }
}

#[test]
fn a_path_may_be_absolute_or_lead_into_a_package() {
    let project = shop();
    let absolute = folder().join("models/../seeds");
    assert_eq!(
        names(&project, selecting(absolute.to_str().unwrap())),
        ["people"]
    );
    assert_eq!(
        names(&project, selecting("installed/audit/models/own")),
        ["audit_summary"]
    );
    assert!(names(&project, selecting("/elsewhere/seeds ../seeds path:")).is_empty());
}

#[test]
fn a_path_finds_an_unsaved_file() {
    let options = CompileOptions {
        select: "models/drafts".into(),
        files: [("models/drafts/idea.sql".into(), "select {{ 1 + 1 }}".into())].into(),
        ..CompileOptions::default()
    };
    let compiled = shop().compile(options).unwrap();
    assert_eq!(
        compiled.iter().map(|node| &node.sql).collect::<Vec<_>>(),
        ["select 2"]
    );
}

#[test]
fn a_selector_that_matches_nothing_warns_and_selects_nothing() {
    let project = shop();
    for (select, hint) in [
        ("+ordres", Some("did you mean 'orders'?")),
        ("orders,tag:dayly", Some("did you mean 'daily'?")),
        ("source:raw.order", Some("did you mean 'raw.orders'?")),
        ("models/mart", Some("did you mean 'models/marts'?")),
        ("retired", Some("'retired' is disabled")),
        ("people,calendar", None),
        ("", None),
        ("+", None),
        ("[", None),
    ] {
        let (sender, heard) = std::sync::mpsc::channel();
        let on_event = Listener::new(move |event| {
            if let Event::Warning { diagnostic } = event {
                sender.send(diagnostic.hint.clone()).unwrap();
            }
        });
        let options = ListOptions {
            on_event: Some(on_event),
            ..selecting(select)
        };
        assert!(names(&project, options).is_empty(), "{select}");
        assert_eq!(
            heard.try_iter().collect::<Vec<_>>(),
            [hint.map(String::from)],
            "{select}"
        );
    }
}

#[test]
fn a_selector_that_cannot_be_read_is_an_error_with_a_hint() {
    let project = shop();
    for (select, code, hint) in [
        ("tags:daily", Code::InvalidSelector, "did you mean 'tag'?"),
        (
            "resource_type:modle",
            Code::InvalidSelector,
            "did you mean 'model'?",
        ),
        ("test_type:single", Code::InvalidSelector, "singular"),
        ("@orders+", Code::InvalidSelector, "drop the '+'"),
        (
            "source:a.b.c.d",
            Code::InvalidSelector,
            "package.source.table",
        ),
        (
            "config:table",
            Code::InvalidSelector,
            "config.materialized:table",
        ),
        ("state:modified", Code::InvalidOption, "--state"),
    ] {
        let error = project.ls(selecting(select)).unwrap_err();
        assert_eq!(error.code(), code, "{select}");
        assert!(error.to_string().contains(hint), "{error}");
    }
}

#[test]
fn an_empty_list_selects_nothing_and_excludes_nothing() {
    let project = shop();
    let listed = |options| names(&project, serde_json::from_str(options).unwrap());
    assert_eq!(listed(r#"{"select": []}"#), [""; 0]);
    assert_eq!(listed(r#"{"exclude": []}"#), listed("{}"));
    assert!(listed("{}").contains(&"orders".to_owned()));
}
