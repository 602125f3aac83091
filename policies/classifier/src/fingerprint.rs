//! A digest that is equal for the same failures in another run.

use std::collections::BTreeSet;

use crate::fault::{Fault, Kind};
use crate::frame;
use crate::text::{clip, file_name, has_any, is_number};

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

fn hash(seed: u64, text: &str) -> u64 {
    text.bytes().chain([0]).fold(seed, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME))
}

/// Digests a set, so that neither order nor repeats count.
fn digest(parts: BTreeSet<u64>) -> String {
    format!(
        "{:016x}",
        parts
            .into_iter()
            .fold(FNV_OFFSET, |hash, part| (hash ^ part).wrapping_mul(FNV_PRIME).rotate_left(29))
    )
}

pub fn of_faults(faults: &[Fault<'_>]) -> String {
    digest(faults.iter().map(of_fault).collect())
}

fn of_fault(fault: &Fault<'_>) -> u64 {
    let class = fault.kind.class().map_or("", |class| class.name());
    let test = hash(FNV_OFFSET, class).wrapping_add(of_message(fault.test));
    // Where a timeout or an overflowing stack interrupts the code is chance.
    if fault.kind == Kind::Timeout {
        return test;
    }
    let file = frame::own(&fault.frames).map_or("", |frame| file_name(frame.path));
    hash(test, file).wrapping_add(of_message(fault.message))
}

/// For output that no reader knew: `reason` and the given lines.
pub fn of_lines<'a>(reason: &str, lines: impl Iterator<Item = &'a str>) -> String {
    digest(lines.map(of_message).chain([hash(FNV_OFFSET, reason)]).collect())
}

/// Adds up the words that are the same in every run. Their order is left out, since sets and maps vary it.
fn of_message(message: &str) -> u64 {
    let (mut sum, mut previous) = (0_u64, "");
    let is_break = |c: char| c.is_whitespace() || "\"'`,;=()[]{}<>".contains(c);
    let mut words = clip(message, 400).split(is_break).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        let is_position =
            matches!(previous, "line" | "column" | "char" | "port" | "pid" | "position" | "goroutine");
        let is_duration = words.peek().is_some_and(|unit| matches!(*unit, "ms" | "s" | "seconds"));
        if !((is_position || is_duration) && word.starts_with(|c: char| c.is_ascii_digit())) {
            sum = sum.wrapping_add(stable_part(word).map_or(0, |part| hash(FNV_OFFSET, part)));
        }
        previous = word;
    }
    sum
}

fn stable_part(word: &str) -> Option<&str> {
    let word = word.trim_end_matches([':', '.']);
    let in_scratch = word.contains('/') && has_any(word, &["/tmp", "/var/folders/", "/Temp/"]);
    let name = file_name(word);
    // Line numbers, ports and times of day.
    let name = name
        .split_once(':')
        .filter(|(_, rest)| rest.starts_with(char::is_numeric))
        .map_or(name, |(head, _)| head);
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    let is_clock = name != file_name(word) && name.starts_with(char::is_numeric);
    let number = name.trim_end_matches(['n', 'µ', 'm', 's']);
    let is_duration = name.ends_with('s') && number.split('.').all(is_number);
    // Addresses, ids and timestamps are long; a scratch file's name is random unless the code chose it.
    let is_random = digits >= 5
        || name.starts_with("0x")
        || (in_scratch && (!name.contains('.') || name.contains("tmp")));
    (!is_clock && !is_duration && !is_random).then_some(name)
}
