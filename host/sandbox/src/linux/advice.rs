//! What to do about a missing mechanism, which depends on where mendgate runs and as whom.

use std::fs;
use std::path::{Path, PathBuf};

use super::cgroup;

/// Each kernel setting that can turn user namespaces off, the value that does, and one that does not.
const SWITCHES: &[(&str, &str, &str)] = &[
    (APPARMOR_SWITCH, "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "16384"),
];
const APPARMOR_SWITCH: &str = "kernel.apparmor_restrict_unprivileged_userns";
const DOCKER_OPTIONS: &str =
    "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";

#[derive(Default)]
pub(super) struct Surroundings {
    is_root: bool,
    in_container: bool,
    has_systemd: bool,
    has_controllers: bool,
    /// The settings that stand against user namespaces, each with the value that it needs.
    switched_off: Vec<(&'static str, &'static str)>,
    program: Option<PathBuf>,
}

impl Surroundings {
    pub fn find() -> Self {
        let is = |setting: &str, value: &str| {
            let file = Path::new("/proc/sys").join(setting.replace('.', "/"));
            fs::read_to_string(file).is_ok_and(|text| text.trim() == value)
        };
        let exists = |path: &str| Path::new(path).exists();
        let switched_off = SWITCHES.iter().filter(|(setting, off, _)| is(setting, off));
        Self {
            is_root: rustix::process::geteuid().is_root(),
            in_container: ["/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io"].into_iter().any(exists),
            has_systemd: exists("/run/systemd/system"),
            has_controllers: cgroup::has_controllers(),
            switched_off: switched_off.map(|(setting, _, on)| (*setting, *on)).collect(),
            program: std::env::current_exe().ok(),
        }
    }

    /// Every obstacle is named at once. A container sees its host's settings, and cannot change them.
    pub fn for_namespaces(&self) -> String {
        let mut steps = Vec::new();
        if self.in_container || self.switched_off.is_empty() {
            steps.push(format!("a container or service manager may forbid them; in Docker, pass `{DOCKER_OPTIONS}`"));
        }
        for (setting, on) in &self.switched_off {
            let place = if self.in_container { "on the container's host, " } else { "" };
            let sudo = if self.is_root && !self.in_container { "" } else { "sudo " };
            let switch = format!("{place}run `{sudo}sysctl {setting}={on}`, which lasts until the next boot");
            steps.push(match self.apparmor_profile().filter(|_| *setting == APPARMOR_SWITCH) {
                Some(profile) => format!(
                    "allow them to this program with `echo '{profile}' | {sudo}tee /etc/apparmor.d/mendgate && \
                     {sudo}apparmor_parser -r /etc/apparmor.d/mendgate`, or {switch}"
                ),
                None => switch,
            });
        }
        steps.join("; and ")
    }

    /// Nothing if the program's path would mean something else to the shell or to AppArmor, or to the host.
    fn apparmor_profile(&self) -> Option<String> {
        let program = self.program.as_ref().filter(|_| !self.in_container)?.to_str()?;
        let plain = program.chars().all(|c| c.is_alphanumeric() || "/._-+ ".contains(c));
        plain.then(|| format!("abi <abi/4.0>, profile mendgate \"{program}\" flags=(unconfined) {{ userns, }}"))
    }

    pub fn for_landlock(&self) -> &'static str {
        match self.in_container {
            true => "use Linux 5.13 or later with Landlock turned on, and a container profile that allows its calls, as Docker 23's does",
            false => "use Linux 5.13 or later, with landlock in the lsm= boot parameter",
        }
    }

    /// A scope keeps the caller's variables, folder and terminal, which a service would lose.
    pub fn for_cgroups(&self) -> String {
        let named = "set MENDGATE_CGROUP to a version 2 cgroup of yours that has the memory and pids controllers";
        let user = if self.is_root { "" } else { "--user " };
        match (self.has_controllers, self.has_systemd) {
            (true, true) => format!(
                "start mendgate with `systemd-run {user}--scope -q -p Delegate=yes -E MENDGATE_CGROUP=own` before \
                 its name, or {named}"
            ),
            (true, false) => named.into(),
            (false, _) => {
                "the memory and pids controllers are not in a version 2 hierarchy at /sys/fs/cgroup; where systemd \
                 starts the machine, boot it with systemd.unified_cgroup_hierarchy=1"
                    .into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ubuntu(program: &str) -> Surroundings {
        let switched_off = vec![(APPARMOR_SWITCH, "0")];
        Surroundings { switched_off, program: Some(program.into()), ..Surroundings::default() }
    }

    #[test]
    fn an_apparmor_profile_is_offered_only_for_a_path_that_it_can_name() {
        let advice = ubuntu("/opt/my tools/mendgate").for_namespaces();
        assert!(advice.contains("profile mendgate \"/opt/my tools/mendgate\"") && !advice.contains("Docker"));
        for program in ["/opt/it's/mendgate", "/opt/*/mendgate"] {
            let advice = ubuntu(program).for_namespaces();
            assert!(advice.starts_with("run `sudo sysctl kernel.apparmor"), "{advice}");
        }
    }

    #[test]
    fn a_container_on_ubuntu_is_told_of_both_obstacles() {
        let advice = Surroundings { in_container: true, ..ubuntu("/bin/mendgate") }.for_namespaces();
        assert!(advice.contains(DOCKER_OPTIONS) && advice.contains("host, run `sudo sysctl"), "{advice}");
        assert!(!advice.contains("apparmor_parser"));
    }
}
