//! Output in which more goes wrong than what ended the command, and what the host tells beside the output.

use mendgate_default_classifier::DefaultClassifier;
use mendgate_policy::{Classifier, NoSettings, testing};
use mendgate_results::read_log;

use crate::{classify, classify_with, failure, logs, parsed};

const REFUSED: &str = "curl: (7) Failed to connect to localhost port 80: Connection refused\n";

#[test]
fn what_a_command_survived_changes_no_class_and_no_nature() {
    let noise = format!(
        "warning: could not resolve host, retrying\n{REFUSED}sh: 1: ccache: not found\n\
         Traceback (most recent call last):\n  File \"probe.py\", line 1, in <module>\n    import glaze\n\
         ModuleNotFoundError: No module named 'glaze'\n\n\
         {}Successfully installed kiln-1.0\n\n",
        "copying a file\n".repeat(600)
    );
    for log in logs::all() {
        let mut noisy = log.failure.clone();
        noisy.output.insert_str(0, &noise);
        let [plain, noisy] = [&log.failure, &noisy].map(classify);
        assert_eq!((noisy.class, noisy.nature), (plain.class, plain.nature), "{}", log.name);
    }
}

#[test]
fn a_stray_line_stops_a_repair_only_if_it_has_the_last_word() {
    let nature = |after: &str| classify(&failure(&format!("{REFUSED}{after}"))).nature;
    assert_eq!(nature("make: *** [Makefile:2: fetch] Error 7\n"), "environment");
    assert_eq!(nature("error: the glaze is too thin\n"), "ambiguous");
    assert_eq!(nature(&"checked a cone\n".repeat(30)), "ambiguous");
    assert_eq!(
        nature("a.c:1:10: fatal error: glaze.h: No such file or directory\nSuccessfully built kiln\n"),
        "ambiguous"
    );
    assert_eq!(nature("FAIL fire: expected 4, got 3\n"), "defect");
}

#[test]
fn a_wrapper_around_each_line_changes_no_class() {
    let output = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nKeyError: 1\n";
    for prefix in ["web-1  | ", "    [exec] ", "[0] ", "12: ", "@shop/cart: ", "      "] {
        let wrapped: String = output.lines().flat_map(|line| [prefix, line, "\n"]).collect();
        let diagnosis = classify(&failure(&wrapped));
        assert_eq!(diagnosis.class.as_deref(), Some("EDGE_CASE_BREACH"), "{prefix}");
        assert_eq!(diagnosis.location.map(|place| place.path).as_deref(), Some("a.py"), "{prefix}");
    }
}

#[test]
fn a_failure_that_only_the_host_has_parsed_gets_its_class_and_place() {
    let failures =
        r#"[{"id": "fires", "kind": "test", "path": "a.tf", "line": 4, "message": "expected 3 but got 2"}]"#;
    let diagnosis = classify_with(&failure(REFUSED), failures);
    assert_eq!((diagnosis.class.as_deref(), &*diagnosis.nature), (Some("SEMANTIC_LOGIC_ERROR"), "defect"));
    assert_eq!(diagnosis.summary, "expected 3 but got 2 at a.tf:4");
}

#[test]
fn java_failures_in_junit_xml_get_their_class() {
    for (name, message, class) in [
        (
            "org.opentest4j.AssertionFailedError",
            "expected: &lt;3&gt; but was: &lt;2&gt;",
            "SEMANTIC_LOGIC_ERROR",
        ),
        (
            "org.opentest4j.AssertionFailedError",
            "expected: &lt;true&gt; but was: &lt;false&gt;",
            "RUNTIME_ASSERTION",
        ),
        ("java.lang.ArrayIndexOutOfBoundsException", "3", "EDGE_CASE_BREACH"),
    ] {
        let xml = format!(
            "<testsuite><testcase classname='OvenTest' name='fires'><failure message='{message}'>{name}: {message}\n\
             \tat OvenTest.fires(OvenTest.java:12)\n</failure></testcase></testsuite>"
        );
        let (_, output) = read_log(xml.as_bytes()).expect("well-formed XML");
        assert_eq!(
            classify_with(&failure(&output.text), &parsed(&xml)).class.as_deref(),
            Some(class),
            "{xml}"
        );
    }
}

#[test]
fn all_the_output_is_read_where_the_question_has_an_excerpt() {
    testing::set_source("output", "one\nsh: 1: protoc: not found\n");
    let diagnosis = DefaultClassifier::classify(&NoSettings {}, &failure("[2 lines left out]\n"));
    testing::clear_sources();
    assert_eq!(diagnosis.expect("an answer").evidence[0], "sh: 1: protoc: not found");
}
