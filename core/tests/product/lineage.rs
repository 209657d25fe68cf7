//! Columns traced across a project.

use itertools::Itertools;
use weirline::{Code, Error, LineageEntry, LineageOptions, LineageResult};

use crate::sandbox::{Sandbox, model};

const SOURCES: &str = "
sources:
  - name: raw
    schema: main
    tables:
      - name: payments
        columns: [{name: id}, {name: cents}]
      - name: rates
";

fn try_trace(sandbox: &Sandbox, column: &str, downstream: bool) -> Result<LineageResult, Error> {
    sandbox.open().lineage(LineageOptions {
        column: Some(column.to_owned()).filter(|it| !it.is_empty()),
        downstream,
        ..LineageOptions::default()
    })
}

fn title(entry: &LineageEntry) -> String {
    std::iter::once(&entry.name).chain(&entry.column).join(".")
}

/// Each link, and each entry that is unknown, in alphabetical order.
#[track_caller]
fn links(sandbox: &Sandbox, column: &str, downstream: bool) -> Vec<String> {
    let entries = &try_trace(sandbox, column, downstream).unwrap().entries;
    let lines = entries.iter().flat_map(|entry| {
        let links = entry.links.iter();
        let links = links.map(|it| format!("{:?} {}", it.usage, title(&entries[it.entry])));
        let unknown = entry.unknown.as_ref().map(|_| "unknown".to_owned());
        links
            .chain(unknown)
            .map(|it| format!("{}: {it}", title(entry)))
    });
    lines.sorted().collect()
}

fn columns(sandbox: &Sandbox, node: &str) -> Vec<String> {
    let result = try_trace(sandbox, node, false).unwrap();
    let asked = result.entries.into_iter().take(result.asked);
    asked.filter_map(|it| it.column).collect()
}

pub fn shop() -> Sandbox {
    Sandbox::new(&[
        ("seeds/people.csv", "id,name,country\n1,Ada,uk\n"),
        ("seeds/sales.csv", "id,person,cents,state\n1,1,250,paid\n"),
        (
            "models/paid.sql",
            &model(
                "materialized='ephemeral'",
                "select * exclude (state) from {{ ref('sales') }} where state = 'paid'",
            ),
        ),
        (
            "models/orders.sql",
            "select name, cents / 100 as amount
             from {{ ref('paid') }} join {{ ref('people') }} as p on p.id = person",
        ),
    ])
}

#[test]
fn a_column_is_traced_through_stars_and_ephemeral_models_with_no_database() {
    let sandbox = shop();
    assert_eq!(
        links(&sandbox, "orders.amount", false),
        [
            "orders.amount: Transformation paid.cents",
            "orders: Join paid.person",
            "orders: Join people.id",
            "orders: Rows paid",
            "orders: Rows people",
            "paid.cents: Copy sales.cents",
            "paid.person: Copy sales.person",
            "paid: Filter sales.state",
            "paid: Rows sales",
        ]
    );
    assert!(!sandbox.path().join("shop.duckdb").exists());
}

#[test]
fn downstream_reaches_the_fields_of_dashboards_and_whole_exposures() {
    let sandbox = shop();
    sandbox.write("weirline.yml", "lookml: looker");
    sandbox.write(
        "looker/orders.view.lkml",
        "view: orders { sql_table_name: main.orders ;;
           dimension: who { sql: ${TABLE}.name ;; }
           measure: total { type: sum sql: ${TABLE}.amount ;; } }",
    );
    let exposure = "{name: mail, type: ml, owner: {name: Ops}, depends_on: [ref('orders')]}";
    sandbox.write("models/uses.yml", format!("exposures: [{exposure}]"));
    assert_eq!(
        links(&sandbox, "sales.cents", true),
        [
            "orders.amount: Exposure looker_orders.total",
            "orders.amount: Exposure mail",
            "paid.cents: Transformation orders.amount",
            "sales.cents: Copy paid.cents",
        ]
    );
    assert_eq!(
        links(&sandbox, "sales.state", true),
        [
            "orders: Exposure looker_orders",
            "orders: Exposure mail",
            "paid: Rows orders",
            "sales.state: Filter paid",
        ]
    );
}

#[test]
fn sources_have_the_columns_of_their_yaml_until_the_warehouse_says_more() {
    let both =
        "select cents, factor from {{ source('raw', 'payments') }}, {{ source('raw', 'rates') }}";
    let sandbox = Sandbox::new(&[("models/sources.yml", SOURCES), ("models/both.sql", both)]);
    let of_columns = || {
        let all = links(&sandbox, "both", false).into_iter();
        all.filter(|it| it.starts_with("both.")).collect_vec()
    };
    let cents = "both.cents: Copy raw.payments.cents";
    assert_eq!(of_columns(), [cents, "both.factor: unknown"]);
    assert_eq!(columns(&sandbox, "raw.payments"), ["id", "cents", "*"]);

    sandbox.execute("create table payments (id int, cents int); create table rates (factor int)");
    assert_eq!(of_columns(), [cents, "both.factor: Copy raw.rates.factor"]);
}

#[test]
fn every_kind_of_node_has_the_columns_that_the_warehouse_gives_it() {
    let states = "select at_time, state, id, tie from {{ ref('states') }}";
    let snapshot = "{% snapshot history %}{{ config(unique_key='id', strategy='timestamp',
        updated_at='at_time', hard_deletes='new_record') }} select * from {{ ref('states') }}
        {% endsnapshot %}";
    let episodes = "materialized='episodes_incremental', entity_key='id', event_time='at_time', tie_break='tie',
        changes_from={'states': 'at_time'}";
    let sandbox = Sandbox::new(&[
        (
            "seeds/states.csv",
            "id,state,at_time,tie\n1,a,2025-01-01 00:00:00,1\n",
        ),
        ("snapshots/history.sql", snapshot),
        ("models/spells.sql", &model(episodes, states)),
    ]);
    sandbox.build();
    for table in ["states", "history", "spells"] {
        let stored = sandbox.rows(&format!("select column_name from (describe {table})"));
        let stored = stored.as_array().unwrap().iter();
        let stored = stored.map(|row| row[0].as_str().unwrap()).collect_vec();
        assert_eq!(columns(&sandbox, table), stored);
    }
    let origin = "history.dbt_valid_from: Transformation states.at_time".to_owned();
    assert!(links(&sandbox, "history.dbt_valid_from", false).contains(&origin));
}

#[test]
fn what_cannot_be_read_is_unknown_and_is_reached_by_every_column_of_its_parents() {
    let sandbox = shop();
    sandbox.write(
        "models/wide.sql",
        "\n\npivot {{ ref('people') }} on country",
    );
    sandbox.write("models/after.sql", "select uk from {{ ref('wide') }}");
    assert!(
        links(&sandbox, "people.country", true).contains(&"people.country: Unknown wide".into())
    );
    let entries = try_trace(&sandbox, "after.uk", false).unwrap().entries;
    let why = entries[entries[0].links[0].entry].unknown.as_ref().unwrap();
    assert!(why.contains("models/wide.sql:3"), "{why}");
}

#[test]
fn a_template_that_asks_the_warehouse_is_read_once_its_parents_are_built_and_leaves_nothing() {
    let sandbox = shop();
    let asking = "{% if execute %}{% do run_query('create or replace table litter as select 1') %}{% endif %}
        select {{ adapter.get_columns_in_relation(ref('people'))[1].name if execute }} from {{ ref('people') }}";
    sandbox.write("models/asking.sql", asking);
    assert_eq!(columns(&sandbox, "asking"), ["*"]);
    assert!(!sandbox.path().join("shop.duckdb").exists());

    sandbox.open().seed(Default::default()).unwrap();
    assert_eq!(columns(&sandbox, "asking"), ["name"]);
    assert!(sandbox.try_execute("from litter").is_err());
}

#[test]
fn a_column_that_only_an_incremental_build_reads_is_a_use() {
    let sandbox = shop();
    let sql = "select id from {{ ref('sales') }}
        {% if is_incremental() %} where cents > (select max(id) from {{ this }}) {% endif %}";
    sandbox.write("models/log.sql", model("materialized='incremental'", sql));
    assert!(links(&sandbox, "log.id", false).contains(&"log: Filter sales.cents".into()));
}

#[test]
fn a_wrong_name_gets_the_nearest_one() {
    let sandbox = shop();
    for (name, meant) in [("order.amount", "'orders'"), ("orders.amout", "'amount'")] {
        let error = try_trace(&sandbox, name, false).unwrap_err();
        assert_eq!(error.code(), Code::UnknownReference);
        assert!(error.to_string().contains(meant), "{error}");
    }
}
