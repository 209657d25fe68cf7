//! Requests to a service, sent again where that is safe, until they are interrupted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};
use ureq::tls::TlsConfig;

use crate::diagnostic::{Code, Error, Result};
use crate::host::{self, Host};

pub(crate) type Interrupt = Arc<dyn Fn() + Send + Sync>;

/// How long a server may stay silent. Every request is answered or renewed well within it.
const PATIENCE: Duration = Duration::from_secs(120);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(32);
const MOST_BYTES: u64 = 1 << 30;

pub(crate) struct Client {
    agent: Agent,
    /// For messages, such as "Trino at example.com".
    server: String,
    first_pause: Duration,
    is_interrupted: Arc<AtomicBool>,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

/// The waits between attempts, each about twice the one before.
pub(crate) struct Backoff {
    pause: Duration,
    left: u32,
}

impl Client {
    pub(crate) fn new(server: String, scheme: &str, host: &Host, tls: TlsConfig) -> Result<Self> {
        Self::with_patience(server, (scheme, host, tls), PATIENCE, FIRST_PAUSE)
    }

    /// For a service that answers at once, and wants a second between attempts.
    pub(crate) fn brisk(server: String, scheme: &str, host: &Host, tls: TlsConfig) -> Result<Self> {
        Self::with_patience(
            server,
            (scheme, host, tls),
            Duration::from_secs(10),
            Duration::from_secs(1),
        )
    }

    fn with_patience(
        server: String,
        (scheme, host, tls): (&str, &Host, TlsConfig),
        patience: Duration,
        first_pause: Duration,
    ) -> Result<Self> {
        // A redirect would carry credentials to wherever it points.
        let config = super::agent(scheme, host, tls)?
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_per_read(Some(patience))
            .timeout_per_write(Some(patience));
        Ok(Self {
            agent: config.build().new_agent(),
            server,
            first_pause,
            is_interrupted: Arc::default(),
        })
    }

    pub(crate) fn interrupt(&self) -> Interrupt {
        let flag = Arc::clone(&self.is_interrupted);
        Arc::new(move || flag.store(true, Ordering::SeqCst))
    }

    /// Forgets an interrupt that came while nothing ran.
    pub(crate) fn begin(&self) {
        self.is_interrupted.store(false, Ordering::SeqCst);
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }

    pub(crate) fn send_once(
        &self,
        method: &str,
        url: &str,
        headers: &[(String, String)],
        body: &[u8],
    ) -> Result<Reply> {
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let exchange = || {
            let reply = match method {
                "POST" | "PUT" => self.agent.run(request.body(body)?),
                _ => self.agent.run(request.body(())?),
            };
            let (head, body) = reply?.into_parts();
            Ok(Reply {
                status: head.status.as_u16(),
                headers: head.headers,
                body: body.into_with_config().limit(MOST_BYTES).read_to_vec()?,
            })
        };
        exchange().map_err(|cause: ureq::Error| self.lost(&cause))
    }

    /// For a request that has the same effect however often it arrives. It is sent again after a
    /// broken connection, or a reply that `is_passing`.
    pub(crate) fn repeat(
        &self,
        retries: u32,
        is_passing: impl Fn(&Reply) -> bool,
        send: impl Fn() -> Result<Reply>,
    ) -> Result<Reply> {
        let mut backoff = Backoff {
            pause: self.first_pause,
            left: retries,
        };
        loop {
            let outcome = send();
            let asked = match &outcome {
                Ok(reply) if is_passing(reply) => reply.retry_after(),
                Err(error) if error.code() == Code::Connection => None,
                _ => return outcome,
            };
            if !self.wait(&mut backoff, asked)? {
                return outcome;
            }
        }
    }

    /// False if no attempt is left.
    pub(crate) fn wait(&self, backoff: &mut Backoff, asked: Option<Duration>) -> Result<bool> {
        let Some(pause) = backoff.next() else {
            return Ok(false);
        };
        if host::pause(asked.unwrap_or(pause), || self.is_interrupted()) {
            return Err(Error::new(Code::Cancelled, "the request was cancelled"));
        }
        Ok(true)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        serde_json::from_slice(&reply.body).map_err(|cause| {
            self.lost(&format!(
                "its reply cannot be read ({:?})",
                cause.classify()
            ))
        })
    }

    pub(crate) fn lost(&self, cause: &dyn std::fmt::Display) -> Error {
        Error::new(
            Code::Connection,
            format!("the connection to {} failed: {cause}", self.server),
        )
    }
}

impl Reply {
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let seconds = self
            .headers
            .get("retry-after")?
            .to_str()
            .ok()?
            .parse()
            .ok()?;
        Some(Duration::from_secs(seconds).min(10 * LONGEST_PAUSE))
    }

    /// The start of a body that is not the API's own, such as a proxy's page.
    pub(crate) fn summary(&self) -> String {
        let text = String::from_utf8_lossy(&self.body);
        let line: String = text
            .trim()
            .chars()
            .take_while(|it| *it != '\n')
            .take(300)
            .collect();
        format!("HTTP {} {line}", self.status).trim_end().to_owned()
    }
}

impl Backoff {
    pub(crate) fn new(retries: u32) -> Self {
        Self {
            pause: FIRST_PAUSE,
            left: retries,
        }
    }

    /// Each is stretched at random, so that threads which were refused together do not return together.
    fn next(&mut self) -> Option<Duration> {
        self.left = self.left.checked_sub(1)?;
        let stretch = 1.0 + f32::from(uuid::Uuid::new_v4().as_bytes()[0]) / 512.0;
        let pause = self.pause.mul_f32(stretch);
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Some(pause)
    }
}
