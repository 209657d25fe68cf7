//! The built-in macros that name a relation beside another, or spell one of the dialect's statements.

use std::sync::Arc;

use minijinja::State;

use super::Native;
use crate::context::adapter::{columns_of, text};
use crate::context::node::Context;
use crate::context::relation::RelationValue;
use crate::context::statements;
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::{Column, Dialect, Relation, RelationKind};

pub(super) const MACROS: [(&str, Native); 14] = [
    ("default__make_temp_relation", temporary),
    ("default__make_intermediate_relation", intermediate),
    ("default__make_backup_relation", backup),
    ("default__get_drop_sql", drop_sql),
    ("default__get_rename_sql", rename_sql),
    ("default__get_create_index_sql", create_index_sql),
    ("default__get_grant_sql", grant_sql),
    ("default__get_revoke_sql", revoke_sql),
    ("default__alter_relation_comment", relation_comment),
    ("default__alter_column_comment", column_comments),
    ("default__alter_column_type", alter_column_type),
    ("default__alter_relation_add_remove_columns", add_and_remove),
    (
        "default__get_create_materialized_view_as_sql",
        materialized_view,
    ),
    ("default__refresh_materialized_view", refresh),
];

/// The relation that a macro is about: its first argument.
struct Subject {
    context: Arc<Context>,
    value: Arc<RelationValue>,
    relation: Relation,
}

impl Subject {
    fn new(state: &State, argument: Option<Value>) -> Result<Self, Fault> {
        let value = RelationValue::from_argument(argument)?;
        Ok(Self {
            context: Context::of(state)?,
            relation: value.relation()?,
            value,
        })
    }

    fn dialect(&self) -> &dyn Dialect {
        &**self.context.environment.dialect()
    }

    /// What its `type` says, or else what it is in the warehouse.
    fn kind(&self) -> Result<RelationKind, Fault> {
        let found = match (self.value.stated_kind(), self.context.execution()) {
            (None, Some(execution)) => execution.session.relation_kind(&self.relation),
            (stated, _) => Ok(stated),
        };
        Ok(found
            .map_err(template::raise)?
            .unwrap_or(RelationKind::Table))
    }

    /// The suffix stays whole where the warehouse would cut the name short.
    fn with_suffix(&self, suffix: &str) -> RelationValue {
        let name = &self.relation.name.name;
        let limit = self.dialect().capabilities().max_name_length;
        let room = limit.unwrap_or(usize::MAX).saturating_sub(suffix.len());
        let ends = name.char_indices().map(|(at, it)| at + it.len_utf8());
        let end = ends.take_while(|end| *end <= room).last().unwrap_or(0);
        RelationValue::clone(&self.value).with_identifier([&name[..end], suffix].concat())
    }

    fn alter(&self, statements: &dyn Fn(&Relation) -> Vec<String>) -> Result<Value, Fault> {
        if let Some(execution) = self.context.execution() {
            statements::alter(&execution.session, &self.relation, statements)?;
        }
        Ok(Value::from(""))
    }
}

fn suffix_or(suffix: Option<Value>, default: &str) -> String {
    suffix.map_or_else(|| default.to_owned(), |it| template::to_str(&it))
}

/// Each has a name of its own, since the batches of a node share a connection.
fn temporary(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [base, suffix] = arguments.bind("make_temp_relation", ["base_relation", "suffix"], 1)?;
    let number = uuid::Uuid::new_v4().as_u64_pair().1 % 10_u64.pow(12);
    let suffix = format!("{}{number:012}", suffix_or(suffix, "__dbt_tmp"));
    let it = Subject::new(state, base)?;
    Ok(match it.dialect().capabilities().transactions {
        true => it.with_suffix(&suffix).unqualified().into(),
        false => it.with_suffix(&suffix).into(),
    })
}

fn intermediate(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["base_relation", "suffix"];
    let [base, suffix] = arguments.bind("make_intermediate_relation", names, 1)?;
    let suffix = suffix_or(suffix, "__dbt_tmp");
    Ok(Subject::new(state, base)?.with_suffix(&suffix).into())
}

fn backup(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["base_relation", "backup_relation_type", "suffix"];
    let [base, kind, suffix] = arguments.bind("make_backup_relation", names, 2)?;
    let named = Subject::new(state, base)?.with_suffix(&suffix_or(suffix, "__dbt_backup"));
    Ok(named.with_type(&kind.unwrap_or_default()).into())
}

fn drop_sql(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [relation] = arguments.bind("get_drop_sql", ["relation"], 1)?;
    let it = Subject::new(state, relation)?;
    Ok(it.dialect().drop_cascading(&it.relation, it.kind()?).into())
}

fn rename_sql(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [relation, name] = arguments.bind("get_rename_sql", ["relation", "new_name"], 2)?;
    let it = Subject::new(state, relation)?;
    let name = it.relation.sibling(text(name)).name;
    Ok(it.dialect().rename(&it.relation, it.kind()?, &name).into())
}

fn create_index_sql(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["relation", "index_dict"];
    let [relation, entry] = arguments.bind("get_create_index_sql", names, 2)?;
    let it = Subject::new(state, relation)?;
    let entry = template::to_json(&entry.unwrap_or_default())?;
    let statement = it.dialect().create_index(&it.relation, &entry);
    statement.map(Value::from).map_err(template::raise)
}

/// `Dialect::grant` or `Dialect::revoke`.
type Privilege = fn(&dyn Dialect, (&Relation, RelationKind), &str, &[String]) -> String;

fn privilege_sql(
    state: &State,
    (name, arguments): (&str, Arguments),
    spell: Privilege,
) -> Result<Value, Fault> {
    let names = ["relation", "privilege", "grantees"];
    let [relation, privilege, grantees] = arguments.bind(name, names, 3)?;
    let it = Subject::new(state, relation)?;
    let grantees = grantees.unwrap_or_default().try_iter()?;
    let grantees: Vec<String> = grantees.map(|it| template::to_str(&it)).collect();
    Ok(spell(
        it.dialect(),
        (&it.relation, it.kind()?),
        &text(privilege),
        &grantees,
    )
    .into())
}

fn grant_sql(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    privilege_sql(state, ("get_grant_sql", arguments), |it, on, what, who| {
        it.grant(on, what, who)
    })
}

fn revoke_sql(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    privilege_sql(state, ("get_revoke_sql", arguments), |it, on, what, who| {
        it.revoke(on, what, who)
    })
}

fn relation_comment(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["relation", "relation_comment"];
    let [relation, comment] = arguments.bind("alter_relation_comment", names, 2)?;
    let it = Subject::new(state, relation)?;
    let statement = (it.dialect()).comment_on_relation(&it.relation, it.kind()?, &text(comment));
    Ok(statement.into())
}

/// A documented column that the relation lacks is passed over.
fn column_comments(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["relation", "column_dict"];
    let [relation, documented] = arguments.bind("alter_column_comment", names, 2)?;
    let (it, documented) = (
        Subject::new(state, relation.clone())?,
        documented.unwrap_or_default(),
    );
    let Some(execution) = it.context.execution() else {
        return Ok(Value::from(""));
    };
    let (present, mut comments) = (columns_of(&execution.session, relation)?, Vec::new());
    for key in documented.try_iter()? {
        let name = template::to_str(&key);
        let exact = present.iter().find(|column| column.name == name);
        let alike = || {
            present
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(&name))
        };
        if let Some(column) = exact.or_else(alike) {
            let comment = text(documented.get_item(&key)?.get_attr("description").ok());
            comments.push((&*column.name, comment));
        }
    }
    let comments = Vec::from_iter(comments.iter().map(|(name, text)| (*name, &**text)));
    Ok(match comments.is_empty() {
        true => "".into(),
        false => (it
            .dialect()
            .comment_on_columns((&it.relation, it.kind()?), &comments)
            + ";\n")
            .into(),
    })
}

fn alter_column_type(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["relation", "column_name", "new_column_type"];
    let [relation, name, data_type] = arguments.bind("alter_column_type", names, 3)?;
    let it = Subject::new(state, relation)?;
    let column = Column {
        name: text(name),
        data_type: text(data_type),
    };
    it.alter(&|table| vec![it.dialect().retype_column(table, &column)])
}

fn add_and_remove(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["relation", "add_columns", "remove_columns"];
    let [relation, added, removed] =
        arguments.bind("alter_relation_add_remove_columns", names, 1)?;
    let it = Subject::new(state, relation)?;
    let (added, removed) = (columns(added)?, columns(removed)?);
    let dialect = it.dialect();
    it.alter(&|table| {
        let additions = added.iter().map(|it| dialect.add_column(table, it));
        let removals = removed.iter().map(|it| dialect.drop_column(table, it));
        additions.chain(removals).collect()
    })
}

fn columns(list: Option<Value>) -> Result<Vec<Column>, Fault> {
    let column = |value: Value| Column {
        name: text(value.get_attr("name").ok()),
        data_type: text(value.get_attr("data_type").ok()),
    };
    match list.filter(Value::is_true) {
        Some(list) => Ok(list.try_iter()?.map(column).collect()),
        None => Ok(Vec::new()),
    }
}

fn materialized_view(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let name = "get_create_materialized_view_as_sql";
    let [relation, sql] = arguments.bind(name, ["relation", "sql"], 2)?;
    let it = Subject::new(state, relation)?;
    let options =
        super::create::options(&it.context, &it.relation, RelationKind::MaterializedView)?;
    let statement = (it.dialect()).create_materialized_view_as(&it.relation, options, &text(sql));
    statement.map(Value::from).map_err(template::raise)
}

fn refresh(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [relation] = arguments.bind("refresh_materialized_view", ["relation"], 1)?;
    let it = Subject::new(state, relation)?;
    Ok(it.dialect().refresh_materialized_view(&it.relation).into())
}
