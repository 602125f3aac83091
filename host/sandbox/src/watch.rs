//! Watching a started command: feeding its input, passing on its output, and stopping it at a limit.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, read, write};

use crate::{Cancel, Dialogue, Exit, Finished, Job, Limit, Moment, SandboxError, Stream};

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

/// The command's input, while it is open.
struct Input {
    writer: PipeWriter,
    /// Kept so that writing can never raise SIGPIPE in the host.
    reader: PipeReader,
    /// How many bytes the pipe holds if the command has read none since `read_at`.
    unread: u64,
    read_at: Instant,
}

impl Input {
    fn unread_for(&mut self, now: Instant) -> Duration {
        let unread = ioctl_fionread(&self.reader).unwrap_or(0);
        if unread == 0 || unread < self.unread {
            (self.unread, self.read_at) = (unread, now);
        }
        now - self.read_at
    }
}

/// The host's side of one job.
pub(crate) struct Watch<'a> {
    job: &'a Job,
    dialogue: &'a mut dyn Dialogue,
    cancel: &'a Cancel,
    started: Instant,
    input: Option<Input>,
    outputs: Vec<(Stream, PipeReader)>,
    buffer: Vec<u8>,
    allowance: u64,
    limit: Option<Limit>,
    cancelled: bool,
    /// When to kill the command, once it is being stopped.
    kill_at: Option<Instant>,
}

impl<'a> Watch<'a> {
    pub fn new(job: &'a Job, dialogue: &'a mut dyn Dialogue, cancel: &'a Cancel) -> Self {
        Self {
            job,
            dialogue,
            cancel,
            started: Instant::now(),
            input: None,
            outputs: Vec::new(),
            buffer: Vec::new(),
            allowance: job.limits.output.unwrap_or(u64::MAX),
            limit: None,
            cancelled: false,
            kill_at: None,
        }
    }

    pub fn connect(&mut self) -> Result<Stdio, SandboxError> {
        self.make_pipes()
            .map_err(|source| SandboxError::Io { action: "create the job's pipes".into(), source })
    }

    fn make_pipes(&mut self) -> io::Result<Stdio> {
        let (input, writer) = io::pipe()?;
        if self.dialogue.unsent().is_some() {
            ioctl_fionbio(&writer, true)?;
            self.input =
                Some(Input { writer, reader: input.try_clone()?, unread: 0, read_at: Instant::now() });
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
        while !tree.has_ended() {
            let now = Instant::now();
            match self.kill_at {
                Some(at) if now >= at => tree.kill(),
                Some(_) => {}
                None => self.stop_if_due(tree, now),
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

    fn stop_if_due(&mut self, tree: &mut dyn Running, now: Instant) {
        let elapsed = now - self.started;
        let late = self.job.limits.time.is_some_and(|time| elapsed >= time);
        self.cancelled = self.cancel.is_cancelled();
        // A dialogue may go on for a while past the time limit, and the other limits still hold then.
        let passed = self.limit.filter(|limit| *limit != Limit::Time).or_else(|| tree.passed_limit());
        self.limit = passed.or(late.then_some(Limit::Time));
        let unread_for = self.input.as_mut().map(|input| input.unread_for(now)).unwrap_or_default();
        if passed.is_some() {
            tree.kill();
            self.kill_at = Some(now);
        } else if !self.dialogue.goes_on(Moment { elapsed, unread_for, must_end: late || self.cancelled }) {
            tree.terminate();
            self.kill_at = Some(now + GRACE);
        }
    }

    pub fn has_stopped_it(&self) -> bool {
        self.kill_at.is_some() || self.limit.is_some()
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
        self.dialogue.hear(stream, format!("mendgate: {program}: {reason}\n").as_bytes());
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
        let has_unsent = self.dialogue.unsent().is_some_and(|unsent| !unsent.is_empty());
        let input = self.input.iter().filter(|_| has_unsent);
        waits.extend(input.map(|input| PollFd::new(&input.writer, PollFlags::OUT)));
        match poll(&mut waits, Some(&Timespec { tv_sec: 0, tv_nsec: tick.subsec_nanos().into() })) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(errno) => Err(errno),
        }
    }

    fn feed(&mut self) {
        let Some(input) = &mut self.input else { return };
        match self
            .dialogue
            .unsent()
            .filter(|unsent| !unsent.is_empty())
            .map(|unsent| write(&input.writer, unsent))
        {
            Some(Ok(count)) => {
                input.unread += count as u64;
                self.dialogue.sent(count);
            }
            None | Some(Err(Errno::AGAIN | Errno::INTR)) => {}
            Some(Err(_)) => self.input = None,
        }
        if self.dialogue.unsent().is_none() {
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
                    self.dialogue.hear(*stream, &bytes[..allowed as usize]);
                }
            }
            true
        });
    }
}
