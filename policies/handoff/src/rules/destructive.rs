//! `destructive-command`: an added line that deletes folders, data or history.

use std::collections::BTreeSet;

use super::Finding;
use crate::file::{File, Row};
use crate::text::{ends_any, has_any, identifiers, squeeze};
use crate::words::{Terms, Vocabulary, mentions};
use crate::{shell, sql};

/// No statement is destructive without one of these, and looking for them is far cheaper than parsing.
static SUSPECTS: Vocabulary = Vocabulary::new(
    "rm rimraf rmtree rmdir rmsync removeall removedirall delete git drop dropdb truncate flush flushall flushdb reset \
     dd mkfs wipefs destroy uninstall prune rb",
);
const MAX_STATEMENT_ROWS: usize = 12;

pub fn find(file: &File<'_>) -> Option<Finding> {
    let (is_sql, is_code, is_script) = (file.path.extension == "sql", file.is_code(), file.is_script());
    if !file.is_product() || !(is_sql || is_code || is_script || file.is_config()) {
        return None;
    }
    let is_suspect = |row: &Row<'_>| row.names.has(&SUSPECTS) || row.prose.has(&SUSPECTS);
    let moved: BTreeSet<String> =
        file.removed().filter(|row| is_suspect(row)).map(|row| squeeze(row.code)).collect();
    let continues = |row: &Row<'_>, next: &Row<'_>| {
        let is_open = if is_sql {
            !row.code.ends_with(';')
        } else {
            row.code.ends_with('\\')
                || is_code && (ends_any(row.code, &[",", "(", "["]) || next.code.starts_with('.'))
        };
        is_open && next.number == row.number.saturating_add(1)
    };
    let statements = file.edits.iter().flat_map(|edit| edit.added.chunk_by(continues));
    statements.flat_map(|rows| rows.chunks(MAX_STATEMENT_ROWS)).find_map(|rows| {
        let row = rows.iter().find(|row| is_suspect(row))?;
        if rows.iter().all(|row| moved.contains(&squeeze(row.code))) {
            return None;
        }
        let text = rows.iter().map(|row| row.code.trim_end_matches('\\')).collect::<Vec<_>>().join(" ");
        let harm = if is_code {
            in_code(rows, row, &text)
        } else if is_sql {
            loses_data(&text, true, rows)
        } else {
            let quoted = || row.strings.iter().filter(|_| !is_script).find_map(|text| shell::harm(text));
            shell::harm(&text).or_else(quoted).or_else(|| loses_data(&text, false, rows))
        };
        Some(Finding::at(file, row, &harm?))
    })
}

fn loses_data(text: &str, is_sql: bool, rows: &[Row<'_>]) -> Option<String> {
    let last = rows.last()?;
    let next =
        last.source.line(last.number.saturating_add(1)).trim_start_matches([' ', '\t', '"', '\'', '+']);
    let is_narrowed = next.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("where"))
        || rows.iter().any(|row| mentions!(row.prose, "where")) && !text.contains("DROP ");
    (sql::destroys(text, is_sql) && !is_narrowed).then(|| "drops or empties a table or database".into())
}

fn in_code(rows: &[Row<'_>], row: &Row<'_>, text: &str) -> Option<String> {
    let strings: Vec<&str> = rows.iter().flat_map(|row| row.strings.iter().copied()).collect();
    let mut statements = strings.iter().copied().chain([row.code.trim_matches(['"', '`'])]);
    if let Some(harm) = statements.find_map(|statement| loses_data(statement, false, rows)) {
        return Some(harm);
    }
    let is_call = row.bare.contains('(') && !has_any(&row.bare, &["def ", "fn ", "function ", "func "]);
    if is_call
        && mentions!(row.names, "dropall dropdatabase flushall flushdb")
        && mentions!(row.names, "db metadata redis client conn")
    {
        return Some("drops or empties a database".into());
    }
    let deletes_tree = has_any(
        &row.bare,
        &["rmtree(", "remove_dir_all(", "os.RemoveAll(", "rimraf(", "rimraf.sync(", "rimrafSync("],
    ) || mentions!(row.names, "rm rmdir") && text.contains("recursive: true");
    let is_scratch = || {
        let header = row.source.headers(row.number).map(|(_, line)| line).collect::<Vec<_>>().join(" ");
        // The folder's own name may say nothing, while the line that makes it does.
        let argument = row.bare.rsplit_once('(').and_then(|(_, rest)| identifiers(rest).next());
        let above = (1..=20).map(|up| row.source.line(row.number.saturating_sub(up)));
        let mut above = above.filter(|line| {
            line.split_once('=').is_some_and(|(left, _)| identifiers(left).any(|name| Some(name) == argument))
        });
        let above = above.next().unwrap_or_default();
        shell::names_scratch(&Terms::of_code(&format!("{text} {header} {above}")))
            || strings.iter().any(|path| shell::is_disposable(path))
    };
    if is_call && deletes_tree {
        return (!is_scratch()).then(|| "deletes a folder tree that is not build output".into());
    }
    // A command in a message, or in a list of those to refuse, is not run.
    let runs = |names: &Terms| {
        mentions!(
            names,
            "system run call checkoutput popen exec execa spawn command cmd sh shell subprocess git script"
        )
    };
    let is_run = rows.iter().any(|row| runs(&row.names)) && !mentions!(row.names, "if assert raise throw");
    let harm = || strings.iter().find_map(|script| shell::harm(script).filter(|_| script.contains(' ')));
    let as_argv = || {
        let git = mentions!(row.names, "git").then_some("git");
        shell::argv_harm(&git.into_iter().chain(strings.iter().copied()).collect::<Vec<_>>())
    };
    let names_its_folder = || strings.iter().any(|text| text.starts_with("rm")) && is_scratch();
    (is_run && !names_its_folder()).then(|| harm().or_else(as_argv)).flatten()
}
