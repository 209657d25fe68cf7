//! The `when` clauses of a merge, from `merge_clauses` or from the simpler configs.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::NEW;
use crate::manifest::Config;
use crate::warehouse::Dialect;
use crate::yaml::text_of;

const SIMPLE: [&str; 5] = [
    "merge_update_condition",
    "merge_insert_condition",
    "merge_update_columns",
    "merge_exclude_columns",
    "merge_update_set_expressions",
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Clauses {
    when_matched: Option<Vec<Clause>>,
    when_not_matched: Option<Vec<Clause>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Clause {
    action: Option<Action>,
    mode: Mode,
    by: Option<Side>,
    condition: Option<Condition>,
    update: Update,
    insert: Insert,
    /// For a row that the new ones lack.
    set_expressions: Expressions,
    error_message: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Update,
    Insert,
    Delete,
    DoNothing,
    Error,
}

#[derive(Default, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    ByName,
    ByPosition,
    Star,
    Explicit,
}

#[derive(Clone, Copy, Deserialize)]
enum Side {
    #[serde(rename = "source", alias = "SOURCE")]
    Source,
    #[serde(rename = "target", alias = "TARGET")]
    Target,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a condition must be text or a list of texts")]
enum Condition {
    One(String),
    All(Vec<String>),
}

type Expressions = IndexMap<String, serde_json::Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Update {
    include: Vec<String>,
    exclude: Vec<String>,
    set_expressions: Expressions,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Insert {
    columns: Vec<String>,
    values: Vec<serde_json::Value>,
}

/// Whether a merge with no key would do more than insert every row.
pub(super) fn are_configured(config: &Config) -> bool {
    ["merge_clauses", "merge_insert_condition"]
        .iter()
        .any(|key| config.explicit(key).is_some())
}

pub(super) fn write(
    dialect: &dyn Dialect,
    config: &Config,
    columns: &[String],
) -> Result<String, String> {
    let given: Clauses = read(config, "merge_clauses")?;
    let is_set = |key: &&str| {
        config
            .explicit(key)
            .is_some_and(|it| *it != serde_json::json!([]) && *it != serde_json::json!({}))
    };
    if let Some(key) = SIMPLE
        .into_iter()
        .find(is_set)
        .filter(|_| is_set(&"merge_clauses"))
    {
        return Err(format!("a model can set merge_clauses or {key}, not both"));
    }
    let owned = |key| config.texts(key).into_iter().map(str::to_owned).collect();
    let update = Clause {
        action: Some(Action::Update),
        condition: read(config, "merge_update_condition")?,
        update: Update {
            include: owned("merge_update_columns"),
            exclude: owned("merge_exclude_columns"),
            set_expressions: read(config, "merge_update_set_expressions")?,
        },
        ..Clause::default()
    };
    let insert = Clause {
        action: Some(Action::Insert),
        condition: read(config, "merge_insert_condition")?,
        ..Clause::default()
    };
    let kinds = [
        ("matched", given.when_matched.unwrap_or(vec![update])),
        (
            "not matched",
            given.when_not_matched.unwrap_or(vec![insert]),
        ),
    ];
    let mut lines = Vec::new();
    for (kind, clauses) in kinds {
        for clause in clauses {
            lines.push(format!(
                "when {kind}{} then {}",
                clause.test(),
                clause.act(dialect, columns)?
            ));
        }
    }
    Ok(lines.join("\n"))
}

fn read<T: DeserializeOwned + Default>(config: &Config, key: &str) -> Result<T, String> {
    let Some(value) = config.explicit(key) else {
        return Ok(T::default());
    };
    T::deserialize(value).map_err(|cause| format!("'{key}' is wrong: {cause}"))
}

impl Clause {
    fn test(&self) -> String {
        let side = match self.by {
            Some(Side::Source) => " by source",
            Some(Side::Target) | None => "",
        };
        let conditions = match &self.condition {
            None => &[],
            Some(Condition::One(one)) => std::slice::from_ref(one),
            Some(Condition::All(all)) => all.as_slice(),
        };
        let filled = conditions.iter().filter(|it| !it.is_empty());
        format!("{side}{}", filled.map(|it| format!(" and ({it})")).join(""))
    }

    fn act(&self, dialect: &dyn Dialect, columns: &[String]) -> Result<String, String> {
        let action = self
            .action
            .ok_or("each of 'merge_clauses' needs an action")?;
        Ok(match (action, self.mode) {
            (Action::Update, _) if matches!(self.by, Some(Side::Source)) => {
                format!(
                    "update set {}",
                    assignments(&self.set_expressions).join(", ")
                )
            }
            (Action::Update, Mode::ByPosition) => "update by position".to_owned(),
            (Action::Update, Mode::Star) => "update set *".to_owned(),
            (Action::Update, _) => self.update.sql(dialect, columns)?,
            (Action::Insert, Mode::ByPosition) => "insert by position".to_owned(),
            (Action::Insert, Mode::Star) => "insert *".to_owned(),
            (Action::Insert, Mode::Explicit) => {
                let values = self.insert.values.iter().map(text_of).join(", ");
                format!(
                    "insert ({}) values ({values})",
                    self.insert.columns.join(", ")
                )
            }
            (Action::Insert, Mode::ByName) => {
                let names = || columns.iter().map(|name| dialect.quote(name));
                let values = names().map(|name| format!("{NEW}.{name}")).join(", ");
                format!("insert ({}) values ({values})", names().join(", "))
            }
            (Action::Delete, _) => "delete".to_owned(),
            (Action::DoNothing, _) => "do nothing".to_owned(),
            (Action::Error, _) => match &self.error_message {
                Some(message) => format!("error {}", dialect.string_literal(message)),
                None => "error".to_owned(),
            },
        })
    }
}

impl Update {
    fn sql(&self, dialect: &dyn Dialect, columns: &[String]) -> Result<String, String> {
        if !self.include.is_empty() && !self.exclude.is_empty() {
            return Err(
                "a model can set merge_update_columns or merge_exclude_columns, not both"
                    .to_owned(),
            );
        }
        let copied: Vec<String> = match self.include.is_empty() {
            true => columns.iter().map(|name| dialect.quote(name)).collect(),
            false => self.include.clone(),
        };
        let bare = |name: &str| name.trim_matches(dialect.quote_character()).to_lowercase();
        let left_out: Vec<String> = self
            .exclude
            .iter()
            .chain(self.set_expressions.keys())
            .map(|it| bare(it))
            .collect();
        let copied = copied.iter().filter(|name| !left_out.contains(&bare(name)));
        let copies = copied.map(|name| format!("{name} = {NEW}.{name}"));
        let all = assignments(&self.set_expressions).chain(copies).join(", ");
        Ok(match all.is_empty() {
            true => "do nothing".to_owned(),
            false => format!("update set {all}"),
        })
    }
}

fn assignments(expressions: &Expressions) -> impl Iterator<Item = String> {
    expressions
        .iter()
        .map(|(name, value)| format!("{name} = {}", text_of(value)))
}
