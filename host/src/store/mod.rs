//! Runs on disk.

mod folder;
mod frozen;
mod log;
mod owner;
mod runs;
mod shared;

pub(crate) use folder::RunFolder;
pub(crate) use frozen::Frozen;
use mendgate_engine::codes;
pub(crate) use runs::Runs;

/// The proven diff's name in a run's folder.
pub(crate) const FIX_PATCH: &str = "fix.patch";
/// The name of the signed verdict.
pub(crate) const ATTESTATION: &str = "attestation.json";
/// The name of the list of the baseline's files, by which `apply` tells what has changed since.
pub(crate) const BASELINE_FILES: &str = "baseline.json";

/// The most that is read of one file of a run.
pub(crate) const MAX_FILE_BYTES: usize = 1 << 30;

/// Names the file and the next step in a system error.
fn io_fault(action: &str, path: &std::path::Path, error: &std::io::Error) -> mendgate_engine::Fault {
    let next = match error.kind() {
        std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => {
            "; free some space, then `mendgate resume`"
        }
        std::io::ErrorKind::PermissionDenied | std::io::ErrorKind::ReadOnlyFilesystem => {
            "; `--runs-dir` stores runs elsewhere"
        }
        _ => "",
    };
    mendgate_engine::Fault::new(codes::STORE, format!("cannot {action} {}: {error}{next}", path.display()))
}
