//! Returning to native frames whose callers are no longer on the machine stack.

use std::ops::Range;

use cranelift_codegen::ir::{Block, InstBuilder, Value};

use crate::runtime::jit::clif::Clif;
use crate::runtime::vm::native::{self, offsets, special};

/// The loop that passes the results of native functions to the frames below, for as long as those are native.
/// It keeps nothing in a register across a call, since resumed code restores nonsense to them.
pub struct Returning {
    /// Takes the results.
    pub returned: Block,
    /// Takes the value, and the newest frozen segment.
    pub thawing: Block,
}

impl Returning {
    pub fn new(clif: &mut Clif) -> Self {
        Returning { returned: clif.block_taking(2), thawing: clif.block_taking(2) }
    }

    /// `resume` is given the arguments of `context::resume`, and returns the results.
    /// Frames of `sizes` are thawed most quickly.
    /// Ends where the VM has been asked for help, and returns its `Next`.
    pub fn fill(
        self,
        clif: &mut Clif,
        sizes: Range<usize>,
        resume: impl Fn(&mut Clif, [Value; 4]) -> [Value; 2],
    ) -> Value {
        let (found, underflow, [ended, slowly]) =
            (clif.block_taking(3), clif.block(), [(); 2].map(|()| clif.cold_block()));
        let [value, fp] = clif.parameters(self.returned);
        clif.switch_to(self.returned);
        let point = clif.load_resume_point(fp);
        const { assert!(special::UNDERFLOW.0 == 0) };
        clif.ins().brif(point, found, &[value, fp, point].map(Into::into), underflow, &[]);

        clif.switch_to(underflow);
        clif.aside(ended, |clif| clif.jump(found, &[value, fp, point]));
        let frozen = clif.load_field(offsets::FROZEN);
        clif.need_segment(frozen, ended);
        clif.jump(self.thawing, &[value, frozen]);

        let [value, segment] = clif.parameters(self.thawing);
        let go_on = |clif: &mut Clif, [fp, point]: [Value; 2]| clif.jump(found, &[value, fp, point]);
        clif.switch_to(self.thawing);
        clif.thaw_sized(segment, sizes, go_on);
        let thawed = clif.thaw(segment);
        go_on(clif, thawed);

        let [value, fp, point] = clif.parameters(found);
        clif.switch_to(found);
        let [address, machine_frame] = clif.return_address(point, slowly);
        let results = resume(clif, [value, fp, address, machine_frame]);
        clif.jump(self.returned, &results);

        clif.switch_to(slowly);
        clif.store_field(fp, offsets::FRAME);
        clif.call_rust(native::return_slowly as *const (), 0, &[value])
    }
}
