//! What a model means: the SQL of its full build, which its macros and vars are part of.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use crate::context::{Bindings, Renderer};
use crate::run::job::Task;
use crate::state;
use crate::warehouse::{Column, Session};

pub(super) struct FullBuild {
    pub(super) logic: String,
    /// Absent if the warehouse cannot describe the query by itself.
    pub(super) columns: Option<Vec<Column>>,
}

/// Renders the full build where nothing that its template sends can last.
pub(super) fn rehearse(task: &Task<'_>) -> Option<FullBuild> {
    let compiler = task.compiler;
    let render = |session: &Arc<Session>| {
        let bindings = Bindings {
            is_incremental: Some(false),
            ..compiler.bindings.clone()
        };
        let renderer = Renderer::for_execution(&compiler.runtime, task.node, session, bindings);
        let sql = compiler.compile(&renderer, session)?;
        Ok(FullBuild {
            logic: digest(task, &renderer, &sql),
            columns: session.try_columns(&sql)?,
        })
    };
    task.session.aside(render).ok()
}

/// Blind to layout. If the template read the clock or the invocation's id, it is also blind to
/// the times and ids in the SQL, except those that the model or a var spells out.
pub(super) fn digest(task: &Task<'_>, renderer: &Renderer, sql: &str) -> String {
    static OF_THE_RUN: LazyLock<Regex> = LazyLock::new(|| {
        let id = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
        let time = r"\d{4}-?\d\d-?\d\d([T _]?\d\d:?\d\d(:?\d\d(\.\d+)?)?)?";
        Regex::new(&format!("{id}|{time}")).expect("the pattern is a valid constant")
    });
    let mut sql = Cow::from(sql);
    if renderer.is_volatile() {
        let vars = &task.compiler.runtime.environment.foundation.vars;
        let spelt_out = format!("{} {vars:?}", task.node.code);
        let keep = |found: &Captures<'_>| match spelt_out.contains(&found[0]) {
            true => found[0].to_owned(),
            false => String::new(),
        };
        sql = OF_THE_RUN.replace_all(&sql, keep).into_owned().into();
    }
    let shape = ["entity_key", "event_time", "tie_break"].map(|key| task.node.config.texts(key));
    let shape = shape
        .iter()
        .flatten()
        .copied()
        .filter(|_| task.node.is_episodes());
    state::digest(tokens(&sql).chain(shape))
}

/// Blind to layout and comments, and to nothing else.
pub(super) fn exact(sql: &str) -> String {
    state::digest(tokens(sql))
}

fn tokens(sql: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"--[^\n]*|/\*.*?\*/";
        let quoted = r#"\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\$\$.*?\$\$"#;
        let pattern = format!(r"(?s){comment}|({quoted}|\w+|\S)");
        Regex::new(&pattern).expect("the pattern is a valid constant")
    });
    TOKEN
        .captures_iter(sql)
        .filter_map(|it| Some(it.get(1)?.as_str()))
}
