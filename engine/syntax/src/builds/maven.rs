//! `pom.xml`: each element with text is a statement, in the scope of the plugins and profiles around it.

use std::collections::HashSet;

use quick_xml::Reader;
use quick_xml::events::Event;

use super::{Bearing, LineCounter, MAX_DEPTH, Statement};
use crate::words::{among, has_any, has_word, squeeze};

/// An element that is still open.
struct Open {
    name: String,
    text: String,
    line: usize,
    /// Where the statements in it start.
    first: usize,
}

pub(super) fn read(text: &str) -> Option<Vec<Statement>> {
    let (mut reader, mut lines) = (Reader::from_str(text), LineCounter::new(text));
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut found) = (Vec::<Open>::new(), Vec::new());
    loop {
        let start = usize::try_from(reader.buffer_position()).ok()?;
        let event = reader.read_event().ok()?;
        let written = text.get(start..usize::try_from(reader.buffer_position()).ok()?)?;
        match event {
            Event::Start(_) if open.len() >= MAX_DEPTH => return None,
            Event::Start(_) => {
                let name = written
                    .trim_start_matches('<')
                    .split(['>', '/', ' ', '\t', '\r', '\n'])
                    .next()?
                    .to_owned();
                open.push(Open { name, text: String::new(), line: lines.at(start), first: found.len() });
            }
            Event::End(_) => close(open.pop()?, lines.at(start), &mut found),
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                open.last_mut().into_iter().for_each(|element| element.text.push_str(written));
            }
            Event::Eof => return open.is_empty().then_some(found),
            _ => {}
        }
    }
}

/// Makes a statement of an element, or puts the statements in it into its scope.
fn close(Open { name, text, line, first }: Open, last_line: usize, found: &mut Vec<Statement>) {
    let inside = &mut found[first..];
    if inside.is_empty() {
        let values = vec![squeeze(&text)];
        return found.push(Statement {
            scope: Vec::new(),
            name,
            values,
            lines: line..last_line + 1,
            is_for_tests: false,
        });
    }
    let own = |wanted: &str| {
        inside.iter().find(|it| it.scope.is_empty() && among(&it.name, wanted)).map(|it| it.values.concat())
    };
    let is_for_tests = own("scope").is_some_and(|scope| scope == "test");
    let label = own("artifactId id").filter(|_| among(&name, "plugin profile dependency")).unwrap_or(name);
    for statement in inside {
        statement.is_for_tests |= is_for_tests;
        if !among(&label, "project plugins") {
            statement.scope.insert(0, label.clone());
        }
    }
}

/// How each statement bears on the tests. A property does as the settings in `all` that refer to it.
pub(super) fn judge(all: &[Statement]) -> impl Fn(&Statement) -> Bearing {
    let deciding = all.iter().filter(|it| !matches!(bearing(it), Bearing::None)).flat_map(|it| &it.values);
    let referred: HashSet<String> = deciding
        .flat_map(|value| value.split("${").skip(1))
        .filter_map(|rest| Some(rest.split_once('}')?.0.to_owned()))
        .collect();
    // A profile that holds such settings may be switched on.
    let profiles: HashSet<String> =
        all.iter().filter(|it| !matches!(bearing(it), Bearing::None)).filter_map(profile).collect();
    move |statement| match bearing(statement) {
        Bearing::None if is_in(statement, "properties") && referred.contains(&statement.name) => {
            Bearing::Decides
        }
        Bearing::None
            if is_in(statement, "activation")
                && profile(statement).is_some_and(|id| profiles.contains(&id)) =>
        {
            Bearing::Decides
        }
        bearing => bearing,
    }
}

fn profile(statement: &Statement) -> Option<String> {
    statement.scope.get(1).filter(|_| statement.scope[0] == "profiles").cloned()
}

fn is_in(statement: &Statement, elements: &str) -> bool {
    statement.scope.iter().any(|element| among(element, elements))
}

fn bearing(statement: &Statement) -> Bearing {
    let (name, is_in) = (statement.name.as_str(), |elements| is_in(statement, elements));
    let is_in_plugin =
        |names| statement.scope.iter().any(|element| element.contains("plugin") && has_any(element, names));
    let excuses = has_word(name, "skip ignore exclude excludes excluded excluding rerun");
    match name {
        "systemPath" => Bearing::Excuses,
        "groupId" | "artifactId" | "version" if is_in("extensions") => Bearing::Arranges,
        "artifactId" | "relativePath" if is_in("parent") => Bearing::Arranges,
        "groupId" | "artifactId" | "version" | "id" => Bearing::None,
        _ if is_in("reporting dependencies") => Bearing::None,
        _ if is_in_plugin("surefire failsafe") => of_runner(name, excuses),
        "module" => Bearing::Lists,
        "testSourceDirectory" | "testOutputDirectory" => Bearing::Decides,
        "packaging" if statement.values == ["pom"] => Bearing::Excuses,
        _ if is_in("testResources") => Bearing::Arranges,
        _ if is_in_plugin("compiler") && (is_in("testExcludes") || among(name, "skip skipMain")) => {
            Bearing::Excuses
        }
        _ if is_in_plugin("compiler") && is_in("testIncludes") => Bearing::Selects,
        _ if is_in_plugin("compiler")
            && (name == "failOnError" || statement.values == ["none"] && name == "phase") =>
        {
            Bearing::Decides
        }
        _ if is_in_plugin("checkstyle pmd spotbugs jacoco enforcer spotless") && excuses => Bearing::Excuses,
        _ if is_in_plugin("checkstyle pmd spotbugs jacoco") && has_word(name, "fail minimum") => {
            Bearing::Decides
        }
        // These run any code during the build.
        _ if is_in_plugin("antrun exec-maven groovy gmaven replacer") && is_in("executions") => {
            Bearing::Decides
        }
        _ if is_in("properties") => of_property(name, excuses),
        _ => Bearing::None,
    }
}

fn of_runner(name: &str, excuses: bool) -> Bearing {
    let only_reports = "trimStackTrace reportFormat useFile printSummary redirectTestOutputToFile encoding";
    match name {
        _ if among(name, only_reports) => Bearing::None,
        _ if excuses => Bearing::Excuses,
        "include" => Bearing::Selects,
        "goal" => Bearing::Lists,
        "argLine" | "forkCount" | "reuseForks" | "parallel" | "threadCount" | "runOrder"
        | "useModulePath" => Bearing::Arranges,
        _ => Bearing::Decides,
    }
}

fn of_property(name: &str, excuses: bool) -> Bearing {
    let is_of_gate =
        has_word(name, "test tests groups surefire failsafe checkstyle pmd spotbugs jacoco enforcer");
    match name {
        "argLine" => Bearing::Arranges,
        "test" | "it.test" | "groups" => Bearing::Decides,
        _ if excuses && (is_of_gate || among(name, "skipITs maven.main.skip")) => Bearing::Excuses,
        _ if name.starts_with("surefire.") && !has_word(name, "version") => Bearing::Decides,
        _ => Bearing::None,
    }
}
