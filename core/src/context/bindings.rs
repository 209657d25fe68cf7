//! The one way to make a template render other than as it would by itself.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use crate::manifest::NodeIndex;
use crate::warehouse::Relation;

/// What a render is told, in place of what it would find out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bindings {
    /// What `is_incremental()` gives in an incremental model. `None` asks the warehouse.
    pub(crate) is_incremental: Option<bool>,
    /// What `ref` and `source` give for these nodes.
    pub(crate) inputs: Arc<HashMap<NodeIndex, Input>>,
    pub(crate) this: Option<Input>,
    /// Every `ref` and `source` is read with no rows.
    pub(crate) empty: bool,
    /// Filters the inputs that have an `event_time`, and is `model.batch`.
    pub(crate) window: Option<Window>,
}

/// What stands in for a node.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Input {
    Relation(Relation),
    /// Becomes a common table expression. `name` is written into the SQL as it is.
    Fixture {
        name: String,
        sql: String,
    },
}

/// The span of one batch: from `start`, up to but not including `end`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Window {
    pub(crate) id: String,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
}
