//! Whatever differs in the warehouse after an edit is among what `impact` lists.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::{commit, try_impact};
use crate::sandbox::{Sandbox, rows};

const MODELS: usize = 5;
const COLUMNS: [&str; 3] = ["a", "b", "c"];
const SEED: &str = "a,b,c\n1,2,3\n2,2,1\n3,1,1\n1,3,2\n2,2,1\n";

/// Each returns a, b and c. X, Y and Z stand for those in some order, and P and Q for parents.
const SHAPES: [&str; 10] = [
    "select * from P",
    "select * replace (X + 1 as Y) from P",
    "select X as a, Y as b, Z as c from P",
    "select * from P where X > 1",
    "select X as a, count(*) as b, max(Y) as c from P group by 1",
    "select p.a, q.X as b, p.Z as c from P as p left join Q as q on p.Y = q.Y",
    "select a, b, c from P union all select X, Y, Z from Q",
    "select distinct X as a, Y as b, 1 as c from P",
    "select a, b, sum(X) over (partition by Y) as c from P",
    "select * from P as p where exists (select 1 from Q as q where q.X = p.Y + 1)",
];

fn query(position: usize) -> impl Strategy<Value = String> {
    let order = Just(COLUMNS.to_vec()).prop_shuffle();
    let parents = [0..=position, position..=position];
    (0..SHAPES.len(), order, parents).prop_map(|(shape, order, parents)| {
        let [q, p] = parents.map(|it| format!("{{{{ ref('m{it}') }}}}"));
        let values = [order[0], order[1], order[2], &p, &q];
        let holes = ["X", "Y", "Z", "P", "Q"].into_iter().zip(values);
        holes.fold(SHAPES[shape].to_owned(), |sql, (hole, value)| {
            sql.replace(hole, value)
        })
    })
}

/// The sorted values of each column of each model.
fn built(sandbox: &Sandbox) -> BTreeMap<(String, &'static str), Value> {
    let project = sandbox.open();
    assert!(project.build(Default::default()).unwrap().success);
    let columns = (1..=MODELS).flat_map(|model| COLUMNS.map(|it| (format!("m{model}"), it)));
    let values = |(model, column): &(String, &str)| {
        rows(
            &project,
            &format!("select {column}::text from {model} order by 1"),
        )
    };
    columns.map(|it| (it.clone(), values(&it))).collect()
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_column_differs_unless_it_is_listed(
        queries in Vec::from_iter((0..MODELS).map(query)),
        other in query(0),
    ) {
        let sandbox = Sandbox::new(&[("seeds/m0.csv", SEED)]);
        for (position, sql) in queries.iter().enumerate() {
            sandbox.write(&format!("models/m{}.sql", position + 1), sql);
        }
        sandbox.write("models/m1.sql", "select * from {{ ref('m0') }}");
        commit(&sandbox);
        let before = built(&sandbox);
        sandbox.write("models/m1.sql", other);

        let result = try_impact(&sandbox, "main").unwrap();
        for (key, values) in built(&sandbox) {
            let mut listed = result.changed.iter().chain(&result.affected);
            let is_listed = listed.any(|it| it.name == key.0 && (it.rows || it.changed.contains(&key.1.to_owned())));
            prop_assert!(is_listed || values == before[&key], "{key:?}\n{result}");
        }
    }
}
