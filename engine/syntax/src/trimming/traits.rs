//! What one unit is about: where it lies, the names that it uses and what it does to them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::rc::Rc;

use mendgate_diff::Edit;
use mendgate_tools::{LOCK_FILES, is_lock_file};

use super::{Matter, litter};
use crate::Role;
use crate::changed::{Changed, Side, file_of};
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::role::is_code;
use crate::units::{definition_of, item_at};
use crate::words::{among, extension, file_name, has_word, identifiers, pattern, stem, text_of, words};

pub(super) type Names = BTreeSet<String>;

/// Names and keywords that any two pieces of code may share.
const COMMON_NAMES: &str = "self this cls super crate main len str int float bool list dict set tuple range isinstance print \
    append push get length string String Some None Ok Err Self Vec Option Result usize u8 u32 u64 i32 i64 f64 std \
    unwrap clone into iter map to_string error err nil null undefined console fmt format module exports require \
    if else for while return break continue true false void char const static struct new public private include";
/// Words that any two texts may share.
const COMMON_WORDS: &str = "the and for are was were not but with that this these those from into when then than has have had \
    its can will may also all any each one now you your use used uses new get set self test tests should does \
    return returns none true false src lib index main mod init readme doc docs";
const CHANGELOG_WORDS: &str = "changelog changelogs changes history news newsfragments changeset changesets releasenotes \
    releases release whatsnew unreleased";
/// How far a paragraph of a manual is read around an edit.
const PARAGRAPH_LINES: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// It changes what existing code does.
    #[default]
    Edit,
    /// It changes only the words of messages.
    Rewording,
    /// It gives variables or definitions other names.
    Rename,
    /// It adds or removes whole definitions or files.
    Whole,
    Imports,
    Manifest,
    Mode,
    Comment,
    Manual,
    Changelog,
}

#[derive(Default)]
pub(super) struct Traits {
    pub matter: Matter,
    pub shape: Shape,
    /// Whether it lies in files of data or settings.
    pub is_data: bool,
    /// Each edit's file, and its lines in the candidate.
    pub places: Vec<(String, Range<usize>)>,
    /// The functions and other items that it lies in or describes, each with its file.
    pub items: BTreeSet<(String, String)>,
    /// Their names, and those of the files that it adds or removes.
    pub defines: Names,
    /// The classes and types that those are members of.
    pub owners: Names,
    /// The names that those items use, on any of their lines.
    pub reaches: Names,
    /// The names on its lines, but for local variables.
    pub names: Names,
    /// Those of them that it adds or removes.
    pub changed: Names,
    /// Those of them that only one version of its file has.
    pub fresh: Names,
    /// Every word and number on its lines, comments and strings included.
    pub text: Names,
    /// The words and numbers that it takes out, and those that it puts in.
    pub swapped: [Names; 2],
    /// How many more or fewer there are of each token. All local variables count as one token.
    pub balance: BTreeMap<String, isize>,
    /// What it is about, in plain words.
    pub topics: Names,
    /// What its files import.
    pub imported: Vec<Rc<Names>>,
    /// For a rename: the old and new names, and whether they are those of local variables.
    pub renamed: (Names, bool),
}

/// A changed file, with what all its units share.
struct Read<'a> {
    file: &'a Changed<'a>,
    sides: [Lines<'a>; 2],
    imported: Rc<Names>,
}

struct Lines<'a> {
    parsed: Option<&'a File>,
    raw: Vec<String>,
    code: Vec<String>,
    words: HashSet<String>,
}

impl<'a> Read<'a> {
    fn new(file: &'a Changed<'a>) -> Self {
        let (old, new) = file.code_lines();
        let lines = |side: &'a Side, code: Vec<String>| {
            let text = if file.is_binary() { "".into() } else { text_of(side.bytes) };
            let words = identifiers(&text).map(str::to_owned).collect();
            let code = if file.is_binary() { Vec::new() } else { code };
            Lines {
                parsed: side.parsed.as_deref(),
                raw: text.lines().map(str::to_owned).collect(),
                code,
                words,
            }
        };
        let sides = [lines(&file.before, old), lines(&file.after, new)];
        let imports = sides.iter().filter_map(|side| side.parsed).flat_map(|tree| tree.root().all_imports());
        let imported = Rc::new(imports.flat_map(|import| uncommon(identifiers(&import.origin))).collect());
        Self { file, sides, imported }
    }
}

impl Lines<'_> {
    fn has_code(&self, line: usize) -> bool {
        self.code.get(line).is_some_and(|code| !code.trim().is_empty())
    }

    fn text(lines: &[String], range: &Range<usize>) -> String {
        lines.get(range.start..range.end.min(lines.len())).unwrap_or_default().join("\n")
    }
}

/// One version of a unit's lines.
#[derive(Default)]
struct Version {
    names: Names,
    text: Names,
    tokens: Vec<String>,
    /// Whether some of its code lies in an item that it does not hold whole, and whether some is not an import.
    is_partial: bool,
    is_more_than_imports: bool,
}

impl Traits {
    pub fn of_all(units: &[Vec<Edit>], files: &[Changed]) -> Vec<Self> {
        let paths: BTreeSet<&str> = units.iter().flatten().map(|edit| edit.path.as_str()).collect();
        let read: BTreeMap<&str, Read> =
            paths.into_iter().filter_map(|path| Some((path, Read::new(file_of(files, path)?)))).collect();
        let of_unit = |unit: &Vec<Edit>| {
            let edits: Vec<_> = unit.iter().filter_map(|edit| Some((edit, read.get(&*edit.path)?))).collect();
            if edits.is_empty() { Self::default() } else { Self::new(&edits) }
        };
        let mut all: Vec<Self> = units.iter().map(of_unit).collect();
        // A manual that names a new `ring_dump` is about that, and not about whatever else has to do with rings.
        let wholes = all.iter().filter(|this| this.shape == Shape::Whole);
        let new_names: Names = wholes.flat_map(|this| &this.defines & &this.fresh).collect();
        for prose in all.iter_mut().filter(|this| this.shape == Shape::Manual) {
            prose.topics = &prose.topics - &topics(&prose.swapped[1] & &new_names);
        }
        all
    }

    fn new(edits: &[(&Edit, &Read)]) -> Self {
        let mut this = Self::default();
        let [mut old, mut new] = [Version::default(), Version::default()];
        for &(edit, read) in edits {
            this.places.push((edit.path.clone(), edit.new.clone()));
            this.imported.push(read.imported.clone());
            this.read(&edit.path, &read.sides[0], &edit.old, &mut old);
            this.read(&edit.path, &read.sides[1], &edit.new, &mut new);
            if !(read.file.before.exists && read.file.after.exists) {
                this.defines.extend(uncommon([module_name(&edit.path)]));
            }
        }
        this.is_data = edits.iter().all(|(edit, _)| !is_code(&edit.path));
        this.names = &old.names | &new.names;
        this.changed = &old.names ^ &new.names;
        let is_fresh = |name: &&String| {
            edits
                .iter()
                .any(|(_, read)| read.sides[0].words.contains(*name) != read.sides[1].words.contains(*name))
        };
        this.fresh = this.changed.iter().filter(is_fresh).cloned().collect();
        this.text = &old.text | &new.text;
        this.swapped = [&old.text - &new.text, &new.text - &old.text];
        for (tokens, weight) in [(&old.tokens, -1), (&new.tokens, 1)] {
            tokens.iter().for_each(|token| *this.balance.entry(token.clone()).or_default() += weight);
        }
        this.balance.retain(|_, more| *more != 0);
        this.shape = this.shape_of(edits, &old, &new);
        this.topics = this.topics_of(edits);
        this.matter = match this.shape {
            _ if edits.iter().all(|(edit, read)| is_leftover(edit, read)) => Matter::Litter,
            Shape::Comment | Shape::Manual | Shape::Changelog => Matter::Prose,
            Shape::Edit | Shape::Rewording if !is_stub(&edits[0].0.path) => Matter::Code,
            _ => Matter::Support,
        };
        this
    }

    /// Takes in one side of one edit.
    fn read(&mut self, path: &str, side: &Lines, lines: &Range<usize>, version: &mut Version) {
        version.text.extend(atoms(&Lines::text(&side.raw, lines)).map(str::to_owned));
        let Some(tree) = side.parsed else {
            let code = Lines::text(&side.code, lines);
            version.names.extend(uncommon(identifiers(&code)));
            version.tokens.extend(marks(&code).map(str::to_owned));
            version.is_partial |= !lines.is_empty() && lines.len() < side.code.len();
            version.is_more_than_imports = true;
            if is_code(path) {
                // With no grammar, any two edits to a file may be in one function.
                self.items.insert((path.to_owned(), String::new()));
            }
            return;
        };
        let mut last = None;
        for line in lines.clone().filter(|&line| side.raw.get(line).is_some_and(|raw| !raw.trim().is_empty()))
        {
            let item = item_at(tree, line).or_else(|| described(side, tree, line));
            // Between the members of a class, a comment is about the next of them.
            let item = match item {
                Some(outer) if !side.has_code(line) && !outer.is_function() => {
                    described(side, tree, line).filter(|inner| outer.contains(*inner)).or(item)
                }
                _ => item,
            };
            if side.has_code(line) {
                version.read_line(tree, line);
                let is_held = |item: Node| {
                    lines.contains(&(item.line() as usize - 1))
                        && lines.contains(&(tree.line_at(item.range().end.saturating_sub(1)) as usize - 1))
                };
                version.is_partial |= !item.is_some_and(is_held);
                version.is_more_than_imports |= !item.is_some_and(Node::is_import);
            }
            if let Some(item) = item.filter(|item| last.replace(*item) != Some(*item) && !item.is_import()) {
                self.lies_in(path, item);
            }
        }
    }

    fn lies_in(&mut self, path: &str, item: Node) {
        self.items.insert((path.to_owned(), definition_of(item)));
        let bound = item.bound_names();
        let member = item.assignment().and_then(|(target, _)| target.member()).map(|(_, name)| name.text());
        let own = item.name().or(member).into_iter().chain(bound.first().map(|(name, _)| name.as_str()));
        self.defines.extend(uncommon(own));
        self.owners.extend(uncommon(item.ancestors().filter_map(Node::name).chain(item.receiver_type())));
        if !item.is_class() {
            self.reaches.extend(uncommon(item.walk().filter(|node| node.is_name()).map(Node::text)));
        }
    }

    fn shape_of(&mut self, edits: &[(&Edit, &Read)], old: &Version, new: &Version) -> Shape {
        let (edit, Read { file, .. }) = edits[0];
        let all_are = |wanted: fn(&Changed) -> bool| edits.iter().all(|(_, read)| wanted(read.file));
        if litter::is_mode(edit, file) {
            Shape::Mode
        } else if all_are(is_changelog) {
            Shape::Changelog
        } else if all_are(is_manual) {
            Shape::Manual
        } else if all_are(|file| is_dependency_list(file.path)) {
            Shape::Manifest
        } else if edit.whole {
            Shape::Whole
        } else if old.tokens.is_empty() && new.tokens.is_empty() {
            Shape::Comment
        } else if let Some(renamed) = renamed(edits) {
            self.renamed = renamed;
            Shape::Rename
        } else if !old.is_more_than_imports && !new.is_more_than_imports {
            Shape::Imports
        } else if old.tokens == new.tokens && edits.iter().all(|(edit, read)| has_same_outline(edit, read)) {
            Shape::Rewording
        } else if !old.is_partial && !new.is_partial && (old.tokens.is_empty() || new.tokens.is_empty()) {
            Shape::Whole
        } else {
            Shape::Edit
        }
    }

    fn topics_of(&self, edits: &[(&Edit, &Read)]) -> Names {
        match self.shape {
            Shape::Comment => topics(self.swapped.iter().flatten()),
            Shape::Manual => {
                let around = edits.iter().map(|(edit, read)| paragraph(&read.sides[1].raw, &edit.new));
                let titles = edits.iter().map(|(edit, _)| stem(&edit.path).to_owned());
                topics(around.chain(titles).chain(self.text.iter().cloned()))
            }
            _ => topics(self.defines.iter().chain(&self.owners).chain(&self.text)),
        }
    }
}

impl Version {
    fn read_line(&mut self, tree: &File, line: usize) {
        let start = tree.offset_of_line(line);
        let text = tree.slice(start..tree.text.len()).lines().next().unwrap_or("");
        for found in pattern!(r"\w+|\S").find_iter(text) {
            let (at, token) = (start + found.start(), found.as_str());
            let comment = tree.comments.partition_point(|comment| comment.end <= at);
            if tree.comments.get(comment).is_some_and(|comment| comment.contains(&at)) {
                continue;
            }
            let node = tree.node_at(at);
            let string =
                node.and_ancestors().take(2).find(|outer| outer.is_string()).filter(|_| !node.is_name());
            // A string with no space in it may be a key, an export or a pattern. One with spaces is a message.
            let token = match string {
                Some(string) if is_message(string.text()) => "\"",
                None if node.is_name() && is_local(node) => "_",
                _ => token,
            };
            if node.is_name() || string.is_some() {
                self.names.extend(uncommon(identifiers(token)));
            }
            if token != "\"" || self.tokens.last().is_none_or(|last| last != "\"") {
                self.tokens.push(token.to_owned());
            }
        }
    }
}

/// Whether a string holds words for people, as opposed to a query, a pattern or a layout.
fn is_message(string: &str) -> bool {
    pattern!(r"\p{Ll}{2,},? \p{Ll}+").is_match(string)
}

fn is_local(name: Node) -> bool {
    name.is_reference() && name.ancestors().any(|outer| outer.is_function() && declares(outer, name.text()))
}

/// Whether `name` is a parameter or a variable of `function`.
fn declares(function: Node, name: &str) -> bool {
    let binds = |node: Node| {
        let is_target = |outer: Node| {
            let target = outer.lang().bound_target(outer);
            // Where variables are declared, one that is only assigned to belongs to the file or the class.
            let only_assigns =
                outer.is_any(&[Kind::Assign, Kind::CompoundAssign]) && outer.semantics().has_block_scope;
            !only_assigns && target.is_some_and(|target| target.pattern_names().contains(&node))
        };
        let in_pattern = node.and_ancestors().take(4).any(|outer| outer.place() == "pattern")
            && name.starts_with(char::is_lowercase);
        node.is_declared_here() || in_pattern || node.ancestors().take(3).any(is_target)
    };
    function.name() != Some(name)
        && (function.parameter_names().contains(&name) || function.uses_of(name).take(8).any(binds))
}

/// The item that starts directly below the comment on `line`.
fn described<'a>(side: &Lines, tree: &'a File, line: usize) -> Option<Node<'a>> {
    let is_comment = |line: &usize| !side.has_code(*line) && !side.raw[*line].trim().is_empty();
    let below = (line..side.raw.len()).take(200).find(|line| !is_comment(line))?;
    item_at(tree, below).filter(|item| side.has_code(below) && item.line() as usize == below + 1)
}

/// The old and new names, if the edits do nothing but replace each use of a name that the code itself declares
/// with one that it did not have. Putting `max` for `min`, or one variable for another, is no rename.
fn renamed(edits: &[(&Edit, &Read)]) -> Option<(Names, bool)> {
    let (mut names, mut declared, mut are_local) = (Names::new(), Names::new(), true);
    for (edit, Read { sides: [before, after], .. }) in edits {
        let (old, new) = (Lines::text(&before.code, &edit.old), Lines::text(&after.code, &edit.new));
        let (old, new): (Vec<_>, Vec<_>) = (marks(&old).collect(), marks(&new).collect());
        if old.len() != new.len() {
            return None;
        }
        for (old, new) in old.into_iter().zip(new).filter(|(old, new)| old != new) {
            let (was, is) =
                (item_at(before.parsed?, edit.old.start)?, item_at(after.parsed?, edit.new.start)?);
            let is_variable = was.walk().any(|inner| inner.is_function() && declares(inner, old));
            let (was, is) = if is_variable { (was, is) } else { (was.file.root(), is.file.root()) };
            let has = |scope: Node, name| scope.uses_of(name).any(|node| !is_variable || node.is_reference());
            if has(was, new) || has(is, old) {
                return None;
            }
            let defines = |item: Node| {
                item.name() == Some(old)
                    || (!item.is_import() && item.bound_names().iter().any(|(name, _)| name == old))
            };
            if is_variable || item_at(was.file, edit.old.start).is_some_and(defines) {
                declared.extend([old, new].map(str::to_owned));
            }
            names.extend([old, new].map(str::to_owned));
            are_local &= is_variable;
        }
    }
    (!names.is_empty() && names == declared).then_some((names, are_local))
}

/// Whether the indentation and the local variables are the same, which the tokens do not show.
fn has_same_outline(edit: &Edit, read: &Read) -> bool {
    let outline = |side: &Lines, lines| {
        let code = Lines::text(&side.code, lines);
        let bare = pattern!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"#).replace_all(&code, "");
        (code.len() - code.trim_start().len(), identifiers(&bare).map(str::to_owned).collect::<Vec<_>>())
    };
    outline(&read.sides[0], &edit.old) == outline(&read.sides[1], &edit.new)
}

fn is_leftover(edit: &Edit, read: &Read) -> bool {
    let added = Lines::text(&read.sides[1].code, &edit.new);
    let mut lines = added.lines().filter(|line| !line.trim().is_empty()).peekable();
    edit.old.is_empty() && lines.peek().is_some() && lines.all(litter::is_debugging)
}

fn is_changelog(file: &Changed) -> bool {
    let is_plain =
        file.role == Role::Doc || among(extension(file.path), "txt") || !file_name(file.path).contains('.');
    let mut folders = file.path.rsplit('/').skip(1);
    let holds_fragments =
        folders.any(|name| among(name, "changelog.d changelog newsfragments .changeset releasenotes"));
    !is_code(file.path) && (holds_fragments || (is_plain && has_word(file.path, CHANGELOG_WORDS)))
}

fn is_manual(file: &Changed) -> bool {
    let is_in_docs = file.path.split('/').rev().skip(1).any(|folder| among(folder, "doc docs man manual"));
    file.role == Role::Doc
        || (is_in_docs && !is_dependency_list(file.path))
        || among(extension(file.path), "1 5 8 pod texi")
}

fn is_dependency_list(path: &str) -> bool {
    let name = file_name(path);
    is_lock_file(path)
        || LOCK_FILES.iter().any(|(manifest, _)| *manifest == name)
        || among(name, "setup.cfg setup.py Pipfile Gemfile")
        || (name.starts_with("requirements") && name.ends_with(".txt"))
}

fn is_stub(path: &str) -> bool {
    [".pyi", ".d.ts", ".d.mts", ".d.cts", ".h", ".hpp"].iter().any(|ending| path.ends_with(ending))
}

/// The name by which other files import the one at `path`.
pub(super) fn module_name(path: &str) -> &str {
    let mut parts = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
    parts.find(|name| !among(name, "__init__ index mod")).unwrap_or("")
}

/// The paragraph of a manual around some lines, with the heading above it.
fn paragraph(lines: &[String], edited: &Range<usize>) -> String {
    let (above, rest) = lines.split_at(edited.start.min(lines.len()));
    let (own, below) = rest.split_at(edited.len().min(rest.len()));
    let is_text = |line: &&String| !line.trim().is_empty();
    let is_heading = |line: &&String| line.starts_with('#');
    if own.iter().find(is_text).is_some_and(|first| is_heading(&first)) {
        return String::new();
    }
    let near = above.iter().rev().take(PARAGRAPH_LINES).take_while(is_text);
    let near = near.chain(below.iter().take(PARAGRAPH_LINES).take_while(is_text));
    near.chain(above.iter().rev().find(is_heading)).cloned().collect::<Vec<_>>().join("\n")
}

/// Words, and numbers with their dots.
fn atoms(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r"\d+(?:\.\d+)+|\w+").find_iter(text).map(|found| found.as_str())
}

/// Words and single marks.
fn marks(code: &str) -> impl Iterator<Item = &str> {
    pattern!(r"\w+|\S").find_iter(code).map(|found| found.as_str())
}

fn uncommon<'a>(names: impl IntoIterator<Item = &'a str>) -> Names {
    let is_telling = |name: &&str| name.len() > 1 && !among(name, COMMON_NAMES);
    names.into_iter().filter(is_telling).map(str::to_owned).collect()
}

/// The words of some names and texts, without their endings, so that `parseHeaders` meets "parsing a header".
pub(super) fn topics<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Names {
    let root = |word: String| {
        let endings = ["ing", "ed", "es", "s", "e"].iter().filter_map(|ending| word.strip_suffix(ending));
        endings.into_iter().find(|root| root.len() >= 3).unwrap_or(&word).to_owned()
    };
    let is_telling = |word: &String| {
        (word.len() >= 3 || (word.len() == 2 && word.starts_with(char::is_numeric)))
            && !among(word, COMMON_WORDS)
    };
    texts.into_iter().flat_map(|text| words(text.as_ref())).filter(is_telling).map(root).collect()
}

/// What the change's own tests speak of.
#[derive(Default)]
pub(super) struct TestWords {
    /// The names on the lines that it adds to them.
    pub names: Names,
    /// The plain words of the titles of the tests that it adds.
    pub topics: Names,
}

impl TestWords {
    pub fn of(files: &[Changed]) -> Self {
        let mut found = Self::default();
        for file in files {
            let Some((before, after)) = file.trees() else { continue };
            let (old, new) = file.code_lines();
            let old: HashSet<&String> = old.iter().collect();
            let mut added = Version::default();
            (0..new.len()).filter(|&at| !old.contains(&new[at])).for_each(|at| added.read_line(after, at));
            found.names.extend(added.names);
            let titles = |tree: &File| -> Names {
                tree.root().walk().filter(|node| node.is_test()).map(Node::scope_name).collect()
            };
            found.topics.extend(topics(&titles(after) - &titles(before)));
        }
        found
    }
}
