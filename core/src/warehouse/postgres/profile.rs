//! The keys of a dbt-postgres profile.

use std::time::Duration;

use serde_json::{Value, json};
use tokio_postgres::Config;

use super::dialect::literal;
use super::password_file;
use super::tls::Tls;
use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::Site;
use crate::warehouse::keys::{self, Alias, Object, invalid, key, required};
use crate::yaml::text_of;

const ALIASES: &[Alias] = &[("dbname", "database"), ("pass", "password")];
const SHOWN: &str = "host port user database schema connect_timeout role search_path \
    keepalives_idle sslmode sslcert sslkey sslrootcert application_name autocommit retries";
/// Keys that would silently weaken a connection, or change whose tables it makes, if misspelt.
const GUARDED: [&str; 4] = ["sslmode", "sslrootcert", "search_path", "role"];

#[derive(Clone)]
pub(super) struct Profile {
    pub(super) database: String,
    pub(super) schema: String,
    pub(super) target_fields: Object,
    pub(super) config: Config,
    pub(super) tls: Tls,
    /// For the whole handshake.
    pub(super) timeout: Option<Duration>,
    pub(super) retries: u32,
    pub(super) address: String,
    role: Option<String>,
    search_path: Option<String>,
}

impl Profile {
    pub(super) fn read(output: &Object, site: &Site) -> Result<Self> {
        let output = &with_defaults(keys::without_aliases(output, ALIASES)?);
        let known = SHOWN
            .split_whitespace()
            .chain(["password", "type", "threads"]);
        keys::check_spelling(output, &GUARDED, &known.collect::<Vec<_>>())?;
        let (host, port): (String, u16) = (required(output, "host")?, number(output, "port")?);
        let database: String = required(output, "database")?;
        let mut config = Config::new();
        let user: String = required(output, "user")?;
        config.port(port).dbname(&database).user(&user);
        for alternative in host.split(',') {
            config.host(alternative);
        }
        config.application_name(required::<String>(output, "application_name")?);
        let on_file = || password_file::find(site, [&host, &port.to_string(), &database, &user]);
        if let Some(password) = password(output, site)?.or_else(on_file) {
            site.secrets.add(&password);
            config.password(password);
        }
        if let Some(options) = site.host.var("PGOPTIONS") {
            config.options(options);
        }
        if let Some(idle) = seconds(output, "keepalives_idle")? {
            config.keepalives_idle(idle);
        }
        Ok(Self {
            schema: required(output, "schema")?,
            target_fields: keys::target_fields(output, SHOWN, ALIASES),
            tls: Tls::read(output, site, host.split(',').all(|it| it.starts_with('/')))?,
            timeout: seconds(output, "connect_timeout")?,
            retries: number(output, "retries")?,
            address: format!("{host}:{port}"),
            role: text(output, "role")?,
            search_path: text(output, "search_path")?,
            database,
            config,
        })
    }

    /// What a new session runs. Values are read as text, so their styles are fixed here.
    pub(super) fn setup(&self) -> String {
        let mut sql = "set datestyle = 'ISO'; set intervalstyle = 'postgres'; \
            set bytea_output = 'hex'; set extra_float_digits = 3"
            .to_owned();
        if let Some(path) = &self.search_path {
            sql += &format!(
                "; select set_config('search_path', {}, false)",
                literal(path)
            );
        }
        if let Some(role) = &self.role {
            // dbt writes the role as SQL, so its case counts only between quotes.
            let role = literal(role);
            sql += &format!("; select set_config('role', (parse_ident({role}))[1], false)");
        }
        sql
    }

    pub(super) fn unreachable(&self, cause: &str) -> Error {
        let message = format!("cannot connect to PostgreSQL at {}: {cause}", self.address);
        Error::new(Code::Connection, message)
    }
}

fn with_defaults(mut output: Object) -> Object {
    output.retain(|_, value| !value.is_null());
    let defaults = [
        ("port", json!(5432)),
        ("connect_timeout", json!(10)),
        ("keepalives_idle", json!(0)),
        ("application_name", json!("dbt")),
        ("autocommit", json!(false)),
        ("retries", json!(1)),
    ];
    for (name, value) in defaults {
        output.entry(name).or_insert(value);
    }
    output
}

fn password(output: &Object, site: &Site) -> Result<Option<String>> {
    let given = match output.get("password") {
        Some(Value::Number(digits)) => Some(digits.to_string()),
        _ => text(output, "password")?,
    };
    Ok(given.or(site.host.var("PGPASSWORD").map(str::to_owned)))
}

/// An empty text counts as none, as in libpq.
pub(super) fn text(output: &Object, name: &str) -> Result<Option<String>> {
    Ok(key::<String>(output, name)?.filter(|text| !text.is_empty()))
}

/// `env_var` gives a number as text.
fn number<T: std::str::FromStr>(output: &Object, name: &str) -> Result<T> {
    let value: Value = required(output, name)?;
    let digits = text_of(&value);
    let problem = |_| invalid(name, "expected a whole number in its range").into();
    digits.parse().map_err(problem)
}

fn seconds(output: &Object, name: &str) -> Result<Option<Duration>> {
    let seconds: u32 = number(output, name)?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.into())))
}
