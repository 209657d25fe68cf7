//! The methods of a table that make another table.

use minijinja::State;
use minijinja::value::ValueKind;

use super::super::argument::{Argument, bind, only};
use super::super::class::{Class, Method, Outcome};
use super::super::itertools::slice;
use super::super::sequence::{Kind, Sequence};
use super::super::sort_key::{SortKey, group_equal};
use super::{Cells, Table, distinct_names};
use crate::template::{self, Arguments, Value, fault};

pub(super) fn method(name: &str) -> Option<Method<Table>> {
    Some(match name {
        "rename" => |table, _, arguments| table.rename(arguments),
        "select" => |table, _, arguments| {
            Ok(table.with_columns(&table.positions(&only(&arguments, "select", "key")?)?))
        },
        "exclude" => |table, _, arguments| table.exclude(arguments),
        "limit" => |table, _, arguments| {
            let bounds = bind(&arguments, "limit", ["start_or_stop", "stop", "step"], 0)?;
            Ok(table.with_rows(slice(0..table.cells.len(), &bounds)?.collect()))
        },
        "where" => Table::filter,
        "order_by" => Table::order_by,
        "distinct" => Table::distinct,
        "group_by" => Table::group_by,
        _ => return None,
    })
}

fn pick<T: Clone, C: FromIterator<T>>(items: &[T], positions: &[usize]) -> C {
    positions.iter().map(|it| items[*it].clone()).collect()
}

/// The names that `given` lists, or `old` changed by the dict that it is.
fn renamed(old: &[Value], given: &Argument) -> Outcome<Vec<Value>> {
    let changes = given.value();
    if changes.kind() != ValueKind::Map {
        return given.items();
    }
    let rename = |name: &Value| match changes.get_item(name) {
        Ok(new) if !new.is_undefined() => new,
        _ => name.clone(),
    };
    Ok(old.iter().map(rename).collect())
}

impl Table {
    fn with_rows(&self, rows: Vec<usize>) -> Value {
        let table = Self {
            names: self.names.clone(),
            types: self.types.clone(),
            cells: pick(&self.cells, &rows),
            row_names: self.row_names.as_ref().map(|names| pick(names, &rows)),
            ..Self::default()
        };
        table.into_value()
    }

    fn with_columns(&self, columns: &[usize]) -> Value {
        let table = Self {
            names: pick(&self.names, columns),
            types: pick(&self.types, columns),
            cells: self.cells.iter().map(|row| pick(row, columns)).collect(),
            row_names: self.row_names.clone(),
            ..Self::default()
        };
        table.into_value()
    }

    pub(super) fn position(&self, column: &Value) -> Outcome<usize> {
        let by_name = self.names.iter().position(|name| name == column);
        let by_index = || column.as_usize().filter(|it| *it < self.names.len());
        let unknown = || fault(format!("the table has no column '{column}'"));
        by_name.or_else(by_index).ok_or_else(unknown)
    }

    /// The positions of one column or of several.
    fn positions(&self, columns: &Argument) -> Outcome<Vec<usize>> {
        listed(columns)?
            .iter()
            .map(|it| self.position(it))
            .collect()
    }

    /// For each row, the cells that `key` names or what it returns; without a key, every cell.
    fn keys(&self, state: &mut State, key: &Argument) -> Outcome<Vec<Value>> {
        let (key_value, rows) = (key.value(), &self.rows().values);
        match key_value.kind() {
            ValueKind::None => Ok(rows.to_vec()),
            ValueKind::String | ValueKind::Number => Ok(self.cells_of(self.position(&key_value)?)),
            ValueKind::Seq => {
                let columns = self.positions(key)?;
                let cells = |row: &Cells| template::tuple(pick::<_, Vec<_>>(row, &columns));
                Ok(self.cells.iter().map(cells).collect())
            }
            _ => rows
                .chunks(1)
                .map(|row| key_value.call(state, row))
                .collect(),
        }
    }

    fn rename(&self, arguments: Arguments) -> Outcome {
        let [names, row_names] = bind(&arguments, "rename", ["column_names", "row_names"], 0)?;
        let names = names
            .some()
            .map(|it| renamed(&self.names, it))
            .transpose()?;
        let names: Vec<String> = names
            .as_deref()
            .unwrap_or(&self.names)
            .iter()
            .map(Value::to_string)
            .collect();
        let row_names = match row_names.some() {
            Some(given) => Some(self.new_row_names(given)?),
            None => self.row_names.clone(),
        };
        let rows_fit = row_names
            .as_ref()
            .is_none_or(|it| it.len() == self.cells.len());
        if names.len() != self.names.len() || !rows_fit {
            return Err(fault(
                "rename(): give one name for each column, or for each row",
            ));
        }
        let table = Self {
            names: distinct_names(names.iter().map(String::as_str)),
            types: self.types.clone(),
            cells: self.cells.clone(),
            row_names,
            ..Self::default()
        };
        Ok(table.into_value())
    }

    /// A string names the column that holds them.
    fn new_row_names(&self, given: &Argument) -> Outcome<Cells> {
        if given.text().is_err() {
            return Ok(renamed(self.row_names.as_deref().unwrap_or_default(), given)?.into());
        }
        Ok(self.cells_of(self.position(&given.value())?))
    }

    fn exclude(&self, arguments: Arguments) -> Outcome {
        let excluded = listed(&only(&arguments, "exclude", "key")?)?;
        let kept = (0..self.names.len()).filter(|it| !excluded.contains(&self.names[*it]));
        Ok(self.with_columns(&kept.collect::<Vec<_>>()))
    }

    fn filter(&self, state: &mut State, arguments: Arguments) -> Outcome {
        let verdicts = self.keys(state, &only(&arguments, "where", "test")?)?;
        let kept = (0..verdicts.len()).filter(|row| verdicts[*row].is_true());
        Ok(self.with_rows(kept.collect()))
    }

    fn order_by(&self, state: &mut State, arguments: Arguments) -> Outcome {
        let [key, reverse] = bind(&arguments, "order_by", ["key", "reverse"], 1)?;
        let keys: Vec<_> = self.keys(state, &key)?.iter().map(SortKey::of).collect();
        let mut rows: Vec<usize> = (0..keys.len()).collect();
        rows.sort_by(|a, b| match reverse.is_true() {
            true => keys[*b].cmp(&keys[*a]),
            false => keys[*a].cmp(&keys[*b]),
        });
        Ok(self.with_rows(rows))
    }

    fn distinct(&self, state: &mut State, arguments: Arguments) -> Outcome {
        let [key] = bind(&arguments, "distinct", ["key"], 0)?;
        let groups = group_equal(&self.keys(state, &key)?);
        Ok(self.with_rows(groups.iter().map(|rows| rows[0]).collect()))
    }

    fn group_by(&self, state: &mut State, arguments: Arguments) -> Outcome {
        let [key, key_name] = bind(&arguments, "group_by", ["key", "key_name"], 1)?;
        let keys = self.keys(state, &key)?;
        let key_name = match (key_name.some(), self.position(&key.value())) {
            (Some(given), _) => given.value(),
            (None, Ok(column)) => self.names[column].clone(),
            (None, Err(_)) => "group".into(),
        };
        let groups = group_equal(&keys);
        let tables = Sequence {
            kind: Kind::Agate("TableSet", vec![("key_name", key_name)]),
            keys: Some(groups.iter().map(|rows| keys[rows[0]].clone()).collect()),
            values: groups
                .into_iter()
                .map(|rows| self.with_rows(rows))
                .collect(),
        };
        Ok(tables.into_value())
    }
}

fn listed(one_or_several: &Argument) -> Outcome<Vec<Value>> {
    match one_or_several.value().kind() {
        ValueKind::Seq | ValueKind::Iterable => one_or_several.items(),
        _ => Ok(vec![one_or_several.value()]),
    }
}
