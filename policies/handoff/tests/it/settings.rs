//! `paths`, `ignore` and `off`.

use mendgate_default_handoff::{DefaultHandoff, Settings};
use mendgate_policy::Handoff;
use serde_json::{Value, json};

use crate::{names, request};

fn fired(settings: Value, path: &str) -> String {
    let settings: Settings = serde_json::from_value(settings).expect("valid settings");
    let request = request(&[(path.into(), "_x = 1\n".into(), "_x = 2\n".into())]);
    names(&DefaultHandoff::review(&settings, &request)).join(" ")
}

#[test]
fn globs_read_as_in_the_scope() {
    for (glob, path, matches) in [
        ("billing/**", "billing/a/b.py", true),
        ("billing", "src/billing/b.py", true),
        ("./billing/", "billing/b.py", true),
        ("billing\\core", "billing/core/b.py", true),
        ("*.{py,js}", "a/b.py", true),
        ("src/*.py", "src/a/b.py", false),
        ("billing/**", "src/billing/b.py", false),
        ("billing", "billing_old/b.py", false),
    ] {
        assert_eq!(fired(json!({"paths": {"money": glob}}), path) == "money", matches, "{glob} on {path}");
    }
}

#[test]
fn settings_add_and_take_away() {
    assert_eq!(fired(json!({}), "auth.py"), "auth");
    assert_eq!(fired(json!({"paths": null, "off": null}), "auth.py"), "auth");
    assert_eq!(fired(json!({"off": "auth"}), "auth.py"), "");
    assert_eq!(fired(json!({"off": ["migration"]}), "auth.py"), "auth");
    assert_eq!(fired(json!({"ignore": ["demo"]}), "demo/auth.py"), "");
    assert_eq!(fired(json!({"paths": {"auth": ["gate.py"]}}), "gate.py"), "auth");
    assert_eq!(fired(json!({"paths": {"qa": "tests"}}), "tests/test_a.py"), "qa");
    assert_eq!(fired(json!({"paths": {"qa": "**"}, "off": "qa"}), "a.py"), "");
    assert_eq!(fired(json!({"paths": {"qa": "**"}, "ignore": "a.py"}), "a.py"), "");
}

#[test]
fn bad_settings_say_what_to_write() {
    for (settings, wanted) in [
        (json!({"ignroe": []}), "unknown setting `ignroe`; did you mean `ignore`?"),
        (json!({"colour": 1}), "expected one of paths, ignore, off"),
        (json!({"off": ["migrations"]}), "did you mean `migration`?"),
        (json!({"off": ["suspected-gaming"]}), "raised by the engine"),
        (json!({"off": [1]}), "`off` takes a string or a list of strings"),
        (json!({"paths": ["a"]}), "`paths` maps each trigger to its globs"),
        (json!({"paths": {"My Rule": "a"}}), "lower-case words joined by hyphens"),
        (json!({"paths": {"auth": "src/{a"}}), "`paths.auth`: the glob `src/{a` is malformed"),
        (json!({"ignore": "../x"}), "is not inside the project"),
        (json!({"ignore": "!x"}), "is negated"),
        (json!({"ignore": ""}), "is empty"),
        (json!(["auth"]), "expected a map"),
    ] {
        let error = serde_json::from_value::<Settings>(settings).expect_err(wanted).to_string();
        assert!(error.contains(wanted), "{error}");
    }
}
