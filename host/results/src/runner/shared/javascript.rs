//! What the JavaScript tools share: packages, workspaces, and the way into Node.

use mendgate_tools::{Step, Tool, find_tool, script_text, simple_commands};

use crate::inject::{Injection, Reporter, reporters};
use crate::paths::join;
use crate::rerun::{Checkout, command, title_pattern};
use crate::suite::{Project, Suite, above};
use crate::{Kind, Lookup, TestResult};

/// Starts a program that the project has installed, and downloads none.
pub(crate) const INSTALLED: &str = "npx --no-install";

pub(crate) const ENDINGS: &[&str] = &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];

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
        || project.concerns(ENDINGS);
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
        Some(tool) => matches!(tool, Tool::Node | Tool::Jest | Tool::Vitest | Tool::Mocha | Tool::Bun),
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

/// The words that start `tool`: the `test` script if that ends with it, since it has the project's settings, or
/// else the tool's `own` words.
pub(crate) fn launcher(tool: Tool, own: &str, checkout: &mut Checkout<'_>) -> String {
    checkout.needs("package.json");
    let script = (checkout.project.read)("package.json").and_then(|manifest| script_text(&manifest, "test"));
    let last = script.and_then(|script| simple_commands(&script).pop());
    match last.and_then(|words| find_tool(&words)) {
        Some((found, _)) if found == tool => "npm test --".to_owned(),
        _ => format!("{INSTALLED} {own}"),
    }
}

/// The command by which jest or vitest runs `failures` again. `before_files` is the option that takes their files.
pub(crate) fn rerun_files(
    tool: Tool,
    own: &str,
    before_files: &str,
    failures: &[&TestResult],
    checkout: &mut Checkout<'_>,
) -> Option<Vec<String>> {
    // The name of a project of the workspace may come before the path.
    let file = |failure: &&TestResult| checkout.file(failure.file.as_deref()?.rsplit(' ').next()?);
    let mut selection: Vec<String> = failures.iter().map(file).collect::<Option<_>>()?;
    if failures.iter().all(|failure| failure.kind == Kind::Test) {
        let pattern = title_pattern(failures.iter().map(|failure| failure.name.as_str()));
        selection.extend(pattern.map(|pattern| format!("--testNamePattern={pattern}$")));
    }
    Some(command(&format!("{} {before_files}", launcher(tool, own, checkout)), selection))
}
