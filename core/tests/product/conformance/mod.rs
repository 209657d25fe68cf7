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

/// Makes each `fn(Warehouse)` a test for each of some warehouses. Those that need a server are in a
/// module `service`, by which `make test` leaves them out and `make test-services` finds them.
macro_rules! on_warehouses {
    ($tests:tt $(, $module:ident $warehouse:ident $own:tt)+) => {
        $crate::conformance::on_warehouses!(@one duckdb DuckDb (super) $tests);
        mod service {
            $($crate::conformance::on_warehouses!(@one $module $warehouse (super::super) $own);)+
        }
    };
    (@one $module:ident $warehouse:ident ($($parent:tt)+) [$($test:ident),+]) => {
        mod $module {
            use $($parent)+ as tests;
            $(#[test]
            fn $test() {
                tests::$test($crate::conformance::warehouse::Warehouse::$warehouse);
            })+
        }
    };
}

macro_rules! on_every_warehouse {
    ($($test:ident),+ $(,)?) => {
        $crate::conformance::on_warehouses!(
            [$($test),+],
            postgres Postgres [$($test),+],
            trino Trino [$($test),+],
            bigquery BigQuery [$($test),+],
            snowflake Snowflake [$($test),+]
        );
    };
}

/// For tests that are too slow for Trino, whose own SQL is not portable, or that need a transaction.
/// Those that Snowflake's emulator can take also show the engine without transactions.
macro_rules! on_duckdb_and_postgres {
    ($($test:ident),+ $(,)?) => {
        $crate::conformance::on_warehouses!([$($test),+], postgres Postgres [$($test),+]);
    };
    ($($test:ident,)* [and_snowflake] $($more:ident),+ $(,)?) => {
        $crate::conformance::on_warehouses!(
            [$($test,)* $($more),+],
            postgres Postgres [$($test,)* $($more),+],
            snowflake Snowflake [$($more),+]
        );
    };
}

pub(crate) use {on_duckdb_and_postgres, on_every_warehouse, on_warehouses};
