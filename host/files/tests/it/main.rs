//! Paths through real links, pipes and sparse files.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use mendgate_files::{Boundary, Folder, read_trusted};

/// A project with every kind of link, beside a folder that it must not reach.
struct Scene {
    project: PathBuf,
    outside: PathBuf,
    _scratch: tempfile::TempDir,
}

/// Each leads from the project to the file `secret` outside it.
const WAYS_OUT: [&str; 6] = [
    "to-secret",
    "to-outside/secret",
    "absolute-out",
    "to-link",
    "missing/../to-secret",
    "to-outside/../outside/secret",
];
/// Each leads through a link to the project's `sub/file`.
const WAYS_IN: [&str; 4] = ["to-file", "to-sub/file", "absolute-in", "to-sub/../sub/file"];

impl Scene {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [project, outside] =
            ["project", "outside"].map(|name| scratch.path().canonicalize().unwrap().join(name));
        for (path, text) in [
            (project.join("sub/file"), "inside"),
            (project.join(".git/config"), "token"),
            (outside.join("secret"), "secret"),
        ] {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        for (link, target) in [
            ("to-file", "sub/file"),
            ("to-sub", "sub"),
            ("absolute-in", project.join("sub/file").to_str().unwrap()),
            ("to-secret", "../outside/secret"),
            ("to-outside", "../outside"),
            ("absolute-out", outside.join("secret").to_str().unwrap()),
            ("to-link", "to-secret"),
            ("to-nothing", "../outside/new"),
            ("to-git", ".git/config"),
            ("circle", "circle"),
        ] {
            symlink(target, project.join(link)).unwrap();
        }
        assert!(
            Command::new("mkfifo")
                .arg(project.join("pipe"))
                .arg(outside.join("pipe"))
                .status()
                .unwrap()
                .success()
        );
        Self { project, outside, _scratch: scratch }
    }

    fn boundary(&self) -> Boundary {
        Boundary::new(&self.project, &self.project)
    }

    #[track_caller]
    fn is_untouched(&self) {
        assert_eq!(fs::read_to_string(self.outside.join("secret")).unwrap(), "secret");
        assert_eq!(fs::read_to_string(self.project.join("sub/file")).unwrap(), "inside");
        assert_eq!(fs::read_dir(&self.outside).unwrap().count(), 2);
    }
}

#[track_caller]
fn fails<T: std::fmt::Debug>(result: io::Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "no `{cause}` in: {error}");
}

#[test]
fn a_link_is_read_through_only_if_it_stays_among_the_projects_files() {
    let scene = Scene::new();
    let boundary = scene.boundary().granting([&scene.outside]);
    for way in WAYS_IN {
        assert_eq!(boundary.read(way, 6).unwrap(), b"inside", "{way}");
        assert_eq!(boundary.read_given(way.as_ref(), 6).unwrap(), b"inside", "{way}");
    }
    for way in WAYS_OUT.into_iter().chain(["to-git"]) {
        fails(boundary.read(way, 100), "is a link");
        fails(boundary.read_given(way.as_ref(), 100), "is a link");
        fails(boundary.read_given(&scene.project.join(way), 100), "is a link");
    }
    fails(boundary.folder_given("to-outside".as_ref()), "is a link");
    fails(boundary.read("circle", 100), "circle");
}

#[test]
fn the_project_names_a_file_outside_only_with_a_grant() {
    let scene = Scene::new();
    let absolute = scene.outside.join("secret");
    for path in [Path::new("../outside/secret"), &absolute] {
        fails(scene.boundary().read(path, 100), "--read");
        fails(scene.boundary().granting([scene.outside.join("sec")]).read(path, 100), "--read");
        fails(scene.boundary().granting(["to-outside"]).read(path, 100), "--read");
        assert_eq!(scene.boundary().granting(["../outside"]).read(path, 100).unwrap(), b"secret");
        assert_eq!(scene.boundary().giving([path]).read(path, 100).unwrap(), b"secret");
    }
    // The answer does not tell whether the file is there.
    fails(scene.boundary().read("../outside/missing", 100), "--read");
    fails(scene.boundary().read(".git/config", 100), "--read");
    let from_below = Boundary::new(&scene.project, &scene.project.join("sub"));
    assert_eq!(from_below.read("../to-file", 100).unwrap(), b"inside");
}

#[test]
fn nothing_is_written_through_a_link_in_the_project() {
    let scene = Scene::new();
    let (boundary, folder) = (scene.boundary(), Folder::open(&scene.project).unwrap());
    for way in WAYS_OUT.into_iter().chain(WAYS_IN).chain(["to-nothing", "to-outside/new/file"]) {
        for appends in [false, true] {
            fails(boundary.create_given(way.as_ref(), appends), "is a link");
        }
        fails(boundary.make_folder_given(way.as_ref()), "is a link");
        assert!(folder.write(way, "x").is_err() && folder.append(way).is_err(), "{way}");
        assert!(folder.create_new(way).is_err() && folder.file(way).is_err(), "{way}");
    }
    fails(folder.replace("to-outside/secret", "x"), "is a link");
    fails(folder.remove_file("to-outside/secret"), "is a link");
    fails(folder.write("../outside/secret", "x"), "leads out");
    fails(folder.write(scene.outside.join("secret"), "x"), "leads out");
    folder.replace("to-secret", "own").unwrap();
    assert_eq!(folder.read("to-secret", 3).unwrap(), b"own");
    scene.is_untouched();
}

#[test]
fn a_persons_own_link_is_followed_unless_commands_could_write_its_folder() {
    let scene = Scene::new();
    let own = scene.outside.join("own");
    symlink("secret", &own).unwrap();
    fails(scene.boundary().distrusting([&scene.outside]).create_given(&own, true), "is a link");
    scene.boundary().create_given(&own, true).unwrap().write_all(b"!").unwrap();
    assert_eq!(read_trusted(&own, 100).unwrap(), b"secret!");

    // A link of the person's that leads into the project does not vouch for the links there.
    symlink(&scene.project, scene.outside.join("checkout")).unwrap();
    fails(scene.boundary().create_given(&scene.outside.join("checkout/to-secret"), false), "is a link");
}

#[test]
fn a_pipe_is_opened_only_if_a_person_gave_it_outside_the_project() {
    let scene = Scene::new();
    let boundary = scene.boundary().granting([&scene.outside]);
    fails(boundary.read("pipe", 100), "not a regular file");
    fails(boundary.read("../outside/pipe", 100), "not a regular file");
    fails(boundary.read_given("pipe".as_ref(), 100), "not a regular file");
    fails(boundary.create_given("pipe".as_ref(), false), "not a regular file");
    fails(boundary.read("sub", 100), "not a regular file");
    fails(read_trusted(&scene.outside.join("pipe"), 100), "not a regular file");
    assert!(boundary.folder_given("pipe".as_ref()).is_err());

    for boundary in [boundary, Boundary::new("/".as_ref(), "/".as_ref())] {
        let (reader, writer) = io::pipe().unwrap();
        let path = |descriptor| PathBuf::from(format!("/dev/fd/{descriptor}"));
        boundary.create_given(&path(writer.as_raw_fd()), false).unwrap().write_all(b"piped").unwrap();
        let mut read = [0; 5];
        boundary.open_given(&path(reader.as_raw_fd())).unwrap().read_exact(&mut read).unwrap();
        assert_eq!(&read, b"piped");
    }
}

#[test]
fn a_file_or_stream_over_the_limit_is_refused() {
    let scene = Scene::new();
    fs::File::create(scene.project.join("sparse")).unwrap().set_len(1 << 36).unwrap();
    fails(scene.boundary().read("sparse", 1 << 30), "larger than 1024 MiB");
    fails(scene.boundary().read("sub/file", 5), "larger than 5 bytes");
    fails(scene.boundary().read_given("/dev/zero".as_ref(), 1 << 20), "larger than 1 MiB");
}

#[test]
fn many_writers_replace_one_file_in_a_new_folder() {
    let scene = Scene::new();
    let folder = &Folder::open(&scene.project).unwrap();
    std::thread::scope(|scope| {
        for byte in 0..8 {
            scope.spawn(move || (0..20).for_each(|_| folder.replace("a/b/file", [byte; 4096]).unwrap()));
        }
    });
    let bytes = folder.read("a/b/file", 4096).unwrap();
    assert_eq!(bytes, [bytes[0]; 4096]);
    assert_eq!(folder.folder("a/b").unwrap().names().unwrap().collect::<Vec<_>>(), ["file"]);
}
