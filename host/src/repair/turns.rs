//! The contract's repairers as one, which hands each request to the one that it is for.

use std::sync::Arc;

use mendgate_engine::{Bench, Fault, Proposal, RepairRequest, Repairer};

pub(super) struct Turns {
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

    fn follows_the_contract(&self) -> bool {
        true
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        self.repairers[request.repairer].repair(request, bench)
    }
}
