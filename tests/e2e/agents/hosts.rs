//! `--repairer-host`. The hosts are names for `endpoint.py`, in a network namespace that has only loopback.

use super::real::beside_endpoint;
use super::*;

/// Mends the calculator only if the listed host answers through the proxy, and nothing else answers.
const REPAIRER: &str = r#"python3 - <<'END' || exit
import socket, urllib.request
for url in ["https://pages.example/", "http://pages.example:8471/"]:
    assert urllib.request.urlopen(url).read() == b"a page"
for url in ["https://other.example/", "https://pages.example:8472/"]:
    try:
        urllib.request.urlopen(url)
        raise SystemExit(f"reached {url}")
    except OSError as error:
        assert "403" in str(error), error
assert socket.socket().connect_ex(("127.0.0.2", 443)) != 0, "it went round the proxy"
END
"#;

#[test]
fn a_command_reaches_its_hosts_alone_and_a_refusal_names_the_flag_that_resumes_it() {
    for level in ["--sandbox=full", "--sandbox=reduced"] {
        let project = Project::calculator();
        project.write("loop.yaml", "repairer: {grants: {hosts: ['pages.example:8471', '127.0.0.2:8471']}}\n");
        project.commit();
        let run = |args: &[&str]| beside_endpoint(&project, "mend", alone(&project).args(args)).0;
        let repairer = format!("--repairer={REPAIRER}{MEND}");
        let gate = "--gate=! env | grep -i _proxy=";
        let host = "--repairer-host=Pages.example";
        let refused = run(&["fix", "--yes", "--strict", level, &repairer, gate, host, "--", ADD_TEST]);
        let refused =
            refused.is("error").finds("repairer-setup", "`--repairer-host 127.0.0.2:443` would allow it");
        assert!(refused.file("plan.md").contains("and pages.example in place of the host's network"));

        let answer = run(&["resume", level, "--repairer-host", "127.0.0.2:443"]).is("verified");
        assert!(answer.file("events.jsonl").contains("`--repairer-host other.example:443` would allow it"));
    }
}

#[test]
fn a_list_that_cannot_hold_is_refused_before_anything_runs() {
    let project = Project::calculator();
    let run = |flags: &[&str]| {
        Answer::of(&mut fix(&project, "claude", &[&["--repairer-host=a.example"], flags].concat()))
    };
    for (flags, code, words) in [
        (&["--repairer-host", "https://b.example"][..], "bad-contract", "no scheme"),
        (&["--repairer-network", "host"], "bad-contract", "keep one"),
        (&["--no-sandbox"], "bad-grant", "there is no sandbox"),
        (&["--grant-ceiling", "{hosts: 'a.example:443'}"], "grant-ceiling", "host a.example"),
        (&["--endpoint", "http://127.0.0.1:1"], "bad-endpoint", "`--repairer-host 127.0.0.1:1`"),
    ] {
        run(flags).is("invalid").finds(code, words);
    }
    project.write("loop.yaml", "grants: {hosts: a.example}\n");
    run(&[]).is("invalid").finds("bad-contract", "only the repairer");
}

#[test]
fn the_callers_choice_of_a_network_replaces_the_projects() {
    for (grants, flag, words) in [
        ("{network: true}", "--repairer-host=a.example", "with a.example in place of"),
        ("{hosts: a.example}", "--repairer-network=private", "without the host's network"),
        ("{}", "--repeats=1", "`--repairer-host NAME` would be safer"),
    ] {
        let project = Project::calculator();
        project.write("loop.yaml", format!("repairer: {{command: 'true', grants: {grants}}}\n"));
        let answer = Answer::of(alone(&project).args(["fix", flag, "--", ADD_TEST])).is("awaiting_approval");
        assert!(answer.file("plan.md").contains(words), "{}", answer.file("plan.md"));
    }
}
