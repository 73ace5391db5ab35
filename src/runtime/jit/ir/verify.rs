//! Checks the invariants of a graph. Debug builds do so after every pass.

use super::{BlockId, End, Flow, Graph, Id, Op, Test};

impl Graph {
    pub fn verify(&self) -> Result<(), String> {
        let flow = Flow::of(self);
        let mut homes = vec![None; self.nodes.len()];
        // Whether a checkpoint holds at the end of each block.
        let mut is_covered = vec![false; self.blocks.len()];
        for &block in &flow.order {
            let fail = |what: String| Err(format!("b{}: {what}", block.0));
            let ways_in = flow.predecessors(block);
            for &from in ways_in {
                match self[from].end {
                    End::Jump(_) if self[from].args.len() == self[block].parameters.len() => {}
                    End::Branch(..) | End::Switch(..)
                        if ways_in.len() == 1 && self[block].parameters.is_empty() => {}
                    _ => return fail(format!("the way in from b{} does not fit", from.0)),
                }
            }
            let mut covered =
                !ways_in.is_empty() && flow.ways_in(block).0.iter().all(|it| is_covered[it.index()]);
            for parameter in &self[block].parameters {
                homes[parameter.index()] = Some(block);
            }
            let undefined = |homes: &[Option<BlockId>], args: &[Id]| {
                let is_defined = |id: &Id| homes[id.index()].is_some_and(|home| flow.dominates(home, block));
                args.iter().copied().find(|id| !self.is_floating(*id) && !is_defined(id))
            };
            for &id in &self[block].nodes {
                if let Some(arg) = undefined(&homes, &self[id].args) {
                    return fail(format!("v{} uses v{} where that is not defined", id.0, arg.0));
                }
                if !covered && self.may_leave(id) {
                    return fail(format!("v{} has no checkpoint", id.0));
                }
                covered = matches!(self[id].op, Op::Checkpoint) || covered && !self[id].op.has_effect();
                let is_last = self[block].nodes.last() == Some(&id);
                let forks = is_last && matches!(self[block].end, End::Branch(Test::IsResumed, _));
                if matches!(self[id].op, Op::Capture(_)) != forks {
                    return fail(format!("v{} and the test for a resumption have come apart", id.0));
                }
                if homes[id.index()].replace(block).is_some() {
                    return fail(format!("v{} is defined twice", id.0));
                }
            }
            if let Some(arg) = undefined(&homes, &self[block].args) {
                return fail(format!("its end uses v{} where that is not defined", arg.0));
            }
            match self[block].end {
                End::Open => return fail("it has no end".into()),
                End::Exit(_) if !covered => return fail("its exit has no checkpoint".into()),
                _ => is_covered[block.index()] = covered,
            }
        }
        Ok(())
    }
}
