//! Reading the stack as frames.
//!
//! A frame's first word holds its resume point in the low half and its latest tail call in the high
//! half. The resume point says how large the frame below is, and which of its registers are live.

use super::code::{Code, CodeTable};
use super::continuation::control_frame;
use super::op::{Address, Landing, special};
use super::{Flow, Vm, Word};
use crate::front::bytecode::Reg;

#[inline(always)]
pub fn resume_point(first_word: Word) -> Address {
    Address(first_word as u32)
}

#[inline(always)]
pub fn resume_word(resume: Address) -> Word {
    first_word(resume, Address(0))
}

/// An address is a multiple of eight, so this looks like a fixnum to the collector.
#[inline(always)]
pub fn first_word(resume: Address, tail_call: Address) -> Word {
    u64::from(tail_call.0) << 32 | u64::from(resume.0)
}

/// `word` with another resume point. It keeps its tail call.
#[inline(always)]
pub fn returning_to(resume: Address, word: Word) -> Word {
    first_word(resume, Address((word >> 32) as u32))
}

/// A frame that waits for the one above it.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The index of its first word.
    pub start: usize,
    pub size: usize,
    pub state: Waiting,
}

#[derive(Clone, Copy)]
pub enum Waiting {
    /// For the call at this address to return.
    Call(Address),
    /// To start or finish the instruction at this address. Its last word is the address.
    Suspended(Address),
    /// For a call that native code made, with this resume point: see `native_frames`.
    Native(Address),
    /// To restore earlier marks: see `continuation`.
    Control,
}

impl Waiting {
    /// The instruction, for one of the interpreter's frames.
    pub fn site(self) -> Option<Address> {
        match self {
            Waiting::Call(site) | Waiting::Suspended(site) => Some(site),
            Waiting::Native(_) | Waiting::Control => None,
        }
    }

    /// How many calls wait in the frame.
    pub fn calls(self, table: &CodeTable) -> usize {
        match self {
            Waiting::Native(resume) => table
                .native_frames(resume)
                .point(resume)
                .state
                .newest
                .chain()
                .filter_map(|it| it.site())
                .count(),
            _ => usize::from(self.site().is_some()),
        }
    }

    /// Whether the frame's code may still use `reg`.
    pub fn is_live(self, table: &CodeTable, reg: Reg) -> bool {
        if let Waiting::Native(resume) = self {
            return table.native_frames(resume).point(resume).dead.binary_search(&reg).is_err();
        }
        let Some((code, index)) = self.site().map(|site| table.at(site)) else {
            return usize::from(reg) == control_frame::MARKS;
        };
        match self {
            Waiting::Call(site) => reg != table.landing(site).dst && code.liveness().is_live(index + 1, reg),
            _ => code.liveness().is_live(index, reg),
        }
    }
}

fn suspended_size(code: &Code) -> usize {
    usize::from(code.function.frame_size) + 1
}

impl CodeTable {
    /// `resume` must be a resume point, or the answer is nonsense.
    #[inline(always)]
    pub fn landing(&self, resume: Address) -> Landing {
        self.sites[resume.index()].landing
    }

    /// The frame below the one that starts at `above`, unless that is the first in `words`.
    #[inline(always)]
    pub fn frame_below(&self, words: &[Word], above: usize) -> Option<Frame> {
        let (size, state) = match resume_point(words[above]) {
            site if site.0 >= special::END.0 => match self.sites[site.index()].native_size {
                0 => (self.landing(site).base.into(), Waiting::Call(site)),
                size => (size.into(), Waiting::Native(site)),
            },
            special::UNDERFLOW => return None,
            special::POP_CONTROL => (control_frame::WORDS, Waiting::Control),
            _ => {
                let site = resume_point(words[above - 1]);
                (suspended_size(self.at(site).0), Waiting::Suspended(site))
            }
        };
        Some(Frame { start: above - size, size, state })
    }

    /// The waiting frames in `words`, newest first. The last word is the newest resume point.
    pub fn frames<'a>(&'a self, words: &'a [Word]) -> impl Iterator<Item = Frame> + 'a {
        std::iter::successors(self.frame_below(words, words.len() - 1), |frame| {
            self.frame_below(words, frame.start)
        })
    }
}

impl Vm {
    /// Starts a frame `base` words above the current one.
    ///
    /// # Safety
    /// The words below it must be a frame that waits as `resume` says.
    #[inline(always)]
    pub(super) unsafe fn push_frame(&self, base: usize, resume: Address) {
        self.fp.update(|fp| fp.wrapping_add(base));
        // SAFETY: the stack has room for any frame above `fp`.
        unsafe { *self.fp.get() = resume_word(resume) };
    }

    /// Leaves the running frame waiting before the instruction at `pc`, under a new frame that
    /// returns to `resume`.
    ///
    /// # Safety
    /// The frame must be ready for that instruction.
    pub(super) unsafe fn suspend(&self, resume: Address) {
        let size = suspended_size(self.code.at(self.pc.get()).0);
        // SAFETY: the last word is above all the registers.
        unsafe {
            *self.fp.get().add(size - 1) = resume_word(self.pc.get());
            self.push_frame(size, resume);
        }
    }

    /// Undoes `suspend`.
    ///
    /// # Safety
    /// The frame below the one at `fp` must be a suspended one.
    pub(super) unsafe fn retry(&self) -> Flow {
        // SAFETY: `suspend` put the address in the word below this frame.
        self.pc.set(resume_point(unsafe { *self.fp.get().sub(1) }));
        self.fp.update(|fp| fp.wrapping_sub(suspended_size(self.code.at(self.pc.get()).0)));
        Flow::Run
    }
}
