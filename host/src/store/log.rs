//! The lines of `events.jsonl`. Each ends in a digest of itself and of all before it, so damage shows.

use std::fs::File;
use std::io::{BufReader, Read};

use mendgate_engine::{Record, digest};
use mendgate_files::Folder;

pub(super) const EVENTS: &str = "events.jsonl";
const CHAIN: &str = ",\"chain\":\"";

/// Opens a file that begins as a run's log does. Other programs write an `events.jsonl` too, and `clean` deletes runs.
pub(super) fn open_if_ours(run: &Folder) -> Option<File> {
    let (mut file, mut start) = (run.file(EVENTS).ok()?, [0; 96]);
    file.read_exact(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start);
    [r#"{"schema":"#, r#","seq":0,"elapsed_ms":"#, r#","event":"planned","task":"#]
        .iter()
        .all(|part| start.contains(part))
        .then_some(file)
}

/// The id in a run's first event.
pub(super) fn run_id(run: &Folder) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct First {
        run_id: Option<String>,
    }
    let events = BufReader::new(run.file(EVENTS).ok()?.take(super::MAX_FILE_BYTES as u64));
    serde_json::Deserializer::from_reader(events).into_iter::<First>().next()?.ok()?.run_id
}

/// The sound start of a log.
#[derive(Debug, Default)]
pub(super) struct Log {
    pub records: Vec<Record>,
    /// The last record's digest.
    pub chain: String,
    /// How many bytes hold the records. Any more, if there is no `damage`, are a torn last line.
    pub length: u64,
    pub damage: Option<String>,
}

impl Log {
    pub fn parse(bytes: &[u8]) -> Self {
        let mut log = Self::default();
        for line in bytes.split_inclusive(|&byte| byte == b'\n').take_while(|line| line.ends_with(b"\n")) {
            match log.read_line(line) {
                Ok((record, chain)) => log.push(record, chain, line.len()),
                Err(why) => {
                    log.damage = Some(format!("line {} of {EVENTS} {why}", log.records.len() + 1));
                    break;
                }
            }
        }
        log
    }

    fn read_line(&self, line: &[u8]) -> Result<(Record, String), String> {
        let line = str::from_utf8(mendgate_diff::without_bom(line)).map_err(|_| "is not text")?.trim_end();
        let (body, chain) =
            line.strip_suffix("\"}").and_then(|line| line.rsplit_once(CHAIN)).ok_or("is not an event")?;
        if chain != self.next_chain(body) {
            return Err("was changed, or the line before it is missing".to_owned());
        }
        let schema =
            body.strip_prefix("{\"schema\":").and_then(|rest| rest.split(',').next()?.parse::<u32>().ok());
        if schema.is_some_and(|schema| schema > Record::SCHEMA) {
            return Err("was written by a newer mendgate; upgrade to read it".to_owned());
        }
        Ok((
            serde_json::from_str(line)
                .map_err(|error| format!("is not an event that this release knows ({error})"))?,
            chain.to_owned(),
        ))
    }

    /// The line that would follow, and its digest.
    pub fn line_for(&self, record: &Record) -> serde_json::Result<(String, String)> {
        let mut body = serde_json::to_string(record)?;
        body.pop();
        let chain = self.next_chain(&body);
        Ok((format!("{body}{CHAIN}{chain}\"}}\n"), chain))
    }

    pub fn push(&mut self, record: Record, chain: String, bytes: usize) {
        self.records.push(record);
        self.chain = chain;
        self.length += bytes as u64;
    }

    fn next_chain(&self, body: &str) -> String {
        digest(format!("{}{body}", self.chain).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_changed_byte_is_damage_and_any_cut_keeps_the_whole_lines() {
        let mut log = Log::default();
        let mut bytes = Vec::new();
        for seq in 0..3 {
            let event = serde_json::json!({"schema": 1, "seq": seq, "elapsed_ms": 5, "event": "step_started", "step": "plan", "iteration": 0});
            let record: Record = serde_json::from_value(event).unwrap();
            let (line, chain) = log.line_for(&record).unwrap();
            log.push(record, chain, line.len());
            bytes.extend(line.bytes());
        }
        for at in 0..bytes.len() - 1 {
            let cut = Log::parse(&bytes[..at]);
            assert_eq!(
                (cut.records.len(), cut.damage),
                (bytes[..at].iter().filter(|&&byte| byte == b'\n').count(), None)
            );
            for flip in [0x01, 0x80] {
                let mut changed = bytes.clone();
                changed[at] ^= flip;
                assert!(Log::parse(&changed).damage.is_some(), "byte {at}");
            }
        }
    }
}
