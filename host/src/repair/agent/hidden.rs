//! Keeping the project's settings for an agent from that agent, where it has no flag that turns them off.
//!
//! They are removed just before the program starts. A repairer is given an overlay or a copy, never the user's own
//! folder. A change to its tree would not do: that misses ignored files, which a gate could have written.

use std::path::{Path, PathBuf};

use mendgate_engine::{Bench, Change, Fault, codes};

use super::Agent;
use super::launch::Launch;

/// A link on the way to a hidden path is removed first, so that nothing is deleted through it.
const SCRIPT: &str = r#"left=
for path in $MENDGATE_ON_THE_WAY; do [ ! -L "$path" ] || rm -f -- "$path" || exit; done
rm -f -- $MENDGATE_HIDDEN 2>/dev/null; rm -rf -- $MENDGATE_HIDDEN_FOLDERS 2>/dev/null
for path in $MENDGATE_HIDDEN; do [ ! -f "$path" ] || left=$path; done
for path in $MENDGATE_HIDDEN_FOLDERS; do [ ! -e "$path" ] || left=$path; done
[ -z "$left" ] || { echo "cannot hide $left from the agent" >&2; exit 1; }
exec "$0" "$@""#;

/// One of a preset's `hidden`, in the working folder or one above it.
struct Hidden<'a> {
    /// With a final `/` for a folder.
    name: &'a str,
    /// From the project's root.
    path: PathBuf,
    /// From the working folder to the one that it is in.
    way_up: String,
}

impl Agent {
    fn hidden(&self, folder: &str) -> Vec<Hidden<'_>> {
        let mut all = Vec::new();
        for (steps, above) in Path::new(folder).ancestors().enumerate() {
            let names = self.preset.hidden.iter();
            all.extend(names.map(|name| Hidden {
                name,
                path: above.join(name),
                way_up: "../".repeat(steps),
            }));
        }
        all
    }

    pub(super) fn hide(&self, launch: &mut Launch, folder: &str, bench: &dyn Bench) -> Result<(), Fault> {
        // In a copy of the project, a folder with no project file in it may be a link to the user's real
        // folder. Nothing may be deleted through that link.
        if self.preset.hidden.is_empty()
            || !bench.files()?.iter().any(|path| Path::new(path).starts_with(folder))
        {
            return Ok(());
        }
        // Nor where the agent is granted to write in the project, since those files are the real ones.
        let root = self.session.sandboxed.project().root();
        let granted = self.access.network.grants.write.iter().filter_map(|path| path.strip_prefix(root).ok());
        let [mut on_the_way, mut files, mut folders] = <[Vec<String>; 3]>::default();
        for Hidden { name, way_up, path } in self.hidden(folder) {
            if granted.clone().any(|granted| overlap(granted, &path)) {
                if root.join(&path).exists() {
                    return Err(self.cannot_hide(&path));
                }
                continue;
            }
            let bare = name.trim_end_matches('/');
            on_the_way.extend(mendgate_diff::folders_of(bare).map(|above| format!("{way_up}{above}")));
            if bare == name { &mut files } else { &mut folders }.push(format!("{way_up}{bare}"));
        }
        let lists = [("ON_THE_WAY", on_the_way), ("HIDDEN", files), ("HIDDEN_FOLDERS", folders)];
        launch.env.extend(lists.map(|(name, paths)| (format!("MENDGATE_{name}"), paths.join(" "))));
        launch.argv.splice(..0, ["sh", "-c", SCRIPT].map(str::to_owned));
        Ok(())
    }

    fn cannot_hide(&self, path: &Path) -> Fault {
        let message = format!(
            "{} must be kept from the agent `{}`, which is granted to write there\nhint: take that path out of the repairer's grants",
            path.display(),
            self.name
        );
        Fault::new(codes::REPAIRER_SETUP, message)
    }

    /// Takes the removals out of `edit`, and whatever the agent wrote in those places.
    pub(super) fn drop_hidden(&self, edit: &mut Change, folder: &str) {
        let hidden = self.hidden(folder);
        let is_hidden = |path: &&str| hidden.iter().any(|one| one.covers(Path::new(path)));
        let paths: Vec<String> =
            edit.files().map(|(path, _)| path).filter(is_hidden).map(str::to_owned).collect();
        paths.iter().for_each(|path| edit.set(path, None, None));
    }
}

impl Hidden<'_> {
    /// Whether `file` is this, lies in it, or is a link on the way to it.
    fn covers(&self, file: &Path) -> bool {
        self.path.starts_with(file) || self.name.ends_with('/') && file.starts_with(&self.path)
    }
}

fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}
