//! Reads weirline.yml.

use std::sync::Arc;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::disk::Disk;
use super::reader::Reader;
use super::{Loaded, Loader, Problems, Setup};
use crate::context::{Base, Invocation};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::Host;
use crate::manifest::{AlertPolicy, EventPolicy, Late, Origin, Policy, StorePolicy};
use crate::template::Source;
use crate::yaml::{Yaml, YamlValue};

const FILE: &str = "weirline.yml";
const MISNAMED: &str = "weirline.yaml";

/// The keys whose values are `Late`.
const LATE: [&str; 10] = [
    "search_url",
    "hash_key",
    "url",
    "signing_secret",
    "routing_key",
    "headers",
    "host",
    "user",
    "password",
    "api_key",
];

/// `project` is the root's dbt_project.yml.
pub(super) fn read(
    disk: &mut Disk,
    base: &Arc<Base>,
    project: &Origin,
    problems: &mut Problems,
) -> Policy {
    let earlier = problems.errors.len();
    let policy = read_file(disk, base, project, problems);
    // A webhook's address is a secret, and may stand on any line.
    for problem in &mut problems.errors[earlier..] {
        problem.excerpt.take_if(|line| {
            line.contains("://") || LATE.iter().any(|it| line.contains(&format!("{it}:")))
        });
    }
    policy
}

fn read_file(
    disk: &mut Disk,
    base: &Arc<Base>,
    project: &Origin,
    problems: &mut Problems,
) -> Policy {
    let Some((origin, document)) = problems.keep(disk.beside(project, FILE)).flatten() else {
        if let Ok(Some(_)) = disk.text(&project.package.folder.join(MISNAMED), MISNAMED) {
            let problem = Diagnostic::new(Code::InvalidProject, "this file would not be read");
            let hint = format!("rename it to {FILE}");
            problems
                .errors
                .push(problem.in_file(MISNAMED).with_hint(hint));
        }
        return Policy::default();
    };
    let reader = &mut Reader {
        origin: &origin,
        base: Arc::clone(base),
        code: Code::InvalidProject,
        problems,
    };
    let known = Policy::schema()["properties"]
        .as_object()
        .into_iter()
        .flatten();
    check_keys(
        reader,
        &document,
        &known.map(|it| it.0.as_str()).collect_vec(),
    );
    let alerts = section(reader, &document, "alerts").unwrap_or_default();
    check_channels(reader, &document, &alerts);
    let events: EventPolicy = section(reader, &document, "events").unwrap_or_default();
    if let (Some(mistake), Some(written)) = (events.mistake(), document.get("events")) {
        reader.error(
            written.line,
            format!("events: {mistake}"),
            "docs/events.md has the settings",
        );
    }
    Policy {
        events,
        online: section(reader, &document, "online").unwrap_or_default(),
        alerts,
        history: section(reader, &document, "history").unwrap_or_default(),
        prune: section(reader, &document, "prune").unwrap_or_default(),
        openlineage: section(reader, &document, "openlineage"),
        check: document.get("check").map(|it| (origin.clone(), it.clone())),
        lookml: reader.text(&document, "lookml"),
        state_schema: reader.text(&document, "state_schema"),
        production_target: reader.text(&document, "production_target"),
        max_rebuild_rows: whole_number(reader, &document, "max_rebuild_rows"),
    }
}

/// A misspelt setting would be ignored, and some of them guard data.
pub(super) fn check_keys(reader: &mut Reader<'_>, section: &Yaml, known: &[&str]) {
    let listed = format!("the settings here are: {}", known.join(", "));
    if !matches!(section.value, YamlValue::Map(_) | YamlValue::Null) {
        let message = format!("this must be a mapping, and is {}", section.kind());
        reader.error(section.line, message, &listed);
    }
    let entries = section.entries().iter();
    for entry in entries.filter(|it| !known.contains(&it.key.as_str())) {
        let problem = Diagnostic::new(reader.code, format!("there is no setting '{}'", entry.key));
        let problem = problem.with_near_match(&entry.key, known.iter().copied(), &listed);
        reader
            .problems
            .errors
            .push(reader.origin.place(problem, entry.line));
    }
}

fn whole_number(reader: &mut Reader<'_>, parent: &Yaml, key: &str) -> Option<u64> {
    let (line, text) = (parent.get(key)?.line, reader.text(parent, key)?);
    let number = text.parse().ok();
    if number.is_none() {
        let message = format!("'{key}' must be a whole number, and is '{text}'");
        reader.error(line, message, format!("for example: {key}: 50000000"));
    }
    number
}

fn section<T: DeserializeOwned>(reader: &mut Reader<'_>, document: &Yaml, key: &str) -> Option<T> {
    let yaml = document
        .get(key)
        .filter(|it| !matches!(it.value, YamlValue::Null))?;
    let cause = match serde_path_to_error::deserialize(reader.json_except(yaml, &LATE)) {
        Ok(section) => return Some(section),
        Err(cause) => cause,
    };
    let step = |yaml: &'_ Yaml, segment: &Segment| match segment {
        Segment::Map { key } => yaml.get(key).cloned(),
        Segment::Seq { index } => yaml.items().get(*index).cloned(),
        _ => None,
    };
    let place = cause
        .path()
        .iter()
        .fold(yaml.clone(), |yaml, it| step(&yaml, it).unwrap_or(yaml));
    // serde quotes a text that it refuses.
    let words = cause.inner().to_string();
    let words = words.split(' ').filter(|it| !it.contains("://")).join(" ");
    let path = format!("{key}.{}", cause.path());
    reader.error(
        place.line,
        format!("{}: {words}", path.trim_end_matches('.')),
        "docs/settings.md lists the settings",
    );
    None
}

fn check_channels(reader: &mut Reader<'_>, document: &Yaml, alerts: &AlertPolicy) {
    let Some(written) = document.get("alerts") else {
        return;
    };
    let routes = written.get("routes").map_or(&[][..], Yaml::items);
    for (route, written) in alerts.routes.iter().zip(routes) {
        for problem in route
            .channel
            .0
            .iter()
            .filter_map(|it| unknown_channel(alerts, it))
        {
            reader
                .problems
                .errors
                .push(reader.origin.place(problem, written.line));
        }
    }
}

pub(super) fn unknown_channel(alerts: &AlertPolicy, name: &str) -> Option<Diagnostic> {
    let problem = || {
        Diagnostic::new(
            Code::InvalidConfig,
            format!("{FILE} has no channel '{name}'"),
        )
    };
    let known = alerts.channels.keys().map(String::as_str);
    (!alerts.channels.contains_key(name))
        .then(|| problem().with_near_match(name, known, "add it under alerts.channels"))
}

fn rendered(base: &Arc<Base>, Late(text): &Late) -> Result<String> {
    let rendered = base.render_native(Source {
        path: FILE,
        text,
        first_line: 1,
    });
    let rendered = rendered
        .map_err(|error| error.map(|it| Diagnostic::new(it.code, it.message).in_file(FILE)))?;
    Ok(rendered
        .as_str()
        .map_or_else(|| rendered.to_string(), |it| it.trim().to_owned()))
}

impl Loader {
    /// The setting `online`, and what renders it, for a service that has no more of the project than weirline.yml.
    pub(crate) fn store_policy(
        &self,
        host: &Host,
        invocation: &Arc<Invocation>,
    ) -> Result<(StorePolicy, impl Fn(&Late) -> Result<String>)> {
        let (path, host) = (self.folder.join(FILE), Arc::new(host.clone()));
        let text = match std::fs::read_to_string(&path) {
            Err(_) if !path.exists() && self.folder.join("dbt_project.yml").exists() => {
                String::new()
            }
            read => read.map_err(|cause| Error::io("read", &path, &cause))?,
        };
        let unquoted = |error: Error| {
            error.map(|it| Diagnostic {
                excerpt: None,
                ..it
            })
        };
        let written = crate::yaml::parse(FILE, &text)
            .map_err(unquoted)?
            .get("online")
            .map(Yaml::to_json)
            .unwrap_or_default();
        let policy = serde_json::from_value::<Option<StorePolicy>>(written);
        let policy = policy.map_err(|_| {
            Diagnostic::new(
                Code::InvalidProject,
                "online must be a mapping of url and search_url",
            )
            .in_file(FILE)
        })?;
        let base = Base::new(
            &Arc::new(self.foundation(&host, Default::default())),
            invocation,
            "",
        );
        Ok((policy.unwrap_or_default(), move |it: &Late| {
            rendered(&base, it)
        }))
    }
}

impl Loaded {
    pub(crate) fn setting(&self, text: &Late, invocation: &Arc<Invocation>) -> Result<String> {
        rendered(
            &Base::new(&self.environment.foundation, invocation, self.setup.name()),
            text,
        )
    }

    /// A setting that is masked from now on.
    pub(crate) fn secret(&self, text: &Late, invocation: &Arc<Invocation>) -> Result<String> {
        let secret = self.setting(text, invocation)?;
        self.environment.foundation.secrets.add(&secret);
        match secret.is_empty() {
            true => Err(Diagnostic::new(
                Code::InvalidProject,
                format!("a secret of {FILE} is empty"),
            )
            .in_file(FILE)
            .into()),
            false => Ok(secret),
        }
    }
}

impl Setup {
    pub(crate) fn keeps_history(&self) -> bool {
        let is_off = |it: &str| ["0", "false", "off", "no"].contains(&&*it.to_lowercase());
        self.policy.history.enabled && !self.host.var("WEIRLINE_HISTORY").is_some_and(is_off)
    }

    pub(crate) fn needs_history(&self, purpose: &str) -> Result<()> {
        let problem = Diagnostic::new(
            Code::InvalidOption,
            format!("the history is switched off, and is needed {purpose}"),
        );
        let hint = "remove history.enabled from weirline.yml, and unset WEIRLINE_HISTORY";
        if self.keeps_history() {
            Ok(())
        } else {
            Err(problem.with_hint(hint).into())
        }
    }
}
