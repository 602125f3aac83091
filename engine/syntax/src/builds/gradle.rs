//! Gradle's scripts, in Groovy or Kotlin, and its properties: each line is a statement, in the scope of its blocks.

use super::{Bearing, LineCounter, MAX_DEPTH, Statement};
use crate::words::{among, has_any, has_word, identifiers, pattern};

/// `code` has no comments.
pub(super) fn read(code: &str) -> Vec<Statement> {
    let pieces = pattern!(r#"((?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^{};\n])*)([{};\n]|$)"#);
    let (mut scope, mut found, mut lines) = (Vec::<String>::new(), Vec::new(), LineCounter::new(code));
    for piece in pieces.captures_iter(code) {
        let (line, (_, [text, end])) = (lines.at(piece.get_match().start()), piece.extract());
        // Quotes, parentheses and `=` are a matter of style.
        let words =
            text.split(|c: char| c.is_whitespace() || "\"'()=,".contains(c)).filter(|word| !word.is_empty());
        let mut words = words.map(str::to_owned);
        if end == "{" {
            scope.push(words.collect::<Vec<_>>().join(" "));
        } else if let Some(name) = words.next() {
            let is_for_tests =
                scope.last().is_some_and(|block| block == "dependencies") && name.starts_with("test");
            let statement = |values| Statement {
                scope: scope.iter().take(MAX_DEPTH).cloned().collect(),
                name: name.clone(),
                values,
                lines: line..line + 1,
                is_for_tests,
            };
            match name.as_str() {
                "include" | "exclude" => found.extend(words.map(|item| statement(vec![item]))),
                _ => found.push(statement(words.collect())),
            }
        }
        if end == "}" {
            scope.pop();
        }
    }
    found
}

pub(super) fn judge(statement: &Statement) -> Bearing {
    let key = statement.key();
    let whole = format!("{key} {}", statement.values.join(" "));
    let names = |list: &str| identifiers(&key).any(|name| among(name, list));
    let only_reports = "testLogging reports description group maxHeapSize minHeapSize finalizedBy shouldRunAfter \
                        mustRunAfter println repositories jacocoTestReport";
    let is_plain_engine = statement.values.is_empty()
        && names("useJUnitPlatform useJUnitJupiter")
        && statement.name.contains("useJUnit");
    // `tasks.named("test").enabled = false` has its subject among the values.
    let subject = if statement.name.starts_with("tasks") { &whole } else { &key };
    let is_about_tests =
        has_word(subject, "test tests junit") || identifiers(subject).any(|name| name == "check");
    match statement.name.as_str() {
        _ if has_any(&whole, "ignoreFailures IgnoreFailures excludedTaskNames taskGraph") => Bearing::Excuses,
        _ if names("dependencies plugins") || names(only_reports) => Bearing::None,
        "include" if statement.scope.is_empty() => Bearing::Lists,
        "apply" if whole.contains("from") => Bearing::Arranges,
        "enabled" | "onlyIf"
            if names("tasks")
                && !statement.scope.iter().any(|block| has_word(block, "jar javadoc sign publish")) =>
        {
            Bearing::Decides
        }
        _ if !is_about_tests => Bearing::None,
        _ if is_plain_engine || names("dependsOn") => Bearing::Lists,
        name if has_word(name, "version") => Bearing::None,
        name if has_word(name, "exclude") => Bearing::Excuses,
        name if has_word(name, "include") => Bearing::Selects,
        _ if names("jvmArgs maxParallelForks forkEvery timeout javaLauncher")
            && !has_any(&whole, "-da -disable junit agent") =>
        {
            Bearing::Arranges
        }
        _ => Bearing::Decides,
    }
}
