//! A model reads a table that is neither a model nor a source.

use super::hard_coded_table::call_of;
use super::{Fault, Look, Rule, Subject};
use crate::manifest::Target;

pub(super) const RULE: Rule = Rule::new("undeclared_table", Look::Each(look));

const SYSTEM_SCHEMAS: [&str; 2] = ["information_schema", "pg_catalog"];

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let Some(statement) = it.statement() else {
        return Vec::new();
    };
    let manifest = it.survey.manifest;
    let is_system = |part: &String| SYSTEM_SCHEMAS.contains(&&*part.to_lowercase());
    let inputs = statement.query.inputs().iter().enumerate();
    let faults = inputs.filter_map(|(position, input)| {
        if statement.input(position).is_some() || input.name.iter().any(is_system) {
            return None;
        }
        let written = input.name.join(".");
        let namesake = Target::named(&input.name.last()?.to_lowercase());
        let hint = match manifest.resolve(&namesake, it.node.package()) {
            Some(model) if model != it.index => {
                format!(
                    "write {}, or declare it as a source",
                    call_of(&manifest.nodes[model])
                )
            }
            _ => "declare it as a source, and read it with source()".to_owned(),
        };
        let message = format!("the table {written} is written out, and is no model or source");
        let line = statement.line(it.node, input.reads.first()?.line);
        Some(it.fault(message, hint).about(&written).on_line(line))
    });
    faults.collect()
}
