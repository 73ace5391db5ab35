//! What is known of a value: a set of kinds, the id that its header has, and the range of a fixnum.
//! None of that ever changes for a value.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use crate::runtime::heap::layout::{Kind, Layout};
use crate::runtime::heap::{FIXNUM_MAX, Value};

pub const FIXNUM_MIN: i64 = -FIXNUM_MAX - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kinds(u32);

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "they only number the constants")]
        enum Bit { $($kind,)* }

        impl Kinds {
            $($(#[$doc])* pub const $kind: Kinds = Kinds(1 << Bit::$kind as u32);)*
            pub const ANY: Kinds = Kinds(0 $(| Kinds::$kind.0)*);
            const NAMES: &[(Kinds, &str)] = &[$((Kinds::$kind, $name),)*];
        }
    };
}

kinds! {
    FIXNUM "fixnum",
    /// Tagged in place.
    FLOAT "float",
    CHAR "char",
    SYMBOL "symbol",
    RECORD_TYPE "record-type",
    FALSE "#f",
    TRUE "#t",
    NULL "()",
    EOF "eof",
    UNSPECIFIED "unspecified",
    ABSENT "absent",
    PAIR "pair",
    VECTOR "vector",
    CLOSURE "closure",
    RECORD "record",
    /// The home of an assigned variable.
    BOX "box",
    VALUES "values",
    STRING "string",
    BYTES "bytevector",
    /// A float that had to be allocated.
    WIDE_FLOAT "wide-float",
    /// An inexact one.
    COMPLEX "complex",
    /// Any other number.
    LARGE_NUMBER "large-number",
    OTHER "other",
}

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const BOOLEAN: Kinds = Kinds(Kinds::FALSE.0 | Kinds::TRUE.0);
    pub const FLONUM: Kinds = Kinds(Kinds::FLOAT.0 | Kinds::WIDE_FLOAT.0);
    pub const NUMBER: Kinds =
        Kinds(Kinds::FIXNUM.0 | Kinds::FLONUM.0 | Kinds::COMPLEX.0 | Kinds::LARGE_NUMBER.0);
    /// Those that are in the heap.
    pub const OBJECT: Kinds = Kinds(Kinds::ANY.0 & !(Kinds::PAIR.0 - 1));
    /// Those among them that only their header tells apart.
    pub const HEADED: Kinds = Kinds(Kinds::ANY.0 & !(Kinds::RECORD.0 - 1));

    /// The kinds that have one value each.
    pub const SPECIALS: [(Kinds, Value<'static>); 6] = [
        (Kinds::FALSE, Value::FALSE),
        (Kinds::TRUE, Value::TRUE),
        (Kinds::NULL, Value::NULL),
        (Kinds::EOF, Value::EOF),
        (Kinds::UNSPECIFIED, Value::UNSPECIFIED),
        (Kinds::ABSENT, Value::ABSENT),
    ];

    pub fn meets(self, other: Kinds) -> bool {
        self & other != Kinds::NONE
    }

    pub fn is_within(self, other: Kinds) -> bool {
        self - other == Kinds::NONE
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;

    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Kinds;

    fn sub(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }
}

/// What one test of a tag or a header can tell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Class {
    pub kinds: Kinds,
    /// With just one kind: a closure's code, a record's exact type, or how many values there are.
    pub id: Option<u32>,
}

impl From<Kinds> for Class {
    fn from(kinds: Kinds) -> Class {
        Class { kinds, id: None }
    }
}

impl Class {
    pub fn closure(code: u32) -> Class {
        Class { kinds: Kinds::CLOSURE, id: Some(code) }
    }

    pub fn record(id: u32) -> Class {
        Class { kinds: Kinds::RECORD, id: Some(id) }
    }

    pub fn values(count: usize) -> Class {
        Class { kinds: Kinds::VALUES, id: Some(count as u32) }
    }

    pub fn of_layout(layout: Layout) -> Class {
        match layout.header.map(|header| (header.kind(), header)) {
            None => Kinds::PAIR.into(),
            Some((Kind::Closure, header)) => Class::closure(header.id()),
            Some((Kind::Record, header)) => Class::record(header.id()),
            Some((Kind::Values, header)) => Class::values(header.length()),
            Some((Kind::Vector, _)) => Kinds::VECTOR.into(),
            Some((Kind::Box, _)) => Kinds::BOX.into(),
            Some((Kind::Complex, _)) => Kinds::COMPLEX.into(),
            Some(_) => Kinds::OTHER.into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub kinds: Kinds,
    /// As in `Class`.
    pub id: Option<u32>,
    /// If it is a fixnum, it is within these. They are an empty range if it cannot be one.
    pub min: i64,
    pub max: i64,
}

impl From<Class> for Type {
    fn from(Class { kinds, id }: Class) -> Type {
        Type { kinds, id, min: FIXNUM_MIN, max: FIXNUM_MAX }.normalised()
    }
}

impl From<Kinds> for Type {
    fn from(kinds: Kinds) -> Type {
        Class::from(kinds).into()
    }
}

impl Type {
    pub const ANY: Type = Type { kinds: Kinds::ANY, id: None, min: FIXNUM_MIN, max: FIXNUM_MAX };
    /// That of a value that is never computed.
    pub const NONE: Type = Type { kinds: Kinds::NONE, id: None, min: FIXNUM_MAX, max: FIXNUM_MIN };

    pub fn range(min: i64, max: i64) -> Type {
        Type { kinds: Kinds::FIXNUM, id: None, min: min.max(FIXNUM_MIN), max: max.min(FIXNUM_MAX) }
            .normalised()
    }

    pub fn of(value: Value<'_>) -> Type {
        if let Some(n) = value.as_fixnum() {
            return Type::range(n, n);
        }
        let class = None
            .or_else(|| value.as_closure().map(|closure| Class::closure(closure.code())))
            .or_else(|| value.as_record().map(|record| Class::record(record.type_id())))
            .or_else(|| value.as_values().map(|values| Class::values(values.as_slice().len())));
        let tests = [
            (value.as_tagged_float().is_some(), Kinds::FLOAT),
            (value.as_float().is_some(), Kinds::WIDE_FLOAT),
            (value.as_complex().is_some(), Kinds::COMPLEX),
            (value.as_large_number().is_some(), Kinds::LARGE_NUMBER),
            (value.as_char().is_some(), Kinds::CHAR),
            (value.as_symbol().is_some(), Kinds::SYMBOL),
            (value.as_record_type().is_some(), Kinds::RECORD_TYPE),
            (value.as_pair().is_some(), Kinds::PAIR),
            (value.as_vector().is_some(), Kinds::VECTOR),
            (value.as_boxed().is_some(), Kinds::BOX),
            (value.as_text().is_some(), Kinds::STRING),
            (value.as_bytes().is_some(), Kinds::BYTES),
        ];
        let specials = Kinds::SPECIALS.map(|(kinds, special)| (special.bits() == value.bits(), kinds));
        let kinds = tests.into_iter().chain(specials).find(|test| test.0).map_or(Kinds::OTHER, |test| test.1);
        class.unwrap_or(kinds.into()).into()
    }

    fn normalised(self) -> Type {
        if self.kinds.meets(Kinds::FIXNUM) && self.min <= self.max {
            return self;
        }
        let kinds = self.kinds - Kinds::FIXNUM;
        Type { kinds, id: self.id.filter(|_| kinds != Kinds::NONE), ..Type::NONE }
    }

    pub fn is_none(self) -> bool {
        self.kinds == Kinds::NONE
    }

    /// What holds of a value that has either type.
    pub fn join(self, other: Type) -> Type {
        if self.is_none() || other.is_none() {
            return if self.is_none() { other } else { self };
        }
        let id = self.id.filter(|_| self.id == other.id && self.kinds == other.kinds);
        Type {
            kinds: self.kinds | other.kinds,
            id,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// What holds of one that has both.
    pub fn meet(self, other: Type) -> Type {
        if self.id.zip(other.id).is_some_and(|(own, other)| own != other) {
            return Type::NONE;
        }
        let (kinds, id) = (self.kinds & other.kinds, self.id.or(other.id));
        Type { kinds, id, min: self.min.max(other.min), max: self.max.min(other.max) }.normalised()
    }

    /// What holds of a value of this type that is not of `class`.
    pub fn without(self, class: Class) -> Type {
        match class.id {
            None => Type { kinds: self.kinds - class.kinds, ..self }.normalised(),
            Some(_) if self.is(class) => Type::NONE,
            Some(_) => self,
        }
    }

    pub fn is(self, class: impl Into<Class>) -> bool {
        let class = class.into();
        self.is_none() || self.kinds.is_within(class.kinds) && class.id.is_none_or(|id| self.id == Some(id))
    }

    pub fn id_of(self, kind: Kinds) -> Option<u32> {
        self.id.filter(|_| self.kinds == kind)
    }

    pub fn code(self) -> Option<u32> {
        self.id_of(Kinds::CLOSURE)
    }

    /// Its value, if it has only one.
    pub fn only_value(self) -> Option<Value<'static>> {
        if self.kinds == Kinds::FIXNUM && self.min == self.max {
            return Value::fixnum(self.min);
        }
        Kinds::SPECIALS.into_iter().find(|special| special.0 == self.kinds).map(|special| special.1)
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |kinds: Kinds| {
            Vec::from_iter(Kinds::NAMES.iter().filter(|it| it.0.meets(kinds)).map(|it| it.1)).join("|")
        };
        match (self.kinds, self.id) {
            (Kinds::ANY, _) => write!(f, "any"),
            (kinds, Some(id)) => write!(f, "{}#{id}", names(kinds)),
            (kinds, _) if kinds.0.count_ones() > 12 => write!(f, "not {}", names(Kinds::ANY - kinds)),
            (kinds, _) => write!(f, "{}", names(kinds)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", Class { kinds: self.kinds, id: self.id })?;
        let bound = |n: i64| if n.abs() < FIXNUM_MAX / 2 { n.to_string() } else { String::new() };
        match (bound(self.min), bound(self.max)) {
            (min, max) if min.is_empty() && max.is_empty() => Ok(()),
            (min, max) => write!(f, " {min}..{max}"),
        }
    }
}
