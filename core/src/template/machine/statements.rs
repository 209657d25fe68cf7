//! Compiles statements.

use minijinja::machinery::ast::{self, Expr, Spanned, Stmt};
use minijinja::machinery::{Instruction, Span};

use super::builder::{Builder, SCRATCH, Scope, plain};
use super::expressions::extent;
use super::survey::{defines_macro, is_constant};
use crate::template::runtime::{Operation, Role};
use crate::template::syntax::{DISCARD, PRINT};

impl<'s> Builder<'s, '_> {
    pub(super) fn template(&mut self, body: &[Stmt<'s>], native: bool) {
        self.native = native;
        self.shares_variables = defines_macro(body);
        self.statements(body);
    }

    pub(super) fn library_macro(&mut self, name: &str, definition: &ast::Macro<'s>) {
        self.signature.role = Role::Macro;
        self.signature.name = name.to_owned();
        self.macro_body(definition);
    }

    fn macro_body(&mut self, definition: &ast::Macro<'s>) {
        self.shares_variables = defines_macro(&definition.body);
        for parameter in &definition.args {
            if let Expr::Var(name) = parameter {
                self.parameter(name.id);
            }
        }
        let first_default = definition.args.len() - definition.defaults.len();
        for (slot, default) in (first_default..).zip(&definition.defaults) {
            self.apply_to_nothing(Operation::IsMissing(slot), extent(default));
            let given = self.add(Instruction::JumpIfFalse(0));
            self.expression(default);
            self.assign(&definition.args[slot]);
            self.land(given);
        }
        self.statements(&definition.body);
    }

    pub(super) fn statements(&mut self, body: &[Stmt<'s>]) {
        self.count_text(body);
        for statement in body {
            self.statement(statement);
        }
    }

    /// Literal text is written without a check, so a loop pays for it in advance.
    fn count_text(&mut self, body: &[Stmt<'s>]) {
        let mut texts = body.iter().filter_map(|statement| match statement {
            Stmt::EmitRaw(text) => Some(text),
            _ => None,
        });
        let Some(first) = texts.next() else {
            return;
        };
        let size = first.raw.len() + texts.map(|text| text.raw.len()).sum::<usize>();
        if self.scopes.is_empty() && self.conditions == 0 {
            self.signature.text_size = size + size / 2;
        }
        if self
            .scopes
            .iter()
            .any(|it| matches!(it, Scope::Loop { .. }))
        {
            self.apply_to_nothing(Operation::Write(size), first.span());
            self.add(Instruction::DiscardTop);
        }
    }

    fn statement(&mut self, statement: &Stmt<'s>) {
        match statement {
            Stmt::Template(template) => self.statements(&template.children),
            Stmt::EmitRaw(text) if self.prints_values() => {
                self.constant(text.raw);
                self.emit(text.span());
            }
            Stmt::EmitRaw(text) => {
                self.add(Instruction::EmitRaw(text.raw));
            }
            Stmt::EmitExpr(emit) => self.print(&emit.expr),
            Stmt::IfCond(branch) => self.branch(branch),
            Stmt::ForLoop(each) => self.for_loop(each),
            Stmt::Break(leave) => self.leave_iteration(true, leave.span()),
            Stmt::Continue(leave) => self.leave_iteration(false, leave.span()),
            Stmt::Set(set) => self.set(set),
            Stmt::SetBlock(set) => {
                self.filtered_block(&set.body, set.filter.as_ref(), set.span());
                self.assign(&set.target);
            }
            Stmt::FilterBlock(block) => {
                self.filtered_block(&block.body, Some(&block.filter), block.span());
                self.emit(block.span());
            }
            Stmt::WithBlock(with) => self.with_block(with),
            Stmt::Block(block) => self.scoped(|this| this.statements(&block.body)),
            Stmt::AutoEscape(block) => self.auto_escape(block),
            Stmt::Macro(definition) => {
                let (name, span) = (plain(definition.name), definition.span());
                self.closure(Role::Macro, name, span, |it| it.macro_body(definition));
                self.store(name, span);
            }
            Stmt::CallBlock(block) => {
                self.call(&block.call, Some(&block.macro_decl));
                self.emit(block.call_expr_span);
            }
            Stmt::Do(_) => unreachable!("`do` is rewritten before it is parsed"),
            Stmt::Import(tag) => self.other_template(tag.span()),
            Stmt::FromImport(tag) => self.other_template(tag.span()),
            Stmt::Extends(tag) => self.other_template(tag.span()),
            Stmt::Include(tag) => self.other_template(tag.span()),
        }
    }

    pub(super) fn caller(&mut self, block: &Spanned<ast::Macro<'s>>) {
        self.closure(Role::Caller, "caller", block.span(), |it| {
            it.macro_body(block)
        });
    }

    fn prints_values(&self) -> bool {
        self.native && !self.scopes.iter().any(|it| matches!(it, Scope::Capture))
    }

    fn print(&mut self, expression: &Expr<'s>) {
        let span = extent(expression);
        self.expression(expression);
        // Jinja works constants out as it compiles, and keeps only their text.
        if self.prints_values() && is_constant(expression) {
            self.apply_to_top(Operation::Concat, span);
        }
        self.emit(span);
    }

    /// Pops a value and prints it.
    pub(super) fn emit(&mut self, span: Span) {
        if self.prints_values() {
            self.apply_to_top(Operation::Print, span);
        }
        self.add_at(Instruction::Emit, span);
    }

    fn branch(&mut self, branch: &ast::IfCond<'s>) {
        self.expression(&branch.expr);
        self.conditions += 1;
        let mut skip = self.add(Instruction::JumpIfFalse(0));
        self.statements(&branch.true_body);
        if !branch.false_body.is_empty() {
            let done = self.add(Instruction::Jump(0));
            self.land(skip);
            self.statements(&branch.false_body);
            skip = done;
        }
        self.land(skip);
        self.conditions -= 1;
    }

    fn set(&mut self, set: &ast::Set<'s>) {
        match (&set.target, &set.expr) {
            (Expr::Var(name), Expr::List(printed)) if name.id == PRINT => {
                printed.items.iter().for_each(|item| self.print(item));
            }
            (Expr::Var(name), value) if name.id == DISCARD => {
                self.expression(value);
                self.add(Instruction::DiscardTop);
            }
            (target, value) => {
                self.expression(value);
                self.assign(target);
            }
        }
    }

    /// Pops a value into a variable, a namespace's attribute, or several of those.
    pub(super) fn assign(&mut self, target: &Expr<'s>) {
        let span = extent(target);
        match target {
            Expr::List(targets) => {
                self.apply_to_top(Operation::Unpack(targets.items.len()), span);
                self.add_at(Instruction::UnpackList(targets.items.len()), span);
                targets.items.iter().for_each(|target| self.assign(target));
            }
            Expr::GetAttr(target) => {
                let operation = Operation::SetAttribute(plain(target.name).into());
                self.add(Instruction::StoreLocal(SCRATCH));
                self.operate_with(operation, span, &[&target.expr], |this| {
                    this.add(Instruction::Lookup(SCRATCH));
                    1
                });
                self.add(Instruction::DiscardTop);
            }
            Expr::Var(name) => self.store(name.id, span),
            _ => unreachable!("the parser allows no other target"),
        }
    }

    fn filtered_block(&mut self, body: &[Stmt<'s>], filter: Option<&Expr<'s>>, span: Span) {
        self.captured(span, |this| this.statements(body));
        if let Some(filter) = filter {
            self.add(Instruction::StoreLocal(SCRATCH));
            self.expression(filter);
        }
    }

    fn with_block(&mut self, with: &ast::WithBlock<'s>) {
        for (_, value) in &with.assignments {
            self.expression(value);
        }
        self.scoped(|this| {
            for (target, _) in with.assignments.iter().rev() {
                this.assign(target);
            }
            this.statements(&with.body);
        });
    }

    fn auto_escape(&mut self, block: &Spanned<ast::AutoEscape<'s>>) {
        self.expression(&block.enabled);
        let off = self.add(Instruction::JumpIfFalse(0));
        let hint = "apply the `escape` filter to each value";
        self.refuse("automatic escaping is not supported", hint, block.span());
        self.land(off);
        self.scoped(|this| this.statements(&block.body));
    }

    fn other_template(&mut self, span: Span) {
        let message = "a template cannot include, import or extend another";
        let hint = "put the shared part in a macro, which every template can call";
        self.refuse(message, hint, span);
    }
}
