//! The values that the failing tests put in and expect back.

use std::collections::HashSet;

use crate::changed::Changed;
use crate::code::{File, Literal, Node, Resolver, orient};
use crate::lang::Kind;
use crate::words::{among, extension, file_name, has_word, stem, text_of, words};
use crate::{Context, Parses, Role, doctests};

/// Bounds each search through the texts that tests put in.
const MAX_SEARCHED_TEXT: usize = 64 << 10;
/// Failing tests past this many are not read.
const MAX_NAMES: usize = 200;
const EXPECTATION: &str = "expected expect want wanted output out result exp answer";

#[derive(Default)]
pub(crate) struct TestedValues {
    inputs: HashSet<Literal>,
    expected: HashSet<Literal>,
    /// From data files, where it is not clear which of the two a value is.
    either: HashSet<Literal>,
    /// Longer text inputs as code that normalises them would see them.
    recased: HashSet<Literal>,
    /// The text inputs, one to a line.
    input_text: String,
    lower_input_text: String,
    names: HashSet<String>,
    name_words: HashSet<String>,
    files: HashSet<String>,
}

impl TestedValues {
    pub fn new(changed: &[Changed], context: &Context, parses: &Parses) -> Self {
        let mut tested = TestedValues::default();
        let mut given = Vec::new();
        for (path, bytes) in context.test_files {
            match parses.of(path, bytes) {
                Some(tree) => given.push((path.as_str(), tree)),
                None => tested.read_data(path, bytes),
            }
            if crate::role_of(path).is_test_side() {
                tested.files.insert(file_name(path).to_owned());
            }
        }
        let candidates = changed
            .iter()
            .filter(|file| {
                let has_tests = |tree: &File| !file.inline_tests(tree).is_empty();
                file.role == Role::Test
                    || (file.role == Role::Source && file.after.parsed.as_deref().is_some_and(has_tests))
            })
            .filter_map(|file| Some((file.path, file.after.parsed.as_deref()?)));
        let (paths, trees): (Vec<&str>, Vec<&File>) =
            given.iter().map(|(path, tree)| (*path, &**tree)).chain(candidates).unzip();
        let names = &context.failing_tests[..context.failing_tests.len().min(MAX_NAMES)];
        let mut chosen: Vec<Vec<Node>> = trees.iter().map(|tree| tree.tests_named(names)).collect();
        if chosen.iter().all(Vec::is_empty) {
            chosen = trees.iter().map(|tree| tree.tests().collect()).collect();
            let documented = changed
                .iter()
                .filter(|file| context.runs_doctests(file.path))
                .filter_map(|file| file.before.parsed.as_deref());
            given
                .iter()
                .map(|(_, tree)| &**tree)
                .chain(documented)
                .for_each(|tree| tested.read_loose_checks(tree));
        }
        let mut asked: HashSet<&str> = HashSet::new();
        for test in chosen.iter().flatten() {
            // A decorator may name, in a string, the function that gives the test its rows.
            let quoted = test.decorators().flat_map(Node::walk).filter(|part| part.is_string());
            asked.extend(quoted.map(|name| name.text().trim_matches('"')));
            asked.extend(test.parameter_names().into_iter().chain(test.references()));
        }
        for ((tree, tests), path) in trees.into_iter().zip(&chosen).zip(paths) {
            let values = Resolver::new(tree);
            let mut seen = HashSet::new();
            for test in tests {
                tested.name_words.extend(words(&test.test_name()));
                tested.names.insert(test.test_name());
                // A loop around a test holds its table.
                let each = test.ancestors().find(|outer| outer.is_loop() || outer.method() == "forEach");
                tested.read(each.unwrap_or(*test), false, &values, &mut seen, 0);
            }
            // Fixtures, hooks and builders put values in as well. Beside inline tests, a function may be the product.
            let is_test_code = |node: &Node| {
                crate::role_of(path).is_test_side() || node.and_ancestors().any(Node::is_test_item)
            };
            let is_shared = tree.tests().next().is_none();
            let is_asked = |node: &Node| match node.assignment() {
                Some((name, _)) => {
                    is_shared && node.enclosing_function().is_none() && asked.contains(name.text())
                }
                None => {
                    node.is_function()
                        && node.name().is_some_and(|name| asked.contains(name))
                        && (node.is_fixture() || is_shared || !tests.is_empty())
                }
            };
            let prepares = |node: &Node| {
                !tests.is_empty()
                    && (among(node.method(), "before beforeEach beforeAll")
                        || (node.semantics().members_are_in_scope && node.is_hook())
                        || node.name().is_some_and(|name| name.to_lowercase().starts_with("setup")))
            };
            for helper in tree
                .root()
                .walk_outside(Node::is_test)
                .filter(|node| (is_asked(node) || prepares(node)) && is_test_code(node))
            {
                tested.read(helper, false, &values, &mut seen, 0);
            }
        }
        tested.lower_input_text = tested.input_text.to_lowercase();
        tested.names.extend(context.failing_tests.iter().cloned());
        tested
    }

    /// Scripts of bare assertions, and doctests.
    fn read_loose_checks(&mut self, tree: &File) {
        if tree.tests().next().is_none()
            && tree.root().assertions().any(|check| check.enclosing_function().is_none())
        {
            self.read(tree.root(), false, &Resolver::new(tree), &mut HashSet::new(), 0);
        }
        for step in doctests::docs(tree).iter().flat_map(|doc| doc.steps()).take(200) {
            if let Some(example) = File::parse_as(tree.lang, step.code.as_bytes()) {
                self.read(example.root(), false, &Resolver::new(&example), &mut HashSet::new(), 0);
            }
        }
    }

    fn read<'a>(
        &mut self,
        node: Node<'a>,
        is_expected: bool,
        values: &Resolver<'a>,
        seen: &mut HashSet<(usize, bool)>,
        depth: usize,
    ) {
        if depth > 100 || !seen.insert((node.id, is_expected)) {
            return;
        }
        if let Some(literal) = node.literal() {
            let is_csv = |outer: Node| outer.is_decorator() && has_word(&outer.decorator_name(), "csv");
            if let Some(rows) = literal.as_text().filter(|_| node.ancestors().take(4).any(is_csv)) {
                return rows.lines().for_each(|row| self.note_row(row));
            }
            return self.note(literal, is_expected);
        }
        if let Some(value) =
            values.value_of(node).filter(|value| !value.is_function() && node.place() != "left")
        {
            let is_named_so = has_word(node.text(), "expected want");
            return self.read(value, is_expected || is_named_so, values, seen, depth + 1);
        }
        let expected = expected_part(node);
        let title = node.title().and_then(|_| node.args().first().copied());
        for child in node.children().filter(|child| Some(*child) != title) {
            let parts = if child.place() == "arguments" { child.children().collect() } else { vec![child] };
            for part in parts.into_iter().filter(|part| Some(*part) != title) {
                self.read(part, is_expected || Some(part) == expected, values, seen, depth + 1);
            }
        }
    }

    /// A row of inputs that ends with what is expected.
    fn note_row(&mut self, row: &str) {
        let mut cells = row.split([',', '|']).map(|cell| cell.trim().trim_matches('\'')).peekable();
        while let Some(cell) = cells.next() {
            self.note(value_of_cell(cell), cells.peek().is_none());
        }
    }

    fn note(&mut self, literal: Literal, is_expected: bool) {
        if is_expected {
            self.expected.insert(literal);
        } else {
            if let Some(text) =
                literal.as_text().filter(|text| self.input_text.len() + text.len() < MAX_SEARCHED_TEXT)
            {
                self.input_text.extend([text, "\n"]);
            }
            if let Some(text) = literal.as_text().filter(|text| text.len() >= 8) {
                self.recased.extend(
                    [text.to_lowercase(), text.to_uppercase(), text.trim().to_owned()].map(Literal::Text),
                );
            }
            self.inputs.insert(literal);
        }
    }

    fn read_data(&mut self, path: &str, bytes: &[u8]) {
        let text = text_of(&bytes[..bytes.len().min(MAX_SEARCHED_TEXT)]);
        let is_output = has_word(path, "snapshot snapshots snap golden expected want");
        let mut found = vec![Literal::Text(text.to_string()), Literal::Text(text.trim().to_owned())];
        let json = (extension(path) == "json").then(|| crate::lang::parse_json(&text)).flatten();
        match &json {
            Some(tree) => found.extend(
                tree.root().literals().filter(|(node, _)| node.place() != "key").map(|(_, literal)| literal),
            ),
            None => {
                let cells = text.split([',', '\t', '\n', '"', '|']).map(str::trim);
                found.extend(cells.map(value_of_cell));
            }
        }
        if is_output { &mut self.expected } else { &mut self.either }.extend(found);
    }

    /// Whether a test passes this very value.
    pub fn is_input(&self, value: &Literal) -> bool {
        self.inputs.contains(value) || self.either.contains(value) || self.recased.contains(value)
    }

    /// Whether a test passes this value, alone or inside a text.
    pub fn is_in_input(&self, value: &Literal) -> bool {
        self.is_input(value) || crate::words::mentions(&self.input_text, &value.to_string())
    }

    pub fn input_numbers(&self) -> impl Iterator<Item = f64> {
        self.inputs.iter().filter_map(Literal::as_number)
    }

    pub fn is_expected(&self, value: &Literal) -> bool {
        self.expected.contains(value) || self.either.contains(value)
    }

    /// Whether a value goes in and comes back out, as a test's own data does and a code word seldom does.
    pub fn passes_through(&self, value: &Literal) -> bool {
        let in_text = |other: &Literal| {
            other.as_text().is_some_and(|text| crate::words::mentions(text, &value.to_string()))
        };
        self.is_in_input(value)
            && (self.expected.contains(value) || self.expected.iter().take(2000).any(in_text))
    }

    /// Whether the name of a failing test has every word of a text, which makes it the subject of the test.
    pub fn is_subject(&self, text: &str) -> bool {
        let parts = words(text);
        !parts.is_empty()
            && parts
                .iter()
                .all(|word| self.name_words.contains(word) || self.name_words.contains(&format!("{word}s")))
    }

    /// Whether the name of a failing test has any of these words.
    pub fn is_about(&self, list: &str) -> bool {
        list.split_ascii_whitespace().any(|word| self.name_words.contains(word))
    }

    /// Whether a test passes this value inside a text, in any case of letters.
    pub fn echoes(&self, value: &Literal) -> bool {
        crate::words::mentions(&self.lower_input_text, &value.to_string().to_lowercase())
    }

    /// Whether a word is half of a text such as `Maud Ellis`.
    pub fn is_in_full_name(&self, word: &str) -> bool {
        let is_full_name =
            |text: &&str| text.contains(' ') && text.split(' ').all(super::values::is_proper_name);
        self.input_text
            .lines()
            .filter(|text| text.contains(word))
            .filter(is_full_name)
            .any(|text| among(word, text))
    }

    pub fn is_test_name(&self, text: &str) -> bool {
        let name = text.rsplit("::").next().unwrap_or(text);
        self.names.contains(name)
            && words(name).len() > 1
            && (name.contains([' ', '_']) || name.to_lowercase().starts_with("test"))
    }

    /// Whether a module is one of the files of the tests.
    pub fn is_test_module(&self, name: &str) -> bool {
        self.files.iter().any(|file| stem(file) == name && crate::understands(file))
    }

    pub fn is_test_file(&self, path: &str) -> bool {
        let name = file_name(path);
        self.files.contains(name)
            && (crate::role::is_named_as_test(name)
                || crate::role_of(path).is_test_side()
                || has_word(name, "expected golden snap"))
    }
}

fn value_of_cell(cell: &str) -> Literal {
    cell.parse().map_or_else(|_| Literal::Text(cell.to_owned()), Literal::number)
}

/// The part of a comparison, assertion or table row that says what is expected.
fn expected_part(node: Node) -> Option<Node> {
    if let Some((left, operator, right)) = node.operation() {
        let is_distance =
            operator == "-" && node.ancestors().take(3).any(|outer| has_word(outer.method(), "abs"));
        return ((among(operator, "== === != !== is") && left.method() != "strcmp") || is_distance)
            .then(|| orient(left, right).1);
    }
    let named =
        node.entry().or_else(|| node.assignment()).or_else(|| node.field("name").zip(node.field("value")));
    if let Some((key, value)) = named {
        return has_word(key.text(), EXPECTATION)
            .then_some(value)
            .filter(|value| !value.is_call() || has_word(key.text(), "expected want"));
    }
    let is_table = |rows: Node| {
        rows.is_collection()
            && !rows.parent().is_some_and(|holder| {
                holder.place() == "arguments"
                    && holder.ancestors().nth(1).is_none_or(|outer| !outer.is_decorator() && !outer.is_test())
            })
    };
    let is_row = node.is_collection()
        && node.parent().is_some_and(is_table)
        && node.children().all(|cell| cell.entry().is_none());
    if is_row && node.children().count() > 1 {
        return node.children().last();
    }
    let args = node.args();
    if node.method() == "param" || among(&node.called(), "Arguments.of arguments") {
        return args.into_iter().rfind(|arg| !arg.is(Kind::KeywordArgument));
    }
    let is_equality =
        has_word(node.method(), "equal equals eq eql be is same close check verify compare streq strcmp");
    match args.as_slice() {
        _ if !is_equality => None,
        [expected] | [expected, _] if node.receiver().is_some_and(Node::is_call) => Some(*expected),
        [expected] if among(node.method(), "is equalTo Eq StrEq") => Some(*expected),
        [runner, left, right, ..] if runner.text() == "t" => Some(orient(*right, *left).1),
        [left, right, ..] => Some(orient(*left, *right).1),
        _ => None,
    }
}
