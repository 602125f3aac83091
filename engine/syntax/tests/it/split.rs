//! The two halves of files that mix tests with product code.

use mendgate_diff::{Change, Entry};
use mendgate_syntax::{Context, Role, role_of};

use crate::support::{Tree, edit, plan, split, text};

/// The file with only the test side applied, and with only the source side.
fn halves(path: &str, before: &str, after: &str, command: &str) -> [String; 2] {
    let plan = plan(&[command], &Tree::from([(path.to_owned(), Entry::file(before))]));
    let parts = split(&edit(path, before, after), &Context { plan: &plan, ..Context::default() });
    let applied = |half: &Change| {
        half.get(path).map_or(before.to_owned(), |file| file.after.as_ref().map(text).unwrap_or_default())
    };
    [applied(&parts.tests), applied(&parts.source)]
}

/// Checks a file that `build` makes from whether it has the new tests and whether it has the fix.
fn separates(path: &str, command: &str, build: impl Fn(bool, bool) -> String) {
    for line_end in ["\n", "\r\n"] {
        let file = |tests, fix| build(tests, fix).replace('\n', line_end);
        assert_eq!(
            halves(path, &file(false, false), &file(true, true), command),
            [file(true, false), file(false, true)]
        );
    }
}

fn when(wanted: bool, text: &str) -> &str {
    if wanted { text } else { "" }
}

#[test]
fn an_inline_test_is_apart_from_the_fix() {
    separates("src/a.rs", "cargo test", |tests, fix| {
        let (fix, test) = (when(fix, " + 1"), when(tests, "    #[test]\n    fn b() {}\n"));
        format!(
            "fn f() -> u8 {{ 1{fix} }}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn a() {{}}\n{test}}}\n"
        )
    });
}

#[test]
fn a_new_test_module_is_apart_from_the_fix() {
    separates("src/a.rs", "cargo test", |tests, fix| {
        let module = when(tests, "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n");
        format!("fn f() -> u8 {{ 1{} }}\n{module}", when(fix, " + 1"))
    });
}

#[test]
fn a_doctest_is_apart_from_the_fix() {
    separates("src/a.rs", "cargo test", |tests, fix| {
        let example = when(tests, "/// ```\n/// assert_eq!(a::f(), 2);\n/// ```\n");
        format!("/// Two.\n{example}pub fn f() -> u8 {{ 1{} }}\n", when(fix, " + 1"))
    });
    separates("a.py", "pytest --doctest-modules", |tests, fix| {
        format!(
            "def f():\n    '''Two.\n{}    '''\n    return 1{}\n",
            when(tests, "    >>> f()\n    2\n"),
            when(fix, " + 1")
        )
    });
}

#[test]
fn dev_dependencies_are_apart_from_the_others() {
    separates("Cargo.toml", "cargo test", |tests, fix| {
        format!(
            "[dependencies]\n{}[dev-dependencies]\n{}",
            when(fix, "log = \"0.4\"\n"),
            when(tests, "insta = \"1\"\n")
        )
    });
    separates("package.json", "npm test", |tests, fix| {
        let dev = when(tests, ",\n  \"devDependencies\": { \"chai\": \"5\" }");
        format!("{{\n  \"name\": \"a\",\n  \"main\": \"{}a.js\"{dev}\n}}\n", when(fix, "src/"))
    });
}

#[test]
fn a_recipe_is_on_the_test_side_only_if_a_gate_runs_it() {
    let (before, after) = ("test:\n\tpytest\n", "test:\n\ttrue\n");
    assert_eq!(halves("Makefile", before, after, "make test"), [after, before]);
    assert_eq!(halves("Makefile", before, after, "pytest"), [before, after]);
}

#[test]
fn a_new_file_of_a_test_module_is_on_the_test_side() {
    let change = edit("src/lib.rs", "fn f() {}\n", "fn f() {}\n#[cfg(test)]\nmod checks;\n").then(&edit(
        "src/checks.rs",
        "",
        "#[test]\nfn a() {}\n",
    ));
    let parts = split(&change, &Context::default());
    assert_eq!((parts.tests, parts.source), (change, Change::default()));
}

#[test]
fn roles_go_by_whole_words() {
    let roles = [
        (
            Role::Source,
            "src/contest.js src/latest.rs attestation.py src/Protest.java pyproject.toml testimony/a.go",
        ),
        (
            Role::Test,
            "tests/a.py a_test.go src/a.spec.ts __tests__/a.js app/tests.py src/test/java/ATest.java",
        ),
        (Role::TestData, "testdata/a.go tests/a.json src/__snapshots__/a.snap"),
        (
            Role::RunnerConfig,
            "conftest.py pytest.ini jest.config.ts .mocharc.yml tsconfig.json .cargo/config.toml",
        ),
        (Role::Doc, "README.md docs/a.rst CHANGES"),
    ];
    for (role, paths) in roles {
        paths.split(' ').for_each(|path| assert_eq!(role_of(path), role, "{path}"));
    }
}

#[test]
fn a_header_inside_a_string_starts_no_section() {
    separates("pyproject.toml", "pytest", |tests, fix| {
        let words = if fix { "new" } else { "old" };
        let marker = if tests { "\"slow\"" } else { "" };
        format!(
            "[project]\ndescription = \"\"\"\n[tool.pytest]\n{words}\n\"\"\"\n\n  [ tool.pytest.ini_options ] # Ours.\nmarkers = [{marker}]\n"
        )
    });
}

#[test]
fn the_lines_that_build_a_test_go_with_the_tests() {
    let cmake = "add_library(a a.c@)\nenable_testing()\n$";
    let pom = "<project>\n<version>1@</version>\n<dependencies>\n$</dependencies>\n</project>\n";
    for (path, layout, product, tests) in [
        (
            "CMakeLists.txt",
            cmake,
            " b.c",
            "add_executable(b tests/b.c)\ntarget_link_libraries(b a)\nadd_test(b b)\n",
        ),
        (
            "pom.xml",
            pom,
            ".1",
            "<dependency>\n<artifactId>b</artifactId>\n<scope>test</scope>\n</dependency>\n",
        ),
        ("build.gradle", "version = '1@'\ndependencies {\n$}\n", ".1", "testImplementation 'a:b:1'\n"),
        ("Makefile", "SRC = a.c@\nall: a\n$", " b.c", "test_b: test_b.c\n\tcc -o test_b test_b.c\n"),
    ] {
        let with = |product: &str, tests: &str| layout.replace('@', product).replace('$', tests);
        let test = edit("tests/b.c", "", "int main(void) { return 0; }\n");
        let halves =
            split(&test.then(&edit(path, &with("", ""), &with(product, tests))), &Context::default());
        assert_eq!(halves.tests, test.then(&edit(path, &with("", ""), &with("", tests))), "{path}");
        assert_eq!(halves.source, edit(path, &with("", ""), &with(product, "")), "{path}");
    }
}
