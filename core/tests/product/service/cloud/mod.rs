//! The warehouses that have no transactions.

mod kills;
mod relay;
mod statements;
mod trino;
