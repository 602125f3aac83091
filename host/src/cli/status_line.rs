//! Showing what is under way, and for how long. On a terminal that is a last line that ticks. In a log it is a line
//! now and then, and only for work that takes long.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::terminal::{self, DIM, row};
use crate::report::plain;
use crate::sync::lock;

const REDRAW: Duration = Duration::from_millis(250);
const FIRST_LOGGED_AFTER: Duration = Duration::from_secs(10);
const LOGGED_AGAIN_AFTER: Duration = Duration::from_secs(60);

pub(super) enum Update {
    /// Lines that stay.
    Print(String),
    /// A repairer or reviewer is at work. It may run gates meanwhile.
    Agent(String),
    AgentEnded,
    Gate(String),
    GateEnded,
}

/// The thread that draws, and the way to it.
pub(super) struct StatusLine(Mutex<Option<(Sender<Update>, JoinHandle<()>)>>);

impl StatusLine {
    pub fn new() -> Self {
        let (send, updates) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || draw(&updates)).ok();
        Self(Mutex::new(thread.map(|thread| (send, thread))))
    }

    pub fn finish(&self) {
        if let Some((send, thread)) = lock(&self.0).take() {
            drop(send);
            drop(thread.join());
        }
    }

    pub fn show(&self, update: Update) {
        match (&*lock(&self.0), update) {
            // A log needs no line erased first, so its lines are written at once, in step with the events.
            (Some((send, _)), update) if terminal::is_live() || !matches!(update, Update::Print(_)) => {
                drop(send.send(update));
            }
            (_, Update::Print(text)) => terminal::err(&text),
            _ => {}
        }
    }
}

struct Work {
    what: String,
    since: Instant,
    next_logged_at: Duration,
}

impl Work {
    fn new(what: String) -> Self {
        Self { what, since: Instant::now(), next_logged_at: FIRST_LOGGED_AFTER }
    }

    fn ticking_line(&self) -> String {
        let what = plain(&terminal::masked(&self.what)).replace('\n', " ");
        let line = format!("{:>10} s  {what}", self.since.elapsed().as_secs());
        // The line must not wrap. A character outside ASCII may take two columns, so such a line gets half the room.
        let room = terminal::width().unwrap_or(80) / if line.is_ascii() { 1 } else { 2 } - 1;
        terminal::paint(DIM, &line.chars().take(room).collect::<String>())
    }

    fn line_for_a_log(&mut self, elapsed: Duration) -> Option<String> {
        if elapsed < self.next_logged_at {
            return None;
        }
        self.next_logged_at = elapsed + LOGGED_AGAIN_AFTER;
        Some(row(DIM, "running", &format!("{} for {} s", self.what, elapsed.as_secs())))
    }
}

fn draw(updates: &Receiver<Update>) {
    let (mut agent, mut gate) = (None, None);
    let mut is_drawn = false;
    loop {
        let update = updates.recv_timeout(REDRAW);
        if std::mem::take(&mut is_drawn) {
            terminal::erase_line();
        }
        match update {
            Ok(Update::Print(text)) => terminal::err(&text),
            Ok(Update::Agent(what)) => agent = Some(Work::new(what)),
            Ok(Update::AgentEnded) => agent = None,
            Ok(Update::Gate(what)) => gate = Some(Work::new(what)),
            Ok(Update::GateEnded) => gate = None,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let Some(work) = gate.as_mut().or(agent.as_mut()) else { continue };
        if terminal::is_live() {
            terminal::err(&work.ticking_line());
            is_drawn = true;
        } else if let Some(line) = work.line_for_a_log(work.since.elapsed()) {
            terminal::err(&line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_hears_of_long_work_after_ten_seconds_and_then_each_minute() {
        let mut work = Work::new("suite".to_owned());
        let lines: Vec<_> =
            (0..140).filter_map(|second| work.line_for_a_log(Duration::from_secs(second))).collect();
        let said: Vec<_> = lines.iter().filter_map(|line| line.trim_end().rsplit("  ").next()).collect();
        assert_eq!(said, ["suite for 10 s", "suite for 70 s", "suite for 130 s"]);
    }
}
