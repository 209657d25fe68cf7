//! `load_agate_table`: a seed's file, for a project's own way of loading it.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use minijinja::State;

use super::node::Context;
use super::python;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Kind, Node};
use crate::seed::{self, Seed, SeedColumn, SeedOptions};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::SeedType;

/// Reads the file of a seed, as its config says.
pub(crate) fn read_seed(node: &Node) -> Result<Seed> {
    let origin = &node.origin;
    let bytes = origin.seed_bytes()?;
    let delimiter = node.config.explicit("delimiter").and_then(|it| it.as_str());
    let delimiter = delimiter.map(str::parse::<char>).transpose().map_err(|_| {
        let problem = Diagnostic::new(Code::InvalidConfig, "'delimiter' must be one character");
        problem.with_hint("write a tab as \"\\t\", in double quotes")
    })?;
    let options = SeedOptions {
        delimiter,
        column_types: &node.config.column_types(),
    };
    seed::read(&origin.path, &bytes, &options)
}

pub(super) fn load_agate_table(state: &mut State, _: Arguments) -> Result<Value, Fault> {
    let node = &Context::of(state)?.node;
    if !matches!(node.kind, Kind::Seed) {
        return Err(template::fault("load_agate_table() is only for seeds"));
    }
    let seed = read_seed(node).map_err(template::raise)?;
    let rows = typed_rows(&seed).map_err(|cause| template::fault(cause.to_string()))?;
    python::table(&rows.schema(), &[rows])
}

fn typed_rows(seed: &Seed) -> Result<RecordBatch, ArrowError> {
    let columns = seed.columns.iter().zip(seed.rows.columns());
    let columns = columns.map(|(column, text)| Ok((&column.name, typed(column, text)?)));
    RecordBatch::try_from_iter(columns.collect::<Result<Vec<_>, ArrowError>>()?)
}

/// A column with a declared type stays text, for the warehouse to cast.
fn typed(column: &SeedColumn, text: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let data_type = match column.inferred {
        _ if column.declared.is_some() => DataType::Utf8,
        SeedType::Text => DataType::Utf8,
        SeedType::Boolean => DataType::Boolean,
        SeedType::Integer | SeedType::BigInteger => DataType::Int64,
        SeedType::Number => DataType::Float64,
        SeedType::Date => DataType::Date32,
        SeedType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
    };
    let strict = arrow_cast::CastOptions {
        safe: false,
        ..Default::default()
    };
    arrow_cast::cast_with_options(text, &data_type, &strict)
}
