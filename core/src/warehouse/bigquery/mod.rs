//! BigQuery, over its REST API.

mod catalog;
mod dialect;
mod jobs;
mod profile;
mod results;
mod session;
mod storage;
mod token;

use super::keys::{self, Alias, Object};
use super::{Site, Warehouse, cloud};
use crate::diagnostic::Result;

const ALIASES: &[Alias] = &[
    ("project", "database"),
    ("dataset", "schema"),
    ("retries", "job_retries"),
    ("timeout_seconds", "job_execution_timeout_seconds"),
    ("dataproc_region", "compute_region"),
];
const SHOWN: &str = "method database execution_project schema location priority maximum_bytes_billed \
    reservation impersonate_service_account job_retry_deadline_seconds job_retries \
    job_creation_timeout_seconds job_execution_timeout_seconds client_id compute_region \
    dataproc_cluster_name gcs_bucket dataproc_batch";

pub(super) fn warehouse(output: &Object, site: &Site) -> Result<Warehouse> {
    let output = &keys::without_aliases(output, ALIASES)?;
    let dialect = dialect::BigQuery {
        location: cloud::text(output, "location").unwrap_or("US".into()),
    };
    // No query reads datasets of two locations.
    let endpoint = cloud::text(output, "api_endpoint").unwrap_or_default();
    let address = format!("{endpoint} {}", dialect.location.to_lowercase());
    let account = profile::Profile::read(output, site);
    cloud::warehouse(output, (SHOWN, ALIASES), dialect, (account, address))
}
