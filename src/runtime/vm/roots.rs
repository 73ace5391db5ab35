//! Shows the machine to the collector: its frames, its registers and its code.

use super::code::CodeTable;
use super::continuation::control_frame;
use super::frames::{Frame, Waiting};
use super::op::{Address, special};
use super::segment::frames_of;
use super::stack::{Stack, TailCall};
use super::tiering::Tier;
use super::{Register, Runtime, Vm, Word};
use crate::front::bytecode::Reg;
use crate::runtime::heap::{Mutator, Segment, TooLarge, Tracer, Value};

const DEAD: Word = Value::FALSE.bits();

#[inline(always)]
fn clear(words: &mut [Word], mut mask: u32) {
    while mask != 0 {
        words[mask.trailing_zeros() as usize] = DEAD;
        mask &= mask - 1;
    }
}

impl CodeTable {
    /// Overwrites the dead registers of a frame, after which all its words are values. Returns which they are,
    /// if that is known for all frames at its resume point.
    #[inline(always)]
    fn clear_dead(&mut self, words: &mut [Word], frame: Frame) -> Option<u32> {
        let words = &mut words[frame.start..][..frame.size];
        let live = match frame.state {
            Waiting::Call(site) | Waiting::Native(site) => self.sites[site.index()].live,
            Waiting::Control => 1 | 1 << control_frame::MARKS,
            Waiting::Suspended(_) => 0,
        };
        if live == 0 {
            self.clear_dead_slowly(words, frame.state);
            return None;
        }
        let dead = !live & ((1 << frame.size) - 1);
        clear(words, dead);
        Some(dead)
    }

    #[inline(never)]
    fn clear_dead_slowly(&mut self, words: &mut [Word], state: Waiting) {
        let registers = 1..words.len() - usize::from(matches!(state, Waiting::Suspended(_)));
        let is_live = |reg: &usize| state.is_live(self, *reg as Reg);
        for reg in registers.clone().filter(|reg| !is_live(reg)) {
            words[reg] = DEAD;
        }
        if let Waiting::Call(site) | Waiting::Native(site) = state
            && words.len() < u32::BITS as usize
        {
            self.sites[site.index()].live = registers.filter(is_live).fold(1, |mask, reg| mask | 1 << reg);
        }
    }

    fn visit_site(&self, site: Address, tracer: &mut Tracer) {
        if site.0 >= special::END.0 {
            tracer.visit_code(self.sites[site.index()].code);
        }
    }

    /// Makes every one of `words` a value. In a full collection, it also keeps alive the code that the
    /// frames wait in.
    fn tidy(&mut self, words: &mut [Word], tracer: &mut Tracer) {
        let mut above = words.len() - 1;
        loop {
            if tracer.is_full() {
                self.visit_site(TailCall::of(words[above]).site(), tracer);
            }
            let Some(frame) = self.frame_below(words, above) else { return };
            let (first_word, dead) = (words[above], self.clear_dead(words, frame));
            match frame.state {
                _ if !tracer.is_full() => {}
                Waiting::Call(site) | Waiting::Suspended(site) => self.visit_site(site, tracer),
                Waiting::Native(resume) => self.native_frames(resume).trace(tracer),
                Waiting::Control => {}
            }
            above = frame.start;
            // The frames of a recursion are alike.
            while let Some(dead) = dead.filter(|_| words[above] == first_word) {
                above -= frame.size;
                clear(&mut words[above..], dead);
            }
        }
    }
}

/// The parts of the machine that the collector asks about.
struct Machine<'a> {
    code: &'a mut CodeTable,
    tier: &'a mut Tier,
    stack: &'a Stack,
    words: &'a mut [Word],
    registers: [&'a Register; 4],
}

// SAFETY: outside the heap and its roots, the machine holds values only in its frames, its registers and
// the constants of its code.
unsafe impl Mutator for Machine<'_> {
    fn trace(&mut self, tracer: &mut Tracer) {
        self.code.tidy(self.words, tracer);
        let registers = self.registers.map(|register| register.0.as_ptr());
        for slot in self.words.iter_mut().map(std::ptr::from_mut).chain(registers) {
            // SAFETY: with the dead registers cleared, each of these holds a value.
            unsafe { tracer.visit(slot) };
        }
        if tracer.is_full() {
            for (_, call) in self.stack.earlier_tail_calls() {
                self.code.visit_site(call.site(), tracer);
            }
        }
    }

    fn trace_code(&mut self, code: u32, tracer: &mut Tracer) {
        let Some(code) = self.code.get(code).filter(|code| !code.unit.traced.replace(true)) else { return };
        for constant in &code.unit.constants {
            // SAFETY: these are the unit's weak roots, and `traced` lets this happen once.
            unsafe { tracer.visit_weak(constant) };
        }
        for frames in code.unit.codes.iter().flat_map(|&id| self.tier.native_frames_of(id)) {
            frames.trace(tracer);
        }
    }

    unsafe fn trace_segment(&mut self, segment: Segment<'_>, tracer: &mut Tracer) {
        // SAFETY: nothing else refers into a segment that the collector is about to scan.
        self.code.tidy(unsafe { &mut *frames_of(segment) }, tracer);
    }

    fn sweep(&mut self) -> usize {
        let bytecode = self.code.sweep();
        bytecode + self.tier.sweep(self.code)
    }
}

impl Vm {
    /// Collects garbage.
    ///
    /// # Safety
    /// The frame at `fp` must hold nothing but its resume point.
    pub(super) unsafe fn collect(&mut self) -> Result<(), TooLarge> {
        // SAFETY: the caller vouches for the frame, and `&mut self` rules out other borrows of the buffer.
        let words = unsafe {
            if !self.stack.captured.get().is_null() {
                self.freeze();
            }
            std::slice::from_raw_parts_mut(self.stack.base, self.active_words().len())
        };
        let Runtime { heap, marks, winders, prompts, .. } = &mut self.runtime;
        let registers = [&self.stack.frozen, &*marks, &*winders, &*prompts];
        heap.collect(&mut Machine {
            code: &mut self.code,
            tier: &mut self.tier,
            stack: &self.stack,
            words,
            registers,
        })
    }
}
