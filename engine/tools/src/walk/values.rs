//! Expands the shell's words as far as the text of scripts tells, and notes which files each came from.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Shell, Walker};
use crate::paths::{join, parent};
use crate::shell::{Part, Word};

/// Stands for the absolute path of the project's root, which is not known here.
pub(crate) const ROOT: &str = "/.project-root";
/// Stands for text that only running could tell. Read again as shell, it is still not known.
pub(crate) const UNKNOWN: &str = "${unknown}";

const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_VARIABLES: usize = 256;
const MAX_SOURCES: usize = 16;
pub(super) const MAX_WORDS: usize = 1000;

#[derive(Clone, Default)]
pub(super) struct Value {
    pub text: String,
    /// The files whose content, or output, went into it.
    pub sources: BTreeSet<String>,
}

impl Value {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), sources: BTreeSet::new() }
    }

    fn append(&mut self, other: &Value) {
        self.text.push_str(if self.text.len() + other.text.len() > MAX_VALUE_BYTES {
            UNKNOWN
        } else {
            &other.text
        });
        self.sources
            .extend(other.sources.iter().take(MAX_SOURCES.saturating_sub(self.sources.len())).cloned());
    }
}

pub(super) fn absolute(path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{ROOT}/{path}") }
}

impl Shell {
    pub(super) fn set(&mut self, name: &str, value: Value) {
        if self.variables.len() < MAX_VARIABLES || self.variables.contains_key(name) {
            self.variables.insert(name.to_owned(), Rc::new(value));
        }
    }

    fn get(&self, name: &str) -> Option<Value> {
        match name {
            "PWD" => Some(Value::new(&absolute(&self.folder))),
            "BASH_SOURCE" => self.file.as_deref().map(|file| Value::new(&absolute(file))),
            "@" | "*" => Some(self.arguments.iter().skip(1).fold(Value::default(), |mut all, argument| {
                all.append(argument);
                all.append(&Value::new(" "));
                all
            })),
            _ => match name.parse::<usize>() {
                Ok(at) => Some(self.arguments.get(at).cloned().unwrap_or_default()),
                Err(_) => self.variables.get(name).map(|value| Value::clone(value)),
            },
        }
    }
}

impl Walker<'_> {
    /// The arguments that a word becomes. What its substitutions run is under test if `is_examined`.
    pub(super) fn fields(&mut self, word: &Word, shell: &Shell, is_examined: bool) -> Vec<Value> {
        let splits = match word.parts.as_slice() {
            [Part::Variable { name, .. }] if name == "@" => {
                return shell.arguments.iter().skip(1).cloned().collect();
            }
            [Part::Variable { .. } | Part::Output(_)] => !word.is_quoted || word.literal.ends_with("[@]}"),
            _ => false,
        };
        let value = self.value(word, shell, is_examined);
        if !splits || (value.text.trim().is_empty() && !value.sources.is_empty()) {
            return vec![value];
        }
        let field = |text: &str| Value { text: text.to_owned(), sources: value.sources.clone() };
        value.text.split_whitespace().take(MAX_WORDS + 1).map(field).collect()
    }

    pub(super) fn value(&mut self, word: &Word, shell: &Shell, is_examined: bool) -> Value {
        let mut value = Value::default();
        for part in &word.parts {
            let next = match part {
                Part::Text(text) => Value::new(text),
                Part::Unknown => Value::new(UNKNOWN),
                Part::Variable { name, default } => match (shell.get(name), default) {
                    (Some(set), _) if !set.text.is_empty() => set,
                    (_, Some(default)) => self.value(default, shell, is_examined),
                    (set, None) => set.unwrap_or_else(|| Value::new(UNKNOWN)),
                },
                Part::Output(statements) => {
                    let start = self.touched.len();
                    let mut inner = Shell { is_examined, printed: None, ..shell.silent() };
                    self.statements(statements, &mut inner);
                    let mut output = Value::new(inner.printed.as_deref().map_or(UNKNOWN, str::trim_end));
                    output.sources.extend(self.touched[start..].iter().take(MAX_SOURCES).cloned());
                    output
                }
            };
            value.append(&next);
        }
        value
    }

    /// What a command prints, for the few by which scripts find their folder or read a list.
    pub(super) fn output_of(&mut self, words: &[String], shell: &Shell) -> Option<String> {
        let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| *word != "--").collect();
        match words.as_slice() {
            ["pwd", ..] => Some(absolute(&shell.folder)),
            ["git", "rev-parse", "--show-toplevel"] => Some(ROOT.to_owned()),
            ["dirname", path] => Some(absolute(parent(&shell.locate(path)?))),
            ["realpath" | "readlink", .., path] => Some(absolute(&join("", &shell.locate(path)?))),
            ["echo", rest @ ..] | ["ls", rest @ ..] => Some(rest.join(" ")),
            ["cat", file] => self.text_of(&self.file_named(file, shell)?),
            _ => None,
        }
    }
}
