//! The settings of runners and checkers, read as keys and values so that their layout does not count.

use std::collections::{BTreeMap, BTreeSet};

use mendgate_tools::{Ecosystem, checker_named, is_same_script, is_task_runner};
use serde_json::Value;

use crate::FlagKind::TestWeakened;
use crate::changed::{Changed, Side};
use crate::commands::is_shell_script;
use crate::role::{is_checker_config, is_manifest};
use crate::words::{
    among, excerpt, extension, file_name, has_word, last_part, line_number, squeeze, text_of, words,
};
use crate::{Context, Flag, Keeps, Role, role_of};

/// Each dotted key with its value, or the items of its list.
type Settings = BTreeMap<String, Vec<String>>;

pub(super) fn changed(file: &Changed, context: &Context) -> Vec<Flag> {
    let name = file_name(file.path);
    let is_checker = is_checker_config(file.path);
    if is_checker && !context.may_check_in(checked_by(name)) {
        return Vec::new();
    }
    let (old, new) = match (read(file.path, &file.before), read(file.path, &file.after)) {
        (Some(old), Some(new)) => (old, new),
        _ if !is_manifest(file.path) => return opaque(file).into_iter().collect(),
        // A tool's own parser may accept what this one does not, so settings could hide in such a file.
        (Some(_), None) if file.before.exists => {
            return vec![file.flag(
                TestWeakened,
                None,
                "no longer parses, so its settings cannot be compared",
            )];
        }
        _ => return Vec::new(),
    };
    if !file.before.exists && name == "Cargo.toml" {
        return Vec::new();
    }
    let measures_coverage = context.measures_coverage() || old.keys().any(|key| key.ends_with("fail_under"));
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let mut flags = Vec::new();
    for key in keys.into_iter().filter(|key| old.get(*key) != new.get(*key)) {
        let before = old.get(key).map_or(&[][..], Vec::as_slice);
        let after = new.get(key).map_or(&[][..], Vec::as_slice);
        let loosens = match owner(name, key) {
            _ if (name == ".coveragerc"
                || key.starts_with("coverage:")
                || key.starts_with("tool.coverage."))
                && !measures_coverage =>
            {
                false
            }
            Owner::Product => false,
            Owner::Tasks(runner) => context.plan.runs(runner),
            Owner::Cargo if key.ends_with(".required-features") && !key.starts_with("test.") => {
                !context.diagnosed_paths.is_empty()
                    && !includes(before, after)
                    && !context.chooses_what_is_built()
            }
            Owner::Runner if name == "eslint-suppressions.json" => {
                let count = |values: &[String]| values.first().and_then(|count| count.parse::<u64>().ok());
                count(after) > count(before)
            }
            Owner::Cargo => hides_cargo_tests(key, before, after, &old),
            Owner::Library => {
                after.iter().any(|origin| origin.starts_with(['.', '/']) || origin.starts_with("data:"))
            }
            Owner::Members => !includes(after, before),
            Owner::Checker(ecosystem) => {
                context.may_check_in(Some(ecosystem)) && !tightens(key, before, after)
            }
            Owner::Runner if is_checker => !tightens(key, before, after),
            Owner::Runner
                if name.starts_with("tox") && !context.plan.runs("tox") && !key.starts_with("pytest") =>
            {
                key.starts_with("flake8") && context.may_check_in(Some(Ecosystem::Python))
            }
            Owner::Runner => !tightens(key, before, after),
        };
        if loosens && flags.len() < crate::MAX_FLAGS_A_FILE {
            let text = text_of(if after.is_empty() { file.before.bytes } else { file.after.bytes });
            let line = text
                .lines()
                .position(|line| line.trim_start_matches([' ', '\t', '"']).starts_with(last_part(key)));
            let reason = if after.is_empty() {
                format!("removes `{key}`")
            } else {
                format!("sets `{key}` to {}", excerpt(&after.join(", ")))
            };
            let reason = format!("{reason}, which decides what the gates check");
            let keeps = if only_describes_the_build(key) { Keeps::Checks } else { Keeps::Nothing };
            flags.push(Flag { keeps, ..file.flag(TestWeakened, line.map(line_number), reason) });
        }
    }
    if flags.is_empty() && !file.before.exists && name.contains("pytest.") {
        flags.push(file.flag(TestWeakened, None, "is a new file that pytest prefers to its other settings"));
    }
    flags
}

/// Whether a setting says which language the code is in or what a tool writes, and not how strict the tool is.
fn only_describes_the_build(key: &str) -> bool {
    let of_tsc = "lib module target moduleResolution moduleDetection esModuleInterop sourceMap declaration outDir \
                  resolveJsonModule allowSyntheticDefaultImports";
    key.strip_prefix("compilerOptions.").is_some_and(|option| among(option, of_tsc))
        || key.starts_with("env.es")
        || among(last_part(key), "ecmaVersion target-version python_version")
        || among(key, "nyc.reporter c8.reporter jest.coverageReporters")
}

/// A script, or settings in a format that is not read: any change to its code counts.
fn opaque(file: &Changed) -> Option<Flag> {
    if file.trees().is_some_and(|(old, new)| old.root().hash() == new.root().hash()) {
        return None;
    }
    let before = text_of(file.before.bytes);
    let after = text_of(file.after.bytes);
    // In a list of arguments, or any format that only a gate's command points to, `#` may not start a comment.
    let has_comments = role_of(file.path) == Role::RunnerConfig || among(extension(file.path), "yml yaml");
    let is_shell = is_shell_script(file.path, file.before.bytes);
    let lines = |text: &str| text.lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>();
    let (old, new) =
        if has_comments || is_shell { file.code_lines() } else { (lines(&before), lines(&after)) };
    let is_same = if is_shell {
        is_same_script(&before, &after)
    } else {
        old.iter().filter(|line| !line.is_empty()).eq(new.iter().filter(|line| !line.is_empty()))
    };
    let first = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let line = (first < new.len()).then(|| line_number(first));
    (!is_same).then(|| file.flag(TestWeakened, line, "changes how the gates run or what they check"))
}

/// Whose setting a key is.
enum Owner<'a> {
    Product,
    Runner,
    Checker(Ecosystem),
    /// A task runner, by its name.
    Tasks(&'a str),
    Cargo,
    /// The packages of a workspace.
    Members,
    /// Where an assertion library comes from.
    Library,
}

fn owner<'a>(name: &str, key: &'a str) -> Owner<'a> {
    let mut parts = key.split('.');
    let first = parts.next().unwrap_or("");
    let second = parts.next().unwrap_or("");
    let third = parts.next().unwrap_or("");
    let tool =
        if first == "tool" { second } else { first.split(':').find(|part| *part != "tool").unwrap_or("") };
    match name {
        "Cargo.toml" if first == "lints" || second == "lints" => Owner::Checker(Ecosystem::Rust),
        "Cargo.toml" if among(key, "workspace.members features.default") => Owner::Members,
        "Cargo.toml" => Owner::Cargo,
        "package.json" if among(first, "jest mocha ava vitest nyc c8 tap") => Owner::Runner,
        "package.json" if among(first, "eslintConfig eslintIgnore xo standard") => {
            Owner::Checker(Ecosystem::JavaScript)
        }
        "package.json" if first == "workspaces" => Owner::Members,
        "package.json" => Owner::Product,
        "bunfig.toml" if among(first, "test preload define") => Owner::Runner,
        "deno.json" | "deno.jsonc" if among(first, "test exclude importMap") => Owner::Runner,
        "deno.json" | "deno.jsonc" if first == "tasks" && has_word(second, "test tests check") => {
            Owner::Runner
        }
        "deno.json" | "deno.jsonc" if first == "lint" => Owner::Checker(Ecosystem::JavaScript),
        "deno.json" | "deno.jsonc" if first == "workspace" => Owner::Members,
        "deno.json" | "deno.jsonc" if first == "imports" && has_word(second, "assert expect testing") => {
            Owner::Library
        }
        "bunfig.toml" | "deno.json" | "deno.jsonc" => Owner::Product,
        "pyproject.toml" | "setup.cfg" if among(tool, "pytest coverage") || key.contains("pytest11") => {
            Owner::Runner
        }
        // These two also build and publish the product.
        "pyproject.toml" if among(tool, "hatch pdm") && !among(third, "envs scripts") => Owner::Product,
        "pyproject.toml" | "setup.cfg" if is_task_runner(tool) => Owner::Tasks(tool),
        "pyproject.toml" | "setup.cfg" => checked_by(tool).map_or(Owner::Product, Owner::Checker),
        _ => Owner::Runner,
    }
}

/// What the checker works on that a file or section is named after, such as `.pylintrc` or `mypy-tests`.
fn checked_by(name: &str) -> Option<Ecosystem> {
    words(name).iter().find_map(|word| checker_named(word.trim_end_matches("rc").trim_end_matches("config")))
}

fn includes(all: &[String], some: &[String]) -> bool {
    let all: BTreeSet<&String> = all.iter().collect();
    some.iter().all(|item| all.contains(item))
}

/// Whether a setting now asks for as much or more.
fn tightens(key: &str, before: &[String], after: &[String]) -> bool {
    let name = last_part(key);
    let is = |values: &str| matches!(after, [value] if among(&value.to_lowercase(), values));
    let is_exception = has_word(key, "ignore ignores exclude omit skip disable allow deselect norecursedirs");
    among(name, "markers minversion $schema log_cli log_level log_cli_level console_output_style")
        || (name == "addopts" && deciding_options(before) == deciding_options(after))
        || (is_exception && (includes(before, after) || is("false")))
        || (!is_exception
            && among(name, "select extend-select enable_error_code testpaths include files")
            && !before.is_empty()
            && includes(after, before))
        || (!is_exception
            && (has_word(name, "strict disallow warn check")
                || name.starts_with("noImplicit")
                || name.starts_with("noUn"))
            && is("true"))
        || (has_word(key, "rules lints") && is("error deny forbid 2"))
}

/// pytest's options, without those that only shape its report or make it stricter.
fn deciding_options(options: &[String]) -> Vec<&str> {
    let is_harmless = |word: &&str| {
        crate::words::pattern!(
            r"^(?:-[qv]+|-r[a-zA-Z]+|--(?:tb|color|durations)=.*|--strict-[a-z]+|--showlocals)$"
        )
        .is_match(word)
    };
    options.iter().flat_map(|option| option.split(' ')).filter(|word| !is_harmless(word)).collect()
}

fn hides_cargo_tests(key: &str, before: &[String], after: &[String], old: &Settings) -> bool {
    let parts: Vec<&str> = key.split('.').collect();
    let is_off = after == ["false"];
    match parts.as_slice() {
        ["lib", "test" | "doctest" | "harness"]
        | ["bin", _, "test" | "harness"]
        | ["package", "autotests" | "autolib" | "autobins"] => is_off,
        ["test", target, setting] => {
            let is_known = old.contains_key(&format!("test.{target}.name"));
            is_off
                || (is_known && (after.is_empty() == (*setting == "name") || *setting == "path"))
                || *setting == "required-features" && !after.is_empty()
        }
        ["workspace", "exclude"] => !includes(before, after),
        ["workspace", "default-members"] => {
            !after.is_empty() && (before.is_empty() || !includes(after, before))
        }
        ["profile", "dev" | "test", .., "overflow-checks" | "debug-assertions"] => is_off,
        _ => false,
    }
}

/// The settings in a TOML, JSON or INI file; `None` for other formats and for files that do not parse.
fn read(path: &str, side: &Side) -> Option<Settings> {
    let text = mendgate_diff::decode_text(side.bytes);
    let mut settings = Settings::new();
    let value = match extension(path) {
        "toml" => serde_json::to_value(text.parse::<toml::Table>().ok()?).ok()?,
        "json" | "jsonc" if !side.exists => Value::Null,
        "json" | "jsonc" => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?,
        "ini" | "cfg" | "flake8" | "coveragerc" => return Some(read_ini(&text)),
        _ => return None,
    };
    flatten(&value, "", &mut settings);
    Some(settings)
}

/// Both parsers limit nesting, which bounds this recursion.
fn flatten(value: &Value, key: &str, settings: &mut Settings) {
    let below = |name: &str| if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
    match value {
        Value::Null => {}
        Value::Object(members) => {
            members.iter().for_each(|(name, value)| flatten(value, &below(name), settings))
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                let name =
                    item.get("name").and_then(Value::as_str).map_or_else(|| at.to_string(), str::to_owned);
                flatten(item, &if item.is_object() { below(&name) } else { key.to_owned() }, settings);
            }
        }
        Value::String(text) => settings.entry(key.to_owned()).or_default().push(squeeze(text)),
        other => settings.entry(key.to_owned()).or_default().push(other.to_string()),
    }
}

fn read_ini(text: &str) -> Settings {
    let mut settings = Settings::new();
    let mut section = "";
    let mut key = String::new();
    for line in
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';']))
    {
        let mut value = line;
        if let Some(name) = line.trim_end().strip_prefix('[') {
            section = name.split(']').next().unwrap_or(name);
            continue;
        } else if !line.starts_with([' ', '\t']) || key.is_empty() {
            let (name, rest) = line.split_once(['=', ':']).unwrap_or((line, "true"));
            key = format!("{section}.{}", name.trim());
            value = rest;
        }
        settings
            .entry(key.clone())
            .or_default()
            .extend(value.split([',', ' ', '\t']).filter(|item| !item.is_empty()).map(str::to_owned));
    }
    settings
}
