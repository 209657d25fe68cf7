//! A DAG for each schedule, as data from which `weirline.airflow` makes Airflow's objects.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Tasks;
use crate::manifest::{Manifest, Node, NodeIndex, Schedule};
use crate::state::digest;

/// Airflow's scheduler and its pages slow down past a few hundred tasks in a DAG.
const MOST_TASKS: usize = 500;
/// Airflow takes ids of 250 characters.
const LONGEST_NAME: usize = 200;

/// What one task of a DAG builds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum TaskGrouping {
    /// One model, seed or snapshot.
    Model,
    /// The nodes of a dbt group, or else of a folder.
    Group,
}

/// The nodes of one schedule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AirflowDag {
    /// The project's name and the schedule's.
    pub id: String,
    /// When it runs, in UTC. The DAG of the nodes with no schedule has none.
    pub cron: Option<String>,
    /// Each after its parents.
    pub tasks: Vec<AirflowTask>,
}

/// One task of a DAG.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AirflowTask {
    /// Its name in Airflow.
    pub id: String,
    /// The `unique_id`s of what it runs, each with its tests.
    pub nodes: Vec<String>,
    /// The positions of the tasks before it.
    pub parents: Vec<usize>,
    /// The `unique_id`s of the nodes of other DAGs that must not be due.
    pub waits: Vec<String>,
}

pub(crate) fn dags(
    manifest: &Manifest,
    tasks: &Tasks,
    grouping: Option<TaskGrouping>,
) -> Vec<AirflowDag> {
    let schedules = schedules(manifest, tasks);
    let mut by_cron: BTreeMap<Option<&str>, Vec<NodeIndex>> = BTreeMap::new();
    for &task in &tasks.order {
        by_cron
            .entry(schedules.get(&task).map(|it| &*it.cron))
            .or_default()
            .push(task);
    }
    let mut names = Names::default();
    let dag = |(cron, members): (Option<&str>, Vec<NodeIndex>)| {
        let written = members
            .iter()
            .filter_map(|it| schedules.get(it))
            .map(|it| &*it.name)
            .min();
        let is_grouped =
            grouping.map_or(members.len() > MOST_TASKS, |it| it == TaskGrouping::Group);
        let layout = Layout {
            manifest,
            tasks,
            schedules: &schedules,
            members: &members,
        };
        AirflowDag {
            id: names.free(&format!(
                "{}_{}",
                manifest.root.name,
                written.unwrap_or("unscheduled").replace('*', "x")
            )),
            cron: cron.map(str::to_owned),
            tasks: layout.tasks(is_grouped),
        }
    };
    by_cron.into_iter().map(dag).collect()
}

/// The tests of a source or an ephemeral model run as often as the most frequent of its readers.
fn schedules(manifest: &Manifest, tasks: &Tasks) -> HashMap<NodeIndex, Schedule> {
    let own = |&task: &NodeIndex| Some((task, manifest.nodes[task].schedule()?));
    let mut schedules: HashMap<_, _> = tasks.order.iter().filter_map(own).collect();
    let only_tests = |it: &NodeIndex| {
        !tasks.members[it].contains(it) && manifest.nodes[*it].schedule().is_none()
    };
    for &task in tasks.order.iter().rev() {
        for parent in tasks.parents(task).filter(only_tests) {
            let both = [parent, task]
                .into_iter()
                .filter_map(|it| schedules.get(&it));
            let both = both.unique_by(|it| &it.cron).collect_vec();
            let chosen = match both[..] {
                [one] => Some(one),
                _ => both.into_iter().min_by_key(|it| it.period()),
            };
            schedules.extend(chosen.cloned().map(|it| (parent, it)));
        }
    }
    schedules
}

struct Layout<'a> {
    manifest: &'a Manifest,
    tasks: &'a Tasks,
    schedules: &'a HashMap<NodeIndex, Schedule>,
    /// The tasks of one DAG, in order.
    members: &'a [NodeIndex],
}

impl Layout<'_> {
    fn tasks(&self, is_grouped: bool) -> Vec<AirflowTask> {
        let keys = match is_grouped {
            true => self.groups(),
            false => self
                .members
                .iter()
                .map(|&it| (self.manifest.nodes[it].short_name(), it))
                .collect(),
        };
        let mut merged: IndexMap<_, Vec<NodeIndex>> = IndexMap::new();
        for (key, &member) in keys.into_iter().zip(self.members) {
            merged.entry(key).or_default().push(member);
        }
        let places = merged
            .values()
            .enumerate()
            .flat_map(|(place, all)| all.iter().map(move |it| (*it, place)));
        let (places, mut names) = (HashMap::from_iter(places), Names::default());
        let task = |(place, ((name, _), members)): (usize, (&(String, usize), &Vec<NodeIndex>))| {
            let (parents, waits) = self.before(members, &places);
            AirflowTask {
                id: names.free(name),
                nodes: members.iter().map(|&it| self.id(it)).collect(),
                parents: parents.into_iter().filter(|it| *it != place).collect(),
                waits: waits.into_iter().map(|it| self.id(it)).collect(),
            }
        };
        merged.iter().enumerate().map(task).collect()
    }

    /// The places of the tasks above these, and the scheduled tables of other DAGs among them. What
    /// has no schedule or no table is looked through.
    fn before(
        &self,
        members: &[NodeIndex],
        places: &HashMap<NodeIndex, usize>,
    ) -> (BTreeSet<usize>, BTreeSet<NodeIndex>) {
        let (mut parents, mut waits, mut seen) =
            (BTreeSet::new(), BTreeSet::new(), HashSet::default());
        let mut pending = members.to_vec();
        while let Some(task) = pending.pop() {
            for parent in self.tasks.parents(task).filter(|it| seen.insert(*it)) {
                let is_built = self.schedules.contains_key(&parent)
                    && self.tasks.members[&parent].contains(&parent);
                match places.get(&parent) {
                    Some(place) => drop(parents.insert(*place)),
                    None if is_built => drop(waits.insert(parent)),
                    None => pending.push(parent),
                }
            }
        }
        (parents, waits)
    }

    /// Each member's group and stage. Groups that read each other, here or by way of another DAG,
    /// are cut into stages.
    fn groups(&self) -> Vec<(String, usize)> {
        let key = |&task: &NodeIndex| {
            (
                self.schedules.get(&task).map(|it| &*it.cron),
                group(self.manifest, &self.manifest.nodes[task]),
            )
        };
        let groups = HashMap::from_iter(self.tasks.order.iter().map(|it| (*it, key(it))));
        let edges = self
            .tasks
            .order
            .iter()
            .flat_map(|&task| self.tasks.parents(task).map(move |it| (it, task)));
        let graph = DiGraphMap::<_, ()>::from_edges(
            edges.map(|(parent, child)| (groups[&parent], groups[&child])),
        );
        let tangles = petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate();
        let tangles = HashMap::from_iter(
            tangles.flat_map(|(number, all)| all.into_iter().map(move |it| (it, number))),
        );
        let mut stages: HashMap<NodeIndex, usize> = HashMap::default();
        for &task in &self.tasks.order {
            let own = groups[&task];
            let tangled = self
                .tasks
                .parents(task)
                .filter(|it| tangles.get(&groups[it]) == tangles.get(&own));
            let stage = tangled
                .map(|it| stages[&it] + usize::from(groups[&it] != own))
                .max();
            stages.insert(task, stage.unwrap_or(0));
        }
        self.members
            .iter()
            .map(|it| (groups[it].1.replace('/', "."), stages[it]))
            .collect()
    }

    fn id(&self, index: NodeIndex) -> String {
        self.manifest.nodes[index].id.to_string()
    }
}

fn group<'a>(manifest: &'a Manifest, node: &'a Node) -> &'a str {
    let folder = || {
        node.origin
            .path
            .rsplit_once('/')
            .map_or("project", |(folder, _)| folder)
    };
    manifest.group_of(node).unwrap_or_else(folder)
}

/// Ids that Airflow takes, each once.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn free(&mut self, wanted: &str) -> String {
        let is_allowed = |it: char| it.is_alphanumeric() || "_.-".contains(it);
        let mut name = wanted.replace(|it| !is_allowed(it), "_");
        if name.chars().count() > LONGEST_NAME {
            name = String::from_iter(name.chars().take(LONGEST_NAME - 32)) + &digest([wanted]);
        }
        let uses = self.0.entry(name.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => name,
            later => format!("{name}--{later}"),
        }
    }
}
