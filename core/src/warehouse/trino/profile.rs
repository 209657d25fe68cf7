//! dbt-trino's profile, as the address and the headers of each request.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value as Json;
use ureq::tls::{ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::session::Session;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::Host;
use crate::warehouse::capabilities::as_sql;
use crate::warehouse::cloud::{self, Account, required, text};
use crate::warehouse::keys::{self, Object};
use crate::warehouse::{Connection, Site};
use crate::web;
use crate::web::http::Client;

/// About 25 seconds in all, which outlasts the restart of a gateway.
const DEFAULT_RETRIES: u32 = 8;

/// By name, in lower case.
pub(super) type Headers = IndexMap<String, String>;

#[derive(Clone)]
pub(super) struct Profile {
    /// The scheme, the host and the port.
    pub(super) origin: String,
    pub(super) headers: Headers,
    pub(super) properties: IndexMap<String, String>,
    pub(super) retries: u32,
    tls: TlsConfig,
    host: Arc<Host>,
}

impl Profile {
    pub(super) fn read(output: &Object, site: &Site) -> Result<Self> {
        let method = text(output, "method").unwrap_or("none".into());
        let authorization = authorization(output, &method)?;
        let scheme = match text(output, "http_scheme").filter(|_| method == "none") {
            Some(scheme) => scheme,
            None if method == "none" => "http".to_owned(),
            None => "https".to_owned(),
        };
        let mut headers = session_headers(output)?;
        headers.extend(routing(output)?);
        if let Some((kind, credential)) = authorization {
            site.secrets.add(&credential);
            headers.insert("authorization".into(), format!("{kind} {credential}"));
        }
        let properties: Object = keys::key(output, "session_properties")?.unwrap_or_default();
        Ok(Self {
            origin: format!(
                "{scheme}://{}:{}",
                required(output, "host")?,
                required(output, "port")?
            ),
            headers,
            properties: properties
                .iter()
                .map(|(name, it)| (name.clone(), as_sql(it)))
                .collect(),
            retries: cloud::number(output, "retries")?.unwrap_or(DEFAULT_RETRIES),
            tls: tls(output, site, &method)?,
            host: Arc::clone(&site.host),
        })
    }
}

impl Account for Profile {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let scheme = self.origin.split(':').next().unwrap_or_default();
        let client = Client::new(
            format!("Trino at {}", self.origin),
            scheme,
            &self.host,
            self.tls.clone(),
        )?;
        Ok(Box::new(Session::open(client, self.clone())?))
    }
}

fn authorization(output: &Object, method: &str) -> Result<Option<(&'static str, String)>> {
    Ok(match method {
        "none" => required(output, "user").map(|_| None)?,
        "certificate" => None,
        "jwt" => Some(("Bearer", required(output, "jwt_token")?)),
        "ldap" => {
            let pair = format!(
                "{}:{}",
                required(output, "user")?,
                required(output, "password")?
            );
            Some(("Basic", STANDARD.encode(pair)))
        }
        other => {
            let message = format!("the target's 'method' is {other}, which is not supported");
            let problem = Diagnostic::new(Code::Unsupported, message);
            return Err(problem
                .with_hint("use none, ldap, jwt or certificate")
                .into());
        }
    })
}

fn session_headers(output: &Object) -> Result<Headers> {
    let roles: IndexMap<String, String> = keys::key(output, "roles")?.unwrap_or_default();
    let role = |(catalog, role): (&String, &String)| match role.as_str() {
        "ALL" | "NONE" => format!("{catalog}={role}"),
        _ => format!(
            "{catalog}={}",
            super::session::encoded(&format!("ROLE{{{role}}}"))
        ),
    };
    let values = [
        (
            "user",
            text(output, "impersonation_user").or(text(output, "user")),
        ),
        ("catalog", text(output, "database")),
        ("schema", text(output, "schema")),
        ("source", Some("weirline".into())),
        ("time-zone", text(output, "timezone").or(Some("UTC".into()))),
        // Without it, times are rounded to milliseconds.
        ("client-capabilities", Some("PARAMETRIC_DATETIME".into())),
        (
            "role",
            Some(roles.iter().map(role).join(",")).filter(|it| !it.is_empty()),
        ),
    ];
    let named = |(name, value): (&str, Option<String>)| Some((format!("x-trino-{name}"), value?));
    Ok(values.into_iter().filter_map(named).collect())
}

/// `http_headers` and `client_tags`, of a profile or of a model's config.
pub(super) fn routing(keys: &Object) -> Result<Headers> {
    let given: Object = keys::key(keys, "http_headers")?.unwrap_or_default();
    let given = given
        .iter()
        .map(|(name, value)| (name.to_lowercase(), as_sql(value)));
    let tags: Option<Vec<String>> = keys::key(keys, "client_tags")?;
    Ok(given
        .chain(tags.map(|it| ("x-trino-client-tags".into(), it.join(","))))
        .collect())
}

/// Unlike dbt, it checks the server's certificate unless `cert` is false.
fn tls(output: &Object, site: &Site, method: &str) -> Result<TlsConfig> {
    let path = |key| required(output, key).map(|it| site.root.join(it));
    let mut tls = match output.get("cert") {
        Some(Json::Bool(false)) => web::tls(&site.host)?.disable_verification(true),
        Some(Json::String(_)) => {
            let roots = web::certificates(&path("cert")?)?;
            web::tls(&site.host)?.root_certs(RootCerts::new_with_certs(&roots))
        }
        _ => web::tls(&site.host)?,
    };
    if method == "certificate" {
        let file = path("client_private_key")?;
        let pem = std::fs::read(&file).map_err(|cause| Error::io("read", &file, &cause))?;
        let key = PrivateKey::from_pem(&pem)
            .map_err(|_| keys::invalid("client_private_key", "the file holds no key"))?;
        let chain = web::certificates(&path("client_certificate")?)?;
        tls = tls.client_cert(Some(ClientCert::new_with_certs(&chain, key)));
    }
    Ok(tls.build())
}
