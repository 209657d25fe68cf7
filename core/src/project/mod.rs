//! `Project`, the facade that every caller uses.

mod advising;
mod alerting;
mod artifacts;
mod backfilling;
mod call;
mod callbacks;
mod checking;
mod clean;
mod cloning;
mod commits;
mod compiling;
mod control;
mod debug;
mod deps;
mod diffing;
mod documenting;
mod earlier;
mod flags;
mod history;
mod impact;
mod init;
mod json_store;
mod lineage;
#[cfg(feature = "alerts")]
mod lineage_events;
mod listing;
mod metric_store;
mod monitoring;
mod operation;
mod option_sets;
mod options;
mod production;
mod pruning;
mod querying;
mod recording;
mod rendering;
mod reporting;
mod results;
mod retrying;
mod running;
mod scaffolding;
mod scheduling;
mod selection;
mod shipping;
mod standards;
mod syncing;
mod tables;
mod ticketing;
mod trial;
mod upstream;
pub mod verbs;
mod verifying;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

pub use advising::AdviseOptions;
pub use alerting::{AlertOptions, Digest, DigestOptions, SlackAnswer, SlackOptions};
pub use backfilling::BackfillOptions;
pub use control::{Cancel, Listener};
pub use deps::{DepsOptions, DepsResult};
pub use diffing::DiffOptions;
pub use documenting::{DocsOptions, DocsResult, SearchOptions, ServeOptions};
pub use history::{History, HistoryOptions};
pub use impact::ImpactOptions;
pub use lineage::LineageOptions;
pub use monitoring::{MarkOptions, MonitorOptions, ProfileOptions};
pub use options::*;
pub use pruning::PruneOptions;
pub use querying::RowStream;
pub use recording::{JobStatus, RecordOptions};
pub use rendering::{RenderOptions, Rendered};
pub use results::*;
pub use scaffolding::{BaseEventOptions, NewModel};
pub use scheduling::{AirflowExport, ExportOptions};
pub use shipping::ShipOptions;
pub use standards::CheckOptions;
pub use syncing::SyncOptions;
pub use ticketing::{BeginOptions, BegunRun, FinishOptions, NodesOptions};
pub use verifying::VerifyOptions;

use crate::context::{LogLevel, Treatment, Verb};
use crate::diagnostic::{Diagnostic, Error, Result};
use crate::host;
use crate::parse::{Loaded, Loader, ProfileChoice, Request, Setup};
use crate::warehouse::Drivers;
use call::{Call, Calls};
use earlier::{Past, StateRequest};
use flags::Intent;

/// A dbt project in memory. Clones are cheap and share it, and any thread may call it.
///
/// Calls see the files and the environment as they were at [`open`](Self::open) or the last
/// [`reload`](Self::reload). No connection stays open between calls.
#[derive(Clone)]
pub struct Project {
    inner: Arc<Inner>,
}

struct Inner {
    options: OpenOptions,
    loader: Loader,
    loaded: Mutex<Option<Arc<Loaded>>>,
    /// Held for a whole reload, so that an older look at the disk never replaces a newer one.
    reloading: Mutex<()>,
    alerting: Mutex<()>,
    shipping: Mutex<()>,
    /// When the last run ended, if it failed and wrote no run_results.json.
    unrecorded: Mutex<Option<jiff::Timestamp>>,
    searched: Mutex<documenting::Searched>,
    calls: Calls,
}

impl Project {
    /// Loads the project whose dbt_project.yml is in `folder`. The error lists every problem.
    pub fn open(folder: impl AsRef<Path>, options: OpenOptions) -> Result<Self> {
        let project = Self::unloaded(folder, options)?;
        project.reload()?;
        Ok(project)
    }

    /// A project that its first call will load.
    pub(crate) fn unloaded(folder: impl AsRef<Path>, mut options: OpenOptions) -> Result<Self> {
        let choice = ProfileChoice {
            folder: options
                .profiles_dir
                .as_deref()
                .map(host::absolute)
                .transpose()?,
            profile: options.profile.take(),
            target: options.target.take(),
            connects_as: None,
            output: options.output.take(),
        };
        let drivers = Drivers {
            duckdb: options.duckdb_library.take(),
            snowflake: options.snowflake_library.take(),
        };
        let (env, hosting) = (
            std::mem::take(&mut options.env),
            std::mem::take(&mut options.hosting),
        );
        let loader = Loader::new(
            host::absolute(folder.as_ref())?,
            choice,
            env,
            (drivers, hosting),
        );
        let inner = Inner {
            options,
            loader,
            loaded: Mutex::default(),
            reloading: Mutex::default(),
            alerting: Mutex::default(),
            shipping: Mutex::default(),
            unrecorded: Mutex::default(),
            searched: Mutex::default(),
            calls: Calls::default(),
        };
        Ok(Self {
            inner: Arc::new(inner),
        })
    }

    /// Reads again the files that have changed, and the environment. Calls that are running keep
    /// the project that they began with, and after an error later calls do too.
    pub fn reload(&self) -> Result<()> {
        self.own_call(Verb::Parse, |call| {
            self.rescan(call, &self.inner.options.vars).map(drop)
        })
    }

    /// Cancels the calls that are running, waits for them, and frees the project and any in-memory
    /// database. Later calls fail with [`Code::Closed`](crate::Code::Closed).
    pub fn close(&self) {
        self.inner.calls.close();
        self.inner.loaded.lock().take();
        self.inner.loader.close();
    }

    /// The nodes as last loaded, and what must be masked in them.
    #[cfg(feature = "cli")]
    pub(crate) fn manifest(
        &self,
    ) -> Result<(Arc<crate::manifest::Manifest>, &crate::diagnostic::Secrets)> {
        let loaded = self.inner.loaded.lock().clone().ok_or_else(call::closed)?;
        Ok((Arc::clone(&loaded.manifest), &self.inner.loader.secrets))
    }

    /// A call that has no options but the project's.
    fn own_call<T: Send>(
        &self,
        verb: Verb,
        work: impl FnOnce(&Call) -> Result<T> + Send,
    ) -> Result<T> {
        let options = ParseOptions {
            on_event: self.inner.options.on_event.clone(),
            ..ParseOptions::default()
        };
        self.call(Intent::new(verb), options.shared(), work)
    }

    fn rescan(&self, call: &Call, vars: &Vars) -> Result<Arc<Loaded>> {
        let _reloading = self.inner.reloading.lock();
        let previous = self.inner.loaded.lock().clone();
        let request = Request {
            invocation: &call.invocation,
            vars,
            overlay: &BTreeMap::new(),
            rescan: true,
            previous: previous.as_deref(),
        };
        let loaded = Arc::new(self.inner.loader.load(&request)?);
        crate::online::check(&loaded, &call.invocation)?;
        if let Some(notice) = loaded.setup.profile.notice().filter(|_| previous.is_none()) {
            call.invocation.log(LogLevel::Info, notice, None);
        }
        let is_new = |warning: &&_| {
            previous
                .as_ref()
                .is_none_or(|previous| !previous.warnings.contains(warning))
        };
        let policy = &call.within(&loaded.setup)?.invocation.warnings;
        for warning in loaded.warnings.iter().filter(is_new) {
            if policy.treatment(flags::warning_name(warning)) == Treatment::Warn {
                call.invocation.warn(warning.clone());
            }
        }
        *self.inner.loaded.lock() = Some(Arc::clone(&loaded));
        Ok(loaded)
    }

    /// Loads the project for a call, and settles the call's flags by it.
    fn prepare(&self, call: &Call) -> Result<(Call, Arc<Loaded>)> {
        self.prepare_with(call, &BTreeMap::new())
    }

    /// The same, with unsaved files laid over those on disk.
    fn prepare_with(
        &self,
        call: &Call,
        overlay: &BTreeMap<String, String>,
    ) -> Result<(Call, Arc<Loaded>)> {
        let loaded = self.load(call, overlay)?;
        let call = call.within(&loaded.setup)?;
        let is_error =
            |it: &&Diagnostic| call.invocation.warnings.is_error(flags::warning_name(it));
        Error::check(loaded.warnings.iter().filter(is_error).cloned().collect())?;
        Ok((call, loaded))
    }

    fn past<'a>(&self, request: StateRequest<'a>, loaded: &'a Loaded) -> Past<'a> {
        Past::new(request, loaded, &self.target_path(&loaded.setup))
    }

    /// Looks at the project's settings, without reading its models if it has not been loaded.
    fn with_setup<T: Send>(&self, look: impl FnOnce(&Setup) -> T + Send) -> Result<T> {
        if let Some(loaded) = self.inner.loaded.lock().clone() {
            return Ok(look(&loaded.setup));
        }
        self.own_call(Verb::Parse, |call| {
            Ok(look(
                &self.inner.loader.setup_only(&call.invocation, &call.vars)?,
            ))
        })
    }

    /// The project as one call sees it: with its vars, its clock and its unsaved files.
    fn load(&self, call: &Call, overlay: &BTreeMap<String, String>) -> Result<Arc<Loaded>> {
        let stored = self.inner.loaded.lock().clone();
        let is_stale = stored.as_ref().is_some_and(|loaded| loaded.is_volatile);
        let loaded = stored.map_or_else(|| self.rescan(call, &self.inner.options.vars), Ok)?;
        if !is_stale && overlay.is_empty() && call.vars == self.inner.options.vars {
            return Ok(loaded);
        }
        let request = Request {
            invocation: &call.invocation,
            vars: &call.vars,
            overlay,
            rescan: false,
            previous: Some(&loaded),
        };
        self.inner.loader.load(&request).map(Arc::new)
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Project")
            .field(&self.inner.loader.folder)
            .finish()
    }
}
