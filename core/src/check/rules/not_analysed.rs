//! A model's SQL could not be read, so the rules that need it say nothing.

use super::{CheckSeverity, Fault, Look, Rule, Subject};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Info),
    ..Rule::new("not_analysed", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let why = it
        .reading()
        .and_then(|reading| reading.not_analysed.as_ref());
    let fault = why.filter(|why| !why.is_invalid).map(|why| {
        let message = format!("{} is not analysed: {}", it.node.name, why.reason);
        let fault = it.fault(
            message,
            "it may still build, but its columns and logic are not checked",
        );
        fault.on_line(why.line.unwrap_or(it.node.origin.line))
    });
    Vec::from_iter(fault)
}
