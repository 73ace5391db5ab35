//! When code becomes native, and when it stops being so.
//!
//! Each poll is a sample of where the interpreter is. A place is compiled once interpreting from
//! there has cost about as much as compiling would, so short programs never pay for the compiler.
//! A place where the run spends little goes on in the interpreter while another thread compiles it, until it
//! has a little more heat. So when its code is first used does not depend on how fast that thread is.
//! Native code is dropped when a cell that it assumed changes, or when its guesses keep failing.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::code::{Code, CodeTable};
use super::entry_points::{ENTRY_POINTS, EntryPoints};
use super::native::{Cause, Compiled, Compiler, CompilerFactory, Fate, Listing, NativeFrames, next};
use super::op::{Address, special};
use super::poll::PERIOD;
use super::sample::Activity;
use super::{Flow, Vm};
use crate::front::bytecode::Instr;

/// Heat is in units of one switch between the tiers.
const SAMPLE_HEAT: u32 = 128;
/// Native code leaves to call a procedure that has none, or for a loop around its own.
const UNWINDING_HEAT: u32 = 4;
const HEAT_TO_COMPILE: u32 = 16 * SAMPLE_HEAT;
const HEAT_PER_INSTRUCTION: u32 = SAMPLE_HEAT;
/// Starting the compiler costs about as much as interpreting for this many samples.
const SAMPLES_TO_START: u32 = 400;
/// Prime, so that each place that is returned to gets its share.
const RETURNS_PER_HEAT: u32 = 3;
/// A place is lukewarm if the run went on for more than this many times its own samples while it got hot.
const LUKEWARM_SHARE: u32 = 4;
/// About how many samples the interpreter would take while native code fills the nursery.
const SAMPLES_PER_COLLECTION: u32 = 40;
/// Another thread costs more than it saves until this many instructions have been compiled.
const INSTRUCTIONS_TO_SHARE: usize = 2500;
const CALLS_TO_ADAPT: u32 = 4096;
/// After this many, native code from one place leaves no branch out.
const RECOMPILATIONS_WITH_PRUNING: u8 = 3;
const FAILURES_TO_RECOMPILE: usize = 200;
const FAILURES_PER_INSTRUCTION: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eagerness {
    Never,
    WhenHot,
    /// Compiles everything that runs, to test the native tier.
    Always,
}

struct Version {
    start: Address,
    compiled: Compiled,
    failures: usize,
}

pub struct Tier {
    eagerness: Eagerness,
    factory: Option<CompilerFactory>,
    compiler: Option<Box<dyn Compiler>>,
    /// See `Compiler::runner`.
    pub(super) runner: usize,
    pub(super) entry_points: EntryPoints,
    /// Native code has just left, to make a call.
    pub(super) has_unwound: Cell<bool>,
    samples: u32,
    returns: u32,
    /// How many have been compiled in all.
    instructions: usize,
    /// For each place that is half way to being hot, when it got there: see `Vm::clock`.
    warming: HashMap<Address, u32>,
    /// The native code that starts at instructions.
    starts: HashMap<Address, usize>,
    /// By code id.
    versions: HashMap<u32, Vec<Version>>,
}

impl Tier {
    pub fn new(factory: Option<CompilerFactory>) -> Self {
        let eagerness = if factory.is_some() { Eagerness::WhenHot } else { Eagerness::Never };
        Tier {
            eagerness,
            factory,
            compiler: None,
            runner: 0,
            entry_points: EntryPoints::default(),
            has_unwound: Cell::new(false),
            samples: 0,
            returns: 0,
            instructions: 0,
            warming: HashMap::new(),
            starts: HashMap::new(),
            versions: HashMap::new(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.eagerness != Eagerness::Never
    }

    pub fn native_frames_of(&self, code: u32) -> impl Iterator<Item = &Rc<NativeFrames>> {
        self.versions.get(&code).into_iter().flatten().flat_map(|version| &version.compiled.frames)
    }

    /// Frees the native code of codes that have gone, and returns the size of the rest.
    pub fn sweep(&mut self, table: &CodeTable) -> usize {
        for (_, versions) in self.versions.extract_if(|&code, _| table.get(code).is_none()) {
            for version in versions {
                version.stop_assuming();
                self.starts.remove(&version.start);
            }
        }
        self.warming.retain(|start, _| table.get(table.sites[start.index()].code).is_some());
        self.entry_points.sweep(|code| code as usize >= table.primitives.len() && table.get(code).is_none());
        self.versions.values().flatten().map(|version| version.compiled.bytes).sum()
    }
}

fn heat_to_compile(code: &Code) -> u32 {
    (code.function.instructions.len() as u32)
        .saturating_mul(HEAT_PER_INSTRUCTION)
        .saturating_add(HEAT_TO_COMPILE)
}

impl Version {
    fn stop_assuming(&self) {
        self.compiled
            .assumed
            .iter()
            .for_each(|cell| cell.assumers.borrow_mut().retain(|&start| start != self.start));
    }
}

impl Vm {
    /// Call this before anything has run.
    pub fn set_eagerness(&mut self, eagerness: Eagerness) {
        self.tier.eagerness = if self.tier.factory.is_some() { eagerness } else { Eagerness::Never };
    }

    /// What the native tier makes of a call of `code`, with what it knows now.
    pub fn native_listing(&mut self, code: &Rc<Code>, listing: Listing) -> Option<String> {
        self.link(code);
        self.with_compiler(|compiler, vm| compiler.disassemble(vm, code, listing))
    }

    fn with_compiler<T>(&mut self, work: impl FnOnce(&mut dyn Compiler, &mut Vm) -> Option<T>) -> Option<T> {
        let Some(mut compiler) = self.tier.compiler.take().or_else(|| self.tier.factory?(self)) else {
            self.tier.eagerness = Eagerness::Never;
            return None;
        };
        if std::mem::replace(&mut self.tier.runner, compiler.runner()) == 0 {
            self.tier.entry_points = EntryPoints::new(compiler.general_calls());
        }
        // Cranelift recurses a little, and this may be a small thread's stack.
        let result = self.busy_with(Activity::Compiling, |vm| {
            crate::platform::stack::grow(1 << 20, 4 << 20, || work(&mut *compiler, vm))
        });
        self.tier.compiler = Some(compiler);
        result
    }

    /// Starts a code whose arguments are in place.
    ///
    /// # Safety
    /// They must be.
    pub(super) unsafe fn enter(&mut self, id: u32) -> Flow {
        let heat = if self.tier.has_unwound.take() { UNWINDING_HEAT } else { 1 };
        let mut native = self.code.entries[id as usize].native;
        if native == 0 {
            let code = self.code.get(id).expect("a closure keeps its code alive").clone();
            self.link(&code);
            self.warm(code.header, heat);
            native = self.compile_if_hot(code.header);
        }
        if native != 0 && self.prepare_native() {
            // SAFETY: it was compiled for a call.
            return unsafe { self.run_native(native + next::AFRESH) };
        }
        self.pc.set(self.code.get(id).expect("a closure keeps its code alive").address(0));
        Flow::Run
    }

    /// Goes on at the head of a loop or after a call.
    ///
    /// # Safety
    /// The frame must be ready for the instruction at `pc`.
    pub(super) unsafe fn resume(&mut self) -> Flow {
        let pc = self.pc.get();
        let mut native = self.native_from(pc);
        if native == 0 && pc.0 >= special::END.0 {
            // Compiling the procedure or the loop is enough, unless a continuation keeps coming back here.
            self.tier.returns = self.tier.returns.wrapping_add(1);
            self.warm(pc, u32::from(self.tier.returns.is_multiple_of(RETURNS_PER_HEAT)));
            native = self.compile_if_hot(pc);
        }
        // SAFETY: it was compiled for this instruction.
        if native != 0 && self.prepare_native() {
            unsafe { self.run_native(native + next::AFRESH) }
        } else {
            Flow::Run
        }
    }

    /// The native code that starts at an instruction, or zero.
    #[inline(always)]
    pub(super) fn native_from(&self, start: Address) -> usize {
        if self.code.sites[start.index()].is_hot {
            self.tier.starts.get(&start).copied().unwrap_or(0)
        } else {
            0
        }
    }

    fn version(&mut self, start: Address) -> Option<&mut Version> {
        let versions = self.tier.versions.get_mut(&self.code.sites[start.index()].code)?;
        versions.iter_mut().find(|version| version.start == start)
    }

    /// Notes where a poll found the interpreter, which has `spent` so much fuel since the last. Native code
    /// leaves for each collection, and then that is next to none.
    pub(super) fn sample(&mut self, spent: i32) {
        if self.tier.eagerness == Eagerness::Never || self.pacing.counts.get() {
            return;
        }
        let heat = match self.runtime.is_stressed() {
            true => SAMPLE_HEAT,
            false => (SAMPLE_HEAT * spent as u32).div_ceil(PERIOD as u32),
        };
        self.tier.samples = self.tier.samples.saturating_add(u32::from(heat > SAMPLE_HEAT / 2));
        let (code, index) = self.code.at(self.pc.get());
        let code = code.clone();
        self.warm(code.header, heat);
        // A loop heats more slowly than its procedure, since compiling that may be enough.
        if let Instr::Loop { target } = code.function.instructions[index] {
            self.warm(code.address(target as usize), heat / 2);
        }
    }

    /// The native code of a loop has left for the loop at `head`, which is around it.
    pub(super) fn note_outer_loop(&mut self, head: Address) {
        self.warm(head, UNWINDING_HEAT);
    }

    /// Native code is calling `id` the general way. This frees no code, so it may be running.
    #[inline]
    pub(super) fn note_general_call(&mut self, id: u32, argc: usize) {
        let entry = &mut self.code.entries[id as usize];
        entry.general_calls = entry.general_calls.wrapping_add(1);
        let is_due =
            entry.general_calls.is_multiple_of(CALLS_TO_ADAPT) || self.tier.eagerness == Eagerness::Always;
        if is_due
            && entry.argc as usize != argc
            && argc < ENTRY_POINTS
            && self.tier.entry_points.get(id, argc).is_none()
        {
            self.adapt(id, argc);
        }
    }

    #[cold]
    fn adapt(&mut self, id: u32, argc: usize) {
        if let Some(adapter) = self.with_compiler(|compiler, vm| compiler.adapt(vm, id, argc)) {
            self.tier.entry_points.set_adapter(id, argc, adapter);
        }
    }

    fn warm(&mut self, start: Address, heat: u32) {
        let site = &mut self.code.sites[start.index()];
        if site.is_hot || site.is_refused || self.tier.eagerness == Eagerness::Never {
            return;
        }
        let earlier = site.heat;
        site.heat = earlier.saturating_add(heat);
        self.tier.samples = self.tier.samples.saturating_add(site.heat / SAMPLE_HEAT - earlier / SAMPLE_HEAT);
        let (heat, id) = (site.heat, site.code);
        // A form that `eval` got as data runs once, and a loop through `eval` makes no end of them.
        let runs_once = |code: &Rc<Code>| {
            code.function.procedure.source.is_none() && code.function.procedure.span.file().is_none()
        };
        let always = self.tier.eagerness == Eagerness::Always && !self.code.get(id).is_some_and(runs_once);
        if always {
            return self.set_hot(start, true);
        } else if heat < HEAT_TO_COMPILE / 2 || self.tier.samples < SAMPLES_TO_START {
            return;
        }
        let (enough, now) = (self.code.get(id).map_or(0, |code| heat_to_compile(code)), self.clock());
        if heat >= enough {
            let since = self.tier.warming.remove(&start).unwrap_or(now);
            self.code.sites[start.index()].is_lukewarm = now.wrapping_sub(since) / LUKEWARM_SHARE
                > enough / 2 / SAMPLE_HEAT
                || self.version(start).is_some();
            self.set_hot(start, true);
        } else if heat >= enough / 2 && earlier < enough / 2 {
            self.tier.warming.insert(start, now);
        }
    }

    /// How long the run has gone on, in samples. It is the same on every run, as no real clock is.
    fn clock(&self) -> u32 {
        let collections = self.runtime.statistics().collections as u32;
        self.tier.samples.wrapping_add(collections.wrapping_mul(SAMPLES_PER_COLLECTION))
    }

    /// Routes the interpreter through `enter` or `resume` at a hot place, and past them otherwise.
    fn set_hot(&mut self, start: Address, is_hot: bool) {
        let site = &mut self.code.sites[start.index()];
        (site.is_hot, site.heat) = (is_hot, 0);
        let id = site.code;
        let Some(code) = self.code.get(id).cloned() else { return };
        if start == code.header {
            self.code.entries[id as usize].pc = if is_hot { start } else { code.address(0) };
            return;
        }
        for (index, instr) in code.function.instructions.iter().enumerate() {
            if matches!(*instr, Instr::Loop { target } if code.address(target as usize) == start) {
                self.reselect(&code, index);
            }
        }
    }

    /// Returns the native code, or zero.
    fn compile_if_hot(&mut self, start: Address) -> usize {
        let site = self.code.sites[start.index()];
        let Some(code) = self
            .code
            .get(site.code)
            .filter(|_| site.is_hot && !self.pacing.counts.get() && !self.code.diverts)
            .cloned()
        else {
            return 0;
        };
        let index = (start != code.header).then(|| code.instruction_at(start));
        let is_shared = site.is_lukewarm
            && !self.is_profiled()
            && (self.tier.instructions >= INSTRUCTIONS_TO_SHARE || self.runtime.is_stressed());
        let begun = self.take_version(start);
        let compiled = self.with_compiler(|compiler, vm| match begun {
            Some(version) => compiler.finish(vm, version.compiled),
            None if is_shared => compiler.begin(vm, &code, index),
            None => compiler.compile(vm, &code, index),
        });
        let Some(compiled) = compiled else {
            self.set_hot(start, false);
            self.code.sites[start.index()].is_refused = true;
            return 0;
        };
        if compiled.unfinished.is_some() {
            self.set_hot(start, false);
            self.code.sites[start.index()].heat =
                heat_to_compile(&code) - heat_to_compile(&code) / (2 * LUKEWARM_SHARE);
        } else {
            compiled.frames.iter().for_each(|frames| self.code.note_unrecorded_tail_calls(&frames.codes));
            self.tier.instructions += compiled.instructions;
            // What made its procedure hot was the loop, which now has code of its own.
            if index.is_some()
                && self.tier.eagerness == Eagerness::WhenHot
                && self.version(code.header).is_none()
            {
                self.set_hot(code.header, false);
            }
        }
        let native = compiled.entry;
        self.runtime.count_outside(compiled.bytes);
        compiled.assumed.iter().for_each(|cell| cell.assumers.borrow_mut().push(start));
        self.tier.versions.entry(code.id).or_default().push(Version { start, compiled, failures: 0 });
        self.install(&code, start, native);
        native
    }

    fn install(&mut self, code: &Code, start: Address, native: usize) {
        if start == code.header {
            self.code.entries[code.id as usize].native = native;
            code.set_native(native);
            if code.function.arity.is_fixed() {
                let entry_point = Some(native).filter(|&native| native != 0);
                self.tier.entry_points.set(code.id, code.function.arity.required, entry_point);
            }
        } else if native == 0 {
            self.tier.starts.remove(&start);
        } else {
            self.tier.starts.insert(start, native);
        }
    }

    fn take_version(&mut self, start: Address) -> Option<Version> {
        let code = self.code.get(self.code.sites[start.index()].code)?.clone();
        let version =
            self.tier.versions.get_mut(&code.id)?.extract_if(.., |version| version.start == start).next()?;
        version.stop_assuming();
        for frames in &version.compiled.frames {
            self.code.retire(frames);
        }
        self.install(&code, start, 0);
        Some(version)
    }

    /// No native code is running when this is called: anything that leads here has unwound it.
    pub(super) fn discard_native(&mut self, start: Address) {
        if self.take_version(start).is_some() {
            self.set_hot(start, false);
        }
    }

    pub(super) fn discard_all_native(&mut self) {
        let starts = Vec::from_iter(self.tier.versions.values().flatten().map(|version| version.start));
        starts.into_iter().for_each(|start| self.discard_native(start));
    }

    /// Whether native code from `start` may leave out the branches that have not been taken.
    pub fn may_prune(&self, start: Address) -> bool {
        self.code.sites[start.index()].recompilations < RECOMPILATIONS_WITH_PRUNING
    }

    /// Whether so little of the run is spent from `start` that its native code is not worth much inlining.
    pub fn is_lukewarm(&self, start: Address) -> bool {
        self.code.sites[start.index()].is_lukewarm
    }

    /// The lukewarm code from `start` has run for long enough to be compiled again in full.
    pub(super) fn promote(&mut self, start: Address) {
        self.take_version(start);
        self.code.sites[start.index()].is_lukewarm = false;
    }

    /// What mostly happens to the continuations that closures of `code` are given.
    pub fn fate_of_continuations(&self, code: u32) -> Fate {
        match self.code.get(code).map(|code| code.continuations_copied.get()).unwrap_or_default() {
            // Nothing has been counted, and all ways need testing.
            _ if self.tier.eagerness == Eagerness::Always => {
                [Fate::Dropped, Fate::Switched, Fate::MayBeKept][code as usize % 3]
            }
            [_, 1..=i8::MAX] => Fate::Switched,
            [1..=i8::MAX, _] => Fate::MayBeKept,
            _ => Fate::Dropped,
        }
    }

    /// Whether native code from `start` has to allow for floats that need allocating.
    pub fn has_wide_floats(&self, start: Address) -> bool {
        self.code.sites[start.index()].has_wide_floats
    }

    /// Once failures have cost as much as compiling again would, does that with fewer guesses.
    pub(super) fn note_failed_guess(&mut self, start: Address) {
        let eagerness = self.tier.eagerness;
        let Some(version) = self.version(start) else { return };
        version.failures += 1;
        let patience = match eagerness {
            Eagerness::Always => 2,
            _ => FAILURES_TO_RECOMPILE + FAILURES_PER_INSTRUCTION * version.compiled.instructions,
        };
        let Some(version) = (version.failures >= patience).then(|| self.take_version(start)).flatten() else {
            return;
        };
        let recompilations = &mut self.code.sites[start.index()].recompilations;
        *recompilations = recompilations.saturating_add(1);
        for exit in version.compiled.exits.iter().filter(|exit| exit.count.get() as usize > patience / 16) {
            self.code.sites[start.index()].has_wide_floats |= exit.cause == Cause::WideFloat;
            // If the interpreter has learnt something there since, that may be cure enough.
            let is_uncured = exit.cause == Cause::Guess && self.feedback(exit.site).seen == exit.seen;
            self.code.sites[exit.site.index()].has_deoptimised |= is_uncured;
        }
    }
}
