//! Downloads, which are tried again as dbt's are and can be cancelled at any moment.

mod archive;
mod client;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, fs, thread};

use serde::de::DeserializeOwned;

use super::address::Address;
use super::problem;
use crate::context::{Base, LogLevel};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host;
use client::Request;

const RETRIES: usize = 5;
const PAUSE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);
const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;

/// Why one attempt failed.
enum Failure {
    NotFound,
    /// Another attempt may succeed.
    Passing(String),
    Final(Error),
}

impl Failure {
    fn passing(cause: impl fmt::Display) -> Self {
        Self::Passing(cause.to_string())
    }

    fn refusal(code: Code, reason: String) -> Self {
        Self::Final(Error::new(code, reason))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{BadUri, BodyExceedsLimit, Http, Rustls, StatusCode};
        match error {
            StatusCode(404) => Self::NotFound,
            StatusCode(408 | 429 | 500..) => Self::passing(error),
            BodyExceedsLimit(limit) => {
                let reason = format!("it is larger than {} MB", limit >> 20);
                Self::refusal(Code::LimitExceeded, reason)
            }
            StatusCode(_) | BadUri(_) | Http(_) | Rustls(_) => {
                Self::refusal(Code::Package, error.to_string())
            }
            _ => Self::passing(error),
        }
    }
}

pub(super) struct Web<'a> {
    base: &'a Base,
}

impl<'a> Web<'a> {
    pub(super) fn new(base: &'a Base) -> Self {
        Self { base }
    }

    /// `None` if the server has no such document.
    pub(super) fn json<T: DeserializeOwned>(&self, address: &Address) -> Result<Option<T>> {
        self.download(address, |bytes| {
            serde_json::from_slice(bytes)
                .map_err(|cause| Failure::passing(format!("the answer is not a hub's: {cause}")))
        })
    }

    /// Unpacks an archive below `scratch`, and gives the folder of the package in it.
    pub(super) fn unpack(&self, address: &Address, scratch: &Path) -> Result<PathBuf> {
        let (folder, invocation) = (scratch.join("archive"), &self.base.invocation);
        let unpacked = self.download(address, |bytes| {
            let _ = fs::remove_dir_all(&folder);
            archive::unpack(bytes, &folder, &invocation.stop)
        })?;
        let unpacked = unpacked.ok_or_else(|| {
            problem(
                format!("there is nothing at {address}"),
                "check the URL, and your access to it",
            )
        })?;
        for link in unpacked.left_out {
            let message =
                format!("left out of {address}: {link}, a link to no file of the package");
            invocation.log(LogLevel::Info, message, None);
        }
        Ok(unpacked.package)
    }

    fn download<T>(
        &self,
        address: &Address,
        read: impl Fn(&[u8]) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        let about = |diagnostic: Diagnostic| Diagnostic {
            message: format!("cannot get {address}: {}", diagnostic.message),
            ..diagnostic
        };
        let mut retries = 0..RETRIES;
        loop {
            let outcome = self.get(address).and_then(|bytes| read(&bytes));
            self.base.invocation.stop.check()?;
            match outcome {
                Ok(value) => return Ok(Some(value)),
                Err(Failure::NotFound) => return Ok(None),
                Err(Failure::Final(error)) => return Err(error.map(about)),
                Err(Failure::Passing(cause)) if retries.next().is_none() => {
                    let hint = format!(
                        "it was tried {} times; check the network and any proxy",
                        RETRIES + 1
                    );
                    return Err(about(problem(cause, hint)).into());
                }
                Err(Failure::Passing(cause)) => self.pause(address, &cause)?,
            }
        }
    }

    fn pause(&self, address: &Address, cause: &str) -> Result<()> {
        let invocation = &self.base.invocation;
        invocation.log(
            LogLevel::Info,
            format!("trying {address} again: {cause}"),
            None,
        );
        host::pause(PAUSE, || invocation.stop.is_requested());
        invocation.stop.check()
    }

    /// A socket cannot be interrupted, so a cancelled request is left to its own thread. That
    /// touches only memory, and ends with the request's timeouts.
    fn get(&self, address: &Address) -> Result<Vec<u8>, Failure> {
        let invocation = &self.base.invocation;
        invocation.log(LogLevel::Debug, format!("GET {address}"), None);
        let request = Request::new(&address.url, &self.base.foundation)?;
        let (sender, receiver) = mpsc::channel();
        let fetch = move || drop(sender.send(request.fetch(MAX_DOWNLOAD_BYTES)));
        thread::Builder::new()
            .spawn(fetch)
            .map_err(Failure::passing)?;
        loop {
            match receiver.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => invocation.stop.check()?,
                answer => return Ok(answer.map_err(Failure::passing)??),
            }
        }
    }
}
