//! The inputs to try: the tests' own, and others a few steps from them.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use mendgate_syntax::{Hole, ProbedFile, Question, Value};

use super::domain::{Domain, Fit, keeps_relations};
use super::notes::Notes;
use super::steps::{Hints, step};

const SEED: u64 = 1;
const MOST_OWN: usize = 2_000;
const MOST_NEAR: usize = 3_000;
const MOST_NEAR_ONE: usize = 500;
/// How many of the tests' own inputs are varied, of those whose answer the fix changes and of the others.
const MOST_VARIED: usize = 300;
const MOST_STEPS: usize = 4;
/// A larger input is not varied.
const MOST_SIZE: usize = 1_000;

/// A test file that is probed.
pub(crate) struct TestFile {
    pub path: String,
    pub probed: ProbedFile,
    /// The number of its first site among those of all files.
    pub first_site: usize,
}

/// One question, and where it came from.
pub(crate) struct Input {
    pub file: usize,
    pub site: usize,
    pub question: Question,
    pub values: Vec<Value>,
    /// The number of the test's own input that it was made from, which may be itself.
    pub origin: usize,
    pub fit: Fit,
}

impl Input {
    pub fn size(&self) -> usize {
        let written = if self.values.is_empty() { self.question.observed.len() } else { 0 };
        written + 4 * self.question.steps.len() + self.values.iter().map(Value::size).sum::<usize>()
    }
}

/// Each input has its place here as its number.
pub(crate) struct Inputs<'a> {
    pub files: &'a [TestFile],
    pub all: Vec<Input>,
    /// How many of them, from the first, are the tests' own.
    pub own: usize,
    domains: BTreeMap<&'a str, Domain<'a>>,
    /// The inputs of all the sites that have the same roles.
    rows: BTreeMap<Vec<&'a str>, Vec<&'a [Value]>>,
    hints: Hints,
    seen: HashSet<Question>,
    rng: Rng,
}

impl<'a> Inputs<'a> {
    /// The inputs that the tests were seen to use. The sites take turns, so that a long table leaves room for the rest.
    pub fn of_tests(files: &'a [TestFile], recorded: &'a Notes) -> Self {
        let mut found = Vec::from_iter(rows_seen(files, recorded));
        found.sort_by_key(|(nth, ..)| *nth);

        let mut by_role: BTreeMap<&str, (bool, Vec<&Value>)> = BTreeMap::new();
        let mut rows: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (.., file, site, row) in &found {
            let holes = &files[*file].probed.sites[*site].holes;
            for (hole, value) in holes.iter().zip(*row) {
                let Some(role) = &hole.role else { continue };
                by_role.entry(role).or_insert((hole.is_spread(), Vec::new())).1.push(value);
            }
            rows.entry(roles(holes)).or_default().push(row.as_slice());
        }
        let domains =
            by_role.into_iter().map(|(role, (is_row, values))| (role, Domain::new(values, is_row))).collect();
        let mut inputs = Self {
            files,
            all: Vec::new(),
            own: 0,
            domains,
            rows,
            hints: Hints::default(),
            seen: HashSet::new(),
            rng: Rng::with_seed(SEED),
        };
        for (.., file, site, row) in found {
            if inputs.all.len() < MOST_OWN {
                inputs.add(file, site, row.clone(), inputs.all.len(), Fit::Inside);
            }
        }
        inputs.own = inputs.all.len();
        inputs
    }

    /// Whether the tests were seen to use any.
    pub fn are_any(files: &[TestFile], recorded: &Notes) -> bool {
        rows_seen(files, recorded).next().is_some()
    }

    /// Adds the calls that a repairer proposed, as far as a test makes such a call.
    pub fn add_proposed(&mut self, calls: &[String]) {
        for call in calls {
            let found =
                self.files.iter().enumerate().find_map(|(at, file)| Some((at, file.probed.proposed(call)?)));
            let Some((file, (site, question))) = found else { continue };
            let origin = self.all[..self.own].iter().position(|own| (own.file, own.site) == (file, site));
            if let Some(origin) = origin.filter(|_| self.seen.insert(question.clone())) {
                self.all.push(Input { file, site, question, values: Vec::new(), origin, fit: Fit::Inside });
            }
        }
    }

    /// Has steps lead to `constants` too, however far they are from the tests' values.
    pub fn aim_at(&mut self, constants: &[Value]) {
        constants.iter().for_each(|constant| self.hints.add(constant));
    }

    /// The tests' own inputs, and then the smallest first: a probe gives up once several do not end.
    pub fn in_order_of_asking(&self) -> Vec<usize> {
        let mut numbers = Vec::from_iter(0..self.all.len());
        numbers[self.own..].sort_by_cached_key(|number| self.all[*number].size());
        numbers
    }

    /// Whether the tests have too many inputs for each to get its fill of others.
    pub fn must_choose(&self) -> bool {
        self.own * MOST_NEAR_ONE > MOST_NEAR
    }

    /// Adds inputs near the tests' own. Half or more go to `mended`, those whose answer the fix changes.
    pub fn add_near(&mut self, mended: &[usize]) {
        let others = Vec::from_iter((0..self.own).filter(|own| !mended.contains(own)));
        let until = self.all.len() + MOST_NEAR;
        for (group, until) in [(others.as_slice(), until - MOST_NEAR / 2), (mended, until)] {
            let group = &group[..group.len().min(MOST_VARIED)];
            for (done, own) in group.iter().enumerate() {
                let share = until.saturating_sub(self.all.len()) / (group.len() - done);
                self.add_around(*own, share.min(MOST_NEAR_ONE), MOST_SIZE);
            }
        }
    }

    /// Adds inputs that are like input `number`, and smaller.
    pub fn add_smaller(&mut self, number: usize) {
        const MOST: usize = 100;
        self.add_around(number, MOST, self.all[number].values.iter().map(Value::size).sum());
    }

    /// Adds up to `wanted` inputs whose size is below `limit`.
    fn add_around(&mut self, number: usize, wanted: usize, limit: usize) {
        const TRIES: usize = 6;
        let Input { file, site, origin, ref values, .. } = self.all[number];
        let (start, holes) = (values.clone(), &self.files[file].probed.sites[site].holes);
        let domain_at = |at: usize| self.domains.get(holes[at].role.as_deref()?).cloned();
        let varied: Vec<(usize, Domain)> = (0..start.len())
            .filter(|at| start[*at].is_literal())
            .filter_map(|at| Some((at, domain_at(at)?)))
            .collect();
        let size = |values: &[Value]| values.iter().map(Value::size).sum::<usize>();
        if varied.is_empty() || size(&start) > MOST_SIZE {
            return;
        }
        let rows = self.rows.get(&roles(holes)).cloned().unwrap_or_default();
        let (until, mut hints) = (self.all.len() + wanted, self.hints.clone());
        start.iter().for_each(|value| hints.add(value));
        for attempt in 0..wanted * TRIES {
            let mut values = start.clone();
            // The nearest come first.
            for _ in 0..self.rng.usize(1..=MOST_STEPS.min(1 + 2 * attempt / wanted)) {
                let (at, domain) = &varied[self.rng.usize(..varied.len())];
                values[*at] = step(&values[*at], domain, &hints, &mut self.rng);
            }
            let changed = varied.iter().filter(|(at, _)| values[*at] != start[*at]);
            let fit = changed
                .map(|(at, domain)| domain.fit(&values[*at]))
                .max()
                .map(|fit| fit.max(self.all[number].fit));
            if let Some(fit) = fit
                .filter(|fit| *fit < Fit::Outside && size(&values) < limit && keeps_relations(&values, &rows))
            {
                self.add(file, site, values, origin, fit);
            }
            if self.all.len() == until {
                return;
            }
        }
    }

    fn add(&mut self, file: usize, site: usize, values: Vec<Value>, origin: usize, fit: Fit) {
        let question = self.files[file].probed.question(site, &values);
        if self.seen.insert(question.clone()) {
            self.all.push(Input { file, site, question, values, origin, fit });
        }
    }
}

/// Each row that fits its site: its place among the site's rows, the file, the site and the values.
fn rows_seen<'a>(
    files: &'a [TestFile],
    recorded: &'a Notes,
) -> impl Iterator<Item = (usize, usize, usize, &'a Vec<Value>)> {
    files.iter().enumerate().flat_map(move |(file, of_file)| {
        of_file.probed.sites.iter().enumerate().flat_map(move |(at, site)| {
            let rows = recorded.rows.get(&(of_file.first_site + at)).into_iter().flatten();
            let whole = rows.filter(|row| row.len() == site.holes.len());
            whole.enumerate().map(move |(nth, row)| (nth, file, at, row))
        })
    })
}

fn roles(holes: &[Hole]) -> Vec<&str> {
    holes.iter().map(|hole| hole.role.as_deref().unwrap_or("")).collect()
}
