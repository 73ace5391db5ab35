//! Chooses the engine for one search.
//!
//! Invariant: a search that cannot be interrupted is short, or takes a few steps a byte. The regex crate's
//! own choice may take a step for each state at each byte, so it gets only the short ones. The others go
//! to a lazy DFA, and to `simulation` if that would be slow too.

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input, MatchKind, hybrid, meta};
use regex_syntax::hir::Hir;

use super::pattern::too_large;
use super::simulation::Simulation;
use super::sre::GRAPHEME_EDGE;
use super::subject::{Encoding, Subject};
use crate::runtime::vm::{Cx, Outcome};

const MOST_AUTOMATON_BYTES: usize = 32 << 20;
/// A search is short if the bytes of text, times the bytes of automaton, times the submatches, are fewer.
const SHORT_SEARCH: u64 = 1 << 31;

/// The offset at which a submatch starts or ends.
pub type Slot = Option<NonMaxUsize>;

pub struct Automaton {
    hir: Hir,
    encoding: Encoding,
    kind: MatchKind,
    regex: meta::Regex,
    cache: meta::Cache,
    /// The most bytes of text that make a short search.
    short_bytes: usize,
    /// Made for the first search that is not short.
    long: Option<LongSearch>,
}

struct LongSearch {
    /// There is none for a pattern that looks for graphemes, or is too large for its cache.
    dfa: Option<(hybrid::regex::Regex, hybrid::regex::Cache)>,
    simulation: Simulation,
}

impl Automaton {
    /// With `MatchKind::All`, an anchored search gives the longest match.
    pub fn new(
        cx: Cx<'_>,
        hir: Hir,
        encoding: Encoding,
        kind: MatchKind,
        submatches: usize,
    ) -> Outcome<'_, Self> {
        let config = (meta::Regex::config().match_kind(kind))
            .utf8_empty(encoding == Encoding::Utf8)
            .nfa_size_limit(Some(MOST_AUTOMATON_BYTES));
        let regex = meta::Regex::builder().configure(config).build_from_hir(&hir).map_err(|_| too_large())?;
        // A search may keep the bounds of every submatch for every state, and a state takes 8 bytes or more.
        cx.check_room(regex.memory_usage(), submatches)?;
        let cache = regex.create_cache();
        cx.count_outside(regex.memory_usage() + cache.memory_usage());
        let short_bytes = (SHORT_SEARCH / (regex.memory_usage().max(1) as u64 * submatches as u64)) as usize;
        Ok(Automaton { hir, encoding, kind, regex, cache, short_bytes, long: None })
    }

    /// Fills `slots` with the start and the end of each submatch, and returns whether anything matched.
    pub fn find<'h>(
        &mut self,
        cx: Cx<'h>,
        subject: &Subject<'_>,
        mut input: Input<'_>,
        slots: &mut [Slot],
    ) -> Outcome<'h, bool> {
        // Only the simulation knows the edges of graphemes.
        let needs_simulation = !subject.grapheme_edges.is_empty();
        let is_short = |input: &Input| !needs_simulation && input.get_span().len() <= self.short_bytes;
        if !is_short(&input) {
            let long = match &mut self.long {
                Some(long) => long,
                absent => absent.insert(LongSearch::new(cx, &self.hir, self.encoding, self.kind)?),
            };
            match long.dfa.as_mut().and_then(|(dfa, cache)| dfa.try_search(cache, &input).ok()) {
                Some(None) => return Ok(false),
                Some(Some(found)) if slots.len() == 2 => {
                    slots.copy_from_slice(&[found.start(), found.end()].map(NonMaxUsize::new));
                    return Ok(true);
                }
                Some(Some(found)) => input = input.span(found.span()).anchored(Anchored::Yes),
                None => {}
            }
            if !is_short(&input) {
                return Ok(long.simulation.search(cx, subject, &input, slots)?);
            }
        }
        Ok(self.regex.search_slots_with(&mut self.cache, &input, slots).is_some())
    }
}

impl LongSearch {
    fn new<'h>(cx: Cx<'h>, hir: &Hir, encoding: Encoding, kind: MatchKind) -> Outcome<'h, Self> {
        let config = thompson::Config::new().utf8(encoding == Encoding::Utf8);
        let compile = |config| NFA::compiler().configure(config).build_from_hir(hir).map_err(|_| too_large());
        let forward = compile(config.clone())?;
        let reverse = compile(config.reverse(true).which_captures(WhichCaptures::None))?;
        cx.count_outside(forward.memory_usage() + reverse.memory_usage());
        let has_dfa = !hir.properties().look_set().contains(GRAPHEME_EDGE);
        let prefilter = Prefilter::from_hir_prefix(kind, hir).filter(Prefilter::is_fast);
        let dfas = lazy_dfa(forward.clone(), kind, prefilter).zip(lazy_dfa(reverse, MatchKind::All, None));
        let dfa = dfas.filter(|_| has_dfa).map(|(forward, reverse)| {
            let dfa = hybrid::regex::Regex::builder().build_from_dfas(forward, reverse);
            let cache = dfa.create_cache();
            (dfa, cache)
        });
        Ok(LongSearch { dfa, simulation: Simulation::new(forward, kind) })
    }
}

/// Making one of its states may take a step for each of `nfa`'s, so it gives up unless each serves for a
/// like number of bytes. It also gives up at the edge of a word that is not ASCII.
fn lazy_dfa(nfa: NFA, kind: MatchKind, prefilter: Option<Prefilter>) -> Option<DFA> {
    let config = (DFA::config().match_kind(kind).prefilter(prefilter))
        .unicode_word_boundary(true)
        .minimum_cache_clear_count(Some(3))
        .minimum_bytes_per_state(Some(10.max(nfa.states().len() / 4)));
    DFA::builder().configure(config).build_from_nfa(nfa).ok()
}
