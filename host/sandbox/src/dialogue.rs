//! The host's end of a command's pipes: what it writes, what it hears, and when it has the command stopped.

use std::time::Duration;

use crate::Stream;

/// Talks with a running command. The limits are watched between its calls, so none may block.
pub trait Dialogue {
    /// Takes a piece of the command's output.
    fn hear(&mut self, stream: Stream, bytes: &[u8]);

    /// What waits to be written to the command's input. `None` closes that for good.
    fn unsent(&self) -> Option<&[u8]>;

    /// The first `count` bytes of [`unsent`](Self::unsent) were written.
    fn sent(&mut self, count: usize);

    /// Asked many times a second, until it says no and the command is stopped. Once [`Moment::must_end`] is set, it
    /// may take a short while to end the command politely. The other limits do not wait.
    fn goes_on(&mut self, moment: Moment) -> bool;
}

/// How a running job stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// The time since its start.
    pub elapsed: Duration,
    /// For how long its open input has had something in it, of which it read nothing.
    pub unread_for: Duration,
    /// Whether it was cancelled or is out of time.
    pub must_end: bool,
}

/// Writes a fixed input, and answers nothing.
pub(crate) struct Monologue<'a> {
    pub unsent: &'a [u8],
    pub output: &'a mut dyn FnMut(Stream, &[u8]),
}

impl Dialogue for Monologue<'_> {
    fn hear(&mut self, stream: Stream, bytes: &[u8]) {
        (self.output)(stream, bytes);
    }

    fn unsent(&self) -> Option<&[u8]> {
        Some(self.unsent).filter(|unsent| !unsent.is_empty())
    }

    fn sent(&mut self, count: usize) {
        self.unsent = &self.unsent[count..];
    }

    fn goes_on(&mut self, moment: Moment) -> bool {
        !moment.must_end
    }
}
