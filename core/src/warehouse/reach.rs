//! One connection that sees the tables of two targets.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Relation, Warehouse};

/// A database that a target's connections see.
#[derive(Debug, Clone)]
pub(crate) struct Database {
    /// What SQL calls it.
    pub(super) name: String,
    pub(super) address: Address,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Address {
    /// A file that another target can attach.
    File(PathBuf),
    /// A server on which one connection sees every database.
    #[cfg(feature = "cloud")]
    Server(String),
    Other(String),
}

/// A target, with what it could attach of another's databases.
pub(crate) struct Reach {
    pub(crate) warehouse: Arc<Warehouse>,
    /// The other's databases by their folded names, and what each is called here.
    names: Vec<(String, Option<String>)>,
}

impl Reach {
    pub(crate) fn new(own: &Arc<Warehouse>, other: &Warehouse) -> Self {
        let dialect = &*own.dialect;
        let seen = own.connector.databases();
        let (mut names, mut warehouse) = (Vec::new(), Warehouse::clone(own));
        for (index, wanted) in other.connector.databases().iter().enumerate() {
            let name = dialect.fold_stored(&wanted.name);
            let known = seen.iter().find(|it| it.address == wanted.address);
            let name_here = |it: &Database| match it.address {
                #[cfg(feature = "cloud")]
                Address::Server(_) => wanted.name.clone(),
                _ => it.name.clone(),
            };
            let here = known.map(name_here).or_else(|| {
                let Address::File(path) = &wanted.address else {
                    return None;
                };
                let alias = match seen.iter().any(|it| dialect.fold_stored(&it.name) == name) {
                    true => format!("weirline_other_{index}"),
                    false => wanted.name.clone(),
                };
                let attaching = warehouse.connector.also_reading(path, &alias)?;
                // A file that is not there yet has no tables, and cannot be attached for reading.
                if path.exists() {
                    warehouse.connector = attaching;
                }
                Some(alias)
            });
            names.push((name, here));
        }
        Self {
            warehouse: Arc::new(warehouse),
            names,
        }
    }

    /// What one of the other target's relations is called here, unless it is out of reach.
    pub(crate) fn relation(&self, other: &Relation) -> Option<Relation> {
        let (dialect, mut relation) = (&self.warehouse.dialect, other.clone());
        let database = relation.schema.as_mut()?.database.as_mut()?;
        let wanted = dialect.fold(database);
        let (_, here) = self.names.iter().find(|(name, _)| *name == wanted)?;
        *database = dialect.identifier(here.as_ref()?, true);
        Some(relation)
    }

    /// Whether the other target has a database of this name that cannot be seen from here.
    pub(crate) fn misses(&self, database: &str) -> bool {
        let wanted = self.warehouse.dialect.fold_stored(database);
        self.names
            .iter()
            .any(|(name, here)| *name == wanted && here.is_none())
    }

    /// Whether the other's views read here what they read there. They name their databases.
    pub(crate) fn keeps_names(&self) -> bool {
        let dialect = &*self.warehouse.dialect;
        let seen = self.warehouse.connector.databases();
        self.names.iter().all(|(name, here)| match here {
            Some(here) => dialect.fold_stored(here) == *name,
            None => seen.iter().all(|it| dialect.fold_stored(&it.name) != *name),
        })
    }
}
