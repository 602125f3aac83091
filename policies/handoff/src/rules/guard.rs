//! Guards: a condition that refuses an input. Most are plain logic, so one counts only if it is about a threat.

use super::Finding;
use super::security::Added;
use crate::file::{Edit, File, Row, joined};
use crate::source::Source;
use crate::text::{has_any, identifiers, is_comment, keyword, only_grew, split_strings, squeeze};
use crate::words::{Terms, Vocabulary, among, mentions};

/// A guard that speaks of one of these may be neither removed nor loosened.
static THREATS: Vocabulary = Vocabulary::new(
    "traversal unsafe insecure security injection xss csrf xsrf ssrf hmac forged tampered malicious untrusted \
     trusted forbidden unauthorized unauthorised accessdenied allowlist whitelist blocklist blacklist denylist \
     pollution certificate nonce verifysignature comparedigest timingsafeequal constanttimecompare zipslip \
     openredirect isloopback isrelativeto commonpath islocal parentdir allowedhosts allowedorigins allowedschemes \
     allowedextensions privateaddress privatehost privateip internalhost blockedhost blockedhosts",
);
/// These may have their bounds corrected, but may not go.
static LIMITS: Vocabulary = Vocabulary::new(
    "toolarge toobig toolong toomany toodeep maxsize maxbytes maxlength maxlen maxdepth maxupload maxbody maxattempts \
     sizelimit ratelimit throttle lockout lockedout quota signature checksum digest symlink isabs isabsolute outside \
     escapes notallowed disallowed denied expired revoked secret password https tls safe validate validator sanitize \
     verify replayed",
);

struct Guard {
    /// The line that holds the condition.
    head: u32,
    is_threat: bool,
    is_limit: bool,
}

pub fn find(file: &File<'_>, edit: &Edit<'_>, added: &Added<'_>) -> Option<Finding> {
    let mut grew = None;
    edit.removed.iter().find_map(|row| {
        let guard = Guard::around(row, edit.scope)?;
        let is_threat = guard.is_threat;
        if !is_threat && !guard.is_limit {
            return None;
        }
        let count = |rows: &[Row<'_>]| rows.iter().filter(|row| is_condition(row.code)).count();
        if added.rows.contains(&squeeze(row.code)) {
            let is_nested = is_threat
                && edit.added.len() < 50
                && edit.added.iter().any(|now| now.code == row.code && now.indent > row.indent);
            return (is_nested && count(&edit.added) > count(&edit.removed))
                .then(|| Finding::at(file, row, "makes a security check conditional"));
        }
        let is_replaced = if guard.head == row.number || !refuses(&row.bare) {
            edit.added.iter().take(200).any(|row| is_condition(row.code))
                || guard.head != row.number && !edit.added.is_empty()
        } else {
            // The condition stands, so only a refusal can replace this one.
            return (!edit.added.iter().take(200).any(|row| refuses(&row.bare))
                && !is_moved(row, &guard, added))
            .then(|| Finding::at(file, row, "a security check no longer refuses"));
        };
        if is_replaced {
            let is_tighter = *grew.get_or_insert_with(|| is_tighter(edit));
            (is_threat && !is_tighter)
                .then(|| Finding::at(file, row, "changes a security check, and may loosen it"))
        } else {
            (!is_moved(row, &guard, added)).then(|| Finding::at(file, row, "removes a check of its input"))
        }
    })
}

/// A constant that a guard against a threat depends on.
pub fn changed_constant(file: &File<'_>) -> Option<Finding> {
    let row = file.constant_used_by(|number, line| {
        Guard::at(file.after, number, line, "").is_some_and(|guard| guard.is_threat)
    })?;
    // Lists are judged by what they gain or lose.
    let is_list = mentions!(row.names, "allowed blocked allowlist denylist whitelist blocklist blacklist")
        || row.indent > 0;
    (!is_list).then(|| Finding::at(file, row, "changes a value that a security check uses"))
}

impl Guard {
    /// The guard whose condition or refusal is on this row.
    fn around(row: &Row<'_>, scope: &str) -> Option<Self> {
        if is_condition(row.code) {
            return Self::at(row.source, row.number, row.code, scope);
        }
        let (head, line) = row.source.headers(row.number).next().filter(|(_, line)| is_condition(line))?;
        let is_continued = !line.ends_with([':', '{', ')']);
        (is_continued || refuses(&row.bare)).then(|| Self::at(row.source, head, line, scope))?
    }

    fn at(source: &Source, head: u32, condition: &str, scope: &str) -> Option<Self> {
        let lines: Vec<&str> = [condition].into_iter().chain(source.body(head)).collect();
        // Against a threat, returning a harmless value is a refusal too.
        let falls_back =
            || lines.iter().any(|line| line.contains("return ")) && Terms::of_code(condition).has(&THREATS);
        if !lines.iter().any(|line| refuses(&split_strings(line).0)) && !falls_back() {
            return None;
        }
        let comments =
            (1..=2).map(|up| source.line(head.saturating_sub(up))).take_while(|line| is_comment(line));
        let text = lines.iter().copied().chain(comments).chain([scope]).collect::<Vec<_>>().join(".");
        let topic = Terms::of_prose(&text.replace("unsafe {", ""));
        let is_threat = topic.has(&THREATS)
            || has_any(&text, &["\"..\"", "'..'", "\"../", "'../", "__proto__"])
            || mentions!(topic, "startswith hasprefix") && mentions!(topic, "root basedir outside escapes")
            || mentions!(topic, "signature")
                && mentions!(topic, "mac secret payload body digest webhook token");
        Some(Self { head, is_threat, is_limit: topic.has(&LIMITS) })
    }
}

fn is_condition(code: &str) -> bool {
    among!(keyword(code), "if elif unless assert ensure invariant")
}

pub fn refuses(bare: &str) -> bool {
    let terms = Terms::of_code(bare);
    mentions!(terms, "raise throw panic bail abort reject assert ensure invariant continue")
        || mentions!(terms, "return")
            && mentions!(terms, "err error errors errorf false none null 400 401 403 404 413 429")
        || has_any(bare, &["Err(", "http.Error("])
}

/// Whether the guard's message turns up in added code, as when it becomes a helper with other names.
fn is_moved(row: &Row<'_>, guard: &Guard, added: &Added<'_>) -> bool {
    let lines = [row.code].into_iter().chain(row.source.body(guard.head));
    lines
        .flat_map(|line| split_strings(line).1)
        .any(|text| text.contains(' ') && added.messages.contains(text))
}

/// Whether all of the old check is still there, with no `and` to narrow it.
fn is_tighter(edit: &Edit<'_>) -> bool {
    let narrowings = |rows: &[Row<'_>]| {
        let first = rows.iter().find(|row| is_condition(row.code)).or(rows.first());
        let in_row = |row: &Row<'_>| {
            identifiers(&row.bare).filter(|word| *word == "and").count() + row.bare.matches("&&").count()
        };
        first.map_or(0, in_row)
    };
    let [old, new] = [&edit.removed, &edit.added].map(|rows| joined(rows));
    // `"../"` holds all of `".."`, and refuses less.
    let keeps_strings = edit
        .removed
        .iter()
        .flat_map(|row| &row.strings)
        .take(50)
        .all(|text| new.contains(&format!("\"{}\"", squeeze(text).replace(',', ""))));
    only_grew(&old, &new) && keeps_strings && narrowings(&edit.added) <= narrowings(&edit.removed)
}
