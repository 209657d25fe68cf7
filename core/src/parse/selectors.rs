//! selectors.yml.

use std::sync::Arc;

use serde_json::Value as Json;

use super::Problems;
use super::disk::Disk;
use super::macros::defined_twice;
use super::reader::Reader;
use crate::context::Base;
use crate::diagnostic::Code;
use crate::manifest::Origin;
use crate::yaml::Yaml;

const FILE: &str = "selectors.yml";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct NamedSelector {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) default: bool,
    /// Rendered, and not yet checked.
    pub(crate) definition: Json,
    pub(crate) origin: Origin,
}

impl NamedSelector {
    /// Its entry in manifest.json.
    pub(super) fn record(&self) -> (String, Json) {
        let record = serde_json::json!({
            "name": self.name,
            "description": self.description,
            "default": self.default,
            "definition": self.definition,
        });
        (self.name.clone(), record)
    }
}

/// `project` is the root's dbt_project.yml.
pub(super) fn read(
    disk: &mut Disk,
    base: &Arc<Base>,
    project: &Origin,
    problems: &mut Problems,
) -> Vec<NamedSelector> {
    let Some((origin, document)) = problems.keep(disk.beside(project, FILE)).flatten() else {
        return Vec::new();
    };
    let mut reader = Reader {
        origin: &origin,
        base: Arc::clone(base),
        code: Code::InvalidSelector,
        problems,
    };
    let mut selectors = Vec::new();
    for entry in reader.list(&document, "selectors") {
        if let Some(selector) = selector(&mut reader, entry) {
            check_against(&mut reader, &selector, &selectors);
            selectors.push(selector);
        }
    }
    selectors
}

fn selector(reader: &mut Reader<'_>, entry: &Yaml) -> Option<NamedSelector> {
    let name = reader.name(entry, "selectors")?;
    let Some(definition) = entry.get("definition") else {
        let message = format!("the selector '{name}' has no definition");
        reader.error(entry.line, message, "for example: definition: tag:nightly");
        return None;
    };
    Some(NamedSelector {
        name,
        description: reader.text(entry, "description"),
        default: reader.flag(entry, "default").unwrap_or(false),
        definition: reader.json(definition),
        origin: reader.origin.at_line(entry.line),
    })
}

fn check_against(reader: &mut Reader<'_>, selector: &NamedSelector, earlier: &[NamedSelector]) {
    for other in earlier {
        if other.name == selector.name {
            let problem = defined_twice("selector", &other.name, &selector.origin, &other.origin);
            reader.problems.errors.push(problem);
        } else if other.default && selector.default {
            let message = format!(
                "both '{}' and '{}' are the default",
                other.name, selector.name
            );
            reader.error(
                selector.origin.line,
                message,
                "keep `default: true` on one selector",
            );
        }
    }
}
