//! What RSpec and minitest share: Bundler, and the way into Ruby.

use crate::inject::{Injection, reporters};
use crate::suite::{Project, Suite};

/// The suite that `command` runs, inside the project's bundle unless the target does without that.
pub(crate) fn suite(project: &Project<'_>, command: &str, may_fit: bool) -> Suite {
    let is_plain = project.target_names(&["ruby", "rake", "rspec"]) && !project.target_names(&["bundle"]);
    let is_bundled = project.has("Gemfile") && !is_plain && !command.starts_with("bin/");
    let is_ruby = is_plain
        || project.target_names(&["bundle", "rails", "rubocop"])
        || project.concerns(&["rb", "rake", "erb", "gemspec"]);
    let prefix = if is_bundled { "bundle exec " } else { "" };
    Suite { command: format!("{prefix}{command}"), fits_target: is_ruby && may_fit }
}

/// Has every Ruby process load `preload.rb`, which attaches a reporter when its tool loads.
pub(crate) fn inject(injection: &mut Injection<'_>) {
    injection.add_reporters(reporters![
        "ruby/preload.rb",
        "ruby/channel.rb",
        "ruby/load_error.rb",
        "ruby/rake.rb",
        "ruby/rspec.rb",
        "ruby/minitest.rb"
    ]);
    injection.prepend_even_if_assigned("RUBYOPT", format!("-r{}/ruby/preload.rb", injection.scratch));
}
