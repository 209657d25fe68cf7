//! The names of models and columns match patterns.

use super::{Fault, Look, Rule, Subject, Takes};
use crate::check::standards::Value;

pub(super) const RULE: Rule = Rule {
    options: &[("models", Takes::Pattern), ("columns", Takes::Pattern)],
    ..Rule::new("naming", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let misfit = |option, what: &str, name: &str| match it.setting.options.get(option) {
        Some(Value::Pattern(pattern)) if !pattern.is_match(name) => {
            let message = format!("the name of the {what} '{name}' does not match {pattern}");
            Some(it.fault(message, "rename it"))
        }
        _ => None,
    };
    let columns = it.columns().into_iter().filter_map(|(stored, entry)| {
        let name = match it.survey.analysis.flavour.fold(&stored.to_lowercase()) == stored {
            true => stored.to_lowercase(),
            false => stored.to_owned(),
        };
        let fault = misfit("columns", "column", &name)?.about(&name);
        Some(match entry {
            Some(_) => it.in_properties(fault, entry),
            None => fault.on_line(line_naming(it, &name)),
        })
    });
    let own = misfit("models", "model", &it.node.name);
    own.into_iter().chain(columns).collect()
}

/// The last line that has the name, which is where the last SELECT is.
fn line_naming(it: &Subject<'_>, name: &str) -> usize {
    let lines = it.node.code.lines().zip(it.node.origin.line..);
    let last = lines.filter(|(text, _)| text.contains(name)).last();
    last.map_or(it.node.origin.line, |(_, line)| line)
}
