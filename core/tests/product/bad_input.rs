//! What a user reads when something is wrong.
//!
//! Each file in tests/fixtures/errors is a project: `--- path` starts one of its files. Its
//! snapshot is the error of loading it or, if it loads, its warnings and the errors of building it.

use std::fs;
use std::path::Path;

use weirline::{ParseOptions, RunOptions};

use crate::sandbox::Sandbox;

fn complaints(case: &str) -> String {
    let files: Vec<(&str, &str)> = case
        .split("--- ")
        .skip(1)
        .map(|file| file.split_once('\n').unwrap())
        .collect();
    let sandbox = Sandbox::new(&files);
    let project = match sandbox.try_open() {
        Ok(project) => project,
        Err(error) => return error.to_string(),
    };
    let warnings = project.parse(ParseOptions::default()).unwrap().warnings;
    let mut results = project.build(RunOptions::default()).unwrap().results;
    results.sort_by(|a, b| a.id.cmp(&b.id));
    let errors = results
        .iter()
        .filter_map(|result| Some(result.error.as_ref()?.to_string()));
    let all: Vec<String> = warnings
        .iter()
        .map(|warning| warning.render_warning(false))
        .chain(errors)
        .collect();
    all.join("\n\n")
}

#[test]
fn each_mistake_gets_a_place_and_a_hint() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/errors");
    let files = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|ending| ending == "txt"))
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        let name = case.file_stem().unwrap().to_str().unwrap();
        let text = complaints(&fs::read_to_string(&case).unwrap());
        assert!(!text.is_empty(), "{name} gives no error");
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}
