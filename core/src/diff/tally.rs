//! Counts the outcomes of a comparison and picks samples, in one query.

use itertools::Itertools;

use super::columns::{Layout, Shared};
use super::outcomes::{CHANGED, EQUAL, ONLY_A, ONLY_B, Outcomes, TOLERATED, each};
use super::{Comparison, Diff, DiffKind, DiffRow, DiffSide};
use crate::diagnostic::Result;
use crate::warehouse::{Row, SeedType, Session};

const KINDS: [u8; 5] = [EQUAL, TOLERATED, CHANGED, ONLY_A, ONLY_B];

/// The query's columns begin with a count for each kind. Then come the repeated keys of each side,
/// the changes of each column, and one sample.
const REPEATS: usize = KINDS.len();
const CHANGES: usize = REPEATS + 2;

/// Every row repeats the counts. There is one even where there is no sample.
pub(super) struct Tally(Vec<Row>);

impl Tally {
    pub(super) fn of(
        session: &Session,
        outcomes: &Outcomes,
        steps: &str,
        samples: usize,
    ) -> Result<Self> {
        session.rows(&query(outcomes, steps, samples)).map(Self)
    }

    fn count(&self, column: impl Into<usize>) -> u64 {
        self.0.first().map_or(0, |row| row.count(column.into()))
    }

    /// How many rows of each table were counted.
    pub(super) fn rows(&self) -> [u64; 2] {
        let paired = self.count(EQUAL) + self.count(TOLERATED) + self.count(CHANGED);
        [ONLY_A, ONLY_B].map(|kind| paired + self.count(kind))
    }

    pub(super) fn into_diff(self, comparison: &Comparison, layout: &Layout) -> Diff {
        let side = |side: usize| DiffSide {
            label: [&comparison.a, &comparison.b][side].label.clone(),
            rows: self.rows()[side],
            only_here: self.count([ONLY_A, ONLY_B][side]),
            repeated_keys: self.count(REPEATS + side),
        };
        let mut columns = layout.columns.clone();
        for column in &mut columns {
            let shared = layout.shared.iter().find(|it| it.name == column.name);
            column.changed = shared.map_or(0, |it| self.count(CHANGES + it.position));
        }
        let same_rows = [CHANGED, ONLY_A, ONLY_B].map(|kind| self.count(kind)) == [0; 3];
        let samples = self.0.iter().filter_map(|row| sample(row, &layout.shared));
        Diff {
            equal: same_rows && columns.iter().all(|it| it.type_a == it.type_b),
            same_rows,
            a: side(0),
            b: side(1),
            key: layout.key(),
            matching: self.count(EQUAL) + self.count(TOLERATED),
            tolerated: self.count(TOLERATED),
            changed: self.count(CHANGED),
            columns,
            fetched_rows: None,
            samples: samples.collect(),
        }
    }
}

fn query(outcomes: &Outcomes, steps: &str, samples: usize) -> String {
    let shared = outcomes.shared;
    let text = outcomes.dialect.seed_type(SeedType::Text);
    let totals = KINDS.map(|kind| format!("sum(case when kind = {kind} then copies end)"));
    let repeats = [0, 1].map(|side| repeats(outcomes, side));
    let differs = |it: &Shared| {
        format!(
            "kind = {CHANGED} and not {}",
            outcomes.close(it, "a#", "b#")
        )
    };
    let changes = shared.iter().map(differs);
    let changes = changes.map(|it| format!("sum(case when {it} then copies end)"));
    let counts = totals.into_iter().chain(repeats).chain(changes).enumerate();
    let marks = shared.iter().map(differs);
    let marks = marks.map(|it| format!(" || case when {it} then 'x' else '-' end"));
    let order = each(shared, ", a#, b#");
    let first_of = |kind: u8| {
        let samples = samples.min(u32::MAX as usize);
        format!("(select * from outcomes where kind = {kind} order by kind{order} limit {samples})")
    };
    format!(
        "with {steps},
        totals as (select {counts} from outcomes),
        samples as ({samples})
        select totals.*, kind, cast(copies as bigint) as copies, ''{marks} as marks{values}
        from totals
        left join samples on true
        order by kind{order}",
        counts = counts
            .map(|(index, it)| format!("cast({it} as bigint) as n{index}"))
            .format(", "),
        samples = [CHANGED, ONLY_A, ONLY_B].map(first_of).join(" union all "),
        marks = marks.format(""),
        values = each(
            shared,
            &format!(", cast(a# as {text}) as text_a#, cast(b# as {text}) as text_b#")
        ),
    )
}

/// How many values of the key more than one row of a side has.
fn repeats(outcomes: &Outcomes, side: usize) -> String {
    let key = each(outcomes.key(), ", c#");
    if key.is_empty() {
        return "0".to_owned();
    }
    format!(
        "(select count(*) from (
            select side from keys where side = {side} group by side{key} having sum(copies) > 1
        ) as repeated)"
    )
}

fn sample(row: &Row, shared: &[Shared]) -> Option<DiffRow> {
    let start = CHANGES + shared.len();
    let kind = match row.text(start)?.parse().ok()? {
        ONLY_A => DiffKind::OnlyA,
        ONLY_B => DiffKind::OnlyB,
        _ => DiffKind::Changed,
    };
    let values = |side: usize| {
        let value = |it: &Shared| row.text(start + 3 + 2 * it.position + side);
        let named = shared.iter().map(|it| (it.name.clone(), value(it)));
        named.collect()
    };
    let marks = row.text(start + 2).unwrap_or_default();
    let changed = shared.iter().zip(marks.chars()).filter(|it| it.1 == 'x');
    Some(DiffRow {
        kind,
        copies: row.count(start + 1),
        a: (kind != DiffKind::OnlyB).then(|| values(0)),
        b: (kind != DiffKind::OnlyA).then(|| values(1)),
        changed: changed.map(|(it, _)| it.name.clone()).collect(),
    })
}
