//! A model's SQL cannot run on the columns that its parents have.

use super::{CheckSeverity, Fault, Look, Rule, Subject};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Error),
    ..Rule::new("invalid_query", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let fault = it.reading().and_then(|reading| {
        let why = reading.not_analysed.as_ref().filter(|why| why.is_invalid)?;
        let mut inputs = reading.inputs.iter();
        inputs.all(|&input| it.survey.is_certain(input)).then(|| {
            let message = format!("{} cannot be built: {}", it.node.name, why.reason);
            let fault = it.fault(message, "name the same columns in each branch");
            fault.on_line(why.line.unwrap_or(it.node.origin.line))
        })
    });
    Vec::from_iter(fault)
}
