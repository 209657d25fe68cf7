//! Compares two tables that no connection sees together.
//!
//! Each warehouse sums a hash of its rows over ranges of the key. Only the ranges whose sums differ
//! are split, and only the rows of the last ones are fetched.

mod matching;
mod ranges;
mod spelling;

use itertools::Itertools;

use self::matching::{Matching, Values};
use self::ranges::{Level, Positions};
use self::spelling::Spelling;
use super::columns::{Layout, Shared};
use super::{Comparison, Diff, Tolerance};
use crate::diagnostic::Result;
use crate::warehouse::{Dialect, SeedType, Session};

/// The differing rows are held in memory about this many at a time.
const ROWS_AT_ONCE: u64 = 500_000;

/// PostgreSQL takes 100 arguments, and needs two for each part.
const PARTS_IN_A_CALL: usize = 49;

/// One table, in its own warehouse.
struct Table<'a> {
    session: &'a Session,
    /// What follows `from`, ending in a condition that `and` can add to.
    rows: String,
    /// Each shared column's name, as SQL.
    names: Vec<String>,
    /// SQL for a text or a number for each shared column, which is the same in any warehouse.
    texts: Vec<String>,
}

/// The two tables, and how their shared columns are spelt.
struct Pair<'a> {
    tables: [Table<'a>; 2],
    shared: &'a [Shared],
    spellings: Vec<Spelling>,
    tolerance: Option<f64>,
}

pub(crate) fn compare(sessions: [&Session; 2], comparison: &Comparison) -> Result<Diff> {
    let (sides, dialects) = (
        [&comparison.a, &comparison.b],
        sessions.map(Session::dialect),
    );
    let [a, b] = [0, 1].map(|side| sides[side].columns(sessions[side]));
    let layout = Layout::new(dialects, comparison, [&a?, &b?])?;
    let spellings = layout
        .shared
        .iter()
        .map(|it| Spelling::of(dialects, &it.columns))
        .collect_vec();
    let condition = comparison.condition.as_deref().unwrap_or("true");
    let table = |side: usize| {
        let columns = || layout.shared.iter().map(|it| &it.columns[side]);
        let texts = columns()
            .zip(&spellings)
            .map(|(column, it)| it.sql(dialects[side], column));
        Table {
            session: sessions[side],
            rows: format!("{} where (\n{condition}\n)", sides[side].rows),
            names: columns().map(|it| dialects[side].quote(&it.name)).collect(),
            texts: texts.collect(),
        }
    };
    let pair = Pair {
        tables: [0, 1].map(table),
        shared: &layout.shared,
        tolerance: match comparison.tolerance {
            Tolerance::Within(distance) if distance > 0.0 => Some(distance),
            _ => None,
        },
        spellings,
    };
    for session in sessions {
        if let Some(settings) = session.dialect().favour_scans() {
            session.begin()?;
            session.execute(settings)?;
        }
    }
    let (positions, level, rows) = Positions::find(&pair)?;
    let mut matching = Matching::new(&pair, comparison.samples);
    for part in level.parts(ROWS_AT_ONCE) {
        matching.add(pair.on_both(|side| pair.fetch(side, &positions, &part))?);
    }
    Ok(matching.into_diff(comparison, &layout, rows))
}

impl Pair<'_> {
    /// Asks both warehouses at once.
    fn on_both<T: Send>(&self, ask: impl Fn(usize) -> Result<T> + Sync) -> Result<[T; 2]> {
        std::thread::scope(|scope| {
            let second = scope.spawn(|| ask(1));
            let first = ask(0);
            let second = second
                .join()
                .unwrap_or_else(|it| std::panic::resume_unwind(it));
            Ok([first?, second?])
        })
    }

    /// The columns in which two rows must be equal to be partners: the key, or all that have no tolerance.
    fn identifying(&self) -> Vec<usize> {
        let has_key = self.shared.iter().any(|it| it.is_key);
        let identifies = |it: &&Shared| it.is_key || !has_key && !self.is_tolerant(it.position);
        self.shared
            .iter()
            .filter(identifies)
            .map(|it| it.position)
            .collect()
    }

    /// Those of them whose equal values have one text on both sides, so that partners share a range.
    fn placing(&self) -> impl Iterator<Item = usize> {
        let dialects = [0, 1].map(|side| self.dialect(side));
        let is_sure =
            move |&it: &usize| self.spellings[it].is_sure(dialects, &self.shared[it].columns);
        self.identifying().into_iter().filter(is_sure)
    }

    fn is_tolerant(&self, position: usize) -> bool {
        self.tolerance.is_some()
            && !self.shared[position].is_key
            && self.spellings[position].is_number()
    }

    /// SQL for a hash of these columns. Lengths keep ("a|", "b") apart from ("a", "|b"). The last
    /// text runs to the end, and needs only to be told from NULL, which is quicker.
    fn hash(&self, side: usize, positions: impl IntoIterator<Item = usize>) -> String {
        let (table, dialect) = (&self.tables[side], self.dialect(side));
        let is_free = |it: &usize| self.spellings[*it].is_free();
        let mut positions = positions.into_iter().sorted_by_key(is_free).peekable();
        let mut parts = Vec::new();
        while let Some(position) = positions.next() {
            let (value, column) = (&table.texts[position], table.names[position].as_str());
            let lead = match positions.peek() {
                Some(_) => format!("length({value})"),
                None => format!("case when {value} is not null then '1' end"),
            };
            parts.extend(is_free(&position).then_some((lead, column)));
            parts.push((value.clone(), column));
        }
        let joined = (parts.chunks(PARTS_IN_A_CALL)).map(|it| dialect.join_with_bars(it));
        // Two tables may have no column in common.
        let text = joined
            .reduce(|a, b| format!("{a} || '|' || {b}"))
            .unwrap_or("''".into());
        dialect.portable_hash(&text)
    }

    fn dialect(&self, side: usize) -> &dyn Dialect {
        self.tables[side].session.dialect()
    }

    fn fetch(&self, side: usize, positions: &Positions, part: &Level) -> Result<Vec<Values>> {
        let Table {
            session,
            rows,
            texts,
            ..
        } = &self.tables[side];
        let text = session.dialect().seed_type(SeedType::Text);
        let list = texts
            .iter()
            .enumerate()
            .map(|(position, it)| format!(", cast({it} as {text}) as c{position}"));
        let wanted = positions.within(self, side, part);
        let fetched = session.texts(&format!(
            "select 0 as one{} from {rows} and {wanted}",
            list.format("")
        ))?;
        let read = |row: Values| {
            let texts = row.into_iter().skip(1).zip(&self.spellings);
            texts
                .map(|(text, spelling)| text.map(|it| spelling.read(it)))
                .collect()
        };
        Ok(fetched.into_iter().map(read).collect())
    }
}
