//! A statement's rows, which arrive as text, as Arrow batches.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchOptions, StringArray};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use tokio_postgres::types::Type;
use tokio_postgres::{Column, SimpleQueryRow};

use super::decode;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::{Rows, rows_error};

const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 32 << 20;
/// The key, in a field's metadata, of the column's type OID and modifier, with a comma between.
pub(super) const TYPE_KEY: &str = "postgres:type";

pub(super) trait Source: Send {
    /// Gives rows to `take` until it answers false. Tells whether more may follow.
    fn read(&mut self, take: &mut dyn FnMut(&SimpleQueryRow) -> bool) -> Result<bool>;
}

/// The answer of a statement that gives no rows.
pub(super) fn none() -> Rows<'static> {
    Box::new(RecordBatchIterator::new([], Arc::new(Schema::empty())))
}

/// Some of PostgreSQL's values fit no Arrow type, and a plain `numeric` states no scale. So the
/// first `sample` batches settle the types, and a column that fits none stays text.
pub(super) fn read<'a>(
    columns: &[Column],
    source: impl Source + 'a,
    sample: usize,
) -> Result<Rows<'a>> {
    let mut chunks = Chunks {
        source: Some(source),
        width: columns.len(),
    };
    let first: Vec<Chunk> = chunks.by_ref().take(sample).collect::<Result<_>>()?;
    let is_whole = chunks.source.is_none();
    let (mut fields, mut decoded) = (Vec::new(), Vec::new());
    for (index, column) in columns.iter().enumerate() {
        let texts: Vec<&StringArray> = first.iter().map(|chunk| &chunk.columns[index]).collect();
        let (data_type, arrays) = settle(column, &texts, is_whole);
        fields.push(field(column, data_type));
        decoded.push(arrays);
    }
    let schema = Arc::new(Schema::new(fields));
    let settled = first.iter().enumerate().map(|(index, chunk)| {
        let arrays = decoded.iter().map(|arrays| Arc::clone(&arrays[index]));
        batch(&schema, arrays.collect(), chunk.rows)
    });
    let settled: Vec<_> = settled.collect();
    let shared = Arc::clone(&schema);
    let batches = settled
        .into_iter()
        .chain(chunks.map(move |chunk| chunk?.decode(&shared)));
    let batches =
        batches.map(|batch| batch.map_err(|error| ArrowError::ExternalError(Box::new(error))));
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}

fn settle(column: &Column, texts: &[&StringArray], is_whole: bool) -> (DataType, Vec<ArrayRef>) {
    let all_values = is_whole.then_some(texts);
    let wanted = decode::data_type(column.type_(), column.type_modifier(), all_values);
    match texts
        .iter()
        .map(|text| decode::array(text, &wanted))
        .collect()
    {
        Some(arrays) => (wanted, arrays),
        None => (
            DataType::Utf8,
            texts
                .iter()
                .map(|&text| Arc::new(text.clone()) as _)
                .collect(),
        ),
    }
}

fn field(column: &Column, data_type: DataType) -> Field {
    let named = format!("{},{}", column.type_().oid(), column.type_modifier());
    let mut metadata = HashMap::from([(TYPE_KEY.to_owned(), named)]);
    if [Type::JSON, Type::JSONB].contains(column.type_()) {
        metadata.insert("ARROW:extension:name".to_owned(), "arrow.json".to_owned());
        metadata.insert("ARROW:extension:metadata".to_owned(), String::new());
    }
    Field::new(column.name(), data_type, true).with_metadata(metadata)
}

fn batch(schema: &SchemaRef, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::clone(schema), arrays, &options).map_err(rows_error)
}

/// Rows as columns of text.
struct Chunk {
    columns: Vec<StringArray>,
    rows: usize,
}

impl Chunk {
    fn decode(&self, schema: &SchemaRef) -> Result<RecordBatch> {
        let mut arrays = Vec::new();
        for (text, field) in self.columns.iter().zip(schema.fields()) {
            let (name, data_type) = (field.name(), field.data_type());
            arrays.push(decode::array(text, data_type).ok_or_else(|| {
                let message =
                    format!("a value of the column '{name}' does not fit Arrow's {data_type}");
                Diagnostic::new(Code::Warehouse, message).with_hint("cast the column to text")
            })?);
        }
        batch(schema, arrays, self.rows)
    }
}

struct Chunks<S> {
    /// Dropped after the last row, which frees the connection.
    source: Option<S>,
    width: usize,
}

impl<S: Source> Iterator for Chunks<S> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut builders: Vec<_> = (0..self.width).map(|_| StringBuilder::new()).collect();
        let (mut rows, mut bytes) = (0, 0);
        let has_more = self.source.as_mut()?.read(&mut |row| {
            for (index, builder) in builders.iter_mut().enumerate() {
                let value = row.try_get(index).ok().flatten();
                bytes += value.map_or(0, str::len);
                builder.append_option(value);
            }
            rows += 1;
            rows < BATCH_ROWS && bytes < BATCH_BYTES
        });
        if has_more != Ok(true) {
            self.source = None;
        }
        let columns = builders.iter_mut().map(StringBuilder::finish).collect();
        has_more
            .map(|_| (rows > 0).then_some(Chunk { columns, rows }))
            .transpose()
    }
}
