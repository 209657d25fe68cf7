//! Matches the entries of properties files to the files whose nodes they describe.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Problems;
use super::config_tree::Setting;
use super::macros::defined_twice;
use super::node_file::snapshot_blocks;
use super::scan::{File, Role};
use super::units::Unit;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Properties, ResourceType, Version};

/// An entry that describes a node which another file defines, or one version of such an entry.
pub(super) struct Patch {
    pub(super) name: String,
    pub(super) resource_type: ResourceType,
    pub(super) properties: Arc<Properties>,
    pub(super) settings: Vec<Setting>,
    /// With the name of the version's file.
    pub(super) version: Option<Box<(Version, String)>>,
}

impl Patch {
    /// The names under which its node may be defined, best first.
    fn defined_as(&self) -> impl Iterator<Item = &str> {
        let version = self.version.as_deref();
        let may_be_plain = version.is_none_or(|(version, _)| version.is_latest());
        let file = version.map(|(_, file)| file.as_str());
        file.into_iter()
            .chain(may_be_plain.then_some(self.name.as_str()))
    }
}

/// For each of `files`, the properties that describe its nodes. `is_enabled` parses a file, and is
/// asked only where packages share a name.
pub(super) fn assign<'a>(
    files: &[&Arc<File>],
    properties: &'a [Arc<Unit>],
    is_enabled: &dyn Fn(&Arc<File>) -> bool,
    problems: &mut Problems,
) -> Vec<Vec<&'a Arc<Patch>>> {
    let index = Index::new(files);
    let mut assigned: Vec<Vec<&Arc<Patch>>> = vec![Vec::new(); files.len()];
    let mut inherited = Vec::new();
    let patches = properties.par_iter();
    let patches = patches.flat_map_iter(|unit| &unit.declared.patches);
    let found: Vec<_> = patches.map(|it| (it, index.described_by(it))).collect();
    for (patch, positions) in found {
        let Some(positions) = positions else {
            problems.warnings.push(index.describes_nothing(patch));
            continue;
        };
        if let Some(heir) = index.heir(patch, &positions, is_enabled) {
            inherited.push((heir, patch));
            continue;
        }
        for position in positions {
            let holds_one_node = files[position].role != Role::Snapshots;
            let mut earlier = assigned[position].iter();
            match earlier.find(|other| holds_one_node || other.name == patch.name) {
                Some(other) => {
                    let [here, there] = [patch, other].map(|it| &it.properties.origin);
                    problems
                        .errors
                        .push(defined_twice("entry", &patch.name, here, there));
                }
                None => assigned[position].push(patch),
            }
        }
    }
    for (heir, patch) in inherited {
        if assigned[heir].iter().all(|own| own.name != patch.name) {
            assigned[heir].push(patch);
        }
    }
    assigned
}

/// The files, by the names of the nodes in them.
struct Index<'a> {
    files: &'a [&'a Arc<File>],
    by_name: HashMap<Cow<'a, str>, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(files: &'a [&'a Arc<File>]) -> Self {
        let mut by_name: HashMap<Cow<str>, Vec<usize>> = HashMap::default();
        by_name.reserve(files.len());
        for (position, file) in files.iter().enumerate() {
            let mut add = |name| by_name.entry(name).or_default().push(position);
            match file.role {
                Role::RunHooks => {}
                Role::Snapshots => {
                    let blocks = snapshot_blocks(file).into_iter().flatten();
                    blocks.for_each(|block| add(block.name.into()));
                }
                _ => add(file.stem().into()),
            }
        }
        Self { files, by_name }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = usize> + Clone {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    fn described_by(&self, patch: &Patch) -> Option<Vec<usize>> {
        let mut found = patch.defined_as().map(|name| self.find(patch, name));
        found.find(|positions| !positions.is_empty())
    }

    /// Those of the patch's own package, and failing that of another. Several files may share a
    /// name as long as all but one are disabled.
    fn find(&self, patch: &Patch, name: &str) -> Vec<usize> {
        let package = |position: usize| &self.files[position].origin.package;
        let fits = |&at: &usize| self.files[at].role.defines() == Some(patch.resource_type);
        let fitting = self.named(name).filter(fits);
        let own = &patch.properties.origin.package;
        let best = fitting.clone().map(package).min_by_key(|&it| it != own);
        let best = best.filter(|&it| it == own || patch.version.is_none());
        fitting.filter(|&at| Some(package(at)) == best).collect()
    }

    /// As in dbt, a node that takes the place of another package's disabled one gets its properties.
    fn heir(
        &self,
        patch: &Patch,
        found: &[usize],
        is_enabled: &dyn Fn(&Arc<File>) -> bool,
    ) -> Option<usize> {
        let is_other = |at: &usize| {
            !found.contains(at) && self.files[*at].role.defines() == Some(patch.resource_type)
        };
        let mut others = self.named(&patch.name).filter(is_other);
        let heir = others.find(|&at| patch.version.is_none() && is_enabled(self.files[at]))?;
        (!found.iter().any(|&at| is_enabled(self.files[at]))).then_some(heir)
    }

    fn describes_nothing(&self, patch: &Patch) -> Diagnostic {
        let name = patch.defined_as().next().unwrap_or_default();
        let wanted = patch.resource_type.name();
        let other = self
            .named(name)
            .find_map(|at| self.files[at].role.defines());
        let warning = |message| Diagnostic::new(Code::UnknownReference, message);
        let warning = match other.map(ResourceType::name).filter(|it| *it != wanted) {
            Some(found) => warning(format!(
                "'{name}' is a {found} and not a {wanted}, so this description and config are not used"
            ))
            .with_hint(format!("move the entry to the section for each {found}")),
            None => warning(format!(
                "there is no {wanted} '{name}', so these properties and tests are not used"
            ))
            .with_near_match(
                name,
                self.by_name.keys().map(AsRef::as_ref),
                "remove the entry, or add the file",
            ),
        };
        let origin = &patch.properties.origin;
        origin.place(warning, origin.line)
    }
}
