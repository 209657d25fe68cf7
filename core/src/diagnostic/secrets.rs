//! Keeps passwords and tokens out of everything that leaves the engine.

use std::borrow::Cow;

use parking_lot::RwLock;
use regex::{Regex, regex};
use serde_json::Value as Json;

use super::{Diagnostic, Error};

const MASK: &str = "*****";

/// How the name of an environment variable declares it a secret.
const DECLARED: &str = "DBT_ENV_SECRET";

/// Credentials that show by their form, wherever they stand. Group 1 is kept.
fn credential_in_url() -> &'static Regex {
    regex!(r#"(://[^\s/:@'"\\]*:)[^\s'"\\/{]*(@)"#)
}

fn credential_in_attach() -> &'static Regex {
    regex!(
        r#"(?i-u)(\battach\s(?u:[^';]{0,40}'[^']*?)(?:password|passwd|pwd|token)=)(?u:[^\s'"&;\\{]+)()"#
    )
}

/// Too eager for SQL that is kept as an artifact, but right for a message.
fn credential_in_message() -> &'static Regex {
    regex!(
        r#"(?i)((?:password|passwd|pwd|token|secret)(?:=|\s+))(?:'[^']*')()|((?:password|passwd|pwd|token|secret)=)[^\s'"&;]+"#
    )
}

fn secret_name_pattern() -> &'static Regex {
    regex!(
        r"(?i-u)password|passwd|passphrase|secret|(^|_)(pass|pwd?|token|credentials?)($|_)|(api|private|access|encryption|account)_?key"
    )
}

/// A name such as `token_address` or `secret_name` is about a token or a secret, and holds neither.
fn describing_name() -> &'static Regex {
    regex!(
        r"(?i-u)(^|_)pass_through($|_)|_(address|symbol|name|type|standard|decimals|database|schema|table|column|field|date|days|count|limit|length)(e?s)?$"
    )
}

/// The secret values that one project has seen.
#[derive(Debug, Default)]
pub(crate) struct Secrets {
    /// Longest first, so that a secret which contains another is masked whole.
    known: RwLock<Vec<Secret>>,
}

#[derive(Debug)]
struct Secret {
    value: String,
    /// A template has read it, so it may stand in compiled SQL and configs.
    rendered: bool,
}

impl Secrets {
    /// Whether a setting or an environment variable of this name holds a secret.
    pub(crate) fn is_secret_name(name: &str) -> bool {
        secret_name_pattern().is_match(name)
    }

    pub(crate) fn is_declared_secret(variable: &str) -> bool {
        variable.starts_with(DECLARED)
    }

    /// Masks `value` in messages from now on.
    pub(crate) fn add(&self, value: &str) {
        self.insert(value, false);
    }

    /// Notes that a template read `value` under `name`. A secret is then masked in artifacts too.
    pub(crate) fn add_rendered(&self, name: &str, value: &str) {
        let known = self.known.read().iter().any(|secret| secret.value == value);
        let is_named = Self::is_secret_name(name) && !describing_name().is_match(name);
        if Self::is_declared_secret(name) || is_named || (known && value.len() >= 12) {
            self.insert(value, true);
        }
    }

    fn insert(&self, value: &str, rendered: bool) {
        // Masking `1` or `on` would garble every message and hide nothing.
        if value.len() < 4 || value.parse::<bool>().is_ok() {
            return;
        }
        let mut known = self.known.write();
        let json = serde_json::Value::from(value).to_string();
        for value in [value, &json[1..json.len() - 1], &value.replace('\'', "''")] {
            match known.iter_mut().find(|secret| secret.value == value) {
                Some(secret) => secret.rendered |= rendered,
                None => known.push(Secret {
                    value: value.to_owned(),
                    rendered,
                }),
            }
        }
        known.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
    }

    /// Masks a message, a log line or an excerpt.
    pub(crate) fn mask(&self, text: &str) -> String {
        let text = self.mask_known(text, |_| true);
        let text = credential_in_message().replace_all(&text, format!("${{1}}${{3}}{MASK}"));
        mask_forms(text).into_owned()
    }

    /// Masks compiled SQL or a JSON artifact, where only what is surely a secret may change.
    pub(crate) fn mask_artifact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        mask_forms(self.mask_known(text, |secret| secret.rendered))
    }

    /// `mask_artifact`, with no copy of a text that holds no secret.
    pub(crate) fn mask_owned(&self, text: String) -> String {
        match self.mask_artifact(&text) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        }
    }

    /// Whether something has been masked in `text`.
    pub(crate) fn has_masked(text: &str) -> bool {
        text.contains(MASK)
    }

    /// `mask_artifact` on every text in these settings.
    pub(crate) fn mask_settings<'a>(
        &self,
        settings: impl Iterator<Item = (&'a String, &'a Json)>,
    ) -> serde_json::Map<String, Json> {
        settings
            .map(|(key, value)| (key.clone(), self.mask_json(value)))
            .collect()
    }

    pub(crate) fn mask_json(&self, value: &Json) -> Json {
        match value {
            Json::String(text) => self.mask_artifact(text).into(),
            Json::Array(items) => items.iter().map(|item| self.mask_json(item)).collect(),
            Json::Object(entries) => self.mask_settings(entries.iter()).into(),
            other => other.clone(),
        }
    }

    pub(crate) fn mask_diagnostic(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.message = self.mask(&diagnostic.message);
        diagnostic.excerpt = diagnostic.excerpt.map(|text| self.mask(&text));
        diagnostic.hint = diagnostic.hint.map(|text| self.mask(&text));
        diagnostic
    }

    pub(crate) fn mask_error(&self, error: Error) -> Error {
        error.map(|diagnostic| self.mask_diagnostic(diagnostic))
    }

    fn mask_known<'a>(&self, text: &'a str, applies: impl Fn(&Secret) -> bool) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for secret in self.known.read().iter().filter(|secret| applies(secret)) {
            if text.contains(&secret.value) {
                text = Cow::Owned(text.replace(&secret.value, MASK));
            }
        }
        text
    }
}

fn mask_forms(mut text: Cow<'_, str>) -> Cow<'_, str> {
    for form in [credential_in_url(), credential_in_attach()] {
        if let Cow::Owned(masked) = form.replace_all(&text, format!("${{1}}{MASK}${{2}}")) {
            text = Cow::Owned(masked);
        }
    }
    text
}
