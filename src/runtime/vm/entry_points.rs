//! Where native code goes to call a closure that it knows nothing of: one address for each code and
//! each small number of arguments.
//!
//! That is the code's own native version, an adapter that fits the arguments to it or to a primitive,
//! or else the general call, which asks the VM.

use hashbrown::HashMap;

use super::native::Compiled;

/// A call with this many arguments or more is always a general one.
pub const ENTRY_POINTS: usize = 8;

pub type Row = [usize; ENTRY_POINTS];

#[derive(Default)]
pub struct EntryPoints {
    /// By code id.
    rows: Vec<Row>,
    general: Row,
    /// By code id.
    adapters: HashMap<u32, Vec<Compiled>>,
}

impl EntryPoints {
    pub fn new(general: Row) -> Self {
        EntryPoints { general, ..EntryPoints::default() }
    }

    /// Makes sure of a row for each of so many codes, and returns the address of the first.
    pub fn cover(&mut self, codes: usize) -> usize {
        if self.rows.len() < codes {
            self.rows.resize(codes, self.general);
        }
        self.rows.as_ptr() as usize
    }

    /// Zero if there are too many arguments.
    #[inline(always)]
    pub fn for_call(&self, code: u32, argc: usize) -> usize {
        self.rows.get(code as usize).and_then(|row| row.get(argc)).copied().unwrap_or(0)
    }

    /// `None` if the call would be a general one.
    #[inline]
    pub fn get(&self, code: u32, argc: usize) -> Option<usize> {
        let entry_point = *self.rows.get(code as usize)?.get(argc)?;
        (entry_point != self.general[argc]).then_some(entry_point)
    }

    /// Native code may be running, since `cover` has made room for every code that it can call.
    pub fn set(&mut self, code: u32, argc: usize, entry_point: Option<usize>) {
        if let Some(&general) = self.general.get(argc) {
            self.cover(code as usize + 1);
            self.rows[code as usize][argc] = entry_point.unwrap_or(general);
        }
    }

    pub fn set_adapter(&mut self, code: u32, argc: usize, adapter: Compiled) {
        self.set(code, argc, Some(adapter.entry));
        self.adapters.entry(code).or_default().push(adapter);
    }

    /// Forgets the codes that have gone.
    pub fn sweep(&mut self, has_gone: impl Fn(u32) -> bool) {
        self.adapters.retain(|&code, _| !has_gone(code));
        (0..)
            .zip(&mut self.rows)
            .filter(|(code, _)| has_gone(*code))
            .for_each(|(_, row)| *row = self.general);
    }
}
