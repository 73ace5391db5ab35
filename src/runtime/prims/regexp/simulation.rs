//! Runs all the paths of an NFA in step (Pike's method), as the regex crate's slowest engine does. Unlike
//! that, it can be interrupted, and it knows the edges of graphemes.
//!
//! Invariant: threads are in order of preference, and no two at one offset are in the same state. So a
//! byte takes at most a step for each state.

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::look::Look;
use regex_automata::util::primitives::{NonMaxUsize, StateID};
use regex_automata::{Input, MatchKind};

use super::automaton::Slot;
use super::sre::GRAPHEME_EDGE;
use super::subject::Subject;
use crate::runtime::vm::{Cx, Stop};

/// The paths that have reached one offset, and wait for a byte or have matched.
#[derive(Default)]
struct Threads {
    states: Vec<StateID>,
    /// Those of each thread in turn.
    slots: Vec<Slot>,
}

enum Task {
    Visit(StateID),
    /// Undoes the start or the end of a submatch, before another path is taken.
    Restore(usize, Slot),
}

pub struct Simulation {
    nfa: NFA,
    kind: MatchKind,
    /// Counts the offsets of all searches.
    turn: u64,
    /// By state, the last turn in which a path reached it.
    visited: Vec<u64>,
    tasks: Vec<Task>,
}

impl Simulation {
    pub fn new(nfa: NFA, kind: MatchKind) -> Self {
        Simulation { visited: vec![0; nfa.states().len()], nfa, kind, turn: 0, tasks: Vec::new() }
    }

    pub fn search(
        &mut self,
        cx: Cx<'_>,
        subject: &Subject<'_>,
        input: &Input<'_>,
        found: &mut [Slot],
    ) -> Result<bool, Stop> {
        let is_anchored = input.get_anchored().is_anchored() || self.nfa.is_always_start_anchored();
        let (mut current, mut next) = (Threads::default(), Threads::default());
        let (mut unset, mut has_matched) = (vec![None; found.len()], false);
        self.turn += 1;
        for at in input.start()..=input.end() {
            cx.poll()?;
            let is_too_late = has_matched || is_anchored && at > input.start();
            if is_too_late && current.states.is_empty() {
                break;
            } else if !is_too_late && (!self.nfa.is_utf8() || input.is_char_boundary(at)) {
                self.spread(subject, self.nfa.start_anchored(), at, &mut unset, &mut current);
            }
            self.turn += 1;
            let byte = input.haystack()[..input.end()].get(at);
            for (&state, slots) in current.states.iter().zip(current.slots.chunks_mut(found.len())) {
                if let State::Match { .. } = self.nfa.state(state) {
                    found.copy_from_slice(slots);
                    has_matched = true;
                    if self.kind == MatchKind::LeftmostFirst {
                        break;
                    }
                } else if let Some(state) = byte.and_then(|&byte| after_byte(self.nfa.state(state), byte)) {
                    self.spread(subject, state, at + 1, slots, &mut next);
                }
            }
            current.states.clear();
            current.slots.clear();
            std::mem::swap(&mut current, &mut next);
        }
        Ok(has_matched)
    }

    /// Adds a thread for each state that `start` leads to with no byte. Leaves `slots` as they were.
    fn spread(
        &mut self,
        subject: &Subject<'_>,
        start: StateID,
        at: usize,
        slots: &mut [Slot],
        to: &mut Threads,
    ) {
        self.tasks.push(Task::Visit(start));
        while let Some(task) = self.tasks.pop() {
            let state = match task {
                Task::Visit(state) => state,
                Task::Restore(index, slot) => {
                    slots[index] = slot;
                    continue;
                }
            };
            if std::mem::replace(&mut self.visited[state], self.turn) == self.turn {
                continue;
            }
            match *self.nfa.state(state) {
                State::Fail => {}
                State::Union { ref alternates } => {
                    self.tasks.extend(alternates.iter().rev().copied().map(Task::Visit));
                }
                State::BinaryUnion { alt1, alt2 } => self.tasks.extend([alt2, alt1].map(Task::Visit)),
                State::Look { look, next } => {
                    if self.holds(look, subject, at) {
                        self.tasks.push(Task::Visit(next));
                    }
                }
                State::Capture { slot: index, next, .. } => {
                    if let Some(slot) = slots.get_mut(index.as_usize()) {
                        self.tasks.push(Task::Restore(index.as_usize(), *slot));
                        *slot = NonMaxUsize::new(at);
                    }
                    self.tasks.push(Task::Visit(next));
                }
                State::ByteRange { .. } | State::Sparse(_) | State::Dense(_) | State::Match { .. } => {
                    to.states.push(state);
                    to.slots.extend_from_slice(slots);
                }
            }
        }
    }

    fn holds(&self, look: Look, subject: &Subject<'_>, at: usize) -> bool {
        // The two crates number their looks alike.
        if look.as_repr() == GRAPHEME_EDGE.as_repr() {
            return subject.grapheme_edges.contains(at);
        }
        self.nfa.look_matcher().matches(look, subject.input(0).haystack(), at)
    }
}

fn after_byte(state: &State, byte: u8) -> Option<StateID> {
    match state {
        State::ByteRange { trans } => trans.matches_byte(byte).then_some(trans.next),
        State::Sparse(transitions) => transitions.matches_byte(byte),
        State::Dense(transitions) => transitions.matches_byte(byte),
        _ => None,
    }
}
