//! Reading production's tables from another target.

mod interfaces;
mod upstream;

use serde_json::{Value, json};
use weirline::{OpenOptions, Project, RunOptions, RunResult};

use super::warehouse::Warehouse;
use crate::sandbox::{Sandbox, rows, succeeded};

/// A project with the targets `dev` and `prod`: two files on DuckDB, and else two schemas.
/// Production's profile needs a variable that only `in_production` sets.
fn shop(warehouse: Warehouse, files: &[(&str, &str)]) -> Sandbox {
    let shop = Sandbox::on(warehouse, files);
    let mut profile: Value = serde_json::from_str(&shop.read("profiles.yml")).unwrap();
    let outputs = &mut profile["shop"]["outputs"];
    let mut prod = outputs["dev"].clone();
    let secret = "{{ env_var('PROD_PASSWORD') }}";
    match warehouse {
        Warehouse::DuckDb => {
            prod["path"] = json!("live.duckdb");
            prod["settings"] = json!({"pivot_limit": "{{ env_var('PROD_PASSWORD') | length }}"});
        }
        _ => (prod["schema"], prod["password"]) = (json!("live"), json!(secret)),
    }
    outputs["prod"] = prod;
    shop.write("profiles.yml", format!("{profile:#}"));
    shop
}

fn in_production(shop: &Sandbox) -> Project {
    let mut options = OpenOptions {
        target: Some("prod".to_owned()),
        ..shop.options()
    };
    let password = ("PROD_PASSWORD".to_owned(), "open-sesame".to_owned());
    options.env.extend([password]);
    Project::open(shop.path(), options).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn deploy(shop: &Sandbox) {
    succeeded(in_production(shop).build(RunOptions::default()).unwrap());
}

#[track_caller]
fn table(project: &Project, name: &str) -> Value {
    rows(project, &format!("select * from {{{{ ref('{name}') }}}}"))
}

/// In the order in which they ended.
fn names(run: &RunResult) -> Vec<&str> {
    run.results.iter().map(|it| it.name.as_str()).collect()
}
