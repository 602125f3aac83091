//! Policies from registries: Debian's docker-registry with oras, and a mock for what that does not do. Every server
//! is on loopback, and every command has a home and a Docker config of its test's own.

mod mock;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mendgate::engine::{PolicySpec, digest};
use mendgate::{Host, Request, Source};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::mock::Mock;
use crate::support::{Answer, Project, cache, repository, text, tool};

const TARGET: &str = "grep -q 2 app";
const PASSWORD: &str = "made-up-for-this-test";

/// A default policy's component. `release` goes into a custom section, and so changes only the digest.
pub fn component(role: &str, release: u8) -> Vec<u8> {
    let mut bytes = std::fs::read(repository(&format!("policies/built/{role}.wasm"))).unwrap();
    bytes.extend((release > 1).then_some([0, 3, 1, b'v', b'0' + release]).into_iter().flatten());
    bytes
}

/// A project whose uncommitted change makes the target pass.
pub fn mended(contract: &str) -> Project {
    let project = Project::new(&[("app", "1\n"), ("loop.yaml", contract)]);
    project.write("app", "2\n");
    project
}

/// Policies under which a change to `app` raises `trigger`.
pub fn guarding(source: &str, trigger: &str) -> String {
    format!("policies: {{handoff: {{use: '{source}', settings: {{paths: {{{trigger}: app}}}}}}}}\n")
}

/// A home folder with an empty cache of downloads, and no login.
struct User(TempDir);

impl User {
    fn new() -> Self {
        let user = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(user.path("cache")).unwrap();
        set_mode(&user.path("cache"), 0o700);
        // Borrowing the other tests' compiled code saves seconds.
        let defaults = ["classifier", "budget", "handoff"].map(|role| digest(&component(role, 1)));
        for entry in std::fs::read_dir(cache("policies")).into_iter().flatten().flatten() {
            if defaults.iter().any(|digest| entry.file_name().to_string_lossy().starts_with(digest)) {
                drop(std::fs::copy(entry.path(), user.path("cache").join(entry.file_name())));
            }
        }
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self.path(name).display().to_string()
    }

    fn own<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command.env("HOME", self.0.path()).env("DOCKER_CONFIG", self.path("docker")).env("PATH", path);
        command.env("MENDGATE_CACHE_DIR", self.path("cache"))
    }

    fn run(&self, project: &Project, args: &[&str]) -> Answer {
        let answer = Answer::of(self.own(&mut project.command()).arg("--json").args(args));
        assert!(!format!("{answer:?}").contains(PASSWORD), "{answer:?}");
        answer
    }

    fn verify(&self, project: &Project, flags: &[&str]) -> Answer {
        self.run(project, &[&["verify", "--repeats=1"], flags, &["--", TARGET]].concat())
    }

    fn oras(&self, args: &[&str]) -> String {
        let mut oras = Command::new("oras");
        tool(self.own(&mut oras).current_dir(self.0.path()).args(args).arg("--plain-http"))
    }

    /// Keeps the login in a credential helper, which leaves the file `asked`.
    fn use_helper(&self, user: &str) {
        let answer = json!({"Username": user, "Secret": PASSWORD});
        let script = format!("#!/bin/sh\ncat > \"$HOME/asked\"\necho '{answer}'\n");
        set_mode(self.write("bin/docker-credential-test", script).as_ref(), 0o755);
        self.write("docker/config.json", r#"{"credsStore": "test"}"#);
    }

    fn downloads(&self) -> Vec<PathBuf> {
        let all = std::fs::read_dir(self.path("cache")).unwrap().map(|entry| entry.unwrap().path());
        all.filter(|path| path.extension().is_some_and(|kind| kind == "download")).collect()
    }
}

pub fn set_mode(path: &Path, mode: u32) {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
}

/// docker-registry, which `user` is logged in to.
struct Registry {
    server: Child,
    host: String,
}

impl Registry {
    fn start(user: &User) -> Self {
        let bcrypt = "print crypt($ARGV[0], '$2b$04$abcdefghijklmnopqrstuu')";
        let passwords = format!("me:{}\n", tool(Command::new("perl").args(["-e", bcrypt, PASSWORD])));
        let settings = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": user.path("storage")}},
            "http": {"addr": "127.0.0.1:0"},
            "auth": {"htpasswd": {"realm": "test", "path": user.write("htpasswd", passwords)}},
        });
        let mut command = Command::new("docker-registry");
        command.args(["serve", &user.write("registry.yml", settings.to_string())]).stdout(Stdio::null());
        let server = command.stderr(std::fs::File::create(user.path("registry.log")).unwrap()).spawn();
        let mut registry = Self { server: server.expect("`tests/run` installs it"), host: String::new() };
        let began = Instant::now();
        while registry.host.is_empty() {
            std::thread::sleep(Duration::from_millis(20));
            let log = text(&std::fs::read(user.path("registry.log")).unwrap());
            assert!(began.elapsed() < Duration::from_secs(60), "{log}");
            let said = log.split_once("listening on ").and_then(|(_, rest)| rest.split_once('"'));
            registry.host = said.map(|(host, _)| host.to_owned()).unwrap_or_default();
        }
        // With an entry in it, oras does not look for the machine's keychain.
        user.write("docker/config.json", r#"{"auths": {"unused.example": {}}}"#);
        user.oras(&["login", &registry.host, "--username=me", "--password", PASSWORD]);
        registry
    }

    /// Publishes as the manual says, and gives the reference.
    fn publish(&self, user: &User, role: &str, release: u8) -> String {
        let policy = component(role, release);
        let layers = [format!("sha256:{}", digest(&policy))];
        let config = json!({
            "created": "2026-01-01T00:00:00Z", "architecture": "wasm", "os": "wasip2", "layerDigests": layers,
        });
        user.write("policy.wasm", policy);
        user.write("config.json", config.to_string());
        let tagged = format!("{}/acme/{role}:v{release}", self.host);
        let config = "--config=config.json:application/vnd.wasm.config.v0+json";
        user.oras(&["push", &tagged, config, "policy.wasm:application/wasm"]);
        format!("oci://{tagged}@{}", user.oras(&["resolve", &tagged]).trim())
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        drop(self.server.kill());
        drop(self.server.wait());
    }
}

#[test]
fn one_rules_file_upgrades_two_repositories_offline_and_strands_no_handoff() {
    let user = User::new();
    let registry = Registry::start(&user);
    let [first, second] = [1, 2].map(|release| registry.publish(&user, "handoff", release));
    let impose = |reference: &str, trigger: &str| {
        let rules = format!("grants: none\nproof: {{repeats: 2}}\n{}", guarding(reference, trigger));
        format!("--rules={}", user.write("rules.yaml", rules))
    };
    let (shop, bank) = (mended(""), mended(""));
    let rules = impose(&first, "billing");
    user.verify(&shop, &[&rules]).is("handoff").finds("billing", "");

    // The policy's author tries the next release on the stored run, by the settings of the last.
    let inspected = user.run(&shop, &["policy", "inspect", &second]).json;
    assert_eq!(inspected["digest"], digest(&component("handoff", 2)));
    let replayed = user.run(&shop, &["policy", "replay", &second]).json;
    assert_eq!(replayed["changed"], 0, "{replayed}");
    assert!(replayed["decisions"].as_array().unwrap().iter().all(|one| one["recorded"]["policy"] == *first));
    shop.write("cases/a.json", r#"{"input": {"step": "plan"}, "expect": []}"#);
    assert_eq!(user.run(&shop, &["policy", "test", &second]).json["passed"], 1);
    std::fs::remove_dir_all(shop.dir.join("cases")).unwrap();

    drop(registry);
    user.verify(&bank, &[&rules]).is("handoff").finds("billing", "");
    impose(&second, "billing");
    user.run(&shop, &["approve", &rules]).is("verified");
    assert_eq!(user.run(&shop, &["audit", "result"]).code, 0);
    // The policy that the run kept is no way round one that asks for more, or that is out of reach.
    impose(&format!("{}{}", &second[..second.len() - 64], "0".repeat(64)), "billing");
    user.run(&bank, &["approve", &rules]).is("error").finds("registry", "check the network");
    impose(&second, "audit");
    user.run(&bank, &["approve", &rules]).is("handoff").finds("audit", "");
    user.run(&bank, &["approve", &rules]).is("verified");
}

#[test]
fn the_login_is_dockers_and_only_a_whole_private_cache_stands_in_for_it() {
    let (user, project) = (User::new(), mended(""));
    let registry = Registry::start(&user);
    let reference = registry.publish(&user, "budget", 1);
    let inspect = |reference: &str| user.run(&project, &["policy", "inspect", reference]);
    let log_out = || user.write("docker/config.json", "{}");
    let by_file = format!("{}{}", &reference[..reference.len() - 64], digest(b"the file's"));
    inspect(&by_file).is("invalid").finds("policy", "the manifest's and not the file's");
    inspect(reference.split('@').next().unwrap()).is("invalid").finds("policy", "`oras resolve 127.0.0.1:");

    log_out();
    inspect(&reference).is("invalid").finds("policy", "has no login for 127.0.0.1:");
    user.use_helper("somebody-else");
    inspect(&reference).is("invalid").finds("policy", "it refused your login");
    user.use_helper("me");
    assert_eq!(inspect(&reference).json["role"], "budget");
    assert_eq!(project.read(user.path("asked")), registry.host);

    log_out();
    assert_eq!((user.downloads().len(), inspect(&reference).code), (2, 0));
    set_mode(&user.path("cache"), 0o777);
    inspect(&reference).is("invalid").finds("policy", "401");
    set_mode(&user.path("cache"), 0o700);
    for file in user.downloads() {
        set_mode(&file, 0o666);
        inspect(&reference).is("invalid").finds("policy", "401");
        set_mode(&file, 0o600);
        std::fs::write(&file, [std::fs::read(&file).unwrap(), b" ".to_vec()].concat()).unwrap();
        inspect(&reference).is("invalid").finds("policy", "401");
        user.use_helper("me");
        assert_eq!(inspect(&reference).code, 0);
        log_out();
    }
}

#[test]
fn a_projects_registry_is_not_asked_before_approval_nor_above_the_ceiling() {
    let (user, mock) = (User::new(), Mock::with_tokens(component("handoff", 1)));
    user.use_helper("me");
    let project = mended(&guarding(&mock.reference, "billing"));
    let allowed = format!("--grant-ceiling={{hosts: '{}'}}", mock.host);
    user.verify(&project, &["--yes", "--grant-ceiling=none"])
        .is("invalid")
        .finds("grant-ceiling", &mock.host);
    let waiting = user.verify(&project, &[&allowed]).is("awaiting_approval");
    assert!(waiting.file("plan.md").contains("fetched once this plan is approved"));
    user.run(&project, &["resume"]).is("awaiting_approval");
    user.run(&project, &["approve", "--grant-ceiling=none"]).is("invalid").finds("grant-ceiling", "");
    project.write(waiting.run_dir().join("plan.md"), "a plan that names no registry");
    user.run(&project, &["approve"]).is("invalid").finds("damaged-run", "plan.md");
    assert!(mock.requests().is_empty() && !user.path("asked").exists());

    let asked = user.run(&project, &["approve"]).is("handoff").finds("billing", "");
    let fetched = digest(&component("handoff", 1));
    assert!(asked.file("plan.md").contains(&fetched[..12]));
    // Having it in the cache is no grant.
    user.verify(&mended(&guarding(&mock.reference, "billing")), &[]).is("awaiting_approval");

    // The record says that the plan was approved, but it could say anything.
    let (requests, copy) = (mock.requests().len(), asked.run_dir().join("blobs").join(&fetched));
    user.downloads().iter().for_each(|file| std::fs::remove_file(file).unwrap());
    project.write(&copy, "damaged");
    user.run(&project, &["approve"]).is("invalid").finds("policy-changed", "policy inspect");
    project.write(&copy, component("handoff", 1));
    user.run(&project, &["approve", "--grant-ceiling=none"]).is("invalid").finds("grant-ceiling", "");
    user.run(&project, &["approve"]).is("verified");
    assert_eq!((mock.requests().len(), user.run(&project, &["audit", "result"]).code), (requests, 0));
}

#[test]
fn classify_asks_a_projects_registry_only_when_told_to() {
    let (user, mock) = (User::new(), Mock::open(component("classifier", 1)));
    let project = mended(&format!("policies: {{classifier: '{}'}}", mock.reference));
    let log = user.write("log", "ModuleNotFoundError: No module named 'yaml'\n");
    user.run(&project, &["classify", &log]).is("invalid").finds("registry", "--yes");
    let no_grants = format!("--rules={}", user.write("rules.yaml", "grants: none"));
    user.run(&project, &["classify", "--yes", &no_grants, &log]).is("invalid").finds("grant-ceiling", "");
    assert!(mock.requests().is_empty());
    for flags in [&["--yes"][..], &["--classifier", &mock.reference]] {
        user.downloads().iter().for_each(|file| std::fs::remove_file(file).unwrap());
        let answer = user.run(&project, &[&["classify", &log], flags].concat());
        assert!(answer.code == 0 && answer.json.to_string().contains("yaml"), "{answer:?}");
    }
}

#[test]
fn a_login_goes_to_the_token_service_and_a_token_to_the_registry_alone() {
    for (name, sent) in [("me", "authorization: Basic bWU6"), ("<token>", "grant_type=refresh_token")] {
        let (user, mock) = (User::new(), Mock::with_tokens(component("budget", 1)));
        user.use_helper(name);
        assert_eq!(user.run(&mended(""), &["policy", "inspect", &mock.reference]).json["role"], "budget");
        let requests = mock.requests();
        let to = |path: &str| requests.iter().rfind(|request| request.contains(path)).unwrap();
        assert!(to("/token").contains(sent) && to("/token").contains("acme%2Fpolicy%3Apull"), "{requests:?}");
        assert!(to("/blobs/").contains("Bearer granted") && !to("/store").contains("authorization"));
    }
}

#[test]
fn what_a_registry_sends_is_held_to_its_digest_and_size() {
    let (user, project) = (User::new(), mended(""));
    let policy = component("budget", 1);
    let mut changed = policy.clone();
    changed[100] ^= 1;
    for (path, sent, said) in [
        ("/manifests/", b"{}".to_vec(), "the manifest that was sent has sha256"),
        ("/manifests/", vec![b' '; 5 << 20], "has more than 4194304 bytes"),
        ("/blobs/", changed, "the blob that was sent has sha256"),
        ("/blobs/", component("budget", 2), "the blob that was sent has more than"),
    ] {
        let mock = Mock::sending(policy.clone(), path, sent);
        user.verify(&project, &["--budget", &mock.reference]).is("invalid").finds("registry", said);
        assert!(user.downloads().is_empty());
    }
}

/// This registry asks for no login, so none is read from this process's environment.
#[tokio::test]
async fn a_library_host_fetches_from_within_a_runtime() {
    let (user, project) = (User::new(), mended(""));
    let mocks = ["budget", "handoff"].map(|role| Mock::open(component(role, 1)));
    let mut rules = crate::library::rules();
    rules.cache_dir = Some(user.path("cache"));
    rules.policies.budget.push(PolicySpec::new(&mocks[0].reference));
    let mut spec = PolicySpec::new(&mocks[1].reference);
    spec.settings = Some(json!({"paths": {"billing": "app"}}));
    let mut request = Request::verify(&project.dir, TARGET, Source::WorkingTree);
    request.settings.proof.repeats = Some(1);
    request.settings.policies.handoff = vec![spec, PolicySpec::new("project")];
    let result = Host::with_rules(rules).unwrap().run(request).await;
    assert_eq!(result.triggers, ["billing"], "{:?}", result.findings);
    let events = project.read(result.run_dir.unwrap().join("events.jsonl"));
    let mut events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(events.any(|event| event["policy"]["name"] == *mocks[0].reference));
}
