//! The scripts of a `package.json`, and the commands that run them.

use serde_json::Value;

use crate::command::{flag_values, operands};
use crate::definitions::Definition;
use crate::paths::file_name;

/// The name of the definition that holds a package's name, by which a command may pick it.
pub(crate) const PACKAGE_NAME: &str = "the package's name";

const FOLDER_FLAGS: &[&str] = &["--prefix", "-C", "--dir", "--cwd"];
const FILTER_FLAGS: &[&str] = &["--filter", "-F", "--workspace", "--scope", "--include", "--from"];
/// What an install runs, beside the `pre` and `post` of each.
const INSTALL_SCRIPTS: &[&str] = &["install", "prepare"];

/// The name of the package script that a simple command runs in its own folder, and the arguments after it.
pub fn package_script(words: &[String]) -> Option<(&str, &[String])> {
    let (manager, rest) = words.split_first()?;
    let is_quiet = |word: &&String| matches!(word.as_str(), "-s" | "--silent" | "run" | "run-script");
    let (name, arguments) = rest[rest.iter().take_while(is_quiet).count()..].split_first()?;
    let mut own = arguments.iter().take_while(|word| *word != "--");
    let leaves_folder =
        own.any(|word| ["-w", "--workspace", "--prefix"].iter().any(|flag| word.starts_with(flag)));
    let is_manager = match file_name(manager) {
        "bun" => rest.first().is_some_and(|word| word == "run"),
        other => matches!(other, "npm" | "pnpm" | "yarn"),
    };
    (is_manager && !name.starts_with('-') && !leaves_folder)
        .then(|| (if name == "t" { "test" } else { name.as_str() }, arguments))
}

/// The text of a script in a `package.json`.
pub fn script_text(manifest: &str, name: &str) -> Option<String> {
    Some(parse(manifest)?.get("scripts")?.get(name)?.as_str()?.to_owned())
}

/// The manifest and the name of the task that `deno task NAME` or `composer NAME` runs, and the task's arguments.
pub(crate) fn task(words: &[String]) -> Option<(&'static str, &str, &[String])> {
    let (manifest, rest) = match (file_name(words.first()?), &words[1..]) {
        ("deno", [task, rest @ ..]) if task == "task" => ("deno.json", rest),
        ("composer", [run, rest @ ..]) if run == "run" || run == "run-script" => ("composer.json", rest),
        ("composer", rest) => ("composer.json", rest),
        _ => return None,
    };
    rest.split_first().map(|(name, arguments)| (manifest, name.as_str(), arguments))
}

/// The shell text of a task in a `deno.json`, or of a script in a `composer.json`. The tasks that it depends on
/// come first, and each of Composer's lines ends the script if it fails.
pub(crate) fn task_text(manifest: &str, name: &str) -> Option<String> {
    let manifest = parse(manifest)?;
    let task = manifest["tasks"].get(name).or(manifest["scripts"].get(name))?;
    let strings = |value: &Value| -> Vec<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let earlier = strings(&task["dependencies"]).into_iter().map(|name| format!("deno task {name}"));
    let own = strings(task.get("command").unwrap_or(task)).into_iter().filter_map(|line| {
        match line.strip_prefix('@').map(|rest| rest.split_once(' ').unwrap_or((rest, ""))) {
            Some(("putenv", assignment)) => Some(format!("export {assignment}")),
            Some(("php" | "composer", _)) => Some(line[1..].to_owned()),
            Some(_) => Some(format!("composer {}", &line[1..])),
            None => (!line.starts_with("Composer\\Config::")).then_some(line),
        }
    });
    Some(earlier.chain(own).collect::<Vec<_>>().join(" && "))
}

fn parse(manifest: &str) -> Option<Value> {
    serde_json::from_str(manifest.trim_start_matches('\u{feff}')).ok()
}

/// Each script's name and text.
pub(crate) fn scripts(manifest: &str) -> Vec<(String, String)> {
    let manifest = parse(manifest).unwrap_or_default();
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    scripts.filter_map(|(name, text)| Some((name.clone(), text.as_str()?.to_owned()))).collect()
}

pub(crate) fn definitions(manifest: &str) -> Vec<Definition> {
    let mut keys = std::collections::BTreeMap::new();
    for (at, line) in manifest.lines().enumerate() {
        keys.entry(line.split('"').nth(1).unwrap_or_default()).or_insert(at);
    }
    let line = |key: &str| keys.get(key).copied().unwrap_or_default();
    let mut found: Vec<Definition> =
        scripts(manifest).iter().map(|(name, text)| Definition::new(name, text, line(name))).collect();
    let manifest = parse(manifest).unwrap_or_default();
    found.extend(manifest["name"].as_str().map(|name| Definition::new(PACKAGE_NAME, name, line("name"))));
    // Scripts read these as variables.
    for (key, value) in manifest["config"].as_object().into_iter().flatten() {
        found.push(Definition::new(&format!("npm_package_config_{key}"), &value.to_string(), line(key)));
    }
    found
}

/// What a package manager, or a tool that runs package scripts, is asked to run.
pub(crate) struct Request<'a> {
    /// The names of scripts, perhaps with wildcards.
    pub scripts: Vec<&'a str>,
    /// What the script is given.
    pub arguments: &'a [String],
    pub folder: Option<&'a str>,
    /// Whether the scripts are those of the workspace's packages.
    pub in_workspace: bool,
    /// Whether packages are picked by their names.
    pub picks_packages: bool,
    /// The files that say which packages and scripts that takes in.
    pub settings: &'static [&'static str],
}

pub(crate) fn runs_scripts(program: &str) -> bool {
    matches!(
        file_name(program),
        "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "lerna" | "npm-run-all" | "run-s" | "run-p"
    )
}

pub(crate) fn request(words: &[String]) -> Option<Request<'_>> {
    let (program, rest) = words.split_first()?;
    let program = file_name(program);
    let own = &rest[..rest.iter().position(|word| word == "--").unwrap_or(rest.len())];
    if program == "node" {
        let scripts = flag_values(own, &["--run"]);
        let request = Request::here(scripts, &[]);
        return (!request.scripts.is_empty()).then_some(request);
    }
    if !runs_scripts(program) {
        return None;
    }
    let has = |flags: &[&str]| own.iter().any(|word| flags.contains(&word.as_str()));
    // `-w` takes a package's name in npm, and nothing in pnpm.
    let filters = [FILTER_FLAGS, if program == "npm" { &["-w"] } else { &[] }].concat();
    let valued = [FOLDER_FLAGS, &filters].concat();
    let mut names: Vec<(usize, &str)> =
        operands(own, &valued).map(|(at, _)| (at, own[at].as_str())).collect();
    // `bun test` is bun's own runner, whatever the package's script of that name says.
    if program == "bun" && names.first().is_some_and(|(_, first)| *first == "test") {
        return None;
    }
    let names_package = names.first().is_some_and(|(_, first)| *first == "workspace");
    names.drain(..if names_package { names.len().min(2) } else { 0 });
    names.retain(|(_, name)| !matches!(*name, "run" | "run-script" | "recursive" | "workspaces" | "foreach"));

    let is_manager = matches!(program, "npm" | "pnpm" | "yarn" | "bun");
    let mut request = match names.first() {
        _ if !is_manager => Request::here(names.iter().map(|(_, name)| *name).collect(), &[]),
        None | Some((_, "install" | "i" | "ci")) if !has(&["run"]) => {
            Request::here(INSTALL_SCRIPTS.to_vec(), &[])
        }
        Some((at, "t" | "tst")) => Request::here(vec!["test"], &rest[at + 1..]),
        Some((at, name)) => Request::here(vec![name], &rest[at + 1..]),
        None => return None,
    };
    request.folder = flag_values(own, FOLDER_FLAGS).pop();
    request.picks_packages = names_package || !flag_values(own, &filters).is_empty();
    request.settings = match program {
        "pnpm" => &["pnpm-workspace.yaml"],
        "turbo" => &["turbo.json", "turbo.jsonc", "pnpm-workspace.yaml"],
        "nx" => &["nx.json", "**/project.json"],
        "lerna" => &["lerna.json"],
        _ => &[],
    };
    request.in_workspace = request.picks_packages
        || matches!(program, "turbo" | "nx" | "lerna")
        || (is_manager
            && has(&["-r", "--recursive", "recursive", "-ws", "--ws", "--workspaces", "workspaces"]));
    // These two also run the tasks that their own settings say must come first.
    if matches!(program, "turbo" | "nx") {
        request.scripts.extend(flag_values(own, &["--target", "--targets"]));
        request.scripts.push("build");
    }
    Some(request)
}

impl<'a> Request<'a> {
    fn here(scripts: Vec<&'a str>, arguments: &'a [String]) -> Self {
        Self { scripts, arguments, folder: None, in_workspace: false, picks_packages: false, settings: &[] }
    }
}
