//! What a profile holds, and how a sample of the stack is added to it.
//!
//! Only the user's procedures appear. A bundled one counts as part of the line that called it.

use std::ops::AddAssign;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};

use super::places::Place;
use super::{Activation, Link, Vm};
use crate::base::source::{SourceFile, Span};
use crate::front::bytecode::Procedure;
use crate::platform::clock::ThreadTime;

/// Each sample reads this many of the newest activations.
const NEWEST: usize = 48;
/// What lies below those is read again once the program has run this many times as long as that took.
const REST_BETWEEN_DEEP_READS: u32 = 30;
/// Of a stack with more frames than this, only the oldest are read.
const MOST_FRAMES: usize = 300_000;
const OLDEST_FRAMES: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// CPU time.
    pub time: Duration,
    /// The part of it that was spent in native code.
    pub native: Duration,
    pub bytes: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.time += other.time;
        self.native += other.native;
        self.bytes += other.bytes;
    }
}

/// An index into `Profile::procedures`, or `None` for the top level.
pub type Caller = Option<usize>;

#[derive(Default)]
pub struct Profile {
    pub procedures: Vec<Rc<Procedure>>,
    /// Oldest first. Each procedure is there once, except that the running one is also last.
    pub stacks: HashMap<Vec<Caller>, Cost>,
    /// Each line that was found running, with some place in it.
    pub lines: HashMap<(*const SourceFile, usize), (Span, Cost)>,
    pub collecting: Duration,
    /// Reading, expanding and compiling, also to native code.
    pub compiling: Duration,
    pub samples: u64,
    indices: HashMap<*const Procedure, usize>,
    /// The callers in the last deep stack that was read, and how long they are to stand for any such.
    deep_callers: Vec<Caller>,
    deep_callers_last: Duration,
}

/// The activations that stand for a frame. A bundled procedure that was tail-called has its caller's
/// frame, and stands for that caller.
fn users_frames<'v>(
    activations: impl Iterator<Item = Activation<'v>>,
) -> impl Iterator<Item = Activation<'v>> {
    let mut is_claimed = false;
    activations.filter(move |activation| {
        is_claimed &= activation.link != Link::Waiting;
        activation.is_users() && !std::mem::replace(&mut is_claimed, true)
    })
}

fn procedure_of<'v>(activation: &Activation<'v>) -> &'v Rc<Procedure> {
    &activation.code.function.procedure
}

fn first_occurrences(callers: impl IntoIterator<Item = Caller>) -> Vec<Caller> {
    let mut seen = HashSet::new();
    callers.into_iter().filter(|&caller| seen.insert(caller)).collect()
}

impl Profile {
    /// Charges `cost` to the stack of the stopped machine. If native code was `found` at some places just
    /// before that, newest first, those take the place of the newest part.
    pub(super) fn add(&mut self, vm: &Vm, cost: Cost, found: &[Place]) {
        self.samples += 1;
        self.deep_callers_last = self.deep_callers_last.saturating_sub(cost.time);
        let mut activations = vm.backtrace();
        let read = Vec::from_iter(users_frames(activations.by_ref().take(NEWEST)));
        if let Some(span) = found.first().map(|place| &place.1).or(read.first().map(Activation::span)) {
            self.add_to_line(span, cost);
        }
        let newest = self.callers(read.iter().map(procedure_of));
        let found = self.callers(found.iter().map(|place| &place.0));
        let older = if activations.next().is_some() { self.deep_callers(vm) } else { &[] };
        let mut callers = [&[None], older, &newest].concat();
        let shared = found.first().and_then(|oldest| callers.iter().rposition(|caller| caller == oldest));
        callers.splice(shared.unwrap_or(callers.len()).., found);
        let running = callers.last().copied().flatten();
        let mut stack = first_occurrences(callers);
        if stack.last() != Some(&running) {
            stack.push(running);
        }
        *self.stacks.entry(stack).or_default() += cost;
    }

    fn add_to_line(&mut self, span: &Span, cost: Cost) {
        if let Some(line) = span.file().map(Arc::as_ptr).zip(span.line()) {
            self.lines.entry(line).or_insert_with(|| (span.clone(), Cost::default())).1 += cost;
        }
    }

    /// Oldest first, with equal neighbours merged.
    fn callers<'v>(&mut self, procedures: impl Iterator<Item = &'v Rc<Procedure>>) -> Vec<Caller> {
        let (mut callers, mut last) = (Vec::new(), std::ptr::null());
        for procedure in procedures {
            if std::mem::replace(&mut last, Rc::as_ptr(procedure)) != Rc::as_ptr(procedure) {
                callers.push(procedure.source.is_some().then(|| self.index_of(procedure)));
            }
        }
        callers.reverse();
        callers
    }

    fn index_of(&mut self, procedure: &Rc<Procedure>) -> usize {
        *self.indices.entry(Rc::as_ptr(procedure)).or_insert_with(|| {
            self.procedures.push(procedure.clone());
            self.procedures.len() - 1
        })
    }

    fn deep_callers(&mut self, vm: &Vm) -> &[Caller] {
        if self.deep_callers_last.is_zero() {
            let start = ThreadTime::now();
            let callers = match vm.oldest_activations(OLDEST_FRAMES) {
                Some((newer, oldest)) if newer > MOST_FRAMES => {
                    self.callers(users_frames(oldest).map(|it| procedure_of(&it)))
                }
                _ => self.callers(users_frames(vm.backtrace()).map(|it| procedure_of(&it))),
            };
            self.deep_callers = first_occurrences(callers);
            self.deep_callers_last = start.elapsed() * REST_BETWEEN_DEEP_READS;
        }
        &self.deep_callers
    }
}
