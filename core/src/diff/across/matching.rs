//! Pairs the fetched rows of two tables, as `Outcomes::by_multiset` does inside one warehouse.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};

use super::Pair;
use crate::diff::columns::Layout;
use crate::diff::{Comparison, Diff, DiffKind, DiffRow, DiffSide};

/// The shared columns of a row.
pub(super) type Values = Vec<Option<String>>;

pub(super) struct Matching<'a> {
    pair: &'a Pair<'a>,
    most_samples: usize,
    fetched: u64,
    tolerated: u64,
    changed: u64,
    /// For each shared column.
    changes: Vec<u64>,
    only: [u64; 2],
    repeated_keys: [u64; 2],
    /// Those that changed, and those of each side alone.
    samples: [Vec<DiffRow>; 3],
}

impl<'a> Matching<'a> {
    pub(super) fn new(pair: &'a Pair<'a>, most_samples: usize) -> Self {
        Self {
            pair,
            most_samples,
            fetched: 0,
            tolerated: 0,
            changed: 0,
            changes: vec![0; pair.shared.len()],
            only: [0; 2],
            repeated_keys: [0; 2],
            samples: Default::default(),
        }
    }

    /// Takes all the rows of some keys.
    pub(super) fn add(&mut self, sides: [Vec<Values>; 2]) {
        let identifying = self.pair.identifying();
        let mut groups: BTreeMap<_, [Vec<Values>; 2]> = BTreeMap::new();
        for (side, rows) in sides.into_iter().enumerate() {
            self.fetched += rows.len() as u64;
            for row in rows {
                // A shorter text comes first, so that integers are in order.
                let key = identifying
                    .iter()
                    .map(|&it| row[it].clone().map(|text| (text.len(), text)));
                groups.entry(key.collect_vec()).or_default()[side].push(row);
            }
        }
        groups.into_values().for_each(|it| self.add_group(it));
    }

    fn add_group(&mut self, mut sides: [Vec<Values>; 2]) {
        let has_key = self.pair.shared.iter().any(|it| it.is_key);
        for (repeated, rows) in self.repeated_keys.iter_mut().zip(&sides) {
            *repeated += u64::from(has_key && rows.len() > 1);
        }
        cancel(&mut sides, Values::cmp, |_, _| false);
        if self.pair.tolerance.is_some() {
            self.tolerated += cancel(
                &mut sides,
                |a, b| self.order(a, b),
                |a, b| self.differing(a, b).is_empty(),
            );
        }
        if let ([a], [b], true) = (&sides[0][..], &sides[1][..], has_key) {
            let differing = self.differing(a, b);
            differing.iter().for_each(|&it| self.changes[it] += 1);
            self.changed += 1;
            return self.keep(DiffKind::Changed, 1, [Some(a), Some(b)], &differing);
        }
        for (side, rows) in sides.iter().enumerate() {
            self.only[side] += rows.len() as u64;
            for (copies, row) in rows.iter().dedup_with_count() {
                let (kind, rows) = [
                    (DiffKind::OnlyA, [Some(row), None]),
                    (DiffKind::OnlyB, [None, Some(row)]),
                ][side];
                self.keep(kind, copies as u64, rows, &[]);
            }
        }
    }

    /// By the columns that must be equal, and then by the size of the others.
    fn order(&self, a: &Values, b: &Values) -> Ordering {
        let (tolerant, exact): (Vec<_>, Vec<_>) =
            (0..a.len()).partition(|&it| self.pair.is_tolerant(it));
        let size = |text: &Option<String>| {
            text.as_deref()
                .and_then(|it| it.parse().ok())
                .unwrap_or(f64::NAN)
        };
        let exact = exact.into_iter().map(|it| a[it].cmp(&b[it]));
        let tolerant = tolerant.into_iter().map(|it| {
            size(&a[it])
                .total_cmp(&size(&b[it]))
                .then(a[it].cmp(&b[it]))
        });
        exact.chain(tolerant).fold(Ordering::Equal, Ordering::then)
    }

    fn differing(&self, a: &Values, b: &Values) -> Vec<usize> {
        let is_close = |position: usize| {
            let gap = a[position]
                .as_deref()
                .zip(b[position].as_deref())
                .and_then(|(a, b)| gap(a, b));
            let allowed = self
                .pair
                .tolerance
                .filter(|_| self.pair.is_tolerant(position));
            // 1.01 less 1.00 is a little more than 0.01 in binary.
            gap.zip(allowed)
                .is_some_and(|(gap, allowed)| gap <= allowed * (1.0 + 1e-9))
        };
        (0..a.len())
            .filter(|&it| a[it] != b[it] && !is_close(it))
            .collect()
    }

    fn keep(
        &mut self,
        kind: DiffKind,
        copies: u64,
        rows: [Option<&Values>; 2],
        differing: &[usize],
    ) {
        let (samples, shared) = (&mut self.samples[kind as usize], self.pair.shared);
        if samples.len() >= self.most_samples {
            return;
        }
        let named = |row: &Values| {
            shared
                .iter()
                .map(|it| it.name.clone())
                .zip(row.clone())
                .collect()
        };
        let [a, b] = rows.map(|it| it.map(named));
        let changed = differing
            .iter()
            .map(|&it| shared[it].name.clone())
            .collect();
        samples.push(DiffRow {
            kind,
            copies,
            a,
            b,
            changed,
        });
    }

    pub(super) fn into_diff(
        self,
        comparison: &Comparison,
        layout: &Layout,
        rows: [u64; 2],
    ) -> Diff {
        let side = |side: usize| DiffSide {
            label: [&comparison.a, &comparison.b][side].label.clone(),
            rows: rows[side],
            only_here: self.only[side],
            repeated_keys: self.repeated_keys[side],
        };
        let dialects = [0, 1].map(|side| self.pair.dialect(side));
        let mut columns = layout.columns.clone();
        for column in &mut columns {
            let Some(shared) = layout.shared.iter().find(|it| it.name == column.name) else {
                continue;
            };
            column.changed = self.changes[shared.position];
            if dialects[0].name() != dialects[1].name() {
                column.retyped =
                    !self.pair.spellings[shared.position].is_natural(dialects, &shared.columns);
            }
        }
        let same_rows = self.changed == 0 && self.only == [0; 2];
        Diff {
            equal: same_rows && layout.has_same_names() && columns.iter().all(|it| !it.retyped),
            same_rows,
            a: side(0),
            b: side(1),
            key: layout.key(),
            matching: rows[0].saturating_sub(self.changed + self.only[0]),
            tolerated: self.tolerated,
            changed: self.changed,
            columns,
            fetched_rows: Some(self.fetched),
            samples: self.samples.concat(),
        }
    }
}

/// Takes out, and counts, the pairs of rows that are level in `order` or that `are_close`.
fn cancel(
    sides: &mut [Vec<Values>; 2],
    order: impl Fn(&Values, &Values) -> Ordering,
    are_close: impl Fn(&Values, &Values) -> bool,
) -> u64 {
    let [a, b] = std::mem::take(sides).map(|rows| rows.into_iter().sorted_by(&order));
    let mut pairs = 0;
    for step in a.merge_join_by(b, |a, b| {
        if are_close(a, b) {
            Ordering::Equal
        } else {
            order(a, b)
        }
    }) {
        match step {
            EitherOrBoth::Both(..) => pairs += 1,
            EitherOrBoth::Left(row) => sides[0].push(row),
            EitherOrBoth::Right(row) => sides[1].push(row),
        }
    }
    pairs
}

/// How far apart two numbers are. Decimals are subtracted before they are rounded.
fn gap(a: &str, b: &str) -> Option<f64> {
    let parts = [a, b].map(|it| it.split_once('.').unwrap_or((it, "")));
    let scale = parts[0].1.len().max(parts[1].1.len());
    match parts.map(|(whole, fraction)| format!("{whole}{fraction:0<scale$}").parse::<i128>()) {
        [Ok(a), Ok(b)] => Some(a.abs_diff(b) as f64 / 10_f64.powi(scale as i32)),
        _ => Some((a.parse::<f64>().ok()? - b.parse::<f64>().ok()?).abs()),
    }
}
