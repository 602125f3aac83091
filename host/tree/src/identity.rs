//! A digest of a baseline's content. It is made of git's blob ids, so that unchanged files need not be read.

use std::collections::HashMap;

use mendgate_diff::Mode;
use sha2::{Digest, Sha256};

use crate::Project;
use crate::error::{Doing, Result};
use crate::git::blob_id;
use crate::stat::Stat;
use crate::survey::Survey;

pub(crate) fn of_commit(project: &Project) -> String {
    let Survey { files, repositories, working, .. } = project.survey();
    let mut hash = Sha256::new();
    for path in project.all_files() {
        let Some(blob) = repositories.of(path).and_then(|repository| repository.base(path)) else { continue };
        match (working.get(path), files.get(path)) {
            (None, Some(stat)) if stat.is_too_large() => {
                add(&mut hash, path, stat.git_mode(), &stand_in(stat))
            }
            (None, stat) => add(&mut hash, path, stat.and_then(Stat::git_mode), &blob.id),
            (Some(file), _) => add(&mut hash, path, file.before.as_ref().map(|entry| entry.mode), &blob.id),
        }
    }
    format!("{:x}", hash.finalize())
}

pub(crate) fn of_disk(project: &Project) -> Result<String> {
    let Survey { files, repositories, .. } = project.survey();
    let mut ids: Vec<_> = files
        .iter()
        .map(|(path, stat)| Some(repositories.of(path)?.vouches(path, stat)?.id.as_str()))
        .collect();

    // A file that git would call unchanged gets git's id, though its bytes may differ by a conversion.
    let mut doubtful: HashMap<&str, Vec<_>> = HashMap::new();
    for ((path, stat), id) in files.iter().zip(&mut ids).filter(|(_, id)| id.is_none()) {
        let Some(repository) = repositories.of(path).filter(|_| !stat.is_too_large()) else { continue };
        if let Some(blob) = repository.base(path).filter(|blob| blob.mode.is_some()) {
            doubtful.entry(&repository.folder).or_default().push((path.as_str(), blob));
            *id = Some(&blob.id);
        }
    }
    let mut changed = std::collections::HashSet::new();
    for repository in repositories.all() {
        let blobs = doubtful.remove(repository.folder.as_str()).unwrap_or_default();
        let originals =
            repository.originals(&blobs, (project.folder(), files), &|path| project.read_found(path))?;
        changed.extend(
            originals.into_iter().filter(|(_, original)| !matches!(original, Ok(None))).map(|(path, _)| path),
        );
    }

    let digits = project.commit().map_or(40, str::len);
    let mut hash = Sha256::new();
    for ((path, stat), id) in files.iter().zip(ids) {
        match id.filter(|_| !changed.contains(path.as_str())) {
            _ if stat.is_too_large() => add(&mut hash, path, stat.git_mode(), &stand_in(stat)),
            Some(id) => add(&mut hash, path, stat.git_mode(), id),
            None => {
                let id = match project.read_found(path) {
                    Ok(Some(file)) => {
                        blob_id(&*file.bytes, file.bytes.len() as u64, digits).doing("read", path)?
                    }
                    Err(error @ crate::TreeError::Moved { .. }) => return Err(error),
                    _ => stand_in(stat),
                };
                add(&mut hash, path, stat.git_mode(), &id);
            }
        }
    }
    Ok(format!("{:x}", hash.finalize()))
}

/// A file that cannot be read, or is too large for any change, counts by its size.
fn stand_in(stat: &Stat) -> String {
    format!("{} bytes", stat.size)
}

fn add(hash: &mut Sha256, path: &str, mode: Option<Mode>, id: &str) {
    for field in [path, mode.map_or("", Mode::as_git), id] {
        hash.update((field.len() as u32).to_le_bytes());
        hash.update(field);
    }
}
