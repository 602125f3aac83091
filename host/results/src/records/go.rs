//! Reads what `go-exec.sh` records of each package's test binary.

use std::collections::HashMap;

use super::{Folder, UNFINISHED};
use crate::TestResult;
use crate::output::{Keeper, Lines};
use crate::paths::Root;
use crate::run::Runs;
use crate::text::GoPackage;
use crate::tool::Tool;

/// Starts each line that the testing package itself prints.
const MARK: char = '\x16';
const MAX_DECLARED: usize = 100_000;

pub(super) fn read(folder: &mut Folder<'_>, name: &str, root: &Root, keeper: &mut Keeper, runs: &mut Runs) {
    let (mut place, mut fails_fast, mut exit_code) = (String::new(), false, None);
    let mut files: HashMap<String, String> = HashMap::new();
    folder.lines(name, |line| match line.split_once(":func ") {
        Some((file, test)) if files.len() < MAX_DECLARED && line.len() < 1000 => {
            drop(files.insert(test.to_owned(), file.to_owned()))
        }
        _ => match line.split_once(' ') {
            Some(("folder", path)) => place = root.relative("", path),
            Some(("flags", flags)) => fails_fast = flags.contains("-test.failfast"),
            Some(("exit", code)) => exit_code = code.parse::<i32>().ok(),
            _ => {}
        },
    });

    let (mut package, mut unshown, mut ended) = (GoPackage::new(), Lines::default(), false);
    folder.lines(&format!("{name}.log"), |line| {
        // A test's output that lacks a line end runs into the next mark.
        let (output, own) = line.split_once(MARK).map_or((line, None), |(output, own)| (output, Some(own)));
        package.output(output);
        match own {
            Some("PASS" | "FAIL") => ended = true,
            Some(own) => drop(package.status(own)),
            None => {}
        }
        if exit_code.is_none() {
            unshown.feed(format!("{line}\n").as_bytes(), &mut |line| keeper.line(line));
        }
    });

    let crash = package.crash().to_owned();
    let mut tests = package.finish(&place, UNFINISHED);
    for test in &mut tests.results {
        let top = test.id.get(place.len() + 2..).and_then(|path| path.split('/').next()).unwrap_or_default();
        let declared = files.get(top);
        test.line = test.line.filter(|_| test.file.as_ref() == declared);
        test.file = declared.map(|file| root.relative(&place, file));
    }
    let failed = tests.has_failures();
    tests.cut_short |= !ended || exit_code.is_none() || (fails_fast && failed);
    if exit_code.is_some_and(|code| code != 0) && !failed {
        tests.cut_short = true;
        tests.push(TestResult::build(
            &place,
            if crash.is_empty() { "the test binary failed outside any test" } else { &crash },
        ));
    }
    let run = runs.of(Tool::Go);
    run.absorb(tests);
    run.ends = 1;
}
