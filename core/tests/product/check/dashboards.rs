//! LookML views as exposures.

use proptest::prelude::*;
use weirline::{CheckOptions, ListOptions, Project};

use super::{check, places};
use crate::sandbox::{Sandbox, model};

fn shop(views: &str) -> Sandbox {
    Sandbox::new(&[
        ("weirline.yml", "lookml: looker"),
        (
            "models/orders.sql",
            "select 1 as id, 2 as total, current_date as placed",
        ),
        (
            "models/people.sql",
            &model("alias='customers'", "select 1 as id, 'x' as name"),
        ),
        ("looker/views/shop.view.lkml", views),
    ])
}

/// Each exposure, with what it reads.
fn exposures(project: &Project) -> Vec<String> {
    let options = ListOptions {
        select: "resource_type:exposure".into(),
        ..Default::default()
    };
    let nodes = project.ls(options).unwrap().into_iter();
    let line = |it: weirline::Node| format!("{}: {}", it.name, it.depends_on.join(" "));
    nodes
        .map(|it| line(it).replace("model.shop.", ""))
        .collect()
}

fn lines(sandbox: &Sandbox) -> Vec<usize> {
    check(sandbox).findings.iter().map(|it| it.line).collect()
}

#[test]
fn a_view_is_a_child_of_the_tables_that_it_reads() {
    let sandbox = shop(
        r#"include: "*.lkml" # view: commented {}
view: orders { dimension: buyer { sql: ${quoted.name} ;; } }
view: quoted { sql_table_name: `big-project.prod.CUSTOMERS` ;; dimension: name {} }
view: chosen { sql_table_name: {% if x %} dev {% else %} @{schema} {% endif %}."orders" ;; }
view: base { extension: required sql_table_name: prod.orders ;; }
view: child { extends: [base] }
view: moved { extends: [base] }
view: +moved { sql_table_name: ${quoted.SQL_TABLE_NAME} ;; }
view: derived { derived_table: { sql: select 1 from ${child.SQL_TABLE_NAME} join prod.customers using (id) ;; } }
view: liquid { derived_table: { sql: select 1 from prod.orders {% if x %} where {% endif %} ;; } }
view: outside { sql_table_name: legacy.things ;; }
explore: orders { join: quoted { sql_on: ${orders.id} = 1 ;; } }"#,
    );
    let project = sandbox.open();
    assert_eq!(
        exposures(&project),
        [
            "looker_child: orders",
            "looker_chosen: orders",
            "looker_derived: orders people",
            "looker_liquid: orders",
            "looker_moved: people",
            "looker_orders: orders people",
            "looker_outside: ",
            "looker_quoted: people",
        ]
    );
    assert_eq!(check(&sandbox).findings, []);
    sandbox.build();

    sandbox.remove("looker/views/shop.view.lkml");
    sandbox.write("looker/new.lkml", "view: customers {}");
    assert_eq!(exposures(&project).len(), 8);
    project.reload().unwrap();
    assert_eq!(exposures(&project), ["looker_customers: people"]);
}

#[test]
fn each_field_whose_column_is_gone_is_found_once() {
    let sandbox = shop(
        r#"view: orders {
  dimension: id { primary_key: yes  html: <b style="color: #fff">{{ value }}</b> ;; }
  dimension: gone {}
  dimension: price { sql: ${TABLE}."totl" * 2 ;; }
  dimension: noted { description: "a \"}\" # b" sql: ${TABLE}.total -- not ${TABLE}.old
    ;; }
  dimension_group: placed { type: time timeframes: [date, week,] }
  dimension_group: shipped { type: time }
  dimension_group: waited { type: duration sql_start: ${placed_raw} ;; sql_end: ${TABLE}.ended ;; }
  dimension: size { case: { when: { sql: ${TABLE}.weight > 1 ;; label: "big" } } }
  measure: count { type: count filters: [gone: "-NULL"] }
  measure: revenue { type: sum sql: ${price} + ${shipped_date} ;; }
  filter: picked {}
  parameter: unit {}
  dimension: mended { sql: ${TABLE}.old ;; }
}
view: +orders { dimension: mended { sql: ${TABLE}.id ;; } }
view: again { extends: [orders] sql_table_name: orders ;; }
view: summed { derived_table: { sql: select id, sum(tax) as taxed from prod.orders group by 1 ;; }
  dimension: taxed {}
}"#,
    );
    assert_eq!(lines(&sandbox), [3, 4, 8, 9, 10, 19]);
    assert_eq!(check(&sandbox).findings[1].hint, "did you mean 'total'?");
}

#[test]
fn a_view_of_a_private_model_or_of_no_model_is_found_and_stops_no_build() {
    let sandbox = shop("view: customers {}\nview: old { sql_table_name: prod.removed ;; }");
    sandbox.write(
        "weirline.yml",
        "lookml: looker\ncheck: {dashboard_table: warn}",
    );
    sandbox.write(
        "models/people.yml",
        "groups: [{name: hr, owner: {name: HR}}]\nmodels: [{name: people, config: {group: hr, access: private}}]",
    );
    assert_eq!(
        places(&check(&sandbox)),
        [
            "looker/views/shop.view.lkml:1 dashboard_access",
            "looker/views/shop.view.lkml:2 dashboard_table"
        ]
    );
    sandbox.build();
}

#[test]
fn lookml_that_cannot_be_read_fails_the_check_and_stops_no_build() {
    let sandbox = shop("view: orders {\n  dimension: id { sql: ${TABLE}.id }\n}");
    assert_eq!(
        places(&check(&sandbox)),
        ["looker/views/shop.view.lkml:2 unreadable_lookml"]
    );
    sandbox.build();
    sandbox.write("weirline.yml", "lookml: lokker");
    assert_eq!(
        places(&check(&sandbox)),
        ["weirline.yml:1 unreadable_lookml"]
    );
}

#[test]
fn any_lookml_gives_findings_and_never_an_error() {
    let piece = proptest::sample::select(vec![
        "view: a { extends: [b] ",
        "view: b { extends: [a] ",
        "view: +a {",
        "view: orders {",
        "} ",
        "}}",
        "dimension: x { sql: ${y} ${a.x} é ;; }",
        "dimension: y { sql: ${x} ${TABLE}. ;; }",
        "f: [a: [",
        "sql_table_name: ${a.SQL_TABLE_NAME} ;;",
        "derived_table: { sql: select * from ${b.SQL_TABLE_NAME} ;; }",
        "\"é\\",
        "#\n",
    ]);
    let sandbox = shop("");
    let project = sandbox.open();
    let config = ProptestConfig {
        cases: 100,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(pieces in proptest::collection::vec(piece, 0..7))| {
        sandbox.write("looker/views/shop.view.lkml", pieces.concat());
        project.reload().unwrap();
        prop_assert!(project.check(CheckOptions::default()).is_ok());
    });
}
