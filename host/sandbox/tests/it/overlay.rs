//! The overlay's pitfalls: each works, or is refused with its cause.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};

use mendgate_sandbox::{Cancel, Job, Level, SandboxError, View};
use rustix::fs::{CWD, FileType, Mode, XattrFlags, mknodat, setxattr};

use crate::support::*;

#[test]
fn a_layer_changes_adds_and_deletes_and_the_upper_keeps_the_writes() {
    let world = World::new(FULL);
    world
        .prepare("mkdir replaced old; touch deleted replaced/gone old/file; echo base >changed; chmod 750 .");
    let (job, layer) = (
        world.layered("upper", "cat changed; find . -type f | sort; stat -c %a ."),
        world.base.join("candidate"),
    );
    write(layer.join("changed"), "candidate\n");
    write(layer.join("replaced/added"), "");
    mknodat(CWD, layer.join("deleted"), FileType::CharacterDevice, Mode::empty(), 0).unwrap();
    setxattr(layer.join("replaced"), "user.overlay.opaque", b"y", XattrFlags::empty()).unwrap();
    assert_eq!(world.run(&job).passed(), "candidate\n./changed\n./old/file\n./replaced/added\n750\n");

    world.run(&world.layered("upper", "rm -r old; mkdir old; echo built >old/output")).passed();
    assert_eq!(world.run(&world.layered("upper", "ls old")).passed(), "output\n");
    assert_eq!(world.run(&world.layered("fresh", "ls old")).passed(), "file\n");
    fs::remove_dir_all(world.base.join("upper.work")).unwrap();
}

#[test]
fn a_work_folder_that_a_killed_host_left_is_cleared() {
    let world = World::new(FULL);
    let job = world.layered("upper", "true");
    write(world.base.join("upper.work/work/incompat/volatile/dirty"), "");
    fs::set_permissions(world.base.join("upper.work/work"), fs::Permissions::from_mode(0o0)).unwrap();
    world.run(&job).passed();
}

#[test]
fn scratch_that_a_job_locked_or_nested_deeply_is_still_removed() {
    let program = "import os\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')\nos.mkdir('locked'); open('locked/file', 'w'); os.chmod('locked', 0)";
    for world in [FULL, REDUCED].map(World::new) {
        write(world.project.join("Cargo.toml"), "");
        let start = if world.setup == FULL { "" } else { "import os; os.chdir(os.environ['HOME'])\n" };
        world.run(&world.python(&format!("{start}{program}"))).passed();
        assert!(is_empty(&world.state));
    }
}

#[test]
fn one_upper_layer_serves_one_job_at_a_time() {
    let world = World::new(FULL);
    let (job, cancel) = (world.layered("upper", "echo started; exec sleep 300"), Cancel::new());
    let mut meanwhile = |_, _: &[u8]| {
        assert!(matches!(world.try_run(&world.layered("upper", "true")), Err(SandboxError::Busy(_))));
        cancel.cancel();
    };
    assert!(world.sandbox().run(&job, &mut meanwhile, &cancel).unwrap().cancelled);
    world.run(&world.layered("upper", "true")).passed();
}

#[test]
fn layers_inside_the_project_are_refused() {
    let world = World::new(FULL);
    world.prepare("mkdir upper work");
    let [upper, work] = ["upper", "work"].map(|name| world.project.join(name));
    let view =
        View::Overlay { root: world.project.clone(), lowers: Vec::new(), upper, work, hidden: Vec::new() };
    let error = world.try_run(&Job { view, ..world.job("true") }).unwrap_err();
    assert!(error.to_string().contains("inside the project"), "{error}");
}

#[test]
fn a_writable_path_in_the_project_is_real_unless_it_would_hide_the_candidate() {
    let world = World::new(FULL);
    world.prepare("mkdir reports src");
    let mut job = world.layered("upper", "touch reports/junit.xml");
    write(world.base.join("candidate/src/fix"), "");
    job.grants.write.push(world.project.join("reports"));
    world.run(&job).passed();
    assert!(world.project.join("reports/junit.xml").exists());
    job.grants.write.push(world.project.join("src"));
    assert!(world.try_run(&job).unwrap_err().to_string().contains("hide the change under test"));
}

#[test]
fn a_link_left_in_the_upper_layer_cannot_redirect_a_mount() {
    let world = World::new(FULL);
    world.prepare("mkdir reports");
    world.run(&world.layered("upper", "rmdir reports; ln -s $OUTSIDE reports")).passed();
    let mut job = world.layered("upper", "true");
    job.grants.write.push(world.project.join("reports"));
    let error = world.try_run(&job).unwrap_err().to_string();
    assert!(error.contains("reports"), "{error}");
}

#[test]
fn a_mount_that_fails_is_named_on_a_busy_machine_too() {
    let fail_often = || {
        let world = World::new(FULL);
        world.prepare("mkdir reports");
        world.run(&world.layered("upper", "rmdir reports")).passed();
        let mut job = world.layered("upper", "true");
        job.grants.write.push(world.project.join("reports"));
        for _ in 0..40 {
            let error = world.try_run(&job).unwrap_err().to_string();
            assert!(error.contains("reports"), "{error}");
        }
    };
    std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(fail_often))));
}

#[test]
fn moves_that_copy_cope_with_old_folders_and_tmpdir() {
    let world = World::new(FULL);
    world.prepare("mkdir old; touch old/file");
    assert_eq!(
        world.sh("mv old new; touch $TMPDIR/made; mv $TMPDIR/made new; ls new").passed(),
        "file\nmade\n"
    );
}

#[test]
fn git_works_in_a_clone_and_in_a_linked_worktree() {
    let mut world = World::new(FULL);
    world.prepare("git init -q; git -c user.name=a -c user.email=a@example.test commit -q --allow-empty -m first; git worktree add -q ../linked");
    let (git_folder, script) = (
        world.project.join(".git"),
        "touch new; git add new; git commit -qm second; git status -s; git log --format=%s",
    );
    let before = snapshot(&git_folder);
    assert_eq!(world.sh(script).passed(), "second\nfirst\n");
    world.project = world.base.join("linked");
    assert_eq!(
        world.run(&Job { git_dirs: vec![git_folder.clone()], ..world.job(script) }).passed(),
        "second\nfirst\n"
    );
    assert_eq!(snapshot(&git_folder), before);
}

#[test]
#[ignore = "needs root, for whom `every_test_passes_for_a_plain_user_too` runs it"]
fn child_root_can_work_in_another_users_tree() {
    assert!(is_root(), "only root can give files to another user");
    let world = World::new(FULL);
    write(world.project.join("theirs/file"), "");
    for name in ["", "theirs", "theirs/file"] {
        chown(world.project.join(name), Some(1234), Some(1234)).unwrap();
    }
    for setup in [FULL, REDUCED] {
        let other = World { project: world.project.clone(), ..World::new(setup) };
        other.sh("echo more >>theirs/file; touch theirs/new new").passed();
    }
}

#[test]
fn mounts_in_under_and_around_the_project() {
    if role().is_none() {
        return passes(this_test_again(&["unshare", "--user", "--map-root-user", "--mount"], "may mount"));
    }
    let unavailable = |world: &World, job: &Job| match world.try_run(job) {
        Err(SandboxError::Unavailable { level: Level::Full, reason }) => reason,
        other => panic!("{other:?}"),
    };
    let overlay_on = |folder: &str| {
        format!(
            "mkdir $OUTSIDE/l $OUTSIDE/u $OUTSIDE/w; \
             mount -t overlay -o userxattr,lowerdir=$OUTSIDE/l,upperdir=$OUTSIDE/u,workdir=$OUTSIDE/w overlay {folder}"
        )
    };

    for mount in ["mount -t tmpfs tmpfs ../project".into(), overlay_on("../project")] {
        let world = World::new(FULL);
        world.prepare(&mount);
        write(world.project.join("file"), "text");
        assert_eq!(world.sh("cat file; rm file").passed(), "text");
        world.prepare("cd ..; umount project");
    }

    let world = World::new(FULL);
    world.prepare("mkdir 'a volume'; mount -t tmpfs tmpfs 'a volume'; touch 'a volume/file'");
    assert!(unavailable(&world, &world.job("true")).contains("a volume is a mount inside the project"));
    let in_place = View::InPlace { root: world.project.clone(), hidden: Vec::new() };
    world.run(&Job { view: in_place, ..world.job("cat 'a volume/file'") }).passed();
    world.prepare("umount 'a volume'");

    let mut world = World::new(FULL);
    world.prepare(&overlay_on("../state"));
    world.sh("touch thrown-away").passed();
    world.base = world.state.clone();
    assert!(unavailable(&world, &world.layered("upper", "true")).contains("MENDGATE_STATE_DIR"));
    world.prepare("umount ../state");
}
