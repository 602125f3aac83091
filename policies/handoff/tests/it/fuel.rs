//! The built component, on the largest changes that it must judge within the default limits.

use mendgate_policy::{ChangedFile, HandoffRequest, Hunk, Line};
use mendgate_runtime::{Limits, Role, Runtime, Sources};

use crate::names;

const CODE: [&str; 6] = [
    "def parse_entry(self, line_number, text):",
    "    if not text or len(text) > self.width:",
    "        raise ValueError(f\"bad entry on line {line_number}\")",
    "    total = sum(item.price * item.count for item in self.items)",
    "    self.rows.append({\"name\": text.strip(), \"total\": total})",
    "    return total",
];

/// The engine tells a policy of about 4 MiB of lines, and offers both sides of each file in full.
fn rewrite(files: usize, rows_per_hunk: usize, sources: &mut Sources) -> Vec<ChangedFile> {
    const TOLD: usize = 500 << 10;
    let file = |at: usize| {
        let path = format!("shop/part{at}.py");
        let [removed, added] = ["before", "after"].map(|side| {
            let texts = CODE
                .iter()
                .cycle()
                .zip(1..)
                .map(|(code, number)| (format!("{code} + {side}{number}"), number));
            let lines: Vec<Line> = texts
                .take(TOLD / 2 / 80)
                .map(|(text, number)| Line { number, code: text.clone(), text })
                .collect();
            let mut text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
            text += &"    unchanged = compute(line, width)\n".repeat(12_000);
            sources.insert(format!("{side}:{path}"), text.as_bytes().into());
            lines
        });
        let hunk = |(old, new): (&[Line], &[Line])| Hunk {
            removed: old.into(),
            added: new.into(),
            ..Hunk::default()
        };
        let hunks = removed.chunks(rows_per_hunk).zip(added.chunks(rows_per_hunk)).map(hunk).collect();
        ChangedFile {
            path,
            status: "modified".into(),
            role: "source".into(),
            hunks,
            ..ChangedFile::default()
        }
    };
    (0..files).map(file).collect()
}

#[test]
fn a_huge_change_fits_the_default_fuel() {
    let runtime = Runtime::new(None).expect("a runtime");
    let component = include_bytes!("../../../built/handoff.wasm");
    let policy =
        runtime.load("default", component, Role::Handoff, "{}", Limits::default()).expect("it loads");
    for rows_per_hunk in [1, usize::MAX] {
        let mut sources = Sources::new();
        let mut files = rewrite(8, rows_per_hunk, &mut sources);
        let small = crate::request(&[("net.py".into(), String::new(), "get(url, verify=False)\n".into())]);
        files.extend(small.files);
        let call = policy.review(&HandoffRequest { files, ..HandoffRequest::default() }, &sources);
        assert_eq!(names(&call.answer.expect("an answer")), ["oversized-change", "security-control"]);
        assert!(call.fuel < Limits::default().fuel / 4 * 3, "little room is left: {}", call.fuel);
    }
}
