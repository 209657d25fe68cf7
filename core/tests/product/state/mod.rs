//! Calls that use what an earlier command left: its manifest, its results and its relations.

mod changes;
mod compat;
mod deferring;
mod retrying;

use weirline::{OpenOptions, Project, RunOptions};

use crate::sandbox::{Sandbox, succeeded};

fn mill() -> Sandbox {
    Sandbox::copy_of("core/tests/product/state/mill")
}

/// The mill, with dbt 1.11's manifest of its target `prod` in the folder `dbt`. dbt's own macros
/// and the fields that nothing reads have been taken out of it.
fn mill_after_dbt() -> Sandbox {
    let mill = mill();
    mill.write("dbt/manifest.json", include_str!("dbt-manifest.json"));
    mill
}

/// It writes its artifacts to the folder `prod`.
fn production(mill: &Sandbox) -> Project {
    let options = OpenOptions {
        target: Some("prod".into()),
        target_path: Some("prod".into()),
        ..mill.options()
    };
    Project::open(mill.path(), options).unwrap()
}

fn recording() -> RunOptions {
    RunOptions {
        write_artifacts: true,
        ..RunOptions::default()
    }
}

fn mill_in_production() -> Sandbox {
    let mill = mill_after_dbt();
    succeeded(production(&mill).build(recording()).unwrap());
    mill
}

#[track_caller]
fn edit(mill: &Sandbox, path: &str, old: &str, new: &str) {
    let text = mill.read(path);
    assert!(text.contains(old), "{path} has no {old}");
    mill.write(path, text.replace(old, new));
}
