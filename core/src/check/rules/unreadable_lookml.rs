//! A LookML file, or the folder of them, cannot be read, so its views are not checked.

use super::{CheckSeverity, Fault, Look, Rule, Survey};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Error),
    ..Rule::new("unreadable_lookml", Look::Files(look))
};

fn look(survey: &Survey<'_>) -> Vec<Fault> {
    let problems = survey.manifest.dashboards.unreadable.iter().cloned();
    let faults = problems.map(|it| {
        let (path, hint) = (it.path.unwrap_or_default(), it.hint.unwrap_or_default());
        Fault::new(&path, it.line.unwrap_or(1), it.message, hint).about(&path)
    });
    faults.collect()
}
