//! Compiles expressions.

use minijinja::Value;
use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Expr, Spanned};
use minijinja::machinery::{Instruction, Span};

use super::builder::{Builder, SCRATCH, plain};
use crate::template::filters;
use crate::template::native::Mark;
use crate::template::python::{BinaryOp, Comparison};
use crate::template::runtime::{Operation, Passing, Role, Shape};

/// The whole of an expression. The parser's own spans often start at the operator, or before it.
pub(super) fn extent(expression: &Expr) -> Span {
    let mut first = expression;
    loop {
        first = match first {
            Expr::GetAttr(it) => &it.expr,
            Expr::GetItem(it) => &it.expr,
            Expr::Slice(it) => &it.expr,
            Expr::Call(it) => &it.expr,
            Expr::BinOp(it) => &it.left,
            Expr::Compare(it) => &it.expr,
            Expr::IfExpr(it) => &it.true_expr,
            Expr::Test(it) => &it.expr,
            Expr::Filter(it) => match &it.expr {
                Some(input) => input,
                None => break,
            },
            _ => break,
        };
    }
    Span {
        end_offset: expression.span().end_offset,
        ..first.span()
    }
}

impl<'s> Builder<'s, '_> {
    /// Pushes the value of an expression.
    pub(super) fn expression(&mut self, expression: &Expr<'s>) {
        let span = extent(expression);
        match expression {
            Expr::Var(name) => self.load(name.id, span),
            Expr::Const(constant) => self.constant(constant.value.clone()),
            Expr::List(list) => self.collection(Operation::List, span, &list.items),
            Expr::Tuple(tuple) => self.collection(Operation::Tuple, span, &tuple.items),
            Expr::Map(map) => {
                let entries = map.keys.iter().zip(&map.values);
                let items = entries.flat_map(|(key, value)| [key, value]);
                self.collection(Operation::Dict, span, items);
            }
            Expr::GetAttr(it) => {
                let operation = Operation::Attribute(plain(it.name).into());
                self.operate(operation, span, &[&it.expr]);
            }
            Expr::GetItem(it) => {
                self.operate(Operation::Item, span, &[&it.expr, &it.subscript_expr]);
            }
            Expr::Slice(slice) => self.slice(slice, span),
            Expr::UnaryOp(it) => match it.op {
                ast::UnaryOpKind::Neg => self.operate(Operation::Negate, span, &[&it.expr]),
                ast::UnaryOpKind::Not => {
                    self.expression(&it.expr);
                    self.add(Instruction::Not);
                }
            },
            Expr::BinOp(binary) => self.binary(binary, span),
            Expr::Compare(chain) => self.comparisons(chain, span),
            Expr::IfExpr(choice) => self.choice(choice),
            Expr::Filter(filter) => self.filter(filter),
            Expr::Test(test) => {
                let operation = match filters::test(test.name) {
                    Ok(function) => Operation::Test(function, shape(&test.args)),
                    Err(unknown) => unknown.into(),
                };
                let arguments = |this: &mut Self| this.arguments(&test.args);
                self.operate_with(operation, test.span(), &[&test.expr], arguments);
            }
            Expr::Call(call) => self.call(call, None),
        }
    }

    fn operate(&mut self, operation: Operation, span: Span, operands: &[&Expr<'s>]) {
        self.operate_with(operation, span, operands, |_| 0);
    }

    /// An error names whichever of `operands` is undefined. `more` pushes and counts the rest.
    pub(super) fn operate_with(
        &mut self,
        operation: Operation,
        span: Span,
        operands: &[&Expr<'s>],
        more: impl FnOnce(&mut Self) -> usize,
    ) {
        let written = [0, 1].map(|at| operands.get(at).copied().map(extent).unwrap_or_default());
        self.apply_named(operation, span, written, |this| {
            operands.iter().for_each(|operand| this.expression(operand));
            operands.len() + more(this)
        });
    }

    fn collection<'t>(
        &mut self,
        operation: Operation,
        span: Span,
        items: impl IntoIterator<Item = &'t Expr<'s>>,
    ) where
        's: 't,
    {
        self.apply(operation, span, |this| {
            let mut count = 0;
            for item in items {
                this.expression(item);
                count += 1;
            }
            count
        });
    }

    fn slice(&mut self, slice: &ast::Slice<'s>, span: Span) {
        self.operate_with(Operation::Slice, span, &[&slice.expr], |this| {
            for bound in [&slice.start, &slice.stop, &slice.step] {
                match bound {
                    Some(bound) => this.expression(bound),
                    None => this.constant(()),
                }
            }
            3
        });
    }

    fn binary(&mut self, binary: &ast::BinOp<'s>, span: Span) {
        let operation = match binary.op {
            BinOpKind::ScAnd => return self.lazy(binary, Instruction::JumpIfFalseOrPop(0)),
            BinOpKind::ScOr => return self.lazy(binary, Instruction::JumpIfTrueOrPop(0)),
            BinOpKind::Concat => return self.concat(binary, span),
            BinOpKind::Add => Operation::Binary(BinaryOp::Add),
            BinOpKind::Sub => Operation::Binary(BinaryOp::Sub),
            BinOpKind::Mul => Operation::Binary(BinaryOp::Mul),
            BinOpKind::Div => Operation::Binary(BinaryOp::Div),
            BinOpKind::FloorDiv => Operation::Binary(BinaryOp::FloorDiv),
            BinOpKind::Rem => Operation::Binary(BinaryOp::Rem),
            BinOpKind::Pow => Operation::Power,
            BinOpKind::Eq => Operation::Compare(Comparison::Equal),
            BinOpKind::Ne => Operation::Compare(Comparison::Unequal),
            BinOpKind::Lt => Operation::Compare(Comparison::Less),
            BinOpKind::Lte => Operation::Compare(Comparison::AtMost),
            BinOpKind::Gt => Operation::Compare(Comparison::Greater),
            BinOpKind::Gte => Operation::Compare(Comparison::AtLeast),
            BinOpKind::In => Operation::Compare(Comparison::In),
        };
        self.operate(operation, span, &[&binary.left, &binary.right]);
    }

    fn lazy(&mut self, binary: &ast::BinOp<'s>, jump: Instruction<'s>) {
        self.expression(&binary.left);
        let jump = self.add(jump);
        self.expression(&binary.right);
        self.land(jump);
    }

    /// Joins `a ~ b ~ c` in one step.
    fn concat(&mut self, mut binary: &ast::BinOp<'s>, span: Span) {
        let mut parts = vec![&binary.right];
        while let Expr::BinOp(left) = &binary.left
            && matches!(left.op, BinOpKind::Concat)
        {
            binary = left;
            parts.push(&binary.right);
        }
        parts.push(&binary.left);
        self.collection(Operation::Concat, span, parts.into_iter().rev());
    }

    fn comparisons(&mut self, chain: &ast::Compare<'s>, span: Span) {
        self.expression(&chain.expr);
        self.add(Instruction::StoreLocal(SCRATCH));
        let mut exits = Vec::new();
        for (index, link) in chain.ops.iter().enumerate() {
            if index > 0 {
                exits.push(self.add(Instruction::JumpIfFalseOrPop(0)));
            }
            self.apply(Operation::Compare(comparison(link.op)), span, |this| {
                this.add(Instruction::Lookup(SCRATCH));
                this.expression(&link.expr);
                this.add(Instruction::DupTop);
                this.add(Instruction::StoreLocal(SCRATCH));
                2
            });
        }
        exits.into_iter().for_each(|jump| self.land(jump));
    }

    fn choice(&mut self, choice: &ast::IfExpr<'s>) {
        self.expression(&choice.test_expr);
        let otherwise = self.add(Instruction::JumpIfFalse(0));
        self.expression(&choice.true_expr);
        let done = self.add(Instruction::Jump(0));
        self.land(otherwise);
        match &choice.false_expr {
            Some(value) => self.expression(value),
            None => self.constant(Value::UNDEFINED),
        }
        self.land(done);
    }

    fn filter(&mut self, filter: &Spanned<ast::Filter<'s>>) {
        let mark = Mark::of_filter(filter.name).filter(|_| self.native);
        let operation = match (mark, filters::filter(filter.name)) {
            (Some(mark), _) => Operation::Mark(mark),
            (None, Ok(function)) => Operation::Filter(function, shape(&filter.args)),
            (None, Err(unknown)) => unknown.into(),
        };
        let input = filter.expr.as_ref();
        self.operate_with(operation, filter.span(), input.as_slice(), |this| {
            // The first filter of a block has no input of its own: it takes the block's text.
            if input.is_none() {
                this.add(Instruction::Lookup(SCRATCH));
            }
            usize::from(input.is_none()) + this.arguments(&filter.args)
        });
    }

    pub(super) fn call(&mut self, call: &ast::Call<'s>, caller: Option<&Spanned<ast::Macro<'s>>>) {
        if let (Expr::Var(name), [CallArg::Pos(value)], None) = (&call.expr, &*call.args, caller)
            && name.id == "return"
            && self.signature.role == Role::Macro
            && !self.is_stored(name.id)
        {
            self.expression(value);
            self.add(Instruction::Return);
            return;
        }
        let mut passing: Vec<Passing> = call.args.iter().map(passing).collect();
        passing.extend(caller.map(|_| Passing::Keyword("caller".to_owned())));
        let shape = Shape::new(passing);
        let (operation, target) = match &call.expr {
            Expr::GetAttr(it) => (Operation::Method(plain(it.name).into(), shape), &it.expr),
            callee => (Operation::Call(shape), callee),
        };
        self.operate_with(operation, extent(&call.expr), &[target], |this| {
            let count = this.arguments(&call.args);
            if let Some(block) = caller {
                this.caller(block);
            }
            count + usize::from(caller.is_some())
        });
    }

    fn arguments(&mut self, arguments: &[CallArg<'s>]) -> usize {
        for argument in arguments {
            self.expression(argument_value(argument));
        }
        arguments.len()
    }
}

pub(super) fn argument_value<'t, 's>(argument: &'t CallArg<'s>) -> &'t Expr<'s> {
    match argument {
        CallArg::Pos(value)
        | CallArg::Kwarg(_, value)
        | CallArg::PosSplat(value)
        | CallArg::KwargSplat(value) => value,
    }
}

fn passing(argument: &CallArg) -> Passing {
    match argument {
        CallArg::Pos(_) => Passing::Positional,
        CallArg::Kwarg(name, _) => Passing::Keyword(plain(name).to_owned()),
        CallArg::PosSplat(_) => Passing::Spread,
        CallArg::KwargSplat(_) => Passing::SpreadKeywords,
    }
}

fn shape(arguments: &[CallArg]) -> Shape {
    Shape::new(arguments.iter().map(passing).collect())
}

fn comparison(kind: CompareOpKind) -> Comparison {
    match kind {
        CompareOpKind::Eq => Comparison::Equal,
        CompareOpKind::Ne => Comparison::Unequal,
        CompareOpKind::Lt => Comparison::Less,
        CompareOpKind::Lte => Comparison::AtMost,
        CompareOpKind::Gt => Comparison::Greater,
        CompareOpKind::Gte => Comparison::AtLeast,
        CompareOpKind::In => Comparison::In,
        CompareOpKind::NotIn => Comparison::NotIn,
    }
}
