//! What must be known before any model is read: the project files, the profile and the vars.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value as Json;

use super::disk::Disk;
use super::profile::{Profile, ProfileChoice, Search};
use super::project_file::{self, Folder, ProjectFile};
use super::reader::Reader;
use super::selectors::{self, NamedSelector};
use super::{Problems, Request};
use crate::context::{Base, Foundation, Invocation, VarScopes};
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::host::Host;
use crate::manifest::{Origin, Package, Policy, QueryComment, Settings};
use crate::template::{Engine, Value};
use crate::warehouse::{Drivers, Hosting, Quoting, Site, Warehouse};
use crate::yaml::{self, Yaml};

/// Loads one project, as often as asked.
#[derive(Clone)]
pub(crate) struct Loader {
    pub(crate) folder: PathBuf,
    pub(crate) secrets: Arc<Secrets>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) engine: Arc<Engine>,
    choice: ProfileChoice,
    drivers: Drivers,
    hosting: Hosting,
    /// By profile output. An in-memory database lives here, so that it outlasts reloads.
    warehouses: Arc<Mutex<Vec<Known>>>,
}

type Known = (Settings, Arc<Warehouse>);

pub(crate) struct Setup {
    pub(crate) profile: Profile,
    pub(crate) warehouse: Arc<Warehouse>,
    pub(crate) host: Arc<Host>,
    pub(super) root: ProjectFile,
    pub(super) packages: Vec<ProjectFile>,
    pub(crate) policy: Policy,
    given_vars: Settings,
    selectors: Vec<NamedSelector>,
}

impl PartialEq for Setup {
    fn eq(&self, other: &Self) -> bool {
        (&self.profile, &self.host, &self.given_vars)
            == (&other.profile, &other.host, &other.given_vars)
            && (&self.root, &self.packages) == (&other.root, &other.packages)
            && (&self.selectors, &self.policy) == (&other.selectors, &other.policy)
    }
}

impl Setup {
    pub(crate) fn name(&self) -> &str {
        &self.root.package.name
    }

    pub(crate) fn is_production(&self) -> bool {
        self.profile.target == self.policy.production_target()
    }

    /// `flags` in dbt_project.yml, or else `config` in profiles.yml.
    pub(crate) fn flags(&self) -> &Settings {
        match self.root.flags.is_empty() {
            true => &self.profile.flags,
            false => &self.root.flags,
        }
    }

    /// `None` unless the project writes one of its own.
    pub(crate) fn query_comment(&self) -> Option<&QueryComment> {
        self.root.query_comment.as_ref()
    }

    pub(crate) fn selectors(&self) -> &[NamedSelector] {
        &self.selectors
    }

    /// Where artifacts go, unless the caller says otherwise.
    pub(crate) fn target_path(&self) -> &str {
        self.host
            .var("DBT_TARGET_PATH")
            .or(self.root.target_path.as_deref())
            .unwrap_or("target")
    }

    pub(crate) fn clean_targets(&self) -> Option<&[String]> {
        self.root.clean_targets.as_deref()
    }

    /// The first of `model-paths`, from the project's folder.
    pub(crate) fn model_folder(&self) -> &str {
        let mut folders = self.root.folders.iter();
        let first = folders.find(|(folder, _)| *folder == Folder::Models);
        first.map_or("models", |(_, prefix)| prefix)
    }

    /// The folders that hold the root project's own files.
    pub(crate) fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.root
            .folders
            .iter()
            .map(|(_, prefix)| self.root.package.folder.join(prefix))
    }

    pub(super) fn projects(&self) -> impl Iterator<Item = &ProjectFile> {
        std::iter::once(&self.root).chain(&self.packages)
    }

    pub(super) fn project(&self, package: &Package) -> Option<&ProjectFile> {
        self.projects().find(|it| it.package.name == package.name)
    }

    /// Whether one of dbt's behaviour flags is on. Those that parsing reads are off by default.
    pub(super) fn flag(&self, name: &str) -> bool {
        self.flags().get(name).is_some_and(|value| *value == true)
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = (&ProjectFile, Folder, &String)> {
        self.projects().flat_map(|project| {
            project
                .folders
                .iter()
                .map(move |(folder, prefix)| (project, *folder, prefix))
        })
    }

    pub(super) fn vars(&self) -> VarScopes {
        VarScopes {
            given: self.given_vars.clone(),
            root: self.root.vars.clone(),
            packages: self
                .packages
                .iter()
                .map(|it| (it.package.name.clone(), it.vars.clone()))
                .collect(),
        }
    }

    pub(super) fn quoting(&self) -> Quoting {
        quoting_over(self.warehouse.dialect.default_quoting(), &self.root.quoting)
    }
}

pub(super) fn quoting_over(default: Quoting, settings: &Settings) -> Quoting {
    let set = |key: &str| settings.get(key).and_then(Json::as_bool);
    Quoting {
        database: set("database").unwrap_or(default.database),
        schema: set("schema").unwrap_or(default.schema),
        identifier: set("identifier").unwrap_or(default.identifier),
    }
}

/// What templates see as `target`.
pub(super) fn target_value(profile: &Profile, warehouse: &Warehouse) -> Value {
    let mut fields = warehouse.target_fields.clone();
    let common: [(&str, Json); 7] = [
        ("name", profile.target.as_str().into()),
        ("target_name", profile.target.as_str().into()),
        ("profile_name", profile.name.as_str().into()),
        ("type", warehouse.dialect.name().into()),
        ("threads", profile.threads.into()),
        ("database", warehouse.database.clone().into()),
        ("schema", warehouse.schema.as_str().into()),
    ];
    fields.extend(common.map(|(key, value)| (key.to_owned(), value)));
    Value::from_pairs(
        fields
            .iter()
            .map(|(key, value)| (key.as_str(), crate::template::from_json(value))),
    )
}

impl Loader {
    pub(crate) fn new(
        folder: PathBuf,
        choice: ProfileChoice,
        env: BTreeMap<String, String>,
        (drivers, hosting): (Drivers, Hosting),
    ) -> Self {
        let (engine, secrets, warehouses) =
            (Arc::new(Engine::new()), Arc::default(), Arc::default());
        Self {
            folder,
            secrets,
            env,
            engine,
            choice,
            drivers,
            hosting,
            warehouses,
        }
    }

    /// Loads the same project for another target of its profile.
    pub(crate) fn for_target(&self, target: &str) -> Self {
        let mut loader = self.clone();
        loader.choice.target = Some(target.to_owned());
        // What the host has given is for the project's own target.
        loader.choice.output = None;
        loader.hosting = Hosting::default();
        loader
    }

    /// Like `for_target`, but reads none of the target's credentials.
    pub(super) fn for_production(&self, own: &Setup) -> Self {
        let mut loader = self.for_target(own.policy.production_target());
        loader.choice.connects_as = Some(own.profile.output.clone());
        loader
    }

    /// Lets go of every warehouse, and so of in-memory databases.
    pub(crate) fn close(&self) {
        self.warehouses.lock().clear();
    }

    /// Reads no model, so it works on a project that does not parse.
    pub(crate) fn setup_only(
        &self,
        invocation: &Arc<Invocation>,
        vars: &Settings,
    ) -> Result<Setup> {
        let request = Request {
            invocation,
            vars,
            overlay: &BTreeMap::new(),
            rescan: true,
            previous: None,
        };
        Ok(self
            .setup(
                &mut Disk::new(&self.env),
                &request,
                &mut Problems::default(),
            )?
            .0)
    }

    pub(crate) fn foundation(&self, host: &Arc<Host>, vars: VarScopes) -> Foundation {
        Foundation {
            engine: Arc::clone(&self.engine),
            host: Arc::clone(host),
            secrets: Arc::clone(&self.secrets),
            vars,
            target: None,
            project_name: String::new(),
            docs: Arc::default(),
            patterns: Arc::default(),
        }
    }

    /// Also says whether the files read anything that differs from call to call.
    pub(super) fn setup(
        &self,
        disk: &mut Disk,
        request: &Request<'_>,
        problems: &mut Problems,
    ) -> Result<(Setup, bool)> {
        let (origin, yaml) = self
            .project_document(disk, "")?
            .ok_or_else(|| no_project(&self.folder))?;
        let foundation = self.foundation(
            &disk.host,
            VarScopes {
                given: request.vars.clone(),
                ..VarScopes::default()
            },
        );
        let early = Base::new(&Arc::new(foundation.clone()), request.invocation, "");
        let mut reader = Reader {
            origin: &origin,
            base: Arc::clone(&early),
            code: Code::InvalidProject,
            problems,
        };
        let search = Search {
            choice: &self.choice,
            base: &early,
            project: origin.at_line(yaml.get("profile").map_or(1, |profile| profile.line)),
            project_name: reader.text(&yaml, "name").unwrap_or_default(),
            named_by_project: reader.text(&yaml, "profile"),
        };
        Error::check(problems.errors.clone())?;
        let profile = search.find(disk)?;
        let warehouse = self.warehouse(&profile, &disk.host)?;

        let foundation = Foundation {
            target: Some(target_value(&profile, &warehouse)),
            ..foundation
        };
        let base = Base::new(&Arc::new(foundation), request.invocation, "");
        let root = read_project(disk, &base, (&origin, &yaml), problems)?;
        let packages = self.packages(disk, &base, &root, problems)?;
        let selectors = selectors::read(disk, &base, &root.origin, problems);
        let policy = super::policy::read(disk, &base, &root.origin, problems);
        Error::check(problems.errors.clone())?;
        let setup = Setup {
            profile,
            warehouse,
            host: Arc::clone(&disk.host),
            root,
            packages,
            selectors,
            policy,
            given_vars: request.vars.clone(),
        };
        Ok((setup, early.is_volatile() || base.is_volatile()))
    }

    fn project_document(&self, disk: &mut Disk, prefix: &str) -> Result<Option<(Origin, Yaml)>> {
        let path = format!("{prefix}dbt_project.yml");
        let Some(text) = disk.text(&self.folder.join(&path), &path)? else {
            return Ok(None);
        };
        let yaml = yaml::parse(&path, &text)?;
        let folder = self.folder.join(prefix).components().collect();
        let package = Arc::new(Package {
            name: String::new(),
            folder,
            prefix: prefix.to_owned(),
        });
        Ok(Some((
            Origin {
                package,
                path: path.into(),
                text,
                line: 1,
            },
            yaml,
        )))
    }

    fn packages(
        &self,
        disk: &mut Disk,
        base: &Arc<Base>,
        root: &ProjectFile,
        problems: &mut Problems,
    ) -> Result<Vec<ProjectFile>> {
        let mut packages: Vec<ProjectFile> = Vec::new();
        let folder = project_file::prefix(&root.packages_folder);
        for name in disk.names(&self.folder.join(&folder)) {
            let document = problems.keep(self.project_document(disk, &format!("{folder}{name}/")));
            let Some((origin, yaml)) = document.flatten() else {
                continue;
            };
            let package = read_project(disk, base, (&origin, &yaml), problems)?;
            let namesake = packages
                .iter()
                .chain([root])
                .find(|other| other.package.name == package.package.name);
            match namesake {
                Some(other) => problems.errors.push(same_name(&package, other, &yaml)),
                None => packages.push(package),
            }
        }
        Ok(packages)
    }

    fn warehouse(&self, profile: &Profile, host: &Arc<Host>) -> Result<Arc<Warehouse>> {
        let mut known = self.warehouses.lock();
        if let Some((_, warehouse)) = known.iter().find(|(output, _)| *output == profile.output) {
            return Ok(Arc::clone(warehouse));
        }
        let site = Site {
            root: self.folder.clone(),
            host: Arc::clone(host),
            secrets: Arc::clone(&self.secrets),
            drivers: self.drivers.clone(),
        };
        let warehouse = Arc::new(
            self.hosting
                .warehouse(&profile.output, &site)
                .map_err(|error| profile.place(error))?,
        );
        known.push((profile.output.clone(), Arc::clone(&warehouse)));
        Ok(warehouse)
    }
}

fn read_project(
    disk: &mut Disk,
    base: &Arc<Base>,
    (origin, yaml): (&Origin, &Yaml),
    problems: &mut Problems,
) -> Result<ProjectFile> {
    let ignored = disk.text(&origin.package.folder.join(".dbtignore"), ".dbtignore")?;
    let mut reader = Reader {
        origin,
        base: Arc::clone(base),
        code: Code::InvalidProject,
        problems,
    };
    Ok(ProjectFile::read(&mut reader, yaml, ignored))
}

fn no_project(folder: &Path) -> Error {
    let problem = Diagnostic::new(
        Code::InvalidProject,
        format!("there is no dbt_project.yml in {}", folder.display()),
    );
    problem
        .with_hint("give the project's folder, or start one with `weirline init`")
        .into()
}

fn same_name(package: &ProjectFile, other: &ProjectFile, yaml: &Yaml) -> Diagnostic {
    let message = format!(
        "two projects are named '{}': this one and {}",
        package.package.name, other.origin.path
    );
    let problem = Diagnostic::new(Code::DuplicateName, message).with_hint("remove one of them");
    package
        .origin
        .place(problem, yaml.get("name").map_or(1, |name| name.line))
}
