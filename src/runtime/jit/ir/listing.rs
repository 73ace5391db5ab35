//! A graph as text. Values and blocks are numbered in the order in which they are listed.

use std::fmt::Write;

use hashbrown::HashMap;

use super::{BlockId, Callee, Class, End, Flow, Graph, Id, Op, Place, Test, Type};
use crate::runtime::print::{self, Style};
use crate::runtime::vm::native::Stage;
use crate::runtime::vm::{Address, Vm};

struct Listing<'l> {
    graph: &'l Graph,
    vm: &'l Vm,
    values: HashMap<Id, u32>,
    blocks: HashMap<BlockId, u32>,
}

/// `FloatLess` as `float-less`.
fn hyphenated(name: impl std::fmt::Debug) -> String {
    let mut text = String::new();
    for c in format!("{name:?}").chars() {
        if c.is_uppercase() && text.ends_with(char::is_alphabetic) {
            text.push('-');
        }
        text.push(c.to_ascii_lowercase());
    }
    text
}

impl Graph {
    /// It keeps the graph's own numbers unless it `renumbers`.
    pub fn listing(&self, vm: &Vm, renumbers: bool) -> String {
        let order = Flow::of(self).order;
        let defined = order.iter().flat_map(|&block| self[block].parameters.iter().chain(&self[block].nodes));
        let values = defined.copied().filter(|&id| renumbers && has_value(&self[id].op)).zip(0..).collect();
        let blocks = order.iter().copied().filter(|_| renumbers).zip(0..).collect();
        let listing = Listing { graph: self, vm, values, blocks };
        order.iter().map(|&block| listing.block(block)).collect()
    }
}

fn has_value(op: &Op) -> bool {
    !op.is_bookkeeping() && !matches!(op, Op::Store(..))
}

impl Listing<'_> {
    fn label(&self, block: BlockId) -> String {
        format!("b{}", self.blocks.get(&block).unwrap_or(&block.0))
    }

    fn value(&self, id: Id) -> String {
        match self.graph[id].op {
            Op::Constant(value) => print::abbreviate(&self.vm.runtime.heap, value, Style::Write, 24),
            Op::Described(index) => format!("@{index}"),
            _ => format!("v{}", self.values.get(&id).unwrap_or(&id.0)),
        }
    }

    fn values(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| format!(" {}", self.value(id))).collect()
    }

    fn procedure(&self, id: u32) -> String {
        let code = self.vm.code(id);
        let name = code.as_ref().map(|code| code.function.procedure.name.as_deref().unwrap_or("lambda"));
        name.or(self.vm.primitive(id).map(|primitive| primitive.name)).unwrap_or_default().into()
    }

    /// Ids depend on what else has been loaded, so this names them.
    fn class(&self, class: Class) -> String {
        let kinds = Class::from(class.kinds);
        match (class.kinds, class.id) {
            (super::Kinds::CLOSURE, Some(code)) => format!("{kinds:?} {}", self.procedure(code)),
            (super::Kinds::RECORD, Some(id)) => {
                format!("{kinds:?} {}", self.vm.runtime.record_shape(id).name)
            }
            _ => format!("{class:?}"),
        }
    }

    fn typed(&self, id: Id) -> String {
        match self.graph[id].of {
            _ if self.graph[id].is_float => format!("{}: f64", self.value(id)),
            Type::ANY => self.value(id),
            Type { kinds, id: known @ Some(_), .. } => {
                format!("{}: {}", self.value(id), self.class(Class { kinds, id: known }))
            }
            of => format!("{}: {of}", self.value(id)),
        }
    }

    fn test(&self, test: Test, args: &[Id]) -> String {
        match test {
            Test::Is(class) => format!("{} is {}", self.values(args), self.class(class)),
            Test::HasId(class) => format!("{} has the id of {}", self.values(args), self.class(class)),
            _ => format!(" {}{}", hyphenated(test), self.values(args)),
        }
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Field { index, .. } => format!("field({index})"),
            Place::Captured { index, .. } => format!("captured({index})"),
            Place::Global(_) => "global".into(),
            _ => hyphenated(place),
        }
    }

    fn site(&self, site: Address) -> String {
        let (code, index) = self.vm.code_at(site);
        format!("{}+{index}", self.procedure(code.id))
    }

    fn state(&self, id: Id) -> String {
        let (node, mut text) = (&self.graph[id], String::new());
        let Some(state) = &node.state else { return text };
        let mut values = node.state_values();
        for frame in Vec::from_iter(state.newest.chain()).into_iter().rev() {
            let name = match frame.stage {
                Stage::Before(site) | Stage::Call(site) | Stage::Detour(site) => self.site(site),
                Stage::Control => "control".into(),
                Stage::Calling => "calling".into(),
                Stage::Returning => "returning".into(),
            };
            let own = values.split_off(..frame.registers.len()).unwrap_or_default();
            _ = write!(text, " [{name}{}]", self.values(own));
        }
        for (index, &(layout, count)) in state.objects.iter().enumerate() {
            let fields = self.values(values.split_off(..count).unwrap_or_default());
            _ = write!(text, " [@{index} = {}{fields}]", self.class(Class::of_layout(layout)));
        }
        text
    }

    fn node(&self, id: Id) -> String {
        let node = &self.graph[id];
        let name = match &node.op {
            Op::Guard(test, holds, _) => {
                return format!("guard{}{}", if *holds { "" } else { " not" }, self.test(*test, &node.args));
            }
            Op::Truth(test) => return format!("truth{}", self.test(*test, &node.args)),
            Op::Stretch => return "stretch".into(),
            Op::Alias => "alias".into(),
            Op::Parameter | Op::Constant(_) | Op::Described(_) | Op::Opaque => "opaque".into(),
            Op::Argument(word) => format!("argument({word})"),
            Op::Checkpoint => "checkpoint".into(),
            Op::Poll => "poll".into(),
            Op::PollMachineStack => "poll-machine-stack".into(),
            Op::CountDown(work) => format!("count-down({work})"),
            Op::Reserve(words) => format!("reserve({words})"),
            Op::Allocate(_) => "allocate".into(),
            Op::SymbolText => "symbol->string".into(),
            Op::Tie(index) => format!("tie({index})"),
            Op::Load(place) => format!("load {}", self.place(*place)),
            Op::Store(place, barrier) => {
                format!("store{} {}", if *barrier { "-with-barrier" } else { "" }, self.place(*place))
            }
            Op::Search(search) => format!("search {}", hyphenated(search)),
            Op::Transfer { lane, advances: true } => hyphenated(lane),
            Op::Transfer { lane, .. } => format!("peek {}", hyphenated(lane)),
            Op::FramesBelow => "frames-below".into(),
            Op::Capture(words) => format!("capture({words})"),
            Op::SharedContinuation => "shared-continuation".into(),
            Op::ValueCount => "value-count".into(),
            Op::ListOfValues => "list-of-values".into(),
            Op::Fixnum(op) => hyphenated(op),
            Op::Wrapping(op) => format!("wrapping-{}", hyphenated(op)),
            Op::ProductRemainder(is_modulo) => {
                if *is_modulo { "product-modulo" } else { "product-remainder" }.into()
            }
            Op::Float(op) => format!("float-{}", hyphenated(op)),
            Op::ToFloat => "to-float".into(),
            Op::ToFixnum => "to-fixnum".into(),
            Op::BoxFloat => "box-float".into(),
            Op::UnboxFloat(_) => "unbox-float".into(),
            Op::CharToInteger => "char->integer".into(),
            Op::IntegerToChar => "integer->char".into(),
            Op::Table(_) => "table".into(),
            Op::Apply { id, .. } => format!("apply {}", self.procedure((*id).into())),
            Op::Primitive { id, .. } => format!("primitive {}", self.procedure((*id).into())),
            Op::Call(call) => {
                let callee = match &call.callee {
                    Callee::Unknown | Callee::General => String::new(),
                    Callee::Code(id) => format!(" {}", self.procedure(*id)),
                    Callee::Clause(code) => format!(" {}", self.procedure(code.id)),
                    Callee::Own => " itself".into(),
                    Callee::Copy(_) => " a specialised copy".into(),
                };
                let how = match (&node.state, call.control) {
                    (_, Some(control)) => format!("call-with-{}", hyphenated(control)),
                    (None, _) => "tail-call".into(),
                    _ => "call".into(),
                };
                let verdict = call.verdict.map_or(String::new(), |why| format!("  ; not inlined: {why}"));
                // A fixnum in place of the closure is only the callee's id.
                let operands = &node.operands()[usize::from(self.graph.fixnum(node.args[0]).is_some())..];
                return format!("{how}{callee}:{}{}{verdict}", self.values(operands), self.state(id));
            }
        };
        format!("{name}{}{}", self.values(node.operands()), self.state(id))
    }

    fn block(&self, id: BlockId) -> String {
        let block = &self.graph[id];
        let parameters = Vec::from_iter(block.parameters.iter().map(|&id| self.typed(id)));
        let parameters =
            if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
        let mut text = format!("{}{parameters}:\n", self.label(id));
        for &id in &block.nodes {
            let result = if has_value(&self.graph[id].op) { self.typed(id) + " = " } else { String::new() };
            _ = writeln!(text, "  {result}{}", self.node(id));
        }
        let end = match &block.end {
            End::Open => "open".into(),
            End::Jump(target) => format!("jump {}{}", self.label(*target), self.values(&block.args)),
            End::Branch(test, [yes, no]) => {
                format!(
                    "if{} then {} else {}",
                    self.test(*test, &block.args),
                    self.label(*yes),
                    self.label(*no)
                )
            }
            End::Switch(..) => {
                let targets =
                    String::from_iter(block.successors().iter().map(|&it| format!(" {}", self.label(it))));
                format!("switch{} to{targets}", self.values(&block.args))
            }
            End::Return => format!("return{}", self.values(&block.args)),
            End::Throw => format!("throw{}", self.values(&block.args)),
            End::Exit(blame) => format!("exit {}", hyphenated(blame.cause)),
        };
        text + "  " + &end + "\n"
    }
}
