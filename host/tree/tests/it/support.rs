//! A project to test on, and running commands in a view of it.
#![allow(clippy::unwrap_used, reason = "a helper's failure is the test's")]

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use mendgate_diff::{Change, Entry};
use mendgate_sandbox::{Cancel, Job, Level, Sandbox};
use mendgate_tree::{BaselineSource, Form, Options, Project, StageOptions, TreeStage, View, Written};

pub const FORMS: [Form; 3] = [Form::Layered, Form::Copied, Form::InPlace];
const GIT: [(&str, &str); 6] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "A"),
    ("GIT_AUTHOR_EMAIL", "a@example.invalid"),
    ("GIT_COMMITTER_NAME", "A"),
    ("GIT_COMMITTER_EMAIL", "a@example.invalid"),
];
pub const COMMIT: &str = "git init -q -b main; git add -A; git commit -qm commit";

pub struct Fixture {
    pub top: PathBuf,
    pub root: PathBuf,
    _dir: Option<tempfile::TempDir>,
}

impl Fixture {
    /// A folder with these files, and no repository.
    pub fn folder(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        let fixture = Self { root: top.join("project"), top, _dir: Some(dir) };
        fs::create_dir(&fixture.root).unwrap();
        files.iter().for_each(|(path, text)| fixture.write(path, text));
        fixture
    }

    pub fn repository(files: &[(&str, &str)]) -> Self {
        let fixture = Self::folder(files);
        fixture.sh(COMMIT);
        fixture
    }

    /// In a process started by [`Self::start_child`], its parent's fixture.
    pub fn of_parent() -> Self {
        let top = PathBuf::from(std::env::var_os("FIXTURE").expect("only another test starts this one"));
        Self { root: top.join("project"), top, _dir: None }
    }

    /// Runs the ignored test `name` as a process, after `wrapper`, until it prints `ready`.
    pub fn start_child(&self, wrapper: &[&str], name: &str) -> Child {
        let mut child = Command::new("env")
            .args(wrapper)
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", name, "--ignored", "--nocapture"])
            .env("FIXTURE", &self.top)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("ready")), "{name} ended early");
        child
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Runs a script that must succeed, as the user.
    pub fn sh(&self, script: &str) -> String {
        let (ok, output) = bare(&self.root, script);
        assert!(ok, "{script}: {output}");
        output
    }

    pub fn options(&self, form: Form) -> Options {
        Options { form, ..Options::new(self.top.join("state")) }
    }

    pub fn open(&self, baseline: BaselineSource, form: Form) -> Project {
        Project::open(&self.root, &baseline, &self.options(form)).unwrap()
    }

    pub fn stage(&self, baseline: BaselineSource, form: Form) -> (Project, TreeStage) {
        let project = self.open(baseline, form);
        let options = StageOptions { neighbours: vec![self.top.join("shared")], ..StageOptions::default() };
        let stage = TreeStage::new(&project, &options).unwrap();
        (project, stage)
    }

    /// What differs from `HEAD`, as [`summary`] gives it.
    pub fn uncommitted(&self) -> Vec<String> {
        summary(self.open(BaselineSource::Head, Form::Layered).working_change())
    }

    /// Runs a script in `view`: under a real overlay, or in place.
    pub fn run(&self, view: &View, script: &str) -> (bool, String) {
        let Some(layers) = view.layers.clone() else { return bare(&view.cwd, script) };
        let (lowers, upper, work) = (layers.lowers, layers.upper, layers.work);
        let overlay =
            mendgate_sandbox::View::Overlay { root: view.root.clone(), lowers, upper, work, hidden: vec![] };
        let state = self.top.join("jobs");
        fs::create_dir_all(self.top.join("shared")).unwrap();
        fs::create_dir_all(&state).unwrap();
        fs::set_permissions(&state, fs::Permissions::from_mode(0o700)).unwrap();
        let mut job = Job::new(["sh", "-ec", script], overlay, state);
        job.cwd = view.cwd.clone();
        job.merge_output = true;
        job.env = GIT.iter().map(|(name, value)| (name.into(), value.into())).collect();
        job.grants.write.push(self.top.join("shared"));
        let mut output = Vec::new();
        let finished =
            Sandbox::new(Level::Full).run(&job, &mut |_, bytes| output.extend(bytes), &Cancel::new());
        let finished = finished.expect("these tests need user namespaces and overlayfs");
        (finished.success(), String::from_utf8_lossy(&output).into_owned())
    }

    /// Runs a script that must succeed as a gate on `change`.
    #[track_caller]
    pub fn gate(&self, stage: &mut TreeStage, change: &Change, script: &str) -> (String, Written) {
        let view = stage.checkout(change).unwrap();
        let (ok, output) = self.run(&view, script);
        assert!(ok, "{script}: {output}");
        (output, stage.settle(view).unwrap())
    }

    /// Every path with its mode and content, `.git` included.
    pub fn contents(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(path) = pending.pop() {
            let metadata = path.symlink_metadata().unwrap();
            let bytes = if metadata.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                Vec::new()
            } else if metadata.is_symlink() {
                fs::read_link(&path).unwrap().as_os_str().as_bytes().to_vec()
            } else {
                fs::read(&path).unwrap()
            };
            found.insert(path, (metadata.mode(), bytes));
        }
        found
    }

    #[track_caller]
    pub fn assert_holds(&self, before: &BTreeMap<PathBuf, (u32, Vec<u8>)>) {
        let now = self.contents();
        let differing: Vec<_> =
            before.keys().chain(now.keys()).filter(|path| before.get(*path) != now.get(*path)).collect();
        assert!(differing.is_empty(), "{differing:#?}");
    }

    /// The names in the state folder, other than those of copies.
    pub fn state(&self) -> Vec<String> {
        self.all_state().into_iter().filter(|name| !name.starts_with("copy-")).collect()
    }

    pub fn all_state(&self) -> Vec<String> {
        let entries = fs::read_dir(self.top.join("state/tree")).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

pub fn bare(dir: &Path, script: &str) -> (bool, String) {
    let mut command = Command::new("sh");
    command.args(["-ec", &format!("exec 2>&1; {script}")]).current_dir(dir).envs(GIT);
    let output =
        command.env_remove("CARGO_TARGET_DIR").env_remove("PYTHONDONTWRITEBYTECODE").output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Gives each path this text, or with `None` deletes it.
pub fn change(project: &Project, files: &[(&str, Option<&str>)]) -> Change {
    let mut change = Change::default();
    for (path, text) in files {
        change.set(*path, project.read(path).unwrap(), text.map(Entry::file));
    }
    change
}

/// `A path`, `D path` or `M path` for each file.
pub fn summary(change: &Change) -> Vec<String> {
    let letter = |before: bool, after: bool| {
        if !before {
            'A'
        } else if after {
            'M'
        } else {
            'D'
        }
    };
    change
        .files()
        .map(|(path, file)| format!("{} {path}", letter(file.before.is_some(), file.after.is_some())))
        .collect()
}

pub fn text(entry: Option<Entry>) -> String {
    String::from_utf8(entry.unwrap().bytes.to_vec()).unwrap()
}

/// In a child: says that it is ready, and waits to be killed.
#[allow(clippy::print_stdout, reason = "the parent reads it")]
pub fn wait_for_kill() {
    println!("ready");
    std::io::stdin().read_line(&mut String::new()).unwrap();
    std::process::exit(1);
}

pub fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}
