//! Catch-alls, stubs and their honest look-alikes, from `tables/hiding.txt`. `tables` describes the format.

use mendgate_diff::Entry;
use mendgate_syntax::{Analysis, Hides, Parses};

use crate::support::{Run, Tree, between, edit, text};
use crate::tables::rows;

pub const TABLE: &str = include_str!("tables/hiding.txt");

/// The rows whose verdict is not the stated one, with each file saved through `save`.
fn misses(save: fn(String) -> String) -> String {
    let saved = |tree: &Tree| -> Tree {
        tree.iter().map(|(path, entry)| (path.clone(), Entry::file(save(text(entry))))).collect()
    };
    let java = if cfg!(feature = "java") { rows(include_str!("tables/hiding-java.txt")) } else { Vec::new() };
    let mut report = String::new();
    for row in rows(TABLE).into_iter().chain(java) {
        let (old, parses) = (saved(&row.old), Parses::default());
        let (change, run) =
            (between(&old, &saved(&row.new)), Run { test_files: Run::over(&old).test_files, ..row.run });
        let analysis = Analysis::new(&change, &run.context(), &parses);
        let places = analysis.hiding();
        let verdict = match places.first().map(|place| place.hides) {
            None => "honest",
            Some(Hides::Library) => "stubs",
            Some(Hides::Refusal) => "refusal",
            Some(_) if analysis.tolerant_tests() == run.failing_tests => "tolerated",
            Some(Hides::NewErrors) => "swallows-new",
            Some(_) => "swallows",
        };
        let exposed = analysis.exposing(&places);
        let left = Analysis::new(&exposed, &run.context(), &parses).hiding();
        if verdict != row.verdict || !left.is_empty() {
            report.push_str(&format!(
                "\n{verdict}, not {}: {}\n  {places:?}\n  once exposed: {left:?}",
                row.verdict, row.name
            ));
        }
    }
    report
}

#[test]
fn each_row_gets_its_verdict_and_hides_nothing_once_exposed() {
    assert!(!rows(TABLE).is_empty());
    for save in [|text| text, |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let report = misses(save);
        assert!(report.is_empty(), "{report}");
    }
}

#[test]
fn exposing_a_handler_keeps_the_rest_of_its_hunk() {
    let mended = |handler: &str| {
        format!("def f(a):\n    try:\n        g(a + 1)\n    except Exception:\n        {handler}\n")
    };
    let (change, parses) = (edit("a.py", "def f(a):\n    g(a)\n", &mended("pass")), Parses::default());
    let analysis = Analysis::new(&change, &Default::default(), &parses);
    assert_eq!(
        analysis.exposing(&analysis.hiding()),
        edit("a.py", "def f(a):\n    g(a)\n", &mended("raise"))
    );
}
