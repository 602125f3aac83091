//! Renames and links between folders under the first version of Landlock, which refuses them all.

use mendgate_sandbox::doctor;

use crate::support::*;

#[test]
fn they_end_as_they_do_with_no_sandbox() {
    for world in [FULL_ABI_1, REDUCED_ABI_1].map(World::new) {
        let (job, bare) = (world.python(include_str!("../scripts/moves.py")), World::new(NONE));
        let expected = bare.unconfined(&bare.python(include_str!("../scripts/moves.py")));
        assert!(expected.contains("worked") && expected.contains("ENOTDIR"), "{expected}");
        assert_eq!(world.run(&job).passed(), expected);
    }
}

#[test]
fn both_ends_must_be_writable() {
    let attempts = [
        "os.rename('../outside/file', 'taken')",
        "os.rename('door/file', 'taken')",
        "os.rename('file', 'taken', src_dir_fd=os.open('../outside', os.O_PATH))",
        "os.rename('own', 'door/given')",
        "os.rename('../outside/file', '../outside/folder/file')",
        "os.link('door/file', 'taken')",
        "os.link('folder/pointer', 'taken', src_dir_fd=os.open('.', os.O_PATH), follow_symlinks=True)",
    ];
    for attempt in attempts {
        let world = World::new(REDUCED_ABI_1);
        world.prepare(
            "mkdir folder $OUTSIDE/folder; touch own $OUTSIDE/file; ln -s $OUTSIDE door; ln -s $OUTSIDE/file folder/pointer",
        );
        let (mut job, before) = (world.python(&format!("import os; {attempt}")), snapshot(&world.outside));
        job.grants.read.push(world.outside.clone());
        world.run(&job).failed();
        assert_eq!(snapshot(&world.outside), before, "{attempt}");
        world.unconfined(&job);
    }
}

#[test]
fn a_read_only_project_is_not_rearranged() {
    let world = World::new(REDUCED_ABI_1);
    write(world.project.join("folder/file"), "");
    let mut job = world.python("import os; os.rename('folder/file', 'file')");
    job.read_only = true;
    world.run(&job).failed();
    job.read_only = false;
    world.run(&job).passed();
}

/// The kernel itself can drop an answer that comes in the same instant as a signal, so a few may fail.
#[test]
fn one_that_a_signal_starts_again_is_not_made_twice() {
    let program = "import os, signal
os.mkdir('folder'); open('file', 'w').close()
signal.signal(signal.SIGALRM, lambda *_: None); signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
failed = 0
for old, new in [('file', 'folder/file'), ('folder/file', 'file')] * 500:
    try: os.rename(old, new)
    except FileNotFoundError: failed += 1
signal.setitimer(signal.ITIMER_REAL, 0)
assert failed < 10, failed";
    let world = World::new(REDUCED_ABI_1);
    world.run(&world.python(program)).passed();
}

/// A process can have only one listener above it, so in another job's sandbox the host cannot act for its own.
#[test]
fn where_the_host_cannot_make_them_the_doctor_and_the_failure_say_why() {
    let world = World::new(REDUCED_ABI_1);
    let Some(role) = role() else {
        let listening = ["python3", "-c", include_str!("../scripts/listening.py")];
        for (wrapper, role) in [(&listening[..], "listened to"), (&[][..], "alone")] {
            let mut test = this_test_again(wrapper, role);
            test.env("MENDGATE_TEST_LANDLOCK_ABI", "1");
            passes(test);
        }
        return;
    };
    let checks = doctor(&world.state);
    let check = checks.iter().find(|check| check.name == "moves between folders").unwrap();
    assert_eq!((check.ok, check.advice.is_none()), (role == "alone", role == "alone"));

    let job =
        world.python("import os; os.mkdir('a'); os.rename('a', 'b'); os.mkdir('c'); os.rename('b', 'c/b')");
    let ran = world.run(&job);
    if role == "alone" {
        ran.passed();
        return assert_eq!(world.sandbox().explain_denial("Invalid cross-device link", &job), None);
    }
    let denial = world.sandbox().explain_denial(&ran.failed(), &job).unwrap();
    assert!(denial.what.contains("Linux 5.19") && denial.grant == "--sandbox full", "{denial:?}");
}
