//! Writing a fix for good.

use mendgate_diff::{Change, Entry, Mode};
use mendgate_tree::{Applied, BaselineSource, Drift, Form, TreeError, apply, recover};

use crate::support::{Fixture, change, kill};

fn apply_to(fixture: &Fixture, change: &Change) -> Result<Applied, TreeError> {
    apply(&fixture.root, change, &fixture.options(Form::Layered))
}

#[test]
fn writes_exact_bytes_modes_and_links_with_fresh_times() {
    let fixture = Fixture::repository(&[
        ("crlf", "a\r\n"),
        ("run", "x"),
        ("old/only", ""),
        ("dir/in", ""),
        ("file", ""),
    ]);
    fixture
        .sh("chmod 600 crlf; chmod 640 run; touch -d '1 hour ago' crlf run; touch -d '1 minute ago' ../then");
    let project = fixture.open(BaselineSource::Disk, Form::Layered);
    let edits = [
        ("crlf", Some("b\r\n\0")),
        ("old/only", None),
        ("dir/in", None),
        ("dir", Some("")),
        ("file", None),
        ("file/in", Some("")),
    ];
    let mut fix = change(&project, &edits);
    fix.set("run", Some(Entry::file("x")), Some(Entry { mode: Mode::Executable, ..Entry::file("x") }));
    fix.set("new/link", None, Some(Entry { mode: Mode::Symlink, ..Entry::file("/abs") }));
    let index = fixture.sh("cksum .git/index");

    assert_eq!(project.apply(&fix).unwrap(), Applied::Now);
    assert_eq!(fixture.open(BaselineSource::Head, Form::Layered).working_change(), &fix);
    assert_eq!(
        fixture.sh("stat -c %a crlf run; find crlf run ! -newer ../then; ls -A | xargs"),
        "600\n750\n.git crlf dir file new run\n"
    );
    assert_eq!(apply_to(&fixture, &fix).unwrap(), Applied::Already);
    assert_eq!((fixture.sh("cksum .git/index"), fixture.state()), (index, vec![]));
}

#[test]
fn refuses_whole_if_the_tree_has_moved() {
    for (meanwhile, why) in [
        ("echo edit > b", "has changed since the run began: b;"),
        ("mkdir d; echo mine > d/new", "has changed since the run began: d/new;"),
        ("mkdir ../outside; ln -s ../outside d", "`d` is a file or a link"),
        ("mkdir -p d/new; touch d/new/mine", "holds `d/new/mine`"),
    ] {
        let fixture = Fixture::folder(&[("a.rs", "1"), ("b", "1")]);
        fixture.sh("touch -d '1 hour ago' b");
        let fix = change(
            &fixture.open(BaselineSource::Disk, Form::Layered),
            &[("a.rs", Some("2")), ("b", Some("2")), ("d/new", Some("2"))],
        );
        fixture.sh(meanwhile);
        let before = fixture.contents();
        let error = apply_to(&fixture, &fix).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
        fixture.assert_holds(&before);
        assert!(fixture.state().is_empty() && !fixture.top.join("outside/new").exists());
    }
}

#[test]
fn refuses_paths_that_leave_the_project() {
    let fixture = Fixture::repository(&[("a", "")]);
    for path in ["../x", ".git/hooks/x", &format!("{}/x", fixture.top.display())] {
        let mut fix = Change::default();
        fix.set(path, None, Some(Entry::file("")));
        assert!(apply_to(&fixture, &fix).unwrap_err().is_bad_input());
        assert!(!fixture.root.join(path).exists());
    }
}

const MANY: usize = 400;

#[test]
#[ignore = "started by another test"]
fn child_applies_and_reverts() {
    let fixture = Fixture::of_parent();
    let mut fix = Change::default();
    (0..MANY).for_each(|n| fix.set(format!("{n:03}.rs"), Some(Entry::file("old")), Some(Entry::file("new"))));
    println!("ready");
    for change in [&fix, &fix.reversed()].into_iter().cycle().take(2000) {
        apply_to(&fixture, change).unwrap();
    }
}

#[test]
fn a_kill_half_way_leaves_all_or_nothing() {
    let fixture = Fixture::folder(&[]);
    (0..MANY).for_each(|n| fixture.write(&format!("{n:03}.rs"), "old"));
    let is_torn = || fixture.read("000.rs") != fixture.read(&format!("{}.rs", MANY - 1));
    let caught_half_way = (0..30).any(|_| {
        let mut child = fixture.start_child(&[], "apply::child_applies_and_reverts");
        while !is_torn() && child.try_wait().unwrap().is_none() {}
        kill(child);
        let torn = is_torn();
        recover(&fixture.root, &fixture.options(Form::Layered)).unwrap();
        let mut contents: Vec<_> = fixture.contents().into_values().skip(1).collect();
        assert_eq!(contents.len(), MANY);
        contents.dedup();
        assert_eq!(contents.len(), 1);
        torn
    });
    assert!(caught_half_way);
}

#[test]
fn a_full_disk_leaves_the_project_as_it_was() {
    let fixture = Fixture::folder(&[]);
    let mount = "mount -t tmpfs -o size=256k small \"$FIXTURE/project\" && exec \"$@\"";
    let mut child =
        fixture.start_child(&["unshare", "-Urm", "sh", "-c", mount, "sh"], "apply::child_fills_the_disk");
    assert!(child.wait().unwrap().success());
}

#[test]
#[ignore = "started by another test"]
fn child_fills_the_disk() {
    let fixture = Fixture::of_parent();
    fixture.sh("echo 1 > a.rs; echo 1 > b.rs");
    let before = fixture.contents();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    let fix = change(
        &project,
        &[("a.rs", Some("2")), ("b.rs", None), ("new/large.rs", Some(&"x".repeat(1 << 20)))],
    );
    assert!(stage.checkout(&fix).unwrap_err().to_string().contains("No space left"));
    stage.close().unwrap();
    assert!(project.apply(&fix).unwrap_err().to_string().contains("No space left"));
    fixture.assert_holds(&before);
    assert_eq!(fixture.state(), [""; 0]);
    println!("ready");
}

#[test]
fn drift_names_the_files_that_differ_from_the_proven_tree() {
    let names = ["fixed", "trimmed", "edited", "deleted", "mode", "touched"];
    let fixture =
        Fixture::repository(&[&names.map(|name| (name, "1\n"))[..], &[(".gitignore", "*.log")]].concat());
    let project = fixture.open(BaselineSource::Disk, Form::Layered);
    let fix = change(&project, &[("fixed", Some("2\n"))]);
    let judged = change(&project, &[("fixed", Some("2\n")), ("trimmed", Some("2\n"))]);
    let identity = project.identity().unwrap();
    let drift = |manifest| {
        fixture.open(BaselineSource::Disk, Form::Layered).drift(&identity, manifest, &judged, &fix).unwrap()
    };
    let manifest = project.manifest().unwrap();

    for harmless in ["true", "echo 2 > fixed; touch touched x.log", "echo 2 > trimmed; git commit -qam both"]
    {
        fixture.sh(harmless);
        assert_eq!([drift(Some(manifest)), drift(None)], [Drift::None, Drift::None], "{harmless}");
    }
    fixture.sh("echo 3 > trimmed; echo 2 > edited; rm deleted; chmod +x mode; touch added");
    let moved = ["added", "deleted", "edited", "mode", "trimmed"].map(String::from);
    assert_eq!(drift(Some(manifest)), Drift::Files(moved.into()));
    // The manifest of another tree is not believed, even one that matches the disk.
    let other = fixture.open(BaselineSource::Disk, Form::Layered);
    assert_eq!([drift(None), drift(Some(other.manifest().unwrap()))], [Drift::Unnamed, Drift::Unnamed]);
}
