//! Policies from OCI registries. Whether a registry may be asked is for the caller to decide.

#[cfg(feature = "oci")]
mod client;
#[cfg(feature = "oci")]
mod login;
mod manifest;
mod reference;

use std::path::PathBuf;

use mendgate_engine::{Cancel, Fault, codes};
use mendgate_runtime::DownloadCache;
pub(crate) use reference::Reference;

/// The registries, behind this user's cache.
#[derive(Debug)]
pub(crate) struct Registries {
    cache: Option<DownloadCache>,
}

impl Registries {
    pub fn new(cache_dir: Option<PathBuf>) -> Self {
        Self { cache: cache_dir.map(DownloadCache::open) }
    }

    /// The policy, if the cache has it whole. No connection is made and no login is read.
    pub fn cached(&self, reference: &Reference) -> Option<Vec<u8>> {
        let cache = self.cache.as_ref()?;
        cache.get(&manifest::component(&cache.get(&reference.digest)?).ok()?.digest)
    }

    /// The policy, from the cache or else from its registry. `tell_wait` hears of a download before it starts.
    pub fn fetch(
        &self,
        reference: &Reference,
        cancel: &Cancel,
        tell_wait: &dyn Fn(&str),
    ) -> Result<Vec<u8>, Fault> {
        if let Some(policy) = self.cached(reference) {
            return Ok(policy);
        }
        tell_wait(&format!("fetching `{}` from {}", reference.name, reference.registry));
        let Download { manifest, policy } = download(reference, cancel).map_err(|mut fault| {
            if fault.code == codes::REGISTRY {
                fault.message.insert_str(0, &format!("cannot fetch the policy `{reference}`: "));
            }
            fault
        })?;
        if let Some(cache) = &self.cache {
            cache.put(&policy);
            cache.put(&manifest);
        }
        Ok(policy)
    }
}

/// Whether two policies' names are references to the same repository.
#[cfg(feature = "cli")]
pub(crate) fn are_releases_of_one(a: &str, b: &str) -> bool {
    let repository = |name| Reference::parse(name).ok().map(|found| (found.registry, found.name));
    repository(a).is_some_and(|ours| Some(ours) == repository(b))
}

/// Both have been checked against their digests.
struct Download {
    manifest: Vec<u8>,
    policy: Vec<u8>,
}

#[cfg(feature = "oci")]
use client::download;

#[cfg(not(feature = "oci"))]
fn download(_: &Reference, _: &Cancel) -> Result<Download, Fault> {
    let message =
        "it is not in the cache, and this build has no registry client\nhint: turn on the feature `oci`";
    Err(Fault::invalid(codes::REGISTRY, message))
}
