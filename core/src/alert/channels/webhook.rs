//! Posts each alert as JSON.

use std::collections::BTreeMap;

use super::{Address, Alert, Channel, Post};
use crate::diagnostic::Result;
use crate::manifest::Late;

pub(super) struct Webhook {
    address: Address,
    headers: Vec<(String, String)>,
}

impl Webhook {
    pub(super) fn new(
        url: &Late,
        headers: &BTreeMap<String, Late>,
        post: &Post<'_>,
    ) -> Result<Self> {
        let headers = headers
            .iter()
            .map(|(name, value)| Ok((name.clone(), post.secret(value)?)));
        Ok(Self {
            headers: headers.collect::<Result<_>>()?,
            address: post.endpoint("the webhook", url)?,
        })
    }
}

impl Channel for Webhook {
    fn send(&self, alert: &Alert) -> Result<()> {
        self.address
            .endpoint
            .post(&serde_json::json!(alert), &self.headers)
    }
}
