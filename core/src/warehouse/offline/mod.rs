//! Warehouses that have no driver: their projects parse and compile, and connecting is an error.

mod kinds;

use std::sync::Arc;

use super::keys::{self, Object};
use super::{
    CONNECTED, Capabilities, Column, ColumnFlavour, Connection, Connector, Dialect, Identifier,
    Quoting, Relation, RelationKind, Schema, SeedType, Warehouse,
};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::sql::Flavour;
use kinds::Kind;

pub(super) fn warehouse(name: &str, output: &Object) -> Result<Warehouse> {
    let kind = Kind::named(name);
    let mut output = keys::without_aliases(output, kind.aliases)?;
    // Spark has no level above its schemas.
    output.retain(|key, _| key != "database" || name != "spark");
    let offline = Arc::new(Offline {
        name: name.to_owned(),
        refusal: refusal(name),
        kind,
    });
    Ok(Warehouse {
        database: keys::key(&output, "database")?,
        schema: keys::required(&output, "schema")?,
        target_fields: keys::target_fields(&output, offline.kind.shown, offline.kind.aliases),
        dialect: offline.clone(),
        lock_seconds: 0,
        connector: offline,
    })
}

fn refusal(name: &str) -> Error {
    let message = format!("weirline cannot connect to a target whose 'type' is {name}");
    let hint = format!(
        "the project can be parsed and listed, and compiled where it sends no query; weirline connects to {}",
        CONNECTED.join(", ")
    );
    Diagnostic::new(Code::Unsupported, message)
        .with_near_match(name, CONNECTED.iter().copied(), &hint)
        .into()
}

struct Offline {
    name: String,
    kind: Kind,
    refusal: Error,
}

impl Connector for Offline {
    fn connect(&self, _cancelled: &dyn Fn() -> bool) -> Result<Box<dyn Connection>> {
        Err(self.refusal.clone())
    }

    fn unsupported(&self) -> Option<&Error> {
        Some(&self.refusal)
    }
}

impl Dialect for Offline {
    fn name(&self) -> &str {
        &self.name
    }

    fn flavour(&self) -> Flavour {
        self.kind.flavour
    }

    fn macros(&self) -> &'static str {
        self.kind.macros
    }

    fn dispatch_prefixes(&self) -> Vec<&str> {
        [self.name()].into_iter().chain(self.kind.parent).collect()
    }

    fn capabilities(&self) -> Capabilities {
        self.kind.capabilities
    }

    fn column_flavour(&self) -> ColumnFlavour {
        self.kind.columns
    }

    fn translate_type<'a>(&self, label: &'a str) -> &'a str {
        let mut types = self.kind.types.iter();
        let found = types.find(|(known, _)| known.eq_ignore_ascii_case(label));
        found.map_or(label, |(_, name)| name)
    }

    fn quote_character(&self) -> char {
        self.kind.quote
    }

    fn default_quoting(&self) -> Quoting {
        Quoting {
            database: self.kind.quotes_names,
            schema: self.kind.quotes_names,
            identifier: self.kind.quotes_names,
        }
    }

    fn fold(&self, identifier: &Identifier) -> String {
        (self.kind.fold)(identifier)
    }

    fn string_literal(&self, text: &str) -> String {
        match self.kind.escapes_with_backslash {
            true => format!(
                "'{}'",
                text.replace('\\', r"\\")
                    .replace('\'', r"\'")
                    .replace('\n', r"\n")
            ),
            false => format!("'{}'", text.replace('\'', "''")),
        }
    }

    fn seed_type(&self, inferred: SeedType) -> &'static str {
        self.translate_type(match inferred {
            SeedType::Text => "string",
            SeedType::Boolean => "boolean",
            SeedType::Integer => "integer",
            SeedType::BigInteger => "bigint",
            SeedType::Number => "float",
            SeedType::Date => "date",
            SeedType::Timestamp => "timestamp",
        })
    }

    fn list_schemas(&self, _: &mut dyn Connection, _: Option<&Identifier>) -> Result<Vec<String>> {
        Err(self.refusal.clone())
    }

    fn list_relations(
        &self,
        _: &mut dyn Connection,
        _: &Schema,
    ) -> Result<Vec<(String, RelationKind)>> {
        Err(self.refusal.clone())
    }

    fn relation_kind(&self, _: &mut dyn Connection, _: &Relation) -> Result<Option<RelationKind>> {
        Err(self.refusal.clone())
    }

    fn columns(&self, _: &mut dyn Connection, _: &Relation) -> Result<Vec<Column>> {
        Err(self.refusal.clone())
    }

    fn query_columns(&self, _: &mut dyn Connection, _: &str) -> Result<Vec<Column>> {
        Err(self.refusal.clone())
    }
}
