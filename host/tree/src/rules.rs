//! Which untracked paths are no part of the project: what git ignores, and the litter of tools.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use mendgate_diff::folders_of;

use crate::folder::{Folder, join, split};
use crate::write::TEMPORARY;

/// Folders that only tools write, whether or not a `.gitignore` says so.
const LITTER_FOLDERS: &[&str] = &[
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".eggs",
    ".nyc_output",
    ".turbo",
    ".parcel-cache",
    ".gradle",
];
/// The files of the tools that build into a `target` folder beside them.
const TARGET_OWNERS: &[&str] = &["Cargo.toml", "pom.xml"];
const LITTER_FILES: &[&str] =
    &[".coverage", ".DS_Store", ".eslintcache", ".aider.chat.history.md", ".aider.input.history"];
const LITTER_ENDINGS: &[&str] = &[".pyc", ".tsbuildinfo"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    /// Each folder's `.gitignore`.
    ignores: HashMap<String, Gitignore>,
    /// Each repository's `info/exclude` and global excludes. No rule from above a repository reaches in.
    excludes: BTreeMap<String, Gitignore>,
    /// The folders that hold installed packages.
    pub dependencies: BTreeSet<String>,
    /// The folders on disk that a tool has marked as its own.
    pub outputs_of_tools: BTreeSet<String>,
    /// Where runs are stored, if that is in the project.
    runs: Option<String>,
    /// Files that receive this process's own output.
    pub outputs: BTreeSet<String>,
}

impl Rules {
    pub fn new(runs: Option<String>) -> Self {
        Self { runs, ..Self::default() }
    }

    pub fn set_ignore_file(&mut self, folder: &str, text: Option<&[u8]>) {
        match text {
            Some(text) => self.ignores.insert(folder.to_owned(), matcher(text)),
            None => self.ignores.remove(folder),
        };
    }

    pub fn folders_with_ignore_file(&self) -> Vec<String> {
        self.ignores.keys().cloned().collect()
    }

    pub fn set_excludes(&mut self, repository: &str, text: &[u8]) {
        self.excludes.insert(repository.to_owned(), matcher(text));
    }

    /// Whether `path` is never looked into, even if git tracks it.
    pub fn is_reserved(&self, path: &str) -> bool {
        let name = split(path).1;
        name == ".git"
            || name == ".mendgate"
            || name.starts_with(TEMPORARY)
            || self.runs.as_deref() == Some(path)
    }

    /// Whether `path` is reserved, or lies in a folder that is.
    pub fn is_in_reserved(&self, path: &str) -> bool {
        folders_of(path).chain([path]).any(|path| self.is_reserved(path))
    }

    /// Whether `path` is ignored, given that its folder is not. `owns` tells the tree's own files.
    pub fn ignores(&self, path: &str, is_folder: bool, owns: impl Fn(&str) -> bool) -> bool {
        let (parent, name) = split(path);
        let litter = if is_folder {
            is_litter_folder(name)
                || self.holds_packages(path)
                || self.outputs_of_tools.contains(path)
                || (name == "target" && TARGET_OWNERS.iter().any(|file| owns(&join(parent, file))))
        } else {
            is_litter_file(name)
                || (name.starts_with('.') && name.ends_with(".swp"))
                // A link to packages that are kept elsewhere.
                || self.holds_packages(path)
                || self.outputs.contains(path)
        };
        litter || self.git_ignores(path, is_folder)
    }

    /// As [`Self::ignores`], for a file whose folders have not been looked at.
    pub fn hides_file(&self, path: &str, owns: impl Fn(&str) -> bool + Copy) -> bool {
        folders_of(path).any(|folder| self.is_reserved(folder) || self.ignores(folder, true, owns))
            || self.is_reserved(path)
            || self.ignores(path, false, owns)
    }

    pub fn holds_packages(&self, path: &str) -> bool {
        split(path).1 == "node_modules" || self.dependencies.contains(path)
    }

    fn git_ignores(&self, path: &str, is_folder: bool) -> bool {
        for folder in folders_of(path).rev().chain([""]) {
            let rest = path[folder.len()..].trim_start_matches('/');
            let excludes = self.excludes.get(folder);
            for rules in self.ignores.get(folder).into_iter().chain(excludes) {
                match rules.matched(rest, is_folder) {
                    Match::None => {}
                    verdict => return verdict.is_ignore(),
                }
            }
            if excludes.is_some() {
                break;
            }
        }
        false
    }
}

fn is_litter_folder(name: &str) -> bool {
    LITTER_FOLDERS.contains(&name) || name.ends_with(".egg-info") || name.starts_with(".aider.tags.cache")
}

fn is_litter_file(name: &str) -> bool {
    LITTER_FILES.contains(&name)
        || LITTER_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.starts_with(".coverage.")
}

/// Whether the file at `path` is one that only a tool writes, and can write again.
pub(crate) fn is_tool_cache(path: &str) -> bool {
    let (parent, name) = split(path);
    is_litter_file(name) || parent.split('/').any(is_litter_folder)
}

/// Whether `folder` is a Python or conda environment.
pub(crate) fn is_environment(folder: &Folder) -> bool {
    let has = |path| matches!(folder.stat(path), Ok(Some(_)));
    (has("pyvenv.cfg") && (has("bin") || has("Scripts"))) || has("conda-meta/history")
}

/// Whether `folder`, at `path`, is a tool's output by its own account. The name matters too, or any
/// change could hide files behind a new `.gitignore`.
pub(crate) fn is_tool_output(path: &str, folder: &Folder, parent: &Folder) -> bool {
    const NAMES: &[&str] =
        &["build", "builddir", "_build", "_", "dist", "htmlcov", "coverage", "out", "target"];
    let name = split(path).1;
    let ignores_all = |text: &[u8]| text.split(|&byte| byte == b'\n').any(|line| line.trim_ascii() == b"*");
    (name == "target" && TARGET_OWNERS.iter().any(|file| matches!(parent.stat(file), Ok(Some(_)))))
        || ((name.starts_with('.') || NAMES.contains(&name))
            && matches!(folder.read_entry(".gitignore"), Ok(Some(rules)) if ignores_all(&rules.bytes)))
}

fn matcher(text: &[u8]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in mendgate_diff::decode_utf8(text).lines() {
        // To git a brace is a plain character, and a pattern that it cannot read matches nothing.
        let line = line.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}");
        let _ = builder.add_line(None, &line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
