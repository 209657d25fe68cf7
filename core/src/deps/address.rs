//! A package's URL, and the credentials that it may hold.

use std::fmt;

use regex::{Regex, regex};

use crate::diagnostic::Secrets;

/// The second kind of user part is for a password with a `/` that should have been escaped.
fn url_pattern() -> &'static Regex {
    regex!(
        r"(?s)^([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/]*|[^/:@]*:[0-9]*[^0-9/@][^@]*)@)?([^?]*)(?:\?(.*))?$"
    )
}

/// What hosts ask for as the password when the user's name is a token.
const NO_PASSWORD: [&str; 2] = ["", "x-oauth-basic"];
/// A user's name of this length is taken for a token, whatever the password.
const TOKEN_LENGTH: usize = 20;

/// It displays without its credentials.
#[derive(Clone)]
pub(super) struct Address {
    /// For the server alone.
    pub(super) url: String,
    /// For package-lock.yml: as it was written, unless that spells out a credential.
    pub(super) locked: String,
    public: String,
}

impl Address {
    /// `written` is the template that `url` was rendered from.
    pub(super) fn new(url: &str, written: &str, secrets: &Secrets) -> Self {
        let (public, credentials) = split(url);
        credentials.iter().for_each(|it| secrets.add(it));
        let is_spelled_out = credentials.iter().any(|it| written.contains(it));
        Self {
            url: url.to_owned(),
            locked: if is_spelled_out { &public } else { written }.to_owned(),
            public,
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.public)
    }
}

/// Masks the credentials of every URL in a file, before an error can quote one of its lines.
pub(super) fn hide_credentials(text: &str, secrets: &Secrets) {
    let words = text.split(|it: char| it.is_whitespace() || "\"'".contains(it));
    for credential in words.flat_map(|word| split(word).1) {
        if !credential.contains(['{', '}']) {
            secrets.add(credential);
        }
    }
}

/// The URL without its credentials, and those.
fn split(url: &str) -> (String, Vec<&str>) {
    let Some(parts) = url_pattern().captures(url) else {
        return (url.to_owned(), Vec::new());
    };
    let part = |index| parts.get(index).map_or("", |it| it.as_str());
    let (user, password) = part(2).split_once(':').unwrap_or((part(2), ""));
    let mut public = part(1).to_owned();
    let mut credentials = Vec::new();
    let has_password = !NO_PASSWORD.contains(&password);
    if has_password {
        credentials.push(password);
    }
    if !public.to_ascii_lowercase().starts_with("http") && !user.is_empty() {
        // Over SSH the name is an account, such as `git`.
        public += &format!("{user}@");
    } else if !has_password || user.len() >= TOKEN_LENGTH {
        credentials.push(user);
    }
    public += part(3);
    let mut separator = "?";
    for pair in part(4).split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some((name, value)) if is_credential(name) => credentials.push(value),
            _ => public.extend([std::mem::replace(&mut separator, "&"), pair]),
        }
    }
    credentials.retain(|it| !it.is_empty());
    (public, credentials)
}

fn is_credential(parameter: &str) -> bool {
    let name = parameter.to_ascii_lowercase().replace('-', "_");
    let endings = ["token", "key", "sig", "signature", "auth"];
    Secrets::is_secret_name(&name) || endings.iter().any(|ending| name.ends_with(ending))
}
