//! What a shell command would destroy. Only a word in a command's position counts: `echo rm -rf /` is harmless.

use crate::sql;
use crate::text::{ends_any, has_any, starts_any};
use crate::words::{Terms, among, mentions};

/// How deep `sh -c` and `ssh` are followed.
const MAX_NESTING: usize = 4;

/// What a script destroys, as a clause such as "force-pushes".
pub fn harm(script: &str) -> Option<String> {
    script_harm(script, MAX_NESTING)
}

/// The same for a program and its arguments.
pub fn argv_harm(words: &[&str]) -> Option<String> {
    command_harm(words, MAX_NESTING)
}

fn script_harm(script: &str, depth: usize) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let commands = commands(script);
    let commands: Vec<Vec<&str>> =
        commands.iter().map(|words| words.iter().map(String::as_str).collect()).collect();
    let words = || commands.iter().flatten();
    // The statement may reach the client through a pipe or a here-document.
    let has_client =
        words().any(|word| among!(base_name(word), "psql mysql mariadb sqlite3 sqlcmd duckdb dbshell"));
    if has_client
        && (words().any(|word| sql::destroys(word, true))
            || script.lines().any(|line| sql::destroys(line, false)))
    {
        return Some("drops or empties a table or database".into());
    }
    commands.iter().find_map(|words| command_harm(words, depth))
}

/// The simple commands of a script, as unquoted words, without comments or redirections.
fn commands(script: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut quote, mut redirects, mut substitutions) = (None, false, 0_u32);
    let mut chars = script.chars().chain(['\n']);
    while let Some(c) = chars.next() {
        match c {
            _ if quote == Some(c) => quote = None,
            '\\' if quote != Some('\'') => word.extend(chars.next().filter(|&next| next != '\n')),
            _ if quote.is_some() => word.push(c),
            '"' | '\'' => quote = Some(c),
            '(' if word.ends_with('$') => substitutions += 1,
            ')' if substitutions > 0 => substitutions -= 1,
            ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '`' | '>' | '#'
                if c != '#' || word.is_empty() =>
            {
                let is_descriptor = c == '>' && word.len() == 1 && word.starts_with(char::is_numeric);
                if !word.is_empty() && !std::mem::take(&mut redirects) && !is_descriptor {
                    words.push(word.clone());
                }
                word.clear();
                redirects |= c == '>';
                if c == '#' {
                    chars.find(|&next| next == '\n');
                }
                if !matches!(c, ' ' | '\t' | '>') && !words.is_empty() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            _ => word.push(c),
        }
    }
    commands.push(words);
    commands
}

fn base_name(word: &str) -> &str {
    word.trim_start_matches(['@', '-']).rsplit('/').next().unwrap_or_default()
}

fn command_harm(words: &[&str], depth: usize) -> Option<String> {
    let is_prefix = |word: &&str| {
        word.contains('=')
            || word.ends_with(':')
            || among!(word, "- { ! if then else do RUN CMD")
            || among!(
                base_name(word),
                "sudo doas env exec command time nice nohup timeout xargs npx pnpx busybox"
            )
    };
    let mut is_wrapped = false;
    let start = words.iter().position(|word| {
        let is_option = is_wrapped && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        is_wrapped |= is_prefix(word);
        !is_prefix(word) && !is_option
    })?;
    let (program, arguments) = words.get(start..)?.split_first()?;
    let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(word));
    let has_flag = |letters: &[char]| {
        arguments
            .iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
    };
    let paths = || arguments.iter().copied().filter(|word| !word.starts_with('-'));
    let says = |is_so: bool, harm: &str| is_so.then(|| harm.to_owned());
    match base_name(program) {
        "sh" | "bash" | "zsh" | "dash" | "ssh" | "eval" => {
            paths().find_map(|script| script_harm(script, depth))
        }
        "rm" if has_flag(&['r', 'R']) || has(&["--recursive"]) => deletion(paths()),
        "rimraf" => deletion(paths()),
        "find" if has(&["-delete", "rm"]) => {
            let names = arguments.windows(2).filter(|pair| matches!(pair[0], "-name" | "-iname" | "-path"));
            let names: Vec<&str> = names.map(|pair| pair[1]).collect();
            let root = arguments.first().copied().unwrap_or(".");
            let is_narrow = !names.is_empty() && names.iter().all(|name| is_disposable(name));
            says(!is_narrow && !is_disposable(root), &format!("deletes files under `{root}`"))
        }
        "git" if has(&["--dry-run"]) => None,
        "git" if has(&["push"]) => {
            let forces =
                arguments.iter().any(|word| starts_any(word, &["--force", "--mirror", "--delete", "+", ":"]));
            says(forces || has_flag(&['f', 'd']), "force-pushes or deletes a remote branch")
        }
        "git" => {
            let cleans = has(&["clean"]) && (has_flag(&['f']) || has(&["--force"])) && !has_flag(&['n', 'X']);
            let cleans = cleans && deletion(paths().skip_while(|word| *word != "clean").skip(1)).is_some();
            let discards = has(&["reset"]) && has(&["--hard"]) || has(&["branch"]) && has(&["-D"]);
            says(cleans || discards || has(&["filter-branch"]), "discards work or history in git")
        }
        "dropdb" => says(!arguments.is_empty(), "drops a database"),
        "mysqladmin" => says(has(&["drop"]), "drops a database"),
        "redis-cli" => says(has(&["FLUSHALL", "FLUSHDB", "flushall", "flushdb"]), "empties a database"),
        "mongo" | "mongosh" => {
            says(paths().any(|word| has_any(word, &["dropDatabase(", ".drop("])), "drops data")
        }
        "prisma" => says(has(&["reset", "--force-reset"]), "resets a database"),
        "rails" | "rake" => says(has(&["db:drop", "db:reset"]), "resets a database"),
        "manage.py" | "django-admin" => says(has(&["flush"]), "empties a database"),
        "python" | "python3" => says(
            matches!(arguments, [script, "flush", ..] if script.ends_with("manage.py")),
            "empties a database",
        ),
        "dd" => says(
            paths().any(|word| word.starts_with("of=/dev/") && word != "of=/dev/null"),
            "overwrites a device",
        ),
        name if starts_any(name, &["mkfs", "wipefs"]) => says(!arguments.is_empty(), "erases a file system"),
        "terraform" | "tofu" | "pulumi" => says(has(&["destroy", "-destroy"]), "destroys infrastructure"),
        "kubectl" | "helm" => says(has(&["delete", "uninstall"]), "deletes from a cluster"),
        "docker" | "podman" => says(has(&["volume", "system"]) && has(&["prune", "rm"]), "deletes volumes"),
        "aws" | "gsutil" => {
            says(has(&["rb"]) || has(&["rm"]) && has(&["--recursive", "-r"]), "empties a bucket")
        }
        _ => None,
    }
}

fn deletion<'a>(paths: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut paths = paths.peekable();
    if paths.peek().is_none() {
        return Some("deletes a folder tree".into());
    }
    let path = paths.find(|path| !is_disposable(path))?;
    Some(format!("deletes `{path}`, which is not build output"))
}

/// Whether a path is build output, a cache or scratch.
pub fn is_disposable(path: &str) -> bool {
    let is_scratch = starts_any(path, &["/tmp/", "/var/tmp/", "/var/cache/", "/var/lib/apt/lists"]);
    if path.split('/').any(|part| part == "..") || matches!(path, "/tmp/" | "/tmp/*") {
        return false;
    }
    if starts_any(path, &["/", "~", "$HOME", "${HOME}"]) {
        return is_scratch;
    }
    let is_output = |part: &str| {
        if part.contains(['$', '{']) {
            return names_scratch(&Terms::of_code(part));
        }
        let stem = part.trim_matches(['.', '_', '*']);
        among!(
            stem.split(['-', '_', '.']).next().unwrap_or_default(),
            "build dist target out output obj coverage htmlcov tmp temp cache pycache venv tox nox next nuxt turbo \
             nyc eggs generated"
        ) || ends_any(stem, &["node_modules", "cache", "egg-info", "tsbuildinfo"])
            || ends_any(part, &[".pyc", ".pyo", ".o", ".so", ".class", ".log", ".tmp", ".profraw"])
            || among!(stem, "test-results site esm cjs")
    };
    path.split('/').any(is_output)
}

/// Whether a variable's name says that it holds such a path.
pub fn names_scratch(names: &Terms) -> bool {
    mentions!(
        names,
        "tmp temp tmpdir tempdir mktemp mkdtemp temporary scratch staging cache build builddir dist outdir outputdir \
         coverage venv"
    )
}
