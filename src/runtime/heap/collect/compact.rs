//! The second half of a full collection: slides the objects of sparse chunks together, in place.
//!
//! An object's new address comes from counting the marks before it, so one pass both moves objects and
//! updates pointers (Kermany and Petrank, "The Compressor"). Chunks that are nearly all alive stay as they
//! are, and if little would be gained, so does everything.
//!
//! Invariant: the sparse chunks are refilled in the order in which they are emptied, so no object is
//! overwritten before it has moved.

use std::ops::Range;

use super::super::layout::*;
use super::super::space::{CHUNK_BYTES, CHUNK_WORDS};
use super::bitmap::{Bitmap, CHUNK_LINES, ChunkMap, LINE_WORDS};
use super::is_pointer;

/// A chunk with this many live words is not worth moving.
const DENSE_WORDS: usize = CHUNK_WORDS / 8 * 7;
/// Moving anything means reading every live object again, so it has to free one part in this many.
const LEAST_GAIN: usize = 8;

/// Where the live words of one chunk go. They may not all fit in the chunk that is being refilled.
#[derive(Clone, Copy, Default)]
struct Destination {
    first: usize,
    words_in_first: usize,
    second: usize,
}

impl Destination {
    /// The new address of the word that has `rank` live words before it in its chunk.
    #[inline(always)]
    fn of(self, rank: usize) -> usize {
        match rank.checked_sub(self.words_in_first) {
            None => self.first + rank * WORD,
            Some(beyond) => self.second + beyond * WORD,
        }
    }
}

pub(super) struct Compaction<'a> {
    bitmap: &'a Bitmap,
    /// Holds only the chunks whose objects move.
    moving: ChunkMap,
    /// The numbers of those chunks, and of the others that have live objects.
    sparse: Vec<usize>,
    fixed: Vec<usize>,
    /// By chunk.
    destinations: Vec<Destination>,
    /// By line, how many live words come before it in its chunk.
    ranks: Vec<u16>,
    /// The addresses of the chunks that will be left with nothing.
    pub emptied: Vec<usize>,
    pub live_bytes: usize,
}

impl<'a> Compaction<'a> {
    /// Plans for the first `chunks` chunks of the bitmap. With `moves_all`, none counts as dense.
    ///
    /// # Safety
    /// The bitmap must have all the live objects of those chunks marked.
    pub unsafe fn plan(bitmap: &'a Bitmap, chunks: usize, moves_all: bool) -> Self {
        let live = Vec::from_iter((0..chunks).map(|chunk| bitmap.live_words(chunk)));
        let live_words: usize = live.iter().sum();
        let is_sparse = |chunk: usize| moves_all || live[chunk] < DENSE_WORDS;
        let occupied = (0..chunks).filter(|&chunk| live[chunk] > 0);
        let gain: usize = occupied.clone().filter(|&it| is_sparse(it)).map(|it| CHUNK_WORDS - live[it]).sum();
        let is_worthwhile = moves_all || gain > live_words / LEAST_GAIN;
        let (sparse, fixed): (Vec<_>, _) = occupied.partition(|&chunk| is_worthwhile && is_sparse(chunk));
        let address = |chunk: usize| bitmap.chunks()[chunk];

        let mut destinations = vec![Destination::default(); chunks];
        let mut ranks = vec![0; if sparse.is_empty() { 0 } else { chunks * CHUNK_LINES }];
        let (mut refilled, mut room) = (0, 0..0);
        for &chunk in &sparse {
            let (lines, mut before) = (chunk * CHUNK_LINES..(chunk + 1) * CHUNK_LINES, 0);
            for (rank, marks) in ranks[lines.clone()].iter_mut().zip(&bitmap.lines()[lines]) {
                *rank = before;
                before += marks.count_ones() as u16;
            }
            let mut destination = Destination { first: room.start, words_in_first: live[chunk], second: 0 };
            if live[chunk] * WORD > room.len() {
                // SAFETY: the caller vouches for the marks.
                destination.words_in_first = unsafe { words_that_fit(bitmap, chunk, room.len() / WORD) };
                destination.second = address(sparse[refilled]);
                room.end = destination.second + CHUNK_BYTES;
                refilled += 1;
            }
            room.start = destination.of(live[chunk] - 1) + WORD;
            destinations[chunk] = destination;
        }

        let dead = (0..chunks).filter(|&chunk| live[chunk] == 0);
        Compaction {
            bitmap,
            moving: ChunkMap::new(sparse.iter().map(|&chunk| (chunk, address(chunk)))),
            emptied: dead.chain(sparse[refilled..].iter().copied()).map(address).collect(),
            sparse,
            fixed,
            destinations,
            ranks,
            live_bytes: live_words * WORD,
        }
    }

    pub fn moves_anything(&self) -> bool {
        !self.sparse.is_empty()
    }

    /// Where the live word at `address` goes. Any tag stays on it.
    #[inline(always)]
    pub fn forward(&self, address: usize) -> usize {
        let Some(word) = self.moving.word_at(address) else { return address };
        let line = word / LINE_WORDS;
        let before = self.bitmap.lines()[line] & ((1 << (word % LINE_WORDS)) - 1);
        let rank = usize::from(self.ranks[line]) + before.count_ones() as usize;
        self.destinations[word / CHUNK_WORDS].of(rank) + address % WORD
    }

    /// Updates every value in a run of whole objects, or in a slot.
    ///
    /// # Safety
    /// The run must be alive, and not yet updated.
    #[inline(always)]
    pub unsafe fn update(&self, run: Range<usize>) {
        let (mut at, end) = (run.start as *mut u64, run.end as *mut u64);
        // SAFETY: each word is a value or a header, apart from raw payloads, which are skipped.
        unsafe {
            while at < end {
                let word = *at;
                if is_pointer(word) {
                    let moved = self.forward(word as usize) as u64;
                    // Not writing spares the cache a dirty line for each that holds nothing that moves.
                    if moved != word {
                        *at = moved;
                    }
                } else if let Some(header) = Header::from_word(word).filter(|it| !it.holds_values()) {
                    at = at.add(header.words() - 1);
                }
                at = at.add(1);
            }
        }
    }

    /// Updates the objects in the chunks, and moves those that move.
    ///
    /// # Safety
    /// This must happen once, and the caller must update every other pointer.
    pub unsafe fn run(&self) {
        // SAFETY: runs are whole live objects, and each goes to words that nothing needs any longer.
        unsafe {
            for &chunk in &self.fixed {
                for run in self.bitmap.runs(chunk..chunk + 1) {
                    self.update(run);
                }
            }
            for &chunk in &self.sparse {
                let (destination, mut rank) = (self.destinations[chunk], 0);
                for run in self.bitmap.runs(chunk..chunk + 1) {
                    let (from, words) = (run.start as *const u64, run.len() / WORD);
                    self.update(run);
                    let in_first = destination.words_in_first.saturating_sub(rank).min(words);
                    for part in [0..in_first, in_first..words].into_iter().filter(|part| !part.is_empty()) {
                        let to = destination.of(rank + part.start) as *mut u64;
                        to.copy_from(from.add(part.start), part.len());
                    }
                    rank += words;
                }
            }
        }
    }
}

/// The size of the first live objects of `chunk`, as many as fit in `room` words.
///
/// # Safety
/// As for `Compaction::plan`.
unsafe fn words_that_fit(bitmap: &Bitmap, chunk: usize, room: usize) -> usize {
    let mut taken = 0;
    for run in bitmap.runs(chunk..chunk + 1) {
        if taken + run.len() / WORD <= room {
            taken += run.len() / WORD;
            continue;
        }
        let mut object = run.start as *const u64;
        loop {
            // SAFETY: a run starts with an object, and the loop ends before the run does.
            let words = Header::from_word(unsafe { *object }).map_or(2, Header::words);
            if taken + words > room {
                return taken;
            }
            taken += words;
            object = object.wrapping_add(words);
        }
    }
    taken
}
