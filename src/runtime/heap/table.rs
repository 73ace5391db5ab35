//! Things that values refer to by number: symbols and record types.

use hashbrown::HashMap;

use super::layout::{Header, Kind, OBJECT_TAG, SYMBOL_TAG, WORD};
use super::{Heap, Symbol, Text, TooLarge, Value};
use crate::base::source::Name;

/// Hands out small numbers, and reuses those that a full collection found unused.
pub(super) struct Numbered<T> {
    entries: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Numbered { entries: Vec::new(), free: Vec::new() }
    }
}

impl<T> Numbered<T> {
    pub fn insert(&mut self, entry: T) -> u32 {
        let id = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[id as usize] = Some(entry);
        id
    }

    pub fn get(&self, id: u32) -> &T {
        self.entries[id as usize].as_ref().expect("a live value's number is in use")
    }

    pub fn capacity(&self) -> usize {
        self.entries.len()
    }

    pub fn sweep(&mut self, live: &[bool], mut freed: impl FnMut(T)) {
        for (id, (entry, live)) in self.entries.iter_mut().zip(live).enumerate() {
            if let Some(dead) = entry.take_if(|_| !live) {
                self.free.push(id as u32);
                freed(dead);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    pub names: Numbered<Name>,
    pub ids: HashMap<Name, u32>,
    /// By id.
    short_names: Vec<ShortName>,
}

/// What the table spends on one symbol, beyond its text.
const SYMBOL_BYTES: usize = 120;

/// The words of a name's string, if it is ASCII and fits, and last how many bytes they are. Otherwise zeros.
pub type ShortName = [u64; 4];

fn short_name(spelling: &str) -> Option<ShortName> {
    let mut bytes = [[0; WORD]; 2];
    bytes
        .as_flattened_mut()
        .get_mut(..spelling.len())
        .filter(|_| spelling.is_ascii())?
        .copy_from_slice(spelling.as_bytes());
    let (header, [first, second]) =
        (Header::new(Kind::Latin1, 0, spelling.len()), bytes.map(u64::from_ne_bytes));
    Some([header.0, first, second, (header.words() * WORD) as u64])
}

impl Symbols {
    pub fn bytes(&self) -> usize {
        self.ids.keys().map(|name| SYMBOL_BYTES + name.len()).sum()
    }
}

impl Heap {
    pub fn symbol(&self, spelling: &str) -> Symbol<'_> {
        let symbols = &mut *self.symbols.borrow_mut();
        let id = symbols.ids.get(spelling).copied().unwrap_or_else(|| {
            self.count_outside(SYMBOL_BYTES + spelling.len());
            let name = Name::from(spelling);
            let id = symbols.names.insert(name.clone());
            symbols.ids.insert(name, id);
            symbols.short_names.resize(symbols.names.capacity(), ShortName::default());
            symbols.short_names[id as usize] = short_name(spelling).unwrap_or_default();
            self.short_names.set(symbols.short_names.as_ptr());
            id
        });
        Symbol(Value::immediate(SYMBOL_TAG, id.into()))
    }

    pub fn symbol_of(&self, name: Text<'_>) -> Symbol<'_> {
        let Some(ascii) = name.ascii() else { return self.symbol(&name.to_string()) };
        // SAFETY: ASCII is UTF-8, and nothing changes the string meanwhile.
        self.symbol(unsafe {
            str::from_utf8_unchecked(std::slice::from_raw_parts(ascii.as_ptr().cast(), ascii.len()))
        })
    }

    /// The name, as a new string.
    #[inline]
    pub fn symbol_text(&self, symbol: Symbol<'_>) -> Result<Text<'_>, TooLarge> {
        let symbols = self.symbols.borrow();
        let [header, first, second, bytes] = symbols.short_names[symbol.id() as usize];
        if bytes == 0 {
            return self.text(symbols.names.get(symbol.id()));
        }
        let count = bytes as usize / WORD;
        // SAFETY: the payload is one word or two, and the first is written last.
        unsafe {
            let words = self.allocate(count);
            words.add(count - 1).write(second);
            words.cast::<[u64; 2]>().write([header, first]);
            Ok(Text(Value::from_bits(words as u64 + OBJECT_TAG)))
        }
    }

    pub fn symbol_name(&self, symbol: Symbol<'_>) -> Name {
        self.symbols.borrow().names.get(symbol.id()).clone()
    }
}
