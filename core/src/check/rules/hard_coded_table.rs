//! A table of the project is named without `ref` or `source`, so it may be read before it is built.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::check::is_model;
use crate::manifest::{Kind, Node};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Warn),
    applies: |node| is_model(node) || matches!(node.kind, Kind::SingularTest),
    ..Rule::new("hard_coded_table", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let Some(statement) = it.statement() else {
        return Vec::new();
    };
    let manifest = it.survey.manifest;
    let inputs = statement.query.inputs().iter().enumerate();
    let faults = inputs.filter_map(|(position, input)| {
        let named = statement.input(position)?;
        if named == it.index || manifest.parents[it.index].contains(&named) {
            return None;
        }
        let (named, written) = (&manifest.nodes[named], input.name.join("."));
        let message =
            format!("the table {written} is written out, so the graph lacks this dependency");
        let fault = it.fault(message, format!("write {}", call_of(named)));
        let line = statement.line(it.node, input.reads.first()?.line);
        Some(fault.about(named.id.as_str()).on_line(line))
    });
    faults.collect()
}

pub(super) fn call_of(node: &Node) -> String {
    match &node.kind {
        Kind::Source(source) => format!(
            "{{{{ source('{}', '{}') }}}}",
            source.source_name, node.name
        ),
        _ => format!("{{{{ ref('{}') }}}}", node.name),
    }
}
