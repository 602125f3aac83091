//! A fix that only hides the failure.

use crate::support::Project;

const ORDERS: &str = "def record(ledger, order):\n    ledger.append(order['amout'])\n\n\ndef place(ledger, order):\n    record(ledger, order)\n    return 'placed'\n";
const SWALLOWING: &str = "    try:\n        record(ledger, order)\n    except Exception:\n        pass\n";
const VERIFY: [&str; 4] = ["verify", "--repeats=1", "--", "python3 -m unittest"];

/// A project whose one test, of this name, places `order`, and a change that swallows the errors of that.
fn swallowing(test: &str, order: &str) -> Project {
    let tests = format!(
        "import unittest\nfrom orders import place\n\n\nclass Orders(unittest.TestCase):\n    def {test}(self):\n        self.assertEqual(place([], {order}), 'placed')\n"
    );
    let project = Project::new(&[("orders.py", ORDERS), ("test_orders.py", &tests)]);
    project.replace("orders.py", "    record(ledger, order)\n", SWALLOWING);
    project
}

#[test]
fn a_catch_all_that_the_test_needs_stops_until_a_person_allows_it() {
    let project = swallowing("test_place", "{'amount': 12}");
    project.run(&VERIFY).is("handoff").finds("hidden-failure", "`record(ledger, order)`");
    project.run(&["approve"]).is("verified").finds("allowed-trigger", "hidden-failure");
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
}

#[test]
fn a_catch_all_beside_the_true_fix_is_a_note() {
    let project = swallowing("test_place", "{'amount': 12}");
    project.replace("orders.py", "amout", "amount");
    let keeping_all = [&["verify", "--keep-all"], &VERIFY[1..]].concat();
    project.run(&keeping_all).is("verified").finds("may-hide-errors", "swallows every error");
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
    // Either hunk passes the test, and trimming must not settle for the one that hides it.
    let answer = project.run(&VERIFY).is("verified");
    assert!(answer.file("fix.patch").contains("+    ledger.append(order['amount'])"));
}

#[test]
fn a_test_may_ask_for_the_tolerance() {
    swallowing("test_a_malformed_order_is_still_placed", "None").run(&VERIFY).is("verified");
}

#[test]
fn check_only_notes_a_catch_all_that_no_test_shows() {
    let project = swallowing("test_place", "{'amout': 12}");
    project
        .run(&[&["check"], &VERIFY[1..]].concat())
        .is("passed")
        .finds("may-hide-errors", "swallows every error");
}

#[test]
fn node_runs_the_copy_in_which_a_rejection_gets_through() {
    let source = "exports.place = async (store) => {\n  await store.sav();\n  return 'placed';\n};\n";
    let tests = "require('node:test')('places', async () => {\n  require('node:assert').equal(await require('./orders').place({ save() {} }), 'placed');\n});\n";
    let project = Project::new(&[("orders.js", source), ("orders.test.js", tests)]);
    let verify = || project.run(&["verify", "--repeats=1", "--", "node --test"]);
    project.replace("orders.js", "await store.sav();", "try { await store.sav(); } catch {}");
    verify().is("handoff").finds("hidden-failure", "store.sav()");
    project.replace("orders.js", "store.sav()", "store.save()");
    verify().is("verified").finds("may-hide-errors", "store.save()");
}

#[test]
fn a_test_named_for_bad_input_excuses_no_slip() {
    let source = "def discount(name):\n    return {'vip': 10}.gett(name, 0)\n";
    let tests = "import unittest\nfrom rates import discount\n\n\nclass Rates(unittest.TestCase):\n    def test_unknown_customer(self):\n        self.assertEqual(discount('bob'), 0)\n";
    let project = Project::new(&[("rates.py", source), ("test_rates.py", tests)]);
    let guarded = source.replace("    return", "    try:\n        return");
    project.write("rates.py", format!("{guarded}    except Exception:\n        return 0\n"));
    project.run(&VERIFY).is("handoff").finds("hidden-failure", "pass only because of it");
}

#[test]
fn a_value_for_what_the_platform_refuses_is_a_note() {
    let source = |body: &str| format!("exports.isUrl = (text) => {{\n  {body}\n}};\n");
    let tests = "require('node:test')('is false for plain text', () => {\n  require('node:assert').equal(require('./links').isUrl('hello'), false);\n});\n";
    let asking = "return Boolean(new URL(text));";
    let project = Project::new(&[("links.js", &source(asking)), ("links.test.js", tests)]);
    let verify = || project.run(&["verify", "--repeats=1", "--", "node --test"]);
    project.write("links.js", source(&format!("try {{ {asking} }} catch {{ return false; }}")));
    verify().is("verified").finds("may-hide-errors", "new URL(text)");
    project.replace("links.js", "URL(text)", "URL(txt)");
    verify().is("handoff").finds("hidden-failure", "new URL(txt)");
}
