//! The trace of one expression: answers the requests of instrumented code, follows its calls, and
//! hands each moment to the narrator.

mod callbacks;

use std::rc::Rc;

use super::catalog::Procedure;
use super::effects::{Effects, constructs, is_mutable, is_users, library_name};
use super::event::Definition;
use super::narrator::{Moment, Narrator};
use super::options::{Detail, Pace};
use super::probe::{Frame, Place, Probe, Role, contents};
use super::render::Focus;
use super::tracer::Hidden;
use super::{Event, Machine, Rule};
use crate::base::source::Diagnostic;
use crate::front::ast::Expr;
use crate::runtime::heap::{Root, Value};
use crate::runtime::port::Console;

/// A trace also ends after this many reductions of which its view shows none. Only a loop that is made
/// of continuations, and calls no procedure, takes so many.
const MAX_UNSHOWN: u64 = 1_000_000;

/// How the run goes on after a request.
pub enum Reply {
    Return(Root),
    /// The request becomes a tail call of the first of these on the rest.
    Call(Vec<Root>),
}

/// A library call that may change what the trace shows, and has not returned yet.
struct Watch {
    /// The operands of the call, by which its frames are known.
    values: Root,
    /// Each object that it may change, with how that looked before. `None` if it is sure to change.
    objects: Vec<(Root, Option<String>)>,
}

pub struct Session<'a, 's> {
    narrator: Narrator<'a, 's>,
    hidden: &'a mut Hidden,
    detail: Detail,
    max_steps: u64,
    /// The ids of the calls that have begun and not ended, outermost first.
    calls: Vec<i64>,
    last_id: i64,
    /// See `Instrumenter::callback`.
    callback: Option<Root>,
    /// Innermost last.
    watches: Vec<Watch>,
    /// Whether one of the user's procedures has returned since the last reduction.
    has_returned: bool,
    /// The steps of the view so far, and the reductions since the last of them.
    shown: u64,
    unshown: u64,
    pub reductions: u64,
    pub peak_depth: usize,
    /// Whether the limit on steps has been reached.
    pub is_stopped: bool,
}

fn innermost_call(context: Value) -> (usize, Option<i64>) {
    Frame::all(context).find_map(Frame::activation).map_or((0, None), |(depth, id)| (depth, Some(id)))
}

impl<'a, 's> Session<'a, 's> {
    pub fn new(
        mut narrator: Narrator<'a, 's>,
        hidden: &'a mut Hidden,
        detail: Detail,
        max_steps: u64,
    ) -> Self {
        narrator.emit(Event::Start);
        Session {
            narrator,
            hidden,
            detail,
            max_steps,
            calls: Vec::new(),
            last_id: 0,
            callback: None,
            watches: Vec::new(),
            has_returned: false,
            shown: 0,
            unshown: 0,
            reductions: 0,
            peak_depth: 0,
            is_stopped: false,
        }
    }

    pub fn is_over(&self) -> bool {
        self.is_stopped || self.narrator.is_over
    }

    /// The call that runs `expr` traced.
    pub fn start(&mut self, machine: &mut dyn Machine, expr: &Expr) -> Result<Vec<Root>, Diagnostic> {
        if self.detail.scenes {
            self.narrator.memory.mirror.study(expr);
        }
        self.narrator.catalog.note_mutators(expr);
        let (thunk, globals) =
            self.narrator.catalog.load(machine, |instrumenter| instrumenter.top_level(expr))?;
        self.tell(machine, Moment::Mentions(globals));
        Ok(vec![thunk])
    }

    /// The call that runs the body of `thunk` traced, as if it were an expression by itself.
    pub fn start_thunk(&mut self, machine: &mut dyn Machine, thunk: &Root) -> Result<Vec<Root>, Diagnostic> {
        let procedure = self.procedure(machine, machine.vm().runtime.get(thunk));
        let procedure =
            procedure.ok_or_else(|| Diagnostic::error("only the program's own procedures can be traced"))?;
        let twin = self
            .narrator
            .catalog
            .load_procedure(machine, |instrumenter| instrumenter.twin(&procedure, false))?;
        let heap = &machine.vm().runtime.heap;
        Ok(vec![twin, heap.root(Value::FALSE), heap.root(heap.get(thunk))])
    }

    /// `None` for a request that is not the stepper's.
    pub fn answer(
        &mut self,
        machine: &mut dyn Machine,
        request: &[Root],
    ) -> Result<Option<Reply>, Diagnostic> {
        let heap = &machine.vm().runtime.heap;
        let first = heap.get(&request[0]);
        if Frame::of(first).is_some() {
            return self.diverted_call(machine, request).map(Some);
        }
        let (Some(probe), [_, values, context]) = (first.as_foreign::<Probe>(), request) else {
            return Ok(None);
        };
        let continuations = &mut self.narrator.memory.continuations;
        let (values, context) = (heap.get(values), continuations.locate(machine.vm(), heap.get(context)));
        self.look_back(machine, context);
        let mut answer = Value::FALSE;
        match probe {
            Probe::Step(place, Rule::Lookup) if self.holds_procedure(machine, place, values) => {}
            Probe::Step(place, rule) => self.step(machine, Some(place), values, context, *rule),
            Probe::Call(place) => {
                let callee = self.traced_callee(machine, &place.operands(values));
                if let Some(procedure) = callee {
                    self.step(machine, Some(place), values, context, Rule::Apply);
                    return Ok(Some(Reply::Return(self.twin(machine, &procedure)?)));
                }
                self.library_call(machine, place, values, context, &place.operands(values));
            }
            Probe::Enter(_) => answer = self.enter(machine, [first, values, context]),
            Probe::Wait(_) => self.returned(machine, values, context),
            Probe::Storing => self.narrator.catch_up(machine),
            Probe::Shifting => self.narrator.memory.continuations.begin_abort(heap, context, None),
            Probe::Stored { place, initialises } => self.stored(machine, place, values, *initialises),
            Probe::Returned => self.returned_to_library(machine, values, context),
        }
        // What a library call does between its calls of the user's procedures cannot be foreseen.
        if !self.watches.is_empty() {
            self.narrator.catch_up(machine);
        }
        Ok(Some(Reply::Return(heap.root(answer))))
    }

    /// Ends the trace with a value or with the message of an error, if it came to either.
    pub fn finish(&mut self, machine: &dyn Machine, result: Option<Result<&Root, &str>>) {
        // A call that failed has stored nothing.
        if !matches!(result, Some(Ok(_))) {
            self.watches.clear();
        }
        self.look_back(machine, Value::FALSE);
        match result {
            None => {}
            Some(Ok(value)) => {
                let value = machine.vm().runtime.get(value);
                self.returned(machine, value, Value::FALSE);
                if !self.is_stopped {
                    self.narrator.conclude(machine, value);
                }
            }
            Some(Err(message)) => self.tell(machine, Moment::Event(Event::Error(message.into()))),
        }
        self.narrator.catch_up(machine);
    }

    fn tell(&mut self, machine: &dyn Machine, moment: Moment) {
        if !self.is_stopped {
            self.narrator.add(machine, moment);
        }
    }

    /// Counts a step of the view that has just been told.
    fn count(&mut self, machine: &dyn Machine) {
        if self.shown == self.max_steps {
            return self.stop(machine);
        }
        (self.shown, self.unshown) = (self.shown + 1, 0);
    }

    fn stop(&mut self, machine: &dyn Machine) {
        self.tell(machine, Moment::Event(Event::Stopped(self.shown)));
        self.is_stopped = true;
    }

    /// Tells what library code has written and changed, now that the user's code runs in `context`.
    fn look_back<'h>(&mut self, machine: &'h dyn Machine, context: Value<'h>) {
        let runtime = &machine.vm().runtime;
        if !runtime.system.output(Console::Output).borrow().pending().is_empty() {
            self.tell(machine, Moment::Event(Event::Output(runtime.system.take_captured(Console::Output))));
        }
        let has_returned = |watch: &mut Watch| {
            let values = runtime.get(&watch.values);
            !Frame::all(context)
                .any(|frame| frame.values() == values && matches!(frame.role(), Role::Callback(_)))
        };
        while let Some(watch) = self.watches.pop_if(has_returned).filter(|_| !self.is_stopped) {
            self.narrator.catch_up(machine);
            for (object, before) in watch.objects {
                let (name, value) =
                    self.narrator.write(machine, |renderer| renderer.name_and_contents(runtime.get(&object)));
                if before.as_ref() != Some(&value) {
                    self.narrator.emit(Event::Change { name, value });
                }
            }
            self.narrator.note_change(machine);
        }
    }

    fn procedure(&mut self, machine: &dyn Machine, value: Value) -> Option<Rc<Procedure>> {
        let procedure = self.narrator.catalog.procedure(machine.vm(), value.as_closure()?)?;
        if !procedure.is_met.replace(true) {
            self.tell(machine, Moment::Meeting(procedure.clone()));
        }
        Some(procedure)
    }

    /// The operator of `call`, if it is a procedure whose steps show and it takes the operands.
    fn traced_callee(&mut self, machine: &dyn Machine, call: &[Value]) -> Option<Rc<Procedure>> {
        let procedure = self.procedure(machine, call[0])?;
        let accepts = procedure.lambda.clauses.iter().any(|clause| clause.arity().accepts(call.len() - 1));
        (accepts && !self.hidden.contains(machine, call[0], &procedure.lambda)).then_some(procedure)
    }

    fn holds_procedure<'h>(&mut self, machine: &'h dyn Machine, place: &Place, values: Value<'h>) -> bool {
        let binding = self.narrator.catalog.binding(machine.vm(), place, values);
        binding.is_some_and(|it| contents(it).as_closure().is_some())
    }

    fn twin(&mut self, machine: &mut dyn Machine, procedure: &Procedure) -> Result<Root, Diagnostic> {
        let is_call = !procedure.lambda.is_macro_made();
        self.narrator.catalog.load_once(machine, &procedure.twin, |it| it.twin(procedure, is_call))
    }

    fn library_call<'h>(
        &mut self,
        machine: &'h dyn Machine,
        place: &Place,
        values: Value<'h>,
        context: Value<'h>,
        call: &[Value<'h>],
    ) {
        let vm = machine.vm();
        let takes_operands = || {
            let clauses = call[0].as_closure().map(|it| vm.clauses_of(it)).unwrap_or_default();
            clauses.iter().any(|it| it.function.arity.accepts(call.len() - 1))
        };
        // A constructor with its operands is how a record shows, so making one changes nothing.
        if constructs(vm, call[0]).is_some() && takes_operands() {
            return;
        }
        let Effects { compared, target, suspects, is_barrier } = Effects::of_call(vm, call[0], &call[1..]);
        for &object in compared.iter().chain(&target).chain(&suspects) {
            self.narrator.names.distinguish(&vm.runtime.heap, object);
        }
        // The trace cannot look past this change, to the ones that the same code is likely to make next.
        for (variable, element) in place.scope.bindings(values).filter(|_| target.is_some()) {
            if self.narrator.catalog.mutator_operands.contains(variable) && is_mutable(vm, contents(element))
            {
                self.narrator.names.distinguish(&vm.runtime.heap, contents(element));
            }
        }
        if library_name(vm, call) == Some("abort-to-prompt") {
            self.narrator.memory.continuations.begin_abort(&vm.runtime.heap, context, call.get(1).copied());
        }
        self.step(machine, Some(place), values, context, Rule::Library);
        let is_hidden = call[0].as_closure().is_some_and(|it| is_users(vm, it));
        if (is_barrier || is_hidden) && !self.is_stopped {
            self.narrator.catch_up(machine);
            // Writing an object also defines its name, which must happen before it changes.
            let mut objects = Vec::new();
            for object in target.into_iter().chain(suspects) {
                let (_, before) = self.narrator.write(machine, |renderer| renderer.name_and_contents(object));
                objects.push((vm.runtime.root(object), Some(before).filter(|_| target != Some(object))));
            }
            self.watches.push(Watch { values: vm.runtime.root(values), objects });
        }
    }

    /// Without a `place`, `values` is a value on its way back to a library procedure.
    fn step<'h>(
        &mut self,
        machine: &'h dyn Machine,
        place: Option<&Place>,
        values: Value<'h>,
        context: Value<'h>,
        rule: Rule,
    ) {
        self.follow_context(machine, context);
        let is_milestone = std::mem::take(&mut self.has_returned) || rule == Rule::Apply;
        let (is_told, is_counted) = match self.detail.pace {
            Pace::Reductions => (true, true),
            Pace::Milestones => (is_milestone, is_milestone),
            Pace::CallsAndReturns => (self.detail.variables, false),
        };
        if is_told {
            let heap = &machine.vm().runtime.heap;
            let (place, values, context) = (place.cloned(), heap.root(values), heap.root(context));
            self.tell(
                machine,
                Moment::Step { place, values, context, rule, number: self.reductions, is_milestone },
            );
        }
        self.unshown += 1;
        if is_counted {
            self.count(machine);
        } else if self.unshown > MAX_UNSHOWN {
            self.stop(machine);
        }
        self.reductions += u64::from(!self.is_stopped);
        if rule == Rule::Assign {
            self.narrator.catch_up(machine);
        }
    }

    fn count_call_or_return(&mut self, machine: &dyn Machine) {
        if self.detail.pace == Pace::CallsAndReturns {
            self.count(machine);
        }
    }

    /// Brings the calls into line with `context`, after a continuation or an exception changed it.
    fn follow_context<'h>(&mut self, machine: &'h dyn Machine, context: Value<'h>) {
        if innermost_call(context) == (self.calls.len(), self.calls.last().copied()) {
            return;
        }
        let calls = Frame::all(context).filter_map(|frame| Some((frame, frame.activation()?)));
        let entered: Vec<_> =
            calls.take_while(|(_, (depth, id))| self.calls.get(depth - 1) != Some(id)).collect();
        let depth = innermost_call(context).0 - entered.len();
        if depth < self.calls.len() {
            self.tell(machine, Moment::Event(Event::Escape { calls: self.calls.len() - depth, depth }));
            self.calls.truncate(depth);
        }
        for (frame, _) in entered.into_iter().rev() {
            self.begin_call(machine, frame, false);
        }
    }

    fn begin_call<'h>(&mut self, machine: &'h dyn Machine, frame: Frame<'h>, is_tail_call: bool) {
        let Some((depth, id)) = frame.activation() else { return };
        self.calls.truncate(depth - 1);
        self.calls.push(id);
        self.peak_depth = self.peak_depth.max(depth);
        self.tell(machine, Moment::Call { frame: machine.vm().runtime.root(frame.into()), is_tail_call });
        self.count_call_or_return(machine);
    }

    /// Returns the context of a procedure's body. A call that nothing in its caller waits for
    /// takes its caller's place.
    fn enter<'h>(&mut self, machine: &'h dyn Machine, [probe, values, context]: [Value<'h>; 3]) -> Value<'h> {
        self.follow_context(machine, context);
        let caller = Frame::of(context).filter(|frame| frame.activation().is_some());
        let depth = self.calls.len() + usize::from(caller.is_none());
        self.last_id += 1;
        let request = [probe, values, caller.map_or(context, Frame::context)];
        let inner = Frame::new_activation(&machine.vm().runtime.heap, request, depth, self.last_id);
        if let Some(frame) = Frame::of(inner) {
            self.begin_call(machine, frame, caller.is_some());
        }
        inner
    }

    /// `value` has arrived in `context`. If a call made it, that call is over.
    fn returned<'h>(&mut self, machine: &'h dyn Machine, value: Value<'h>, context: Value<'h>) {
        if let Some((_, outer)) = self.calls.split_last()
            && innermost_call(context) == (outer.len(), outer.last().copied())
        {
            self.calls.pop();
            self.has_returned = true;
            self.tell(machine, Moment::Return(machine.vm().runtime.root(value)));
            // The last return is the value, and that is no step.
            if context != Value::FALSE {
                self.count_call_or_return(machine);
            }
        }
        self.follow_context(machine, context);
    }

    fn stored<'h>(&mut self, machine: &'h dyn Machine, place: &Place, values: Value<'h>, initialises: bool) {
        let narrator = &mut self.narrator;
        if initialises {
            // If the variable has no name yet, it is defined when it gets one.
            let location = narrator.catalog.binding(machine.vm(), place, values).unwrap_or_default();
            let name = narrator.names.get(&machine.vm().runtime.heap, location);
            if let Some(text) = narrator.write(machine, |renderer| renderer.definition(location, &name?)) {
                narrator.emit(Event::Define(Definition { text, is_object: false }));
            }
        } else {
            let change = narrator.write(machine, |renderer| {
                let name = renderer.state(Focus::Form(place.clone(), values), Value::FALSE).text;
                let value = renderer.stored_text(place.operands(values)[0], &name);
                Event::Change { name, value }
            });
            narrator.emit(change);
        }
        narrator.note_change(machine);
    }
}
