//! Watching changed lines with the real runners. A line that must be found not to run says `unrun` in a comment.

use mendgate_diff::{Change, ChangedCode, Entry};
use mendgate_results::Sight;
use mendgate_syntax::{Analysis, Context, Parses};

use crate::project::Project;

fn code_of(change: &Change) -> Vec<ChangedCode> {
    Analysis::new(change, &Context::default(), &Parses::default()).changed_code()
}

/// Watches these files as if they were new.
fn watching(project: Project, paths: &[&str]) -> Project {
    let mut change = Change::default();
    for path in paths {
        change.set(*path, None, project.read(path).map(Entry::file));
    }
    project.watching(code_of(&change))
}

#[track_caller]
fn sights(project: &Project, command: &str) -> Vec<Sight> {
    let ran = project.run(command);
    assert_eq!(ran.exit_code, Some(0), "{command}: {}", ran.output.text);
    ran.sights.into_iter().map(|(_, sight)| sight).collect()
}

fn as_marked(project: &Project, path: &str) -> Sight {
    let text = project.read(path).unwrap();
    Sight::Loaded(text.lines().zip(1..).filter(|(line, _)| line.contains("unrun")).map(|(_, n)| n).collect())
}

const SHOP_PY: &str = r#"
--- shop/__init__.py
--- shop/unused.py
LIMIT = 3
--- docs/conf.py
project = "shop"
--- shop/cart.py
"""A cart."""
from __future__ import annotations
import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import decimal

@functools.lru_cache(
    maxsize=None
)
def price(count):
    """Its price."""
    total: int
    if count < 0:
        # A comment is no code.
        raise ValueError(  # unrun
            "negative"  # unrun
        )
    elif count == 0: return 0
    elif count > 99:
        return 99  # unrun
    else:
        (abs(
            count)
        )
    try:
        return (count if count
                else None)
    except KeyError:
        return None  # unrun

def depth(n):
    try:
        return depth(n + 1)
    except RecursionError:
        return n

def never(): return 1

class Cart:
    def later(self): ...

    async def total(self):
        for item in self:  # unrun
            yield item  # unrun

def in_child():
    return "child"

def in_fork():
    return "fork"

if __name__ == "__main__":
    print(in_child())
"#;

const TEST_PY: &str = r#"
--- test_cart.py
import multiprocessing, os, subprocess, sys, unittest
from shop import cart

class Cart(unittest.TestCase):
    def test_price(self):
        self.assertEqual((cart.price(2), cart.price.__doc__), (2, "Its price."))

    def test_nothing_shows(self):
        def depth(n):
            try:
                return depth(n + 1)
            except RecursionError:
                return n
        self.assertEqual(cart.depth(0), depth(0))
        self.assertIsNone(sys.gettrace())
        self.assertFalse({"PYTHONPATH", "NODE_OPTIONS"} & set(os.environ))

    def test_children(self):
        subprocess.run([sys.executable, "shop/cart.py"], env={}, check=True)
        child = multiprocessing.get_context("fork").Process(target=cart.in_fork)
        child.start()
        child.join()
"#;

#[test]
fn python_lines_are_seen_in_workers_scripts_and_forks() {
    let files = ["docs/conf.py", "shop/cart.py", "shop/unused.py"];
    let project = watching(Project::new(&format!("{SHOP_PY}{TEST_PY}")), &files);
    for command in ["python -m unittest", "pytest -n 1"] {
        let expected = [Sight::Unseen, as_marked(&project, files[1]), Sight::Unused];
        assert_eq!(sights(&project, command), expected, "{command}");
    }
    // No probe is left in the bytecode cache.
    assert!(project.log("python -m unittest").ends_with(b"OK\n"));
}

#[test]
fn a_tracer_of_the_project_sees_the_same_lines() {
    let project = Project::new(&format!(
        "{SHOP_PY}--- run.py
import sys
lines = []
def trace(frame, event, argument):
    if frame.f_code.co_filename.endswith('cart.py') and frame.f_lineno not in lines:
        lines.append(frame.f_lineno)
    return trace
sys.settrace(trace)
from shop import cart
cart.price(2)
print(sorted(lines))"
    ));
    let bare = project.run("python run.py").output.text;
    let watched = watching(project, &["shop/cart.py"]).run("python run.py");
    assert_eq!(watched.output.text, bare);
    assert!(
        matches!(&watched.sights[0].1, Sight::Loaded(unrun) if unrun.contains(&17) && !unrun.contains(&15))
    );
}

#[test]
fn python_that_runs_out_of_sight_leaves_no_answer() {
    let project = watching(Project::new(SHOP_PY), &["shop/cart.py"]);
    for unseen in [
        "subprocess.run([sys.executable, '-I', 'shop/cart.py'])",
        "os.system('true')",
        "exec(open('shop/cart.py').read())",
        "runpy.run_path('shop/cart.py'), sys.settrace(None)",
    ] {
        project.write(&format!("--- run.py\nimport os, runpy, subprocess, sys, shop.cart\n{unseen}"));
        assert_eq!(sights(&project, "python run.py"), [Sight::Unsure], "{unseen}");
    }
}

#[test]
fn a_damaged_record_leaves_no_answer() {
    let project = watching(Project::new(SHOP_PY), &["shop/cart.py"]);
    for damage in ["echo more >>$f", ": >$f", "rm $f", "rm $f; mkfifo $f", "rm $f; ln -s /dev/zero $f"] {
        assert_eq!(
            sights(&project, &format!("f=$PYTHONPATH/lines/seen; {damage}")),
            [Sight::Unsure],
            "{damage}"
        );
    }
}

const CART_JS: &str = r#"
const LIMIT = 99;
class Cart {
  size = 0;
  total() {
    return this.size; // unrun
  }
}
function price(count) {
  const half = (n) => n / 2;
  let sum;
  for (const item of []) sum += item;
  ("é😀" && count > LIMIT && half(count));
  if (count < 0) {
    // A comment is no code.
    throw new Error( // unrun
      "negative", // unrun
    );
  } else if (count > LIMIT)
    return LIMIT; // unrun
  switch (count) {
    case 2:
      break;
    default:
      sum = half(count); // unrun
  }
  return count;
}
function never() { return new Cart(); } // unrun
function elsewhere() {
  return "child";
}
"#;

fn javascript(name: &str, exports: &str, rest: &str) -> Project {
    let files = format!("--- src/{name}{CART_JS}{exports}\n--- src/unused.js\nconsole.log(1);\n{rest}");
    watching(Project::new(&files).with_node_modules(), &[&format!("src/{name}"), "src/unused.js"])
}

#[track_caller]
fn finds_marked_lines(project: &Project, name: &str, command: &str) {
    assert_eq!(sights(project, command), [as_marked(project, name), Sight::Unused], "{command}");
}

#[test]
fn node_lines_are_seen_in_children_that_are_killed() {
    let test = r#"--- cart.test.js
const assert = require("node:assert");
(globalThis.it ?? require("node:test"))("price", () => {
  assert.equal(require("./src/cart").price(2), 2);
  assert.equal(process.env.NODE_OPTIONS, undefined);
  const script = "require('./src/cart').elsewhere(); process.kill(process.pid, 'SIGKILL')";
  require("node:child_process").spawnSync(process.execPath, ["-e", script], { env: {} });
});"#;
    let project = javascript("cart.js", "module.exports = { price, never, elsewhere };", test);
    for command in
        ["node --test", "mocha --timeout 0 cart.test.js", "node --test --experimental-test-coverage"]
    {
        finds_marked_lines(&project, "src/cart.js", command);
    }
}

#[test]
fn jest_and_vitest_lines_are_seen_through_source_maps() {
    let test = "test('price', () => { expect(price(2)).toBe(2); elsewhere(); });";
    let jest = format!(
        "--- package.json\n{{}}\n--- cart.test.js\nconst {{ price, elsewhere }} = require('./src/cart');\n{test}"
    );
    let project = javascript("cart.js", "module.exports = { price, never, elsewhere };", &jest);
    finds_marked_lines(&project, "src/cart.js", "jest --no-cache");

    let vitest = format!("--- cart.test.ts\nimport {{ price, elsewhere }} from './src/cart';\n{test}");
    let project = javascript(
        "cart.ts",
        "interface Item {\n  n: number;\n}\nexport { price, never, elsewhere };",
        &vitest,
    );
    for pool in ["forks", "threads"] {
        finds_marked_lines(&project, "src/cart.ts", &format!("vitest run --globals --pool={pool}"));
    }
}

#[test]
fn a_build_is_followed_only_by_a_map_of_this_version() {
    let run = "--- run.js\nconst cart = require('./out/cart');\ncart.price(2), cart.elsewhere();";
    let project = javascript("cart.ts", "export { price, never, elsewhere };", run);
    let build = "tsc --noCheck --sourceMap --target es2022 --module commonjs --outDir out src/cart.ts";
    let built = sights(&project, &format!("{build} && node run.js"));
    assert_eq!(built, [as_marked(&project, "src/cart.ts"), Sight::Unseen]);
    assert_eq!(sights(&project, "node run.js")[0], Sight::Unsure);
}

#[test]
fn only_changed_lines_of_product_code_are_asked_about() {
    let old = "def f(a):\n    b = g(\n        a,\n        1,\n    )\n    return b\n";
    let new = old.replace("1,", "2,\n        # why\n");
    let lines = |files: &[(&str, Option<&str>, Option<&str>)]| {
        let mut change = Change::default();
        for (path, before, after) in files {
            change.set(*path, before.map(Entry::file), after.map(Entry::file));
        }
        let statements = code_of(&change).into_iter().flat_map(|file| file.statements);
        statements.map(|statement| (statement.start, statement.lines)).collect::<Vec<_>>()
    };
    let expected = [((2, 4), vec![4])];
    assert_eq!(lines(&[("a.py", Some(old), Some(&new)), ("tests/test_a.py", None, Some(old))]), expected);
    assert_eq!(lines(&[("a.py", Some(old), None), ("moved.py", None, Some(&new))]), expected);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(lines(&[("a.py", Some(&windows(old)), Some(&windows(&new)))]), expected);
}
