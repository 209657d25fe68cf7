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
mod production;
mod queries;
mod relations;
mod seeds;
mod snapshots;
mod unit_tests;
mod upkeep;
pub mod warehouse;

/// Makes each `fn(Warehouse)` a test for each warehouse. Those that need a server are in a module
/// `service`, by which `make test` leaves them out and `make test-services` finds them.
macro_rules! on_every_warehouse {
    ($($test:ident),+ $(,)?) => {
        mod duckdb {
            $(#[test]
            fn $test() {
                super::$test($crate::conformance::warehouse::Warehouse::DuckDb);
            })+
        }

        mod service {
            mod postgres {
                $(#[test]
                fn $test() {
                    super::super::$test($crate::conformance::warehouse::Warehouse::Postgres);
                })+
            }
        }
    };
}
pub(crate) use on_every_warehouse;
