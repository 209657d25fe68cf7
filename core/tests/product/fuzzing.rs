//! Mangled input to each parser that weirline has of its own. It may be refused, and never by a panic.
//!
//! `PROPTEST_CASES=100000` makes a long run of it.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use weirline::{Code, CompileOptions, LineageOptions, ListOptions, Result};

use crate::sandbox::Sandbox;

const ODD: [&str; 22] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "'",
    "\"",
    "\\",
    ",",
    ".",
    ":",
    "-",
    "*",
    " ",
    "\n",
    "é",
    "İ",
    "😀",
    "0",
    "99999999999999999999",
    "-9223372036854775808",
];

/// A sample in which a few spans have been replaced by odd characters, or by spans of another.
fn mangled(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let span = |(text, start, length): (&str, Index, usize)| {
        text.chars()
            .skip(start.index(text.len()))
            .take(length)
            .collect()
    };
    let part = prop_oneof![
        select(&ODD[..]).prop_map(str::to_owned),
        (select(samples), any::<Index>(), 0..14_usize).prop_map(span)
    ];
    (
        select(samples),
        prop::collection::vec((any::<Index>(), 0..4_usize, part), 1..4),
    )
        .prop_map(|(sample, edits)| {
            let mut letters = Vec::from_iter(sample.chars());
            for (at, length, part) in edits {
                let start = at.index(letters.len() + 1);
                letters.splice(start..letters.len().min(start + length), part.chars());
            }
            String::from_iter(letters)
        })
}

/// Some of the inputs must be taken, or they have all stopped at the first step.
fn survives<T>(inputs: impl Strategy<Value = String>, read: impl Fn(&str) -> Result<T>) {
    let taken = std::cell::Cell::new(0);
    let outcome = TestRunner::deterministic().run(&inputs, |text| {
        match read(&text) {
            Ok(_) => taken.set(taken.get() + 1),
            Err(error) => prop_assert!(
                error
                    .diagnostics()
                    .iter()
                    .all(|it| it.code != Code::Internal),
                "{error}"
            ),
        }
        Ok(())
    });
    outcome.unwrap();
    assert_ne!(taken.get(), 0);
}

fn shop() -> Sandbox {
    Sandbox::new(&[
        ("models/a.sql", "select 1 as id, 2 as n, current_date as t"),
        ("models/b.sql", "select * from {{ ref('a') }}"),
    ])
}

fn compiling(path: &str, text: &str) -> CompileOptions {
    CompileOptions {
        select: "b".into(),
        files: [(path.to_owned(), text.to_owned())].into(),
        ..Default::default()
    }
}

#[test]
fn templates() {
    let (sandbox, samples) = (
        shop(),
        &[
            "{% set xs = [3, 1, 2] %}{% do xs.append(4) %}{% for x in xs[::-1] if x > 1 %}{{ loop.index ** 2 // x % 3 }}{% else %}-{% endfor %}",
            "{% macro m(a, b=2) %}{{ caller() if caller }}{{ return({'k': a ~ b}) }}{% endmacro %}{% call m(1) %}x{% endcall %}",
            "{{ '%05.2f %s' % (1.5, 'a') }} {{ '{0:>8,}|{x!r}'.format(12, x='y') }} {{ 'a,b'.split(',', 1)[-1].center(5).title()[1:-1] }}",
            "{{ modules.re.sub('(?P<a>x+)[^y]{1,2}', '\\\\g<a>', 'xxz') }} {{ (modules.datetime.date(2020, 1, 31) + modules.datetime.timedelta(days=1)).strftime('%Y-%j') }}",
            "{%- set ns = namespace(n=0) -%}{% set ns.n, y = 1, 2 %}{% raw %}{{ {% endraw %}{# c #}{{ range(1, 9, 2) | batch(3) | list | tojson }} {{ 2.5 | round(1) | int }}",
        ],
    );
    let project = sandbox.open();
    survives(mangled(samples), |it| {
        project.compile(compiling("models/b.sql", it))
    });
}

#[test]
fn selectors() {
    let (sandbox, samples) = (
        shop(),
        &[
            "2+a+1 @b,tag:x*",
            "config.meta.owner:x path:models/[ab].sql",
            "fqn:shop.a.v1 source:s.t+ run_schedule:15_minutes",
            "resource_type:model,test_type:unit package:this",
        ],
    );
    let project = sandbox.open();
    survives(mangled(samples), |it| {
        project.ls(ListOptions {
            select: it.into(),
            ..Default::default()
        })
    });
}

#[test]
fn durations_and_schedules() {
    let (sandbox, samples) = (
        shop(),
        &[
            "3 days",
            "15 minutes",
            "1 month",
            "*/5 6-8 1 JAN MON-FRI",
            "07:30",
            "P1Y2DT3H",
        ],
    );
    let keys = select(
        &[
            "lookback_window",
            "run_schedule",
            "deadline",
            "monitor_delay",
            "arrival_lag",
            "full_refresh_schedule",
        ][..],
    );
    let config = |(key, text): (&str, String)| {
        serde_json::json!({"models": [{"name": "b", "config": {"materialized": "incremental", "event_time": "t", "run_schedule": "daily", key: text}}]}).to_string()
    };
    let project = sandbox.open();
    survives((keys, mangled(samples)).prop_map(config), |it| {
        project.compile(compiling("models/b.yml", it))
    });
}

#[test]
fn configs_and_properties() {
    let (sandbox, samples) = (
        shop(),
        &[
            "models: [{name: b, config: {materialized: incremental, unique_key: [id], incremental_strategy: auto, grants: {+select: [x]}, monitors: [volume, {columns: [n]}]}}]",
            "models:\n  - name: b\n    columns: &c\n      - {name: id, data_tests: [unique, {relationships: {to: ref('a'), field: id}}]}\n  - {name: a, columns: *c}",
            "models: [{name: b, latest_version: 1, versions: [{v: 1, defined_in: b, columns: [{include: '*', exclude: [n]}]}], config: {contract: {enforced: true}}}]",
            "sources: [{name: s, freshness: {warn_after: {count: 1, period: day}}, tables: [{name: t}]}]\nunit_tests: [{name: u, model: b, given: [], expect: {rows: [{id: 1}]}}]",
        ],
    );
    let project = sandbox.open();
    survives(mangled(samples), |it| {
        project.compile(compiling("models/b.yml", it))
    });
}

#[test]
fn sql_analysis() {
    let (sandbox, samples) = (
        shop(),
        &[
            "with recursive c (x) as (select id from main.a union all select x + 1 from c) select c.*, (select max(n) from main.a where id = x) m from c",
            "select * exclude (n) replace (id + 1 as id), sum(n) over w from main.a join main.a z using (id) window w as (order by 1) qualify 1 = 1",
            "select id, u.v, count(*) filter (where n > 1) from main.a, lateral (select n as v) u, unnest([1]) t (k) group by rollup (1, 2) order by all",
            "select * from (values (1, {'a': 2})) v (p, q) natural join main.a pivot (sum(n) for id in (1, 2)) union by name select list_transform([1], x -> x) p",
        ],
    );
    let project = sandbox.open();
    survives(mangled(samples), |it| {
        sandbox.write("models/b.sql", format!("-- {{{{ ref('a') }}}}\n{it}"));
        project.reload()?;
        project.check(Default::default())?;
        project.lineage(LineageOptions::default())
    });
}
