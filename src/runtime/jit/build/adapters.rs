//! Adapters: what native code calls in place of a primitive, of `apply`, or of a procedure whose
//! arguments need arranging.

use std::rc::Rc;

use super::{Builder, Request};
use crate::front::bytecode::{CLOSURE, Reg};
use crate::runtime::jit::ir::*;
use crate::runtime::vm::Control;
use crate::runtime::vm::native::ENTRY_POINTS;

impl Builder<'_> {
    /// Builds the function for a call of a closure of `code` with `argc` arguments.
    pub fn build_adapter(&mut self, code: u32, argc: usize) {
        // It serves every caller and is never compiled again, so each guess needs a way on if it fails.
        self.feedback.has_deoptimised = true;
        let operands =
            Vec::from_iter((CLOSURE..=CLOSURE + argc as Reg).map(|reg| self.emit(Op::Argument(reg), &[])));
        let call =
            Call { callee: Callee::Code(code), ..Call::new(self.site, Rc::new(Scope { code, outer: None })) };
        let request = Request { call, operands, waiting: Frames::default() };
        self.checkpoint(&request.calling());
        if code == Control::Apply as u32 && argc >= 2 {
            return self.spread(request);
        }
        let ways = self.call(request);
        self.return_from(&ways);
    }

    /// `apply`, with a way of its own for each short length of the list.
    fn spread(&mut self, request: Request) {
        let mut operands = request.operands[1..].to_vec();
        let otherwise = self.graph.block(0.1);
        while let Some(list) = operands.pop().filter(|_| operands.len() <= ENTRY_POINTS) {
            let [Some(ended), Some(longer)] = self.branch(Test::Is(Kinds::NULL.into()), &[list], 0.3) else {
                break;
            };
            self.switch_to(ended);
            let ways = self.call_out(request.passed_on(operands.clone()));
            self.return_from(&ways);
            self.switch_to(longer);
            self.alternative = Some(otherwise);
            operands.extend([self.pair_field(list, Place::Car), self.emit(Op::Load(Place::Cdr), &[list])]);
        }
        self.graph.end(self.block, End::Jump(otherwise), &[]);
        self.switch_to(otherwise);
        let call = Call { callee: Callee::General, ..request.call.clone() };
        let ways = self.call_out(Request { call, ..request });
        self.return_from(&ways);
    }
}
