//! What a runner must be told in order to find every test.

use super::{above, is_cargo_workspace};
use crate::Lookup;
use crate::paths::{file_name, join};
use crate::tool::Tool;

/// The words to add to `suite`, given the paths that the target named.
pub(super) fn whole_selection(tool: Tool, suite: &[String], paths: &[&str], read: Lookup<'_>) -> Vec<String> {
    let has = |words: &[&str]| suite.iter().any(|word| words.contains(&word.as_str()));
    let words: Vec<&str> = match tool {
        Tool::Go => {
            let module = above().find(|folder| read(&join(folder, "go.mod")).is_some());
            let module = module.filter(|folder| !folder.is_empty() && !has(&["-C"]));
            return vec![format!("{}/...", module.unwrap_or(".".to_owned()))];
        }
        Tool::Cargo | Tool::Nextest if is_cargo_workspace(read) && !has(&["--workspace", "--all"]) => {
            vec!["--workspace"]
        }
        Tool::Unittest if has(&["discover"]) => paths.to_vec(),
        // Discovery does not enter a folder that is no package.
        Tool::Unittest if has(&["unittest"]) => {
            let folder = paths
                .first()
                .and_then(|path| path.trim_end_matches(".py").split_once(['.', '/']))
                .map(|(folder, _)| folder);
            let is_plain = |folder: &&str| {
                folder.starts_with("test")
                    && read(&format!("{folder}.py")).or(read(&format!("{folder}/__init__.py"))).is_none()
            };
            return match folder.filter(is_plain) {
                Some(folder) if suite.last().is_some_and(|word| word == "unittest") => {
                    ["discover", "-s", folder].map(str::to_owned).into()
                }
                Some(folder) => vec![format!("{folder}/test*.py")],
                None => Vec::new(),
            };
        }
        Tool::Pytest if !has(&["-c", "--rootdir"]) => return pytest_folders(paths, read),
        // mocha looks only in ./test, and not below it.
        Tool::Mocha if paths.iter().any(|path| !path.trim_start_matches("./").starts_with("test/")) => {
            // One pattern that matches nothing costs only a warning.
            return [with_siblings(paths), vec!["test".to_owned()]].concat();
        }
        Tool::Mocha if paths.iter().any(|path| path.trim_start_matches("./").matches('/').count() > 1) => {
            vec!["--recursive"]
        }
        _ => Vec::new(),
    };
    words.into_iter().map(str::to_owned).collect()
}

/// Each path as a pattern for the files beside it that end as it does: `spec/*.spec.js`.
fn with_siblings(paths: &[&str]) -> Vec<String> {
    let pattern = |path: &&str| {
        let name = file_name(path);
        let (folder, ending) = (&path[..path.len() - name.len()], name.find('.').map(|at| &name[at..]));
        // Elsewhere, `*.js` would also run the product's own files.
        let holds_tests = folder.contains("test") || folder.contains("spec");
        match ending.filter(|ending| holds_tests || ending.matches('.').count() > 1) {
            Some(ending) if !name.starts_with('.') => format!("{folder}*{ending}"),
            _ => (*path).to_owned(),
        }
    };
    let mut patterns: Vec<String> = paths.iter().map(pattern).collect();
    patterns.sort();
    patterns.dedup();
    patterns
}

/// pytest takes its settings from above its arguments, and with no argument runs only `testpaths`.
fn pytest_folders(paths: &[&str], read: Lookup<'_>) -> Vec<String> {
    let project = above().find_map(|folder| Some((pytest_settings(&folder, read)?, folder)));
    if let Some((settings, root)) = project.filter(|(_, root)| !root.is_empty()) {
        let listed: Vec<String> = test_paths(&settings).iter().map(|path| join(&root, path)).collect();
        return if listed.is_empty() { vec![root] } else { listed };
    }
    let Some(path) = paths.first().and_then(|path| path.split("::").next()) else { return Vec::new() };
    let path = join("", path);
    let folder = match path.ends_with(".py") {
        true => path.rsplit_once('/').map_or(".", |(folder, _)| folder),
        false => &path,
    };
    let Some(settings) = pytest_settings("", read) else {
        let mut holders = std::iter::successors(Some(folder), |below| Some(below.rsplit_once('/')?.0));
        let project = holders.find(|at| !matches!(*at, "" | ".") && pytest_settings(at, read).is_some());
        return Vec::from_iter(project.map(str::to_owned));
    };
    let mut listed = test_paths(&settings);
    let covers = |listed: &String| listed == "." || std::path::Path::new(&path).starts_with(listed);
    if listed.is_empty() || listed.iter().any(covers) || folder.is_empty() {
        return Vec::new();
    }
    // The top folder holds all that `testpaths` is there to leave out.
    listed.push(if folder == "." { path.clone() } else { folder.to_owned() });
    listed
}

/// The text of the file in `folder` from which pytest takes its settings.
fn pytest_settings(folder: &str, read: Lookup<'_>) -> Option<String> {
    let files = [
        ("pytest.toml", ""),
        ("pytest.ini", ""),
        ("pyproject.toml", "[tool.pytest"),
        ("tox.ini", "[pytest]"),
        ("setup.cfg", "[tool:pytest]"),
    ];
    files.iter().find_map(|(name, section)| read(&join(folder, name)).filter(|text| text.contains(section)))
}

/// The value of `testpaths`, in INI or TOML.
fn test_paths(settings: &str) -> Vec<String> {
    let mut lines = settings.lines().skip_while(|line| !line.trim_start().starts_with("testpaths"));
    let first = lines.next().and_then(|line| line.split_once('=')).map(|(_, value)| value);
    let more = lines.take_while(|line| line.starts_with([' ', '\t', '"', '\'']) && !line.contains('='));
    let code = first.into_iter().chain(more).filter_map(|line| line.split(['#', ';']).next());
    let words = code.flat_map(|line| line.split([' ', '\t', ',', '[', ']', '"', '\'']));
    words.filter(|word| !word.is_empty()).map(|word| word.trim_start_matches("./").to_owned()).collect()
}
