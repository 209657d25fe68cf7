//! What the dialect finds in the catalog.

use super::super::dialect::DUCKDB;
use crate::warehouse::RelationKind::{Table, View};
use crate::warehouse::testing::{in_memory, relation, rows};
use crate::warehouse::{Column, Dialect};

const RELATIONS: &str = r#"
    create schema "Sales";
    create table sales.Orders (id int, total decimal(18, 3));
    create view sales."it's ""a.b""" as from sales.orders;
    create table sales."É" (i int);
"#;

fn spelt(columns: Vec<Column>) -> Vec<String> {
    let spell = |column: Column| format!("{} {}", column.name, column.data_type);
    columns.into_iter().map(spell).collect()
}

#[test]
fn listing_ignores_case() {
    let mut db = in_memory();
    db.execute(RELATIONS).unwrap();
    assert_eq!(
        DUCKDB.list_schemas(&mut *db, None).unwrap(),
        ["Sales", "main"]
    );
    let mut list = |schema| {
        let schema = relation(schema, "").schema.unwrap();
        DUCKDB.list_relations(&mut *db, &schema).unwrap()
    };
    let expected = [("Orders", Table), ("it's \"a.b\"", View), ("É", Table)];
    assert_eq!(
        list("SALES"),
        expected.map(|(name, kind)| (name.to_owned(), kind))
    );
    assert_eq!(list("main"), []);
    assert_eq!(list("absent"), []);
}

#[test]
fn looking_for_a_relation_leaves_the_transaction_as_it_was() {
    let mut db = in_memory();
    db.execute(&format!("begin; {RELATIONS}")).unwrap();
    for (schema, name, expected) in [
        ("SALES", "orders", Some(Table)),
        ("sales", "it's \"a.b\"", Some(View)),
        ("sales", "é", None),
        ("sales", "data.csv", None),
        ("main", "orders", None),
        ("absent", "orders", None),
    ] {
        let found = DUCKDB.relation_kind(&mut *db, &relation(schema, name));
        assert_eq!(found, Ok(expected), "{schema}.{name}");
    }
    assert_eq!(rows(&mut *db, "select count(*) from sales.orders"), ["0"]);
    db.execute("from absent").unwrap_err();
    db.execute("commit").unwrap_err();
    let found = DUCKDB.relation_kind(&mut *db, &relation("sales", "orders"));
    assert_eq!(found, Ok(None));
}

#[test]
fn columns_have_their_full_types() {
    let mut db = in_memory();
    db.execute(RELATIONS).unwrap();
    let columns = DUCKDB.columns(&mut *db, &relation("sales", "orders"));
    assert_eq!(
        spelt(columns.unwrap()),
        ["id INTEGER", "total DECIMAL(18,3)"]
    );

    let columns = DUCKDB.query_columns(&mut *db, "select error('no')::uuid as u; -- end");
    assert_eq!(spelt(columns.unwrap()), ["u UUID"]);
    let error = DUCKDB.query_columns(&mut *db, "select\n nope").unwrap_err();
    assert_eq!(error.diagnostics()[0].line, Some(2));
}
