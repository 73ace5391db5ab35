//! Adds the checks that the machine needs, and keeps as few checkpoints as will serve all the checks.
//! Each checkpoint costs a stretch of cold code, and cold code is most of what Cranelift is given.

use fixedbitset::FixedBitSet;

use crate::runtime::heap::ShortName;
use crate::runtime::heap::layout::WORD;
use crate::runtime::jit::ir::*;

/// Frequencies are only guesses, so no one step is taken to be more work than this.
const MAX_WORK: u32 = 500;

pub fn schedule(graph: &mut Graph, is_profiled: bool) {
    let flow = Flow::of(graph);
    reserve_room(graph, &flow);
    add_polls(graph, &flow);
    poll_once_for_calls(graph, &flow);
    share_checkpoints(graph, &flow, is_profiled);
    copy_frames_early(graph, &flow);
}

/// `Op::FramesBelow` may call Rust, so it goes before the loads that would have to be kept across that.
fn copy_frames_early(graph: &mut Graph, flow: &Flow) {
    for &block in &flow.order {
        let nodes = &graph[block].nodes;
        let Some(last) = nodes.iter().position(|&id| matches!(graph[id].op, Op::FramesBelow)) else {
            continue;
        };
        let loads = nodes[..last]
            .iter()
            .rev()
            .take_while(|&&id| matches!(graph[id].op, Op::Load(Place::Captured { .. })))
            .count();
        graph[block].nodes[last - loads..=last].rotate_right(1);
    }
}

/// The words that a node takes from the nursery. `None` if that is not known.
fn words_taken(graph: &Graph, id: Id) -> Option<usize> {
    match graph[id].op {
        Op::Allocate(layout) => Some(usize::from(layout.header.is_some()) + graph[id].args.len()),
        Op::SymbolText => Some(size_of::<ShortName>() / WORD),
        Op::Call(_) | Op::FramesBelow | Op::Capture(_) | Op::Primitive { .. } | Op::ListOfValues => None,
        Op::BoxFloat if graph.has_wide_floats => None,
        _ => Some(0),
    }
}

/// One check serves all the allocations up to the next call or the next turn of a loop.
fn reserve_room(graph: &mut Graph, flow: &Flow) {
    // The most that may be taken from each node on, and from the start of each block.
    let (mut from_node, mut from_block) = (vec![0; graph.nodes.len()], vec![0; graph.blocks.len()]);
    for &block in flow.order.iter().rev() {
        let mut words =
            graph[block].successors().iter().map(|next| from_block[next.index()]).max().unwrap_or(0);
        for &id in graph[block].nodes.iter().rev() {
            words = words_taken(graph, id).map_or(0, |own| own + words);
            from_node[id.index()] = words;
        }
        from_block[block.index()] = if flow.is_head(block) { 0 } else { words };
    }
    let mut has_room = vec![false; graph.blocks.len()];
    for &block in &flow.order {
        let ways = flow.predecessors(block);
        let leaves_room = |from: &BlockId| match graph[*from].end {
            End::Branch(Test::IsResumed, [_, onward]) => block == onward,
            _ => has_room[from.index()],
        };
        let mut is_reserved = !ways.is_empty() && !flow.is_head(block) && ways.iter().all(leaves_room);
        for id in std::mem::take(&mut graph[block].nodes) {
            let words = words_taken(graph, id);
            if words.is_some_and(|words| words > 0) && !std::mem::replace(&mut is_reserved, true) {
                graph.append(block, Op::Reserve(from_node[id.index()]), &[], Type::ANY);
            }
            if let End::Branch(Test::IsResumed, [_, onward]) = graph[block].end
                && let Op::Capture(words) = &mut graph[id].op
            {
                *words = from_block[onward.index()];
            }
            is_reserved &= words.is_some();
            graph[block].nodes.push(id);
        }
        has_room[block.index()] = is_reserved;
    }
}

/// A loop that allocates on every turn needs none, since it leaves whenever the nursery fills. Nor does one
/// that always passes the poll of a loop within it.
fn add_polls(graph: &mut Graph, flow: &Flow) {
    for &head in flow.order.iter().rev() {
        let Some(repeated) = flow.loop_at(head) else { continue };
        let always_leaves = |&block: &BlockId| {
            flow.ways_in(head).1.iter().all(|&from| flow.dominates(block, from))
                && graph[block]
                    .nodes
                    .iter()
                    .any(|&id| matches!(graph[id].op, Op::Reserve(_) | Op::Capture(_) | Op::Poll))
        };
        if !repeated.is_natural || !repeated.blocks.iter().any(always_leaves) {
            insert_at_start(graph, head, Op::Poll);
        }
    }
}

/// A function that makes more than one call, on average, checks the machine stack as it starts.
fn poll_once_for_calls(graph: &mut Graph, flow: &Flow) {
    let is_real_call =
        |&&id: &&Id| matches!(&graph[id].op, Op::Call(call) if !matches!(call.callee, Callee::Own));
    let calls = |&block: &BlockId| {
        graph[block].nodes.iter().filter(is_real_call).count() as f32 * graph[block].frequency
    };
    if flow.order.iter().map(calls).sum::<f32>() > 1.0 {
        insert_at_start(graph, BlockId::ENTRY, Op::PollMachineStack);
    }
}

/// Each activation and each turn of a loop counts the nodes that it is likely to run, outside inner loops.
pub fn count_work(graph: &mut Graph) {
    let flow = Flow::of(graph);
    let mut is_counted = vec![false; graph.blocks.len()];
    for &first in flow.order.iter().rev().filter(|&&block| block == BlockId::ENTRY || flow.is_head(block)) {
        let blocks = flow.loop_at(first).map_or_else(|| flow.order.clone(), |repeated| repeated.blocks);
        let own = blocks.into_iter().filter(|block| !std::mem::replace(&mut is_counted[block.index()], true));
        let work: f32 = own.map(|block| graph[block].frequency * (graph[block].nodes.len() + 1) as f32).sum();
        insert_at_start(
            graph,
            first,
            Op::CountDown(((work / graph[first].frequency) as u32).clamp(1, MAX_WORK)),
        );
    }
}

/// Puts a check after the first checkpoint of `block`.
fn insert_at_start(graph: &mut Graph, block: BlockId, op: Op) {
    let first = graph[block].nodes.iter().position(|&id| matches!(graph[id].op, Op::Checkpoint));
    let check = graph.node(op, &[], Type::ANY);
    graph[block].nodes.insert(first.map_or(0, |index| index + 1), check);
}

/// A check leaves to the earliest checkpoint since the last effect. The interpreter does the rest again.
fn share_checkpoints(graph: &mut Graph, flow: &Flow, is_profiled: bool) {
    let (mut used, mut left) =
        (FixedBitSet::with_capacity(graph.nodes.len()), vec![None; graph.blocks.len()]);
    for &block in &flow.order {
        let mut ways = flow.predecessors(block).iter().map(|from| left[from.index()]);
        let mut current: Option<Id> =
            ways.next().flatten().filter(|&first| ways.all(|other| other == Some(first)));
        for &id in &graph[block].nodes {
            if graph.may_leave(id) {
                used.extend(current.map(Id::index));
            }
            match graph[id].op {
                Op::Checkpoint if current.is_none() => current = Some(id),
                ref op if op.has_effect() => current = None,
                _ => {}
            }
        }
        if let End::Exit(_) = graph[block].end {
            used.extend(current.map(Id::index));
        }
        left[block.index()] = current;
    }
    for &block in &flow.order {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&id| {
            let is_unused = !used[id.index()] && matches!(graph[id].op, Op::Checkpoint);
            if is_unused && is_profiled {
                (graph[id].op, graph[id].args) = (Op::Stretch, Ids::new());
            }
            !is_unused || is_profiled
        });
        graph[block].nodes = nodes;
    }
}
