//! An embeddable engine that runs dbt projects unchanged.

mod diagnostic;

mod host;

mod yaml;

mod warehouse;

pub use diagnostic::{Code, Diagnostic, Error, MacroFrame, Result};
