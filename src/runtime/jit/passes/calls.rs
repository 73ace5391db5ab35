//! Readies the calls that are left once inlining has ended.

use crate::runtime::jit::build::Builder;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::{Cause, Stage};

impl Builder<'_> {
    pub(super) fn settle_calls(&mut self) {
        let graph = &mut self.graph;
        for extent in &self.extents {
            graph[extent.exit].is_open = false;
        }
        for block in Flow::of(graph).order {
            if let End::Branch(Test::Opaque, [_, plain]) = graph[block].end {
                graph.end(block, End::Jump(plain), &[]);
            }
            for id in std::mem::take(&mut graph[block].nodes) {
                let Op::Call(call) = &graph[id].op else {
                    graph[block].nodes.push(id);
                    continue;
                };
                if let Callee::Unknown = call.callee {
                    let blame = Blame { site: call.site, cause: Cause::Routine };
                    graph.append(
                        block,
                        Op::Guard(Test::Is(Kinds::CLOSURE.into()), true, blame),
                        &[graph[id].args[0]],
                        Type::ANY,
                    );
                }
                graph[block].nodes.push(id);
                settle_control_frame(graph, id);
                if graph[id].state.is_none() {
                    graph.end(block, End::Return, &[id]);
                    break;
                }
            }
        }
    }
}

/// A callee that is just above a control frame has to find that on the stack if it has marks, to share it.
/// If it has only a continuation that is no object, the callee has no use for it.
fn settle_control_frame(graph: &mut Graph, id: Id) {
    let (frames, mut operands) = (graph[id].frames(), graph[id].operands().to_vec());
    let Some(control) = frames.newest.as_ref().filter(|frame| frame.stage == Stage::Control) else { return };
    let (below, values) = frames.split();
    if let Op::Call(call) = &mut graph[id].op {
        call.tail_call = call.tail_call.or(control.tail_call);
        if let &[earlier] = values {
            call.control = Some(ControlFrame::Marks);
            operands.push(earlier);
        }
    }
    graph[id].set_inputs(&operands, &below);
}
