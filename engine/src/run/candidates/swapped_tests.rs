//! Comparing candidates by running the new tests of each on the source of the others.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use mendgate_diff::decode_utf8;

use super::compare::{Entrant, Seen};
use super::merge::{brings, merged};
use super::test_failure::{Failed, Failure};
use crate::proof::{History, Ledger, Tree};
use crate::run::reader::Reader;
use crate::run::{Flow, Run};
use crate::text::{count, words};
use crate::{Change, Disagreement, Fault, Gate, Purpose, TestKind, TestResult};

/// How often a test that failed on another's source is run again there, and on its own.
const REPEATS: usize = 2;

/// A candidate's passing tests that one gate is to run on the others.
struct Errand {
    gate: Gate,
    tests: Vec<TestResult>,
    /// Whether the candidate's edits can bear on no others, so that these may run alone.
    are_all: bool,
}

/// How a test did on another's source.
#[derive(Clone)]
enum Fate {
    Passes,
    /// By the same assertion every time.
    Fails(TestResult),
    /// With an error, or only at times.
    Stumbles(TestResult),
}

/// By the test's id. One that could not run is absent.
type Fates = BTreeMap<String, Fate>;

impl Run {
    pub(super) fn swap_tests(&mut self, entrants: &mut [Entrant], seen: &mut Seen) -> Flow {
        let shared = self.state.reproduced()?.added_tests.load(&*self.world.store)?;
        let (mut agreed, mut has_new_tests) = (BTreeSet::new(), false);
        for at in 0..entrants.len() {
            let owner = &entrants[at];
            let is_news = entrants.iter().any(|other| other.tests != owner.tests);
            let has_twin = entrants[..at].iter().any(|earlier| earlier.fix == owner.fix);
            if !is_news || has_twin || owner.tests.change.is_empty() || *owner.tests.change == shared {
                continue;
            }
            has_new_tests = true;
            let errands = self.errands(owner);
            let mut fates: BTreeMap<String, Fates> = BTreeMap::new();
            for other in &*entrants {
                if !fates.contains_key(&other.source.digest) {
                    fates.insert(other.source.digest.clone(), self.run_on_other(owner, &errands, other)?);
                }
            }
            let mut telling = Vec::new();
            for test in errands.iter().flat_map(|errand| &errand.tests) {
                let fate_of =
                    |other: &Entrant| Some((other.number, fates[&other.source.digest].get(&test.id)?));
                let all: Vec<(u32, &Fate)> = entrants.iter().filter_map(fate_of).collect();
                let difference = |fates: &mut dyn Iterator<Item = &(u32, &Fate)>| Disagreement {
                    is_test: true,
                    path: self.history().path_of(test),
                    ..Disagreement::new(
                        test.id.clone(),
                        fates.map(|(number, fate)| (*number, fate.in_words())),
                    )
                };
                if all.iter().any(|(_, fate)| matches!(fate, Fate::Fails(_))) {
                    let mut steady = all.iter().filter(|(_, fate)| !matches!(fate, Fate::Stumbles(_)));
                    telling.extend(seen.keep_if_new(difference(&mut steady)).then_some(test));
                } else if all.iter().any(|(_, fate)| matches!(fate, Fate::Stumbles(_))) {
                    seen.doubts.push(difference(&mut all.iter()));
                } else if all.len() == entrants.len() && self.is_new(test) && !self.is_vacuous(test, owner) {
                    agreed.insert(test.id.clone());
                }
            }
            if !telling.is_empty() {
                let (tests, asked) =
                    (owner.tests.clone(), errands.iter().map(|it| it.tests.len()).sum::<usize>());
                for other in entrants.iter_mut() {
                    let passes =
                        fates[&other.source.digest].values().filter(|fate| matches!(fate, Fate::Passes));
                    if passes.count() == asked {
                        other.tested = with_tests(other, &tests, &telling, &shared).or(other.tested.take());
                    }
                }
            }
        }
        seen.agreed = count(agreed.len());
        let why = match has_new_tests {
            true => "no new test that needs a fix was seen to pass on all of them",
            false => "none has a test that the others lack",
        };
        seen.why_none = agreed.is_empty().then(|| why.to_owned());
        Ok(())
    }

    /// Whether it passes with no fix at all, and so says nothing for any.
    fn is_vacuous(&self, test: &TestResult, owner: &Entrant) -> bool {
        let attempts = self.state.attempts_of(owner.number).iter();
        let mut proofs = attempts.filter_map(|attempt| attempt.judgement.as_ref()?.proof.as_ref());
        proofs.any(|proof| proof.vacuous_tests.contains(&test.id))
    }

    fn is_new(&self, test: &TestResult) -> bool {
        self.gates.iter().all(|gate| !Ledger::new(&self.state, gate).knows(&test.id))
    }

    /// Each test that passed in the proof of `owner` and that its edits to tests may bear on, under one gate.
    fn errands(&self, owner: &Entrant) -> Vec<Errand> {
        let history = History { runs_from: 0, ..self.history() };
        let passing = |gate: &Gate| {
            let latest = history.samples(gate, &owner.fix).whole().rfind(|it| it.purpose != Purpose::Compare);
            let tests = latest.into_iter().flat_map(|record| &record.run.tests);
            tests.filter(|test| test.passed() && test.kind == TestKind::Test)
        };
        let files: HashSet<String> =
            history.gates.iter().flat_map(passing).filter_map(|test| history.path_of(test)).collect();
        // A helper, data or a setting may be any test's.
        let are_all = owner.tests.change.files().all(|(path, _)| files.contains(path));
        let mut taken = HashSet::new();
        let errands = history.gates.iter().map(|gate| {
            let tests =
                passing(gate).filter(|test| !are_all || history.edit_of(&owner.tests.change, test).is_some());
            let tests = tests.filter(|test| taken.insert(&test.id)).cloned().collect();
            Errand { gate: gate.clone(), tests, are_all }
        });
        errands.filter(|errand| !errand.tests.is_empty()).collect()
    }

    fn run_on_other(&mut self, owner: &Entrant, errands: &[Errand], other: &Entrant) -> Flow<Fates> {
        let Some(tree) = merged(&other.source.change, &owner.tests.change).map(Tree::from) else {
            return Ok(Fates::new());
        };
        let mut fates = Fates::new();
        // These two have been run in their proofs.
        if other.source == owner.source || tree == other.fix {
            let tests = errands.iter().flat_map(|errand| &errand.tests);
            return Ok(tests.map(|test| (test.id.clone(), Fate::Passes)).collect());
        }
        let own_names = self.names_only_in(&owner.source.change, &other.source.change)?;
        for Errand { gate, tests, are_all } in errands {
            let experiment = self.history().probe(gate, &tree, Purpose::Compare);
            let id = self.execute(experiment.only(if *are_all { tests } else { &[] }))?;
            let (asked, output) = (
                HashSet::<_>::from_iter(tests.iter().map(|test| &test.id)),
                self.state.output(id, &*self.world.store)?,
            );
            let mut asserted = Vec::new();
            for test in self.state.runs[id].run.tests.iter().filter(|test| asked.contains(&test.id)) {
                if test.passed() {
                    fates.insert(test.id.clone(), Fate::Passes);
                } else if test.failed() {
                    let line = &self.failing_line(test, &tree)?;
                    match (Failed { test, line, output: &output, own_names: &own_names }).kind() {
                        Failure::Assertion => asserted.push(test.clone()),
                        Failure::Crash => drop(fates.insert(test.id.clone(), Fate::Stumbles(test.clone()))),
                        Failure::Unfit => {}
                    }
                }
            }
            fates.extend(self.repeat_on_both(gate, asserted, &tree, &owner.fix)?);
        }
        Ok(fates)
    }

    /// Tells which of `failed` fail every time `away`, and pass every time at `home`.
    fn repeat_on_both(
        &mut self,
        gate: &Gate,
        failed: Vec<TestResult>,
        away: &Tree,
        home: &Tree,
    ) -> Flow<Fates> {
        if failed.is_empty() {
            return Ok(Fates::new());
        }
        let repeats = |tree| vec![self.history().probe(gate, tree, Purpose::Compare).only(&failed); REPEATS];
        let (batch, first) = ([repeats(away), repeats(home)].concat(), self.state.runs.len());
        self.execute_batch(batch)?;
        let fate = |test: TestResult| {
            let is_steady = self.state.runs[first..].iter().all(|record| {
                let again = record.run.tests.iter().find(|again| again.id == test.id);
                again.is_some_and(
                    |again| if record.tree == home.digest { again.passed() } else { again.failed() },
                )
            });
            (test.id.clone(), if is_steady { Fate::Fails(test) } else { Fate::Stumbles(test) })
        };
        Ok(failed.into_iter().map(fate).collect())
    }

    fn failing_line(&self, test: &TestResult, tree: &Tree) -> Result<String, Fault> {
        let Some((path, line)) = self.history().path_of(test).zip(test.line) else {
            return Ok(String::new());
        };
        let file = self.project.read(tree.change.get(&path), &path)?;
        let text = file.as_ref().map(|file| decode_utf8(&file.bytes)).unwrap_or_default();
        Ok(text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default().to_owned())
    }

    /// The names that `source` defines anew, and that neither the baseline's version of its files nor `other` has.
    fn names_only_in(&self, source: &Change, other: &Change) -> Result<HashSet<String>, Fault> {
        let symbols = Reader::new(self)?.describe(source).into_iter().flat_map(|file| file.symbols);
        let added = symbols.filter(|symbol| symbol.before.is_none());
        let mut names: HashSet<String> =
            added.filter_map(|symbol| words(&symbol.name).last().map(str::to_owned)).collect();
        let before = source.files().filter_map(|(_, file)| file.before.as_ref());
        for entry in before.chain(other.files().filter_map(|(_, file)| file.after.as_ref())) {
            for word in words(&decode_utf8(&entry.bytes)) {
                names.remove(word);
            }
        }
        Ok(names)
    }
}

impl Fate {
    fn in_words(&self) -> String {
        match self {
            Self::Passes => "passes".to_owned(),
            Self::Fails(test) | Self::Stumbles(test) => {
                let said = test.message.lines().take(4).flat_map(str::split_whitespace);
                format!("fails: {}", Vec::from_iter(said).join(" ").replace('`', "'"))
            }
        }
    }
}

/// The fix of `entrant` with `tests`, the test side of a candidate, all of which pass on it. Both hold `shared`.
fn with_tests(entrant: &Entrant, tests: &Tree, telling: &[&TestResult], shared: &Change) -> Option<Tree> {
    let so_far = entrant.tested.as_ref().unwrap_or(&entrant.fix);
    if entrant.tests == *tests {
        return Some(so_far.clone());
    }
    let [ours, theirs] = [so_far, tests].map(|tree| shared.reversed().then(&tree.change));
    let takes_a_name = ours.files().any(|(path, file)| {
        theirs.get(path).is_some() && telling.iter().any(|test| brings(file, &test.name))
    });
    Some(shared.then(&merged(&ours, &theirs).filter(|_| !takes_a_name)?).into())
}
