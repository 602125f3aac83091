//! How many passes in a row mean something for a test that flips.

/// The chance that is accepted of unfixed code passing by luck.
const ACCEPTED: f64 = 0.001;
const MOST_PASSES: u32 = 300;

/// The chance that a test which failed `failed` times in `runs` passes the next `passes`, if nothing changed.
///
/// Its failure rate is itself uncertain, so this averages over every rate that fits (a uniform prior).
pub(crate) fn by_luck(failed: u32, runs: u32, passes: u32) -> f64 {
    let passed = runs.saturating_sub(failed);
    (0..passes).map(|done| f64::from(passed + done + 1) / f64::from(runs + done + 2)).product()
}

/// The fewest passes that luck would give less than once in 1,000.
pub(crate) fn passes_needed(failed: u32, runs: u32) -> u32 {
    (1..MOST_PASSES).find(|&passes| by_luck(failed, runs, passes) <= ACCEPTED).unwrap_or(MOST_PASSES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rarer_failures_need_more_passes() {
        assert!((by_luck(1, 2, 2) - 0.3).abs() < 1e-9);
        assert_eq!([passes_needed(20, 20), passes_needed(10, 20), passes_needed(4, 20)], [3, 14, 57]);
        assert_eq!(passes_needed(2, 60), MOST_PASSES);
    }
}
