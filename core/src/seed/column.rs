//! One column's type, and its values in the spelling that every warehouse reads alike.

use arrow_array::StringArray;

use super::dates;
use super::numbers::{self, Size};
use crate::warehouse::SeedType;

const WHOLE_TYPES: &str = "int integer bigint smallint tinyint hugeint ubigint uinteger usmallint \
                           utinyint uhugeint int1 int2 int4 int8 int16 int32 int64 long short";
const FRACTION_TYPES: &str =
    "decimal dec numeric number bignumeric double real float float4 float8 float64";

pub(super) struct Typed {
    pub(super) inferred: SeedType,
    pub(super) declared: Option<String>,
    pub(super) values: StringArray,
}

/// A cell that cannot be read. `problem` continues a sentence that names it.
pub(super) struct BadCell {
    pub(super) row: usize,
    pub(super) problem: &'static str,
    pub(super) hint: &'static str,
}

pub(super) fn read(
    cells: &[&str],
    declared: Option<&str>,
    delimiter: char,
) -> Result<Typed, BadCell> {
    let values: Vec<Option<&str>> = cells.iter().map(|cell| value(cell)).collect();
    let Some(declared) = declared else {
        return infer(cells, &values, delimiter);
    };
    let lowercase = declared.trim().to_lowercase();
    let name = lowercase.split([' ', '(']).next().unwrap_or_default();
    let is_among = |types: &str| types.split(' ').any(|other| other == name);
    let values = if lowercase.contains('[') {
        as_text(cells)
    } else if name == "date" || name.starts_with("datetime") || name.starts_with("timestamp") {
        dates::declared(&values)?
    } else if is_among(WHOLE_TYPES) || is_among(FRACTION_TYPES) {
        numbers::declared(&values, delimiter, is_among(WHOLE_TYPES))?
    } else if is_among("bool boolean") {
        values.into()
    } else {
        as_text(cells)
    };
    Ok(Typed {
        inferred: SeedType::Text,
        declared: Some(declared.to_owned()),
        values,
    })
}

fn infer(cells: &[&str], values: &[Option<&str>], delimiter: char) -> Result<Typed, BadCell> {
    let typed = |inferred, values| Typed {
        inferred,
        declared: None,
        values,
    };
    if let Some((size, values)) = numbers::infer(values, delimiter)? {
        return Ok(match size {
            Size::Integer => typed(SeedType::Integer, values),
            Size::BigInteger => typed(SeedType::BigInteger, values),
            Size::Double => typed(SeedType::Number, values),
            Size::Decimal { scale } => Typed {
                declared: Some(format!("decimal(38, {scale})")),
                ..typed(SeedType::Text, values)
            },
        });
    }
    let found = SPELLINGS.into_iter().find_map(|(inferred, parse)| {
        let values = all(values, parse)?;
        Some(typed(inferred, values.into()))
    });
    Ok(found.unwrap_or_else(|| typed(SeedType::Text, as_text(cells))))
}

type Parse = fn(&str) -> Option<String>;

/// What dbt tries after numbers. A column that mixes two of these is text.
const SPELLINGS: [(SeedType, Parse); 4] = [
    (SeedType::Date, dates::iso_date),
    (SeedType::Timestamp, dates::sql_timestamp),
    (SeedType::Timestamp, dates::iso_timestamp),
    (SeedType::Boolean, boolean),
];

/// Every value parsed, if every value can be.
pub(super) fn all<T>(
    values: &[Option<&str>],
    parse: impl Fn(&str) -> Option<T>,
) -> Option<Vec<Option<T>>> {
    let parse = |value: &Option<&str>| match value {
        Some(value) => parse(value).map(Some),
        None => Some(None),
    };
    values.iter().map(parse).collect()
}

/// What a cell holds for any type but text.
pub(super) fn value(cell: &str) -> Option<&str> {
    Some(cell.trim()).filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case("null"))
}

/// Whether a value looks like a number, a date or a boolean, as the name of a column would not.
pub(super) fn is_typed(value: &str) -> bool {
    let is_figure =
        value.contains(|c: char| c.is_ascii_digit()) && !value.contains(char::is_alphabetic);
    is_figure || SPELLINGS.iter().any(|(_, parse)| parse(value).is_some())
}

fn boolean(value: &str) -> Option<String> {
    let word = ["true", "false"]
        .into_iter()
        .find(|word| value.eq_ignore_ascii_case(word));
    word.map(str::to_owned)
}

/// Text keeps its spaces, and has only the spellings of null that dbt-duckdb has.
fn as_text(cells: &[&str]) -> StringArray {
    let is_null = |cell: &str| matches!(cell, "" | "null" | "NULL" | "Null");
    cells
        .iter()
        .map(|cell| (!is_null(cell)).then_some(*cell))
        .collect()
}
