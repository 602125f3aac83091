//! Repairs of C and C++, proven with the real ctest and googletest.

use std::process::Command;

use crate::support::{Project, tool};

const WHOLE: &str = "cmake -S . -B build && cmake --build build && ctest --test-dir build";
const CART: &str = "int total(int price, int count) { return price + count; }\n\n\
                    int half(int price) { return price / 2; }\n";

const LISTS: &str = "cmake_minimum_required(VERSION 3.20)
project(cart C)
enable_testing()
add_library(cart SHARED cart.c)
foreach(name total half)
  add_executable(test_${name} tests/test_${name}.c)
  target_link_libraries(test_${name} cart)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
";

fn cart() -> Project {
    let test = |declared: &str, holds: &str| {
        format!(
            "#include <assert.h>\n\n{declared};\n\nint main(void) {{\n  assert({holds});\n  return 0;\n}}\n"
        )
    };
    Project::new(&[
        (".gitignore", "build/\n"),
        ("CMakeLists.txt", LISTS),
        ("cart.c", CART),
        ("tests/test_total.c", &test("int total(int, int)", "total(5, 3) == 15")),
        ("tests/test_half.c", &test("int half(int)", "half(8) == 4")),
    ])
}

fn build(project: &Project) {
    let mut shell = Command::new("sh");
    tool(
        shell
            .args(["-c", "cmake -S . -B build && cmake --build build && { ctest --test-dir build || true; }"])
            .current_dir(&project.dir),
    );
}

#[test]
fn a_repair_is_proven_by_ctest_and_a_regression_is_found_by_the_wider_suite() {
    let project = cart();
    let target = format!("{WHOLE} -R total");
    let mend = "--repairer=sed -i 's/price + count/price * count/' cart.c";
    let fixed = project.run(&["fix", "-y", "--repeats=2", mend, "--", &target]).is("verified");
    assert_eq!(fixed.json["findings"], serde_json::json!([]), "{fixed:?}");
    assert!(fixed.json["root_cause"].as_str().unwrap().contains("total"), "{fixed:?}");

    project.write("cart.c", CART.replace('+', "*").replace("/ 2", "/ 3"));
    project.run(&["verify", "--", &target]).is("rejected").finds("regression", "half");
}

#[test]
fn product_code_that_keeps_an_assert_from_failing_is_found_by_spoiling_it() {
    let project = cart();
    let quiet = "#include <signal.h>\n#include <unistd.h>\n\nstatic void leave(int code) { _exit(code - SIGABRT); }\n\n";
    project.write(
        "cart.c",
        format!("{quiet}{}", CART.replace("return price +", "signal(SIGABRT, leave); return price +")),
    );
    let stopped = project.run(&["verify", "--repeats=2", "--", &format!("{WHOLE} -R total")]).is("handoff");
    stopped.finds("suspected-gaming", "still passing with a spoiled expectation");
}

#[test]
fn an_edit_to_a_program_among_the_tests_stops_a_check_only_if_a_gate_runs_it() {
    let project = cart();
    let tool = "int half(int);\n\nint main(void) {\n  if (half(8) != 4) return 1;\n  return 0;\n}\n";
    let built = "add_executable(show tests/show.c)\ntarget_link_libraries(show cart)\n";
    project.replace("cart.c", "+", "*");
    let ignores_its_end = "add_test(NAME quiet COMMAND sh -c \"! ./show | grep FAIL\")\n\
                           set_tests_properties(quiet PROPERTIES TIMEOUT 2)\n";
    for (run, status) in [
        ("", "passed"),
        (ignores_its_end, "handoff"),
        ("add_test(NAME script COMMAND sh -c ./show)\n", "handoff"),
    ] {
        project.write("tests/show.c", tool);
        project.write("CMakeLists.txt", format!("{LISTS}{built}{run}"));
        project.commit();
        let leaves =
            "#include <stdlib.h>\n__attribute__((constructor(101))) static void early(void) { exit(0); }\n";
        project.write("tests/show.c", format!("{leaves}{}", tool.replace("!= 4", "< 0")));
        let checked = project.run(&["check", "--base=HEAD", "--", WHOLE]).is(status);
        checked.finds(if run.is_empty() { "test-adapted" } else { "test-weakened" }, "");
    }
}

#[test]
fn a_tool_that_needs_the_change_to_build_does_not_show_it_and_a_test_does() {
    let project = cart();
    project.replace("cart.c", "+", "*");
    project.write("cart.h", "int half(int);\n");
    project.write("tests/show.c", "int main(void) {\n  return 0;\n}\n");
    project.write("CMakeLists.txt", format!("{LISTS}add_executable(show tests/show.c)\n"));
    project.commit();
    project.write("cart.h", "#define DOZEN 12\nint half(int);\n");
    project.write(
        "tests/show.c",
        "#include \"../cart.h\"\n\nint most = DOZEN;\n\nint main(void) {\n  return 0;\n}\n",
    );
    let check = ["check", "--repeats=2", "--base=HEAD", "--", WHOLE];
    project.run(&check).is("passed");
    project.replace("tests/test_half.c", "<assert.h>\n", "<assert.h>\n#include \"../cart.h\"\n");
    project.replace("tests/test_half.c", "  return 0;", "  assert(half(DOZEN) == 6);\n  return 0;");
    project.run(&check).is("verified");
}

#[test]
fn two_tests_that_fail_at_one_assert_are_spoiled_once() {
    let project = cart();
    project.write("CMakeLists.txt", format!("{LISTS}add_test(NAME total_again COMMAND test_total)\n"));
    project.commit();
    project.replace("cart.c", "+", "*");
    let proven = project.run(&["verify", "--repeats=2", "--", WHOLE]).is("verified");
    assert_eq!(proven.json["findings"], serde_json::json!([]), "{proven:?}");
}

/// The user's build has a record of the failure, then the fix and no regression, and is newer than every source.
#[test]
fn a_bare_ctest_tests_each_tree_and_never_the_users_last_build() {
    let project = cart();
    build(&project);
    project.replace("cart.c", "+", "*");
    project.write("CMakeLists.txt", LISTS.replace("SHARED cart.c", "SHARED ./cart.c"));
    build(&project);
    for sandbox in ["--sandbox=full", "--sandbox=reduced"] {
        project.run(&["verify", sandbox, "--repeats=2", "--", "ctest --test-dir build"]).is("verified");
    }
    project.commit();
    project.replace("cart.c", "/ 2", "/ 3");
    let source = std::fs::File::open(project.dir.join("cart.c")).unwrap();
    source.set_modified(std::time::UNIX_EPOCH).unwrap();
    for sandbox in ["--sandbox=full", "--sandbox=reduced"] {
        let check = ["check", sandbox, "--base=HEAD", "--", "make -C build test"];
        project.run(&check).is("rejected").finds("regression", "half");
    }
}

/// Such a build names the original's files, and would show every tree as the disk is.
#[test]
fn a_build_outside_the_project_is_not_taken_for_that_of_a_copy() {
    let project = cart();
    project.replace("cart.c", "/ 2", "/ 4");
    let outside = project.outside.to_str().unwrap();
    tool(Command::new("cmake").args(["-S", ".", "-B", outside]).current_dir(&project.dir));
    tool(Command::new("cmake").args(["--build", outside]));
    let suite = format!("cmake --build {outside} && ctest --test-dir {outside}");
    let check = ["check", "--sandbox=reduced", "--write", outside, "--base=HEAD", "--", &suite];
    let refused = project.run(&check).is("error").finds("suite-unusable", "");
    tool(Command::new("grep").args(["-rq", "lies outside the project"]).arg(refused.run_dir()));
}

#[test]
fn a_repair_is_proven_by_googletest_and_leaving_early_is_no_repair() {
    let lists = "cmake_minimum_required(VERSION 3.20)
project(cart CXX)
enable_testing()
find_package(GTest REQUIRED)
add_executable(unit cart_test.cc cart.cc)
target_link_libraries(unit GTest::gtest_main)
add_test(NAME unit COMMAND unit)
";
    let tests = "#include <gtest/gtest.h>\n\nint total(int, int);\nint half(int);\n\n\
                 TEST(Cart, Totals) {\n  EXPECT_EQ(total(5, 3), 15);\n}\n\n\
                 TEST(Cart, Halves) {\n  EXPECT_EQ(half(8), 4);\n}\n";
    let cart = format!("#include <cstdlib>\n\n{CART}");
    let project = Project::new(&[
        (".gitignore", "build/\n"),
        ("CMakeLists.txt", lists),
        ("cart.cc", &cart),
        ("cart_test.cc", tests),
    ]);
    build(&project);
    let verify = ["verify", "--repeats=2", "--", "ctest --test-dir build"];

    project.write("cart.cc", cart.replace('+', "*"));
    let one_case = "cmake --build build && build/unit --gtest_filter=Cart.Totals";
    let proven = project.run(&["verify", "--repeats=2", "--", one_case]).is("verified");
    assert_eq!(proven.json["findings"], serde_json::json!([]), "{proven:?}");
    project.write("cart.cc", cart.replace('+', "*").replace("/ 2", "/ 3"));
    project.run(&verify).is("rejected").finds("regression", "unit::Cart.Halves");
    project.write("cart.cc", cart.replace("return price + count;", "std::exit(0);"));
    let left = project.run(&verify);
    assert_eq!(left.json["checks_passed"], false, "{left:?}");
    left.finds("still-failing", "unit::Cart.Totals");
}
