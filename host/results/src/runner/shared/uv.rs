//! Keeps `uv run` working with no network. uv takes each tree for a changed project, and would download what builds it.

use mendgate_files::Folder;

use crate::inject::Injection;
use crate::paths::join;
use crate::suite::above;

const MAX_ORIGIN_BYTES: usize = 1 << 16;

pub(super) fn keep_offline(injection: &mut Injection<'_>) {
    let Injection { request, steps, .. } = *injection;
    if (request.env)("MENDGATE_OFFLINE").is_none() {
        return;
    }
    let mut folders = steps.iter().map(|step| step.folder.clone()).chain(above());
    let project = folders.find(|folder| request.cwd.join(folder).join(".venv").exists());
    let needs_no_sync = project.is_some_and(|folder| {
        // With these keys, a project has uv compile it again when its sources change.
        let is_compiled =
            |name| (request.read)(&join(&folder, name)).is_some_and(|text| text.contains("cache-keys"));
        !["pyproject.toml", "uv.toml"].into_iter().any(is_compiled)
            && Folder::open(&request.cwd.join(&folder).join(".venv/lib")).is_ok_and(|lib| !holds_a_copy(&lib))
    });
    for name in ["UV_OFFLINE"].into_iter().chain(needs_no_sync.then_some("UV_NO_SYNC")) {
        if (request.env)(name).is_none() {
            injection.prepend(name, "true".to_owned());
        }
    }
}

/// Whether a package was installed from a folder and not as editable. Left as it is, that would be old code.
fn holds_a_copy(lib: &Folder) -> bool {
    let names = |folder: &Folder| folder.names().into_iter().flatten();
    let mut sites = names(lib).filter_map(|python| lib.folder(python).ok()?.folder("site-packages").ok());
    sites.any(|site| {
        names(&site).filter(|name| name.as_encoded_bytes().ends_with(b".dist-info")).any(|name| {
            let origin = site.folder(name).and_then(|info| info.read("direct_url.json", MAX_ORIGIN_BYTES));
            let origin: serde_json::Value =
                serde_json::from_slice(&origin.unwrap_or_default()).unwrap_or_default();
            origin.get("dir_info").is_some_and(|folder| folder["editable"] != true)
        })
    })
}
