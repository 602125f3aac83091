//! Takes the selection of tests out of a command that runs some.

use super::selection::whole_selection;
use super::test_script;
use crate::Lookup;
use crate::command::{find_tool, is_assignment, package_script, script_text, steps};
use crate::paths::file_name;
use crate::tool::Tool;

/// The options of a runner that matter here. Any other is kept, and taken to have no separate value.
struct Options {
    /// Dropped, with the value that follows.
    selecting: &'static str,
    /// Dropped.
    narrowing: &'static str,
    /// Kept, with the value that follows.
    valued: &'static str,
}

fn options(tool: Tool) -> Option<Options> {
    let (selecting, narrowing, valued) = match tool {
        Tool::Pytest => (
            "-k -m --maxfail --deselect",
            "-x --exitfirst --lf --last-failed --sw --stepwise --pyargs",
            "-c -p -o -n -W -r --rootdir --confcutdir --import-mode --tb --color --timeout --dist \
             --ignore --ignore-glob --cov --cov-report --cov-config --junitxml --junit-xml --durations \
             --basetemp --ds --asyncio-mode --capture",
        ),
        Tool::Unittest => (
            "-k --tag",
            "-f --failfast",
            "-s -t --start-directory --top-level-directory --settings --pythonpath --parallel --exclude-tag \
             --verbosity --testrunner",
        ),
        Tool::Cargo | Tool::Nextest => (
            "-p --package --test --bin --example --bench -E --filterset --max-fail",
            "--lib --bins --tests --doc --examples --benches --fail-fast",
            "-F --features --target --target-dir --manifest-path --profile -P --cargo-profile -j --jobs --config --color --exclude",
        ),
        Tool::Go => (
            "-run -skip",
            "-failfast",
            "-tags -timeout -count -p -parallel -mod -ldflags -gcflags -cpu -C -coverprofile",
        ),
        Tool::Node => (
            "--test-name-pattern --test-skip-pattern --test-shard",
            "--test-only",
            "-r --require --import --loader -C --conditions --test-reporter --test-reporter-destination --test-timeout \
             --test-concurrency --env-file",
        ),
        Tool::Jest => (
            "-t --testNamePattern --testPathPattern --testPathPatterns --shard --changedSince --selectProjects",
            "-b --bail -o --onlyChanged -f --onlyFailures --runTestsByPath --findRelatedTests",
            "-c --config --rootDir --env -w --maxWorkers --testTimeout --projects",
        ),
        Tool::Vitest => (
            "-t --testNamePattern --bail --shard --project",
            "--changed",
            "-c --config -r --root --dir --environment --pool --reporter --testTimeout",
        ),
        Tool::Mocha => (
            "-g --grep -f --fgrep",
            "-b --bail -i --invert",
            "-r --require -R --reporter -t --timeout -u --ui --config --extension --file -n --node-option",
        ),
        _ => return None,
    };
    Some(Options { selecting, narrowing, valued })
}

/// A simple command that runs tests, without its selection.
pub(super) fn widen(words: &[String], read: Lookup<'_>) -> Option<Vec<String>> {
    let start = words.iter().position(|word| !is_assignment(word))?;
    let runs_tests =
        || steps(words, read).iter().any(|step| step.tool.is_some_and(|tool| !tool.is_checker()));
    if let Some((name, arguments)) = package_script(&words[start..])
        && let Some(manifest) = read("package.json").filter(|manifest| script_text(manifest, name).is_some())
    {
        let name_at = words.len() - arguments.len() - 1;
        let name = if test_script(&manifest) { "test" } else { name };
        return runs_tests().then(|| [&words[..name_at], &[name.to_owned()]].concat());
    }
    if let Some(suite) = test_script_elsewhere(words, start) {
        return Some(suite);
    }
    let (tool, arguments) = find_tool(words)?;
    // These two find their tests by arguments, which the package's own script knows.
    let script = ["npm", "test"].map(str::to_owned);
    if matches!(tool, Tool::Mocha | Tool::Node)
        && steps(&script, read).iter().any(|step| step.tool == Some(tool))
    {
        return Some([&words[..start], &script].concat());
    }
    let Options { selecting, narrowing, valued } = options(tool)?;
    let has = |list: &str, flag: &str| list.split_whitespace().any(|known| known == flag);
    let (mut suite, mut paths) = (words[..arguments].to_vec(), Vec::new());
    let own = words[arguments..].iter().take_while(|word| *word != "--");
    let own: Vec<String> = own.flat_map(|word| unbundle(tool, word)).collect();
    let mut rest = own.iter().peekable();
    while let Some(word) = rest.next() {
        let (flag, has_value) = word.split_once('=').map_or((word.as_str(), false), |(flag, _)| (flag, true));
        if matches!((tool, word.as_str()), (Tool::Unittest, "discover") | (Tool::Vitest, "run")) {
            suite.push(word.clone());
        } else if !word.starts_with('-') {
            paths.push(word.as_str());
        } else if has(selecting, flag) {
            rest.next_if(|_| !has_value);
        } else if tool == Tool::Unittest && has("-p --pattern", flag) {
            let pattern = rest.next_if(|_| !has_value);
            // One with no wildcard names a file.
            if pattern.unwrap_or(word).contains('*') {
                suite.extend([word].into_iter().chain(pattern).cloned());
            }
        } else if !has(narrowing, flag) {
            suite.push(word.clone());
            suite.extend(
                rest.next_if(|next| !has_value && has(valued, flag) && !next.starts_with('-')).cloned(),
            );
        }
    }
    let added = whole_selection(tool, &suite, &paths, read);
    suite.extend(added);
    Some(suite)
}

/// `-xvkadd` as `-x`, `-v`, `-k` and `add`.
fn unbundle(tool: Tool, word: &str) -> Vec<String> {
    let (switches, stops, selects) = match tool {
        Tool::Pytest => ("xvqsl", 'x', "km"),
        Tool::Unittest => ("fvqcb", 'f', "kp"),
        Tool::Cargo | Tool::Nextest => ("vqr", ' ', "pE"),
        Tool::Mocha => ("bi", ' ', "gf"),
        _ => return vec![word.to_owned()],
    };
    let Some(letters) = word.strip_prefix('-').filter(|rest| rest.starts_with(char::is_alphabetic)) else {
        return vec![word.to_owned()];
    };
    let rest = letters.trim_start_matches(|letter| switches.contains(letter));
    let bundle = letters[..letters.len() - rest.len()].replace(stops, "");
    let mut words: Vec<String> = match tool {
        Tool::Mocha => bundle.chars().map(|letter| format!("-{letter}")).collect(),
        _ => Vec::from_iter((!bundle.is_empty()).then(|| format!("-{bundle}"))),
    };
    match rest.split_at_checked(1) {
        Some((letter, value)) if selects.contains(letter) && !value.is_empty() => {
            words.extend([format!("-{letter}"), value.trim_start_matches('=').to_owned()])
        }
        _ => words.extend((!rest.is_empty()).then(|| format!("-{rest}"))),
    }
    words
}

/// `npm --prefix web test` and the like, without what they pass to the script.
fn test_script_elsewhere(words: &[String], start: usize) -> Option<Vec<String>> {
    let own: Vec<&String> = words[start..].iter().take_while(|word| *word != "--").collect();
    let manager = own.first().filter(|word| matches!(file_name(word), "npm" | "pnpm" | "yarn"))?;
    let names_folder =
        |word: &&String| matches!(word.split('=').next(), Some("--prefix" | "-C" | "--dir" | "--cwd"));
    let at = own.iter().position(names_folder)?;
    let folder = own.get(at..at + if own[at].contains('=') { 1 } else { 2 })?;
    let test = own.iter().find(|word| matches!(word.as_str(), "test" | "t"))?;
    let suite = words[..start].iter().chain([*manager]).chain(folder.iter().copied()).chain([*test]);
    Some(suite.cloned().collect())
}
