//! The packages that the baseline's `setup` installed. They wait beside the copy for a repairer, in whose tree
//! no `setup` runs and who could not run the tests without them. No gate sees them again.

use mendgate_diff::folders_of;

use super::replica::Replica;
use crate::error::Result;
use crate::folder::split;
use crate::scan::Guide;
use crate::tree::FileTree;

const SHELF: &str = "packages";

/// The paths of their folders. On the shelf, each is named by its place in this list.
#[derive(Debug, Default)]
pub(super) struct Packages(Vec<String>);

impl Packages {
    /// Takes `folders` out of the copy, unless some are kept already.
    pub fn keep(&mut self, replica: &Replica, folders: Vec<String>) -> Result<()> {
        if !self.0.is_empty() {
            return Ok(());
        }
        self.0 = folders;
        self.take_back(replica)
    }

    pub fn take_back(&self, replica: &Replica) -> Result<()> {
        for (number, path) in self.0.iter().enumerate() {
            let (shelf, name) = (replica.slot.private().make(SHELF)?, number.to_string());
            if shelf.stat(&name)?.is_none() && replica.root().stat(path)?.is_some() {
                replica.root().rename(path, &shelf, &name)?;
            }
        }
        Ok(())
    }

    pub fn lend(&self, replica: &Replica, tree: &FileTree) -> Result<()> {
        for (number, path) in self.0.iter().enumerate() {
            let (shelf, kept) = (replica.slot.private().make(SHELF)?, number.to_string());
            let has_room =
                replica.root().stat(path)?.is_none() && !folders_of(path).any(|above| tree.owns(above));
            if has_room && shelf.stat(&kept)?.is_some() {
                let (parent, name) = split(path);
                shelf.rename(&kept, &replica.make_folder(parent)?, name)?;
            }
        }
        Ok(())
    }

    pub fn hold(&self, path: &str) -> bool {
        folders_of(path).any(|folder| self.0.iter().any(|kept| kept == folder))
    }

    pub fn discard(&mut self, replica: &Replica) -> Result<()> {
        self.0.clear();
        replica.slot.private().remove_all(SHELF)
    }
}
