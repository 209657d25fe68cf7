//! Frees collections: deep ones without deep recursion, and circular ones at all.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use minijinja::Value;

use super::dict::{Dict, Namespace};
use super::fixed::Fixed;
use super::list::List;

/// Drops nested deeper than this wait until the outermost one has returned.
const DROP_DEPTH: usize = 32;

thread_local! {
    static DROPPING: Cell<usize> = const { Cell::new(0) };
    static ANY_WAITING: Cell<bool> = const { Cell::new(false) };
    static WAITING: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    /// The collections that were given another after they were made. Every circle has one.
    static SUSPECTS: RefCell<Vec<Weak<dyn Holder>>> = const { RefCell::new(Vec::new()) };
}

/// Drops what a collection held, however deeply that nests.
pub(crate) fn release<T: 'static>(contents: T) {
    let depth = DROPPING.get();
    if depth >= DROP_DEPTH {
        // While the thread ends there is no queue, and the contents are dropped here.
        let queued = WAITING.try_with(|queue| queue.borrow_mut().push(Box::new(contents)));
        ANY_WAITING.set(queued.is_ok());
        return;
    }
    DROPPING.set(depth + 1);
    drop(contents);
    if depth == 0 && ANY_WAITING.get() {
        while let Some(next) = WAITING.with_borrow_mut(Vec::pop) {
            drop(next);
        }
        ANY_WAITING.set(false);
    }
    DROPPING.set(depth);
}

/// Whether a collection may be part of a circle.
#[derive(Debug, Default)]
pub(super) struct Age(AtomicU8);

impl Age {
    const NEW: u8 = 0;
    const SUSPECT: u8 = 1;
    /// It has outlived a render, so it is the host's. Large shared values are walked only once.
    const SETTLED: u8 = 2;

    fn is(&self, age: u8) -> bool {
        self.0.load(Ordering::Relaxed) == age
    }

    fn set(&self, age: u8) {
        self.0.store(age, Ordering::Relaxed);
    }
}

/// A value that holds others.
pub(super) trait Holder {
    /// Only what can change has one.
    fn age(&self) -> Option<&Age> {
        None
    }

    fn each_held(&self, visit: &mut dyn FnMut(&Value));

    fn clear(&self) {}
}

fn holder(value: &Value) -> Option<Arc<dyn Holder>> {
    fn cast<T: Holder + 'static>(value: &Value) -> Option<Arc<dyn Holder>> {
        Some(value.downcast_object::<T>()?)
    }
    cast::<List>(value)
        .or_else(|| cast::<Dict>(value))
        .or_else(|| cast::<Fixed>(value))
        .or_else(|| cast::<Namespace>(value))
}

/// Notes that `receiver` is being given `value`.
pub(super) fn note_link<T: Holder + 'static>(receiver: &Arc<T>, value: &Value) {
    let age = receiver.age().filter(|age| age.is(Age::NEW));
    let (Some(age), Some(_)) = (age, value.as_object()) else {
        return;
    };
    age.set(Age::SUSPECT);
    SUSPECTS.with_borrow_mut(|suspects| {
        if suspects.len() == suspects.capacity() {
            suspects.retain(|suspect| suspect.strong_count() > 0);
            suspects.reserve(suspects.len());
        }
        suspects.push(Arc::<T>::downgrade(receiver));
    });
}

struct Node {
    holder: Arc<dyn Holder>,
    holds: Vec<usize>,
    /// How often other nodes hold it.
    held: usize,
    is_alive: bool,
}

#[derive(Default)]
struct Web(IndexMap<*const (), Node, foldhash::fast::RandomState>);

impl Web {
    fn add(&mut self, holder: Arc<dyn Holder>) -> Option<usize> {
        if holder.age().is_some_and(|age| age.is(Age::SETTLED)) {
            return None;
        }
        let entry = self.0.entry(Arc::as_ptr(&holder).cast());
        let index = entry.index();
        entry.or_insert(Node {
            holder,
            holds: Vec::new(),
            held: 0,
            is_alive: false,
        });
        Some(index)
    }

    fn explore(&mut self) {
        let mut next = 0;
        while let Some((_, node)) = self.0.get_index(next) {
            let mut found = Vec::new();
            node.holder.each_held(&mut |it| found.extend(holder(it)));
            for child in found {
                if let Some(child) = self.add(child) {
                    self.0[child].held += 1;
                    self.0[next].holds.push(child);
                }
            }
            next += 1;
        }
    }

    /// A node is alive if something outside the web holds it, or a living node does.
    fn mark_living(&mut self) {
        let is_root = |node: &Node| Arc::strong_count(&node.holder) != node.held + 1;
        let mut pending: Vec<usize> = (0..self.0.len()).collect();
        pending.retain(|index| is_root(&self.0[*index]));
        while let Some(index) = pending.pop() {
            self.0[index].is_alive = true;
            pending.append(&mut self.0[index].holds);
        }
    }
}

/// Empties the collections that only hold each other, once a render has ended.
pub(crate) fn collect_cycles() {
    let mut web = Web::default();
    for suspect in SUSPECTS.take().iter().filter_map(Weak::upgrade) {
        web.add(suspect);
    }
    web.explore();
    web.mark_living();
    for node in web.0.values() {
        match node.holder.age() {
            Some(age) if node.is_alive => age.set(Age::SETTLED),
            _ => node.holder.clear(),
        }
    }
}
