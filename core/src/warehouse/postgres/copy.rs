//! Arrow's columns as PostgreSQL's, and its rows as the text that `copy` takes.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, StringArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, Field, IntervalUnit};
use itertools::Itertools;

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::rows_error;

/// The most that one message of the protocol carries.
pub(super) const MESSAGE_BYTES: usize = 1 << 20;

pub(super) fn column_type(field: &Field) -> Result<String> {
    type_name(field.data_type()).ok_or_else(|| {
        let (name, data_type) = (field.name(), field.data_type());
        let message =
            format!("PostgreSQL has no type for the column '{name}', which is {data_type}");
        let problem = Diagnostic::new(Code::Unsupported, message);
        problem.with_hint("convert it to text, such as JSON").into()
    })
}

fn type_name(data_type: &DataType) -> Option<String> {
    use DataType::*;
    let name = match data_type {
        Boolean => "boolean",
        Int8 | Int16 | UInt8 => "smallint",
        Int32 | UInt16 => "integer",
        Int64 | UInt32 => "bigint",
        UInt64 => "numeric(20,0)",
        Float16 | Float32 => "real",
        Float64 => "double precision",
        Null | Utf8 | LargeUtf8 | Utf8View => "text",
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "bytea",
        Date32 | Date64 => "date",
        Time32(_) | Time64(_) => "time",
        Timestamp(_, None) => "timestamp",
        Timestamp(_, Some(_)) => "timestamptz",
        Duration(_) | Interval(_) => "interval",
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => {
            return Some(format!("numeric({precision},{scale})"));
        }
        Dictionary(_, values) => return type_name(values),
        List(item) | LargeList(item) | FixedSizeList(item, _) if !item.data_type().is_nested() => {
            return Some(type_name(item.data_type())? + "[]");
        }
        _ => return None,
    };
    Some(name.to_owned())
}

pub(super) fn text(rows: &RecordBatch) -> Result<String> {
    let columns = rows.columns().iter().map(|column| values(column));
    let columns: Vec<StringArray> = columns.try_collect().map_err(rows_error)?;
    let mut text = String::new();
    for row in 0..rows.num_rows() {
        for (index, column) in columns.iter().enumerate() {
            if index > 0 {
                text.push('\t');
            }
            match column.is_null(row) {
                true => text.push_str(r"\N"),
                false => push_escaped(column.value(row), &mut text),
            }
        }
        text.push('\n');
    }
    Ok(text)
}

fn push_escaped(value: &str, text: &mut String) {
    for character in value.chars() {
        match character {
            '\\' => text.push_str(r"\\"),
            '\t' => text.push_str(r"\t"),
            '\n' => text.push_str(r"\n"),
            '\r' => text.push_str(r"\r"),
            _ => text.push(character),
        }
    }
}

/// Each value as PostgreSQL reads it.
fn values(column: &dyn Array) -> Result<StringArray, ArrowError> {
    use DataType::*;
    match column.data_type() {
        Utf8 => Ok(column.as_string().clone()),
        Dictionary(_, plain) => values(&cast(column, plain)?),
        Duration(_) => values(&cast(column, &Interval(IntervalUnit::MonthDayNano))?),
        LargeList(item) | FixedSizeList(item, _) => values(&cast(column, &List(item.clone()))?),
        List(_) => {
            let lists = column.as_list::<i32>().iter();
            lists
                .map(|items| items.map(|items| list(&items)).transpose())
                .collect()
        }
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => displayed(column, r"\x"),
        _ => displayed(column, ""),
    }
}

fn list(items: &dyn Array) -> Result<String, ArrowError> {
    let quoted = |item: Option<&str>| match item {
        Some(item) => format!("\"{}\"", item.replace('\\', r"\\").replace('"', "\\\"")),
        None => "NULL".to_owned(),
    };
    Ok(format!(
        "{{{}}}",
        values(items)?.iter().map(quoted).join(",")
    ))
}

fn displayed(column: &dyn Array, prefix: &str) -> Result<StringArray, ArrowError> {
    let formatter = ArrayFormatter::try_new(column, &FormatOptions::new())?;
    let nulls = column.logical_nulls();
    let value = |row| match nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
        true => Ok(None),
        false => Ok(Some(
            prefix.to_owned() + &formatter.value(row).try_to_string()?,
        )),
    };
    (0..column.len()).map(value).collect()
}
