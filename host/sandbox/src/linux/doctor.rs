//! Trying each mechanism, and saying how to get those that are missing.

use std::path::Path;

use super::advice::Surroundings;
use super::{broker, cgroup, landlock, machine};
use crate::host::Host;
use crate::{Check, Denial, Job, Level, Sandbox, SandboxError, View};

const MOVES_REFUSED: &str = "this kernel's Landlock refuses to rename or link between folders, as compilers do, and an \
    outer sandbox or kernel.yama.ptrace_scope keeps mendgate from doing it for the command";

pub(crate) fn doctor(host: &Host, scratch: &Path) -> Vec<Check> {
    let sandbox = |level| Sandbox::with_environment(level, host.variables.clone());
    let here = Surroundings::find();
    let namespaces = try_script(&sandbox(Level::Full), scratch, ":");
    let overlay_advice = match namespaces {
        Ok(()) => {
            "use Linux 5.12 or later, and set MENDGATE_STATE_DIR to a folder on a local disk or a volume"
        }
        Err(_) => "an overlay needs namespaces",
    };
    let abi = landlock::abi(host);
    let delegated = cgroup::delegated(host);
    let mut checks = vec![
        tried("namespaces", namespaces, "user, mount, pid, network and ipc", &here.for_namespaces()),
        tried("overlay", sandbox(Level::Full).probe(scratch), "mounted, written and cleared", overlay_advice),
        Check {
            name: "landlock",
            ok: abi > 0,
            detail: if abi > 0 { format!("ABI {abi}") } else { "missing, turned off or blocked".into() },
            advice: match abi {
                0 => Some(here.for_landlock().into()),
                1 => Some("this version cannot allow a rename between folders, so the full level does without it; Linux 5.19 can".into()),
                landlock::ABI_REFER..landlock::ABI_SCOPES => {
                    Some("Linux 6.12 also confines signals and abstract sockets".into())
                }
                landlock::ABI_SCOPES..landlock::ABI_SOCKETS => {
                    Some("Linux 7.1 also confines unix sockets".into())
                }
                _ => None,
            },
        },
        tried(
            "seccomp",
            sandbox(Level::Reduced)
                .probe(scratch)
                .or_else(|error| sandbox(Level::Full).probe(scratch).or(Err(error))),
            "a filter was installed",
            "use a kernel with CONFIG_SECCOMP_FILTER, and a container profile that allows seccomp and Landlock",
        ),
        fact(
            "connection check",
            broker::can_act_for_jobs(),
            ["at the reduced level, the host connects on the job's behalf", "pidfd_getfd is refused"],
            "in Docker, pass `--cap-add SYS_PTRACE`; only the reduced level needs it",
        ),
        fact(
            "cgroups",
            delegated.is_some(),
            [
                "memory and process limits are the kernel's",
                "none is delegated, so memory and processes are sampled",
            ],
            &here.for_cgroups(),
        ),
        fact(
            "state folder",
            machine::can_hold_upper(scratch),
            ["its filesystem can hold an upper layer", "its filesystem cannot hold an upper layer"],
            "set MENDGATE_STATE_DIR to a folder on a local disk or a volume",
        ),
    ];
    if abi == 1 {
        checks.push(fact(
            "moves between folders",
            !refuses_moves(&sandbox(Level::Reduced), scratch),
            ["at the reduced level, the host makes them on the job's behalf", MOVES_REFUSED],
            "use the full level, or Linux 5.19 or later; on Ubuntu 22.04, `sudo apt install linux-generic-hwe-22.04`",
        ));
    }
    checks
}

/// Explains a failure to rename or link, if this machine refuses all such between folders.
pub(crate) fn refused_move(sandbox: &Sandbox, output: &str, scratch: &Path) -> Option<Denial> {
    let suspect = sandbox.level == Level::Reduced
        && landlock::abi(&sandbox.host) == 1
        && output.to_ascii_lowercase().contains("cross-device link");
    (suspect && refuses_moves(sandbox, scratch)).then(|| Denial {
        what: format!("{MOVES_REFUSED} (Linux 5.19 or later has no such trouble)"),
        grant: "--sandbox full".into(),
    })
}

fn refuses_moves(sandbox: &Sandbox, scratch: &Path) -> bool {
    // `mv` would hide the refusal by copying.
    let links = |to: &str| try_script(sandbox, scratch, &format!("mkdir folder; : >file; ln file {to}")).is_ok();
    !links("folder/link") && links("link")
}

fn try_script(sandbox: &Sandbox, scratch: &Path, script: &str) -> Result<(), SandboxError> {
    sandbox.try_job(scratch, |project, state| {
        let view = View::InPlace { root: project.into(), hidden: Vec::new() };
        Ok(Job::new(["/bin/sh", "-c", script], view, state))
    })
}

fn tried(name: &'static str, result: Result<(), SandboxError>, worked: &str, advice: &str) -> Check {
    let failure = match &result {
        Ok(()) => String::new(),
        Err(SandboxError::Unavailable { reason, .. }) => reason.clone(),
        Err(error) => error.to_string(),
    };
    fact(name, result.is_ok(), [worked, &failure], advice)
}

fn fact(name: &'static str, ok: bool, [good, bad]: [&str; 2], advice: &str) -> Check {
    Check { name, ok, detail: if ok { good } else { bad }.into(), advice: (!ok).then(|| advice.into()) }
}
