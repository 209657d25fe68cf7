//! dbt's JSON artifacts.
