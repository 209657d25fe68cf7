//! `deps`, against a hub on loopback and git repositories on disk.

mod archives;
mod git;
mod hub;
mod local;
mod server;

use std::cell::RefCell;
use std::fs;
use std::ops::Deref;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value, json};
use tar::{Builder, EntryType, Header};
use weirline::{DepsOptions, DepsResult, Error, Project};

use crate::sandbox::Sandbox;
use server::{Answer, Server};

/// A project with no usable profile, and a hub of its own.
struct Shop {
    sandbox: Sandbox,
    server: Server,
    listings: RefCell<Map<String, Value>>,
}

impl Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Shop {
    fn new() -> Self {
        Self {
            sandbox: Sandbox::new(&[("profiles.yml", "not: [a profile")]),
            server: Server::start(),
            listings: RefCell::default(),
        }
    }

    /// Writes packages.yml, with `SERVER` for the server's URL.
    fn list(&self, entries: &[&str]) {
        let lines: String = entries.iter().map(|it| format!("  - {it}\n")).collect();
        let lines = lines.replace("SERVER", &self.server.url);
        self.write("packages.yml", format!("packages:\n{lines}"));
    }

    /// Adds a version to the hub. `fields` are laid over those of its entry there.
    fn publish(&self, package: &str, version: &str, fields: Value) {
        let (owner, name) = package.split_once('/').unwrap();
        let path = format!("/{package}/tar.gz/{version}");
        self.server
            .answer(&path, [Answer::Body(tarball(name, version))]);
        let mut release = json!({
            "id": format!("{package}/{version}"),
            "name": name,
            "version": version,
            "packages": [],
            "require_dbt_version": [],
            "downloads": { "tarball": format!("{}{path}", self.server.url), "format": "tgz" },
        });
        release
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().cloned().unwrap());
        self.amend(package, |listing| {
            (listing["namespace"], listing["name"]) = (owner.into(), name.into());
            listing["versions"][version] = release;
        });
    }

    fn amend(&self, package: &str, change: impl FnOnce(&mut Value)) {
        let mut listings = self.listings.borrow_mut();
        change(listings.entry(package).or_insert(json!({})));
        let index: Vec<_> = listings.keys().collect();
        for (name, document) in [(package, &listings[package]), ("index", &json!(index))] {
            let answer = Answer::Body(document.to_string().into());
            self.server
                .answer(&format!("/api/v1/{name}.json"), [answer]);
        }
    }

    /// Options under which nothing leaves this machine, and nothing of the user's is read.
    fn options(&self) -> DepsOptions {
        let mut env = self.sandbox.options().env;
        env.insert("DBT_PACKAGE_HUB_URL".into(), self.server.url.clone());
        env.insert("no_proxy".into(), "127.0.0.1".into());
        DepsOptions {
            env,
            ..DepsOptions::default()
        }
    }

    fn deps_with(&self, change: impl FnOnce(&mut DepsOptions)) -> Result<DepsResult, Error> {
        let mut options = self.options();
        change(&mut options);
        Project::deps(self.path(), options)
    }

    #[track_caller]
    fn deps(&self) -> DepsResult {
        self.deps_with(|_| {})
            .unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    fn assert_refused(&self, expected: &str) -> Error {
        let error = self.deps_with(|_| {}).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        error
    }

    /// Everything in dbt_packages, with the text of its VERSION file.
    fn installed(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path().join("dbt_packages"))
            .into_iter()
            .flatten();
        let describe = |entry: fs::DirEntry| {
            let version = fs::read_to_string(entry.path().join("VERSION")).unwrap_or_default();
            format!("{} {version}", entry.file_name().display())
                .trim()
                .to_owned()
        };
        let mut all: Vec<String> = entries.flatten().map(describe).collect();
        all.sort();
        all
    }
}

fn tarball(name: &str, version: &str) -> Vec<u8> {
    archive(&[
        (EntryType::XGlobalHeader, "pax_global_header", ""),
        (
            EntryType::Regular,
            "top/dbt_project.yml",
            &format!("name: {name}"),
        ),
        (EntryType::Regular, "top/VERSION", version),
    ])
}

/// Each entry is a kind, a path, and a file's text or a link's target. Nothing is checked.
fn archive(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for &(kind, path, text) in entries {
        let mut header = Header::new_old();
        let (target, data) = if kind.is_file() {
            ("", text)
        } else {
            (text, "")
        };
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(kind);
        header.set_size(data.len() as u64);
        header.set_cksum();
        builder.append(&header, data.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}
