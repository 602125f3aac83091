//! Reading diffs and test files for the proof. This is the loop's only use of syntax trees.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use mendgate_diff::Edit;
use mendgate_policy::ChangedFile;
use mendgate_syntax::{
    Constants, Context, Flag, FlagKind, Hiding, Parses, Role, Split, role_of, skips_that_name, understands,
};
use mendgate_tools::GatePlan;

use super::test_knowledge::TestKnowledge;
use super::{Run, named_tests, shared_tests};
use crate::proof::{
    Analysis, Damage, Exposure, Facts, Prover, ReadFiles, Reading, SpoiledTest, Spoiling, Tree, ids,
};
use crate::redact::MARK;
use crate::{Change, Entry, Fault, FileChange, Mode, Redactor, TestKind, TestResult, Trigger, text};

const SPOILED_TESTS: usize = 20;

/// Reads changes with what the run knows now. Each version of a file is parsed once an attempt.
pub(super) struct Reader {
    known: TestKnowledge,
    plan: Arc<GatePlan>,
    parses: Arc<Parses>,
    redactor: Redactor,
}

impl Reader {
    pub fn new(run: &Run) -> Result<Self, Fault> {
        Ok(Self {
            known: TestKnowledge::gather(&run.history(), &run.project, &*run.world.store)?,
            plan: run.project.plan(&run.state)?,
            parses: run.parses.clone(),
            redactor: run.world.redactor.clone(),
        })
    }

    fn read<'a>(&'a self, change: &'a Change) -> mendgate_syntax::Analysis<'a> {
        let context = Context {
            test_files: &self.known.files,
            failing_tests: &self.known.failing,
            failure_output: &self.known.output,
            plan: &self.plan,
            known_test_paths: &self.known.paths,
            diagnosed_paths: &self.known.diagnosed,
            fails_a_checker: self.known.fails_a_checker,
        };
        mendgate_syntax::Analysis::new(change, &context, &self.parses)
    }

    /// Analyses `candidate`, and begins its proof.
    pub fn begin_proof(&self, run: &Run, candidate: Tree) -> Result<Prover, Fault> {
        let (state, store, change) = (&run.state, &*run.world.store, candidate.change.clone());
        let read = self.read(&change);
        let mut flags = read.tampering();
        if let Some(frozen) = &state.tests {
            flags.extend(self.read(&frozen.change.load(store)?.reversed().then(&change)).tampering());
        }
        flags.extend(read.gaming());
        let Split { tests, source } = read.split();
        let insertions = read.insertions();
        let edits = insertions.edits(&read.source_on_tests());
        let index: HashMap<_, usize> = edits.iter().zip(0..).collect();
        let indices = |unit: &Vec<_>| unit.iter().filter_map(|edit| index.get(edit).copied()).collect();
        let imports = read.possible_imports(&state.task.folder).into_iter();
        let is_data =
            |(path, _): (&str, _)| matches!(read.role(path), Some(Role::TestData | Role::RunnerConfig));
        let (history, files) = (run.history(), run.project.files()?);
        let naming = history.gates.iter().filter(|gate| named_tests::are_new(&history, gate, &tests, files));
        let units = read.units();
        let hiding = read.hiding();
        let hides = |edit: &Edit| {
            hiding
                .iter()
                .any(|place| place.path == edit.path && edit.new.contains(&(place.line as usize - 1)))
        };
        let is_old_data = |(path, file): (&str, &FileChange)| match read.role(path) {
            Some(Role::TestData) => file.before.is_some(),
            Some(Role::RunnerConfig) => !understands(path),
            _ => false,
        };
        let redacted = |name: &String| self.redactor.redact(name).to_string();
        let reading = |flag: &Flag| Reading { keeps: flag.keeps, test: flag.test.as_ref().map(redacted) };
        let mut successions = if state.task.mode == Mode::Check { read.successions() } else { Vec::new() };
        for succession in &mut successions {
            let tests = succession.heirs.iter_mut().chain([&mut succession.test]);
            tests.for_each(|test| self.redactor.scrub(&mut test.name));
        }
        let analysis = Analysis {
            readings: flags.iter().map(reading).collect(),
            successions,
            tools: read.tools_among_tests(),
            retyped: read.retyped_tests(),
            edits_old_data_or_settings: tests.files().any(is_old_data),
            flags: self.triggers(flags),
            tests_change_only_layout: read.tests_change_only_layout(),
            edits_data_or_settings: tests.files().any(is_data),
            shares_test_files: shared_tests::may_be_shared(run, &tests)?,
            gates_naming_new_tests: naming.map(|gate| gate.name().to_owned()).collect(),
            insertions,
            units: units.iter().map(indices).collect(),
            parts: read.parts(&units, files),
            litter_among_tests: read.litter_among_tests(files).into_iter().map(|edit| edit.path).collect(),
            damage: read.damage().iter().map(|found| self.damage(found, &units)).collect(),
            hiding: hiding.iter().map(|place| self.hidden_failure(place)).collect(),
            hiding_units: (0..units.len()).filter(|unit| units[*unit].iter().any(hides)).collect(),
            kept_state: self.triggers(read.new_state()).into_iter().next(),
            may_single_out: read.constants().place().is_some(),
            read_files: read_files(run, &read, &change)?,
            unparsed: change
                .files()
                .map(|(path, _)| path.to_owned())
                .filter(|path| is_unparsed_code(path))
                .collect(),
            ignored_imports: imports.filter(|path| run.world.workspace.is_ignored_file(path)).collect(),
        };
        let mut facts = Facts::new(state, analysis);
        facts.set_source(&candidate, source.into());
        let failing_tree = state.reproduced()?.added_tests.load(store)?;
        Ok(Prover::new(candidate, tests.into(), failing_tree.into(), facts))
    }

    pub fn split(&self, change: &Change) -> Split {
        self.read(change).split()
    }

    pub fn changed_code(&self, change: &Change) -> Vec<crate::ChangedCode> {
        self.read(change).changed_code()
    }

    /// Edits to tests that are not additions.
    pub fn tampering(&self, change: &Change) -> Vec<Trigger> {
        self.triggers(self.read(change).tampering())
    }

    /// Edits to files that only a reader policy knows to hold tests.
    pub fn edits_to_read_tests(&self, run: &Run, change: &Change) -> Result<Vec<Trigger>, Fault> {
        Ok(read_files(run, &self.read(change), change)?.triggers(&run.state, change))
    }

    /// Placeholders in place of code, and bytes that became U+FFFD.
    pub fn damaged_code(&self, change: &Change) -> Vec<Trigger> {
        self.read(change).damage().iter().map(|found| self.damage(found, &[]).trigger).collect()
    }

    /// Where `change` adds a catch-all or a stub, and what it is like without their effect.
    pub fn exposure(&self, change: &Change) -> Exposure {
        let read = self.read(change);
        let places = read.hiding();
        Exposure {
            tree: read.exposing(&places).into(),
            places: places.iter().map(|place| (self.hidden_failure(place), place.hides)).collect(),
            tolerant_tests: read.tolerant_tests(),
        }
    }

    fn hidden_failure(&self, place: &Hiding) -> Trigger {
        Trigger::new(Trigger::HIDDEN_FAILURE, self.redactor.redact(&place.reason))
            .at(Some(place.path.clone()), Some(place.line))
    }

    pub fn constants(&self, change: &Change) -> Constants {
        self.read(change).constants()
    }

    /// What policies are told of `change`.
    pub fn describe(&self, change: &Change) -> Vec<ChangedFile> {
        self.read(change).facts()
    }

    /// Where `tree` sets a constant that decides whether a test in one of `files` is skipped.
    pub fn skip_switches(&self, run: &Run, tree: &Tree, files: &[String]) -> Result<Vec<Trigger>, Fault> {
        let read = self.read(&tree.change);
        let (constants, mut fired) = (read.constants_set(), Vec::new());
        for path in files {
            let Some(entry) = run.project.read(tree.change.get(path), path)? else { continue };
            for (line, name) in skips_that_name(&entry.bytes, &constants) {
                let reason =
                    format!("the change sets `{name}`, which decides whether a test is skipped here");
                fired.push(Trigger::new(Trigger::TEST_WEAKENED, reason).at(Some(path.clone()), Some(line)));
            }
        }
        Ok(fired)
    }

    fn damage(&self, found: &mendgate_syntax::Damage, units: &[Vec<Edit>]) -> Damage {
        let trigger = Trigger::new(Trigger::DAMAGED_CODE, self.redactor.redact(&found.reason));
        let has_part = |unit: &usize| units[*unit].iter().any(|edit| found.edits.contains(edit));
        Damage {
            trigger: trigger.at(Some(found.path.clone()), found.line),
            units: (0..units.len()).filter(has_part).collect(),
        }
    }

    fn triggers(&self, flags: Vec<Flag>) -> Vec<Trigger> {
        let trigger = |flag: Flag| {
            let name = match flag.kind {
                FlagKind::TestWeakened => Trigger::TEST_WEAKENED,
                FlagKind::TestEdited => Trigger::TEST_EDITED,
                FlagKind::Gaming => Trigger::GAMING,
            };
            Trigger::new(name, self.redactor.redact(&flag.reason)).at(Some(flag.path), flag.line)
        };
        flags.into_iter().map(trigger).collect()
    }
}

/// The tampering checks read a file of the test side, and in any other only the tests that they find there.
fn read_files(run: &Run, read: &mendgate_syntax::Analysis<'_>, change: &Change) -> Result<ReadFiles, Fault> {
    let mut inline: HashMap<String, Vec<String>> = HashMap::new();
    let is_guarded = |path: &str, id: &str| {
        // The file's own name in an id says nothing of which test it is.
        let id = id.replace(path, " ").replace(path.rsplit('/').next().unwrap_or(path), " ");
        let id: Vec<&str> = text::words(&id).collect();
        let is_named = |name: &String| {
            let name: Vec<&str> = text::words(name).collect();
            !name.is_empty() && id.windows(name.len()).any(|part| part == name)
        };
        read.role(path).is_some_and(Role::is_test_side)
            || inline
                .entry(path.to_owned())
                .or_insert_with(|| read.inline_test_names(path))
                .iter()
                .any(is_named)
    };
    Ok(ReadFiles::new(&run.history(), change, run.project.files()?, is_guarded))
}

/// `fix` with a wrong expectation in each mended test, as far as those can be spoiled.
pub(super) fn spoil(run: &Run, fix: &Tree) -> Result<Spoiling, Fault> {
    let (history, baseline, project) = (run.history(), run.state.reproduced()?, &run.project);
    let failed_on = baseline.added_tests.load(&*run.world.store)?;
    let mut functions: BTreeMap<(String, String), Vec<TestResult>> = BTreeMap::new();
    for test in ids::where_now(&history, history.target, fix, &baseline.failing) {
        if let Some(path) = history.path_of(&test).filter(|_| test.kind == TestKind::Test) {
            functions.entry((path, test.name.clone())).or_default().push(test);
        }
    }
    let mut functions: Vec<_> = functions.into_iter().take(SPOILED_TESTS).collect();
    // From the bottom of each file up, so that the lines of those still to come hold.
    functions.sort_by_key(|(_, rows)| std::cmp::Reverse(rows[0].line));
    let (mut spoiled, mut tests) = (Change::clone(&fix.change), Vec::<SpoiledTest>::new());
    // What each would make of its file alone. Two tests may share a check, and spoiling that twice could mend it.
    let mut alone: Vec<Vec<u8>> = Vec::new();
    for ((path, name), rows) in functions {
        let Some(entry) = project.read(spoiled.get(&path), &path)? else { continue };
        let name = as_in_source(with_subtest(name, &rows), &entry, &run.world.redactor);
        let mut since_failing = Change::default();
        let (then, now) = (failed_on.get(&path), fix.change.get(&path));
        since_failing.set(&path, project.read(then, &path)?, project.read(now, &path)?);
        let line = rows[0].line.and_then(|line| moved_by(&since_failing, line));
        let spoil = |entry: &Entry| mendgate_syntax::spoil(&path, &entry.bytes, &name, line);
        let Some(own) = project.read(now, &path)?.as_ref().and_then(spoil) else { continue };
        if let Some((twin, _)) =
            tests.iter_mut().zip(&alone).find(|(it, bytes)| it.path == path && **bytes == own)
        {
            twin.rows.extend(rows);
        } else if let Some(bytes) = spoil(&entry) {
            spoiled.set(&path, project.read(None, &path)?, Some(Entry { bytes: bytes.into(), ..entry }));
            tests.push(SpoiledTest { path, rows });
            alone.push(own);
        }
    }
    Ok(Spoiling { tree: spoiled.into(), tests })
}

/// Where a line of the one file that `change` edits is afterwards, if it is not among those edited. Both count from 1.
fn moved_by(change: &Change, line: u32) -> Option<u32> {
    let at = (line as usize).checked_sub(1)?;
    match change.edits().iter().rfind(|edit| edit.old.start <= at) {
        Some(edit) => Some(text::count(at.checked_sub(edit.old.end)? + edit.new.end + 1)),
        None => Some(line),
    }
}

/// `tree` with no other tests in the files of `tests`, as far as only an edit can leave them out.
pub(super) fn select(run: &Run, tree: &Tree, tests: &[TestResult]) -> Result<Tree, Fault> {
    let (history, mut by_file) = (run.history(), BTreeMap::<String, Vec<&str>>::new());
    for test in tests {
        history.path_of(test).into_iter().for_each(|path| by_file.entry(path).or_default().push(&test.name));
    }
    let mut selected = Change::clone(&tree.change);
    for (path, names) in by_file {
        let Some(entry) = run.project.read(tree.change.get(&path), &path)? else { continue };
        if let Some(bytes) = mendgate_syntax::with_only_tests(&path, &entry.bytes, &names) {
            selected.set(&path, run.project.read(None, &path)?, Some(Entry { bytes: bytes.into(), ..entry }));
        }
    }
    Ok(selected.into())
}

/// The name to spoil so that one of `rows` fails. Where all are subtests, which go by their function's name, that is a
/// subtest's own: an assertion elsewhere in the function would fail none of them.
fn with_subtest(function: String, rows: &[TestResult]) -> String {
    let prefix = format!("::{function}/");
    let subtests: Option<Vec<_>> = rows.iter().map(|row| Some(row.id.split_once(&prefix)?.1)).collect();
    let outermost = subtests.into_iter().flatten().min_by_key(|subtest| subtest.matches('/').count());
    outermost.map_or(function.clone(), |subtest| format!("{function}/{subtest}"))
}

/// A test's name as `file` spells it, if part of it is masked and only one name there fits.
fn as_in_source(name: String, file: &Entry, redactor: &Redactor) -> String {
    if !name.contains(MARK) {
        return name;
    }
    let source = String::from_utf8_lossy(&file.bytes);
    let names = text::words(&source).chain(source.split(['"', '\'', '`']));
    let mut fitting: BTreeSet<&str> = names.filter(|word| redactor.redact(word) == name).collect();
    fitting.pop_first().filter(|_| fitting.is_empty()).map_or(name, str::to_owned)
}

fn is_unparsed_code(path: &str) -> bool {
    const SETTINGS: [&str; 9] = ["json", "toml", "yaml", "yml", "ini", "cfg", "lock", "txt", "mod"];
    let is_settings = path.rsplit_once('.').is_some_and(|(_, extension)| SETTINGS.contains(&extension));
    !understands(path) && !is_settings && matches!(role_of(path), Role::Source | Role::Test)
}
