//! What an overlay cannot do, although the project's own filesystem can.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{getegid, geteuid};

use super::Case;
use super::line::Line;
use crate::{Denial, Level, View};

const CROSS_DEVICE: &[&str] = &["cross-device link"];
/// Rust's errors name no path.
const BARE_CROSS_DEVICE: &[&str] = &["code: 18, kind: crossesdevices", "(os error 18)"];
const UNMAPPED: &[&str] = &["value too large for defined data type"];
/// No grant helps: the job has to run without an overlay.
const NO_OVERLAY: &str = "--sandbox reduced";

pub(super) fn is_suspect(line: &Line) -> bool {
    line.has_any(CROSS_DEVICE) || line.has_any(UNMAPPED)
}

pub(super) fn refused(case: &Case, line: &Line) -> Option<Denial> {
    if case.level != Level::Full {
        return None;
    }
    let (root, paths) = (case.job.view.root(), line.paths(&case.job.cwd));
    let layered = !matches!(case.job.view, View::InPlace { .. });
    let mut in_project = paths.iter().filter(|path| path.starts_with(root));
    let what = if line.has_any(UNMAPPED) {
        let mut on_the_way = in_project.flat_map(|path| path.ancestors().take_while(|part| *part != root));
        let foreign = on_the_way.find(|path| layered && is_unmapped(path))?;
        format!(
            "{} belongs to another user or group, so an overlay cannot change it; make it yours",
            foreign.display()
        )
    } else if !line.has_any(CROSS_DEVICE) {
        return None;
    } else if let Some(folder) = in_project.clone().find(|path| layered && *path != root && path.is_dir()) {
        format!("an overlay cannot rename {}, a folder that was there before the command", folder.display())
    } else if paths.iter().any(|path| path.starts_with("/tmp") && !path.starts_with(root))
        && in_project.next().is_some()
    {
        let device = |path: &Path| path.metadata().ok().map(|meta| meta.dev());
        let outside = case.host.path_in("TMPDIR").unwrap_or_else(|| "/tmp".into());
        (device(root) == device(&outside)).then_some(())?;
        "TMPDIR and the project are different filesystems in the sandbox, so nothing can be renamed between them".into()
    } else if layered && line.has_any(BARE_CROSS_DEVICE) {
        "an overlay cannot rename a folder that was there before the command, or move a file in from TMPDIR"
            .into()
    } else {
        return None;
    };
    Some(Denial { what, grant: NO_OVERLAY.into() })
}

fn is_unmapped(path: &Path) -> bool {
    let own = (geteuid().as_raw(), getegid().as_raw());
    !geteuid().is_root() && path.symlink_metadata().is_ok_and(|meta| (meta.uid(), meta.gid()) != own)
}
