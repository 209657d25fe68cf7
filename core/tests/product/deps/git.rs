//! Packages in git repositories.

use std::process::Command;

use super::Shop;
use crate::sandbox::recorder;

fn git(shop: &Shop, arguments: &str) -> String {
    let output = Command::new("git")
        .current_dir(shop.path().join("origin"))
        .env("HOME", shop.path())
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn commit(shop: &Shop, version: &str) -> String {
    shop.write("origin/VERSION", version);
    git(shop, "add --all");
    git(shop, "commit --message change");
    git(shop, "rev-parse HEAD")
}

/// With the tag `v1` on its first commit, which is returned, and a branch of that name on its second.
fn with_repository() -> (Shop, String) {
    let shop = Shop::new();
    shop.write("origin/dbt_project.yml", "name: dates");
    shop.write("origin/extras/audit/dbt_project.yml", "name: audit");
    shop.write(
        "origin/extras/audit/packages.yml",
        "packages: [{git: origin, revision: v1}]",
    );
    git(&shop, "init --initial-branch=main");
    let first = commit(&shop, "1");
    git(&shop, "tag --annotate --message first v1");
    commit(&shop, "2");
    git(&shop, "branch v1");
    (shop, first)
}

#[test]
fn a_revision_is_a_tag_a_branch_or_a_commit() {
    let (shop, first) = with_repository();
    for (revision, version) in [("v1", 1), ("main", 2), (&first, 1), ("null", 2)] {
        shop.list(&[&format!("{{git: origin, revision: {revision}}}")]);
        let (on_event, events) = recorder();
        shop.deps_with(|options| options.on_event = on_event)
            .unwrap();
        assert_eq!(shop.installed(), [format!("dates {version}")]);
        assert_eq!(format!("{events:?}").contains("not pinned"), version == 2);
    }
    shop.list(&["{git: origin, revision: v9}"]);
    shop.assert_refused("git cannot fetch v9 of origin");
}

#[test]
fn the_lock_keeps_a_branch_at_its_commit() {
    let (shop, _) = with_repository();
    shop.list(&["{git: origin, revision: main}"]);
    shop.deps();
    let third = commit(&shop, "3");
    shop.deps();
    assert_eq!(shop.installed(), ["dates 2"]);
    shop.deps_with(|options| options.upgrade = true).unwrap();
    assert_eq!(shop.installed(), ["dates 3"]);
    assert!(shop.read("package-lock.yml").contains(&third));
}

#[test]
fn a_subdirectory_is_a_package_with_needs_of_its_own() {
    let (shop, _) = with_repository();
    let audit = "{git: origin, subdirectory: extras/audit}";
    shop.list(&[audit]);
    shop.deps();
    assert_eq!(shop.installed(), ["audit", "dates 1"]);
    shop.list(&[audit, "{git: origin, revision: main}"]);
    shop.assert_refused("packages.yml asks for main; origin asks for v1");
}

#[test]
fn no_entry_becomes_an_option_a_command_or_a_way_out() {
    let (shop, _) = with_repository();
    std::os::unix::fs::symlink(shop.path(), shop.path().join("origin/out")).unwrap();
    commit(&shop, "3");
    for (entry, expected) in [
        ("git: '--upload-pack=touch ran'", "is not the URL"),
        ("git: 'ext::touch ran'", "not allowed"),
        (
            "git: origin, revision: '--upload-pack=touch ran'",
            "is not a git revision",
        ),
        (
            "git: origin, revision: 'main:other'",
            "is not a git revision",
        ),
        ("git: origin, subdirectory: ../..", "lies outside"),
        ("git: origin, subdirectory: out", "has no folder 'out'"),
    ] {
        shop.list(&[&format!("{{{entry}}}")]);
        shop.assert_refused(expected);
        assert!(!shop.path().join("ran").exists());
    }
}

#[test]
fn a_git_hook_may_be_the_caller() {
    let (shop, _) = with_repository();
    let index = shop.path().join("index");
    shop.list(&["{git: origin, revision: v1}"]);
    let variable = ("GIT_INDEX_FILE".to_owned(), index.display().to_string());
    shop.deps_with(|options| options.env.extend([variable]))
        .unwrap();
    assert!(!index.exists());
}
