//! Reading, checking and writing `loop.yaml`.

use std::fmt;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Contract, HostGrant, RepairerSettings, VERSION};
use crate::scope::Scope;

const MAX_BYTES: usize = 1 << 20;
const MAX_REPEATS: u32 = 1000;

/// Why a contract cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContractError {
    /// The file's name; empty if the contract came from none.
    pub file: String,
    /// Line and column, from 1.
    pub position: Option<(u64, u64)>,
    /// The cause.
    pub message: String,
    /// The next step.
    pub hint: String,
    source_line: Option<String>,
}

impl ContractError {
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            file: String::new(),
            position: None,
            message: message.into(),
            hint: hint.into(),
            source_line: None,
        }
    }

    fn in_file(self, file: &str) -> Self {
        Self { file: file.to_owned(), ..self }
    }

    fn from_yaml(error: &serde_saphyr::Error, text: &str) -> Self {
        let cause = error.without_snippet();
        let mut found = match cause {
            _ if text.trim_start().starts_with("```") => {
                Self::new("the file starts with a Markdown fence", "remove the lines of backticks")
            }
            serde_saphyr::Error::SerdeUnknownField { field, expected, .. } => {
                Self::new(format!("unknown key `{field}`"), suggest(field, expected))
            }
            _ => {
                let message = cause.to_string();
                let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                match message {
                    "invalid u16" | "invalid u32" | "invalid u64" => Self::new(
                        "expected a whole number",
                        "write it in digits, with no quotes, sign or unit",
                    ),
                    "invalid f64" => {
                        Self::new("expected a number", "write it like 2.5, with no quotes or unit")
                    }
                    _ => Self::new(
                        message,
                        "check the indentation and the value here, and quote text that holds `: `, `#` or a leading `*`",
                    ),
                }
            }
        };
        found.position = error.location().map(|at| (at.line(), at.column()));
        let index = found.position.and_then(|(line, _)| usize::try_from(line).ok()?.checked_sub(1));
        found.source_line =
            index.and_then(|index| text.lines().nth(index)).map(|line| line.chars().take(160).collect());
        found
    }
}

impl fmt::Display for ContractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file.as_str(), self.position) {
            ("", _) => {}
            (file, Some((line, column))) => write!(f, "{file}:{line}:{column}: ")?,
            (file, None) => write!(f, "{file}: ")?,
        }
        f.write_str(&self.message)?;
        if let (Some(text), Some((_, column))) = (&self.source_line, self.position) {
            write!(f, "\n  | {text}\n  | {:>width$}", "^", width = column.min(160) as usize)?;
        }
        write!(f, "\nhint: {}", self.hint)
    }
}

impl std::error::Error for ContractError {}

/// A hint for a key that is not among `known`.
pub fn suggest(written: &str, known: &[impl AsRef<str>]) -> String {
    let plain: String = written.chars().take(80).collect::<String>().to_lowercase().replace(['-', ' '], "_");
    let likeness = |key: &str| strsim::jaro_winkler(&plain, key);
    let keys = || known.iter().map(AsRef::as_ref);
    match keys().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|key| likeness(key) > 0.8) {
        Some(key) => format!("did you mean `{key}`?"),
        None => format!("the keys here are {}", keys().collect::<Vec<_>>().join(", ")),
    }
}

/// Reads a file of settings whose format has the versions from 1 to `newest`. An empty one gives the default.
pub fn read<T: DeserializeOwned + Default>(
    file: &str,
    bytes: &[u8],
    newest: u32,
) -> Result<T, ContractError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    if bytes.len() > MAX_BYTES {
        let error = ContractError::new("the file is larger than 1 MiB", "check that this is the right file");
        return Err(error.in_file(file));
    }
    // Text copied from a web page has no-break spaces, which to YAML are letters.
    let text = mendgate_diff::decode_text(bytes).replace('\u{a0}', " ");
    // A newer file has keys that we do not know; its version is the better explanation.
    if let Ok(Versioned { version }) = serde_saphyr::from_str(&text)
        && !(1..=newest).contains(&version)
    {
        let message = format!("the file has version {version}, and this release reads version {newest}");
        return Err(ContractError::new(message, "upgrade mendgate").in_file(file));
    }
    serde_saphyr::from_str::<Option<T>>(&text)
        .map(Option::unwrap_or_default)
        .map_err(|error| ContractError::from_yaml(&error, &text).in_file(file))
}

impl Contract {
    /// Reads a `loop.yaml` of at most 1 MiB, in UTF-8 or UTF-16. `file` names it in errors.
    pub fn from_yaml(file: &str, bytes: &[u8]) -> Result<Self, ContractError> {
        let contract: Self = read(file, bytes, VERSION)?;
        contract.validate().map_err(|error| error.in_file(file))?;
        Ok(contract)
    }

    /// This contract as a `loop.yaml`, with its version.
    pub fn to_yaml(&self) -> Result<String, ContractError> {
        serde_saphyr::to_string(&Self { version: Some(VERSION), ..self.clone() })
            .map_err(|error| ContractError::new(error.to_string(), "simplify the policies' settings"))
    }

    /// Checks the values that the types alone do not.
    pub fn validate(&self) -> Result<(), ContractError> {
        let refuse = |message: &str, hint: &str| Err(ContractError::new(message, hint));
        let commands = || {
            self.target
                .iter()
                .chain(&self.suite)
                .chain(&self.quality_gates)
                .chain(&self.setup)
                .chain(&self.reviewer)
        };
        if !self.repairers.is_empty() && self.repairer != RepairerSettings::default() {
            return refuse(
                "both `repairer` and `repairers` are given",
                "make the first one more entry of the list",
            );
        }
        if self.repairers.len() > Self::MAX_CANDIDATES as usize {
            let hint = format!("a run has at most {} candidates, so list no more", Self::MAX_CANDIDATES);
            return refuse("`repairers` has too many entries", &hint);
        }
        let repairers = || self.each_repairer().iter();
        let mut names = std::collections::HashSet::new();
        for name in repairers().filter_map(|repairer| repairer.name.as_ref()) {
            let is_plain = |c: char| c.is_alphanumeric() || "-_.:/".contains(c);
            if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) {
                return refuse(
                    &format!("the repairer's name {:?} is not one word", crate::text::clip(name, 70)),
                    "use up to 64 letters, digits and `-_.:/`",
                );
            }
            if !names.insert(name) {
                return refuse(&format!("two of `repairers` are named `{name}`"), "give each its own name");
            }
        }
        let of_repairers: Vec<_> = repairers().filter_map(|repairer| repairer.own_command()).collect();
        if commands().map(|gate| &gate.run).chain(&of_repairers).any(super::Command::is_empty) {
            return refuse("a command is empty", "write the command, or remove the entry");
        }
        if commands()
            .map(|gate| gate.timeout)
            .chain(repairers().map(|repairer| repairer.timeout))
            .chain([self.timeout])
            .any(|t| t == Some(0))
        {
            return refuse("a timeout is 0", "give a number of seconds, or leave it out");
        }
        let of_all = super::Gate { reports: self.reports.clone(), ..super::Gate::from("") };
        commands().chain([&of_all]).try_for_each(|gate| gate.report_filter().map(drop))?;
        if self.proof.repeats.is_some_and(|repeats| !(1..=MAX_REPEATS).contains(&repeats)) {
            return refuse("`proof.repeats` is out of range", "give a number from 1 to 1000");
        }
        if self.candidates.is_some_and(|asked| !(1..=Self::MAX_CANDIDATES).contains(&asked)) {
            let hint = format!("give a number from 1 to {}", Self::MAX_CANDIDATES);
            return refuse("`candidates` is out of range", &hint);
        }
        if self.proof.strict && self.proof.keep_all {
            return refuse(
                "`strict` allows no unneeded hunk, and `keep_all` does not look for any",
                "choose one of them",
            );
        }
        if self.budget.max_iterations == Some(0) {
            return refuse("`max_iterations` is 0", "allow at least 1");
        }
        let amounts = [self.budget.max_wall_time_minutes, self.budget.max_cost_usd];
        if amounts.into_iter().flatten().any(|amount| !amount.is_finite() || amount < 0.0) {
            return refuse(
                "a budget is negative or not a number",
                "give minutes and dollars as plain numbers",
            );
        }
        if repairers().filter_map(|one| one.price).any(|price| !price.is_valid()) {
            return refuse("a `price` is negative or not a number", "give dollars for a million tokens");
        }
        if repairers().any(|one| one.command.is_some() && (one.agent.is_some() || one.model.is_some())) {
            return refuse("a `repairer` has a `command` beside an `agent` or a `model`", "keep one of them");
        }
        if let Some(name) =
            self.all_grants().env.iter().find(|name| name.is_empty() || name.contains(['=', '\0']))
        {
            let name = name.split('=').next().unwrap_or_default();
            return refuse(
                &format!("the `env` grant `{name}` is not just a variable's name"),
                "export the value, and grant the name alone",
            );
        }
        if let Some(host) = self.all_grants().hosts.iter().find(|host| HostGrant::parse(host).is_none()) {
            // What comes before an `@` may be a password.
            let host = host.rsplit('@').next().unwrap_or_default();
            return refuse(
                &format!("the host {host:?} is not plainly `NAME` or `NAME:PORT`"),
                "name each host by itself, with no scheme, user, path or wildcard",
            );
        }
        if repairers().any(|one| one.grants.network == Some(true) && !one.grants.hosts.is_empty()) {
            return refuse(
                "the repairer has both a list of hosts and the host's whole network",
                "keep one of them",
            );
        }
        Scope::new(self, "", &[]).map(drop)
    }

    /// Refuses `hosts` anywhere but in the repairer's grants. It is no part of [`validate`](Self::validate),
    /// since a ceiling is read as a contract's `grants`.
    pub(crate) fn check_hosts_are_the_repairers(&self) -> Result<(), ContractError> {
        let others = self.with_only(RepairerSettings::default());
        others.all_grants().hosts.first().map_or(Ok(()), |host| {
            Err(ContractError::new(
                format!("a gate or the reviewer is granted the host `{host}`, and only the repairer can be"),
                "move `hosts` under `repairer.grants`",
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Command, Tier};

    fn read(text: &str) -> Contract {
        Contract::from_yaml("loop.yaml", text.as_bytes()).unwrap()
    }

    fn error(text: &str) -> String {
        Contract::from_yaml("loop.yaml", text.as_bytes()).unwrap_err().to_string()
    }

    const CLEAN: &str = "name: demo\nprotected_scope:\n  - db/**\nquality_gates:\n  - pytest -q\ngrants:\n  ports:\n    - 5432\n";

    #[test]
    fn reports_are_files_in_the_working_folder() {
        let gates =
            read("{target: {run: a, reports: a.json}, suite: {run: a, reports: [b/*]}, reports: c}").gates();
        let is_report = gates[0].report_filter().unwrap();
        assert_eq!(
            ["a.json", "b/x", "c", "b/x/y", "d/a.json"].map(is_report),
            [true, true, true, false, false]
        );
        for pattern in ["/etc/passwd", "../a", "out/", "''"] {
            assert!(error(&format!("reports: [{pattern}]")).contains("names no file"), "{pattern}");
        }
        assert!(error("target: {run: a, reports: 'a['}").contains("`a[` in `reports` is malformed"));
    }

    #[test]
    fn each_repairer_has_a_name_of_its_own() {
        let contract = read(
            "repairers: [{}, {command: a}, {command: b}, {agent: claude}, {agent: claude, model: m}, \
             {command: c, name: claude}]",
        );
        assert_eq!(contract.repairer_names(), ["search", "command", "command-2", "claude-2", "m", "claude"]);
        assert_eq!(
            read("repairers: [{agent: 'acp:a b'}, {agent: 'acp:c'}]").repairer_names(),
            ["acp", "acp-2"]
        );
        assert!(error("repairers: [{name: a}, {name: a}]").contains("two of `repairers` are named `a`"));
        assert!(error("repairers: [{name: 'a b'}, {}]").contains("is not one word"));
    }

    #[test]
    fn each_of_several_repairers_is_checked_and_has_its_turn() {
        let contract =
            read("repairers:\n  - agent: claude\n  - {}\n  - {command: ./mend, grants: {env: KEY}}\n");
        assert_eq!([1, 2, 3, 4].map(|candidate| contract.turn_of(candidate)), [0, 1, 2, 0]);
        assert!(contract.each_repairer()[1].is_search() && contract.all_grants().env == ["KEY"]);
        assert_eq!(read(&contract.to_yaml().unwrap()).repairers, contract.repairers);
        for (second, said) in [
            ("{command: ''}", "a command is empty"),
            ("{agent: 'acp: '}", "a command is empty"),
            ("{timeout: 0}", "a timeout is 0"),
            ("{command: a, model: b}", "beside an `agent`"),
            ("{grants: {env: A=b}}", "not just a variable's name"),
            ("{grants: {hosts: a.example, network: true}}", "both a list of hosts"),
            ("{agnt: a}", "did you mean `agent`?"),
        ] {
            assert!(error(&format!("repairers: [{{agent: a}}, {second}]")).contains(said), "{second}");
        }
        assert!(
            error("repairer: {agent: a}\nrepairers: [{agent: b}]")
                .contains("both `repairer` and `repairers`")
        );
    }

    #[test]
    fn other_spellings_give_the_same_contract() {
        let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Contract::from_yaml("loop.yaml", &utf16).unwrap(), read(CLEAN));
        for text in [
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
            CLEAN.replace(' ', "\u{a0}"),
            format!("---\n{CLEAN}budget:\nsetup:\n...\n"),
            "{name: demo, protected_scope: [db/**], quality_gates: [{command: pytest -q}], grants: {ports: [5432]}}".into(),
            "name: demo\nprotected_scope: db/**\nquality_gates: pytest -q\ngrants: {ports: 5432}".into(),
        ] {
            assert_eq!(read(&text), read(CLEAN), "{text}");
        }
        assert_eq!(read("# nothing yet\n"), Contract::default());
    }

    #[test]
    fn a_misspelt_key_has_a_position_and_a_suggestion() {
        assert_eq!(
            error("name: x\nprotected_scpoe: [db]\n"),
            "loop.yaml:2:1: unknown key `protected_scpoe`\n  | protected_scpoe: [db]\n  | ^\nhint: did you mean `protected_scope`?"
        );
        assert!(error("budget:\n  max-iterations: 2\n").contains("did you mean `max_iterations`?"));
        assert!(error("quality_gates:\n  - run: x\n    teir: core\n").contains("did you mean `tier`?"));
    }

    #[test]
    fn bad_values_name_their_cause() {
        for (text, cause) in [
            ("budget:\n  max_iterations: many\n", "loop.yaml:2:"),
            ("timeout: 5m\n", "expected a whole number"),
            ("```yaml\nname: a\n```\n", "Markdown fence"),
            ("name: a\nname: b\n", "duplicate"),
            ("version: 2\nnew_key: 1\n", "upgrade mendgate"),
            ("protected_scope: ['a[']", "`a[`"),
            ("mutable_scope: ['/etc']", "absolute"),
            ("quality_gates: ['']", "empty"),
            ("repairer: {grants: {hosts: '*.example'}}", "not plainly `NAME`"),
            ("repairer: {grants: {hosts: a.example, network: true}}", "both a list of hosts"),
            ("grants: {env: [TOKEN=hunter2]}", "`TOKEN` is not"),
        ] {
            assert!(error(text).contains(cause), "{text}: {}", error(text));
        }
    }

    /// Seeded. The redactor and the prompt's template take text from the same people.
    #[test]
    fn damaged_text_never_panics() {
        use proptest::prelude::*;
        use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
        let pieces = [
            "{{",
            "}}",
            "[",
            "{",
            "*a",
            "&a ",
            ": ",
            "\n  - ",
            "é",
            "\u{a0}",
            "!!",
            "\0",
            "../",
            "://a:",
            "@",
            "sk-",
            "-----BEGIN PRIVATE KEY-----",
        ];
        let edits = prop::collection::vec((0..CLEAN.len(), prop::sample::select(pieces.to_vec())), 1..8);
        let config = Config { cases: 400, failure_persistence: None, ..Config::default() };
        let check = |edits: Vec<(usize, &str)>| {
            let mut text = CLEAN.to_owned();
            edits.into_iter().for_each(|(at, piece)| text.insert_str(text.floor_char_boundary(at), piece));
            if let Err(error) = Contract::from_yaml("loop.yaml", text.as_bytes()) {
                prop_assert!(error.to_string().starts_with("loop.yaml") && !error.hint.is_empty());
            }
            drop(crate::prompt::validate(&text));
            let redactor = crate::Redactor::new([text.chars().skip(20).take(15).collect()]);
            prop_assert_eq!(redactor.redact(&text).matches('\n').count(), text.matches('\n').count());
            Ok(())
        };
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
            .run(&edits, check)
            .unwrap();
    }

    #[test]
    fn huge_and_deep_files_are_refused() {
        assert!(error(&"#".repeat(MAX_BYTES + 1)).contains("1 MiB"));
        assert!(
            error(&format!("metrics: {}{}", "[".repeat(5000), "]".repeat(5000))).starts_with("loop.yaml")
        );
    }

    #[test]
    fn loen_keys_load_with_a_note_and_conditions_stay_text() {
        let contract = read(
            "mode: repair\neval_command: x\nmetrics: {a: 1}\nbudget: {max_experiments: 3, max_cost_usd: 5}\n\
             stop_conditions:\n  - all gates pass\n  - budget: spent\nrollback_policy: revert the commit\n",
        );
        assert_eq!(contract.unused_keys(), ["eval_command", "metrics", "budget.max_experiments"]);
        assert_eq!(contract.stop_conditions, ["all gates pass", "budget: spent"]);
    }

    #[test]
    fn gates_are_merged_named_and_ordered() {
        let contract = read(
            "target: [pytest, -q]\nquality_gates:\n  - {run: slow, tier: rollback, name: target}\n  \
             - {run: pytest -q, timeout: 9}\n  - {run: mypy ., tier: static, name: types}\n",
        );
        let gates = contract.gates();
        assert_eq!(gates.iter().map(|gate| gate.name()).collect::<Vec<_>>(), ["types", "target", "gate-1"]);
        assert_eq!((gates[1].timeout, gates[2].tier), (Some(9), Some(Tier::Rollback)));
    }

    #[test]
    fn written_contracts_read_back() {
        let mut contract = read(CLEAN);
        contract.target =
            Some(Command::Args(vec!["sleep".into(), "1".into(), "a: b".into(), "null".into()]).into());
        contract.suite = Some("no".into());
        contract.policies.budget.push(crate::PolicySpec::new("b.wasm"));
        contract.version = Some(1);
        assert_eq!(read(&contract.to_yaml().unwrap()), contract);
        assert_eq!(
            serde_json::from_value::<Contract>(serde_json::to_value(&contract).unwrap()).unwrap(),
            contract
        );
    }
}
