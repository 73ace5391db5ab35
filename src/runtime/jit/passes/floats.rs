//! Keeps floats unboxed: a parameter that is given computed floats takes them as they are, states name them
//! as they are, and one is tagged only where something needs that.

use crate::runtime::jit::ir::*;

pub fn unbox_floats(graph: &mut Graph) {
    let flow = Flow::of(graph);
    let is_boxing = |graph: &Graph, id: Id| matches!(graph[id].op, Op::BoxFloat);
    if !flow.order.iter().flat_map(|&block| &graph[block].nodes).any(|&id| is_boxing(graph, id)) {
        return;
    }
    while unbox_parameters(graph, &flow) {}
    for &block in &flow.order {
        let mut boxed = Vec::new();
        for id in std::mem::take(&mut graph[block].nodes) {
            match graph[id].op {
                Op::BoxFloat => continue,
                Op::UnboxFloat(_) if is_boxing(graph, graph[id].args[0]) => {
                    graph.replace(id, graph[graph[id].args[0]].args[0]);
                    continue;
                }
                _ => {}
            }
            let operands = graph[id].operands().len();
            for index in 0..graph[id].args.len() {
                let arg = graph[id].args[index];
                if is_boxing(graph, arg) {
                    graph[id].args[index] = if index < operands {
                        box_here(graph, block, &mut boxed, arg)
                    } else {
                        graph[arg].args[0]
                    };
                }
            }
            graph[block].nodes.push(id);
            if graph[id].op.is_call() {
                boxed.clear();
            }
        }
        for index in 0..graph[block].args.len() {
            let arg = graph[block].args[index];
            if is_boxing(graph, arg) {
                graph[block].args[index] = box_here(graph, block, &mut boxed, arg);
            }
        }
    }
    graph.settle(&flow.order);
}

/// A copy of `boxing` at the end of `block`. `boxed` has those that are there already.
fn box_here(graph: &mut Graph, block: BlockId, boxed: &mut Vec<(Id, Id)>, boxing: Id) -> Id {
    boxed.iter().find(|entry| entry.0 == boxing).map(|entry| entry.1).unwrap_or_else(|| {
        let copy = graph.append(block, Op::BoxFloat, &[graph[boxing].args[0]], graph.boxed_float());
        boxed.push_mut((boxing, copy)).1
    })
}

/// Each such parameter becomes the boxing of a new one. Returns whether there were any.
fn unbox_parameters(graph: &mut Graph, flow: &Flow) -> bool {
    let mut has_changed = false;
    for &block in &flow.order {
        let ways = flow.predecessors(block);
        for index in 0..graph[block].parameters.len() {
            let parameter = graph[block].parameters[index];
            let of = graph[parameter].of;
            if !of.is(Kinds::FLONUM)
                || !ways.iter().any(|&from| matches!(graph[graph[from].args[index]].op, Op::BoxFloat))
            {
                continue;
            }
            for &from in ways {
                let unboxing = Op::UnboxFloat(of.kinds.meets(Kinds::WIDE_FLOAT));
                graph[from].args[index] = graph.append(from, unboxing, &[graph[from].args[index]], Type::ANY);
            }
            let float = graph.node(Op::Parameter, &[], Type::ANY);
            (graph[float].is_float, graph[block].parameters[index]) = (true, float);
            (graph[parameter].op, graph[parameter].args) = (Op::BoxFloat, Ids::from_slice(&[float]));
            has_changed = true;
        }
    }
    has_changed
}
