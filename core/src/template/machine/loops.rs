//! Compiles `for`, `break` and `continue`.

use minijinja::machinery::ast::{Expr, ForLoop, Spanned};
use minijinja::machinery::{Instruction, Span};

use super::builder::{Builder, Scope};
use super::expressions::extent;
use super::survey::defines_macro;
use crate::template::runtime::{Operation, Role, Shape};

// The parameters of the routines that loops need. No template can spell them.
const ITEM: &str = "-item";
const SOURCE: &str = "-source";
const DEPTH: &str = "-depth";

impl<'s> Builder<'s, '_> {
    pub(super) fn for_loop(&mut self, each: &Spanned<ForLoop<'s>>) {
        let span = extent(&each.iter);
        if !each.recursive {
            return self.iterate(each, |this| this.expression(&each.iter));
        }
        self.apply(Operation::Call(Shape::default()), span, |this| {
            this.closure(Role::Block, "loop", span, |inner| {
                inner.shares_variables = defines_macro(&each.body);
                inner.parameter(SOURCE);
                inner.parameter(DEPTH);
                inner.iterate(each, |inner| inner.load(SOURCE, span));
            });
            this.expression(&each.iter);
            this.constant(0);
            3
        });
        self.emit(span);
    }

    fn iterate(&mut self, each: &Spanned<ForLoop<'s>>, source: impl FnOnce(&mut Self)) {
        let span = extent(&each.iter);
        let has_else = !each.else_body.is_empty();
        if has_else {
            // Stays on the stack, and says whether `else` is still to run.
            self.constant(true);
        }
        // `loop.last` has to look ahead through the condition, which then needs its own routine.
        let is_watched = self.may_read_loop(each.span());
        let (ahead, inline) = match &each.filter_expr {
            Some(condition) if is_watched => (Some(condition), None),
            condition => (None, condition.as_ref()),
        };
        let recursive = each.recursive;
        self.apply(Operation::Loop { recursive }, span, |this| {
            source(this);
            if let Some(condition) = ahead {
                this.condition_routine(&each.target, condition);
            }
            1 + usize::from(ahead.is_some())
        });
        if is_watched {
            self.scoped(|this| {
                this.add(Instruction::DupTop);
                this.store("loop", span);
                this.repeat(each, inline);
            });
        } else {
            self.repeat(each, inline);
        }
        if has_else {
            let skip = self.add(Instruction::JumpIfFalse(0));
            self.scoped(|this| this.statements(&each.else_body));
            self.land(skip);
        }
    }

    fn may_read_loop(&self, span: Span) -> bool {
        let text = self
            .source
            .get(span.start_offset as usize..span.end_offset as usize);
        text.is_none_or(|text| text.contains("loop"))
    }

    fn condition_routine(&mut self, target: &Expr<'s>, condition: &Expr<'s>) {
        let span = extent(condition);
        self.closure(Role::Block, "loop", span, |inner| {
            inner.parameter(ITEM);
            inner.load(ITEM, span);
            inner.assign(target);
            inner.expression(condition);
        });
    }

    /// Pops the loop, and runs the body for each item.
    fn repeat(&mut self, each: &ForLoop<'s>, condition: Option<&Expr<'s>>) {
        let span = extent(&each.iter);
        self.add_at(Instruction::PushLoop(0), span);
        let next = self.add_at(Instruction::Iterate(0), span);
        let breaks = vec![next];
        self.scopes.push(Scope::Loop { next, breaks });
        self.assign(&each.target);
        if let Some(condition) = condition {
            self.expression(condition);
            self.add(Instruction::JumpIfFalse(next));
        }
        self.statements(&each.body);
        // As in Jinja, only an iteration that reaches its end keeps `else` from running.
        if !each.else_body.is_empty() {
            self.add(Instruction::DiscardTop);
            self.constant(false);
        }
        self.add(Instruction::Jump(next));
        if let Some(Scope::Loop { breaks, .. }) = self.scopes.pop() {
            breaks.into_iter().for_each(|jump| self.land(jump));
        }
        self.add(Instruction::PopLoopFrame);
    }

    /// Closes the blocks between here and the loop, then jumps out of it or to its next item.
    pub(super) fn leave_iteration(&mut self, ends_loop: bool, span: Span) {
        for level in (0..self.scopes.len()).rev() {
            match self.scopes[level] {
                Scope::Variables => {
                    self.add(Instruction::PopFrame);
                }
                Scope::Capture => {
                    self.end_capture(span);
                    self.add(Instruction::DiscardTop);
                }
                Scope::Loop { next, .. } => {
                    let jump = self.add(Instruction::Jump(next));
                    if ends_loop && let Scope::Loop { breaks, .. } = &mut self.scopes[level] {
                        breaks.push(jump);
                    }
                    return;
                }
            }
        }
        let hint = "the `else` of a loop runs after that loop has ended";
        self.refuse(
            "'break' and 'continue' must stand inside a loop",
            hint,
            span,
        );
    }
}
