//! The checksums by which dbt's `state:modified` tells whether a file changed.

use std::fmt::Write;
use std::io::Read;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::manifest::{Kind, Node};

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
            checksum: hex(&Sha256::digest(text.trim())),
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

pub(super) fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        let _ = write!(text, "{byte:02x}");
    }
    text
}
