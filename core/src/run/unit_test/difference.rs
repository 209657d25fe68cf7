//! Compares a model's rows with those expected, in any order, and shows how they differ.

use std::collections::BTreeMap;
use std::fmt;

use arrow_array::Array;
use bigdecimal::BigDecimal;
use itertools::Itertools;
use serde_json::Value as Json;

use crate::context::python::cell_json;
use crate::warehouse::{Column, Fetched};

const MOST_ROWS_SHOWN: usize = 50;

pub(super) struct Difference<'a> {
    columns: &'a [Column],
    /// How many more times the model returns each row than expected. Never zero.
    surplus: BTreeMap<Vec<String>, i64>,
}

impl<'a> Difference<'a> {
    /// The first column of `both` is 1 in the model's rows, and -1 in those expected.
    pub(super) fn of(columns: &'a [Column], both: &Fetched) -> Option<Self> {
        let mut surplus = BTreeMap::new();
        for batch in &both.batches {
            for row in 0..batch.num_rows() {
                let arrays = batch.columns().iter().skip(1).zip(columns);
                let cells = arrays.map(|(array, column)| cell(array, row, column));
                let side = cell_json(batch.column(0), row).as_i64().unwrap_or(1);
                *surplus.entry(cells.collect()).or_default() += side;
            }
        }
        surplus.retain(|_, count| *count != 0);
        (!surplus.is_empty()).then_some(Self { columns, surplus })
    }

    fn marked_rows(&self) -> impl Iterator<Item = (char, &Vec<String>)> {
        self.surplus.iter().flat_map(|(row, &count)| {
            let mark = if count < 0 { '-' } else { '+' };
            (0..count.abs()).map(move |_| (mark, row))
        })
    }
}

/// A spelling that is equal for two values exactly when they are. Text has quotes, so that it
/// differs from `null` and shows its spaces.
fn cell(array: &dyn Array, row: usize, column: &Column) -> String {
    let value = cell_json(array, row);
    let data_type = column.data_type.to_lowercase();
    let is_number =
        value.is_number() || data_type.starts_with("numeric") || data_type.starts_with("decimal");
    let text = match &value {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    };
    match is_number.then(|| text.parse::<BigDecimal>()) {
        Some(Ok(number)) => number.normalized().to_plain_string(),
        _ => value.to_string(),
    }
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let marks = self.marked_rows().counts_by(|(mark, _)| mark);
        let [missing, unexpected] = ['-', '+'].map(|mark| marks.get(&mark).map_or(0, |it| *it));
        write!(
            f,
            "rows differ: {missing} missing (-), {unexpected} unexpected (+)"
        )?;
        let header = self.columns.iter().map(|it| it.name.clone()).collect();
        let mut lines = vec![(' ', &header)];
        lines.extend(self.marked_rows().take(MOST_ROWS_SHOWN));
        let width = |index: usize| lines.iter().map(|it| it.1[index].chars().count()).max();
        let widths: Vec<usize> = (0..self.columns.len()).filter_map(width).collect();
        for (mark, cells) in &lines {
            let padded = cells.iter().zip(&widths);
            let mut padded = padded.map(|(cell, &width)| padded_to(cell, width));
            write!(f, "\n{mark} {}", padded.join("  ").trim_end())?;
        }
        match (missing + unexpected).saturating_sub(MOST_ROWS_SHOWN) {
            0 => Ok(()),
            hidden => write!(f, "\n  and {hidden} more"),
        }
    }
}

/// `format!` panics at a width beyond 65,535, which a cell can have.
fn padded_to(cell: &str, width: usize) -> String {
    cell.to_owned() + &" ".repeat(width - cell.chars().count())
}
