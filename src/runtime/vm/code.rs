//! Loaded code, and the tables that find it from a closure or from a resume point.
//!
//! Code lives as long as a closure or a frame refers to its unit; full collections free the rest.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;

use super::cells::GlobalCell;
use super::counts::Counts;
use super::native_frames::NativeFrames;
use super::op::{Address, Landing, Op, StoredOp, special};
use super::{Arguments, Body, Cx, Definition, PrimitiveFn, Vm};
use crate::front::bytecode::{Constant, ConstantId, Function, FunctionId, Instr, Liveness, Unit};
use crate::runtime::data;
use crate::runtime::heap::{Closure, Root, TooLarge, Value, layout};

/// Marks an entry whose calls all go through `Vm::call`.
pub const VARIABLE_ARGC: u32 = u32::MAX;

/// Roughly what an instruction takes in all its forms, source included, for pacing collections.
const BYTES_PER_INSTRUCTION: usize = 512;
const BYTES_PER_FUNCTION: usize = 2048;

/// What a call needs to know of a code.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Entry {
    pub pc: Address,
    /// The number of arguments with which a call may simply jump to `pc`.
    pub argc: u32,
    /// Its native code, or zero.
    pub native: usize,
    /// How often native code has had to call it the general way.
    pub general_calls: u32,
    /// For a primitive with a Rust function, a bit for each small number of arguments that it takes.
    pub primitive_argcs: u8,
}

impl Entry {
    const EMPTY: Entry =
        Entry { pc: Address(0), argc: VARIABLE_ARGC, native: 0, general_calls: 0, primitive_argcs: 0 };

    fn of_primitive(definition: &Definition) -> Entry {
        let takes =
            |&argc: &usize| matches!(definition.body, Body::Rust(_)) && definition.arity.accepts(argc);
        Entry { primitive_argcs: (0..8).filter(takes).map(|argc| 1 << argc).sum(), ..Entry::EMPTY }
    }

    #[inline]
    pub fn is_primitive_that_takes(&self, argc: usize) -> bool {
        argc < 8 && self.primitive_argcs >> argc & 1 == 1
    }
}

/// What the functions of a top-level form share.
pub struct LoadedUnit {
    /// The id of each function.
    pub codes: Vec<u32>,
    pub constants: Vec<Root>,
    pub bytecode: Unit,
    pub traced: Cell<bool>,
}

pub struct Code {
    pub id: u32,
    pub function: Rc<Function>,
    pub(super) unit: Rc<LoadedUnit>,
    /// Its `Enter` op. The instructions follow.
    pub header: Address,
    /// The cells that its ops depend on. Set when it is first called.
    pub(super) watched: OnceCell<Vec<Rc<GlobalCell>>>,
    /// Operand lists too long for an op, by instruction.
    pub(super) long_operands: RefCell<HashMap<usize, Box<dyn Any>>>,
    /// How many more of the continuations that it has been given were copied than were not, and the same for
    /// those that were copied while it was still running.
    pub(super) continuations_copied: Cell<[i8; 2]>,
    /// It is the user's, makes tail calls, and has been in native code, which does not record them.
    pub(super) hides_tail_calls: Cell<bool>,
    /// Where native code goes to call it. That is `stub` while it has no native code of its own.
    pub entry_point: Cell<usize>,
    stub: Cell<usize>,
    liveness: OnceCell<Liveness>,
}

impl Code {
    pub fn address(&self, instruction: usize) -> Address {
        self.header.offset(1 + instruction)
    }

    pub fn instruction_at(&self, address: Address) -> usize {
        address.index() - self.header.index() - 1
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::of(&self.function))
    }

    pub fn sibling(&self, function: FunctionId) -> u32 {
        self.unit.codes[function.0 as usize]
    }

    pub fn constant(&self, id: ConstantId) -> &Root {
        &self.unit.constants[id.0 as usize]
    }

    /// The ids of the clauses before it in its procedure, nearest first.
    pub fn earlier_clauses(&self) -> impl Iterator<Item = u32> {
        let before = |&id: &u32| {
            let leads_there = |it: &Rc<Function>| it.next_clause.is_some_and(|next| self.sibling(next) == id);
            Some(self.unit.codes[self.unit.bytecode.functions.iter().position(leads_there)?])
        };
        std::iter::successors(before(&self.id), before)
    }

    pub fn has_stub(&self) -> bool {
        self.stub.get() != 0
    }

    /// `stub` has to start it in the interpreter.
    pub fn set_stub(&self, stub: usize) {
        self.stub.set(stub);
        self.set_native(self.entry_point.get());
    }

    /// Zero if it has none.
    pub(super) fn set_native(&self, native: usize) {
        self.entry_point.set(if native == 0 { self.stub.get() } else { native });
    }

    /// Whether it has ever been called.
    pub fn has_run(&self) -> bool {
        self.watched.get().is_some()
    }

    /// The unit that it was compiled in.
    pub fn bytecode(&self) -> &Unit {
        &self.unit.bytecode
    }
}

/// What is known of each op, beside the op itself.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Site {
    pub code: u32,
    /// For a call.
    pub landing: Landing,
    /// For a call with a small base, the caller's registers that are live across it, once worked
    /// out. Bit zero, the resume point's, is then set.
    pub live: u32,
    pub seen: super::select::Seen,
    /// Native code kept failing its guesses here, so it now takes the general way.
    pub has_deoptimised: bool,
    /// How often native code from here has been dropped because it kept leaving.
    pub recompilations: u8,
    /// Running from here has been worth compiling. For a function's header, that is a call of it.
    pub is_hot: bool,
    /// Only just: see `Vm::is_lukewarm`.
    pub is_lukewarm: bool,
    /// The native tier cannot compile from here.
    pub is_refused: bool,
    /// Native code from here has met floats that have to be allocated.
    pub has_wide_floats: bool,
    pub heat: u32,
    /// For the resume point of a native frame, its size and its index in `CodeTable::native_frames`.
    pub native_size: u16,
    pub native_frames: u32,
}

pub struct CodeTable {
    pub ops: Vec<Cell<StoredOp>>,
    pub sites: Vec<Site>,
    pub counts: Vec<Counts>,
    /// By code id. The first ids are the primitives'.
    pub entries: Vec<Entry>,
    codes: Vec<Option<Rc<Code>>>,
    pub primitives: Vec<&'static Definition>,
    pub functions: Vec<PrimitiveFn>,
    primitive_closures: HashMap<u16, Root>,
    /// See `Vm::divert_calls`.
    pub diverts: bool,
    /// Whether any code has ever done so: see `Code::hides_tail_calls`.
    pub hides_tail_calls: bool,
    pub native_frames: Vec<Option<Rc<NativeFrames>>>,
    free_ids: Vec<u32>,
    /// Runs of free ops, by their length.
    free_ops: HashMap<usize, Vec<Address>>,
}

impl CodeTable {
    pub fn new(primitives: Vec<&'static Definition>) -> Self {
        let function = |definition: &&Definition| match definition.body {
            Body::Rust(function) => function,
            Body::Control(_) => never_applied,
        };
        CodeTable {
            ops: special::OPS.map(|op| Cell::new(StoredOp::new(op))).to_vec(),
            sites: special::OPS
                .map(|op| match op {
                    Op::CallSlowly { base, dst } => {
                        Site { landing: Landing::new(base, dst), ..Site::default() }
                    }
                    _ => Site::default(),
                })
                .to_vec(),
            counts: vec![Counts::default(); special::OPS.len()],
            entries: primitives.iter().map(|definition| Entry::of_primitive(definition)).collect(),
            codes: vec![None; primitives.len()],
            functions: primitives.iter().map(function).collect(),
            primitives,
            primitive_closures: HashMap::new(),
            diverts: false,
            hides_tail_calls: false,
            native_frames: Vec::new(),
            free_ids: Vec::new(),
            free_ops: HashMap::new(),
        }
    }

    /// `None` for a primitive's id, or one that is not in use.
    pub fn get(&self, id: u32) -> Option<&Rc<Code>> {
        self.codes.get(id as usize)?.as_ref()
    }

    /// The code that the op at `address` belongs to, and the index of its instruction.
    pub fn at(&self, address: Address) -> (&Rc<Code>, usize) {
        let code = self.get(self.sites[address.index()].code).expect("frames keep their code alive");
        (code, code.instruction_at(address))
    }

    pub fn instruction(&self, address: Address) -> &Instr {
        let (code, index) = self.at(address);
        &code.function.instructions[index]
    }

    /// The clauses of the procedure whose closures have this code id.
    pub fn clauses(&self, id: u32) -> impl Iterator<Item = &Rc<Code>> {
        std::iter::successors(self.get(id), |code| self.get(code.sibling(code.function.next_clause?)))
    }

    pub fn clause_for(&self, id: u32, argc: usize) -> Option<&Rc<Code>> {
        self.clauses(id).find(|code| code.function.arity.accepts(argc))
    }

    fn new_id(&mut self) -> u32 {
        self.free_ids.pop().unwrap_or_else(|| {
            self.codes.push(None);
            self.entries.push(Entry::EMPTY);
            self.codes.len() as u32 - 1
        })
    }

    /// The first of a run of ops that nothing is known of.
    pub(super) fn reserve_ops(&mut self, count: usize) -> Address {
        let length = room_for_ops(count);
        let first = self.free_ops.get_mut(&length).and_then(Vec::pop).unwrap_or_else(|| {
            let start = self.ops.len();
            self.ops.resize(start + length, Cell::new(StoredOp::new(Op::Step)));
            self.sites.resize(start + length, Site::default());
            self.counts.resize(start + length, Counts::default());
            Address::of(start)
        });
        self.ops[first.index()..][..length].fill(Cell::new(StoredOp::new(Op::Step)));
        self.sites[first.index()..][..length].fill(Site::default());
        self.counts[first.index()..][..length].fill(Counts::default());
        first
    }

    pub(super) fn release_ops(&mut self, first: Address, count: usize) {
        self.free_ops.entry(room_for_ops(count)).or_default().push(first);
    }

    fn add(&mut self, id: u32, function: &Rc<Function>, unit: &Rc<LoadedUnit>) {
        let count = function.instructions.len() + 1;
        let header = self.reserve_ops(count);
        self.ops[header.index()].set(StoredOp::new(Op::Enter { code: id }));
        self.sites[header.index()..][..count].fill(Site { code: id, ..Site::default() });
        for (site, instr) in self.sites[header.index() + 1..].iter_mut().zip(&function.instructions) {
            if let Instr::Call { base, dst, .. } = *instr {
                site.landing = Landing::new(base, dst);
            }
        }
        self.entries[id as usize] =
            Entry { pc: header, argc: super::divert::entry_argc(function, self.diverts), ..Entry::EMPTY };
        self.codes[id as usize] = Some(Rc::new(Code {
            id,
            function: function.clone(),
            unit: unit.clone(),
            header,
            watched: OnceCell::new(),
            long_operands: RefCell::default(),
            continuations_copied: Cell::default(),
            hides_tail_calls: Cell::new(false),
            entry_point: Cell::new(0),
            stub: Cell::new(0),
            liveness: OnceCell::new(),
        }));
    }

    /// Frees the code that the collection did not reach, and returns the size of the rest.
    pub fn sweep(&mut self) -> usize {
        let mut cells = HashMap::new();
        self.sweep_native_frames();
        let dead = self.codes.iter_mut().filter_map(|slot| slot.take_if(|code| !code.unit.traced.get()));
        for code in Vec::from_iter(dead) {
            self.free_ids.push(code.id);
            self.release_ops(code.header, code.function.instructions.len() + 1);
            cells.extend(
                code.watched.get().into_iter().flatten().map(|cell| (Rc::as_ptr(cell), cell.clone())),
            );
        }
        for cell in cells.values() {
            cell.watchers.borrow_mut().retain(|&id| self.get(id).is_some());
        }
        let kept = self.codes.iter().flatten().inspect(|code| code.unit.traced.set(false));
        kept.map(|code| size_of_function(&code.function)).sum()
    }
}

extern "C-unwind" fn never_applied<'h>(_: Cx<'h>, _: Arguments<'_, 'h>) -> Value<'h> {
    unreachable!("control primitives are called, never applied in line")
}

/// Rounds up to one of a few lengths, so that the room can be used again.
fn room_for_ops(count: usize) -> usize {
    count.next_multiple_of((count.next_power_of_two() / 8).max(4))
}

fn size_of_function(function: &Function) -> usize {
    BYTES_PER_FUNCTION + BYTES_PER_INSTRUCTION * function.instructions.len()
}

impl Vm {
    /// Loads a unit, and returns the procedure that runs it.
    pub fn load(&mut self, unit: Unit) -> Result<Root, TooLarge> {
        unit.verify().expect("the compiler emits sound bytecode");
        let size: usize = unit.functions.iter().map(|function| size_of_function(function)).sum();
        // Addresses and ids have only so many bits.
        if self.code.ops.len() * size_of::<Op>() + size > i32::MAX as usize
            || self.code.entries.len() + unit.functions.len() > layout::MAX_IDS
        {
            return Err(TooLarge);
        }
        for constant in &unit.constants {
            if let Constant::Primitive(primitive) = constant {
                self.primitive_closure(primitive.id);
            }
        }
        let runtime = &self.runtime;
        let data = unit
            .constants
            .iter()
            .filter_map(|it| if let Constant::Datum(datum) = it { Some(datum) } else { None });
        let mut data = data::quote_all(runtime, data)?.into_iter();
        let codes: Vec<u32> = unit.functions.iter().map(|_| self.code.new_id()).collect();
        let constants = unit.constants.iter().map(|constant| {
            // SAFETY: the verifier has seen that these procedures capture nothing. `trace_code` visits a
            // unit's constants once, and an untraced unit is freed.
            unsafe {
                runtime.weak_root(match constant {
                    Constant::Primitive(primitive) => {
                        runtime.get(&self.code.primitive_closures[&primitive.id])
                    }
                    Constant::Procedure(function) => {
                        runtime.closure(codes[function.0 as usize], [].into_iter()).into()
                    }
                    Constant::Datum(_) => data.next().unwrap_or(Value::UNSPECIFIED),
                    Constant::Unspecified => Value::UNSPECIFIED,
                    Constant::Absent => Value::ABSENT,
                })
            }
        });
        let constants = constants.collect();
        drop(data);
        let unit = Rc::new(LoadedUnit { codes, constants, bytecode: unit, traced: Cell::new(false) });
        for (&id, function) in unit.codes.iter().zip(&unit.bytecode.functions) {
            self.code.add(id, function, &unit);
            self.runtime.heap.name_procedure(id, function.procedure.name.clone(), function.arity.required);
        }
        self.runtime.count_outside(size);
        // SAFETY: the verifier has seen that the first function captures nothing.
        Ok(self.runtime.root(unsafe { self.runtime.closure(unit.codes[0], [].into_iter()) }.into()))
    }

    /// The one closure of a primitive.
    pub fn primitive_closure(&mut self, id: u16) -> Root {
        let (heap, primitive) = (&mut self.runtime.heap, self.code.primitives[usize::from(id)]);
        let closure = self.code.primitive_closures.entry(id).or_insert_with(|| {
            heap.name_procedure(id.into(), Some(primitive.name.into()), primitive.arity.required);
            // SAFETY: no primitive takes its closure to have slots without looking.
            heap.root(unsafe { heap.closure(id.into(), [].into_iter()) }.into())
        });
        heap.root(heap.get(closure))
    }

    /// The clauses of a procedure written in Scheme. A primitive has none.
    pub fn clauses_of(&self, closure: Closure<'_>) -> Vec<Rc<Code>> {
        self.code.clauses(closure.code()).cloned().collect()
    }

    pub fn primitive_of(&self, closure: Closure<'_>) -> Option<&'static Definition> {
        self.code.primitives.get(closure.code() as usize).copied()
    }
}
