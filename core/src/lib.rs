//! An embeddable engine that runs dbt projects unchanged.

mod diagnostic;

mod host;

mod yaml;

mod template;

mod warehouse;

mod seed;

mod context;

pub use diagnostic::{Code, Diagnostic, Error, MacroFrame, Result};
