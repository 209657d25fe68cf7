//! `incremental_strategy='auto'`: works out a model's changed keys from its SQL.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::follow;
use super::inputs::{self, Input, Listed};
use super::observe::Upkeep;
use super::scheme::{self, Proof, Scheme};
use crate::context::Renderer;
use crate::diagnostic::Result;
use crate::manifest::{HookTime, Kind, Node};
use crate::run::job::Job;
use crate::sql::{Derivation, KeyPart, Obstacle, Query, Shape, TableId};
use crate::warehouse::find_column;

/// A view that is read along many paths is written out once for each.
const MOST_BYTES: usize = 1 << 20;

/// A query with the views that it reads written out, so that the proof sees through them.
struct Expanded<'a> {
    sql: String,
    inputs: Vec<Input<'a>>,
    /// The models whose SQL it holds.
    parts: Vec<&'a Node>,
}

pub(super) fn derive<'a>(upkeep: &Upkeep<'_>, job: &Job<'a>) -> Result<Scheme<'a>> {
    let Expanded {
        sql,
        mut inputs,
        parts,
    } = expand(upkeep, job, job.node, job.sql.to_owned())?;
    let words = |it: Obstacle| scheme::at_line(&parts, &sql, it.line, &it.reason);
    for input in &mut inputs {
        input.listed = tracking(job, input)?;
    }
    let read = scheme::read(&sql, job.session.dialect(), &inputs).map_err(|it| {
        let reason = format!("the SQL cannot be analysed ({})", it.reason);
        Obstacle {
            line: it.line,
            reason,
        }
    });
    let (mut key, mut remark) = (Vec::new(), None);
    let proof = match read.and_then(|query| query.unrepeatable().map_or(Ok(query), Err)) {
        Err(obstacle) => Proof::Unrepeatable(words(obstacle)),
        Ok(query) => match prove(job, &query, &inputs)? {
            (Some(derivation), obstacle) => {
                key = adopt(job, &derivation, &mut inputs);
                remark = obstacle.map(words);
                Proof::Independent(query)
            }
            (None, obstacle) => Proof::Mixed(obstacle.map(words).unwrap_or_default()),
        },
    };
    Ok(Scheme {
        sql,
        key,
        inputs,
        proof,
        remark,
    })
}

fn expand<'a>(
    upkeep: &Upkeep<'_>,
    job: &Job<'a>,
    node: &'a Arc<Node>,
    sql: String,
) -> Result<Expanded<'a>> {
    let (compiler, session, dialect) = (job.compiler, job.session, job.session.dialect());
    let own = inputs::of(upkeep, job, (node, &sql), |_| false)?;
    let query = own
        .iter()
        .any(|it| is_in_between(job, it))
        .then(|| scheme::read(&sql, dialect, &own));
    let Some(Ok(query)) = query else {
        return Ok(Expanded {
            sql,
            inputs: own,
            parts: vec![node],
        });
    };
    let mut views = Vec::new();
    for input in &own {
        let mut view = None;
        if is_in_between(job, input) {
            let renderer = Renderer::for_execution(
                &compiler.runtime,
                input.node,
                session,
                compiler.bindings.clone(),
            );
            view = Some(expand(
                upkeep,
                job,
                input.node,
                compiler.compile(&renderer, session)?,
            )?);
        }
        views.push(view.filter(|view| can_stand_for(job, view, input)));
    }
    let written_out = scheme::with_subqueries(&sql, &query, dialect, |TableId(position), _| {
        Some(format!("\n{}\n", views[position].as_ref()?.sql))
    });
    if written_out.len() > MOST_BYTES || session.try_columns(&written_out)?.is_none() {
        return Ok(Expanded {
            sql,
            inputs: own,
            parts: vec![node],
        });
    }
    let (mut inputs, mut parts) = (Vec::new(), vec![&**node]);
    for (input, view) in own.into_iter().zip(views) {
        match view {
            Some(view) => {
                inputs.extend(view.inputs);
                parts.extend(view.parts);
            }
            None => inputs.push(input),
        }
    }
    let inputs = inputs
        .into_iter()
        .unique_by(|it| it.relation.clone())
        .collect();
    Ok(Expanded {
        sql: written_out,
        inputs,
        parts,
    })
}

/// Whether the input is a plain view over something whose changes can be followed.
fn is_in_between(job: &Job<'_>, input: &Input<'_>) -> bool {
    let (manifest, config) = (&job.compiler.runtime.manifest, &input.node.config);
    let is_plain = config.explicit("sql_header").is_none()
        && config
            .hooks(HookTime::Before)
            .chain(config.hooks(HookTime::After))
            .next()
            .is_none()
        && manifest.macros.materialization("view").is_none();
    let mut behind = follow::behind(manifest, &[input.index])
        .into_iter()
        .map(|it| &manifest.nodes[it]);
    follow::is_transparent(input.node)
        && input.is_direct()
        && is_plain
        && behind.any(|it| it.is_maintained() || is_append_only(it))
}

/// Whether the project's SQL has the columns of the view that was built, and means the same
/// inside another query, where a bare name could be that of a common table expression.
fn can_stand_for(job: &Job<'_>, view: &Expanded<'_>, built: &Input<'_>) -> bool {
    let query = scheme::read(&view.sql, job.session.dialect(), &view.inputs);
    let is_qualified = query.is_ok_and(|query| query.inputs().iter().all(|it| it.name.len() > 1));
    is_qualified
        && job
            .session
            .try_columns(&view.sql)
            .is_ok_and(|it| it.as_ref() == Some(&built.columns))
}

fn is_append_only(node: &Node) -> bool {
    matches!(node.kind, Kind::Source(_)) && node.config.flag("append_only") == Some(true)
}

/// How the input's changes can be followed, if they can. The key comes later.
fn tracking(job: &Job<'_>, input: &Input<'_>) -> Result<Option<Listed>> {
    if input.log.is_some() {
        return Ok(Some(Listed::default()));
    }
    if !is_append_only(input.node) {
        return Ok(None);
    }
    let field = input.node.config.text("loaded_at_field").unwrap_or("null");
    let described = job
        .session
        .try_columns(&format!("select {field} from {}", input.rows))?;
    if !described.is_some_and(|it| it.len() == 1 && it[0].family().is_time()) {
        return Err(input.node.wrong_arrival_field().into());
    }
    Ok(Some(Listed {
        arrived_at: Some(format!("({field})")),
        ..Listed::default()
    }))
}

/// A key for all the inputs that can be followed or, failing that, for the largest of them. The
/// obstacle is what rules out the first.
fn prove(
    job: &Job<'_>,
    query: &Query,
    inputs: &[Input<'_>],
) -> Result<(Option<Derivation>, Option<Obstacle>)> {
    let changing = inputs
        .iter()
        .positions(|it| it.listed.is_some())
        .map(TableId)
        .collect_vec();
    let obstacle = match query.infer(&changing) {
        Ok(derivation) => return Ok((Some(derivation), None)),
        Err(obstacle) => obstacle,
    };
    let mut by_size = Vec::new();
    for &id in changing.iter().filter(|_| changing.len() > 1) {
        let count = job
            .session
            .row(&format!("select count(*) from {}", inputs[id.0].rows))?;
        by_size.push((Reverse(count.count(0)), id));
    }
    let by_size = by_size.into_iter().sorted().map(|(_, id)| id).collect_vec();
    let derivation = (1..by_size.len())
        .rev()
        .find_map(|count| query.infer(&by_size[..count]).ok());
    Ok((derivation, Some(obstacle)))
}

/// Gives each input its part in the key, and gives the key. An input with no part is fingerprinted.
fn adopt(job: &Job<'_>, derivation: &Derivation, inputs: &mut [Input<'_>]) -> Vec<String> {
    let parts = match derivation.shape {
        Shape::Keyed => derivation.key.iter().collect(),
        Shape::RowWise => cheapest(job, &derivation.key, inputs),
    };
    for (position, input) in inputs.iter_mut().enumerate() {
        let sources = parts
            .iter()
            .flat_map(|it| &it.inputs)
            .filter(|it| it.table == TableId(position));
        let sources = sources.collect_vec();
        input.listed = input
            .listed
            .take()
            .filter(|_| !sources.is_empty())
            .map(|listed| Listed {
                key: sources.iter().map(|it| it.sql.clone()).collect(),
                key_columns: sources.iter().flat_map(|it| it.columns.clone()).collect(),
                ..listed
            });
    }
    parts
        .iter()
        .map(|it| job.session.dialect().quote(&it.column))
        .collect()
}

/// Where rows are only mapped, any columns that they carry are an exact key. The best are those
/// that changes come by: the arrival time or the parent's key.
fn cheapest<'d>(job: &Job<'_>, carried: &'d [KeyPart], inputs: &[Input<'_>]) -> Vec<&'d KeyPart> {
    let dialect = job.session.dialect();
    let copies = carried
        .iter()
        .filter(|part| part.inputs.iter().all(|it| it.copied));
    let brings_changes = |part: &&KeyPart| {
        part.inputs.iter().all(|source| {
            let input = &inputs[source.table.0];
            let natural = match &input.log {
                Some(record) => record.key.iter().map(String::as_str).collect_vec(),
                None => input.node.config.texts("loaded_at_field"),
            };
            let mut columns = natural
                .iter()
                .filter_map(|it| find_column(dialect, &input.columns, it));
            columns.any(|it| source.columns.contains(&it.name))
        })
    };
    let choices = [
        copies.clone().filter(brings_changes).collect_vec(),
        copies.collect(),
    ];
    choices
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_else(|| carried.iter().collect())
}
