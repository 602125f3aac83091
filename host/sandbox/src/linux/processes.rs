//! A job's processes as `/proc` shows them: how many, how large, and what they hold open.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use crate::access::paths::entries;
use crate::{Limit, Limits};

/// Whether the kernel lists each process's children.
pub(super) fn lists_children() -> bool {
    Path::new("/proc/thread-self/children").exists()
}

/// Every process beneath `supervisor`, found lazily, so that a caller can stop early in a fork bomb.
pub(super) fn descendants(supervisor: Pid) -> impl Iterator<Item = i32> {
    let mut pending = children(supervisor.as_raw_pid());
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        let process = pending.pop()?;
        pending.extend(children(process).into_iter().filter(|child| seen.insert(*child)));
        Some(process)
    })
}

fn children(process: i32) -> Vec<i32> {
    if !lists_children() {
        let all = entries(Path::new("/proc")).filter_map(|(name, _)| name.to_str()?.parse().ok());
        return all
            .filter(|other| number(&read(*other, "status"), "PPid:") == Some(process as u64))
            .collect();
    }
    let threads = entries(Path::new(&format!("/proc/{process}/task")));
    let lists = threads.map(|(thread, _)| read(process, &format!("task/{}/children", thread.display())));
    lists
        .flat_map(|list| list.split_whitespace().filter_map(|id| id.parse().ok()).collect::<Vec<_>>())
        .collect()
}

/// One of a process's files; empty if it has gone. Its name, which is in some, need not be UTF-8.
pub(super) fn read(process: i32, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{process}/{name}")).unwrap_or_default()).into_owned()
}

/// The number on the line that starts with `key`.
pub(super) fn number(table: &str, key: &str) -> Option<u64> {
    table.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
}

/// The `/proc` links of the job's open descriptors.
pub(super) fn descriptors(supervisor: Pid) -> impl Iterator<Item = PathBuf> {
    descendants(supervisor).flat_map(|process| {
        let folder = PathBuf::from(format!("/proc/{process}/fd"));
        entries(&folder).map(move |(name, _)| folder.join(name))
    })
}

pub(super) fn passed_limit(supervisor: Pid, limits: &Limits) -> Option<Limit> {
    limits.memory.or(limits.processes)?;
    let (mut threads, mut rough, mut processes) = (0, 0, Vec::new());
    for process in descendants(supervisor) {
        let status = read(process, "status");
        threads += number(&status, "Threads:").unwrap_or(0);
        if limits.processes.is_some_and(|most| threads > most) {
            return Some(Limit::Processes);
        }
        rough += resident(&status);
        processes.push(process);
    }
    // That sum counts a shared page once for each process. The exact one costs more, so it only confirms.
    let most = limits.memory.filter(|most| rough > *most)?;
    // Before its first `execve` the command shares the host's memory, and so its auxiliary vector.
    let unborn = read(supervisor.as_raw_pid(), "auxv");
    processes.retain(|process| read(*process, "auxv") != unborn);
    let first: Vec<u64> = processes.iter().map(|process| share(*process)).collect();
    // A process that ends meanwhile leaves its share to those read after it. The lesser of two readings counts it once.
    let lesser = processes.iter().zip(&first).map(|(process, first)| share(*process).min(*first));
    (first.iter().sum::<u64>() > most && lesser.sum::<u64>() > most).then_some(Limit::Memory)
}

/// A process's part of the memory that it maps, or all of it if it may not be inspected. 0 once it has ended.
fn share(process: i32) -> u64 {
    bytes(&read(process, "smaps_rollup"), ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"])
        .unwrap_or_else(|| resident(&read(process, "status")))
}

fn resident(status: &str) -> u64 {
    bytes(status, ["RssAnon:", "RssShmem:", "VmSwap:"]).unwrap_or(0)
}

fn bytes(table: &str, keys: [&str; 3]) -> Option<u64> {
    keys.iter().map(|key| Some(number(table, key)? * 1024)).sum()
}
