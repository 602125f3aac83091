//! The git program, for reaching repositories. It finds credentials as it does for the user who runs it.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const TIME_LIMIT: Duration = Duration::from_secs(1800);

/// What it printed.
pub async fn git(dir: &Path, args: &[&str]) -> Result<String> {
    let mut command = tokio::process::Command::new("git");
    command
        .args(["-c", "core.hooksPath=/dev/null"])
        .args(args)
        .current_dir(dir)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    // A repository's own files could send Git LFS to any server.
    command.envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_LFS_SKIP_SMUDGE", "1"),
        ("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file"),
    ]);
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = tokio::time::timeout(TIME_LIMIT, command.output()).await;
    let output = output
        .with_context(|| format!("`git {}` took too long", args[0]))?
        .context("cannot run git; install it")?;
    ensure!(
        output.status.success(),
        "`git {}` failed: {}",
        args[0],
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
