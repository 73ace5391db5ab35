//! How often each way through a procedure is taken, and so which are built. The others leave for the interpreter.

use std::collections::BTreeMap;

use crate::front::bytecode::Instr;
use crate::runtime::vm::native::Cases;
use crate::runtime::vm::{Code, Vm};

/// A branch or a switch that has run this often is built without the ways that it has never gone.
const RUNS_TO_PRUNE: u32 = 64;

/// `counts` are those of `Feedback::branch`.
pub fn is_untaken(counts: [u32; 2], jumps: bool) -> bool {
    counts[usize::from(jumps)] == 0 && counts[usize::from(!jumps)] >= RUNS_TO_PRUNE
}

/// The instructions that a switch is built to go to, each with its share of the runs.
pub fn arms(counts: Cases, cases: &[(u64, u32)], otherwise: usize, prunes: bool) -> BTreeMap<usize, f32> {
    let mut arms = BTreeMap::<_, f32>::new();
    for (index, target) in cases.iter().map(|case| case.1 as usize).chain([otherwise]).enumerate() {
        *arms.entry(target).or_default() += counts.share(index, cases.len() + 1);
    }
    arms.retain(|_, share| *share > 0.0 || !prunes || counts.total() < RUNS_TO_PRUNE);
    // The counts forget, and once there is native code they see only the arms that it lacks.
    let even = 1.0 / arms.len() as f32;
    arms.values_mut().for_each(|share| *share = share.midpoint(even));
    arms
}

/// How many of the instructions of `code` would be built.
pub fn built_size(vm: &Vm, code: &Code, prunes: bool) -> usize {
    let instructions = &code.function.instructions;
    let (mut is_reached, mut pending) = (vec![false; instructions.len()], vec![0]);
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_reached[index], true) {
            continue;
        }
        let (instr, feedback) = (&instructions[index], || vm.feedback(code.address(index)));
        if let Instr::Switch { cases, .. } = instr {
            pending
                .extend(arms(feedback().cases, &vm.case_table(code, cases), index + 1, prunes).into_keys());
            continue;
        }
        let is_fork = prunes && matches!(instr, Instr::Branch { .. } | Instr::Test { .. });
        let is_taken = |jumps| !is_fork || !is_untaken(feedback().branch, jumps);
        pending.extend(instr.targets().filter(|_| is_taken(true)).map(|target| target as usize));
        pending.extend((instr.falls_through() && is_taken(false)).then_some(index + 1));
    }
    is_reached.into_iter().filter(|&is_reached| is_reached).count()
}

/// How many of the instructions that are `counted` one activation of `code` runs, on average, if it has no loop.
pub fn mean_runs(vm: &Vm, code: &Code, counted: impl Fn(&Instr) -> bool) -> f32 {
    let instructions = &code.function.instructions;
    let (mut runs, mut total) = (vec![0.0; instructions.len() + 1], 0.0);
    runs[0] = 1.0;
    for (index, instr) in instructions.iter().enumerate() {
        let (own, feedback) = (runs[index], vm.feedback(code.address(index)));
        total += if counted(instr) { own } else { 0.0 };
        let ways = match instr {
            Instr::Switch { cases, .. } => {
                Vec::from_iter(arms(feedback.cases, &vm.case_table(code, cases), index + 1, true))
            }
            _ => {
                let [goes_on, jumps] = feedback.branch.map(|count| count as f32 + 1.0);
                let next = instr.falls_through().then_some((index + 1, goes_on));
                instr.targets().map(|target| (target as usize, jumps)).chain(next).collect()
            }
        };
        let all: f32 = ways.iter().map(|way| way.1).sum();
        ways.into_iter().for_each(|(target, weight)| runs[target] += own * weight / all);
    }
    total
}
