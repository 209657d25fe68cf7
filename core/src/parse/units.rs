//! Parses each file that defines nodes, or takes what the last load made of it.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Problems;
use super::macros::defined_twice;
use super::properties::Patch;
use super::scan::{File, Role, Snapshot};
use super::setup::Setup;
use crate::context::{Environment, Invocation};
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Node, ResourceType};

/// What one file gave.
pub(super) struct Unit {
    pub(super) file: Arc<File>,
    /// The properties that were applied to the file's node.
    patch: Option<Arc<Patch>>,
    pub(super) nodes: Vec<Arc<Node>>,
    /// The properties that the file gives to other files' nodes.
    pub(super) patches: Vec<Arc<Patch>>,
    pub(super) problems: Problems,
    pub(super) is_volatile: bool,
}

pub(super) struct Units(Vec<Arc<Unit>>);

impl Units {
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.0.iter().flat_map(|unit| &unit.nodes)
    }

    pub(super) fn is_volatile(&self) -> bool {
        self.0.iter().any(|unit| unit.is_volatile)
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
        let known = previous
            .iter()
            .flat_map(|units| &units.0)
            .filter(|unit| !unit.is_volatile);
        let known: HashMap<usize, &Arc<Unit>> =
            known.map(|unit| (unit.file.identity(), unit)).collect();
        let unit = |file: &Arc<File>, patch: Option<&Arc<Patch>>| match known.get(&file.identity())
        {
            Some(unit) if unit.patch.as_ref().map(Arc::as_ptr) == patch.map(Arc::as_ptr) => {
                Arc::clone(unit)
            }
            _ => Arc::new(self.parse_file(file, patch)),
        };

        let property_files: Vec<_> = snapshot
            .files()
            .filter(|file| file.role == Role::Properties)
            .collect();
        let properties: Vec<Arc<Unit>> = property_files
            .par_iter()
            .map(|file| unit(file, None))
            .collect();
        let node_files: Vec<_> = snapshot
            .files()
            .filter(|file| resource_type(file).is_some())
            .collect();
        let patches = assign_patches(&node_files, &properties, problems);
        let mut units: Vec<Arc<Unit>> = node_files
            .par_iter()
            .zip(patches)
            .map(|(file, patch)| unit(file, patch))
            .collect();
        units.extend(properties);
        units
            .iter()
            .for_each(|unit| problems.include(&unit.problems));
        Units(units)
    }

    fn parse_file(self, file: &Arc<File>, patch: Option<&Arc<Patch>>) -> Unit {
        let mut unit = Unit {
            file: Arc::clone(file),
            patch: patch.cloned(),
            nodes: Vec::new(),
            patches: Vec::new(),
            problems: Problems::default(),
            is_volatile: false,
        };
        match file.role {
            _ if self.invocation.stop.is_requested() => {}
            Role::Properties => self.parse_properties(&mut unit),
            _ => self.parse_node_file(&mut unit, patch.map(Arc::as_ref)),
        }
        unit.nodes.shrink_to_fit();
        unit
    }
}

fn resource_type(file: &File) -> Option<ResourceType> {
    match file.role {
        Role::Model => Some(ResourceType::Model),
        Role::Seed => Some(ResourceType::Seed),
        Role::SingularTest => Some(ResourceType::Test),
        Role::Macros | Role::Properties | Role::Docs => None,
    }
}

/// For each of `files`, the properties that describe it. Properties go to the node of their own
/// package, and failing that to another package's.
fn assign_patches<'a>(
    files: &[&Arc<File>],
    properties: &'a [Arc<Unit>],
    problems: &mut Problems,
) -> Vec<Option<&'a Arc<Patch>>> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
    by_name.reserve(files.len());
    for (position, file) in files.iter().enumerate() {
        by_name.entry(file.stem()).or_default().push(position);
    }
    let mut assigned: Vec<Option<&Arc<Patch>>> = vec![None; files.len()];
    for patch in properties.iter().flat_map(|unit| &unit.patches) {
        let origin = &patch.properties.origin;
        let named = by_name
            .get(patch.name.as_str())
            .into_iter()
            .flatten()
            .copied();
        // As in dbt, a seed may be described under `models`.
        let is_test = patch.resource_type == ResourceType::Test;
        let fitting =
            named.filter(|&position| (files[position].role == Role::SingularTest) == is_test);
        let Some(best) = fitting
            .clone()
            .min_by_key(|&position| files[position].origin.package != origin.package)
        else {
            problems.warnings.push(describes_nothing(patch, files));
            continue;
        };
        // Several files may share a name as long as all but one are disabled.
        for position in
            fitting.filter(|&position| files[position].origin.package == files[best].origin.package)
        {
            if let Some(other) = assigned[position].replace(patch) {
                problems.errors.push(defined_twice(
                    "entry",
                    &patch.name,
                    origin,
                    &other.properties.origin,
                ));
            }
        }
    }
    assigned
}

fn describes_nothing(patch: &Patch, files: &[&Arc<File>]) -> Diagnostic {
    let message = format!(
        "there is no {} '{}', so these properties and tests are not used",
        patch.resource_type.name(),
        patch.name
    );
    let warning = Diagnostic::new(Code::UnknownReference, message);
    let warning = warning.with_near_match(
        &patch.name,
        files.iter().map(|file| file.stem()),
        "remove the entry, or add the file",
    );
    patch
        .properties
        .origin
        .place(warning, patch.properties.origin.line)
}
