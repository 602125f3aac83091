//! What is kept of long output.

use mendgate_results::{Output, Probe, Request};

const ERROR: &str = "ValueError: the ledger does not balance";

fn keep<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Output {
    let scratch = tempfile::tempdir().unwrap();
    let request = Request {
        argv: &["gate".to_owned()],
        cwd: scratch.path(),
        scratch: scratch.path(),
        env: &|_| None,
        read: &|_| None,
        only: &[],
    };
    let mut probe = Probe::prepare(&request).unwrap();
    chunks.into_iter().for_each(|chunk| probe.feed(chunk));
    probe.finish(Some(1), &[]).1
}

#[test]
fn an_error_amid_chatter_about_errors_is_kept() {
    let padding = "the quick brown fox ".repeat(20);
    let chatter: String =
        (0..6000).map(|n| format!("worker {n}: error count 0, request {n:x}9 {padding}\n")).collect();
    let failure = format!("  File \"ledger.py\", line 8, in post\n{ERROR}\n");
    let output = keep([b"first\n", chatter.as_bytes(), failure.as_bytes(), chatter.as_bytes(), b"last"]);
    assert!(output.text.len() < 2_200_000 && output.total_bytes > 5_000_000);
    let text = output.text;
    assert!(text.starts_with("first\n") && text.contains(&failure) && text.ends_with("last\n"));
}

#[test]
fn an_error_in_the_middle_of_a_5_mb_line_is_kept() {
    let half = "é.".repeat(850_000);
    let output = keep([half.as_bytes(), ERROR.as_bytes(), half.as_bytes(), b"\nlast\n"]);
    assert!(output.text.len() < 64 << 10 && output.text.contains(ERROR));
}

#[test]
fn an_error_across_the_pieces_of_a_long_line_is_kept() {
    for length in (65_500..65_540).step_by(4) {
        let line = format!("{}{ERROR}{}", ".".repeat(length), ".".repeat(70_000));
        assert!(keep([line.as_bytes()]).text.contains(ERROR), "{length}");
    }
}

#[test]
fn escapes_go_wherever_the_chunks_end() {
    let raw = "\x1b[1;31mréd\x1b[0m\r\n\x1b]8;;http://a\x1b\\link\x1b]8;;\x07\x1b(B\x08\u{9b}\n\n10%\r100%\r\r\n\tend\x1b".as_bytes();
    for size in 1..=raw.len() {
        assert_eq!(keep(raw.chunks(size)).text, "réd\nlink\n\n10%\n100%\n\tend\n", "{size}");
    }
}
