//! What a running program asks of the engine through a `Request`: everything that needs the front end.

use std::cell::RefCell;
use std::rc::Rc;

use super::extension::Answer;
use super::macros::Failure;
use super::{Engine, Error, ErrorKind};
use crate::base::read;
use crate::base::source::{Diagnostic, Origin};
use crate::front::expand::{self, Environment, TopLevel};
use crate::runtime::data::to_datum;
use crate::runtime::heap::{Condition, ConditionKind, Heap, Root, TooLarge, Value};
use crate::runtime::port;
use crate::runtime::print::{self, Style};
use crate::runtime::vm::{Details, Request};

/// What an environment or a text being evaluated counts for, in pacing collections.
const FRONT_END_BYTES: usize = 2048;

/// Why a request failed. The program gets it as an error object.
pub struct Refusal(ConditionKind, Diagnostic);

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Refusal(ConditionKind::Syntax, diagnostic)
    }
}

impl From<TooLarge> for Refusal {
    fn from(_: TooLarge) -> Self {
        Refusal(ConditionKind::Restriction, Diagnostic::error("out of memory"))
    }
}

pub(super) fn expected<'h>(heap: &'h Heap, who: &str, what: &str, value: Value<'h>) -> Refusal {
    let value = print::abbreviate(heap, value, Style::Write, 80);
    Refusal(ConditionKind::Assertion, Diagnostic::error(format!("{who}: expected {what}, got {value}")))
}

fn environment<'h>(heap: &'h Heap, who: &str, value: Value<'h>) -> Result<&'h Environment, Refusal> {
    value.as_foreign().ok_or_else(|| expected(heap, who, "an environment", value))
}

fn hold(heap: &Heap, forms: TopLevel) -> Value<'_> {
    heap.foreign(Rc::new(RefCell::new(forms)), FRONT_END_BYTES)
}

impl Engine {
    /// Answers a request, or passes it to the tool that listens for it.
    pub(super) fn serve(&mut self, request: Request, operands: &[Root]) -> Result<Answer, Error> {
        match self.listener(request) {
            Some(listener) => listener(self, operands),
            None if request == Request::NextForm => self.next_form(&operands[0]),
            None => Ok(self.answer(request, operands).map_err(|refusal| self.error_object(refusal))),
        }
    }

    pub(crate) fn error_object(&self, Refusal(kind, diagnostic): Refusal) -> Root {
        let heap = &self.vm.runtime.heap;
        let message = heap.text(&diagnostic.message).map_or(Value::FALSE, Value::from);
        let details = heap.foreign(Details { diagnostic, unbound: None }, size_of::<Details>());
        heap.root(Condition { details, ..Condition::new(kind, message, Value::NULL) }.allocate(heap))
    }

    fn answer(&self, request: Request, operands: &[Root]) -> Result<Root, Refusal> {
        let heap = &self.vm.runtime.heap;
        let operands: Vec<Value> = operands.iter().map(|root| heap.get(root)).collect();
        let answer = match (request, &operands[..]) {
            (Request::Syntax, operands) => self.answer_syntax(operands, None)?,
            (Request::OpenExpression, &[form, within]) => {
                hold(heap, TopLevel::file(environment(heap, "eval", within)?, vec![to_datum(heap, form)?]))
            }
            (Request::OpenFile, &[name, within]) => {
                let name = name.as_text().ok_or_else(|| expected(heap, "load", "a string", name))?;
                hold(heap, self.open_for_load(&name.to_string(), environment(heap, "load", within)?)?)
            }
            (Request::MakeEnvironment, &[sets]) => {
                let sets: Vec<_> =
                    sets.elements().map(|set| to_datum(heap, set)).collect::<Result<_, _>>()?;
                let (environment, imports) = self.expander.environment_of(&sets, &self.host())?;
                heap.cons(heap.foreign(environment, FRONT_END_BYTES), hold(heap, imports))
            }
            (Request::InteractionEnvironment, []) => heap.foreign(self.environment.as_script(), 0),
            (Request::SourcePlace, &[thunk]) => {
                let span = self.place_of(thunk);
                match span.file().zip(span.line()) {
                    Some((file, line)) => heap.cons(heap.text(&file.name)?.into(), heap.integer(line as i64)),
                    None => Value::FALSE,
                }
            }
            (Request::Features, []) => {
                heap.list(expand::features().into_iter().map(|name| heap.symbol(name).into()))
            }
            (Request::Break, _) => Value::UNSPECIFIED,
            // The rest are for a tool, and none is listening.
            _ => Value::FALSE,
        };
        Ok(heap.root(answer))
    }

    /// Unlike other requests, this may run transformers, and so may end the run.
    fn next_form(&mut self, held: &Root) -> Result<Answer, Error> {
        match self.compile_next_form(held) {
            Ok(answer) => Ok(Ok(answer)),
            Err(Failure { raised: Some(object), .. }) => Ok(Err(object)),
            Err(Failure { error, .. }) if error.kind == ErrorKind::Syntax => {
                Ok(Err(self.error_object(error.diagnostic.into())))
            }
            Err(Failure { error, .. }) => Err(*error),
        }
    }

    /// `#f` after the last form. Otherwise a pair: a procedure that runs the next form, and whether
    /// that is known to be the last.
    fn compile_next_form(&mut self, held: &Root) -> Result<Root, Failure> {
        let forms = self.vm.runtime.get(held).as_foreign::<Rc<RefCell<TopLevel>>>();
        let forms = forms.ok_or_else(|| Diagnostic::error("%next-form: expected forms to run"))?.clone();
        let mut forms = forms.try_borrow_mut().map_err(|_| {
            Diagnostic::error("a macro's transformer has jumped back into the code that it is expanding")
        })?;
        let Some(expr) = self.try_expand_next(&mut forms)? else {
            return Ok(self.vm.runtime.root(Value::FALSE));
        };
        // Left to the collector, it would be freed long after it had left the cache.
        forms.forget_current_form();
        self.catch_up(Some(&expr))?;
        let procedure = self.load(&expr)?;
        let heap = &self.vm.runtime.heap;
        Ok(heap.root(heap.cons(heap.get(&procedure), Value::bool(forms.is_finished()))))
    }

    /// Looks beside the file that is calling `load`, and then in the working directory.
    fn open_for_load(&self, name: &str, within: &Environment) -> Result<TopLevel, Refusal> {
        let caller = self.vm.backtrace().find_map(|activation| match &activation.span().file()?.origin {
            Origin::File(path) => Some(path.clone()),
            Origin::Text | Origin::Bundled => None,
        });
        let file = self.host().file_to_load(name, caller.as_deref()).map_err(|error| {
            Refusal(
                ConditionKind::File,
                Diagnostic::error(format!("load: {}: {name:?}", port::reason(&error))),
            )
        })?;
        let forms = self.interruptibly(|| read::parse(&file, false)).map_err(|stopped| stopped.diagnostic)?;
        Ok(TopLevel::file(within, forms.map_err(|error| Refusal(ConditionKind::Read, error))?))
    }
}
