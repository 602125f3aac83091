//! minitest, and Rails's tests.

use super::Runner;
use super::shared::ruby;
use crate::inject::Injection;
use crate::suite::{Options, Project, Suite};

/// Before 6.0, minitest has no command of its own.
const LOAD_ALL: &str =
    r#"ruby -Ilib -Itest -e 'Dir["./test/**/{*_test,test_*}.rb"].sort.each { |file| require file }'"#;

pub(super) struct Minitest;

impl Runner for Minitest {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        let is_test = |name: &String| {
            name.ends_with("_test.rb") || (name.starts_with("test_") && name.ends_with(".rb"))
        };
        let has_tests = (project.list)("test").iter().any(is_test);
        let defines_task =
            |text: String| ["TestTask", "task :test", "Hoe.spec"].iter().any(|sign| text.contains(sign));
        let command = if has_tests && project.has("bin/rails") {
            "bin/rails test"
        } else if (project.read)("Rakefile").is_some_and(defines_task) {
            "rake test"
        } else {
            has_tests.then_some(LOAD_ALL)?
        };
        Some(ruby::suite(project, command, true))
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-n --name -i --include -x --exclude",
            narrowing: "-f --fail-fast",
            valued: "-s --seed -e --environment -S --skip",
            ..Options::default()
        })
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        ruby::inject(injection);
    }
}
