//! Watching a started command: feeding its input, passing on its output, and stopping it at a limit.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, read, write};

use crate::{Cancel, Exit, Finished, Job, Limit, SandboxError, Stream};

/// How often the cancel flag and the limits are looked at.
const TICK: Duration = Duration::from_millis(20);
/// How long a command gets between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);
const CHUNK: usize = 64 * 1024;

/// A started process tree.
pub(crate) trait Running {
    /// Becomes readable when the tree has ended, where the system offers that.
    fn end_signal(&self) -> Option<BorrowedFd<'_>>;
    fn has_ended(&mut self) -> bool;
    /// A limit on memory, processes or disk that the tree has passed.
    fn passed_limit(&mut self) -> Option<Limit>;
    fn terminate(&mut self);
    fn kill(&mut self);
}

/// The command's ends of its three pipes.
pub(crate) struct Stdio {
    pub input: PipeReader,
    pub output: PipeWriter,
    pub errors: PipeWriter,
}

/// The host's side of one job.
pub(crate) struct Watch<'a> {
    job: &'a Job,
    sink: &'a mut dyn FnMut(Stream, &[u8]),
    cancel: &'a Cancel,
    started: Instant,
    /// The reader is kept so that writing can never raise SIGPIPE in the host.
    input: Option<(PipeWriter, PipeReader)>,
    unsent: &'a [u8],
    outputs: Vec<(Stream, PipeReader)>,
    buffer: Vec<u8>,
    allowance: u64,
    limit: Option<Limit>,
    cancelled: bool,
}

impl<'a> Watch<'a> {
    pub fn new(job: &'a Job, sink: &'a mut dyn FnMut(Stream, &[u8]), cancel: &'a Cancel) -> Self {
        Self {
            job,
            sink,
            cancel,
            started: Instant::now(),
            input: None,
            unsent: &job.stdin,
            outputs: Vec::new(),
            buffer: Vec::new(),
            allowance: job.limits.output.unwrap_or(u64::MAX),
            limit: None,
            cancelled: false,
        }
    }

    pub fn connect(&mut self) -> Result<Stdio, SandboxError> {
        self.make_pipes()
            .map_err(|source| SandboxError::Io { action: "create the job's pipes".into(), source })
    }

    fn make_pipes(&mut self) -> io::Result<Stdio> {
        let (input, feeder) = io::pipe()?;
        if !self.unsent.is_empty() {
            ioctl_fionbio(&feeder, true)?;
            self.input = Some((feeder, input.try_clone()?));
        }
        let mut open = |stream| -> io::Result<PipeWriter> {
            let (reader, writer) = io::pipe()?;
            ioctl_fionbio(&reader, true)?;
            self.outputs.push((stream, reader));
            Ok(writer)
        };
        let output = open(Stream::Stdout)?;
        let errors = if self.job.merge_output { output.try_clone()? } else { open(Stream::Stderr)? };
        Ok(Stdio { input, output, errors })
    }

    /// Returns once `tree` has ended and its output has been passed on.
    pub fn until_end(&mut self, tree: &mut dyn Running) -> Result<(), SandboxError> {
        let mut kill_at: Option<Instant> = None;
        while !tree.has_ended() {
            let now = Instant::now();
            match kill_at {
                Some(at) if now >= at => tree.kill(),
                Some(_) => {}
                None => {
                    let late = self.job.limits.time.is_some_and(|time| now - self.started >= time);
                    self.cancelled = self.cancel.is_cancelled();
                    self.limit = self.limit.or_else(|| tree.passed_limit()).or(late.then_some(Limit::Time));
                    if self.limit.is_some_and(|limit| limit != Limit::Time) {
                        tree.kill();
                        kill_at = Some(now);
                    } else if late || self.cancelled {
                        tree.terminate();
                        kill_at = Some(now + GRACE);
                    }
                }
            }
            self.wait(tree.end_signal()).map_err(|errno| SandboxError::Io {
                action: "wait for the job".into(),
                source: errno.into(),
            })?;
            self.feed();
            self.pass_on(|_| 1);
        }
        // Only what is there now: a process that got away could write for ever.
        self.pass_on(|pipe| ioctl_fionread(pipe).unwrap_or(0));
        Ok(())
    }

    pub fn has_stopped_it(&self) -> bool {
        self.cancelled || self.limit.is_some()
    }

    /// Answers as a shell does when it cannot run the program.
    pub fn report_unstartable(&mut self, error: &io::Error) -> Exit {
        let program = self.job.argv.first().map(|program| program.to_string_lossy()).unwrap_or_default();
        let missing = matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        let reason = error.to_string();
        let reason = match missing && !program.contains('/') {
            true => "command not found",
            false => reason.split(" (os error").next().unwrap_or_default(),
        };
        let stream = if self.job.merge_output { Stream::Stdout } else { Stream::Stderr };
        (self.sink)(stream, format!("mendgate: {program}: {reason}\n").as_bytes());
        Exit::Code(if missing { 127 } else { 126 })
    }

    /// `late_limit` is one that showed only once the job had ended.
    pub fn finish(self, exit: Exit, late_limit: Option<Limit>) -> Finished {
        let limit = self.limit.or(late_limit);
        Finished { exit, limit, cancelled: self.cancelled, duration: self.started.elapsed() }
    }

    fn wait(&self, end: Option<BorrowedFd>) -> Result<(), Errno> {
        let readable = self.outputs.iter().map(|(_, pipe)| pipe.as_fd()).chain(end);
        let mut waits: Vec<PollFd> = readable.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        // With its pipes closed, the command is most likely about to end.
        let tick = if waits.is_empty() { TICK / 10 } else { TICK };
        waits.extend(self.input.iter().map(|(pipe, _)| PollFd::new(pipe, PollFlags::OUT)));
        match poll(&mut waits, Some(&Timespec { tv_sec: 0, tv_nsec: tick.subsec_nanos().into() })) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(errno) => Err(errno),
        }
    }

    fn feed(&mut self) {
        let Some((pipe, _)) = &self.input else { return };
        self.unsent = match write(pipe, self.unsent) {
            Ok(sent) => self.unsent.get(sent..).unwrap_or_default(),
            Err(Errno::AGAIN | Errno::INTR) => self.unsent,
            Err(_) => &[],
        };
        if self.unsent.is_empty() {
            self.input = None;
        }
    }

    /// Reads from each pipe until it is empty or has given `wanted` bytes, and drops those that are closed.
    fn pass_on(&mut self, wanted: impl Fn(&PipeReader) -> u64) {
        self.buffer.reserve(CHUNK);
        self.outputs.retain(|(stream, pipe)| {
            let mut remaining = wanted(pipe);
            while remaining > 0 {
                let bytes = match read(pipe, self.buffer.spare_capacity_mut()) {
                    Err(Errno::AGAIN | Errno::INTR) => break,
                    Ok((bytes, _)) if !bytes.is_empty() => bytes,
                    _ => return false,
                };
                remaining = remaining.saturating_sub(bytes.len() as u64);
                let allowed = self.allowance.min(bytes.len() as u64);
                self.allowance -= allowed;
                if allowed < bytes.len() as u64 {
                    self.limit.get_or_insert(Limit::Output);
                }
                if allowed > 0 {
                    (self.sink)(*stream, &bytes[..allowed as usize]);
                }
            }
            true
        });
    }
}
