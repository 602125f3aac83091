//! Tells progress from standing still and from going in circles.

use mendgate_policy::Attempt;

/// Why more attempts would not help, if `patience` of them say so.
pub(crate) fn stall(attempts: &[Attempt], patience: usize) -> Option<String> {
    let (last, earlier) = attempts.split_last()?;
    // A new checkpoint is progress, whatever else it resembles.
    if last.outcome == "checkpoint" {
        return None;
    }
    let in_a_row = 1 + earlier.iter().rev().take_while(|attempt| fail_alike(attempt, last)).count();
    if in_a_row >= patience {
        return Some(match last.outcome.as_str() {
            "unchanged" => {
                format!("{in_a_row} attempts in a row left the same failures; the last changed nothing")
            }
            _ => format!("{in_a_row} attempts in a row ended with the same failures"),
        });
    }
    let since_checkpoint = earlier.iter().rposition(|attempt| attempt.outcome == "checkpoint").unwrap_or(0);
    let repeats: Vec<_> = earlier[since_checkpoint..]
        .iter()
        .filter(|attempt| same_diff(attempt, last) || same_state(attempt, last))
        .collect();
    let first = repeats.first().filter(|_| repeats.len() + 1 >= patience)?;
    let what = if same_diff(first, last) { "diff" } else { "failures" };
    Some(format!(
        "going in circles: attempt {} came back to the {what} of attempt {}",
        last.iteration, first.iteration
    ))
}

fn fail_alike(a: &Attempt, b: &Attempt) -> bool {
    a.failing == b.failing && a.failure_fingerprint == b.failure_fingerprint
}

/// A refused or empty candidate never ran, so its failures say nothing about where it would have led.
fn same_state(a: &Attempt, b: &Attempt) -> bool {
    let ran = |attempt: &Attempt| !matches!(attempt.outcome.as_str(), "refused" | "unchanged");
    ran(a) && ran(b) && fail_alike(a, b)
}

fn same_diff(a: &Attempt, b: &Attempt) -> bool {
    !a.diff_fingerprint.is_empty() && a.diff_fingerprint == b.diff_fingerprint
}
