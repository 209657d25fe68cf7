//! PostgreSQL, over its own protocol.

mod catalog;
mod copy;
mod decode;
mod dependents;
mod dialect;
mod error;
mod link;
mod materialized_view;
mod password_file;
mod profile;
mod rows;
mod session;
mod swap;
mod time;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use super::keys::Object;
use super::reach::{Address, Database};
use super::stop::cancelled;
use super::{Connection, Connector, Site, Warehouse};
use crate::diagnostic::Result;
use crate::host;
use dialect::Postgres;
use link::{Link, Refusal};
use profile::Profile;
use session::Session;

pub(super) fn warehouse(output: &Object, site: &Site) -> Result<Warehouse> {
    let profile = Profile::read(output, site)?;
    Ok(Warehouse {
        dialect: Arc::new(Postgres {
            database: profile.database.clone(),
        }),
        database: Some(profile.database.clone()),
        schema: profile.schema.clone(),
        target_fields: profile.target_fields.clone(),
        connector: Arc::new(profile),
        lock_seconds: 0,
    })
}

impl Connector for Profile {
    fn databases(&self) -> Vec<Database> {
        vec![Database {
            name: self.database.clone(),
            address: Address::Other(format!("{}/{}", self.address, self.database)),
        }]
    }

    fn connect(&self, is_cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        let session = Session::start(open_with_retries(self, is_cancelled)?, self.setup())
            .map_err(|error| self.unreachable(&error.diagnostics()[0].message))?;
        Ok(Box::new(session))
    }
}

/// As in dbt, the waits are 0, 1, 4, 9… seconds.
fn open_with_retries(profile: &Profile, is_cancelled: &dyn Fn() -> bool) -> Result<Link> {
    let mut attempt = 0;
    loop {
        match Link::open(profile, is_cancelled) {
            Ok(link) => return Ok(link),
            Err(Refusal::Passing(_)) if attempt < profile.retries => {}
            Err(Refusal::Passing(error) | Refusal::Final(error)) => return Err(error),
        }
        let wait = Duration::from_secs(u64::from(attempt).pow(2));
        if host::pause(wait, is_cancelled) {
            return Err(cancelled());
        }
        attempt += 1;
    }
}
