//! RSpec.

use super::Runner;
use super::shared::ruby;
use crate::inject::Injection;
use crate::suite::{Options, Project, Suite};

pub(super) struct Rspec;

impl Runner for Rspec {
    /// minitest has specs too, so the folder's name is not enough.
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        let specs = (project.list)("spec");
        let uses_rspec = |name: &String| {
            name.ends_with(".rb")
                && (project.read)(&format!("spec/{name}")).is_some_and(|text| text.contains("RSpec"))
        };
        let is_bundled = || (project.read)("Gemfile").is_some_and(|text| text.contains("rspec"));
        let is_used =
            project.has(".rspec") || specs.iter().any(uses_rspec) || (!specs.is_empty() && is_bundled());
        let aims_at_minitest = project.target_words().any(|word| word == "test" || word.starts_with("test/"));
        is_used.then(|| ruby::suite(project, "rspec", !aims_at_minitest))
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-e --example -E --example-matches -t --tag -P --pattern",
            narrowing: "--fail-fast --only-failures -n --next-failure",
            valued: "-I -r --require -O --options --order --seed -f --format -o --out --deprecation-out \
                     --default-path --exclude-pattern --failure-exit-code --error-exit-code -p --profile",
            ..Options::default()
        })
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        ruby::inject(injection);
    }
}
