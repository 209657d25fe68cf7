//! One file among several projects, connections and processes.

use serde_json::{Value, json};
use std::sync::Arc;
use tempfile::tempdir;

use crate::diagnostic::Code;
use crate::warehouse::testing::{duckdb, rows, try_connect};

fn file_with(settings: Value) -> Value {
    json!({ "path": "a.db", "lock_timeout": 0, "settings": settings })
}

#[test]
fn memory_is_private_and_lasts_but_lets_go_of_attached_files() {
    let root = tempdir().unwrap();
    let keys = json!({ "attach": [{ "path": "a.db" }] });
    let warehouse = duckdb(root.path(), keys, &Arc::default()).unwrap();
    let connect = || warehouse.connector.connect(&|| false).unwrap();
    connect()
        .execute("create table t as select 1; create table a.t as select 2")
        .unwrap();

    let mut other = try_connect(root.path(), json!({})).unwrap();
    assert!(rows(&mut *other, "show tables").is_empty());
    let mut file = try_connect(root.path(), file_with(json!({}))).unwrap();
    file.execute("insert into t values (3)").unwrap();
    drop(file);
    assert_eq!(
        rows(&mut *connect(), "from t union all from a.t"),
        ["1", "2", "3"]
    );
}

#[test]
fn projects_share_a_file_but_not_their_settings() {
    let root = tempdir().unwrap();
    let connect = |settings| try_connect(root.path(), file_with(settings));
    let mut tokyo = connect(json!({ "TimeZone": "Asia/Tokyo" })).unwrap();
    let mut lima = connect(json!({ "TimeZone": "America/Lima" })).unwrap();
    tokyo.execute("create table t as select 1").unwrap();
    let sql = "select *, current_setting('TimeZone') from t";
    assert_eq!(rows(&mut *tokyo, sql), ["1|Asia/Tokyo"]);
    assert_eq!(rows(&mut *lima, sql), ["1|America/Lima"]);

    let attaching = json!({ "attach": [{ "path": "a.db" }], "lock_timeout": 0 });
    for keys in [file_with(json!({ "threads": 7 })), attaching] {
        let error = try_connect(root.path(), keys).err().unwrap();
        assert!(error.to_string().contains("another project"), "{error}");
    }
    drop((tokyo, lima));
    let mut db = connect(json!({ "threads": 7 })).unwrap();
    assert_eq!(rows(&mut *db, "select current_setting('threads')"), ["7"]);
}

#[test]
fn a_stream_holds_the_file_until_it_is_read() {
    let root = tempdir().unwrap();
    let db = try_connect(root.path(), file_with(json!({}))).unwrap();
    let mut stream = db.into_rows("from range(10)").unwrap();
    let keys = json!({ "path": "a.db", "config_options": { "threads": 1 }, "lock_timeout": 600 });
    let waiting = duckdb(root.path(), keys, &Arc::default()).unwrap();
    let error = waiting.connector.connect(&|| true).err().unwrap();
    assert_eq!(error.code(), Code::Cancelled);

    let read_the_stream = std::cell::RefCell::new(|| stream.by_ref().count() == 0);
    let connected = waiting
        .connector
        .connect(&|| read_the_stream.borrow_mut()());
    assert_eq!(rows(&mut *connected.unwrap(), "select 1"), ["1"]);
}

#[test]
fn threads_that_open_and_close_one_file_lose_nothing() {
    let root = tempdir().unwrap();
    let connect = || try_connect(root.path(), file_with(json!({}))).unwrap();
    connect().execute("create table t (i int)").unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..5 {
                    connect().execute("insert into t values (1)").unwrap();
                }
            });
        }
    });
    assert_eq!(rows(&mut *connect(), "select count(*) from t"), ["20"]);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::{Read, Write};
    use std::os::unix::net::UnixStream;
    use std::path::Path;

    use adbc_core::Driver as _;
    use adbc_driver_manager::ManagedDatabase;

    use super::*;
    use crate::host::Host;
    use crate::warehouse::duckdb::driver;

    /// Opens the file behind weirline's back, as `duckdb.connect` does.
    fn open_as_host(root: &Path) -> adbc_core::error::Result<ManagedDatabase> {
        let host = Host::capture(&Default::default());
        let mut driver = driver::load(host.var("WEIRLINE_DUCKDB_LIB").map(Path::new)).unwrap();
        let path = root.join("a.db").display().to_string();
        driver.new_database_with_opts([("path".into(), path.into())])
    }

    #[test]
    fn a_link_to_a_future_file_is_the_same_database() {
        let root = tempdir().unwrap();
        std::os::unix::fs::symlink("a.db", root.path().join("link.db")).unwrap();
        let mut linked = try_connect(root.path(), json!({ "path": "link.db" })).unwrap();
        let mut direct = try_connect(root.path(), file_with(json!({}))).unwrap();
        linked.execute("create table t as select 1").unwrap();
        assert_eq!(rows(&mut *direct, "from t"), ["1"]);
    }

    #[test]
    fn the_host_and_weirline_never_open_one_file_together() {
        let root = tempdir().unwrap();
        let connect = || try_connect(root.path(), file_with(json!({})));
        let ours = connect().unwrap();
        for _ in 0..2 {
            let error = open_as_host(root.path()).err().unwrap();
            assert!(error.message.contains("lock"), "{error}");
        }
        drop(ours);

        let hosts = open_as_host(root.path()).unwrap();
        // The second attempt shows that the first left the host's lock in place.
        for _ in 0..2 {
            let error = connect().err().unwrap();
            assert!(error.to_string().contains("in this process"), "{error}");
        }
        drop(hosts);
        connect().unwrap();
    }

    #[test]
    fn a_forked_child_leaves_its_parents_database_alone() {
        let root = tempdir().unwrap();
        let warehouse = duckdb(root.path(), file_with(json!({})), &Arc::default()).unwrap();
        let mut db = warehouse.connector.connect(&|| false).unwrap();
        db.execute("create table t as select 1").unwrap();
        let (mut parent_end, mut child_end) = UnixStream::pair().unwrap();

        // SAFETY: the child only calls code that is meant to survive a fork, and then `_exit`.
        let child = unsafe { libc::fork() };
        if child == 0 {
            drop(parent_end);
            let is_refused = db.execute("drop table t").is_err();
            drop(db);
            let error = warehouse.connector.connect(&|| false).err();
            let is_busy = error.is_some_and(|error| error.to_string().contains("another process"));
            let _ = child_end.write_all(&[is_refused.into(), is_busy.into()]);
            let _ = child_end.read(&mut [0]);
            // SAFETY: this ends the child without running the parent's destructors.
            unsafe { libc::_exit(0) };
        }
        drop(child_end);
        let mut answers = [0; 2];
        parent_end.read_exact(&mut answers).unwrap();
        assert_eq!(answers, [1, 1]);
        assert!(root.path().join("a.db.wal").exists());

        drop(db);
        let mut db = warehouse.connector.connect(&|| false).unwrap();
        assert_eq!(rows(&mut *db, "from t"), ["1"]);
        drop(parent_end);
        // SAFETY: `child` is this test's own process, and its status is not wanted.
        unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
    }
}
