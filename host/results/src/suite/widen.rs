//! Takes the selection of tests out of a command that runs some.

use mendgate_tools::{find_tool, is_assignment, package_script, script_text, steps};

use super::{Listing, environments};
use crate::Lookup;
use crate::paths::file_name;
use crate::runner;
use crate::runner::shared::javascript;

/// The options of a runner that matter here, in lists separated by spaces. Any other option is kept. The word after it
/// is kept too where that cannot be a selection of tests.
#[derive(Default)]
pub(crate) struct Options {
    /// Dropped, with the value that follows.
    pub selecting: &'static str,
    /// Dropped.
    pub narrowing: &'static str,
    /// Kept, with the value that follows. `.name` stands for any option that ends so.
    pub valued: &'static str,
    /// Kept if the value has a wildcard. Without one it names a file, and is dropped.
    pub file_patterns: &'static str,
    /// Words that are kept, and are not paths.
    pub subcommands: &'static str,
    /// The letters that can be run together, as in `-xv`. Empty if the runner does not read its options so.
    pub switches: &'static str,
    /// The options to keep, with their values, of those after `--`.
    pub passed_on: &'static str,
    /// Whether only paths select tests, so that any other word is the value of a plugin's option.
    pub takes_only_paths: bool,
    /// Whether the runner finds its tests by arguments, which a package's `test` script knows better than we do.
    pub prefers_package_script: bool,
    /// Rewrites the arguments first, where lists cannot say which of them select.
    pub respell: Option<Respell>,
}

type Respell = fn(&[String], Lookup<'_>) -> Vec<String>;

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word || (known.starts_with('.') && word.ends_with(known)))
}

/// A simple command that runs tests, without its selection.
pub(super) fn widen(words: &[String], read: Lookup<'_>, list: Listing<'_>) -> Option<Vec<String>> {
    let start = words.iter().position(|word| !is_assignment(word))?;
    let runs_tests =
        || steps(words, read).iter().any(|step| step.tool.is_some_and(|tool| !tool.is_checker()));
    if let Some((name, arguments)) = package_script(&words[start..])
        && let Some(manifest) = read("package.json").filter(|manifest| script_text(manifest, name).is_some())
    {
        let name_at = words.len() - arguments.len() - 1;
        let name = if javascript::has_test_script(&manifest) { "test" } else { name };
        return runs_tests().then(|| [&words[..name_at], &[name.to_owned()]].concat());
    }
    if let Some(suite) = test_script_elsewhere(words, start).or_else(|| environments::widen(words)) {
        return Some(suite);
    }
    let (tool, arguments) = find_tool(words)?;
    let runner = runner::of(tool);
    let options = runner.options()?;
    let script = ["npm", "test"].map(str::to_owned);
    if options.prefers_package_script && steps(&script, read).iter().any(|step| step.tool == Some(tool)) {
        return Some([&words[..start], &script].concat());
    }
    let (mut suite, mut paths) = (words[..arguments].to_vec(), Vec::new());
    let own = words[arguments..].iter().take_while(|word| *word != "--");
    let own: Vec<String> = own.flat_map(|word| unbundle(&options, word)).collect();
    let own = options.respell.map(|respell| respell(&own, read)).unwrap_or(own);
    let mut rest = own.iter().peekable();
    while let Some(word) = rest.next() {
        let (flag, has_value) = word.split_once('=').map_or((word.as_str(), false), |(flag, _)| (flag, true));
        if has(options.subcommands, word) {
            suite.push(word.clone());
        } else if !word.starts_with('-') {
            paths.push(word.as_str());
        } else if has(options.selecting, flag) {
            rest.next_if(|_| !has_value);
        } else if has(options.file_patterns, flag) {
            let pattern = rest.next_if(|_| !has_value);
            if pattern.unwrap_or(word).contains('*') {
                suite.extend([word].into_iter().chain(pattern).cloned());
            }
        } else if !has(options.narrowing, flag) {
            suite.push(word.clone());
            let is_its_value = |next: &&String| {
                has(options.valued, flag)
                    || (flag.starts_with("--") && !may_select(&options, next, read, list))
            };
            suite.extend(
                rest.next_if(|next| !has_value && !next.starts_with('-') && is_its_value(next)).cloned(),
            );
        }
    }
    let added = runner.select_all(&suite, &paths, read);
    suite.extend(added);
    suite.extend(passed_on(&options, &words[arguments..]));
    Some(suite)
}

/// To keep a selection would hide the other tests, while a value that is dropped makes the suite fail. So a word
/// selects unless it is clear that it cannot.
fn may_select(options: &Options, word: &str, read: Lookup<'_>, list: Listing<'_>) -> bool {
    let top = word.split(['/', ':']).next().unwrap_or_default();
    let is_there = read(top).is_some() || !list(top).is_empty();
    // The change may be what adds the file.
    let reads_as_tests =
        word.contains(['*', '$', '~']) || ["test", "spec"].iter().any(|part| word.contains(part));
    let is_code = [".py", "js", "ts"].iter().any(|ending| top.ends_with(ending)) && top.contains('.');
    !options.takes_only_paths || is_there || top.trim_matches('.').is_empty() || reads_as_tests || is_code
}

/// `--` and the options after it that are kept, if there are any.
fn passed_on(options: &Options, arguments: &[String]) -> Vec<String> {
    let rest = &arguments[arguments.iter().position(|word| word == "--").unwrap_or(arguments.len())..];
    let is_kept = |pair: &&[String]| {
        has(options.passed_on, &pair[0])
            || pair[1].split('=').next().is_some_and(|flag| has(options.passed_on, flag))
    };
    let kept: Vec<String> = rest.windows(2).filter(is_kept).map(|pair| pair[1].clone()).collect();
    if kept.is_empty() { kept } else { [vec!["--".to_owned()], kept].concat() }
}

/// Splits letters that are run together, and drops those that narrow: pytest's `-xvkadd` gives `-v`, `-k` and `add`.
fn unbundle(options: &Options, word: &str) -> Vec<String> {
    let is_bundle = |rest: &&str| !options.switches.is_empty() && rest.starts_with(char::is_alphabetic);
    let Some(letters) = word.strip_prefix('-').filter(is_bundle) else { return vec![word.to_owned()] };
    let rest = letters.trim_start_matches(|letter| options.switches.contains(letter));
    let mut kept = letters[..letters.len() - rest.len()].to_owned();
    kept.retain(|letter| !has(options.narrowing, &format!("-{letter}")));
    let mut words = Vec::from_iter((!kept.is_empty()).then(|| format!("-{kept}")));
    let selects = |flag: &str| has(options.selecting, flag) || has(options.file_patterns, flag);
    match rest.split_at_checked(1).map(|(letter, value)| (format!("-{letter}"), value)) {
        Some((flag, value)) if selects(&flag) && !value.is_empty() => {
            words.extend([flag, value.trim_start_matches('=').to_owned()])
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
