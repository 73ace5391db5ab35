//! Tidies the shape of a graph: parameters that always get one value, jumps that are the only way into a
//! block, and branches that only lead out.

use crate::runtime::jit::ir::*;

/// The most turns that a loop is taken to make, and the most that a frequency grows to.
const MAX_TURNS: f32 = 16.0;
const MAX_FREQUENCY: f32 = 256.0;
/// However many arms a switch has, its likeliest counts as one in this many. Or none would be worth inlining in.
const MAX_DIVISION: f32 = 4.0;

pub fn simplify(graph: &mut Graph) {
    let flow = Flow::of(graph);
    while remove_redundant_parameters(graph, &flow) {}
    estimate_frequencies(graph, &flow);
    for &block in &flow.order {
        while let End::Jump(next) = graph[block].end
            && flow.predecessors(next).len() == 1
            && !graph[next].is_open
        {
            let (nodes, args) =
                (std::mem::take(&mut graph[next].nodes), std::mem::take(&mut graph[next].args));
            graph[block].nodes.extend(nodes);
            (graph[block].end, graph[block].args) =
                (std::mem::replace(&mut graph[next].end, End::Open), args);
        }
    }
    graph.settle(&flow.order);
}

/// Returns whether that may have made more of them redundant.
fn remove_redundant_parameters(graph: &mut Graph, flow: &Flow) -> bool {
    let mut is_within_loop = false;
    let mut has_changed_loop = false;
    for &block in &flow.order {
        if graph[block].is_open {
            continue;
        }
        let ways_in = flow.predecessors(block);
        is_within_loop |= flow.is_head(block);
        for index in 0..graph[block].parameters.len() {
            let parameter = graph[block].parameters[index];
            let mut values = ways_in
                .iter()
                .map(|&from| graph.resolve(graph[from].args[index]))
                .filter(|&it| it != parameter);
            if let Some(only) = values.next().filter(|&first| values.all(|other| other == first)) {
                graph.replace(parameter, only);
                has_changed_loop |= is_within_loop;
            }
        }
        graph.retain_parameters(block, ways_in, |graph, id| !matches!(graph[id].op, Op::Alias));
    }
    has_changed_loop
}

/// Each branch keeps its odds, though others may have gone.
fn estimate_frequencies(graph: &mut Graph, flow: &Flow) {
    let total = |graph: &Graph, blocks: &[BlockId]| blocks.iter().map(|&it| graph[it].frequency).sum::<f32>();
    for &block in &flow.order {
        let (forward, back) = flow.ways_in(block);
        if forward.first().is_some_and(|&from| matches!(graph[from].end, End::Jump(_))) {
            let leaving = 1.0 - total(graph, back) / graph[block].frequency.max(f32::MIN_POSITIVE);
            graph[block].frequency =
                (total(graph, forward) / leaving.max(1.0 / MAX_TURNS)).min(MAX_FREQUENCY);
        }
        let (frequency, successors) = (graph[block].frequency, graph[block].successors());
        let likeliest = successors.iter().map(|&it| graph[it].frequency).fold(0.0, f32::max);
        let odds = total(graph, &successors).min(MAX_DIVISION * likeliest);
        for &next in &successors {
            graph[next].frequency = match graph[block].end {
                End::Branch(..) | End::Switch(..) if odds > 0.0 => frequency * (graph[next].frequency / odds),
                End::Branch(..) | End::Switch(..) => frequency / successors.len() as f32,
                _ => continue,
            };
        }
    }
}

/// Turns each branch with a way that does nothing but leave into a guard.
pub fn make_guards(graph: &mut Graph) {
    let flow = Flow::of(graph);
    let mut exits = vec![None; graph.blocks.len()];
    for &block in flow.order.iter().rev() {
        // The checkpoint that it would have to leave to is further on.
        if graph.has_checkpoint_last(block) == Some(false) {
            continue;
        }
        if let End::Branch(test, [yes, no]) = graph[block].end
            && let Some((blame, holds)) =
                exits[no.index()].zip(Some(true)).or(exits[yes.index()].zip(Some(false)))
        {
            let args = graph[block].args.clone();
            graph.append(block, Op::Guard(test, holds, blame), &args, Type::ANY);
            graph.end(block, End::Jump(if holds { yes } else { no }), &[]);
        }
        if let End::Jump(next) = graph[block].end
            && let Some(blame) = exits[next.index()]
        {
            graph.end(block, End::Exit(blame), &[]);
        }
        if let End::Exit(blame) = graph[block].end
            && graph[block].nodes.iter().all(|&id| matches!(graph[id].op, Op::Checkpoint))
        {
            exits[block.index()] = Some(blame);
        }
    }
    simplify(graph);
}
