//! What commands leave in ignored files. Trees share the part that is [compiler output](compiled).
//! The rest is data, which only the tree that wrote it may see.

mod compiled;
mod undo;
mod writers;

use std::ops::RangeInclusive;

pub(crate) use compiled::Place;
pub(crate) use undo::IgnoredFiles;

use crate::error::Result;
use crate::folder::{Folder, join, split};
use crate::rules::Rules;
use crate::scan::{MAX_DEPTH, Stats};
use crate::stat::{Kind, Stat};

/// Ignored paths, sorted into the two kinds.
#[derive(Debug, Default)]
pub(crate) struct Inventory {
    /// Files, links and folders that are not compiler output. Such a folder may hold some.
    pub data: Stats,
    /// Files and whole folders.
    pub compiled: Vec<String>,
    /// When each of cargo's build scripts last ran.
    build_script_runs: Vec<RangeInclusive<i64>>,
}

impl Inventory {
    /// Lists `outermost` and all below them, except what is unreadable or deeper than [`MAX_DEPTH`].
    pub fn take(root: &Folder, outermost: &[String], rules: &Rules) -> Result<Self> {
        let mut inventory = Self::default();
        for path in outermost {
            let (parent, name) = split(path);
            let Some(folder) = root.find(parent)? else { continue };
            let Some(stat) = folder.stat(name)? else { continue };
            let place = compiled::Place::of(parent, &folder, compiled::Place::Ordinary);
            inventory.add(&folder, path.clone(), stat, place, rules)?;
        }
        Ok(inventory)
    }

    /// Whether a file of `data` that a command wrote is the output of a build script, such as generated source.
    /// It must be shared with cargo's own output, which records that the script need not run again.
    pub fn is_from_build_script(&self, stat: &Stat) -> bool {
        stat.git_mode().is_some() && self.build_script_runs.iter().any(|run| run.contains(&stat.changed))
    }

    /// Adds `path`, which is in `parent`.
    fn add(
        &mut self,
        parent: &Folder,
        path: String,
        stat: Stat,
        place: compiled::Place,
        rules: &Rules,
    ) -> Result<()> {
        let name = split(&path).1;
        // A repository in an ignored folder is data like any other.
        if name != ".git" && rules.is_reserved(&path) {
            return Ok(());
        }
        if place.holds_compiled(name, &stat) {
            self.build_script_runs.extend(place.build_script_runs(parent, name));
            self.compiled.push(path);
            return Ok(());
        }
        if stat.kind() == Kind::Folder && path.matches('/').count() < MAX_DEPTH {
            match self.add_contents(parent, &path, place, rules) {
                Err(error) if error.is_denial() => {}
                other => other?,
            }
        }
        self.data.insert(path, stat);
        Ok(())
    }

    fn add_contents(
        &mut self,
        parent: &Folder,
        path: &str,
        above: compiled::Place,
        rules: &Rules,
    ) -> Result<()> {
        let Some(folder) = parent.find(split(path).1)? else { return Ok(()) };
        let place = compiled::Place::of(path, &folder, above);
        let entries = folder.list()?;
        entries
            .into_iter()
            .try_for_each(|(name, stat)| self.add(&folder, join(path, &name), stat, place, rules))
    }
}

/// The folder that holds the bytecode of `path`, if that is Python source.
///
/// Python compares only a source's size and whole second. Ignored sources get no
/// [stamps](crate::stamps) to keep two versions apart, so their bytecode goes when they do.
pub(crate) fn bytecode_folder(path: &str) -> Option<String> {
    path.ends_with(".py").then(|| join(split(path).0, "__pycache__"))
}
