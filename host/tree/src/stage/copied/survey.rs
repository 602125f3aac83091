//! Reading a copy after a command: what the command did to its tree.

use super::originals::{Content, Original, Plan};
use super::replica::Replica;
use crate::error::Result;
use crate::ignored::Inventory;
use crate::rules::is_tool_cache;
use crate::scan::{Ahead, Extent, Guide, Listing, Stats, scan};
use crate::stat::{Kind, Stat};
use crate::tree::FileTree;
use crate::{Written, WrittenFile};

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// Without the tree's own files that are sound.
    pub listing: Listing,
    /// The tree's own files that are gone, or have other bytes or permissions.
    pub altered: Vec<String>,
    /// Its own files that were written or linked to, and are the same for all that.
    pub touched: Vec<String>,
    /// Files that are neither the tree's nor ignored.
    pub new_files: Vec<String>,
}

impl Survey {
    pub fn take(replica: &Replica, plan: &Plan, tree: &FileTree) -> Result<Self> {
        let root = replica.root();
        root.set_permissions("", tree.project.folder().stat("")?.map_or(0, |own| own.permissions()) | 0o700)?;
        let mut listing = scan(root, &mut tree.clone(), Extent::Scratch, Ahead::new())?;
        let is_gone = |path: &&str| !listing.files.contains_key(*path) && replica.sound.contains_key(*path);
        let mut survey =
            Self { altered: tree.files().filter(is_gone).map(Into::into).collect(), ..Self::default() };

        listing.files.retain(|path, stat| replica.sound.get(path) != Some(stat));
        for (path, stat) in &listing.files {
            let is_same = || {
                replica
                    .sound
                    .get(path)
                    .is_some_and(|sound| (sound.mode, sound.size) == (stat.mode, stat.size))
                    && matches!((root.read_entry(path), tree.read(path)), (Ok(now), Ok(own)) if now == own)
            };
            match tree.owns(path) {
                true if is_same() => survey.touched.push(path.clone()),
                true => survey.altered.push(path.clone()),
                // The user's file, which a candidate's `.gitignore` cannot make part of the tree.
                false if plan.get(path).is_some_and(|planned| !matches!(planned, Original::Folder(_))) => {}
                false => survey.new_files.push(path.clone()),
            }
        }
        Ok(Self { listing, ..survey })
    }

    /// `seen` holds what this tree's earlier commands left.
    pub fn written(&self, replica: &Replica, plan: &Plan, tree: &FileTree, seen: &Stats) -> Result<Written> {
        let root = replica.root();
        let was_written = |&(path, stat): &(&String, &Stat)| match seen.get(path).or(replica.sound.get(path))
        {
            Some(before) if self.touched.binary_search(path).is_ok() => before.modified != stat.modified,
            before => before != Some(stat),
        };
        let written: Vec<_> = (self.listing.files.iter().chain(&self.listing.ignored))
            .filter(|(path, stat)| stat.kind() == Kind::File && !path.contains('\0'))
            .filter(was_written)
            .collect();

        let is_users_data = |path: &str| {
            matches!(plan.get(path), Some(Original::File(_, Content::Data | Content::Paths)))
                && !is_tool_cache(path)
        };
        let mut overwritten: Vec<_> = written.iter().filter(|(path, _)| is_users_data(path)).collect();
        if !overwritten.is_empty() {
            let mut outermost = self.listing.outermost_ignored.clone();
            outermost.retain(|path| !self.listing.dependencies.contains(path));
            let inventory = Inventory::take(root, &outermost, tree.rules())?;
            overwritten.retain(|(_, stat)| !inventory.is_from_build_script(stat));
        }
        let file = |path: &String| WrittenFile { path: path.clone(), on_disk: root.path_of(path) };
        Ok(Written {
            overwritten: overwritten.into_iter().map(|(path, _)| (*path).clone()).collect(),
            files: written.iter().map(|(path, _)| file(path)).collect(),
            altered: self.altered.clone(),
            ..Written::default()
        })
    }
}
