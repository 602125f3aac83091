//! Finds the needed members of a set in few tests, whether few or most are needed.

/// With so few members left, testing each again is cheap.
const RETEST_ALL: usize = 8;

/// Which of `count` members to keep, given that keeping all passes and keeping none does not.
///
/// Groups are dropped while that works, sized by how sparse the needed members have been, and a group that
/// cannot go is halved down to one needed member. `related` says whether one member may be needed only for
/// the sake of another.
pub(crate) fn needed<E>(
    count: usize,
    related: impl Fn(usize, usize) -> bool,
    mut passes: impl FnMut(&[bool]) -> Result<bool, E>,
) -> Result<Vec<bool>, E> {
    let mut keep = vec![true; count];
    let mut dropped: Vec<usize> = Vec::new();
    let mut try_drop = |keep: &mut Vec<bool>, dropped: &mut Vec<usize>, group: &[usize]| {
        let mut fewer = keep.clone();
        group.iter().for_each(|&member| fewer[member] = false);
        let works = fewer.contains(&true) && passes(&fewer)?;
        if works {
            *keep = fewer;
            dropped.extend(group);
        }
        Ok(works)
    };

    // Last first: uses tend to follow definitions, and have to go before them.
    let order: Vec<usize> = (0..count).rev().collect();
    // Each needed member, with how many had been dropped when that was shown.
    let mut found: Vec<(usize, usize)> = Vec::new();
    let (mut next, mut size, mut successes) = (0, count, 0);
    while next < count {
        let mut end = (next + size).min(count);
        if try_drop(&mut keep, &mut dropped, &order[next..end])? {
            (next, successes) = (end, successes + 1);
            size *= if successes >= 2 { 2 } else { 1 };
            continue;
        }
        while end - next > 1 {
            let middle = next + (end - next) / 2;
            if try_drop(&mut keep, &mut dropped, &order[next..middle])? {
                next = middle
            } else {
                end = middle
            }
        }
        found.push((order[next], dropped.len()));
        (next, successes) = (next + 1, 0);
        size = (dropped.len() / found.len()).max(1);
        // Most fixes are one hunk.
        if found.len() == 1 && count - next > 1 && try_drop(&mut keep, &mut dropped, &order[next..])? {
            break;
        }
    }

    loop {
        let few = found.len() <= RETEST_ALL;
        let in_doubt = |&(member, since): &(usize, usize)| {
            dropped[since..].iter().any(|&gone| few || related(member, gone))
        };
        let Some(at) = found.iter().position(in_doubt) else { return Ok(keep) };
        if try_drop(&mut keep, &mut dropped, &[found[at].0])? {
            found.remove(at);
        } else {
            found[at].1 = dropped.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probes(count: usize, passes: impl Fn(&[bool]) -> bool) -> (Vec<usize>, usize) {
        let mut probes = 0;
        let oracle = |keep: &[bool]| {
            probes += 1;
            Ok::<_, ()>(passes(keep))
        };
        let keep = needed(count, |_, _| false, oracle).unwrap();
        ((0..count).filter(|&member| keep[member]).collect(), probes)
    }

    #[test]
    fn one_of_64_takes_at_most_7_probes() {
        for wanted in 0..64 {
            let (kept, probes) = probes(64, |keep| keep[wanted]);
            assert_eq!(kept, [wanted]);
            assert!(probes <= 7, "{wanted}: {probes}");
        }
    }

    #[test]
    fn most_needed_costs_little_more_than_one_at_a_time() {
        for gap in [3, 4, 8, 64] {
            let wanted: Vec<usize> = (0..64).filter(|member| member % gap != 1).collect();
            let (kept, probes) = probes(64, |keep| wanted.iter().all(|&member| keep[member]));
            assert_eq!(kept, wanted);
            assert!(probes <= 72, "{gap}: {probes}");
        }
    }

    #[test]
    fn a_member_needed_only_by_a_dropped_one_goes_too() {
        let (kept, _) = probes(8, |keep| keep[3] && (keep[7] || !keep[0]) && (keep[6] || !keep[7]));
        assert_eq!(kept, [3]);
    }
}
