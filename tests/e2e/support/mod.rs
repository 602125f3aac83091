//! Projects to run the binary on, and what it answered.

mod tool;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub use self::tool::{text, tool};

pub const BINARY: &str = env!("CARGO_BIN_EXE_mendgate");

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// Where downloads and builds are kept from one test run to the next.
pub fn cache(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// The lines of an `events.jsonl` that was edited, with each one's digest made again.
pub fn with_new_digests(events: &str) -> String {
    let (mut chain, mut log) = (String::new(), String::new());
    for line in events.lines() {
        let body = line.rsplit_once(r#","chain":"#).unwrap().0;
        chain = mendgate::engine::digest(format!("{chain}{body}").as_bytes());
        log += &format!("{body},\"chain\":\"{chain}\"}}\n");
    }
    log
}

/// A project in a folder of its own. `outside` is beside it, for what must not be in it.
pub struct Project {
    pub dir: PathBuf,
    pub outside: PathBuf,
    _scratch: TempDir,
}

impl Project {
    /// A folder that is no repository.
    pub fn plain(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::Builder::new().prefix("mendgate-e2e-").tempdir().unwrap();
        let [dir, outside] =
            ["project", "outside"].map(|name| scratch.path().canonicalize().unwrap().join(name));
        [&dir, &outside].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        let project = Self { dir, outside, _scratch: scratch };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A repository with `files` committed.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::plain(files).committed()
    }

    /// A repository with a copy of the folder `source` committed.
    pub fn copy_of(source: impl AsRef<Path>) -> Self {
        let project = Self::plain(&[]);
        tool(Command::new("cp").arg("-R").arg(source.as_ref().join(".")).arg(&project.dir));
        project.committed()
    }

    /// Python code that subtracts where it should add, with one test that fails and one that passes.
    pub fn calculator() -> Self {
        Self::new(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS), (".gitignore", "__pycache__/\n")])
    }

    pub fn committed(self) -> Self {
        self.git(&["init", "-q", "-b", "main"]);
        self.commit();
        self
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "commit"]);
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity =
            ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"];
        tool(Command::new("git").current_dir(&self.dir).args(identity).args(args))
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.dir.join(path);
        text(&std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let before = self.read(path);
        assert!(before.contains(old), "{path} has no `{old}`");
        self.write(path, before.replacen(old, new, 1));
    }

    /// Writes a shell script outside the project, and gives the command that runs it.
    pub fn script(&self, name: &str, body: &str) -> String {
        self.write(self.outside.join(name), format!("set -e\n{body}\n"));
        format!("sh {}", self.outside.join(name).display())
    }

    /// A digest of every file's name, mode and bytes, git's own included and `.mendgate` left out.
    pub fn snapshot(&self) -> String {
        let list = "find . -name .mendgate -prune -o ! -type d -printf '%p %m %l\\n' -type f -exec sha256sum {} + | LC_ALL=C sort";
        tool(Command::new("sh").args(["-c", list]).current_dir(&self.dir))
    }

    /// The binary, to be run in the project.
    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .env("MENDGATE_CACHE_DIR", cache("policies"))
            .env_remove("GITHUB_BASE_REF")
            .env_remove("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
            .env("NO_COLOR", "1");
        command
    }

    /// Runs the binary as a person would.
    pub fn output<T: AsRef<OsStr>>(&self, args: &[T]) -> Output {
        self.command().args(args).output().unwrap()
    }

    /// Runs the binary with `--json`.
    pub fn run<T: AsRef<OsStr>>(&self, args: &[T]) -> Answer {
        Answer::of(self.command().arg("--json").args(args))
    }
}

pub const CALC: &str = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n";
pub const CALC_TESTS: &str = "\
import unittest

from calc import add, double


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_double(self):
        self.assertEqual(double(4), 8)
";
/// The calculator's failing test. unittest starts in a tenth of pytest's time.
pub const ADD_TEST: &str = "python3 -m unittest test_calc.Calc.test_add";
/// A repairer's line that mends the calculator.
pub const MEND: &str = "sed -i 's/a - b/a + b/' calc.py";

/// What the binary printed with `--json`.
pub struct Answer {
    pub json: Value,
    pub code: i32,
    pub stderr: String,
}

impl Answer {
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap())
    }

    /// Checks the status, and that the exit code and the flags agree with it.
    #[track_caller]
    pub fn is(self, status: &str) -> Self {
        assert_eq!(self.json["status"], status, "{self:?}");
        let code = match status {
            "verified" | "passed" | "started" => 0,
            "rejected" | "exhausted" | "stalled" => 1,
            "invalid" => 2,
            "handoff" | "awaiting_approval" => 3,
            "not_reproduced" => 4,
            _ => 5,
        };
        assert_eq!(self.code, code, "{self:?}");
        assert_eq!(self.json["checks_passed"], matches!(status, "verified" | "passed"));
        assert_eq!(self.json["escalate"], !matches!(status, "verified" | "passed" | "started" | "rejected"));
        self
    }

    /// Checks that a finding has this code and holds this text.
    #[track_caller]
    pub fn finds(self, code: &str, text: &str) -> Self {
        let matches =
            |finding: &Value| finding["code"] == code && finding["message"].as_str().unwrap().contains(text);
        assert!(
            self.json["findings"].as_array().unwrap().iter().any(matches),
            "no `{code}` finding with `{text}`: {self:?}"
        );
        self
    }

    pub fn run_dir(&self) -> PathBuf {
        self.json["run_dir"].as_str().unwrap_or_else(|| panic!("no run folder: {self:?}")).into()
    }

    /// A file of the run's folder.
    #[track_caller]
    pub fn file(&self, name: &str) -> String {
        text(
            &std::fs::read(self.run_dir().join(name))
                .unwrap_or_else(|error| panic!("{name}: {error}: {self:?}")),
        )
    }

    pub fn events(&self) -> Vec<Value> {
        self.file("events.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each attempt's verdict, in order.
    pub fn verdicts(&self) -> Vec<String> {
        self.events()
            .iter()
            .filter_map(|event| Some(event["judgement"]["verdict"].as_str()?.to_owned()))
            .collect()
    }
}

impl From<Output> for Answer {
    fn from(output: Output) -> Self {
        let stderr = text(&output.stderr);
        let json = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}\n{stderr}", text(&output.stdout)));
        Self { json, code: output.status.code().unwrap_or(-1), stderr }
    }
}

impl std::fmt::Debug for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {}\n{:#}\n{}", self.code, self.json, self.stderr)
    }
}
