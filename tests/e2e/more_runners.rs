//! RSpec, minitest, PHPUnit, bun and deno, in the sandbox and with no flags.

use crate::support::Project;

const MARK: &str = "MORE";

/// Mends `add` in the first file, and puts the test `new` above the others in the second. The test called `old`
/// stays red, so only results by test can show that nothing regressed.
#[track_caller]
fn verify(files: &[(&str, &str)], new: &str, target: &str, suite: &str) {
    let [(source, _), (tests, _), ..] = files else { panic!("a source and its tests come first") };
    let project = Project::new(files);
    project.replace(source, " - ", " + ");
    project.replace(tests, &format!("{MARK}\n"), &format!("{MARK}\n{new}\n"));
    let answer = project.run(&["verify", "--repeats=2", "--", target]).is("verified");
    assert!(answer.file("events.jsonl").contains(suite), "the suite is not `{suite}`");

    project.replace(source, " * ", " ** ");
    project.run(&["verify", "--repeats=2", "--", target]).is("rejected").finds("regression", "doubles");
}

const RUBY: (&str, &str) = ("lib/calc.rb", "def add(a, b)\n  a - b\nend\n\ndef twice(a)\n  a * 2\nend\n");
const TYPESCRIPT: (&str, &str) = (
    "calc.ts",
    "export function add(a: number, b: number) {\n  return a - b;\n}\n\n\
     export function twice(a: number) {\n  return a * 2;\n}\n",
);

#[test]
fn rspec() {
    let specs = "require 'calc'\nRSpec.describe 'calc' do\n  # MORE\n  it('adds') { expect(add(2, 3)).to eq 5 }\n  \
        it('doubles') { expect(twice(3)).to eq 6 }\n  it('old') { expect(twice(3)).to eq 7 }\nend\n";
    let files =
        [RUBY, ("spec/calc_spec.rb", specs), ("Gemfile", "gem 'rspec'\n"), (".gitignore", "Gemfile.lock\n")];
    let new = "  it('adds one') { expect(add(7, 1)).to eq 8 }";
    verify(&files, new, "bundle exec rspec spec/calc_spec.rb -e adds", "\"bundle exec rspec\"");
}

#[test]
fn minitest() {
    let tests = "require 'minitest/autorun'\nrequire_relative '../lib/calc'\ndescribe 'calc' do\n  # MORE\n  \
        it('adds') { assert_equal 5, add(2, 3) }\n  it('doubles') { assert_equal 6, twice(3) }\n  \
        it('old') { assert_equal 7, twice(3) }\nend\n";
    let rakefile = "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }\n";
    let files = [RUBY, ("test/calc_test.rb", tests), ("Rakefile", rakefile)];
    verify(
        &files,
        "  it('adds one') { assert_equal 8, add(7, 1) }",
        "ruby -Itest test/calc_test.rb -n /adds/",
        "rake test",
    );
}

#[test]
fn phpunit() {
    let source =
        "<?php\nfunction add($a, $b) {\n  return $a - $b;\n}\n\nfunction twice($a) {\n  return $a * 2;\n}\n";
    let tests = "<?php\nrequire __DIR__ . '/../src/calc.php';\nclass CalcTest extends PHPUnit\\Framework\\TestCase {\n  \
        // MORE\n  function test_adds() { $this->assertSame(5, add(2, 3)); }\n  \
        function test_doubles() { $this->assertSame(6, twice(3)); }\n  \
        function test_old() { $this->assertSame(7, twice(3)); }\n}\n";
    let files = [("src/calc.php", source), ("tests/CalcTest.php", tests)];
    let new = "  function test_adds_one() { $this->assertSame(8, add(7, 1)); }";
    verify(&files, new, "phpunit --filter adds tests/CalcTest.php", "\"phpunit tests\"");
}

#[test]
fn bun() {
    let tests = "import { expect, test } from 'bun:test';\nimport { add, twice } from './calc';\n// MORE\n\
        test('adds', () => { expect(add(2, 3)).toBe(5); });\ntest('doubles', () => { expect(twice(3)).toBe(6); });\n\
        test('old', () => { expect(twice(3)).toBe(7); });\n";
    let new = "test('adds one', () => { expect(add(7, 1)).toBe(8); });";
    verify(&[TYPESCRIPT, ("calc.test.ts", tests)], new, "bun test -t adds", "\"bun test\"");
}

#[test]
fn deno() {
    let tests = "import assert from 'node:assert';\nimport { add, twice } from './calc.ts';\n// MORE\n\
        Deno.test('adds', () => { assert.equal(add(2, 3), 5); });\n\
        Deno.test('doubles', () => { assert.equal(twice(3), 6); });\n\
        Deno.test('old', () => { assert.equal(twice(3), 7); });\n";
    let files =
        [TYPESCRIPT, ("calc_test.ts", tests), ("deno.json", r#"{"tasks": {"test": "deno test -A"}}"#)];
    let new = "Deno.test('adds one', () => { assert.equal(add(7, 1), 8); });";
    verify(&files, new, "deno task test --filter adds", "\"deno task test\"");
}
