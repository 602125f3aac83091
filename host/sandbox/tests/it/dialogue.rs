//! Talking with a command while it runs.

use std::time::Duration;

use mendgate_sandbox::{Cancel, Dialogue, Limit, Moment, Stream};

use crate::support::*;

/// Sends back what it hears until that is `bye`, and has the command stopped once `is_over` says so.
struct Parrot {
    heard: String,
    unsent: Vec<u8>,
    is_over: fn(&str, Moment) -> bool,
}

impl Parrot {
    fn new(first: &str, is_over: fn(&str, Moment) -> bool) -> Self {
        Self { heard: String::new(), unsent: first.into(), is_over }
    }
}

impl Dialogue for Parrot {
    fn hear(&mut self, _: Stream, bytes: &[u8]) {
        self.heard.push_str(str::from_utf8(bytes).unwrap());
        self.unsent.extend_from_slice(bytes);
    }

    fn unsent(&self) -> Option<&[u8]> {
        (!self.heard.contains("bye")).then_some(&self.unsent)
    }

    fn sent(&mut self, count: usize) {
        self.unsent.drain(..count);
    }

    fn goes_on(&mut self, moment: Moment) -> bool {
        !(self.is_over)(&self.heard, moment)
    }
}

#[test]
fn a_command_gets_answers_and_then_the_end_of_its_input() {
    for setup in LEVELS {
        let (world, mut parrot) = (World::new(setup), Parrot::new("", |_, moment| moment.must_end));
        let job = world.job("echo a; read x; echo ${x}b; read x; echo ${x}c bye; cat >/dev/null");
        assert!(world.sandbox().converse(&job, &mut parrot, &Cancel::new()).unwrap().success());
        assert_eq!(parrot.heard, "a\nab\nabc bye\n");
    }
}

#[test]
fn a_command_that_does_not_read_is_noticed_and_blocks_nothing() {
    for size in [1, 1 << 20] {
        let world = World::new(FULL);
        let is_over =
            |_: &str, moment: Moment| moment.must_end || moment.unread_for > Duration::from_millis(100);
        let mut parrot = Parrot::new(&"x".repeat(size), is_over);
        let finished =
            world.sandbox().converse(&world.job("exec sleep 300"), &mut parrot, &Cancel::new()).unwrap();
        assert!(!finished.success() && !finished.cancelled && finished.limit.is_none(), "{finished:?}");
    }
}

#[test]
fn a_dialogue_may_go_on_past_the_time_limit() {
    let (world, mut parrot) = (World::new(FULL), Parrot::new("", |heard, _| heard.contains("late")));
    let mut job = world.job("sleep 0.2; echo late; exec sleep 300");
    job.limits.time = Some(Duration::from_millis(1));
    let finished = world.sandbox().converse(&job, &mut parrot, &Cancel::new()).unwrap();
    assert_eq!((finished.limit, &*parrot.heard), (Some(Limit::Time), "late\n"));
}
