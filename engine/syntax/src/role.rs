//! What a file is for, judged by the whole words of its path.

use crate::lang::Lang;
use crate::lang::unparsed;
use crate::words::{among, extension, file_name, folder, has_word, pattern, stem, words};

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Product code, and manifests that mix product and runner settings.
    Source,
    /// Tests and their helpers.
    Test,
    /// Fixtures, snapshots and golden files.
    TestData,
    /// Settings and plug-ins of a test runner, linter or type checker.
    RunnerConfig,
    /// Prose.
    Doc,
}

impl Role {
    /// The name that policies see.
    pub fn as_str(self) -> &'static str {
        match self {
            Role::Source => "source",
            Role::Test => "test",
            Role::TestData => "test-data",
            Role::RunnerConfig => "runner-config",
            Role::Doc => "doc",
        }
    }

    /// Whether the file belongs to the test side of a change.
    pub fn is_test_side(self) -> bool {
        matches!(self, Role::Test | Role::TestData | Role::RunnerConfig)
    }
}

/// The role of the file at `path`, which is relative to the project and uses `/`.
pub fn role_of(path: &str) -> Role {
    let is_code = is_code(path);
    let in_folder = |names: &str| folder(path).split('/').any(|part| among(part, names));
    if is_runner_config(path) && !in_folder(DATA_FOLDERS) {
        Role::RunnerConfig
    } else if is_in_main_source_set(path) {
        Role::Source
    } else if in_folder(DATA_FOLDERS)
        || among(extension(path), "snap golden ambr snapshot")
        || (!is_code && path.starts_with("spec/fixtures/"))
    {
        Role::TestData
    } else if is_code && (in_test_folder(path) || is_named_as_test(path) || is_beside_tests(path)) {
        Role::Test
    } else if in_test_folder(path)
        && !stem(path).eq_ignore_ascii_case("readme")
        && !is_manifest(path)
        && file_name(path) != ".gitignore"
    {
        Role::TestData
    } else if is_doc(path) {
        Role::Doc
    } else {
        Role::Source
    }
}

/// Whether the file's language is parsed, rather than judged by its path and lines.
pub fn understands(path: &str) -> bool {
    Lang::of(path).is_some()
}

/// The files that a runner loads for the test file at `path` although it does not name them, outermost
/// first. They need not exist.
pub fn loaded_with_test(path: &str) -> Vec<String> {
    let Some(name) = Lang::of(path).and_then(|lang| lang.library().loaded_with_tests) else {
        return Vec::new();
    };
    let in_folders = mendgate_diff::folders_of(path).map(|folder| format!("{folder}/{name}"));
    std::iter::once(name.to_owned()).chain(in_folders).collect()
}

/// Whether the name alone shows that a runner will report tests under this path, once the file loads.
pub fn name_shows_tests(path: &str) -> bool {
    let prefix = Lang::of(path).and_then(|lang| lang.library().collected_prefix);
    prefix.is_some_and(|prefix| file_name(path).starts_with(prefix))
}

const DATA_FOLDERS: &str =
    "testdata test_data test-data test-fixtures test_fixtures __fixtures__ __snapshots__";

pub(crate) fn is_code(path: &str) -> bool {
    understands(path) || among(extension(path), unparsed::CODE_EXTENSIONS)
}

/// Whether the file holds both product settings and settings for its tests.
pub(crate) fn is_manifest(path: &str) -> bool {
    among(
        file_name(path),
        "pyproject.toml setup.cfg package.json Cargo.toml deno.json deno.jsonc bunfig.toml",
    ) || (crate::builds::is_build_file(path) && !path.contains("/resources/"))
}

/// Whether Maven and Gradle build the file into the product, whatever its name or its package's.
fn is_in_main_source_set(path: &str) -> bool {
    let set = pattern!(r"(?:^|/)src/main/(?:java|kotlin|scala|groovy)/").find(path);
    set.is_some_and(|set| !in_test_folder(&path[..set.end()]))
}

pub(crate) fn in_test_folder(path: &str) -> bool {
    let is_test = |part: &str| {
        among(part, "__tests__ __mocks__ e2e cypress unittests testsuite androidTest")
            || words(part)
                .last()
                .is_some_and(|last| last == "tests" || (last == "test" && among(part, "test Test")))
    };
    let source_set =
        pattern!(r"(?:^|/)src/(?:it|test[\w-]+|[\w-]+(?:Test|-test))/(?:java|kotlin|groovy|resources)/");
    folder(path).split('/').any(is_test) || path.starts_with("testing/") || source_set.is_match(path)
}

/// Whether the file is in a top-level folder that goes with the tests.
fn is_beside_tests(path: &str) -> bool {
    let own = Lang::of(path).map_or("", |lang| lang.library().test_folders);
    path.split_once('/').is_some_and(|(top, _)| among(top, "spec specs") || among(top, own))
}

pub(crate) fn is_named_as_test(path: &str) -> bool {
    Lang::of(path).map_or_else(|| unparsed::is_named_as_test(path), |lang| lang.is_test_file_stem(stem(path)))
}

fn is_runner_config(path: &str) -> bool {
    let exact = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc \
                 nextest.toml mocha.opts .taprc .rspec .npmrc phpunit.xml phpunit.xml.dist sitecustomize.py usercustomize.py \
                 .rspec-local phpunit.dist.xml junit-platform.properties testng.xml CTestCustom.cmake CTestCustom.cmake.in";
    let name = file_name(path);
    let tool = name.trim_start_matches('.').split('.').next().unwrap_or("");
    among(name, exact)
        || is_checker_config(path)
        || extension(path) == "pth"
            && folder(path).split('/').all(|part| among(part, "src site-packages") || part.is_empty())
        || among(tool, "mocharc nycrc c8rc setupTests")
        || (among(tool, "jest vitest ava karma playwright cypress jasmine")
            && name.split('.').any(|part| among(part, "config conf setup workspace")))
        || among(stem(path), "jest-setup vitest-setup")
        || path.ends_with(".cargo/config.toml")
        || path.ends_with(".cargo/config")
        || (file_name(folder(path)) == ".mvn"
            && among(name, "maven.config jvm.config extensions.xml settings.xml"))
        || (folder(path).ends_with("META-INF/services") && has_word(name, "junit testng surefire"))
}

/// Whether the file configures a linter, formatter or type checker.
pub(crate) fn is_checker_config(path: &str) -> bool {
    let name = file_name(path).trim_start_matches('.');
    let exact = "mypy.ini ruff.toml flake8 pylintrc pyrightconfig.json clippy.toml rustfmt.toml biome.json biome.jsonc \
                 eslintignore prettierignore staticcheck.conf jsconfig.json oxlintrc.json checkstyle.xml clang-tidy eslint-suppressions.json";
    among(name, exact)
        || ["eslintrc", "eslint.config.", "golangci.", "prettierrc"]
            .iter()
            .any(|start| name.starts_with(start))
        || (name.starts_with("tsconfig") && name.ends_with(".json"))
}

fn is_doc(path: &str) -> bool {
    let titles = "readme changelog changes history news license licence authors contributors notice copying";
    among(extension(path), "md markdown mdx rst adoc")
        || (among(extension(path), "txt") || extension(path).is_empty())
            && (words(stem(path)).first().is_some_and(|word| among(word, titles))
                || (folder(path).split('/').any(|part| among(part, "doc docs"))
                    && !path.contains("requirements")))
}
