//! Counts the tokens that one reply of a model's API reports, whether it is one JSON value or a stream of events.

use std::collections::BTreeMap;

use serde_json::Value;

/// A longer event, or a longer reply that is no stream, is passed on uncounted.
const MOST_BYTES: usize = 32 << 20;

/// Where usage stands: in most replies, in Anthropic's `message_start`, in OpenAI's `response.completed`, and
/// in Gemini's replies.
const PLACES: [&str; 4] = ["/usage", "/message/usage", "/response/usage", "/usageMetadata"];
const TOTALS: [&str; 2] = ["total_tokens", "totalTokenCount"];
/// Added up where there is no total. Only Anthropic counts cached tokens apart from the input.
const PARTS: [&str; 10] = [
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "prompt_tokens",
    "completion_tokens",
    "promptTokenCount",
    "candidatesTokenCount",
    "thoughtsTokenCount",
    "toolUsePromptTokenCount",
];

pub(super) struct Meter {
    is_stream: bool,
    /// The line of a stream that has not ended yet.
    line: Vec<u8>,
    /// The data of the event so far, or the whole reply so far.
    data: Vec<u8>,
    /// The largest figure under each name, since a stream repeats its running totals.
    figures: BTreeMap<&'static str, u64>,
}

impl Meter {
    pub fn new(is_stream: bool) -> Self {
        Self { is_stream, line: Vec::new(), data: Vec::new(), figures: BTreeMap::new() }
    }

    pub fn read(&mut self, piece: &[u8]) {
        if !self.is_stream {
            return append(&mut self.data, piece);
        }
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            append(&mut self.line, part);
            if part.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// The tokens reported so far, even if the reply was cut off.
    pub fn finish(&mut self) -> u64 {
        self.end_line();
        self.end_value();
        let figures =
            |names: &[&str]| Vec::from_iter(names.iter().filter_map(|name| self.figures.get(*name).copied()));
        let total = figures(&TOTALS).into_iter().max().filter(|total| *total > 0);
        total.unwrap_or_else(|| figures(&PARTS).into_iter().fold(0, u64::saturating_add))
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        match line.strip_prefix(b"data:") {
            Some(data) => append(&mut self.data, data),
            None if line.trim_ascii().is_empty() => self.end_value(),
            None => {}
        }
    }

    fn end_value(&mut self) {
        let Ok(value) = serde_json::from_slice::<Value>(&std::mem::take(&mut self.data)) else { return };
        // Gemini streams an array unless it is asked for events.
        let records = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        for usage in
            records.iter().flat_map(|record| PLACES.into_iter().filter_map(|place| record.pointer(place)))
        {
            for name in TOTALS.into_iter().chain(PARTS) {
                if let Some(figure) = usage[name].as_u64() {
                    let most = self.figures.entry(name).or_default();
                    *most = figure.max(*most);
                }
            }
        }
    }
}

fn append(kept: &mut Vec<u8>, more: &[u8]) {
    kept.extend_from_slice(&more[..more.len().min(MOST_BYTES - kept.len())]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(is_stream: bool, reply: &str, tokens: u64) {
        for reply in [reply.to_owned(), reply.replace('\n', "\r\n")] {
            for size in [1, 7, reply.len()] {
                let mut meter = Meter::new(is_stream);
                reply.as_bytes().chunks(size).for_each(|piece| meter.read(piece));
                assert_eq!(meter.finish(), tokens, "{reply}");
            }
        }
    }

    fn events(data: &[&str]) -> String {
        data.iter().map(|data| format!("event: any\ndata: {data}\n\n")).collect()
    }

    #[test]
    fn anthropic_counts_its_cache_apart_and_repeats_running_totals() {
        let usage = r#"{"input_tokens": 10, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 3000, "output_tokens": 1}"#;
        check(false, &format!(r#"{{"usage": {usage}}}"#), 3211);
        let start = format!(r#"{{"type": "message_start", "message": {{"usage": {usage}}}}}"#);
        let delta = r#"{"type": "message_delta", "usage": {"input_tokens": 10, "output_tokens": 40}}"#;
        check(true, &events(&[&start, delta]), 3250);
        check(true, &(events(&[&start]) + "data: {\"type\": \"mess"), 3211);
    }

    #[test]
    fn openai_has_cached_and_reasoning_tokens_within_its_total() {
        let chat = r#"{"usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120, "prompt_tokens_details": {"cached_tokens": 90}}}"#;
        check(false, chat, 120);
        check(true, &events(&[r#"{"usage": null}"#, chat, "[DONE]"]), 120);
        let response = r#"{"usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120, "output_tokens_details": {"reasoning_tokens": 9}}}"#;
        check(false, response, 120);
        check(
            true,
            &events(&[r#"{"response": {"usage": null}}"#, &format!(r#"{{"response": {response}}}"#)]),
            120,
        );
    }

    #[test]
    fn gemini_streams_events_or_an_array() {
        let first = r#"{"usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 100}}"#;
        let last = r#"{"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "thoughtsTokenCount": 5, "totalTokenCount": 125}}"#;
        check(false, last, 125);
        check(false, &format!("[{first},\n{last}]"), 125);
        check(true, &events(&[first, last]), 125);
    }

    #[test]
    fn only_figures_in_their_place_count() {
        check(false, r#"{"content": [{"input": {"usage": {"total_tokens": 9}}}], "input_tokens": 9}"#, 0);
        check(false, r#"{"usage": {"input_tokens": -5, "output_tokens": "many"}}"#, 0);
        check(false, "<html>Bad gateway</html>", 0);
        check(true, ": ping\n\ndata: {\"usage\":\ndata: {\"total_tokens\": 7}}", 7);
    }
}
