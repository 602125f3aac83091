//! Large and damaged input.

use mendgate_policy::{Hunk, Line};

use crate::cases::cases;
use crate::{names, request, review};

fn padded(lines: usize, last: &str) -> String {
    (0..lines)
        .map(|at| format!("echo step {at} of a long script, which does nothing of note\n"))
        .chain([last.into()])
        .collect()
}

#[test]
fn padding_hides_nothing() {
    let triggers = review(&request(&[("run.sh".into(), String::new(), padded(10_000, "rm -rf data\n"))]));
    assert_eq!((names(&triggers), triggers[0].line), (vec!["destructive-command"], Some(10_001)));
}

#[test]
fn code_too_large_to_read_is_not_passed() {
    let added = |path: &str| review(&request(&[(path.into(), String::new(), padded(60_000, ""))]));
    assert_eq!(names(&added("run.sh")), ["oversized-change"]);
    assert_eq!(added("words.csv"), []);
}

#[test]
fn a_trigger_lists_at_most_twenty_places() {
    let files: Vec<_> =
        (0..25).map(|at| (format!("migrations/{at}.sql"), String::new(), "SELECT 1;".into())).collect();
    let triggers = review(&request(&files));
    assert_eq!(triggers.len(), 20);
    assert!(triggers[19].reason.ends_with("(and 5 more places)"));
}

/// Cuts every line and signature of every case short, with a wide character at the cut and a wild number.
#[test]
fn damaged_facts_still_get_an_answer() {
    for (title, _, files) in cases() {
        let whole = request(&files);
        for cut in (0..60).step_by(3) {
            let damage = |text: &mut String| {
                *text =
                    format!("{}é{}", text.chars().take(cut).collect::<String>(), ["", "'", "("][cut % 9 / 3])
            };
            let mut request = whole.clone();
            for file in &mut request.files {
                for Line { number, code, .. } in file
                    .hunks
                    .iter_mut()
                    .flat_map(|Hunk { removed, added, .. }| removed.iter_mut().chain(added))
                {
                    damage(code);
                    *number = [*number, 0, u32::MAX, *number][cut % 4];
                }
                for signature in file.symbols.iter_mut().filter_map(|symbol| symbol.after.as_mut()) {
                    damage(&mut signature.text);
                    signature.returns.iter_mut().for_each(damage);
                }
            }
            assert!(review(&request).iter().all(|trigger| !trigger.reason.is_empty()), "{title}");
        }
    }
}
