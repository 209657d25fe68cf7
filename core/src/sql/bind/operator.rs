//! Reads operators and conditions.

use recursive::recursive;
use sqlparser::ast::{self, BinaryOperator as Op, Expr, InTarget, UnaryOperator};

use super::{Binder, Result};
use crate::sql::Flavour;
use crate::sql::functions::Nature;
use crate::sql::tree::{ExprId, Kind, Test, holes};

/// Operators whose precedence among each other is the same in every warehouse.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Logic,
    Comparison,
    Arithmetic,
    Concatenation,
    Json,
    Other,
}

/// An operator with its operands, as written.
struct Operation<'a> {
    kind: Kind,
    form: String,
    operands: Vec<&'a Expr>,
}

impl<'a> Binder<'a> {
    /// An expression that only keeps or drops rows, so that NULL and false come to the same.
    #[recursive]
    pub(super) fn condition(&mut self, ast: &'a Expr) -> Result<ExprId> {
        match ast {
            Expr::Nested(inner) => self.condition(inner),
            Expr::BinaryOp {
                left,
                op: op @ (Op::And | Op::Or),
                right,
            } => {
                let args = vec![self.condition(left)?, self.condition(right)?];
                Ok(match op {
                    Op::And => self.add(Kind::And, "\0 and \0", args),
                    _ => self.add(Kind::Or, "\0 or \0", args),
                })
            }
            Expr::In { negated: false, .. } => self.operator(ast, Test::Membership),
            _ => self.expr(ast),
        }
    }

    pub(super) fn operator(&mut self, ast: &'a Expr, in_test: Test) -> Result<ExprId> {
        if let Some((left, form, query)) = subquery_comparison(ast) {
            let args = match left {
                Expr::Tuple(items) => self.exprs(items)?,
                _ => vec![self.expr(left)?],
            };
            let is_plain =
                family(left).is_none_or(|inner| self.binds_tighter(inner, Family::Comparison));
            let test = if is_plain { in_test } else { Test::Value };
            let form = format!("({}) {form}", holes(args.len()));
            return self.subquery(query, test, form, args);
        }
        let (Some(mut operation), Some(outer)) = (operation(ast), family(ast)) else {
            let text: String = ast.to_string().chars().take(40).collect();
            return self.unsupported(&format!("`{text}`"));
        };
        let mut inner = operation
            .operands
            .iter()
            .filter_map(|operand| family(operand));
        if !inner.all(|inner| self.binds_tighter(inner, outer)) {
            // The warehouse may group these otherwise than the parser has.
            operation.form.insert_str(0, "ungrouped ");
            if !matches!(operation.kind, Kind::Function(_)) {
                operation.kind = Kind::Opaque;
            }
        }
        self.node(operation.kind, operation.form, operation.operands)
    }

    /// Whether an operand without parentheses is certainly grouped as the parser has it.
    fn binds_tighter(&self, inner: Family, outer: Family) -> bool {
        match (outer, inner) {
            (Family::Logic, _) => true,
            (Family::Comparison, Family::Comparison | Family::Logic) => false,
            (Family::Comparison, Family::Json | Family::Other) => self.flavour == Flavour::Postgres,
            (Family::Comparison, _) => true,
            _ => outer == inner && outer != Family::Other,
        }
    }
}

/// The left side, the words and the subquery of IN, ANY and ALL.
fn subquery_comparison(ast: &Expr) -> Option<(&Expr, String, &ast::Query)> {
    let Expr::In {
        expr,
        target: InTarget::Subquery(query),
        negated,
        ..
    } = ast
    else {
        return None;
    };
    Some((expr, format!("{}in (select)", not(*negated)), query))
}

fn not(negated: bool) -> &'static str {
    if negated { "not " } else { "" }
}

fn family(ast: &Expr) -> Option<Family> {
    Some(match ast {
        Expr::BinaryOp { op, .. } => match op {
            Op::And | Op::Or => Family::Logic,
            Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq => Family::Comparison,
            Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo => Family::Arithmetic,
            Op::DuckIntegerDivide => Family::Arithmetic,
            Op::StringConcat => Family::Concatenation,
            Op::Arrow | Op::LongArrow | Op::HashArrow | Op::HashLongArrow => Family::Json,
            Op::Custom(symbol) if symbol == "->" => Family::Json,
            _ => Family::Other,
        },
        Expr::UnaryOp { op, .. } => match op {
            UnaryOperator::Not => Family::Logic,
            UnaryOperator::Plus | UnaryOperator::Minus => Family::Arithmetic,
            _ => Family::Other,
        },
        Expr::AtTimeZone { .. } => Family::Other,
        Expr::In { .. } | Expr::Between { .. } | Expr::AnyOp { .. } | Expr::AllOp { .. } => {
            Family::Comparison
        }
        Expr::IsDistinctFrom(..) | Expr::IsNotDistinctFrom(..) => Family::Comparison,
        _ if is_test(ast).is_some() || pattern_match(ast).is_some() => Family::Comparison,
        _ => return None,
    })
}

fn operation(ast: &Expr) -> Option<Operation<'_>> {
    let mut kind = Kind::Operator;
    let (form, operands): (String, Vec<&Expr>) = match ast {
        Expr::BinaryOp { left, op, right } => {
            kind = binary_kind(op);
            (
                format!("\0 {} \0", op.to_string().to_lowercase()),
                vec![left, right],
            )
        }
        Expr::IsNotDistinctFrom(left, right) => {
            kind = Kind::Equal;
            ("\0 is not distinct from \0".into(), vec![left, right])
        }
        Expr::IsDistinctFrom(left, right) => ("\0 is distinct from \0".into(), vec![left, right]),
        Expr::UnaryOp {
            op: UnaryOperator::PGPostfixFactorial,
            expr,
        } => ("\0 !".into(), vec![expr]),
        Expr::UnaryOp { op, expr } => (format!("{} \0", op.to_string().to_lowercase()), vec![expr]),
        Expr::AtTimeZone {
            timestamp,
            time_zone,
        } => ("\0 at time zone \0".into(), vec![timestamp, time_zone]),
        Expr::Between {
            expr,
            negated,
            low,
            high,
        } => (
            format!("\0 {}between \0 and \0", not(*negated)),
            vec![expr, low, high],
        ),
        Expr::In {
            expr,
            target,
            negated,
            ..
        } => {
            let (list, items) = match target {
                InTarget::List(items) => (format!("({})", holes(items.len())), &items[..]),
                InTarget::Unnest(array) => ("unnest(\0)".into(), std::slice::from_ref(&**array)),
                _ => return None,
            };
            let operands = std::iter::once(&**expr).chain(items).collect();
            (format!("\0 {}in {list}", not(*negated)), operands)
        }
        Expr::AnyOp {
            left,
            compare_op,
            right,
            ..
        } => (format!("\0 {compare_op} any (\0)"), vec![left, right]),
        Expr::AllOp {
            left,
            compare_op,
            right,
        } => (format!("\0 {compare_op} all (\0)"), vec![left, right]),
        _ => match is_test(ast) {
            Some((words, operand)) => (format!("\0 is {words}"), vec![operand]),
            None => pattern_match(ast)?,
        },
    };
    Some(Operation {
        kind,
        form,
        operands,
    })
}

fn binary_kind(op: &Op) -> Kind {
    match op {
        Op::And => Kind::And,
        Op::Or => Kind::Or,
        Op::Eq => Kind::Equal,
        Op::Custom(symbol) if symbol == "->" => Kind::Operator,
        Op::Custom(_) | Op::PGCustomBinaryOperator(_) => Kind::Function(Nature::Unknown),
        _ => Kind::Operator,
    }
}

fn is_test(ast: &Expr) -> Option<(&'static str, &Expr)> {
    Some(match ast {
        Expr::IsNull(operand) => ("null", operand),
        Expr::IsNotNull(operand) => ("not null", operand),
        Expr::IsTrue(operand) => ("true", operand),
        Expr::IsNotTrue(operand) => ("not true", operand),
        Expr::IsFalse(operand) => ("false", operand),
        Expr::IsNotFalse(operand) => ("not false", operand),
        Expr::IsUnknown(operand) => ("unknown", operand),
        Expr::IsNotUnknown(operand) => ("not unknown", operand),
        _ => return None,
    })
}

fn pattern_match(ast: &Expr) -> Option<(String, Vec<&Expr>)> {
    let word = match ast {
        Expr::Like { any: false, .. } => "like",
        Expr::Like { .. } => "like any",
        Expr::ILike { any: false, .. } => "ilike",
        Expr::ILike { .. } => "ilike any",
        Expr::SimilarTo { .. } => "similar to",
        _ => "rlike",
    };
    let (negated, value, pattern, escape) = match ast {
        Expr::Like {
            negated,
            expr,
            pattern,
            escape_char,
            ..
        }
        | Expr::ILike {
            negated,
            expr,
            pattern,
            escape_char,
            ..
        }
        | Expr::SimilarTo {
            negated,
            expr,
            pattern,
            escape_char,
        } => (negated, expr, pattern, escape_char.as_deref()),
        Expr::RLike {
            negated,
            expr,
            pattern,
            ..
        } => (negated, expr, pattern, None),
        _ => return None,
    };
    let tail = escape.map_or("", |_| " escape \0");
    let form = format!("\0 {}{word} \0{tail}", not(*negated));
    Some((
        form,
        [&**value, pattern].into_iter().chain(escape).collect(),
    ))
}
