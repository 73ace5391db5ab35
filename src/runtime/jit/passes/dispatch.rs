//! A run of tests for the type of a record, or the code of a closure, checks the tag only once.

use crate::runtime::jit::ir::*;

/// The kinds that have the same tag as `class`, if it is told by the id in a header.
fn family(class: Class) -> Option<Kinds> {
    class.id.and(match class.kinds {
        Kinds::CLOSURE => Some(Kinds::CLOSURE),
        Kinds::RECORD => Some(Kinds::HEADED),
        _ => None,
    })
}

/// The value and the class that `block` tests at its end, and where it goes if that fails.
fn test_of(graph: &Graph, block: BlockId) -> Option<(Id, Class, BlockId)> {
    let End::Branch(Test::Is(class), [_, no]) = graph[block].end else { return None };
    Some((graph[block].args[0], class, no))
}

fn first_work(graph: &Graph, block: BlockId) -> Option<Id> {
    graph[block].nodes.iter().copied().find(|&id| !matches!(graph[id].op, Op::Checkpoint))
}

pub fn share_tag_tests(graph: &mut Graph) {
    let flow = Flow::of(graph);
    // Whether one checkpoint holds at the end of each block. Ways that meet may each have their own.
    let mut is_covered = vec![false; graph.blocks.len()];
    for &block in &flow.order {
        let inherits = || matches!(flow.predecessors(block), [from] if is_covered[from.index()]);
        is_covered[block.index()] = graph.has_checkpoint_last(block).unwrap_or_else(inherits);
        if is_covered[block.index()]
            && let Some((value, class, _)) = test_of(graph, block)
            && let Some(family) = family(class).filter(|&it| !graph[value].of.is(it))
        {
            share(graph, block, value, family);
        }
    }
}

fn share(graph: &mut Graph, first: BlockId, value: Id, kinds: Kinds) {
    let (mut run, mut last) = (Vec::new(), first);
    while let Some((tested, class, no)) = test_of(graph, last)
        && (tested, family(class)) == (value, Some(kinds))
        && (last == first || first_work(graph, last).is_none())
    {
        run.push((std::mem::replace(&mut last, no), class));
    }
    let guard = first_work(graph, last).and_then(|id| match graph[id].op {
        Op::Guard(Test::Is(class), true, blame)
            if graph[id].args[0] == value && class.kinds.is_within(kinds) =>
        {
            Some((id, class, blame))
        }
        _ => None,
    });
    if guard.is_none() && run.len() == 1 {
        return;
    }
    for &(block, class) in &run {
        if let End::Branch(test, _) = &mut graph[block].end {
            *test = Test::HasId(class);
        }
    }
    let has_tag = Test::Is(kinds.into());
    if let Some((id, class, blame)) = guard {
        graph.append(first, Op::Guard(has_tag, true, blame), &[value], Type::ANY);
        if class.kinds == kinds && class.id.is_none() {
            graph[last].nodes.retain(|&it| it != id);
        } else if family(class).is_some() {
            graph[id].op = Op::Guard(Test::HasId(class), true, blame);
        }
        return;
    }
    let [untagged, unmatched] = [(); 2].map(|()| graph.block(graph[last].frequency / 2.0));
    [untagged, unmatched].into_iter().for_each(|way| graph.end(way, End::Jump(last), &[]));
    if let End::Branch(_, [_, no]) = &mut graph[run[run.len() - 1].0].end {
        *no = unmatched;
    }
    let tagged = graph.block(graph[first].frequency);
    let tests = std::mem::replace(&mut graph[first].end, End::Branch(has_tag, [tagged, untagged]));
    graph.end(tagged, tests, &[value]);
}
