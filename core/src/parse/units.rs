//! Parses each file that defines nodes, or takes what the last load made of it.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Problems;
use super::patches::{self, Patch};
use super::scan::{File, Role, Snapshot};
use super::setup::Setup;
use super::source_override::{self, SourceOverride};
use super::unit_test::WrittenUnitTest;
use crate::context::{Environment, Invocation};
use crate::manifest::{Group, MacroProperties, Node};

/// What one file gave.
pub(super) struct Unit {
    pub(super) file: Arc<File>,
    /// The properties that were applied to the file's nodes.
    pub(super) patches: Vec<Arc<Patch>>,
    /// The overrides that were applied to the file's sources.
    pub(super) overrides: Vec<Arc<SourceOverride>>,
    pub(super) nodes: Vec<Arc<Node>>,
    pub(super) declared: Declared,
    pub(super) problems: Problems,
    pub(super) is_volatile: bool,
}

/// What a properties file says that only makes sense together with other files.
#[derive(Default)]
pub(super) struct Declared {
    pub(super) patches: Vec<Arc<Patch>>,
    pub(super) overrides: Vec<Arc<SourceOverride>>,
    pub(super) groups: Vec<Arc<Group>>,
    pub(super) macros: Vec<Arc<MacroProperties>>,
    pub(super) unit_tests: Vec<WrittenUnitTest>,
}

#[derive(Clone)]
pub(super) struct Units {
    node_files: Vec<Arc<Unit>>,
    properties: Vec<Arc<Unit>>,
}

impl Units {
    fn all(&self) -> impl Iterator<Item = &Arc<Unit>> {
        self.node_files.iter().chain(&self.properties)
    }

    /// For a file that defines nodes by its own text.
    pub(super) fn of_file(&mut self, file: &Arc<File>) -> Option<&mut Arc<Unit>> {
        let mut units = self.node_files.iter_mut();
        units.find(|unit| Arc::ptr_eq(&unit.file, file))
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.all().flat_map(|unit| &unit.nodes)
    }

    pub(super) fn declared(&self) -> impl Iterator<Item = &Declared> {
        self.properties.iter().map(|unit| &unit.declared)
    }

    pub(super) fn is_volatile(&self) -> bool {
        self.all().any(|unit| unit.is_volatile)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub(super) setup: &'a Setup,
    pub(super) environment: &'a Arc<Environment>,
    pub(super) invocation: &'a Arc<Invocation>,
}

impl Parser<'_> {
    /// `previous` must come from the same environment.
    pub(super) fn parse(
        self,
        snapshot: &Snapshot,
        previous: Option<&Units>,
        problems: &mut Problems,
    ) -> Units {
        let known = previous.into_iter().flat_map(Units::all);
        let known = known.filter(|unit| !unit.is_volatile && unit.overrides.is_empty());
        let known: HashMap<usize, &Arc<Unit>> =
            known.map(|unit| (unit.file.identity(), unit)).collect();
        let unit = |file: &Arc<File>, patches: &[&Arc<Patch>]| {
            let wanted = || patches.iter().copied().map(Arc::as_ptr);
            match known.get(&file.identity()) {
                Some(unit) if unit.patches.iter().map(Arc::as_ptr).eq(wanted()) => Arc::clone(unit),
                _ => self.parse_file(file, patches, Vec::new()),
            }
        };

        let property_files = snapshot.files().filter(|it| it.role == Role::Properties);
        let property_files = Vec::from_iter(property_files).into_par_iter();
        let mut properties: Vec<Arc<Unit>> = property_files.map(|file| unit(file, &[])).collect();
        for (position, overrides) in source_override::assign(&properties, problems) {
            properties[position] = self.parse_file(&properties[position].file, &[], overrides);
        }

        let files = Vec::from_iter(snapshot.files().filter(|it| it.role.defines().is_some()));
        let is_enabled = |file: &Arc<File>| {
            let undescribed = unit(file, &[]);
            undescribed.nodes.iter().any(|node| node.config.enabled())
        };
        let patches = patches::assign(&files, &properties, &is_enabled, problems);
        let node_files = files.par_iter().zip(patches);
        let units = Units {
            node_files: node_files
                .map(|(file, patches)| unit(file, &patches))
                .collect(),
            properties,
        };
        units
            .all()
            .for_each(|unit| problems.include(&unit.problems));
        units
    }

    pub(super) fn parse_file(
        self,
        file: &Arc<File>,
        patches: &[&Arc<Patch>],
        overrides: Vec<Arc<SourceOverride>>,
    ) -> Arc<Unit> {
        let mut unit = Unit {
            file: Arc::clone(file),
            patches: patches.iter().copied().cloned().collect(),
            overrides,
            nodes: Vec::new(),
            declared: Declared::default(),
            problems: Problems::default(),
            is_volatile: false,
        };
        match file.role {
            _ if self.invocation.stop.is_requested() => {}
            Role::Properties => self.parse_properties(&mut unit),
            Role::Snapshots => self.parse_snapshot_blocks(&mut unit),
            Role::RunHooks => self.parse_run_hooks(&mut unit),
            _ => self.parse_node_file(&mut unit),
        }
        unit.nodes.shrink_to_fit();
        Arc::new(unit)
    }
}
