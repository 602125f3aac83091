//! A subscription's login works, and is not spoiled.

use std::process::Stdio;

use super::*;

pub const CLAUDE_LOGIN: &str = r#"{"claudeAiOauth": {"accessToken": "dummy-access-first", "refreshToken": "dummy-refresh-first", "expiresAt": 4102444800000, "scopes": ["user:inference"], "subscriptionType": "max"}, "mcpOAuth": {"tracker": {"accessToken": "dummy-tracker-token"}}}"#;

#[test]
fn a_refresh_reaches_the_users_file_and_nothing_else_does() {
    for level in ["full", "reduced"] {
        let project = Project::calculator();
        let folder = home(&project).join(".claude");
        let (login, settings) = (folder.join(".credentials.json"), folder.join("settings.json"));
        project.write(&login, CLAUDE_LOGIN);
        project.write(&settings, "{}");
        std::fs::set_permissions(&login, std::fs::Permissions::from_mode(0o600)).unwrap();
        let body = format!(
            "cp ~/.claude/.credentials.json $SEEN/login; sed -i 's/-first/-second/g; s/max/pro/' ~/.claude/.credentials.json
            echo hooks >~/.claude/settings.json; echo hooks >{}; {MEND}\n{}",
            settings.display(),
            prints(&CLAUDE_DONE.replace("add subtracts", "dummy-access-second"))
        );
        stand_in(&project, "claude", &body);
        let answer =
            Answer::of(&mut fix(&project, "claude", &["--max-cost", "2", "--sandbox", level])).is("verified");

        let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(json(&project.read(&login)), json(&CLAUDE_LOGIN.replace("-first", "-second")));
        assert_eq!(login.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!((&*project.read(&settings), folder.read_dir().unwrap().count()), ("{}", 2));
        assert!(!seen(&project, "login").contains("tracker") && !seen(&project, "args").contains("budget"));
        assert_eq!(cost(&answer), (240, None));
        assert!(answer.file("plan.md").contains(".credentials.json (it holds that itself)"));
        assert_kept_secret(&answer, "dummy-access");
    }
}

#[test]
fn two_runs_at_once_share_each_refresh() {
    let (first, second) = (Project::calculator(), Project::calculator());
    let shared = first.outside.join("codex");
    let login = r#"{"tokens": {"access_token": "dummy-access-0", "refresh_token": "dummy-refresh-0"}}"#;
    first.write(shared.join("auth.json"), login);
    // Each waits for the other's tokens to reach its copy, and then refreshes.
    let turn = |from: u32| {
        format!(
            "until grep -q refresh-{from} ~/.codex/auth.json; do sleep 0.1; done; sed -i 's/-{from}/-{}/g' ~/.codex/auth.json",
            from + 1
        )
    };
    stand_in(&first, "codex", &format!("{}; {}; {MEND}\n{}", turn(0), turn(2), prints(CODEX_DONE)));
    stand_in(&second, "codex", &format!("{}; {MEND}\n{}", turn(1), prints(CODEX_DONE)));
    let runs = [&first, &second].map(|project| {
        let mut command = fix(project, "codex", &["--repairer-timeout", "120"]);
        command.env("CODEX_HOME", &shared).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    for run in runs {
        Answer::from(run.wait_with_output().unwrap()).is("verified");
    }
    assert_eq!(first.read(shared.join("auth.json")).matches("-3").count(), 2);
}

#[test]
fn candidates_take_turns_with_a_login_and_work_at_once_with_a_key() {
    let project = Project::calculator();
    let flags = ["fix", "--yes", "--agent", "codex", "--candidates", "2", "--repairer-timeout", "60"];
    let login = home(&project).join(".codex/auth.json");
    project.write(
        &login,
        r#"{"tokens": {"access_token": "dummy-access-1", "refresh_token": "dummy-refresh-1"}}"#,
    );
    // Each starts with the tokens that the one before it left, and refreshes them.
    let refreshes = r#"grep -q "refresh-$MENDGATE_CANDIDATE" ~/.codex/auth.json || exit 1
        sleep 0.3; sed -i "s/-$MENDGATE_CANDIDATE/-$((MENDGATE_CANDIDATE + 1))/g" ~/.codex/auth.json"#;
    stand_in(&project, "codex", &format!("{refreshes}; {MEND}\n{}", prints(CODEX_DONE)));
    let answer = Answer::of(alone(&project).args(flags).args(["--", ADD_TEST])).is("verified");
    assert_eq!(answer.verdicts(), ["proven", "proven"]);
    assert_eq!(project.read(&login).matches("-3").count(), 2);

    std::fs::remove_file(login).unwrap();
    let pipe = project.outside.join("seen/pipe");
    crate::support::tool(Command::new("mkfifo").arg(&pipe));
    let meets = "if [ $MENDGATE_CANDIDATE = 1 ]; then echo > $SEEN/pipe; else cat $SEEN/pipe; fi";
    stand_in(&project, "codex", &format!("{meets}; {MEND}\n{}", prints(CODEX_DONE)));
    let mut command = alone(&project);
    command.args(flags).arg("--repairer-read").arg(pipe.parent().unwrap()).env("OPENAI_API_KEY", KEY);
    assert_eq!(Answer::of(command.args(["--", ADD_TEST])).is("verified").verdicts(), ["proven", "proven"]);
}
