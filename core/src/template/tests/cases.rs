//! Runs the cases whose results were taken from dbt's own Jinja.

use serde::Deserialize;

use super::{globals_of, model, on_large_stack};
use crate::diagnostic::{Code, Result};
use crate::template::{Engine, Undefined, repr};

pub(super) const CASES: &str = include_str!("../../../../tests/fixtures/jinja-cases.jsonl");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    macros: String,
    template: String,
    /// `parse`, or `native`, in which the output is the `repr()` of the value.
    phase: Option<String>,
    /// What dbt gives. Null means that it fails.
    output: Option<String>,
    differs: Option<Difference>,
}

/// A known difference from dbt.
#[derive(Deserialize)]
struct Difference {
    /// What weirline gives. Null means that it fails.
    output: Option<String>,
    why: String,
}

fn run(case: &Case) -> Result<String> {
    let globals = globals_of(&case.macros, &[])?;
    let (engine, source) = (Engine::new(), model(&case.template));
    match case.phase.as_deref() {
        None => engine.render(source, &globals, Undefined::Strict),
        Some("parse") => engine.render(source, &globals, Undefined::Lenient),
        Some("native") => Ok(repr(&engine.render_native(
            source,
            &globals,
            Undefined::Strict,
        )?)),
        Some(other) => panic!("there is no phase {other}"),
    }
}

fn mismatch(line: &str) -> Option<String> {
    let case: Case = serde_json::from_str(line).unwrap();
    let expected = match &case.differs {
        Some(difference) => {
            assert_ne!(difference.output, case.output, "{}", difference.why);
            &difference.output
        }
        None => &case.output,
    };
    match (run(&case), expected) {
        (Ok(output), Some(expected)) if output == *expected => None,
        (Err(error), None) if error.code() != Code::Internal => None,
        (Ok(output), _) => Some(format!("{line}\n    gave {output:?}")),
        (Err(error), _) => Some(format!(
            "{line}\n    failed: {}",
            error.diagnostics()[0].message
        )),
    }
}

#[test]
fn templates_render_as_in_dbt() {
    let mismatches: Vec<String> = on_large_stack(|| CASES.lines().filter_map(mismatch).collect());
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}
