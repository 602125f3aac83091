//! Puts the reporters into the scratch folder, and names them in the command's environment.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use crate::command::{Step, shell_text};
use crate::paths::{file_name, join};
use crate::tool::Tool;
use crate::{Request, TestResult};

macro_rules! reporters {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../reporters/", $name)))),*] };
}

const REPORTERS: [(&str, &str); 18] = reporters![
    "sitecustomize.py",
    "mendgate_channel.py",
    "mendgate_pytest.py",
    "mendgate_unittest.py",
    "mendgate_wrappers.py",
    "preload.cjs",
    "channel.cjs",
    "node-test.cjs",
    "jest.cjs",
    "vitest.cjs",
    "mocha.cjs",
    "checkers.cjs",
    "scripts.cjs",
    "cargo.sh",
    "cargo-runner.sh",
    "go-exec.sh",
    "python.sh",
    "hide.sh"
];

/// Settings under which a task runner runs every task, and replays none from its cache.
const RUN_EVERYTHING: [(&str, &str); 3] =
    [("TURBO_FORCE", "true"), ("NX_SKIP_NX_CACHE", "true"), ("NX_DAEMON", "false")];

/// The command and the variables to run it with.
pub(crate) struct Launch {
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// `only` is empty for a run of everything.
pub(crate) fn install(
    request: &Request<'_>,
    steps: &[Step],
    only: &[TestResult],
    scripts_set_pythonpath: bool,
) -> io::Result<Launch> {
    let scratch = quotable(request.scratch)?;
    let write = |name: &str, text: &str| fs::write(request.scratch.join(name), text);
    for (name, text) in REPORTERS {
        write(name, text)?;
    }

    let mut argv = request.argv.to_vec();
    let mut additions = BTreeMap::from([
        ("PYTHONPATH".to_owned(), scratch.to_owned()),
        ("NODE_OPTIONS".to_owned(), format!("--require={scratch}/preload.cjs")),
        ("GOFLAGS".to_owned(), format!("-count=1 '-exec=sh {scratch}/go-exec.sh'")),
    ]);
    // Programs that PATH finds first, each with the script that starts the real one.
    let mut stand_ins = BTreeMap::new();
    let runs = |tool| steps.iter().any(|step| step.tool == tool);
    let has_manifest = || (request.read)("Cargo.toml").is_some();
    if argv.first().is_some_and(|program| program == "cargo") {
        argv.splice(..1, ["sh".to_owned(), format!("{scratch}/cargo.sh")]);
    } else if runs(Some(Tool::Cargo)) || runs(Some(Tool::Nextest)) || (runs(None) && has_manifest()) {
        stand_ins.insert("cargo", format!("{scratch}/cargo.sh"));
    }
    if scripts_set_pythonpath {
        let runs_python = |step: &&Step| matches!(step.tool, Some(Tool::Pytest | Tool::Unittest));
        let programs = steps.iter().filter(runs_python).map(|step| step.program.as_str());
        let is_name = |program: &&str| {
            program.starts_with(char::is_alphabetic)
                && program.chars().all(|c| c.is_alphanumeric() || ".-".contains(c))
        };
        stand_ins.extend(
            programs.filter(is_name).map(|program| (program, format!("{scratch}/python.sh {program}"))),
        );
    }
    if !stand_ins.is_empty() && (request.env)("PATH").is_some() {
        for (name, script) in stand_ins {
            write_program(
                &request.scratch.join("bin"),
                name,
                &format!("#!/bin/sh\nexec sh {script} \"$@\"\n"),
            )?;
        }
        additions.insert("PATH".to_owned(), format!("{scratch}/bin"));
    }
    keep_additions(&mut argv, &additions);
    let runner_variables = cargo_runner_variables();
    if !has_cargo_runner(request, &runner_variables, steps) {
        additions.extend(runner_variables.map(|name| (name, format!("sh {scratch}/cargo-runner.sh"))));
    }

    let ids: Vec<&str> = only.iter().map(|test| test.id.as_str()).collect();
    let settings = serde_json::json!({
        "root": request.cwd.to_string_lossy(),
        "only": ids,
        "additions": additions,
        "had_pythonpath": (request.env)("PYTHONPATH").is_some_and(|value| !value.is_empty()),
    });
    write("settings.json", &settings.to_string())?;
    write("settings.sh", &shell_settings(&additions, only, steps))?;

    let mut env: Vec<(String, String)> =
        RUN_EVERYTHING.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    env.extend(additions.into_iter().map(|(name, added)| {
        let value = match (request.env)(&name).filter(|value| !value.is_empty()) {
            Some(value) => format!("{added}{}{value}", separator(&name)),
            None => added,
        };
        (name, value)
    }));
    Ok(Launch { argv, env })
}

/// Carries the additions over a command's own `NAME=VALUE`, which would replace them.
fn keep_additions(argv: &mut [String], additions: &BTreeMap<String, String>) {
    let is_shell = shell_text(argv).is_some();
    let words = match argv {
        [.., text] if is_shell => std::slice::from_mut(text),
        [program, rest @ ..] if file_name(program) == "env" => rest,
        _ => return,
    };
    for (name, added) in
        additions.iter().filter(|(name, _)| matches!(name.as_str(), "PYTHONPATH" | "NODE_OPTIONS"))
    {
        let assignment = format!("{name}=");
        let escape = if is_shell && separator(name) == ' ' { "\\" } else { "" };
        for word in &mut *words {
            let values: Vec<usize> = word
                .match_indices(&assignment)
                .filter(|(at, _)| *at == 0 || (is_shell && word[..*at].ends_with([' ', '\n', ';', '&', '('])))
                .map(|(at, _)| at + assignment.len())
                .filter(|value| word[*value..].starts_with(|c: char| !c.is_whitespace()))
                .collect();
            for value in values.into_iter().rev() {
                word.insert_str(value, &format!("{added}{escape}{}", separator(name)));
            }
        }
    }
}

fn separator(variable: &str) -> char {
    if variable.ends_with("PATH") { ':' } else { ' ' }
}

/// Cargo, Go and Node each split their variable by rules of their own, and cargo's has no quoting.
fn quotable(scratch: &Path) -> io::Result<&str> {
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
    scratch.to_str().filter(is_plain).ok_or_else(|| {
        let message = format!(
            "test runners cannot be given the scratch folder {}: choose a path of letters, digits and /._-+@ only",
            scratch.display()
        );
        io::Error::new(io::ErrorKind::InvalidInput, message)
    })
}

fn write_program(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let path = folder.join(name);
    fs::write(&path, text)?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

fn cargo_runner_variables() -> [String; 3] {
    let architecture = std::env::consts::ARCH.to_uppercase();
    ["UNKNOWN_LINUX_GNU", "UNKNOWN_LINUX_MUSL", "APPLE_DARWIN"]
        .map(|system| format!("CARGO_TARGET_{architecture}_{system}_RUNNER"))
}

/// Whether the project runs its test binaries through a program of its own, which ours would displace.
fn has_cargo_runner(request: &Request<'_>, variables: &[String], steps: &[Step]) -> bool {
    let names = [".cargo/config.toml", ".cargo/config"];
    let folders =
        steps.iter().map(|step| step.folder.as_str()).filter(|folder| !folder.is_empty()).chain([""]);
    let inside = folders.flat_map(|folder| names.map(|name| (request.read)(&join(folder, name))));
    let above = request.cwd.ancestors().skip(1).flat_map(|folder| names.map(|name| folder.join(name)));
    let home = (request.env)("CARGO_HOME").map(|home| Path::new(&home).join("config.toml"));
    let outside = above.chain(home).map(|path| fs::read_to_string(path).ok());
    variables.iter().any(|name| (request.env)(name).is_some())
        || inside.chain(outside).flatten().any(|text| sets_host_runner(&text))
}

fn sets_host_runner(config: &str) -> bool {
    let mut table = "";
    config.lines().map(str::trim).any(|line| {
        if line.starts_with('[') {
            table = line;
        }
        let key = line.split('=').next().unwrap_or_default().trim_end();
        let may_be_host =
            [table, line].iter().any(|text| text.contains("cfg(") || text.contains(std::env::consts::ARCH));
        key.ends_with("runner") && !line.starts_with('#') && may_be_host
    })
}

/// What the shell reporters need: the additions to hide, and the tests to narrow a run to.
fn shell_settings(additions: &BTreeMap<String, String>, only: &[TestResult], steps: &[Step]) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', "'\\''"));
    let hide =
        |(name, added): (&String, &String)| format!("hide {name} {} '{}'; ", quote(added), separator(name));
    let mut text = format!("hide_additions() {{ {}}}\n", additions.iter().map(hide).collect::<String>());

    let rust: Vec<&str> = only.iter().filter_map(|test| Some(test.id.split_once(".rs::")?.1)).collect();
    let is_go = |test: &&TestResult| test.file.as_ref().is_none_or(|file| file.ends_with(".go"));
    let go: Vec<&str> =
        only.iter().filter(is_go).filter_map(|test| test.id.split_once("::")?.1.split('/').next()).collect();
    // The names become arguments, whose size the system limits.
    let fit = |names: &[&str]| names.iter().map(|name| name.len() + 12).sum::<usize>() < 100_000;
    let are_words = |names: &[&str]| {
        names.iter().all(|name| name.chars().all(|c| c.is_alphanumeric() || "_:#".contains(c)))
    };
    if !only.is_empty() && fit(&rust) && are_words(&rust) {
        text += &format!("rust_tests={}\n", quote(&rust.join(" ")));
        if !only.iter().any(|test| test.id.contains(".rs - ")) {
            text += "skip_doctests=yes\n";
        }
        // nextest fails when its filter leaves no test, as it would if the tests belong to another step.
        if steps.len() == 1 && !rust.is_empty() {
            let filters: Vec<String> = rust.iter().map(|name| format!("test(={name})")).collect();
            text += &format!("nextest_filter={}\n", quote(&filters.join("|")));
        }
    }
    let go: Vec<&str> = go.into_iter().filter(|name| are_words(&[name])).collect();
    if !only.is_empty() && fit(&go) {
        text += &format!("go_tests={}\n", quote(&go.join("|")));
    }
    text
}
