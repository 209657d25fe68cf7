//! `Connection` for BigQuery. A script is one job, and nothing outlasts a job but what it writes.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::jobs::{Api, Job, encoded, integer};
use super::profile;
use super::results::{self, Field};
use crate::diagnostic::Result;
use crate::sql::Flavour;
use crate::warehouse::cells::Pages;
use crate::warehouse::{Connection, Cost, Interrupt, RelationKind, Rows, cloud, script};

pub(super) struct Session {
    api: Arc<Api>,
    /// The profile's settings for a job, with the node's laid over them.
    configuration: Json,
    cost: Option<Cost>,
}

impl Session {
    pub(super) fn new(api: Api) -> Self {
        Self {
            configuration: api.profile.job.clone(),
            api: Arc::new(api),
            cost: None,
        }
    }

    fn run(&mut self, sql: &str) -> Result<(Job, Json)> {
        let (job, statistics) = self.api.run(&self.configuration, sql)?;
        let (cost, query) = (self.cost.get_or_insert_default(), &statistics["query"]);
        cost.bytes_processed += integer(&query["totalBytesProcessed"]).unwrap_or(0);
        cost.bytes_billed += integer(&query["totalBytesBilled"]).unwrap_or(0);
        cost.slot_milliseconds += integer(&query["totalSlotMs"]).unwrap_or(0);
        Ok((job, statistics))
    }

    fn rows(&mut self, sql: &str) -> Result<Rows<'static>> {
        let (job, api) = (self.run(sql)?.0, Arc::clone(&self.api));
        let first = api.page(&job, None)?;
        let fields = Option::<Vec<Field>>::deserialize(&first["schema"]["fields"]);
        let fields = fields
            .map_err(|cause| api.client.lost(&cause))?
            .unwrap_or_default();
        let columns = Vec::from_iter(fields.iter().map(Field::column));
        let (mut unread, mut token) = (Some(first), None::<String>);
        let next = move || {
            let page = match (unread.take(), &token) {
                (Some(page), _) => page,
                (None, Some(token)) => api.page(&job, Some(token))?,
                (None, None) => return Ok(None),
            };
            token = page["pageToken"].as_str().map(str::to_owned);
            Ok(Some(results::rows(&fields, &page)))
        };
        Ok(Box::new(Pages::new(&columns, next)))
    }

    /// The items under `key` in every page of a list. None if what it lists does not exist.
    fn list(&self, path: &str, key: &str) -> Result<Vec<Json>> {
        let (mut items, mut next) = (Vec::new(), String::new());
        while let Some(page) = self.api.find(&format!("{path}maxResults=1000{next}"))? {
            items.extend(page[key].as_array().into_iter().flatten().cloned());
            match page["nextPageToken"].as_str() {
                Some(token) => next = format!("&pageToken={}", encoded(token)),
                None => break,
            }
        }
        Ok(items)
    }
}

impl Connection for Session {
    fn execute(&mut self, sql: &str) -> Result<Option<u64>> {
        if script::statements_as(sql, Flavour::BigQuery).is_empty() {
            return Ok(None);
        }
        Ok(integer(&self.run(sql)?.1["query"]["numDmlAffectedRows"]))
    }

    fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        self.rows(sql)
    }

    fn into_rows(mut self: Box<Self>, sql: &str) -> Result<Rows<'static>> {
        self.rows(sql)
    }

    /// A query of the information schema is billed, and takes seconds.
    fn browse(&mut self, path: &[&str]) -> Result<Option<Vec<(String, RelationKind)>>> {
        self.api.client.begin();
        let found = match &Vec::from_iter(path.iter().map(|it| encoded(it)))[..] {
            [project] => self.list(&format!("{project}/datasets?all=true&"), "datasets")?,
            [project, dataset] => {
                self.list(&format!("{project}/datasets/{dataset}/tables?"), "tables")?
            }
            [project, dataset, table] => Vec::from_iter(
                self.api
                    .find(&format!("{project}/datasets/{dataset}/tables/{table}"))?,
            ),
            _ => return Ok(None),
        };
        let entry = |it: &Json| {
            let name = it["tableReference"]
                .get("tableId")
                .unwrap_or(&it["datasetReference"]["datasetId"]);
            Some((
                name.as_str()?.to_owned(),
                cloud::kind(it["type"].as_str().unwrap_or_default()),
            ))
        };
        Ok(Some(found.iter().filter_map(entry).collect()))
    }

    fn estimate(&mut self, sql: &str) -> Result<u64> {
        let statistics = self.api.dry_run(&self.configuration, sql)?;
        let bytes = integer(&statistics["query"]["totalBytesProcessed"]);
        Ok(bytes
            .or(integer(&statistics["totalBytesProcessed"]))
            .unwrap_or(0))
    }

    fn take_cost(&mut self) -> Option<Cost> {
        self.cost.take()
    }

    fn configure(&mut self, config: &Map<String, Json>) -> Result<()> {
        profile::limit_jobs(&mut self.configuration, config)
    }

    fn name(&mut self) -> Result<Option<String>> {
        Ok(Some(self.api.name.clone()))
    }

    /// The list holds the jobs of this account alone.
    fn stop_other(&mut self, name: &str) -> Result<()> {
        let project = encoded(&self.api.profile.project);
        let path = format!("{project}/jobs?stateFilter=running&stateFilter=pending&");
        let is_its = |it: &&Json| it["jobId"].as_str().is_some_and(|id| id.starts_with(name));
        let jobs = self.list(&path, "jobs")?;
        let mut references = jobs.iter().map(|it| &it["jobReference"]).filter(is_its);
        references.try_for_each(|it| self.api.stop(it))
    }

    fn reset(&mut self) -> Result<()> {
        self.configuration.clone_from(&self.api.profile.job);
        self.cost = None;
        Ok(())
    }

    fn interrupt(&self) -> Interrupt {
        self.api.client.interrupt()
    }
}
