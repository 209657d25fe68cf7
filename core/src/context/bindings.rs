//! The one way to make a template render other than as it would by itself.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::Value as Json;

use crate::diagnostic::{Error, Result};
use crate::manifest::{BUILT_IN, NodeIndex, Overrides};
use crate::warehouse::Relation;

/// What a render is told, in place of what it would find out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bindings {
    /// What `is_incremental()` gives in an incremental model. `None` asks the warehouse.
    pub(crate) is_incremental: Option<bool>,
    /// What `ref` and `source` give for these nodes.
    pub(crate) inputs: Arc<HashMap<NodeIndex, Input>>,
    /// What `indirect_ref` gives for these models, or why it cannot.
    pub(crate) interfaces: Arc<HashMap<NodeIndex, Result<Input>>>,
    pub(crate) this: Option<Input>,
    /// Every `ref` and `source` is read with no rows.
    pub(crate) empty: bool,
    /// Filters the inputs that have an `event_time`, and is `model.batch`.
    pub(crate) window: Option<Window>,
    /// What `incremental_window` covers. With none, it covers everything.
    pub(crate) span: Option<super::TimeSpan>,
    /// In scratch space, what the warehouse's clock shows, if not the call's time.
    pub(crate) clock: Option<Timestamp>,
    pub(crate) overrides: Option<Overrides>,
}

/// What stands in for a node.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Input {
    Relation(Relation),
    Production {
        relation: Relation,
        /// What a source reads there in place of its relation, such as files.
        expression: Option<String>,
    },
    /// Becomes a common table expression. `name` is written into the SQL as it is.
    Fixture {
        name: String,
        sql: String,
    },
}

impl Input {
    /// A scratch table in the place of `original`. Where the readers' code qualifies columns with
    /// that name, and defines no expression of it, it is read through an expression of the name.
    pub(crate) fn standing_in<'a>(
        scratch: Relation,
        original: &Relation,
        code: impl Iterator<Item = &'a str>,
    ) -> Self {
        let code = Vec::from_iter(code).join("\n");
        let is_followed_by = |pattern: &str| {
            let pattern = format!(r"(?i)\b{}{pattern}", regex::escape(&original.name.name));
            regex::Regex::new(&pattern).is_ok_and(|it| it.is_match(&code))
        };
        if scratch.name == original.name || !is_followed_by(r"\.") || is_followed_by(r"\s+as\s*\(")
        {
            return Self::Relation(scratch);
        }
        Self::Fixture {
            name: original.name.name.clone(),
            sql: format!("select * from {scratch}"),
        }
    }
}

/// The span of one batch: from `start`, up to but not including `end`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Window {
    pub(crate) id: String,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
}

impl Bindings {
    pub(crate) fn input(&self, index: NodeIndex, is_indirect: bool) -> Result<Option<&Input>> {
        match self.interfaces.get(&index).filter(|_| is_indirect) {
            Some(interface) => interface.as_ref().map(Some).map_err(Error::clone),
            None => Ok(self.inputs.get(&index)),
        }
    }

    /// What an ephemeral model takes over from the node that reads it. The window is not among
    /// them: a model that ranks or sums over all of history would give other rows.
    pub(crate) fn inherited(&self) -> Self {
        Self {
            is_incremental: None,
            this: None,
            window: None,
            span: None,
            ..self.clone()
        }
    }

    /// Whether an ephemeral model renders the same under both.
    pub(crate) fn inherits_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.inputs, &other.inputs)
            && self.empty == other.empty
            && self.overrides.is_none()
            && other.overrides.is_none()
    }

    /// What a unit test gives for the macro or member `name`, asked for bare or in `package`.
    /// A built-in macro is replaced under both of its names.
    pub(super) fn override_of(&self, package: Option<&str>, name: &str) -> Option<&Json> {
        let macros = &self.overrides.as_ref()?.macros;
        let within = |package: &str| macros.get(&format!("{package}.{name}"));
        match package {
            None | Some(BUILT_IN) => macros.get(name).or_else(|| within(BUILT_IN)),
            Some(package) => within(package),
        }
    }
}
