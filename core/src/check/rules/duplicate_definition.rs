//! Two models compute the same aggregate from the same source columns and rows.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Fault, Look, Rule, Subject, Survey, Takes};
use crate::check::is_model;
use crate::lineage::{Analysis, ColumnRef, Statement};
use crate::manifest::NodeIndex;
use crate::sql::Measure;

pub(super) const RULE: Rule = Rule {
    options: &[("any_grouping", Takes::Flag)],
    ..Rule::new("duplicate_definition", Look::Together(look))
};

/// A column that is an aggregate.
struct Definition {
    node: NodeIndex,
    column: String,
    compiled_line: u32,
    measure: Measure,
}

fn look(survey: &Survey<'_>, models: &[Subject<'_>]) -> Vec<Fault> {
    if models.is_empty() {
        return Vec::new();
    }
    let nodes = &survey.manifest.nodes;
    let all = (0..nodes.len())
        .into_par_iter()
        .filter(|&it| is_model(&nodes[it]));
    let mut all: Vec<_> = all
        .flat_map_iter(|it| definitions(survey.analysis, it))
        .collect();
    all.sort_by_key(|it| &nodes[it.node].id);
    let subjects = HashMap::from_iter(models.iter().map(|it| (it.index, it)));
    let mut faults = Vec::new();
    for any_grouping in [false, true] {
        for group in alike(&all, any_grouping) {
            // The versions of one model share its name.
            let names = HashSet::from_iter(group.iter().map(|it| &nodes[it.node].name));
            for own in group.iter().filter(|_| names.len() > 1) {
                let subject = subjects.get(&own.node);
                let subject =
                    subject.filter(|it| it.setting.is_set("any_grouping") == any_grouping);
                faults.extend(subject.and_then(|it| fault(it, own, &group, names.len() - 2)));
            }
        }
    }
    faults
}

fn alike(all: &[Definition], any_grouping: bool) -> impl Iterator<Item = Vec<&Definition>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::default();
    for it in all {
        let Measure {
            function,
            argument,
            grouping,
            tables,
            filter,
        } = &it.measure;
        let key = (
            function,
            argument,
            tables,
            filter,
            (!any_grouping).then_some(grouping),
        );
        groups.entry(key).or_default().push(it);
    }
    groups.into_values()
}

fn fault(it: &Subject<'_>, own: &Definition, group: &[&Definition], more: usize) -> Option<Fault> {
    let nodes = &it.survey.manifest.nodes;
    let other = group
        .iter()
        .find(|other| nodes[other.node].name != it.node.name)?;
    let Measure {
        function, argument, ..
    } = &own.measure;
    let mut message = format!(
        "{}.{} computes {function}({argument}), as {}.{} does",
        it.node.name, own.column, nodes[other.node].name, other.column
    );
    message.extend((more > 0).then(|| format!(" and {more} more")));
    let fault = it.fault(message, "compute it in one model, and read it from there");
    let line = it.statement()?.line(it.node, own.compiled_line);
    Some(fault.about(&own.column).on_line(line))
}

fn statement(analysis: &Analysis, index: NodeIndex) -> Option<&Statement> {
    analysis.get(index)?.statement.as_ref()
}

fn definitions(analysis: &Analysis, node: NodeIndex) -> Vec<Definition> {
    let Some(own) = statement(analysis, node) else {
        return Vec::new();
    };
    let nodes = &analysis.manifest.nodes;
    let name_of = |input: usize, column: Option<&str>| {
        let input = own.input(input)?;
        let Some(column) = column else {
            return Some(nodes[origin_of_rows(analysis, input)].id.to_string());
        };
        let root = analysis.roots(&ColumnRef::new(input, column))?;
        Some(format!(
            "{}.{}",
            nodes[root.node].short_name(),
            root.name.to_lowercase()
        ))
    };
    let definition = |(column, compiled_line, measure): (&str, u32, Measure)| Definition {
        node,
        column: column.to_owned(),
        compiled_line,
        measure,
    };
    own.query
        .measures(&name_of)
        .into_iter()
        .map(definition)
        .collect()
}

/// The first table up the graph that does more than pass on every row of another.
fn origin_of_rows(analysis: &Analysis, mut index: NodeIndex) -> NodeIndex {
    let passes_on = |index: NodeIndex| {
        let (node, own) = (&analysis.manifest.nodes[index], statement(analysis, index)?);
        // A snapshot keeps old rows, and a unique_key drops some.
        let keeps_rows = node.config.unique_key().is_empty() && !node.is_episodes();
        let parent = own.input(own.query.passed_input()?)?;
        (keeps_rows && analysis.manifest.parents[index].contains(&parent)).then_some(parent)
    };
    while let Some(parent) = passes_on(index) {
        index = parent;
    }
    index
}
