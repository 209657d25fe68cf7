//! Macros and doc blocks as manifest.json has them.

use indexmap::IndexSet;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{DEFAULT_DOCS, EMPTY_LIST, EMPTY_MAP, NULL, entries};
use crate::manifest::{DocBlock, MacroDefinition, Macros};

pub(super) struct MacroView<'a> {
    pub(super) definition: &'a MacroDefinition,
    pub(super) macros: &'a Macros,
    pub(super) created_at: f64,
}

impl Serialize for MacroView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let definition = self.definition;
        let called = self.macros.called_by(definition).map(|called| &*called.id);
        let called: IndexSet<&str> = called.filter(|&id| id != &*definition.id).collect();
        let is_materialization = definition.name.starts_with("materialization_");
        let mut map = serializer.serialize_map(None)?;
        entries! { map;
            "name" => definition.name,
            "resource_type" => "macro",
            "package_name" => definition.package(),
            "path" => definition.origin.file(),
            "original_file_path" => definition.origin.file(),
            "unique_id" => definition.id,
            "macro_sql" => definition.sql(),
            "depends_on" => json!({ "macros": called }),
            "description" => "",
            "meta" => EMPTY_MAP,
            "docs" => DEFAULT_DOCS,
            "config" => json!({ "meta": EMPTY_MAP, "docs": DEFAULT_DOCS }),
            "patch_path" => NULL,
            "arguments" => EMPTY_LIST,
            "created_at" => self.created_at,
            "supported_languages" => is_materialization.then_some(["sql"]),
        }
        map.end()
    }
}

/// A doc block's id, and the block.
pub(super) fn doc_entry(doc: &DocBlock) -> (String, impl Serialize) {
    let id = format!("doc.{}.{}", doc.origin.package.name, doc.name);
    let view = json!({
        "name": doc.name,
        "resource_type": "doc",
        "package_name": doc.origin.package.name,
        "path": doc.path,
        "original_file_path": doc.origin.file(),
        "unique_id": id,
        "block_contents": doc.contents,
    });
    (id, view)
}
