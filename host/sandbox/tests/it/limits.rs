//! Each limit stops a job that passes it, is named, and leaves alone one that stays within it.

use std::time::Duration;

use mendgate_sandbox::{Job, Limit, Limits};

use crate::support::*;

const MIB: u64 = 1 << 20;

#[track_caller]
fn hit(world: &World, mut job: Job, limits: Limits) -> Option<Limit> {
    job.limits = Limits { time: limits.time.or(job.limits.time), ..limits };
    let ran = world.run(&job);
    assert_eq!(ran.finished.success(), ran.finished.limit.is_none(), "{ran:?}");
    ran.finished.limit
}

#[test]
fn time() {
    for world in LEVELS.map(World::new) {
        let limits = Limits { time: Some(Duration::from_millis(50)), ..Limits::default() };
        assert_eq!(hit(&world, world.job("sleep 300"), limits), Some(Limit::Time));
    }
}

#[test]
fn output() {
    for world in LEVELS.map(World::new) {
        let limits = Limits { output: Some(1000), ..Limits::default() };
        assert_eq!(hit(&world, world.job("head -c 1000 /dev/zero"), limits), None);
        assert_eq!(hit(&world, world.job("head -c 1001 /dev/zero"), limits), Some(Limit::Output));
        let endless = world.run(&Job { limits, ..world.job("yes") });
        assert_eq!((endless.finished.limit, endless.output.len()), (Some(Limit::Output), 1000));
    }
}

#[test]
fn memory_is_the_whole_trees_and_shared_pages_count_once() {
    let forks = "import os, time\nfor _ in range(3): os.fork() or (work(), os._exit(0))\nfor _ in range(3): os.wait()";
    let apart = format!("def work(): held = b'x' * (30 << 20); time.sleep(300)\n{forks}");
    let shared = format!("held = b'x' * (30 << 20)\ndef work(): time.sleep(0.3)\n{forks}");
    for world in [FULL, REDUCED].map(World::new) {
        let limits = Limits { memory: Some(70 * MIB), ..Limits::default() };
        assert_eq!(hit(&world, world.python(&apart), limits), Some(Limit::Memory));
        assert_eq!(hit(&world, world.python(&shared), limits), None);
    }
}

#[test]
fn workers_that_end_while_they_are_measured_are_not_charged() {
    let pools = "import os, time\nheld = b'x' * (30 << 20)\nfor _ in range(40):\n    \
        for n in range(8): os.fork() or (time.sleep(0.01 + n / 400), os._exit(0))\n    \
        for _ in range(8): os.wait()";
    for world in [FULL, REDUCED].map(World::new) {
        let limits = Limits { memory: Some(60 * MIB), ..Limits::default() };
        assert_eq!(hit(&world, world.python(pools), limits), None);
    }
}

#[test]
fn processes_and_threads() {
    let threads =
        "import threading, time\nfor _ in range(20): threading.Thread(target=time.sleep, args=[300]).start()";
    for world in [FULL, REDUCED].map(World::new) {
        let limits = Limits { processes: Some(10), ..Limits::default() };
        let detached = world.job("for n in $(seq 15); do (setsid sleep 300 &); done; sleep 300");
        assert_eq!(hit(&world, detached, limits), Some(Limit::Processes));
        assert_eq!(hit(&world, world.python(threads), limits), Some(Limit::Processes));
        assert_eq!(hit(&world, world.job("for n in $(seq 30); do sleep 0.005; done"), limits), None);
    }
}

#[test]
fn disk_counts_what_the_job_adds_wherever_it_does() {
    for setup in [FULL, REDUCED] {
        let limits = Limits { disk: Some(4 * MIB), ..Limits::default() };
        let fill = "head -c 8M /dev/zero";
        for script in [
            format!("{fill} >big; sleep 300"),
            format!("{fill} >$TMPDIR/big || :; sleep 300"),
            format!("{fill} >$HOME/big || :; sleep 300"),
            format!("exec 3>unlinked; rm unlinked; {fill} >&3; sleep 300"),
        ] {
            let [small, large] = [setup; 2].map(World::new);
            write(large.project.join("Cargo.toml"), "");
            for world in [small, large] {
                assert_eq!(hit(&world, world.job(&script), limits), Some(Limit::Disk), "{script}");
            }
        }
        let world = World::new(setup);
        world.prepare(&format!("{fill} >already-there; sleep 0.05"));
        assert_eq!(hit(&world, world.job("head -c 1M /dev/zero >small; sleep 0.1"), limits), None);
    }
}

/// The folder only imitates a cgroup, so this checks what is written and read, and not the kernel's part.
#[test]
fn a_delegated_cgroup_is_configured_joined_and_believed() {
    for setup in [FULL, REDUCED] {
        let mut world = World::new(setup);
        let is_sampled =
            |world: &World| world.sandbox().unenforced().iter().any(|gap| gap.contains("sampled"));
        world.set("MENDGATE_CGROUP", world.outside.clone());
        assert!(is_sampled(&world));
        write(world.outside.join("cgroup.procs"), "");
        write(world.outside.join("cgroup.subtree_control"), "memory pids\n");
        assert!(!is_sampled(&world));

        let script = "cd $OUTSIDE/mendgate.*; cat memory.max pids.max cgroup.procs; printf 'oom 1\\noom_kill 1\\n' >memory.events";
        let mut job = world.job(script);
        job.grants.write.push(world.outside.clone());
        (job.limits.memory, job.limits.processes) = (Some(123), Some(45));
        let ran = world.run(&job);
        assert_eq!((ran.output.as_str(), ran.finished.limit), ("123450", Some(Limit::Memory)));
    }
}
