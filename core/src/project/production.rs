//! Production's tables, as another target's connections see them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::call::Call;
use crate::context::{Input, source_expression};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Materialization, Node, NodeIndex};
use crate::parse::Loaded;
use crate::warehouse::{Reach, Relation, RelationKind, Session};

pub(super) struct Production<'a> {
    own: &'a Loaded,
    /// The same files, parsed for production's target.
    theirs: Arc<Loaded>,
    /// Its warehouse is the project's own, with production's databases attached for reading.
    pub(super) reach: Reach,
}

/// What production has for a node.
pub(super) enum Holding {
    Readable(Input),
    Absent,
    /// A view that names its database, which here is the name of another.
    Misleading,
}

impl Project {
    pub(super) fn production<'a>(&self, call: &Call, own: &'a Loaded) -> Result<Production<'a>> {
        let target = own.setup.policy.production_target();
        let loader = &self.inner.loader;
        let theirs = loader.production(own, &call.invocation, &call.vars);
        let theirs = theirs.map_err(|error| error.map(|it| while_naming(it, target)))?;
        let (here, there) = (&own.setup.warehouse, &theirs.setup.warehouse);
        let reach = Reach::new(here, there);
        let is_apart = there.database.as_ref().is_some_and(|it| reach.misses(it));
        if is_apart || here.dialect.name() != there.dialect.name() {
            let message = format!(
                "the target {} cannot read the tables of {target}: no connection sees both",
                own.setup.profile.target
            );
            let hint = "use two schemas of one database, or two database files";
            let problem = Diagnostic::new(Code::Unsupported, message);
            return Err(problem.with_hint(hint).into());
        }
        Ok(Production { own, theirs, reach })
    }
}

fn while_naming(mut problem: Diagnostic, target: &str) -> Diagnostic {
    if problem.message.contains(&format!("no target '{target}'")) {
        problem =
            problem.with_hint("name production's target as `production_target` in weirline.yml");
    }
    problem.message += &format!("\nwhile finding production's tables, in the target {target}");
    problem
}

impl Production<'_> {
    /// Where production keeps one of the project's nodes, whether or not it has built it.
    pub(super) fn relation(&self, index: NodeIndex) -> Option<Relation> {
        self.within_reach(&self.counterpart(index)?.relation)
    }

    /// Those of its models, seeds, snapshots, sources and stored test failures.
    pub(super) fn relations(&self) -> impl Iterator<Item = Relation> {
        let nodes = self.theirs.manifest.nodes.iter();
        let stored = nodes.filter(|it| it.has_relation() || it.is_test());
        stored.filter_map(|it| self.within_reach(&it.relation))
    }

    /// Without a session, production is taken to have all that it defines.
    pub(super) fn holding(&self, index: NodeIndex, session: Option<&Session>) -> Result<Holding> {
        let Some((node, relation)) = self.counterpart(index).zip(self.relation(index)) else {
            return Ok(Holding::Absent);
        };
        let dialect = &**self.own.environment.dialect();
        let expression = source_expression(dialect, node)?;
        if let Some(session) = session.filter(|_| expression.is_none()) {
            let is_in_sight = self.reach.relation(&node.relation).is_some();
            match session.relation_kind(&relation) {
                Ok(Some(RelationKind::View)) if !self.reach.keeps_names() => {
                    return Ok(Holding::Misleading);
                }
                Ok(Some(_)) => {}
                Ok(None) => return Ok(Holding::Absent),
                Err(error) if !is_in_sight && error.code() != Code::Connection => {
                    return Ok(Holding::Absent);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Holding::Readable(Input::Production {
            relation,
            expression,
        }))
    }

    /// For a node that must be read from production, and cannot be.
    pub(super) fn unreadable(&self, index: NodeIndex, holding: &Holding) -> Error {
        let name = &self.own.manifest.nodes[index].name;
        let target = &self.theirs.setup.profile.target;
        let (message, hint) = match holding {
            Holding::Misleading => (
                format!("'{name}' is a view in {target}, and would read this target's tables"),
                "give the two targets' database files different names".to_owned(),
            ),
            _ => (
                format!(
                    "'{name}' is read from production, and the target {target} has not built it"
                ),
                format!("build it there, or select '{name}' too"),
            ),
        };
        let problem = Diagnostic::new(Code::UnknownReference, message);
        problem.with_hint(hint).into()
    }

    /// The files that an external model would write here, if production's view reads them.
    pub(super) fn shared_files(&self, index: NodeIndex) -> Option<PathBuf> {
        let own = files_of(self.own, &self.own.manifest.nodes[index])?;
        files_of(&self.theirs, self.counterpart(index)?).filter(|theirs| *theirs == own)
    }

    fn counterpart(&self, index: NodeIndex) -> Option<&Node> {
        let manifest = &self.theirs.manifest;
        let theirs = manifest.find(self.own.manifest.nodes[index].id.as_str())?;
        Some(&*manifest.nodes[theirs]).filter(|it| it.has_relation())
    }

    /// A database that production's profile does not mention has the same name for everyone.
    fn within_reach(&self, relation: &Relation) -> Option<Relation> {
        let database = relation.schema.as_ref().and_then(|it| it.database.as_ref());
        let is_missed = database.is_some_and(|it| self.reach.misses(&it.name));
        let as_it_is = || (!is_missed).then(|| relation.clone());
        self.reach.relation(relation).or_else(as_it_is)
    }
}

/// Without the extension, where the model gives no `location`.
fn files_of(loaded: &Loaded, node: &Node) -> Option<PathBuf> {
    if node.config.materialized() != Materialization::External {
        return None;
    }
    let root = loaded.setup.warehouse.target_fields.get("external_root");
    let root = Path::new(root.and_then(|it| it.as_str()).unwrap_or("."));
    let given = node.config.text("location").map(PathBuf::from);
    let path = given.unwrap_or_else(|| root.join(&node.location.alias));
    Some(loaded.folder().join(path).components().collect())
}
