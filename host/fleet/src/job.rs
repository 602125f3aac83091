//! One repair as it is asked for, and the name that makes a second request for it a duplicate.

use anyhow::{Result, bail, ensure};
use mendgate::engine::{Command, digest};
use serde::{Deserialize, Serialize};

const REPOSITORY_BYTES: usize = 1000;
const COMMAND_BYTES: usize = 8000;
const NAME_CHARS: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Have the tenant's repairer make the command pass
    #[default]
    Fix,
    /// Judge the commit, whatever kind of change it is
    Check,
    /// Prove that the commit mends the command
    Verify,
}

/// Temporal stores this, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub tenant: String,
    pub repository: String,
    /// A whole id, so that every worker sees the same files.
    pub commit: String,
    pub mode: Mode,
    /// The same for what `check` and `verify` hold the commit against.
    pub base: Option<String>,
    pub command: Option<Command>,
    /// Makes it a new repair of what was asked for before.
    pub again: Option<String>,
}

impl Job {
    /// Names its workflow, its run and its folder in the store.
    pub fn id(&self) -> String {
        let command = self.command.as_ref().map(words);
        let all = serde_json::json!([
            self.tenant,
            without_suffix(&self.repository),
            self.commit,
            self.mode,
            self.base,
            command,
            self.again
        ]);
        let digest = digest(all.to_string().as_bytes());
        let name = without_suffix(&self.repository).rsplit(['/', ':']).next().unwrap_or_default();
        let name: String = name.chars().filter(|c| is_name_char(*c)).take(NAME_CHARS).collect();
        format!("{}.{name}.{:.7}.{digest:.16}", self.tenant, self.commit)
    }

    /// A worker checks this too, since anything that can reach Temporal can start a workflow.
    pub fn validate(&self) -> Result<()> {
        check_tenant(&self.tenant)?;
        check_repository(&self.repository)?;
        ensure!(
            self.base.iter().chain([&self.commit]).all(|id| is_commit_id(id)),
            "a commit is not a whole id"
        );
        ensure!(
            self.base.is_none() || self.mode != Mode::Fix,
            "`fix` takes no base; leave it out, or choose `check`"
        );
        ensure!(
            self.again.as_ref().is_none_or(|label| label.len() <= NAME_CHARS),
            "`again` is longer than {NAME_CHARS} bytes; shorten it"
        );
        let command = self.command.as_ref().map(ToString::to_string);
        ensure!(
            command.is_none_or(|text| !text.trim().is_empty() && text.len() <= COMMAND_BYTES),
            "the command must have 1 to {COMMAND_BYTES} bytes; put a longer one in a script"
        );
        Ok(())
    }
}

/// A string with nothing in it for a shell to do is the same command as the list of its words.
fn words(command: &Command) -> Vec<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_./:,@+=".contains(c);
    match command {
        Command::Shell(text) if text.chars().all(is_plain) => {
            text.split_whitespace().map(str::to_owned).collect()
        }
        _ => command.argv(),
    }
}

/// One repository is written with and without these.
pub fn without_suffix(repository: &str) -> &str {
    repository.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/')
}

/// As for git, a name with a colon before its first slash is a URL, and any other a folder.
pub fn is_url(repository: &str) -> bool {
    repository.split('/').next().is_some_and(|start| start.contains(':'))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

pub fn check_tenant(name: &str) -> Result<()> {
    ensure!(
        (1..=NAME_CHARS).contains(&name.len()) && name.chars().all(is_name_char),
        "{name:?} cannot be a tenant's name; use 1 to {NAME_CHARS} letters, digits, `-` and `_`"
    );
    Ok(())
}

pub fn is_commit_id(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// No message quotes the URL, which may be refused because it holds a secret.
pub fn check_repository(url: &str) -> Result<()> {
    ensure!(
        (1..=REPOSITORY_BYTES).contains(&url.len())
            && !url.starts_with('-')
            && !url.contains(char::is_control),
        "the repository must be one line of 1 to {REPOSITORY_BYTES} bytes that does not start with `-`"
    );
    let (scheme, rest) =
        url.split_once("://").unwrap_or((if url.starts_with('/') { "file" } else { "ssh" }, url));
    ensure!(
        ["https", "http", "ssh", "git", "file"].contains(&scheme)
            && (scheme != "ssh" || !rest.contains("::")),
        "the repository must be a folder, or a URL for https, http, ssh or git"
    );
    let user = rest.split('/').next().and_then(|authority| Some(authority.rsplit_once('@')?.0));
    if user.is_some_and(|user| scheme != "ssh" || user.contains(':'))
        || (scheme != "file" && rest.contains(['?', '#']))
    {
        bail!(
            "the repository's URL has a user, a password or a query, and Temporal would store that\nhint: give the \
             workers a git credential helper or an ssh key, and submit the bare URL"
        );
    }
    // Either could lead out of the folder that a tenant is held to.
    ensure!(
        !rest.split(['/', ':', '\\']).any(|part| part == "..") && !rest.replace("%20", "").contains('%'),
        "the repository's URL has `..` or a `%` escape; write it plainly"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_url_with_a_secret_or_a_way_out_is_taken() {
        for url in [
            "https://host/a/b.git",
            "git@host:a/b",
            "ssh://git@host:22/a",
            "/srv/git/a b",
            "https://host/a%20b/c",
        ] {
            assert!(check_repository(url).is_ok(), "{url}");
        }
        for url in [
            "https://swordfish@host/a",
            "https://me:swordfish@host/a",
            "ssh://me:swordfish@host/a",
            "https://host/a?token=swordfish",
            "https://host/ours/../theirs",
            "https://host/ours/%2e%2e/theirs",
            "git@host:../theirs",
            "ext::sh -c id",
            "ftp://host/a",
            "--upload-pack=id",
            "",
        ] {
            assert!(!check_repository(url).unwrap_err().to_string().contains("swordfish"), "{url}");
        }
    }

    #[test]
    fn a_job_is_named_by_all_that_it_asks_and_not_by_its_spelling() {
        let job = Job {
            tenant: "shop".into(),
            repository: "https://host/cart".into(),
            commit: "a".repeat(40),
            ..Job::default()
        };
        assert!(job.id().starts_with("shop.cart.aaaaaaa."));
        assert_eq!(job.id(), Job { repository: "https://host/cart.git/".into(), ..job.clone() }.id());
        let running = |words: &[&str]| {
            Job {
                command: Some(Command::from_words(words.iter().map(ToString::to_string).collect())),
                ..job.clone()
            }
            .id()
        };
        assert_eq!(running(&["pytest  -q"]), running(&["pytest", "-q"]));
        assert_ne!(running(&["pytest *"]), running(&["pytest", "*"]));
        for other in [
            Job { again: Some("2".into()), ..job.clone() },
            Job { repository: "https://other/cart".into(), ..job.clone() },
            Job { commit: "a".repeat(39) + "b", ..job.clone() },
            Job { mode: Mode::Check, ..job.clone() },
            Job { command: Some(Command::from_words(vec!["make".into()])), ..job.clone() },
        ] {
            assert_ne!(job.id(), other.id());
        }
    }
}
