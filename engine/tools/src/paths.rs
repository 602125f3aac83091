//! Paths as text, with `/` between their parts.

/// Compiling a much longer pattern can exceed the limits of the library.
const MAX_GLOB_BYTES: usize = 200;

/// `path` as seen from `folder`. The empty string is the folder that both start from.
pub(crate) fn join(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with('/') || start.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `path`, then each folder above it, ending with the empty string.
pub(crate) fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// The matcher for a path with wildcards, or `None` for a plain path.
pub(crate) fn glob(path: &str) -> Option<globset::GlobMatcher> {
    if !path.contains(['*', '?']) || path.len() > MAX_GLOB_BYTES {
        return None;
    }
    Some(globset::GlobBuilder::new(path).literal_separator(true).build().ok()?.compile_matcher())
}
