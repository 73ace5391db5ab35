//! What each stretch of profiled native code stands for, so that a sample of it needs no help from the code.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::code::CodeTable;
use super::frame_state::InlinedFrame;
use crate::base::source::Span;
use crate::front::bytecode::Procedure;

/// One of the user's procedures, and where it is.
pub type Place = (Rc<Procedure>, Span);

/// By the address at which each stretch starts: the places of its inlined frames, newest first. `None` after
/// the end of a function.
#[derive(Default)]
pub struct Places(BTreeMap<usize, Option<Vec<Place>>>);

impl Places {
    /// `stretches` are those of a function that ends at `end`, in order.
    pub fn add(&mut self, table: &CodeTable, stretches: &[(usize, Rc<InlinedFrame>)], end: usize) {
        let Some(&(start, _)) = stretches.first() else { return };
        // Its memory may have been another function's.
        self.0.extract_if(start..end, |_, _| true).for_each(drop);
        self.0.entry(end).or_default();
        for (address, newest) in stretches {
            // A bundled procedure that was tail-called stands for its caller.
            let place = |frame: &InlinedFrame| {
                frame.site().into_iter().chain(frame.tail_call).find_map(|site| {
                    let (code, index) = table.at(site);
                    code.is_users_at(index)
                        .then(|| (code.function.procedure.clone(), code.function.spans[index].clone()))
                })
            };
            self.0.insert(*address, Some(newest.chain().filter_map(place).collect()));
        }
    }

    /// The places at `addresses`, for as long as those are in native code.
    pub fn at(&self, addresses: &[usize]) -> Vec<Place> {
        let places = |&address: &usize| self.0.range(..=address).next_back()?.1.as_ref();
        addresses.iter().map_while(places).flatten().cloned().collect()
    }
}
