//! Puts the reporters into the scratch folder, and names them in the command's environment.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use mendgate_files::Folder;
use mendgate_tools::{Step, shell_text};

use crate::paths::file_name;
use crate::{Request, TestResult, runner};

/// The name and the text of a file in `reporters/`.
pub(crate) type Reporter = (&'static str, &'static str);

macro_rules! reporters {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/reporters/", $name)))),*]
    };
}
pub(crate) use reporters;

/// The command and the variables to run it with.
pub(crate) struct Launch {
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// What the runners add to one command.
pub(crate) struct Injection<'a> {
    pub request: &'a Request<'a>,
    pub steps: &'a [Step],
    /// The scratch folder's path, which needs no quoting.
    pub scratch: &'a str,
    /// The command to run, which a runner may change.
    pub argv: Vec<String>,
    /// Becomes `settings.json`, for the Python and JavaScript reporters.
    pub settings: serde_json::Map<String, serde_json::Value>,
    /// The paths of the scripts, manifests and makefiles that were followed to find the steps.
    scripts: &'a BTreeSet<String>,
    reporters: BTreeMap<&'static str, &'static str>,
    variables: BTreeMap<String, String>,
    /// What goes before each variable's own value. The reporters take it out again before tests start.
    additions: BTreeMap<String, String>,
    stand_ins: BTreeMap<String, String>,
    /// The variables whose additions also go into the command's own `NAME=VALUE`.
    reassigned: BTreeSet<&'static str>,
    /// Part of `settings.sh`, for the shell reporters.
    shell_variables: String,
}

/// `only` is empty for a run of everything.
pub(crate) fn install(
    request: &Request<'_>,
    steps: &[Step],
    scripts: &BTreeSet<String>,
    only: &[TestResult],
) -> io::Result<Launch> {
    let mut injection = Injection {
        request,
        steps,
        scratch: quotable(request.scratch)?,
        argv: request.argv.to_vec(),
        settings: serde_json::Map::new(),
        scripts,
        reporters: BTreeMap::new(),
        variables: BTreeMap::new(),
        additions: BTreeMap::new(),
        stand_ins: BTreeMap::new(),
        reassigned: BTreeSet::new(),
        shell_variables: String::new(),
    };
    injection.add_reporters(reporters!["hide.sh"]);
    for runner in runner::all() {
        runner.inject(&mut injection);
        if !only.is_empty() {
            runner.narrow(only, &mut injection);
        }
    }
    injection.write_files(only)?;
    Ok(injection.into_launch())
}

impl Injection<'_> {
    /// Puts these files into the scratch folder.
    pub fn add_reporters(&mut self, reporters: &[Reporter]) {
        self.reporters.extend(reporters.iter().copied());
    }

    /// Sets a variable, replacing any value that it has.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    /// Puts `added` before the value that a variable has in the command's environment.
    pub fn prepend(&mut self, name: &str, added: String) {
        self.additions.insert(name.to_owned(), added);
    }

    /// Like [`Self::prepend`], and also where the command itself says `NAME=VALUE`.
    pub fn prepend_even_if_assigned(&mut self, name: &'static str, added: String) {
        self.prepend(name, added);
        self.reassigned.insert(name);
    }

    /// Has `PATH` find `script`, a shell script with any arguments, in place of `program`.
    pub fn stand_in(&mut self, program: &str, script: String) {
        self.stand_ins.insert(program.to_owned(), script);
    }

    /// Sets a shell variable for the reporters that are shell scripts.
    pub fn tell_scripts(&mut self, name: &str, value: &str) {
        self.shell_variables += &format!("{name}={}\n", shell_quote(value));
    }

    /// Whether one of the project's scripts that the command runs holds this text.
    pub fn scripts_mention(&self, text: &str) -> bool {
        self.scripts.iter().filter_map(|path| (self.request.read)(path)).any(|script| script.contains(text))
    }

    fn write_files(&mut self, only: &[TestResult]) -> io::Result<()> {
        let folder = Folder::open(self.request.scratch)?;
        for (name, text) in &self.reporters {
            folder.write(name, text)?;
        }
        if !self.stand_ins.is_empty() && (self.request.env)("PATH").is_some() {
            for (name, script) in &self.stand_ins {
                write_program(
                    &folder.make_folder("bin")?,
                    name,
                    &format!("#!/bin/sh\nexec sh {script} \"$@\"\n"),
                )?;
            }
            self.prepend("PATH", format!("{}/bin", self.scratch));
        }

        self.settings.extend([
            ("root".to_owned(), self.request.cwd.to_string_lossy().into()),
            ("only".to_owned(), only.iter().map(|test| test.id.as_str()).collect()),
            ("additions".to_owned(), serde_json::json!(self.additions)),
        ]);
        folder.write("settings.json", serde_json::to_string(&self.settings)?)?;

        let hide = |(name, added): (&String, &String)| {
            format!("hide {name} {} '{}'; ", shell_quote(added), separator(name))
        };
        let hiding: String = self.additions.iter().map(hide).collect();
        folder.write("settings.sh", format!("hide_additions() {{ {hiding}}}\n{}", self.shell_variables))
    }

    fn into_launch(mut self) -> Launch {
        for (name, added) in self.additions {
            if self.reassigned.contains(name.as_str()) {
                add_to_assignments(&mut self.argv, &name, &added);
            }
            let value = match (self.request.env)(&name).filter(|value| !value.is_empty()) {
                Some(value) => format!("{added}{}{value}", separator(&name)),
                None => added,
            };
            self.variables.insert(name, value);
        }
        Launch { argv: self.argv, env: self.variables.into_iter().collect() }
    }
}

/// Puts an addition into each `NAME=VALUE` of the command, which would otherwise replace it.
fn add_to_assignments(argv: &mut [String], name: &str, added: &str) {
    let is_shell = shell_text(argv).is_some();
    let words = match argv {
        [.., text] if is_shell => std::slice::from_mut(text),
        [program, rest @ ..] if file_name(program) == "env" => rest,
        _ => return,
    };
    let assignment = format!("{name}=");
    let escape = if is_shell && separator(name) == ' ' { "\\" } else { "" };
    for word in words {
        let values: Vec<usize> = word
            .match_indices(&assignment)
            .filter(|(at, _)| *at == 0 || (is_shell && word[..*at].ends_with([' ', '\n', ';', '&', '('])))
            .map(|(at, _)| at + assignment.len())
            .filter(|value| word[*value..].starts_with(|c: char| !c.is_whitespace()))
            .collect();
        for value in values.into_iter().rev() {
            word.insert_str(value, &format!("{added}{escape}{}", separator(name)));
        }
    }
}

fn separator(variable: &str) -> char {
    if variable.ends_with("PATH") { ':' } else { ' ' }
}

/// Cargo, Go and Node each split their variable by rules of their own, and cargo's has no quoting.
fn quotable(scratch: &Path) -> io::Result<&str> {
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
    scratch.to_str().filter(is_plain).ok_or_else(|| {
        let message = format!(
            "test runners cannot be given the scratch folder {}: choose a path of letters, digits and /._-+@ only",
            scratch.display()
        );
        io::Error::new(io::ErrorKind::InvalidInput, message)
    })
}

fn write_program(folder: &Folder, name: &str, text: &str) -> io::Result<()> {
    let mut file = folder.create(name)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    file.write_all(text.as_bytes())?;
    // A process that another thread starts now has the file open for writing until it calls exec, and Linux runs no
    // such file ("Text file busy"). The lock lasts as long as any copy of this handle, so a second one waits for that.
    file.lock()?;
    drop(file);
    folder.file(name)?.lock_shared()
}

fn shell_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}

/// Whether these names can all be arguments of one command, whose size the system limits.
pub(crate) fn fit_in_arguments(names: &[&str]) -> bool {
    names.iter().map(|name| name.len() + 12).sum::<usize>() < 100_000
}

/// Whether a test's name means only itself, to a shell and in a pattern.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || "_:#".contains(c))
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_program_runs_at_once_while_other_threads_start_processes() {
        let write_and_run = || {
            let scratch = tempfile::tempdir().unwrap();
            let folder = Folder::open(scratch.path()).unwrap();
            for name in (0..200).map(|number| number.to_string()) {
                write_program(&folder, &name, "#!/bin/sh\n").unwrap();
                assert!(Command::new(scratch.path().join(name)).status().unwrap().success());
            }
        };
        std::thread::scope(|threads| (0..8).for_each(|_| drop(threads.spawn(write_and_run))));
    }
}
