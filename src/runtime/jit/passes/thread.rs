//! Jump threading. Where ways meet only to test what they bring, each makes the test for itself, and
//! most then know its outcome. That is what is left of an inlined predicate, and of `and` and `or`.

use smallvec::SmallVec;

use crate::runtime::jit::ir::*;

/// A test is copied for at most this many ways.
const MAX_WAYS: usize = 12;
/// One block may lead to another of the kind.
const MAX_SWEEPS: usize = 4;

/// Returns whether anything has changed.
pub fn thread_jumps(graph: &mut Graph) -> bool {
    (0..MAX_SWEEPS).take_while(|_| sweep(graph)).count() > 0
}

fn sweep(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let is_bare = |&block: &BlockId| {
        (2..=MAX_WAYS).contains(&flow.predecessors(block).len())
            && !flow.is_head(block)
            && graph[block].nodes.iter().all(|&id| matches!(graph[id].op, Op::Checkpoint))
    };
    let candidates = Vec::from_iter(flow.order.iter().copied().filter(is_bare));
    if candidates.is_empty() {
        return false;
    }
    let users = users_of_parameters(graph, &flow, &candidates);
    // Those whose ways in are no longer what `flow` says.
    let mut stale = vec![false; graph.blocks.len()];
    let mut has_changed = false;
    for block in candidates {
        if !stale[block.index()] && bypass(graph, &flow, block, &users[block.index()]) {
            graph[block].successors().iter().for_each(|next| stale[next.index()] = true);
            has_changed = true;
        }
    }
    has_changed
}

/// For each of `candidates`, the other blocks that use its parameters.
fn users_of_parameters(graph: &Graph, flow: &Flow, candidates: &[BlockId]) -> Vec<Vec<BlockId>> {
    let (mut owners, mut users) = (vec![None; graph.nodes.len()], vec![Vec::new(); graph.blocks.len()]);
    for &block in candidates {
        graph[block].parameters.iter().for_each(|parameter| owners[parameter.index()] = Some(block));
    }
    for &block in &flow.order {
        for arg in graph[block].nodes.iter().flat_map(|&id| &graph[id].args).chain(&graph[block].args) {
            if let Some(owner) =
                owners[arg.index()].filter(|&it| it != block && users[it.index()].last() != Some(&block))
            {
                users[owner.index()].push(block);
            }
        }
    }
    users
}

/// Gives each way into `block` a copy of its end, if that gains anything.
fn bypass(graph: &mut Graph, flow: &Flow, block: BlockId, users: &[BlockId]) -> bool {
    let Block { parameters, end, args, nodes, .. } = graph[block].clone();
    let (ways, successors) = (flow.predecessors(block), graph[block].successors());
    let passed = |graph: &Graph, from: BlockId, values: &[Id]| {
        let given = |&value: &Id| {
            parameters.iter().position(|&it| it == value).map_or(value, |index| graph[from].args[index])
        };
        Ids::from_iter(values.iter().map(given))
    };
    let has_checkpoint = |graph: &Graph, block: BlockId| {
        graph[block].nodes.first().is_some_and(|&first| matches!(graph[first].op, Op::Checkpoint))
    };
    let gains = match end {
        End::Return => true,
        End::Jump(next) => {
            flow.predecessors(next).len() > 1
                && !flow.is_head(next)
                && (nodes.is_empty() || has_checkpoint(graph, next))
        }
        End::Branch(test, _) => ways.iter().any(|&from| {
            let args = passed(graph, from, &args);
            graph.outcome(test, &args, |id| graph[id].of).is_some()
                || args.iter().any(|&it| matches!(graph[it].op, Op::Truth(_)))
        }),
        _ => false,
    };
    let arm_of = |user: BlockId| successors.iter().position(|&arm| flow.dominates(arm, user));
    let is_branch = matches!(end, End::Branch(..));
    if !gains || users.iter().any(|&it| !is_branch || arm_of(it).is_none()) {
        return false;
    }
    let End::Branch(test, arms) = end else {
        for &from in ways {
            graph.end(from, end.clone(), &passed(graph, from, &args));
        }
        return true;
    };
    let renamed = SmallVec::<[Vec<Id>; 2]>::from_iter(
        successors
            .iter()
            .map(|&arm| parameters.iter().map(|&it| graph.parameter(arm, graph[it].of)).collect()),
    );
    // The ways may have had effects that the checkpoint here was for.
    for &arm in &successors {
        if let Some(&checkpoint) = nodes.last().filter(|_| !has_checkpoint(graph, arm)) {
            let copy = graph.node(Op::Checkpoint, &[], Type::ANY);
            graph[copy] = graph[checkpoint].clone();
            graph[arm].nodes.insert(0, copy);
        }
    }
    for (&user, arm) in users.iter().chain(&successors).filter_map(|user| Some((user, arm_of(*user)?))) {
        let rename = |args: &mut Ids| {
            for arg in args {
                *arg = parameters.iter().position(|it| it == arg).map_or(*arg, |index| renamed[arm][index]);
            }
        };
        for index in 0..graph[user].nodes.len() {
            let id = graph[user].nodes[index];
            rename(&mut graph[id].args);
        }
        rename(&mut graph[user].args);
    }
    let total = graph[block].frequency.max(f32::MIN_POSITIVE);
    for &from in ways {
        let (values, tested) = (graph[from].args.clone(), passed(graph, from, &args));
        if let Some(outcome) = graph.outcome(test, &tested, |id| graph[id].of) {
            graph[from].end = End::Jump(arms[usize::from(!outcome)]);
            continue;
        }
        let steps = arms.map(|arm| {
            let step = graph.block(graph[from].frequency * graph[arm].frequency / total);
            graph.end(step, End::Jump(arm), &values);
            step
        });
        graph.end(from, End::Branch(test, steps), &tested);
    }
    true
}
