//! A unit test: made-up inputs for a model, and the rows that it must then return.

use super::{Settings, Target};

#[derive(Debug, Clone)]
pub(crate) struct UnitTest {
    /// With its package, and its version if it has versions.
    pub(crate) model: Target,
    pub(crate) given: Vec<Given>,
    pub(crate) expect: Fixture,
    pub(crate) overrides: Overrides,
}

#[derive(Debug, Clone)]
pub(crate) struct Given {
    pub(crate) input: GivenInput,
    pub(crate) fixture: Fixture,
    pub(crate) line: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum GivenInput {
    This,
    Node(Target),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fixture {
    /// Cells that came from CSV are text, or null where empty.
    Rows(Vec<Settings>),
    Sql(String),
}

/// What macros, vars and environment variables give while the model is rendered for the test.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub(crate) struct Overrides {
    pub(crate) macros: Settings,
    pub(crate) vars: Settings,
    pub(crate) env_vars: Settings,
}
