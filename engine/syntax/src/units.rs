//! Grouping a change's edits into the units that trimming keeps or drops.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use mendgate_diff::Edit;

use crate::changed::{Changed, Side, file_of};
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::words::{among, pattern};

/// With three lines of context, git joins edits that are at most this far apart.
const HUNK_GAP: usize = 6;

/// Groups the edits to `files`. Each of `apart` is a unit by itself.
pub(crate) fn group(edits: Vec<Edit>, files: &[Changed], apart: &[Edit]) -> Vec<Vec<Edit>> {
    let (apart, edits): (Vec<Edit>, Vec<Edit>) = edits.into_iter().partition(|edit| apart.contains(edit));
    let mut placed = Vec::new();
    for edits in edits.chunk_by(|a, b| a.path == b.path) {
        placed.extend(file_of(files, &edits[0].path).into_iter().flat_map(|file| place(file, edits)));
    }
    let mut groups = Groups::new(placed.len());
    join_neighbours(&placed, &mut groups);
    join_renames(&placed, &mut groups);
    join_definitions(&placed, &mut groups);
    let mut units: BTreeMap<usize, Vec<Edit>> = BTreeMap::new();
    for (at, one) in placed.iter().enumerate() {
        units.entry(groups.first(at)).or_default().push(one.edit.clone());
    }
    let mut units: Vec<Vec<Edit>> =
        units.into_values().chain(apart.into_iter().map(|edit| vec![edit])).collect();
    units.sort_by(|a, b| (&a[0].path, a[0].old.start).cmp(&(&b[0].path, b[0].old.start)));
    units
}

/// For each member, an earlier member of its group, or itself.
pub(crate) struct Groups(Vec<usize>);

impl Groups {
    pub fn new(members: usize) -> Self {
        Self((0..members).collect())
    }

    pub fn first(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let one = self.first(one);
        let other = self.first(other);
        self.0[one.max(other)] = one.min(other);
    }
}

fn join_neighbours(placed: &[PlacedEdit], groups: &mut Groups) {
    // The edit that opened a bracket which no later edit has closed yet, and how many are open.
    let mut open: Option<(usize, isize)> = None;
    for (at, this) in placed.iter().enumerate() {
        let earlier = open.filter(|(start, _)| placed[*start].edit.path == this.edit.path);
        if this.opens != 0 {
            let (start, depth) = earlier.unwrap_or((at, 0));
            groups.join(start, at);
            open = Some((start, depth + this.opens)).filter(|(_, depth)| *depth != 0);
        }
        let Some(next) = placed.get(at + 1).filter(|next| this.is_near(next)) else { continue };
        let leads_on =
            placed.get(at + 2).is_some_and(|after| next.introduces(after) || next.depends_on(after));
        // A comment between two definitions must not tie them together.
        let trails = this.has_code && !next.has_code && !leads_on && this.gap(next) <= 1;
        if this.depends_on(next) || this.introduces(next) || trails {
            groups.join(at, at + 1);
        }
    }
}

fn join_renames(placed: &[PlacedEdit], groups: &mut Groups) {
    let mut firsts = HashMap::new();
    for (at, one) in placed.iter().enumerate() {
        for rename in &one.renames {
            groups.join(*firsts.entry(rename).or_insert(at), at);
        }
    }
}

fn join_definitions(placed: &[PlacedEdit], groups: &mut Groups) {
    let mut users: HashMap<(&str, &str), BTreeSet<usize>> = HashMap::new();
    for (at, one) in placed.iter().enumerate() {
        for name in one.names.difference(&one.defines) {
            users.entry((&one.edit.path, name)).or_default().insert(groups.first(at));
        }
    }
    for (at, one) in placed.iter().enumerate().filter(|(_, one)| one.renames.is_empty()) {
        let own = groups.first(at);
        let of = |name: &String| {
            users
                .get(&(one.edit.path.as_str(), name.as_str()))
                .into_iter()
                .flatten()
                .take(3)
                .copied()
                .collect::<Vec<_>>()
        };
        let each: Vec<Vec<usize>> = one.defines.iter().map(of).collect();
        let all: BTreeSet<usize> = each.iter().flatten().copied().filter(|user| *user != own).collect();
        // A definition that nothing uses is unrelated to the fix, and must not be kept for sharing an edit with a used one.
        if let Some(user) =
            all.first().filter(|_| all.len() == 1 && each.iter().all(|users| !users.is_empty()))
        {
            groups.join(at, *user);
        }
    }
}

struct PlacedEdit<'a> {
    edit: &'a Edit,
    has_code: bool,
    /// The definitions that its first and last lines lie in. Comments outside any have none.
    definitions: Vec<String>,
    /// For comments: the definition of the code that they stand directly above.
    above: Option<String>,
    /// The words that only one of its sides has.
    names: BTreeSet<String>,
    /// The names that it imports or defines for the whole file.
    defines: BTreeSet<String>,
    /// The old and new names, if it changes nothing else.
    renames: BTreeSet<(String, String)>,
    /// How many more brackets it leaves open than the lines that it replaces did.
    opens: isize,
    /// The candidate's statement that it starts in, where the file is parsed.
    statement: Option<usize>,
}

impl<'a> PlacedEdit<'a> {
    fn new(file: &Changed, edit: &'a Edit, old: &[String], new: &[String]) -> Self {
        let text = |lines: &[String], range: &Range<usize>| {
            lines.get(range.clone()).filter(|_| !edit.whole).unwrap_or_default().join("\n")
        };
        let old_text = text(old, &edit.old);
        let new_text = text(new, &edit.new);
        let before = tokens(&old_text);
        let after = tokens(&new_text);
        let words = |tokens: &[&str]| {
            tokens
                .iter()
                .filter(|token| is_word(token))
                .map(|word| (*word).to_owned())
                .collect::<BTreeSet<_>>()
        };
        let old_words = words(&before);
        let new_words = words(&after);
        let names: BTreeSet<String> = old_words.symmetric_difference(&new_words).cloned().collect();
        let differing = || before.iter().zip(&after).filter(|(old, new)| old != new);
        let is_rename = before.len() == after.len()
            && differing().all(|(old, new)| names.contains(*old) && names.contains(*new));
        let renames = differing()
            .filter(|_| is_rename)
            .map(|(old, new)| ((*old).to_owned(), (*new).to_owned()))
            .collect();
        let depth = |tokens: &[&str]| {
            tokens
                .iter()
                .map(|token| isize::from(among(token, "( [ {")) - isize::from(among(token, ") ] }")))
                .sum::<isize>()
        };
        let bound = [bound_in(&file.before, &edit.old), bound_in(&file.after, &edit.new)].concat();
        let statement = file
            .after
            .parsed
            .as_ref()
            .map(|tree| tree.node_at(tree.offset_of_line(edit.new.start)).statement().id);
        PlacedEdit {
            edit,
            has_code: false,
            definitions: Vec::new(),
            above: None,
            defines: bound
                .into_iter()
                .filter(|name| !(old_words.contains(name) && new_words.contains(name)))
                .collect(),
            names,
            renames,
            opens: if statement.is_some() { depth(&after) - depth(&before) } else { 0 },
            statement,
        }
    }

    fn gap(&self, next: &PlacedEdit) -> usize {
        next.edit.old.start.saturating_sub(self.edit.old.end)
    }

    fn is_near(&self, next: &PlacedEdit) -> bool {
        self.edit.path == next.edit.path && !self.edit.whole && !next.edit.whole && self.gap(next) <= HUNK_GAP
    }

    /// Whether this edit and the next make no sense without each other.
    fn depends_on(&self, next: &PlacedEdit) -> bool {
        let shares_definition =
            self.definitions.iter().any(|definition| next.definitions.contains(definition));
        let is_related =
            self.statement == next.statement || !self.names.is_disjoint(&next.names) || !self.has_code;
        self.is_near(next)
            && shares_definition
            && is_related
            && self.renames.is_empty() == next.renames.is_empty()
    }

    fn introduces(&self, next: &PlacedEdit) -> bool {
        self.is_near(next)
            && next.has_code
            && self.above.as_ref().is_some_and(|above| next.definitions.contains(above))
    }
}

/// Words, quoted texts and single marks.
fn tokens(code: &str) -> Vec<&str> {
    pattern!(r#"[A-Za-z0-9_]+|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|[^ \t\r\n]"#)
        .find_iter(code)
        .map(|token| token.as_str())
        .collect()
}

fn is_word(token: &str) -> bool {
    let common = "if else elif for in while return let const var mut def fn func function self this not and or is as err nil null None \
                  true false True False";
    token.starts_with(|c: char| c.is_alphabetic() || c == '_') && !among(token, common)
}

/// The names that the items which start on some lines give to the whole file.
fn bound_in(side: &Side, lines: &Range<usize>) -> Vec<String> {
    let Some(tree) = &side.parsed else { return Vec::new() };
    let mut items: Vec<Node> = Vec::new();
    for node in lines.clone().map(|line| tree.node_at(tree.offset_of_line(line))) {
        let item = node
            .and_ancestors()
            .find(|outer| outer.is(Kind::ImportItem) || outer.parent() == Some(tree.root()));
        items.extend(item.filter(|item| {
            items.last() != Some(item)
                && (lines.contains(&(item.line() as usize - 1)) || item.is(Kind::Import))
        }));
    }
    let names = |item: Node| {
        item.imports()
            .into_iter()
            .map(|import| import.name)
            .chain(item.bound_names().into_iter().map(|(name, _)| name))
            .collect::<Vec<_>>()
    };
    items.into_iter().flat_map(names).collect()
}

fn place<'a>(file: &Changed, edits: &'a [Edit]) -> Vec<PlacedEdit<'a>> {
    let (old, new) = file.code_lines();
    let place_one = |edit: &'a Edit| {
        let mut placed = PlacedEdit::new(file, edit, &old, &new);
        for (side, lines, range) in [(&file.before, &old, &edit.old), (&file.after, &new, &edit.new)] {
            let is_code = |line: &usize| lines.get(*line).is_some_and(|code| !code.is_empty());
            let name = |line: usize| {
                side.parsed.as_ref().map_or_else(
                    || Some(section(lines, line)),
                    |parsed| item_at(parsed, line).map(definition_of),
                )
            };
            let code: Vec<usize> = range.clone().filter(is_code).collect();
            placed.has_code |= !code.is_empty();
            let ends = if code.is_empty() {
                [range.clone().next(), None]
            } else {
                [code.first().copied(), code.last().copied()]
            };
            placed.definitions.extend(ends.into_iter().flatten().filter_map(name));
            let is_module_doc = side.parsed.as_ref().is_some_and(|parsed| {
                let start = parsed.offset_of_line(range.start);
                parsed.comments.first().is_some_and(|doc| {
                    doc.contains(&start) && !parsed.slice(doc.clone()).starts_with(['#', '/'])
                })
            });
            if !range.is_empty() && !is_module_doc {
                placed.above = (range.end..lines.len()).take(HUNK_GAP + 1).find(is_code).and_then(name);
            }
        }
        placed.above = placed.above.take().filter(|_| !placed.has_code && placed.definitions.is_empty());
        placed
    };
    edits.iter().map(place_one).collect()
}

/// The function around a line, or else the statement at the top of its file or class.
pub(crate) fn item_at(file: &File, line: usize) -> Option<Node<'_>> {
    let node = file.node_at(file.offset_of_line(line));
    let node = if node.token() == "export" {
        node.parent().and_then(|export| export.field("declaration")).unwrap_or(node)
    } else {
        node
    };
    let is_member = |node: &Node| {
        node.parent().is_some_and(|block| block.is_block() && block.enclosing_function().is_none())
    };
    node.and_ancestors().find(|node| node.is_test() || is_member(node))
}

/// What tells an item from the others of its file, in both versions.
pub(crate) fn definition_of(item: Node) -> String {
    let bound = item.bound_names().into_iter().next().map(|(name, _)| name);
    let name = item.name().map(str::to_owned).or(item.title()).or(bound);
    let scope = item.parent().map(Node::scope_name).unwrap_or_default();
    let first_line = || item.text().lines().next().unwrap_or("").to_owned();
    format!("{scope} {} {}", item.receiver_type().unwrap_or(""), name.unwrap_or_else(first_line))
}

/// In a file that is not parsed, the nearest `[section]` header stands in for a definition.
fn section(lines: &[String], line: usize) -> String {
    lines
        .iter()
        .take(line + 1)
        .rev()
        .take(500)
        .find(|text| text.starts_with('['))
        .cloned()
        .unwrap_or_default()
}
