//! Renders `python-cases.jsonl`, whose outputs are those of dbt 1.11 with dbt-duckdb.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::RecordBatch;
use parking_lot::Mutex;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::class::pure;
use super::{FUNCTIONS, cell_json, column, column_class, function, modules, table};
use crate::diagnostic::Result;
use crate::template::{self, Engine, Source, Undefined, Value};
use crate::warehouse::{self, Dialect, testing};

#[derive(Deserialize)]
struct Case {
    /// The query whose result the template sees as `t`.
    sql: Option<String>,
    template: String,
    /// Absent where dbt fails.
    output: Option<String>,
    #[serde(default)]
    printed: String,
}

fn dialect() -> Arc<dyn Dialect> {
    let duckdb = testing::duckdb(Path::new("/"), json!({}), &Arc::default());
    duckdb.unwrap().dialect
}

fn query(sql: &str) -> (arrow_schema::SchemaRef, Vec<RecordBatch>) {
    let mut connection = testing::in_memory();
    connection.execute("set timezone = 'Asia/Tokyo'").unwrap();
    let rows = connection.query(sql).unwrap();
    (rows.schema(), rows.map(Result::unwrap).collect())
}

fn noon() -> jiff::Timestamp {
    "2024-07-01T12:00:00.123456789Z".parse().unwrap()
}

/// Renders with dbt's modules and functions, and with `extra` over them.
fn render(text: &str, extra: &[(&str, Value)]) -> Result<String> {
    let functions = FUNCTIONS
        .iter()
        .map(|name| (*name, function(name).unwrap()));
    let globals = functions.chain([("modules", modules(Arc::new(noon), &Arc::default()))]);
    let globals = globals.chain(extra.iter().cloned());
    let globals = template::dict(globals.map(|(name, value)| (name.into(), value)));
    let source = Source {
        path: "case.sql",
        text,
        first_line: 1,
    };
    Engine::new().render(source, &globals, Undefined::Strict)
}

#[test]
fn templates_render_as_they_do_in_dbt() {
    let api = template::dict([("Column".into(), column_class(&dialect()))]);
    let mut tables = std::collections::BTreeMap::new();
    let mut differences = Vec::new();
    for line in include_str!("../../../../tests/fixtures/python-cases.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let result = case.sql.map(|sql| {
            let run = |sql: &String| {
                let (schema, batches) = query(sql);
                table(&schema, &batches).unwrap()
            };
            tables.entry(sql).or_insert_with_key(run).clone()
        });
        let printed = Arc::new(Mutex::new(String::new()));
        let sink = printed.clone();
        let print = pure("print", move |arguments| {
            *sink.lock() = arguments.positional()[0].to_string();
            Ok("".into())
        });
        let extra = [("api", api.clone()), ("t", result.into()), ("print", print)];
        let output =
            render(&case.template, &extra).map_err(|it| it.diagnostics()[0].message.clone());
        let (found, expected) = (
            (output, printed.lock().clone()),
            (case.output, case.printed),
        );
        if (found.0.as_ref().ok(), &found.1) != (expected.0.as_ref(), &expected.1) {
            differences.push(format!(
                "{}\n  ours {found:?}\n  dbt  {expected:?}",
                case.template
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_clock_is_read_only_when_a_template_asks_for_the_time() {
    let reads = Arc::new(AtomicUsize::new(0));
    let counter = reads.clone();
    let clock = Arc::new(move || {
        counter.fetch_add(1, Ordering::Relaxed);
        noon()
    });
    let extra = [
        ("modules", modules(clock, &Arc::default())),
        ("started", super::utc_datetime(noon())),
    ];

    let fixed = "{{ modules.datetime.datetime(2024, 1, 1) }} {{ started }}";
    let expected = "2024-01-01 00:00:00 2024-07-01 12:00:00.123456+00:00";
    assert_eq!(render(fixed, &extra).unwrap(), expected);
    assert_eq!(reads.load(Ordering::Relaxed), 0);

    let current = "{% set dt = modules.datetime.datetime %}{{ dt.utcnow() }} \
        {{ dt.now(modules.pytz.timezone('Asia/Tokyo')).hour }} \
        {{ dt.now().astimezone() == started }}";
    assert_eq!(
        render(current, &extra).unwrap(),
        "2024-07-01 12:00:00.123456 21 True"
    );
    assert_eq!(reads.load(Ordering::Relaxed), 3);
}

#[test]
fn work_without_end_is_an_error() {
    for (text, expected) in [
        ("{{ modules.itertools.cycle('a') | list }}", "more than"),
        (
            "{% for a in modules.itertools.repeat(1) %}{% endfor %}",
            "more than",
        ),
        (
            "{{ modules.itertools.islice(modules.itertools.repeat(1), 2000000, none) }}",
            "more than",
        ),
        (
            "{{ modules.itertools.permutations(range(100)) }}",
            "more than",
        ),
        (
            r"{{ modules.re.match('(a*)*\\1(?=b)', 'a' * 100) }}",
            "backtracks",
        ),
    ] {
        let error = render(text, &[]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let circular =
        "{% set a = [] %}{% do a.append(a) %}{{ toyaml(a) }} {{ fromjson('[' * 200 ~ ']' * 200) }}";
    assert_eq!(render(circular, &[]).unwrap(), "None None");
}

#[test]
fn a_warehouse_column_keeps_its_type() {
    let types = [
        "VARCHAR",
        "character varying(20)",
        "DECIMAL(18,3)",
        "ENUM('a', 'b')",
    ];
    let described = types.map(|data_type| {
        let found = warehouse::Column {
            name: "a".to_owned(),
            data_type: data_type.to_owned(),
        };
        let extra = [("c", column(&found, &dialect()))];
        render("{{ c.dtype }}|{{ c.data_type }}", &extra).unwrap()
    });
    let expected = [
        "VARCHAR|character varying(256)",
        "character varying|character varying(20)",
        "DECIMAL(18,3)|DECIMAL(18,3)",
        "ENUM('a', 'b')|ENUM('a', 'b')",
    ];
    assert_eq!(described, expected);
}

#[test]
fn json_cells_are_numbers_only_when_that_is_exact() {
    for (sql, expected) in [
        ("-1", json!(-1)),
        ("1.50", json!(1.5)),
        ("0.1::float", json!(0.1)),
        ("1e300", json!(1e300)),
        ("2::hugeint", json!(2)),
        ("'nan'::double", json!("NaN")),
        (
            "0.12345678901234567890123",
            json!("0.12345678901234567890123"),
        ),
        ("100000000000000000000", json!("100000000000000000000")),
        ("'1'", json!("1")),
        ("'b'::enum('a', 'b')", json!("b")),
        ("'infinity'::date", json!("9999-12-31")),
        (
            "timestamptz '2024-07-01 12:00:00+00'",
            json!("2024-07-01T21:00:00+09:00"),
        ),
        (
            "{'a': [true, null], 'b': map {1: 2}}",
            json!({"a": [true, null], "b": {"1": 2}}),
        ),
    ] {
        let (_, batches) = query(&format!("select {sql}"));
        assert_eq!(cell_json(batches[0].column(0), 0), expected, "{sql}");
    }
}

fn extreme_number() -> impl Strategy<Value = Value> {
    prop_oneof![
        (-40..10_001_i64).prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<i128>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        proptest::sample::select(vec![i128::MIN, i128::MAX, 0]).prop_map(Value::from),
    ]
}

/// Whether it renders or fails as a mistake of the template does.
fn is_handled(expression: &str, extra: &[(&str, Value)]) -> bool {
    let text = format!("{{% set d, re = (modules.datetime, modules.re) %}}{{{{ {expression} }}}}");
    render(&text, extra)
        .err()
        .is_none_or(|error| error.code() == crate::diagnostic::Code::TemplateError)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn no_number_breaks_a_date(a in extreme_number(), b in extreme_number()) {
        let extra = [("a", a), ("b", b)];
        for expression in [
            "d.datetime(a, 1, 1, microsecond=b).astimezone()",
            "d.datetime.max - d.timedelta(a, b)",
            "[d.date.fromordinal(a), d.date.fromisocalendar(a, b, 7)]",
            "d.datetime.fromtimestamp(a, modules.pytz.timezone('Asia/Tokyo'))",
            "d.timedelta.min * a / b",
            "d.timedelta.min // a",
        ] {
            prop_assert!(is_handled(expression, &extra), "{expression}");
        }
    }

    #[test]
    fn no_text_breaks_a_pattern_or_a_format(
        a in r"[-\\()\[\]{}?*+|^$P<>=#,%:01agé]{0,7}",
        b in "[ab0é\n]{0,4}",
    ) {
        let extra = [("a", a.into()), ("b", b.into())];
        for expression in [
            "[re.split(a, b), re.fullmatch(a, b)]",
            "re.sub('(a)|', a, b)",
            "[d.datetime.max.strftime(a), d.datetime.strptime(b, a)]",
        ] {
            prop_assert!(is_handled(expression, &extra), "{expression}");
        }
    }

    #[test]
    fn text_comes_back_from_yaml(
        a in "[-:#'\" \t\r\n\u{85}\u{2028}\u{feff}\0.0aé😀]{0,12}",
        n in 1..20_usize,
    ) {
        let text = "{{ fromyaml(toyaml({'k': [a], a: 1})) == {'k': [a], a: 1} }}";
        prop_assert_eq!(render(text, &[("a", a.repeat(n).into())]).unwrap(), "True");
    }
}
