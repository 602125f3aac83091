//! RSpec and minitest.

use crate::project::Project;
use crate::suite::check as check_suites;

const SPECS: &str = r#"
--- Gemfile
gem "rspec"
--- spec/cart_spec.rb
RSpec.shared_examples("a sum") { it("is positive") { expect(1).to be > 0 } }
RSpec.describe "Cart" do
  subject { 1 }
  context "with \"tax\" é" do
    it("adds") { expect(1).to eq 1 }
    it("rounds") { expect(1).to eq 2 }
    it("adds") { }
  end
  it { is_expected.to eq 1 }
  xit("waits") { }
  it("is known to fail") { pending; raise }
  it("is mended") { pending }
  it_behaves_like "a sum"
end"#;

const TESTS: &str = r#"
--- Rakefile
require "rake/testtask"
Rake::TestTask.new { |task| task.pattern = "test/**/*_test.rb" }
task(:lint) { }
task default: %i[test lint]
--- test/cart_test.rb
require "minitest/autorun"
class CartTest < Minitest::Test
  def test_adds = assert_equal(1, 1)
  def test_rounds = assert_equal(1, 2)
  def test_waits = skip
end
describe "Box" do
  it("opens") { assert true }
  it("opens") { raise "stuck" }
end"#;
const TESTS_SHOW: &str = "minitest: complete
    pass test/cart_test.rb::Box::opens
    FAIL test/cart_test.rb::Box::opens #2
    pass test/cart_test.rb::CartTest::test_adds
    FAIL test/cart_test.rb::CartTest::test_rounds
    skip test/cart_test.rb::CartTest::test_waits";

#[test]
fn rspec_is_read_by_example_in_any_order() {
    let project = Project::new(SPECS);
    let expected = r#"rspec: complete
        pass spec/cart_spec.rb::Cart > behaves like a sum > is positive
        skip spec/cart_spec.rb::Cart > is known to fail
        FAIL spec/cart_spec.rb::Cart > is mended
        pass spec/cart_spec.rb::Cart > it { is_expected.to eq 1 }
        skip spec/cart_spec.rb::Cart > waits
        pass spec/cart_spec.rb::Cart > with "tax" é > adds
        pass spec/cart_spec.rb::Cart > with "tax" é > adds #2
        FAIL spec/cart_spec.rb::Cart > with "tax" é > rounds"#;
    let ran = project.run("bundle exec rspec --order rand");
    let rounds = r#"spec/cart_spec.rb::Cart > with "tax" é > rounds"#;
    ran.shows(expected).explains(rounds, "rounds", "spec/cart_spec.rb:6", "expected: 2");

    project.write(
        &SPECS.replace("  subject { 1 }", "  subject { 1 }\n  it('is new') { }\n  context('new') { }"),
    );
    let new = "pass spec/cart_spec.rb::Cart > is new\npass spec/cart_spec.rb::Cart > it {";
    project.run("rspec").shows(&expected.replace("pass spec/cart_spec.rb::Cart > it {", new));
    project.run_only("rspec", &[ran.test(rounds)]).shows(&format!("rspec: complete\nFAIL {rounds}"));
    assert!(project.run("rspec --dry-run").report.counts.is_some_and(|counts| counts.passed == 0));
}

#[test]
fn rspec_says_when_it_left_examples_out() {
    let project = Project::new(SPECS);
    project.run("rspec --fail-fast").is_incomplete();
    project.write("--- spec/a_spec.rb\nRSpec.describe('A') { it('exits') { exit }; it('b') { } }");
    project.run("rspec").shows("rspec: incomplete\nFAIL spec/a_spec.rb::A > exits");
    project.write("--- spec/a_spec.rb\nrequire 'absent'");
    let ran = project.run("rspec");
    ran.shows("rspec: incomplete\nbuild spec/a_spec.rb");
    ran.explains("spec/a_spec.rb", "spec/a_spec.rb", "spec/a_spec.rb:1", "LoadError");
    project.write("--- spec/a_spec.rb\nRSpec.describe('A') { after(:all) { raise }; it('b') { } }");
    let hook = "rspec: complete\npass spec/a_spec.rb::A > b\nbuild spec/a_spec.rb::after(:context)";
    project.run("rspec spec/a_spec.rb").shows(hook);
}

#[test]
fn minitest_5_and_6_are_read_by_test() {
    let project = Project::new(TESTS);
    let ran = project.run("ruby -Itest test/cart_test.rb");
    let rounds = "test/cart_test.rb::CartTest::test_rounds";
    ran.shows(TESTS_SHOW).explains(rounds, "test_rounds", "test/cart_test.rb:4", "Expected: 1");
    let second = ran.test("test/cart_test.rb::Box::opens #2");
    let narrowed = "minitest: complete\nFAIL test/cart_test.rb::Box::opens #2";
    project.run_only("rake test", &[second]).shows(narrowed);

    project.write("--- Gemfile\ngem 'minitest', '~> 5'\ngem 'mutex_m'\ngem 'rake'");
    project.write(
        &TESTS.replace("describe \"Box\" do", "describe \"Box\" do\n parallelize_me!\n it('is new') { }"),
    );
    let with_new = TESTS_SHOW.replace("complete", "complete\npass test/cart_test.rb::Box::is new");
    project.run("bundle exec rake test").shows(&with_new);
    project.run_only("bundle exec ruby test/cart_test.rb", &[second]).shows(narrowed);
}

#[test]
fn minitest_and_rake_say_when_they_left_something_out() {
    let project = Project::new(TESTS);
    project.run("rake").shows(&TESTS_SHOW.replace("complete", "incomplete"));
    for broken in ["require 'absent'", "def (", "require 'minitest/autorun'\nraise"] {
        project.write(&format!("--- test/a_test.rb\n{broken}"));
        project.run("rake test").shows("minitest: incomplete\nbuild test/a_test.rb");
    }
    project.run("ruby test/a_test.rb").shows("minitest: incomplete\nbuild test/a_test.rb");
    project.write("--- test/a_test.rb\nrequire 'minitest/autorun'\nexit");
    project.run("rake test").shows("minitest: incomplete\nbuild test/a_test.rb");
    for body in ["exit", "raise(Interrupt)"] {
        let test = format!("class A < Minitest::Test\n def test_a = {body}\nend");
        project.write(&format!("--- test/a_test.rb\nrequire 'minitest/autorun'\n{test}"));
        project.run("ruby test/a_test.rb").shows("minitest: incomplete\nFAIL test/a_test.rb::A::test_a");
    }
}

#[test]
fn the_reporters_change_no_output_and_reach_no_inner_run() {
    let project = Project::new(&format!(
        r#"{TESTS}
--- Gemfile
gem "rspec"
--- spec/outer_spec.rb
RSpec.describe "Outer" do
  it("starts a runner") {{ Bundler.with_original_env {{ expect(`ruby test/cart_test.rb`).to include "5 runs" }} }}
  it("sees no additions") {{ expect(ENV.values.grep(/preload|prepend|\/php/)).to eq [] }}
end"#
    ));
    project.run("bundle exec rspec").shows(
        "rspec: complete
        pass spec/outer_spec.rb::Outer > sees no additions
        pass spec/outer_spec.rb::Outer > starts a runner",
    );
    let without_times = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    project.write("--- spec/outer_spec.rb\nrequire 'absent'");
    for command in [
        "rspec",
        "rake test TESTOPTS=--seed=3",
        "ruby -w test/cart_test.rb -v --seed 3",
        "ruby -w -e 'p defined?(JSON), defined?(Minitest)'",
    ] {
        let plain = String::from_utf8(project.log(command)).unwrap();
        assert_eq!(without_times(project.run(command).output.text.trim()), without_times(plain.trim()));
    }
}

#[test]
fn suites_are_found() {
    check_suites(
        &format!("{SPECS}{TESTS}"),
        "
        bundle exec rspec spec/cart_spec.rb:4 -e adds --fail-fast -f d => bundle exec rspec -f d
        bin/rspec --tag slow -r helper => bin/rspec -r helper
        bin/rails test test/cart_test.rb:3 -f => bin/rails test
        ruby -Itest test/cart_test.rb -n test_adds => rake test
        bundle exec rake test TEST=test/cart_test.rb => bundle exec rake test
        bundle exec rubocop => bundle exec rspec
        ",
    );
    let files = &TESTS[TESTS.find("--- test/").unwrap()..];
    let all =
        r#"ruby -Ilib -Itest -e 'Dir["./test/**/{*_test,test_*}.rb"].sort.each { |file| require file }'"#;
    check_suites(files, &format!("ruby test/cart_test.rb => {all}"));
    Project::new(files).run(all).shows(TESTS_SHOW);
}
