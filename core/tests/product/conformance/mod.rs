//! What must hold on every warehouse.

mod base_events;
mod cancelling;
mod connections;
mod contracts;
mod cross_database;
mod diff;
mod incremental;
mod microbatch;
mod own_code;
pub mod portable;
mod production;
mod queries;
mod relations;
mod seeds;
mod snapshots;
mod unit_tests;
pub mod upkeep;
pub mod warehouse;

/// Makes each `fn(Warehouse)` a test on DuckDB, on PostgreSQL, and on the warehouses that follow its
/// name. One is left out where the test needs a transaction, an index or SQL that it lacks, where its
/// emulator is wrong, or where the test would take it too long. `slow_trino` runs only when asked for.
///
/// Those that need a server are in a module `service`, by which `make test` leaves them out and
/// `make test-services` finds them.
macro_rules! on_duckdb_and_postgres {
    ($($test:ident $(+ $other:ident)*),+ $(,)?) => {
        $(mod $test {
            $crate::conformance::on_one!(duckdb, super::$test);
            mod service {
                $crate::conformance::on_one!(postgres, super::super::$test);
                $($crate::conformance::on_one!($other, super::super::$test);)*
            }
        })+
    };
}

macro_rules! on_every_warehouse {
    ($($test:ident),+ $(,)?) => {
        $crate::conformance::on_duckdb_and_postgres!($($test + trino + bigquery + snowflake),+);
    };
}

macro_rules! on_one {
    (slow_trino, $test:path) => {
        #[test]
        #[ignore = "too slow for every change: `make test-slow` runs it"]
        fn trino() {
            $test($crate::conformance::warehouse::Warehouse::Trino);
        }
    };
    ($warehouse:ident, $test:path) => {
        #[test]
        fn $warehouse() {
            $test($crate::conformance::warehouse::Warehouse::named(
                stringify!($warehouse),
            ));
        }
    };
}

pub(crate) use {on_duckdb_and_postgres, on_every_warehouse, on_one};
