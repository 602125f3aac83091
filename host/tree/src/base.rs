//! Finding the branch that the current one will be merged into.

use std::path::Path;

use crate::error::Result;
use crate::git::Git;

const REMOTES: [&str; 2] = ["upstream", "origin"];
const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The default branch of the repository around `dir`, as a revision: a remote's if there is one, and else a local one.
/// `named` is a branch's name that is tried first, such as the one that a CI service gives.
pub fn default_branch(dir: &Path, named: Option<&str>) -> Result<Option<String>> {
    let Some((git, _)) = Git::discover(dir)? else { return Ok(None) };
    let listed = git.run(&["for-each-ref", "--format=%(refname) %(symref)", "refs/remotes", "refs/heads"])?;
    let listed = String::from_utf8_lossy(&listed);
    let find = |reference: String| {
        let (name, points_at) =
            listed.lines().filter_map(|line| line.split_once(' ')).find(|(name, _)| *name == reference)?;
        Some(if points_at.is_empty() { name } else { points_at })
    };
    let names: Vec<&str> =
        named.map_or_else(|| ["HEAD"].into_iter().chain(USUAL_NAMES).collect(), |name| vec![name]);
    let of_remote =
        |remote: &&str| names.iter().find_map(|name| find(format!("refs/remotes/{remote}/{name}")));
    let mut branches: Vec<&str> = REMOTES.iter().filter_map(of_remote).collect();
    if branches.is_empty() {
        branches.extend(names.iter().find_map(|name| find(format!("refs/heads/{name}"))));
    }
    // In a fork, either remote may be behind. The one that lacks the fewest of our commits is where they began.
    let lacks = |branch: &&str| {
        let count = git.ask(&["rev-list", "--count", &format!("{branch}..HEAD")]).ok().flatten();
        count.and_then(|count| count.parse::<u64>().ok()).unwrap_or(u64::MAX)
    };
    Ok(branches.into_iter().min_by_key(lacks).map(str::to_owned))
}
