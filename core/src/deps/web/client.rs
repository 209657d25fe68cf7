//! One HTTP request, with the proxy and the certificates that the project's environment names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::context::Foundation;
use crate::deps::problem;
use crate::diagnostic::{Error, Result};
use crate::host::Host;

/// How long a server may stay silent.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

pub(super) struct Request {
    agent: Agent,
    url: String,
    authorization: Option<String>,
}

impl Request {
    pub(super) fn new(url: &str, foundation: &Foundation) -> Result<Self> {
        let parts = url.split_once("://");
        let Some((scheme @ ("http" | "https"), rest)) = parts else {
            let hint = "for a folder on this machine, use a `local` package";
            return Err(problem("it is not an http or https URL", hint).into());
        };
        let authority = rest.split(['/', '?']).next().unwrap_or_default();
        let user = authority.rsplit_once('@').map(|(user, _)| user);
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(cryptography()))
            .root_certs(root_certificates(&foundation.host)?);
        let config = Agent::config_builder()
            .proxy(proxy(scheme, &foundation.host)?)
            .tls_config(tls.build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .user_agent(concat!("weirline/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(PATIENCE)
            .timeout_connect(PATIENCE)
            .timeout_per_read(PATIENCE)
            .timeout_per_write(PATIENCE);
        Ok(Self {
            agent: config.build().new_agent(),
            url: format!("{scheme}://{}", &rest[user.map_or(0, |it| it.len() + 1)..]),
            authorization: user.map(basic_authorization),
        })
    }

    pub(super) fn fetch(self, limit: u64) -> Result<Vec<u8>, ureq::Error> {
        let mut request = self.agent.get(&self.url);
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let body = request.call()?.into_body();
        body.into_with_config().limit(limit).read_to_vec()
    }
}

/// rustls prefers a provider with post-quantum algorithms, whose C library takes minutes to build.
#[allow(deprecated)]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn basic_authorization(user: &str) -> String {
    let mut pair: Vec<u8> = percent_decode_str(user).collect();
    if !user.contains(':') {
        pair.push(b':');
    }
    format!("Basic {}", STANDARD.encode(pair))
}

/// The first of these variables that is set, in either case.
fn variable<'a>(host: &'a Host, names: &[&str]) -> Option<&'a str> {
    let spellings = names
        .iter()
        .flat_map(|it| [it.to_lowercase(), it.to_uppercase()]);
    spellings
        .filter_map(|it| host.var(&it))
        .find(|it| !it.is_empty())
}

/// The client would read the process's variables, which are not always the project's.
fn proxy(scheme: &str, host: &Host) -> Result<Option<Proxy>> {
    let Some(url) = variable(host, &[&format!("{scheme}_proxy"), "all_proxy"]) else {
        return Ok(None);
    };
    let invalid = |_| {
        let hint = "check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY";
        Error::from(problem("the proxy's address is not a URL", hint))
    };
    let given = Proxy::new(url).map_err(invalid)?;
    let mut proxy = Proxy::builder(given.protocol())
        .host(given.host())
        .port(given.port());
    if let Some(name) = given.username() {
        proxy = proxy
            .username(name)
            .password(given.password().unwrap_or_default());
    }
    for name in variable(host, &["no_proxy"]).unwrap_or_default().split(',') {
        // A name stands for its subdomains too.
        let name = name.trim().trim_start_matches('.');
        if !name.is_empty() {
            proxy = proxy.no_proxy(name).no_proxy(&format!(".{name}"));
        }
    }
    proxy.build().map(Some).map_err(invalid)
}

fn root_certificates(host: &Host) -> Result<RootCerts> {
    let names = ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"];
    let Some(path) = variable(host, &names).map(Path::new) else {
        return Ok(RootCerts::WebPki);
    };
    let bundle = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
    let certificates = ureq::tls::parse_pem(&bundle).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()))
}
