//! Two fixes compared on inputs near the tests', under each runner.

use crate::support::{Answer, Project};

const RIVAL: &str = "rival.patch";

/// The first file has `broken` committed in the place of `HOLE`, `fix` as uncommitted work, and `rival` in a patch.
fn with_rival(files: &[(&str, &str)], [broken, fix, rival]: [&str; 3]) -> Project {
    let (path, code) = files[0];
    let project = Project::plain(files);
    project.write(path, code.replace("HOLE", broken));
    let project = project.committed();
    project.write(path, code.replace("HOLE", rival));
    std::fs::write(project.outside.join(RIVAL), project.git(&["diff"])).unwrap();
    project.write(path, code.replace("HOLE", fix));
    project
}

fn compare(files: &[(&str, &str)], command: &str, codes: [&str; 3], flags: &[&str]) -> (Project, Answer) {
    let project = with_rival(files, codes);
    let patch = project.outside.join(RIVAL);
    let words = ["verify", "--keep-all", "--repeats", "1", "--rival", patch.to_str().unwrap()];
    let answer = project.run(&[&words, flags, &["--", command]].concat());
    (project, answer)
}

/// Only a total of 50 tells the two apart. The rival is then chosen, and its answer becomes a test.
fn settles_the_boundary(files: &[(&str, &str)], command: &str, input: &str, test: &str) {
    let (project, answer) = compare(files, command, ["total > 90", "total > 50", "total >= 50"], &[]);
    answer.is("handoff").finds("fixes-disagree", input);
    let chosen = project.run(&["approve", "--choose", "2"]).is("verified").file("fix.patch");
    assert!(chosen.contains("total >= 50") && chosen.contains(test), "{chosen}");
}

const CART: &str = "class Cart:\n    def __init__(self):\n        self._prices = []\n\n    def add(self, price):\n        \
                    self._prices.append(price)\n\n    def is_free(self):\n        return is_free(sum(self._prices))\n\n\n\
                    def is_free(total):\n    return HOLE\n";

#[test]
fn pytest_rows_are_varied() {
    let tests = "from __future__ import annotations\nimport pytest, cart\n\n\n\
                 @pytest.mark.parametrize('total, free', [(51, True), (20, False)])\n\
                 def test_free(total, free):\n    assert cart.is_free(total) == free\n";
    let files = [("cart.py", CART), ("test_cart.py", tests)];
    settles_the_boundary(
        &files,
        "python3 -m pytest -q",
        "cart.is_free(50)",
        "assert cart.is_free(50) is True",
    );
}

#[test]
fn a_threshold_far_from_every_test_is_tried() {
    let code = "FREE_FROM = 4_870\n\n\ndef is_free(total):\n    return HOLE\n";
    let tests = "from cart import is_free\n\n\ndef test_free():\n    assert is_free(90_000)\n";
    let fixes = ["total < FREE_FROM", "total > FREE_FROM", "total >= FREE_FROM"];
    let (_project, answer) = compare(&[("cart.py", code), ("test_cart.py", tests)], "pytest -q", fixes, &[]);
    answer.is("handoff").finds("fixes-disagree", "is_free(4870)");
}

#[test]
fn a_unittest_scenario_starts_afresh_for_each_input() {
    let tests = "\u{feff}import unittest\r\nfrom cart import Cart\r\n\r\n\r\nclass T(unittest.TestCase):\r\n    def setUp(self):\r\n        \
                 self.cart = Cart()\r\n\r\n    def test_free(self):\r\n        for price in [51]:\r\n            self.cart.add(price)\r\n        \
                 self.assertTrue(self.cart.is_free())\r\n";
    let files = [("cart.py", CART), ("test_cart.py", tests)];
    settles_the_boundary(&files, "python3 -m unittest", "in [50]", "in [50]");
}

#[test]
fn a_module_under_nodes_runner_is_awaited() {
    let tests = "import assert from 'node:assert'\nimport test from 'node:test'\nimport { isFree } from './cart.mjs'\n\n\
                 test('free', async () => {\n  const free = await isFree({ total: 51 })\n  assert.equal(free, true)\n})\n";
    let files = [("cart.mjs", "export const isFree = async ({ total }) => HOLE\n"), ("cart.test.mjs", tests)];
    settles_the_boundary(
        &files,
        "node --test",
        "isFree({ total: 50 })",
        "assert.deepStrictEqual(free, true)",
    );
}

#[test]
fn jest_with_fake_timers_is_probed() {
    let tests = "const { isFree } = require('./cart');\njest.useFakeTimers();\njest.mock('fs');\n\n\
                 test.each([[51, true]])('free', (total, free) => expect(isFree(total)).toBe(free));\n";
    let files =
        [("cart.js", "exports.isFree = (total) => HOLE;\n"), ("cart.test.js", tests), ("package.json", "{}")];
    settles_the_boundary(&files, "jest", "isFree(50)", "expect(isFree(50)).toEqual(true)");
}

#[test]
fn typescript_under_vitest_is_probed() {
    let tests = "import { isFree } from './cart';\n\ndescribe('cart', () => {\n  it('is free', () => {\n    \
                 const total: number = 51;\n    expect(isFree(total)).toBe(true);\n  });\n});\n";
    let code = "export const isFree = (total: number): boolean => HOLE;\n";
    let files = [("cart.ts", code), ("cart.test.ts", tests), ("package.json", "{}")];
    settles_the_boundary(&files, "vitest run --globals", "total: number = 50", "toEqual(true)");
}

#[test]
fn time_chance_addresses_and_the_order_of_a_set_are_no_disagreement() {
    let code = "import random, time\n\n\nclass Box:\n    pass\n\n\ndef pack(n):\n    return HOLE\n\n\n\
                def stamp(n):\n    return 0 if n == 5 else int(time.time() * 10)\n\n\n\
                def draw(n):\n    return n == 5 or random.random() < 0.5\n\n\n\
                def wrap(n):\n    return None if n == 5 else str(Box())\n\n\n\
                def tags(n):\n    return list({f't{at}' for at in range(min(abs(n - 5), 2))})\n\n\n\
                def spin(n):\n    while n == 6:\n        pass\n    return n\n";
    let tests = "from box import *\n\n\ndef test_pack():\n    assert pack(5) == [5]\n\n\ndef test_rest():\n    \
                 assert stamp(5) == 0\n    assert draw(5)\n    assert wrap(5) is None\n    assert tags(5) == []\n    \
                 assert spin(5) == 5\n";
    let files = [("box.py", code), ("test_box.py", tests)];
    let (_project, answer) = compare(&files, "python3 -m pytest -q", ["[]", "[n]", "[n * 0.1 * 10]"], &[]);
    let answer = answer.is("verified");
    assert!(answer.json["comparison"]["agreed_inputs"].as_u64().unwrap() > 10, "{answer:?}");
}

/// Near the test's own input, it lists a set of so many texts that two hash seeds give two orders.
const SHELF: &str =
    "def labels(n):\n    found = list({str(at) for at in range(0 if n == 5 else 12)})\n    return HOLE\n";
const SHELF_FILES: [(&str, &str); 2] = [
    ("shelf.py", SHELF),
    ("test_shelf.py", "from shelf import labels\n\n\ndef test_labels():\n    assert labels(5) == []\n"),
];

#[test]
fn fixes_that_are_compared_list_a_set_in_one_order() {
    let (_project, answer) = compare(&SHELF_FILES, "pytest -q", ["None", "found", "found[:]"], &[]);
    let answer = answer.is("verified");
    assert!(answer.json["comparison"]["agreed_inputs"].as_u64().unwrap_or(0) > 10, "{answer:?}");
}

#[test]
fn an_order_that_rests_on_the_hash_seed_is_no_disagreement_unless_the_user_fixed_the_seed() {
    for (seed, status) in [("random", "verified"), ("7", "handoff")] {
        let project = with_rival(&SHELF_FILES, ["None", "found", "sorted(found)"]);
        let mut command = project.command();
        command.env("PYTHONHASHSEED", seed).args(["--json", "verify", "--repeats", "1", "--rival"]);
        Answer::of(command.arg(project.outside.join(RIVAL)).args(["--", "pytest -q"])).is(status);
    }
}

#[test]
fn an_input_outside_what_the_tests_show_is_only_a_note() {
    let tests = "from size import half\n\n\ndef test_half():\n    assert half(5) == 2\n";
    let files = [("size.py", "def half(n):\n    return HOLE\n"), ("test_size.py", tests)];
    let (_project, answer) = compare(&files, "python3 -m pytest -q", ["n", "n // 2", "int(n / 2)"], &[]);
    answer.is("verified").finds("fixes-may-differ", "half(-1)");
}

#[test]
fn inputs_that_may_not_reach_the_fixes_are_no_agreement() {
    let tests = "import unittest\nfrom cart import is_free\n\n\nclass T(unittest.TestCase):\n    def test_free(self):\n        \
                 self.assertIn(is_free(51), [True])\n        self.assertEqual(abs(-3), 3)\n";
    let files = [("cart.py", CART), ("test_cart.py", tests)];
    let (_project, answer) = compare(&files, "pytest -q", ["total > 90", "total > 50", "total > 40"], &[]);
    answer.is("verified").finds("not-compared", "that the fix changes");
}

#[test]
fn no_input_is_made_up_without_a_sandbox() {
    let tests = "import cart\n\n\ndef test_free():\n    assert cart.is_free(51)\n";
    let files = [("cart.py", CART), ("test_cart.py", tests)];
    let fixes = ["total > 90", "total > 50", "total >= 50"];
    let (_project, answer) = compare(&files, "python3 -m pytest -q", fixes, &["--no-sandbox"]);
    answer.is("verified").finds("not-compared", "no sandbox");
}

#[test]
fn a_secret_that_a_test_passes_in_is_not_varied() {
    let tests = "import os, pytest\nfrom key import cut\n\n\n@pytest.mark.parametrize('key', [os.environ['SHOP_TOKEN']], ids=['a'])\n\
                 def test_cut(key):\n    assert cut(key, 3) == 3\n";
    let files = [("key.py", "def cut(key, most):\n    return HOLE\n"), ("test_key.py", tests)];
    let project = with_rival(&files, ["0", "most", "most * (len(key) % 2 == 0)"]);
    let mut command = project.command();
    command.env("SHOP_TOKEN", "zq8xw7kv6jz5").args(["--json", "verify", "--env", "SHOP_TOKEN", "--rival"]);
    let answer = Answer::of(command.arg(project.outside.join(RIVAL)).args(["--", "python3 -m pytest -q"]));
    let events = answer.is("handoff").file("events.jsonl");
    assert!(!["zq8", "xw7", "kv6", "jz5"].iter().any(|part| events.contains(part)));
}

#[test]
fn a_fix_that_does_not_end_where_another_does_gets_a_note() {
    let tests = "const assert = require('assert');\nconst { steps } = require('./steps');\n\n\
                 const test = require('node:test');\ntest('steps', () => assert.equal(steps(4), 2));\n";
    let files =
        [("steps.js", "const steps = (n) => HOLE;\nexports.steps = steps;\n"), ("steps.test.js", tests)];
    let fixes = ["n", "Math.ceil(n / 2)", "(n === 0 ? 0 : 1 + steps(n - 2))"];
    compare(&files, "node --test", fixes, &[]).1.is("verified").finds("fixes-may-differ", "does not end");
}
