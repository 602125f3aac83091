//! What the JavaScript tools share: packages, workspaces, and the way into Node.

use mendgate_tools::{Step, Tool, script_text};

use crate::Lookup;
use crate::inject::{Injection, Reporter, reporters};
use crate::paths::join;
use crate::suite::{Project, Suite, above};

/// The package's `test` script, or those of all the packages of a workspace.
pub(crate) fn detect(project: &Project<'_>) -> Option<Suite> {
    let manifest = (project.read)("package.json")?;
    let manager = if project.has("pnpm-lock.yaml") || project.has("pnpm-workspace.yaml") {
        "pnpm"
    } else if project.has("yarn.lock") {
        "yarn"
    } else {
        "npm"
    };
    let command = match manager {
        _ if has_test_script(&manifest) => format!("{manager} test"),
        "pnpm" if project.has("pnpm-workspace.yaml") => "pnpm -r --no-bail test".to_owned(),
        "npm" if is_workspace(project.read) => "npm test --workspaces --if-present".to_owned(),
        _ => return None,
    };
    let fits_target = project.target_names(&["npm", "npx", "pnpm", "yarn", "node", "tsc", "eslint"])
        || project.concerns(&["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"]);
    Some(Suite { command, fits_target })
}

pub(crate) fn is_workspace(read: Lookup<'_>) -> bool {
    read("pnpm-workspace.yaml").is_some()
        || read("package.json").is_some_and(|text| text.contains("\"workspaces\""))
}

/// Whether a `package.json` has a test script other than the one that `npm init` writes.
pub(crate) fn has_test_script(manifest: &str) -> bool {
    script_text(manifest, "test").is_some_and(|script| !script.contains("no test specified"))
}

/// The gap in a suite that runs inside one package of a workspace.
pub(crate) fn untested_packages(suite: &[Step], gates: &[Step], read: Lookup<'_>) -> Option<String> {
    let is_javascript = |step: &Step| match step.tool {
        Some(tool) => matches!(tool, Tool::Node | Tool::Jest | Tool::Vitest | Tool::Mocha),
        // The script of a package may start a runner that is not known.
        None => read(&join(&step.folder, "package.json")).is_some(),
    };
    let root = above().find(|folder| is_workspace(&|name| read(&join(folder, name))))?;
    let leaves_package = suite.iter().chain(gates).any(|step| step.folder.starts_with(".."));
    (!root.is_empty() && suite.iter().any(is_javascript) && !leaves_package).then(|| {
        format!(
            "the suite tests only this part of the workspace in `{root}`, so a regression in a package that uses it would not show; start there, or name a wider suite with `--suite`"
        )
    })
}

/// Has every Node process load `preload.cjs`, which attaches the `own` reporters when their tool starts.
pub(crate) fn inject(injection: &mut Injection<'_>, own: &[Reporter]) {
    injection.add_reporters(own);
    injection.add_reporters(reporters!["preload.cjs", "channel.cjs", "scripts.cjs"]);
    injection
        .prepend_even_if_assigned("NODE_OPTIONS", format!("--require={}/preload.cjs", injection.scratch));
    // A task runner must run every task, and replay none from its cache.
    injection.set("TURBO_FORCE", "true");
    injection.set("NX_SKIP_NX_CACHE", "true");
    injection.set("NX_DAEMON", "false");
}
