//! Writes a starter project.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::{ChangedPaths, Project};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host;
use crate::manifest::BUILT_IN;

const FILES: [(&str, &str); 7] = [
    ("dbt_project.yml", include_str!("starter/dbt_project.yml")),
    ("profiles.yml", include_str!("starter/profiles.yml")),
    (
        "seeds/raw_orders.csv",
        include_str!("starter/seeds/raw_orders.csv"),
    ),
    (
        "models/orders.sql",
        include_str!("starter/models/orders.sql"),
    ),
    (
        "models/daily_revenue.sql",
        include_str!("starter/models/daily_revenue.sql"),
    ),
    (
        "models/properties.yml",
        include_str!("starter/models/properties.yml"),
    ),
    (".gitignore", include_str!("starter/gitignore")),
];

impl Project {
    /// Writes a small project that builds on DuckDB as it is, named for `folder`.
    ///
    /// It overwrites nothing. A `.gitignore` that is already there stays; if any other of its files
    /// exists, it fails and writes none.
    pub fn init(folder: impl AsRef<Path>) -> Result<ChangedPaths> {
        let folder = host::absolute(folder.as_ref())?;
        let exists = |path: &str| folder.join(path).symlink_metadata().is_ok();
        let (present, missing): (Vec<_>, Vec<_>) =
            FILES.into_iter().partition(|(path, _)| exists(path));
        if let Some((path, _)) = present.iter().find(|(path, _)| *path != ".gitignore") {
            let message = format!("{} already exists", folder.join(path).display());
            let hint = "start the project in a new or empty folder";
            return Err(Diagnostic::new(Code::InvalidOption, message)
                .with_hint(hint)
                .into());
        }
        let name = project_name(&folder);
        for (path, text) in &missing {
            let path = folder.join(path);
            create(&path, &text.replace("PROJECT_NAME", &name))
                .map_err(|cause| Error::io("write", &path, &cause))?;
        }
        let paths = missing.iter().map(|&(path, _)| path.to_owned()).collect();
        Ok(ChangedPaths { folder, paths })
    }
}

/// The folder's name as an identifier, since templates reach a project's macros through it.
fn project_name(folder: &Path) -> String {
    let folder = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric());
    let mut words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let starts_with_letter = words
        .first()
        .is_some_and(|word| word.starts_with(char::is_alphabetic));
    if !starts_with_letter || words == [BUILT_IN] {
        words.insert(0, "project");
    }
    words.join("_")
}

pub(super) fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}
