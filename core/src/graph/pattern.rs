//! Names with shell wildcards, and dbt's rule for matching them with a node's qualified name.

/// Text in which `*`, `?` and `[a-z]` stand for what they do in a shell.
#[derive(Debug, Clone)]
pub(super) enum Pattern {
    Literal(String),
    Wild(glob::Pattern),
}

pub(super) fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', ']'])
}

/// `glob` gives `**` a meaning of its own, where a shell reads it as `*`.
pub(super) fn single_stars(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    characters.into_iter().collect()
}

impl Pattern {
    pub(super) fn new(text: &str) -> Self {
        match glob::Pattern::new(&single_stars(text)) {
            Ok(pattern) if has_wildcard(text) => Self::Wild(pattern),
            _ => Self::Literal(text.to_owned()),
        }
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Literal(literal) => literal == text,
            Self::Wild(pattern) => pattern.matches(text),
        }
    }
}

/// A node's name, or the start of `package.folder.name` with or without the package.
#[derive(Debug, Clone)]
pub(super) struct QualifiedName {
    text: String,
    /// The parts before the first that has a wildcard.
    fixed: Vec<String>,
    /// The remaining parts as one pattern, in which `*` also crosses dots.
    rest: Option<Pattern>,
    part_count: usize,
}

impl QualifiedName {
    pub(super) fn new(text: &str) -> Self {
        let parts: Vec<&str> = text.split('.').collect();
        let wild = parts.iter().position(|part| has_wildcard(part));
        let fixed = &parts[..wild.unwrap_or(parts.len())];
        Self {
            text: text.to_owned(),
            fixed: fixed.iter().map(|&part| part.to_owned()).collect(),
            rest: wild.map(|first| Pattern::new(&parts[first..].join("."))),
            part_count: parts.len(),
        }
    }

    /// `scratch` saves an allocation for each node.
    pub(super) fn matches(&self, fqn: &[String], is_versioned: bool, scratch: &mut String) -> bool {
        let (name, unscoped) = match fqn {
            [_, .., name, version] if is_versioned => {
                if self.names_version(name, version) {
                    return true;
                }
                (name, &fqn[1..])
            }
            [.., name] => (name, &fqn[1..]),
            [] => return false,
        };
        let is_named = match &self.rest {
            Some(pattern) if self.part_count == 1 => pattern.matches(name),
            _ => false,
        };
        is_named || *name == self.text || self.leads(fqn, scratch) || self.leads(unscoped, scratch)
    }

    /// `orders.v2` or `orders_v2`.
    fn names_version(&self, name: &str, version: &str) -> bool {
        let mut last_parts: Vec<&str> = self.text.rsplit('.').take(2).collect();
        last_parts.reverse();
        last_parts.join("_") == format!("{name}_{version}")
    }

    fn leads(&self, fqn: &[String], scratch: &mut String) -> bool {
        let starts = self.fixed.first().zip(fqn.first());
        if starts.is_some_and(|(wanted, own)| !own.starts_with(wanted)) {
            return false;
        }
        // A dot in a name separates parts as a folder does.
        let mut parts = fqn.iter().flat_map(|segment| segment.split('.'));
        if !self.fixed.iter().all(|fixed| parts.next() == Some(fixed)) {
            return false;
        }
        let Some(pattern) = &self.rest else {
            return true;
        };
        scratch.clear();
        let mut count = self.fixed.len();
        for part in parts {
            scratch.extend([".", part]);
            count += 1;
        }
        count >= self.part_count && pattern.matches(&scratch[1..])
    }
}
