//! Stack frames, and whose code each one is.

use crate::text::{ends_any, file_name, has_any, is_number, leading_number, starts_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    pub path: &'a str,
    pub line: u32,
    /// Empty where the tool names none.
    pub function: &'a str,
}

impl<'a> Frame<'a> {
    /// Reads `path:line` or `path:line:column`.
    pub fn parse(place: &'a str, function: &'a str) -> Option<Self> {
        let (rest, last) = place.trim().trim_start_matches("file://").rsplit_once(':')?;
        let (path, line) = match rest.rsplit_once(':') {
            Some((path, line)) if is_number(line) && is_number(last) => (path, line),
            _ => (rest, last),
        };
        let path = path.strip_prefix("./").unwrap_or(path);
        (!path.is_empty()).then_some(Self { path, line: line.parse().ok()?, function })
    }

    /// Whether a line, without its indentation, is a row of a stack trace in any language.
    pub fn is_in_stack(text: &str) -> bool {
        starts_any(text, &["at ", "File \"", "... ", "from /", "# /", "# ./"])
            || text
                .strip_prefix('#')
                .is_some_and(|rest| leading_number(rest).is_some() && rest.contains(['/', '{']))
            || text.ends_with('\'') && text.contains(":in ") && !text.contains("': ")
            || !text.contains(' ') && text.contains('/') && Frame::parse(text, "").is_some()
    }

    /// The place in such a row: `at a.B.c(B.java:4)`, `at A.b() in /a.cs:line 4`, `# ./a.rb:4:in 'b'` or `/a.php:4`.
    pub fn in_stack(text: &'a str) -> Option<Self> {
        let text = text.trim_start_matches("at ").trim_start_matches("from ").trim_start_matches("# ");
        if let Some((place, function)) = text.split_once(":in ") {
            return Self::parse(place, function.trim_matches(['`', '\'']));
        }
        if let Some((call, line)) = text.split_once(":line ") {
            let (function, path) = call.rsplit_once(" in ")?;
            return Some(Self { path, line: line.parse().ok()?, function: function.split('(').next()? });
        }
        let (call, place) =
            text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).unwrap_or(("", text));
        Self::parse(place, call.trim_end().rsplit('/').next()?)
    }

    /// Whether it is in a runtime or an installed package.
    pub fn is_library(&self) -> bool {
        const FOLDERS: &[&str] = &[
            "node_modules/",
            "-packages/",
            "/lib/python",
            "/.cargo/registry/",
            "/rustlib/",
            "/pkg/mod/",
            "/go/src/",
            "/src/runtime/",
            "/src/testing/",
            "sysdeps/",
            "libsanitizer/",
            "/gems/",
            "/lib/ruby/",
            "/vendor/",
        ];
        const PACKAGES: &str = "java. javax. jdk. sun. kotlin. scala. junit. org.junit. org.opentest4j. org.testng. \
            org.assertj. org.hamcrest. org.scalatest. org.apache.maven. org.codehaus. org.eclipse.aether. org.gradle.";
        starts_any(self.path, &["node:", "<", "/rustc/", "_testmain.go"])
            || has_any(self.path, FOLDERS)
            || (ends_any(self.path, &[".java", ".kt", ".scala"])
                && PACKAGES.split(' ').any(|package| self.function.starts_with(package)))
    }

    pub fn is_test(&self) -> bool {
        let name = file_name(self.path);
        let stem = name.split('.').next().unwrap_or(name);
        let is_test_folder = |folder| matches!(folder, "test" | "tests" | "__tests__" | "spec" | "testing");
        // Only the nearest folders count: the project itself may be somewhere under one called `tests`.
        let depth = if self.path.starts_with('/') { 2 } else { usize::MAX };
        matches!(stem, "test" | "tests" | "conftest")
            || starts_any(stem, &["test_", "test-"])
            || ends_any(stem, &["_test", "-test", "_tests", "_spec", "Test", "Tests"])
            || has_any(name, &[".test.", ".spec."])
            || starts_any(self.function, &["test_", "TestContext.", "Context."])
            || self.path.rsplit('/').skip(1).take(depth).any(is_test_folder)
    }
}

/// The innermost frame in the project's own code.
pub fn own<'a, 'b>(frames: &'b [Frame<'a>]) -> Option<&'b Frame<'a>> {
    frames.iter().find(|frame| !frame.is_library())
}

/// Whether a test called the product, and the failure came from there.
pub fn in_product(frames: &[Frame<'_>]) -> bool {
    own(frames).is_some_and(|frame| !frame.is_test())
        && frames.iter().any(|frame| frame.is_test() && !frame.is_library())
}
