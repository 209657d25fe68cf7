//! Every model has tests that show which columns tell its rows apart.

use super::{Fault, Look, Rule, Subject, Survey};
use crate::manifest::{ConstraintKind, GenericTest, NodeIndex};

pub(super) const RULE: Rule = Rule::new("primary_key", Look::Each(look));

/// The tests of packages that take several columns.
const COMPOUND: [&str; 2] = [
    "unique_combination_of_columns",
    "expect_compound_columns_to_be_unique",
];

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let (survey, name) = (it.survey, &it.node.name);
    let is_filled = |column: &&str| {
        let entries = it.documented().iter().filter(|entry| entry.name == *column);
        let mut kinds = entries
            .flat_map(|entry| &entry.constraints)
            .map(|it| it.kind);
        tested(survey, it.index, "not_null").any(|own| own.eq_ignore_ascii_case(column))
            || it.node.config.enforces_contract()
                && kinds
                    .any(|it| matches!(it, ConstraintKind::NotNull | ConstraintKind::PrimaryKey))
    };
    // A key made of several columns is often written as an expression.
    let is_compound = |column: &&str| column.contains(['(', '|']);
    let unique = Vec::from_iter(tested(survey, it.index, "unique"));
    let mut tests = survey.generic_tests(it.index);
    if unique.iter().any(|it| is_filled(it) || is_compound(it))
        || tests.any(|test| COMPOUND.contains(&test.name.as_str()))
    {
        return Vec::new();
    }
    let hint = match unique.first() {
        Some(column) => format!("'{column}' is tested as unique: add a not_null test"),
        None => "give a column the tests unique and not_null".to_owned(),
    };
    let fault = it.fault(format!("{name} has no tested primary key"), hint);
    vec![it.in_properties(fault, None)]
}

/// The columns of a node that have the test of this name.
pub(super) fn tested<'a>(
    survey: &'a Survey<'_>,
    index: NodeIndex,
    name: &'a str,
) -> impl Iterator<Item = &'a str> {
    let tests = survey
        .generic_tests(index)
        .filter(move |it| it.name == name);
    tests.filter_map(column_of)
}

fn column_of(test: &GenericTest) -> Option<&str> {
    let given = || test.arguments.get("column_name")?.as_str();
    test.column.as_deref().or_else(given)
}
