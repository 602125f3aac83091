//! JUnit XML and TAP, from any producer.

use std::io::ErrorKind;

use mendgate_results::read_log;

use crate::project::{Project, describe, unindent};

pub const JUNIT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- made by a runner -->
<testsuites>
  <testsuite name="shop.CartTest" tests="5">
    <testcase classname="shop.CartTest" name="adds()" time="0.1"/>
    <testcase classname="shop.CartTest" name="adds()"><skipped/></testcase>
    <testcase classname="shop.CartTest" name="größe &lt; 3" file="src/Cart.java" line="7">
      <failure message="expected 2 &amp; got 1"><![CDATA[at Cart.java:7 <init>]]> &#x41;</failure>
      <system-out>&lt;testcase name="made up"/&gt;</system-out>
    </testcase>
    <testsuite name="inner"><testcase name="crashes"><error>boom</error></testcase><testcase name="off" status="notrun"/></testsuite>
  </testsuite>
</testsuites>
"#;

const JUNIT_RESULTS: &str = "
    junit: complete
    pass shop.CartTest::adds()
    skip shop.CartTest::adds() #2
    FAIL shop.CartTest::größe < 3
    FAIL shop.CartTest::inner::crashes
    skip shop.CartTest::inner::off";

#[track_caller]
fn check(log: &str, expected: &str) {
    assert_eq!(describe(&read_log(log.as_bytes()).unwrap().0), unindent(expected));
}

#[track_caller]
fn refusal(xml: &str) -> String {
    let error = read_log(xml.as_bytes()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    error.to_string()
}

#[test]
fn junit_files_are_found_among_what_a_command_wrote() {
    let project =
        Project::new(&format!("--- saved\n{JUNIT}\n--- reports/other.xml\n<project><testsuite/></project>"));
    let ran = project.run("cp saved reports/TEST-cart.xml; exit 1");
    ran.shows(JUNIT_RESULTS).explains(
        "shop.CartTest::größe < 3",
        "größe < 3",
        "src/Cart.java:7",
        "expected 2 & got 1",
    );
    assert_eq!(ran.test("shop.CartTest::adds()").name, "adds");
    project.run("head -c 300 saved > reports/TEST-torn.xml; exit 1").is_incomplete();
}

#[test]
fn junit_of_real_runners_gives_their_counts() {
    let project = Project::new(
        "--- test_a.py\nimport pytest\ndef test_a(): pass\ndef test_b(): assert 0\n@pytest.mark.xfail\ndef test_c(): assert 0\n\
         --- a.test.js\nconst t = require('node:test'); t('a', () => {}); t('b', () => { throw 1 }); t.todo('c', () => { throw 1 });",
    );
    for command in
        ["pytest --junitxml=out.xml", "node --test --test-reporter=junit --test-reporter-destination=out.xml"]
    {
        project.log(command);
        let (report, output) = read_log(project.read("out.xml").unwrap().as_bytes()).unwrap();
        assert_eq!(
            report.counts.map(|counts| (counts.passed, counts.failed, counts.skipped)),
            Some((1, 1, 1)),
            "{command}"
        );
        assert!(report.complete && output.text.starts_with("FAILED "), "{command}");
    }
}

#[test]
fn junit_that_lacks_cases_it_claims_is_incomplete() {
    check(
        r#"<testsuite name="s" tests="2"><testcase name="a"/></testsuite>"#,
        "junit: incomplete\npass s::a",
    );
    check(r#"<testsuite name="s"><error message="no database"/></testsuite>"#, "junit: complete\nbuild s");
}

#[test]
fn totals_that_count_assertions_or_reruns_leave_a_run_complete() {
    let catch2 = r#"<testsuite name="s" tests="9" hostname="tbd"><testcase name="a"/></testsuite>"#;
    check(catch2, "junit: complete\npass s::a");
    let doctest = r#"<testsuite name="s" tests="9"><testcase name="a" status="run"/></testsuite>"#;
    check(doctest, "junit: complete\npass s::a");
    let surefire = r#"<testsuite name="s" tests="3"><testcase name="a"><failure/><rerunFailure/><rerunFailure/></testcase></testsuite>"#;
    check(surefire, "junit: complete\nFAIL s::a");
}

#[test]
fn a_failure_outranks_a_skip_unless_the_test_may_fail() {
    check(
        r#"<testsuite>
        <testcase name="a"><skipped type="todo"/><failure/></testcase>
        <testcase name="b" status="disabled"><failure/></testcase>
        <testcase name="c"><skipped/><failure/></testcase>
        <testcase name="d"><failure/><skipped/></testcase>
        <testcase name="e"><skipped message="TEST_CASE tagged with !mayfail"/><failure/></testcase>
        </testsuite>"#,
        "junit: complete\nskip a\nFAIL b\nFAIL c\nFAIL d\nskip e",
    );
}

#[test]
fn bad_junit_is_refused_with_its_cause() {
    assert!(refusal("<testsuite>\n<testcase name=\"a\">\n</testsuite>").contains("malformed at line 3"));
    assert!(refusal("<testsuite><testcase/>").contains("ends inside an element"));
    assert!(refusal(&"<testsuite>".repeat(100_000)).contains("more than 64 deep"));
    let endless = std::io::Read::chain(&b"<testsuite>"[..], std::io::repeat(b' '));
    assert!(read_log(endless).unwrap_err().to_string().contains("larger than 32 MB"));
}

#[test]
fn declared_entities_are_not_expanded() {
    let xml = r#"<!DOCTYPE testsuite [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>"#;
    check(xml, "junit: complete\npass &b;");
}

#[test]
fn tap_is_read_from_any_command() {
    let project = Project::new(
        "--- out\nTAP version 14\n1..6\nok 1 - adds (5 ms)\nok 2 - adds\nnot ok 3 - issue \\#4\n  ---\n  message: 'too small'\n  stack: |\n    \
         ok 9 - made up\n  ...\n    ok 1 - inner\n    1..1\nok 4 - outer # time=3ms\nnot ok 5 later # TODO soon\nok 6 # skip no device",
    );
    let ran = project.run("sed '' out; exit 1");
    ran.shows("tap: complete\npass adds\npass adds #2\nFAIL issue #4\nskip later\npass outer\npass outer > inner\nskip test 6");
    assert_eq!(ran.test("issue #4").message, "too small");
}

#[test]
fn tap_is_complete_only_when_its_plan_is_met() {
    check("1..2\nok 1 - a\n", "tap: incomplete\npass a");
    check("TAP version 13\nok 1 - a\n", "tap: incomplete\npass a");
    check("1..1\nok 1 - a\nBail out! no disk\n", "tap: incomplete\npass a");
    check("ok 1 - a\n1..1\nok 1 - b\n1..1\n", "tap: complete\npass a\npass b");
    check(
        "t/a.t .. \n1..1\nok 1 - x\nok\nt/b.t .. \nok 1 - x\n1..1\nok\n",
        "tap: complete\npass t/a.t::x\npass t/b.t::x",
    );
    check("ok 1 a\nnot ok 2 plan != count\n1..2\n", "tap: incomplete\npass a\nbuild plan != count");
    check("ok so far\n", ": incomplete");
}
