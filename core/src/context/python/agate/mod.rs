//! A query's result as the agate `Table` that dbt's `run_query` gives.

mod cell;
mod cell_type;
mod print;
mod reshape;

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use foldhash::HashSet;

pub(crate) use cell::cell_json;
use cell_type::CellType;

use super::class::{Class, Method, Outcome};
use super::sequence::{Kind, Sequence};
use crate::template::{self, Value};
use crate::warehouse::SeedType;

type Cells = Arc<[Value]>;

#[derive(Default)]
struct Table {
    names: Cells,
    types: Vec<CellType>,
    cells: Vec<Cells>,
    row_names: Option<Cells>,
    rows: OnceLock<Sequence>,
    columns: OnceLock<Value>,
}

pub(crate) fn table(schema: &Schema, batches: &[RecordBatch]) -> Outcome {
    let mut cells: Vec<Cells> = Vec::new();
    for batch in batches {
        for row in 0..batch.num_rows() {
            let row = batch.columns().iter().map(|it| cell::cell(it, row));
            cells.push(row.collect::<Outcome<_>>()?);
        }
    }
    let names = schema.fields().iter().map(|field| field.name().as_str());
    Ok(table_of(&names.collect::<Vec<_>>(), cells))
}

pub(crate) fn table_of(names: &[&str], cells: Vec<Cells>) -> Value {
    let infer = |index| CellType::infer(cells.iter().filter_map(|row| row.get(index)));
    let table = Table {
        names: distinct_names(names.iter().copied()),
        types: (0..names.len()).map(infer).collect(),
        cells,
        ..Table::default()
    };
    table.into_value()
}

/// The type that a table in the warehouse needs for one column of `table`.
pub(crate) fn column_type(table: &Value, index: usize) -> Option<SeedType> {
    let table = Table::of(table)?;
    let is_large =
        |row: &Cells| row[index].is_integer() && i32::try_from(row[index].clone()).is_err();
    Some(match table.types.get(index)? {
        CellType::Integer if table.cells.iter().any(is_large) => SeedType::BigInteger,
        CellType::Integer => SeedType::Integer,
        CellType::Number => SeedType::Number,
        CellType::Boolean => SeedType::Boolean,
        CellType::Date => SeedType::Date,
        CellType::DateTime => SeedType::Timestamp,
        CellType::Text => SeedType::Text,
    })
}

pub(crate) fn empty_table() -> Value {
    Table::default().into_value()
}

/// The second `id` becomes `id_2`.
fn distinct_names<'a>(names: impl Iterator<Item = &'a str>) -> Cells {
    let mut taken = HashSet::default();
    let distinct = |name: &str| {
        let (mut candidate, mut count) = (name.to_owned(), 1);
        while !taken.insert(candidate.clone()) {
            count += 1;
            candidate = format!("{name}_{count}");
        }
        Value::from(candidate)
    };
    names.map(distinct).collect()
}

impl Table {
    fn rows(&self) -> &Sequence {
        self.rows.get_or_init(|| {
            let row =
                |cells: &Cells| Sequence::agate("Row", cells.clone(), Some(self.names.clone()));
            let rows = self.cells.iter().map(row).map(Sequence::into_value);
            Sequence::agate("MappedSequence", rows.collect(), self.row_names.clone())
        })
    }

    fn columns(&self) -> &Value {
        self.columns.get_or_init(|| {
            let columns = (0..self.names.len()).map(|index| self.column(index));
            Sequence::agate(
                "MappedSequence",
                columns.collect(),
                Some(self.names.clone()),
            )
            .into_value()
        })
    }

    fn cells_of<C: FromIterator<Value>>(&self, column: usize) -> C {
        self.cells.iter().map(|row| row[column].clone()).collect()
    }

    fn column(&self, index: usize) -> Value {
        let attributes = vec![
            ("index", index.into()),
            ("name", self.names[index].clone()),
            ("data_type", self.types[index].into_value()),
        ];
        let column = Sequence {
            kind: Kind::Agate("Column", attributes),
            values: self.cells_of(index),
            keys: self.row_names.clone(),
        };
        column.into_value()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", print::structure(self))
    }
}

impl Class for Table {
    fn attribute(&self, name: &str) -> Option<Value> {
        let tuple = |values: &Cells| template::tuple(values.iter().cloned());
        Some(match name {
            "rows" => self.rows().clone().into_value(),
            "columns" => self.columns().clone(),
            "column_names" => tuple(&self.names),
            "column_types" => template::tuple(self.types.iter().map(|it| it.into_value())),
            "row_names" => self.row_names.as_ref().map(tuple).into(),
            _ => return None,
        })
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        reshape::method(name).or_else(|| print::method(name))
    }

    fn item(&self, key: &Value) -> Option<Value> {
        self.rows().item(key)
    }

    fn length(&self) -> Option<usize> {
        Some(self.cells.len())
    }
}
