//! libpq's `sslmode`, certificates and keys, on rustls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use serde::Deserialize;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;

use super::profile::text;
use crate::diagnostic::{Error, Result};
use crate::warehouse::Site;
use crate::warehouse::keys::{Object, invalid};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone)]
pub(super) struct Tls {
    mode: Mode,
    /// `None` stands for the system's authorities.
    roots: Option<PathBuf>,
    certificate: PathBuf,
    key: PathBuf,
}

impl Tls {
    /// Each key that is left out comes from libpq's variable, and else from `~/.postgresql`.
    pub(super) fn read(output: &Object, site: &Site, is_socket: bool) -> Result<Self> {
        let setting = |name: &str| -> Result<Option<String>> {
            let variable = site.host.var(&format!("PG{}", name.to_uppercase()));
            Ok(text(output, name)?.or(variable.map(str::to_owned)))
        };
        let folder = site.host.home().unwrap_or(&site.root).join(".postgresql");
        let file = |name, default| -> Result<PathBuf> {
            Ok(setting(name)?.map_or(folder.join(default), |path| site.root.join(path)))
        };
        let uses_system = setting("sslrootcert")?.is_some_and(|path| path == "system");
        let mode = match setting("sslmode")? {
            Some(name) => Mode::deserialize(serde_json::Value::from(name))
                .map_err(|cause| invalid("sslmode", &cause.to_string()))?,
            None if uses_system => Mode::VerifyFull,
            None => Mode::Prefer,
        };
        if uses_system && mode != Mode::VerifyFull {
            return Err(invalid("sslmode", "the system's authorities need verify-full").into());
        }
        Ok(Self {
            mode: if is_socket { Mode::Disable } else { mode },
            roots: Some(file("sslrootcert", "root.crt")?).filter(|_| !uses_system),
            certificate: file("sslcert", "postgresql.crt")?,
            key: file("sslkey", "postgresql.key")?,
        })
    }

    /// The ways to connect, in the order in which they are tried.
    pub(super) fn attempts(&self) -> &'static [SslMode] {
        match self.mode {
            Mode::Disable => &[SslMode::Disable],
            Mode::Allow => &[SslMode::Disable, SslMode::Prefer],
            Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
            _ => &[SslMode::Require],
        }
    }

    /// Reads the files, which may have been renewed since the last connection.
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect> {
        #[expect(deprecated, reason = "the other provider is a large C build")]
        let provider = Arc::new(crypto::ring::default_provider());
        let verifier = Verifier {
            trusted: self.trusted()?,
            checks_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| invalid("sslmode", &cause.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        if self.mode == Mode::Disable || !self.certificate.exists() {
            return Ok(MakeRustlsConnect::new(builder.with_no_client_auth()));
        }
        let chain = certificates("sslcert", &self.certificate)?;
        // A parser's complaint may quote the key.
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .map_err(|_| unusable("sslkey", &self.key, "expected an unencrypted key in PEM"))?;
        let config = builder.with_client_auth_cert(chain, key);
        let config = config.map_err(|cause| unusable("sslcert", &self.certificate, cause))?;
        Ok(MakeRustlsConnect::new(config))
    }

    /// As in libpq, a file of authorities that exists is used in every mode.
    fn trusted(&self) -> Result<Option<Vec<CertificateDer<'static>>>> {
        match &self.roots {
            _ if self.mode == Mode::Disable => Ok(None),
            None => Ok(Some(rustls_native_certs::load_native_certs().certs)),
            Some(path) if self.mode < Mode::VerifyCa && !path.exists() => Ok(None),
            Some(path) => certificates("sslrootcert", path).map(Some),
        }
    }
}

fn certificates(key: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    all.map_err(|cause| unusable(key, path, cause))
}

fn unusable(key: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    invalid(key, &format!("cannot use {}: {cause}", path.display())).into()
}

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate: the session is encrypted, and the server unproven.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else {
            return Ok(ServerCertVerified::assertion());
        };
        let parsed = ParsedCertificate::try_from(server)?;
        // A self-signed server is its own authority, which rustls would refuse as a server.
        if trusted.contains(server) {
            check_dates(&decoded(server)?, now)?;
        } else {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                intermediates,
                now,
                algorithms,
            )?;
        }
        if self.checks_name && !has_only_common_name(&decoded(server)?, name) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, server, signature, &self.algorithms)
    }

    /// By the key alone, because rustls cannot read the version 1 certificates that OpenSSL made.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = decoded(server)?
            .tbs_certificate
            .subject_public_key_info
            .to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn decoded(certificate: &CertificateDer<'_>) -> Result<Certificate, CertificateError> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = certificate.tbs_certificate.validity;
    match now.as_secs() {
        now if now < validity.not_before.to_unix_duration().as_secs() => {
            Err(CertificateError::NotValidYet)
        }
        now if now > validity.not_after.to_unix_duration().as_secs() => {
            Err(CertificateError::Expired)
        }
        _ => Ok(()),
    }
}

/// libpq takes the subject's common name where a certificate lists no other names.
fn has_only_common_name(certificate: &Certificate, name: &ServerName<'_>) -> bool {
    let contents = &certificate.tbs_certificate;
    let mut subject = contents.subject.0.iter().flat_map(|part| part.0.iter());
    let common = subject.find(|attribute| attribute.oid == COMMON_NAME);
    matches!(contents.get::<SubjectAltName>(), Ok(None))
        && common.is_some_and(|it| {
            it.value
                .value()
                .eq_ignore_ascii_case(name.to_str().as_bytes())
        })
}
