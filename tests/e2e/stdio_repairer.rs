//! `--repairer-stdio`, spoken by hand. The clients' tests cover it as they use it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{ADD_TEST, CALC, Project};

struct Session(Child, BufReader<ChildStdout>);

impl Session {
    fn start(project: &Project, command: &[&str], target: &[&str]) -> Self {
        let mut program = project.command();
        program.args(command).args(["--events", "--repairer-stdio"]).args(target).env("SHOP_TOKEN", SECRET);
        let mut child =
            program.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap());
        Self(child, lines)
    }

    fn fix(project: &Project, flags: &[&str]) -> Self {
        let mut session = Self::start(project, &[&["fix", "--yes"], flags].concat(), &["--", ADD_TEST]);
        assert_eq!(session.next("repair")["request"]["target"], ADD_TEST);
        session
    }

    #[track_caller]
    fn next(&mut self, kind: &str) -> Value {
        let mut events =
            (&mut self.1).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let event = events.find(|event| event["event"] == kind || event["event"] == "result").unwrap();
        assert_eq!(event["event"], kind, "{event}");
        event
    }

    fn send(&mut self, line: impl ToString) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{}", line.to_string()).unwrap();
    }

    fn read(&mut self, path: &str) -> Value {
        self.send(json!({"call": "read", "attempt": 1, "id": path, "path": path}));
        let answer = self.next("answer");
        assert_eq!(answer["id"], path);
        answer
    }

    fn result(mut self) -> Value {
        let result = self.next("result");
        self.0.wait().unwrap();
        result
    }
}

const SECRET: &str = "s3cr3t-of-the-shop-0451";

fn mended() -> String {
    CALC.replace("a - b", "a + b")
}

#[test]
fn a_file_goes_out_and_back_with_its_secret_its_line_ends_and_its_mode() {
    let source = format!("\u{feff}# {SECRET} ##[error]\n{CALC}").replace('\n', "\r\n");
    let project = Project::calculator();
    project.write("calc.py", &source);
    crate::support::tool(std::process::Command::new("chmod").arg("+x").arg(project.dir.join("calc.py")));
    project.commit();
    let mut session = Session::fix(&project, &["--env", "SHOP_TOKEN", "--apply"]);
    assert_eq!(session.read("calc.py")["value"], source);
    let files = json!({"calc.py": source.replace("a - b", "a + b")});
    session.send(json!({"call": "try", "attempt": 1, "id": 1, "files": files}));
    assert_eq!(session.next("answer")["value"]["passed"], true);
    let (reply, cost) = (json!({"root_cause": "a sign"}), json!({"tokens": 7, "usd": 0.5}));
    session.send(json!({"call": "propose", "attempt": 1, "files": files, "reply": reply, "cost": cost}));
    let result = session.result();
    assert_eq!(
        [&result["status"], &result["root_cause"], &result["cost"]],
        [&json!("verified"), &json!("a sign"), &cost]
    );
    assert_eq!(project.read("calc.py"), files["calc.py"]);
    assert_eq!(project.git(&["diff", "--summary"]), "");
}

#[test]
fn only_the_projects_own_text_files_are_read() {
    let project = Project::calculator();
    project.write(".gitignore", "__pycache__/\n.env\n");
    project.write(".env", "KEY=hidden\n");
    project.write("logo.bin", [0xff, 0xfe, 0xfd]);
    project.write("../outside/key", "hidden");
    std::os::unix::fs::symlink("../outside", project.dir.join("link")).unwrap();
    project.commit();
    let mut session = Session::fix(&project, &[]);
    for path in
        [".env", "../outside/key", "/etc/hostname", ".git/config", "link", "link/key", "logo.bin", "absent"]
    {
        let answer = session.read(path);
        assert!(answer["value"].is_null() && !answer.to_string().contains("hidden"), "{answer}");
    }
    session.send(json!({"call": "try", "attempt": 1, "id": 1, "files": {"calc.py/inner.py": ""}}));
    assert_eq!(session.next("answer")["error"], "`calc.py` would be both a file and a folder");
    session.send(json!({"call": "fail", "attempt": 1, "message": "no model"}));
    assert_eq!(session.result()["status"], "error");
}

#[test]
fn a_bad_line_or_a_closed_input_spends_no_attempt_and_the_run_goes_on_only_with_its_repairer() {
    let project = Project::calculator();
    let mut session = Session::fix(&project, &[]);
    session.send("{\"call\": \"dance\"");
    let result = session.result();
    assert!(result["findings"][0]["message"].as_str().unwrap().contains("a line is not a call"), "{result}");

    let mut session = Session::start(&project, &["resume"], &[]);
    session.0.stdin.take();
    assert!(
        session.result()["findings"][0]["message"].as_str().unwrap().contains("standard input was closed")
    );
    project.run(&["resume"]).is("error").finds("missing-part", "its host's own repairer");

    let mut session = Session::start(&project, &["resume"], &[]);
    assert_eq!(session.next("repair")["request"]["iteration"], 1);
    let proposal = json!({"call": "propose", "attempt": 1, "files": {"calc.py": mended()}});
    session.send(format!("\u{feff}{proposal}\r"));
    assert_eq!(session.result()["status"], "verified");
}

#[test]
fn an_answer_that_comes_after_its_time_is_not_taken_for_the_next_attempt() {
    let project = Project::calculator();
    let mut session = Session::fix(&project, &["--repairer-timeout", "3"]);
    assert_eq!(session.next("repair_ended")["attempt"], 1);
    session.send(json!({"call": "fail", "attempt": 1, "message": "late"}));
    session.send(json!({"call": "propose", "attempt": 2, "files": {"calc.py": mended()}}));
    let result = session.result();
    assert_eq!([&result["status"], &result["iterations"]], [&json!("verified"), &json!(2)]);
}

#[test]
fn flags_that_need_standard_input_or_another_repairer_are_refused() {
    let project = Project::calculator();
    project.run(&["fix", "--repairer-stdio"]).is("invalid").finds("bad-flags", "--events");
    for flags in [["--issue", "-"], ["--agent", "claude"]] {
        let result = Session::start(&project, &["fix"], &flags).result();
        assert_eq!(result["findings"][0]["code"], "bad-flags", "{result}");
    }
}
