//! `deps`: installs the packages that a project lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::flags::Intent;
use super::{Cancel, Listener, OpenOptions, ParseOptions, Project, Vars};
use crate::context::{Base, VarScopes, Verb};
use crate::deps::{Deps, InstalledPackage};
use crate::diagnostic::Result;
use crate::host::Host;

/// The options of `deps`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DepsOptions {
    /// Takes the latest versions that fit, whatever package-lock.yml says.
    pub upgrade: bool,
    /// Brings package-lock.yml up to date, and installs nothing.
    pub lock: bool,
    /// Values for `var()` in packages.yml.
    pub vars: Vars,
    /// Environment variables for this call alone, laid over the process's.
    pub env: BTreeMap<String, String>,
    /// Cancels the call after this many seconds.
    pub timeout: Option<f64>,
    /// Also reports every request as a log event.
    pub debug: bool,
    /// Cancels the call from another thread.
    #[serde(skip)]
    pub cancel: Cancel,
    /// Hears the call's events, on the thread that made the call.
    #[serde(skip)]
    pub on_event: Option<Listener>,
}

/// What `deps` has done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DepsResult {
    /// The project's folder.
    pub folder: PathBuf,
    /// Those that the project lists, then those that they need.
    pub packages: Vec<InstalledPackage>,
    /// Whether they were installed, or only locked.
    pub installed: bool,
    /// Whether package-lock.yml was written anew.
    pub wrote_lock: bool,
}

impl Project {
    /// Installs the packages that packages.yml or dependencies.yml lists, and those that they need.
    /// It reads no profile and no model. After an error, what was installed is as it was.
    pub fn deps(folder: impl AsRef<Path>, options: DepsOptions) -> Result<DepsResult> {
        let project = Self::unloaded(folder, OpenOptions::default())?;
        let loader = &project.inner.loader;
        let controls = ParseOptions {
            vars: options.vars,
            timeout: options.timeout,
            debug: options.debug,
            cancel: options.cancel,
            on_event: options.on_event,
            ..ParseOptions::default()
        };
        project.call(Intent::new(Verb::Deps), controls.shared(), |call| {
            let vars = VarScopes {
                given: call.vars.clone(),
                ..VarScopes::default()
            };
            let foundation = loader.foundation(&Arc::new(Host::capture(&options.env)), vars);
            let deps = Deps {
                root: &loader.folder,
                base: Base::new(&Arc::new(foundation), &call.invocation, ""),
                upgrade: options.upgrade,
                only_lock: options.lock,
            };
            let outcome = deps.run()?;
            Ok(DepsResult {
                folder: loader.folder.clone(),
                packages: outcome.packages,
                installed: !options.lock,
                wrote_lock: outcome.wrote_lock,
            })
        })
    }
}
