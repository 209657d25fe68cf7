//! What each model has cost.

use foldhash::HashMap;
use jiff::Timestamp;

use crate::diagnostic::Result;
use crate::history::{BUILT, PastResult};
use crate::state::Logbook;

#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub(super) runs: u64,
    pub(super) seconds: f64,
    pub(super) bytes_billed: u64,
    pub(super) share: f64,
}

pub(super) fn spending(logbook: &Logbook<'_>, since: Timestamp) -> Result<HashMap<String, Spent>> {
    if !logbook.has::<PastResult>()? {
        return Ok(HashMap::default());
    }
    let rows = logbook.session.rows(&format!(
        "select node_id, count(*), sum(seconds), sum(bytes_billed) from {} and {BUILT} and resource_type = 'model' and {} group by node_id",
        logbook.rows::<PastResult>(),
        logbook.compare("finished_at", ">=", since),
    ))?;
    let measure = if rows.iter().any(|it| it.number(3) > 0.0) {
        3
    } else {
        2
    };
    let total = rows
        .iter()
        .map(|it| it.number(measure))
        .sum::<f64>()
        .max(f64::MIN_POSITIVE);
    let spent = |it: &crate::warehouse::Row| Spent {
        runs: it.number(1) as u64,
        seconds: it.number(2),
        bytes_billed: it.number(3) as u64,
        share: it.number(measure) / total,
    };
    Ok(rows
        .iter()
        .filter_map(|it| Some((it.text(0)?, spent(it))))
        .collect())
}
