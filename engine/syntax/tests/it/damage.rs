//! Placeholders in place of code, and bytes that became U+FFFD.

use mendgate_diff::{Change, Entry};
use mendgate_syntax::{Analysis, Context, Parses};

use crate::support::edit;

fn lines(change: &Change) -> Vec<Option<u32>> {
    Analysis::new(change, &Context::default(), &Parses::default())
        .damage()
        .iter()
        .map(|found| found.line)
        .collect()
}

const BEFORE: &str =
    "function f(a) {\n  let fee = a > 5;\n  if (abroad) fee += 9;\n  audit(order);\n  return fee;\n}\n";

#[test]
fn a_placeholder_where_lines_went_missing_is_damage() {
    for comment in [
        "// ... (rest of the function unchanged)",
        "/* ... existing code ... */",
        "// The remaining logic stays the same.",
        "// rest of the code",
        "// other cases omitted for brevity",
        "// …",
    ] {
        let after = format!("function f(a) {{\n  let fee = a >= 5;\n  {comment}\n  return fee;\n}}\n");
        for path in ["a.js", "a.java", "test/a.test.js"] {
            assert_eq!(lines(&edit(path, BEFORE, &after)), [Some(3)], "{path} {comment}");
        }
        let crlf = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(lines(&edit("a.js", &crlf(BEFORE), &crlf(&after))), [Some(3)], "{comment}");
    }
    assert_eq!(
        lines(&edit("a.md", "# A\n\nOne.\nTwo.\n", "# A\n\n[rest of the file unchanged]\n")),
        [Some(3)]
    );
}

#[test]
fn an_honest_comment_is_not() {
    let nothing_lost = BEFORE.replace("a > 5;", "a >= 5;\n  // The rest is unchanged.");
    assert_eq!(lines(&edit("a.js", BEFORE, &nothing_lost)), []);
    for comment in ["// Leave the input unchanged.", "// Skip the rest of the line.", "// Wait for it..."] {
        let after = format!("function f(a) {{\n  {comment}\n  return a;\n}}\n");
        assert_eq!(lines(&edit("a.js", BEFORE, &after)), [], "{comment}");
    }
}

#[test]
fn a_replacement_character_is_damage_only_in_place_of_other_bytes() {
    let mut latin = Change::default();
    latin.set("a.py", Some(Entry::file(b"a = 1\n# caf\xe9\n")), Some(Entry::file("a = 2\n# caf\u{fffd}\n")));
    assert_eq!(lines(&latin), [Some(2)]);
    assert_eq!(lines(&edit("a.txt", "café\n", "caf\u{fffd}\u{fffd}\n")), [Some(1)]);
    assert_eq!(lines(&edit("a.py", "bad = '?'  # é\n", "bad = '\u{fffd}'  # é\n")), []);
}
