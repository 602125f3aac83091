//! Turning paths into the project into paths into its copy, and back.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use mendgate_diff::{Entry, Mode};

/// Where a project is, and where its copy is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The project's root.
    pub original: PathBuf,
    /// The copy's root.
    pub copy: PathBuf,
}

impl Relocation {
    /// `text`, with each absolute path into the project leading into the copy.
    pub fn to_copy(&self, text: &[u8]) -> Vec<u8> {
        let original = self.original.as_os_str().as_bytes();
        let (mut moved, mut done) = (Vec::new(), 0);
        for at in (0..text.len()).filter(|&at| text[at..].starts_with(original)) {
            if at >= done && starts_path(&text[..at]) && self.is_in_project(&text[at..]) {
                moved.extend_from_slice(&text[done..at]);
                moved.extend_from_slice(self.copy.as_os_str().as_bytes());
                done = at + original.len();
            }
        }
        moved.extend_from_slice(&text[done..]);
        moved
    }

    /// `text` as a command would have printed it in the project itself.
    pub fn to_original(&self, text: &str) -> String {
        text.replace(&*self.copy.to_string_lossy(), &self.original.to_string_lossy())
    }

    /// The project's `entry` at `path` as the copy must have it. A link that is absolute, or that leaves the project,
    /// would lead somewhere else from there.
    pub(crate) fn entry_in_copy(&self, path: &str, entry: Entry) -> Entry {
        if entry.mode != Mode::Symlink {
            return entry;
        }
        let link = self.original.join(crate::folder::decode(path));
        let mut start = link.parent().unwrap_or(&self.original);
        let mut rest = Path::new(OsStr::from_bytes(&entry.bytes)).components();
        while rest.as_path().starts_with(Component::ParentDir) {
            start = start.parent().unwrap_or(start);
            rest.next();
        }
        if start.starts_with(&self.original) && rest.as_path().is_relative() {
            return entry;
        }
        let target = start.join(rest);
        let target = target
            .strip_prefix(&self.original)
            .map_or_else(|_| target.clone(), |inside| self.copy.join(inside));
        Entry { bytes: target.as_os_str().as_bytes().into(), mode: Mode::Symlink }
    }

    /// Whether `text`, which starts like the project's root, starts with a path into the project.
    fn is_in_project(&self, text: &[u8]) -> bool {
        let root = self.original.as_os_str().len();
        let rest = text[root..].iter().take_while(|&&byte| is_in_path(byte)).count();
        let path = Path::new(OsStr::from_bytes(&text[..root + rest]));
        // A root such as `/app` is as likely to be the start of a URL's path.
        let is_unmistakable = self.original.iter().count() > 2 || path.extension().is_some();
        path.starts_with(&self.original) && (is_unmistakable || path.exists())
    }
}

fn is_in_path(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/._-+~".contains(&byte) || !byte.is_ascii()
}

/// Whether a path that follows `before` is absolute, and not the end of a longer one.
fn starts_path(before: &[u8]) -> bool {
    let length = before.iter().rev().take_while(|&&byte| is_in_path(byte)).count();
    match &before[before.len() - length..] {
        [] => !before.ends_with(b"}") && !before.ends_with(b")"),
        // The start of a line in JSON.
        b"n" => before.ends_with(b"\\n"),
        // As in `-I/project/include`.
        flag @ [b'-', ..] => !flag.contains(&b'/'),
        _ => before.ends_with(b"file://"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(original: &str, text: &str) -> String {
        let relocation = Relocation { original: original.into(), copy: "/copy".into() };
        String::from_utf8(relocation.to_copy(text.as_bytes())).unwrap()
    }

    #[test]
    fn only_whole_absolute_paths_move() {
        for (text, expected) in [
            ("#!/w/p/.venv/bin/python", "#!/copy/.venv/bin/python"),
            ("/w/p:/usr/bin:/w/p/bin", "/copy:/usr/bin:/copy/bin"),
            ("{'a': '/w/p/a'} -I/w/p file:///w/p", "{'a': '/copy/a'} -I/copy file:///copy"),
            (r#""failed in\n/w/p/a""#, r#""failed in\n/copy/a""#),
            ("cd /w/p&&ls", "cd /copy&&ls"),
        ] {
            assert_eq!(moved("/w/p", text), expected);
        }
        let others = "/w/p2 /w/p.old /mnt/w/p ../w/p ${A}/w/p $(a)/w/p http://host/w/p -I/x/w/p";
        assert_eq!(moved("/w/p", others), others);
    }

    #[test]
    fn below_a_root_of_one_name_only_what_exists_or_names_a_file_moves() {
        assert_eq!(moved("/usr", "/usr/bin /usr/login /usr/out.txt"), "/copy/bin /usr/login /copy/out.txt");
    }

    #[test]
    fn a_link_leads_from_the_copy_where_it_did_from_the_project() {
        let relocation = Relocation { original: "/w/p".into(), copy: "/copy".into() };
        for (target, expected) in [
            ("../a", "../a"),
            ("/bin/sh", "/bin/sh"),
            ("/w/p/a", "/copy/a"),
            ("../../../bin/sh", "/bin/sh"),
            ("../../p/a", "/copy/a"),
        ] {
            let link = Entry { bytes: target.as_bytes().into(), mode: Mode::Symlink };
            assert_eq!(&*relocation.entry_in_copy("tools/link", link).bytes, expected.as_bytes());
        }
    }
}
