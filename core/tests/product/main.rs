//! Tests of the public API and the command, against real databases.

mod bad_input;
mod catalog;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod conformance;
mod context;
#[cfg(feature = "deps")]
mod deps;
mod embedding;
mod external;
mod freshness;
mod fuzzing;
mod hooks;
#[cfg(feature = "cloud")]
mod http_warehouses;
mod impact;
mod layers;
mod lineage;
mod loading;
mod loopback;
mod manifest;
mod offline_dialects;
mod online;
mod operating;
mod operations;
mod overrides;
mod own_materializations;
mod python_models;
mod reloading;
mod running;
mod sandbox;
mod secrets;
mod selection;
mod service;
mod slips;
mod state;
