//! Reads weirline.yml.

use std::sync::Arc;

use super::Problems;
use super::disk::Disk;
use super::reader::Reader;
use crate::context::Base;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Origin, Policy};
use crate::yaml::{Yaml, YamlValue};

const FILE: &str = "weirline.yml";

/// `project` is the root's dbt_project.yml.
pub(super) fn read(
    disk: &mut Disk,
    base: &Arc<Base>,
    project: &Origin,
    problems: &mut Problems,
) -> Policy {
    let Some((origin, document)) = problems.keep(disk.beside(project, FILE)).flatten() else {
        return Policy::default();
    };
    let reader = &mut Reader {
        origin: &origin,
        base: Arc::clone(base),
        code: Code::InvalidProject,
        problems,
    };
    check_keys(
        reader,
        &document,
        &[
            "state_schema",
            "production_target",
            "max_rebuild_rows",
            "lookml",
            "check",
        ],
    );
    Policy {
        check: document.get("check").map(|it| (origin.clone(), it.clone())),
        lookml: reader.text(&document, "lookml"),
        state_schema: reader.text(&document, "state_schema"),
        production_target: reader.text(&document, "production_target"),
        max_rebuild_rows: whole_number(reader, &document, "max_rebuild_rows"),
    }
}

/// A misspelt setting would be ignored, and some of them guard data.
pub(super) fn check_keys(reader: &mut Reader<'_>, section: &Yaml, known: &[&str]) {
    let listed = format!("the settings here are: {}", known.join(", "));
    if !matches!(section.value, YamlValue::Map(_) | YamlValue::Null) {
        let message = format!("this must be a mapping, and is {}", section.kind());
        reader.error(section.line, message, &listed);
    }
    let entries = section.entries().iter();
    for entry in entries.filter(|it| !known.contains(&it.key.as_str())) {
        let problem = Diagnostic::new(reader.code, format!("there is no setting '{}'", entry.key));
        let problem = problem.with_near_match(&entry.key, known.iter().copied(), &listed);
        reader
            .problems
            .errors
            .push(reader.origin.place(problem, entry.line));
    }
}

fn whole_number(reader: &mut Reader<'_>, parent: &Yaml, key: &str) -> Option<u64> {
    let (line, text) = (parent.get(key)?.line, reader.text(parent, key)?);
    let number = text.parse().ok();
    if number.is_none() {
        let message = format!("'{key}' must be a whole number, and is '{text}'");
        reader.error(line, message, format!("for example: {key}: 50000000"));
    }
    number
}
