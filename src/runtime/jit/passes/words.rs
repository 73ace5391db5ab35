//! Arithmetic that overflows only on its way into `modulo` or a mask stays in machine words. That is the
//! heart of the usual random number generators and hash functions.

use super::simplify::simplify;
use crate::front::bytecode::Intrinsic;
use crate::runtime::heap::Value;
use crate::runtime::jit::build::Builder;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::Cause;
use crate::runtime::vm::{Address, Seen};

/// The most nodes from the first operation to the last.
const MAX_DISTANCE: usize = 64;
const FIXNUM_BITS: i32 = 61;

/// An application that has been put off, of two operands.
#[derive(Clone, Copy)]
struct Pending {
    intrinsic: Intrinsic,
    operands: [Id; 2],
    site: Address,
}

fn wrapping(intrinsic: Intrinsic) -> Option<FixnumOp> {
    Some(match intrinsic {
        Intrinsic::Add => FixnumOp::Add,
        Intrinsic::Subtract => FixnumOp::Subtract,
        Intrinsic::Multiply => FixnumOp::Multiply,
        Intrinsic::Shift => FixnumOp::ShiftLeft,
        Intrinsic::BitOr => FixnumOp::Or,
        Intrinsic::BitXor => FixnumOp::Xor,
        _ => return None,
    })
}

/// The nodes that replace a tree of applications.
struct Fused {
    blame: Blame,
    nodes: Vec<Id>,
}

impl Builder<'_> {
    fn pending(&self, id: Id) -> Option<Pending> {
        let (&Op::Apply { id, site }, &[a, b]) = (&self.graph[id].op, self.graph[id].operands()) else {
            return None;
        };
        Some(Pending {
            intrinsic: Intrinsic::named(self.vm.primitive(id.into())?.name)?,
            operands: [a, b],
            site,
        })
    }

    /// Returns whether there was anything to look at.
    pub(super) fn keep_products_in_words(&mut self) -> bool {
        if !self.graph.nodes.iter().any(|node| matches!(node.op, Op::Apply { .. })) {
            return false;
        }
        simplify(&mut self.graph);
        let order = Flow::of(&self.graph).order;
        for &block in &order {
            let mut index = 0;
            while let Some(&id) = self.graph[block].nodes.get(index) {
                let fused = self.pending(id).and_then(|last| self.fuse(&order, block, index, last));
                index = fused.unwrap_or(index + 1);
            }
        }
        self.graph.settle(&order);
        true
    }

    /// Adds the applications that `id` is computed by to `tree`. `None` if any has been given a large number
    /// from outside it.
    fn gather(&self, id: Id, tree: &mut Vec<Id>) -> Option<()> {
        let Pending { operands, site, .. } = self.pending(id).filter(|_| tree.len() < MAX_DISTANCE)?;
        tree.push(id);
        for (operand, seen) in operands.into_iter().zip(self.vm.feedback(site).seen.operands) {
            match self.pending(operand).and_then(|it| wrapping(it.intrinsic)) {
                Some(_) => self.gather(operand, tree)?,
                None if seen & (Seen::FLOAT | Seen::OTHER) != 0 => return None,
                None => {}
            }
        }
        Some(())
    }

    /// Replaces the tree that ends at `index` in `block`, and returns the index after it.
    fn fuse(&mut self, order: &[BlockId], block: BlockId, index: usize, last: Pending) -> Option<usize> {
        let (nodes, mut tree) = (&self.graph[block].nodes, Vec::new());
        let root = nodes[index];
        self.gather(root, &mut tree)
            .filter(|()| tree.len() > 1 && !self.vm.feedback(last.site).has_deoptimised)?;
        let positions = tree.iter().map(|id| nodes[..=index].iter().rposition(|it| it == id));
        let start = positions
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .min()
            .filter(|start| index - start <= MAX_DISTANCE)?;
        // The checkpoints among them name large numbers, so the one before them has to serve.
        let goes = |id: &Id| tree.contains(id) || matches!(self.graph[*id].op, Op::Checkpoint);
        let (gone, stay): (Vec<Id>, Vec<Id>) = nodes[start..=index].iter().copied().partition(goes);
        let mut uses = order.iter().flat_map(|&block| {
            let others = self.graph[block].nodes.iter().filter(|id| !gone.contains(id));
            others.flat_map(|&id| &self.graph[id].args).chain(&self.graph[block].args)
        });
        if stay.iter().any(|&id| self.graph[id].op.has_effect()) || uses.any(|id| tree[1..].contains(id)) {
            return None;
        }
        let mut fused = Fused { blame: Blame { site: last.site, cause: Cause::Guess }, nodes: stay };
        let result = self.masked(last, &mut fused).or_else(|| self.divided(last, &mut fused))?;
        self.graph.replace(root, result);
        let end = start + fused.nodes.len();
        self.graph[block].nodes.splice(start..=index, fused.nodes);
        Some(end)
    }

    fn add_fused(&mut self, fused: &mut Fused, op: Op, args: &[Id]) -> Id {
        *fused.nodes.push_mut(self.graph.node(op, args, Type::ANY))
    }

    fn guard_fused(&mut self, fused: &mut Fused, test: Test, args: &[Id]) {
        self.add_fused(fused, Op::Guard(test, true, fused.blame), args);
    }

    /// The lowest bits of `id`.
    fn wrapped(&mut self, id: Id, fused: &mut Fused) -> Id {
        let Some((op, operands)) =
            self.pending(id).and_then(|it| Some((wrapping(it.intrinsic)?, it.operands)))
        else {
            self.guard_fused(fused, Test::Is(Kinds::FIXNUM.into()), &[id]);
            return id;
        };
        let operands = operands.map(|operand| self.wrapped(operand, fused));
        if op == FixnumOp::ShiftLeft {
            let bits = self.small(FIXNUM_BITS);
            self.guard_fused(fused, Test::Below, &[operands[1], bits]);
        }
        self.add_fused(fused, Op::Wrapping(op), &operands)
    }

    /// Whether the lowest bits of `id` follow from those of its leaves. A count has to be whole.
    fn may_wrap(&self, id: Id) -> bool {
        self.pending(id).filter(|it| wrapping(it.intrinsic).is_some()).is_none_or(
            |Pending { intrinsic, operands, .. }| {
                (intrinsic != Intrinsic::Shift || self.pending(operands[1]).is_none())
                    && operands.iter().all(|&it| self.may_wrap(it))
            },
        )
    }

    fn masked(&mut self, last: Pending, fused: &mut Fused) -> Option<Id> {
        let (number, mask) =
            match (last.intrinsic, last.operands, last.operands.map(|it| self.graph.fixnum(it))) {
                (Intrinsic::BitAnd, [number, _], [_, Some(mask @ 0..)])
                | (Intrinsic::BitAnd, [_, number], [Some(mask @ 0..), _]) => (number, mask),
                (Intrinsic::Modulo, [number, _], [_, Some(n @ 1..)]) if n.count_ones() == 1 => {
                    (number, n - 1)
                }
                _ => return None,
            };
        let mask = self.constant(Value::fixnum(mask).filter(|_| self.may_wrap(number))?);
        let number = self.wrapped(number, fused);
        Some(self.add_fused(fused, Op::Fixnum(FixnumOp::And), &[number, mask]))
    }

    fn divided(&mut self, last: Pending, fused: &mut Fused) -> Option<Id> {
        let (zero, [number, divisor]) = (self.small(0), last.operands);
        let of =
            |id, intrinsic| self.pending(id).filter(|it| it.intrinsic == intrinsic).map(|it| it.operands);
        let ([a, b], c) = match of(number, Intrinsic::Add) {
            Some([x, y]) => {
                of(x, Intrinsic::Multiply).zip(Some(y)).or(of(y, Intrinsic::Multiply).zip(Some(x)))?
            }
            None => (of(number, Intrinsic::Multiply)?, zero),
        };
        let args = [a, b, c, divisor];
        if !matches!(last.intrinsic, Intrinsic::Modulo | Intrinsic::Remainder)
            || args.iter().any(|&it| self.pending(it).is_some())
        {
            return None;
        }
        for arg in args {
            self.guard_fused(fused, Test::Is(Kinds::FIXNUM.into()), &[arg]);
        }
        self.guard_fused(fused, Test::Less, &[zero, divisor]);
        Some(self.add_fused(fused, Op::ProductRemainder(last.intrinsic == Intrinsic::Modulo), &args))
    }
}
