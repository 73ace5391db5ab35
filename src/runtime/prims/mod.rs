//! The procedures written in Rust, in static tables. A primitive never calls Scheme and never
//! collects; what needs either is in `lib/` or is an instruction of the VM.

mod atoms;
mod bytevectors;
#[cfg(feature = "dates")]
mod calendar;
mod characters;
mod conditions;
mod control;
mod debugging;
mod declare;
mod equivalence;
mod host;
mod input;
#[cfg(feature = "json")]
mod json;
mod lists;
mod numbers;
mod numeric_vectors;
mod output;
mod packing;
mod pairs;
mod port_control;
mod ports;
#[cfg(feature = "system")]
mod posix;
mod process;
mod random;
mod read;
mod records;
#[cfg(feature = "regexp")]
mod regexp;
mod sequence;
mod sort;
mod string_case;
mod string_search;
mod strings;
mod table;
mod testing;
mod timing;
mod tracing;
mod unicode;
mod vectors;

pub use host::HostProcedure;
pub use sequence::Pairs;
pub use timing::{describe_size, describe_time};

use crate::runtime::vm::Definition;

static FAMILIES: &[&[Definition]] = &[
    // These come first, so that each one's id is its number.
    crate::runtime::vm::CONTROLS,
    atoms::PRIMITIVES,
    bytevectors::PRIMITIVES,
    #[cfg(feature = "dates")]
    calendar::PRIMITIVES,
    characters::PRIMITIVES,
    conditions::PRIMITIVES,
    control::PRIMITIVES,
    debugging::PRIMITIVES,
    equivalence::PRIMITIVES,
    host::PRIMITIVES,
    input::PRIMITIVES,
    #[cfg(feature = "json")]
    json::PRIMITIVES,
    lists::PRIMITIVES,
    numbers::arithmetic::PRIMITIVES,
    numbers::bitwise::PRIMITIVES,
    numbers::conversion::PRIMITIVES,
    numbers::division::PRIMITIVES,
    numbers::elementary::PRIMITIVES,
    numbers::fixnums::PRIMITIVES,
    numbers::flonums::PRIMITIVES,
    numbers::predicates::PRIMITIVES,
    #[cfg(feature = "math")]
    numbers::special::PRIMITIVES,
    numeric_vectors::PRIMITIVES,
    output::PRIMITIVES,
    packing::PRIMITIVES,
    pairs::PRIMITIVES,
    port_control::PRIMITIVES,
    ports::PRIMITIVES,
    #[cfg(feature = "system")]
    posix::PRIMITIVES,
    process::PRIMITIVES,
    random::PRIMITIVES,
    read::PRIMITIVES,
    records::PRIMITIVES,
    #[cfg(feature = "regexp")]
    regexp::PRIMITIVES,
    sort::PRIMITIVES,
    string_case::PRIMITIVES,
    string_search::PRIMITIVES,
    strings::PRIMITIVES,
    table::PRIMITIVES,
    testing::PRIMITIVES,
    timing::PRIMITIVES,
    tracing::PRIMITIVES,
    unicode::PRIMITIVES,
    vectors::PRIMITIVES,
];

/// Every primitive. Its place in this sequence is its id.
pub fn all() -> impl Iterator<Item = &'static Definition> {
    FAMILIES.iter().copied().flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_primitives_have_one_name() {
        let mut names = std::collections::HashSet::new();
        let repeated = Vec::from_iter(super::all().map(|it| it.name).filter(|&name| !names.insert(name)));
        assert_eq!(repeated, [""; 0]);
    }
}
