//! The heap on its own, with no machine. These are small enough to run under valgrind.

use std::rc::Rc;

use super::layout::LARGE_WORDS;
use super::{Heap, Mutator, Pair, Root, Segment, Tracer, Value};

struct NoMachine;

// SAFETY: these tests keep values only in roots.
unsafe impl Mutator for NoMachine {
    fn trace(&mut self, _: &mut Tracer) {}

    fn trace_code(&mut self, _: u32, _: &mut Tracer) {}

    unsafe fn trace_segment(&mut self, _: Segment<'_>, _: &mut Tracer) {}

    fn sweep(&mut self) -> usize {
        0
    }
}

fn collect(heap: &mut Heap, is_full: bool) {
    let before = heap.statistics().full_collections;
    if is_full {
        heap.request_full_collection();
    }
    heap.collect(&mut NoMachine).unwrap();
    assert!(!is_full || heap.statistics().full_collections > before);
}

/// What a node of the graph should be: a vector of its number, a string, and links to other nodes.
struct Node {
    length: usize,
    links: [usize; 2],
}

fn new_node(heap: &Heap, number: usize, length: usize) -> Root {
    let node = heap.vector(std::iter::repeat_n(Value::NULL, length)).unwrap();
    node.set(heap, 0, heap.cons(heap.integer(number as i64), heap.float(1e300 + number as f64 * 1e290)));
    node.set(heap, 1, heap.text(&format!("λ{number}")).unwrap().into());
    heap.root(node.into())
}

fn check_graph(heap: &Heap, model: &[Node], roots: &[(usize, Root)]) {
    let mut pending = Vec::from_iter(roots.iter().map(|(number, root)| (*number, heap.get(root))));
    let mut seen = vec![None; model.len()];
    while let Some((number, value)) = pending.pop() {
        if let Some(earlier) = seen[number].replace(value) {
            assert_eq!(earlier, value, "one node has become two");
            continue;
        }
        let node = value.as_vector().unwrap();
        let label = node.get(0).unwrap().as_pair().unwrap();
        assert_eq!((node.len(), label.car().as_fixnum()), (model[number].length, Some(number as i64)));
        assert_eq!(label.cdr().as_float(), Some(1e300 + number as f64 * 1e290));
        assert_eq!(node.get(1).unwrap().as_text().unwrap().to_string(), format!("λ{number}"));
        pending.extend(model[number].links.into_iter().zip(node.range(2..4)));
    }
}

#[test]
fn a_changing_graph_survives_collections() {
    change_a_graph(Heap::default(), 50, 10);
}

#[test]
fn a_changing_graph_survives_constant_collection() {
    let mut heap = Heap::default();
    heap.stress();
    change_a_graph(heap, 3, 7);
}

/// Collects after every `period` nodes, and fully once in `full_period` times.
fn change_a_graph(mut heap: Heap, period: usize, full_period: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut model, mut roots) = (Vec::<Node>::new(), Vec::<(usize, Root)>::new());
    for number in 0..period * 60 + 300 {
        let length = if number % 97 == 0 { LARGE_WORDS + 1 } else { random.usize(4..12) };
        model.push(Node { length, links: [number; 2] });
        roots.push((number, new_node(&heap, number, length)));
        let (newest, older) = (roots.len() - 1, random.usize(..roots.len()));
        for (from, link, to) in [(newest, 0, older), (newest, 1, newest), (older, random.usize(..2), newest)]
        {
            heap.get(&roots[from].1).as_vector().unwrap().set(&heap, 2 + link, heap.get(&roots[to].1));
            model[roots[from].0].links[link] = roots[to].0;
        }
        if roots.len() > 20 {
            roots.swap_remove(random.usize(..roots.len()));
        }
        if number % period == 0 {
            collect(&mut heap, (number / period).is_multiple_of(full_period));
            check_graph(&heap, &model, &roots);
        }
    }
}

#[test]
fn a_rust_object_is_dropped_once_nothing_reaches_it() {
    let (mut heap, owned) = (Heap::default(), Rc::new(()));
    let [old, kept] = std::array::from_fn(|_| heap.root(heap.foreign(owned.clone(), 0)));
    heap.foreign(owned.clone(), 0);
    collect(&mut heap, false);
    assert_eq!(Rc::strong_count(&owned), 3);
    drop(old);
    collect(&mut heap, true);
    assert_eq!(Rc::strong_count(&owned), 2);
    assert!(heap.get(&kept).as_foreign::<Rc<()>>().is_some());
    drop(heap);
    assert_eq!(Rc::strong_count(&owned), 1);
}

#[test]
fn an_identity_outlasts_moves() {
    let mut heap = Heap::default();
    let pair = heap.root(heap.cons(Value::TRUE, Value::NULL));
    let (identity, address) = (heap.identity(heap.get(&pair)), heap.get(&pair).bits());
    for is_full in [false, false, true] {
        collect(&mut heap, is_full);
        assert_ne!(heap.get(&pair).bits(), address);
        assert_eq!(heap.identity(heap.get(&pair)), identity);
    }
}

#[test]
fn the_horizon_passes_whatever_may_have_been_kept() {
    let heap = Heap::default();
    let older = heap.pair(Value::NULL, Value::NULL);
    let may_be_kept = |object: Value, result| (object.bits() as usize) < heap.horizon(result);
    let object = heap.cons(Value::TRUE, Value::NULL);
    assert!(!may_be_kept(object, Value::small(7)) && !may_be_kept(object, older.into()));
    assert!(may_be_kept(object, object) && may_be_kept(object, heap.cons(object, Value::NULL)));
    older.set_car(&heap, object);
    assert!(may_be_kept(object, Value::NULL));
    let object = heap.cons(Value::TRUE, Value::NULL);
    assert!(!may_be_kept(object, Value::NULL));
    let large = heap.vector(std::iter::repeat_n(object, LARGE_WORDS + 1)).unwrap();
    assert!(may_be_kept(object, large.into()));
}

#[test]
fn a_survivor_is_behind_the_horizon_of_what_is_new() {
    let mut heap = Heap::default();
    let kept = [heap.root(heap.cons(Value::TRUE, Value::NULL)), heap.root(large_vector(&heap, Value::NULL))];
    collect(&mut heap, false);
    let new = heap.cons(Value::TRUE, Value::NULL).bits() as usize;
    assert!(kept.iter().all(|root| heap.is_young(heap.get(root)) && heap.horizon(heap.get(root)) <= new));
}

fn large_vector<'h>(heap: &'h Heap, fill: Value<'h>) -> Value<'h> {
    heap.vector(std::iter::repeat_n(fill, 3 * LARGE_WORDS)).unwrap().into()
}

#[test]
fn large_temporaries_never_become_old() {
    let mut heap = Heap::default();
    let latest = heap.root(Value::FALSE);
    for turn in 0..300 {
        heap.set(&latest, large_vector(&heap, heap.cons(Value::small(turn), Value::NULL)));
        if heap.wants_collection() {
            collect(&mut heap, false);
        }
        let last = heap.get(&latest).as_vector().unwrap().iter().next_back().unwrap();
        assert_eq!(last.as_pair().unwrap().car(), Value::small(turn));
    }
    assert!(heap.statistics().collections > 10);
    assert_eq!(heap.remembered.len(), 1, "the one root is remembered once");
    assert_eq!((heap.old_bytes(), heap.statistics().full_collections), (0, 0));
}

#[test]
fn an_object_is_promoted_by_its_second_collection() {
    let mut heap = Heap::default();
    let small = heap.root(heap.cons(Value::TRUE, Value::NULL));
    let large = heap.root(large_vector(&heap, heap.get(&small)));
    for is_young in [true, false] {
        collect(&mut heap, false);
        assert_eq!([&small, &large].map(|root| heap.is_young(heap.get(root))), [is_young; 2]);
        assert_eq!(heap.get(&large).as_vector().unwrap().get(9), Some(heap.get(&small)));
    }
}

/// Once a cell is old, the store of the next keeps that one alive, and so on for ever.
#[test]
fn a_queue_stops_being_promoted_after_a_full_collection() {
    let mut heap = Heap::default();
    let last = heap.root(heap.cons(Value::NULL, Value::NULL));
    collect(&mut heap, false);
    collect(&mut heap, false);
    let mut run = |is_full| {
        for _ in 0..1000 {
            let next = heap.cons(Value::NULL, Value::NULL);
            heap.get(&last).as_pair().unwrap().set_cdr(&heap, next);
            heap.set(&last, next);
        }
        collect(&mut heap, is_full);
        heap.old_bytes()
    };
    let [first, .., later] = [false; 4].map(&mut run);
    assert!(later > first);
    assert_eq!([true, false, false, false].map(run), [0; 4]);
}

/// A list of `count` vectors of many sizes, each filled with its number, which it also spells.
fn numbered_list(heap: &Heap, count: i32) -> Root {
    let mut list = Value::NULL;
    for number in 0..count {
        let length = if number % 101 == 0 { LARGE_WORDS - 1 } else { 2 + number as usize % 90 };
        let item = heap.vector(std::iter::repeat_n(Value::small(number), length)).unwrap();
        item.set(heap, 1, heap.text(&number.to_string()).unwrap().into());
        list = heap.cons(item.into(), list);
    }
    heap.root(list)
}

fn cells_of(list: Value<'_>) -> impl Iterator<Item = Pair<'_>> {
    std::iter::successors(list.as_pair(), |cell| cell.cdr().as_pair())
}

fn numbers_in(list: Value<'_>) -> Vec<i64> {
    let number = |cell: Pair| {
        let item = cell.car().as_vector().unwrap();
        let number = item.get(0).unwrap().as_fixnum().unwrap();
        assert_eq!(item.get(1).unwrap().as_text().unwrap().to_string(), number.to_string());
        assert!(item.iter().skip(2).all(|it| it.as_fixnum() == Some(number)));
        number
    };
    cells_of(list).map(number).collect()
}

#[test]
fn a_full_collection_compacts_in_place() {
    const COUNT: i32 = 18_000;
    let mut heap = Heap::default();
    let list = numbered_list(&heap, COUNT);
    collect(&mut heap, false);
    collect(&mut heap, false);
    let footprint = |heap: &Heap| (heap.old.borrow().used().len(), heap.old.borrow().reserved_bytes());
    let places =
        |heap: &Heap| Vec::from_iter(cells_of(heap.get(&list)).step_by(50).map(|it| it.car().bits()));
    let ((chunks, reserved), before) = (footprint(&heap), places(&heap));

    collect(&mut heap, true);
    assert_eq!((footprint(&heap), places(&heap)), ((chunks, reserved), before), "what is dense stays put");

    for cell in cells_of(heap.get(&list)).collect::<Vec<_>>().chunks_exact(2) {
        cell[0].set_cdr(&heap, cell[1].cdr());
    }
    collect(&mut heap, true);
    assert!(footprint(&heap).0 < chunks * 6 / 10 && footprint(&heap).1 <= reserved);
    assert_eq!(numbers_in(heap.get(&list)), Vec::from_iter((0..i64::from(COUNT)).rev().step_by(2)));
}

#[test]
fn empty_slabs_go_back_to_the_system() {
    let mut heap = Heap::default();
    let list = numbered_list(&heap, 50_000);
    collect(&mut heap, true);
    let reserved = heap.old.borrow().reserved_bytes();
    drop(list);
    for _ in 0..3 {
        collect(&mut heap, true);
    }
    assert!(heap.old.borrow().reserved_bytes() < reserved / 2);
}

#[test]
fn a_nursery_that_native_code_finds_too_full_is_collected() {
    let heap = Heap::default();
    heap.collect_if_nearly_full();
    while heap.has_room(100) {
        assert!(!heap.wants_collection());
        heap.cons(Value::NULL, Value::NULL);
    }
    heap.collect_if_nearly_full();
    assert!(heap.wants_collection());
}
