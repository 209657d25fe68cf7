//! Archives that would do harm, and credentials in URLs.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use tar::EntryType::{self, Fifo, Link, Regular, Symlink};
use weirline::Code;

use super::{Answer, Shop, archive, tarball};
use crate::sandbox::recorder;

const PROJECT: (EntryType, &str, &str) = (Regular, "top/dbt_project.yml", "name: dates");

fn serving(bytes: Vec<u8>) -> Shop {
    let shop = Shop::new();
    shop.server.answer("/dates.tar.gz", [Answer::Body(bytes)]);
    shop.list(&["{tarball: 'SERVER/dates.tar.gz', name: dates}"]);
    shop
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    let shop = serving(Vec::new());
    shop.write("mine", "kept");
    let root = shop.path().to_str().unwrap();
    let mine = &format!("{root}/mine");
    let cases: [&[(EntryType, &str, &str)]; 8] = [
        &[(Regular, "../../../../mine", "lost")],
        &[(Regular, "top/../../../../../mine", "lost")],
        &[(Regular, mine, "lost")],
        &[
            (Symlink, "top/out", root),
            (Regular, "top/out/mine", "lost"),
        ],
        &[(Symlink, "top/out", mine), (Regular, "top/out", "lost")],
        &[(Link, "top/out", mine), (Regular, "top/out", "lost")],
        &[
            (Link, "top/out", "../../../../mine"),
            (Regular, "top/out", "lost"),
        ],
        &[(Fifo, "top/pipe", "")],
    ];
    for entries in cases {
        let bytes = archive(&[&[PROJECT], entries].concat());
        shop.server.answer("/dates.tar.gz", [Answer::Body(bytes)]);
        shop.assert_refused("the archive's entry");
        assert_eq!(
            (shop.read("mine"), shop.installed()),
            ("kept".into(), vec![])
        );
    }
}

#[test]
fn only_links_within_the_package_are_kept() {
    let shop = serving(archive(&[
        PROJECT,
        (Symlink, "top/macros/soft", "../dbt_project.yml"),
        (Link, "top/hard", "top/dbt_project.yml"),
        (Symlink, "top/here", "."),
        (Symlink, "top/by_a_link", "here/.."),
        (Symlink, "top/above", "../top"),
        (Symlink, "top/absolute", "/"),
    ]));
    shop.deps();
    for kept in ["macros/soft", "hard"] {
        assert_eq!(shop.read(&format!("dbt_packages/dates/{kept}")), PROJECT.2);
    }
    for gone in ["by_a_link", "above", "absolute"] {
        assert!(
            !shop
                .path()
                .join("dbt_packages/dates")
                .join(gone)
                .is_symlink()
        );
    }
}

#[test]
fn a_name_cannot_lead_outside() {
    let shop = serving(tarball("dates", "1"));
    for name in ["../models", "a/b", ".."] {
        shop.publish("acme/dates", "1.0.0", json!({ "name": name }));
        for entry in [
            &format!("{{tarball: 'SERVER/dates.tar.gz', name: '{name}'}}"),
            "{package: acme/dates, version: 1.0.0}",
        ] {
            shop.list(&[entry]);
            shop.assert_refused("cannot be a folder's name");
        }
    }
}

#[test]
fn a_bomb_is_refused_before_it_is_written() {
    let mut header = tar::Header::new_gnu();
    header.set_path("top/zeros").unwrap();
    header.set_size(1 << 40);
    header.set_cksum();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(header.as_bytes()).unwrap();
    let error = serving(encoder.finish().unwrap()).assert_refused("more than 512 MB");
    assert_eq!(error.code(), Code::LimitExceeded);
}

#[test]
fn credentials_reach_the_server_and_nothing_else() {
    let shop = serving(tarball("dates", "1"));
    let host = shop.server.url.trim_start_matches("http://");
    for (user, query, sent) in [
        ("ann:hunter%402@", "", "Basic YW5uOmh1bnRlckAy"),
        ("hunter2@", "", "Basic aHVudGVyMjo="),
        ("", "?ref=v1&private_token=hunter2", "private_token=hunter2"),
    ] {
        let url = format!("http://{user}{host}/dates.tar.gz{query}");
        shop.list(&[&format!("{{tarball: '{url}', name: dates}}")]);
        // The second call installs from the lock, which lacks them.
        for wrote_lock in [true, false] {
            let (on_event, events) = recorder();
            let result = shop.deps_with(|it| (it.on_event, it.debug) = (on_event, true));
            assert_eq!(result.as_ref().unwrap().wrote_lock, wrote_lock);
            assert!(shop.server.requests().last().unwrap().contains(sent));
            let told = format!("{result:?} {events:?} {}", shop.read("package-lock.yml"));
            assert!(!told.contains("hunter"), "{told}");
        }
        let missing = url.replace("dates", "gone");
        for entry in [
            format!("{{tarball: '{missing}', name: dates}}"),
            format!("{{git: '{missing}'}}"),
            format!("{{git: '{missing}' oops"),
        ] {
            shop.list(&[&entry]);
            let error = format!("{:?}", shop.assert_refused("gone.tar.gz"));
            assert!(!error.contains("hunter"), "{error}");
        }
    }
}

#[test]
fn a_token_from_the_environment_stays_a_template_in_the_lock() {
    let shop = serving(tarball("dates", "1"));
    let url = shop.server.url.replace("//", "//{{ env_var('KEY') }}@") + "/dates.tar.gz";
    shop.list(&[&format!("{{tarball: \"{url}\", name: dates}}")]);
    for _ in 0..2 {
        let key = ("KEY".to_owned(), "hunter2".to_owned());
        shop.deps_with(|options| options.env.extend([key])).unwrap();
        assert!(
            shop.server
                .requests()
                .last()
                .unwrap()
                .contains("aHVudGVyMjo=")
        );
    }
    assert!(
        shop.read("package-lock.yml")
            .contains(&format!("tarball: {url}\n"))
    );
}
