//! Reads the cases in `cases.jsonl`, whose values are those of PyYAML's safe loader.

use proptest::prelude::*;
use serde_json::Value as Json;

use super::{Yaml, parse};
use crate::diagnostic::{Code, Diagnostic};

fn problem(text: &str) -> Diagnostic {
    parse("a.yml", text).unwrap_err().diagnostics()[0].clone()
}

#[test]
fn values_are_those_that_dbt_reads() {
    for line in include_str!("cases.jsonl").lines() {
        let (text, expected): (String, Json) = serde_json::from_str(line).unwrap();
        let read = parse("a.yml", &text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        // As text, because maps compare equal in any order.
        assert_eq!(read.to_json().to_string(), expected.to_string(), "{text:?}");
        assert_eq!(Yaml::from_json(expected.clone(), 1).into_json(), expected);
    }
}

/// PyYAML 6.0.5 keeps only the last, which loses settings in silence.
#[test]
fn every_merge_key_of_a_mapping_counts() {
    let document = parse("a.yml", "<<: {x: 1, y: 2}\n<<: {y: 3}\n").unwrap();
    assert_eq!(document.into_json(), serde_json::json!({"x": 1, "y": 3}));
}

#[test]
fn values_know_their_lines() {
    let text = "# note\na: 1\nb:\n  - x\n  - y\nc: |\n  one\n  two\nd:\n\ne: >-\n  three\n";
    let document = parse("a.yml", text).unwrap();
    let entries = document.entries().iter();
    let lines: Vec<_> = entries.map(|e| (e.line, e.value.line)).collect();
    assert_eq!(lines, [(2, 2), (3, 4), (6, 7), (9, 9), (11, 12)]);
    assert_eq!(document.get("b").unwrap().items()[1].line, 5);
    assert_eq!(document.get("d"), None);
}

#[test]
fn mistakes_get_their_line_and_a_hint_that_fits() {
    for (text, line, hint) in [
        ("a:\n\tb: hunter2\n", 2, "spaces"),
        ("a: 1\nb: {{ env_var('hunter2') }}\n", 2, "Jinja"),
        ("a: {{ hunter2 }}_x\n", 1, "Jinja"),
        ("a:\n  - {% if hunter2 %}\n", 2, "Jinja"),
        ("a: note: hunter2\n", 1, "colon"),
        ("a:\n    b: 1\n  c: hunter2\n", 3, "indentation"),
        ("a: 1\n  b: hunter2\n", 2, "indentation"),
        ("a:\u{a0}hunter2\nb: 1\n", 2, "line 1 has a no-break space"),
        ("a: 1\nb:\u{a0}2\nc: 3\n", 2, "line 2 has a no-break space"),
        ("```yaml\na: hunter2\n```\n", 1, "backticks"),
        ("a: *hunter2\n", 1, "anchor"),
        ("a: !hunter2\n", 1, "`!`"),
        ("a: @hunter2\n", 1, "quotes"),
        ("a: \"hunter2\n", 1, "close the quote"),
        ("a: \"\\d hunter2\"\n", 1, "backslash"),
        ("a: &x [*x]\n", 1, "out of its anchor"),
        ("a:\n  <<: hunter2\n", 2, "alias of a mapping"),
        ("a: 1\n---\nb: 2\n", 2, "another file"),
    ] {
        let found = problem(text);
        assert_eq!((found.code, found.line), (Code::InvalidYaml, Some(line)));
        assert!(found.hint.as_ref().unwrap().contains(hint), "{found}");
        assert!(!found.message.contains("hunter2"), "{found}");
    }
}

#[test]
fn size_and_depth_are_bounded() {
    let chain = |count: usize, width: usize| -> String {
        let link = |n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(width));
        "a0: &a0 x\n".to_owned() + &(1..count).map(link).collect::<String>()
    };
    let (brackets, dashes) = ("[".repeat(100_000), "- ".repeat(100_000));
    for text in [chain(30, 9), chain(500, 1), brackets, dashes] {
        assert_eq!(problem(&text).code, Code::LimitExceeded);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn any_text_is_read_or_refused_with_a_line(text in r#"[-a0é:,.#&*!|>'"<\[\]{} \t\r\n]{0,24}"#) {
        if let Err(error) = parse("a.yml", &text) {
            prop_assert!(error.diagnostics()[0].line.is_some());
            prop_assert!(error.to_string().contains("a.yml"));
        }
    }
}
