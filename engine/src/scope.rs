//! Which files a change may touch.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{Change, Contract, ContractError, Finding, Trigger, codes};

/// Git's and mendgate's own records.
const RECORDS: [&str; 2] = ["**/.mendgate", "**/.git"];

/// Files that steer the run or its CI. No contract can open them.
const STEERING: &[&str] = &[
    "**/loop.yaml",
    "**/loop.yml",
    "**/.github/workflows",
    "**/.github/actions",
    "**/.gitlab-ci.yml",
    "**/.gitlab/ci",
    "**/.gitea/workflows",
    "**/.forgejo/workflows",
    "**/.circleci",
    "**/.buildkite",
    "**/.ci",
    "**/.travis.yml",
    "**/.drone.yml",
    "**/.woodpecker{,.yml,.yaml}",
    "**/{,.}appveyor.yml",
    "**/azure-pipelines{,-*}.{yml,yaml}",
    "**/bitbucket-pipelines.yml",
    "**/Jenkinsfile",
];

pub(crate) struct Scope {
    records: GlobSet,
    steering: GlobSet,
    /// Whether a person may allow a change to a steering file.
    asks_about_steering: bool,
    protected: GlobSet,
    mutable: Option<GlobSet>,
}

impl Scope {
    /// `folder` is where the contract's patterns start; `steering` adds exact paths, such as policies.
    pub fn new(contract: &Contract, folder: &str, steering: &[String]) -> Result<Self, ContractError> {
        let anchored = |patterns: &[String]| {
            compile(patterns.iter().map(|pattern| anchor(folder, pattern)).collect::<Result<_, _>>()?)
        };
        let fixed = STEERING.iter().map(|&pattern| pattern.to_owned());
        Ok(Self {
            records: compile(RECORDS.map(str::to_owned).into())?,
            asks_about_steering: false,
            steering: compile(fixed.chain(steering.iter().map(|path| globset::escape(path))).collect())?,
            protected: anchored(&contract.protected_scope)?,
            mutable: (!contract.mutable_scope.is_empty())
                .then(|| anchored(&contract.mutable_scope))
                .transpose()?,
        })
    }

    pub fn asking_about_steering(self) -> Self {
        Self { asks_about_steering: true, ..self }
    }

    /// Each file of `change` that may change only if a person allows it.
    pub fn questions(&self, change: &Change) -> Vec<Trigger> {
        let reason = "it changes CI, loop.yaml or a policy, and so how later changes are judged";
        let steering = change.files().filter(|(path, _)| self.steering.is_match(path));
        steering
            .map(|(path, _)| Trigger::new(Trigger::CI_CONFIG, reason).at(Some(path.to_owned()), None))
            .collect()
    }

    /// Each file of `change` that may not change.
    pub fn objections(&self, change: &Change) -> Vec<Finding> {
        let object = |(path, _): (&str, _)| {
            let message = format!("`{path}` may not change: {}", self.objection(path)?);
            Some(Finding::blocker(codes::OUT_OF_SCOPE, message).on(4).at(Some(path.to_owned()), None))
        };
        change.files().filter_map(object).collect()
    }

    /// Why `path` may not change, if it may not.
    pub fn objection(&self, path: &str) -> Option<&'static str> {
        let steers = self.steering.is_match(path);
        if self.records.is_match(path) || (steers && !self.asks_about_steering) {
            Some("loop.yaml, policies and CI configuration are always out of scope")
        } else if self.protected.is_match(path) {
            Some("it is in `protected_scope`")
        } else if !steers && self.mutable.as_ref().is_some_and(|mutable| !mutable.is_match(path)) {
            Some("it is not in `mutable_scope`")
        } else {
            None
        }
    }
}

/// Makes a pattern relative to the project's root. As in `.gitignore`, one with no slash matches at any depth.
fn anchor(folder: &str, written: &str) -> Result<String, ContractError> {
    let refuse = |why: &str| {
        ContractError::new(
            format!("the scope pattern `{written}` {why}"),
            "write it like `src/**` or `*.sql`",
        )
    };
    let pattern = written.trim().replace('\\', "/");
    if pattern.starts_with('/') {
        return Err(refuse("is absolute"));
    }
    if pattern.is_empty() || pattern.starts_with('!') {
        return Err(refuse("is empty or negated"));
    }
    GlobBuilder::new(&pattern).build().map_err(|error| refuse(&format!("is malformed: {}", error.kind())))?;
    let mut parts: Vec<String> =
        folder.split('/').filter(|part| !part.is_empty()).map(globset::escape).collect();
    if !pattern.contains('/') && !matches!(&*pattern, "." | "..") {
        parts.push("**".to_owned());
    }
    for part in pattern.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part.to_owned()),
        }
    }
    Ok(if parts.is_empty() { "**".to_owned() } else { parts.join("/") })
}

/// Each pattern also matches all that lies under what it names.
fn compile(patterns: Vec<String>) -> Result<GlobSet, ContractError> {
    let refuse = |error: globset::Error| ContractError::new(error.to_string(), "simplify the scope patterns");
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.into_iter().flat_map(|pattern| [format!("{pattern}/**"), pattern]) {
        set.add(
            GlobBuilder::new(&pattern)
                .literal_separator(true)
                .empty_alternates(true)
                .build()
                .map_err(refuse)?,
        );
    }
    set.build().map_err(refuse)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(yaml: &str, folder: &str, path: &str) -> bool {
        let contract = Contract::from_yaml("loop.yaml", yaml.as_bytes()).unwrap();
        Scope::new(&contract, folder, &["tools/b[1].wasm".to_owned()]).unwrap().objection(path).is_none()
    }

    #[test]
    fn a_folder_is_protected_however_it_is_spelt() {
        for pattern in ["db", "db/", "./db", "db/**", "db/*", r"db\**", "'*.sql'"] {
            let yaml = format!("protected_scope: {pattern}");
            assert!(!allows(&yaml, "", "db/old/1.sql"), "{pattern}");
            assert!(allows(&yaml, "", "dbx/a.py"), "{pattern}");
        }
    }

    #[test]
    fn protected_wins_and_patterns_start_at_the_working_folder() {
        let yaml = "mutable_scope: [src/, ../shared/]\nprotected_scope: src/keys.py";
        assert!(allows(yaml, "app", "app/src/a.py") && allows(yaml, "app", "shared/a.py"));
        assert!(!allows(yaml, "app", "app/src/keys.py") && !allows(yaml, "app", "src/a.py"));
    }

    #[test]
    fn what_steers_the_run_is_never_mutable() {
        for path in
            ["loop.yaml", "a/loop.yaml", ".github/workflows/ci.yml", "azure-pipelines.yml", "tools/b[1].wasm"]
        {
            assert!(!allows("mutable_scope: '**'", "", path), "{path}");
        }
        assert!(allows("mutable_scope: '**'", "", ".github/CONTRIBUTING.md"));
    }
}
