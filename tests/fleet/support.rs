//! A fleet of real processes on loopback, and repositories for it to mend.

#[path = "../e2e/support/tool.rs"]
mod tool;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub use self::tool::{text, tool};

pub const BINARY: &str = env!("CARGO_BIN_EXE_mendgate-fleet");
pub const TESTS: &str = "python3 -m unittest";
pub const CALC: &str = "def add(a, b):\n    return a - b\n";
pub const CALC_TESTS: &str = "import unittest\nfrom calc import add\n\n\nclass Calc(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n";
pub const MEND: &str = "sed -i 's/a - b/a + b/' calc.py";

const S3_LOGIN: &str = "made-up";
/// Only a fleet that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// A process that ends with its test, however that ends.
pub struct Process(pub Child);

impl Process {
    /// Its output goes to the end of `log`.
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let log = std::fs::File::options().create(true).append(true).open(log).unwrap();
        let started = command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Self(started.unwrap_or_else(|error| {
            panic!("cannot run {command:?}: {error}; `tests/run` installs the tools")
        }))
    }

    pub fn signal(&self, name: &str) {
        tool(Command::new("kill").args(["-s", name, &self.0.id().to_string()]));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub fn git(dir: impl AsRef<Path>, args: &[&str]) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    tool(Command::new("git").current_dir(dir).args(identity).args(args)).trim().to_owned()
}

/// A port below those that the kernel hands out, so that it stays free while its server restarts.
pub fn free_port() -> u16 {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let is_free = |port: &u16| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok() && GIVEN.lock().unwrap().insert(*port)
    };
    (first..32_000).find(is_free).unwrap()
}

#[track_caller]
pub fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub struct Fleet {
    pub port: u16,
    pub server: Option<Process>,
    s3: Option<(Process, u16)>,
    scratch: TempDir,
}

impl Fleet {
    /// With nothing running yet.
    pub fn stopped() -> Self {
        let scratch = tempfile::Builder::new().prefix("fleet-test-").tempdir().unwrap();
        std::fs::create_dir(scratch.path().join("store")).unwrap();
        Self { port: free_port(), server: None, s3: None, scratch }
    }

    /// A server, and a folder as the store.
    pub fn start() -> Self {
        let mut fleet = Self::stopped();
        fleet.start_server();
        fleet
    }

    /// Goes on from the database of an earlier one.
    pub fn start_server(&mut self) {
        let mut server = self.temporal(&["server", "start-dev", "--headless", "--ip", "127.0.0.1"]);
        server.args(["--port", &self.port.to_string(), "--db-filename"]).arg(self.path("temporal.db"));
        server.args(["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]);
        self.server = Some(Process::start(&mut server, &self.path("temporal.log")));
        self.wait_for_server();
    }

    pub fn wait_for_server(&self) {
        until("Temporal", || self.output(&["list"]).status.success().then_some(()));
    }

    /// Makes SeaweedFS the store. It would listen on every interface unless told not to.
    pub fn with_s3(mut self) -> Self {
        let [port, master, master_grpc] = [(); 3].map(|()| free_port());
        let identity = serde_json::json!({"identities": [{
            "name": "test", "credentials": [{"accessKey": S3_LOGIN, "secretKey": S3_LOGIN}], "actions": ["Admin"],
        }]});
        let mut weed = Command::new("weed");
        weed.current_dir(self.scratch.path())
            .arg("server")
            .arg(format!("-dir={}", self.path("store").display()));
        weed.args([
            "-s3",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
        ]);
        weed.args([
            "-s3.port.iceberg=0",
            "-volume.max=20",
            "-master.volumeSizeLimitMB=256",
            &format!("-s3.port={port}"),
        ]);
        weed.args(
            ["volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"]
                .map(|flag| format!("-{flag}={}", free_port())),
        );
        weed.args(["filer", "s3"].map(|part| format!("-{part}.localSocket={}", self.path(part).display())));
        weed.args([format!("-master.port={master}"), format!("-master.port.grpc={master_grpc}")]);
        weed.arg(format!("-s3.config={}", self.write("s3.json", identity.to_string())));
        self.s3 = Some((Process::start(&mut weed, &self.path("weed.log")), port));
        let mut make_bucket = Command::new("weed");
        make_bucket
            .current_dir(self.scratch.path())
            .args(["shell", &format!("-master=127.0.0.1:{master}.{master_grpc}")]);
        until("SeaweedFS", || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok());
        tool(
            make_bucket
                .stdin(std::fs::File::open(self.write("bucket", "s3.bucket.create -name runs\n")).unwrap()),
        );
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    /// Empty if it is not there.
    pub fn read(&self, name: &str) -> String {
        text(&std::fs::read(self.path(name)).unwrap_or_default())
    }

    /// Commits `files` to the repository `name`, which is made if need be. Gives its path.
    pub fn commit(&self, name: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, text)| drop(self.write(&format!("repositories/{name}/{path}"), text)));
        let dir = self.path(&format!("repositories/{name}"));
        [&["init", "-q", "-b", "main"][..], &["add", "-A"], &["commit", "-q", "-m", "commit"]]
            .iter()
            .for_each(|args| drop(git(&dir, args)));
        dir.display().to_string()
    }

    /// Code that subtracts where it should add.
    pub fn calculator(&self, name: &str, contract: &str) -> String {
        self.commit(name, &[("calc.py", CALC), ("test_calc.py", CALC_TESTS), ("loop.yaml", contract)])
    }

    /// A tenant of all the repositories here. Its repairer is `script`, and each attempt first adds a line to `paid/calls`.
    pub fn tenant(&self, script: &str) -> Value {
        let paid = self.path("paid");
        std::fs::create_dir_all(&paid).unwrap();
        let grants = serde_json::json!({"write": [paid], "env": ["API_KEY"]});
        let rules = serde_json::json!({"grants": {"read": [self.path("flags")]}, "repairer_grants": grants});
        let command = format!("git rev-parse HEAD >>{}/calls; {script}", paid.display());
        serde_json::json!({
            "repositories": [self.path("repositories/")],
            "rules": self.write("rules.yaml", rules.to_string()),
            "settings": {"repairer": {"command": command, "grants": grants}, "proof": {"repeats": 2}},
        })
    }

    /// How many attempts the repairers of all tenants have begun.
    pub fn paid(&self) -> usize {
        self.read("paid/calls").lines().count()
    }

    /// Temporal's own command line.
    pub fn temporal(&self, args: &[&str]) -> Command {
        self.with_only_this_fleet(Command::new("temporal"), args)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.with_only_this_fleet(Command::new(BINARY), args)
    }

    /// No setting of the user's may lead a test to their server, bucket or collector.
    fn with_only_this_fleet(&self, mut command: Command, args: &[&str]) -> Command {
        let is_theirs = |name: &str| {
            ["TEMPORAL_", "AWS_", "OTEL_", "MENDGATE_FLEET_"].iter().any(|start| name.starts_with(start))
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_theirs(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.args(args).stdin(Stdio::null()).env("TEMPORAL_ADDRESS", format!("127.0.0.1:{}", self.port));
        command
            .env("TEMPORAL_CONFIG_FILE", self.path("temporal.toml"))
            .env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
        command
            .env("MENDGATE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("policies"))
            .env("NO_PROXY", "127.0.0.1");
        if let Some((_, port)) = &self.s3 {
            command.env("AWS_ENDPOINT", format!("http://127.0.0.1:{port}"));
            command.envs([
                ("AWS_ALLOW_HTTP", "true"),
                ("AWS_ACCESS_KEY_ID", S3_LOGIN),
                ("AWS_SECRET_ACCESS_KEY", S3_LOGIN),
            ]);
        }
        command
    }

    /// The command of a worker whose file holds `config`.
    pub fn worker(&self, config: &Value, runs: usize) -> Command {
        let store = if self.s3.is_some() {
            "s3://runs/night".to_owned()
        } else {
            self.path("store").display().to_string()
        };
        let config = self.write("fleet.yaml", config.to_string());
        let mut worker =
            self.command(&["worker", "--config", &config, "--store", &store, "--runs", &runs.to_string()]);
        worker.arg("--work-dir").arg(self.path("work"));
        worker
    }

    pub fn launch(&self, worker: &mut Command) -> Process {
        Process::start(worker, &self.path("workers.log"))
    }

    pub fn output(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// Runs the program with `--json`, and checks its exit code.
    #[track_caller]
    pub fn json(&self, exit_code: i32, args: &[&str]) -> Value {
        let output = self.output(&[&["--json"], args].concat());
        assert_eq!(
            output.status.code(),
            Some(exit_code),
            "{args:?}\n{}{}",
            text(&output.stdout),
            text(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// What the program says as it refuses bad input.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        let output = self.output(args);
        assert_eq!(
            output.status.code(),
            Some(2),
            "{args:?}\n{}{}",
            text(&output.stdout),
            text(&output.stderr)
        );
        text(&output.stderr)
    }

    /// The repair `id` once it has this status.
    #[track_caller]
    pub fn when(&self, id: &str, status: &str) -> Value {
        until(&format!("{id} to be {status}"), || {
            Some(self.json(0, &["show", id])).filter(|shown| shown["status"] == status)
        })
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.read("workers.log");
            let tail = &log[log.floor_char_boundary(log.len().saturating_sub(6000))..];
            #[allow(clippy::print_stderr, reason = "the test harness shows it with the failure")]
            {
                eprintln!("the end of the workers' log:\n{tail}");
            }
        }
    }
}
