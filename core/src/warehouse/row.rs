//! The values of a query that gives few rows.

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, TimeUnit};
use jiff::Timestamp;

use super::{Session, rows_error};
use crate::diagnostic::Result;

/// A query with no rows reads as a row of NULLs.
pub(crate) struct Row(Vec<ArrayRef>);

impl Session {
    pub(crate) fn row(&self, sql: &str) -> Result<Row> {
        let batches = self.fetch(sql)?.batches;
        let first = batches.iter().flat_map(Row::all).next();
        Ok(first.unwrap_or(Row(Vec::new())))
    }

    pub(crate) fn rows(&self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.fetch(sql)?.batches.iter().flat_map(Row::all).collect())
    }

    /// All the values of a query that may give many rows.
    pub(crate) fn texts(&self, sql: &str) -> Result<Vec<Vec<Option<String>>>> {
        let mut rows = Vec::new();
        for batch in self.fetch(sql)?.batches {
            let columns = batch
                .columns()
                .iter()
                .map(|it| arrow_cast::cast(it, &DataType::Utf8));
            let columns: Vec<ArrayRef> = columns.collect::<Result<_, _>>().map_err(rows_error)?;
            let text = |column: &ArrayRef, row| {
                column
                    .is_valid(row)
                    .then(|| column.as_string::<i32>().value(row).to_owned())
            };
            rows.extend(
                (0..batch.num_rows()).map(|row| columns.iter().map(|it| text(it, row)).collect()),
            );
        }
        Ok(rows)
    }
}

impl Row {
    pub(super) fn all(batch: &RecordBatch) -> impl Iterator<Item = Self> {
        (0..batch.num_rows()).map(|row| Self(batch.slice(row, 1).columns().to_vec()))
    }

    fn cast(&self, column: usize, to: &DataType) -> Option<ArrayRef> {
        let value = arrow_cast::cast(self.0.get(column)?, to).ok()?;
        value.is_valid(0).then_some(value)
    }

    pub(crate) fn text(&self, column: usize) -> Option<String> {
        let value = self.cast(column, &DataType::Utf8)?;
        Some(value.as_string::<i32>().value(0).to_owned())
    }

    /// NULL counts as zero.
    pub(crate) fn count(&self, column: usize) -> u64 {
        let text = self.text(column);
        text.and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    /// NULL counts as zero.
    pub(crate) fn number(&self, column: usize) -> f64 {
        self.text(column)
            .and_then(|it| it.parse().ok())
            .unwrap_or(0.0)
    }

    /// A date, or a time with no zone, is read as UTC. Infinity is the calendar's end.
    pub(crate) fn instant(&self, column: usize) -> Option<Timestamp> {
        let zone = match self.0.get(column)?.data_type() {
            DataType::Timestamp(_, zone) => zone.clone(),
            _ => None,
        };
        let value = self.cast(column, &DataType::Timestamp(TimeUnit::Microsecond, zone))?;
        let microseconds = value.as_primitive::<TimestampMicrosecondType>().value(0);
        let end = if microseconds < 0 {
            Timestamp::MIN
        } else {
            Timestamp::MAX
        };
        Some(Timestamp::from_microsecond(microseconds).unwrap_or(end))
    }
}
