//! Other users and poorer machines.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use mendgate_sandbox::{Level, Sandbox, SandboxError, doctor, state_dir};

use crate::support::*;

/// Runs its arguments where no user namespace can be created, as on a machine that has turned them off.
const WITHOUT_NAMESPACES: &[&str] = &[
    "unshare",
    "--user",
    "--map-root-user",
    "sh",
    "-c",
    "echo 0 >/proc/sys/user/max_user_namespaces && exec \"$@\"",
    "sh",
];

/// Refuses the system calls that its first argument lists, as a container's profile does, then runs the rest.
const REFUSING: &str = include_str!("../scripts/refusing.py");

#[test]
fn every_test_passes_for_a_plain_user_too() {
    if !is_root() {
        return assert!(Sandbox::new(Level::Full).probe(&World::new(FULL).state).is_ok());
    }
    let mut as_root = Command::new(std::env::current_exe().unwrap());
    as_root.args(["--ignored", "--exact", "overlay::child_root_can_work_in_another_users_tree"]);
    passes(as_root);

    let world = World::new(NONE);
    world.prepare(&format!("cp {} tests; chmod -R a+rX ..", std::env::current_exe().unwrap().display()));
    let mut tests = Command::new("setpriv");
    tests.args(["--reuid=54321", "--regid=54321", "--groups=54322", "./tests", "--skip", "::real::"]);
    tests.current_dir(&world.project).env_clear().env("PATH", SYSTEM_PATH);
    passes(tests);
}

#[test]
fn without_namespaces_the_full_level_is_unavailable_and_the_reduced_one_serves() {
    if role().is_none() {
        passes(this_test_again(WITHOUT_NAMESPACES, "turned off"));
        let calls = [libc::SYS_unshare, libc::SYS_mount, libc::SYS_pidfd_getfd].map(|call| call.to_string());
        passes(this_test_again(&["python3", "-c", REFUSING, &calls.join(",")], "container"));
        return passes(this_test_again(&["python3", "-c", REFUSING, &calls[1]], "created, but of no use"));
    }
    let world = World::new(FULL);
    let refusal = world.try_run(&world.job("touch ran")).unwrap_err();
    assert!(matches!(refusal, SandboxError::Unavailable { level: Level::Full, .. }), "{refusal}");
    assert!(is_empty(&world.project) && is_empty(&world.state));

    let best = Sandbox::best(&world.state).unwrap();
    assert_eq!(best.level(), Level::Reduced);
    assert_eq!(best.unenforced().iter().any(|gap| gap.contains("race")), role().unwrap() == "container");
    let checks = doctor(&world.state);
    let check = |name| checks.iter().find(|check| check.name == name).unwrap();
    assert!(
        !check("namespaces").ok
            && check("namespaces").advice.is_some()
            && check("landlock").ok
            && check("seccomp").ok
    );

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "import socket; socket.create_connection(('127.0.0.1', {}))",
        server.local_addr().unwrap().port()
    );
    for world in [REDUCED, REDUCED_ABI_4].map(World::new) {
        world.run(&world.python(include_str!("../scripts/everyday.py"))).passed();
        world.sh("touch $OUTSIDE/file").failed();
        world.run(&world.python(&connect)).failed();
    }
}

#[test]
fn without_landlock_the_reduced_level_is_unavailable_and_the_full_one_says_so() {
    let world = World::new(Setup(Level::Reduced, Some(0)));
    assert!(matches!(
        world.sandbox().probe(&world.state),
        Err(SandboxError::Unavailable { level: Level::Reduced, .. })
    ));
    assert!(
        world.sandbox().at(Level::Full).unenforced().iter().any(|gap| gap.contains("Landlock is missing"))
    );
}

#[test]
fn the_doctor_finds_what_the_other_tests_rely_on() {
    let world = World::new(FULL);
    let checks = doctor(&world.state);
    for name in ["namespaces", "overlay", "landlock", "seccomp"] {
        assert!(checks.iter().any(|check| check.name == name && check.ok), "{checks:#?}");
    }
    assert!(checks.iter().all(|check| check.ok || check.advice.is_some()));
    assert!(is_empty(&world.state));
}

#[test]
fn the_state_folder_is_private_and_outside_the_project() {
    let Some(project) = role() else {
        let world = World::new(NONE);
        let mut test = this_test_again(&[], world.project.to_str().unwrap());
        test.env("MENDGATE_STATE_DIR", world.outside.join("chosen"));
        return passes(test);
    };
    let refusal = |project: &std::path::Path| state_dir(project).unwrap_err().to_string();
    let chosen = state_dir(project.as_ref()).unwrap();
    assert!(chosen.ends_with("outside/chosen"));
    assert_eq!(chosen.metadata().unwrap().mode() & 0o777, 0o700);
    assert!(refusal(chosen.parent().unwrap()).contains("inside the project"));
    fs::set_permissions(&chosen, Permissions::from_mode(0o777)).unwrap();
    assert!(refusal(project.as_ref()).contains("other users can write"));
    fs::remove_dir(&chosen).unwrap();
    symlink("../state", &chosen).unwrap();
    assert!(refusal(project.as_ref()).contains("it is a link"));
}
