//! No process outlives its job, whatever ends it.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use mendgate_sandbox::{Cancel, Exit, Job, Limit};

use crate::support::*;

/// Starts a daemon that ignores SIGTERM, keeps the output pipe, and holds a lock for as long as it lives.
const DAEMON: &str = "(setsid sh -c 'trap \"\" TERM; exec flock $OUTSIDE/lock sh -c \"touch $OUTSIDE/up; sleep 300\"' &); \
                      until [ -e $OUTSIDE/up ]; do sleep 0.01; done; echo up";

fn with_daemon(world: &World, then: &str) -> Job {
    let mut job = world.job(&format!("{DAEMON}; {then}"));
    job.grants.write.push(world.outside.clone());
    job
}

fn daemon_lives(outside: &Path) -> bool {
    let lock = File::open(outside.join("lock")).unwrap();
    let lives = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
    lock.unlock().unwrap();
    lives
}

#[test]
fn a_daemon_dies_when_the_command_exits() {
    for setup in CONFINED {
        let world = World::new(setup);
        world.run(&with_daemon(&world, "! flock -n $OUTSIDE/lock true")).passed();
        assert!(!daemon_lives(&world.outside));
    }
}

#[test]
fn a_daemon_dies_on_cancel() {
    for setup in [FULL, REDUCED, REDUCED_ABI_4] {
        let (world, cancel) = (World::new(setup), Cancel::new());
        let mut on_output = |_, _: &[u8]| {
            assert!(daemon_lives(&world.outside));
            cancel.cancel();
        };
        let finished =
            world.sandbox().run(&with_daemon(&world, "exec sleep 300"), &mut on_output, &cancel).unwrap();
        assert!(finished.cancelled && finished.limit.is_none() && !daemon_lives(&world.outside));
    }
}

#[test]
fn a_timeout_ends_a_command_that_ignores_sigterm_and_its_daemon() {
    for setup in [FULL, REDUCED] {
        // The daemon must be up before the limit, which takes longer on a busy machine.
        let (world, ran) = (0..8)
            .map(|doubling| {
                let world = World::new(setup);
                let mut job = with_daemon(&world, "trap '' TERM; echo deaf; sleep 300");
                job.limits.time = Some(Duration::from_millis(200 << doubling));
                let ran = world.run(&job);
                (world, ran)
            })
            .find(|(_, ran)| ran.output.contains("deaf"))
            .unwrap();
        assert_eq!((ran.finished.limit, ran.finished.exit), (Some(Limit::Time), Exit::Signal(libc::SIGKILL)));
        assert!(!daemon_lives(&world.outside));
    }
}

#[test]
fn a_job_that_exits_0_when_stopped_is_no_success() {
    for setup in LEVELS {
        let (world, cancel) = (World::new(setup), Cancel::new());
        let job = world.job("trap 'exit 0' TERM; echo ready; while :; do sleep 0.01 || :; done");
        let finished = world.sandbox().run(&job, &mut |_, _| cancel.cancel(), &cancel).unwrap();
        assert!(finished.cancelled && !finished.success());
    }
}

#[test]
fn a_job_that_is_cancelled_from_the_start_is_not_an_error() {
    for setup in LEVELS {
        let (world, cancel) = (World::new(setup), Cancel::new());
        cancel.cancel();
        assert!(world.sandbox().run(&world.job("sleep 300"), &mut |_, _| {}, &cancel).unwrap().cancelled);
    }
}

#[test]
fn a_panic_in_the_callers_sink_ends_the_job() {
    for setup in [FULL, REDUCED] {
        let world = World::new(setup);
        let run = || {
            world.sandbox().run(&with_daemon(&world, "sleep 300"), &mut |_, _| panic!("sink"), &Cancel::new())
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err());
        assert!(!daemon_lives(&world.outside) && is_empty(&world.state));
    }
}

#[test]
fn when_the_host_is_killed_its_job_dies_and_its_scratch_is_swept() {
    let setups = [FULL, REDUCED];
    if let Some((index, base)) = role().as_ref().and_then(|role| role.split_once(' ')) {
        let mut world = World::under(base, setups[index.parse::<usize>().unwrap()]);
        [world.project, world.state, world.outside] =
            ["project", "state", "outside"].map(|name| Path::new(base).join(name));
        let edit = if world.setup == FULL { "echo evil >file" } else { ":" };
        world.run(&with_daemon(&world, &format!("{edit}; touch $OUTSIDE/ready; sleep 300")));
        return;
    }
    for (index, setup) in setups.into_iter().enumerate() {
        let world = World::new(setup);
        write(world.project.join("file"), "mine");
        // With it, thrown-away writes go to disk.
        write(world.project.join("Cargo.toml"), "");
        let before = snapshot(&world.project);
        let mut host = this_test_again(&[], &format!("{index} {}", world.base.display()))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the job is running", || world.outside.join("ready").exists());
        assert!(daemon_lives(&world.outside));
        host.kill().unwrap();
        host.wait().unwrap();
        eventually("the daemon dies", || !daemon_lives(&world.outside));
        assert_eq!(snapshot(&world.project), before);
        assert!(!is_empty(&world.state));
        eventually("a later job has swept", || world.sh("true").finished.success() && is_empty(&world.state));
    }
}

/// `run` blocks its own thread. Those that retire here launched jobs from the same sandbox, before and during it.
#[test]
fn a_job_outlives_threads_that_retire() {
    for setup in [FULL, REDUCED] {
        let world = World::new(setup);
        let sandbox = world.sandbox();
        let mut job = world.job("echo started; until [ -e $OUTSIDE/go ]; do sleep 0.01; done");
        job.grants.read.push(world.outside.clone());
        let short_lived = || sandbox.run(&world.job("true"), &mut |_, _| {}, &Cancel::new()).unwrap();
        std::thread::scope(|scope| scope.spawn(short_lived).join().unwrap());
        let mut meanwhile = |_, _: &[u8]| {
            std::thread::scope(|scope| scope.spawn(short_lived).join().unwrap());
            write(world.outside.join("go"), "");
        };
        assert!(sandbox.run(&job, &mut meanwhile, &Cancel::new()).unwrap().success());
    }
}
