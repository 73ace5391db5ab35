//! A thin layer over Cranelift's IR, in which any block may be added to at any time.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, DataFlowGraph, Function, InsertBuilder, Inst, InstBuilder, InstInserterBase,
    JumpTableData, MemFlagsData, SigRef, Signature, SourceLoc, TrapCode, Type, UserFuncName, Value,
};
use cranelift_codegen::isa::CallConv;

use crate::runtime::heap::layout::{CLOSURE_TAG, Header, ID_SHIFT, Kind, WORD};
use crate::runtime::heap::offsets::TOP;
use crate::runtime::vm::native::Row;
use crate::runtime::vm::native::offsets::{ENTRY_POINTS, HEAP};

/// What all native code for one VM is made for.
#[derive(Clone, Copy)]
pub struct Target {
    /// The convention of `extern "C"`.
    pub host_convention: CallConv,
    /// The address of the `Vm`.
    pub vm: usize,
    pub stack_base: usize,
}

/// The pinned register is the top of the nursery. The heap's own field is out of date while native code runs.
pub struct Clif {
    function: Function,
    /// Where instructions are being added.
    block: Block,
    target: Target,
    /// `Backend::assemble` finds the addresses of the instructions that are added while this has a value.
    pub stretch: Option<usize>,
}

/// Source locations from this on are those of stretches, and the ones below are the labels of calls.
pub const FIRST_STRETCH: usize = 1 << 24;

const NATIVE: CallConv = CallConv::Tail;
const NATIVE_RESULTS: usize = 2;

pub fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); parameters],
        returns: vec![AbiParam::new(I64); results],
        call_conv: convention,
    }
}

/// Of a native function. Arguments all go in registers, so a caller may leave out the last ones
/// if the callee does not use them.
pub fn native_signature(parameters: usize) -> Signature {
    signature(NATIVE, parameters, NATIVE_RESULTS)
}

pub fn word(index: usize) -> i32 {
    (index * WORD) as i32
}

/// From an object with a header to its word `index` after that.
pub fn payload(tag: u64, index: usize) -> i32 {
    word(1 + index) - tag as i32
}

/// Lets `Clif::ins` append to the current block.
pub struct Append<'b>(FuncCursor<'b>);

impl<'b> InstInserterBase<'b> for Append<'b> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.0.func.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.0.func.dfg
    }

    fn insert_aux_inst(&mut self, inst: Inst) {
        (&mut self.0).insert_built_inst(inst);
    }

    fn insert_built_inst(mut self, inst: Inst) -> &'b mut DataFlowGraph {
        self.insert_aux_inst(inst);
        &mut self.0.func.dfg
    }
}

impl Clif {
    /// Also returns the function's parameters.
    pub fn new(signature: Signature, target: Target) -> (Self, Vec<Value>) {
        let count = signature.params.len();
        let mut function = Function::with_name_signature(UserFuncName::default(), signature);
        function.params.ensure_base_srcloc(SourceLoc::new(0));
        let block = function.dfg.make_block();
        function.layout.append_block(block);
        let parameters = (0..count).map(|_| function.dfg.append_block_param(block, I64)).collect();
        (Clif { function, block, target, stretch: None }, parameters)
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn ins(&mut self) -> InsertBuilder<'_, Append<'_>> {
        let location =
            self.stretch.map_or_else(SourceLoc::default, |it| SourceLoc::new((FIRST_STRETCH + it) as u32));
        InsertBuilder::new(Append(
            FuncCursor::new(&mut self.function).with_srcloc(location).at_bottom(self.block),
        ))
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn current(&self) -> Block {
        self.block
    }

    /// A block that is part of the function only once something switches to it.
    pub fn block(&mut self) -> Block {
        self.function.dfg.make_block()
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.function.layout.set_cold(block);
        block
    }

    /// A block with so many parameters, each a word.
    pub fn block_taking(&mut self, count: usize) -> Block {
        let block = self.block();
        for _ in 0..count {
            self.parameter(block, I64);
        }
        block
    }

    pub fn parameter(&mut self, block: Block, of: Type) -> Value {
        self.function.dfg.append_block_param(block, of)
    }

    pub fn parameters<const N: usize>(&self, block: Block) -> [Value; N] {
        std::array::from_fn(|index| self.function.dfg.block_params(block)[index])
    }

    pub fn switch_to(&mut self, block: Block) {
        if !self.function.layout.is_block_inserted(block) {
            self.function.layout.append_block(block);
        }
        self.block = block;
    }

    pub fn jump(&mut self, block: Block, arguments: &[Value]) {
        self.ins().jump(block, &Vec::from_iter(arguments.iter().map(|&value| BlockArg::Value(value))));
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Adds to `block` for a while, and then carries on where it was.
    pub fn aside<T>(&mut self, block: Block, fill: impl FnOnce(&mut Self) -> T) -> T {
        let resumed = self.block;
        self.switch_to(block);
        let result = fill(self);
        self.block = resumed;
        result
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.function.layout.is_cold(block)
    }

    /// A block that is cold if the current one is.
    pub fn next_block(&mut self) -> Block {
        if self.function.layout.is_cold(self.block) { self.cold_block() } else { self.block() }
    }

    /// Goes to `block` if the truth of `condition` is `when`, and otherwise carries on.
    pub fn divert(&mut self, condition: Value, when: bool, block: Block) {
        let rest = self.next_block();
        let (yes, no) = if when { (block, rest) } else { (rest, block) };
        self.branch(condition, yes, no);
        self.switch_to(rest);
    }

    /// Ends the current block by going to the case for `key`. They are in order, and have the same low bits
    /// as far as `shift`. It makes a jump table where they are close together, and else a search.
    pub fn search(&mut self, key: Value, cases: &[(u64, Block)], shift: u32, otherwise: Block) {
        let [earlier @ .., (last_bits, last)] = cases else { return self.jump(otherwise, &[]) };
        if cases.len() <= 4 {
            for &(bits, block) in earlier {
                let matches = self.compare(IntCC::Equal, key, bits);
                self.divert(matches, true, block);
            }
            let matches = self.compare(IntCC::Equal, key, *last_bits);
            return self.branch(matches, *last, otherwise);
        }
        let (lowest, span) = (cases[0].0, last_bits - cases[0].0);
        if span >> shift < 8 * cases.len() as u64 {
            let mut table = vec![otherwise; (span >> shift) as usize + 1];
            cases.iter().for_each(|&(bits, block)| table[((bits - lowest) >> shift) as usize] = block);
            // Rotating brings a wrong tag to the top, where it puts the index out of range.
            let relative = self.add(key, (lowest as i64).wrapping_neg());
            let index = self.ins().rotr_imm_u(relative, i64::from(shift));
            let outside = self.compare(IntCC::UnsignedGreaterThanOrEqual, index, table.len() as u64);
            self.divert(outside, true, otherwise);
            let index = self.ins().ireduce(I32, index);
            return self.jump_table(index, &table, otherwise);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let above = self.block();
        let is_above = self.compare(IntCC::UnsignedGreaterThanOrEqual, key, upper[0].0);
        self.divert(is_above, true, above);
        self.search(key, lower, shift, otherwise);
        self.switch_to(above);
        self.search(key, upper, shift, otherwise);
    }

    /// Jumps to `targets[index]`, or to `otherwise` if there is none. `index` has 32 bits.
    fn jump_table(&mut self, index: Value, targets: &[Block], otherwise: Block) {
        let function = &mut self.function;
        let calls: Vec<_> = targets.iter().map(|&block| function.dfg.block_call(block, &[])).collect();
        let table = JumpTableData::new(function.dfg.block_call(otherwise, &[]), &calls);
        let table = function.create_jump_table(table);
        self.ins().br_table(index, table);
    }

    pub fn constant(&mut self, bits: u64) -> Value {
        self.ins().iconst(I64, bits as i64)
    }

    pub fn add(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 { value } else { self.ins().iadd_imm_s(value, amount) }
    }

    pub fn compare(&mut self, condition: IntCC, value: Value, bits: u64) -> Value {
        self.ins().icmp_imm_s(condition, value, bits as i64)
    }

    pub fn load(&mut self, address: Value, offset: i32) -> Value {
        self.ins().load(I64, MemFlagsData::trusted(), address, offset)
    }

    pub fn load_32(&mut self, address: Value, offset: i32) -> Value {
        self.ins().load(I32, MemFlagsData::trusted(), address, offset)
    }

    pub fn store(&mut self, value: Value, address: Value, offset: i32) {
        self.ins().store(MemFlagsData::trusted(), value, address, offset);
    }

    pub fn float_from_bits(&mut self, bits: Value) -> Value {
        self.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    pub fn bits_of_float(&mut self, float: Value) -> Value {
        self.ins().bitcast(I64, MemFlagsData::new(), float)
    }

    /// Zero if the bits of `value` under `mask` are `tag`. The mask is within the lowest byte.
    pub fn tag_difference(&mut self, value: Value, mask: u64, tag: u64) -> Value {
        let difference = self.add(value, -(tag as i64));
        let low = self.ins().ireduce(I8, difference);
        if mask == u64::from(u8::MAX) { low } else { self.ins().band_imm_u(low, mask as i64) }
    }

    /// Whether the kind and the id in an object's header are those of `header`.
    pub fn has_header(&mut self, object: Value, tag: u64, header: Header) -> Value {
        let low = self.load_32(object, -(tag as i32));
        self.ins().icmp_imm_u(IntCC::Equal, low, i64::from(header.0 as u32))
    }

    /// The address of what is at `offset` in the `Vm`.
    pub fn field(&mut self, offset: usize) -> Value {
        self.constant((self.target.vm + offset) as u64)
    }

    /// The address of the `Vm`, for several accesses. Cranelift would make a constant again for each.
    pub fn machine(&mut self) -> Value {
        let (address, zero) = (self.field(0), self.constant(0));
        self.ins().bor(address, zero)
    }

    pub fn load_field(&mut self, offset: usize) -> Value {
        let field = self.field(offset);
        self.load(field, 0)
    }

    pub fn store_field(&mut self, value: Value, offset: usize) {
        let field = self.field(offset);
        self.store(value, field, 0);
    }

    pub fn top(&mut self) -> Value {
        self.ins().get_pinned_reg(I64)
    }

    pub fn save_top(&mut self) {
        let top = self.top();
        self.store_field(top, HEAP + TOP);
    }

    pub fn restore_top(&mut self) {
        let top = self.load_field(HEAP + TOP);
        self.ins().set_pinned_reg(top);
    }

    /// Looks a closure up in `vm::entry_points`, by its `code` if that is known.
    pub fn entry_point(&mut self, code: Option<u32>, closure: Value, argc: usize) -> Value {
        let rows = self.load_field(ENTRY_POINTS);
        if let Some(code) = code {
            return self.load(rows, code as i32 * size_of::<Row>() as i32 + word(argc));
        }
        // What this leaves of the bits below the id is the same for every closure.
        let shift = ID_SHIFT - size_of::<Row>().ilog2();
        let header = self.ins().uload32(MemFlagsData::trusted(), closure, -(CLOSURE_TAG as i32));
        let scaled = self.ins().ushr_imm_u(header, i64::from(shift));
        let row = self.ins().iadd(rows, scaled);
        self.load(row, word(argc) - (Header::new(Kind::Closure, 0, 0).0 >> shift) as i32)
    }

    fn import(&mut self, convention: CallConv, parameters: usize, results: usize) -> SigRef {
        let is_it = |it: &Signature| {
            (it.call_conv, it.params.len(), it.returns.len()) == (convention, parameters, results)
        };
        let known = self.function.dfg.signatures.iter().find(|it| is_it(it.1)).map(|it| it.0);
        known.unwrap_or_else(|| self.function.import_signature(signature(convention, parameters, results)))
    }

    /// Calls an `extern "C"` function that leaves the heap alone.
    pub fn call_c(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let signature = self.import(self.target.host_convention, arguments.len(), 1);
        let target = self.constant(function as u64);
        let call = self.ins().call_indirect(signature, target, arguments);
        self.function.dfg.first_result(call)
    }

    /// Calls any such function, with the address of the `Vm`'s field at `offset` and then `arguments`.
    pub fn call_rust(&mut self, function: *const (), offset: usize, arguments: &[Value]) -> Value {
        self.save_top();
        let first = self.field(offset);
        let result = self.call_c(function, &[&[first], arguments].concat());
        self.restore_top();
        result
    }

    /// Calls one that takes the `Vm`, `argument` and the top of the nursery, and returns `handover::Allocated`.
    pub fn call_allocating(&mut self, function: *const (), argument: Value) -> Value {
        let (signature, target) =
            (self.import(self.target.host_convention, 3, 2), self.constant(function as u64));
        let arguments = [self.field(0), argument, self.top()];
        let call = self.ins().call_indirect(signature, target, &arguments);
        let [result, top] = [0, 1].map(|index| self.function.dfg.inst_results(call)[index]);
        self.ins().set_pinned_reg(top);
        result
    }

    /// Returns the value and the frame pointer. `Backend::assemble` finds the return address of a call
    /// that has a `label`.
    pub fn call_native(&mut self, target: Value, arguments: &[Value], label: Option<usize>) -> [Value; 2] {
        let signature = self.import(NATIVE, arguments.len(), NATIVE_RESULTS);
        let call = self.ins().call_indirect(signature, target, arguments);
        if let Some(label) = label {
            self.function.set_srcloc(call, SourceLoc::new(label as u32));
        }
        let results = self.function.dfg.inst_results(call);
        [results[0], results[1]]
    }

    pub fn tail_call_native(&mut self, target: Value, arguments: &[Value]) {
        let signature = self.import(NATIVE, arguments.len(), NATIVE_RESULTS);
        self.ins().return_call_indirect(signature, target, arguments);
    }

    /// Ends the current block after a call that does not return.
    pub fn unreachable(&mut self) {
        self.ins().trap(TrapCode::unwrap_user(1));
    }
}
