//! The contract's repairers as one, which hands each candidate to the repairer whose turn it is.

use std::sync::Arc;

use mendgate_engine::{Bench, Contract, Fault, Proposal, RepairRequest, Repairer};

pub(super) struct Turns {
    pub contract: Contract,
    /// One for each of the contract's.
    pub repairers: Vec<Arc<dyn Repairer>>,
}

impl Repairer for Turns {
    /// Of several, each has a line, by which the plan tells them apart.
    fn describe(&self) -> String {
        match self.repairers.as_slice() {
            [only] => only.describe(),
            all => all.iter().map(|one| one.describe().replace('\n', " ")).collect::<Vec<_>>().join("\n"),
        }
    }

    fn can_work_side_by_side(&self) -> bool {
        self.repairers.iter().all(|repairer| repairer.can_work_side_by_side())
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        self.repairers[self.contract.turn_of(request.candidate)].repair(request, bench)
    }
}
