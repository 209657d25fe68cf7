//! The results as dbt's sources.json (v3).

use std::io::{self, Write};

use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::{FreshnessResult, SourceAge};
use crate::manifest::artifact::{Metadata, Moment};
use crate::manifest::{Freshness, Manifest, ResourceType, Threshold};
use crate::run::{NodeResult, Status};

/// The start of the year 1, which dbt writes for an empty table.
const NEVER: Timestamp = Timestamp::constant(-62_135_596_800, 0);

pub(crate) fn write_sources(
    out: &mut impl Write,
    checked: &FreshnessResult,
    manifest: &Manifest,
    metadata: &Metadata,
) -> io::Result<()> {
    let ages: HashMap<&str, &SourceAge> = checked.sources.iter().map(|it| (&*it.id, it)).collect();
    let entry = |result: &NodeResult| {
        let rule = manifest.find(&result.id);
        let rule = rule.and_then(|index| manifest.nodes[index].config.freshness());
        match ages.get(&*result.id).zip(rule) {
            Some((age, rule)) => measured(result, age, rule),
            None => json!({
                "unique_id": result.id,
                "error": result.message,
                "status": "runtime error",
            }),
        }
    };
    let results = checked.run.results.iter();
    let sources = results.filter(|result| result.resource_type == ResourceType::Source);
    let document = json!({
        "metadata": metadata.header("sources/v3"),
        "results": sources.map(entry).collect::<Vec<_>>(),
        "elapsed_time": checked.run.seconds,
    });
    Ok(serde_json::to_writer(out, &document)?)
}

fn measured(result: &NodeResult, age: &SourceAge, rule: Freshness<'_>) -> Json {
    let loaded = age.max_loaded_at.unwrap_or(NEVER);
    let limit = |limit: Option<Threshold>| json!({ "count": limit.map(|it| it.count), "period": limit.map(|it| it.period) });
    json!({
        "unique_id": result.id,
        "max_loaded_at": Moment(loaded),
        "snapshotted_at": Moment(age.snapshotted_at),
        "max_loaded_at_time_ago_in_s": age.snapshotted_at.duration_since(loaded).as_secs_f64(),
        "status": if result.status == Status::Fail { Status::Error } else { result.status },
        "criteria": {
            "warn_after": limit(rule.warn_after),
            "error_after": limit(rule.error_after),
            "filter": rule.filter,
        },
        "adapter_response": {},
        "timing": [],
        "thread_id": format!("Thread-{} (worker)", result.thread.unwrap_or(1)),
        "execution_time": result.seconds,
    })
}
