//! Versioned JSON files that are replaced in one step.

use std::io::{Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::TreeError;
use crate::error::{Doing, Result};
use crate::folder::Folder;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

/// Writes `data` so that it survives a power cut.
pub(crate) fn save(folder: &Folder, name: &str, data: &impl Serialize) -> Result<()> {
    let (draft, path) = (format!("{name}.new"), folder.path_of(name));
    let json = serde_json::to_vec(&Versioned { version: VERSION, data }).doing("write", &path)?;
    folder.remove_file(&draft)?;
    let mut file = folder.create(&draft, 0o600)?;
    file.write_all(&json).and_then(|()| file.sync_data()).doing("write", &path)?;
    folder.rename(&draft, folder, name)?;
    folder.sync()
}

pub(crate) fn load<T: DeserializeOwned>(folder: &Folder, name: &str) -> Result<Option<T>> {
    let Some(mut file) = folder.open_file(name)? else { return Ok(None) };
    let (mut json, path) = (Vec::new(), folder.path_of(name));
    file.read_to_end(&mut json).doing("read", &path)?;
    let reason = match serde_json::from_slice::<Versioned<T>>(&json) {
        Ok(Versioned { version: VERSION, data }) => return Ok(Some(data)),
        Ok(Versioned { version, .. }) => format!("it has format {version}; use the mendgate that wrote it"),
        Err(error) => format!("{error}; check the project's files, then remove the folder that holds it"),
    };
    Err(TreeError::Damaged { path, reason })
}
