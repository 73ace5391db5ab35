//! What a node can do. Every value is tagged, apart from the floats between `UnboxFloat` and `BoxFloat`.
//! An operation trusts the checks that come before it.

use std::rc::Rc;

use super::Class;
use crate::runtime::heap::layout::Layout;
use crate::runtime::heap::{Lane, Value};
use crate::runtime::vm::native::{Cause, offsets};
use crate::runtime::vm::{Address, Code};

#[derive(Clone)]
pub enum Op {
    /// It has been replaced by its one argument.
    Alias,
    /// Of a block.
    Parameter,
    /// This word of the frame that the function is given.
    Argument(u16),
    /// It is in no block. Nothing is collected while compiling, so it can be looked into.
    Constant(Value<'static>),
    /// In a state only: the object with this index in `State::objects`.
    Described(usize),
    /// Any effect and any value, standing for ways that inlining may yet add.
    Opaque,

    /// Its state is where checks leave to, until something has an effect.
    Checkpoint,
    /// What is left of one that nothing leaves to, for the profiler. Its state has frames and no values.
    Stretch,
    /// Leaves unless the test's outcome is the flag.
    Guard(Test, bool, Blame),
    /// The test's outcome, as a boolean.
    Truth(Test),
    /// Leaves for an interrupt, or if the stack is deep.
    Poll,
    /// Leaves for an interrupt, or if the machine stack is deep. Calls after it need not.
    PollMachineStack,
    /// Counts so much work, in nodes, and leaves once the function has done enough to be compiled in full.
    CountDown(u32),
    /// Leaves unless the nursery has room for so many words.
    Reserve(usize),

    /// A new object with these fields.
    Allocate(Layout),
    /// A new string of a symbol's name, or `Value::ABSENT` if that is no `ShortName`.
    SymbolText,
    /// Fills the field with this index of an object that has just been made, to close a cycle.
    Tie(usize),
    /// Takes what its place is found by.
    Load(Place),
    /// Takes the same and then the value. The flag is whether it needs the write barrier.
    Store(Place, bool),
    /// Gives `Value::ABSENT` if it has to be left to the primitive.
    Search(Search),
    /// Takes a port, and any fixnum to write to it, and gives what the primitive would. It gives
    /// `Value::ABSENT`, having done nothing, if it has to be left to that.
    Transfer {
        lane: Lane,
        advances: bool,
    },
    /// The frames below the function's own, as a chain of segments.
    FramesBelow,
    /// Takes that chain, and gives one that has its state on top. It is last in a block that ends in
    /// `Test::IsResumed`, and passes take it for a call, since it gives a value again for each return there.
    /// It also does a `Reserve` of so many words, for the other way.
    Capture(usize),
    /// The continuation that `Test::SharesContinuation` has found.
    SharedContinuation,
    ValueCount,
    ListOfValues,

    Fixnum(FixnumOp),
    /// The lowest 61 bits of the result.
    Wrapping(FixnumOp),
    /// The remainder of `a * b + c` by a positive `m`, or if the flag is set its modulo.
    ProductRemainder(bool),
    Float(FloatOp),
    ToFloat,
    ToFixnum,
    BoxFloat,
    /// The flag is whether it may have been allocated.
    UnboxFloat(bool),
    CharToInteger,
    IntegerToChar,
    /// The entry for a fixnum in the table of values at this address.
    Table(usize),

    /// The application of a primitive, whose code has yet to be chosen. Its state is the one before it.
    Apply {
        id: u16,
        site: Address,
    },
    /// A call of a primitive's Rust function. Its state is the one in which to raise a fault.
    Primitive {
        id: u16,
        is_pure: bool,
    },
    /// Takes the closure and the arguments. Its state is what waits, and a tail call has none.
    Call(Box<Call>),
}

/// Which instruction a failed check is laid to, and why.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Blame {
    pub site: Address,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Is(Class),
    /// The same for a record or a closure, of a value that has been checked to have that tag.
    HasId(Class),
    Same,
    /// Of two fixnums, or of two characters.
    Less,
    /// Of two fixnums: the first is not negative, and is less than the second.
    Below,
    IsOdd,
    /// The result would be no fixnum.
    Overflows(FixnumOp),
    FloatEqual,
    FloatLess,
    FloatAtMost,
    /// A float is that of a fixnum.
    IsWhole,
    /// It is a string that is Latin-1 for now.
    IsNarrow,
    /// It is a record with this type at this depth of its lineage.
    Extends {
        id: u32,
        depth: usize,
    },
    /// It is a record of exactly the type that is the second argument.
    HasRecordType,
    /// It is a record whose type extends another.
    HasSubtype,
    /// It is a closure of the same code as the closure that is the second argument.
    SameCode,
    /// It, or the cdr of a pair, is a closure or an object with a header.
    MayBeLazy,
    /// The function's frame may be just above a control frame.
    MayShareControl,
    /// It is, and that has no marks of its own.
    SharesUnmarkedControl,
    /// It is, and that has a continuation that may be called at any time.
    SharesContinuation,
    /// See `Op::Capture`.
    IsResumed,
    /// It is a continuation that `End::Throw` can go to.
    IsPlainSwitch,
    /// See `Op::Opaque`.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FixnumOp {
    Add,
    Subtract,
    Multiply,
    /// These three take a positive divisor.
    Quotient,
    Remainder,
    Modulo,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// These two take a count from 0 to 60.
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// These two take no NaN.
    Min,
    Max,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceiling,
    Truncate,
    Round,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Search {
    IsList,
    Length,
    /// Takes the list, and a fixnum that counts the pairs to skip.
    Tail,
    /// These two take the key and the list, and compare with `eq?`.
    Member,
    Association,
    /// Takes the key and a default.
    Mark,
}

/// A register of the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    Marks,
    Winders,
    Prompts,
    Captures,
}

impl Register {
    pub fn offset(self) -> usize {
        match self {
            Register::Marks => offsets::MARKS,
            Register::Winders => offsets::WINDERS,
            Register::Prompts => offsets::PROMPTS,
            Register::Captures => offsets::CAPTURES,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Car,
    Cdr,
    Box,
    /// Of a record, with its exact type if that has been checked.
    Field {
        of: Option<u32>,
        index: usize,
    },
    Captured {
        code: u32,
        index: usize,
    },
    /// One of multiple values.
    Value(usize),
    /// Of a complex number: the real one, and then the imaginary.
    Part(usize),
    VectorLength,
    /// Of a string, a bytevector or a record.
    Length,
    /// These four are found by an object and an index.
    Element,
    Byte,
    NarrowChar,
    Char,
    /// The root with this index.
    Global(u32),
    Register(Register),
}

impl Place {
    pub fn is_mutable(self) -> bool {
        !matches!(
            self,
            Place::Captured { .. } | Place::Value(_) | Place::Part(_) | Place::VectorLength | Place::Length
        )
    }

    /// Whether a store to one may change the other.
    pub fn overlaps(self, other: Place) -> bool {
        match (self, other) {
            (Place::Field { of, index }, Place::Field { of: other_type, index: other_index }) => {
                index == other_index && of.zip(other_type).is_none_or(|(of, other)| of == other)
            }
            (Place::NarrowChar, Place::Char) | (Place::Char, Place::NarrowChar) => true,
            _ => self == other,
        }
    }
}

#[derive(Clone)]
pub struct Call {
    pub callee: Callee,
    pub site: Address,
    /// Whether what the interpreter saw at `site` is of this call, and has yet to be used.
    pub may_guess: bool,
    pub scope: Rc<Scope>,
    /// What a backtrace should show in the callee's frame, if that is not the user's.
    pub tail_call: Option<Address>,
    /// The control frame to push under the callee. It takes the earlier marks or the continuation, as a last operand.
    pub control: Option<ControlFrame>,
    /// Why it is not inlined.
    pub verdict: Option<&'static str>,
}

#[derive(Clone)]
pub enum Callee {
    /// Whatever the closure is.
    Unknown,
    /// The same, by asking the VM.
    General,
    /// A closure of this code.
    Code(u32),
    /// The arguments are its parameters.
    Clause(Rc<Code>),
    /// The function that is being compiled.
    Own,
    /// A specialised copy, at this address.
    Copy(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlFrame {
    Marks,
    /// These two are for the continuation that is the callee's argument.
    Capture,
    Escape,
}

/// The body that a call is in, and those that it was inlined into.
pub struct Scope {
    pub code: u32,
    pub outer: Option<Rc<Scope>>,
}

impl Scope {
    pub fn codes(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self), |scope| scope.outer.as_deref()).map(|scope| scope.code)
    }
}

impl Op {
    /// Whether it should not be done twice, so that checks after it cannot leave to a state before it.
    pub fn has_effect(&self) -> bool {
        matches!(self, Op::Store(..) | Op::Transfer { .. } | Op::Apply { .. } | Op::Primitive { .. })
            || self.is_call()
    }

    /// Whether it may change any place.
    pub fn changes_anything(&self) -> bool {
        self.has_effect()
            && !matches!(self, Op::Store(..) | Op::Transfer { .. } | Op::Primitive { is_pure: true, .. })
    }

    /// Whether Scheme code runs meanwhile, so that no machine register keeps its value.
    pub fn is_call(&self) -> bool {
        matches!(self, Op::Call(_) | Op::Capture(_) | Op::Opaque)
    }

    /// Whether it has to stay even if nothing uses its value.
    pub fn is_needed(&self) -> bool {
        self.has_effect() || self.is_bookkeeping()
    }

    /// Whether it has no value, and no effect that the program can see.
    pub fn is_bookkeeping(&self) -> bool {
        matches!(
            self,
            Op::Checkpoint
                | Op::Stretch
                | Op::Guard(..)
                | Op::Poll
                | Op::PollMachineStack
                | Op::CountDown(_)
                | Op::Reserve(_)
                | Op::Tie(_)
        )
    }

    /// Whether its value is an `f64`.
    pub fn is_float(&self) -> bool {
        matches!(self, Op::Float(_) | Op::ToFloat | Op::UnboxFloat(_))
    }
}
