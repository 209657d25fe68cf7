//! An HTTP client that follows a project's environment: its proxies and its certificates.

#[cfg(feature = "alerts")]
mod endpoint;
#[cfg(any(feature = "alerts", feature = "cloud", feature = "mongodb"))]
pub(crate) mod http;

use std::path::Path;
use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, TlsConfigBuilder};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::Host;
#[cfg(feature = "alerts")]
pub(crate) use endpoint::Endpoint;

pub(crate) fn agent(
    scheme: &str,
    host: &Host,
    tls: TlsConfig,
) -> Result<ConfigBuilder<AgentScope>> {
    Ok(Agent::config_builder()
        .proxy(proxy(scheme, host)?)
        .tls_config(tls)
        .user_agent(concat!("weirline/", env!("CARGO_PKG_VERSION"))))
}

pub(crate) fn tls(host: &Host) -> Result<TlsConfigBuilder> {
    let roots = own_roots(host)?.map_or(RootCerts::WebPki, |it| RootCerts::new_with_certs(&it));
    let builder = TlsConfig::builder().root_certs(roots);
    Ok(builder.unversioned_rustls_crypto_provider(Arc::new(cryptography())))
}

/// The authorities that the environment names, in place of the usual ones.
pub(crate) fn own_roots(host: &Host) -> Result<Option<Vec<Certificate<'static>>>> {
    let names = ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"];
    variable(host, &names)
        .map(|it| certificates(Path::new(it)))
        .transpose()
}

pub(crate) fn certificates(path: &Path) -> Result<Vec<Certificate<'static>>> {
    let bundle = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
    let certificates = ureq::tls::parse_pem(&bundle).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(certificates.collect())
}

/// rustls prefers a provider with post-quantum algorithms, whose C library takes minutes to build.
#[allow(deprecated)]
pub(crate) fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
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
        let problem = Diagnostic::new(Code::Connection, "the proxy's address is not a URL");
        Error::from(problem.with_hint(hint))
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
