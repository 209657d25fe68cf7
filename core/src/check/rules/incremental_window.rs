//! The query needs rows from outside the slice of time that `incremental_window` leaves it.

use super::{CheckSeverity, Fault, Look, Rule, Subject};
use crate::manifest::{Bucket, Node};
use crate::sql::{Crossing, Period};

pub(super) const RULE: Rule = Rule {
    default: Some(CheckSeverity::Error),
    applies: Node::may_look_back,
    ..Rule::new("incremental_window", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let sliced = it.survey.analysis.sliced(it.index);
    let (Ok(lookback), Some((statement, bound))) = (it.node.lookback(), sliced) else {
        return Vec::new();
    };
    // It can carry earlier totals on from its own table.
    let mut inputs = 0..statement.query.inputs().len();
    let reads_itself = inputs.any(|position| statement.input(position) == Some(it.index));
    let batch_size = it.node.config.text("batch_size").unwrap_or("day");
    let crossings = statement.query.crossings(bound).into_iter();
    let faults = crossings.filter_map(|(line, crossing)| {
        let fault = match crossing {
            Crossing::Window(function) if !reads_itself => {
                let message = format!("{function}() needs earlier rows, which incremental_window has left out");
                let hint = "apply incremental_window after it, or use incremental_strategy='changed_keys'";
                it.fault(message, hint).about(&function)
            }
            Crossing::Periods(periods) if periods.iter().all(|it| cuts(lookback.bucket, *it)) => {
                let period = periods.iter().min()?.name();
                let whole = if period == "quarter" { "year" } else { period };
                let message = format!(
                    "rows are taken together by {period}, and batch_size is {batch_size}, so a part of a {period} would replace the whole"
                );
                it.fault(message, format!("set batch_size='{whole}'")).about(period)
            }
            _ => return None,
        };
        Some(fault.on_line(statement.line(it.node, line)))
    });
    faults.collect()
}

/// Whether a bound between two batches can lie inside a period.
fn cuts(batch: Bucket, period: Period) -> bool {
    match period {
        Period::Hour => false,
        Period::Day => batch == Bucket::Hour,
        Period::Week => batch != Bucket::Week,
        Period::Month => !matches!(batch, Bucket::Month | Bucket::Year),
        Period::Quarter | Period::Year => batch != Bucket::Year,
    }
}
