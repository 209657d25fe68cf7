//! The one way to make a template render other than as it would by itself.

/// What a render is told, in place of what it would find out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bindings {
    /// What `is_incremental()` gives in an incremental model. `None` asks the warehouse.
    pub(crate) is_incremental: Option<bool>,
}
