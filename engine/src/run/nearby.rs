//! Asking trees about inputs near those of the tests, by running copies of the test files with probes in them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use mendgate_syntax::{ProbedFile, Role, Value, constants_in_change, role_of};

use super::reader::Reader;
use super::{Flow, Run};
use crate::nearby::{Answer, Asked, Inputs, Notes, Survey, Tally, TestFile, reach};
use crate::proof::{Reach, Tree};
use crate::text::clip;
use crate::{Change, Entry, Fault, Gate, Purpose, TestKind, TestResult, Trigger};

const MOST_FILES: usize = 30;
/// How many differences are asked about again, and how many of those are made smaller.
const MOST_CONFIRMED: usize = 40;
const MOST_SHRUNK: usize = 3;
/// How many inputs that a fix singles out are named, and how much of each is shown.
const MOST_SINGLED_OUT: usize = 3;
const MOST_SHOWN_BYTES: usize = 300;
/// Twice what the probes of one process allow themselves.
const PROBE_TIME: Duration = Duration::from_secs(40);

/// The tests that are probed, and the gate that runs them.
struct Probed {
    files: Vec<TestFile>,
    gate: Gate,
    /// Empty if the gate has to run whole.
    only: Vec<TestResult>,
}

/// What the probes saw of the tests' own inputs.
struct Recorded {
    probed: Probed,
    /// Each tree, with the tests of the first.
    with_tests: Vec<Change>,
    tests: Change,
    notes: Notes,
}

impl Run {
    /// Every tree gets the tests of the first. `proposed` are calls that a repairer suggested.
    pub(super) fn ask_nearby(&mut self, trees: &[&Tree], proposed: &[String]) -> Flow<Survey> {
        let Recorded { probed, with_tests, tests, notes } = match self.record_inputs(trees)? {
            Ok(recorded) => recorded,
            Err(why) => return Ok(Survey::none(why)),
        };
        let mut inputs = Inputs::of_tests(&probed.files, &notes);
        let failing = self.project.on_top_of(Change::default(), &only_tests(&tests))?;
        let (before_and_after, mut own) = ([with_tests[0].clone(), failing], Tally::new(2));
        self.ask_each(&probed, &before_and_after, &inputs, &Vec::from_iter(0..inputs.own), &mut own)?;
        let mended = own.unlike();
        inputs.add_proposed(proposed);
        trees.iter().for_each(|tree| inputs.aim_at(&constants_in_source(&tree.change)));
        inputs.add_near(&mended);

        let mut tally = Tally::new(trees.len());
        let mut ask = |tally: &mut Tally, inputs: &Inputs<'_>, numbers: &[usize]| {
            self.ask_each(&probed, &with_tests, inputs, numbers, tally)
        };
        ask(&mut tally, &inputs, &inputs.in_order_of_asking())?;
        // A difference has to show in other processes, and after other questions.
        let mut confirmed = to_confirm(&tally, &inputs);
        if !confirmed.is_empty() {
            let known = inputs.all.len();
            confirmed.iter().take(MOST_SHRUNK).for_each(|number| inputs.add_smaller(*number));
            ask(
                &mut tally,
                &inputs,
                &Vec::from_iter((known..inputs.all.len()).chain(confirmed.into_iter().rev())),
            )?;
            confirmed = to_confirm(&tally, &inputs);
        }
        if !confirmed.is_empty() {
            ask(&mut tally, &inputs, &confirmed)?;
        }
        Ok(tally.survey(&inputs, &mended, &confirmed, &self.world.redactor))
    }

    /// How far from the mended tests' own inputs `fix` changes the answers. It takes three narrowed runs, or five.
    pub(super) fn reach_of(&mut self, fix: &Tree, reader: &Reader) -> Flow<Reach> {
        let constants = reader.constants(&fix.change);
        let Some((path, line)) = constants.place() else { return Ok(Reach::NotInDoubt) };
        let failing_tree = Tree::from(self.state.reproduced()?.added_tests.load(&*self.world.store)?);
        let Recorded { probed, with_tests, notes, .. } = match self.record_inputs(&[fix, &failing_tree])? {
            Ok(recorded) => recorded,
            Err(why) => return Ok(Reach::Unknown(why)),
        };
        let mut inputs = Inputs::of_tests(&probed.files, &notes);
        let mut ask = |inputs: &Inputs<'_>, numbers: &[usize]| -> Flow<Tally> {
            let mut tally = Tally::new(with_tests.len());
            self.ask_each(&probed, &with_tests, inputs, numbers, &mut tally)?;
            Ok(tally)
        };
        let own = Vec::from_iter(0..inputs.own);
        let mended = if inputs.must_choose() { ask(&inputs, &own)?.unlike() } else { own };
        inputs.add_near(&mended);
        let is_near_mended = |number: &usize| mended.contains(&inputs.all[*number].origin);
        let tally = ask(&inputs, &Vec::from_iter((0..inputs.all.len()).filter(is_near_mended)))?;
        let found = reach::changes(&inputs, &tally, &constants);
        if found.tried == 0 {
            return Ok(Reach::Unknown("no mended test has an input that could be varied".to_owned()));
        }
        let trigger = |(number, how): &(usize, String)| {
            let own = inputs.all[*number].question.to_string();
            let shown = |text: &str| clip(&self.world.redactor.redact(text), MOST_SHOWN_BYTES);
            let reason =
                format!("changes the answer to `{}`, a failing test's input, {}", shown(&own), shown(how));
            Trigger::new(Trigger::GAMING, reason).at(Some(path.to_owned()), Some(line))
        };
        let singled_out = found.singled_out.iter().take(MOST_SINGLED_OUT).map(trigger).collect();
        Ok(Reach::Tried { inputs: found.tried, changed: found.changed, singled_out })
    }

    /// Runs the tests of the first tree to learn their inputs; or else says why no input can be tried.
    fn record_inputs(&mut self, trees: &[&Tree]) -> Flow<Result<Recorded, String>> {
        let Some(first) = trees.first() else { return Ok(Err("there is nothing to compare".to_owned())) };
        let reader = Reader::new(self)?;
        let tests = reader.split(&first.change).tests;
        let probed = self.tests_to_probe(first, &tests)?;
        if probed.files.is_empty() {
            return Ok(Err(
                "the tests have no assertion that can be probed: one of equality, truth or an error, on a call in Python, JavaScript or TypeScript".to_owned()
            ));
        }
        if self.state.gates_reach_outside() {
            return Ok(Err(
                "the gates have grants that reach outside, where a made-up input could do harm".to_owned()
            ));
        }
        if let Some(reason) = self.world.gates.why_no_probes() {
            return Ok(Err(reason));
        }
        let mut with_tests = vec![Change::clone(&first.change)];
        for tree in &trees[1..] {
            with_tests.push(self.project.on_top_of(reader.split(&tree.change).source, &only_tests(&tests))?);
        }

        let recording = probed.files.iter().map(|file| file.probed.recording(file.first_site)).collect();
        let notes = self.run_probes(&probed, &with_tests[0], recording, 0)?;
        if !Inputs::are_any(&probed.files, &notes) {
            return Ok(Err(format!(
                "`{}` reached no probe in a copy of the tests",
                self.world.redactor.redact(&probed.gate.run.to_string())
            )));
        }
        Ok(Ok(Recorded { probed, with_tests, tests, notes }))
    }

    /// `tree` with a new test that expects answer `of` to `asked`; `None` if none can be written.
    pub(super) fn with_regression_test(
        &self,
        tree: &Tree,
        asked: &Asked,
        of: usize,
    ) -> Result<Option<Tree>, Fault> {
        let Some(entry) = self.project.read(tree.change.get(&asked.path), &asked.path)? else {
            return Ok(None);
        };
        let write = || {
            let (question, values) = asked.for_test.as_ref()?;
            let answer = match asked.answers.get(of)? {
                Answer::Value(_) => Ok(values.get(of)?.as_ref()?),
                Answer::Raised(error) => Err(error.as_str()),
                Answer::Endless => return None,
            };
            ProbedFile::new(&asked.path, &entry.bytes)?.with_test(asked.line, question, answer)
        };
        write().map(|bytes| self.with_files(&tree.change, [(asked.path.as_str(), bytes)])).transpose()
    }

    /// The files of the tests that had failed and of those in `tests`; all test files if the runner names none.
    fn tests_to_probe(&self, tree: &Tree, tests: &Change) -> Result<Probed, Fault> {
        let (history, failing) = (self.history(), &self.state.reproduced()?.failing);
        let mut paths: BTreeSet<String> = failing.iter().filter_map(|test| history.path_of(test)).collect();
        paths.extend(tests.files().map(|(path, _)| path.to_owned()));
        let results_of = |gate| {
            let run = history.samples(gate, tree).whole().next_back();
            let run = run.or_else(|| history.samples(gate, &Tree::baseline()).whole().next_back());
            run.into_iter().flat_map(|record| &record.run.tests).filter(|test| test.kind == TestKind::Test)
        };
        let in_paths = |gate| {
            let is_in = |test: &&TestResult| history.path_of(test).is_some_and(|path| paths.contains(&path));
            results_of(gate).filter(is_in).cloned().collect::<Vec<_>>()
        };
        // A suite that runs more of those files than the target does shows more of the domain.
        let gate = history
            .gates
            .iter()
            .max_by_key(|gate| (in_paths(gate).len(), gate.is_target()))
            .unwrap_or(history.target);
        let only = in_paths(gate);
        let mut paths = Vec::from_iter(paths);
        if only.is_empty() {
            // The runner does not say where its tests are.
            paths.extend(self.project.files()?.iter().filter(|path| role_of(path) == Role::Test).cloned());
        }

        let (mut files, mut first_site) = (Vec::<TestFile>::new(), 0);
        for path in paths.into_iter().filter(|path| ProbedFile::can_probe(path)) {
            if files.len() == MOST_FILES || files.iter().any(|file| file.path == path) {
                continue;
            }
            let entry = self.project.read(tree.change.get(&path), &path)?;
            let probed = entry.and_then(|entry| ProbedFile::new(&path, &entry.bytes));
            let Some(probed) = probed.filter(|probed| !probed.sites.is_empty()) else { continue };
            let sites = probed.sites.len();
            files.push(TestFile { path, probed, first_site });
            first_site += sites;
        }
        Ok(Probed { files, gate: gate.clone(), only })
    }

    /// Adds to `tally` what each of `changes` answers to these inputs. With none, nothing runs.
    fn ask_each(
        &mut self,
        probed: &Probed,
        changes: &[Change],
        inputs: &Inputs<'_>,
        numbers: &[usize],
        tally: &mut Tally,
    ) -> Flow {
        let copies = asking(inputs, numbers);
        // One seed for all, so that chance sets no tree apart; a new one each round, to show what rests on it.
        let seed = tally.begin_round();
        for (at, change) in changes.iter().enumerate().filter(|_| !numbers.is_empty()) {
            tally.add(at, self.run_probes(probed, change, copies.clone(), seed)?);
        }
        Ok(())
    }

    /// Runs the tests on `change` with `copies` in place of their files.
    fn run_probes(
        &mut self,
        probed: &Probed,
        change: &Change,
        copies: Vec<Vec<u8>>,
        seed: u32,
    ) -> Flow<Notes> {
        let tree = self.with_files(change, probed.files.iter().map(|file| file.path.as_str()).zip(copies))?;
        let history = self.history();
        let mut experiment = history.probe(&probed.gate, &tree, Purpose::Compare).only(&probed.only);
        experiment.timeout += PROBE_TIME;
        self.announce(&experiment)?;
        let call = self.call(&experiment, 0, 1).with_probes(seed);
        let mut run = call.make(&*self.world.gates, &self.world.cancel)?;
        // Probes upset the tests around them, so those results say nothing of the tree.
        run.tests.clear();
        let notes = Notes::read(&std::mem::take(&mut run.notes), &self.world.redactor);
        self.record_run(&call, run)?;
        Ok(notes)
    }

    fn with_files<'a>(
        &self,
        change: &Change,
        files: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    ) -> Result<Tree, Fault> {
        let mut change = change.clone();
        for (path, bytes) in files {
            let now = self.project.read(change.get(path), path)?.unwrap_or_else(|| Entry::file(""));
            change.set(path, self.project.read(None, path)?, Some(Entry { bytes: bytes.into(), ..now }));
        }
        Ok(change.into())
    }
}

/// The test side, without product files that have tests in them: each tree has to keep its own of those.
fn only_tests(tests: &Change) -> Change {
    let mut kept = Change::default();
    for (path, file) in tests.files().filter(|(path, _)| role_of(path) != Role::Source) {
        kept.set(path, file.before.clone(), file.after.clone());
    }
    kept
}

fn constants_in_source(change: &Change) -> Vec<Value> {
    let bytes = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.bytes.clone()).unwrap_or_default();
    let sources = change.files().filter(|(path, _)| role_of(path) == Role::Source);
    sources
        .flat_map(|(path, file)| constants_in_change(path, &bytes(&file.before), &bytes(&file.after)))
        .collect()
}

/// A copy of each file that asks these inputs, in this order.
fn asking(inputs: &Inputs<'_>, numbers: &[usize]) -> Vec<Vec<u8>> {
    let mut by_file: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (number, input) in numbers.iter().map(|number| (*number, &inputs.all[*number])) {
        by_file.entry(input.file).or_default().push((number, input.site, &input.question));
    }
    let copy =
        |(file, at): (&TestFile, usize)| file.probed.asking(by_file.get(&at).map_or(&[], Vec::as_slice));
    inputs.files.iter().zip(0..).map(copy).collect()
}

fn to_confirm(tally: &Tally, inputs: &Inputs<'_>) -> Vec<usize> {
    tally.differing(inputs).into_iter().take(MOST_CONFIRMED).collect()
}
