//! Requests to a warehouse's API, sent again where that is safe, until they are interrupted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};
use ureq::tls::TlsConfig;

use super::Interrupt;
use super::stop::cancelled;
use crate::diagnostic::{Code, Error, Result};
use crate::host::Host;
use crate::web;

/// How long a server may stay silent. Every request is answered or renewed well within it.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(32);
const MOST_BYTES: u64 = 1 << 30;

pub(super) struct Client {
    agent: Agent,
    /// For messages, such as "Trino at example.com".
    server: String,
    is_interrupted: Arc<AtomicBool>,
}

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

/// The waits between attempts, each about twice the one before.
pub(super) struct Backoff {
    pause: Duration,
    left: u32,
}

impl Client {
    pub(super) fn new(server: String, scheme: &str, host: &Host, tls: TlsConfig) -> Result<Self> {
        // A redirect would carry credentials to wherever it points.
        let config = web::agent(scheme, host, tls)?
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_per_read(PATIENCE)
            .timeout_per_write(PATIENCE);
        Ok(Self {
            agent: config.build().new_agent(),
            server,
            is_interrupted: Arc::default(),
        })
    }

    pub(super) fn interrupt(&self) -> Interrupt {
        let flag = Arc::clone(&self.is_interrupted);
        Arc::new(move || flag.store(true, Ordering::SeqCst))
    }

    /// Forgets an interrupt that came while nothing ran.
    pub(super) fn begin(&self) {
        self.is_interrupted.store(false, Ordering::SeqCst);
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }

    pub(super) fn send_once(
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
                "POST" => self.agent.run(request.body(body)?),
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
    pub(super) fn repeat(
        &self,
        retries: u32,
        is_passing: impl Fn(&Reply) -> bool,
        send: impl Fn() -> Result<Reply>,
    ) -> Result<Reply> {
        let mut backoff = Backoff::new(retries);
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
    pub(super) fn wait(&self, backoff: &mut Backoff, asked: Option<Duration>) -> Result<bool> {
        let Some(pause) = backoff.next() else {
            return Ok(false);
        };
        let (started, pause) = (Instant::now(), asked.unwrap_or(pause));
        while started.elapsed() < pause {
            if self.is_interrupted() {
                return Err(cancelled());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(true)
    }

    pub(super) fn read<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        serde_json::from_slice(&reply.body).map_err(|cause| {
            self.lost(&format!(
                "its reply cannot be read ({:?})",
                cause.classify()
            ))
        })
    }

    pub(super) fn lost(&self, cause: &dyn std::fmt::Display) -> Error {
        Error::new(
            Code::Connection,
            format!("the connection to {} failed: {cause}", self.server),
        )
    }
}

impl Reply {
    fn retry_after(&self) -> Option<Duration> {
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
    pub(super) fn summary(&self) -> String {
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
    pub(super) fn new(retries: u32) -> Self {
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
