//! Follows one command whose words are known: to a tool, to a script, or to the command that it starts.

use super::values::{Value, absolute};
use super::{Shell, Walker};
use crate::command::{
    find_row, find_tool, flag_values, has_word, is_interpreter, is_launcher, is_python, is_shell, is_utility,
    operands, runs_its_arguments,
};
use crate::package::runs_scripts;
use crate::paths::{file_name, join};
use crate::plan::FileUse;
use crate::shell::is_assignment;
use crate::tool::{Purpose, Row, SETTINGS_FLAGS};

/// The flags of interpreters that take a value which is not the script.
const INTERPRETER_FLAGS: &[&str] = &["-W", "-X", "-r", "--require", "--import", "--loader", "--env-file"];
/// Signs that a script in another language starts programs.
const SPAWNS: &[&str] = &["subprocess", "child_process", "system(", "execa", "pytest.main", "os/exec"];

impl Walker<'_> {
    pub(super) fn command(&mut self, words: &[String], shell: &Shell) {
        self.asking_command(words, false, shell);
    }

    /// With `asks`, the caller gives the command plain words and branches on its exit status.
    pub(super) fn asking_command(&mut self, all: &[String], asks: bool, shell: &Shell) {
        let (assignments, words) = all.split_at(all.iter().take_while(|word| is_assignment(word)).count());
        let Some(program) = words.first() else { return };
        if !self.spend(0) {
            return self.step(words, shell);
        }
        if is_utility(program) {
            self.checks += usize::from(matches!(program.as_str(), "diff" | "cmp"));
            self.looks += usize::from(matches!(program.as_str(), "git" | "ls"));
            let has_script = matches!(program.as_str(), "awk" | "jq") && !shell.is_examined;
            for script in flag_values(words, &["-f"]).into_iter().filter(|_| has_script) {
                shell.locate(script).into_iter().for_each(|path| self.mark(&path, FileUse::Run));
            }
            if let ("trap", Some(handler)) = (program.as_str(), words.get(1)) {
                self.shell_text(handler, &shell.silent());
            }
            if self.is_step(program) {
                self.step(words, shell);
            }
        } else if self.call(words, &shell.folder, |walker| walker.follow(words, asks, shell)) {
            self.plan.commands.extend((!assignments.is_empty()).then(|| assignments.to_vec()));
        } else {
            self.plan.commands.push(all.to_vec());
            self.step(words, shell);
        }
    }

    /// Follows a command. Says whether its steps were found; if not, it is one step itself.
    fn follow(&mut self, words: &[String], asks: bool, shell: &Shell) -> bool {
        let program = words[0].as_str();
        match file_name(program) {
            _ if is_shell(program) => return self.start_shell(words, asks, shell),
            "make" | "gmake" => return self.make(&words[1..], shell),
            "just" => return self.just(&words[1..], shell),
            _ if self.manifest_task(words, shell) => return true,
            _ => {}
        }
        if let Some(has_steps) = self.package_scripts(words, shell) {
            return has_steps;
        }
        let silent = shell.silent();
        let is_tool = self.tool(words, &silent);
        if is_interpreter(program) {
            self.interpret(words, is_tool, &silent);
        } else if let Some(path) = self.project_program(program, is_tool, shell) {
            let has_steps = find_tool(words).is_none();
            return self.run_file(&path, words, asks, if has_steps { shell } else { &silent }) && has_steps;
        } else if program == "eval" {
            self.shell_text(&words[1..].join(" "), &silent);
        } else if file_name(program) == "concurrently" {
            for (_, text) in operands(&words[1..], &["-n", "--names", "-c", "-s", "--success"]) {
                self.shell_text(&text.replacen("npm:", "npm run ", 1), &silent);
            }
        } else if !is_tool {
            let is_wrapper = runs_its_arguments(program);
            let is_launched = self.launch(&words[1..], is_wrapper, &silent);
            let names = if is_wrapper && !is_launched { words } else { &words[..1] };
            let is_unknown = |word: &String| word.contains(['$', '`']) && !is_assignment(word);
            if names.iter().any(is_unknown) && !shell.is_examined {
                self.gap("a program whose name is not known");
            }
            if !is_launched {
                self.unknown_program(words, shell);
            }
        }
        false
    }

    /// A program that is not in the table may be a checker, if it says so or a script or recipe hides its purpose.
    fn unknown_program(&mut self, words: &[String], shell: &Shell) {
        self.looks += 1;
        let says = |names: &[&str]| words.iter().any(|word| has_word(word, names));
        let is_hidden = shell.is_indirect && !shell.is_examined && !says(&["test", "tests"]);
        self.plan.may_hide_a_checker |= is_hidden || says(&["lint"]);
    }

    /// Follows the command that starts somewhere among `words`. With `runs_files`, a file of the project can
    /// be its program; otherwise such a file is taken for an argument, as in `zip all run.sh`, unless it
    /// is a script that is written the way one is run: `./run.sh`.
    pub(super) fn launch(&mut self, words: &[String], runs_files: bool, shell: &Shell) -> bool {
        let starts = |at: usize| {
            let word = words[at].as_str();
            let is_written_to_run = word.starts_with("./") && word.ends_with(".sh");
            let is_value =
                at > 0 && !word.ends_with(".sh") && words[at - 1].starts_with('-') && words[at - 1] != "--";
            is_known_program(&words[at..])
                || (((runs_files && !is_value) || is_written_to_run)
                    && self.file_named(word, shell).is_some())
        };
        let Some(at) = (0..words.len()).find(|at| starts(*at)) else { return false };
        let mut inner = words[at..].to_vec();
        if let Some(path) = self.file_named(&inner[0], shell).filter(|_| !is_known_program(&inner)) {
            inner[0] = absolute(&path);
        }
        self.command(&inner, shell);
        true
    }

    /// Notes the tool that a command starts, if any, and the files that it is told to take its settings from.
    fn tool(&mut self, words: &[String], shell: &Shell) -> bool {
        let found = find_row(words, |_, row| row.purpose != Purpose::RunsTasks);
        let Some((_, row, arguments)) = found.or_else(|| find_row(words, |_, _| true)) else { return false };
        self.checks += 1;
        self.looks += 1;
        self.plan.tools.insert(row.name);
        self.plan.checked.extend(row.is_checker().then_some(row.ecosystem));

        let own = &words[arguments..];
        let mut named = flag_values(words, SETTINGS_FLAGS);
        named.extend(flag_values(own, row.settings_flags));
        named.extend(own.iter().filter_map(|word| word.strip_prefix('@')));
        let mut files = Vec::new();
        for name in named {
            let Some(path) = shell.locate(name) else {
                self.gap(&format!("the settings that `{}` is given", row.name));
                continue;
            };
            // A plug-in is named as a module.
            let module = shell.locate(&name.replace('.', "/")).unwrap_or_default();
            let modules = [format!("{module}.py"), format!("{module}/__init__.py"), format!("{path}.js")];
            files.extend(modules.into_iter().filter(|file| self.listing.contains(file.as_str())));
            files.push(path);
        }
        self.decide(&files);
        if row.purpose == Purpose::RunsTasks {
            self.task_runner(row, files, shell);
        }
        true
    }

    /// The format of a task runner's files is not read, but a line of one may be a command that can be followed.
    fn task_runner(&mut self, row: &Row, mut files: Vec<String>, shell: &Shell) {
        self.gap(&format!("the commands that `{}` runs", row.name));
        files.extend(row.task_files.iter().map(|file| join(&shell.folder, file)));
        self.decide(&files);
        let shell = Shell { is_indirect: true, ..shell.clone() };
        for text in files.iter().filter_map(|file| self.text_of(file)).collect::<Vec<_>>() {
            for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
                let words = loose_words(&line.replace("{toxinidir}", "."));
                // Following the runner's own name again would only read these files again.
                if !words.iter().any(|word| word == row.name) {
                    self.launch(&words, line.contains("./") || line.contains(".sh"), &shell);
                }
            }
        }
    }

    /// `sh -c TEXT` or `sh FILE`.
    fn start_shell(&mut self, words: &[String], asks: bool, shell: &Shell) -> bool {
        let is_flag = |word: &str| word.starts_with(['-', '+']);
        let has_letter =
            |word: &str, letter| is_flag(word) && !word.starts_with("--") && word.contains(letter);
        let is_option_name = |at: usize| has_letter(&words[at - 1], 'o');
        let Some(at) = (1..words.len()).find(|&at| !is_flag(&words[at]) && !is_option_name(at)) else {
            self.gap("a shell that reads its commands from its input");
            return false;
        };
        let has_flag = |letter| words[1..at].iter().any(|word| has_letter(word, letter));
        if has_flag('c') {
            let arguments = words[at + 1..].iter().map(|word| Value::new(word)).collect();
            self.shell_text(&words[at], &Shell { arguments, ..shell.clone() });
            return true;
        }
        // `-n` only checks the script's syntax.
        if has_flag('n') {
            return false;
        }
        let path = shell.locate(&words[at]);
        let text = path.as_ref().and_then(|path| self.text_of(path));
        let is_pattern = path.as_ref().is_some_and(|path| path.contains('*'));
        if text.is_none() && !is_pattern && !shell.is_examined {
            self.gap(&format!("the script `{}`, which is not a file of the project", words[at]));
        }
        path.is_some_and(|path| {
            self.run_shell_script(&path, text, &words[at + 1..], asks && words.len() > at + 1, shell)
        })
    }

    /// The path of a program that is named by one, or is found in a folder of the project through `PATH`.
    fn project_program(&self, program: &str, is_tool: bool, shell: &Shell) -> Option<String> {
        if program.contains('/') {
            // `node_modules/.bin/jest` is installed, and not the project's own.
            let may_be_installed = is_tool || is_launcher(program);
            return shell
                .locate(program)
                .filter(|_| !may_be_installed || self.file_named(program, shell).is_some());
        }
        let mut folders = shell.variables.get("PATH")?.text.split(':');
        folders.find_map(|folder| self.file_named(&format!("{folder}/{program}"), shell))
    }

    /// A file that is run by its path. Says whether it is a shell script whose steps were found.
    fn run_file(&mut self, path: &str, words: &[String], asks: bool, shell: &Shell) -> bool {
        let text = self.text_of(path).filter(|text| !text.contains('\0'));
        let first_line = text.as_ref().and_then(|text| text.lines().next()).unwrap_or_default();
        let is_script = match first_line.strip_prefix("#!") {
            Some(interpreter) => interpreter.split(' ').any(is_shell),
            // The shell runs a file with no such line itself.
            None => text.is_some() && (!file_name(path).contains('.') || path.ends_with(".sh")),
        };
        if is_script {
            return self.run_shell_script(path, text, &words[1..], asks, shell);
        }
        self.run_other_script(path, text, &shell.silent());
        if find_row(words, |_, _| true).is_none() {
            self.unknown_program(words, shell);
        }
        false
    }

    fn run_shell_script(
        &mut self,
        path: &str,
        text: Option<String>,
        given: &[String],
        asks: bool,
        shell: &Shell,
    ) -> bool {
        let (checks, looks) = (self.checks, self.looks);
        if let Some(text) = &text {
            let arguments =
                std::iter::once(&absolute(path)).chain(given).map(|word| Value::new(word)).collect();
            self.shell_text(
                text,
                &Shell { arguments, file: Some(path.to_owned()), is_indirect: true, ..shell.clone() },
            );
        }
        // A script that looks at nothing but its arguments cannot be a check of the project.
        let only_answers = asks
            && text.is_some()
            && self.looks == looks
            && !given.iter().any(|word| self.file_named(word, shell).is_some());
        let used = if shell.is_examined || (only_answers && shell.is_indirect) {
            FileUse::UnderTest
        } else if (shell.is_indirect && text.is_some()) || path.contains('*') {
            FileUse::Run
        } else {
            FileUse::Settings
        };
        self.ran(path, checks, used);
        text.is_some()
    }

    /// Notes that a file's code was run. If checks were met since `checks` was counted, it decides on them.
    pub(super) fn ran(&mut self, path: &str, checks: usize, used: FileUse) {
        self.mark(path, if self.checks > checks { FileUse::Settings } else { used });
        self.touched.push(path.to_owned());
        self.looks += 1;
    }

    /// `python FILE`, `python -m MODULE`, `node -e TEXT` and the like.
    fn interpret(&mut self, words: &[String], is_tool: bool, shell: &Shell) {
        let arguments = &words[1..];
        let valued = [INTERPRETER_FLAGS, if is_python(&words[0]) { &[] } else { &["-I"] }].concat();
        let Some((at, name)) = operands(arguments, &valued).find(|(_, word)| *word != "run") else {
            // Its program comes from a here-document or a pipe.
            self.checks += 1;
            return;
        };
        if !is_tool {
            self.unknown_program(words, shell);
        }
        let path = match at.checked_sub(1).map(|before| arguments[before].as_str()) {
            Some("-c" | "-e" | "-p" | "--eval" | "--print") => {
                self.checks += 1;
                None
            }
            Some("-m") if is_python(&words[0]) => {
                let module = name.replace('.', "/");
                [".py", "/__main__.py"]
                    .iter()
                    .find_map(|end| self.file_named(&format!("{module}{end}"), shell))
            }
            _ => shell.locate(name),
        };
        if let Some(path) = path {
            let text = self.listing.contains(path.as_str()).then(|| self.text_of(&path)).flatten();
            self.run_other_script(&path, text, shell);
        }
    }

    /// A script in another language is not parsed, but the strings in one that starts programs may be commands.
    fn run_other_script(&mut self, path: &str, text: Option<String>, shell: &Shell) {
        let checks = self.checks;
        let text = text.filter(|text| SPAWNS.iter().any(|sign| text.contains(sign))).unwrap_or_default();
        self.checks += usize::from(text.contains("pytest.main("));
        // It may well compare their output with what it expects.
        let inner = Shell { is_indirect: true, is_examined: true, ..shell.clone() };
        for line in text.lines() {
            let quoted: Vec<&str> = line.split(['"', '\'', '`']).skip(1).step_by(2).collect();
            let words = loose_words(quoted.join(" ").trim_start_matches("-m "));
            let is_script = |first: &String| first.ends_with(".sh") && first.contains('/');
            if is_known_program(&words) || words.first().is_some_and(is_script) {
                self.command(&words, &inner);
            }
        }
        self.ran(path, checks, if shell.is_examined { FileUse::UnderTest } else { FileUse::Run });
    }
}

/// Whether the first word is a tool, or a program that runs scripts or tasks.
fn is_known_program(words: &[String]) -> bool {
    words.first().is_some_and(|program| {
        is_shell(program)
            || is_interpreter(program)
            || runs_scripts(program)
            || matches!(file_name(program), "make" | "gmake" | "just" | "concurrently" | "composer")
            || (!is_assignment(program) && !is_launcher(program) && find_row(words, |_, _| true).is_some())
    })
}

/// The words of a line in some other format, without the punctuation of its strings and lists.
fn loose_words(line: &str) -> Vec<String> {
    let words = line.split(|c: char| c.is_whitespace() || "\"'[](),".contains(c));
    words.filter(|word| !word.is_empty()).take(super::values::MAX_WORDS).map(str::to_owned).collect()
}
