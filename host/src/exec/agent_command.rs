//! Running a repairer's or a reviewer's command on a tree, and collecting what it leaves.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mendgate_engine::{Change, Fault, codes};
use mendgate_files::Folder;
use mendgate_sandbox::{Dialogue, Finished, Job, SharedFolder, Stream};
use mendgate_tree::{Relocation, TreeError};
use tempfile::TempDir;

use super::{Session, sandbox_fault, tree_fault};

/// How much of the end of each stream is kept.
const TAIL_BYTES: usize = 4 << 20;

/// A command to run on the baseline plus a change.
pub(crate) struct AgentCommand<'a> {
    pub argv: Vec<String>,
    pub stdin: Vec<u8>,
    pub env: Vec<(String, String)>,
    pub grants: mendgate_sandbox::Grants,
    pub timeout: Duration,
    pub exchange: &'a Exchange,
    /// Its `HOME`, in place of an empty one.
    pub home: Option<PathBuf>,
    pub read_only: bool,
}

/// How an [`AgentCommand`] ended, and what it left.
pub(crate) struct AgentOutput {
    pub finished: Finished,
    pub stdout: String,
    pub stderr: String,
    /// What it did to the tree that it was given, or why that cannot be a change.
    pub edit: Result<Change, String>,
    /// What the sandbox withheld from it, if it failed for that.
    pub denial: Option<String>,
}

/// A [`Dialogue`] that keeps what is worth reading of a command's output.
pub(crate) trait Conversation: Dialogue {
    /// Called with the command's working folder and its input, both with the paths that the command sees.
    fn begin(&mut self, folder: &Path, input: &[u8]);

    /// What stands for the command's standard output and its standard error.
    fn take_output(&mut self) -> [Tail; 2];
}

/// The end of a stream.
#[derive(Default)]
pub(crate) struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        if self.0.len() > 2 * TAIL_BYTES {
            self.0.drain(..self.0.len() - TAIL_BYTES);
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}

/// A folder that both the host and a command can read and write.
pub(crate) struct Exchange {
    dir: Folder,
    shared: SharedFolder,
    inside: PathBuf,
    _scratch: TempDir,
}

impl Exchange {
    /// The path at which the command finds the file `name`.
    pub fn path(&self, name: &str) -> String {
        self.inside.join(name).display().to_string()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Fault> {
        self.dir.write(name, bytes).map_err(|error| {
            Fault::new(
                codes::SCRATCH,
                format!("cannot write {name} in {}: {error}", self.shared.host.display()),
            )
        })
    }

    fn move_to_copy(&self, relocation: &Relocation) -> Result<(), Fault> {
        let names = self.dir.names().into_iter().flatten().filter_map(|name| name.into_string().ok());
        for name in names.collect::<Vec<_>>() {
            self.read(&name).map_or(Ok(()), |bytes| self.write(&name, &relocation.to_copy(&bytes)))?;
        }
        Ok(())
    }

    /// What the command wrote to `name`, if that is a regular file of at most 4 MiB.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.dir.read(name, TAIL_BYTES).ok()
    }
}

impl Session {
    pub fn exchange(&self) -> Result<Exchange, Fault> {
        let scratch = self.temp_dir()?;
        let dir = Folder::open(scratch.path()).map_err(|error| self.scratch_fault(&error))?;
        // The sandbox keeps its own files beside it, such as `HOME` where a grant takes the usual place.
        let shared = SharedFolder {
            host: scratch.path().to_owned(),
            inside: "/run/mendgate/io".into(),
            writable: true,
        };
        Ok(Exchange {
            dir,
            inside: self.sandboxed.sandbox.path_inside(&shared).to_owned(),
            shared,
            _scratch: scratch,
        })
    }

    pub fn run_agent(&self, tree: &Change, command: AgentCommand<'_>) -> Result<AgentOutput, Fault> {
        self.run_on_tree(tree, command, |job| {
            let [mut stdout, mut stderr] = <[Tail; 2]>::default();
            let finished = self.run(job, &self.sandboxed.cancel, &mut |stream, bytes| match stream {
                Stream::Stdout => stdout.push(bytes),
                Stream::Stderr => stderr.push(bytes),
            })?;
            Ok((finished, [stdout, stderr]))
        })
    }

    /// The same with `conversation` at the other end of the command's pipes.
    pub fn talk_to_agent(
        &self,
        tree: &Change,
        command: AgentCommand<'_>,
        conversation: &mut impl Conversation,
    ) -> Result<AgentOutput, Fault> {
        self.run_on_tree(tree, command, |job| {
            conversation.begin(&job.cwd, &job.stdin);
            let finished = self.sandboxed.sandbox.converse(job, conversation, &self.sandboxed.cancel);
            Ok((finished.map_err(sandbox_fault)?, conversation.take_output()))
        })
    }

    fn run_on_tree(
        &self,
        tree: &Change,
        command: AgentCommand<'_>,
        run: impl FnOnce(&Job) -> Result<(Finished, [Tail; 2]), Fault>,
    ) -> Result<AgentOutput, Fault> {
        self.on_own_stage(|stage| {
            let view = stage.edit(tree).map_err(tree_fault)?;
            let mut job = self.job(&command.argv, &view, command.grants, command.timeout);
            job.stdin = command.stdin;
            job.home = command.home;
            job.read_only = command.read_only;
            job.env.extend(command.env.into_iter().map(|(name, value)| (name.into(), value.into())));
            job.shared.push(command.exchange.shared.clone());
            // The prompt quotes output in which the project's own path stands.
            if let Some(relocation) = &view.relocation {
                job.stdin = relocation.to_copy(&job.stdin);
                command.exchange.move_to_copy(relocation)?;
            }
            let ran = run(&job);
            let captured = stage.capture(view);
            let (finished, printed) = ran?;
            if finished.cancelled {
                return Err(Fault::cancelled());
            }
            let edit = match captured {
                Ok(change) => Ok(tree.reversed().then(&stage.without_litter(&change))),
                Err(error @ TreeError::Unsupported { .. }) => Err(error.to_string()),
                Err(error) => return Err(tree_fault(error)),
            };
            let [stdout, stderr] = printed.map(|tail| tail.text());
            let denial = (!finished.success())
                .then(|| super::denial(&self.sandboxed.sandbox, &format!("{stdout}\n{stderr}"), &job))
                .flatten();
            Ok(AgentOutput { finished, stdout, stderr, edit, denial })
        })
    }
}
