//! The `none` level: an ordinary child process in a group of its own, on any Unix.

use std::ffi::{OsStr, OsString};
use std::os::fd::BorrowedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::access::Access;
use crate::environment::variables;
use crate::host::Host;
use crate::outcome::Failing;
use crate::private::PrivateFolders;
use crate::watch::{Running, Watch};
use crate::{Exit, Finished, Job, Level, Limit, SandboxError};

#[rustfmt::skip]
pub(crate) const UNENFORCED: &[&str] = &[
    "files: commands can read and write all that the user can",
    "network: commands have the host's network and sockets",
    "processes: commands can inspect and signal the user's others, and a daemon can outlive its gate",
    "limits on memory, processes and disk",
];

pub(crate) fn run(
    job: &Job,
    host: &Host,
    access: &Access,
    mut watch: Watch,
) -> Result<Finished, SandboxError> {
    let private = PrivateFolders::create(job, Level::None, host, access)?;
    job.cwd.read_dir().failing_to("enter", &job.cwd)?;
    let stdio = watch.connect()?;
    let variables = variables(job, Level::None, host, access.found, Some(&private.folders));
    let spawn = |program: &OsStr, arguments: &[OsString]| {
        Command::new(program)
            .args(arguments)
            .env_clear()
            .envs(&variables)
            .current_dir(&job.cwd)
            .stdin(stdio.input.try_clone()?)
            .stdout(stdio.output.try_clone()?)
            .stderr(stdio.errors.try_clone()?)
            .process_group(0)
            .spawn()
    };
    let spawned = spawn(&job.argv[0], &job.argv[1..]).or_else(|error| match error.raw_os_error() {
        // A script with no `#!` line is the shell's.
        Some(libc::ENOEXEC) => {
            spawn("/bin/sh".as_ref(), &[&["-c".into(), r#""$0" "$@""#.into()], &job.argv[..]].concat())
        }
        _ => Err(error),
    });
    drop(stdio);
    let exit = match spawned {
        Ok(child) => {
            let mut group = Group { leader: child, exit: None };
            watch.until_end(&mut group)?;
            group.end()
        }
        Err(source) if matches!(source.raw_os_error(), Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE)) => {
            return Err(SandboxError::Io { action: "start the command".into(), source });
        }
        Err(error) => watch.report_unstartable(&error),
    };
    Ok(watch.finish(exit, None))
}

struct Group {
    leader: Child,
    exit: Option<Exit>,
}

impl Group {
    /// The leader is reaped only afterwards, so the group's id cannot have passed to a stranger.
    fn signal(&self, signal: Signal) {
        if self.exit.is_none() {
            // It fails only if the group is already empty.
            let _ = kill_process_group(Pid::from_child(&self.leader), signal);
        }
    }

    fn end(&mut self) -> Exit {
        self.signal(Signal::KILL);
        *self.exit.get_or_insert_with(|| {
            let status = self.leader.wait().ok();
            let signal = status.and_then(|status| status.signal()).unwrap_or(libc::SIGKILL);
            status.and_then(|status| status.code()).map_or(Exit::Signal(signal), Exit::Code)
        })
    }
}

impl Running for Group {
    fn end_signal(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn has_ended(&mut self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.leader)), peek), Ok(None))
    }

    fn passed_limit(&mut self) -> Option<Limit> {
        None
    }

    fn terminate(&mut self) {
        self.signal(Signal::TERM);
    }

    fn kill(&mut self) {
        self.signal(Signal::KILL);
        // The leader may have left its group.
        let _ = self.leader.kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        self.end();
    }
}
