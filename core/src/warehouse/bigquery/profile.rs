//! dbt-bigquery's profile.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::jobs::Api;
use super::session::Session;
use super::token::Tokens;
use crate::diagnostic::Result;
use crate::host::Host;
use crate::warehouse::cloud::{Account, number, required, text};
use crate::warehouse::keys::Object;
use crate::warehouse::{Connection, Site};
use crate::web;
use crate::web::http::Client;

const ENDPOINT: &str = "https://bigquery.googleapis.com";

#[derive(Clone)]
pub(super) struct Profile {
    pub(super) endpoint: String,
    /// The one that runs the jobs, and pays for them.
    pub(super) project: String,
    pub(super) location: Option<String>,
    pub(super) quota_project: Option<String>,
    /// The `configuration` of each job, less its query.
    pub(super) job: Json,
    /// How often a job that has failed through no fault of its own is run anew.
    pub(super) job_retries: u32,
    pub(super) tokens: Arc<Tokens>,
    host: Arc<Host>,
}

impl Profile {
    pub(super) fn read(output: &Object, site: &Site) -> Result<Self> {
        let endpoint = text(output, "api_endpoint").unwrap_or(ENDPOINT.into());
        let scheme = if endpoint.contains("://") {
            ""
        } else {
            "https://"
        };
        let mut job = json!({"query": {"useLegacySql": false}, "labels": {"engine": "weirline"}});
        if let Some(priority) = text(output, "priority") {
            job["query"]["priority"] = priority.to_uppercase().into();
        }
        if let Some(bytes) = number::<u64>(output, "maximum_bytes_billed")?.filter(|it| *it > 0) {
            job["query"]["maximumBytesBilled"] = bytes.to_string().into();
        }
        limit_jobs(&mut job, output)?;
        Ok(Self {
            endpoint: format!("{scheme}{}", endpoint.trim_end_matches('/')),
            project: text(output, "execution_project")
                .map_or_else(|| required(output, "database"), Ok)?,
            location: text(output, "location"),
            quota_project: text(output, "quota_project"),
            job,
            job_retries: number(output, "job_retries")?.unwrap_or(1),
            tokens: Arc::new(Tokens::read(output, site)?),
            host: Arc::clone(&site.host),
        })
    }
}

/// Applies the keys that both a profile and a model's config may have.
pub(super) fn limit_jobs(job: &mut Json, keys: &Object) -> Result<()> {
    if let Some(seconds) = number::<u64>(keys, "job_execution_timeout_seconds")? {
        job["jobTimeoutMs"] = seconds.saturating_mul(1000).to_string().into();
    }
    if let Some(reservation) = text(keys, "reservation") {
        job["reservation"] = reservation.into();
    }
    Ok(())
}

impl Account for Profile {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let scheme = self.endpoint.split(':').next().unwrap_or_default();
        let client = Client::new(
            "BigQuery".into(),
            scheme,
            &self.host,
            web::tls(&self.host)?.build(),
        )?;
        self.tokens.current()?;
        Ok(Box::new(Session::new(Api::new(client, self.clone()))))
    }
}
