//! The example of a host that brings its own connections.

use serde_json::json;

use crate::conformance::warehouse::Warehouse;
use crate::sandbox::{Sandbox, succeeded};

#[path = "../../../../examples/own_pool.rs"]
#[expect(dead_code, reason = "its main")]
mod example;

#[tokio::test]
async fn the_example_project_builds_twice_with_no_profile() {
    let sandbox = Sandbox::copy_on(Warehouse::Postgres, "docs/examples/bank");
    let (target, profile) = (sandbox.target(), sandbox.read("profiles.yml"));
    let [port, database] = ["port", "dbname"].map(|it| target[it].as_str().unwrap());
    let server = format!("host=127.0.0.1 port={port} user=tester dbname={database}");
    sandbox.remove("profiles.yml");
    for _ in 0..2 {
        succeeded(
            example::build(sandbox.path().into(), server.parse().unwrap(), "bank")
                .await
                .unwrap(),
        );
    }
    sandbox.write("profiles.yml", profile);
    assert_eq!(
        sandbox.rows("select count(*) from bank.account_balances"),
        json!([[8]])
    );
    assert!(sandbox.open().verify(Default::default()).unwrap().success);
}
