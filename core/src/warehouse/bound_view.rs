//! Brings back the views that a project's own SQL drops with the table that they read.

use super::{Relation, Session};
use crate::diagnostic::{Code, Diagnostic, Result};

/// A view that the warehouse would drop with a relation that it reads.
pub struct BoundView {
    pub(super) relation: Relation,
    /// The `create` statement.
    pub(super) definition: String,
    /// The statements that give it its owner, grants, comments and rows.
    pub(super) belongings: Vec<String>,
}

impl Session {
    /// Runs `work`, which may replace `relation` in any way, and makes again the views that it cost.
    /// What `work` leaves uncommitted is then rolled back. A view that is among `selected` need not
    /// fit, since its own turn will make it.
    pub(crate) fn keeping_views<'a, T>(
        &self,
        relation: &Relation,
        selected: impl Iterator<Item = &'a Relation> + Clone,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let views = self.with(|connection| self.dialect().bound_views(connection, relation))?;
        let outcome = work();
        if views.is_empty() || self.is_rehearsal() {
            return outcome;
        }
        let key = |relation: &Relation| self.pool().relation_key(relation);
        let is_selected = |view: &Relation| selected.clone().any(|it| key(it) == key(view));
        let restored = (self.roll_back()).and_then(|()| self.restore(&views, &is_selected));
        outcome.and_then(|done| restored.map(|()| done))
    }

    fn restore(&self, views: &[BoundView], is_selected: &dyn Fn(&Relation) -> bool) -> Result<()> {
        let mut lost = Vec::new();
        for view in views {
            if self.exists(view)? {
                continue;
            }
            self.begin()?;
            let script = format!("{};\n{}", view.definition, view.belongings.join(";\n"));
            let Err(refusal) = self.execute(&script).and_then(|_| self.commit()) else {
                continue;
            };
            self.roll_back()?;
            // Another node may have brought it back meanwhile.
            if !is_selected(&view.relation) && !self.exists(view)? {
                lost.push(format!(
                    "the materialization dropped the view {}, which cannot be made again: {}\nit was: {}",
                    view.relation,
                    refusal.diagnostics()[0].message,
                    view.definition
                ));
            }
        }
        if lost.is_empty() {
            return Ok(());
        }
        let hint = "make the view fit the new table, and create it again";
        let problem = Diagnostic::new(Code::Warehouse, lost.join("\n"));
        Err(problem.with_hint(hint).into())
    }

    fn exists(&self, view: &BoundView) -> Result<bool> {
        let kind = self.with(|it| self.dialect().relation_kind(it, &view.relation))?;
        Ok(kind.is_some())
    }
}
