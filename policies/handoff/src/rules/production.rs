//! `production-config`: settings that reach a running system.

use super::Finding;
use crate::file::{File, Row};
use crate::source::sections;
use crate::text::keyword;
use crate::words::{Terms, Vocabulary, among, mentions};

static PRODUCTION: Vocabulary = Vocabulary::new("prod production prd");
static SETTINGS: Vocabulary =
    Vocabulary::new("config configs configuration conf settings env envs environment environments");

const DEPLOYED: &str = "changes how the system is deployed";

pub fn find(file: &File<'_>) -> Option<Finding> {
    if !file.is_product() {
        return None;
    }
    if let Some(reason) = by_place(file) {
        return Some(Finding::new(file, file.first_change()?, reason));
    }
    let row = if file.is_config() && !is_tooling(file) {
        in_config(file)
    } else if file.is_code() {
        in_code(file)
    } else {
        None
    };
    Some(Finding::at(file, row?, "changes a setting for production"))
}

/// Only what is named for production. A Dockerfile may as well be for a demo or for the tests.
pub fn find_named(file: &File<'_>) -> Option<Finding> {
    find(file).filter(|found| found.reason != DEPLOYED)
}

fn is_tooling(file: &File<'_>) -> bool {
    mentions!(file.path.terms, "tsconfig package lock cargo pyproject babelrc eslintrc locales i18n")
}

fn by_place(file: &File<'_>) -> Option<&'static str> {
    let path = &file.path;
    let is_settings = file.is_config() || among!(&path.extension, "tf tfvars service tpl j2");
    if path.terms.has(&PRODUCTION) && !is_tooling(file) {
        // `production.json` may be a factory's data, and `production.py` its code.
        let is_data = path.folders().any(|folder| among!(folder, "data samples examples"));
        if is_settings && !is_data || path.terms.has(&SETTINGS) {
            return Some("changes configuration for production");
        }
    }
    if mentions!(
        path.terms,
        "dev development devcontainer local test testing ci staging example examples sample docs"
    ) {
        return None;
    }
    let deploys = path.folders().any(|folder| {
        among!(folder, "deploy deployment deployments k8s kubernetes helm kustomize terraform ansible infra infrastructure")
    });
    let describes_a_system = among!(&path.extension, "tf tfvars service")
        || path
            .name
            .split('.')
            .any(|part| among!(part, "dockerfile containerfile docker-compose procfile caddyfile"))
        || among!(
            &path.name,
            "compose.yml compose.yaml fly.toml vercel.json netlify.toml wrangler.toml serverless.yml serverless.yaml \
             render.yaml nginx.conf haproxy.cfg gunicorn.conf.py uwsgi.ini"
        );
    let is_kubernetes = || {
        let has_key = |key| file.after.text().lines().take(20).any(|line| line.starts_with(key));
        among!(&path.extension, "yaml yml") && has_key("apiVersion:") && has_key("kind:")
    };
    (describes_a_system || deploys && (is_settings || path.extension == "sh") || is_kubernetes())
        .then_some(DEPLOYED)
}

fn in_config<'a, 'b>(file: &'b File<'a>) -> Option<&'b Row<'a>> {
    let has_sections = among!(&file.path.extension, "toml ini cfg conf");
    let [before, after] =
        [file.before, file.after].map(|side| sections(if has_sections { side.text() } else { "" }));
    file.edits.iter().find_map(|edit| {
        let first = edit.rows().next().filter(|_| edit.holders().has(&PRODUCTION));
        first.or_else(|| {
            edit.rows().find(|row| {
                let side = if std::ptr::eq(row.source, file.before) { &before } else { &after };
                let section = side.get((row.number as usize).wrapping_sub(1)).copied().unwrap_or_default();
                let key = row.code.split(['=', ':']).next().filter(|key| key.len() < row.code.len());
                [section, key.unwrap_or_default()]
                    .into_iter()
                    .any(|name| Terms::of_code(name).has(&PRODUCTION))
            })
        })
    })
}

fn in_code<'a, 'b>(file: &'b File<'a>) -> Option<&'b Row<'a>> {
    let in_settings = file.path.terms.has(&SETTINGS);
    file.edits.iter().find_map(|edit| {
        let holders = edit.holders();
        let is_settings = in_settings || holders.has(&SETTINGS);
        let mut rows = edit.rows().filter(|_| is_settings);
        rows.find(|row| {
            let key = row.code.split(['=', ':', '(']).next().unwrap_or_default();
            let in_branch = || {
                let is_branch = |line: &str| {
                    among!(keyword(line), "if elif case") && !line.contains(['!']) || line.contains("=> ")
                };
                let header = row.source.headers(row.number).next();
                header.is_some_and(|(_, line)| is_branch(line) && Terms::of_code(line).has(&PRODUCTION))
            };
            let is_entry = !among!(keyword(key), "if elif return") && Terms::of_code(key).has(&PRODUCTION);
            holders.has(&PRODUCTION) || is_entry || in_branch()
        })
    })
}
