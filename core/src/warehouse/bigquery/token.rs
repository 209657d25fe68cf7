//! Access tokens for a profile's credentials, from Google's library.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use google_cloud_auth::credentials::service_account::{self, AccessSpecifier};
use google_cloud_auth::credentials::{
    Builder, Credentials, external_account, impersonated, user_account,
};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::warehouse::cloud::{required, text};
use crate::warehouse::keys::{self, Object};
use crate::warehouse::{Site, credentials};
use crate::web;

const SCOPES: [&str; 3] = [
    "https://www.googleapis.com/auth/bigquery",
    "https://www.googleapis.com/auth/cloud-platform",
    "https://www.googleapis.com/auth/drive",
];

/// The library does not say when a token ends. One from a metadata server has about four minutes left.
const LIFE: Duration = Duration::from_secs(180);
const PATIENCE: Duration = Duration::from_secs(60);

type Failure = Box<dyn std::error::Error>;

pub(super) struct Tokens {
    source: Source,
    scopes: Vec<String>,
    impersonated: Option<String>,
    latest: Mutex<Option<(String, Instant)>>,
    secrets: Arc<Secrets>,
}

enum Source {
    Token(String),
    /// Any of Google's kinds of credentials, as their files have them.
    Document(Json),
    File(PathBuf),
    /// Application default credentials, where no variable names their file.
    Default,
}

impl Tokens {
    pub(super) fn read(output: &Object, site: &Site) -> Result<Self> {
        let named = site.host.var("GOOGLE_APPLICATION_CREDENTIALS");
        let source = match required(output, "method")?.as_str() {
            "oauth" => named.map_or(Source::Default, |it| Source::File(it.into())),
            "service-account" => Source::File(site.root.join(required(output, "keyfile")?)),
            "service-account-json" => Source::Document(inline_key(output)?),
            "oauth-secrets" => match text(output, "refresh_token") {
                Some(token) => Source::Document(json!({
                    "type": "authorized_user",
                    "refresh_token": token,
                    "client_id": required(output, "client_id")?,
                    "client_secret": required(output, "client_secret")?,
                    "token_uri": required(output, "token_uri")?,
                })),
                None => Source::Token(required(output, "token")?),
            },
            other => {
                let message = format!("the target's 'method' is {other}, which is not supported");
                let hint = "use oauth, oauth-secrets, service-account or service-account-json";
                return Err(Diagnostic::new(Code::Unsupported, message)
                    .with_hint(hint)
                    .into());
            }
        };
        let impersonated = text(output, "impersonate_service_account");
        if impersonated.is_some() && matches!(source, Source::Token(_)) {
            return Err(keys::invalid(
                "impersonate_service_account",
                "it needs a refresh_token, and not a bare token",
            )
            .into());
        }
        Ok(Self {
            source,
            scopes: keys::key(output, "scopes")?.unwrap_or(SCOPES.map(String::from).into()),
            impersonated,
            latest: Mutex::default(),
            secrets: Arc::clone(&site.secrets),
        })
    }

    pub(super) fn current(&self) -> Result<String> {
        let mut latest = self.latest.lock();
        if let Some((token, _)) = latest.as_ref().filter(|(_, since)| since.elapsed() < LIFE) {
            return Ok(token.clone());
        }
        let token = match &self.source {
            Source::Token(token) => return Ok(token.clone()),
            Source::Document(document) => self.fetch(Some(document.clone())),
            Source::File(path) => self.fetch(Some(read_file(path)?)),
            Source::Default => self.fetch(None),
        }?;
        self.secrets.add(&token);
        Ok(latest.insert((token, Instant::now())).0.clone())
    }

    /// On a thread and a runtime of its own: the caller may be inside a host's.
    fn fetch(&self, document: Option<Json>) -> Result<String> {
        if let Some(document) = document.as_ref().and_then(Json::as_object) {
            credentials::register_secrets(document, &self.secrets);
        }
        // The library signs and connects with the process's provider. A host's own choice stands.
        let _ = web::cryptography().install_default();
        let fetch = || -> Result<String, Failure> {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            runtime.block_on(async { tokio::time::timeout(PATIENCE, self.ask(document)).await? })
        };
        let fetched =
            std::thread::scope(|it| it.spawn(|| fetch().map_err(|it| causes(&*it))).join());
        fetched.unwrap_or(Err("the library failed".into())).map_err(|cause| {
            let message = format!("cannot get a token for BigQuery: {cause}");
            let hint = "check the target's method and credentials; for method oauth, run `gcloud auth application-default login`";
            Diagnostic::new(Code::InvalidProfile, message).with_hint(hint).into()
        })
    }

    async fn ask(&self, document: Option<Json>) -> Result<String, Failure> {
        let (scopes, given) = (self.scopes.clone(), document.clone().unwrap_or_default());
        let mut credentials = match given["type"].as_str() {
            _ if document.is_none() => Builder::default()
                .with_scopes(scopes)
                .build_access_token_credentials(),
            // A user's scopes were settled at the login, and asking for others is refused.
            Some("authorized_user") => {
                user_account::Builder::new(given).build_access_token_credentials()
            }
            Some("external_account") => external_account::Builder::new(given)
                .with_scopes(scopes)
                .build_access_token_credentials(),
            Some("impersonated_service_account") => impersonated::Builder::new(given)
                .with_scopes(scopes)
                .build_access_token_credentials(),
            _ => service_account::Builder::new(given)
                .with_access_specifier(AccessSpecifier::from_scopes(scopes))
                .build_access_token_credentials(),
        }?;
        if let Some(account) = &self.impersonated {
            let builder =
                impersonated::Builder::from_source_credentials(Credentials::from(credentials));
            credentials = builder
                .with_target_principal(account)
                .with_scopes(self.scopes.clone())
                .build_access_token_credentials()?;
        }
        Ok(credentials.access_token().await?.token)
    }
}

fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |it| it.source());
    Vec::from_iter(chain.map(ToString::to_string)).join(": ")
}

fn read_file(path: &Path) -> Result<Json> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
    let problem = |_| {
        Error::new(
            Code::InvalidProfile,
            format!("{} is not a file of credentials in JSON", path.display()),
        )
    };
    serde_json::from_slice(&bytes).map_err(problem)
}

/// It is a mapping, or JSON in base64. A key from a variable often has its line breaks spelt out.
fn inline_key(output: &Object) -> Result<Json> {
    let mut key = match keys::required(output, "keyfile_json")? {
        Json::String(text) => {
            let decoded = STANDARD
                .decode(text)
                .ok()
                .and_then(|it| serde_json::from_slice(&it).ok());
            decoded.ok_or_else(|| {
                keys::invalid("keyfile_json", "expected a mapping, or JSON in base64")
            })?
        }
        other => other,
    };
    if let Some(Json::String(pem)) = key.get_mut("private_key") {
        *pem = pem.replace(r"\n", "\n");
    }
    Ok(key)
}
