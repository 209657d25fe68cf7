//! One DuckDB instance, whose files are open only while it has connections.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use adbc_core::{Database as _, Driver as _};
use adbc_driver_manager::{ManagedConnection, ManagedDatabase};
use arrow_array::cast::AsArray;

use super::dialect::DUCKDB;
use super::driver::{self, run};
use super::error::Failure;
use super::file_lock::FileLock;
use super::registry::{self, Claim, lock};
use super::setup::{DatabaseFile, Setting, Setup};
use crate::diagnostic::{Code, Diagnostic, Error};
use crate::warehouse::Dialect;

/// A shorter file cannot hold a database.
const HEADER_BYTES: u64 = 3 * 4096;

/// Why there is no connection.
pub(super) enum Refusal {
    /// Someone else has a file open, and waiting may help.
    Busy(Error),
    Failed(Error),
}

/// The fields close in their order: the database before the locks, and the locks before the claims.
#[derive(Default)]
pub(super) struct Instance {
    database: Option<ManagedDatabase>,
    locks: Vec<FileLock>,
    claims: Vec<Claim>,
    /// The settings in force that DuckDB cannot keep apart by connection.
    shared_settings: Vec<Setting>,
    connections: usize,
    /// The relations that its connections are building.
    reserved: HashSet<String>,
}

/// A connection, which keeps its instance open. It closes before the instance does.
pub(super) struct Lease {
    pub(super) connection: ManagedConnection,
    user: User,
}

struct User {
    instance: Arc<Mutex<Instance>>,
    setup: Arc<Setup>,
    reserved: Vec<String>,
}

impl Lease {
    /// False if another connection has reserved that name.
    pub(super) fn reserve(&mut self, name: String) -> bool {
        let user = &mut self.user;
        if lock(&user.instance).reserved.insert(name.clone()) {
            user.reserved.push(name);
            return true;
        }
        user.reserved.contains(&name)
    }

    pub(super) fn give_up_names(&mut self) {
        self.user.give_up_names();
    }
}

impl User {
    fn give_up_names(&mut self) {
        for name in self.reserved.drain(..) {
            lock(&self.instance).reserved.remove(&name);
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        self.give_up_names();
        let mut instance = lock(&self.instance);
        instance.connections -= 1;
        instance.release_if_idle(&self.setup);
    }
}

pub(super) fn connect(setup: &Arc<Setup>, settings: &[Setting]) -> Result<Lease, Refusal> {
    let shared = registry::current().instance(setup);
    let mut instance = lock(&shared);
    let connected = match instance.connections {
        0 => instance.open(setup, settings),
        _ => instance.join(setup, settings),
    };
    instance.connections += usize::from(connected.is_ok());
    instance.release_if_idle(setup);
    Ok(Lease {
        connection: connected?,
        user: User {
            reserved: Vec::new(),
            instance: Arc::clone(&shared),
            setup: Arc::clone(setup),
        },
    })
}

impl Instance {
    fn open(&mut self, setup: &Setup, settings: &[Setting]) -> Result<ManagedConnection, Refusal> {
        let paths = setup.files.iter().map(|file| &file.path);
        let new = Vec::from_iter(paths.filter(|path| !path.exists()));
        let opened = self.open_files(setup, settings);
        if let Err(Refusal::Failed(_)) = opened {
            // On a full disk DuckDB leaves a stump, which it would refuse ever after.
            for path in new {
                if path.metadata().is_ok_and(|it| it.len() < HEADER_BYTES) {
                    let _ = std::fs::remove_file(path);
                }
            }
        }
        opened
    }

    fn open_files(
        &mut self,
        setup: &Setup,
        settings: &[Setting],
    ) -> Result<ManagedConnection, Refusal> {
        // Claims are left over only where an in-memory database could not detach its files.
        for file in setup.files.iter().skip(self.claims.len()) {
            self.claims.push(claim(file)?);
        }
        let is_new = self.database.is_none();
        let mut connection = self.connection(setup)?;
        if is_new {
            prepare(&mut connection, setup).inspect_err(|_| self.database = None)?;
        }
        for sql in &setup.attach {
            run(&mut connection, sql).map_err(refused("attach"))?;
        }
        if self.locks.is_empty() {
            self.locks = setup.files.iter().filter_map(FileLock::take_over).collect();
        }

        let shared = apply_to_session(&mut connection, settings);
        if is_new || shared != self.shared_settings {
            apply_to_instance(&mut connection, setup, &shared)?;
            self.shared_settings = shared;
        }
        Ok(connection)
    }

    fn join(&mut self, setup: &Setup, settings: &[Setting]) -> Result<ManagedConnection, Refusal> {
        let mut connection = self.connection(setup)?;
        let shared = apply_to_session(&mut connection, settings);
        match setup.files.first() {
            Some(file) if shared != self.shared_settings => Err(held_by_another_project(file)),
            _ => Ok(connection),
        }
    }

    fn connection(&mut self, setup: &Setup) -> Result<ManagedConnection, Refusal> {
        let database = match &mut self.database {
            Some(database) => database,
            closed => closed.insert(open_database(setup)?),
        };
        let connection = database.new_connection().map_err(Failure::from);
        connection.map_err(refused("path"))
    }

    fn release_if_idle(&mut self, setup: &Setup) {
        if self.connections > 0 {
            return;
        }
        if setup.memory.is_none() {
            self.database = None;
        } else if self.detach(setup).is_err() {
            // The files are still open, so they stay locked until the database closes.
            return;
        }
        self.locks.clear();
        self.claims.clear();
    }

    /// An in-memory database outlives its connections, but must not keep others off its files.
    fn detach(&self, setup: &Setup) -> Result<(), Failure> {
        let Some(database) = self.database.as_ref().filter(|_| !self.claims.is_empty()) else {
            return Ok(());
        };
        let mut connection = database.new_connection()?;
        let paths = setup.files.iter().map(|file| file.path.to_string_lossy());
        let paths: Vec<String> = paths.map(|path| DUCKDB.string_literal(&path)).collect();
        let paths = paths.join(", ");
        let sql = format!("select database_name from duckdb_databases() where path in ({paths})");
        for batch in run(&mut connection, &sql)? {
            let names = batch.column(0).as_string_opt::<i32>();
            for name in names.into_iter().flatten().flatten() {
                run(&mut connection, &format!("detach {}", DUCKDB.quote(name)))?;
            }
        }
        Ok(())
    }
}

fn open_database(setup: &Setup) -> Result<ManagedDatabase, Refusal> {
    let mut driver = driver::load(setup.library.as_deref()).map_err(Refusal::Failed)?;
    let options = setup.options.iter();
    let options = options.map(|(name, value)| (name.as_str().into(), value.as_str().into()));
    driver.new_database_with_opts(options).map_err(|cause| {
        let failure = Failure::from(cause);
        let is_option = failure.mentions("configuration option") || failure.mentions("options");
        refused(if is_option { "config_options" } else { "path" })(failure)
    })
}

fn prepare(connection: &mut ManagedConnection, setup: &Setup) -> Result<(), Refusal> {
    for extension in &setup.extensions {
        // `install` would download even an extension that is linked into the library.
        if run(connection, &extension.load).is_err() {
            run(connection, &extension.install).map_err(refused("extensions"))?;
            run(connection, &extension.load).map_err(refused("extensions"))?;
        }
    }
    for sql in &setup.secrets {
        run(connection, sql).map_err(refused("secrets"))?;
    }
    Ok(())
}

/// Gives the settings that could not be applied to this connection alone.
fn apply_to_session(connection: &mut ManagedConnection, settings: &[Setting]) -> Vec<Setting> {
    let mut shared = settings.to_vec();
    shared.retain(|setting| run(connection, &format!("set session {setting}")).is_err());
    shared
}

/// The profile may download the extensions that it needs; after it, queries may not.
fn apply_to_instance(
    connection: &mut ManagedConnection,
    setup: &Setup,
    settings: &[Setting],
) -> Result<(), Refusal> {
    for setting in settings {
        run(connection, &format!("set {setting}")).map_err(refused("settings"))?;
    }
    if !setup.sets_autoinstall {
        let sql = "set global autoinstall_known_extensions = false";
        run(connection, sql).map_err(refused("settings"))?;
    }
    Ok(())
}

fn claim(file: &DatabaseFile) -> Result<Claim, Refusal> {
    let registry = registry::current();
    let claim = registry.claim(file);
    let claim = claim.ok_or_else(|| held_by_another_project(file))?;
    let holder = match registry.probes.holder(file).map(u32::try_from) {
        None => return Ok(claim),
        Some(Ok(process)) if process == std::process::id() => {
            let hint = "close the program's own connection, such as duckdb.connect(), first: \
                        two at once would lose data";
            return Err(busy(file, "another connection in this process", hint));
        }
        Some(Ok(process @ 1..)) => format!("another process (PID {process})"),
        Some(_) => "another process".to_owned(),
    };
    Err(busy(file, &holder, ONE_PROCESS))
}

const ONE_PROCESS: &str = "DuckDB lets one process use a file at a time: close the other, or set \
                           the target's lock_timeout to wait longer";

fn held_by_another_project(file: &DatabaseFile) -> Refusal {
    let holder = "another project in this process, with different settings or attachments";
    let hint = "give both targets the same settings, or use one at a time";
    busy(file, holder, hint)
}

fn busy(file: &DatabaseFile, holder: &str, hint: &str) -> Refusal {
    let message = format!("the database {} is locked by {holder}", file.path.display());
    let problem = Diagnostic::new(Code::Connection, message).with_hint(hint);
    Refusal::Busy(problem.into())
}

fn refused(key: &str) -> impl Fn(Failure) -> Refusal {
    const LOCKED: [&str; 3] = [
        "Could not set lock",
        "already open in",
        "by another process",
    ];
    move |failure| {
        let error = failure.of_key(key);
        match LOCKED.iter().any(|words| failure.mentions(words)) {
            true => Refusal::Busy(error.map(|problem| problem.with_hint(ONE_PROCESS))),
            false => Refusal::Failed(error),
        }
    }
}
