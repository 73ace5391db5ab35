//! Every op: its operands and what it does. `op` makes the types from this list, and `interpret` the
//! dispatch loop, where the macros that these use are. `select` chooses among them.
//!
//! An op holds only a fast path. One that cannot finish changes nothing, and `fast!` leaves its
//! instruction to `step`. Unless said otherwise, arithmetic is on fixnums. In a call, `here` is the op's
//! own address. One that tests something jumps to `target` if the outcome is `when`.

/// Passes the list, and then that of `fuse`, to `$then`. The ops call the machine `$vm` and the frame `$fp`.
macro_rules! with_ops {
    ($then:ident, $vm:ident, $fp:ident) => {
        super::fuse::with_fusions! { $then [
            /// Has no fast path.
            Step => { leave!(Flow::Step) }
            /// Stands before a function's first op. Calls come here until it is linked, or if it is native.
            Enter { code: u32 } => { leave!(Flow::Enter(code as usize)) }

            /// `dst = src`
            Move { dst: Reg, src: Reg } => { set!(dst, r!(src)) }
            /// `dst` = the value whose bits are `k`.
            Immediate { dst: Reg, k: u64 } => { set!(dst, Value::from_bits(k)) }
            /// `dst` = the root `slot`.
            Constant { dst: Reg, slot: u32 } => { set!(dst, $vm.runtime.slot(slot)) }
            /// The same, unless that is an unbound global.
            Global { dst: Reg, slot: u32 } => { set!(dst, global!(slot)) }
            /// `slot = src`, for a global that nothing relies on.
            SetGlobal { src: Reg, slot: u32 } => {
                $vm.runtime.set_slot(slot, r!(src));
                next!()
            }
            /// `dst` = slot `index` of the running closure.
            Captured { dst: Reg, index: u32 } => {
                set!(dst, r!(CLOSURE).as_closure().unwrap_unchecked().get(index as usize).unwrap_unchecked())
            }
            /// `dst` = a closure of `code` over `count` registers.
            Closure { count: u8, dst: Reg, code: u32, captured: *const Reg } => {
                need_words!((usize::from(count) + 1));
                let captured = std::slice::from_raw_parts(captured, count.into());
                set!(dst, $vm.runtime.closure(code, captured.iter().map(|&reg| r!(reg))).into())
            }
            /// The same for at most four, which are commonest.
            SmallClosure { count: u8, dst: Reg, code: u32, captured: [Reg; 4] } => {
                need_words!(5);
                set!(dst, $vm.runtime.small_closure(code, count.into(), captured.map(|reg| r!(reg))).into())
            }
            /// `dst` = a new box that holds `src`.
            Box { dst: Reg, src: Reg } => {
                need_words!(2);
                set!(dst, $vm.runtime.boxed(r!(src)).into())
            }
            /// `dst` = what the box `src` holds, unless that has yet to be defined.
            Unbox { dst: Reg, src: Reg } => {
                let value = r!(src).as_boxed().unwrap_unchecked().get();
                set!(dst, fast!((value != Value::ABSENT).then_some(value)))
            }
            /// Stores `src` in the box `target`.
            SetBox { target: Reg, src: Reg } => {
                r!(target).as_boxed().unwrap_unchecked().set(&$vm.runtime, r!(src));
                next!()
            }
            /// Spreads exactly `count` multiple values.
            Unpack { count: u8, src: Reg, required: [Reg; 4] } => {
                let values = fast!(r!(src).as_values()).as_slice();
                fast!((values.len() == usize::from(count)).then_some(()));
                for (&dst, &value) in required.iter().zip(values) {
                    r!(dst) = value;
                }
                next!()
            }

            /// Jumps forward.
            Jump { target: Address } => { go!(target) }
            /// Jumps back, and spends fuel.
            Loop { target: Address } => {
                spend_fuel!();
                go!(target)
            }
            /// The same, to a head that has, or is about to get, native code.
            HotLoop { target: Address } => {
                spend_fuel!();
                go!(target);
                leave!(Flow::Resume)
            }
            /// Tests `src`.
            Branch { when: bool, src: Reg, target: Address } => { branch!(r!(src).is_true(), when, target) }
            /// Jumps to the case for `src`, if there is one. They are in ascending order.
            Switch { src: Reg, count: u32, cases: *const (u64, Address) } => {
                let cases = std::slice::from_raw_parts(cases, count as usize);
                let found = cases.binary_search_by_key(&r!(src).bits(), |case| case.0).unwrap_or(cases.len());
                record!(note_case(found));
                match cases.get(found) {
                    Some(case) => go!(case.1),
                    None => next!(),
                }
            }

            /// Calls a code that takes these arguments and needs no closure, or has it. `first` is its first op.
            CallCode { base: Reg, dst: Reg, first: Address, code: u32 } => {
                spend_fuel!();
                push_frame!(base, here!());
                enter_code!(code, first)
            }
            /// Calls what the root `slot` holds.
            CallGlobal { base: Reg, dst: Reg, argc: u16, here: Address, slot: u32 } => {
                let callee = global!(slot);
                spend_fuel!();
                push_frame!(base, here);
                r!(CLOSURE) = callee;
                enter_closure!(callee, argc)
            }
            /// Calls the closure in the new frame.
            Call { base: Reg, dst: Reg, argc: u16, here: Address } => {
                spend_fuel!();
                push_frame!(base, here);
                enter_closure!(r!(CLOSURE), argc)
            }
            /// Does the work of a call of an accessor of the record type `of`.
            CallAccessor { base: Reg, dst: Reg, of: u32, field: u32 } => {
                set!(dst, fast!(fast!(record_argument!(base, of)).get(field as usize)))
            }
            /// The same for a modifier.
            CallModifier { base: Reg, dst: Reg, of: u32, field: u32 } => {
                let value = r!(base + FIRST_ARGUMENT + 1);
                fast!(fast!(record_argument!(base, of)).set(&$vm.runtime, field as usize, value));
                set!(dst, Value::UNSPECIFIED)
            }
            /// The same for its predicate.
            CallPredicate { base: Reg, dst: Reg, of: u32 } => {
                set!(dst, Value::bool(record_argument!(base, of).is_some()))
            }
            /// A call that is left to `step`.
            CallSlowly { base: Reg, dst: Reg } => { leave!(Flow::Step) }
            /// `CallCode` in this frame.
            TailCallCode { here: Address, first: Address, code: u32 } => {
                spend_fuel!();
                $vm.stack.note_tail_call($fp, here);
                enter_code!(code, first)
            }
            /// `CallGlobal` in this frame.
            TailCallGlobal { argc: u16, here: Address, slot: u32 } => {
                let callee = global!(slot);
                spend_fuel!();
                $vm.stack.note_tail_call($fp, here);
                r!(CLOSURE) = callee;
                enter_closure!(callee, argc)
            }
            /// `Call` in this frame.
            TailCall { argc: u16, here: Address } => {
                spend_fuel!();
                $vm.stack.note_tail_call($fp, here);
                enter_closure!(r!(CLOSURE), argc)
            }
            /// Returns `src`.
            Return { src: Reg } => { ret!(r!(src)) }
            /// Returns the value whose bits are `k`.
            ReturnImmediate { k: u64 } => { ret!(Value::from_bits(k)) }
            /// Returns the root `slot`.
            ReturnConstant { slot: u32 } => { ret!($vm.runtime.slot(slot)) }

            /// Follows `special::UNDERFLOW`.
            Underflow => { leave!($vm.underflow(r!(CLOSURE))) }
            /// Follows `special::RETRY`.
            Retry => { leave!($vm.retry()) }
            /// Follows `special::DETOUR`.
            FinishDetour => { leave!($vm.finish_detour(r!(CLOSURE))) }
            /// Follows the resume point of a native frame. Native code reads its fields.
            ReturnToNative { machine_frame: u32, address: usize } => { leave!(Flow::ReturnToNative) }
            /// The same, once the machine code has been dropped.
            Rebuild => { leave!($vm.rebuild_caller()) }
            /// Follows `special::POP_CONTROL`.
            PopControl => {
                let value = r!(control_frame::WORDS + usize::from(CLOSURE));
                if $fp == $vm.stack.captured.get() {
                    leave!($vm.leave_control_frame(value));
                }
                $vm.runtime.marks.set(r!(control_frame::MARKS));
                land!(value)
            }

            /// `dst` = what a primitive's Rust function gives for at most four registers.
            Apply { count: u8, dst: Reg, primitive: u16, operands: [Reg; 4] } => {
                apply!(dst, primitive, operands.map(|reg| r!(reg)).get_unchecked(..count.into()))
            }
            /// The same for more.
            ApplyMany { count: u8, dst: Reg, primitive: u16, operands: *const Reg } => {
                let arguments = std::slice::from_raw_parts_mut($vm.stack.scratch.cast(), count.into());
                for (index, argument) in arguments.iter_mut().enumerate() {
                    *argument = r!(*operands.add(index));
                }
                apply!(dst, primitive, arguments)
            }
            /// The same for `a` and the value whose bits are `k`.
            ApplyK { dst: Reg, primitive: u16, a: Reg, k: u64 } => {
                apply!(dst, primitive, &[r!(a), Value::from_bits(k)])
            }
            /// Tests what a primitive gives for one or two registers.
            Test { when: bool, primitive: u16, count: u16, operands: [Reg; 2], target: Address } => {
                let arguments = operands.map(|reg| r!(reg));
                test!(primitive, arguments.get_unchecked(..count.into()), when, target)
            }
            /// The same for `a` and the value whose bits are `k`.
            TestK { when: bool, primitive: u16, a: Reg, k: i32, target: Address } => {
                test!(primitive, &[r!(a), Value::from_bits(i64::from(k) as u64)], when, target)
            }

            /// `dst = a + b`
            Add { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set_fixnum!(dst, a.checked_add(b))
            }
            /// `dst = a - b`
            Subtract { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set_fixnum!(dst, a.checked_sub(b))
            }
            /// `dst = a * b`
            Multiply { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set_fixnum!(dst, a.checked_mul(b >> FIXNUM_SHIFT))
            }
            /// `dst = (quotient a b)`, if `b` is positive.
            Quotient { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set_fixnum!(dst, (b > 0).then(|| (a / b) << FIXNUM_SHIFT))
            }
            /// `dst = (remainder a b)`, if `b` is positive.
            Remainder { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set_fixnum!(dst, (b > 0).then(|| a % b))
            }
            /// `dst = (modulo a b)`, if `b` is positive.
            Modulo { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set_fixnum!(dst, (b > 0).then(|| a.rem_euclid(b)))
            }
            /// `dst = a + k`, where `k` is tagged.
            AddK { dst: Reg, a: Reg, k: i64 } => {
                set_fixnum!(dst, fast!(tagged_fixnum(r!(a))).checked_add(k))
            }
            /// `dst = a * k`, where `k` is a plain number, as in the next three.
            MultiplyK { dst: Reg, a: Reg, k: i64 } => {
                set_fixnum!(dst, fast!(tagged_fixnum(r!(a))).checked_mul(k))
            }
            /// `dst = (quotient a k)`
            QuotientK { dst: Reg, a: Reg, k: i64 } => {
                set_fixnum!(dst, fast!(r!(a).as_fixnum()).checked_div(k).map(|n| n << FIXNUM_SHIFT))
            }
            /// `dst = (remainder a k)`
            RemainderK { dst: Reg, a: Reg, k: i64 } => {
                set_fixnum!(dst, fast!(r!(a).as_fixnum()).checked_rem(k).map(|n| n << FIXNUM_SHIFT))
            }
            /// `dst = (modulo a k)`
            ModuloK { dst: Reg, a: Reg, k: i64 } => {
                set_fixnum!(dst, fast!(r!(a).as_fixnum()).checked_rem_euclid(k).map(|n| n << FIXNUM_SHIFT))
            }
            /// `dst = a + b`, where all three are floats that are tagged in place, as in the next three.
            AddFloats { dst: Reg, a: Reg, b: Reg } => { float_op!(dst, a + b) }
            /// `dst = a - b`
            SubtractFloats { dst: Reg, a: Reg, b: Reg } => { float_op!(dst, a - b) }
            /// `dst = a * b`
            MultiplyFloats { dst: Reg, a: Reg, b: Reg } => { float_op!(dst, a * b) }
            /// `dst = a / b`
            DivideFloats { dst: Reg, a: Reg, b: Reg } => { float_op!(dst, a / b) }

            /// `dst = (< a b)`
            Less { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set!(dst, Value::bool(a < b))
            }
            /// `dst = (= a b)`
            Equal { dst: Reg, a: Reg, b: Reg } => {
                let (a, b) = fixnums!(a, b);
                set!(dst, Value::bool(a == b))
            }
            /// `dst = (eq? a b)`
            Eq { dst: Reg, a: Reg, b: Reg } => { set!(dst, Value::bool(r!(a) == r!(b))) }
            /// `dst` = whether the bits of `a` are `k`.
            EqK { dst: Reg, a: Reg, k: u64 } => { set!(dst, Value::bool(r!(a).bits() == k)) }
            /// `dst = (pair? a)`
            IsPair { dst: Reg, a: Reg } => { set!(dst, Value::bool(r!(a).as_pair().is_some())) }

            /// Tests `(< a b)`.
            IfLess { when: bool, a: Reg, b: Reg, target: Address } => {
                let (a, b) = fixnums!(a, b);
                branch!(a < b, when, target)
            }
            /// Tests `(= a b)`.
            IfEqual { when: bool, a: Reg, b: Reg, target: Address } => {
                let (a, b) = fixnums!(a, b);
                branch!(a == b, when, target)
            }
            /// Tests `(< a k)`, where `k` is tagged.
            IfLessK { when: bool, a: Reg, target: Address, k: i64 } => {
                branch!(fast!(tagged_fixnum(r!(a))) < k, when, target)
            }
            /// Tests `(= a k)`, where `k` is tagged.
            IfEqualK { when: bool, a: Reg, target: Address, k: i64 } => {
                branch!(fast!(tagged_fixnum(r!(a))) == k, when, target)
            }
            /// Tests `(< a b)` on floats.
            IfLessFloats { when: bool, a: Reg, b: Reg, target: Address } => {
                let (a, b) = floats!(a, b);
                branch!(a < b, when, target)
            }
            /// Tests `(<= a b)` on floats.
            IfAtMostFloats { when: bool, a: Reg, b: Reg, target: Address } => {
                let (a, b) = floats!(a, b);
                branch!(a <= b, when, target)
            }
            /// Tests `(eq? a b)`.
            IfEq { when: bool, a: Reg, b: Reg, target: Address } => {
                branch!(r!(a) == r!(b), when, target)
            }
            /// Tests `(eqv? a b)`, unless both may be floats or allocated numbers.
            IfEqv { when: bool, a: Reg, b: Reg, target: Address } => {
                const { assert!(FLOAT_TAG & OBJECT_TAG == FLOAT_TAG) };
                fast!((r!(a).bits() & r!(b).bits() & FLOAT_TAG == 0).then_some(()));
                branch!(r!(a) == r!(b), when, target)
            }
            /// Tests whether the bits of `a` are `k`.
            IfEqK { when: bool, a: Reg, target: Address, k: u64 } => {
                branch!(r!(a).bits() == k, when, target)
            }
            /// The same, if `a` is a character.
            IfCharEqualK { when: bool, a: Reg, target: Address, k: u64 } => {
                fast!(r!(a).as_char());
                branch!(r!(a).bits() == k, when, target)
            }
            /// Tests whether the low bits under `mask` are `tag`.
            IfTag { when: bool, a: Reg, mask: u8, tag: u8, target: Address } => {
                branch!(r!(a).bits() as u8 & mask == tag, when, target)
            }
            /// Tests whether `a` is a record of the type in `of`.
            IfRecord { when: bool, a: Reg, of: Reg, target: Address } => {
                branch!($vm.runtime.instance(r!(a), fast!(r!(of).as_record_type()).id()).is_some(), when, target)
            }

            /// `dst = (%captures)`
            Captures { dst: Reg } => { set!(dst, $vm.runtime.captures()) }
            /// `dst = (cons a b)`
            Cons { dst: Reg, a: Reg, b: Reg } => {
                need_words!(2);
                set!(dst, $vm.runtime.cons(r!(a), r!(b)))
            }
            /// `dst = (car a)`
            Car { dst: Reg, a: Reg } => { set!(dst, fast!(r!(a).as_pair()).car()) }
            /// `dst = (cdr a)`
            Cdr { dst: Reg, a: Reg } => { set!(dst, fast!(r!(a).as_pair()).cdr()) }
            /// `dst` = a composition of `car` and `cdr`: see `Intrinsic::Path`.
            Path { steps: u8, dst: Reg, a: Reg } => {
                let (mut value, mut steps) = (r!(a), steps);
                while steps > 1 {
                    let pair = fast!(value.as_pair());
                    value = if steps & 1 == 1 { pair.cdr() } else { pair.car() };
                    steps >>= 1;
                }
                set!(dst, value)
            }
            /// `dst = (set-car! a b)`
            SetCar { dst: Reg, a: Reg, b: Reg } => {
                fast!(r!(a).as_pair()).set_car(&$vm.runtime, r!(b));
                set!(dst, Value::UNSPECIFIED)
            }
            /// `dst = (set-cdr! a b)`
            SetCdr { dst: Reg, a: Reg, b: Reg } => {
                fast!(r!(a).as_pair()).set_cdr(&$vm.runtime, r!(b));
                set!(dst, Value::UNSPECIFIED)
            }
            /// `dst = (vector-length a)`
            VectorLength { dst: Reg, a: Reg } => {
                set!(dst, $vm.runtime.integer(fast!(r!(a).as_vector()).len() as i64))
            }
            /// `dst = (vector-ref a b)`
            VectorRef { dst: Reg, a: Reg, b: Reg } => {
                set!(dst, fast!(fast!(r!(a).as_vector()).get(index!(b))))
            }
            /// `dst = (vector-ref a k)`
            VectorRefK { dst: Reg, a: Reg, k: u32 } => {
                set!(dst, fast!(fast!(r!(a).as_vector()).get(k as usize)))
            }
            /// `dst = (vector-set! a b c)`
            VectorSet { dst: Reg, a: Reg, b: Reg, c: Reg } => {
                fast!(fast!(r!(a).as_vector()).set(&$vm.runtime, index!(b), r!(c)));
                set!(dst, Value::UNSPECIFIED)
            }
            /// `dst = (string-length a)`
            StringLength { dst: Reg, a: Reg } => {
                set!(dst, $vm.runtime.integer(fast!(r!(a).as_text()).len() as i64))
            }
            /// `dst = (string-ref a b)`
            StringRef { dst: Reg, a: Reg, b: Reg } => {
                set!(dst, Value::char(fast!(fast!(r!(a).as_text()).get(index!(b)))))
            }
            /// `dst` = field `k` of `a`, a record of the type in `of`.
            RecordRef { dst: Reg, a: Reg, of: Reg, k: u32 } => {
                set!(dst, fast!(fast!(instance(r!(a), r!(of))).get(k as usize)))
            }
            /// Stores `c` in that field.
            RecordSet { dst: Reg, a: Reg, of: Reg, c: Reg, k: u32 } => {
                fast!(fast!(instance(r!(a), r!(of))).set(&$vm.runtime, k as usize, r!(c)));
                set!(dst, Value::UNSPECIFIED)
            }
        ]}
    };
}
pub(super) use with_ops;
