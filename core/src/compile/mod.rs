//! A node and its `Bindings` to SQL.

mod inject;

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::context::{Bindings, Expression, Input, Invocation, Renderer, Runtime, ephemeral_name};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Kind, Node, NodeIndex, ResourceType, artifact};
use crate::warehouse::Session;

/// Compiles the nodes of one call, from any thread.
pub(crate) struct Compiler {
    pub(crate) runtime: Arc<Runtime>,
    /// What the whole call redirects. Each node starts from a clone.
    pub(crate) bindings: Bindings,
    /// Where artifacts go, from the project's folder.
    target_path: String,
    /// An ephemeral model is rendered once for all nodes that have the call's own bindings.
    ephemerals: Mutex<HashMap<NodeIndex, Arc<Ephemeral>>>,
}

struct Ephemeral {
    sql: String,
    reads: Vec<Expression>,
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

    /// The same call at another logical time, with more of its inputs redirected.
    pub(crate) fn redirected(
        &self,
        now: Timestamp,
        inputs: impl IntoIterator<Item = (NodeIndex, Input)>,
    ) -> Self {
        let own = &self.runtime;
        let invocation = Arc::new(Invocation {
            now,
            ..Invocation::clone(&own.invocation)
        });
        let selected = own.selected.clone();
        let runtime = Runtime::new(&own.environment, &invocation, &own.manifest, selected);
        let mut bindings = self.bindings.clone();
        Arc::make_mut(&mut bindings.inputs).extend(inputs);
        Self {
            bindings,
            ..Self::new(runtime, self.target_path.clone())
        }
    }

    /// Whether the node has SQL of its own.
    pub(crate) fn applies_to(node: &Node) -> bool {
        use ResourceType::{Analysis, Model, Operation, Snapshot, Test};
        let resource_type = node.resource_type();
        matches!(
            resource_type,
            Model | Snapshot | Analysis | Test | Operation
        )
    }

    /// The node's SQL, with the ephemeral models that it reads. `renderer` is the node's own.
    pub(crate) fn compile(&self, renderer: &Renderer, session: &Arc<Session>) -> Result<String> {
        self.complete(renderer.render_node()?, renderer, session)
    }

    /// Gives SQL that `renderer` has rendered the ephemeral models that it reads.
    pub(crate) fn complete(
        &self,
        sql: String,
        renderer: &Renderer,
        session: &Arc<Session>,
    ) -> Result<String> {
        let named = renderer.take_expressions();
        let Some(bindings) = renderer.bindings().filter(|_| !named.is_empty()) else {
            return Ok(sql);
        };
        let mut ordered = Vec::new();
        for expression in &named {
            self.collect(expression, (session, bindings), &mut ordered)?;
        }
        let definitions: Vec<String> = ordered.into_iter().map(|(_, text)| text).collect();
        Ok(inject::with_expressions(sql, &definitions))
    }

    /// Adds the definition of an expression, after those of the expressions that it reads.
    fn collect(
        &self,
        expression: &Expression,
        reader: (&Arc<Session>, &Bindings),
        ordered: &mut Vec<(Expression, String)>,
    ) -> Result<()> {
        if ordered.iter().any(|(known, _)| known == expression) {
            return Ok(());
        }
        let define = |name: &str, sql: &str| format!(" {name} as (\n{sql}\n)");
        let definition = match expression {
            Expression::Fixture { name, sql } => define(name, sql),
            Expression::Ephemeral(index) => {
                let ephemeral = self.ephemeral(*index, reader)?;
                for parent in &ephemeral.reads {
                    self.collect(parent, reader, ordered)?;
                }
                let node = &self.runtime.manifest.nodes[*index];
                define(&ephemeral_name(node), &ephemeral.sql)
            }
        };
        ordered.push((expression.clone(), definition));
        Ok(())
    }

    fn ephemeral(
        &self,
        index: NodeIndex,
        (session, bindings): (&Arc<Session>, &Bindings),
    ) -> Result<Arc<Ephemeral>> {
        let is_shared = bindings.inherits_as(&self.bindings);
        if let Some(known) = self.ephemerals.lock().get(&index).filter(|_| is_shared) {
            return Ok(Arc::clone(known));
        }
        let node = &self.runtime.manifest.nodes[index];
        let renderer = Renderer::for_execution(&self.runtime, node, session, bindings.inherited());
        let ephemeral = Arc::new(Ephemeral {
            sql: renderer.render_node()?,
            reads: renderer.take_expressions(),
        });
        if is_shared {
            self.ephemerals.lock().insert(index, Arc::clone(&ephemeral));
        }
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
