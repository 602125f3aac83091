//! What is left over from working on a change: stray files, changes of mode and lines that print for debugging.
//!
//! These are only suspects. The gates run without them, and one that a gate needs stays.

use mendgate_diff::Edit;

use crate::changed::Changed;
use crate::role::is_code;
use crate::words::{among, extension, file_name, folder, has_word, mentions, pattern, stem, text_of, words};
use crate::{Context, Role};

/// What editors, patch tools and shells leave.
const LEFTOVER_EXTENSIONS: &str = "bak backup orig rej old tmp temp swp swo log pid save";
const SCRATCH_WORDS: &str = "scratch tmp temp debug dbg repro reproduce junk bak backup untitled";
/// What is put after a file's name to make the name of its copy.
const COPY_WORDS: &str = "old orig original copy new fixed backup bak";

/// What may show that a new file has a purpose.
pub(crate) struct Surroundings<'a> {
    pub changed: &'a [Changed<'a>],
    pub context: &'a Context<'a>,
    /// Every path of the baseline.
    pub baseline: &'a [String],
}

impl Surroundings<'_> {
    /// Whether the change adds `file` for no purpose that shows.
    pub fn is_stray(&self, file: &Changed) -> bool {
        // No runner finds a program's `main` by itself.
        let is_found = |test: crate::code::Node| test.name() != Some("main");
        let holds_tests = file.after.parsed.as_ref().is_some_and(|parsed| parsed.tests().any(is_found));
        let is_run = self.context.known_test_paths.iter().any(|known| known == file.path);
        if file.before.exists || is_run || file.role == Role::RunnerConfig {
            return false;
        }
        let is_suspect = has_odd_name(file.path)
            || (!holds_tests && (self.is_scratch_code(file) || self.is_copy(file.path)))
            || self.is_unlike_its_neighbours(file);
        is_suspect && !self.is_named(file.path)
    }

    fn is_scratch_code(&self, file: &Changed) -> bool {
        // Go compiles every file of a folder, and some runners load every one, with no word of its name anywhere.
        let is_program = || pattern!(r"\b(?:void|int) main *\(").is_match(&text_of(file.after.bytes));
        is_code(file.path)
            && words(stem(file.path)).first().is_some_and(|first| among(first, SCRATCH_WORDS))
            && (folder(file.path).is_empty() || file.role == Role::Test || is_program())
    }

    fn is_copy(&self, path: &str) -> bool {
        let mut name = words(stem(path));
        name.pop().is_some_and(|last| among(&last, COPY_WORDS))
            && is_code(path)
            && self.neighbours(path).any(|other| words(stem(other)) == name)
    }

    /// A test may read all the files of a folder, or all of one kind, without naming any. So a file is spared where
    /// there are others of its kind, and a test's data is doubted only where it lies among the tests' code.
    fn is_unlike_its_neighbours(&self, file: &Changed) -> bool {
        let (path, kind) = (file.path, extension(file.path));
        let is_in_test_root = among(file_name(folder(path)), "test tests __tests__");
        let is_among_tests = file.role == Role::TestData
            && is_in_test_root
            && (among(kind, "txt md out") || kind.is_empty())
            && !file_name(path).starts_with(['.', '_'])
            && !has_word(stem(path), "requirements constraints makefile dockerfile cmake");
        let is_in_new_data =
            file.role == Role::TestData && !is_in_test_root && self.neighbours(path).next().is_none();
        (is_among_tests || (among(kind, LEFTOVER_EXTENSIONS) && !is_in_new_data))
            && self.neighbours(path).all(|other| extension(other) != kind)
            && !self.texts(path).any(|text| text.contains(&format!("*.{kind}")))
    }

    fn neighbours<'s>(&'s self, path: &'s str) -> impl Iterator<Item = &'s str> {
        self.baseline.iter().map(String::as_str).filter(move |other| folder(other) == folder(path))
    }

    fn is_named(&self, path: &str) -> bool {
        // Code is imported by its stem, which is often a plain word, so that counts only on a line that imports.
        let imports = |line: &str| {
            mentions(line, stem(path)) && has_word(line, "import from require mod use include source")
        };
        let is_quoted = |text: &str| {
            let is_backup = !extension(stem(path)).is_empty();
            !is_backup
                && ['"', '\''].iter().any(|quote| text.contains(&format!("{quote}{}{quote}", stem(path))))
        };
        self.texts(path).any(|text| {
            mentions(&text, file_name(path))
                || is_quoted(&text)
                || (is_code(path) && text.lines().any(imports))
        })
    }

    /// The texts that could name the file at `path`.
    fn texts<'s>(&'s self, path: &'s str) -> impl Iterator<Item = std::borrow::Cow<'s, str>> {
        let changed = self.changed.iter().filter(move |file| file.path != path && !has_odd_name(file.path));
        let tests = self.context.test_files.iter().filter(move |(other, _)| other != path);
        changed.map(|file| file.after.bytes).chain(tests.map(|(_, bytes)| &**bytes)).map(text_of)
    }
}

/// Whether a name is a piece of a command or of Markdown, or an editor's backup.
fn has_odd_name(path: &str) -> bool {
    let name = file_name(path);
    path.contains(|c: char| c.is_control() || "`*\"<>|".contains(c))
        || name.starts_with(['-', '=', '#', ' '])
        || name.ends_with(['~', ' ', ':'])
}

pub(super) fn is_mode(edit: &Edit, file: &Changed) -> bool {
    edit.whole && edit.old.is_empty() && edit.new.is_empty() && file.before.exists && file.after.exists
}

/// Whether `edit` changes the mode of a file that is no script.
pub(super) fn is_idle_mode(file: &Changed, edit: &Edit) -> bool {
    is_mode(edit, file) && !file.after.bytes.starts_with(b"#!")
}

/// Whether a line of code is there only to watch the program run.
pub(super) fn is_debugging(line: &str) -> bool {
    let always =
        pattern!(r"^(?:dbg!\(.*\)|debugger|breakpoint\(\)|console\.debug\(.*\)|.*\bi?pdb\.set_trace\(\));?$");
    let prints = pattern!(
        r#"^(?:print|e?println!|console\.(?:log|error)|fmt\.Print\w*|System\.(?:out|err)\.print\w*|f?printf|puts)\((?:std(?:err|out), ?)?f?["'`]\W*(?i:debug|dbg)\b.*\);?$"#
    );
    let streams = pattern!(r#"^(?:std::)?c(?:out|err) *<< *"\W*(?i:debug|dbg)\b.*;$"#);
    // Such as `head=%d`, with no word of anything wrong.
    let values = pattern!(
        r#"^(?:f?printf\(|System\.(?:out|err)\.print\w*\(|(?:std::)?c(?:out|err) *<<).*\w ?= ?(?:%|" *(?:\+|<<)).*;$"#
    );
    [always, prints, streams].iter().any(|pattern| pattern.is_match(line.trim()))
        || (values.is_match(line.trim()) && !has_word(line, "error warning usage failed cannot invalid"))
}

/// The same, for a line that would otherwise stay with the fix. It has to say so or write to standard error, and
/// change nothing.
pub(super) fn only_watches(line: &str) -> bool {
    let code = pattern!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#).replace_all(line, "");
    is_debugging(line)
        && has_word(line, "debug dbg debugger breakpoint pdb ipdb stderr cerr err")
        && !pattern!(r"\+\+|--|[^=!<>] ?= [^=]").is_match(&code)
}
