//! When the profiler takes its samples, and what each of them weighs.
//!
//! A thread ticks for time, and the nursery pretends to be full for allocation. The interpreter looks for both
//! after each op. Native code is found where it is by a signal, and gives its callers when it next leaves.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::frame_state::InlinedFrame;
use super::op::{Address, special};
use super::places::Places;
use super::profile::{Cost, Profile};
use super::{Code, Flow, Vm, Word};
use crate::front::bytecode::Instr;
use crate::platform::clock::ThreadTime;
use crate::platform::timer::Ticker;
use crate::platform::whereabouts::{self, Watched};
use crate::runtime::heap::Heap;

/// Only the command can start a profile, and other builds are smaller without the profiler.
const IS_BUILT: bool = cfg!(feature = "cli");
/// The gap between samples of time is this part of the run so far, within `TICK`.
const TICKS_IN_TOTAL: u32 = 50;
const TICK: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(4));
/// The mean gap between samples of allocation is this part of all allocation so far, within `GAP_BYTES`.
const GAPS_IN_TOTAL: u64 = 128;
const GAP_BYTES: (u64, u64) = (256, 32 << 20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Running,
    Collecting,
    Compiling,
}

pub struct Sampler {
    profile: Profile,
    places: Places,
    has_ticked: Arc<AtomicBool>,
    _ticker: Ticker,
    activity: Activity,
    since: ThreadTime,
    /// Time spent running that no sample has taken yet.
    unclaimed: Duration,
    /// How much the program has allocated, as of the heap's count `counted`.
    allocated: u64,
    counted: u64,
    /// The points in `allocated` of the last sample and of the next.
    gap: std::ops::Range<u64>,
    /// Gaps vary, or they would fall in step with a loop.
    random: fastrand::Rng,
}

impl Sampler {
    /// Books what has been spent since the last call.
    fn settle(&mut self, heap: &Heap) {
        self.count_allocation(heap);
        let now = ThreadTime::now();
        *match self.activity {
            Activity::Running => &mut self.unclaimed,
            Activity::Collecting => &mut self.profile.collecting,
            Activity::Compiling => &mut self.profile.compiling,
        } += now.duration_since(std::mem::replace(&mut self.since, now));
    }

    fn count_allocation(&mut self, heap: &Heap) {
        let count = heap.statistics().bytes_allocated;
        let bytes = count - std::mem::replace(&mut self.counted, count);
        self.allocated += if self.activity == Activity::Running { bytes } else { 0 };
    }

    /// The weight of the sampling points that allocation has passed.
    fn take_bytes(&mut self) -> u64 {
        let start = self.gap.start;
        while self.gap.end <= self.allocated {
            let mean = (self.allocated / GAPS_IN_TOTAL).clamp(GAP_BYTES.0, GAP_BYTES.1);
            self.gap = self.gap.end..self.gap.end + self.random.u64(1..2 * mean);
        }
        self.gap.start - start
    }

    fn set_trap(&self, heap: &Heap) {
        heap.pretend_full_after(self.gap.end.saturating_sub(self.allocated) as usize);
    }
}

impl Code {
    /// The instruction that most likely ran just before `index`, or else that one.
    fn before(&self, index: usize) -> usize {
        let instructions = &self.function.instructions;
        let falls_through = |&earlier: &usize| {
            use Instr::{Jump, Loop, Return, TailCall};
            !matches!(instructions[earlier], Jump { .. } | Loop { .. } | Return { .. } | TailCall { .. })
        };
        let jumps_here = |&earlier: &usize| instructions[earlier].targets().any(|it| it as usize == index);
        index.checked_sub(1).filter(falls_through).or_else(|| (0..index).rfind(jumps_here)).unwrap_or(index)
    }

    /// Whether profiled native code has to tell `index` from what ran before: it starts a line, or control
    /// enters or leaves the procedure there.
    pub fn starts_stretch(&self, index: usize) -> bool {
        let (spans, instructions, before) =
            (&self.function.spans, &self.function.instructions, self.before(index));
        index == 0
            || matches!(
                instructions[index],
                Instr::Call { .. } | Instr::TailCall { .. } | Instr::Return { .. }
            )
            || matches!(instructions[before], Instr::Call { .. })
            || spans[before].line() != spans[index].line()
    }
}

impl Vm {
    /// Call this before anything has run.
    pub fn start_profile(&mut self) -> std::io::Result<()> {
        let has_ticked = Arc::<AtomicBool>::default();
        let (tick, interrupt) = (has_ticked.clone(), self.runtime.interrupt.clone());
        let thread = Watched::this_thread(Box::new(move || {
            tick.store(true, Relaxed);
            interrupt.leave_native();
        }))?;
        let ticker =
            Ticker::every(|elapsed| (elapsed / TICKS_IN_TOTAL).clamp(TICK.0, TICK.1), move || thread.find())?;
        self.sampler = Some(Box::new(RefCell::new(Sampler {
            profile: Profile::default(),
            places: Places::default(),
            has_ticked,
            _ticker: ticker,
            activity: Activity::Compiling,
            since: ThreadTime::now(),
            unclaimed: Duration::ZERO,
            allocated: 0,
            counted: 0,
            gap: 0..GAP_BYTES.0,
            random: fastrand::Rng::with_seed(0),
        })));
        Ok(())
    }

    pub fn finish_profile(&mut self) -> Option<Profile> {
        let mut sampler = self.sampler.take()?.into_inner();
        sampler.settle(&self.runtime);
        let bytes = sampler.allocated - sampler.gap.start;
        let rest = Cost { time: sampler.unclaimed, bytes, ..Cost::default() };
        *sampler.profile.stacks.entry(vec![None]).or_default() += rest;
        Some(sampler.profile)
    }

    pub fn is_profiled(&self) -> bool {
        IS_BUILT && self.sampler.is_some()
    }

    /// Says what a native function that ends at `end` stands for, from the start of each stretch.
    pub fn note_stretches(&mut self, stretches: &[(usize, Rc<InlinedFrame>)], end: usize) {
        if let Some(sampler) = &mut self.sampler {
            sampler.get_mut().places.add(&self.code, stretches, end);
        }
    }

    /// Does `work`, and books its time to `activity` if the run is being profiled.
    #[inline(always)]
    pub(super) fn busy_with<T>(&mut self, activity: Activity, work: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.is_profiled().then(|| self.switch_to(activity)).flatten();
        let result = work(self);
        earlier.map(|earlier| self.switch_to(earlier));
        result
    }

    #[cold]
    fn switch_to(&mut self, activity: Activity) -> Option<Activity> {
        let sampler = self.sampler.as_mut()?.get_mut();
        sampler.settle(&self.runtime);
        if activity == Activity::Running {
            sampler.has_ticked.store(false, Relaxed);
            whereabouts::take();
            sampler.set_trap(&self.runtime);
        }
        Some(std::mem::replace(&mut sampler.activity, activity))
    }

    #[inline(always)]
    pub(super) fn may_need_sample(&self) -> bool {
        IS_BUILT
            && self
                .sampler
                .as_ref()
                .is_some_and(|it| it.borrow().has_ticked.load(Relaxed) || self.runtime.wants_collection())
    }

    /// Samples the instruction that led to `pc`.
    ///
    /// # Safety
    /// The frame must be ready for the one at `pc`.
    #[cold]
    pub(super) unsafe fn sample_behind(&self) {
        let pc = self.pc.get();
        if self.may_need_sample() && pc.0 >= special::END.0 {
            let (code, index) = self.code.at(pc);
            // SAFETY: both instructions are of the frame's code.
            unsafe { self.sample_at(self.fp.get(), code.address(code.before(index)), false) };
        }
    }

    /// Samples where native code has just left.
    ///
    /// # Safety
    /// The machine must be ready for `flow`.
    pub(super) unsafe fn sample_exit(&self, flow: &Flow) {
        match flow {
            _ if !self.may_need_sample() => {}
            // SAFETY: the caller vouches for the frame.
            Flow::Run => unsafe { self.sample_at(self.fp.get(), self.pc.get(), true) },
            _ => self.sample_callers(true),
        }
    }

    /// Samples the instruction at `pc` in the frame at `fp`, and leaves the machine as it was.
    ///
    /// # Safety
    /// That must be the newest frame, and one of that instruction's code.
    #[cold]
    pub(super) unsafe fn sample_at(&self, fp: *mut Word, pc: Address, is_native: bool) {
        let running = (self.fp.replace(fp), self.pc.replace(pc));
        // SAFETY: the profile reads places, and no registers.
        unsafe { self.suspend(special::RETRY) };
        self.sample_callers(is_native);
        self.fp.set(running.0);
        self.pc.set(running.1);
    }

    /// Samples the frames below the one at `fp`.
    fn sample_callers(&self, is_native: bool) {
        let Some(mut sampler) = self.sampler.as_ref().map(|it| it.borrow_mut()) else { return };
        let has_ticked = sampler.has_ticked.load(Relaxed);
        sampler.count_allocation(&self.runtime);
        if has_ticked {
            sampler.settle(&self.runtime);
            let (time, found) =
                (std::mem::take(&mut sampler.unclaimed), sampler.places.at(&whereabouts::take()));
            let native = if is_native || !found.is_empty() { time } else { Duration::ZERO };
            sampler.profile.add(self, Cost { time, native, bytes: 0 }, &found);
            // The profiler's own time is nobody's.
            sampler.since = ThreadTime::now();
            sampler.has_ticked.store(false, Relaxed);
        }
        let bytes = sampler.take_bytes();
        if bytes > 0 {
            sampler.profile.add(self, Cost { bytes, ..Cost::default() }, &[]);
            sampler.set_trap(&self.runtime);
        }
    }
}
