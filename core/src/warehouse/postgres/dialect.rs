//! PostgreSQL's SQL.

use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::{catalog, dependents, materialized_view, swap};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::sql::Flavour;
use crate::warehouse::index::Index;
use crate::warehouse::{
    Alteration, BoundView, Capabilities, Column, ColumnFlavour, Connection, Dialect, Identifier,
    Relation, RelationKind, Schema, SeedType, Swap, TableOptions,
};

const MAX_NAME_BYTES: usize = 63;

pub(super) struct Postgres {
    /// The one database that a connection can see.
    pub(super) database: String,
}

impl Postgres {
    fn check_database(&self, database: Option<&Identifier>) -> Result<()> {
        let Some(other) = database.filter(|it| !it.name.eq_ignore_ascii_case(&self.database))
        else {
            return Ok(());
        };
        let message = format!(
            "a connection to the database {} cannot reach {}",
            self.database, other.name
        );
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        Err(problem
            .with_hint("remove the 'database' config, or use a target for that database")
            .into())
    }

    /// The schema's name as the catalog has it.
    pub(super) fn schema_name(&self, schema: &Schema) -> Result<String> {
        self.check_database(schema.database.as_ref())?;
        self.stored_name(&schema.name)
    }

    pub(super) fn stored_name(&self, identifier: &Identifier) -> Result<String> {
        check_length(&identifier.name).map(|()| self.fold(identifier))
    }
}

/// The server would cut a long name short, and two names could then mean one table.
pub(super) fn check_length(name: &str) -> Result<()> {
    if name.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    let message = format!(
        "the name '{name}' has {} bytes, and PostgreSQL keeps only {MAX_NAME_BYTES}",
        name.len()
    );
    Err(Diagnostic::new(Code::InvalidConfig, message)
        .with_hint("shorten it, or give the node an 'alias'")
        .into())
}

pub(super) fn quoted(name: &str) -> Identifier {
    Identifier {
        name: name.to_owned(),
        quote: Some('"'),
    }
}

pub(super) fn quote(name: &str) -> String {
    quoted(name).to_string()
}

/// Means the same text whatever `standard_conforming_strings` is.
pub(super) fn literal(text: &str) -> String {
    let marker = if text.contains('\\') { "E" } else { "" };
    format!(
        "{marker}'{}'",
        text.replace('\\', r"\\").replace('\'', "''")
    )
}

/// Waits for whoever else has locked `name`, and keeps the lock until the transaction ends.
pub(super) fn advisory_lock(name: &str) -> String {
    let digest = Sha256::digest(format!("weirline {name}"));
    let key = i64::from_be_bytes(std::array::from_fn(|index| digest[index]));
    format!("select pg_advisory_xact_lock({key})")
}

/// The most characters that a string type holds. `None` for any other type.
fn string_size(data_type: &str) -> Option<u32> {
    match data_type.trim_end_matches(')').split_once('(') {
        Some(("character varying" | "character", size)) => size.parse().ok(),
        None if ["text", "character varying", "bpchar"].contains(&data_type) => Some(u32::MAX),
        _ => None,
    }
}

impl Dialect for Postgres {
    fn name(&self) -> &str {
        "postgres"
    }

    fn macros(&self) -> &'static str {
        include_str!("macros.sql")
    }

    fn flavour(&self) -> Flavour {
        Flavour::Postgres
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            materialized_views: true,
            indexes: true,
            max_name_length: Some(MAX_NAME_BYTES),
            ..Capabilities::STANDARD
        }
    }

    fn column_flavour(&self) -> ColumnFlavour {
        ColumnFlavour {
            splits_numeric_sizes: true,
            keeps_unsized_strings: true,
            sized_string: "character varying",
        }
    }

    fn fold(&self, identifier: &Identifier) -> String {
        match identifier.quote {
            Some(_) => identifier.name.clone(),
            None => identifier.name.to_ascii_lowercase(),
        }
    }

    fn string_literal(&self, text: &str) -> String {
        literal(text)
    }

    fn seed_type(&self, inferred: SeedType) -> &'static str {
        match inferred {
            SeedType::Text => "text",
            SeedType::Boolean => "boolean",
            SeedType::Integer => "integer",
            SeedType::BigInteger => "bigint",
            SeedType::Number => "double precision",
            SeedType::Date => "date",
            SeedType::Timestamp => "timestamp",
        }
    }

    /// `is not distinct from` joins only by comparing every pair of rows. Arrays can be hashed, and
    /// their NULLs are equal, but they must have one type: each `case` casts its side to the type
    /// that both share, and is folded away. The last part tells a NULL array from an empty one.
    fn null_safe_equals(&self, left: &str, right: &str) -> String {
        let side = |is_left| format!("array[case when {is_left} then {left} else {right} end]");
        format!(
            "({} = {} and ({left} is null) = ({right} is null))",
            side(true),
            side(false)
        )
    }

    fn document(&self, value: &str) -> String {
        format!("to_jsonb({value})")
    }

    fn json_text(&self, json: &str, path: &[String]) -> String {
        let names: Vec<String> = path.iter().map(|name| literal(name)).collect();
        format!(
            "jsonb_extract_path_text(cast({json} as jsonb), {})",
            names.join(", ")
        )
    }

    fn json_type(&self) -> &'static str {
        "jsonb"
    }

    fn nested_text(&self, value: &str) -> String {
        format!("cast(to_jsonb({value}) as text)")
    }

    fn wants_indexes(&self) -> bool {
        true
    }

    /// Many types have no `=`, or one that compares only areas. All have a form in JSON.
    fn exact_value(&self, value: &str, data_type: &str) -> String {
        let plain = ["uuid", "bytea", "time", "interval", "character", "inet"];
        let name = data_type.split([' ', '(']).next().unwrap_or_default();
        match plain.contains(&name) && !data_type.ends_with(']') {
            true => value.to_owned(),
            false => self.document(value),
        }
    }

    fn row_hash(&self, columns: &[Column]) -> String {
        let names: Vec<String> = columns.iter().map(|it| quote(&it.name)).collect();
        format!(
            "hashtextextended(cast(row({}) as text), 0)",
            names.join(", ")
        )
    }

    /// Autovacuum never sees a temporary table.
    /// It expects a group for each value of a column, and would then sort, or hash in one process.
    fn favour_scans(&self) -> Option<&'static str> {
        Some("set local cpu_operator_cost = 0.1; set local enable_sort = off; set local jit = off")
    }

    fn gather_statistics(&self, table: &Relation) -> Option<String> {
        Some(format!("analyze {table}"))
    }

    fn identity(
        &self,
        connection: &mut dyn Connection,
        relation: &Relation,
        kind: RelationKind,
    ) -> Result<Option<String>> {
        let field = match kind {
            RelationKind::View => "pg_get_viewdef(oid)",
            _ => "oid::text",
        };
        let sql = format!(
            "select {field} from pg_class where {}",
            catalog::is(self, relation)?
        );
        Ok(catalog::list(connection, &sql)?.pop())
    }

    fn list_schemas(
        &self,
        connection: &mut dyn Connection,
        database: Option<&Identifier>,
    ) -> Result<Vec<String>> {
        self.check_database(database)?;
        catalog::schemas(connection)
    }

    fn list_relations(
        &self,
        connection: &mut dyn Connection,
        schema: &Schema,
    ) -> Result<Vec<(String, RelationKind)>> {
        catalog::relations(connection, &catalog::in_schema(self, schema)?)
    }

    fn relation_kind(
        &self,
        connection: &mut dyn Connection,
        relation: &Relation,
    ) -> Result<Option<RelationKind>> {
        let found = catalog::relations(connection, &catalog::is(self, relation)?)?;
        Ok(found.first().map(|(_, kind)| *kind))
    }

    fn columns(&self, connection: &mut dyn Connection, relation: &Relation) -> Result<Vec<Column>> {
        catalog::columns(connection, relation)
    }

    fn query_columns(&self, connection: &mut dyn Connection, sql: &str) -> Result<Vec<Column>> {
        catalog::query_columns(connection, sql)
    }

    fn create_schema(&self, schema: &Schema) -> String {
        // Two sessions that both find no schema would collide.
        let lock = advisory_lock(&self.fold(&schema.name));
        format!("{lock};\ncreate schema if not exists {}", schema.name)
    }

    fn drop_schema(&self, schema: &Schema) -> String {
        match self.check_database(schema.database.as_ref()) {
            Ok(()) => format!("drop schema if exists {} cascade", schema.name),
            // The server refuses this, where the bare name would drop this database's schema.
            Err(_) => format!("drop schema if exists {schema} cascade"),
        }
    }

    fn create_table(&self, relation: &Relation, options: TableOptions) -> String {
        match options.get("unlogged") {
            _ if options.temporary => format!("create temporary table {}", relation.name),
            Some(Json::Bool(true)) => format!("create unlogged table {relation}"),
            _ => format!("create table {relation}"),
        }
    }

    /// A double is exact for microseconds until the year 2255, and far quicker than `extract`.
    fn microseconds(&self, value: &str) -> String {
        format!(
            "case when {value} > '1900-01-01' and {value} < '2100-01-01' then cast(date_part('epoch', {value}) * 1e6::float8 as bigint)
            when isfinite({value}) then cast(extract(epoch from {value}) * 1000000 as bigint)
            when {value} > '1970-01-01' then 9223372036854775807 when {value} < '1970-01-01' then -9223372036854775807 end"
        )
    }

    /// `concat_ws` is the quickest, and skips a NULL with its bar, so an empty text stands in.
    fn join_with_bars(&self, parts: &[(String, &str)]) -> String {
        let pair = |(value, column): &(String, &str)| {
            format!("{value}, case when {column} is not distinct from null then '' end")
        };
        let pairs = Vec::from_iter(parts.iter().map(pair));
        format!("concat_ws('|', {})", pairs.join(", "))
    }

    fn decimal_text(&self, value: &str, _sizes: Option<(u32, u32)>) -> String {
        format!("cast(trim_scale({value}) as text)")
    }

    fn drop_cascading(&self, relation: &Relation, kind: RelationKind) -> String {
        self.drop(relation, kind) + " cascade"
    }

    /// A cast would cut a value that is too long for a string type, where an assignment refuses it.
    fn retype_column(&self, table: &Relation, column: &Column) -> String {
        let (name, data_type) = (quote(&column.name), &column.data_type);
        let statement = format!("alter table {table} alter column {name} type {data_type}");
        match string_size(data_type) {
            Some(_) => statement,
            None => format!("{statement} using cast({name} as {data_type})"),
        }
    }

    fn widen_column(&self, old: &Column, new: &Column) -> Option<Column> {
        let size = string_size(&new.data_type)?;
        let data_type = match size {
            u32::MAX => new.data_type.clone(),
            _ => format!("character varying({size})"),
        };
        (size > string_size(&old.data_type)?).then(|| Column {
            name: old.name.clone(),
            data_type,
        })
    }

    /// dbt compares the families that its driver sorts types into, and no sizes.
    fn contract_type(&self, data_type: &str) -> String {
        let (before, sized) = data_type.split_once('(').unwrap_or((data_type, ""));
        let after = sized.split_once(')').map_or("", |(_, after)| after);
        let plain = format!("{before}{after}");
        let item = plain.trim_end_matches("[]");
        let family = match item {
            "character varying" | "character" | "bpchar" | "name" | "\"char\"" => "text",
            "smallint" => "integer",
            "real" => "double precision",
            "time with time zone" => "time without time zone",
            other => other,
        };
        format!("{family}{}", &plain[item.len()..])
    }

    fn materialized_view_matches(
        &self,
        connection: &mut dyn Connection,
        view: &Relation,
        sql: &str,
        indexes: &[Json],
    ) -> Result<bool> {
        materialized_view::matches(self, connection, view, sql, indexes)
    }

    fn create_index(&self, table: &Relation, entry: &Json) -> Result<String> {
        Ok(Index::read(entry)?.create_on(table))
    }

    fn grants(
        &self,
        connection: &mut dyn Connection,
        relation: &Relation,
    ) -> Result<Vec<(String, String)>> {
        catalog::grants(connection, relation)
    }

    fn lock_for_write(&self, connection: &mut dyn Connection, relation: &Relation) -> Result<()> {
        let schema = relation.schema.as_ref().map(|it| self.fold(&it.name));
        let name = format!(
            "{}.{}",
            schema.unwrap_or_default(),
            self.fold(&relation.name)
        );
        connection.execute(&advisory_lock(&name)).map(drop)
    }

    fn replace(&self, connection: &mut dyn Connection, swap: &Swap) -> Result<()> {
        swap::replace(self, connection, swap)
    }

    fn bound_views(
        &self,
        connection: &mut dyn Connection,
        of: &Relation,
    ) -> Result<Vec<BoundView>> {
        dependents::bound_views(self, connection, of)
    }

    fn alter(&self, connection: &mut dyn Connection, alteration: &Alteration) -> Result<()> {
        swap::alter(self, connection, alteration)
    }
}
