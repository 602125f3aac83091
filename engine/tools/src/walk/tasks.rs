//! Follows make, just and package managers to the shell text that they run.

use std::collections::BTreeSet;

use super::values::absolute;
use super::{Shell, Walker};
use crate::command::{flag_values, operands};
use crate::definitions::{Format, reach};
use crate::make::{DEFAULT_GOAL, Makefile, as_makefile};
use crate::package::{self, PACKAGE_NAME, Request, package_script};
use crate::paths::{file_name, join, parent, upwards};

/// In the order that make prefers.
const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: &[&str] = &["justfile", "Justfile", ".justfile"];
const MAKE_VALUED: &[&str] = &["-C", "--directory", "-f", "--file", "--makefile", "-I", "-o", "-W"];

impl Walker<'_> {
    /// Says whether the steps of the goals were found.
    pub(super) fn make(&mut self, arguments: &[String], shell: &Shell) -> bool {
        let mut shell = Shell { is_indirect: true, ..shell.clone() };
        for folder in flag_values(arguments, &["-C", "--directory"]) {
            let Some(folder) = shell.locate(folder) else {
                self.gap("make in a folder that is not known");
                return false;
            };
            shell.folder = folder;
        }
        let mut files = flag_values(arguments, &["-f", "--file", "--makefile"]);
        if files.is_empty() {
            files.extend(self.first_of(MAKEFILES, &shell.folder));
        }
        // A number is the value of `-j` or `-l`.
        let words = operands(arguments, MAKE_VALUED).map(|(_, word)| word);
        let words: Vec<&str> = words.filter(|word| word.parse::<f64>().is_err()).collect();
        self.recipes(Format::Make, &files, &words, &shell)
    }

    /// just is read as far as it is like make, so it stays one step and one gap.
    pub(super) fn just(&mut self, arguments: &[String], shell: &Shell) -> bool {
        self.gap("the commands that `just` runs");
        let mut shell = Shell { is_indirect: true, ..shell.silent() };
        let mut files = flag_values(arguments, &["-f", "--justfile"]);
        for folder in upwards(&shell.folder.clone()).take(if files.is_empty() { usize::MAX } else { 0 }) {
            if let Some(name) = self.first_of(JUSTFILES, folder) {
                files.push(name);
                shell.folder = folder.to_owned();
                break;
            }
        }
        let words: Vec<&str> = operands(arguments, &["-f", "--justfile"]).map(|(_, word)| word).collect();
        self.recipes(Format::Just, &files, &words, &shell);
        false
    }

    /// The first of the names that a folder has. Adding one of those before it would put that in its place.
    fn first_of(&mut self, names: &[&'static str], folder: &str) -> Option<&'static str> {
        names.iter().copied().find(|name| {
            let path = join(folder, name);
            let is_there = (self.read)(&path).is_some();
            self.probe(path);
            is_there
        })
    }

    /// `words` are goals and `NAME=value`.
    fn recipes(&mut self, format: Format, files: &[&str], words: &[&str], shell: &Shell) -> bool {
        let overrides: Vec<(&str, &str)> = words.iter().filter_map(|word| word.split_once('=')).collect();
        let goals: Vec<&str> = words.iter().copied().filter(|word| !word.contains('=')).collect();
        let mut makefile = Makefile::new(&absolute(&shell.folder), &overrides);
        let mut loaded = Vec::new();
        for file in files {
            makefile.load(file, &mut |name| self.makefiles(name, format, shell, &mut loaded));
        }
        let build = makefile.build(&goals);

        // make remakes its own makefiles first, if it has rules for them.
        let mut wanted: Vec<String> = loaded.iter().map(|(_, name)| name.clone()).collect();
        wanted.extend(build.targets.iter().cloned());
        wanted.extend(goals.is_empty().then(|| DEFAULT_GOAL.to_owned()));
        let names = reach(&makefile.definitions, wanted);
        loaded.iter().for_each(|(path, _)| self.use_tasks(path, format, &names));

        let file_targets = build.file_targets.iter().filter(|_| format == Format::Make);
        let absent = file_targets.filter_map(|target| shell.locate(target)).filter(|path| !self.exists(path));
        let probed = absent.chain(makefile.probed.iter().filter_map(|file| shell.locate(file)));
        probed.collect::<Vec<_>>().into_iter().for_each(|path| self.probe(path));
        for question in &makefile.questions {
            let start = self.touched.len();
            self.shell_text(&format!(": \"{}\"", question.replace('"', "")), &shell.silent());
            let files = self.touched[start..].to_vec();
            self.decide(&files);
        }
        if !build.is_whole || build.lacks_a_rule {
            self.gap(&format!("a part of what making `{}` runs", goals.join(" ")));
        }

        // All are parsed first, since one line may compare what an earlier one wrote.
        let scripts: Vec<_> = build.commands.iter().map(|text| self.parse(text)).collect();
        let own = Shell { is_silent: shell.is_silent || build.lacks_a_rule, file: None, ..shell.clone() };
        scripts.iter().for_each(|script| self.script(script, &own));
        build.alternatives.iter().for_each(|text| self.shell_text(text, &own.silent()));
        !build.lacks_a_rule
    }

    /// The name and text of each makefile that `name` stands for. `loaded` gains their paths and names.
    fn makefiles(
        &mut self,
        name: &str,
        format: Format,
        shell: &Shell,
        loaded: &mut Vec<(String, String)>,
    ) -> Vec<(String, String)> {
        let Some(path) = shell.locate(name) else {
            self.gap("a makefile whose name is not known");
            return Vec::new();
        };
        self.probe(path.clone());
        let paths = if path.contains('*') { self.matching(&path) } else { vec![path] };
        let mut found = Vec::new();
        for path in paths {
            if !loaded.iter().any(|(known, _)| *known == path)
                && let Some(text) = self.text_of(&path)
            {
                found.push((absolute(&path), if format == Format::Just { as_makefile(&text) } else { text }));
                loaded.push((path, name.to_owned()));
            }
        }
        found
    }

    fn use_tasks(&mut self, path: &str, format: Format, names: &BTreeSet<String>) {
        let (_, known) = self.plan.tasks.entry(path.to_owned()).or_insert((format, BTreeSet::new()));
        known.extend(names.iter().cloned());
    }

    /// Follows a task of deno or a script of Composer, and says whether the command runs one.
    pub(super) fn manifest_task(&mut self, words: &[String], shell: &Shell) -> bool {
        let Some((file, name, arguments)) = package::task(words) else { return false };
        let manifest = join(&shell.folder, file);
        let Some(text) = self.text_of(&manifest).and_then(|text| package::task_text(&text, name)) else {
            return false;
        };
        self.decide([&manifest]);
        let shell = Shell { is_indirect: true, file: None, ..shell.clone() };
        self.shell_text(&format!("{text}{}", passed_on(arguments)), &shell);
        true
    }

    /// `None` if the command runs no package script. Otherwise, whether its steps were found.
    pub(super) fn package_scripts(&mut self, words: &[String], shell: &Shell) -> Option<bool> {
        let request = package::request(words)?;
        let Some(folder) = shell.locate(request.folder.unwrap_or(".")) else {
            self.gap("a package in a folder that is not known");
            return None;
        };
        if request.scripts.iter().any(|name| name.contains('$')) {
            self.gap("a package script whose name is not known");
        }
        let mut manifests = Vec::new();
        for folder in upwards(&folder) {
            manifests.push(join(folder, "package.json"));
            if (self.read)(&join(folder, "package.json")).is_some() {
                break;
            }
        }
        let root = manifests.last().map_or("", |manifest| parent(manifest)).to_owned();
        if request.in_workspace {
            let settings: Vec<String> = request.settings.iter().map(|file| join(&root, file)).collect();
            self.decide(&settings);
            // Which of them the workspace lists, and the command picks, is not worked out.
            let members = self.listing.iter().filter(|path| file_name(path) == "package.json");
            let members = members.filter(|path| !path.contains("node_modules/") && parent(path) != root);
            manifests.extend(members.map(|path| (*path).to_owned()));
        }
        let has_steps = !request.in_workspace
            && root == shell.folder
            && package_script(words).is_some_and(|(name, _)| request.scripts == [name]);
        let shell = Shell {
            is_indirect: true,
            is_silent: shell.is_silent || !has_steps,
            file: None,
            ..shell.clone()
        };
        let mut has_script = false;
        for manifest in manifests {
            has_script |= self.package(&manifest, &request, &shell);
        }
        has_script.then_some(has_steps)
    }

    /// Follows the scripts that one package is asked to run, and says whether it has any of them.
    fn package(&mut self, manifest: &str, request: &Request<'_>, shell: &Shell) -> bool {
        let text = self.text_of(manifest).unwrap_or_default();
        let scripts = package::scripts(&text);
        let mut names: Vec<&str> = Vec::new();
        for wanted in &request.scripts {
            match wanted.split_once('*') {
                Some((start, _)) => names.extend(
                    scripts.iter().map(|(name, _)| name.as_str()).filter(|name| name.starts_with(start)),
                ),
                None => names.push(wanted),
            }
        }
        let script = |name: &str| scripts.iter().find(|(own, _)| own == name).map(|(_, text)| text);
        let has_script = names.iter().any(|name| script(name).is_some());
        let shell = Shell {
            folder: parent(manifest).to_owned(),
            is_silent: shell.is_silent || !has_script,
            ..shell.clone()
        };
        let mut wanted: Vec<String> =
            request.picks_packages.then(|| PACKAGE_NAME.to_owned()).into_iter().collect();
        for name in names.iter().take(super::values::MAX_WORDS) {
            for stage in ["pre", "", "post"] {
                let name = format!("{stage}{name}");
                if let Some(text) = script(&name) {
                    let given = passed_on(if stage.is_empty() { request.arguments } else { &[] });
                    self.shell_text(&format!("{text}{given}"), &shell);
                }
                wanted.push(name);
            }
        }
        self.use_tasks(manifest, Format::Package, &reach(&package::definitions(&text), wanted));
        has_script
    }
}

/// The shell text that gives a script its arguments.
fn passed_on(arguments: &[String]) -> String {
    let given = arguments.iter().filter(|word| *word != "--");
    given.map(|word| format!(" '{}'", word.replace('\'', "'\\''"))).collect()
}
