//! Columns across the whole project: each node is read after its parents, with their columns known.
//!
//! What cannot be resolved is marked unknown, and whoever asks must treat it as affected.

mod added;
mod catalog;
mod dashboard;
mod lines;
mod names;
mod reading;
mod render;
mod sliced;
mod statement;
mod stored;
mod trace;

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

pub(crate) use names::{find, has_columns, label};
pub use reading::Usage;
pub(crate) use reading::{Column, ColumnRef, NotAnalysed, Reading, Unlisted};
pub(crate) use render::Rendered;
pub(crate) use statement::Statement;
pub use trace::{LineageEntry, LineageLink, LineageResult};

use crate::compile::Compiler;
use crate::context::Invocation;
use crate::diagnostic::Result;
use crate::manifest::{Kind, Manifest, NodeIndex};
use crate::parse::Loaded;
use crate::sql::Flavour;
use crate::warehouse::Warehouse;
use catalog::Relations;

/// What has been read of one project so far. It holds connections until it is dropped.
pub(crate) struct Analysis {
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) flavour: Flavour,
    compiler: Compiler,
    relations: Relations,
    /// A resolved query is many times the size of its text, so few callers keep them.
    keeps_statements: bool,
    /// The length of the longest chain of parents above each node.
    depths: Vec<usize>,
    rendered: Vec<OnceLock<Result<Rendered, NotAnalysed>>>,
    readings: Vec<Option<Reading>>,
}

/// These nodes and all that is made from them, which tests and analyses are not.
pub(crate) fn with_descendants(loaded: &Loaded, nodes: &[NodeIndex]) -> Vec<NodeIndex> {
    let all = &loaded.manifest.nodes;
    let is_made =
        |&it: &NodeIndex| !all[it].is_any_test() && !matches!(all[it].kind, Kind::Analysis);
    let (mut found, mut pending) = (FixedBitSet::with_capacity(all.len()), nodes.to_vec());
    while let Some(index) = pending.pop() {
        if !found.put(index) {
            pending.extend(loaded.dag.children(index).filter(is_made));
        }
    }
    found.ones().collect()
}

impl Analysis {
    pub(crate) fn new(loaded: &Loaded, invocation: &Invocation) -> Self {
        Self::through(loaded, invocation, &loaded.environment.warehouse)
    }

    /// With the connections of another target.
    pub(crate) fn through(loaded: &Loaded, invocation: &Invocation, warehouse: &Warehouse) -> Self {
        let manifest = Arc::clone(&loaded.manifest);
        let flavour = loaded.environment.dialect().flavour();
        let count = manifest.nodes.len();
        Self {
            compiler: render::compiler(loaded, invocation, warehouse),
            relations: Relations::new(&manifest, flavour),
            keeps_statements: false,
            rendered: (0..count).map(|_| OnceLock::new()).collect(),
            readings: (0..count).map(|_| None).collect(),
            depths: loaded.dag.depths(),
            manifest,
            flavour,
        }
    }

    pub(crate) fn keeping_statements(mut self) -> Self {
        self.keeps_statements = true;
        self
    }

    /// Reads these nodes and their ancestors. It fails only if the call is cancelled.
    pub(crate) fn read(&mut self, wanted: &[NodeIndex]) -> Result<()> {
        let unread = self.unread(wanted);
        let waves = unread.chunk_by(|&a, &b| self.depths[a] == self.depths[b]);
        for wave in Vec::from_iter(waves) {
            let read = |&index: &NodeIndex| {
                self.compiler.runtime.invocation.stop.check()?;
                Ok(self.reading_of(index))
            };
            let readings: Vec<Reading> = wave.par_iter().map(read).collect::<Result<_>>()?;
            for (&index, reading) in wave.iter().zip(readings) {
                self.readings[index] = Some(reading);
            }
        }
        self.compiler.runtime.invocation.stop.check()
    }

    /// Parents come before their children.
    fn unread(&self, wanted: &[NodeIndex]) -> Vec<NodeIndex> {
        let mut is_known: Vec<bool> = self.readings.iter().map(Option::is_some).collect();
        let (mut pending, mut unread) = (wanted.to_vec(), Vec::new());
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_known[index], true) {
                unread.push(index);
                pending.extend(&self.manifest.parents[index]);
            }
        }
        unread.sort_unstable_by_key(|&index| self.depths[index]);
        unread
    }

    fn reading_of(&self, index: NodeIndex) -> Reading {
        let node = &self.manifest.nodes[index];
        match node.kind {
            Kind::Source(_) => self.read_source(node),
            Kind::Seed => self.read_seed(node),
            _ if !Compiler::applies_to(node) => self.read_consumer(index),
            _ => match self.read_query(index) {
                Ok(reading) => self.with_added_columns(node, reading),
                Err(why) => Reading {
                    inputs: self.manifest.parents[index].clone(),
                    ..Reading::failed(why)
                },
            },
        }
    }

    /// `None` for a node that nobody has asked to read.
    pub(crate) fn get(&self, index: NodeIndex) -> Option<&Reading> {
        self.readings[index].as_ref()
    }

    /// The listed column of this stored name.
    pub(crate) fn listed(&self, index: NodeIndex, name: &str) -> Option<&Column> {
        let mut columns = self.get(index)?.columns.iter();
        columns.find(|it| self.flavour.same_name(&it.name, name))
    }

    /// The column of this stored name, listed or not. `None` if there certainly is none.
    pub(crate) fn column(&self, index: NodeIndex, name: &str) -> Option<Column> {
        if let Some(listed) = self.listed(index, name) {
            return Some(listed.clone());
        }
        match &self.get(index)?.unlisted {
            Unlisted::None => None,
            Unlisted::Own => Some(Column::own(name)),
            Unlisted::Unknown => Some(Column::unknown(name)),
            Unlisted::Copies { node, except } => {
                let is_left_out = except.iter().any(|it| self.flavour.same_name(it, name));
                (!is_left_out).then(|| Column {
                    origins: vec![(ColumnRef::new(*node, name), Usage::Copy)],
                    ..Column::own(name)
                })
            }
        }
    }

    /// Whether a node has a column, named as YAML would. `None` if that cannot be told.
    pub(crate) fn has_column(&self, index: NodeIndex, written: &str) -> Option<bool> {
        let names = [written.to_owned(), self.stored_name(written, false)];
        match names.iter().any(|name| self.listed(index, name).is_some()) {
            true => Some(true),
            false => self.get(index)?.is_complete().then_some(false),
        }
    }

    /// Follows plain copies up to the column of which this one is a copy.
    pub(crate) fn roots(&self, column: &ColumnRef) -> Option<ColumnRef> {
        let mut current = column.clone();
        loop {
            let found = self.column(current.node, &current.name)?;
            match &found.origins[..] {
                _ if found.is_unknown => return None,
                [(origin, Usage::Copy)] if found.outside.is_empty() => current = origin.clone(),
                _ => return Some(ColumnRef::new(current.node, &found.name)),
            }
        }
    }

    /// The name that the warehouse stores for one that a config or a properties file gives.
    pub(crate) fn stored_name(&self, written: &str, is_quoted: bool) -> String {
        let quote = self
            .compiler
            .runtime
            .environment
            .dialect()
            .quote_character();
        let bare = written.trim_matches(quote);
        match is_quoted || bare != written {
            true => bare.to_owned(),
            false => self.flavour.fold(written),
        }
    }
}
