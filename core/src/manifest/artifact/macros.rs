//! Macros and doc blocks as manifest.json has them.

use indexmap::IndexSet;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{EMPTY_MAP, entries, or, patch_path};
use crate::manifest::{DocBlock, MacroDefinition, MacroProperties, Macros};

pub(super) struct MacroView<'a> {
    pub(super) definition: &'a MacroDefinition,
    pub(super) macros: &'a Macros,
    pub(super) properties: Option<&'a MacroProperties>,
    pub(super) created_at: f64,
}

impl Serialize for MacroView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let definition = self.definition;
        let called = self.macros.called_by(definition).map(|called| &*called.id);
        let called: IndexSet<&str> = called.filter(|&id| id != &*definition.id).collect();
        let properties = self.properties;
        let meta = or(properties.map(|it| &it.meta), EMPTY_MAP);
        let docs = json!({ "show": properties.is_none_or(|it| it.shown), "node_color": null });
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
            "description" => properties.map_or("", |it| &it.description),
            "meta" => meta,
            "docs" => docs,
            "config" => json!({ "meta": meta, "docs": docs }),
            "patch_path" => properties.map(|it| patch_path(&it.origin)),
            "arguments" => properties.map_or(&[][..], |it| &it.arguments),
            "created_at" => self.created_at,
            "supported_languages" => Some(&definition.languages).filter(|it| !it.is_empty()),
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
