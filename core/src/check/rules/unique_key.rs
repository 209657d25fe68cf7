//! A key that the config names is not among the columns of the query.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::manifest::{Kind, Strategy};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Error),
    applies: |node| node.is_maintained() || matches!(node.kind, Kind::Snapshot),
    ..Rule::new("unique_key", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let config = &it.node.config;
    let (name, key) = match (it.node.changed_keys(), config.strategy()) {
        (Ok(keys), _) if it.node.follows_keys() => (keys.key_config, keys.key),
        (_, Some(Strategy::Append | Strategy::Microbatch | Strategy::Custom(_))) => {
            return Vec::new();
        }
        _ => ("unique_key", config.unique_key()),
    };
    let missing = key
        .into_iter()
        .filter(|part| it.survey.lacks(it.index, part));
    let faults = missing.map(|part| {
        let message = format!(
            "{name} names '{part}', which {} does not return",
            it.node.name
        );
        let hint =
            it.survey
                .column_hint(part, &[it.index], "select that column, or change the key");
        it.at_config(it.fault(message, hint).about(part), name)
    });
    faults.collect()
}
