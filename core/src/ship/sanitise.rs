//! Leaves of a payload only the values whose paths are listed.

use std::collections::BTreeMap;

use hmac::{Hmac, KeyInit, Mac};
use serde_json::value::RawValue;
use sha2::Sha256;

use super::event::{members, scalar};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{EventPolicy, Late};

/// What becomes of the value at a path, and of those below it.
#[derive(Clone, Default)]
struct Rule {
    is_allowed: bool,
    is_hashed: bool,
    below: BTreeMap<String, Rule>,
}

pub(super) struct Sanitiser {
    common: Rule,
    by_type: BTreeMap<String, Rule>,
    key: Option<Hmac<Sha256>>,
}

impl Rule {
    fn with(mut self, allowed: &[String], hashed: &[String]) -> Self {
        fn at<'r>(root: &'r mut Rule, path: &str) -> &'r mut Rule {
            path.split('.').fold(root, |rule, name| {
                rule.below.entry(name.to_owned()).or_default()
            })
        }
        allowed
            .iter()
            .for_each(|it| at(&mut self, it).is_allowed = true);
        hashed
            .iter()
            .for_each(|it| at(&mut self, it).is_hashed = true);
        self
    }
}

impl Sanitiser {
    pub(super) fn new(
        policy: &EventPolicy,
        secret: impl FnOnce(&Late) -> Result<String>,
    ) -> Result<Self> {
        let common = Rule::default().with(&policy.allow, &policy.hash);
        let hashes = !policy.hash.is_empty() || policy.types.values().any(|it| !it.hash.is_empty());
        let keyed = || {
            let key = policy
                .hash_key
                .as_ref()
                .map(secret)
                .transpose()?
                .filter(|it| it.len() >= 16);
            let problem = Diagnostic::new(
                Code::InvalidProject,
                "fields are to be hashed, and events.hash_key is not a secret of 16 characters or more",
            );
            let hint = "without one, anybody could hash guesses; set hash_key: \"{{ env_var('EVENT_HASH_KEY') }}\"";
            key.and_then(|it| Hmac::new_from_slice(it.as_bytes()).ok())
                .ok_or_else(|| Error::from(problem.with_hint(hint)))
        };
        Ok(Self {
            by_type: policy
                .types
                .iter()
                .map(|(kind, it)| (kind.clone(), common.clone().with(&it.allow, &it.hash)))
                .collect(),
            key: hashes.then(keyed).transpose()?,
            common,
        })
    }

    pub(super) fn clean(&self, kind: &str, payload: &str) -> String {
        self.object(self.by_type.get(kind).unwrap_or(&self.common), payload)
    }

    fn object(&self, rule: &Rule, json: &str) -> String {
        let member = |(name, value): (String, &RawValue)| {
            let value = self.value(rule.below.get(&name)?, value)?;
            Some(format!("{}:{value}", serde_json::Value::String(name)))
        };
        format!(
            "{{{}}}",
            Vec::from_iter(members(json).into_iter().flatten().filter_map(member)).join(",")
        )
    }

    /// A listed object passes none of its members, or a new one would leak. An array stands for its items.
    fn value(&self, rule: &Rule, value: &RawValue) -> Option<String> {
        let json = value.get();
        match json.as_bytes()[0] {
            b'{' => (!rule.below.is_empty()).then(|| self.object(rule, json)),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
                Some(format!(
                    "[{}]",
                    Vec::from_iter(items.into_iter().filter_map(|it| self.value(rule, it)))
                        .join(",")
                ))
            }
            b'n' if rule.is_hashed => Some(json.to_owned()),
            _ if rule.is_hashed => {
                let hash = self
                    .key
                    .clone()?
                    .chain_update(scalar(value).as_deref().unwrap_or(json));
                Some(format!("\"{}\"", hex::encode(hash.finalize().into_bytes())))
            }
            _ => rule.is_allowed.then(|| json.to_owned()),
        }
    }
}
