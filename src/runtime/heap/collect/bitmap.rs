//! The marks of a full collection: one bit for each word of each chunk, kept apart from the objects.
//!
//! Invariant: all the words of a live object are marked. So the bits alone give the runs of live objects,
//! and how many live words come before an address.

use std::ops::Range;

use super::super::layout::WORD;
use super::super::space::{CHUNK_BYTES, CHUNK_WORDS};

/// The words that one `u64` of marks covers.
pub const LINE_WORDS: usize = u64::BITS as usize;
pub const CHUNK_LINES: usize = CHUNK_WORDS / LINE_WORDS;

/// Numbers the words of some chunks, which may be anywhere in memory.
pub struct ChunkMap {
    /// A hash table with no collisions, keyed by the low bits of a chunk's address. Its length is a power
    /// of two.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The chunk's address, divided by its size.
    key: usize,
    /// Added to an address in words, it gives the word's number.
    bias: usize,
}

impl ChunkMap {
    /// Each item is a chunk's number and its address.
    pub fn new(chunks: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        const VACANT: Entry = Entry { key: usize::MAX, bias: 0 };
        // Slabs are mostly side by side, so the first size or the second will do.
        let mut size = chunks.clone().count().next_power_of_two();
        loop {
            let mut entries = vec![VACANT; size];
            let fits = chunks.clone().all(|(number, address)| {
                let entry = Entry {
                    key: address / CHUNK_BYTES,
                    bias: (number * CHUNK_WORDS).wrapping_sub(address / WORD),
                };
                std::mem::replace(&mut entries[entry.key % size], entry).key == VACANT.key
            });
            if fits {
                return ChunkMap { entries };
            }
            size *= 2;
        }
    }

    /// The number of the word at `address`, whose tag is ignored. `None` if it is in none of the chunks.
    #[inline(always)]
    pub fn word_at(&self, address: usize) -> Option<usize> {
        let key = address / CHUNK_BYTES;
        // SAFETY: the mask is less than the length, which is not zero.
        let entry = unsafe { self.entries.get_unchecked(key & (self.entries.len() - 1)) };
        (entry.key == key).then_some((address / WORD).wrapping_add(entry.bias))
    }
}

pub struct Bitmap {
    /// By number, the address of each chunk.
    chunks: Vec<usize>,
    map: ChunkMap,
    lines: Vec<u64>,
}

impl Bitmap {
    /// An object may lie across two chunks only if they are neighbours both here and in memory.
    pub fn new(chunks: Vec<usize>) -> Self {
        let map = ChunkMap::new(chunks.iter().copied().enumerate());
        Bitmap { map, lines: vec![0; chunks.len() * CHUNK_LINES], chunks }
    }

    pub fn chunks(&self) -> &[usize] {
        &self.chunks
    }

    pub fn lines(&self) -> &[u64] {
        &self.lines
    }

    #[inline(always)]
    pub fn word_at(&self, address: usize) -> Option<usize> {
        self.map.word_at(address)
    }

    #[inline(always)]
    pub fn is_marked(&self, word: usize) -> bool {
        self.lines[word / LINE_WORDS] >> (word % LINE_WORDS) & 1 == 1
    }

    /// Marks `count` words, which is not zero.
    #[inline(always)]
    pub fn mark(&mut self, first: usize, count: usize) {
        let (line, bit) = (first / LINE_WORDS, first % LINE_WORDS);
        if bit + count <= LINE_WORDS {
            self.lines[line] |= u64::MAX >> (LINE_WORDS - count) << bit;
        } else {
            let last = first + count - 1;
            self.lines[line] |= u64::MAX << bit;
            for full in &mut self.lines[line + 1..last / LINE_WORDS] {
                *full = u64::MAX;
            }
            self.lines[last / LINE_WORDS] |= u64::MAX >> (LINE_WORDS - 1 - last % LINE_WORDS);
        }
    }

    pub fn live_words(&self, chunk: usize) -> usize {
        self.lines[chunk * CHUNK_LINES..][..CHUNK_LINES].iter().map(|line| line.count_ones() as usize).sum()
    }

    /// The addresses of each run of live objects in the chunks with these numbers, which must be
    /// neighbours in memory.
    #[inline]
    pub fn runs(&self, chunks: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lines = &self.lines[chunks.start * CHUNK_LINES..chunks.end * CHUNK_LINES];
        let base = self.chunks.get(chunks.start).copied().unwrap_or_default();
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = next_bit(lines, end, true)?;
            end = next_bit(lines, start, false).unwrap_or(lines.len() * LINE_WORDS);
            Some(base + start * WORD..base + end * WORD)
        })
    }
}

/// The first bit at or after `from` that is as `wanted`.
#[inline(always)]
fn next_bit(lines: &[u64], from: usize, wanted: bool) -> Option<usize> {
    let flip = if wanted { 0 } else { u64::MAX };
    let mut line = from / LINE_WORDS;
    let mut bits = (lines.get(line)? ^ flip) & u64::MAX << (from % LINE_WORDS);
    while bits == 0 {
        line += 1;
        bits = lines.get(line)? ^ flip;
    }
    Some(line * LINE_WORDS + bits.trailing_zeros() as usize)
}
