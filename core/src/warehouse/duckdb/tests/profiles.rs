//! What the keys of a profile do.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tempfile::tempdir;

use crate::diagnostic::{Code, Secrets};
use crate::host::Host;
use crate::warehouse::testing::{duckdb, in_memory, rows, try_connect};
use crate::warehouse::{Site, Warehouse};

#[test]
fn the_database_is_named_as_duckdb_names_it() {
    let root = tempdir().unwrap();
    for path in [
        ":memory:",
        "dev.v2.duckdb",
        "./main.db",
        ".hidden.db",
        "it's",
    ] {
        let warehouse = duckdb(root.path(), json!({ "path": path }), &Arc::default()).unwrap();
        let mut db = warehouse.connector.connect(&|| false).unwrap();
        let name = warehouse.database.unwrap();
        assert_eq!(rows(&mut *db, "select current_database()"), [name]);
    }
    assert!(root.path().join("dev.v2.duckdb").exists());
}

#[test]
fn settings_secrets_and_attachments_apply() {
    let root = tempdir().unwrap();
    let keys = json!({
        "database": "o'ther; \"db",
        "config_options": { "default_order": "desc" },
        "settings": { "TimeZone": "Asia/Tokyo", "threads": 3 },
        "extensions": ["json"],
        "secrets": [{ "type": "http", "bearer_token": "a'b", "scope": ["x", "y"],
                      "extra_http_headers": { "k": "v" } }],
        "attach": [{ "path": "other.duckdb", "alias": "o'ther; \"db", "type": "duckdb",
                     "options": { "block_size": 16384, "read_only": false } }],
        "keep_open": true,
        "retries": { "connect_attempts": 3 },
    });
    let mut db = try_connect(root.path(), keys).unwrap();
    let sql = "select current_setting('TimeZone'), current_setting('threads'),
               (select scope::text from duckdb_secrets()),
               (select block_size from pragma_database_size() where database_name like 'o%')";
    assert_eq!(rows(&mut *db, sql), ["Asia/Tokyo|3|[x, y]|16384"]);
    assert_eq!(rows(&mut *db, "from range(2) order by 1"), ["1", "0"]);
    assert!(root.path().join("other.duckdb").exists());
}

#[test]
fn queries_download_no_extension_unless_the_profile_allows_it() {
    let sql = "select current_setting('autoinstall_known_extensions')";
    assert_eq!(rows(&mut *in_memory(), sql), ["false"]);
    let keys = json!({ "settings": { "autoinstall_known_extensions": true } });
    let mut db = try_connect(Path::new("/"), keys).unwrap();
    assert_eq!(rows(&mut *db, sql), ["true"]);
}

#[test]
fn relative_paths_in_sql_mean_the_project_folder() {
    let root = tempdir().unwrap();
    // Tests run in the crate's folder, which has a file of this name too.
    fs::write(root.path().join("Cargo.toml"), "ours").unwrap();
    let mut db = try_connect(root.path(), json!({})).unwrap();
    let sql = "select 'Cargo.toml', content from read_text(['Cargo.toml'])";
    assert_eq!(rows(&mut *db, sql), ["Cargo.toml|ours"]);

    db.execute("copy (select 5 as n) to 'out.csv'; attach 'more.db'")
        .unwrap();
    assert!(root.path().join("out.csv").exists() && root.path().join("more.db").exists());
    assert_eq!(rows(&mut *db, "from 'out.csv'"), ["5"]);
    assert_eq!(rows(&mut *db, "from read_csv('*.csv')"), ["5"]);
}

#[test]
fn a_wrong_key_is_named() {
    let root = tempdir().unwrap();
    for (keys, code, key) in [
        (json!({ "path": ["a"] }), Code::InvalidProfile, "'path'"),
        (json!({ "pth": "a.db" }), Code::InvalidProfile, "'pth'"),
        (
            json!({ "database": "other" }),
            Code::InvalidProfile,
            "'database'",
        ),
        (json!({ "attach": [{}] }), Code::InvalidProfile, "'attach'"),
        (
            json!({ "secrets": [{}] }),
            Code::InvalidProfile,
            "'secrets'",
        ),
        (
            json!({ "plugins": [{ "module": "x" }] }),
            Code::Unsupported,
            "'plugins'",
        ),
        (json!({ "path": "md:db" }), Code::Unsupported, "'path'"),
        (
            json!({ "path": "no/folder.db" }),
            Code::Connection,
            "'path'",
        ),
        (
            json!({ "settings": { "x = 1; --": 1 } }),
            Code::Connection,
            "'settings'",
        ),
        (
            json!({ "config_options": { "nope": 1 } }),
            Code::Connection,
            "'config_options'",
        ),
    ] {
        let parses = duckdb(root.path(), keys.clone(), &Arc::default()).is_ok();
        assert_eq!(parses, code != Code::InvalidProfile, "{keys}");
        let error = try_connect(root.path(), keys).err().unwrap();
        assert_eq!(error.code(), code, "{error}");
        assert!(error.diagnostics()[0].message.contains(key), "{error}");
    }
}

#[test]
fn credentials_are_masked_and_kept_from_templates() {
    let keys = json!({
        "settings": { "s3_secret_access_key": "hidden1", "s3_region": "eu-west-1" },
        "secrets": [{ "type": "s3", "secret": "hidden2", "session_token": "hidden3" }],
        "attach": [
            { "path": "host=h password='hidden4 hidden5' user=u", "type": "postgres" },
            { "path": "postgresql://u:hidden6@hidden7@h/db?a=1&password=hidden8&b=2" },
            { "path": "a.db", "options": { "encryption_key": "hidden9" } },
        ],
    });
    let secrets = Arc::new(Secrets::default());
    let warehouse = duckdb(Path::new("/"), keys, &secrets).unwrap();
    for number in 1..=9 {
        assert_eq!(secrets.mask(&format!("near hidden{number}")), "near *****");
    }
    let fields = json!(warehouse.target_fields);
    assert!(!fields.to_string().contains("hidden"), "{fields}");
    assert_eq!(fields["settings"], json!({ "s3_region": "eu-west-1" }));
}

#[test]
fn a_missing_library_says_how_to_get_one() {
    let variable = (
        "WEIRLINE_DUCKDB_LIB".to_owned(),
        "/absent/lib.so".to_owned(),
    );
    let site = Site {
        root: "/".into(),
        host: Arc::new(Host::capture(&BTreeMap::from([variable]))),
        secrets: Arc::default(),
        drivers: crate::warehouse::Drivers {
            duckdb: Some("/packaged/lib.so".into()),
            snowflake: None,
        },
    };
    let keys = json!({ "type": "duckdb" });
    let warehouse = Warehouse::from_profile(keys.as_object().unwrap(), &site).unwrap();
    let error = warehouse
        .connector
        .connect(&|| false)
        .err()
        .unwrap()
        .to_string();
    assert!(
        error.contains("/absent/lib.so") && error.contains("pip"),
        "{error}"
    );
}
