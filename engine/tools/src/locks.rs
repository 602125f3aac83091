//! The lock files of package managers.

use crate::paths::file_name;

/// Each manifest, with the files in which a package manager records what it resolved to.
pub const LOCK_FILES: &[(&str, &[&str])] = &[
    ("Cargo.toml", &["Cargo.lock"]),
    (
        "package.json",
        &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"],
    ),
    ("pyproject.toml", &["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"]),
    ("go.mod", &["go.sum", "go.work.sum"]),
];

/// Whether a file is in [`LOCK_FILES`], or is named as other package managers name theirs.
pub fn is_lock_file(path: &str) -> bool {
    LOCK_FILES.iter().any(|(_, locks)| locks.contains(&file_name(path)))
        || [".lock", "-lock.json", "-lock.yaml"].iter().any(|ending| path.ends_with(ending))
}
