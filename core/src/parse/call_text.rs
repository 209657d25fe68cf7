//! Calls that properties files write as plain text: `ref('orders', v=2)`, `source('shop', 'orders')`.

use regex::regex;
use serde_json::Value as Json;

use crate::manifest::Target;

/// `None` unless the text is one call whose arguments are all literals.
pub(super) fn target(text: &str) -> Option<Target> {
    let argument_pattern =
        regex!(r#"^\s*(?:(\w+)\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([0-9.]+))\s*(?:,|$)"#);
    let (function, mut rest) = text.trim().strip_suffix(')')?.split_once('(')?;
    let (mut names, mut version) = (Vec::new(), None);
    while !rest.trim().is_empty() {
        let found = argument_pattern.captures(rest)?;
        let quoted = found.get(2).or(found.get(3)).map(|it| it.as_str());
        match (found.get(1).map(|it| it.as_str()), quoted) {
            (Some("v" | "version"), Some(text)) => version = Some(Json::from(text)),
            (Some("v" | "version"), None) => version = Some(found[4].parse().ok()?),
            (None, Some(name)) => names.push(name.to_owned()),
            _ => return None,
        }
        rest = &rest[found[0].len()..];
    }
    let (name, qualifier) = (names.pop()?, names.pop());
    match (function.trim(), qualifier) {
        _ if !names.is_empty() => None,
        ("ref", package) => Some(Target::Ref {
            package,
            name,
            version: version.map(Box::new),
        }),
        ("source", Some(source)) => Some(Target::Source {
            source,
            table: name,
        }),
        ("metric", _) => Some(Target::Metric { name }),
        _ => None,
    }
}
