//! dbt's runtime config, which packages reach as `adapter.config` or `builtins.ref.config`.

use serde_json::{Value as Json, json};

use super::record::record;
use super::{Environment, Invocation};
use crate::manifest::{Origin, Settings};
use crate::template::{self, Value};
use crate::yaml;

pub(super) fn value(environment: &Environment, invocation: &Invocation) -> Value {
    let foundation = &environment.foundation;
    let target = foundation.target.clone().unwrap_or_default();
    let of_target = |key: &str| target.get_attr(key).unwrap_or_default();
    let json = |settings: &Settings| template::from_json(&settings.clone().into());
    let dependency = |file: &Origin| {
        let name = file.package.name.as_str().into();
        (name, record(template::dict(project_fields(file))))
    };
    let own = [
        ("profile_name", of_target("profile_name")),
        ("target_name", of_target("name")),
        ("threads", of_target("threads")),
        ("credentials", target.clone()),
        ("args", record(json(&invocation.arguments))),
        ("cli_vars", json(&foundation.vars.given)),
        ("vars", record(json(&foundation.vars.root))),
        ("quoting", template::from_json(&json!(environment.quoting))),
        (
            "dependencies",
            template::dict(environment.project_files.iter().map(dependency)),
        ),
    ];
    let root = environment.project_files.iter().take(1);
    let own = own.map(|(key, value)| (key.into(), value));
    record(template::dict(root.flat_map(project_fields).chain(own)))
}

/// The keys of a dbt_project.yml, under the names that dbt's objects have for them.
fn project_fields(file: &Origin) -> Vec<(Value, Value)> {
    let mut fields = Settings::from_iter([("version".to_owned(), Json::Null)]);
    if let Ok(Json::Object(written)) = yaml::parse(&file.path, &file.text).map(|it| it.into_json())
    {
        let renamed = |(key, value): (String, Json)| (key.replace('-', "_"), value);
        fields.extend(written.into_iter().map(renamed));
    }
    let package = &file.package;
    fields.insert("project_name".to_owned(), package.name.as_str().into());
    let folder = package.folder.display().to_string();
    fields.insert("project_root".to_owned(), folder.into());
    let entry = |(key, value): (&String, &Json)| (key.as_str().into(), template::from_json(value));
    fields.iter().map(entry).collect()
}
