//! `--repairer-stdio`: the process that started mendgate is the repairer. It hears of each attempt among the events,
//! and sends calls on standard input, one JSON object a line. `docs/clients.md` gives the protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Read};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};

use mendgate_diff::{check_path, folders_of};
use mendgate_engine::{
    Bench, Change, Cost, Entry, Fault, FileMode, Proposal, Record, RepairRequest, Repairer, Reply, codes,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::terminal;
use crate::sync::{POLL, lock, spawn};

const LINE_BYTES: u64 = 64 << 20;

/// The new text of each path, or `None` to delete it.
type Files = BTreeMap<String, Option<String>>;

#[derive(Deserialize)]
struct Line {
    attempt: u64,
    /// Goes back with the answer.
    #[serde(default)]
    id: Value,
    #[serde(flatten)]
    call: Call,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum Call {
    Files,
    Read { path: String },
    Try { files: Files },
    Propose { files: Files, reply: Option<Box<Reply>>, cost: Option<Cost> },
    Fail { message: String },
}

pub(super) struct StdioRepairer {
    /// Each line of standard input, or what is wrong with it.
    lines: Mutex<Receiver<Result<Line, String>>>,
    attempts: AtomicU64,
}

impl StdioRepairer {
    pub fn new() -> Result<Self, Fault> {
        // Late calls for an attempt that has ended are read only during the next one, so a few must fit.
        let (send, lines) = sync_channel(16);
        spawn("repairer's calls", move || read_lines(&send))?;
        Ok(Self { lines: Mutex::new(lines), attempts: AtomicU64::new(0) })
    }

    fn serve(&self, attempt: u64, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let (lines, cancel) = (lock(&self.lines), bench.cancel());
        let mut tree = Tree { files: bench.files()?.into_iter().collect(), bench };
        while !cancel.is_cancelled() {
            let Line { id, call, .. } = match lines.recv_timeout(POLL) {
                Ok(Ok(line)) if line.attempt == attempt => line,
                Ok(Ok(_)) | Err(RecvTimeoutError::Timeout) => continue,
                Ok(Err(why)) => return Err(could_not_try(&why)),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(could_not_try("standard input was closed"));
                }
            };
            let answer = match call {
                Call::Files => Ok(json!(tree.files)),
                Call::Read { path } => tree.text(&path).map(Value::from),
                Call::Try { files } => tree.try_target(files),
                Call::Fail { message } => return Err(could_not_try(&message)),
                Call::Propose { files, reply, cost } => {
                    let mut proposal = Proposal::from(tree.change(files).map_err(|why| could_not_try(&why))?);
                    (proposal.reply, proposal.cost) = (*reply.unwrap_or_default(), cost.unwrap_or_default());
                    return Ok(proposal);
                }
            };
            let mut line = json!({"schema": Record::SCHEMA, "event": "answer", "attempt": attempt, "id": id});
            match answer {
                Ok(value) => line["value"] = value,
                Err(why) => line["error"] = why.into(),
            }
            // A file that was read masked would be written back with the mask in place of its secret.
            terminal::unmasked_json(&line);
        }
        Err(Fault::cancelled())
    }
}

impl Repairer for StdioRepairer {
    fn describe(&self) -> String {
        "the program that started mendgate".to_owned()
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let attempt = self.attempts.fetch_add(1, Ordering::Relaxed) + 1;
        terminal::json(
            &json!({"schema": Record::SCHEMA, "event": "repair", "attempt": attempt, "request": request}),
        );
        let answer = self.serve(attempt, bench);
        terminal::json(&json!({"schema": Record::SCHEMA, "event": "repair_ended", "attempt": attempt}));
        answer
    }
}

fn could_not_try(why: &str) -> Fault {
    Fault::new(
        codes::REPAIRER_SETUP,
        format!("the repairer on standard input could not make its attempt: {why}"),
    )
}

fn read_lines(send: &SyncSender<Result<Line, String>>) {
    let mut input = std::io::stdin().lock();
    loop {
        let mut text = String::new();
        let line = match input.by_ref().take(LINE_BYTES).read_line(&mut text) {
            Ok(0) => return,
            Ok(bytes) if bytes as u64 == LINE_BYTES => {
                Err(format!("a line is over {} MiB", LINE_BYTES >> 20))
            }
            Ok(_) if text.trim().is_empty() => continue,
            // A byte order mark is what .NET puts first in a pipe of UTF-8.
            Ok(_) => serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|error| format!("a line is not a call: {error}")),
            Err(error) => Err(format!("cannot read a line: {error}")),
        };
        let is_last = line.is_err();
        if send.send(line).is_err() || is_last {
            return;
        }
    }
}

/// The attempt's tree. Like the built-in agent, the repairer sees no file that the project ignores.
struct Tree<'a> {
    bench: &'a mut dyn Bench,
    files: BTreeSet<String>,
}

impl Tree<'_> {
    fn entry(&self, path: &str) -> Result<Option<Entry>, String> {
        check_path(path).map_err(|problem| format!("cannot use `{path}`: {problem}"))?;
        match self.bench.read(path).map_err(|fault| fault.message)? {
            Some(_) if !self.files.contains(path) => Err(format!("the project ignores `{path}`")),
            entry => Ok(entry),
        }
    }

    fn text(&self, path: &str) -> Result<Option<String>, String> {
        let text = |entry: Entry| match (entry.mode, str::from_utf8(&entry.bytes)) {
            (FileMode::Symlink, _) => Err(format!("`{path}` is a link")),
            (_, Err(_)) => Err(format!("`{path}` is not UTF-8 text")),
            (_, Ok(text)) => Ok(text.to_owned()),
        };
        self.entry(path)?.map(text).transpose()
    }

    fn change(&self, files: Files) -> Result<Change, String> {
        let mut change = Change::default();
        let mut paths_after = self.files.clone();
        for (path, text) in files {
            let before = self.entry(&path)?;
            let mode = before.as_ref().map(|entry| entry.mode).filter(|mode| *mode != FileMode::Symlink);
            let after = text.map(|text| Entry { mode: mode.unwrap_or(FileMode::File), ..Entry::file(text) });
            match after {
                Some(_) => paths_after.insert(path.clone()),
                None => paths_after.remove(&path),
            };
            change.set(path, before, after);
        }
        match paths_after
            .iter()
            .flat_map(|path| folders_of(path))
            .find(|folder| paths_after.contains(*folder))
        {
            Some(path) => Err(format!("`{path}` would be both a file and a folder")),
            None => Ok(change),
        }
    }

    fn try_target(&mut self, files: Files) -> Result<Value, String> {
        let change = self.change(files)?;
        let run = self.bench.try_target(&change, None).map_err(|fault| fault.message)?;
        let mut answer = run.map(|run| json!({"passed": run.is_green(), "run": run})).into();
        self.bench.redactor().redact_json(&mut answer);
        Ok(answer)
    }
}
