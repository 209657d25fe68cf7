//! Requests to BigQuery, and the life of a job.
//!
//! A job's id is chosen here, so sending it again cannot run it twice. It is run anew, under another
//! id, only once BigQuery has said that it failed, and never if it is a script that may be half done.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::regex;
use serde_json::{Value as Json, json};

use super::profile::Profile;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::sql::Flavour;
use crate::warehouse::script;
use crate::warehouse::stop::cancelled;
use crate::web::http::{Backoff, Client, Reply};

/// About three minutes in all. Rate limits are counted over ten seconds.
const RETRIES: u32 = 12;
const RATE_LIMITS: [&str; 2] = ["rateLimitExceeded", "jobRateLimitExceeded"];
const FAULTS: [&str; 4] = [
    "backendError",
    "internalError",
    "jobBackendError",
    "jobInternalError",
];
const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) struct Api {
    pub(super) client: Client,
    pub(super) profile: Profile,
    /// The start of the id of each of its jobs.
    pub(super) name: String,
}

/// A job that has been accepted.
#[derive(Clone)]
pub(super) struct Job {
    id: String,
    location: Option<String>,
}

pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, IN_A_URL).to_string()
}

/// The API writes 64-bit integers as text.
pub(super) fn integer(value: &Json) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

impl Api {
    pub(super) fn new(client: Client, profile: Profile) -> Self {
        Self {
            client,
            profile,
            name: format!("weirline_{}", uuid::Uuid::new_v4().simple()),
        }
    }

    fn send_once(&self, path: &str, body: Option<&Json>) -> Result<Reply> {
        let Profile {
            endpoint,
            tokens,
            quota_project,
            ..
        } = &self.profile;
        let mut headers = vec![
            (
                "authorization".to_owned(),
                format!("Bearer {}", tokens.current()?),
            ),
            ("content-type".to_owned(), "application/json".to_owned()),
        ];
        headers.extend(
            quota_project
                .clone()
                .map(|it| ("x-goog-user-project".to_owned(), it)),
        );
        let url = format!("{endpoint}/bigquery/v2/projects/{path}");
        match body {
            Some(body) => {
                self.client
                    .send_once("POST", &url, &headers, body.to_string().as_bytes())
            }
            None => self.client.send_once("GET", &url, &headers, b""),
        }
    }

    fn send(&self, path: &str, body: Option<&Json>) -> Result<Reply> {
        let is_passing = |it: &Reply| match it.status {
            403 => RATE_LIMITS.contains(&reason(&cause_of(it))),
            status => matches!(status, 429 | 500 | 502..=504),
        };
        self.client
            .repeat(RETRIES, is_passing, || self.send_once(path, body))
    }

    /// `None` if there is no such thing.
    pub(super) fn find(&self, path: &str) -> Result<Option<Json>> {
        let reply = self.send(path, None)?;
        (reply.status != 404)
            .then(|| self.read(&reply, ""))
            .transpose()
    }

    fn read(&self, reply: &Reply, sql: &str) -> Result<Json> {
        let cause = cause_of(reply);
        match reply.status {
            200 => self.client.read(reply),
            401 => {
                let message = cause["message"]
                    .as_str()
                    .unwrap_or("the credentials were refused");
                Err(self
                    .client
                    .lost(&message)
                    .map(|it| it.with_hint("check the target's credentials")))
            }
            400..500 if !cause.is_null() => Err(explain(&cause, sql)),
            _ => Err(self.client.lost(&reply.summary())),
        }
    }

    fn path(&self, kind: &str, job: &Job, action: &str) -> String {
        let location = job
            .location
            .as_ref()
            .map(|it| format!("location={}", encoded(it)));
        format!(
            "{}/{kind}/{}{action}?{}",
            encoded(&self.profile.project),
            job.id,
            location.unwrap_or_default()
        )
    }

    fn insert(&self, configuration: &Json, sql: &str) -> Result<(Job, Json)> {
        let mut job = Job {
            id: format!("{}_{}", self.name, uuid::Uuid::new_v4().simple()),
            location: self.profile.location.clone(),
        };
        let mut body = json!({
            "jobReference": {"projectId": self.profile.project, "jobId": job.id},
            "configuration": configuration,
        });
        body["configuration"]["query"]["query"] = sql.into();
        if let Some(location) = &job.location {
            body["jobReference"]["location"] = location.as_str().into();
        }
        let reply = self.send(
            &format!("{}/jobs", encoded(&self.profile.project)),
            Some(&body),
        )?;
        let resource = match reply.status {
            // An earlier attempt arrived, and its reply did not.
            409 if String::from_utf8_lossy(&reply.body).contains(&job.id) => self.resource(&job)?,
            _ => self.read(&reply, sql)?,
        };
        let location = resource["jobReference"]["location"].as_str();
        job.location = location.map(str::to_owned).or(job.location);
        Ok((job, resource))
    }

    /// If this fails, nobody knows what has become of the job.
    fn resource(&self, job: &Job) -> Result<Json> {
        let found = self.read(&self.send(&self.path("jobs", job, ""), None)?, "");
        found.map_err(|error| {
            error.map(|it| {
                let message = format!("{}; the job {} may still be running", it.message, job.id);
                Diagnostic::new(Code::Connection, message)
            })
        })
    }

    /// Gives the job's resource once it is done, for better or worse.
    fn wait(&self, job: &Job, mut resource: Json) -> Result<Json> {
        let mut is_cancelled = false;
        while resource["status"]["state"] != "DONE" {
            if self.client.is_interrupted() && !is_cancelled {
                is_cancelled = true;
                self.send_once(&self.path("jobs", job, "/cancel"), Some(&json!({})))?;
            }
            // This returns as soon as the job ends. Whatever it says, the resource says too.
            let _ = self.send_once(
                &(self.path("queries", job, "") + "&maxResults=0&timeoutMs=1000"),
                None,
            );
            resource = self.resource(job)?;
        }
        // A job may end well before its cancellation arrives.
        match is_cancelled && !resource["status"]["errorResult"].is_null() {
            true => Err(cancelled()),
            false => Ok(resource),
        }
    }

    /// Cancels a job by its `jobReference`, and waits for its end: a cancellation is only a request.
    pub(super) fn stop(&self, reference: &Json) -> Result<()> {
        let job = Job {
            id: encoded(reference["jobId"].as_str().unwrap_or_default()),
            location: reference["location"].as_str().map(str::to_owned),
        };
        let reply = self.send(&self.path("jobs", &job, "/cancel"), Some(&json!({})))?;
        self.wait(&job, self.read(&reply, "")?["job"].take())
            .map(drop)
    }

    /// Runs SQL to its end, and gives the job with its statistics.
    pub(super) fn run(&self, configuration: &Json, sql: &str) -> Result<(Job, Json)> {
        self.client.begin();
        let (mut on_limits, mut on_faults) = (
            Backoff::new(RETRIES),
            Backoff::new(self.profile.job_retries),
        );
        loop {
            let (job, resource) = self.insert(configuration, sql)?;
            let mut resource = self.wait(&job, resource)?;
            let cause = &resource["status"]["errorResult"];
            let backoff = match reason(cause) {
                _ if cause.is_null() => return Ok((job, resource["statistics"].take())),
                _ if !is_all_or_nothing(sql) => None,
                reason if RATE_LIMITS.contains(&reason) => Some(&mut on_limits),
                reason if FAULTS.contains(&reason) => Some(&mut on_faults),
                _ => None,
            };
            if !backoff.map_or(Ok(false), |it| self.client.wait(it, None))? {
                return Err(explain(cause, sql));
            }
        }
    }

    /// The statistics that a job would have.
    pub(super) fn dry_run(&self, configuration: &Json, sql: &str) -> Result<Json> {
        let mut configuration = configuration.clone();
        configuration["dryRun"] = true.into();
        let (_, mut resource) = self.insert(&configuration, sql)?;
        Ok(resource["statistics"].take())
    }

    /// One page of a job's rows, with its schema and the token of the next.
    pub(super) fn page(&self, job: &Job, token: Option<&str>) -> Result<Json> {
        if self.client.is_interrupted() {
            return Err(cancelled());
        }
        let token = token
            .map(|it| format!("&pageToken={}", encoded(it)))
            .unwrap_or_default();
        let path = self.path("queries", job, "") + "&formatOptions.useInt64Timestamp=true" + &token;
        self.read(&self.send(&path, None)?, "")
    }
}

/// One statement, or one transaction. `call` and `execute` may run any number.
fn is_all_or_nothing(sql: &str) -> bool {
    match &script::statements_as(sql, Flavour::BigQuery)[..] {
        [only] => !only.is_one_of(&["call", "execute", "begin"]),
        [first, between @ .., last] => {
            let is_dml =
                |it: &script::Statement| it.is_one_of(&["delete", "insert", "update", "merge"]);
            first.text == "begin transaction"
                && between.iter().all(is_dml)
                && last.is_one_of(&["commit"])
        }
        [] => true,
    }
}

fn cause_of(reply: &Reply) -> Json {
    let body: Json = serde_json::from_slice(&reply.body).unwrap_or_default();
    let error = &body["error"];
    error["errors"].get(0).unwrap_or(error).clone()
}

fn reason(cause: &Json) -> &str {
    cause["reason"].as_str().unwrap_or_default()
}

fn explain(cause: &Json, sql: &str) -> Error {
    let place_pattern = regex!(r" at \[(\d+):\d+\]$");
    let message = cause["message"].as_str().unwrap_or(reason(cause));
    let mut problem = Diagnostic::new(Code::Warehouse, place_pattern.replace(message, ""));
    if let Some(line) = place_pattern
        .captures(message)
        .and_then(|it| it[1].parse().ok())
    {
        problem = problem.at_line(sql, line);
    }
    match reason(cause) {
        "accessDenied" => {
            problem.with_hint("grant that permission to the account that the target signs in as")
        }
        "quotaExceeded" => problem.with_hint("wait until the quota is renewed, or have it raised"),
        "bytesBilledLimitExceeded" => {
            problem.with_hint("the limit is the target's maximum_bytes_billed")
        }
        _ => problem,
    }
    .into()
}
