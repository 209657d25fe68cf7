//! Builds one routine: its instructions, and what it needs to know of its variables.

use std::sync::LazyLock;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::machinery::{self, CodeGenerator, Instruction, Instructions, Span};

use super::{Routine, Routines};
use crate::template::runtime::{Operation, Role, Signature, Site, Special};
use crate::template::syntax::{Position, RESERVED};

/// Holds a value between two instructions. No template can spell it.
pub(super) const SCRATCH: &str = "-";

/// The type of this instruction's argument is private, so it is taken from compiled code.
static BEGIN_CAPTURE: LazyLock<Instruction<'static>> = LazyLock::new(|| {
    let source = "{% set x %}{% endset %}";
    let tree = machinery::parse(source, "", Default::default()).expect("the constant is valid");
    let mut generator = CodeGenerator::new("", source);
    generator.compile_stmt(&tree);
    let (instructions, _) = generator.finish();
    let mut all = (0..).map_while(|at| instructions.get(at));
    let found = all.find(|it| matches!(it, Instruction::BeginCapture(_)));
    found.expect("a set block captures its output").clone()
});

/// A block around the statement in hand.
pub(super) enum Scope {
    Variables,
    Capture,
    Loop { next: u32, breaks: Vec<u32> },
}

/// What has been done with a name so far.
#[derive(Default, Clone, Copy)]
struct Use {
    stored: bool,
    stored_in_block: bool,
    read: bool,
    read_in_block: bool,
}

pub(super) struct Builder<'s, 'r> {
    pub(super) source: &'s str,
    routines: &'r mut Routines<'s>,
    instructions: Instructions<'s>,
    pub(super) signature: Signature,
    pub(super) scopes: Vec<Scope>,
    names: IndexMap<&'s str, Use, foldhash::fast::RandomState>,
    /// The `if` blocks around the statement in hand.
    pub(super) conditions: usize,
    pub(super) native: bool,
    /// Macros defined here see its variables as they are when called.
    pub(super) shares_variables: bool,
    is_nested: bool,
    length: u32,
}

impl<'s, 'r> Builder<'s, 'r> {
    pub(super) fn new(source: &'s str, routines: &'r mut Routines<'s>) -> Self {
        Self {
            source,
            routines,
            instructions: Instructions::new("", source),
            signature: Signature::default(),
            scopes: Vec::new(),
            names: IndexMap::default(),
            conditions: 0,
            native: false,
            shares_variables: false,
            is_nested: false,
            length: 0,
        }
    }

    /// Gives the routine's number.
    pub(super) fn finish(self) -> usize {
        self.routines.push(Routine {
            instructions: self.instructions,
            signature: self.signature,
        });
        self.routines.len() - 1
    }

    pub(super) fn add(&mut self, instruction: Instruction<'s>) -> u32 {
        self.length += 1;
        self.instructions.add(instruction)
    }

    /// Adds an instruction that can fail.
    pub(super) fn add_at(&mut self, instruction: Instruction<'s>, span: Span) -> u32 {
        self.length += 1;
        self.instructions.add_with_span(instruction, span)
    }

    pub(super) fn constant(&mut self, value: impl Into<Value>) {
        self.add(Instruction::LoadConst(value.into()));
    }

    /// Points a jump at the next instruction.
    pub(super) fn land(&mut self, jump: u32) {
        if let Some(
            Instruction::Jump(target)
            | Instruction::JumpIfFalse(target)
            | Instruction::JumpIfFalseOrPop(target)
            | Instruction::JumpIfTrueOrPop(target)
            | Instruction::Iterate(target),
        ) = self.instructions.get_mut(jump)
        {
            *target = self.length;
        }
    }

    /// Applies an operation to the values that `operands` pushes and counts.
    pub(super) fn apply(
        &mut self,
        operation: Operation,
        span: Span,
        operands: impl FnOnce(&mut Self) -> usize,
    ) {
        self.apply_named(operation, span, [Span::default(); 2], operands);
    }

    /// `written` is where the first operands stand, for an error to name them.
    pub(super) fn apply_named(
        &mut self,
        operation: Operation,
        span: Span,
        written: [Span; 2],
        operands: impl FnOnce(&mut Self) -> usize,
    ) {
        self.constant(Value::from_object(Site {
            operation,
            position: Position {
                offset: span.start_offset,
                line: span.start_line,
            },
            operands: written.map(|span| span.start_offset..span.end_offset),
        }));
        let count = operands(self) + 1;
        let short = u16::try_from(count).ok();
        if short.is_none() {
            self.constant(count);
        }
        self.add_at(Instruction::CallObject(short), span);
    }

    pub(super) fn apply_to_nothing(&mut self, operation: Operation, span: Span) {
        self.apply(operation, span, |_| 0);
    }

    /// Applies an operation to the value on top of the stack.
    pub(super) fn apply_to_top(&mut self, operation: Operation, span: Span) {
        self.apply(operation, span, |this| {
            this.add(Instruction::Swap);
            1
        });
    }

    pub(super) fn refuse(&mut self, message: &str, hint: &str, span: Span) {
        let (message, hint) = (message.into(), hint.into());
        self.apply_to_nothing(Operation::Refuse { message, hint }, span);
    }

    /// Builds a block whose variables end with it.
    pub(super) fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        self.add(Instruction::PushWith);
        self.scopes.push(Scope::Variables);
        body(self);
        self.scopes.pop();
        self.add(Instruction::PopFrame);
    }

    /// Pushes the text that a block prints.
    pub(super) fn captured(&mut self, span: Span, body: impl FnOnce(&mut Self)) {
        self.add(BEGIN_CAPTURE.clone());
        self.scopes.push(Scope::Capture);
        self.scoped(body);
        self.scopes.pop();
        self.end_capture(span);
    }

    pub(super) fn end_capture(&mut self, span: Span) {
        self.add(Instruction::EndCapture);
        self.apply_to_top(Operation::Captured, span);
    }

    pub(super) fn is_stored(&self, name: &str) -> bool {
        self.names.get(name).is_some_and(|used| used.stored)
    }

    pub(super) fn parameter(&mut self, name: &'s str) {
        let name = plain(name);
        self.names.entry(name).or_default().stored = true;
        self.signature.parameters.push(name.to_owned());
    }

    pub(super) fn load(&mut self, name: &'s str, span: Span) {
        let name = plain(name);
        self.note_read(name, !self.scopes.is_empty());
        self.add_at(Instruction::Lookup(name), span);
    }

    fn note_read(&mut self, name: &'s str, in_block: bool) {
        let used = self.names.entry(name).or_default();
        let is_first = !(used.stored || used.read || used.read_in_block);
        used.read |= !in_block;
        used.read_in_block |= in_block;
        if is_first
            && self.signature.role.takes_specials()
            && let Some(special) = Special::named(name)
        {
            self.signature.specials.push(special);
        }
    }

    /// Pops a value into a variable.
    pub(super) fn store(&mut self, name: &'s str, span: Span) {
        let name = plain(name);
        let at_top = self.scopes.is_empty();
        let used = self.names.entry(name).or_default();
        // In Jinja such a variable hides the global from the start, for the blocks before it too.
        let is_certain = at_top && self.conditions == 0 && !self.is_nested;
        if is_certain && used.read_in_block && !used.read && !used.stored {
            self.signature.hidden.push(name.to_owned());
        }
        used.stored = true;
        used.stored_in_block |= !at_top;
        if at_top && self.shares_variables {
            self.apply_to_top(Operation::Share(name.into()), span);
        }
        self.add(Instruction::StoreLocal(name));
    }

    /// Builds a routine inside this one, and pushes it as a value that sees these variables.
    pub(super) fn closure(
        &mut self,
        role: Role,
        name: &str,
        span: Span,
        body: impl FnOnce(&mut Builder<'s, '_>),
    ) {
        let mut inner = Builder::new(self.source, self.routines);
        inner.is_nested = true;
        inner.signature.role = role;
        inner.signature.name = name.to_owned();
        body(&mut inner);

        let read = inner
            .names
            .iter()
            .filter(|(_, it)| it.read || it.read_in_block);
        let read: Vec<&str> = read.map(|(name, _)| *name).collect();
        // A block runs while this routine waits, so copies are exact. A macro may run later.
        let is_copied = |used: &Use| used.stored_in_block || used.stored && role != Role::Macro;
        let mut copied = read.clone();
        copied.retain(|name| self.names.get(name).is_some_and(is_copied));
        inner.signature.copied = copied.iter().map(|name| (*name).to_owned()).collect();
        let routine = inner.finish();

        for name in read {
            self.note_read(name, true);
        }
        self.apply(Operation::Closure(routine), span, |this| {
            for name in &copied {
                this.add(Instruction::Lookup(name));
            }
            copied.len()
        });
    }
}

/// A name as it was written.
pub(super) fn plain(name: &str) -> &str {
    name.strip_prefix(RESERVED).unwrap_or(name)
}
