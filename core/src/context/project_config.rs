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
    let dependency = |fields: &Settings| {
        let name = template::from_json(&fields["project_name"]);
        (name, record(json(fields)))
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
            template::dict(projects(environment).iter().map(dependency)),
        ),
    ];
    let root = projects(environment).iter().take(1).flatten();
    let root = root.map(|(key, value)| (key.as_str().into(), template::from_json(value)));
    let own = own.map(|(key, value)| (key.into(), value));
    record(template::dict(root.chain(own)))
}

/// The `flags` of the root's dbt_project.yml.
pub(super) fn flags(environment: &Environment) -> Value {
    let flags = projects(environment).first().and_then(|it| it.get("flags"));
    flags.map(template::from_json).unwrap_or_default()
}

fn projects(environment: &Environment) -> &[Settings] {
    let read = || {
        environment
            .project_files
            .iter()
            .map(project_fields)
            .collect()
    };
    environment.project_settings.get_or_init(read)
}

/// The keys of a dbt_project.yml, under the names that dbt's objects have for them.
fn project_fields(file: &Origin) -> Settings {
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
    fields
}
