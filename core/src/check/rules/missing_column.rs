//! A query or a test names a column that its tables do not have.

use itertools::Itertools;
use serde_json::Value as Json;

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::check::is_model;
use crate::manifest::{GenericTest, Kind, NodeIndex};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Error),
    applies: |node| is_model(node) || node.is_test(),
    ..Rule::new("missing_column", Look::Each(look))
};

const HINT: &str = "correct the name, or add the column to the model that should have it";

fn look(it: &Subject<'_>) -> Vec<Fault> {
    match &it.node.kind {
        Kind::GenericTest(test) => in_arguments(it, test).unwrap_or_default(),
        _ => in_query(it).unwrap_or_default(),
    }
}

fn in_query(it: &Subject<'_>) -> Option<Vec<Fault>> {
    let (survey, reading) = (it.survey, it.reading()?);
    let mut inputs = reading.inputs.iter();
    if reading.follows_warehouse || !inputs.all(|&input| survey.is_certain(input)) {
        return None;
    }
    let missing = reading.named.iter().filter(|mention| {
        let is_absent = |parent| survey.analysis.column(parent, &mention.name).is_none();
        mention.parent.is_none_or(is_absent)
    });
    let faults = missing.unique_by(|it| &it.name).map(|mention| {
        let message = format!(
            "{} reads the column '{}', which does not exist",
            it.node.name, mention.name
        );
        let hint = survey.column_hint(&mention.name, &reading.inputs, HINT);
        let line = survey.analysis.line_of(it.index, mention);
        it.fault(message, hint).about(&mention.name).on_line(line)
    });
    Some(faults.collect())
}

/// Only the arguments that are known to be columns.
fn in_arguments(it: &Subject<'_>, test: &GenericTest) -> Option<Vec<Fault>> {
    let (survey, manifest) = (it.survey, it.survey.manifest);
    let subject = manifest.resolve(&test.subject, it.node.package())?;
    let mut named: Vec<(NodeIndex, &str)> = Vec::new();
    let argument = |name: &str| test.arguments.get(name);
    let listed = argument("combination_of_columns").and_then(Json::as_array);
    let own = argument("column_name").filter(|_| reads_its_column(test));
    let own = own.into_iter().chain(listed.into_iter().flatten());
    named.extend(own.filter_map(|column| Some((subject, column.as_str()?))));
    if test.name == "relationships" {
        let mut parents = manifest.parents[it.index].iter().copied();
        let other = parents.find(|&it| it != subject).unwrap_or(subject);
        named.extend(argument("field").and_then(|field| Some((other, field.as_str()?))));
    }
    named.retain(|(node, column)| survey.lacks(*node, column));
    let faults = named.into_iter().map(|(node, column)| {
        let (test, table) = (&test.name, &manifest.nodes[node].name);
        let message =
            format!("the test {test} reads the column '{column}', which {table} does not have");
        it.fault(message, survey.column_hint(column, &[node], HINT))
            .about(column)
    });
    Some(faults.collect())
}

/// Another test may be there to show that the column is gone.
fn reads_its_column(test: &GenericTest) -> bool {
    ["unique", "not_null", "accepted_values", "relationships"].contains(&test.name.as_str())
}
