//! A changed file as the rules see it: product code only, without comments or changes of layout.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use mendgate_policy::{ChangedFile, Fact, Hunk};

use crate::source::Source;
use crate::text::{clip, identifiers, indent, is_comment, keyword, split_strings};
use crate::words::{Terms, among};

const MAX_ROW_BYTES: usize = 2000;

pub struct File<'a> {
    pub facts: &'a ChangedFile,
    pub path: Path,
    pub before: &'a Source,
    pub after: &'a Source,
    pub edits: Vec<Edit<'a>>,
}

/// A path in lower case, taken apart.
pub struct Path {
    pub folder: String,
    pub name: String,
    pub extension: String,
    /// Of the whole path.
    pub terms: Terms,
}

pub struct Edit<'a> {
    pub scope: &'a str,
    pub removed: Vec<Row<'a>>,
    pub added: Vec<Row<'a>>,
    holders: OnceCell<Terms>,
}

/// A changed line that holds code.
pub struct Row<'a> {
    pub source: &'a Source,
    pub number: u32,
    pub indent: usize,
    pub code: &'a str,
    /// The code with its strings emptied.
    pub bare: String,
    pub strings: Vec<&'a str>,
    /// Of `bare`: a word in a message is no evidence of what code does.
    pub names: Terms,
    /// Of `strings`.
    pub prose: Terms,
}

/// How much more can be judged within the default fuel, in bytes of changed code.
pub struct Room(u64);

impl Room {
    pub const FULL: Self = Self(2 << 20);

    /// Spends `cost`, or nothing if it is too much.
    fn take(&mut self, cost: u64) -> Option<()> {
        self.0 = self.0.checked_sub(cost)?;
        Some(())
    }
}

/// A row or an edit costs as much as this many bytes of code, and a byte of context a fraction of one.
const ROW_COST: u64 = 32;
const EDIT_COST: u64 = 64;
const CONTEXT_BYTES_PER_COST: u64 = 12;

/// What judging the lines in a file's facts costs.
pub fn cost(facts: &ChangedFile) -> u64 {
    let of_hunk = |hunk: &Hunk| {
        let lines = hunk.removed.iter().chain(&hunk.added);
        EDIT_COST + lines.map(|line| line.code.len() as u64 + ROW_COST).sum::<u64>()
    };
    facts.hunks.iter().filter(|hunk| !hunk.in_test).map(of_hunk).sum()
}

impl<'a> File<'a> {
    /// Also says whether all that could matter in it fitted in `room`. If not, its path and its symbols
    /// are still judged.
    pub fn new(facts: &'a ChangedFile, [before, after]: &'a [Source; 2], room: &mut Room) -> (Self, bool) {
        let mut file = Self { facts, path: Path::new(&facts.path), before, after, edits: Vec::new() };
        let is_run = file.is_code() || file.path.extension == "sql" || file.is_script();
        // Data and minified bundles are often huge, and are not worth reading to the end.
        let is_run = is_run && file.is_product() && !file.path.name.contains(".min.");
        let matters = is_run || file.is_product() && file.is_config();
        let context = if matters { (before.size() + after.size()) / CONTEXT_BYTES_PER_COST } else { 0 };
        let fits = room.take(cost(facts) + context).is_some();
        let most = if fits { usize::MAX } else { 1 };
        let edit = |hunk: &'a Hunk| {
            let [removed, added] = [(before, &hunk.removed), (after, &hunk.added)].map(|(source, lines)| {
                let rows =
                    lines.iter().filter_map(|line| Row::new(source, line.number, &line.text, &line.code));
                rows.take(most).collect()
            });
            Edit::new(&hunk.scope, removed, added)
        };
        file.edits = facts.hunks.iter().filter(|hunk| !hunk.in_test).filter_map(edit).take(most).collect();
        if !fits {
            [before, after].into_iter().for_each(Source::withhold);
        }
        let is_cut = is_run && Fact::find(&facts.extra, "truncated").is_some();
        let is_whole = !matters || fits && (!is_cut || file.recover(room).is_some());
        (file, is_whole)
    }

    /// Adds the changed lines that the host left out of the facts, so that padding hides nothing.
    fn recover(&mut self, room: &mut Room) -> Option<()> {
        room.take((self.before.size() + self.after.size()) / 2)?;
        let hunks = || self.facts.hunks.iter();
        let last_removed = hunks().flat_map(|hunk| &hunk.removed).map(|line| line.number).max();
        let last_added = hunks().flat_map(|hunk| &hunk.added).map(|line| line.number).max();
        let mut only_in = |source: &'a Source, other: &'a Source, last_told: Option<u32>| {
            let common: BTreeSet<&str> = other.text().lines().collect();
            let mut rows = Vec::new();
            for (line, number) in source.text().lines().zip(1..) {
                let told = if Some(number) <= last_told { clip(line, MAX_ROW_BYTES).len() } else { 0 };
                let mut rest = line
                    .get(told..)
                    .filter(|_| !is_comment(line) && !common.contains(line))
                    .unwrap_or_default();
                while !rest.is_empty() {
                    let (part, tail) = rest.split_at(clip(rest, MAX_ROW_BYTES).len());
                    room.take(part.len() as u64 + ROW_COST)?;
                    rows.extend(Row::new(source, number, part, part));
                    rest = tail;
                }
            }
            Some(rows)
        };
        let removed = only_in(self.before, self.after, last_removed)?;
        let added = only_in(self.after, self.before, last_added)?;
        self.edits.extend(Edit::new("", removed, added));
        Some(())
    }

    pub fn is_script(&self) -> bool {
        let has_shebang = || {
            mendgate_policy::read(&format!("after:{}", self.facts.path), 0, 5)
                .windows(2)
                .any(|pair| pair == b"#!")
        };
        among!(&self.path.extension, "sh bash zsh mk")
            || among!(&self.path.name, "makefile gnumakefile justfile procfile")
            || self.path.name.contains("dockerfile")
            || self.path.extension.is_empty() && has_shebang()
    }

    /// Whether it is neither a test, a test's data nor documentation.
    pub fn is_product(&self) -> bool {
        matches!(self.facts.role.as_str(), "source" | "runner-config")
    }

    pub fn is_code(&self) -> bool {
        among!(
            &self.path.extension,
            "py pyi js jsx mjs cjs ts tsx mts cts vue svelte rs go java kt scala cs swift dart rb php ex exs c h \
             cc cpp hpp lua pl"
        )
    }

    pub fn is_config(&self) -> bool {
        self.path.name.starts_with(".env")
            || among!(
                &self.path.extension,
                "toml yaml yml json json5 jsonc ini cfg conf env properties xml hcl"
            )
    }

    pub fn removed(&self) -> impl Iterator<Item = &Row<'a>> {
        self.edits.iter().flat_map(|edit| &edit.removed)
    }

    pub fn added(&self) -> impl Iterator<Item = &Row<'a>> {
        self.edits.iter().flat_map(|edit| &edit.added)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.edits.iter().flat_map(Edit::rows)
    }

    /// A changed row of a top-level constant, where `decides` accepts a line of the file that uses it.
    pub fn constant_used_by(&self, decides: impl Fn(u32, &str) -> bool) -> Option<&Row<'a>> {
        const MAX_BYTES: u64 = 256 << 10;
        let is_constant = |name: &&str| {
            name.len() > 2
                && name.bytes().all(|byte| !byte.is_ascii_lowercase())
                && !name.starts_with(char::is_numeric)
        };
        let constants = self.edits.iter().filter_map(|edit| {
            let row = edit.rows().next()?;
            let top = row.source.headers(row.number).last().map(|(_, line)| line);
            let (left, _) = top.or(edit.removed.first().map(|row| row.code))?.split_once('=')?;
            Some((identifiers(left).find(is_constant).filter(|_| !left.contains('('))?, row))
        });
        let constants: BTreeMap<&str, &Row<'a>> = constants.collect();
        if constants.is_empty() || !self.is_code() || self.after.size() > MAX_BYTES {
            return None;
        }
        let mut uses = self
            .after
            .text()
            .lines()
            .zip(1..)
            .filter(|(line, _)| matches!(keyword(line), "if" | "elif" | "return"));
        uses.find_map(|(line, number)| {
            let row = identifiers(line).find_map(|name| constants.get(name))?;
            decides(number, line).then_some(*row)
        })
    }

    /// Where the file first changes in more than comments and layout; `Some(None)` if that has no line.
    pub fn first_change(&self) -> Option<Option<u32>> {
        self.rows().next().map(|row| Some(row.number)).or(self.facts.binary.then_some(None))
    }
}

impl Path {
    pub fn stem(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    fn new(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let (folder, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        Self {
            folder: folder.into(),
            name: name.into(),
            extension: extension.into(),
            terms: Terms::of_prose(path),
        }
    }

    pub fn folders(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.folder.split('/')
    }
}

impl<'a> Edit<'a> {
    fn new(scope: &'a str, removed: Vec<Row<'a>>, added: Vec<Row<'a>>) -> Option<Self> {
        let depth = |rows: &[Row<'_>]| rows.first().map(|row| row.indent);
        let same = depth(&removed) == depth(&added) && letters(&removed).eq(letters(&added));
        (!same).then(|| Self { scope, removed, added, holders: OnceCell::new() })
    }

    /// Added rows first, since a person reads the candidate.
    pub fn rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.added.iter().chain(&self.removed)
    }

    /// The names of the functions, classes and tables that the edit is in.
    pub fn holders(&self) -> &Terms {
        self.holders.get_or_init(|| {
            let mut names = self.scope.to_owned();
            let headers = self.rows().take(1).flat_map(|row| row.source.headers(row.number));
            for (_, header) in headers.filter(|(_, header)| !is_control_flow(header)) {
                names.push(' ');
                names.push_str(header.split(['=', '(']).next().unwrap_or_default());
            }
            Terms::of_code(&names)
        })
    }
}

/// The rows' code without its layout, a byte at a time: most edits differ early.
fn letters(rows: &[Row<'_>]) -> impl Iterator<Item = u8> {
    let bytes = rows.iter().flat_map(|row| row.code.trim_end_matches(';').bytes());
    bytes
        .filter(|byte| !matches!(byte, b' ' | b'\t' | b','))
        .map(|byte| if byte == b'\'' { b'"' } else { byte })
}

/// The rows as one text, without their layout.
pub fn joined(rows: &[Row<'_>]) -> String {
    String::from_utf8(letters(rows).collect()).unwrap_or_default()
}

fn is_control_flow(line: &str) -> bool {
    among!(
        keyword(line),
        "if elif else for while with try except catch match switch case return import from use"
    )
}

impl<'a> Row<'a> {
    fn new(source: &'a Source, number: u32, text: &str, code: &'a str) -> Option<Self> {
        let code = Some(clip(code.trim_ascii(), MAX_ROW_BYTES)).filter(|code| !code.is_empty())?;
        let (bare, strings) = split_strings(code);
        let (names, prose) = (Terms::of_code(&bare), Terms::of_prose(&strings.join(".")));
        Some(Self { source, number, indent: indent(text), code, bare, strings, names, prose })
    }

    pub fn is_import(&self) -> bool {
        let code = self.bare.trim_start_matches("pub ");
        matches!(keyword(code), "import" | "from" | "use")
            || code.contains("require(\"")
            || code.contains("require('")
    }

    /// The code, short enough for a reason.
    pub fn quote(&self) -> String {
        let shown = clip(self.code, 100);
        format!("`{shown}{}`", if shown.len() < self.code.len() { "…" } else { "" })
    }
}
