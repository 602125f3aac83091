//! PHPUnit. The tests hold for 9.6 and for later versions.

use crate::project::Project;
use crate::suite::check as check_suites;

const SETTINGS: &str = r#"
--- phpunit.xml
<phpunit><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>
--- composer.json
{"scripts": {"test": "phpunit", "all": ["@test", "@php -l composer.json"]}}"#;

/// A file with the class `Shop\NAME`.
fn class(name: &str, body: &str) -> String {
    format!(
        "\n--- tests/{name}.php\n<?php namespace Shop; use PHPUnit\\Framework\\Attributes as A; \
         class {name} extends \\PHPUnit\\Framework\\TestCase {{\n{body}\n}}"
    )
}

const PASSES: &str = "function testPasses() { $this->assertTrue(true); }";
const CART: &str = "function testRounds() { $this->assertSame(1, 2); }
    function testWaits() { $this->markTestSkipped(); }
    function testAssertsNothing() {}
    static function rows() { return [[1], 'two items' => [2]]; }
    /** @dataProvider rows */ #[A\\DataProvider('rows')]
    function testRows($n) { $this->assertSame(1, $n); }
    /** @runInSeparateProcess */ #[A\\RunInSeparateProcess]
    function testAlone() { $this->assertTrue(true); }";
const CART_SHOWS: &str = r"phpunit: complete
    pass tests/CartTest.php::Shop\CartTest::testAlone
    pass tests/CartTest.php::Shop\CartTest::testAssertsNothing
    FAIL tests/CartTest.php::Shop\CartTest::testRounds
    pass tests/CartTest.php::Shop\CartTest::testRows[0]
    FAIL tests/CartTest.php::Shop\CartTest::testRows[two items]
    skip tests/CartTest.php::Shop\CartTest::testWaits";

fn project(tests: &str) -> Project {
    Project::new(&format!("{SETTINGS}{tests}")).with_env("COMPOSER_ALLOW_SUPERUSER", "1")
}

#[test]
fn phpunit_is_read_by_test() {
    let project = project(&class("CartTest", CART));
    let rounds = r"tests/CartTest.php::Shop\CartTest::testRounds";
    project.run("phpunit").shows(CART_SHOWS).explains(
        rounds,
        "testRounds",
        "tests/CartTest.php:2",
        "2 is identical to 1",
    );
    project.run("composer test").shows(CART_SHOWS);
    project.run("phpunit --log-junit own.xml tests/CartTest.php").shows(CART_SHOWS);
    assert!(project.read("own.xml").is_some_and(|report| report.contains("testRounds")));
    let risky = r"tests/CartTest.php::Shop\CartTest::testAssertsNothing";
    project
        .run("phpunit --fail-on-risky")
        .shows(&CART_SHOWS.replace(&format!("pass {risky}"), &format!("FAIL {risky}")));
    assert!(project.run("phpunit --list-tests").report.runners.is_empty());
}

#[test]
fn phpunit_says_when_it_left_tests_out() {
    let project = project(&class("CartTest", CART));
    project.run("phpunit --stop-on-failure").is_incomplete();
    project.run("composer all").is_incomplete();
    project.write(&class("ATest", "function testExits() { exit(0); }"));
    project.run("phpunit").shows("phpunit: incomplete\nFAIL tests/ATest.php::Shop\\ATest::testExits");
    for broken in ["function (", "use Absent;", "} throw new \\Exception(); {"] {
        project.write(&class("ATest", broken));
        project.run("phpunit").shows("phpunit: incomplete\nbuild tests/ATest.php");
    }
}

#[test]
fn a_failure_outside_a_test_is_not_lost() {
    let provider = "static function rows() { throw new \\Exception('no rows'); }
        /** @dataProvider rows */ #[A\\DataProvider('rows')]
        function testRows($n) {}";
    let project = project(&class("ATest", &format!("{provider}{PASSES}")));
    project.run("phpunit").shows(
        r"phpunit: complete
        pass tests/ATest.php::Shop\ATest::testPasses
        build tests/ATest.php::Shop\ATest::testRows",
    );
    for hook in ["setUpBeforeClass", "tearDownAfterClass"] {
        let failing = format!("static function {hook}(): void {{ throw new \\Exception('no database'); }}");
        project.write(&class("ATest", &format!("{failing}{PASSES}")));
        let report = project.run("phpunit").report;
        assert!(
            report.complete && report.tests.iter().any(|test| test.message.contains("no database")),
            "{report:?}"
        );
    }
}

#[test]
fn the_reporter_changes_nothing_and_reaches_no_inner_run() {
    let outer = r"function testStarts() {
        $this->assertStringContainsString('Tests: 6', shell_exec('phpunit tests/CartTest.php'));
        $this->assertSame([false, 2, 1], [getenv('PHP_INI_SCAN_DIR'), count($_SERVER['argv']), \OWN]);
    }";
    let ini = "\n--- own.ini\nauto_prepend_file=own.php\n--- own.php\n<?php const OWN = 1;";
    let project = project(&[&class("CartTest", CART), &class("OuterTest", outer), ini].concat());
    let ran = project.run("php -c own.ini -d include_path=$(php -r 'echo get_include_path();') -d error_reporting=1 $(command -v phpunit) tests/OuterTest.php;");
    ran.shows("phpunit: complete\npass tests/OuterTest.php::Shop\\OuterTest::testStarts");

    let without_times = |text: &str| text.trim().replace(|c: char| c.is_ascii_digit(), "");
    let plain = String::from_utf8(project.log("phpunit tests/CartTest.php")).unwrap();
    assert_eq!(without_times(&project.run("phpunit tests/CartTest.php").output.text), without_times(&plain));
}

#[test]
fn suites_are_found() {
    check_suites(
        SETTINGS,
        "
        vendor/bin/phpunit --filter testAdds --stop-on-failure tests/CartTest.php => vendor/bin/phpunit
        php -d memory_limit=1G vendor/bin/phpunit -c ci.xml --testsuite=unit => php -d memory_limit=1G vendor/bin/phpunit -c ci.xml
        composer test -- --filter testAdds => composer test
        vendor/bin/phpstan => composer test
        ",
    );
    check_suites(
        "--- composer.json\n{\"require-dev\": {\"phpunit/phpunit\": \"^11\"}}",
        "
        vendor/bin/phpunit --bootstrap a.php tests/Unit/CartTest.php => vendor/bin/phpunit --bootstrap a.php tests
        php -l a.php => vendor/bin/phpunit tests
        ",
    );
}
