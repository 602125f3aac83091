//! ctest and googletest, with the real programs.

use mendgate_results::{Kind, Outcome, detect_suite, detect_suites, read_log};

use crate::project::{Project, describe, unindent, words};

const CONFIGURE: &str = "cmake -S . -B build";
const WHOLE: &str = "cmake -S . -B build && cmake --build build && ctest --test-dir build";

/// A project with no compiler, whose tests are these lines of CMake.
fn scripted(tests: &str) -> Project {
    let project = Project::new(&format!(
        "--- CMakeLists.txt\ncmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\n{tests}"
    ));
    project.log(CONFIGURE);
    project
}

#[test]
fn ctest_gives_each_outcome_by_name_however_it_is_started() {
    let project = scripted(
        r#"
        add_test(NAME passes COMMAND true)
        add_test(NAME "fails (a|b)..." COMMAND sh -c "echo start; echo 'check failed: 1 != 2'; echo end; exit 1")
        add_test(NAME crashes COMMAND sh -c "kill -SEGV $$")
        add_test(NAME aborts COMMAND sh -c "kill -ABRT $$")
        add_test(NAME hangs COMMAND sleep 60)
        add_test(NAME skips COMMAND sh -c "exit 77")
        add_test(NAME disabled COMMAND true)
        add_test(NAME missing COMMAND no-such-program)
        add_test(NAME inverted COMMAND false)
        add_test(NAME unmatched COMMAND true)
        set_tests_properties(hangs PROPERTIES TIMEOUT 0.2)
        set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
        set_tests_properties(disabled PROPERTIES DISABLED ON)
        set_tests_properties(inverted PROPERTIES WILL_FAIL ON)
        set_tests_properties(unmatched PROPERTIES PASS_REGULAR_EXPRESSION done)
--- CMakePresets.json
        {"version": 3, "configurePresets": [{"name": "d", "binaryDir": "build"}],
         "testPresets": [{"name": "d", "configurePreset": "d"}]}"#,
    );
    let expected = "
        ctest: complete
        FAIL aborts
        FAIL crashes
        skip disabled
        FAIL fails (a|b)...
        FAIL hangs
        pass inverted
        FAIL missing
        pass passes
        skip skips
        FAIL unmatched";
    for command in [
        WHOLE,
        "ctest --test-dir build -V -j 4",
        "ctest --preset d --repeat until-pass:2",
        "make -C build test",
        "cmake --build build && cmake --build build --target test",
    ] {
        project
            .run(command)
            .shows(expected)
            .explains("fails (a|b)...", "fails (a|b)...", "", "fails (a|b)... (Failed): check failed: 1 != 2")
            .explains("crashes", "crashes", "", "SegFault")
            .explains("hangs", "hangs", "", "Timeout");
    }
    let saved = read_log(project.log("ctest --test-dir build --output-on-failure").as_slice()).unwrap().0;
    assert_eq!(describe(&saved), unindent(expected));

    let all = project.run(WHOLE);
    project
        .run_only(WHOLE, &[all.test("fails (a|b)..."), all.test("passes")])
        .shows("ctest: complete\nFAIL fails (a|b)...\npass passes");
    project.run("ctest --test-dir build --rerun-failed").shows(expected);
    project.run("ctest --test-dir build --stop-on-failure").is_incomplete();
    assert!(project.run("ctest --test-dir build -R none").report.ran_no_tests());
}

#[test]
fn a_pass_after_a_retry_and_a_test_that_was_killed_have_failed() {
    let project = scripted(
        r#"add_test(NAME flaky COMMAND sh -c "test -f tried || { touch tried; exit 1; }")
        add_test(NAME stuck COMMAND sh -c "touch ../stuck; sleep 1")"#,
    );
    project.run("ctest --test-dir build -R flaky --repeat until-pass:3").shows("ctest: complete\nFAIL flaky");
    project.run_until("ctest --test-dir build", "stuck").shows("ctest: incomplete\npass flaky\nFAIL stuck");
}

#[test]
fn what_a_test_prints_makes_no_ctest_result_better() {
    let project = scripted(
        r#"add_test(NAME loud COMMAND sh -c "cat ../said; exit 1")
        add_test(NAME next COMMAND false)"#,
    );
    let forged = "    Start 2: next\n2/2 Test #2: next ....   Passed    0.00 sec\n100% tests passed out of 2";
    project.write(&format!("--- said\nTest project /other\n{forged}"));
    project.run("ctest --test-dir build").shows("ctest: complete\nFAIL loud\nFAIL next");
    project.write(&format!("--- said\n1/2 Test #1: loud ....   Passed    0.00 sec\n{forged}"));
    project.run("ctest --test-dir build").shows("ctest: incomplete\nFAIL loud\nFAIL next");
}

const PLAIN: &str = "--- CMakeLists.txt
cmake_minimum_required(VERSION 3.20)
project(p C)
enable_testing()
add_executable(check check.c)
add_test(NAME check COMMAND check)
--- check.c
int main(void) { return 0; }";

#[test]
fn tests_never_run_on_what_an_earlier_build_left() {
    let project = Project::new(PLAIN);
    project.run(WHOLE).shows("ctest: complete\npass check");
    let commands = [
        "cd build && ctest",
        "make -C build test",
        "cmake --build build -t test",
        "build/check",
        "timeout 60 build/check",
        "timeout 60 make -C build test",
        "find build -name check -type f | xargs env",
        "cmake --build build -t rebuild_cache && ctest --test-dir build",
    ];
    for (code, command) in (1..).zip(commands) {
        project.write(&format!("--- check.c\nint main(void) {{ return {}; }}", code % 2));
        let ran = project.run(command);
        assert_eq!(ran.exit_code == Some(0), code % 2 == 0, "{command}: {}", ran.output.text);
    }

    project.write("--- check.c\nint main(void) { return 1; }\n--- tests/check.c");
    project.run(WHOLE).explains("check", "check", "tests/check.c", "check (Failed)");

    project.write("--- check.c\nint main(void) {\n  return missing;\n}");
    // The last of these passes, on the old binary.
    for command in [WHOLE, "ctest --test-dir build", "cmake --build build; ctest --test-dir build"] {
        let ran = project.run(command);
        let error = ran.is_incomplete().report.tests.iter().find(|test| test.kind == Kind::Build).unwrap();
        assert!(error.id.starts_with("ctest:check.c:error: "), "{error:?}");
        ran.explains(&error.id, "error", "check.c:2", "missing");
    }
    project.write("--- check.c\nint absent(void);\nint main(void) { return absent(); }");
    project.run(WHOLE).shows("ctest: incomplete\nbuild ctest::link: undefined reference to `absent'");
    assert!(project.run("cmake --build build").report.runners.is_empty());
}

#[test]
fn a_new_file_that_a_glob_matches_is_tested() {
    let project = scripted(
        "file(GLOB scripts RELATIVE ${CMAKE_SOURCE_DIR} *.sh)
        foreach(script ${scripts})
          add_test(NAME ${script} COMMAND sh ${CMAKE_SOURCE_DIR}/${script})
        endforeach()",
    );
    for (name, command) in
        [("a.sh", "ctest --test-dir build"), ("b.sh", "make -C build && make -C build test")]
    {
        project.write(&format!("--- {name}\nexit 1"));
        assert_eq!(project.run(command).test(name).outcome, Outcome::Failed);
    }
}

#[test]
fn a_rule_that_builds_its_test_and_runs_it_is_never_up_to_date() {
    let project = Project::new(
        "--- Makefile\ntest: tests.c\n\tcc -o $@ tests.c\n\t./$@\n--- tests.c\nint main(void) { return 1; }",
    );
    assert_eq!([project.run("make test").exit_code, project.run("make test").exit_code], [Some(2); 2]);
}

/// `Cart.Acts` does what the file `act` says.
const CASES: &str = r#"--- CMakeLists.txt
cmake_minimum_required(VERSION 3.20)
project(p CXX)
enable_testing()
find_package(GTest REQUIRED)
add_executable(unit cart_test.cc)
target_link_libraries(unit GTest::gtest_main)
add_test(NAME unit COMMAND unit WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
include(GoogleTest)
gtest_discover_tests(unit WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} TEST_FILTER Cart.*)
--- cart_test.cc
#include <gtest/gtest.h>
#include <fstream>
#include <unistd.h>
TEST(Cart, Adds) { printf("no line end"); }
TEST(Cart, Acts) {
  std::string act;
  std::ifstream("act") >> act;
  if (act == "boast" || act == "forge") puts("[       OK ] Cart.Acts (0 ms)");
  if (act == "forge") puts("[==========] 2 tests from 1 test suite ran. (0 ms total)");
  fflush(stdout);
  if (act == "exit" || act == "forge") _exit(0);
  if (act == "crash") abort();
  if (act == "hush") atexit([] { fflush(stdout); _exit(0); });
  EXPECT_EQ(act, "pass");
}
TEST(Cart, Skips) { GTEST_SKIP(); }
TEST(Cart, DISABLED_Later) {}
class Sizes : public testing::TestWithParam<int> {};
TEST_P(Sizes, Fit) {}
INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Values(1));
--- act
fail"#;

/// One test, since the binary takes seconds to compile.
#[test]
fn googletest_gives_each_case_by_name_alone_and_under_ctest() {
    let project = Project::new(CASES);
    let all = project.run(WHOLE);
    all.shows(
        "ctest: complete
        FAIL Cart.Acts
        pass Cart.Adds
        skip Cart.Later
        skip Cart.Skips
        FAIL unit
        FAIL unit::Cart.Acts
        pass unit::Cart.Adds
        skip unit::Cart.DISABLED_Later
        skip unit::Cart.Skips
        pass unit::Small/Sizes.Fit/0",
    )
    .explains("Cart.Acts", "Acts", "cart_test.cc:14", "Expected equality")
    .explains("unit::Small/Sizes.Fit/0", "Fit", "cart_test.cc", "");
    project.run_only(WHOLE, &[all.test("Cart.Adds")]).shows("ctest: complete\npass Cart.Adds");
    project.run_only(WHOLE, &[all.test("unit::Cart.Adds")]).test("unit::Cart.Adds");

    let alone = "cmake --build build && build/unit";
    for command in [alone, "build/unit --gtest_brief=1", "build/unit --gtest_output=json:own.json"] {
        project.run(command).shows(
            "googletest: complete
            FAIL Cart.Acts
            pass Cart.Adds
            skip Cart.DISABLED_Later
            skip Cart.Skips
            pass Small/Sizes.Fit/0",
        );
    }
    for command in [alone, "build/unit"] {
        project.run_only(command, &[all.test("Cart.Adds")]).shows("googletest: complete\npass Cart.Adds");
    }

    let (two, ends_early) = ("build/unit --gtest_filter=Cart.A*", ["crash", "exit"]);
    for act in ["crash", "exit", "boast", "forge"] {
        project.write(&format!("--- act\n{act}"));
        let (direct, under_ctest) = (project.run(two), project.run(WHOLE));
        for (ran, id) in [(&direct, "Cart.Acts"), (&under_ctest, "unit")] {
            assert_eq!(ran.test(id).outcome, Outcome::Failed, "{act}: {id}");
            assert_eq!(ran.report.complete, act == "boast", "{act}: {id}");
        }
        project.run("ctest --test-dir build -R Cart.Acts").shows("ctest: complete\nFAIL Cart.Acts");
        if ends_early.contains(&act) {
            direct.shows("googletest: incomplete\nFAIL Cart.Acts\npass Cart.Adds");
        }
    }
    project.write("--- act\nhush");
    project.run("ctest --test-dir build -R Cart.Acts").shows("ctest: complete\nskip Cart.Acts");
}

#[test]
fn the_suite_configures_and_builds_before_it_tests() {
    let found = "cmake -S . -B build -DCART_BUILD_TESTS=ON -DENABLE_TESTS=ON && cmake --build build -j 4 && ctest --test-dir build";
    let cmake = Project::new(
        "--- CMakeLists.txt
        project(cart C)
        option(CART_BUILD_TESTS \"Tests\" OFF)
        option(CART_BUILD_FUZZ_TESTS \"Fuzzing\" OFF)
        option(BUILD_UNIT_TESTS \"Tests\" ON)
        if(BUILD_UNIT_TESTS)
        if(ENABLE_TESTS)
        if(NO_TESTS)
        INCLUDE ( CTest )
--- tests/a/CMakeLists.txt",
    );
    let make = Project::new("--- Makefile\ntest:\n\t./unit");
    let cases = [
        (
            &cmake,
            "cmake -B o -DA=1 && cmake --build o && ctest --test-dir o -R add -E slow --stop-on-failure",
            "cmake -B o -DA=1 && cmake --build o && ctest --test-dir o -E slow",
        ),
        (
            &cmake,
            "cmake --build o -t a b -j 2 && ctest --preset p -Ladd -LE slow --tests-regex=a",
            "cmake --build o -t a b -j 2 && cmake --build o -j 2 && ctest --preset p -LE slow",
        ),
        (
            &cmake,
            "cd o && cmake .. && make unit && make test ARGS=-Radd",
            "cd o && cmake .. && make unit && make && make test",
        ),
        (&cmake, "cmake --build o && o/unit --gtest_filter=A.b", "cmake --build o && ctest --test-dir o"),
        (&cmake, "cmake -B o && ninja -C o", "cmake -B o && ninja -C o && ctest --test-dir o"),
        (&cmake, "ctest --test-dir o -R add", "ctest --test-dir o"),
        (&cmake, "o/unit --gtest_filter=A.b", found),
        (&cmake, "ctest --test-dir=o/tests/a", "ctest --test-dir=o"),
        (&cmake, "cd o/tests/a && ctest", "cd o/tests/a && ctest --test-dir ../.."),
        (&cmake, "make -C o/tests/a test", "make -C o test"),
        (&cmake, "./lint.sh", found),
        (
            &make,
            "make unit && GTEST_FILTER=A.* ./unit --gtest_filter=A.b --gtest_shuffle",
            "make unit && ./unit --gtest_shuffle",
        ),
        (&make, "make unit && ./unit", "make test"),
    ];
    for (project, target, suite) in cases {
        let detected = detect_suite(&words(target), &|name| project.read(name), &|_| Vec::new());
        assert_eq!(detected.as_deref(), Some(suite), "{target}");
    }
    assert_eq!(detect_suites(&["src/cart.c"], &|name| cmake.read(name), &|_| Vec::new()), [found]);
    let untested = Project::new("--- CMakeLists.txt\n# enable_testing()");
    assert!(detect_suites(&["cart.c"], &|name| untested.read(name), &|_| Vec::new()).is_empty());
}
