//! A throwaway project, and a run of a real command in it under a probe.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mendgate_diff::ChangedCode;
use mendgate_results::{Kind, Outcome, Output, Probe, Report, Request, Sight, TestResult, Watch};
use tempfile::TempDir;

pub struct Project {
    folder: TempDir,
    env: BTreeMap<String, String>,
    watched: Vec<ChangedCode>,
}

#[derive(Debug)]
pub struct Ran {
    pub report: Report,
    pub output: Output,
    pub exit_code: Option<i32>,
    pub sights: Vec<(String, Sight)>,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("the crate is two folders down")
        .to_owned()
}

pub fn words(command: &str) -> Vec<String> {
    if command.contains(['&', '|', ';']) {
        ["sh", "-c", command].map(str::to_owned).into()
    } else {
        shlex::split(command).expect("the command's quotes are closed")
    }
}

impl Project {
    /// Each file starts with a line `--- PATH`.
    pub fn new(files: &str) -> Self {
        let tools = repository().join(".tools");
        let first = ["bin", "venv/bin", "node/node_modules/.bin"]
            .map(|folder| tools.join(folder).display().to_string());
        let kept = ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "LD_LIBRARY_PATH", "PYENV_ROOT"];
        let mut env: BTreeMap<_, _> =
            std::env::vars().filter(|(name, _)| kept.contains(&name.as_str())).collect();
        let path = format!("{}:{}", first.join(":"), std::env::var("PATH").expect("PATH is set"));
        let fixed = [
            ("PATH", path.as_str()),
            ("CI", "true"),
            ("LANG", "C.UTF-8"),
            ("npm_config_update_notifier", "false"),
        ];
        env.extend(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let project = Self {
            folder: tempfile::Builder::new().prefix("project").tempdir().expect("a folder"),
            env,
            watched: Vec::new(),
        };
        project.write(files);
        project
    }

    pub fn with_node_modules(self) -> Self {
        let modules = repository().join(".tools/node/node_modules");
        std::os::unix::fs::symlink(modules, self.path().join("node_modules")).expect("a link");
        self
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn watching(self, watched: Vec<ChangedCode>) -> Self {
        Self { watched, ..self }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, files: &str) {
        for file in format!("\n{files}").split("\n--- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap_or((file, ""));
            let path = self.path().join(name);
            fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
            fs::write(path, format!("{text}\n")).expect("a file");
        }
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path().join(name)).ok()
    }

    pub fn run(&self, command: &str) -> Ran {
        self.probe(command, &[], None)
    }

    pub fn run_only(&self, command: &str, only: &[&TestResult]) -> Ran {
        self.probe(command, &only.iter().copied().cloned().collect::<Vec<_>>(), None)
    }

    /// Kills the command, as a timeout would, once it has made this file.
    pub fn run_until(&self, command: &str, file: &str) -> Ran {
        self.probe(command, &[], Some(&self.path().join(file)))
    }

    /// What the command prints with no probe.
    pub fn log(&self, command: &str) -> Vec<u8> {
        let mut log = Vec::new();
        self.execute(&words(command), &[], None, |bytes| log.extend_from_slice(bytes));
        log
    }

    fn probe(&self, command: &str, only: &[TestResult], kill_at: Option<&Path>) -> Ran {
        let scratch = tempfile::tempdir().expect("a folder");
        let (env, read) = (|name: &str| self.env.get(name).cloned(), |name: &str| self.read(name));
        let request = Request {
            argv: &words(command),
            cwd: self.path(),
            scratch: scratch.path(),
            env: &env,
            read: &read,
            only,
        };
        let mut probe = Probe::prepare(&request).expect("the probe is prepared");
        let watch =
            Watch::prepare(scratch.path(), self.path(), &self.watched).expect("the watchers are added");
        let (argv, added) = (probe.argv().to_vec(), probe.env().to_vec());
        let before = self.files();
        let exit_code = self.execute(&argv, &added, kill_at, |bytes| probe.feed(bytes));
        let written = self.files().into_iter().filter(|file| !before.contains(file));
        let written: Vec<_> = written.map(|(name, _)| (name.clone(), self.path().join(name))).collect();
        let (report, output) = probe.finish(exit_code, &written);
        assert_ne!(exit_code, Some(127), "a tool is missing; run .ci/tools/runners.sh\n{}", output.text);
        let sights = watch.finish().into_iter().map(|(path, sight)| (path.to_owned(), sight)).collect();
        Ran { report, output, exit_code, sights }
    }

    /// Each file's path, and when it was last written.
    fn files(&self) -> BTreeSet<(String, String)> {
        let listed =
            Command::new("find").arg(self.path()).args(["-type", "f", "-printf", "%P\\t%C@\\n"]).output();
        let listed = String::from_utf8_lossy(&listed.expect("find runs").stdout).into_owned();
        listed.lines().filter_map(|line| line.split_once('\t')).map(|(a, b)| (a.into(), b.into())).collect()
    }

    fn execute(
        &self,
        argv: &[String],
        added: &[(String, String)],
        kill_at: Option<&Path>,
        mut feed: impl FnMut(&[u8]),
    ) -> Option<i32> {
        let (mut reader, writer) = io::pipe().expect("a pipe");
        let mut child = Command::new(&argv[0])
            .args(&argv[1..])
            .env_clear()
            .envs(&self.env)
            .envs(added.iter().cloned())
            .current_dir(self.path())
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(writer.try_clone().expect("a pipe"))
            .stderr(writer)
            .spawn()
            .unwrap_or_else(|error| panic!("{} is missing; run .ci/tools/runners.sh: {error}", argv[0]));
        if let Some(file) = kill_at {
            while !file.exists() && child.try_wait().expect("a status").is_none() {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            Command::new("sh").args(["-c", &format!("kill -9 -{}", child.id())]).status().expect("kill runs");
        }
        let mut buffer = [0; 8192];
        while let count @ 1.. = reader.read(&mut buffer).expect("the output") {
            feed(&buffer[..count]);
        }
        child.wait().expect("a status").code()
    }
}

/// A report as text: its runners and whether it is complete, then a line a result.
pub fn describe(report: &Report) -> String {
    let mut text =
        format!("{}: {}", report.runners.join(", "), if report.complete { "complete" } else { "incomplete" });
    for test in &report.tests {
        let word = match (test.kind, test.outcome) {
            (Kind::Build, _) => "build",
            (Kind::Diagnostic, _) => "error",
            (_, Outcome::Passed) => "pass",
            (_, Outcome::Failed) => "FAIL",
            (_, Outcome::Skipped) => "skip",
        };
        text += &format!("\n{word} {}", test.id);
    }
    text
}

pub fn unindent(text: &str) -> String {
    text.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

impl Ran {
    #[track_caller]
    pub fn shows(&self, expected: &str) -> &Self {
        let (actual, expected) = (describe(&self.report), unindent(expected));
        assert!(
            actual == expected,
            "expected:\n{expected}\n\nactual:\n{actual}\n\noutput:\n{}",
            self.output.text
        );
        self
    }

    #[track_caller]
    pub fn test(&self, id: &str) -> &TestResult {
        let found = self.report.tests.iter().find(|test| test.id == id);
        found.unwrap_or_else(|| panic!("no {id} in\n{}\n{}", describe(&self.report), self.output.text))
    }

    /// Checks a result's name, place and a part of its message.
    #[track_caller]
    pub fn explains(&self, id: &str, name: &str, place: &str, message: &str) -> &Self {
        let test = self.test(id);
        let line = test.line.map(|line| format!(":{line}")).unwrap_or_default();
        assert_eq!(
            (test.name.as_str(), format!("{}{line}", test.file.as_deref().unwrap_or_default()).as_str()),
            (name, place)
        );
        assert!(test.message.contains(message), "{test:?}");
        self
    }

    #[track_caller]
    pub fn is_incomplete(&self) -> &Self {
        assert!(
            !self.report.runners.is_empty() && !self.report.complete,
            "{}\n{}",
            describe(&self.report),
            self.output.text
        );
        self
    }
}
