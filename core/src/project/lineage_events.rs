//! Sends a report's OpenLineage events.

use itertools::Itertools;
use rayon::prelude::*;

use super::call::Call;
use super::reporting::Report;
use crate::diagnostic::Result;
use crate::history::RunStatus;
use crate::lineage::Analysis;
use crate::openlineage::Events;
use crate::parse::Loaded;
use crate::web::Endpoint;

pub(super) fn send(call: &Call, loaded: &Loaded, report: &Report<'_>) -> Result<()> {
    let (setup, invocation) = (&loaded.setup, &call.invocation);
    let builds =
        ["build", "run", "seed", "snapshot", "backfill"].contains(&&*report.occasion.command);
    let policy = setup.policy.openlineage.as_ref();
    let Some(policy) = policy.filter(|it| {
        builds
            && setup
                .policy
                .includes(it.targets.as_ref(), &setup.profile.target)
    }) else {
        return Ok(());
    };
    let mut url = loaded
        .secret(&policy.url, invocation)?
        .trim_end_matches('/')
        .to_owned();
    if url.matches('/').count() == 2 {
        url += "/api/v1/lineage";
    }
    let key = policy
        .api_key
        .as_ref()
        .map(|it| loaded.secret(it, invocation))
        .transpose()?;
    let headers =
        Vec::from_iter(key.map(|it| ("authorization".to_owned(), format!("Bearer {it}"))));
    let endpoint = Endpoint::new("the OpenLineage server", url, &setup.host)?;
    let _watched = invocation.stop.watch(endpoint.interrupt());
    let post = |event: &serde_json::Value| {
        invocation
            .stop
            .check()
            .and_then(|()| endpoint.post(event, &headers))
    };

    let events = Events {
        loaded,
        occasion: &report.occasion,
        namespace: policy.namespace.as_deref().unwrap_or(setup.name()),
    };
    if report.starts {
        post(&events.of_run(RunStatus::Running))?;
    }
    let (built, mut analysis) = (
        events.built(report.results),
        Analysis::new(loaded, invocation),
    );
    analysis.read(&built.iter().map(|it| it.0).collect_vec())?;
    built.par_iter().try_for_each(|(index, result)| {
        events
            .of_node(&analysis, *index, result)
            .iter()
            .try_for_each(post)
    })?;
    match report.run.as_ref().map(|it| it.status) {
        None | Some(RunStatus::Running) => Ok(()),
        Some(status) => post(&events.of_run(status)),
    }
}
