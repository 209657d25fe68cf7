//! The manifest in dbt's formats: manifest.json, one node of it, and the layout of compiled/.

mod checksum;
mod columns;
mod declared;
mod document;
mod macros;
mod metadata;
mod node;
mod primary_key;
mod relatives;

pub(crate) use declared::group_json;
pub(crate) use document::write_manifest;
pub(crate) use metadata::{DBT_VERSION, Metadata, Moment};
pub(crate) use node::{compiled_path, node_json};
pub(crate) use primary_key::{TestedKeys, primary_key};

/// Writes `"key" => value` pairs to a `SerializeMap`, borrowing each value.
macro_rules! entries {
    ($map:ident; $($key:literal => $value:expr),* $(,)?) => {
        $($map.serialize_entry($key, &$value)?;)*
    };
}
use entries;

const NULL: () = ();
const EMPTY_LIST: [(); 0] = [];
const EMPTY_MAP: EmptyMap = EmptyMap {};
const DEFAULT_DOCS: Docs = Docs {
    show: true,
    node_color: NULL,
};

#[derive(serde::Serialize)]
struct EmptyMap {}

#[derive(serde::Serialize)]
struct Docs {
    show: bool,
    node_color: (),
}

/// A value, or what stands in for it.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Or<A, B> {
    Given(A),
    Default(B),
}

fn or<A, B>(given: Option<A>, default: B) -> Or<A, B> {
    given.map_or(Or::Default(default), Or::Given)
}

/// The items of an iterator as a list, without collecting them.
struct List<I>(I);

impl<I: Iterator<Item: serde::Serialize> + Clone> serde::Serialize for List<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// How dbt names the properties file that describes something.
fn patch_path(origin: &super::Origin) -> String {
    format!("{}://{}", origin.package.name, origin.file())
}
