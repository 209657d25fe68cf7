//! Finds a project's files, and reads those that have changed.

use std::fs::{self, DirEntry, Metadata};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::Replaced;
use super::disk::{Overlay, decode};
use super::project_file::{Folder, ProjectFile};
use super::setup::Setup;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host;
use crate::manifest::{Language, Origin, ResourceType};

/// The coarsest clock that a file system stamps with. A file written this close to a scan could be
/// written again under the same stamp, so the next scan reads it whatever its stamp says.
const STAMP_RESOLUTION: Duration = Duration::from_secs(2);

/// The most that is read of one template or YAML file.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// What a file is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Model,
    Seed,
    SingularTest,
    Snapshots,
    Analysis,
    /// The dbt_project.yml of a project that has `on-run-start` or `on-run-end`.
    RunHooks,
    Fixture,
    Macros,
    Properties,
    Docs,
}

impl Role {
    /// The type of the nodes that such a file holds.
    pub(super) fn defines(self) -> Option<ResourceType> {
        match self {
            Self::Model => Some(ResourceType::Model),
            Self::Seed => Some(ResourceType::Seed),
            Self::SingularTest => Some(ResourceType::Test),
            Self::Snapshots => Some(ResourceType::Snapshot),
            Self::Analysis => Some(ResourceType::Analysis),
            Self::RunHooks => Some(ResourceType::Operation),
            Self::Fixture | Self::Macros | Self::Properties | Self::Docs => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct File {
    pub(super) origin: Origin,
    pub(super) role: Role,
    /// Where `relative` starts in the path.
    folder_length: usize,
}

impl File {
    fn new(
        project: &ProjectFile,
        (path, folder_length): (&str, usize),
        role: Role,
        text: Arc<str>,
    ) -> Self {
        let origin = Origin {
            package: Arc::clone(&project.package),
            path: path.into(),
            text,
            line: 1,
        };
        Self {
            origin,
            role,
            folder_length,
        }
    }

    /// From the folder of models, seeds or tests in which it was found.
    pub(super) fn relative(&self) -> &str {
        &self.origin.path[self.folder_length..]
    }

    /// The file's name without its ending.
    pub(super) fn stem(&self) -> &str {
        let name = self.relative().rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    pub(super) fn language(&self) -> Language {
        match self.origin.path.rsplit_once('.') {
            Some((_, ending)) if ending.eq_ignore_ascii_case("py") => Language::Python,
            _ => Language::Sql,
        }
    }

    /// Equal for two files only if nothing about them differs, as long as both are alive.
    pub(super) fn identity(self: &Arc<Self>) -> usize {
        Arc::as_ptr(self) as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    length: u64,
    modified: SystemTime,
    /// The inode and the time of its last change, which tools that restore `modified` cannot set.
    inode: (u64, i64, i64),
}

impl Stamp {
    /// `None` if it cannot be trusted to change with the file.
    fn of(metadata: &Metadata, scanned_at: SystemTime) -> Option<Self> {
        let modified = metadata
            .modified()
            .ok()
            .filter(|at| *at + STAMP_RESOLUTION < scanned_at)?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = (0, 0, 0);
        Some(Self {
            length: metadata.len(),
            modified,
            inode,
        })
    }
}

type Stamped = (Arc<File>, Option<Stamp>);

/// Every file of a project and its packages, sorted by path.
#[derive(Clone, Default)]
pub(super) struct Snapshot {
    files: Vec<Stamped>,
    pub(super) errors: Vec<Diagnostic>,
}

impl Snapshot {
    pub(super) fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.iter().map(|(file, _)| file)
    }

    /// Each file whose text has changed, as it was and as it is. `None` if more has changed than texts.
    pub(super) fn edits_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> Option<Vec<(&'a Arc<File>, &'a Arc<File>)>> {
        let pairs = earlier.files().zip(self.files());
        let edits = Vec::from_iter(pairs.filter(|(old, new)| !Arc::ptr_eq(old, new)));
        let is_in_place = |(old, new): &(&Arc<File>, &Arc<File>)| {
            (&old.origin.path, old.role, old.folder_length)
                == (&new.origin.path, new.role, new.folder_length)
        };
        (self.files.len() == earlier.files.len() && edits.iter().all(is_in_place)).then_some(edits)
    }

    pub(super) fn scan(setup: &Setup, previous: Option<&Self>) -> Self {
        let known = previous.iter().flat_map(|snapshot| &snapshot.files);
        let known: HashMap<&str, &Stamped> =
            known.map(|entry| (&*entry.0.origin.path, entry)).collect();
        let scanned_at = host::wall_clock()
            .try_into()
            .unwrap_or(SystemTime::UNIX_EPOCH);
        let folders: Vec<_> = setup.folders().collect();
        let found: Vec<Result<Stamped>> = folders
            .par_iter()
            .flat_map_iter(|&(project, folder, prefix)| {
                let ignored = ignore_rules(project);
                let start = [&project.package.prefix, prefix]
                    .map(String::as_str)
                    .concat();
                let walk = Walk {
                    project,
                    folder,
                    ignored,
                    known: &known,
                    scanned_at,
                    folder_length: start.len(),
                };
                walk.folder(&project.package.folder.join(prefix), &start)
            })
            .collect();
        let mut snapshot = Self::default();
        let with_hooks = setup.projects().filter(|project| !project.hooks.is_empty());
        snapshot
            .files
            .extend(with_hooks.map(|project| (run_hooks(project, &known), None)));
        for result in found {
            match result {
                Ok(file) => snapshot.files.push(file),
                Err(error) => snapshot.errors.extend(error),
            }
        }
        snapshot.sort();
        snapshot
    }

    pub(super) fn with_overlay(mut self, setup: &Setup, overlay: &Overlay) -> Result<Self> {
        for (path, text) in overlay {
            let file = Arc::new(unsaved(setup, path, text)?);
            match self
                .files
                .binary_search_by(|(other, _)| (*other.origin.path).cmp(path))
            {
                Ok(position) if self.files[position].0.origin.text == *text => {}
                Ok(position) => self.files[position] = (file, None),
                Err(position) => self.files.insert(position, (file, None)),
            }
        }
        Ok(self)
    }

    pub(super) fn with_replaced(mut self, setup: &Setup, replaced: &Replaced) -> Self {
        if replaced.is_empty() {
            return self;
        }
        let is_replaced = |(file, _): &mut Stamped| {
            file.role != Role::RunHooks && replaced.contains_key(&*file.origin.path)
        };
        let on_disk = self.files.extract_if(.., is_replaced);
        let on_disk: HashMap<_, _> = on_disk
            .map(|(it, _)| (it.origin.path.clone(), it))
            .collect();
        for (project, folder, prefix) in setup.folders() {
            let start = [project.package.prefix.as_str(), prefix].concat();
            let ignored = ignore_rules(project);
            for (path, bytes) in replaced {
                let role = (path.strip_prefix(&start)).and_then(|it| role(project, folder, it));
                let role = role.filter(|_| !is_skipped(project, &ignored, path));
                let Some((role, bytes)) = role.zip(bytes.as_ref()) else {
                    continue;
                };
                let text = match decode(bytes, path) {
                    Ok(text) => text,
                    Err(_) if role == Role::Seed => String::from_utf8_lossy(bytes).into(),
                    Err(error) => {
                        self.errors.extend(error);
                        continue;
                    }
                };
                let file = File::new(project, (path, start.len()), role, text);
                let is_same = |it: &&Arc<File>| (&it.origin, it.role) == (&file.origin, role);
                let known = on_disk.get(path.as_str()).filter(is_same).cloned();
                self.files
                    .push((known.unwrap_or_else(|| file.into()), None));
            }
        }
        self.sort();
        self
    }

    fn sort(&mut self) {
        self.files
            .par_sort_by(|(a, _), (b, _)| a.origin.path.cmp(&b.origin.path));
        // One folder may be listed for several purposes.
        self.files
            .dedup_by(|(a, _), (b, _)| a.origin.path == b.origin.path && a.role == b.role);
    }
}

fn is_skipped(project: &ProjectFile, ignored: &Gitignore, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let in_package = path[project.package.prefix.len()..].trim_start_matches('/');
    let is_ignored = || (ignored.matched_path_or_any_parents(in_package, false)).is_ignore();
    name.starts_with(['.', '#', '~']) || (!ignored.is_empty() && is_ignored())
}

fn run_hooks(project: &ProjectFile, known: &HashMap<&str, &Stamped>) -> Arc<File> {
    match known.get(&*project.origin.path) {
        Some((file, _)) if file.role == Role::RunHooks && file.origin == project.origin => {
            Arc::clone(file)
        }
        _ => Arc::new(File {
            origin: project.origin.clone(),
            role: Role::RunHooks,
            folder_length: project.package.prefix.len(),
        }),
    }
}

impl Setup {
    /// Whether a file at this path would define nodes by its SQL.
    pub(crate) fn holds_queries(&self, path: &str) -> bool {
        let is_query = |file: File| {
            matches!(
                file.role,
                Role::Model | Role::Snapshots | Role::Analysis | Role::SingularTest
            )
        };
        path.ends_with(".sql") && unsaved(self, path, &"".into()).is_ok_and(is_query)
    }
}

fn unsaved(setup: &Setup, path: &str, text: &Arc<str>) -> Result<File> {
    let found = setup.folders().find_map(|(project, folder, prefix)| {
        let relative = path
            .strip_prefix(&project.package.prefix)?
            .strip_prefix(prefix)?;
        let role = role(project, folder, relative).filter(|role| *role != Role::Seed)?;
        let place = (path, path.len() - relative.len());
        Some(File::new(project, place, role, Arc::clone(text)))
    });
    found.ok_or_else(|| {
        let problem = Diagnostic::new(Code::InvalidOption, format!("the project would not read a file at '{path}'"));
        problem.with_hint("give the path of a .sql, .yml or .md file from the project's folder, such as models/draft.sql").into()
    })
}

fn role(project: &ProjectFile, folder: Folder, relative: &str) -> Option<Role> {
    let (_, ending) = relative.rsplit_once('.')?;
    let is = |wanted: &str| ending.eq_ignore_ascii_case(wanted);
    match folder {
        _ if is("md") && (folder == Folder::Docs || !project.lists_docs_paths) => Some(Role::Docs),
        Folder::Docs => None,
        _ if is("yml") || is("yaml") => Some(Role::Properties),
        Folder::Seeds => is("csv").then_some(Role::Seed),
        Folder::Models if is("py") => Some(Role::Model),
        Folder::Tests if relative.starts_with("fixtures/") => {
            (is("csv") || is("sql")).then_some(Role::Fixture)
        }
        _ if !is("sql") => None,
        Folder::Models => Some(Role::Model),
        Folder::Macros => Some(Role::Macros),
        Folder::Tests if relative.starts_with("generic/") => Some(Role::Macros),
        Folder::Tests => Some(Role::SingularTest),
        Folder::Snapshots => Some(Role::Snapshots),
        Folder::Analyses => Some(Role::Analysis),
    }
}

fn ignore_rules(project: &ProjectFile) -> Gitignore {
    let mut rules = GitignoreBuilder::new("");
    for line in project.ignored.iter().flat_map(|text| text.lines()) {
        // As in git, a pattern that cannot be read matches nothing.
        let _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

struct Walk<'a> {
    project: &'a ProjectFile,
    folder: Folder,
    folder_length: usize,
    ignored: Gitignore,
    known: &'a HashMap<&'a str, &'a Stamped>,
    scanned_at: SystemTime,
}

impl Walk<'_> {
    fn folder(&self, folder: &Path, prefix: &str) -> Vec<Result<Stamped>> {
        let entries =
            match fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>) {
                Ok(entries) => entries,
                Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Vec::new(),
                Err(cause) => return vec![Err(Error::io("list", folder, &cause))],
            };
        // Links to folders are not followed, as in dbt.
        let (folders, files): (Vec<_>, Vec<_>) = entries
            .iter()
            .partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let below = folders.par_iter().flat_map_iter(|entry| {
            self.folder(
                &entry.path(),
                &[prefix, &entry.file_name().to_string_lossy(), "/"].concat(),
            )
        });
        let own = files
            .par_iter()
            .with_min_len(64)
            .filter_map(|entry| self.file(entry, prefix));
        own.chain(below).collect()
    }

    fn file(&self, entry: &DirEntry, prefix: &str) -> Option<Result<Stamped>> {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let path = [prefix, &name].concat();
        let role = role(self.project, self.folder, &path[self.folder_length..])?;
        if is_skipped(self.project, &self.ignored, &path) {
            return None;
        }
        Some(self.read(entry, &path, role))
    }

    fn read(&self, entry: &DirEntry, path: &str, role: Role) -> Result<Stamped> {
        let failed = |cause| Error::io("read", Path::new(path), &cause);
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        let metadata = if is_link {
            fs::metadata(entry.path())
        } else {
            entry.metadata()
        }
        .map_err(failed)?;
        let stamp = Stamp::of(&metadata, self.scanned_at);
        let fits = |(file, _): &&&Stamped| {
            file.role == role
                && file.folder_length == self.folder_length
                && file.origin.package == self.project.package
        };
        let known = self.known.get(path).filter(fits);
        if let Some((file, _)) = known.filter(|(_, old)| stamp.is_some() && *old == stamp) {
            return Ok((Arc::clone(file), stamp));
        }
        let text = match role {
            Role::Seed => "".into(),
            _ if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES => {
                return Err(too_large(path));
            }
            _ => decode(&read_bytes(entry, metadata.len()).map_err(failed)?, path)?,
        };
        if let Some((file, _)) = known.filter(|(file, _)| file.origin.text == text) {
            return Ok((Arc::clone(file), stamp));
        }
        let file = File::new(self.project, (path, self.folder_length), role, text);
        Ok((Arc::new(file), stamp))
    }
}

fn read_bytes(entry: &DirEntry, length: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize + 1);
    fs::File::open(entry.path())?
        .take(MAX_FILE_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn too_large(path: &str) -> Error {
    let message = format!(
        "this is not a plain file of at most {} MB",
        MAX_FILE_BYTES >> 20
    );
    Diagnostic::new(Code::LimitExceeded, message)
        .in_file(path)
        .with_hint("list it in .dbtignore")
        .into()
}
