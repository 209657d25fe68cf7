//! Trino, over its HTTP protocol.

mod catalog;
mod dialect;
mod profile;
mod session;

use super::keys::{self, Alias, Object};
use super::{Site, Warehouse, cloud};
use crate::diagnostic::Result;

const ALIASES: &[Alias] = &[("catalog", "database")];
const SHOWN: &str = "method host port user database schema cert prepared_statements_enabled";

pub(super) fn warehouse(output: &Object, site: &Site) -> Result<Warehouse> {
    let output = &keys::without_aliases(output, ALIASES)?;
    let dialect = dialect::Trino {
        is_in_utc: cloud::text(output, "timezone").is_none_or(|it| it == "UTC"),
    };
    let address = ["host", "port"].map(|it| cloud::text(output, it).unwrap_or_default());
    let account = profile::Profile::read(output, site);
    cloud::warehouse(
        output,
        (SHOWN, ALIASES),
        dialect,
        (account, address.join(":")),
    )
}
