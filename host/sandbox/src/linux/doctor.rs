//! Trying each mechanism, and saying how to get those that are missing.

use std::fs;
use std::path::Path;

use super::{broker, cgroup, landlock, machine};
use crate::host::Host;
use crate::{Check, Job, Level, Sandbox, SandboxError, View};

pub(crate) fn doctor(host: &Host, scratch: &Path) -> Vec<Check> {
    let sandbox = |level| Sandbox::with_environment(level, host.variables.clone());
    let in_place = |project: &Path, state: &Path| {
        Ok(Job::new(
            ["/bin/sh", "-c", ":"],
            View::InPlace { root: project.into(), hidden: Vec::new() },
            state,
        ))
    };
    let namespaces = sandbox(Level::Full).try_job(scratch, in_place);
    let overlay_advice = match namespaces {
        Ok(()) => {
            "use Linux 5.12 or later, and set MENDGATE_STATE_DIR to a folder on a local disk or a volume"
        }
        Err(_) => "an overlay needs namespaces",
    };
    let abi = landlock::abi(host);
    let delegated = cgroup::delegated(host);
    vec![
        tried("namespaces", namespaces, "user, mount, pid, network and ipc", namespace_advice()),
        tried("overlay", sandbox(Level::Full).probe(scratch), "mounted, written and cleared", overlay_advice),
        Check {
            name: "landlock",
            ok: abi > 0,
            detail: if abi > 0 { format!("ABI {abi}") } else { "missing, turned off or blocked".into() },
            advice: match abi {
                0 => Some("use Linux 5.13 or later, with landlock in the lsm= boot parameter".into()),
                1..landlock::ABI_SCOPES => {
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
            "in Docker, pass --cap-add SYS_PTRACE; only the reduced level needs it",
        ),
        fact(
            "cgroups",
            delegated.is_some(),
            [
                "memory and process limits are the kernel's",
                "none is delegated, so memory and processes are sampled",
            ],
            "run under `systemd-run --user -Pd -p Delegate=yes -p DelegateSubgroup=main`, or set MENDGATE_CGROUP \
             to a version 2 cgroup of yours that has the memory and pids controllers",
        ),
        fact(
            "state folder",
            machine::can_hold_upper(scratch),
            ["its filesystem can hold an upper layer", "its filesystem cannot hold an upper layer"],
            "set MENDGATE_STATE_DIR to a folder on a local disk or a volume",
        ),
    ]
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

fn namespace_advice() -> &'static str {
    let is = |setting: &str, value: &str| {
        fs::read_to_string(Path::new("/proc/sys").join(setting)).is_ok_and(|text| text.trim() == value)
    };
    if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "give mendgate an AppArmor profile with `userns,`, or run \
         `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "run `sudo sysctl kernel.unprivileged_userns_clone=1`"
    } else if is("user/max_user_namespaces", "0") {
        "run `sudo sysctl user.max_user_namespaces=16384`"
    } else {
        "a container or service manager forbids them; in Docker, pass --security-opt for each of \
         seccomp=unconfined, apparmor=unconfined and systempaths=unconfined"
    }
}
