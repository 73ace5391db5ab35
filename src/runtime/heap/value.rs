//! A Scheme value in one word, and the tests that tell its type.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::marker::PhantomData;

use super::layout::*;
use super::{Boxed, Bytes, Closure, Heap, Pair, Record, RecordType, Text, Values, Vector};
use crate::base::number::{Number, Point};

/// `'h` borrows the heap, and collecting needs `&mut`, so what a `Value` points at cannot move.
/// `==` is `eq?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'h>(u64, PhantomData<&'h Heap>);

/// An interned name. `Heap::symbol_name` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'h>(pub(super) Value<'h>);

/// A value taken apart by type, for code that handles every type.
pub enum View<'h> {
    Bool(bool),
    Null,
    Eof,
    Unspecified,
    Char(char),
    Symbol(Symbol<'h>),
    Number(Cow<'h, Number>),
    Pair(Pair<'h>),
    Vector(Vector<'h>),
    Text(Text<'h>),
    Bytes(Bytes<'h>),
    Closure(Closure<'h>),
    Record(Record<'h>),
    RecordType(RecordType<'h>),
    Values(Values<'h>),
    Foreign(&'h dyn Any),
}

pub const FIXNUM_MAX: i64 = i64::MAX >> FIXNUM_SHIFT;
const FIXNUM_MIN: i64 = i64::MIN >> FIXNUM_SHIFT;

impl Default for Value<'_> {
    fn default() -> Self {
        Value::FALSE
    }
}

impl<'h> Value<'h> {
    pub const FALSE: Self = Self::special(0);
    pub const TRUE: Self = Self::special(1);
    pub const NULL: Self = Self::special(2);
    pub const EOF: Self = Self::special(3);
    pub const UNSPECIFIED: Self = Self::special(4);
    /// Fills a variable with no value yet, or an optional parameter with no argument.
    /// Programs never get hold of it.
    pub const ABSENT: Self = Self::special(5);

    const fn special(index: u64) -> Self {
        Self::immediate(SPECIAL_TAG, index)
    }

    pub(super) const fn immediate(tag: u64, payload: u64) -> Self {
        Value(payload << IMMEDIATE_SHIFT | tag, PhantomData)
    }

    /// # Safety
    /// `bits` must be an immediate, or a value of the heap that `'h` borrows, obtained since its
    /// last collection.
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Value(bits, PhantomData)
    }

    /// For an object this is its address, which a collection may change.
    pub const fn bits(self) -> u64 {
        self.0
    }

    pub const fn bool(truth: bool) -> Self {
        Self::special(truth as u64)
    }

    pub const fn char(c: char) -> Self {
        Self::immediate(CHAR_TAG, c as u64)
    }

    pub const fn small(n: i32) -> Self {
        Value(((n as i64) << FIXNUM_SHIFT) as u64, PhantomData)
    }

    /// `None` if `n` needs more than 61 bits; `Heap::integer` takes any.
    #[inline]
    pub fn fixnum(n: i64) -> Option<Self> {
        (FIXNUM_MIN..=FIXNUM_MAX).contains(&n).then_some(Value((n << FIXNUM_SHIFT) as u64, PhantomData))
    }

    /// `None` if `x` has to be allocated; `Heap::float` takes any.
    #[inline]
    pub fn tagged_float(x: f64) -> Option<Self> {
        let bits = x.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(FLOAT_ROTATION);
        (bits & FLOAT_MASK == FLOAT_TAG).then_some(Value(bits, PhantomData))
    }

    pub fn is_true(self) -> bool {
        self != Self::FALSE
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    /// Whether it points into the heap. If not, its bits never change.
    pub fn is_object(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn as_bool(self) -> Option<bool> {
        (self == Self::TRUE || self == Self::FALSE).then_some(self.is_true())
    }

    #[inline]
    pub fn as_fixnum(self) -> Option<i64> {
        (self.0 & TAG_MASK == 0).then_some(self.0 as i64 >> FIXNUM_SHIFT)
    }

    #[inline]
    pub fn as_tagged_float(self) -> Option<f64> {
        (self.0 & FLOAT_MASK == FLOAT_TAG)
            .then(|| f64::from_bits(self.0.rotate_right(FLOAT_ROTATION).wrapping_sub(FLOAT_BIAS)))
    }

    #[inline]
    pub fn as_float(self) -> Option<f64> {
        // SAFETY: the payload of a `Float` object is an `f64`.
        self.as_tagged_float().or_else(|| unsafe { self.payload_of(Kind::Float).copied() })
    }

    /// Any number. Large ones are borrowed, not copied.
    #[inline]
    pub fn as_number(self) -> Option<Cow<'h, Number>> {
        if let Some(n) = self.as_fixnum() {
            return Some(Cow::Owned(Number::Int(n)));
        }
        if let Some(x) = self.as_float() {
            return Some(Cow::Owned(Number::Float(x)));
        }
        self.as_large_number().map(Cow::Borrowed).or_else(|| Some(Cow::Owned(self.as_complex()?.into())))
    }

    /// An inexact complex number.
    #[inline]
    pub fn as_complex(self) -> Option<Point> {
        // SAFETY: the payload of a `Complex` object is two values.
        let [re, im] = *unsafe { self.payload_of::<[Value; 2]>(Kind::Complex) }?;
        Some(Point { re: re.as_float()?, im: im.as_float()? })
    }

    /// An exact number that is no fixnum.
    #[inline]
    pub fn as_large_number(self) -> Option<&'h Number> {
        // SAFETY: the payload of a `Number` object is a `Number`, dropped only by a collection.
        unsafe { self.payload_of(Kind::Number) }
    }

    #[inline]
    pub fn as_char(self) -> Option<char> {
        // SAFETY: only a `char` is ever given this tag.
        (self.0 & IMMEDIATE_MASK == CHAR_TAG)
            .then(|| unsafe { char::from_u32_unchecked((self.0 >> IMMEDIATE_SHIFT) as u32) })
    }

    pub fn as_symbol(self) -> Option<Symbol<'h>> {
        (self.0 & IMMEDIATE_MASK == SYMBOL_TAG).then_some(Symbol(self))
    }

    #[inline]
    pub fn as_pair(self) -> Option<Pair<'h>> {
        self.has_tag(PAIR_TAG).then_some(Pair(self))
    }

    /// The cars of a list. A circular one ends when that is noticed, which is within a few turns.
    pub fn elements(self) -> impl Iterator<Item = Value<'h>> {
        let (mut rest, mut landmark) = (self, Value::NULL);
        (0usize..).map_while(move |count| {
            let pair = rest.as_pair().filter(|_| rest != landmark)?;
            if count.is_power_of_two() {
                landmark = rest;
            }
            rest = pair.cdr();
            Some(pair.car())
        })
    }

    #[inline]
    pub fn as_vector(self) -> Option<Vector<'h>> {
        self.has_tag(VECTOR_TAG).then_some(Vector(self))
    }

    /// Every procedure is a closure: primitives, continuations and parameters too.
    #[inline]
    pub fn as_closure(self) -> Option<Closure<'h>> {
        self.has_tag(CLOSURE_TAG).then_some(Closure(self))
    }

    #[inline]
    pub fn as_text(self) -> Option<Text<'h>> {
        matches!(self.kind()?, Kind::Latin1 | Kind::Utf32 | Kind::Widened).then_some(Text(self))
    }

    #[inline]
    pub fn as_bytes(self) -> Option<Bytes<'h>> {
        (self.kind()? == Kind::Bytes).then_some(Bytes(self))
    }

    #[inline]
    pub fn as_record(self) -> Option<Record<'h>> {
        (self.kind()? == Kind::Record).then_some(Record(self))
    }

    #[inline]
    pub fn as_record_type(self) -> Option<RecordType<'h>> {
        (self.0 & IMMEDIATE_MASK == RECORD_TYPE_TAG).then_some(RecordType(self))
    }

    #[inline]
    pub fn as_boxed(self) -> Option<Boxed<'h>> {
        (self.kind()? == Kind::Box).then_some(Boxed(self))
    }

    #[inline]
    pub fn as_values(self) -> Option<Values<'h>> {
        (self.kind()? == Kind::Values).then_some(Values(self))
    }

    /// The Rust object inside, if this came from `Heap::foreign::<T>`.
    #[inline]
    pub fn as_foreign<T: Any>(self) -> Option<&'h T> {
        let foreign = self.foreign().filter(|foreign| foreign.of == TypeId::of::<T>())?;
        // SAFETY: `of` is the object's type.
        Some(unsafe { &*std::ptr::from_ref(&*foreign.object).cast() })
    }

    #[inline]
    fn foreign(self) -> Option<&'h Foreign> {
        // SAFETY: that is the payload of this kind, dropped only by a collection.
        unsafe { self.payload_of(Kind::Foreign) }
    }

    pub fn view(self) -> View<'h> {
        None.or_else(|| self.as_pair().map(View::Pair))
            .or_else(|| self.as_symbol().map(View::Symbol))
            .or_else(|| self.is_null().then_some(View::Null))
            .or_else(|| self.as_number().map(View::Number))
            .or_else(|| self.as_text().map(View::Text))
            .or_else(|| self.as_bool().map(View::Bool))
            .or_else(|| self.as_char().map(View::Char))
            .or_else(|| self.as_vector().map(View::Vector))
            .or_else(|| self.as_bytes().map(View::Bytes))
            .or_else(|| self.as_closure().map(View::Closure))
            .or_else(|| self.as_record().map(View::Record))
            .or_else(|| self.as_record_type().map(View::RecordType))
            .or_else(|| self.as_values().map(View::Values))
            .or_else(|| self.foreign().map(|foreign| View::Foreign(&*foreign.object)))
            .unwrap_or(if self == Self::EOF { View::Eof } else { View::Unspecified })
    }

    #[inline]
    fn has_tag(self, tag: u64) -> bool {
        self.0.wrapping_sub(tag) & TAG_MASK == 0
    }

    /// The address of word `index` of the object, which has this `tag`.
    #[inline]
    pub(super) fn word(self, tag: u64, index: usize) -> *mut u64 {
        ((self.0 - tag) as *mut u64).wrapping_add(index)
    }

    /// The kind of an object that has no tag of its own.
    #[inline]
    pub(super) fn kind(self) -> Option<Kind> {
        // SAFETY: an object with this tag starts with a header, and `'h` keeps it in place.
        self.has_tag(OBJECT_TAG).then(|| Header(unsafe { *self.word(OBJECT_TAG, 0) }).kind())
    }

    /// # Safety
    /// The payload of objects of `kind` must be a `T` that is never changed.
    #[inline]
    unsafe fn payload_of<T>(self, kind: Kind) -> Option<&'h T> {
        // SAFETY: the caller vouches for the type, and `'h` keeps the object in place.
        (self.kind()? == kind).then(|| unsafe { &*self.word(OBJECT_TAG, 1).cast() })
    }
}

impl Symbol<'_> {
    pub(super) fn id(self) -> u32 {
        (self.0.bits() >> IMMEDIATE_SHIFT) as u32
    }
}
