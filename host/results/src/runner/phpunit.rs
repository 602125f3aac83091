//! PHPUnit.

use mendgate_tools::{Tool, steps};

use super::Runner;
use crate::Lookup;
use crate::inject::{Injection, reporters};
use crate::suite::{Options, Project, Suite, has_word};

const SETTINGS_FILES: &[&str] = &["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];
const INI_FOLDERS: &str = "PHP_INI_SCAN_DIR";

pub(super) struct Phpunit;

impl Runner for Phpunit {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        let script = ["composer", "test"].map(str::to_owned);
        let is_required =
            (project.read)("composer.json").is_some_and(|text| text.contains("phpunit/phpunit"));
        let program = if is_required { "vendor/bin/phpunit" } else { "phpunit" };
        let command = if steps(&script, project.read).iter().any(|step| step.tool == Some(Tool::Phpunit)) {
            script.join(" ")
        } else if is_configured(project.read) {
            program.to_owned()
        } else {
            let has_tests = (project.list)("tests").iter().any(|name| name.ends_with("Test.php"));
            (is_required || has_tests).then(|| format!("{program} tests"))?
        };
        let fits_target = project.target_names(&["php", "composer", "psalm"]) || project.concerns(&["php"]);
        Some(Suite { command, fits_target })
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "--filter --exclude-filter --group --testsuite --covers --uses --run-test-id \
                        --test-id-filter-file --test-files-file",
            narrowing: "--stop-on-defect --stop-on-error --stop-on-failure --stop-on-warning --stop-on-risky \
                        --stop-on-deprecation --stop-on-notice --stop-on-skipped --stop-on-incomplete",
            valued: "-c --configuration -d --bootstrap --include-path --exclude-group --exclude-testsuite \
                     --test-suffix --order-by --random-order-seed --columns --cache-directory --cache-result-file \
                     --default-time-limit --use-baseline --extension --extensions --printer --repeat --retry \
                     --log-junit --log-teamcity --log-otr --log-events-text --log-events-verbose-text \
                     --testdox-html --testdox-text --coverage-clover --coverage-cobertura --coverage-crap4j \
                     --coverage-html --coverage-php --coverage-xml --coverage-filter --whitelist",
            ..Options::default()
        })
    }

    /// With no settings, PHPUnit must be told where the tests are.
    fn select_all(&self, suite: &[String], paths: &[&str], read: Lookup<'_>) -> Vec<String> {
        let names_settings =
            has_word(suite, &["-c"]) || suite.iter().any(|word| word.starts_with("--configuration"));
        if names_settings || (is_configured(read) && !has_word(suite, &["--no-configuration"])) {
            return Vec::new();
        }
        let top = paths.first().and_then(|path| path.trim_start_matches("./").split('/').next());
        vec![top.filter(|top| !top.is_empty() && !top.ends_with(".php")).unwrap_or(".").to_owned()]
    }

    /// Has every PHP process run `prepend.php`, wherever its `php` lies: Composer starts one by its full path.
    fn inject(&self, injection: &mut Injection<'_>) {
        injection.add_reporters(reporters![
            "php/prepend.ini",
            "php/prepend.php",
            "php/Channel.php",
            "php/Entry.php",
            "php/listener.php",
            "php/tracer.php"
        ]);
        injection.prepend("MENDGATE_PHP", format!("{}/php", injection.scratch));
        // An empty entry in the list stands for PHP's own folder.
        let added = format!("{}/php:", injection.scratch);
        match (injection.request.env)(INI_FOLDERS).filter(|own| !own.is_empty()) {
            Some(own) => injection.set(INI_FOLDERS, &format!("{added}{own}")),
            None => injection.prepend(INI_FOLDERS, added),
        }
    }
}

fn is_configured(read: Lookup<'_>) -> bool {
    SETTINGS_FILES.iter().any(|file| read(file).is_some())
}
