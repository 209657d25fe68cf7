//! An address that takes JSON, and that may itself be a secret.

use std::time::Duration;

use ureq::http::Uri;

use super::http::{Client, Interrupt, Reply};
use crate::diagnostic::{Code, Error, Result};
use crate::host::Host;

const RETRIES: u32 = 3;
/// A run does not wait longer than this for a service, however long that asks for.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub(crate) struct Endpoint {
    client: Client,
    service: String,
    url: String,
}

impl Endpoint {
    pub(crate) fn new(service: &str, url: String, host: &Host) -> Result<Self> {
        let parsed = url.parse::<Uri>().ok();
        let Some(scheme @ ("http" | "https")) = parsed.as_ref().and_then(Uri::scheme_str) else {
            return Err(Error::new(
                Code::InvalidProject,
                format!("the url of {service} is not an http or https address"),
            ));
        };
        let client = Client::brisk(service.to_owned(), scheme, host, super::tls(host)?.build())?;
        Ok(Self {
            client,
            service: service.to_owned(),
            url,
        })
    }

    pub(crate) fn interrupt(&self) -> Interrupt {
        self.client.interrupt()
    }

    /// A refusal of this one body is not a `Code::Connection` error.
    pub(crate) fn post(
        &self,
        body: &serde_json::Value,
        headers: &[(String, String)],
    ) -> Result<()> {
        let headers = [
            &[("content-type".to_owned(), "application/json".to_owned())],
            headers,
        ]
        .concat();
        let is_busy = |it: &Reply| matches!(it.status, 408 | 429 | 500..);
        let is_passing =
            |it: &Reply| is_busy(it) && it.retry_after().is_none_or(|it| it <= LONGEST_WAIT);
        let body = body.to_string();
        let reply = self.client.repeat(RETRIES, is_passing, || {
            self.client
                .send_once("POST", &self.url, &headers, body.as_bytes())
        })?;
        // A server's page about an address often repeats it.
        let path = self
            .url
            .parse::<Uri>()
            .map(|it| it.path().to_owned())
            .ok()
            .filter(|it| it.len() > 1);
        let summary = path.map_or(reply.summary(), |it| reply.summary().replace(&it, "/…"));
        match reply.status {
            200..300 => Ok(()),
            _ if is_busy(&reply) => Err(self.client.lost(&summary)),
            _ => Err(Error::new(
                Code::InvalidProject,
                format!("{} refused it: {summary}", self.service),
            )),
        }
    }
}
