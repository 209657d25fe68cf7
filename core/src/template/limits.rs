//! Every limit on a template, and the meter that enforces them.
//!
//! The meter belongs to the thread and is reset when its outermost render starts, so a render that
//! a native function starts inside another draws on the same allowance.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use minijinja::Value;

use super::fault::{Fault, Outcome, raise};
use crate::diagnostic::{Code, Diagnostic};

/// The stack that a thread needs to reach every limit here without overflowing.
pub(crate) const STACK_SIZE: usize = 64 << 20;
/// A render is cancelled once its globals answer this name with true.
pub(crate) const INTERRUPTED: &str = "\0interrupted";

/// Macros, call blocks and renders inside one another.
const CALL_DEPTH: usize = 250;
/// Loop iterations and macro calls in one render, plus the work on large values.
pub(super) const STEPS: u64 = 50_000_000;
/// Bytes in one string, and in the output.
const TEXT: usize = 100_000_000;
/// Items in one list, dict or set.
pub(super) const ITEMS: usize = 5_000_000;
/// Numbers in one `range()`. dbt stops at 100,000.
pub(super) const RANGE: usize = 1_000_000;
/// Bytes of strings and collections that one render holds at a time.
const MEMORY: usize = 1_000_000_000;
/// Levels of a value that is printed, compared or serialised.
const DATA_DEPTH: usize = 200;
/// Words in one expression without a comma, and `elif` branches in one `if`.
pub(super) const CHAIN: usize = 2_000;
/// Digits after the point in a formatted number.
pub(super) const PRECISION: usize = 1_000;

const ITEMS_PER_STEP: usize = 4;
const BYTES_PER_STEP: usize = 256;
const STEPS_PER_POLL: u64 = 4096;
/// Shorter strings are paid for by the collection that holds them.
const SMALL_STRING: usize = 64;
const SWEEP_SLACK: usize = 1 << 20;

struct Meter {
    depth: Cell<usize>,
    steps: Cell<u64>,
    allowance: Cell<u64>,
    next_poll: Cell<u64>,
    output: Cell<usize>,
    memory: Cell<usize>,
}

/// The long strings that a render made. One that nothing else holds is swept.
#[derive(Default)]
struct Strings {
    made: Vec<Arc<str>>,
    bytes: usize,
    sweep_at: usize,
}

thread_local! {
    static METER: Meter = const {
        Meter {
            depth: Cell::new(0),
            steps: Cell::new(0),
            allowance: Cell::new(0),
            next_poll: Cell::new(0),
            output: Cell::new(0),
            memory: Cell::new(0),
        }
    };
    static STRINGS: RefCell<Strings> = RefCell::default();
}

/// One level of calls. What it wrote stops counting as output when it ends.
pub(super) struct Level {
    output: usize,
}

impl Level {
    /// `allowance` is the number of steps, if this is the outermost level.
    pub(super) fn enter(allowance: u64) -> Outcome<Self> {
        METER.with(|meter| {
            let depth = meter.depth.get();
            if depth == 0 {
                meter.steps.set(0);
                meter.allowance.set(allowance);
                meter.next_poll.set(STEPS_PER_POLL);
                meter.memory.set(0);
            }
            if depth >= CALL_DEPTH {
                return Err(exceeded(
                    format!("macros call each other more than {CALL_DEPTH} levels deep"),
                    "look for a macro that calls itself with no condition that ends it",
                ));
            }
            meter.depth.set(depth + 1);
            let output = meter.output.get();
            Ok(Self { output })
        })
    }

    pub(super) fn is_outermost(&self) -> bool {
        METER.with(|meter| meter.depth.get() == 1)
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        if self.is_outermost() {
            STRINGS.take();
        }
        METER.with(|meter| {
            meter.depth.set(meter.depth.get() - 1);
            meter.output.set(self.output);
        });
    }
}

pub(super) fn exceeded(message: impl Into<String>, hint: &str) -> Fault {
    let diagnostic = Diagnostic::new(Code::LimitExceeded, message);
    raise(diagnostic.with_hint(hint).into())
}

const GROWTH_HINT: &str = "look for a loop or a repetition that grows without end";

pub(super) fn spend(steps: usize) -> Outcome<()> {
    METER.with(|meter| {
        let spent = meter.steps.get().saturating_add(steps as u64);
        meter.steps.set(spent);
        let allowance = meter.allowance.get();
        if spent <= allowance || meter.depth.get() == 0 {
            return Ok(());
        }
        Err(exceeded(
            format!("the template takes more than {allowance} steps"),
            "look for nested loops over large collections, or do that work in SQL",
        ))
    })
}

/// Counts a loop iteration or a macro call, and now and then asks whether to stop.
pub(super) fn step(globals: &Value) -> Outcome<()> {
    spend(1)?;
    let due = METER.with(|meter| {
        let due = meter.steps.get() >= meter.next_poll.get();
        if due {
            meter.next_poll.set(meter.steps.get() + STEPS_PER_POLL);
        }
        due
    });
    if due && globals.get_attr(INTERRUPTED).is_ok_and(|it| it.is_true()) {
        let cancelled = Diagnostic::new(Code::Cancelled, "the render was cancelled");
        return Err(raise(cancelled.into()));
    }
    Ok(())
}

/// Counts work on a collection of this many items, which may be about to be made.
pub(super) fn items(count: usize) -> Outcome<()> {
    length(count)?;
    spend(count.div_ceil(ITEMS_PER_STEP))
}

pub(super) fn length(count: usize) -> Outcome<()> {
    if count <= ITEMS {
        return Ok(());
    }
    let message = format!("a collection has more than {ITEMS} items");
    Err(exceeded(message, GROWTH_HINT))
}

/// Counts a pass over a value, if it is a string.
pub(super) fn scan(value: &Value) -> Outcome<()> {
    match value.as_bytes() {
        Some(bytes) if bytes.len() >= BYTES_PER_STEP => spend(bytes.len() / BYTES_PER_STEP),
        _ => Ok(()),
    }
}

/// Checks the size of a string before it is made.
pub(super) fn text(bytes: usize) -> Outcome<()> {
    if bytes <= TEXT {
        return Ok(());
    }
    let message = format!("a text is longer than {} MB", TEXT / 1_000_000);
    Err(exceeded(message, GROWTH_HINT))
}

/// Counts a step down into nested data, and gives the new depth.
pub(super) fn descend(depth: usize) -> Outcome<usize> {
    if depth >= DATA_DEPTH {
        return Err(exceeded(
            format!("a value is nested more than {DATA_DEPTH} levels deep"),
            "look for a list or dict that contains itself",
        ));
    }
    spend(1)?;
    Ok(depth + 1)
}

pub(super) fn write(bytes: usize) -> Outcome<()> {
    let total = METER.with(|meter| {
        meter.output.set(meter.output.get().saturating_add(bytes));
        meter.output.get()
    });
    text(total)?;
    spend(bytes / BYTES_PER_STEP)
}

/// Output that a block captured has become a value.
pub(super) fn unwrite(bytes: usize) {
    METER.with(|meter| meter.output.set(meter.output.get().saturating_sub(bytes)));
}

/// Notes that something which took `before` bytes now takes `after`.
pub(super) fn resize(before: usize, after: usize) {
    METER.with(|meter| {
        let memory = meter.memory.get().saturating_add(after);
        meter.memory.set(memory.saturating_sub(before));
    });
}

/// Accounts for the result of an operation.
pub(super) fn admit(value: Value) -> Outcome {
    if let Some(bytes) = value.as_bytes().filter(|bytes| bytes.len() > SMALL_STRING) {
        text(bytes.len())?;
        // A string with another holder is not new, and would keep its first entry from a sweep.
        if let Some(string) = value.to_str().filter(|it| Arc::strong_count(it) <= 2) {
            spend(string.len() / BYTES_PER_STEP)?;
            STRINGS.with_borrow_mut(|strings| strings.track(string));
        }
    }
    if METER.with(|meter| meter.memory.get() > MEMORY && meter.depth.get() > 0) {
        let message = format!("the template holds more than {} MB", MEMORY / 1_000_000);
        return Err(exceeded(message, GROWTH_HINT));
    }
    Ok(value)
}

impl Strings {
    fn track(&mut self, string: Arc<str>) {
        let before = self.bytes;
        self.bytes += string.len();
        self.made.push(string);
        if self.bytes > self.sweep_at + SWEEP_SLACK {
            self.made.retain(|string| Arc::strong_count(string) > 1);
            self.bytes = self.made.iter().map(|string| string.len()).sum();
            self.sweep_at = self.bytes + self.bytes / 4;
        }
        resize(before, self.bytes);
    }
}
