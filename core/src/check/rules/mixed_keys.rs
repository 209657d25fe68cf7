//! A model is kept up to date key by key, and its SQL makes one key's rows depend on another's.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::manifest::Node;
use crate::sql::Partition;

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Warn),
    applies: Node::follows_keys,
    ..Rule::new("mixed_keys", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let (Ok(config), Some(statement)) = (it.node.changed_keys(), it.statement()) else {
        return Vec::new();
    };
    let inputs = statement.query.inputs().iter().enumerate();
    let keyed = Vec::from_iter(inputs.filter_map(|(position, input)| {
        let name = it.survey.manifest.nodes[statement.input(position)?].short_name();
        let listed = config.inputs.iter().find(|entry| entry.input == name)?;
        Some((
            input.table?,
            listed.key.iter().map(|&it| it.to_owned()).collect(),
        ))
    }));
    let key = Vec::from_iter(
        config
            .key
            .iter()
            .map(|it| it.trim_matches(['"', '`']).to_owned()),
    );
    match statement.query.partition(&key, &keyed) {
        Partition::Mixed(obstacle) if !keyed.is_empty() => {
            let (name, key) = (&it.node.name, key.join(", "));
            let message = format!(
                "{name} cannot be computed for one {key} at a time: {}",
                obstacle.reason
            );
            let hint = "every change rebuilds it whole: move that step to a later model, or change the key";
            vec![
                it.fault(message, hint)
                    .on_line(statement.line(it.node, obstacle.line)),
            ]
        }
        _ => Vec::new(),
    }
}
