//! Reading an overlay's upper layer: what a command did to the tree below it.

use std::collections::BTreeSet;

use crate::error::{Doing, Result};
use crate::folder::Folder;
use crate::scan::{Ahead, Extent, Guide, Listing, scan};
use crate::tree::FileTree;
use crate::write::remove_if_spent;

/// Marks a folder that was removed and made again, and so hides all that lower layers have in it.
const OPAQUE: &str = "user.overlay.opaque";

#[derive(Debug)]
pub(super) struct Upper {
    pub listing: Listing,
    /// The tree's own files that the layer hides or has a copy of.
    pub covered: BTreeSet<String>,
    opaque: Vec<String>,
}

impl Upper {
    pub fn read(upper: &Folder, tree: &FileTree) -> Result<Self> {
        upper.set_permissions("", upper.stat("")?.map_or(0, |stat| stat.permissions()) | 0o700)?;
        let listing = scan(upper, &mut tree.clone(), Extent::Scratch, Ahead::new())?;
        let mut opaque = Vec::new();
        for path in listing.folders.keys() {
            let mut value = [0; 1];
            let Some(folder) = upper.find(path)? else { continue };
            if rustix::fs::fgetxattr(&folder, OPAQUE, &mut value).is_ok() && value == *b"y" {
                opaque.push(path.clone());
            }
        }
        let mut covered = BTreeSet::new();
        for path in listing.files.keys().chain(&listing.special).chain(&opaque) {
            covered.extend(tree.below(path).map(str::to_owned));
        }
        let all = listing.files.keys().chain(&listing.special).chain(listing.folders.keys());
        covered.extend(all.filter(|path| tree.owns(path)).cloned());
        Ok(Self { listing, covered, opaque })
    }

    /// The files that are neither the tree's nor ignored.
    pub fn new_files<'a>(&'a self, tree: &'a FileTree) -> impl Iterator<Item = &'a String> {
        self.listing.files.keys().filter(|path| !tree.owns(path))
    }

    /// Leaves only ignored files in the layer, and the new paths in `kept` that cover nothing.
    pub fn clear(&self, upper: &Folder, tree: &FileTree, kept: &BTreeSet<String>) -> Result<()> {
        let Listing { files, special, folders, reserved, .. } = &self.listing;
        for path in files.keys().chain(special).chain(reserved) {
            if !kept.contains(path) || tree.owns_below(path) {
                upper.remove_all(path)?;
            }
        }
        for path in self.opaque.iter().filter(|path| tree.owns_below(path)) {
            let Some(folder) = upper.find(path)? else { continue };
            rustix::fs::fremovexattr(&folder, OPAQUE).doing("write", folder.path())?;
        }
        for path in folders.keys().rev() {
            if tree.owns(path) {
                upper.remove_all(path)?;
            } else if tree.owns_below(path) {
                upper.remove_if_empty(path);
            } else if !kept.contains(path) {
                remove_if_spent(upper, path)?;
            }
        }
        Ok(())
    }
}
