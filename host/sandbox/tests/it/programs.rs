//! What every command can count on: its streams, its status, its variables and the everyday system.

use std::net::TcpListener;
use std::time::Duration;

use mendgate_sandbox::{Cancel, Exit, Job, SandboxError, Stream};
use rustix::process::{Signal, getpid, kill_process};
use tokio::signal::unix::{SignalKind, signal};

use crate::support::*;

#[test]
fn everyday_things_work() {
    for setup in CONFINED.into_iter().chain([NONE]) {
        let world = World::new(setup);
        let mut job = world.python(include_str!("../scripts/everyday.py"));
        job.argv.extend(TcpListener::bind("[::1]:0").ok().map(|_| "ipv6".into()));
        assert_eq!(world.run(&job).passed(), "all worked\n");
        assert!(is_empty(&world.home) && is_empty(&world.state));
    }
}

#[test]
fn tokio_receives_signals() {
    if role().is_some() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        return runtime.block_on(async {
            let mut signals = signal(SignalKind::user_defined1()).unwrap();
            kill_process(getpid(), Signal::USR1).unwrap();
            assert!(signals.recv().await.is_some());
        });
    }
    for world in [FULL, REDUCED, REDUCED_ABI_4].map(World::new) {
        let (test, mut job) = (this_test_again(&[], "inside"), world.job(""));
        job.argv = test.get_args().map(Into::into).collect();
        job.env.extend(test.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))));
        job.grants.read.push(std::env::current_exe().unwrap());
        assert!(world.run(&job).passed().contains("1 passed"));
    }
}

#[test]
fn a_project_under_tmp_with_an_odd_name_works() {
    for setup in LEVELS {
        let mut world = World::under("/tmp", setup);
        world.project = world.base.join("a,b:c d\\é");
        write(world.project.join("file"), "text");
        assert_eq!(world.sh("cp file copy; cp copy $TMPDIR; cat $TMPDIR/copy").passed(), "text");
    }
}

#[test]
fn statuses_are_preserved() {
    for setup in LEVELS {
        let world = World::new(setup);
        write(world.project.join("plain"), "");
        write_program(world.project.join("script"), "exit $1");
        let exit = |argv: &[&str]| {
            world.run(&Job { argv: argv.iter().map(Into::into).collect(), ..world.job("") }).finished.exit
        };
        assert_eq!(exit(&["sh", "-c", "exit 42"]), Exit::Code(42));
        assert_eq!(exit(&["sh", "-c", "kill -TERM $$"]), Exit::Signal(libc::SIGTERM));
        assert_eq!(exit(&["sh", "-c", "kill -PIPE $$"]), Exit::Signal(libc::SIGPIPE));
        assert_eq!(exit(&["sh", "-c", "(sh -c 'exit 9' &); sleep 0.05; exit 3"]), Exit::Code(3));
        assert_eq!(exit(&["no-such-program"]), Exit::Code(127));
        assert_eq!(exit(&["./plain"]), Exit::Code(126));
        assert_eq!(exit(&["./script", "7"]), Exit::Code(7));
    }
}

#[test]
fn streams_stay_apart_and_input_arrives_whole() {
    for setup in LEVELS {
        let world = World::new(setup);
        let job =
            Job { stdin: vec![b'x'; 1 << 20], merge_output: false, ..world.job("cat; echo problem >&2") };
        let (mut out, mut errors) = (Vec::new(), Vec::new());
        let mut sink = |stream, bytes: &[u8]| {
            if stream == Stream::Stdout { &mut out } else { &mut errors }.extend_from_slice(bytes)
        };
        assert!(world.sandbox().run(&job, &mut sink, &Cancel::new()).unwrap().success());
        assert!(out == job.stdin);
        assert_eq!(errors, b"problem\n");
        world.run(&Job { stdin: job.stdin, ..world.job("true") }).passed();
    }
}

#[test]
fn there_is_no_terminal_and_input_is_closed() {
    for setup in LEVELS {
        let script = "cat; for fd in 0 1 2; do if [ -t $fd ]; then exit 1; fi; done; echo $CI";
        assert_eq!(World::new(setup).sh(script).passed(), "true\n");
    }
}

#[test]
fn variables_come_from_the_allow_list_and_grants() {
    for setup in LEVELS {
        let mut world = World::new(setup);
        for name in ["LANG", "API_KEY", "GRANTED", "CARGO_TARGET_DIR", "SSH_AUTH_SOCK"] {
            world.set(name, "C");
        }
        world.set("GOFLAGS", "https://user:made-up@example.test");
        let mut job = world.job("echo $LANG,$API_KEY,$GRANTED,$CARGO_TARGET_DIR,$SSH_AUTH_SOCK,$GOFLAGS");
        job.grants.env = vec!["GRANTED".into(), "ABSENT".into()];
        assert_eq!(world.run(&job).passed(), "C,,C,,,\n");
    }
}

#[test]
fn parallel_jobs_can_use_one_port() {
    let world = World::new(FULL);
    let program = "import os, socket, time\nserver = socket.create_server(('127.0.0.1', 8080))\n\
                   os.mkdir(os.environ['OUTSIDE'] + '/' + os.urandom(8).hex())\n\
                   while len(os.listdir(os.environ['OUTSIDE'])) < 3: time.sleep(0.01)";
    let mut job = world.python(program);
    job.grants.write.push(world.outside.clone());
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| world.run(&job).passed()))));
}

#[test]
fn many_jobs_at_once_beside_busy_allocators_leave_nothing_behind() {
    for setup in LEVELS {
        let world = World::new(setup);
        let sandbox = world.sandbox();
        let run = |number: usize| {
            let mut output = Vec::new();
            let job = world.job(&format!("echo {number} >$TMPDIR/mine; cat $TMPDIR/mine"));
            sandbox.run(&job, &mut |_, bytes| output.extend_from_slice(bytes), &Cancel::new()).unwrap();
            assert_eq!(output, format!("{number}\n").as_bytes());
        };
        std::thread::scope(|scope| {
            let jobs: Vec<_> =
                (0..32).map(|number| scope.spawn(move || (0..3).for_each(|_| run(number)))).collect();
            while !jobs.iter().all(|job| job.is_finished()) {
                std::hint::black_box((0..1000).map(|size| vec![1u8; size]).collect::<Vec<_>>());
                std::thread::sleep(Duration::from_micros(100));
            }
        });
        assert!(is_empty(&world.state));
        assert!(
            !std::fs::read_to_string("/proc/self/mountinfo").unwrap().contains(world.base.to_str().unwrap())
        );
    }
}

#[test]
fn impossible_jobs_are_refused_with_the_cause() {
    for setup in LEVELS {
        let world = World::new(setup);
        let refusal = |change: &dyn Fn(&mut Job)| {
            let mut job = world.job("true");
            change(&mut job);
            let error = world.try_run(&job).unwrap_err();
            assert!(!matches!(error, SandboxError::Unavailable { .. }), "{error}");
            error.to_string()
        };
        assert!(refusal(&|job| job.argv.clear()).contains("empty"));
        assert!(refusal(&|job| job.argv.push("a\0b".into())).contains("NUL"));
        assert!(refusal(&|job| job.cwd = world.project.join("absent")).contains("absent"));
        assert!(refusal(&|job| job.state = world.project.clone()).contains("inside the project"));
        assert!(refusal(&|job| job.grants.read.push("relative".into())).contains("absolute"));
        assert!(refusal(&|job| job.grants.write.push(world.base.join("absent"))).contains("does not exist"));
        assert!(is_empty(&world.state));
    }
}
