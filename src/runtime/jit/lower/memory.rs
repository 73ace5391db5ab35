//! Allocating, loading, and storing through the write barrier.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};

use super::Lowering;
use crate::runtime::heap::layout::*;
use crate::runtime::heap::offsets::{LIMIT, LOG_END, LOG_TOP, SHORT_NAMES, TOP_AT_STORE};
use crate::runtime::heap::{Heap, NURSERY_MAX_BYTES, ShortName, Value};
use crate::runtime::jit::clif::{payload, word};
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::offsets::HEAP;

impl Lowering<'_> {
    pub(super) fn lacks_room(&mut self, top: Ssa, words: usize) -> Ssa {
        if !self.vm.is_profiled() {
            let last = self.vm.runtime.eden_end() - words * WORD;
            return self.clif.compare(IntCC::UnsignedGreaterThan, top, last as u64);
        }
        // The profiler brings the limit nearer.
        let (end, limit) = (self.clif.add(top, word(words).into()), self.clif.load_field(HEAP + LIMIT));
        self.clif.ins().icmp(IntCC::UnsignedGreaterThan, end, limit)
    }

    pub(super) fn reserve(&mut self, words: usize) {
        let top = self.clif.top();
        let is_full = self.lacks_room(top, words);
        self.poll_if(is_full);
        self.run = Some((top, 0));
        self.now.has_allocated = true;
    }

    pub(super) fn allocate(&mut self, layout: Layout, fields: &[Id]) -> Ssa {
        let (start, at) = self.run.unwrap_or_else(|| (self.clif.top(), 0));
        let first = at + usize::from(layout.header.is_some());
        if let Some(header) = layout.header {
            let header = self.clif.constant(header.0);
            self.clif.store(header, start, word(at));
        }
        for (index, &field) in (first..).zip(fields) {
            let value = self.value(field);
            self.clif.store(value, start, word(index));
        }
        self.run = Some((start, first + fields.len()));
        self.clif.add(start, i64::from(word(at)) + layout.tag as i64)
    }

    /// Moves the top of the nursery past the objects that have just been made.
    pub(super) fn end_run(&mut self) {
        if let Some((start, words @ 1..)) = self.run.take() {
            let end = self.clif.add(start, word(words).into());
            self.clif.ins().set_pinned_reg(end);
        }
    }

    /// A name that is not short takes no room.
    pub(super) fn symbol_text(&mut self, symbol: Id) -> Ssa {
        let (symbol, clif) = (self.value(symbol), &mut self.clif);
        let id = clif.ins().ushr_imm_u(symbol, i64::from(IMMEDIATE_SHIFT));
        let offset = clif.ins().ishl_imm_u(id, i64::from(size_of::<ShortName>().ilog2()));
        let (table, start) = (clif.load_field(HEAP + SHORT_NAMES), clif.top());
        let name = clif.ins().iadd(table, offset);
        let [words @ .., bytes]: [Ssa; 4] = std::array::from_fn(|index| clif.load(name, word(index)));
        words.into_iter().enumerate().for_each(|(index, value)| clif.store(value, start, word(index)));
        let end = clif.ins().iadd(start, bytes);
        clif.ins().set_pinned_reg(end);
        let (text, absent) = (clif.add(start, OBJECT_TAG as i64), clif.constant(Value::ABSENT.bits()));
        clif.ins().select(bytes, text, absent)
    }

    pub(super) fn tie(&mut self, holder: Id, index: usize, held: Id) {
        let Op::Allocate(layout) = self.graph[holder].op else { unreachable!("only a new object is tied") };
        let [holder, held] = self.values(&[holder, held]);
        self.clif.store(held, holder, word(usize::from(layout.header.is_some()) + index) - layout.tag as i32);
    }

    /// An address and an offset. For an element of a string, the address is as if it were Latin-1.
    fn locate(&mut self, place: Place, args: &[Id]) -> (Ssa, i32) {
        const { assert!(1 << FIXNUM_SHIFT == WORD) };
        let offset = match place {
            Place::Global(root) => return (self.root_table(), word(root as usize)),
            Place::Register(Register::Captures) => return (self.clif.field(Register::Captures.offset()), 0),
            Place::Register(register) => return (self.machine(), register.offset() as i32),
            Place::Car => -(PAIR_TAG as i32),
            Place::Cdr => payload(PAIR_TAG, 0),
            Place::Box | Place::Byte | Place::NarrowChar | Place::Char => payload(OBJECT_TAG, 0),
            Place::Field { index, .. } | Place::Value(index) | Place::Part(index) => {
                payload(OBJECT_TAG, index)
            }
            Place::Captured { index, .. } => payload(CLOSURE_TAG, index),
            Place::Element => payload(VECTOR_TAG, 0),
            Place::VectorLength => (WORD / 2) as i32 - VECTOR_TAG as i32,
            Place::Length => (WORD / 2) as i32 - OBJECT_TAG as i32,
        };
        let object = self.value(args[0]);
        let Some(&index) = args.get(1) else { return (object, offset) };
        let mut index = self.value(index);
        if place != Place::Element {
            index = self.clif.ins().ushr_imm_u(index, i64::from(FIXNUM_SHIFT));
        }
        (self.clif.ins().iadd(object, index), offset)
    }

    pub(super) fn load(&mut self, place: Place, args: &[Id]) -> Ssa {
        let (flags, (address, offset)) = (MemFlagsData::trusted(), self.locate(place, args));
        match place {
            Place::VectorLength | Place::Length => {
                let length = self.clif.ins().uload32(flags, address, offset);
                self.tag_fixnum(length)
            }
            Place::Byte | Place::NarrowChar => {
                let byte = self.clif.ins().uload8(I64, flags, address, offset);
                if place == Place::Byte { self.tag_fixnum(byte) } else { self.tag_char(byte) }
            }
            Place::Char => {
                let [string, index] = self.values(args);
                let (narrow, join) = (self.clif.next_block(), self.clif.next_block());
                let is_narrow = self.clif.has_header(string, OBJECT_TAG, Header::new(Kind::Latin1, 0, 0));
                self.clif.divert(is_narrow, true, narrow);
                let is_widened = self.clif.has_header(string, OBJECT_TAG, Header::new(Kind::Widened, 0, 0));
                let inner = self.clif.load(string, offset);
                let wide = self.clif.ins().select(is_widened, inner, string);
                let scaled =
                    self.clif.ins().ushr_imm_u(index, i64::from(FIXNUM_SHIFT - size_of::<char>().ilog2()));
                let element = self.clif.ins().iadd(wide, scaled);
                let code = self.clif.ins().uload32(flags, element, offset);
                self.clif.jump(join, &[code]);
                self.clif.switch_to(narrow);
                let code = self.clif.ins().uload8(I64, flags, address, offset);
                self.clif.jump(join, &[code]);
                self.clif.switch_to(join);
                let code = self.clif.parameter(join, I64);
                self.tag_char(code)
            }
            _ => self.clif.load(address, offset),
        }
    }

    pub(super) fn store(&mut self, place: Place, args: &[Id], has_barrier: bool) {
        let (value, (address, offset)) =
            (self.value(args[args.len() - 1]), self.locate(place, &args[..args.len() - 1]));
        if matches!(place, Place::Byte | Place::NarrowChar) {
            let shift = if place == Place::Byte { FIXNUM_SHIFT } else { IMMEDIATE_SHIFT };
            let byte = self.clif.ins().ushr_imm_u(value, i64::from(shift));
            self.clif.ins().istore8(MemFlagsData::trusted(), byte, address, offset);
            return;
        }
        if has_barrier {
            let is_new = matches!(self.graph[args[args.len() - 1]].op, Op::Allocate(_));
            self.barrier(place, Some(value).filter(|_| !is_new), address, offset);
        }
        self.clif.store(value, address, offset);
    }

    /// Logs the slot if it is old and the value is young, as it is taken to be if there is none. That comes
    /// before the store, so that a full log can leave the whole instruction to the VM.
    fn barrier(&mut self, place: Place, value: Option<Ssa>, address: Ssa, offset: i32) {
        let (done, start) =
            (self.clif.next_block(), self.clif.constant(self.vm.runtime.nursery_start() as u64));
        let skip_if_young = |this: &mut Self, address, when| {
            let distance = this.clif.ins().isub(address, start);
            let is_young = this.clif.compare(IntCC::UnsignedLessThan, distance, NURSERY_MAX_BYTES as u64);
            this.clif.divert(is_young, when, done);
        };
        if let Some(value) = value {
            skip_if_young(self, value, false);
        }
        let (vm, top) = (self.now.machine.unwrap_or_else(|| self.clif.field(0)), self.clif.top());
        self.clif.store(top, vm, (HEAP + TOP_AT_STORE) as i32);
        // Variables are assigned again and again, and one that holds a young object is young or has been logged.
        if matches!(place, Place::Box | Place::Global(_)) {
            let earlier = self.clif.load(address, offset);
            let distance = self.clif.ins().isub(earlier, start);
            // Rotating puts what has no pointer's tag out of range.
            let distance = self.clif.add(distance, -1);
            let distance = self.clif.ins().rotr_imm_u(distance, 1);
            let is_logged =
                self.clif.compare(IntCC::UnsignedLessThan, distance, NURSERY_MAX_BYTES as u64 / 2);
            let logging = self.clif.cold_block();
            self.clif.branch(is_logged, done, logging);
            self.clif.switch_to(logging);
        }
        if !matches!(place, Place::Global(_)) {
            skip_if_young(self, address, true);
        }
        let entry = match place {
            Place::Global(root) => self.clif.constant(Heap::log_entry_for_root(root) as u64),
            _ => self.clif.add(address, offset.into()),
        };
        let (top, end) =
            (self.clif.load(vm, (HEAP + LOG_TOP) as i32), self.clif.load(vm, (HEAP + LOG_END) as i32));
        let is_full = self.clif.ins().icmp(IntCC::Equal, top, end);
        self.poll_if(is_full);
        self.clif.store(entry, top, 0);
        let top = self.clif.add(top, WORD as i64);
        self.clif.store(top, vm, (HEAP + LOG_TOP) as i32);
        self.clif.jump(done, &[]);
        self.clif.switch_to(done);
    }

    pub(super) fn value_count(&mut self, id: Id) -> Ssa {
        let (packed, [several, one, join]) = (self.value(id), [(); 3].map(|()| self.clif.next_block()));
        self.branch_on_class(packed, self.graph[id].of, Kinds::VALUES.into(), [several, one]);
        self.clif.switch_to(several);
        let count = self.load(Place::Length, &[id]);
        self.clif.jump(join, &[count]);
        self.clif.switch_to(one);
        let count = self.clif.constant(Value::small(1).bits());
        self.clif.jump(join, &[count]);
        self.clif.switch_to(join);
        self.clif.parameter(join, I64)
    }
}
