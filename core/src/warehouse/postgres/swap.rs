//! Replaces a relation, and keeps the views that read it.
//!
//! A view is bound to a relation and not to its name. So the old relation is retired under another
//! name, each view is defined again, and only then is the old one dropped. A view that no longer
//! fits, and that the run is about to rebuild, stays on the retired relation until its own turn.

use tokio_postgres::error::SqlState;

use super::catalog;
use super::dependents::{self, Definition, Oid, READS, View, parse_oid};
use super::dialect::{Postgres, advisory_lock, quoted};
use super::error::has_state;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::connection::texts;
use crate::warehouse::{Alteration, Connection, Relation, RelationKind, Swap};

/// A retired relation is named this, followed by its OID.
const RETIRED: &str = "weirline_retired_";
const DEADLOCK_RETRIES: usize = 5;

pub(super) fn replace(
    dialect: &Postgres,
    connection: &mut dyn Connection,
    swap: &Swap,
) -> Result<()> {
    let mut retries = 0..DEADLOCK_RETRIES;
    loop {
        match attempt(connection, |connection| {
            Swapping {
                dialect,
                connection,
                swap,
            }
            .run()
        })? {
            Err(error) if is_deadlock(&error) && retries.next().is_some() => {}
            outcome => return outcome,
        }
    }
}

/// A column that a view reads can be neither dropped nor retyped. Then a copy is altered, and swapped in.
pub(super) fn alter(
    dialect: &Postgres,
    connection: &mut dyn Connection,
    alteration: &Alteration,
) -> Result<()> {
    let table = alteration.table;
    let in_place = attempt(connection, |connection| alteration.apply(connection, table))?;
    let Err(refusal) = in_place else {
        return Ok(());
    };
    let in_use = [
        SqlState::FEATURE_NOT_SUPPORTED,
        SqlState::DEPENDENT_OBJECTS_STILL_EXIST,
    ];
    if !in_use.iter().any(|state| has_state(&refusal, state)) {
        return Err(refusal);
    }
    // A copy would lack partitions, policies, identities' positions and foreign keys.
    let sql = format!(
        "select oid, case relpersistence when 'u' then 'unlogged' end from pg_class
         where oid = {} and relkind = 'r' and not (relrowsecurity or relhassubclass or relispartition)
           and not exists (select from pg_constraint where conrelid = pg_class.oid and contype = 'f')
           and not exists (select from pg_attribute where attrelid = pg_class.oid and attidentity::text || attgenerated::text <> '')",
        catalog::oid(table)
    );
    let Some([oid, unlogged]) = texts(connection, &sql)?.pop() else {
        return Err(refusal);
    };
    let belongings = dependents::belongings(connection, parse_oid(&oid)?)?;
    let copy = table.sibling(format!("weirline_altered_{oid}"));
    connection.execute(&format!(
        "lock table {table} in share mode;
         create {unlogged} table {copy} (like {table} including all);
         insert into {copy} select * from {table}"
    ))?;
    alteration.apply(connection, &copy)?;
    let swap = Swap {
        built: (&copy, RelationKind::Table),
        old: (table, RelationKind::Table),
        is_rebuilt_later: alteration.is_rebuilt_later,
    };
    replace(dialect, connection, &swap)?;
    for statement in belongings {
        // The privileges and comment of a dropped column go with it.
        match attempt(connection, |connection| connection.execute(&statement))? {
            Err(error) if !has_state(&error, &SqlState::UNDEFINED_COLUMN) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Undoes `work` if the server refuses it, and gives that refusal as the inner error.
fn attempt<T>(
    connection: &mut dyn Connection,
    work: impl FnOnce(&mut dyn Connection) -> Result<T>,
) -> Result<Result<T>> {
    connection.execute("savepoint weirline")?;
    let outcome = work(connection);
    match &outcome {
        Ok(_) => connection.execute("release weirline")?,
        Err(error) if error.code() == Code::Warehouse => {
            connection.execute("rollback to weirline; release weirline")?
        }
        Err(error) => return Err(error.clone()),
    };
    Ok(outcome)
}

fn is_deadlock(error: &Error) -> bool {
    has_state(error, &SqlState::T_R_DEADLOCK_DETECTED)
}

fn retire(relation: &Relation, oid: Oid) -> String {
    format!(
        "alter table {relation} rename to {}",
        quoted(&format!("{RETIRED}{oid}"))
    )
}

struct Swapping<'a> {
    dialect: &'a Postgres,
    connection: &'a mut dyn Connection,
    swap: &'a Swap<'a>,
}

impl Swapping<'_> {
    fn run(&mut self) -> Result<()> {
        let (built, old) = (self.swap.built.0, self.swap.old.0);
        let (root, views) = self.lock()?;
        let definitions = dependents::definitions(self.connection, &views)?;
        let keys = dependents::foreign_keys(self.dialect, self.connection, root)?;
        let mut statements = vec![
            retire(old, root),
            format!("alter table {built} rename to {}", old.name),
        ];
        if !views.is_empty() {
            statements.splice(
                ..0,
                dependents::owners_access(self.connection, root, built)?,
            );
        }
        self.connection.execute(&statements.join(";\n"))?;

        let mut retired = vec![root];
        for (view, definition) in views.iter().zip(&definitions).rev() {
            if view.parents.iter().any(|parent| retired.contains(parent)) {
                retired.extend(self.rebind(view, definition)?);
            }
        }
        for key in keys {
            let (table, name) = (&key.table, &key.name);
            self.connection
                .execute(&format!("alter table {table} drop constraint {name}"))?;
            let add = format!(
                "alter table {table} add constraint {name} {}",
                key.definition
            );
            if let Err(refusal) = attempt(self.connection, |connection| connection.execute(&add))? {
                self.excuse("a foreign key of", table, &refusal)?;
            }
        }
        self.drop_unread(retired)
    }

    /// Locks the views, outermost first, and then the relation. Another session may have changed
    /// them while this one waited, so they are read again until all are locked.
    fn lock(&mut self) -> Result<(Oid, Vec<View>)> {
        let (old, mut locked) = (self.swap.old.0, None);
        loop {
            let sql = format!(
                "select oid, relowner::regrole from pg_class where {}",
                catalog::is(self.dialect, old)?
            );
            let Some([root, owner]) = texts(self.connection, &sql)?.pop() else {
                return Err(Error::new(
                    Code::Warehouse,
                    format!("{old} was dropped while its replacement was built"),
                ));
            };
            let root = parse_oid(&root)?;
            let found = (
                root,
                dependents::views(self.dialect, self.connection, root)?,
            );
            if locked.as_ref() == Some(&found) {
                return Ok(found);
            }
            // `lock table` would also lock all that a view reads. Giving it to its owner changes nothing.
            let lock =
                |relation, owner| format!("alter table if exists {relation} owner to {owner};");
            let ours = found.1.iter().filter(|view| view.is_ours);
            let locks: String = ours.map(|view| lock(&view.relation, &view.owner)).collect();
            self.connection.execute(&(locks + &lock(old, &owner)))?;
            locked = Some(found);
        }
    }

    /// Binds a view to what now bears its parents' names. Gives its OID if it had to be retired.
    fn rebind(&mut self, view: &View, definition: &Definition) -> Result<Option<Oid>> {
        if view.kind == RelationKind::View {
            let sql = format!(
                "create or replace view {} {}",
                view.relation, definition.body
            );
            match attempt(self.connection, |connection| connection.execute(&sql))? {
                Ok(_) => return Ok(None),
                Err(error) if is_deadlock(&error) => return Err(error),
                // The types of its columns may have changed, which only a new view allows.
                Err(_) => {}
            }
        }
        match attempt(self.connection, |connection| {
            recreate(connection, view, definition)
        })? {
            Ok(()) => Ok(Some(view.oid)),
            Err(refusal) => {
                let what = format!("the {}", view.kind.keyword());
                self.excuse(&what, &view.relation, &refusal).map(|()| None)
            }
        }
    }

    /// Fails, unless the dependent that was refused is about to be rebuilt anyway.
    fn excuse(&self, what: &str, dependent: &Relation, refusal: &Error) -> Result<()> {
        if (self.swap.is_rebuilt_later)(dependent) && !is_deadlock(refusal) {
            return Ok(());
        }
        let (old, cause) = (self.swap.old.0, &refusal.diagnostics()[0].message);
        let message = format!(
            "{what} {dependent} cannot be kept on the new {old}, so nothing was changed: {cause}"
        );
        let hint =
            "rebuild it in the same run (select the model with a + after it), or drop it first";
        Err(Diagnostic::new(Code::Warehouse, message)
            .with_hint(hint)
            .into())
    }

    /// Drops each retired relation that no view reads, and then those that it was the last to read.
    fn drop_unread(&mut self, mut retired: Vec<Oid>) -> Result<()> {
        while let Some(oid) = retired.pop() {
            // Two sessions that each drop one of its last two views must not both leave it.
            let sql = format!(
                "{};
                 select oid::regclass, relkind, array_to_string(array(
                     select distinct refobjid from {READS} join pg_class as parent on parent.oid = refobjid
                     where ev_class = {oid} and parent.relname = '{RETIRED}' || refobjid
                     order by 1
                 ), ' ')
                 from pg_class
                 where oid = {oid} and not exists (select from {READS} where refobjid = {oid})",
                advisory_lock(&format!("{RETIRED}{oid}"))
            );
            let Some([name, relkind, parents]) = texts(self.connection, &sql)?.pop() else {
                continue;
            };
            let drop = format!("drop {} {name}", catalog::kind(&relkind).keyword());
            self.connection
                .execute(&drop)
                .map_err(|refusal| self.still_bound(&refusal))?;
            for parent in parents.split_whitespace() {
                retired.push(parse_oid(parent)?);
            }
        }
        Ok(())
    }

    /// The server's own hint is to drop with `cascade`.
    fn still_bound(&self, refusal: &Error) -> Error {
        let (old, cause) = (self.swap.old.0, &refusal.diagnostics()[0].message);
        let message = format!("{old} cannot be replaced, so nothing was changed: {cause}");
        let problem = Diagnostic::new(refusal.code(), message);
        problem
            .with_hint("drop what depends on it in a pre-hook, and create it again in a post-hook")
            .into()
    }
}

fn recreate(connection: &mut dyn Connection, view: &View, definition: &Definition) -> Result<()> {
    let new = dependents::remade(connection, view, definition)?;
    let mut statements = vec![retire(&view.relation, view.oid), new.definition];
    statements.extend(new.belongings);
    connection.execute(&statements.join(";\n")).map(drop)
}
