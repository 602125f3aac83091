//! Turns the paths that tools print into paths from the working folder.

use std::path::{Component, Path, PathBuf};

/// The folder that a command runs in.
#[derive(Clone)]
pub(crate) struct Root {
    given: PathBuf,
    /// Tools print the path with its links resolved.
    resolved: PathBuf,
}

impl Root {
    pub fn new(cwd: &Path) -> Self {
        Self { given: cwd.to_owned(), resolved: cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned()) }
    }

    /// The path to `file`, which a tool working in `folder` printed. Either may be relative or absolute.
    pub fn relative(&self, folder: &str, file: &str) -> String {
        let path = Path::new(folder).join(file);
        let path = normalise(&self.resolved.join(path.strip_prefix(&self.given).unwrap_or(&path)));
        let shared = path.components().zip(self.resolved.components()).take_while(|(a, b)| a == b).count();
        let up = self.resolved.components().skip(shared).map(|_| Component::ParentDir);
        let parts: Vec<_> =
            up.chain(path.components().skip(shared)).map(|part| part.as_os_str().to_string_lossy()).collect();
        if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
    }

    /// The absolute path of the project's `file`, if it is there.
    pub fn find(&self, file: &str) -> Option<String> {
        Some(self.resolved.join(file))
            .filter(|path| path.is_file())
            .map(|path| path.to_string_lossy().into_owned())
    }

    /// Like [`Self::relative`] for paths that start at a workspace: a folder at or above `folder` with `manifest`.
    pub fn relative_in_workspace(&self, folder: &str, file: &str, manifest: &str) -> String {
        let start = normalise(&self.resolved.join(folder));
        let workspace =
            start.ancestors().find(|above| above.join(file).is_file() && above.join(manifest).is_file());
        self.relative(&workspace.unwrap_or(&start).to_string_lossy(), file)
    }
}

/// `path` inside `folder`, both from the working folder, which is the empty string.
pub(crate) fn join(folder: &str, path: &str) -> String {
    normalise(&Path::new(folder).join(path)).to_string_lossy().into_owned()
}

fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
