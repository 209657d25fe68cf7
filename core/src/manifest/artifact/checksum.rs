//! The checksums by which dbt's `state:modified` tells whether a file or a contract changed.

use std::fmt::Write;
use std::io::Read;

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::manifest::{Constraint, Kind, Node};
use crate::template::{self, Value};

/// dbt identifies a larger seed by its path alone.
const LARGEST_HASHED_SEED: u64 = 1024 * 1024;

#[derive(Serialize)]
pub(super) struct Checksum {
    name: &'static str,
    checksum: String,
}

impl Checksum {
    pub(super) fn of(node: &Node) -> Self {
        match node.kind {
            Kind::Model
            | Kind::SingularTest
            | Kind::Operation
            | Kind::Analysis
            | Kind::Snapshot
            | Kind::RunHook { .. } => Self::of_text(&node.origin.text),
            Kind::Seed => match small_seed(node) {
                Some(text) => Self::of_text(&text),
                None => Self {
                    name: "path",
                    checksum: node.origin.file().to_owned(),
                },
            },
            _ => Self {
                name: "none",
                checksum: String::new(),
            },
        }
    }

    fn of_text(text: &str) -> Self {
        Self {
            name: "sha256",
            checksum: hex::encode(Sha256::digest(text.trim())),
        }
    }
}

/// A seed that cannot be read is reported when it is loaded, and does not stop the manifest.
fn small_seed(node: &Node) -> Option<String> {
    let mut file = std::fs::File::open(node.origin.package.folder.join(node.origin.file())).ok()?;
    if file.metadata().ok()?.len() > LARGEST_HASHED_SEED {
        return None;
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// dbt hashes Python's spelling of the columns and constraints of an enforced contract.
pub(super) fn of_contract(node: &Node) -> Option<String> {
    let properties = node.properties.as_ref();
    let properties = properties.filter(|_| node.config.enforces_contract())?;
    let mut columns = Vec::from_iter(&properties.columns);
    columns.sort_by_key(|column| &column.name);
    let mut text = String::new();
    for column in columns {
        let data_type = column.data_type.as_deref().unwrap_or("None");
        let constraints = spelt(&column.constraints, Level::Column);
        let _ = write!(text, "|{}{data_type}{constraints}", column.name);
    }
    if let Some(kind @ ("table" | "incremental")) = node.config.text("materialized") {
        text.extend([kind, &spelt(&properties.constraints, Level::Model)]);
    }
    Some(hex::encode(Sha256::digest(text)))
}

#[derive(Clone, Copy)]
enum Level {
    Column,
    Model,
}

fn spelt(constraints: &[Constraint], level: Level) -> String {
    let one = |constraint: &Constraint| {
        let mut record = super::columns::constraint(constraint);
        let class = match level {
            Level::Column => "ColumnLevelConstraint",
            Level::Model => {
                record["columns"] = json!(constraint.columns);
                "ModelLevelConstraint"
            }
        };
        let fields = record.as_object().into_iter().flatten();
        let fields = fields.map(|(key, value)| (key, template::from_json(value)));
        let field = |(key, value): (&String, Value)| match key.as_str() {
            "type" => format!("type=<ConstraintType.{value}: '{value}'>"),
            _ => format!("{key}={}", template::repr(&value)),
        };
        format!("{class}({})", Vec::from_iter(fields.map(field)).join(", "))
    };
    format!(
        "[{}]",
        Vec::from_iter(constraints.iter().map(one)).join(", ")
    )
}
