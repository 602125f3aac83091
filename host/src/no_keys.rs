//! Stands in for `keys` in a build without the feature `sign`, where no request can have a key.

use std::path::PathBuf;

#[derive(Clone)]
pub(crate) enum SigningKey {}

impl SigningKey {
    pub fn file(&self) -> Option<PathBuf> {
        match *self {}
    }

    pub fn seal(&self, _: &[u8]) -> String {
        match *self {}
    }
}
