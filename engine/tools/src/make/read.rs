//! Reads the lines of a makefile. It expands nothing, and keeps both sides of every conditional.

const MAX_CONDITION_BYTES: usize = 1 << 10;

/// One logical line, or a rule with its recipe.
pub(crate) struct Item {
    /// From 0.
    pub line: usize,
    /// The conditionals around it, as written. Empty if there are none.
    pub condition: String,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Variable(Variable),
    /// `target: NAME = value`
    TargetVariable {
        targets: String,
        variable: Variable,
    },
    Rule(Rule),
    Include(String),
    /// The head of a conditional.
    Condition(String),
    /// Any other directive, or a line that is there for what expanding it does.
    Other(String),
}

pub(crate) struct Variable {
    /// `export`, `override` and the like.
    pub modifiers: String,
    pub name: String,
    pub operator: String,
    pub value: String,
}

pub(crate) struct Rule {
    pub targets: String,
    pub prerequisites: String,
    /// Each line with the conditionals around it.
    pub recipe: Vec<(String, String)>,
}

pub(crate) fn read(text: &str) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let mut conditions: Vec<String> = Vec::new();
    let mut condition = String::new();
    // The index of the rule that a line starting with a tab belongs to.
    let mut open_rule: Option<usize> = None;
    let mut lines = logical_lines(text).into_iter();
    while let Some((line, raw)) = lines.next() {
        if let Some(command) = raw.strip_prefix('\t')
            && let Some(Item { kind: Kind::Rule(rule), .. }) = open_rule.map(|at| &mut items[at])
        {
            if !does_nothing(command) {
                rule.recipe.push((command.replace("\\\n\t", "\\\n"), condition.clone()));
            }
            continue;
        }
        let raw = raw.replace("\\\n", " ");
        let text = without_comment(&raw).trim();
        let (first, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let kind = match first {
            "" => continue,
            "ifeq" | "ifneq" | "ifdef" | "ifndef" | "else" | "endif" => {
                let earlier = if matches!(first, "else" | "endif") { conditions.pop() } else { None };
                if first != "endif" {
                    conditions.push(clip(format!("{} {text}", earlier.unwrap_or_default())));
                }
                condition = clip(conditions.iter().take(MAX_CONDITION_BYTES).map(String::as_str).collect());
                let kind = Kind::Condition(text.to_owned());
                items.push(Item { line, condition: condition.clone(), kind });
                continue;
            }
            "include" | "-include" | "sinclude" => Kind::Include(rest.to_owned()),
            _ => match defined(text) {
                Some(mut variable) => {
                    let body = lines.by_ref().map(|(_, text)| text).take_while(|text| text.trim() != "endef");
                    variable.value = body.collect::<Vec<_>>().join("\n");
                    Kind::Variable(variable)
                }
                None => statement(text, &raw),
            },
        };
        open_rule = matches!(kind, Kind::Rule(_)).then_some(items.len());
        items.push(Item { line, condition: condition.clone(), kind });
    }
    items
}

fn clip(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_CONDITION_BYTES));
    text
}

/// Lines with their indices. One that ends in a backslash keeps the line after it.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    for (at, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        match lines.last_mut().filter(|_| continues) {
            Some((_, text)) => text.extend(["\n", line]),
            None => lines.push((at, line.to_owned())),
        }
        continues = line.chars().rev().take_while(|c| *c == '\\').count() % 2 == 1;
    }
    lines
}

/// Whether a recipe's line is blank or a comment. make expands even a comment, and the shell ends one at a newline.
fn does_nothing(command: &str) -> bool {
    let command = command.trim_start_matches(['@', ' ', '\t']);
    command.is_empty() || (command.starts_with('#') && !command.contains(['$', '\n']))
}

fn without_comment(line: &str) -> &str {
    let start = outside_references(line).find(|(at, c)| *c == '#' && !line[..*at].ends_with('\\'));
    start.map_or(line, |(at, _)| &line[..at])
}

/// The characters that are not inside `$(...)` or `${...}`, with their offsets.
pub(super) fn outside_references(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    text.char_indices().filter(move |(at, c)| {
        let was_outside = depth == 0;
        match c {
            '(' | '{' if depth > 0 || text[..*at].ends_with('$') => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    })
}

/// The variable that a `define` line starts, without its value.
fn defined(text: &str) -> Option<Variable> {
    let is_modifier = |word: &&str| matches!(*word, "export" | "override" | "private");
    let modifiers: Vec<&str> = text.split_whitespace().take_while(is_modifier).collect();
    let mut words = text.split_whitespace().skip(modifiers.len());
    words.next().filter(|word| *word == "define")?;
    let name = words.next().filter(|name| !name.starts_with([':', '=']))?.to_owned();
    let operator = words.next().unwrap_or("=").to_owned();
    Some(Variable { modifiers: modifiers.join(" "), name, operator, value: String::new() })
}

/// An assignment or a rule. `raw` still has its comment, which in a recipe after `;` is the shell's to read.
fn statement(text: &str, raw: &str) -> Kind {
    if let Some(variable) = assignment(text) {
        return Kind::Variable(variable);
    }
    let Some((colon, _)) = outside_references(text).find(|(_, c)| *c == ':') else {
        return Kind::Other(text.to_owned());
    };
    let targets = text[..colon].trim_end_matches('&').trim().to_owned();
    let rest = text[colon..].trim_start_matches(':');
    let semicolon = |text: &str| outside_references(text).find(|(_, c)| *c == ';').map(|(at, _)| at);
    let prerequisites = &rest[..semicolon(rest).unwrap_or(rest.len())];
    if let Some(variable) = assignment(prerequisites).and(assignment(rest)) {
        return Kind::TargetVariable { targets, variable };
    }
    let inline = semicolon(rest).and(semicolon(raw)).map(|at| (raw[at + 1..].to_owned(), String::new()));
    Kind::Rule(Rule {
        targets,
        prerequisites: prerequisites.to_owned(),
        recipe: inline.into_iter().collect(),
    })
}

fn assignment(text: &str) -> Option<Variable> {
    let (equals, _) = outside_references(text).find(|(_, c)| *c == '=')?;
    let head = text[..equals].trim_end_matches([':', '?', '+', '!']);
    if outside_references(head).any(|(_, c)| c == ':') {
        return None;
    }
    let (modifiers, name) = head.trim().rsplit_once([' ', '\t']).unwrap_or(("", head.trim()));
    Some(Variable {
        modifiers: modifiers.trim().to_owned(),
        name: name.to_owned(),
        operator: text[head.len()..=equals].to_owned(),
        value: text[equals + 1..].trim().to_owned(),
    })
}
