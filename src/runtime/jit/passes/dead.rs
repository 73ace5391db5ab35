//! Removes the nodes and the parameters whose values nothing needs.

use fixedbitset::FixedBitSet;

use crate::runtime::jit::ir::*;

pub fn remove_dead_code(graph: &mut Graph) {
    let flow = Flow::of(graph);
    let mut places = vec![(BlockId::ENTRY, 0); graph.nodes.len()];
    let mut pending = Vec::new();
    for &id in &flow.order {
        let block = &graph[id];
        for (index, parameter) in block.parameters.iter().enumerate() {
            places[parameter.index()] = (id, index);
        }
        pending.extend(block.parameters.iter().filter(|_| block.is_open));
        pending.extend(block.nodes.iter().filter(|&&id| graph[id].op.is_needed()));
        pending.extend(block.args.iter().filter(|_| !matches!(block.end, End::Jump(_))));
    }
    let mut needed = FixedBitSet::with_capacity(graph.nodes.len());
    pending.retain(|id: &Id| !needed.put(id.index()));
    while let Some(id) = pending.pop() {
        let mut need = |id: Id| pending.extend((!needed.put(id.index())).then_some(id));
        if let Op::Parameter = graph[id].op {
            let (block, index) = places[id.index()];
            flow.predecessors(block).iter().for_each(|&from| need(graph[from].args[index]));
        } else {
            graph[id].args.iter().copied().for_each(need);
        }
    }
    for &block in &flow.order {
        graph[block].nodes.retain(|id| needed[id.index()]);
        graph.retain_parameters(block, flow.predecessors(block), |_, id| needed[id.index()]);
    }
}
