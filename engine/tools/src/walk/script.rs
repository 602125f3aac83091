//! Follows the statements of a shell script, and tells the checks in it from what they check.
//!
//! In `[ "$(./add.sh 2 3)" = 5 ]` the script `add.sh` is *examined*: a comparison judges what it prints, so it
//! is the program under test. In `./unit.sh && ./lint.sh` the scripts' own exit statuses are the verdict.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::values::{MAX_WORDS, Value, absolute};
use super::{Shell, UNKNOWN, Walker};
use crate::command::{find_row, has_word, is_condition, is_inert, is_shell, is_utility, reads_files};
use crate::plan::FileUse;
use crate::shell::{Script, Simple, Statement, Status, Word, flatten, is_assignment, parse};

const MAX_FUNCTIONS: usize = 256;
/// How many commands after a condition are searched for what it guards.
const GUARD_REACH: usize = 50;
/// A comparison that looks for one of these reads a check's report, not a program's answer.
const VERDICTS: &[&str] = &["ok", "pass", "passed", "fail", "failed", "failure", "failures", "success"];

pub(super) struct Function {
    body: Rc<[Statement]>,
    file: Option<String>,
    is_called: Cell<bool>,
    is_assertion: bool,
}

/// Whether a command compares what it is given with what is expected. `is_assertion` knows the functions that do.
fn compares(words: &[String], is_assertion: impl Fn(&str) -> bool) -> bool {
    let Some(program) = words.iter().find(|word| !is_assignment(word)) else { return false };
    let only_filters = program == "grep" && words.iter().any(|word| word == "-v");
    let seeks_a_verdict = words.iter().any(|word| !word.contains(['$', '/']) && has_word(word, VERDICTS));
    is_assertion(program)
        || program.starts_with("assert")
        || has_word(program, &["assert", "expect"])
        || matches!(program.as_str(), "diff" | "cmp")
        || ((is_condition(program) || program == "case") && !only_filters && !seeks_a_verdict)
}

fn holds_a_comparison(body: &[Statement]) -> bool {
    flatten(body).into_iter().any(|simple| compares(&simple.literal(), |_| false))
}

/// The file or variable that a word names, in one form wherever it is written.
fn names_in(word: &str) -> impl Iterator<Item = &str> {
    let separates = |c: char| c.is_whitespace() || "\"'$(){}<`".contains(c);
    word.split(separates).map(|name| name.trim_start_matches("./")).filter(|name| !name.is_empty())
}

impl Walker<'_> {
    /// Parses shell text, and notes what it compares so that the commands before the comparison know of it.
    pub(super) fn parse(&mut self, text: &str) -> Script {
        let script = if self.spend(text.len()) { parse(text) } else { Script::default() };
        let assertions: BTreeSet<&str> = (script.statements.iter())
            .filter_map(|statement| match statement {
                Statement::Function { name, body } if holds_a_comparison(body) => Some(name.as_str()),
                _ => None,
            })
            .collect();
        for simple in flatten(&script.statements) {
            let words = simple.literal();
            let mut pipeline =
                std::iter::once(&words[..]).chain(simple.place.piped_to.iter().map(|it| &it[..]));
            if pipeline.any(|words| compares(words, |name| assertions.contains(name))) {
                let input = simple.place.input.iter().map(|file| &file.literal);
                let given = words.iter().skip(1).chain(input);
                self.compared.extend(given.flat_map(|word| names_in(word)).map(str::to_owned));
            }
        }
        script
    }

    /// Follows shell text in a shell of its own.
    pub(super) fn shell_text(&mut self, text: &str, shell: &Shell) {
        let script = self.parse(text);
        self.script(&script, shell);
    }

    pub(super) fn script(&mut self, script: &Script, shell: &Shell) {
        let mut shell = Shell { functions: Default::default(), ..shell.clone() };
        self.statements(&script.statements, &mut shell);
        // A trap or a test framework may call the functions that the script's own text does not.
        let own = shell.functions.values().filter(|function| function.file == shell.file);
        for function in own.filter(|function| !function.is_called.get()) {
            self.statements(&function.body, &mut Shell { arguments: Rc::new([]), ..shell.silent() });
        }
        if !script.is_whole {
            self.gap(&shell.file.as_ref().map_or("a command that does not parse".to_owned(), |file| {
                format!("`{file}`, which does not parse")
            }));
        }
        if !script.is_whole || !self.has_room() {
            self.step(&[], &shell);
        }
    }

    pub(super) fn statements(&mut self, statements: &[Statement], shell: &mut Shell) {
        self.spent.depth += 1;
        for (at, statement) in statements.iter().enumerate() {
            if !self.spend(0) {
                break;
            }
            match statement {
                Statement::Simple(simple) => self.simple(simple, &statements[at + 1..], shell),
                Statement::Subshell(body) => self.statements(body, &mut shell.clone()),
                Statement::For { name, values, body } => self.each(name, values, body, shell),
                Statement::Function { name, body } if shell.functions.len() < MAX_FUNCTIONS => {
                    let function = Function {
                        body: body.clone(),
                        file: shell.file.clone(),
                        is_called: false.into(),
                        is_assertion: holds_a_comparison(body),
                    };
                    shell.functions.insert(name.clone(), Rc::new(function));
                }
                Statement::Function { .. } => self.gap("more functions than are followed"),
            }
        }
        self.spent.depth -= 1;
    }

    fn each(&mut self, name: &str, words: &[Word], body: &[Statement], shell: &mut Shell) {
        let mut values = self.expand(words, shell, shell.is_examined);
        if !shell.is_examined {
            self.decide(values.iter().flat_map(|value| &value.sources));
        }
        if values.is_empty() {
            values.push(Value::new(UNKNOWN));
        }
        for value in values {
            // The pattern itself stays among the values, and stands for the files that a change may add.
            let files = shell.locate(&value.text).map(|path| self.matching(&path)).unwrap_or_default();
            for value in files.iter().map(|file| Value::new(&absolute(file))).chain([value]) {
                shell.set(name, value);
                self.statements(body, shell);
            }
        }
    }

    fn expand(&mut self, words: &[Word], shell: &Shell, is_examined: bool) -> Vec<Value> {
        let mut values = Vec::new();
        for word in words {
            let is_kept = is_assignment(&word.literal);
            let name = word.literal.split(['=', '+']).next().unwrap_or_default();
            let is_examined = is_examined || (is_kept && self.compared.contains(name));
            let fields = self.fields(word, shell, is_examined);
            self.spent.bytes += fields.iter().map(|field| field.text.len()).sum::<usize>();
            values.extend(fields);
            if values.len() > MAX_WORDS || !self.has_room() {
                self.gap("a command with more words than are followed");
                values.truncate(MAX_WORDS);
                break;
            }
        }
        values
    }

    /// Marks files as deciding what runs.
    pub(super) fn decide<'f>(&mut self, files: impl IntoIterator<Item = &'f String>) {
        files.into_iter().for_each(|file| self.mark(file, FileUse::Settings));
    }

    fn simple(&mut self, simple: &Simple, later: &[Statement], shell: &mut Shell) {
        let place = &simple.place;
        let is_assertion =
            |name: &str| shell.functions.get(name).is_some_and(|function| function.is_assertion);
        let is_kept_to_compare = |file: &Rc<Word>| {
            !file.literal.starts_with("/dev/")
                && names_in(&file.literal).all(|name| self.compared.contains(name))
        };
        let is_examined = shell.is_examined
            || place.piped_to.iter().any(|words| compares(words, is_assertion))
            || place.output.as_ref().is_some_and(is_kept_to_compare);
        let literal = simple.literal();
        let examines = is_examined || compares(&literal, is_assertion);

        let start = self.touched.len();
        let values = self.expand(&simple.words, shell, examines);
        let (assignments, values) =
            values.split_at(values.iter().take_while(|it| is_assignment(&it.text)).count());
        let words: Vec<String> = values.iter().map(|value| value.text.clone()).collect();
        let input = place.input.as_ref().map(|file| self.value(file, shell, examines));
        let program = words.first().map_or("", String::as_str);
        self.note_files_read(&words, input.as_ref(), shell);

        // What a command is given decides what it checks, unless the command only shows or compares it.
        let starts_something = !is_utility(program) && !shell.functions.contains_key(program);
        let is_tool = find_row(&words, |_, _| true).is_some();
        let is_declaration = matches!(program, "" | "local" | "declare" | "readonly" | "typeset");
        if is_tool || (starts_something && !is_declaration && !examines) {
            self.decide(assignments.iter().chain(values).flat_map(|value| &value.sources));
        }
        let takes_a_list =
            |words: &[String]| words.first().is_some_and(|it| it == "xargs" || it == "read" || is_shell(it));
        let is_list = program == "xargs" || (program == "read" && place.repeats);
        if !is_examined && (is_list || place.piped_to.iter().any(|words| takes_a_list(words))) {
            let files = self.touched[start..].to_vec();
            self.decide(&files);
        }
        if is_condition(program) && place.status != Status::Unasked && !shell.is_examined {
            self.guard(&words, place.status, later, start, shell);
        }

        shell.printed = self.output_of(&words, shell).filter(|_| place.piped_to.is_empty());
        if self.builtin(assignments, values, place.is_optional, shell) {
            return;
        }
        let was_examined = std::mem::replace(&mut shell.is_examined, is_examined);
        // A script asks a question of its program under test with plain words, and branches on the answer.
        let asks = place.status != Status::Unasked
            && literal.iter().skip(1).any(|word| !word.starts_with('-'))
            && literal.iter().skip(1).all(|word| !word.contains(['$', '`']));
        if let Some(function) = shell.functions.get(program).cloned() {
            self.function(&function, &words, values, asks, shell);
        } else if matches!(program, "." | "source") {
            self.source(&words, shell);
        } else {
            let mut child = shell.clone();
            assignments.iter().for_each(|assignment| self.assign(assignment, false, &mut child));
            let mut all: Vec<String> = assignments.iter().map(|value| value.text.clone()).collect();
            all.extend(words.iter().cloned());
            // `sh < script` runs the script.
            all.extend(input.filter(|_| is_shell(program) && words.len() == 1).map(|file| file.text));
            self.asking_command(&all, asks, &child);
        }
        shell.is_examined = was_examined;
    }

    fn note_files_read(&mut self, words: &[String], input: Option<&Value>, shell: &Shell) {
        let Some((program, arguments)) = words.split_first() else { return };
        let start = self.touched.len();
        for word in arguments.iter().filter(|word| reads_files(program) && !word.starts_with('-')) {
            // A file that `cat` does not find may be added by a change.
            self.touched.extend(if program == "cat" {
                shell.locate(word)
            } else {
                self.file_named(word, shell)
            });
        }
        self.touched.extend(input.and_then(|file| shell.locate(&file.text)));
        self.touched.extend(input.iter().flat_map(|file| file.sources.iter().cloned()));
        let names_a_file =
            arguments.iter().any(|word| word.contains('*') || self.file_named(word, shell).is_some());
        self.looks += usize::from(names_a_file || self.touched.len() > start);
    }

    /// A condition that lets a script pass early, or leave a command out, makes settings of what it looks at.
    fn guard(&mut self, words: &[String], status: Status, later: &[Statement], start: usize, shell: &Shell) {
        let later = flatten(&later[..later.len().min(GUARD_REACH)]);
        let later: Vec<Vec<String>> = later.into_iter().take(GUARD_REACH).map(Simple::literal).collect();
        let Some(next) = later.iter().find(|words| !matches!(words[0].as_str(), "echo" | "printf")) else {
            return;
        };
        let passes_early =
            matches!(next[0].as_str(), "exit" | "return") && next.get(1).is_none_or(|code| code == "0");
        let may_be_skipped = status == Status::Tested && !is_utility(&next[0]) && !is_assignment(&next[0]);
        if !passes_early && !may_be_skipped {
            return;
        }
        for pair in words
            .windows(2)
            .filter(|pair| matches!(pair[0].as_str(), "-e" | "-f" | "-d" | "-s" | "-x" | "-r"))
        {
            shell.locate(&pair[1]).into_iter().for_each(|path| self.probe(path));
        }
        // With no tool after it, the condition is itself the check, and what it reads is under test.
        if later.iter().any(|words| find_row(words, |_, _| true).is_some()) {
            let read: Vec<String> = self.touched[start..]
                .iter()
                .filter(|file| !self.plan.files.contains_key(*file))
                .cloned()
                .collect();
            self.decide(&read);
        }
    }

    /// Does what a command does to the shell itself. Says whether that is all that it does.
    fn builtin(
        &mut self,
        assignments: &[Value],
        values: &[Value],
        is_optional: bool,
        shell: &mut Shell,
    ) -> bool {
        let Some((program, arguments)) = values.split_first() else {
            assignments.iter().for_each(|assignment| self.assign(assignment, is_optional, shell));
            return true;
        };
        let mut operands = arguments.iter().filter(|value| !value.text.starts_with('-') || value.text == "-");
        match program.text.as_str() {
            "export" | "local" | "declare" | "readonly" | "typeset" => {
                if program.text == "export" {
                    self.plan.commands.push(values.iter().map(|value| value.text.clone()).collect());
                }
                operands.for_each(|assignment| self.assign(assignment, is_optional, shell));
            }
            "cd" | "pushd" | "popd" => {
                let to = operands.next().map_or("-", |value| &value.text);
                match if to == "-" { Some(shell.previous_folder.clone()) } else { shell.locate(to) } {
                    Some(folder) if !folder.contains('*') => {
                        shell.previous_folder = std::mem::replace(&mut shell.folder, folder);
                    }
                    _ if shell.is_examined => {}
                    _ => self.gap("a `cd` to a folder that is not known"),
                }
            }
            "shift" => {
                let kept = shell.arguments.iter().enumerate().filter(|(at, _)| *at != 1);
                shell.arguments = kept.map(|(_, value)| value.clone()).collect();
            }
            "read" => operands.for_each(|name| shell.set(&name.text, Value::new(UNKNOWN))),
            _ => return false,
        }
        true
    }

    fn assign(&mut self, assignment: &Value, is_optional: bool, shell: &mut Shell) {
        let Some((name, text)) = assignment.text.split_once('=') else { return };
        let mut value = Value { text: text.to_owned(), sources: assignment.sources.clone() };
        let is_sourced = |file: &&String| self.sourced.iter().any(|(sourced, _)| sourced == *file);
        value.sources.extend(shell.file.iter().filter(is_sourced).cloned());
        let earlier = shell.variables.get(name.trim_end_matches('+')).cloned();
        match earlier {
            Some(earlier) if name.ends_with('+') => {
                value.text = format!("{} {text}", earlier.text);
                value.sources.extend(earlier.sources.iter().cloned());
            }
            // Either value may hold. Whatever uses the variable then depends on the files that either names.
            Some(earlier) if is_optional && earlier.text != text && !text.contains(&earlier.text) => {
                let words = text.split([' ', '=']).chain(earlier.text.split([' ', '=']));
                value.sources.extend(words.filter_map(|word| self.file_named(word, shell)));
                value.sources.extend(earlier.sources.iter().cloned());
                value.text = UNKNOWN.to_owned();
            }
            _ => {}
        }
        shell.set(name.trim_end_matches('+'), value);
    }

    fn function(
        &mut self,
        function: &Function,
        words: &[String],
        values: &[Value],
        asks: bool,
        shell: &mut Shell,
    ) {
        function.is_called.set(true);
        let (checks, looks) = (self.checks, self.looks);
        let arguments = shell.arguments.first().cloned().unwrap_or_default();
        let arguments = std::iter::once(arguments).chain(values[1..].iter().cloned()).collect();
        let outer_arguments = std::mem::replace(&mut shell.arguments, arguments);
        let outer_file = std::mem::replace(&mut shell.file, function.file.clone());
        self.call(words, &shell.folder.clone(), |walker| {
            walker.statements(&function.body, shell);
            true
        });
        shell.arguments = outer_arguments;
        shell.file = outer_file;
        if let Some(file) = function.file.as_ref().filter(|file| Some(*file) != shell.file.as_ref()) {
            let is_under_test = shell.is_examined || (asks && self.looks == looks);
            self.ran(file, checks, if is_under_test { FileUse::UnderTest } else { FileUse::Run });
        }
    }

    fn source(&mut self, words: &[String], shell: &mut Shell) {
        let Some(path) = words.get(1).and_then(|word| shell.locate(word)) else {
            return self.gap("a sourced file whose name is not known");
        };
        if !self.sourced.iter().any(|(known, by)| *known == path && *by == shell.file) {
            self.sourced.push((path.clone(), shell.file.clone()));
        }
        if shell.is_examined {
            self.mark(&path, FileUse::UnderTest);
        }
        let Some(text) = self.text_of(&path) else { return };
        let script = self.parse(&text);
        if !script.is_whole {
            self.gap(&format!("`{path}`, which does not parse"));
        }
        let checks = self.checks;
        let outer_file = shell.file.replace(path.clone());
        let was_silent = std::mem::replace(&mut shell.is_silent, true);
        self.call(words, &shell.folder.clone(), |walker| {
            walker.statements(&script.statements, shell);
            true
        });
        shell.file = outer_file;
        shell.is_silent = was_silent;
        // Functions and variables wait to be used. A setting of the shell, or an export, acts on what follows.
        let acts = |statement: &Statement| matches!(statement, Statement::Simple(simple) if matches!(simple.words[0].literal.as_str(), "export" | "alias" | "trap"));
        if self.checks > checks || (!shell.is_examined && script.statements.iter().any(acts)) {
            self.mark(&path, FileUse::Settings);
        }
    }

    /// Whether a command that starts nothing is a step all the same: a condition after a tool may be a check.
    pub(super) fn is_step(&self, program: &str) -> bool {
        !is_inert(program) || (is_condition(program) && self.steps.iter().any(|step| step.tool.is_some()))
    }
}
