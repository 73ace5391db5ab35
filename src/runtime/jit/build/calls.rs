//! Calls: finding the callee, fitting the arguments to it, and building its body in place.

use std::rc::Rc;

use super::bytecode::Body;
use super::{Builder, Way};
use crate::front::bytecode::CLOSURE;
use crate::runtime::heap::Value;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::{Cause, MAX_NATIVE_FRAME, Stage};
use crate::runtime::vm::{self, Address, Code};

/// A call that has yet to be built.
#[derive(Clone)]
pub struct Request {
    pub call: Call,
    /// The closure, and the arguments.
    pub operands: Vec<Id>,
    pub waiting: Frames,
}

impl Call {
    pub fn new(site: Address, scope: Rc<Scope>) -> Call {
        let callee = Callee::Unknown;
        Call { callee, site, may_guess: false, scope, tail_call: None, control: None, verdict: None }
    }
}

impl Request {
    /// The state in which the interpreter would make it.
    pub(super) fn calling(&self) -> Frames {
        self.waiting.with(Stage::Calling, (CLOSURE..).zip(self.operands.iter().copied()), self.call.tail_call)
    }

    /// A call that the callee makes in tail position.
    pub(super) fn passed_on(&self, operands: Vec<Id>) -> Request {
        let call = Call { callee: Callee::Unknown, may_guess: false, verdict: None, ..self.call.clone() };
        Request { call, operands, waiting: self.waiting.clone() }
    }

    pub fn settled(mut self, verdict: &'static str) -> Request {
        self.call.verdict = Some(verdict);
        self
    }
}

impl Builder<'_> {
    /// The ways out of a call. Unless what to do is plain already, that is a node for `passes::inline`.
    pub fn call(&mut self, mut request: Request) -> Vec<Way> {
        let argc = request.operands.len() - 1;
        let code = match request.call.callee {
            Callee::Unknown => self.of(request.operands[0]).code(),
            Callee::Code(code) => Some(code),
            _ => None,
        };
        if let Some(code) = code {
            request.call.callee = Callee::Code(code);
            self.sources.codes.insert(code);
            match self.vm.primitive(code).filter(|it| it.arity.accepts(argc)).map(|it| it.body) {
                Some(vm::Body::Rust(_)) => {
                    return self.apply(code as u16, &request.operands[1..], &request.calling());
                }
                Some(vm::Body::Control(control)) => return self.control(control, request),
                None => match self.vm.clause(code, argc) {
                    Some(clause) => {
                        request.operands = self.parameters(&clause, &request.operands);
                        request.call.callee = Callee::Clause(clause);
                    }
                    None => request = request.settled("it takes other arguments"),
                },
            }
        }
        if let Callee::Clause(clause) = request.call.callee.clone() {
            self.sources.codes.insert(clause.id);
            if clause.function.procedure.is_users() {
                request.call.tail_call = None;
            }
            if !clause.liveness().is_live(0, CLOSURE) {
                request.operands[0] = self.small(clause.id as i32);
            }
            if self.inlines_at_once(&clause, &request) {
                return self.inline(&clause, request);
            }
        }
        self.call_out(request)
    }

    /// The closure and the parameters of `clause`: missing optional arguments are filled in, and the rest gathered.
    pub(super) fn parameters(&mut self, clause: &Code, operands: &[Id]) -> Vec<Id> {
        let arity = clause.function.arity;
        let named = 1 + arity.required + arity.optional;
        let mut parameters = operands.to_vec();
        let others = parameters.split_off(named.min(operands.len()));
        parameters.resize(named, self.constant(Value::ABSENT));
        if arity.rest {
            parameters.push(self.list(&others, None));
        }
        parameters
    }

    pub fn inline(&mut self, clause: &Rc<Code>, request: Request) -> Vec<Way> {
        let mut body = Body::new(clause, request.waiting, request.call.tail_call, Some(request.call.scope));
        body.receive(&request.operands);
        self.build_body(body)
    }

    pub fn call_out(&mut self, request: Request) -> Vec<Way> {
        if request.operands.len() > MAX_NATIVE_FRAME {
            self.exit(Cause::Routine);
            return Vec::new();
        }
        let value =
            self.emit_with_state(Op::Call(Box::new(request.call)), &request.operands, &request.waiting);
        if request.waiting.newest.is_none() {
            return vec![Way { block: self.block, value }];
        }
        vec![self.way(value, &request.waiting)]
    }

    /// A polymorphic inline cache: a way for each of `codes`, with its share of the calls. Any other callee
    /// leaves for the interpreter, unless there `are_others`.
    pub fn call_by_guess(&mut self, request: Request, codes: &[(u32, f32)], are_others: bool) -> Vec<Way> {
        let (mut ways, mut rest) = (Vec::new(), 1.0_f32);
        for &(code, share) in codes {
            let test = Test::Is(Class::closure(code));
            let [yes, no] = self.branch(test, &request.operands[..1], (share / rest).clamp(0.01, 0.99));
            rest -= share;
            if let Some(yes) = yes {
                self.switch_to(yes);
                self.stand_at(request.call.site);
                let call = Call { callee: Callee::Code(code), ..request.call.clone() };
                ways.extend(self.call(Request { call, ..request.clone() }));
            }
            let Some(no) = no else { return ways };
            self.switch_to(no);
        }
        self.stand_at(request.call.site);
        match are_others {
            true => ways.extend(self.call_out(request.settled("the callee is none of the usual ones"))),
            false => self.exit(Cause::Guess),
        }
        ways
    }
}
