//! `mendgate init`: a first loop.yaml, or the settings that bring mendgate to an agent.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use mendgate_engine::{Fault, codes};
use mendgate_files::{Boundary, Folder};
use serde_json::json;

use super::args::Init;
use super::{Context, terminal};

/// What only a person should do, and the files that steer a run, as Claude Code's permission rules.
const DENIED: [&str; 12] = [
    "Bash(mendgate approve:*)",
    "Bash(mendgate reject:*)",
    "Bash(mendgate resume:*)",
    "Bash(mendgate clean:*)",
    "Bash(*mendgate* approve*)",
    "Bash(*mendgate* reject*)",
    "Bash(*mendgate* resume*)",
    "Bash(*mendgate* --allow*)",
    "Bash(*mendgate* --no-sandbox*)",
    "Edit(**/loop.yaml)",
    "Edit(**/.mendgate/**)",
    "Edit(.claude/settings*.json)",
];

/// A file, a text that it must hold, and the static gate that this suggests.
const CHECKERS: [(&str, &str, &str); 8] = [
    ("Cargo.toml", "", "cargo clippy --all-targets -- -D warnings"),
    ("pyproject.toml", "[tool.ruff", "ruff check ."),
    ("ruff.toml", "", "ruff check ."),
    ("pyproject.toml", "[tool.mypy", "mypy ."),
    ("mypy.ini", "", "mypy ."),
    ("tsconfig.json", "", "npx tsc --noEmit"),
    ("package.json", "\"eslint\"", "npx eslint ."),
    ("go.mod", "", "go vet ./..."),
];

pub(super) fn run(flags: &Init, context: &Context) -> Result<ExitCode, Fault> {
    let rules: Vec<String> =
        context.rules_files.iter().map(|path| format!("--rules={}", path.display())).collect();
    let rules = rules.iter().map(String::as_str);
    if flags.hook {
        let command = shlex::try_join(["mendgate", "hook"].into_iter().chain(rules))
            .map_err(|error| Fault::new(codes::INIT, error))?;
        let hook = json!({"type": "command", "command": command, "timeout": 3600});
        terminal::err("Merge this into .claude/settings.json:\n");
        terminal::raw(&format!(
            "{:#}\n",
            json!({"hooks": {"Stop": [{"hooks": [hook]}]}, "permissions": {"deny": DENIED}})
        ));
    } else if flags.mcp {
        let args: Vec<&str> = ["mcp", "--yes"].into_iter().chain(rules).collect();
        terminal::err(
            "Merge this into .mcp.json. `mendgate init --hook` prints the rules that deny an agent `approve`.\n",
        );
        terminal::raw(&format!(
            "{:#}\n",
            json!({"mcpServers": {"mendgate": {"command": "mendgate", "args": args}}})
        ));
    } else {
        let path = write_contract(&context.dir, &contract(context.boundary()))?;
        match context.json {
            true => terminal::json(&json!({"schema": 1, "path": path})),
            false => {
                terminal::out("Wrote loop.yaml. Read it, commit it, and run `mendgate fix -- COMMAND`.\n")
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn write_contract(dir: &Path, text: &str) -> Result<std::path::PathBuf, Fault> {
    let path = dir.join("loop.yaml");
    let written = Folder::open(dir).and_then(|dir| dir.create_new("loop.yaml")?.write_all(text.as_bytes()));
    match written {
        Ok(()) => Ok(path),
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Err(Fault::invalid(
            codes::EXISTS,
            format!("{} exists already, and was left as it is; edit it, or delete it first", path.display()),
        )),
        Err(error) => Err(Fault::new(codes::INIT, format!("cannot write {}: {error}", path.display()))),
    }
}

fn contract(project: &Boundary) -> String {
    let read = |name: &str| Some(mendgate_diff::decode_text(&project.read(name, 1 << 20).ok()?).to_string());
    let list = |folder: &str| {
        let names = project.folder_given(Path::new(folder)).and_then(|folder| folder.names());
        names.into_iter().flatten().filter_map(|name| name.into_string().ok()).collect()
    };
    let suite = match mendgate_results::detect_suites(&[], &read, &list).first() {
        Some(command) => format!("suite: {}", json!(command)),
        None => "# None was detected.\n# suite: make test".to_owned(),
    };
    let mut checkers: Vec<&str> = CHECKERS
        .iter()
        .filter(|(file, mark, _)| read(file).is_some_and(|text| text.contains(mark)))
        .map(|found| found.2)
        .collect();
    checkers.dedup();
    let gates = match checkers.as_slice() {
        [] => "# quality_gates:\n#   - {run: make lint, tier: static}\n".to_owned(),
        found => found.iter().fold("quality_gates:\n".to_owned(), |text, command| {
            format!("{text}  - {{run: {}, tier: static}}\n", json!(command))
        }),
    };
    format!(
        "# Settings for mendgate; flags override them. `mendgate schema contract` lists every key.
version: 1

# The whole test run. What passes here must still pass after a fix.
{suite}

# More commands that must not get worse. Static ones run first.
{gates}
# What a fix may not touch. This file, policies and CI configuration never may.
# protected_scope: [vendor/, \"*.lock\"]

budget:
  max_iterations: 3

# Gates see the project, its toolchains and a private loopback. A person approves more.
# grants: {{env: [DATABASE_URL], ports: [5432]}}
"
    )
}
