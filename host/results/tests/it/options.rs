//! The options that take a value, by each runner's own help.

use mendgate_results::detect_suite;

use crate::project::{Project, words};

/// Checks that the suite of `COMMAND OPTION VALUE` has both the option and its value, or neither.
#[track_caller]
fn keeps_each_with_its_value(command: &str, help: &str, takes_value: impl Fn(&str) -> bool) {
    let help = String::from_utf8(Project::new("").log(help)).unwrap();
    let entries = help.lines().filter(|line| line.trim_start().starts_with('-') && takes_value(line));
    let names = entries.flat_map(|line| {
        line.split([' ', '\t', ',', '='])
            .filter(|word| !word.is_empty())
            .take_while(|word| word.starts_with('-'))
    });
    let names: Vec<&str> = names.collect();
    assert!(names.len() > 5, "{help}");
    let loses_value = |name: &&&str| {
        let suite = words(
            &detect_suite(&words(&format!("{command} {name} VALUE")), &|_| None, &|_| Vec::new()).unwrap(),
        );
        suite.iter().any(|word| word == **name) != suite.iter().any(|word| word == "VALUE")
    };
    assert_eq!(names.iter().filter(loses_value).collect::<Vec<_>>(), [&""; 0], "{command}");
}

/// The part of a line of help that comes before the description.
fn usage(line: &str) -> &str {
    line.trim_start().split("  ").next().unwrap()
}

#[test]
fn no_option_loses_its_value_in_the_suite() {
    let has_placeholder = |line: &str| usage(line).contains(" <");
    keeps_each_with_its_value("cargo test", "cargo test --help", has_placeholder);
    keeps_each_with_its_value("cargo nextest run", "cargo nextest run --help", has_placeholder);
    keeps_each_with_its_value("vitest run", "vitest --help --expand-help", has_placeholder);
    keeps_each_with_its_value("pytest", "pytest --help", |line| {
        line.starts_with("  -") && usage(line).contains(['=', '{'])
    });
    keeps_each_with_its_value("go test", "go help testflag; go help build", |line| {
        line.starts_with("\t-") && line.trim_end().contains(' ')
    });
}
