//! The primitives whose commonest cases the VM or the native tier carry out in line. Anything
//! unusual, errors included, goes to the primitive's Rust function, so its meaning is written once.

macro_rules! intrinsics {
    ($($variant:ident $($name:literal)+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Intrinsic {
            $($variant,)*
            /// `car`, `cdr` or a composition. Its steps are the bits below the highest set one,
            /// lowest first, and a one is a `cdr`.
            Path(u8),
        }

        impl Intrinsic {
            pub fn named(name: &str) -> Option<Intrinsic> {
                match name {
                    $($($name)|+ => Some(Intrinsic::$variant),)*
                    _ => path(name).map(Intrinsic::Path),
                }
            }
        }
    };
}

intrinsics! {
    Add "+", Subtract "-", Multiply "*", Divide "/",
    Quotient "quotient" "truncate-quotient",
    Remainder "remainder" "truncate-remainder",
    Modulo "modulo" "floor-remainder",
    Increment "inc", Decrement "dec",
    Abs "abs", Min "min", Max "max", Square "square", Sqrt "sqrt",
    Inexact "inexact" "exact->inexact",
    Exact "exact" "inexact->exact",
    Floor "floor", Ceiling "ceiling", Truncate "truncate", Round "round",
    RealPart "real-part", ImaginaryPart "imag-part", MakeRectangular "make-rectangular",
    BitAnd "bitwise-and", BitOr "bitwise-ior", BitXor "bitwise-xor", Shift "arithmetic-shift",
    NumberEqual "=", Less "<", Greater ">", AtMost "<=", AtLeast ">=",
    IsZero "zero?", IsPositive "positive?", IsNegative "negative?", IsEven "even?", IsOdd "odd?",
    IsNumber "number?" "complex?",
    IsInteger "integer?" "exact-integer?" "rational?" "real?" "exact?",
    IsFixnum "fixnum?", IsFlonum "flonum?",
    Not "not", Eq "eq?", Eqv "eqv?", Equal "equal?",
    IsNull "null?", IsPair "pair?", IsSymbol "symbol?", IsVector "vector?", IsString "string?",
    IsChar "char?", IsBoolean "boolean?", IsProcedure "procedure?", IsEof "eof-object?",
    IsLazy "%lazy?",
    Cons "cons", List "list", SetCar "set-car!", SetCdr "set-cdr!",
    IsList "list?", Length "length", ListTail "list-tail", ListRef "list-ref", Append "append",
    Memq "memq", Memv "memv", Member "%member", Assq "assq", Assv "assv", Assoc "%assoc",
    Vector "vector", VectorLength "vector-length", VectorRef "vector-ref", VectorSet "vector-set!",
    StringLength "string-length", StringRef "string-ref", StringSet "string-set!",
    BytesLength "bytevector-length", BytesRef "bytevector-u8-ref", BytesSet "bytevector-u8-set!",
    CharEqual "char=?", CharLess "char<?", CharGreater "char>?", CharAtMost "char<=?", CharAtLeast "char>=?",
    SymbolToString "symbol->string", CharToInteger "char->integer", IntegerToChar "integer->char",
    OfChar "char-alphabetic?" "char-numeric?" "char-whitespace?" "char-upper-case?" "char-lower-case?"
        "char-upcase" "char-downcase" "char-foldcase" "digit-value",
    ReadChar "read-char", PeekChar "peek-char", WriteChar "write-char",
    ReadByte "read-u8", PeekByte "peek-u8", WriteByte "write-u8",
    Record "%record", IsRecord "%record?", RecordRef "%record-ref", RecordSet "%record-set!",
    CheckedBox "%checked-box", SameCode "%same-code?", Captures "%captures",
    Prompts "%prompts", Mark "%mark", CurrentMarks "%current-marks", Winders "%winders", SetWinders "%set-winders!",
    Raise "raise" "error" "%signal" "%match-failure",
    Values "values", ValueCount "%value-count",
}

fn path(name: &str) -> Option<u8> {
    let steps = name.strip_prefix('c')?.strip_suffix('r').filter(|steps| (1..=4).contains(&steps.len()))?;
    steps.bytes().try_fold(1, |bits, step| match step {
        b'a' => Some(bits << 1),
        b'd' => Some(bits << 1 | 1),
        _ => None,
    })
}

/// The one kind of number that an operation of R6RS's takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Fixnums,
    Floats,
}

impl Intrinsic {
    /// The general operation that one like `fx+` or `fl<?` is, for operands of its domain.
    pub fn restricted(name: &str) -> Option<(Intrinsic, Domain)> {
        let (domain, operation) = match name.split_at_checked(2)? {
            ("fx", operation) => (Domain::Fixnums, operation),
            ("fl", operation) => (Domain::Floats, operation),
            _ => return None,
        };
        let general = match operation {
            "and" => Intrinsic::BitAnd,
            "ior" => Intrinsic::BitOr,
            "xor" => Intrinsic::BitXor,
            "=?" | "<?" | ">?" | "<=?" | ">=?" => Intrinsic::named(operation.trim_end_matches('?'))?,
            _ => Intrinsic::named(operation)?,
        };
        Some((general, domain))
    }

    pub const CAR: Intrinsic = Intrinsic::Path(0b10);
    pub const CDR: Intrinsic = Intrinsic::Path(0b11);

    /// Whether its best code depends on the kinds of number that it is given.
    pub fn is_arithmetic(self) -> bool {
        use Intrinsic::*;
        matches!(
            self,
            Add | Subtract | Multiply | Divide | Quotient | Remainder | Modulo | Increment | Decrement
        ) || matches!(
            self,
            Abs | Min | Max | Square | Sqrt | Inexact | Exact | Floor | Ceiling | Truncate | Round
        ) || matches!(self, BitAnd | BitOr | BitXor | Shift | NumberEqual | Less | Greater | AtMost | AtLeast)
            || matches!(self, IsZero | IsPositive | IsNegative | IsEven | IsOdd)
            || matches!(self, RealPart | ImaginaryPart | MakeRectangular)
    }

    /// The operand, of `count`, that the VM can take as an immediate constant.
    pub fn immediate_operand(self, count: usize) -> Option<usize> {
        use Intrinsic::*;
        match (self, count) {
            (Add | Subtract | Multiply | Quotient | Remainder | Modulo, 2)
            | (NumberEqual | Less | Greater | AtMost | AtLeast, 2)
            | (Eq | Eqv | Equal | CharEqual | VectorRef, 2) => Some(1),
            (RecordRef | RecordSet, _) => Some(2),
            _ => None,
        }
    }
}
