//! Snowflake, through its ADBC driver.

mod dialect;
mod profile;
mod session;

use super::keys::Object;
use super::{Site, Warehouse, cloud};
use crate::diagnostic::Result;

const SHOWN: &str = "account user database warehouse role schema authenticator query_tag \
    client_session_keep_alive host port protocol connect_retries connect_timeout";

pub(super) fn warehouse(output: &Object, site: &Site) -> Result<Warehouse> {
    let address = ["account", "host", "port"].map(|it| cloud::text(output, it).unwrap_or_default());
    let account = profile::Profile::read(output, site);
    cloud::warehouse(
        output,
        (SHOWN, &[]),
        dialect::Snowflake,
        (account, address.join(":").to_lowercase()),
    )
}
