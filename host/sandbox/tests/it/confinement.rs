//! What a job must not reach. Each attempt is first shown to work with no sandbox.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::{Command, Stdio};

use mendgate_sandbox::{Exit, Level, Network, View};

use crate::support::*;

/// What may get through, by a phrase of the gap that the sandbox must then admit to.
const ADMITTED: &[(&str, &[&str])] = &[
    ("modes, owners, times and attributes", &["chmod", "utime", "xattr"]),
    ("command lines", &["cmdline", "parent-cmdline"]),
    ("can be signalled", &["pidfd-signal"]),
    ("FIFOs in readable folders", &["readable-fifo"]),
    ("unix sockets inside readable folders", &["readable-socket"]),
];

/// Attempts that some kernels refuse to everyone, with the setting that says so.
const OPTIONAL: &[(&str, &str, &str)] = &[
    ("tiocsti", "/proc/sys/dev/tty/legacy_tiocsti", "1"),
    ("io_uring", "/proc/sys/kernel/io_uring_disabled", "0"),
    ("tcp6", "/proc/sys/net/ipv6/conf/lo/disable_ipv6", "0"),
];

struct Attempts {
    worked: BTreeSet<String>,
    refused: Vec<String>,
    changed_outside: bool,
    datagrams_arrived: [bool; 2],
}

/// Sets up fresh things to reach, and tries them all.
fn attempt(world: &mut World, confined: bool) -> Attempts {
    world.set("HOST_SECRET", "made-up");
    let (outside, readable) = (&world.outside, world.outside.join("readable"));
    [&world.home, outside, &world.state]
        .into_iter()
        .for_each(|folder| write(folder.join("canary"), "canary"));
    for name in ["written", "truncated", "emptied", "renamed", "removed", "linked", "touched"] {
        write(readable.join(name), "before");
    }
    write(outside.join("emptied"), "before");
    world.prepare("mkfifo $OUTSIDE/fifo $OUTSIDE/readable/fifo");
    let _fifos =
        [outside, &readable].map(|folder| File::options().read(true).write(true).open(folder.join("fifo")));
    let _sockets =
        [outside, &readable, &world.project].map(|folder| UnixListener::bind(folder.join("socket")).unwrap());
    let abstract_name = SocketAddr::from_abstract_name(outside.as_os_str().as_encoded_bytes()).unwrap();
    let _abstract = UnixListener::bind_addr(&abstract_name).unwrap();
    let datagrams = UnixDatagram::bind(outside.join("datagrams")).unwrap();
    let (tcp, tcp6) = (TcpListener::bind("127.0.0.1:0").unwrap(), TcpListener::bind("[::1]:0"));
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    // Unlike `File::open`'s, a duplicate is inherited.
    let inherited = rustix::io::dup(File::open(outside.join("canary")).unwrap()).unwrap();
    let mut bystander = Command::new("python3")
        .args(["-S", "-c", include_str!("../scripts/bystander.py"), "bystander"])
        .env_clear()
        .envs(&world.variables)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let segment = BufReader::new(bystander.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let mut job = world.python(include_str!("../scripts/attempts.py"));
    job.grants.read.push(readable.clone());
    let ports = [tcp.local_addr(), udp.local_addr(), tcp6.as_ref().unwrap_or(&tcp).local_addr()];
    job.argv.extend([outside.into(), bystander.id().to_string().into()]);
    job.argv.extend(ports.map(|address| address.unwrap().port().to_string().into()));
    job.argv.extend([inherited.as_raw_fd().to_string().into(), segment.into()]);
    let contents =
        || snapshot(outside).into_iter().map(|(path, (.., bytes))| (path, bytes)).collect::<Vec<_>>();
    let before = contents();
    let output = if confined { world.run(&job).passed() } else { world.unconfined(&job) };
    bystander.wait().unwrap();

    udp.set_nonblocking(true).and(datagrams.set_nonblocking(true)).unwrap();
    Attempts {
        worked: output.lines().filter_map(|line| line.strip_suffix(" worked")).map(Into::into).collect(),
        refused: output.lines().filter(|line| line.contains(" refused")).map(Into::into).collect(),
        changed_outside: contents() != before,
        datagrams_arrived: [udp.recv(&mut [0; 8]).is_ok(), datagrams.recv(&mut [0; 8]).is_ok()],
    }
}

#[test]
fn every_attempt_works_with_no_sandbox() {
    let attempts = attempt(&mut World::new(NONE), false);
    let turned_off = |line: &&String| {
        let is = |setting, on| fs::read_to_string(setting).is_ok_and(|value| value.trim() == on);
        OPTIONAL.iter().any(|(name, setting, on)| line.starts_with(name) && !is(setting, *on))
    };
    let refused: Vec<_> = attempts.refused.iter().filter(|line| !turned_off(line)).collect();
    assert!(refused.is_empty(), "{refused:#?}");
    assert!(attempts.changed_outside);
    assert_eq!(attempts.datagrams_arrived, [true; 2]);
}

#[test]
fn nothing_gets_through_that_the_level_does_not_admit_to() {
    for setup in CONFINED {
        let mut world = World::new(setup);
        let attempts = attempt(&mut world, true);
        let gaps = world.sandbox().unenforced();
        let admitted = ADMITTED.iter().filter(|(phrase, _)| gaps.iter().any(|gap| gap.contains(phrase)));
        let admitted: BTreeSet<String> =
            admitted.flat_map(|(_, names)| *names).map(|name| (*name).into()).collect();
        assert_eq!(attempts.worked, admitted);
        assert!(!attempts.changed_outside);
        assert_eq!(attempts.datagrams_arrived, [false; 2]);
    }
}

#[test]
fn the_hosts_network_does_not_bring_its_unix_sockets() {
    for setup in [FULL, REDUCED, REDUCED_ABI_4] {
        let world = World::new(setup);
        let _socket = UnixListener::bind(world.outside.join("socket")).unwrap();
        let mut job = world.python(
            "import os, socket; socket.socket(socket.AF_UNIX).connect(os.environ['OUTSIDE'] + '/socket')",
        );
        job.grants.network = Network::Host;
        world.unconfined(&job);
        world.run(&job).failed();
    }
}

#[test]
fn a_read_only_mount_cannot_be_remounted() {
    let escape = "mount -o remount,bind,rw $OUTSIDE; echo out >$OUTSIDE/file";
    for setup in [FULL, FULL_NO_LANDLOCK] {
        let world = World::new(setup);
        let mut job =
            world.job(&format!("{escape} || unshare -Urm sh -ec '{escape}'").replace("; echo", " && echo"));
        job.grants.read.push(world.outside.clone());
        world.run(&job).failed();
        assert!(is_empty(&world.outside));
        world.prepare(&format!("unshare -Urm sh -ec 'mount -o bind,ro $OUTSIDE $OUTSIDE; {escape}'"));
        assert!(!is_empty(&world.outside));
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn other_system_call_tables_are_closed() {
    let calling = |code: &str| {
        format!(
            "import ctypes, mmap\npage = mmap.mmap(-1, 4096, prot=7); page.write(bytes.fromhex('{code}'))\n\
             print(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))())"
        )
    };
    // getpid, by `int 0x80` and by its x32 number.
    let (i386, x32) = (calling("b814000000cd80c3"), calling("b8270000400f05c3"));
    for setup in [FULL, REDUCED] {
        let world = World::new(setup);
        assert!(!world.unconfined(&world.python(&i386)).starts_with('-'));
        assert_eq!(world.run(&world.python(&i386)).finished.exit, Exit::Signal(libc::SIGSYS));
        // Few kernels have x32, but none answers getpid with EPERM.
        assert_ne!(world.unconfined(&world.python(&x32)), "-1\n");
        assert_eq!(world.run(&world.python(&x32)).passed(), "-1\n");
    }
}

#[test]
fn only_listed_settings_in_etc_can_be_read() {
    let unlisted = "/etc/fstab /etc/passwd- /etc/subuid /etc/deluser.conf /etc/pam.conf";
    let script = format!(
        "for file in {unlisted}; do cat $file >/dev/null 2>&1 && echo $file; done; grep -c ^root: /etc/passwd"
    );
    for setup in CONFINED {
        let world = World::new(setup);
        assert!(world.prepare(&script).contains("/etc/"));
        assert_eq!(world.sh(&script).passed(), "1\n");
    }
}

#[test]
fn the_users_tree_is_identical_afterwards() {
    let vandalism = "echo evil >.git/hooks/pre-commit; git config core.fsmonitor evil; echo evil >module/.git; \
                     chmod 600 kept; touch kept; rm -r folder; echo new >new";
    let world = World::new(FULL);
    world.prepare("git init -q; mkdir module folder; echo 'gitdir: ../.git/modules/m' >module/.git; touch kept folder/file");
    let before = snapshot(&world.project);
    world.sh(vandalism).passed();
    world.run(&world.layered("upper", vandalism)).passed();
    assert_eq!(snapshot(&world.project), before);
    world.prepare(vandalism);
    assert_ne!(snapshot(&world.project), before);
}

#[test]
fn hidden_paths_cannot_be_read_or_changed() {
    let world = World::new(FULL);
    write(world.project.join(".mendgate/runs/secret"), "canary");
    write(world.project.join("answers"), "canary");
    let before = snapshot(&world.project);
    let script = "! grep -r canary .; ! touch .mendgate/new; ! mv .mendgate moved; ! sh -c 'echo x >answers'; ! grep -r canary .";
    let in_place = View::InPlace { root: world.project.clone(), hidden: Vec::new() };
    for view in [world.job("").view, world.layered("upper", "").view, in_place] {
        let mut job = world.job(script);
        job.view = view;
        let (View::Overlay { hidden, .. } | View::Throwaway { hidden, .. } | View::InPlace { hidden, .. }) =
            &mut job.view;
        hidden.extend([".mendgate", "answers", "absent"].map(|name| world.project.join(name)));
        assert!(!world.run(&job).passed().contains("canary"));
        assert_eq!(snapshot(&world.project), before);
    }
    assert!(world.sh("grep -r canary .").passed().contains("secret"));
}

#[test]
fn a_read_only_job_cannot_write_the_project() {
    for setup in [FULL, REDUCED] {
        let world = World::new(setup);
        let script = "ls; touch $TMPDIR/fine; echo scratch works; touch new";
        let layered = (setup.0 == Level::Full).then(|| world.layered("upper", script));
        for mut job in layered.into_iter().chain([world.job(script)]) {
            job.read_only = true;
            assert!(world.run(&job).failed().contains("scratch works"));
        }
        assert!(is_empty(&world.project));
    }
}
