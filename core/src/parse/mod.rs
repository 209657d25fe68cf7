//! Files to a `Manifest`, in parallel.
//!
//! A load reuses what an earlier one made from the same inputs. Inputs are compared whole (a
//! file's text, its properties, the environment), so the result always equals a fresh parse.

mod call_text;
mod config_tree;
mod constraints;
mod declarations;
mod describe;
mod disk;
mod draft;
mod edits;
mod fixture;
mod generic_test;
mod governance;
mod interfaces;
mod link;
mod lookml;
mod macros;
mod metrics;
mod misspelt;
mod node_file;
mod patches;
mod policy;
mod profile;
mod project_file;
mod properties;
mod python;
mod python_literal;
mod python_tokens;
mod reader;
mod required_version;
mod scan;
mod selectors;
mod semantic_models;
mod setup;
mod source_config;
mod source_override;
mod sources;
mod unit_test;
mod units;
mod unused;
mod validate;
mod versions;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use crate::context::{Environment, Invocation};
use crate::diagnostic::{Diagnostic, Error, Result};
use crate::graph::Dag;
use crate::manifest::Manifest;

pub(crate) use draft::operation;
pub(crate) use profile::ProfileChoice;
pub(crate) use selectors::NamedSelector;
pub(crate) use setup::{Loader, Setup};

use disk::Disk;
use scan::Snapshot;
use units::Units;

/// What one load is asked for.
pub(crate) struct Request<'a> {
    pub(crate) invocation: &'a Arc<Invocation>,
    pub(crate) vars: &'a crate::manifest::Settings,
    /// Unsaved files, by path.
    pub(crate) overlay: &'a BTreeMap<String, String>,
    /// Whether to read the disk and the environment again, or take them as `previous` saw them.
    pub(crate) rescan: bool,
    pub(crate) previous: Option<&'a Loaded>,
}

/// Files to take in place of those on disk, by path from the project's folder. `None` hides one.
pub(crate) type Replaced = BTreeMap<String, Option<Vec<u8>>>;

/// A project in memory.
pub(crate) struct Loaded {
    pub(crate) setup: Arc<Setup>,
    pub(crate) environment: Arc<Environment>,
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) dag: Dag,
    /// Outside production, `dag` without the edges of `indirect_ref`, if it has any.
    direct: Option<Dag>,
    production: OnceLock<Arc<Loaded>>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Some template read the clock or the flags, so another call needs another load.
    pub(crate) is_volatile: bool,
    /// Its warnings depend on the day of the load.
    has_deprecations: bool,
    /// The files that it has otherwise than the disk, as of a commit.
    replaced: Replaced,
    disk: Disk,
    snapshot: Snapshot,
    libraries: macros::Libraries,
    units: Units,
}

impl Loaded {
    /// The graph that selectors walk.
    pub(crate) fn selectable(&self) -> &Dag {
        self.direct.as_ref().unwrap_or(&self.dag)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.manifest.root.folder
    }
}

/// What went wrong in one part of a load. The load goes on, so that one error reports it all.
#[derive(Debug, Clone, Default)]
struct Problems {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Problems {
    fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.extend(error)).ok()
    }

    fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.warnings.is_empty()
    }

    fn include(&mut self, other: &Self) {
        self.errors.extend_from_slice(&other.errors);
        self.warnings.extend_from_slice(&other.warnings);
    }
}

impl Loader {
    /// The project with the names that it has in production. It cannot connect there.
    pub(crate) fn production(
        &self,
        own: &Loaded,
        invocation: &Arc<Invocation>,
        vars: &crate::manifest::Settings,
    ) -> Result<Arc<Loaded>> {
        if let Some(known) = own.production.get() {
            return Ok(Arc::clone(known));
        }
        let request = Request {
            invocation,
            vars,
            overlay: &BTreeMap::new(),
            rescan: false,
            previous: Some(own),
        };
        let loaded = self
            .for_production(&own.setup)
            .load_with(&request, own.replaced.clone());
        let loaded = Arc::new(loaded?);
        if !loaded.is_volatile {
            own.production.get_or_init(|| Arc::clone(&loaded));
        }
        Ok(loaded)
    }

    pub(crate) fn load(&self, request: &Request<'_>) -> Result<Loaded> {
        self.load_with(request, Replaced::new())
    }

    pub(crate) fn load_with(&self, request: &Request<'_>, replaced: Replaced) -> Result<Loaded> {
        let mut problems = Problems::default();
        let unchanged = request.previous.filter(|_| !request.rescan);
        let mut disk =
            unchanged.map_or_else(|| Disk::new(&self.env), |previous| previous.disk.clone());
        let overlay = disk.lay_over(&self.folder, request.overlay)?;
        disk.replace(&self.folder, &replaced);

        let (setup, setup_is_volatile) = self.setup(&mut disk, request, &mut problems)?;
        if unchanged.is_none() && replaced.is_empty() {
            crate::deps::check_installed(&self.folder, setup.packages.len())?;
        }
        let same_setup = request.previous.filter(|previous| *previous.setup == setup);
        let setup =
            same_setup.map_or_else(|| Arc::new(setup), |previous| Arc::clone(&previous.setup));

        let snapshot = match same_setup.filter(|_| !request.rescan) {
            Some(previous) => previous.snapshot.clone(),
            None => Snapshot::scan(&setup, request.previous.map(|previous| &previous.snapshot)),
        };
        let snapshot = snapshot
            .with_overlay(&setup, &overlay)?
            .with_replaced(&setup, &replaced);
        problems.errors.extend_from_slice(&snapshot.errors);

        let libraries = macros::Libraries::read(
            &self.engine,
            &snapshot,
            request.previous.map(|it| &it.libraries),
        );
        let reusable = same_setup.filter(|previous| previous.libraries.is_same(&libraries));
        let environment = match reusable {
            Some(previous) => Arc::clone(&previous.environment),
            None => Arc::new(libraries.environment(self, &setup, &mut problems)),
        };
        libraries.report(&mut problems);

        let parser = units::Parser {
            setup: &setup,
            environment: &environment,
            invocation: request.invocation,
        };
        let unspoilt = reusable.filter(|_| problems.errors.is_empty() && !setup_is_volatile);
        if let Some(edited) = unspoilt.and_then(|it| it.edited(parser, &disk, &snapshot, &replaced))
        {
            return request.invocation.stop.check().map(|()| edited);
        }
        let units = parser.parse(
            &snapshot,
            reusable.map(|previous| &previous.units),
            &mut problems,
        );
        request.invocation.stop.check()?;
        let (mut manifest, mut dag) = link::link(parser, &snapshot, &units, &mut problems);
        Error::check(problems.errors)?;
        // After the checks, so that no edit in Looker can stop a build.
        if let Some(folder) = &setup.policy.lookml {
            lookml::add(parser, &mut disk, folder, &mut manifest);
            let unreadable = &manifest.dashboards.unreadable;
            problems.warnings.extend_from_slice(unreadable);
            dag = Dag::new(&manifest.parents);
        }
        let direct = manifest.parents_without(|_| !setup.is_production());
        Ok(Loaded {
            direct: direct.map(|parents| Dag::new(&parents)),
            production: OnceLock::new(),
            replaced,
            is_volatile: setup_is_volatile || units.is_volatile(),
            has_deprecations: governance::has_deprecations(&manifest),
            // A config of a folder gives the same one for each node in it.
            warnings: (problems.warnings.into_iter())
                .unique_by(|it| (it.path.clone(), it.line, it.message.clone()))
                .collect(),
            manifest: Arc::new(manifest),
            setup,
            environment,
            dag,
            disk,
            snapshot,
            libraries,
            units,
        })
    }
}
