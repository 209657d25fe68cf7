//! The index for reverse lookups, in OpenSearch or Elasticsearch.
//!
//! Every value is a keyword of one field: the digest of its metric's name, and its sort key. So
//! comparisons are exact, and no metric adds to the mapping.

use std::ops::Bound;

use base64::Engine;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::{Entity, origin};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::Host;
use crate::online::filter::Keys;
use crate::online::{Condition, Feed};
use crate::state::digest;
use crate::warehouse::portions;
use crate::web::http::{Backoff, Client, Reply};

const RETRIES: u32 = 5;
/// Amazon's smallest servers take requests of 10 MB.
const MOST_BYTES: usize = 5 << 20;

pub(super) struct Search {
    client: Client,
    base: String,
    authorization: Option<String>,
    /// Writes require it, so that an index which was deleted is not made again without its mapping.
    alias: String,
}

fn is_busy(status: u64) -> bool {
    matches!(status, 429 | 502..=504)
}

fn of_feed(feed: &Feed) -> Vec<Json> {
    vec![
        json!({"term": {"space": feed.space}}),
        json!({"term": {"feeds": origin(&feed.model)}}),
    ]
}

impl Search {
    pub(super) fn new(url: &str, database: &str, host: &Host) -> Result<Self> {
        let Some((scheme @ ("http" | "https"), rest)) = url.split_once("://") else {
            return Err(Error::new(
                Code::InvalidOption,
                "the search_url is not an http or https address",
            ));
        };
        let (login, place) = rest
            .rsplit_once('@')
            .map_or((None, rest), |(login, place)| (Some(login), place));
        let basic = |it| {
            base64::engine::general_purpose::STANDARD
                .encode(Vec::from_iter(percent_encoding::percent_decode_str(it)))
        };
        let name = database
            .to_lowercase()
            .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        Ok(Self {
            client: Client::new(
                format!("the search index at {place}"),
                scheme,
                host,
                crate::web::tls(host)?.build(),
            )?,
            base: format!("{scheme}://{}", place.trim_end_matches('/')),
            authorization: login.map(|it| format!("Basic {}", basic(it))),
            alias: format!("weirline_{name}_{}", &digest([database])[..6]),
        })
    }

    pub(super) fn missing(&self) -> Error {
        let problem = Diagnostic::new(
            Code::State,
            format!("the search index {} is missing", self.alias),
        );
        problem.with_hint("`weirline sync` makes it again").into()
    }

    /// `None` if there is no index.
    fn send(&self, method: &str, path: &str, body: &str) -> Result<Option<Json>> {
        let kind = if path.contains("/_bulk") {
            "application/x-ndjson"
        } else {
            "application/json"
        };
        let mut headers = vec![("content-type".to_owned(), kind.to_owned())];
        headers.extend(
            self.authorization
                .clone()
                .map(|it| ("authorization".to_owned(), it)),
        );
        let url = format!("{}/{}{path}", self.base, self.alias);
        let reply = self.client.repeat(
            RETRIES,
            |it: &Reply| is_busy(it.status.into()),
            || {
                self.client
                    .send_once(method, &url, &headers, body.as_bytes())
            },
        )?;
        let answer: Json = self.client.read(&reply).unwrap_or_default();
        match (reply.status, answer["error"]["type"].as_str()) {
            // A search that some shards have missed is still a 200.
            (200, _)
                if answer["_shards"]["failed"]
                    .as_u64()
                    .is_some_and(|it| it > 0)
                    || answer["timed_out"] == true =>
            {
                Err(self.client.lost(&"some of its shards did not answer"))
            }
            (200, _) if answer.is_object() => Ok(Some(answer)),
            (_, Some("index_not_found_exception" | "resource_already_exists_exception")) => {
                Ok(None)
            }
            (status, Some(kind)) => Err(self.client.lost(&format!("HTTP {status} {kind}"))),
            _ => Err(self.client.lost(&reply.summary())),
        }
    }

    pub(super) fn create(&self) -> Result<()> {
        let filtered = json!({"type": "keyword", "doc_values": false});
        let definition = json!({
            "aliases": {&self.alias: {}},
            "settings": {"index": {"sort.field": "id"}},
            "mappings": {"dynamic": "strict", "properties": {"id": {"type": "keyword"}, "space": filtered, "feeds": filtered, "values": filtered}},
        });
        self.send("PUT", "_1", &definition.to_string()).map(drop)
    }

    /// False if there is no index.
    pub(super) fn refresh(&self) -> Result<bool> {
        self.send("POST", "/_refresh", "").map(|it| it.is_some())
    }

    /// False if there is no index.
    pub(super) fn put(&self, entities: &[Entity]) -> Result<bool> {
        let lines = |it: &Entity| {
            let target = json!({"_id": digest([&it.key]), "version": it.version, "version_type": "external_gte"});
            let Some(values) = &it.values else {
                return format!("{}\n", json!({"delete": target}));
            };
            let (space, id) = it
                .key
                .match_indices('/')
                .nth(1)
                .map_or(("", ""), |(at, _)| (&it.key[..at], &it.key[at + 1..]));
            let values = values
                .iter()
                .map(|(name, value)| origin(name) + &value.sort_key())
                .collect_vec();
            format!(
                "{}\n{}\n",
                json!({"index": target}),
                json!({"space": space, "id": id, "feeds": it.feeds, "values": values})
            )
        };
        // A delete with a version would make an index under the alias's name.
        if entities.iter().any(|it| it.values.is_none())
            && self.send("GET", "/_alias", "")?.is_none()
        {
            return Ok(false);
        }
        let actions = entities.iter().map(lines);
        for portion in portions(actions, usize::MAX, MOST_BYTES, String::len) {
            if !self.bulk(portion)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The reply is a 200, with a status for each action.
    fn bulk(&self, mut actions: Vec<String>) -> Result<bool> {
        let mut backoff = Backoff::new(RETRIES);
        loop {
            let path = "/_bulk?require_alias=true&filter_path=items.*.status,items.*.error.type";
            let Some(reply) = self.send("POST", path, &actions.concat())? else {
                return Ok(false);
            };
            let items = reply["items"]
                .as_array()
                .filter(|it| it.len() == actions.len());
            let items =
                items.ok_or_else(|| self.client.lost(&"its reply lacks some of the writes"))?;
            let mut again = Vec::new();
            for (item, action) in items.iter().zip(actions) {
                let outcome = item.get("index").unwrap_or(&item["delete"]);
                match (
                    outcome["status"].as_u64().unwrap_or(0),
                    outcome["error"]["type"].as_str(),
                ) {
                    // It has a later version, or nothing to delete.
                    (200 | 201 | 409, _) | (404, None) => {}
                    (404, Some(_)) => return Ok(false),
                    (status, _) if is_busy(status) => again.push(action),
                    (status, kind) => {
                        return Err(self.client.lost(&format!(
                            "it refused a write: {status} {}",
                            kind.unwrap_or_default()
                        )));
                    }
                }
            }
            actions = again;
            if actions.is_empty() {
                return Ok(true);
            }
            if !self.client.wait(&mut backoff, None)? {
                return Err(self
                    .client
                    .lost(&format!("it stays too busy for {} writes", actions.len())));
            }
        }
    }

    fn page(
        &self,
        filters: Vec<Json>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Option<Vec<String>>> {
        let mut query = json!({"query": {"bool": {"filter": filters}}, "sort": ["id"], "size": limit, "_source": false, "track_total_hits": false});
        after.inspect(|it| query["search_after"] = json!([it]));
        let ids = |reply: Json| {
            reply["hits"]["hits"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|it| it["sort"][0].as_str().map(str::to_owned))
                .collect()
        };
        Ok(self.send("POST", "/_search", &query.to_string())?.map(ids))
    }

    pub(super) fn find(
        &self,
        space: &str,
        conditions: &[Condition],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Option<Vec<String>>> {
        let filter = |Condition { metric, test }: &Condition| {
            let term = |key: String| json!(origin(metric) + &key);
            let edge = |side: &str, bound| match bound {
                Bound::Included(key) => Some((format!("{side}e"), term(key))),
                Bound::Excluded(key) => Some((side.to_owned(), term(key))),
                Bound::Unbounded => None,
            };
            match test.keys() {
                Keys::Among(keys) => {
                    json!({"terms": {"values": keys.into_iter().map(term).collect_vec()}})
                }
                Keys::Between(low, high) => {
                    json!({"range": {"values": Map::from_iter(edge("gt", low).into_iter().chain(edge("lt", high)))}})
                }
            }
        };
        self.page(
            conditions
                .iter()
                .map(filter)
                .chain([json!({"term": {"space": space}})])
                .collect(),
            after,
            limit,
        )
    }

    pub(super) fn ids(
        &self,
        feed: &Feed,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        after.map_or_else(|| self.refresh(), |_| Ok(true))?;
        Ok(self.page(of_feed(feed), after, limit)?.unwrap_or_default())
    }

    pub(super) fn count(&self, feed: &Feed) -> Result<u64> {
        self.refresh()?;
        let reply = self.send(
            "POST",
            "/_count",
            &json!({"query": {"bool": {"filter": of_feed(feed)}}}).to_string(),
        )?;
        Ok(reply.and_then(|it| it["count"].as_u64()).unwrap_or(0))
    }
}
