//! The built-in macros: Jinja files, and native functions for those that write a dialect's SQL.

mod create;
mod ddl;
mod dispatching;
mod external;
mod incremental;
mod json;

use minijinja::State;

use super::adapter;
use super::materialization::{self, NATIVE_MATERIALIZATIONS};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::Dialect;

type Native = fn(&mut State, Arguments) -> Result<Value, Fault>;

/// The Jinja files, by path.
pub(crate) fn builtin_files(dialect: &dyn Dialect) -> Vec<(&'static str, &'static str)> {
    vec![
        (
            "macros/cross_database.sql",
            include_str!("cross_database.sql"),
        ),
        (
            "macros/generic_tests.sql",
            include_str!("generic_tests.sql"),
        ),
        (
            "macros/materializing.sql",
            include_str!("materializing.sql"),
        ),
        ("macros/freshness.sql", include_str!("freshness.sql")),
        ("macros/names.sql", include_str!("names.sql")),
        ("macros/queries.sql", include_str!("queries.sql")),
        ("macros/columns.sql", include_str!("columns.sql")),
        ("macros/dispatching.sql", dispatching::macros()),
        ("macros/finishing.sql", include_str!("finishing.sql")),
        ("macros/relations.sql", include_str!("relations.sql")),
        ("macros/seeds.sql", include_str!("seeds.sql")),
        ("macros/snapshots.sql", include_str!("snapshots.sql")),
        ("macros/dialect.sql", dialect.macros()),
    ]
}

/// The native functions, by macro name.
pub(crate) fn native_macros(dialect: &dyn Dialect) -> impl Iterator<Item = (String, Value)> {
    let natives: [(&str, Native); 10] = [
        ("json_field", json::field),
        ("incremental_window", super::span::incremental_window),
        (
            "register_upstream_external_models",
            external::register_upstream,
        ),
        ("default__create_table_as", create::table),
        ("default__create_view_as", create::view),
        ("is_incremental", incremental::is_incremental),
        ("should_full_refresh", incremental::should_full_refresh),
        ("get_insert_into_sql", incremental::insert),
        (
            "default__get_delete_insert_merge_sql",
            incremental::delete_insert,
        ),
        ("default__get_merge_sql", incremental::merge),
    ];
    let functions = natives.into_iter().chain(ddl::MACROS);
    let has_external = dialect.capabilities().external;
    let materializations = NATIVE_MATERIALIZATIONS
        .into_iter()
        .filter(move |(name, _)| has_external || *name != "external")
        .map(|(name, kind)| {
            (
                format!("materialization_{name}_default"),
                materialization::native(name, kind),
            )
        });
    functions
        .map(|(name, native)| {
            let noted = move |state: &mut State, arguments: Arguments| {
                template::note_native_call(state, name);
                native(state, arguments)
            };
            (name.to_owned(), template::function(name, noted))
        })
        .chain(adapter::default_macros())
        .chain(materializations)
}
