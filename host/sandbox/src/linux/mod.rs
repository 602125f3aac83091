//! The `full` and `reduced` levels. Nothing outside this module is specific to Linux.

mod advice;
mod broker;
mod cgroup;
mod child;
mod disk;
mod doctor;
mod forward;
mod full;
mod interfaces;
mod landlock;
mod layers;
mod machine;
mod processes;
mod reduced;
mod root;
mod seccomp;
mod process_tree;
mod tcp_servers;

use std::ffi::{CString, OsStr};
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::{PidfdFlags, geteuid, getpid, pidfd_open};

use self::broker::Broker;
use self::cgroup::Cgroup;
use self::child::{Plan, Root, LaunchStep, Strings};
use self::disk::DiskMeter;
pub(crate) use self::doctor::{doctor, refused_move};
use self::layers::Layers;
pub(crate) use self::machine::{can_hold_upper, unenforced};
use self::machine::{explain, refused, unavailable};
use self::process_tree::ProcessTree;
pub(crate) use self::tcp_servers::listening_ports;
use crate::environment::{Folders, variables};
use crate::host::{Host, Variables};
use crate::private::PrivateFolders;
use crate::access::Access;
use crate::watch::Watch;
use crate::{Finished, Job, Level, Network, SandboxError, View};

const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// Root keeps CHOWN, DAC_OVERRIDE, FOWNER and NET_BIND_SERVICE, so that it can work in a tree that another user
/// owns, as it can outside. None of them passes a read-only mount or a Landlock rule.
const ROOT_CAPABILITIES: u32 = 1 << 0 | 1 << 1 | 1 << 3 | 1 << 10;

/// What a level makes of a job.
struct Confinement {
    root: Option<Root>,
    landlock: Option<landlock::Ruleset>,
    extra: seccomp::Extra,
    folders: Folders,
}

pub(crate) fn run(
    job: &Job,
    level: Level,
    host: &Host,
    access: &Access,
    watch: Watch,
) -> Result<Finished, SandboxError> {
    let abi = landlock::abi_at(level, host);
    let in_place = matches!(job.view, View::InPlace { .. }).then(|| job.view.root());
    let written = in_place.into_iter().chain(job.home.as_deref()).chain(job.cache.as_deref());
    if level == Level::Full {
        let layers = Layers::prepare(job, access)?;
        let written = written.chain(layers.upper()).map(Path::to_owned).collect();
        return launch(
            job,
            host,
            access,
            full::confine(job, host, access, &layers, abi),
            written,
            watch,
            Some(&layers),
        );
    }
    if abi == 0 {
        return Err(unavailable(level, "Landlock is missing, turned off or blocked by the container".into()));
    }
    let private = PrivateFolders::create(job, level, host, access)?;
    let written = written.chain(private.roots()).map(Path::to_owned).collect();
    launch(job, host, access, reduced::confine(job, access, &private, abi), written, watch, None)
}

/// `written` are the host's folders that take the job's writes.
fn launch(
    job: &Job,
    host: &Host,
    access: &Access,
    confinement: Confinement,
    written: Vec<PathBuf>,
    mut watch: Watch,
    layers: Option<&Layers>,
) -> Result<Finished, SandboxError> {
    let Confinement { root, landlock, extra, folders } = confinement;
    let level = if root.is_some() { Level::Full } else { Level::Reduced };
    let variables = variables(job, level, host, access.found, Some(&folders));
    let ports = match &job.grants.network {
        Network::Services { ports, .. } => ports.clone(),
        Network::Private | Network::Host => Vec::new(),
    };
    let private_network = (root.is_some() && job.grants.network != Network::Host).then(|| ports.clone());
    let forwards = private_network.is_some() && !ports.is_empty();
    let brokered = extra.refer_connect || extra.refer_kill || extra.refer_moves;
    let writable = landlock.iter().filter(|_| extra.refer_moves).flat_map(landlock::Ruleset::writable).collect();
    // Counted by user namespace since 5.14. It is loose, so that the sampling sees the limit passed and names it.
    let counts_apart = root.is_some() && machine::kernel_is_at_least(5, 14);
    let max_processes =
        job.limits.processes.filter(|_| counts_apart).map(|most| most.saturating_mul(2).saturating_add(16));

    let cgroup = Cgroup::create(host, &job.limits);
    let disk = job.limits.disk.map(|most| DiskMeter::new(most, written.clone()));
    let started = disk::file_time_now();
    let stdio = watch.connect()?;
    let (control, far_end) =
        UnixStream::pair().map_err(|error| refused(level, "create a socket pair", error))?;
    let own_pidfd =
        pidfd_open(getpid(), PidfdFlags::empty()).map_err(|e| refused(level, "open a pidfd", e.into()))?;
    let given = [stdio.input.as_raw_fd(), stdio.output.as_raw_fd(), stdio.errors.as_raw_fd()];
    let [input, output, errors] = given.map(Some);
    let joined = cgroup.as_ref().map(Cgroup::entrance);
    let plan = Plan {
        descriptors: [input, output, errors, Some(far_end.as_raw_fd()), Some(own_pidfd.as_raw_fd()), joined],
        root,
        private_network,
        landlock,
        filter: seccomp::filter(extra),
        brokered,
        filter_without_moves: extra.refer_moves.then(|| seccomp::filter(seccomp::Extra { refer_moves: false, ..extra })),
        capabilities: if geteuid().is_root() { ROOT_CAPABILITIES } else { 0 },
        max_processes,
        cwd: c_string(&job.cwd),
        programs: candidates(job, &variables),
        arguments: Strings::new(
            [c_string("/bin/sh")].into_iter().chain(job.argv.iter().map(c_string)).collect(),
        ),
        environment: Strings::new(variables.iter().map(|(name, value)| assignment(name, value)).collect()),
    };

    let (finished, helper) = std::thread::scope(|scope| {
        // Dropped before the scope ends, which shuts `control` and so ends the helper.
        let mut tree = ProcessTree::start(plan, &control, job.limits, cgroup, disk)?;
        drop((stdio, far_end, own_pidfd));
        let (control, supervisor) = (&control, tree.supervisor().pid());
        let helper = std::thread::Builder::new().name("mendgate-network".into());
        let helper = match (forwards, brokered) {
            (true, _) => Some(helper.spawn_scoped(scope, move || forward::serve(control))),
            (_, true) => {
                let broker = Broker::new(job, access, supervisor, written, started);
                Some(helper.spawn_scoped(scope, move || broker.serve(control, writable)))
            }
            _ => None,
        };
        let helper = helper.transpose().map_err(network_failed)?;
        layers.inspect(|layers| layers.tidy());
        watch.until_end(&mut tree)?;
        let exit = match tree.supervisor().failure() {
            None => tree.exit(),
            // A job that is stopped before it has started has not failed to start.
            Some(_) if watch.has_stopped_it() => tree.exit(),
            Some(failure) if matches!(failure.step, LaunchStep::Execute) => {
                watch.report_unstartable(&io::Error::from_raw_os_error(failure.errno))
            }
            Some(failure) => return Err(explain(failure, tree.supervisor().plan(), job, level)),
        };
        let finished = watch.finish(exit, tree.limit_at_end());
        // A layer on disk must be unmounted before anyone uses it again.
        if level == Level::Full && layers.and_then(Layers::upper).is_none() {
            tree.reap_later()
        } else {
            drop(tree)
        }
        Ok((
            finished,
            helper.map(|helper| helper.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))),
        ))
    })?;
    helper.transpose().map_err(network_failed)?;
    Ok(finished)
}

fn network_failed(source: io::Error) -> SandboxError {
    SandboxError::Io { action: "serve the job's connections".into(), source }
}

/// Where the program may be. The search itself happens in the sandbox, which sees the candidate's files.
fn candidates(job: &Job, variables: &Variables) -> Vec<CString> {
    let Some(program) = job.argv.first() else { return Vec::new() };
    match variables.get(OsStr::new("PATH")) {
        Some(folders) if !program.as_encoded_bytes().contains(&b'/') => {
            std::env::split_paths(folders).map(|folder| c_string(folder.join(program))).collect()
        }
        _ => vec![c_string(program)],
    }
}

fn assignment(name: &OsStr, value: &OsStr) -> CString {
    CString::new([name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat()).unwrap_or_default()
}

/// Text with a NUL byte becomes empty, which names no file.
fn c_string(text: impl AsRef<OsStr>) -> CString {
    CString::new(text.as_ref().as_encoded_bytes()).unwrap_or_default()
}

/// The next descriptor that the command's process sent, or nothing once the job has ended.
fn receive_descriptor(control: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut extras = RecvAncillaryBuffer::new(&mut space);
    let receive = || recvmsg(control, &mut [IoSliceMut::new(&mut [0])], &mut extras, RecvFlags::CMSG_CLOEXEC);
    match rustix::io::retry_on_intr(receive) {
        Ok(_) | Err(rustix::io::Errno::CONNRESET) => {}
        Err(errno) => return Err(errno.into()),
    }
    Ok(extras.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }))
}
