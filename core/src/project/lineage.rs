//! `lineage`: where columns come from, and where they go.

use super::Project;
use super::flags::Intent;
use super::option_sets::call_options;
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::lineage::{self, Analysis, LineageResult};
use crate::manifest::Kind;

call_options! {
    /// The options of `lineage`.
    LineageOptions {
        /// `model.column` or `source.table.column`; or a model, for all of its columns. By default
        /// every column of the project.
        pub column: Option<String>,
        /// Follows it to what is made of it, and not to where it comes from.
        pub downstream: bool,
    }
}

impl Project {
    /// Traces columns through the project's SQL. It changes nothing, and needs no warehouse, though
    /// it takes the columns of sources from one that it can reach.
    pub fn lineage(&self, options: LineageOptions) -> Result<LineageResult> {
        self.call(Intent::new(Verb::Compile), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let manifest = &loaded.manifest;
            let (nodes, column) = match &options.column {
                Some(name) => lineage::find(manifest, name).map(|(it, rest)| (vec![it], rest))?,
                None => {
                    let has_columns = |&it: &usize| lineage::has_columns(&manifest.nodes[it]);
                    let all = loaded.dag.order().into_iter();
                    (all.filter(has_columns).collect(), None)
                }
            };
            let mut analysis = Analysis::new(loaded, &call.invocation);
            analysis.read(&nodes)?;
            let mut asked = Vec::new();
            for &node in &nodes {
                match column {
                    Some(name) => asked.push(analysis.point(node, name)?),
                    None => asked.extend(analysis.points_of(node)),
                }
                let has_logic = matches!(manifest.nodes[node].kind, Kind::Model | Kind::Snapshot);
                asked.extend((has_logic && !options.downstream).then_some((node, None)));
            }
            if !options.downstream {
                return Ok(analysis.upstream(asked));
            }
            analysis.read(&lineage::with_descendants(loaded, &nodes))?;
            Ok(analysis.downstream(asked, &loaded.dag))
        })
    }
}
