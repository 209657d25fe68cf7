//! A field of a LookML view reads a column that is gone.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::manifest::{DashboardField, FieldRead, Kind};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Error),
    applies: |node| matches!(node.kind, Kind::Exposure),
    ..Rule::new("dashboard_column", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let (survey, manifest) = (it.survey, it.survey.manifest);
    let fault = |field: &DashboardField, read: &FieldRead| {
        let (column, table) = (&read.column, &manifest.nodes[read.node].name);
        let is_gone = survey.analysis.column(read.node, column).is_none();
        (read.is_direct && is_gone && survey.is_certain(read.node)).then(|| {
            let message = format!(
                "the field {} reads the column '{column}', which {table} does not have",
                field.name
            );
            let hint =
                survey.column_hint(column, &[read.node], "change the field, or keep the column");
            let about = format!("{}.{column}", field.name);
            it.fault(message, hint).about(&about).at(&field.origin)
        })
    };
    let fields = manifest
        .dashboards
        .of(it.index)
        .into_iter()
        .flat_map(|it| &it.fields);
    let reads = fields.flat_map(|field| field.reads.iter().map(move |read| (field, read)));
    reads
        .filter_map(|(field, read)| fault(field, read))
        .collect()
}
