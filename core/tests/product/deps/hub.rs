//! Versions, the lock, and a network that fails.

use std::sync::Arc;

use serde_json::json;
use weirline::{Cancel, Code, Project};

use super::{Answer, Server, Shop, tarball};
use crate::sandbox::recorder;

fn with_dates() -> Shop {
    let shop = Shop::new();
    for version in [
        "0.9.0",
        "0.10.0",
        "1.0.0-rc.1",
        "1.0.0",
        "1.1.0b2",
        "2.0.0-b1",
    ] {
        shop.publish("acme/dates", version, json!({}));
    }
    let too_new = json!({ "require_dbt_version": [">=3.0.0", "<4.0.0"] });
    shop.publish("acme/dates", "1.0.5", too_new);
    let needs = json!([{ "package": "acme/dates", "version": [">=0.9.0", "<1.0.0"] }]);
    shop.publish("acme/audit", "0.1.0", json!({ "packages": needs }));
    shop
}

#[test]
fn the_latest_version_that_fits_is_installed() {
    let shop = with_dates();
    for (wish, expected) in [
        ("0.9.0", "0.9.0"),
        ("'=0.9.0'", "0.9.0"),
        ("['>=0.9.0', '<1.0.0']", "0.10.0"),
        ("'>0.9.0'", "1.0.0"),
        ("'<=1.0.0'", "1.0.0"),
        ("1.0.0rc.1", "1.0.0-rc.1"),
        ("['>=1.0.0-rc.1', '<2.0.0']", "1.1.0b2"),
        ("'<1.0.0', install_prerelease: true", "0.10.0"),
        ("'>0.9.0', install_prerelease: true", "2.0.0-b1"),
    ] {
        shop.list(&[&format!("{{package: acme/dates, version: {wish}}}")]);
        shop.deps();
        assert_eq!(shop.installed(), [format!("dates {expected}")], "{wish}");
    }
}

#[test]
fn a_version_for_another_dbt_needs_the_check_turned_off() {
    let shop = with_dates();
    shop.list(&["{package: acme/dates, version: 1.0.5}"]);
    shop.assert_refused("DBT_VERSION_CHECK=false");
    let unchecked = ("DBT_VERSION_CHECK".to_owned(), "false".to_owned());
    shop.deps_with(|options| options.env.extend([unchecked]))
        .unwrap();
    assert_eq!(shop.installed(), ["dates 1.0.5"]);
}

#[test]
fn a_package_narrows_what_the_project_asks_for_and_the_lock_is_dbts() {
    let shop = with_dates();
    shop.list(&[
        "{package: acme/dates, version: \"{{ env_var('WISH', '>=0.9.0') }}\"}",
        "{package: acme/audit, version: ['>=0.1.0']}",
    ]);
    let result = shop.deps();
    assert_eq!(shop.installed(), ["audit 0.1.0", "dates 0.10.0"]);
    assert_eq!(result.packages[0].newer_version.as_deref(), Some("1.0.0"));
    let written_by_dbt = "\
packages:
  - name: dates
    package: acme/dates
    version: 0.10.0
  - name: audit
    package: acme/audit
    version: 0.1.0
sha1_hash: 34eae9e1f8a6441db92b7b6df7531c29aec7b8d7
";
    assert_eq!(shop.read("package-lock.yml"), written_by_dbt);
}

#[test]
fn a_conflict_says_who_asked_for_what() {
    let shop = with_dates();
    shop.list(&[
        "{package: acme/audit, version: 0.1.0}",
        "{package: acme/dates, version: 1.0.0}",
    ]);
    let error = shop
        .assert_refused("packages.yml asks for 1.0.0; acme/audit 0.1.0 asks for >=0.9.0, <1.0.0");
    assert_eq!(error.diagnostics()[0].line, Some(3));
    assert!(!shop.path().join("dbt_packages").exists());
}

#[test]
fn packages_may_need_each_other() {
    let shop = Shop::new();
    for (package, other) in [("acme/hen", "acme/egg"), ("acme/egg", "acme/hen")] {
        let needs = json!([{ "package": other, "version": "1.0.0" }]);
        shop.publish(package, "1.0.0", json!({ "packages": needs }));
    }
    shop.list(&["{package: acme/hen, version: 1.0.0}"]);
    shop.deps();
    assert_eq!(shop.installed(), ["egg 1.0.0", "hen 1.0.0"]);
}

#[test]
fn the_lock_holds_until_an_upgrade() {
    let shop = with_dates();
    shop.list(&["{package: acme/dates, version: '>=1.0.0'}"]);
    assert!(shop.deps().wrote_lock);
    shop.publish("acme/dates", "1.2.0", json!({}));
    assert!(!shop.deps().wrote_lock);
    assert_eq!(shop.installed(), ["dates 1.0.0"]);

    shop.deps_with(|options| (options.upgrade, options.lock) = (true, true))
        .unwrap();
    assert_eq!(shop.installed(), ["dates 1.0.0"]);
    shop.deps();
    assert_eq!(shop.installed(), ["dates 1.2.0"]);

    shop.list(&[]);
    shop.deps();
    assert_eq!(shop.installed(), [""; 0]);
}

#[test]
fn a_renamed_package_is_installed_with_a_warning_and_a_misspelt_one_gets_a_hint() {
    let shop = with_dates();
    shop.amend("acme/dates", |listing| {
        listing["redirectnamespace"] = "apex".into()
    });
    shop.list(&["{package: acme/dates, version: 1.0.0}"]);
    let (on_event, events) = recorder();
    shop.deps_with(|options| options.on_event = on_event)
        .unwrap();
    assert!(
        format!("{events:?}").contains("is now apex/dates"),
        "{events:?}"
    );

    shop.list(&["{package: acme/daets, version: 1.0.0}"]);
    shop.assert_refused("did you mean 'acme/dates'?");
}

#[test]
fn a_failure_leaves_the_packages_and_the_lock_as_they_were() {
    let shop = with_dates();
    shop.list(&["{package: acme/dates, version: 0.9.0}"]);
    shop.deps();
    let lock = shop.read("package-lock.yml");
    shop.list(&[
        "{package: acme/dates, version: 0.10.0}",
        "{package: acme/audit, version: 0.1.0}",
    ]);
    shop.server
        .answer("/acme/audit/tar.gz/0.1.0", [Answer::Status(403)]);
    shop.assert_refused("403");
    assert_eq!(shop.installed(), ["dates 0.9.0"]);
    assert_eq!(shop.read("package-lock.yml"), lock);
}

#[test]
fn a_busy_server_and_a_cut_archive_are_tried_again() {
    let shop = with_dates();
    let whole = tarball("dates", "1.0.0");
    let cut = Answer::Body(whole[..whole.len() - 4].to_vec());
    let answers = [Answer::Status(503), cut, Answer::Redirect("/moved".into())];
    shop.server.answer("/acme/dates/tar.gz/1.0.0", answers);
    shop.server.answer("/moved", [Answer::Body(whole)]);
    shop.list(&["{package: acme/dates, version: 1.0.0}"]);
    shop.deps();
    assert_eq!(shop.installed(), ["dates 1.0.0"]);
    assert_eq!(shop.server.requests().len(), 5);
}

#[test]
fn a_hub_that_never_makes_sense_is_given_up() {
    let shop = Shop::new();
    shop.server
        .answer("/api/v1/acme/dates.json", [Answer::Body("<html>".into())]);
    shop.list(&["{package: acme/dates, version: 1.0.0}"]);
    shop.assert_refused("the answer is not a hub's");
    assert_eq!(shop.server.requests().len(), 6);
}

#[test]
fn a_silent_server_is_left_on_a_cancel_or_a_timeout() {
    for (entry, path) in [
        (
            "{package: acme/dates, version: 1.0.0}",
            "/api/v1/acme/dates.json",
        ),
        ("{git: 'SERVER/dates.git'}", "/dates.git/info/refs"),
    ] {
        let (shop, cancel) = (Shop::new(), Cancel::default());
        let given = cancel.clone();
        shop.server
            .answer(path, [Answer::Silence(Arc::new(move || cancel.cancel()))]);
        shop.list(&[entry]);
        let cancelled = shop.deps_with(|options| options.cancel = given);
        assert_eq!(cancelled.unwrap_err().code(), Code::Cancelled);
        let late = shop.deps_with(|options| options.timeout = Some(0.1));
        assert!(late.unwrap_err().to_string().contains("timeout"));
        assert!(!shop.path().join("dbt_packages").exists());
    }
}

#[test]
fn requests_go_through_the_projects_proxy() {
    let (shop, proxy) = (Shop::new(), Server::start());
    let url = format!("{}/dates.tar.gz", shop.server.url);
    proxy.answer(&url, [Answer::Body(tarball("dates", "proxied"))]);
    shop.server
        .answer("/dates.tar.gz", [Answer::Body(tarball("dates", "direct"))]);
    shop.list(&["{tarball: 'SERVER/dates.tar.gz', name: dates}"]);
    for (no_proxy, expected) in [
        ("other.test", "dates proxied"),
        ("a.test, 127.0.0.1", "dates direct"),
    ] {
        let mut options = shop.options();
        options.env.insert("http_proxy".into(), proxy.url.clone());
        options.env.insert("no_proxy".into(), no_proxy.into());
        Project::deps(shop.path(), options).unwrap();
        assert_eq!(shop.installed(), [expected]);
    }
}
