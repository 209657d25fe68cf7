//! What must hold of every store.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};
use weirline::{Code, Condition, MetricStore, MetricValue, Test};

use super::{contents, metrics, online, open_with, sync};
use crate::conformance::upkeep::at;
use crate::sandbox::{Sandbox, succeeded};

/// A new, empty store, and what empties it again.
struct Place {
    sandbox: Sandbox,
    url: String,
    search_url: Option<String>,
}

macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {
        $(mod $test {
            #[test]
            fn sqlite() {
                super::$test(super::Place::sqlite());
            }

            #[cfg(feature = "mongodb")]
            mod service {
                #[test]
                fn mongodb() {
                    super::super::$test(super::super::Place::mongodb());
                }
            }
        })+
    };
}

on_every_store!(
    values_keep_their_types_and_hostile_texts_stay_data,
    a_reverse_lookup_takes_values_ranges_and_sets_by_the_page,
    the_latest_publication_wins_and_outlives_every_sync,
    an_emptied_store_is_filled_again,
    the_store_ends_equal_to_the_table_whatever_is_interrupted,
);

impl Place {
    fn sqlite() -> Self {
        let sandbox = Sandbox::new(&[]);
        Self {
            url: format!("sqlite://{}/store.sqlite", sandbox.path().display()),
            search_url: None,
            sandbox,
        }
    }

    #[cfg(feature = "mongodb")]
    #[allow(clippy::disallowed_methods)]
    fn mongodb() -> Self {
        let [server, search] = ["MONGODB", "OPENSEARCH"].map(|it| {
            std::env::var(format!("WEIRLINE_TEST_{it}")).expect("run `make test-services`")
        });
        Self {
            sandbox: Sandbox::new(&[]),
            url: format!("{server}/t{}", uuid::Uuid::new_v4().simple()),
            search_url: Some(search),
        }
    }

    fn open(&self) -> MetricStore {
        MetricStore::connect(&self.url, self.search_url.as_deref()).unwrap()
    }

    fn build(&self, sql: &str) -> MetricStore {
        self.sandbox.write("models/a.sql", online(sql));
        self.sandbox.build();
        let store = self.open();
        succeeded(sync(&open_with(&self.sandbox, &store)));
        store
    }

    /// `part` is 0 for the values, and 1 for their index.
    fn empty(&self, part: usize) {
        match (&self.search_url, part) {
            (None, 0) => self.sandbox.remove("store.sqlite"),
            (None, _) => drop(
                rusqlite::Connection::open(&self.url[9..])
                    .unwrap()
                    .execute("delete from facts where is_published = 0", [])
                    .unwrap(),
            ),
            #[cfg(feature = "mongodb")]
            (Some(_), 0) => mongodb::sync::Client::with_uri_str(&self.url)
                .unwrap()
                .default_database()
                .unwrap()
                .drop()
                .run()
                .unwrap(),
            #[cfg(feature = "mongodb")]
            (Some(search), _) => {
                let agent = ureq::Agent::config_builder()
                    .proxy(None)
                    .build()
                    .new_agent();
                agent
                    .delete(format!(
                        "{search}/weirline_{}_*",
                        self.url.rsplit('/').next().unwrap()
                    ))
                    .call()
                    .unwrap();
            }
            #[cfg(not(feature = "mongodb"))]
            _ => unreachable!(),
        }
    }
}

/// A search index shows a publication within a second.
fn finds(store: &MetricStore, conditions: &[Condition], expected: &[&str]) {
    let (started, ids) = (Instant::now(), || {
        store
            .find_entities("m", "e", conditions, 100, None)
            .unwrap()
            .ids
    });
    while ids() != expected && started.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(ids(), expected, "{conditions:?}");
}

fn values_keep_their_types_and_hostile_texts_stay_data(place: Place) {
    let store = place.build(
        r#"select 'a/''"$ne' as id, 9223372036854775807 as big, 12345678901234567890.10::decimal(38, 2) as exact, 0.1::float as small,
        '-inf'::double as low, timestamptz '2030-01-01 01:00:00.000001+01' as seen, date '1969-12-31' as born, null::int as nothing,
        timestamp '9999-12-31 23:59:59' as never, '-infinity'::date as ever,
        true as yes, [1, 2] as list, '{"$gt": ""} OR *' as "$where.x", repeat('é', 20000) as long"#,
    );
    let (id, hostile) = (r#"a/'"$ne"#, r#"{"$gt": ""} OR *"#);
    let expected = json!({
        "big": ["integer", "9223372036854775807"], "exact": ["decimal", "12345678901234567890.10"], "small": 0.1, "low": ["float", "-Infinity"],
        "seen": ["timestamp", "2030-01-01T00:00:00.000001Z"], "born": ["date", "1969-12-31"], "nothing": null, "yes": true, "list": "[1,2]",
        "never": ["timestamp", "9999-12-31T23:59:59Z"], "ever": ["date", "0001-01-01"],
        "$where.x": hostile, "long": "é".repeat(20_000),
    });
    assert_eq!(contents(&store), json!({id: expected}));
    let equal = |(name, value)| Condition::new(name, Test::Eq(value));
    finds(
        &store,
        &Vec::from_iter(metrics(expected).into_iter().map(equal)),
        &[id],
    );
    finds(&store, &[equal(("$where.x".to_owned(), "*".into()))], &[]);
    finds(
        &store,
        &[equal(("big".to_owned(), (i64::MAX - 1).into()))],
        &[],
    );
    assert_eq!(
        json!(
            store
                .get_metrics("m", "e", &[id, hostile], Some(&["yes", "no"]))
                .unwrap()
        ),
        json!({id: {"yes": true}})
    );
    assert!(
        store
            .get_metrics("m", "other", &[id], None)
            .unwrap()
            .is_empty()
    );
}

fn a_reverse_lookup_takes_values_ranges_and_sets_by_the_page(place: Place) {
    let store = place.build("select n as id, nullif((n - 4) * 2.5, 10) as score, ['x', 'y', 'z'][n % 3 + 1] as plan from range(9) as numbers (n)");
    let score = |test| Condition::new("score", test);
    finds(
        &store,
        &[score(Test::Gt((-7.5).into())), score(Test::Lte(5.into()))],
        &["2", "3", "4", "5", "6"],
    );
    finds(
        &store,
        &[
            score(Test::Lt(0.into())),
            Condition::new("plan", Test::In(vec!["x".into(), "z".into()])),
        ],
        &["0", "2", "3"],
    );
    finds(&store, &[score(Test::Eq(MetricValue::Null))], &["8"]);
    for test in [
        Test::Gte("".into()),
        Test::In(Vec::new()),
        Test::Gte(MetricValue::Null),
    ] {
        finds(&store, &[score(test)], &[]);
    }
    let (mut pages, mut cursor) = (Vec::new(), None);
    while pages.is_empty() || cursor.is_some() {
        let page = store
            .find_entities("m", "e", &[], 3, cursor.as_deref())
            .unwrap();
        pages.push(page.ids.concat());
        cursor = page.cursor;
    }
    assert_eq!(pages, ["012", "345", "678"]);
    assert_eq!(
        store
            .find_entities("m", "e", &[], 3, Some("3"))
            .unwrap_err()
            .code(),
        Code::InvalidOption
    );
}

fn the_latest_publication_wins_and_outlives_every_sync(place: Place) {
    let store = place.build("select unnest([1, 2]) as id, 5 as n");
    std::thread::scope(|scope| {
        for day in [3, 9, 1, 7, 2, 8] {
            let store = &store;
            scope.spawn(move || {
                ["1", "3"].map(|id| {
                    store
                        .publish_metrics(
                            "m",
                            "e",
                            id,
                            &metrics(json!({"live": day})),
                            Some(at(&day.to_string())),
                        )
                        .unwrap()
                })
            });
        }
    });
    finds(
        &store,
        &[
            Condition::new("live", Test::Eq(9.into())),
            Condition::new("n", Test::Eq(5.into())),
        ],
        &["1"],
    );
    place.build("select 3 as id, 6 as n");
    assert_eq!(
        contents(&store),
        json!({"1": {"live": 9}, "3": {"live": 9, "n": 6}})
    );
}

fn an_emptied_store_is_filled_again(place: Place) {
    drop(place.build("select unnest([1, 2]) as id, 5 as n"));
    place.empty(0);
    let store = place.build("select unnest([1, 3]) as id, 5 as n");
    assert_eq!(contents(&store), json!({"1": {"n": 5}, "3": {"n": 5}}));
    store
        .publish_metrics("m", "e", "4", &metrics(json!({"live": 1})), None)
        .unwrap();
    place.empty(1);
    store
        .publish_metrics("m", "e", "4", &metrics(json!({"live": 1})), None)
        .unwrap();
    assert_eq!(
        store.find_entities("m", "e", &[], 9, None).is_err(),
        place.search_url.is_some()
    );
    succeeded(sync(&open_with(&place.sandbox, &store)));
    assert_eq!(
        contents(&store),
        json!({"1": {"n": 5}, "3": {"n": 5}, "4": {"live": 1}})
    );
}

/// Each step gives some ids a value or none, and then syncs. The store fails at some call, before or after it.
fn the_store_ends_equal_to_the_table_whatever_is_interrupted(place: Place) {
    place.sandbox.write(
        "models/a.sql",
        online("select * from given").replace("'table'", "'view'"),
    );
    place
        .sandbox
        .execute("create table given (id integer, n integer)");
    place.sandbox.build();
    let store = place.open();
    let project = open_with(&place.sandbox, &store);
    let step = (
        prop::collection::btree_map(0..6, prop::option::of(0..3), 0..5),
        0..16_usize,
    );
    let config = Config {
        cases: if place.search_url.is_some() { 8 } else { 20 },
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let interrupted = std::cell::Cell::new(0);
    let outcome = runner.run(&prop::collection::vec(step, 1..5), |steps| {
        for (changes, last) in steps {
            let change = |(id, n): (i32, Option<i32>)| {
                format!(
                    "delete from given where id = {id};{}",
                    n.map(|n| format!("insert into given values ({id}, {n});"))
                        .unwrap_or_default()
                )
            };
            place
                .sandbox
                .execute(&(String::from_iter(changes.into_iter().map(change)) + "select 1"));
            let failing = MetricStore::new(super::syncing::Failing::after(
                last / 2,
                last % 2 == 0,
                store.backend().unwrap(),
            ));
            let run = open_with(&place.sandbox, &failing).sync(Default::default());
            interrupted.set(interrupted.get() + usize::from(!run.is_ok_and(|it| it.success)));
        }
        succeeded(sync(&project));
        let Value::Array(rows) = place.sandbox.rows("select id::text, n from given") else {
            unreachable!()
        };
        prop_assert_eq!(
            contents(&store),
            Value::from_iter(
                rows.iter()
                    .map(|it| (it[0].as_str().unwrap(), json!({"n": it[1]})))
            )
        );
        Ok(())
    });
    outcome.unwrap();
    assert!(interrupted.get() > 5);
}

#[test]
fn sort_keys_are_in_the_order_of_their_numbers() {
    let decimal = |(digits, scale): (i64, i64)| bigdecimal::BigDecimal::new(digits.into(), scale);
    let number = || (prop_oneof![-200..200_i64, any::<i64>()], -3..20_i64).prop_map(decimal);
    let outcome = TestRunner::deterministic().run(&(number(), number()), |(a, b)| {
        prop_assert_eq!(
            MetricValue::from(a.clone())
                .sort_key()
                .cmp(&MetricValue::from(b.clone()).sort_key()),
            a.cmp(&b)
        );
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_file_of_another_program_or_a_later_format_is_left_alone() {
    for (sql, cause) in [
        ("create table mine (n)", "another program"),
        (
            "pragma application_id = 2003134834; pragma user_version = 2",
            "later",
        ),
    ] {
        let place = Place::sqlite();
        rusqlite::Connection::open(&place.url[9..])
            .unwrap()
            .execute_batch(sql)
            .unwrap();
        assert!(
            MetricStore::open(&place.url)
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[cfg(feature = "mongodb")]
mod service {
    use super::*;
    use crate::loopback::Server;

    #[test]
    fn writes_that_a_bulk_reply_refuses_are_sent_again_or_reported() {
        let server = Server::start(|request, earlier, _| {
            let status = [429, 201, 400][earlier.len()];
            request.line.contains("_bulk").then(|| (200, json!({"items": [{"index": {"status": status, "error": {"type": "some_exception"}}}]})))
        });
        let place = Place {
            search_url: Some(format!("http://me:p%40ss@127.0.0.1:{}", server.port)),
            ..Place::mongodb()
        };
        let publish = || {
            place
                .open()
                .publish_metrics("m", "e", "1", &metrics(json!({"n": 1})), None)
        };
        publish().unwrap();
        let refusal = publish().unwrap_err().to_string();
        assert!(
            refusal.contains("400 some_exception") && !refusal.contains("p%40ss"),
            "{refusal}"
        );
        assert!(
            server.requests("POST")[1]
                .headers
                .contains(&"basic bWU6cEBzcw==".to_lowercase())
        );
    }
}
