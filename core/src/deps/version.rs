//! dbt's versions and version ranges.

use std::cmp::Ordering;
use std::fmt;

use semver::{Prerelease, Version};

/// A semantic version, whose prerelease needs no `-` before it: `1.0.0rc1`.
pub(super) fn parse(text: &str) -> Option<Version> {
    let text = text.split('+').next()?;
    let (major, rest) = text.split_once('.')?;
    let (minor, rest) = rest.split_once('.')?;
    let digits = rest.find(|it: char| !it.is_ascii_digit());
    let (patch, suffix) = rest.split_at(digits.unwrap_or(rest.len()));
    Some(Version {
        pre: Prerelease::new(suffix.strip_prefix('-').unwrap_or(suffix)).ok()?,
        ..Version::parse(&format!("{major}.{minor}.{patch}")).ok()?
    })
}

/// One end of a range, such as `>=1.0.0`, or one exact version.
#[derive(Debug, Clone)]
pub(super) struct Bound {
    operator: &'static str,
    version: Version,
}

impl Bound {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let operators = [">=", "<=", ">", "<", "=", ""];
        let operator = operators.into_iter().find(|it| text.starts_with(it))?;
        let version = parse(&text[operator.len()..])?;
        Some(Self { operator, version })
    }

    pub(super) fn names_prerelease(&self) -> bool {
        !self.version.pre.is_empty()
    }

    pub(super) fn allows(&self, version: &Version) -> bool {
        // `<2.0.0` is meant to keep out all of 2.0.0, though its prereleases sort before it.
        let release = Version::new(version.major, version.minor, version.patch);
        if self.operator == "<" && release == self.version {
            return false;
        }
        match version.cmp(&self.version) {
            Ordering::Less => self.operator.starts_with('<'),
            Ordering::Equal => !matches!(self.operator, "<" | ">"),
            Ordering::Greater => self.operator.starts_with('>'),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.operator, self.version)
    }
}
