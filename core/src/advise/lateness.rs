//! Whether rows have arrived later than a model's window allows for.

use jiff::{SignedDuration, Timestamp};

use crate::diagnostic::{Code, Result};
use crate::lineage::{Analysis, ColumnRef};
use crate::manifest::{Kind, Node, NodeIndex, length};
use crate::monitor::table_of;
use crate::state::Logbook;

/// Follows the model's `event_time` to the source that says when its rows arrived, and measures there.
/// The rows of the first load are not late.
pub(super) fn lateness(
    logbook: &Logbook<'_>,
    analysis: &Analysis,
    index: NodeIndex,
    since: Timestamp,
) -> Result<Option<String>> {
    let (session, dialect, model) = (
        logbook.session,
        logbook.session.dialect(),
        &analysis.manifest.nodes[index],
    );
    let written = model.config.text("lookback_window").unwrap_or_default();
    let (Some(window), Some((source, happened, arrived))) =
        (length(written), origin(analysis, index))
    else {
        return Ok(None);
    };
    let (table, times) = (
        table_of(dialect, source)?,
        [dialect.quote(&happened), format!("({arrived})")],
    );
    let columns = session
        .try_columns(&format!(
            "select {} as a, {} as b from {table}",
            times[0], times[1]
        ))?
        .unwrap_or_default();
    if columns.is_empty() || !columns.iter().all(|it| dialect.family(it).is_time()) {
        return Ok(None);
    }
    let [happened, arrived] = [0, 1]
        .map(|it| dialect.microseconds(&dialect.in_utc(&times[it], dialect.family(&columns[it]))));
    let measured = session.row(&format!(
        "select count(*), max({arrived} - {happened}) from {table}
where {} and {arrived} - {happened} > {} and {2} > (select min({2}) from {table})",
        dialect.compare_time(&times[1], ">=", since),
        window.as_micros(),
        times[1],
    ));
    let row = match measured {
        Err(error) if error.code() == Code::Warehouse => return Ok(None),
        row => row?,
    };
    let worst = SignedDuration::from_micros(row.count(1) as i64);
    Ok((row.count(0) > 0).then(|| {
        format!(
            "{} rows of {} arrived later than its lookback_window of {written}, the latest by {:#}: widen it to {} days, or use changed_keys",
            row.count(0), source.short_name(), SignedDuration::from_hours(worst.as_hours()), worst.as_hours() / 24 + 1
        )
    }))
}

fn origin(analysis: &Analysis, index: NodeIndex) -> Option<(&Node, String, &str)> {
    let nodes = &analysis.manifest.nodes;
    let mut column = ColumnRef::new(
        index,
        &analysis.stored_name(nodes[index].event_time().ok()?, false),
    );
    while !matches!(nodes[column.node].kind, Kind::Source(_)) {
        column = analysis
            .column(column.node, &column.name)?
            .origins
            .into_iter()
            .next()?
            .0;
    }
    let source = &*nodes[column.node];
    Some((source, column.name, source.config.text("loaded_at_field")?))
}
