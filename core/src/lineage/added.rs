//! What snapshots and episodes make of their query's columns.

use itertools::Itertools;

use super::{Analysis, Column, ColumnRef, Reading, Unlisted, Usage};
use crate::manifest::{CheckColumns, HardDeletes, Kind, Node, SnapshotStrategy, key_parts};
use crate::sql::Fingerprint;

impl Analysis {
    pub(super) fn with_added_columns(&self, node: &Node, mut reading: Reading) -> Reading {
        if matches!(node.kind, Kind::Snapshot) {
            self.add_versions(node, &mut reading);
        } else if node.is_episodes() {
            self.add_episodes(node, &mut reading);
        }
        reading
    }

    fn add_versions(&self, node: &Node, reading: &mut Reading) {
        let config = node.config.snapshot();
        let key = Vec::from_iter(config.unique_key.iter().flat_map(|it| key_parts(it)));
        let time = Vec::from_iter(config.updated_at);
        let compared = match (config.strategy, &config.check_cols) {
            (SnapshotStrategy::Timestamp, _) => self.inputs(reading, &time),
            (SnapshotStrategy::Check, CheckColumns::Listed(names)) => self.inputs(reading, names),
            _ => everything(reading),
        };
        let (key, time) = (self.inputs(reading, &key), self.inputs(reading, &time));
        decide_rows(reading, &key, Usage::Join);
        decide_rows(reading, &compared, Usage::Filter);

        let names = config.columns;
        let mut added = vec![
            self.made_of(names.scd_id, &[key.clone(), time.clone()].concat()),
            self.made_of(names.updated_at, &time),
            self.made_of(names.valid_from, &time),
            self.made_of(names.valid_to, &time),
        ];
        if config.hard_deletes == HardDeletes::NewRecord {
            added.push(self.made_of(names.is_deleted, &key));
        }
        reading.columns.extend(added);
    }

    fn add_episodes(&self, node: &Node, reading: &mut Reading) {
        let time_name = Vec::from_iter(node.event_time().ok());
        let (time, all) = (self.inputs(reading, &time_name), everything(reading));
        decide_rows(reading, &all, Usage::Group);

        let key = node.changed_keys().map(|it| it.key).unwrap_or_default();
        let dropped = [time_name, node.config.texts("tie_break")].concat();
        let place = |names: &[&str], column: &Column| {
            let mut names = names.iter();
            names.position(|it| self.is_called(column, it))
        };
        let columns = &mut reading.columns;
        columns.retain(|it| place(&key, it).is_some() || place(&dropped, it).is_none());
        columns.sort_by_key(|it| place(&key, it).unwrap_or(key.len()));
        let added = ["valid_from", "valid_to", "is_current"];
        columns.extend(added.map(|name| self.made_of(name, &time)));
        if let Unlisted::Copies { except, .. } = &mut reading.unlisted {
            except.extend(dropped.iter().map(|it| self.stored_name(it, false)));
        }
    }

    fn is_called(&self, column: &Column, written: &str) -> bool {
        let stored = self.stored_name(written, false);
        self.flavour.same_name(&column.name, &stored)
    }

    /// The query's columns that a config names. An expression is unknown.
    fn inputs(&self, reading: &Reading, names: &[&str]) -> Vec<Column> {
        let find = |&name: &&str| {
            let listed = reading.columns.iter().find(|it| self.is_called(it, name));
            let is_name = name.chars().all(|it| it.is_alphanumeric() || it == '_');
            match (listed, &reading.unlisted) {
                (Some(listed), _) => listed.clone(),
                (None, Unlisted::Copies { node, .. }) if is_name => {
                    let origin = ColumnRef::new(*node, &self.stored_name(name, false));
                    Column {
                        origins: vec![(origin, Usage::Copy)],
                        ..Column::own(name)
                    }
                }
                _ => Column::unknown(name),
            }
        };
        names.iter().map(find).collect()
    }

    fn made_of(&self, name: &str, inputs: &[Column]) -> Column {
        let origins = inputs.iter().flat_map(|it| &it.origins);
        let origins = origins.map(|(origin, _)| (origin.clone(), Usage::Transformation));
        Column {
            origins: origins.unique().collect(),
            outside: inputs.iter().flat_map(|it| it.outside.clone()).collect(),
            is_unknown: inputs.iter().any(|it| it.is_unknown),
            definition: Some(Fingerprint::of(definitions(inputs).collect_vec())),
            ..Column::own(&self.stored_name(name, false))
        }
    }
}

fn everything(reading: &Reading) -> Vec<Column> {
    let rest = (!reading.is_complete()).then(|| Column::unknown("*"));
    reading.columns.iter().cloned().chain(rest).collect()
}

fn definitions(columns: &[Column]) -> impl Iterator<Item = Fingerprint> {
    columns.iter().filter_map(|it| it.definition)
}

fn decide_rows(reading: &mut Reading, columns: &[Column], usage: Usage) {
    let origins = columns.iter().flat_map(|it| &it.origins);
    let uses = origins.map(|(origin, _)| (origin.clone(), usage));
    reading.uses.extend(uses.unique());
    reading.has_unknown_uses |= columns.iter().any(|it| it.is_unknown);
    reading.logic.extend(definitions(columns));
}
