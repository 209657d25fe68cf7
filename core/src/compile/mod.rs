//! A node and its `Bindings` to SQL.

mod inject;

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::context::{Bindings, Renderer, Runtime, ephemeral_name};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Kind, Node, NodeIndex, artifact};
use crate::warehouse::Session;

/// Compiles the nodes of one call, from any thread.
pub(crate) struct Compiler {
    pub(crate) runtime: Arc<Runtime>,
    /// What the whole call redirects. Each node starts from a clone.
    pub(crate) bindings: Bindings,
    /// Where artifacts go, from the project's folder.
    target_path: String,
    /// Each ephemeral model is rendered once in a call.
    ephemerals: Mutex<HashMap<NodeIndex, Arc<Ephemeral>>>,
}

struct Ephemeral {
    sql: String,
    parents: Vec<NodeIndex>,
}

impl Compiler {
    pub(crate) fn new(runtime: Arc<Runtime>, target_path: String) -> Self {
        Self {
            runtime,
            bindings: Bindings::default(),
            target_path,
            ephemerals: Mutex::default(),
        }
    }

    /// Whether the node has SQL of its own.
    pub(crate) fn applies_to(node: &Node) -> bool {
        !matches!(node.kind, Kind::Seed | Kind::Source(_))
    }

    /// The node's SQL, with the ephemeral models that it reads. `renderer` is the node's own.
    pub(crate) fn compile(&self, renderer: &Renderer, session: &Arc<Session>) -> Result<String> {
        let sql = renderer.render_node()?;
        let mut ordered = Vec::new();
        for parent in renderer.take_ephemerals() {
            self.collect(parent, session, &mut ordered)?;
        }
        let nodes = &self.runtime.manifest.nodes;
        let expression = |(index, ephemeral): &(NodeIndex, Arc<Ephemeral>)| {
            format!(
                " {} as (\n{}\n)",
                ephemeral_name(&nodes[*index]),
                ephemeral.sql
            )
        };
        Ok(inject::with_expressions(
            sql,
            &ordered.iter().map(expression).collect::<Vec<_>>(),
        ))
    }

    /// Adds an ephemeral model after those that it reads.
    fn collect(
        &self,
        index: NodeIndex,
        session: &Arc<Session>,
        ordered: &mut Vec<(NodeIndex, Arc<Ephemeral>)>,
    ) -> Result<()> {
        if ordered.iter().all(|(known, _)| *known != index) {
            let ephemeral = self.ephemeral(index, session)?;
            for &parent in &ephemeral.parents {
                self.collect(parent, session, ordered)?;
            }
            ordered.push((index, ephemeral));
        }
        Ok(())
    }

    fn ephemeral(&self, index: NodeIndex, session: &Arc<Session>) -> Result<Arc<Ephemeral>> {
        if let Some(known) = self.ephemerals.lock().get(&index) {
            return Ok(Arc::clone(known));
        }
        let node = &self.runtime.manifest.nodes[index];
        let renderer = Renderer::for_execution(&self.runtime, node, session, Bindings::default());
        let ephemeral = Arc::new(Ephemeral {
            sql: renderer.render_node()?,
            parents: renderer.take_ephemerals(),
        });
        self.ephemerals.lock().insert(index, Arc::clone(&ephemeral));
        Ok(ephemeral)
    }

    /// Points a warehouse's refusal of `statement`, which holds the node's compiled `sql`, at the
    /// node's file if the refused line stands there as it is, and else at the compiled file.
    pub(crate) fn place_refusal(
        &self,
        error: Error,
        node: &Node,
        sql: &str,
        statement: &str,
    ) -> Error {
        let lines_before = statement
            .find(sql)
            .map(|start| statement[..start].matches('\n').count());
        error.map(|mut diagnostic| {
            diagnostic.node = Some(node.id.to_string());
            if diagnostic.code != Code::Warehouse || diagnostic.path.is_some() {
                return diagnostic;
            }
            let line = diagnostic
                .line
                .zip(lines_before)
                .and_then(|(line, before)| line.checked_sub(before + 1));
            match line.and_then(|line| Some((line, sql.lines().nth(line)?))) {
                Some((line, text)) => self.place_line(diagnostic, node, sql, (line, text)),
                None => diagnostic.quoting_its_sql().in_file(&*node.origin.path),
            }
        })
    }

    fn place_line(
        &self,
        diagnostic: Diagnostic,
        node: &Node,
        sql: &str,
        (line, text): (usize, &str),
    ) -> Diagnostic {
        let positions = |whole: &str| -> Vec<usize> {
            whole
                .lines()
                .enumerate()
                .filter(|(_, other)| *other == text)
                .map(|(position, _)| position)
                .collect()
        };
        let (compiled, written) = (positions(sql), positions(&node.code));
        match compiled
            .iter()
            .position(|&position| position == line)
            .filter(|_| compiled.len() == written.len())
        {
            Some(nth) => node
                .origin
                .place(diagnostic, node.origin.line + written[nth]),
            None if matches!(node.kind, Kind::Operation) => diagnostic
                .in_file(&*node.origin.path)
                .at_line(sql, line + 1),
            None => diagnostic
                .in_file(format!(
                    "{}/{}",
                    self.target_path,
                    artifact::compiled_path(node)
                ))
                .at_line(sql, line + 1),
        }
    }
}
