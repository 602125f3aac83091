//! Seeded mutations of real patches. `MENDGATE_FUZZ_ROUNDS` runs more of them.

use fastrand::Rng;
use mendgate_diff::{Patch, check_path, folders_of};

use crate::support::{between, patched, random_pair};

const PIECES: [&str; 22] = [
    "@@\n",
    "@@ -0,0 +0,0 @@\n",
    "@@ -4294967295,0 +1 @@\n",
    "--- /dev/null\n",
    "+++ /dev/null\n",
    "\\ x\n",
    "-- \n",
    "\n",
    "\r",
    "\"",
    "../",
    "/",
    ".git/",
    "\0",
    "diff --git ",
    "rename from a\nrename to b/x\n",
    "copy from b/x\ncopy to a/x/y\n",
    "new file mode 120000\n",
    "deleted file mode 100644\n",
    "GIT binary patch\ndelta 4\n",
    "From 0123456789012345678901234567890123456789 x\n",
    "    ",
];

fn mutate(rng: &mut Rng, patch: &mut Vec<u8>) {
    let at = rng.usize(..=patch.len());
    let line = patch[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let end = patch[at..].iter().position(|&byte| byte == b'\n').map_or(patch.len(), |end| at + end + 1);
    let (range, with) = match rng.u8(..8) {
        0 => (line..end, Vec::new()),
        1 => (line..line, patch[line..end].to_vec()),
        2 => (at..patch.len(), Vec::new()),
        3 => (at..end.min(at + 1), vec![rng.u8(..)]),
        4 => (line..end.min(line + 1), vec![b" +-@\\"[rng.usize(..5)]]),
        5 => (at..at, PIECES[rng.usize(..PIECES.len())].into()),
        6 => (0..line, Vec::new()),
        _ => (line..line, PIECES[rng.usize(..PIECES.len())].into()),
    };
    patch.splice(range, with);
}

#[test]
fn a_mutated_patch_gives_an_error_or_a_tree_that_can_exist() {
    let rounds = std::env::var("MENDGATE_FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let (mut applied, mut refused) = (0, 0);
    for seed in 0..rounds {
        let (old, new) = random_pair(seed);
        let original = between(&old, &new).to_patch();
        let mut rng = Rng::with_seed(seed);
        for round in 0..60 {
            let mut patch = original.clone();
            (0..rng.usize(1..4)).for_each(|_| mutate(&mut rng, &mut patch));
            let Ok(result) = patched(&old, &patch) else {
                refused += 1;
                continue;
            };
            applied += 1;
            for path in result.keys() {
                assert_eq!(check_path(path), Ok(()), "seed {seed}, round {round}");
                let through = folders_of(path).find(|folder| result.contains_key(*folder));
                // A file added over a folder that the patch does not mention is for the caller to see.
                assert!(through.is_none() || result.get(path) == old.get(path), "seed {seed}, round {round}");
            }
            let change = between(&old, &result);
            if !change.is_empty() {
                let again = Patch::parse(&change.to_patch())
                    .and_then(|patch| patch.apply(|path| old.get(path).cloned()));
                assert_eq!(again, Ok(change), "seed {seed}, round {round}");
            }
        }
    }
    assert!(applied > rounds * 5 && refused > rounds * 5, "{applied} applied, {refused} refused");
}
