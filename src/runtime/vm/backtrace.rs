//! How a stopped run got to where it is: its waiting frames, and the tail calls between them.

use std::rc::Rc;

use smallvec::SmallVec;

use super::code::{Code, CodeTable};
use super::continuation::slot;
use super::frame_state::{FrameState, InlinedFrame};
use super::frames::{Frame, Waiting};
use super::op::Address;
use super::segment::{self, FrozenSegment, words_in_chain};
use super::stack::TailCall;
use super::{Vm, Word, prompts};
use crate::base::binding::Seed;
use crate::base::source::{Name, Span};
use crate::front::bytecode::{CLOSURE, Callee, Instr};
use crate::runtime::heap::{Closure, Value};

/// One place that the run passed through and has not come back from.
#[derive(Clone, Copy)]
pub struct Activation<'v> {
    pub code: &'v Rc<Code>,
    pub instruction: usize,
    pub link: Link,
    /// Its frame and that frame's words, if it still has one.
    frame: Option<(Frame, &'v [Word])>,
    /// Which part of that frame it is, if that is native.
    inlined: Option<(&'v FrameState, &'v InlinedFrame)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// It is running, or waits for a call.
    Waiting,
    /// It made a tail call, and its frame is gone. If `gap`, the tail calls before it are lost.
    TailCall { gap: bool },
}

impl Activation<'_> {
    pub fn span(&self) -> &Span {
        &self.code.function.spans[self.instruction]
    }

    /// Whether it is a place to show the user.
    pub fn is_users(&self) -> bool {
        self.code.is_users_at(self.instruction)
    }

    /// What to call the procedure that it is in.
    pub fn procedure_name(&self) -> &str {
        let procedure = &self.code.function.procedure;
        procedure.name.as_deref().unwrap_or(if procedure.source.is_some() {
            "a lambda"
        } else {
            "the top level"
        })
    }

    /// Whether its call plainly leads to `next`, or to no frame at all, with none of the user's tail
    /// calls in between.
    fn leads_to(&self, next: Option<&Code>) -> bool {
        let (Instr::Call { callee, .. } | Instr::TailCall { callee, .. }) =
            &self.code.function.instructions[self.instruction]
        else {
            return true;
        };
        let procedure = next.map(|next| &next.function.procedure);
        match callee {
            Callee::Known { function, .. } => {
                next.is_some_and(|next| next.id == self.code.sibling(*function))
            }
            Callee::Global(global) if !global.is_written() && !matches!(global.seed(), Seed::Unbound) => {
                procedure.is_none_or(|it| !it.is_users())
            }
            Callee::Global(global) => procedure.is_some_and(|it| it.name.as_ref() == Some(global.name())),
            Callee::Value => false,
        }
    }
}

impl Code {
    pub(super) fn is_users_at(&self, instruction: usize) -> bool {
        self.function.spans[instruction].is_users() && !self.function.procedure.opaque
    }
}

impl CodeTable {
    /// There is now native code that may include `codes`.
    pub(super) fn note_unrecorded_tail_calls(&mut self, codes: &[u32]) {
        for &id in codes {
            let Some(code) = self.get(id).filter(|code| code.function.procedure.span.is_users()) else {
                continue;
            };
            if code.function.instructions.iter().any(|instr| matches!(instr, Instr::TailCall { .. })) {
                code.hides_tail_calls.set(true);
                self.hides_tail_calls = true;
            }
        }
    }
}

impl Vm {
    /// Newest first. It is lazy, so the first few cost little however deep the stack is.
    pub fn backtrace(&self) -> impl Iterator<Item = Activation<'_>> {
        self.activations(self.active_words(), self.stack.frozen.get(), self.runtime.prompts.get())
    }

    /// The first of the `backtrace` that is `wanted`, among the newest `count`. Most often that is the
    /// interpreter's newest frame, which takes far less to find.
    pub(super) fn find_activation(
        &self,
        count: usize,
        wanted: impl Fn(&Activation) -> bool,
    ) -> Option<Activation<'_>> {
        let words = self.active_words();
        let newest =
            self.code.frames(words).next().filter(|_| !TailCall::of(words[words.len() - 1]).exists());
        let newest = newest.and_then(|frame| {
            Some(self.activation(
                frame.state.site()?,
                Link::Waiting,
                Some((frame, &words[frame.start..][..frame.size])),
            ))
        });
        newest.filter(&wanted).or_else(|| self.backtrace().take(count).find(wanted))
    }

    pub(super) fn newest_activation(&self) -> Option<Activation<'_>> {
        self.find_activation(1, |_| true)
    }

    /// Whether native code may have made tail calls that belong among the newest `count` activations.
    pub fn may_lack_tail_calls(&self, count: usize) -> bool {
        let mut next = None;
        self.code.hides_tail_calls
            && self.backtrace().take(count).any(|activation| {
                activation.code.hides_tail_calls.get()
                    || !activation.leads_to(next.replace(&**activation.code))
            })
    }

    /// The end of the backtrace, of at most `most` frames, and the number of frames before it.
    /// `None` if the stack has no such part. It steps over whole segments.
    pub fn oldest_activations(&self, most: usize) -> Option<(usize, impl Iterator<Item = Activation<'_>>)> {
        let mut regions = regions(self.stack.frozen.get(), self.runtime.prompts.get());
        let calls_from =
            |segment, prompts| self.code.calls_waiting_in_chain(segment) + self.calls_beyond(prompts);
        let (first, prompts) = regions.find_map(|(frozen, prompts)| {
            let first = segment::chain(frozen).find(|segment| calls_from(segment.value(), prompts) <= most);
            Some((first?, prompts))
        })?;
        let all = self.code.calls_waiting(self.active_words())
            + calls_from(self.stack.frozen.get(), self.runtime.prompts.get());
        Some((
            all - calls_from(first.value(), prompts),
            self.activations(first.words(), first.next(), prompts),
        ))
    }

    /// Those of the frames in `active`, then of the chain of segments `frozen`, and then outside `prompts`.
    fn activations<'v>(
        &'v self,
        active: &'v [Word],
        frozen: Value<'v>,
        prompts: Value<'v>,
    ) -> impl Iterator<Item = Activation<'v>> {
        let mut below = words_in_chain(frozen) + active.len() - 1;
        let top = (None, active[active.len() - 1], below);
        let frames = std::iter::once(active)
            .chain(
                regions(frozen, prompts)
                    .flat_map(|(frozen, _)| segment::chain(frozen))
                    .map(FrozenSegment::words),
            )
            .flat_map(move |words| {
                self.code.frames(words).map(move |frame| (frame, &words[frame.start..][..frame.size]))
            });
        let frames = frames.map(move |(frame, words)| {
            // Outside the innermost region, this matches no position in the history.
            below = below.wrapping_sub(frame.size);
            (Some((frame, words)), words[0], below)
        });
        let mut history = self.stack.earlier_tail_calls();
        std::iter::once(top).chain(frames).flat_map(move |(frame, first_word, below)| {
            let mut activations = SmallVec::<[_; 2]>::new();
            let mut latest = TailCall::of(first_word);
            let tail_call = |site, gap| self.activation(site, Link::TailCall { gap }, None);
            match frame.map(|(frame, _)| frame.state) {
                Some(Waiting::Native(resume)) => {
                    let state = &self.code.native_frames(resume).point(resume).state;
                    for part in state.newest.chain() {
                        let waiting = part.site().map(|site| self.activation(site, Link::Waiting, frame));
                        activations
                            .extend(waiting.map(|it| Activation { inlined: Some((state, part)), ..it }));
                        activations.extend(part.tail_call.map(|site| tail_call(site, false)));
                        if part.below.is_none() && part.tail_call.is_some() {
                            latest = TailCall::default();
                        }
                    }
                }
                state => {
                    let site = state.and_then(Waiting::site);
                    activations.extend(site.map(|site| self.activation(site, Link::Waiting, frame)));
                }
            }
            let calls = tail_calls(latest, self.stack.position(below), &mut history);
            activations.extend(calls.into_iter().map(|(site, gap)| tail_call(site, gap)));
            activations
        })
    }

    fn activation<'v>(
        &'v self,
        site: Address,
        link: Link,
        frame: Option<(Frame, &'v [Word])>,
    ) -> Activation<'v> {
        let (code, instruction) = self.code.at(site);
        Activation { code, instruction, link, frame, inlined: None }
    }

    /// The variables in scope at an activation that still have their values, outermost first.
    pub fn variables<'v>(&'v self, activation: &Activation<'v>) -> Vec<(Name, Value<'v>)> {
        let Some((frame, words)) = activation.frame else { return Vec::new() };
        let function = &activation.code.function;
        let register = |reg| {
            if let Some((state, part)) = activation.inlined {
                // SAFETY: the frame is in the state of its resume point.
                return unsafe { state.source(part, reg)?.read(&self.runtime, words.as_ptr()) };
            }
            let word = words.get(usize::from(reg)).filter(|_| frame.state.is_live(&self.code, reg))?;
            // SAFETY: a live register holds a value.
            Some(unsafe { Value::from_bits(*word) })
        };
        let locals = function
            .locals
            .iter()
            .filter(|local| local.instructions.contains(&(activation.instruction as u32)));
        let locals = locals.filter_map(|local| Some((&local.holding, register(local.register)?)));
        // Once the closure is dead, its register may hold anything.
        let is_own = |closure: &Closure| {
            self.code.clauses(closure.code()).any(|clause| Rc::ptr_eq(clause, activation.code))
        };
        let closure = register(CLOSURE).and_then(Value::as_closure).filter(is_own);
        let captured =
            function.procedure.captures.iter().zip(closure.into_iter().flat_map(|closure| closure.iter()));
        let named = locals.chain(captured).filter_map(|(holding, value)| {
            let value = if holding.boxed { value.as_boxed()?.get() } else { value };
            let variable = holding.variable.as_ref().filter(|variable| variable.span().is_users())?;
            (value != Value::ABSENT).then_some((variable, value))
        });
        // Of those that share a name, the one that is bound last hides the others.
        let mut named = Vec::from_iter(named);
        named.sort_by_key(|(variable, _)| std::cmp::Reverse(variable.span().bytes().start));
        let mut seen = hashbrown::HashSet::new();
        named.retain(|(variable, _)| seen.insert(variable.name()));
        named.into_iter().rev().map(|(variable, value)| (variable.name().clone(), value)).collect()
    }

    /// The user's procedure that occurs most among the newest frames.
    pub(super) fn recursing_procedure(&self) -> Option<Name> {
        let procedures = self.backtrace().take(200).map(|activation| &activation.code.function.procedure);
        let names: Vec<&Name> =
            procedures.filter(|it| !it.span.is_bundled()).filter_map(|it| it.name.as_ref()).collect();
        names
            .iter()
            .max_by_key(|&name| (names.iter().filter(|&other| other == name).count(), name))
            .map(|&name| name.clone())
    }
}

/// The frozen frames of each region, innermost first, with the prompts that it is within.
fn regions<'v>(frozen: Value<'v>, prompts: Value<'v>) -> impl Iterator<Item = (Value<'v>, Value<'v>)> {
    let outside = prompts::chain(prompts).map(|prompt| (prompt.outside(slot::FRAMES), prompt.outer()));
    std::iter::once((frozen, prompts)).chain(outside)
}

/// The tail calls made in the frame at `position`, newest first, each with whether earlier ones
/// are lost. A frame records if it has earlier ones, so those of a frame that stood at the same
/// position before it are never taken for its own.
fn tail_calls(
    latest: TailCall,
    position: u32,
    history: &mut impl Iterator<Item = (u32, TailCall)>,
) -> Vec<(Address, bool)> {
    let mut calls = Vec::new();
    let mut next = Some(latest).filter(|call| call.exists());
    while let Some(call) = next {
        next = call
            .has_earlier()
            .then(|| history.find(|entry| entry.0 == position))
            .flatten()
            .map(|entry| entry.1)
            .filter(|call| call.exists());
        calls.push((call.site(), call.has_earlier() && next.is_none()));
    }
    calls
}
