//! `docs generate`, `docs serve` and `search`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::call::Call;
use super::flags::Intent;
use super::option_sets::{call_options, selecting_options};
use crate::catalog::{self, Catalog, Health, Index, SearchHit, Server, Site, Stored};
use crate::context::{LogLevel, Verb};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::lineage::Analysis;
use crate::manifest::NodeIndex;
use crate::parse::{Loaded, Setup};
use crate::{advise, host, monitor};

selecting_options! {
    /// The options of `docs_generate`. The selection narrows catalog.json and the statistics, and not the site.
    DocsOptions {
        /// The site's folder. By default `docs` in the target folder.
        pub output_dir: Option<PathBuf>,
        /// Does not connect, and so shows no health and only the types that are declared.
        pub empty_catalog: bool,
        /// Scans each selected table for the statistics of its columns.
        pub statistics: bool,
    }
}

/// What `docs_generate` has written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocsResult {
    /// The site's folder.
    pub output_dir: PathBuf,
    /// dbt's catalog.json.
    pub catalog_path: PathBuf,
    /// How many nodes have a page.
    pub pages: usize,
    /// Whether it holds what the warehouse knows.
    pub connected: bool,
}

call_options! {
    /// The options of `docs_serve`.
    ServeOptions {
        /// The site's folder. By default `docs` in the target folder.
        pub output_dir: Option<PathBuf>,
        /// By default 8080. With 0, any that is free.
        pub port: Option<u16>,
    }
}

call_options! {
    /// The options of `search`.
    SearchOptions {
        /// A few words, or their starts. Small typos are forgiven.
        pub text: String,
        /// The most results to give. By default 20.
        pub limit: Option<usize>,
    }
}

/// The index of the project as it was last searched.
pub(super) type Searched = Option<(Weak<Loaded>, Arc<Index>)>;

impl Call {
    /// `None`, with a warning, where the warehouse cannot be had.
    fn if_at_hand<T>(&self, loaded: &Loaded, ask: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        if loaded.environment.warehouse.connector.would_create() {
            return Ok(None);
        }
        match ask() {
            Err(error) if error.code() != Code::Cancelled => {
                let cause = &error.diagnostics()[0];
                self.invocation.warn(Diagnostic::new(
                    cause.code,
                    format!("what the warehouse knows is left out: {}", cause.message),
                ));
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    fn analysed(&self, loaded: &Loaded, is_connected: bool) -> Result<Analysis> {
        let warehouse = &loaded.environment.warehouse;
        let through = if is_connected {
            (**warehouse).clone()
        } else {
            warehouse.disconnected()
        };
        let mut analysis = Analysis::through(loaded, &self.invocation, &through);
        analysis.read(
            &loaded
                .manifest
                .nodes
                .iter()
                .positions(|it| catalog::has_page(it))
                .collect_vec(),
        )?;
        Ok(analysis)
    }
}

impl Project {
    /// Writes a static site about the project, and dbt's catalog.json and manifest.json. With no
    /// warehouse at hand, it leaves out the health and the stored types.
    pub fn docs_generate(&self, options: DocsOptions) -> Result<DocsResult> {
        self.call(
            Intent::of(Verb::Generate, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &self.prepare(call)?;
                let output_dir = self.site_folder(&loaded.setup, options.output_dir.as_deref())?;
                let secrets = &loaded.environment.foundation.secrets;
                let (manifest, site) = (&loaded.manifest, Site::begin(&output_dir, secrets)?);
                let selected = options
                    .selection()
                    .resolve(call, loaded, &self.past(options.state(), loaded), |it| {
                        it.has_relation() && !it.is_test()
                    })?
                    .nodes;
                // Held to the end, so that an embedded database is opened once.
                let pool = call.pool(loaded);
                let stored = match options.empty_catalog {
                    true => None,
                    false => call.if_at_hand(loaded, || {
                        Stored::read(&pool, manifest, &selected, loaded.setup.profile.threads)
                    })?,
                };
                let (connected, stored) = (stored.is_some(), stored.unwrap_or_default());
                let scanned = if options.statistics {
                    &selected[..]
                } else {
                    &[]
                };
                let health = connected
                    .then(|| call.if_at_hand(loaded, || health(call, loaded, scanned)))
                    .transpose()?
                    .flatten();
                let analysis = call.analysed(loaded, connected)?;
                let pages = Catalog::new(loaded, &analysis, &stored)
                    .write(&site, &health.unwrap_or_default())?;
                call.invocation.stop.check()?;
                site.publish()?;
                let artifacts = self.artifacts(call, loaded);
                artifacts.write_manifest(&|it| {
                    Some(&*analysis.rendered(it).ok()?.sql).filter(|_| {
                        manifest.parents[it]
                            .iter()
                            .all(|&it| !manifest.nodes[it].is_ephemeral())
                    })
                })?;
                let document = stored.artifact(
                    manifest,
                    &selected,
                    artifacts.metadata().header("catalog/v1"),
                );
                let catalog_path = artifacts.replace("catalog.json", |out| {
                    std::io::Write::write_all(
                        out,
                        secrets.mask_owned(document.to_string()).as_bytes(),
                    )
                })?;
                Ok(DocsResult {
                    output_dir,
                    catalog_path,
                    pages,
                    connected,
                })
            },
        )
    }

    /// Serves the site on loopback until the call is cancelled. A log event gives its address.
    pub fn docs_serve(&self, options: ServeOptions) -> Result<String> {
        let folder =
            self.with_setup(|it| self.site_folder(it, options.output_dir.as_deref()))??;
        self.call(Intent::new(Verb::Generate), options.shared(), |call| {
            let server = Server::bind(&folder, options.port.unwrap_or(8080))?;
            call.invocation.log(
                LogLevel::Info,
                format!("Serving the catalog at {}", server.address()),
                None,
            );
            server.run(&call.invocation.stop).map(|()| server.address())
        })
    }

    /// Finds nodes, columns, owners and tags, the best first, as the site's search does. The first call
    /// after a load reads all the SQL, and later ones are quick.
    pub fn search(&self, options: SearchOptions) -> Result<Vec<SearchHit>> {
        self.call(Intent::new(Verb::List), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let known = self
                .inner
                .searched
                .lock()
                .clone()
                .filter(|(of, _)| of.as_ptr() == Arc::as_ptr(loaded));
            let index = match known {
                Some((_, index)) => index,
                None => {
                    let pool = call.pool(loaded);
                    let stored =
                        call.if_at_hand(loaded, || Stored::read(&pool, &loaded.manifest, &[], 1))?;
                    let analysis = call.analysed(loaded, stored.is_some())?;
                    Arc::new(Catalog::new(loaded, &analysis, &stored.unwrap_or_default()).index())
                }
            };
            *self.inner.searched.lock() = Some((Arc::downgrade(loaded), Arc::clone(&index)));
            Ok(index.search(&options.text, options.limit.unwrap_or(20)))
        })
    }

    fn site_folder(&self, setup: &Setup, given: Option<&Path>) -> Result<PathBuf> {
        given.map_or_else(
            || {
                Ok(self
                    .inner
                    .loader
                    .folder
                    .join(self.target_path(setup))
                    .join("docs"))
            },
            host::absolute,
        )
    }
}

fn health(call: &Call, loaded: &Loaded, scanned: &[NodeIndex]) -> Result<Health> {
    call.with_logbook(loaded, |logbook| {
        let (now, session) = (call.invocation.now, logbook.session);
        let mut health = Health::read(logbook, &loaded.manifest, now)?;
        let analysis = Analysis::new(loaded, &call.invocation).keeping_statements();
        let since = now.checked_sub(advise::PERIOD).unwrap_or(now);
        health.advice = advise::advise(loaded, logbook, analysis, &loaded.dag.order(), since)?;
        for node in scanned.iter().map(|&it| &loaded.manifest.nodes[it]) {
            match monitor::profile(session, &monitor::table_of(session.dialect(), node)?) {
                // It has not been built.
                Err(error) if error.code() == Code::Warehouse => {}
                profile => drop(health.profiles.insert(node.id.to_string(), profile?.1)),
            }
        }
        Ok(health)
    })
}
