//! Finds nodes, columns, owners and tags by a few words. The browser ranks the same index in the same
//! way, in `catalog/src/ranking.ts`, and a test holds the two equal.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Catalog, is_listed, name_of};

const MOST_WORDS: usize = 8;
const LONGEST_WORD: usize = 60;

/// What a search has found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SearchKind {
    /// A model.
    Model,
    /// A seed.
    Seed,
    /// A snapshot.
    Snapshot,
    /// A source's table.
    Source,
    /// A table beside the sources, which none declares.
    Table,
    /// An analysis.
    Analysis,
    /// A dashboard, or another use outside the project.
    Exposure,
    /// A metric.
    Metric,
    /// A semantic model.
    SemanticModel,
    /// A saved query.
    SavedQuery,
    /// A column of one of those.
    Column,
    /// Someone who answers for nodes.
    Owner,
    /// A tag.
    Tag,
}

/// One result of a search.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchHit {
    /// What it is.
    pub kind: SearchKind,
    /// The `unique_id` of the node; or the owner or the tag.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// The column of that node.
    pub column: Option<String>,
    /// The start of the node's description.
    pub about: String,
    /// The higher, the better.
    pub score: u32,
}

#[derive(Serialize)]
struct Entry {
    id: String,
    kind: SearchKind,
    name: String,
    about: String,
    /// Its owner, its tags and its label.
    labels: String,
    /// What it gains over an equal match, by its kind and its readers.
    weight: u32,
}

#[derive(Serialize)]
pub(crate) struct Index {
    entries: Vec<Entry>,
    /// Each name once, with the positions of the entries that have such a column.
    columns: Vec<(String, Vec<usize>)>,
}

impl Catalog<'_> {
    pub(crate) fn index(&self) -> Index {
        let entry = |&index: &usize| {
            let node = self.node(index);
            let kind = SearchKind::deserialize(serde_json::json!(node.resource_type()))
                .unwrap_or(SearchKind::Model);
            let label = node.detail("label").and_then(|it| it.as_str());
            let labels = self.owners[index]
                .iter()
                .chain(&node.tags)
                .map(String::as_str)
                .chain(label)
                .join(" ");
            let weight = if kind == SearchKind::Model { 30 } else { 20 }
                + self.children(index).count().min(20) as u32 / 2;
            let columns = self
                .columns(index)
                .into_values()
                .map(|it| it.name)
                .collect_vec();
            (
                Entry {
                    id: node.id.to_string(),
                    kind,
                    name: name_of(node),
                    about: self.about(index),
                    labels,
                    weight,
                },
                columns,
            )
        };
        let bare = |id: &str, kind, name: &str, weight| Entry {
            id: id.to_owned(),
            kind,
            name: name.to_owned(),
            about: String::new(),
            labels: String::new(),
            weight,
        };
        let mut all: Vec<_> = self
            .shown
            .par_iter()
            .filter(|&&it| is_listed(self.node(it)))
            .map(entry)
            .collect();
        let undeclared = self.stored.undeclared.iter();
        all.extend(undeclared.map(|it| {
            (
                bare(&it.id, SearchKind::Table, it.name(), 15),
                it.columns.iter().map(|it| &*it.name).collect(),
            )
        }));
        let owners = self
            .owners
            .iter()
            .flatten()
            .unique()
            .map(|it| (it, SearchKind::Owner));
        let tags = self
            .shown
            .iter()
            .flat_map(|&it| &self.node(it).tags)
            .unique()
            .map(|it| (it, SearchKind::Tag));
        all.extend(
            owners
                .chain(tags)
                .map(|(name, kind)| (bare(name, kind, name, 25), Vec::new())),
        );
        all.sort_by(|(a, _), (b, _)| b.weight.cmp(&a.weight).then(a.id.cmp(&b.id)));
        let mut columns: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (position, (_, names)) in all.iter().enumerate() {
            names
                .iter()
                .for_each(|it| columns.entry(it).or_default().push(position));
        }
        Index {
            columns: columns
                .into_iter()
                .map(|(name, all)| (name.to_owned(), all))
                .collect(),
            entries: all.into_iter().map(|it| it.0).collect(),
        }
    }
}

fn words(text: &str) -> Vec<String> {
    let parts = text.split(|it: char| !it.is_alphanumeric());
    parts
        .filter(|it| !it.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// How well a word of the query matches a term, from 0 to 100: whole, as its start, or with a typo.
fn likeness(word: &str, term: &str) -> u32 {
    let [own, theirs] = [word, term].map(|it| it.chars().count());
    if term.starts_with(word) {
        return if own == theirs {
            100
        } else {
            50 + (30 * own / theirs) as u32
        };
    }
    let is_near = own.abs_diff(theirs) <= 2;
    let starts_nearly =
        |length| strsim::osa_distance(word, &String::from_iter(term.chars().take(length))) == 1;
    match own {
        4.. if is_near && strsim::osa_distance(word, term) == 1 => 45,
        7.. if is_near && strsim::levenshtein(word, term) == 2 => 30,
        5.. if word.chars().next() == term.chars().next()
            && (own - 1..=own + 1).any(starts_nearly) =>
        {
            25
        }
        _ => 0,
    }
}

/// A name gains the more, the less of it the query leaves out.
fn total(scores: &[u32], name: &[String], query: &[String]) -> u32 {
    let covered = (50 * query.len().min(name.len()) / name.len().max(1)) as u32;
    scores.iter().sum::<u32>() + covered + if name == query { 100 } else { 0 }
}

impl Index {
    /// Every word must match. A column may share the words with its node's name.
    pub(crate) fn search(&self, query: &str, limit: usize) -> Vec<SearchHit> {
        let query = words(query)
            .into_iter()
            .take(MOST_WORDS)
            .map(|it| it.chars().take(LONGEST_WORD).collect())
            .collect_vec();
        let best = |terms: &[String]| {
            query
                .iter()
                .map(|word: &String| terms.iter().map(|it| likeness(word, it)).max().unwrap_or(0))
                .collect_vec()
        };
        let either = |own: &[u32], other: &[u32], percent: u32| {
            own.iter()
                .zip(other)
                .map(|(own, other)| *own.max(&(other * percent / 100)))
                .collect_vec()
        };
        let is_whole = |scores: &[u32]| !scores.is_empty() && !scores.contains(&0);
        let of_names: Vec<_> = self
            .entries
            .par_iter()
            .map(|it| best(&words(&it.name)))
            .collect();
        let of_entry = |(position, entry): (usize, &Entry)| {
            let scores = either(
                &of_names[position],
                &best(&words(&format!("{} {}", entry.about, entry.labels))),
                35,
            );
            is_whole(&scores).then(|| {
                (
                    total(&scores, &words(&entry.name), &query) + entry.weight,
                    position,
                    None,
                )
            })
        };
        let of_column = |(number, (name, positions)): (usize, &(String, Vec<usize>))| {
            let (terms, mut hits) = (words(name), Vec::new());
            let own = best(&terms);
            for &position in positions.iter().filter(|_| own.iter().any(|it| *it > 0)) {
                let scores = either(&own, &of_names[position], 60);
                hits.extend(
                    is_whole(&scores)
                        .then(|| (total(&scores, &terms, &query), position, Some(number))),
                );
            }
            // A column that every table has must not crowd out all else.
            hits.into_iter()
                .k_smallest_by_key((limit / 4).max(3), |it| (std::cmp::Reverse(it.0), it.1))
        };
        let entries = self.entries.par_iter().enumerate().filter_map(of_entry);
        let hits: Vec<_> = entries
            .chain(self.columns.par_iter().enumerate().flat_map_iter(of_column))
            .collect();
        let hit = |(score, position, column): (u32, usize, Option<usize>)| {
            let entry = &self.entries[position];
            SearchHit {
                kind: column.map_or(entry.kind, |_| SearchKind::Column),
                id: entry.id.clone(),
                name: entry.name.clone(),
                column: column.map(|it| self.columns[it].0.clone()),
                about: entry.about.clone(),
                score,
            }
        };
        hits.into_iter()
            .sorted_by_key(|&(score, position, column)| {
                (std::cmp::Reverse(score), position, column)
            })
            .take(limit)
            .map(hit)
            .collect()
    }
}
