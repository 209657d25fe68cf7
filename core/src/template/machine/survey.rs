//! Reads facts off a syntax tree without compiling it.

use indexmap::IndexSet;
use minijinja::machinery::ast::{self, CallArg, Expr, Stmt};

use super::builder::plain;
use super::expressions::argument_value;
use crate::template::fault::Outcome;
use crate::template::native::Mark;
use crate::template::syntax::Script;

/// What is known of a macro before it runs.
#[derive(Debug)]
pub(crate) struct Survey {
    pub(crate) calls: Vec<String>,
}

/// Checks the syntax of the macro that a script defines.
pub(crate) fn survey(script: &Script) -> Outcome<Survey> {
    super::parsed(script, |body| {
        super::definition(script, body)?;
        let mut calls = IndexSet::new();
        walk_statements(body, &mut |node| {
            if let Node::Call(call) = node {
                calls.extend(callee(call));
            }
        });
        let calls = calls.into_iter().collect();
        Ok(Survey { calls })
    })
}

pub(super) fn defines_macro(body: &[Stmt]) -> bool {
    body.iter().any(|statement| {
        matches!(statement, Stmt::Macro(_)) || bodies(statement).into_iter().any(defines_macro)
    })
}

/// Whether Jinja would work the expression out as it compiles.
pub(super) fn is_constant(expression: &Expr) -> bool {
    let needs_context = |name| {
        matches!(
            name,
            "map" | "random" | "select" | "reject" | "selectattr" | "rejectattr"
        )
    };
    let mut constant = true;
    walk(expression, &mut |node| {
        constant &= match node {
            Node::Filter(name) => Mark::of_filter(name).is_none() && !needs_context(name),
            Node::Variable | Node::Call(_) => false,
        };
    });
    constant
}

fn variable<'s>(expression: &Expr<'s>) -> Option<&'s str> {
    match expression {
        Expr::Var(name) => Some(plain(name.id)),
        _ => None,
    }
}

fn callee(call: &ast::Call) -> Option<String> {
    let Expr::GetAttr(member) = &call.expr else {
        return variable(&call.expr).map(str::to_owned);
    };
    match (variable(&member.expr)?, member.name) {
        ("adapter", "dispatch") => dispatched(&call.args),
        (owner, name) => Some(format!("{owner}.{name}")),
    }
}

fn dispatched(arguments: &[CallArg]) -> Option<String> {
    let literal = |position: usize, keyword: &str| {
        let mut all = arguments.iter().enumerate();
        all.find_map(|(index, argument)| match argument {
            CallArg::Pos(Expr::Const(it)) if index == position => it.value.as_str(),
            CallArg::Kwarg(name, Expr::Const(it)) if *name == keyword => it.value.as_str(),
            _ => None,
        })
    };
    let name = literal(0, "macro_name")?;
    Some(match literal(1, "macro_namespace") {
        Some(namespace) => format!("dispatch:{namespace}.{name}"),
        None => format!("dispatch:{name}"),
    })
}

enum Node<'t, 's> {
    Variable,
    Filter(&'s str),
    Call(&'t ast::Call<'s>),
}

type Visit<'v, 't, 's> = &'v mut dyn FnMut(Node<'t, 's>);

fn bodies<'t, 's>(statement: &'t Stmt<'s>) -> [&'t [Stmt<'s>]; 2] {
    match statement {
        Stmt::ForLoop(it) => [&it.body, &it.else_body],
        Stmt::IfCond(it) => [&it.true_body, &it.false_body],
        Stmt::WithBlock(it) => [&it.body, &[]],
        Stmt::SetBlock(it) => [&it.body, &[]],
        Stmt::AutoEscape(it) => [&it.body, &[]],
        Stmt::FilterBlock(it) => [&it.body, &[]],
        Stmt::Block(it) => [&it.body, &[]],
        Stmt::Macro(it) => [&it.body, &[]],
        Stmt::CallBlock(it) => [&it.macro_decl.body, &[]],
        _ => [&[], &[]],
    }
}

fn walk_statements<'t, 's>(body: &'t [Stmt<'s>], visit: Visit<'_, 't, 's>) {
    for statement in body {
        match statement {
            Stmt::EmitExpr(it) => walk(&it.expr, visit),
            Stmt::ForLoop(it) => walk_all([&it.iter].into_iter().chain(&it.filter_expr), visit),
            Stmt::IfCond(it) => walk(&it.expr, visit),
            Stmt::WithBlock(it) => walk_all(it.assignments.iter().map(|(_, it)| it), visit),
            Stmt::Set(it) => walk(&it.expr, visit),
            Stmt::SetBlock(it) => walk_all(&it.filter, visit),
            Stmt::FilterBlock(it) => walk(&it.filter, visit),
            Stmt::Macro(it) => walk_all(&it.defaults, visit),
            Stmt::CallBlock(it) => walk_call(&it.call, visit),
            _ => {}
        }
        for body in bodies(statement) {
            walk_statements(body, visit);
        }
    }
}

fn walk_all<'t, 's: 't>(all: impl IntoIterator<Item = &'t Expr<'s>>, visit: Visit<'_, 't, 's>) {
    for expression in all {
        walk(expression, visit);
    }
}

fn walk_call<'t, 's>(call: &'t ast::Call<'s>, visit: Visit<'_, 't, 's>) {
    visit(Node::Call(call));
    walk(&call.expr, visit);
    walk_all(call.args.iter().map(argument_value), visit);
}

fn walk<'t, 's>(expression: &'t Expr<'s>, visit: Visit<'_, 't, 's>) {
    match expression {
        Expr::Var(_) => visit(Node::Variable),
        Expr::Const(_) => {}
        Expr::Slice(it) => {
            walk(&it.expr, visit);
            walk_all([&it.start, &it.stop, &it.step].into_iter().flatten(), visit);
        }
        Expr::UnaryOp(it) => walk(&it.expr, visit),
        Expr::BinOp(it) => walk_all([&it.left, &it.right], visit),
        Expr::Compare(it) => {
            walk(&it.expr, visit);
            walk_all(it.ops.iter().map(|link| &link.expr), visit);
        }
        Expr::IfExpr(it) => {
            walk_all([&it.test_expr, &it.true_expr], visit);
            walk_all(&it.false_expr, visit);
        }
        Expr::Filter(it) => {
            visit(Node::Filter(it.name));
            walk_all(&it.expr, visit);
            walk_all(it.args.iter().map(argument_value), visit);
        }
        Expr::Test(it) => {
            walk(&it.expr, visit);
            walk_all(it.args.iter().map(argument_value), visit);
        }
        Expr::GetAttr(it) => walk(&it.expr, visit),
        Expr::GetItem(it) => walk_all([&it.expr, &it.subscript_expr], visit),
        Expr::Call(it) => walk_call(it, visit),
        Expr::List(it) => walk_all(&it.items, visit),
        Expr::Tuple(it) => walk_all(&it.items, visit),
        Expr::Map(it) => walk_all(it.keys.iter().chain(&it.values), visit),
    }
}
