//! The fields of an exposure, as its columns.

use super::{Analysis, Column, ColumnRef, Reading, Usage};
use crate::manifest::{DashboardField, NodeIndex};

impl Analysis {
    /// What declares no fields reads its parents whole.
    pub(super) fn read_consumer(&self, index: NodeIndex) -> Reading {
        let Some(dashboard) = self.manifest.dashboards.of(index) else {
            return Reading {
                inputs: self.manifest.parents[index].clone(),
                has_unknown_uses: true,
                ..Reading::default()
            };
        };
        Reading {
            columns: dashboard.fields.iter().map(column).collect(),
            inputs: self.manifest.parents[index].clone(),
            has_unknown_uses: dashboard.fields.is_empty(),
            ..Reading::default()
        }
    }
}

fn column(field: &DashboardField) -> Column {
    let reads = field.reads.iter();
    let origins = reads.map(|it| (ColumnRef::new(it.node, &it.column), Usage::Exposure));
    Column {
        origins: origins.collect(),
        is_unknown: field.is_unknown,
        ..Column::own(&field.name)
    }
}
