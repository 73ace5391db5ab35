//! `call/cc`, marks and `apply` in line. `vm::continuation` has the mechanism.
//!
//! While the procedure that one of them calls is inlined, its control frame is only in the frame states.
//! If nothing does more with a continuation than call it there, that is a jump and no object is made.

use std::rc::Rc;

use super::{Builder, Request, Way};
use crate::front::bytecode::Reg;
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::Kind;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::control_frame::{CONTINUATION, MARKS};
use crate::runtime::vm::native::{Cause, ESCAPE_ONLY, Fate, ON_STACK, Stage, slot};
use crate::runtime::vm::{Address, Control, MarkKey, Parameter};

const IS_CONTROL: &str = "the VM does it";

/// A call of `call/cc` whose control frame is only in frame states.
pub struct Extent {
    pub site: Address,
    pub continuation: Id,
    /// Where a call of that goes. It is open.
    pub exit: BlockId,
    /// What waits for the call.
    waiting: Frames,
}

impl Builder<'_> {
    /// The ways out of a call of `control`.
    pub(super) fn control(&mut self, control: Control, request: Request) -> Vec<Way> {
        let operands = &request.operands;
        let is_above_control = request.waiting.newest.as_ref().is_some_and(|it| it.stage == Stage::Control);
        let is_decided = match (control, operands.len() - 1) {
            (Control::Apply, 2..) => {
                if let Some(count) = self.applied_length(&request) {
                    let list = operands[operands.len() - 1];
                    let spread = [&operands[1..operands.len() - 1], &self.all_elements(list, count)].concat();
                    return self.call(request.passed_on(spread));
                }
                self.is_final
            }
            (Control::Continuation, _) if let Some(ways) = self.escape(&request) => return ways,
            (Control::Continuation, 1) if self.is_final => return self.throw(request),
            (Control::Continuation, _) => self.is_final || self.is_ready(&request),
            (Control::Throw, 3) => return self.throw_within_prompts(request),
            _ if is_above_control => true,
            (Control::CallWithContinuation, 1) if !self.is_final && self.of(operands[1]).code().is_none() => {
                false
            }
            (Control::CallWithContinuation, 1) if self.needs_frames_at_once(&request) => {
                return self.capture_at_once(request);
            }
            (Control::CallWithContinuation | Control::CallWithEscape, 1)
            | (Control::CallWithMark, 3)
            | (Control::CallWithBindings, 1..) => return self.call_above_control(control, request),
            _ => true,
        };
        self.call_out(if is_decided { request.settled(IS_CONTROL) } else { request })
    }

    fn needs_frames_at_once(&mut self, request: &Request) -> bool {
        let Some(receiver) = self.of(request.operands[1]).code() else { return false };
        // A primitive, such as `values`, has no other use for a continuation than to keep it.
        match self.vm.primitive(receiver).map_or(self.vm.fate_of_continuations(receiver), |_| Fate::Switched)
        {
            Fate::Dropped => false,
            // It may yet turn out to be only jumped to.
            Fate::MayBeKept => self.is_final || self.escaping.contains(&request.call.site),
            Fate::Switched => {
                (self.is_lukewarm, self.graph.switches) = (false, true);
                true
            }
        }
    }

    /// A guess at the length of the list that `apply` is given: how it was made, or what the procedure takes.
    fn applied_length(&self, request: &Request) -> Option<usize> {
        let &[_, procedure, ref leading @ .., list] = &request.operands[..] else { return None };
        let wanted = || {
            let code = self.vm.code(self.of(procedure).code()?)?;
            let only = code.function.next_clause.is_none() && code.function.arity.is_fixed();
            code.function.arity.required.checked_sub(leading.len()).filter(|_| only)
        };
        self.made_length(list)
            .or_else(wanted)
            .filter(|_| !self.vm.feedback(request.call.site).has_deoptimised)
    }

    /// Whether more could be done now than when `request` was put off.
    pub fn is_ready(&self, request: &Request) -> bool {
        let (&Callee::Code(code), operands) = (&request.call.callee, &request.operands) else { return false };
        let (closure, last) = (operands[0], operands[operands.len() - 1]);
        match Control::ALL.get(code as usize) {
            Some(Control::Apply) => self.applied_length(request).is_some(),
            Some(Control::Continuation) => self.extents.iter().any(|extent| extent.continuation == closure),
            Some(Control::CallWithContinuation) => self.of(last).code().is_some(),
            _ => true,
        }
    }

    fn call_above_control(&mut self, control: Control, request: Request) -> Vec<Way> {
        let marks = matches!(control, Control::CallWithMark | Control::CallWithBindings);
        let mut ways = Vec::new();
        if request.waiting.newest.is_none() {
            // The caller may have left a control frame here, which a tail call has to share.
            let [Some(mut shared), Some(own)] = self.branch(Test::MayShareControl, &[], 0.5) else {
                return ways;
            };
            self.switch_to(shared);
            if marks
                && let [Some(unmarked), Some(marked)] = self.branch(Test::SharesUnmarkedControl, &[], 0.9)
            {
                self.switch_to(unmarked);
                let call = self.add_marks(control, &request).settled("it shares its caller's control frame");
                self.checkpoint(&call.calling());
                ways.extend(self.call(call));
                shared = marked;
            } else if !marks
                && let [Some(captured), Some(other)] = self.branch(Test::SharesContinuation, &[], 0.9)
            {
                self.switch_to(captured);
                let operands = vec![request.operands[1], self.emit(Op::SharedContinuation, &[])];
                ways.extend(
                    self.call(request.passed_on(operands).settled("it shares its caller's control frame")),
                );
                shared = other;
            }
            self.switch_to(shared);
            self.stand_at(request.call.site);
            ways.extend(self.call_out(request.clone().settled(IS_CONTROL)));
            self.switch_to(own);
        }
        let earlier = self.register(Register::Marks);
        ways.extend(if marks {
            self.mark(control, request, earlier)
        } else {
            self.capture(control, request, earlier)
        });
        ways
    }

    /// Sets the marks that `request` asks for, and returns the call of its thunk.
    fn add_marks(&mut self, control: Control, request: &Request) -> Request {
        let (thunk, entries) = match (control, &request.operands[1..]) {
            (Control::CallWithMark, &[key, value, thunk]) => (thunk, vec![(key, value)]),
            (_, arguments) => (
                arguments[0],
                arguments[1..].iter().map(|&it| (self.pair_field(it, Place::Cdr), it)).collect(),
            ),
        };
        // The VM has to hear of a limit, and sees to it that a frame's keys all differ.
        let mut taken = vec![self.constant(MarkKey::Parameter(Parameter::RecursionLimit).value())];
        let (mut marks, no_cache) = (self.register(Register::Marks), self.constant(Value::NULL));
        for (key, value) in entries {
            for &other in &taken {
                self.guard(Test::Same, &[key, other], false, Cause::Routine);
            }
            taken.push(key);
            marks = self.object(Kind::Closure, Control::Mark as u32, &[key, value, marks, no_cache]);
        }
        self.store(Place::Register(Register::Marks), &[marks]);
        request.passed_on(vec![thunk])
    }

    fn mark(&mut self, control: Control, request: Request, earlier: Id) -> Vec<Way> {
        let mut call = self.add_marks(control, &request);
        call.waiting =
            request.waiting.with(Stage::Control, [(MARKS as Reg, earlier)], call.call.tail_call.take());
        self.checkpoint(&call.calling());
        let inside = call.waiting.clone();
        let ways = self.call(call);
        let Some(value) = self.join(&ways, &inside) else { return Vec::new() };
        self.store(Place::Register(Register::Marks), &[earlier]);
        vec![self.way(value, &request.waiting)]
    }

    fn continuation(&mut self, frames: Id, marks: Id) -> Id {
        let mut fields = [marks; 4];
        fields[slot::FRAMES] = frames;
        fields[slot::WINDERS] = self.register(Register::Winders);
        fields[slot::PROMPTS] = self.register(Register::Prompts);
        self.object(Kind::Closure, Control::Continuation as u32, &fields)
    }

    fn capture_at_once(&mut self, request: Request) -> Vec<Way> {
        let (mut frames, mut ways) = (self.emit(Op::FramesBelow, &[]), Vec::new());
        if request.waiting.newest.is_some() {
            frames = self.emit_with_state(Op::Capture(0), &[frames], &request.waiting);
            let [Some(resumed), Some(onward)] = self.branch(Test::IsResumed, &[], 0.5) else { return ways };
            self.switch_to(resumed);
            self.checkpoint(&request.waiting.returning(frames));
            ways.push(Way { block: resumed, value: frames });
            self.switch_to(onward);
            // Nothing is lost if the interpreter captures it again.
            self.checkpoint(&request.calling());
        }
        let marks = self.register(Register::Marks);
        let continuation = self.continuation(frames, marks);
        ways.extend(self.call(request.passed_on(vec![request.operands[1], continuation])));
        ways
    }

    /// A call of a continuation with one value.
    fn throw(&mut self, request: Request) -> Vec<Way> {
        // The other way calls Rust, beside which being out of the way costs little.
        let [Some(plain), Some(other)] = self.branch(Test::IsPlainSwitch, &request.operands[..1], 0.999)
        else {
            return Vec::new();
        };
        self.graph.end(plain, End::Throw, &request.operands);
        self.switch_to(other);
        self.call_out(request.settled(IS_CONTROL))
    }

    /// Ends the current block as `Vm::raise` would, in the state `before` the application at `site`.
    pub(super) fn raise(&mut self, object: Id, site: Address, before: &Frames) {
        let (code, root) = (Control::Deliver as u32, self.vm.primitive_closure(Control::Deliver as u16));
        let (deliver, no) = (self.graph.constant(self.vm.runtime.get(&root)), self.constant(Value::FALSE));
        let operands =
            vec![deliver, object, no, self.register(Register::Marks), self.register(Register::Prompts)];
        let call =
            Call { callee: Callee::Code(code), ..Call::new(site, Rc::new(Scope { code, outer: None })) };
        // The debugger may yet show the variables.
        let waiting = before.at_stage(Stage::Detour(site));
        let ways = self.call_out(Request { call, operands, waiting }.settled(IS_CONTROL));
        // The handler never returns.
        self.return_from(&ways);
    }

    /// `%throw` is nearly always given the prompts that the continuation has, and is then a call of that.
    fn throw_within_prompts(&mut self, request: Request) -> Vec<Way> {
        let [continuation, result, prompts] = [1, 2, 3].map(|index| request.operands[index]);
        let code = Control::Continuation as u32;
        self.guard(Test::Is(Class::closure(code)), &[continuation], true, Cause::Routine);
        let own = self.emit(Op::Load(Place::Captured { code, index: slot::PROMPTS }), &[continuation]);
        let ([same, other], mut ways) = (self.branch(Test::Same, &[own, prompts], 0.99), Vec::new());
        if let Some(same) = same {
            self.switch_to(same);
            let mut call = request.passed_on(vec![continuation, result]);
            call.call.callee = Callee::Code(code);
            ways.extend(self.call(call));
        }
        if let Some(other) = other {
            self.switch_to(other);
            self.stand_at(request.call.site);
            ways.extend(self.call_out(request.settled(IS_CONTROL)));
        }
        ways
    }

    fn capture(&mut self, control: Control, request: Request, marks: Id) -> Vec<Way> {
        let (site, receiver) = (request.call.site, request.operands[1]);
        let is_general = control == Control::CallWithContinuation;
        let frames = self.constant(if is_general { ON_STACK } else { ESCAPE_ONLY });
        let continuation = self.continuation(frames, marks);
        let mut call = request.passed_on(vec![receiver, continuation]);
        if !is_general || self.is_final || self.escaping.contains(&site) {
            call.call.control = Some(if is_general { ControlFrame::Capture } else { ControlFrame::Escape });
            return self.call_with_control_frame(call.settled("its continuation is needed as an object"));
        }
        let registers = [(MARKS as Reg, marks), (CONTINUATION as Reg, continuation)];
        call.waiting = request.waiting.with(Stage::Control, registers, call.call.tail_call.take());
        let exit = self.graph.block(self.frequency());
        let value = self.graph.parameter(exit, Type::ANY);
        self.graph[exit].is_open = true;
        let [Some(opaque), Some(plain)] = self.branch(Test::Opaque, &[], 0.0) else { return Vec::new() };
        self.switch_to(opaque);
        let unknown = self.emit(Op::Opaque, &[]);
        let mut ways = vec![self.way(unknown, &request.waiting)];
        self.extents.push(Extent { site, continuation, exit, waiting: request.waiting.clone() });
        self.switch_to(plain);
        ways.extend(self.call(call));
        for way in ways {
            self.graph.end(way.block, End::Jump(exit), &[way.value]);
        }
        self.switch_to(exit);
        self.checkpoint(&request.waiting.returning(value));
        vec![Way { block: exit, value }]
    }

    fn call_with_control_frame(&mut self, mut request: Request) -> Vec<Way> {
        let continuation = request.operands[1];
        let clause = self.of(request.operands[0]).code().and_then(|code| self.vm.clause(code, 1));
        if let Some(clause) = clause {
            self.sources.codes.insert(clause.id);
            request.operands = self.parameters(&clause, &request.operands);
            request.call.callee = Callee::Clause(clause);
        }
        request.operands.push(continuation);
        self.call_out(request)
    }

    /// A jump, if the callee is the continuation of a call that is waiting in this function.
    fn escape(&mut self, request: &Request) -> Option<Vec<Way>> {
        let continuation = self.graph.resolve(request.operands[0]);
        let extent =
            self.extents.iter().find(|it| it.continuation == continuation && self.graph[it.exit].is_open)?;
        let (exit, outside) = (extent.exit, extent.waiting.clone());
        let controls = Vec::from_iter(request.waiting.controls());
        let own = controls
            .iter()
            .position(|values| values.get(1).is_some_and(|&it| self.graph.resolve(it) == continuation))?;
        if self.feedback.has_deoptimised {
            return None;
        }
        let code = Control::Continuation as u32;
        for (index, register) in [(slot::WINDERS, Register::Winders), (slot::PROMPTS, Register::Prompts)] {
            let (then, now) = (
                self.emit(Op::Load(Place::Captured { code, index }), &[continuation]),
                self.register(register),
            );
            self.check(Test::Same, &[then, now], true);
        }
        let value = self.values(&request.operands[1..]);
        if controls[..own].iter().any(|values| values.len() == 1) {
            self.store(Place::Register(Register::Marks), &[controls[own][0]]);
        }
        // Passes keep the values in a call's state up to date, but not those that the extent has.
        let outside = Frames { values: request.waiting.values[..outside.values.len()].to_vec(), ..outside };
        let way = self.way(value, &outside);
        self.graph.end(way.block, End::Jump(exit), &[value]);
        Some(Vec::new())
    }
}
