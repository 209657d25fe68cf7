//! `monitor`, `monitor mark` and `profile`.

use clap::{Args, Subcommand, ValueEnum};

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::console::{minute, or_blank, word};
use crate::cli::session::{Session, call_options};
use crate::cli::summary::summary;
use crate::diagnostic::{Result, counted};
use crate::monitor::{ColumnProfile, MonitorPoint, PointMark};
use crate::project::{MarkOptions, MonitorOptions, ProfileOptions};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline monitor -t prod
  weirline monitor -s orders --since 2025-03-01   Measure again after a backfill
  weirline monitor mark 5d41402abc4b2a normal

Exit status: 1 if an anomaly is open.";

pub(super) const PROFILE_EXAMPLES: &str = "\
Examples:
  weirline profile -s orders
  weirline profile -s source:shop.payments --format json";

/// Of each series, the table shows the latest.
const MOST_SHOWN: usize = 10;

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(subcommand)]
    mark: Option<Mark>,
    #[command(flatten)]
    select: Select,
    /// Measure the buckets from this time on again
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
}

#[derive(Debug, Subcommand)]
enum Mark {
    /// Say what points are, which changes the intervals of later ones
    #[command(after_help = EXAMPLES, override_usage = "weirline monitor mark <ID>... normal|anomaly")]
    Mark {
        /// The ids of the points, and then normal or anomaly
        #[arg(required = true, num_args = 2.., value_name = "ID")]
        words: Vec<String>,
    },
}

pub(super) fn monitor(flags: Flags, session: &Session) -> Result<Exit> {
    if let Some(Mark::Mark { words }) = flags.mark {
        return mark(words, session);
    }
    let (selection, console) = (session.selection(&flags.select)?, &session.console);
    let call = session.call(true)?;
    let options = call_options!(
        call,
        selection,
        MonitorOptions {
            since: session.time(&flags.since, "since")?,
            threads: session.threads(),
        }
    );
    let result = call.end(call.project.monitor(options))?;
    let series = result
        .anomalies
        .chunk_by(|a, b| (&a.node_id, &a.metric) == (&b.node_id, &b.metric));
    let latest = series.flat_map(|it| &it[it.len().saturating_sub(MOST_SHOWN)..]);
    console.table(
        [
            "anomaly",
            "table",
            "metric",
            "bucket (UTC)",
            "value",
            "from",
            "to",
        ],
        latest.map(anomaly),
    );
    console.note(match result.run.results.is_empty() {
        true => "Nothing to do: no selected table has the config `monitors`".to_owned(),
        false => summary(&result.run, &session.verb, console),
    });
    console.document(&result);
    Ok(Exit::after(result.run.success, result.run.cancelled))
}

fn number(value: Option<f64>) -> String {
    or_blank(value, |it| ((it * 1e4).round() / 1e4).to_string())
}

fn anomaly(it: &MonitorPoint) -> [String; 7] {
    let table = it
        .node_id
        .splitn(3, '.')
        .last()
        .unwrap_or_default()
        .to_owned();
    [
        it.id.clone(),
        table,
        it.metric.clone(),
        minute(it.bucket_start),
        number(it.observed),
        number(it.lower_bound),
        number(it.upper_bound),
    ]
}

fn mark(mut words: Vec<String>, session: &Session) -> Result<Exit> {
    let mark = words
        .pop()
        .and_then(|it| PointMark::from_str(&it, true).ok());
    let call = session.call(false)?;
    let user = session.variables.named("USER").map(str::to_owned);
    let marked = call.end(call.project.monitor_mark(call_options!(
        call,
        MarkOptions {
            ids: words,
            mark,
            user,
        }
    )))?;
    session.console.note(format!(
        "Marked {} as {}",
        counted(marked.len(), "point"),
        word(mark)
    ));
    session.console.document(&marked);
    Ok(Exit::Success)
}

pub(super) fn profile(select: Select, session: &Session) -> Result<Exit> {
    let (selection, console) = (session.selection(&select)?, &session.console);
    let call = session.call(false)?;
    let profiles = call.end(call.project.profile(call_options!(
        call,
        selection,
        ProfileOptions {}
    )))?;
    for table in &profiles {
        console.note(format!("{}: {}", table.name, counted(table.rows, "row")));
        console.table(
            [
                "column",
                "type",
                "null",
                "distinct",
                "min",
                "max",
                "mean",
                "deviation",
            ],
            table.columns.iter().map(column),
        );
    }
    console.document(&profiles);
    Ok(Exit::Success)
}

fn column(it: &ColumnProfile) -> [String; 8] {
    let (nulls, distinct) = (
        or_blank(it.null_share, |it| format!("{:.1}%", it * 100.0)),
        or_blank(it.distinct, |it| it.to_string()),
    );
    [
        it.name.clone(),
        it.data_type.clone(),
        nulls,
        distinct,
        number(it.min),
        number(it.max),
        number(it.mean),
        number(it.deviation),
    ]
}
