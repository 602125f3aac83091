//! `mendgate doctor`: what this machine gives, and how to get more.

use std::process::ExitCode;

use mendgate_engine::Fault;
use mendgate_sandbox::Sandbox;
use serde_json::json;

use super::Context;
use super::terminal::{self, BOLD, DIM, GREEN, RED, row};

/// Exits 1 only if no sandbox level works.
pub(super) fn run(context: &Context) -> Result<ExitCode, Fault> {
    let rules = super::rules::in_words(context)?;
    let state = crate::exec::state_dir(&context.dir)?;
    let checks = mendgate_sandbox::doctor(&state);
    let best = Sandbox::best(&state).ok();
    let level = best.as_ref().map_or_else(|| "none".to_owned(), |sandbox| sandbox.level().to_string());
    let unenforced = best.as_ref().map(Sandbox::unenforced).unwrap_or_default();
    let agents = crate::repair::installed_agents();
    if context.json {
        let checks: Vec<_> = checks.iter().map(|check| json!({"name": check.name, "ok": check.ok, "detail": check.detail, "advice": check.advice})).collect();
        terminal::json(
            &json!({"schema": 1, "sandbox": level, "unenforced": unenforced, "checks": checks, "rules": rules, "agents": agents}),
        );
    } else {
        let mut text = String::new();
        for check in &checks {
            let (style, word) = if check.ok { (GREEN, "ok") } else { (RED, "missing") };
            text.push_str(&row(style, word, &format!("{}: {}", check.name, check.detail)));
            text.extend(check.advice.iter().map(|advice| advice_row(advice)));
        }
        text.push_str(&format!(
            "\n{}",
            row(
                BOLD,
                "sandbox",
                if best.is_some() { &level } else { "none; only `--no-sandbox` works here" }
            )
        ));
        text.extend(unenforced.iter().map(|what| row(DIM, "unenforced", what)));
        text.extend(rules.is_empty().then(|| row(BOLD, "rules", "none")));
        text.extend(rules.iter().map(|words| row(BOLD, "rules", words)));
        let found: Vec<&str> = agents.iter().filter(|agent| agent.found).map(|agent| &*agent.name).collect();
        let found =
            if found.is_empty() { "no preset's program is on PATH".to_owned() } else { found.join(", ") };
        text.push_str(&row(
            BOLD,
            "agents",
            &format!("{found}; `--agent acp:COMMAND` takes any that speaks ACP"),
        ));
        let problems = agents.iter().filter_map(|agent| agent.problem.as_ref());
        text.extend(problems.map(|problem| row(RED, "bad preset", problem)));
        terminal::out(&text);
    }
    Ok(if best.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A command between backticks stays on one line, since it will be pasted.
fn advice_row(advice: &str) -> String {
    const UNBREAKABLE: &str = "\u{a0}";
    let keep_whole =
        |(index, part): (usize, &str)| part.replace(' ', if index % 2 == 1 { UNBREAKABLE } else { " " });
    let parts: Vec<String> = advice.split('`').enumerate().map(keep_whole).collect();
    row(DIM, "for more", &parts.join("`")).replace(UNBREAKABLE, " ")
}
