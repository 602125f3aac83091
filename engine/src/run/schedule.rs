//! Which experiments of a batch may start now, and in which lane.

use crate::Overlap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Waiting,
    Running { lane: usize },
    Ended { lane: usize },
}

pub(super) struct Schedule<'a> {
    /// The digest of each experiment's tree.
    trees: Vec<&'a str>,
    progress: Vec<Progress>,
    lanes: usize,
    /// The lane of the run before the batch, if that was on the first experiment's tree.
    inherited_lane: Option<usize>,
}

impl<'a> Schedule<'a> {
    pub fn new(trees: Vec<&'a str>, lanes: usize, inherited_lane: Option<usize>) -> Self {
        Self { progress: vec![Progress::Waiting; trees.len()], trees, lanes, inherited_lane }
    }

    /// Takes the first of the experiments that `overlaps` covers which may start now, and gives it with its lane.
    pub fn start_next(&mut self, overlaps: &[Overlap]) -> Option<(usize, usize)> {
        let may_overlap = |a: usize, b: usize| match overlaps[a].min(overlaps[b]) {
            Overlap::Never => false,
            Overlap::OtherTrees => self.trees[a] != self.trees[b],
            Overlap::Always => true,
        };
        let is_ready = |at: &usize| {
            let is_in_the_way = |other: usize| match self.progress[other] {
                Progress::Waiting => other < *at && !may_overlap(*at, other),
                Progress::Running { .. } => !may_overlap(*at, other),
                Progress::Ended { .. } => false,
            };
            self.progress[*at] == Progress::Waiting && !(0..overlaps.len()).any(is_in_the_way)
        };
        if self.running() == self.lanes {
            return None;
        }
        let (at, lane) =
            (0..overlaps.len()).filter(is_ready).find_map(|at| Some((at, self.lane_for(at)?)))?;
        self.progress[at] = Progress::Running { lane };
        Some((at, lane))
    }

    pub fn end(&mut self, at: usize, lane: usize) {
        self.progress[at] = Progress::Ended { lane };
    }

    pub fn running(&self) -> usize {
        self.progress.iter().filter(|progress| matches!(progress, Progress::Running { .. })).count()
    }

    /// The lane that has its tree already, or else the first that is neither in use nor wanted for its tree.
    pub fn lane_for(&self, at: usize) -> Option<usize> {
        let is_idle = |lane: &usize| !self.progress.contains(&Progress::Running { lane: *lane });
        let is_wanted = |lane: usize| {
            (0..self.trees.len())
                .any(|at| self.progress[at] == Progress::Waiting && self.lane_before(at) == Some(lane))
        };
        let spare = || (0..self.lanes).filter(is_idle).find(|lane| !is_wanted(*lane));
        self.lane_before(at).filter(is_idle).or_else(spare)
    }

    /// Where the experiment before this one has ended, if that was on the same tree.
    fn lane_before(&self, at: usize) -> Option<usize> {
        let Some(before) = at.checked_sub(1) else { return self.inherited_lane };
        match self.progress[before] {
            Progress::Ended { lane } if self.trees[before] == self.trees[at] => Some(lane),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started(schedule: &mut Schedule<'_>, overlaps: &[Overlap]) -> Vec<(usize, usize)> {
        std::iter::from_fn(|| schedule.start_next(overlaps)).collect()
    }

    #[test]
    fn a_tree_whose_commands_depend_on_each_other_keeps_its_order_and_its_lane() {
        let overlaps = [Overlap::OtherTrees; 5];
        let mut schedule = Schedule::new(vec!["a", "a", "b", "b", "c"], 2, Some(1));
        assert_eq!(started(&mut schedule, &overlaps), [(0, 1), (2, 0)]);
        schedule.end(2, 0);
        assert_eq!(started(&mut schedule, &overlaps), [(3, 0)]);
        schedule.end(3, 0);
        schedule.end(0, 1);
        assert_eq!(started(&mut schedule, &overlaps), [(1, 1), (4, 0)]);
    }

    #[test]
    fn independent_runs_of_one_tree_fill_the_lanes() {
        let overlaps = [Overlap::Always; 4];
        let mut schedule = Schedule::new(vec!["a"; 4], 3, None);
        assert_eq!(started(&mut schedule, &overlaps), [(0, 0), (1, 1), (2, 2)]);
        schedule.end(1, 1);
        assert_eq!(started(&mut schedule, &overlaps[..3]), []);
        assert_eq!(started(&mut schedule, &overlaps), [(3, 1)]);
    }

    #[test]
    fn one_that_must_be_alone_is_neither_joined_nor_overtaken() {
        let overlaps = [Overlap::Always, Overlap::Never, Overlap::Always];
        let mut schedule = Schedule::new(vec!["a", "b", "c"], 3, None);
        for at in 0..3 {
            assert_eq!(started(&mut schedule, &overlaps), [(at, 0)]);
            schedule.end(at, 0);
        }
    }
}
