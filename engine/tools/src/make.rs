//! Finds the recipes that `make` would run, in a makefile of explicit rules and plain variables.

use std::collections::HashMap;

use crate::Lookup;
use crate::paths::join;

const MAX_DEPTH: usize = 8;
const MAX_RECIPE_BYTES: usize = 16 << 10;

#[derive(Clone, Default)]
struct Rule<'a> {
    prerequisites: Vec<&'a str>,
    recipe: Vec<&'a str>,
}

#[derive(Default)]
struct Makefile<'a> {
    variables: HashMap<&'a str, &'a str>,
    rules: Vec<Rule<'a>>,
    /// The indices of each target's rules.
    targets: HashMap<&'a str, Vec<usize>>,
    default_goal: Option<&'a str>,
}

/// The recipe lines for these arguments of `make`, and the folder that they run in.
pub(crate) fn recipes(arguments: &[String], folder: &str, read: Lookup<'_>) -> Option<(Vec<String>, String)> {
    let (mut folder, mut names) = (folder.to_owned(), vec!["GNUmakefile", "makefile", "Makefile"]);
    let (mut goals, mut overrides) = (Vec::new(), vec![("MAKE", "make")]);
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(word) = arguments.next() {
        match word {
            "-C" => folder = join(&folder, arguments.next()?),
            "-f" => names = vec![arguments.next()?],
            _ if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {}
            _ => match word.split_once('=') {
                Some(variable) => overrides.push(variable),
                None => goals.push(word),
            },
        }
    }
    let text =
        names.iter().find_map(|name| read(&join(&folder, name)))?.replace("\r\n", "\n").replace("\\\n", " ");
    let mut makefile = Makefile::parse(&text);
    makefile.variables.extend(overrides);
    if goals.is_empty() {
        goals.push(makefile.default_goal?);
    }
    let mut lines = Vec::new();
    for goal in goals {
        makefile.targets.contains_key(goal).then_some(())?;
        makefile.visit(goal, 0, &mut lines);
    }
    Some((lines, folder))
}

impl<'a> Makefile<'a> {
    fn parse(text: &'a str) -> Self {
        let mut makefile = Self::default();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            if let Some(command) = line.strip_prefix('\t') {
                makefile.rules.last_mut().into_iter().for_each(|rule| rule.recipe.push(command));
            } else if let Some((name, value)) =
                line.split_once('=').filter(|(name, _)| !name.trim_end_matches(':').contains(':'))
            {
                makefile
                    .variables
                    .entry(name.trim_end_matches([':', '?', '+']).trim())
                    .or_insert(value.trim());
            } else if let Some((targets, rest)) = line.split_once(':') {
                let (prerequisites, inline) = rest.split_once(';').unwrap_or((rest, ""));
                let prerequisites =
                    prerequisites.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
                for target in targets.split_whitespace().filter(|target| !target.starts_with('.')) {
                    makefile.default_goal.get_or_insert(target);
                    makefile.targets.entry(target).or_default().push(makefile.rules.len());
                }
                makefile.rules.push(Rule { prerequisites, recipe: vec![inline] });
            }
        }
        makefile
    }

    /// A target is made once, so visiting takes it out.
    fn visit(&mut self, target: &str, depth: usize, lines: &mut Vec<String>) {
        let Some(indices) = self.targets.remove(target).filter(|_| depth < MAX_DEPTH) else { return };
        let rules: Vec<Rule> = indices.into_iter().map(|index| self.rules[index].clone()).collect();
        for prerequisite in rules.iter().flat_map(|rule| &rule.prerequisites) {
            self.visit(prerequisite, depth + 1, lines);
        }
        for line in rules.iter().flat_map(|rule| &rule.recipe) {
            let line = (0..MAX_DEPTH).fold((*line).to_owned(), |line, _| self.expand(&line));
            lines.push(line.trim_start_matches(['@', '-', '+', ' ']).to_owned());
        }
    }

    fn expand(&self, line: &str) -> String {
        let mut pieces = line.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let reference = piece.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}']));
            match reference.and_then(|(name, rest)| Some([*self.variables.get(name)?, rest])) {
                Some(parts) if expanded.len() < MAX_RECIPE_BYTES => expanded.extend(parts),
                _ => expanded.extend(["$", piece]),
            }
        }
        expanded
    }
}
