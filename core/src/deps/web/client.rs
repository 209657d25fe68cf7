//! One HTTP request, with the proxy and the certificates that the project's environment names.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use ureq::Agent;
use ureq::config::RedirectAuthHeaders;

use crate::context::Foundation;
use crate::deps::problem;
use crate::diagnostic::Result;
use crate::web;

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
        let tls = web::tls(&foundation.host)?.build();
        let config = web::agent(scheme, &foundation.host, tls)?
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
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

fn basic_authorization(user: &str) -> String {
    let mut pair: Vec<u8> = percent_decode_str(user).collect();
    if !user.contains(':') {
        pair.push(b':');
    }
    format!("Basic {}", STANDARD.encode(pair))
}
