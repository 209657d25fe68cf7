//! `check`: its rules, settings and reports, with the owners and dashboards that it uses.

mod dashboards;
mod faults;
mod owners;
mod reports;
mod standards;

use weirline::{CheckFinding, CheckOptions, CheckResult};

use crate::sandbox::Sandbox;

const PAYMENTS: (&str, &str) = (
    "seeds/payments.csv",
    "id,account,amount,paid_at,loaded_at\n1,7,10,2025-01-01 10:00:00,2025-01-01 11:00:00\n",
);

#[track_caller]
fn check_with(sandbox: &Sandbox, options: CheckOptions) -> CheckResult {
    let result = sandbox.open().check(options);
    result.unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn check(sandbox: &Sandbox) -> CheckResult {
    check_with(sandbox, CheckOptions::default())
}

/// Each finding's file, line and rule.
fn places(result: &CheckResult) -> Vec<String> {
    let place = |it: &CheckFinding| format!("{}:{} {}", it.path, it.line, it.rule);
    result.findings.iter().map(place).collect()
}

#[test]
fn the_example_meets_its_own_standards_before_and_after_it_is_built() {
    let sandbox = Sandbox::copy_of("docs/examples/bank");
    assert_eq!(check(&sandbox).findings, []);
    assert!(!sandbox.path().join("bank.duckdb").exists());
    sandbox.build();
    assert_eq!(check(&sandbox).findings, []);

    let path = "models/marts/account_balances.sql";
    sandbox.write(
        path,
        sandbox.read(path).replace("as opened_on", "as opened"),
    );
    let [finding] = &check(&sandbox).findings[..] else {
        panic!("one finding was expected");
    };
    assert_eq!(finding.rule, "dashboard_column");
    assert_eq!(finding.owner.as_deref(), Some("@bank/reporting"));
}
