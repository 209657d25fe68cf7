//! Unpacks a .tar.gz, which can neither write outside its folder nor fill the disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::{Archive, Entry, EntryType};

use super::Failure;
use crate::deps::folder::symlink;
use crate::deps::requirement::leads_down;
use crate::diagnostic::Code;
use crate::warehouse::Stop;

const MAX_BYTES: u64 = 512 << 20;
const MAX_ENTRIES: usize = 100_000;

pub(super) struct Unpacked {
    /// The folder that holds dbt_project.yml.
    pub(super) package: PathBuf,
    /// The links that led out of it, or nowhere.
    pub(super) left_out: Vec<String>,
}

pub(super) fn unpack(bytes: &[u8], folder: &Path, stop: &Stop) -> Result<Unpacked, Failure> {
    let mut unpacking = Unpacking {
        folder,
        room: MAX_BYTES,
        links: Vec::new(),
    };
    // Names and padding are read too, and no header announces their size.
    let mut stream = MultiGzDecoder::new(bytes).take(MAX_BYTES);
    let outcome = unpacking.entries(&mut stream, stop);
    if stream.limit() == 0 {
        return Err(too_large());
    }
    outcome?;
    let package = package_in(folder)?;
    let left_out = unpacking.link(&package)?;
    Ok(Unpacked { package, left_out })
}

struct Unpacking<'a> {
    folder: &'a Path,
    room: u64,
    /// Each with its target. They are made last, so that nothing is written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Unpacking<'_> {
    fn entries(&mut self, stream: &mut impl Read, stop: &Stop) -> Result<(), Failure> {
        for (count, entry) in Archive::new(&mut *stream)
            .entries()
            .map_err(damaged)?
            .enumerate()
        {
            stop.check()?;
            if count == MAX_ENTRIES {
                return Err(too_large());
            }
            self.entry(entry.map_err(damaged)?)?;
        }
        // The checksum comes after the last entry.
        io::copy(stream, &mut io::sink()).map(drop).map_err(damaged)
    }

    fn entry(&mut self, mut entry: Entry<'_, impl Read>) -> Result<(), Failure> {
        let kind = entry.header().entry_type();
        if kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        let name = entry.path().map_err(damaged)?.into_owned();
        let target = entry
            .link_name()
            .map_err(damaged)?
            .unwrap_or_default()
            .into_owned();
        if !leads_down(&name) || (kind == EntryType::Link && !leads_down(&target)) {
            return Err(refused(&name, "leads outside its folder"));
        }
        let path = self.folder.join(&name);
        let unwritten = |cause| refused(&name, &format!("cannot be written: {cause}"));
        fs::create_dir_all(path.parent().unwrap_or(self.folder)).map_err(unwritten)?;
        match kind {
            EntryType::Directory => fs::create_dir_all(path).map_err(unwritten)?,
            EntryType::Regular | EntryType::Continuous => {
                self.spend(entry.size())?;
                let mut file = File::create(path).map_err(unwritten)?;
                io::copy(&mut entry, &mut file).map_err(damaged)?;
            }
            EntryType::Link => {
                let original = self.folder.join(target);
                self.spend(fs::metadata(&original).map_err(unwritten)?.len())?;
                fs::hard_link(original, path).map_err(unwritten)?;
            }
            EntryType::Symlink => self.links.push((name, target)),
            _ => return Err(refused(&name, "is not a file, a folder or a link")),
        }
        Ok(())
    }

    fn spend(&mut self, bytes: u64) -> Result<(), Failure> {
        self.room = self.room.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    /// Makes the links that lead to a file of the package, and names the others. Published
    /// packages hold stray links to their authors' folders, so those are no reason to refuse one.
    fn link(&self, package: &Path) -> Result<Vec<String>, Failure> {
        let mut left_out = Vec::new();
        for (name, target) in &self.links {
            let path = self.folder.join(name);
            if path.symlink_metadata().is_ok() {
                return Err(refused(
                    name,
                    "is a link, and other entries would be written through it",
                ));
            }
            if stays_inside(&path, target, package) {
                symlink(target, &path).map_err(|cause| refused(name, &cause.to_string()))?;
            } else {
                left_out.push(name.display().to_string());
            }
        }
        Ok(left_out)
    }
}

/// A `..` after a name could climb from wherever another link leads, so those may only come first.
fn stays_inside(link: &Path, target: &Path, package: &Path) -> bool {
    let is_up = |part: &Component| *part == Component::ParentDir;
    let ups = target.components().take_while(is_up).count();
    let rest: PathBuf = target.components().skip(ups).collect();
    let start = link.ancestors().nth(ups + 1);
    leads_down(&rest) && start.is_some_and(|it| it.starts_with(package) && it.join(rest).exists())
}

/// The top of the archive, or the one folder in it.
fn package_in(folder: &Path) -> Result<PathBuf, Failure> {
    let is_package = |path: &Path| path.join("dbt_project.yml").is_file();
    if is_package(folder) {
        return Ok(folder.to_owned());
    }
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut packages = entries
        .map(|entry| entry.path())
        .filter(|it| is_package(it));
    match (packages.next(), packages.next()) {
        (Some(only), None) => Ok(only),
        _ => {
            let reason = "the archive must hold one folder with a dbt_project.yml";
            Err(Failure::refusal(Code::Package, reason.to_owned()))
        }
    }
}

fn damaged(cause: io::Error) -> Failure {
    Failure::passing(format!("it does not unpack as a .tar.gz: {cause}"))
}

fn refused(name: &Path, reason: &str) -> Failure {
    let reason = format!("the archive's entry '{}' {reason}", name.display());
    Failure::refusal(Code::Package, reason)
}

fn too_large() -> Failure {
    let megabytes = MAX_BYTES >> 20;
    let reason = format!("it unpacks to more than {megabytes} MB or {MAX_ENTRIES} files");
    Failure::refusal(Code::LimitExceeded, reason)
}
