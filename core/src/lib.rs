//! An embeddable engine that runs dbt projects unchanged.
//!
//! ```text
//! files ──parse──▶ manifest ──select──▶ nodes ──plan──▶ steps ──compile──▶ SQL ──run──▶ tables
//! ```
//!
//! A host opens a [`Project`] once, keeps it in memory, and calls it from any thread.
//!
//! ```
//! use weirline::{CompileOptions, OpenOptions, Project, RunOptions};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path().join("analytics");
//! Project::init(&folder)?;
//! let project = Project::open(&folder, OpenOptions::default())?;
//!
//! let result = project.build(RunOptions::default())?;
//! assert!(result.success);
//!
//! let draft = [("models/draft.sql".to_owned(), "select {{ 6 * 7 }}".to_owned())];
//! let options = CompileOptions { select: "draft".into(), files: draft.into(), ..Default::default() };
//! assert_eq!(project.compile(options)?[0].sql, "select 42");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The layers, from the bottom up. Each uses only those before it.

mod diagnostic;

mod host;

#[cfg(any(
    feature = "alerts",
    feature = "cloud",
    feature = "deps",
    feature = "mongodb"
))]
mod web;

mod yaml;

mod template;

mod sql;

pub mod warehouse;

mod diff;

mod seed;

mod manifest;

mod graph;

mod context;

mod deps;

mod parse;

mod compile;

mod lineage;

mod state;

mod plan;

mod run;

mod verify;

mod freshness;

mod compat;

mod scaffold;

mod impact;

mod check;

mod history;

mod schedule;

mod monitor;

mod alert;

#[cfg(feature = "alerts")]
mod openlineage;

mod prune;

mod advise;

mod online;

mod ship;

mod catalog;

mod project;

#[cfg(feature = "cli")]
pub mod cli;

pub use advise::{Advice, AdviceKind};
pub use alert::{Alert, AlertState, Channel, Channels, IncidentKind, Incidents, Undelivered};
pub use catalog::{SearchHit, SearchKind};
pub use check::{CheckFinding, CheckFormat, CheckResult, CheckSeverity};
pub use compat::{CompatResult, Finding, FindingKind};
pub use context::{ArrowTable, PythonInput, PythonModel, PythonRunner};
pub use context::{LogLevel, WarningNames};
pub use deps::InstalledPackage;
pub use diagnostic::{Code, Diagnostic, Error, MacroFrame, Result};
pub use diff::{Diff, DiffColumn, DiffKind, DiffRow, DiffSide};
pub use freshness::{FreshnessResult, SourceAge};
pub use graph::IndirectSelection;
pub use history::{Landing, PastResult, PastRun, Punctuality, RunStatus};
pub use impact::{BrokenRead, ChangeKind, DataDiff, ImpactResult, ImpactedNode};
pub use lineage::{LineageEntry, LineageLink, LineageResult, Usage};
pub use manifest::{AlertSeverity, ResourceType};
pub use monitor::{
    ColumnProfile, MonitorPoint, MonitorResult, PointMark, PointVerdict, TableProfile,
};
pub use online::{
    Condition, EntityPage, Feed, MetricBackend, MetricStore, MetricValue, Metrics, Test,
};
pub use plan::batches::{Batch, BatchResults};
pub use plan::{Action, Cause, Decision};
pub use project::*;
pub use prune::{Prunable, PruneAction, PruneReason};
pub use run::{Event, NodeResult, ParentOrigin, PlannedNode, PlannedParent, RunResult, Status};
pub use schedule::{AirflowDag, AirflowTask, RunTask, TaskGrouping};
pub use ship::{Enricher, Enrichers, ShipResult};
pub use verify::{Verdict, VerifiedModel, VerifyResult};

/// The manual's examples must compile.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;
