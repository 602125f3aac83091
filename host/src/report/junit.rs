//! JUnit XML: a suite for the verdict and its points, and one for each gate in the last check.

use std::collections::BTreeMap;
use std::io;

use mendgate_engine::{
    Fault, Finding, GateRecord, Mode, RunState, Status, TestOutcome, TestResult, codes, excerpt,
};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::ReportContext;
use super::html::inert;
use super::points::{Standing, points};
use super::verdict::meaning;
use crate::facts::{Tried, tried};

const NAME_BYTES: usize = 1000;
const OUTPUT_BYTES: usize = 12_000;

struct Suite {
    name: String,
    ms: u64,
    cases: Vec<Case>,
    output: String,
}

struct Case {
    name: String,
    file: Option<String>,
    ending: Ending,
}

enum Ending {
    Passed { evidence: String },
    Skipped { why: &'static str },
    Failed { kind: String, details: String },
}

impl Ending {
    fn because<'a>(kind: &str, findings: impl IntoIterator<Item = &'a Finding>, otherwise: &str) -> Self {
        let blockers = findings.into_iter().filter(|finding| finding.blocking);
        let lines: Vec<String> = blockers.map(|finding| format!("{}: {finding}", finding.code)).collect();
        let details = if lines.is_empty() { otherwise.to_owned() } else { lines.join("\n") };
        Self::Failed { kind: kind.to_owned(), details }
    }
}

pub(crate) fn document(context: &ReportContext<'_>) -> Result<String, Fault> {
    let mut suites = vec![proof(context)];
    for record in last_check(context.state) {
        suites.push(gate(context, record)?);
    }
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write(&mut xml, context, &suites).map_err(|error| Fault::new(codes::REPORT, error))?;
    Ok(String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n")
}

fn proof(context: &ReportContext<'_>) -> Suite {
    let result = context.result;
    let meaning = &meaning(context);
    let ending = match result.status {
        Status::Verified | Status::Passed => Ending::Passed { evidence: meaning.to_owned() },
        status => Ending::because(status.as_str(), &result.findings, meaning),
    };
    let is_check = context.state.task.mode == Mode::Check;
    let name = if is_check { "The change passes its checks" } else { "The change is verified" };
    let mut cases = vec![Case { name: name.to_owned(), file: None, ending }];
    cases.extend(points(context).into_iter().map(|point| Case {
        name: format!("{}. {}", point.number, point.title),
        file: None,
        ending: match point.standing {
            Standing::Holds => Ending::Passed { evidence: point.evidence.join("\n") },
            Standing::Fails | Standing::Waits => Ending::because("proof", point.findings, point.title),
            Standing::Skipped | Standing::NotReached => Ending::Skipped { why: point.standing.word() },
        },
    }));
    Suite { name: "mendgate".to_owned(), ms: result.elapsed_ms, cases, output: result.next.clone() }
}

/// The gate runs that judged the last attempt. With no attempt, the latest whole run of each gate on the
/// baseline.
fn last_check(state: &RunState) -> Vec<&GateRecord> {
    match state.attempts.last() {
        Some(attempt) => state.checks(attempt.iteration),
        None => {
            let whole = state.runs.iter().filter(|record| !record.run.narrowed && record.iteration == 0);
            whole.map(|record| (&record.gate, record)).collect::<BTreeMap<_, _>>().into_values().collect()
        }
    }
}

fn gate(context: &ReportContext<'_>, record: &GateRecord) -> Result<Suite, Fault> {
    let run = &record.run;
    // A change whose checks hold may leave red what was red on the baseline.
    let holds = context.result.checks_passed || tried(context.state) == Some(Tried::Holds);
    let kind = if holds { "residual-risk" } else { "failure" };
    let failed = |details: &str| Ending::Failed { kind: kind.to_owned(), details: details.to_owned() };
    let passed = || Ending::Passed { evidence: String::new() };
    let case = |test: &TestResult| Case {
        name: test.id.clone(),
        file: super::sarif::file_of(context.state, test),
        ending: match test.outcome {
            TestOutcome::Passed => passed(),
            TestOutcome::Skipped => Ending::Skipped { why: "skipped, or expected to fail" },
            _ => failed(if test.message.is_empty() { "failed" } else { &test.message }),
        },
    };
    let mut cases: Vec<Case> = run.tests.iter().map(case).collect();
    if cases.is_empty() || (!run.is_green() && run.failures().next().is_none()) {
        let ending = if run.is_green() { passed() } else { failed(&run.summary()) };
        cases.push(Case { name: "The command exits 0".to_owned(), file: None, ending });
    }
    if let Some(reading) = &run.reading {
        let named = |test: &TestResult| format!("{} (read by {})", test.id, reading.policy);
        cases.extend(reading.tests.iter().map(|test| Case { name: named(test), ..case(test) }));
    }
    let output = if run.is_green() { Vec::new() } else { context.store.get(&record.output)? };
    let output = excerpt(&String::from_utf8_lossy(&output), OUTPUT_BYTES);
    Ok(Suite { name: format!("mendgate.{}", record.gate), ms: run.duration_ms, cases, output })
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone, ms: u64) -> [(&'static str, String); 5] {
    let count = |is: fn(&Ending) -> bool| cases.clone().filter(|case| is(&case.ending)).count().to_string();
    [
        ("tests", count(|_| true)),
        ("failures", count(|ending| matches!(ending, Ending::Failed { .. }))),
        ("errors", "0".to_owned()),
        ("skipped", count(|ending| matches!(ending, Ending::Skipped { .. }))),
        ("time", format!("{}.{:03}", ms / 1000, ms % 1000)),
    ]
}

type Xml = Writer<Vec<u8>>;

fn write(xml: &mut Xml, context: &ReportContext<'_>, suites: &[Suite]) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals(suites.iter().flat_map(|suite| &suite.cases), context.result.elapsed_ms);
    xml.create_element("testsuites")
        .with_attribute(("name", "mendgate"))
        .with_attributes(all.iter().map(|(key, value)| (*key, value.as_str())))
        .write_inner_content(|xml| suites.iter().try_for_each(|suite| write_suite(xml, context, suite)))
        .map(drop)
}

fn write_suite(xml: &mut Xml, context: &ReportContext<'_>, suite: &Suite) -> io::Result<()> {
    let name = inert(context.redactor, &suite.name, NAME_BYTES);
    let totals = totals(suite.cases.iter(), suite.ms);
    xml.create_element("testsuite")
        .with_attribute(("name", name.as_str()))
        .with_attributes(totals.iter().map(|(key, value)| (*key, value.as_str())))
        .write_inner_content(|xml| {
            suite.cases.iter().try_for_each(|case| write_case(xml, context, &name, case))?;
            write_output(xml, context, &suite.output)
        })
        .map(drop)
}

fn write_case(xml: &mut Xml, context: &ReportContext<'_>, suite: &str, case: &Case) -> io::Result<()> {
    let short = |text: &str| inert(context.redactor, text, NAME_BYTES);
    let name = short(&case.name);
    let file = case.file.as_deref().map(short);
    let element = xml
        .create_element("testcase")
        .with_attributes([("classname", suite), ("name", name.as_str())])
        .with_attributes(file.as_deref().map(|file| ("file", file)));
    match &case.ending {
        Ending::Passed { evidence } if evidence.is_empty() => element.write_empty(),
        Ending::Passed { evidence } => {
            element.write_inner_content(|xml| write_output(xml, context, evidence))
        }
        Ending::Skipped { why } => element.write_inner_content(|xml| {
            xml.create_element("skipped").with_attribute(("message", *why)).write_empty().map(drop)
        }),
        Ending::Failed { kind, details } => element.write_inner_content(|xml| {
            let details = inert(context.redactor, details, OUTPUT_BYTES);
            xml.create_element("failure")
                .with_attributes([
                    ("type", kind.as_str()),
                    ("message", details.lines().next().unwrap_or_default()),
                ])
                .write_text_content(BytesText::new(&details))
                .map(drop)
        }),
    }
    .map(drop)
}

fn write_output(xml: &mut Xml, context: &ReportContext<'_>, output: &str) -> io::Result<()> {
    if !output.is_empty() {
        let output = inert(context.redactor, output, 2 * OUTPUT_BYTES);
        xml.create_element("system-out").write_text_content(BytesText::new(&output))?;
    }
    Ok(())
}
