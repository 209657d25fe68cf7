//! DuckDB, embedded through ADBC and loaded at run time.

mod activity;
mod dialect;
mod driver;
mod error;
mod external;
mod file_lock;
mod instance;
mod location;
mod paths;
mod profile;
mod registry;
mod session;
mod setup;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::reach::Database;
use super::{Connection, Connector, Site, Warehouse};
use crate::diagnostic::{Error, Result};
use dialect::DuckDb;
use instance::Refusal;
use profile::Profile;
use session::Session;
use setup::{Setting, Setup};

pub(super) fn warehouse(output: &Map<String, Value>, site: &Site) -> Result<Warehouse> {
    let profile = Profile::read(output)?;
    let (setup, settings) = Setup::new(&profile, site)?;
    Ok(Warehouse {
        lock_seconds: 0,
        dialect: Arc::new(DuckDb {
            external_root: profile.external_root.clone(),
        }),
        database: Some(profile.database(site)?),
        schema: profile.schema.clone(),
        target_fields: profile.target_fields(site)?,
        connector: Arc::new(Target {
            databases: profile.databases(setup.memory, site),
            setup: Arc::new(setup),
            settings,
            root: site.root.to_owned(),
            patience: profile.lock_timeout,
            unsupported: profile.unsupported(),
        }),
    })
}

struct Target {
    setup: Arc<Setup>,
    databases: Vec<Database>,
    settings: Vec<Setting>,
    root: PathBuf,
    /// How long to wait for a file that is in use.
    patience: Duration,
    /// Held back until a connection is needed, so that the project still parses and compiles.
    unsupported: Option<Error>,
}

impl Connector for Target {
    fn would_create(&self) -> bool {
        self.setup.files.iter().any(|file| !file.path.exists())
    }

    fn databases(&self) -> Vec<Database> {
        self.databases.clone()
    }

    /// It is an instance of its own, which claims its files as any does. So it could not see a
    /// database in memory.
    fn also_reading(&self, file: &Path, name: &str) -> Option<Arc<dyn Connector>> {
        if self.setup.memory.is_some() {
            return None;
        }
        Some(Arc::new(Self {
            setup: Arc::new(self.setup.also_reading(file, name)),
            databases: self.databases.clone(),
            settings: self.settings.clone(),
            root: self.root.clone(),
            patience: self.patience,
            unsupported: self.unsupported.clone(),
        }))
    }

    fn unsupported(&self) -> Option<&Error> {
        self.unsupported.as_ref()
    }

    fn connect(&self, cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        if let Some(error) = &self.unsupported {
            return Err(error.clone());
        }
        let started = Instant::now();
        loop {
            match instance::connect(&self.setup, &self.settings) {
                Ok(lease) => return Ok(Box::new(Session::new(lease, self.root.clone()))),
                Err(Refusal::Failed(error)) => return Err(error),
                Err(Refusal::Busy(_)) if cancelled() => return Err(super::stop::cancelled()),
                Err(Refusal::Busy(error)) if started.elapsed() >= self.patience => {
                    return Err(error);
                }
                Err(Refusal::Busy(_)) => std::thread::sleep(Duration::from_millis(25)),
            }
        }
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        if self.setup.memory.is_some() {
            registry::current().forget(&self.setup);
        }
    }
}
