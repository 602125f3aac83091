//! `auth`: who someone is, or what they may do.

use super::Finding;
use crate::file::{Edit, File, Row};
use crate::text::{has_any, indent, keyword, split_strings};
use crate::words::{Terms, Vocabulary, among, mentions};

/// A file, function or table with such a name is about auth, whatever is in it.
static PLACES: Vocabulary = Vocabulary::new(
    "auth authn authz authenticate authentication authenticator authorize authorise authorization authorisation \
     authorizer login logout signin oauth oauth2 oidc sso saml jwt rbac acl acls permission permissions privileges \
     password passwords credentials mfa 2fa totp accesscontrol",
);
/// Names that decide on access wherever they are used.
static CHECKS: Vocabulary = Vocabulary::new(
    "isadmin issuperuser isstaff isauthenticated isloggedin isauthorized isauthorised authenticate authorize authorise \
     loginrequired requirelogin requireauth requiresauth authrequired authmiddleware requireadmin adminrequired \
     adminonly requirerole rolerequired hasrole allowedroles hasperm haspermission permissionrequired \
     requirepermission checkpermission permissionclasses hasscope \
     checkpassword verifypassword hashpassword passwordhash checkpw bcrypt argon2 verifytoken jwt",
);
/// These are as often about memory or files, so they count only beside someone who is let in.
static ACCESS: Vocabulary = Vocabulary::new("hasaccess checkaccess canaccess");
static RANKS: Vocabulary = Vocabulary::new(
    "admin admins administrator superuser staff moderator owner editor viewer guest anonymous",
);
static RIGHTS: Vocabulary =
    Vocabulary::new("role roles grants rights perms permissions scopes capabilities access");
static ACTIONS: Vocabulary =
    Vocabulary::new("read write edit update delete view approve manage publish export");
static PEOPLE: Vocabulary = Vocabulary::new("user actor principal caller requester account member role");
static TICKETS: Vocabulary = Vocabulary::new("session sessions token tokens apikey");
static LIFETIMES: Vocabulary =
    Vocabulary::new("expire expires expired expiry expiration ttl maxage revoke revoked");

pub fn find(file: &File<'_>) -> Option<Finding> {
    search(file, true)
}

/// Only lines that decide on access, and not all else in a file or function that is named for it.
pub fn find_decision(file: &File<'_>) -> Option<Finding> {
    search(file, false)
}

fn search(file: &File<'_>, by_place: bool) -> Option<Finding> {
    let is_policy = among!(&file.path.extension, "rego cedar polar sql");
    if !file.is_product()
        || !(file.is_code() || file.is_config() || is_policy)
        || mentions!(file.path.terms, "lock package locales i18n")
    {
        return None;
    }
    if let Some(word) = file.path.terms.find(&PLACES).filter(|_| by_place) {
        return Some(Finding::new(
            file,
            file.first_change()?,
            format!("changes auth code: the path has `{word}`"),
        ));
    }
    let by_constant = || {
        let row = file.constant_used_by(|number, line| {
            let terms = Terms::of_code(line);
            terms.has(&CHECKS)
                || mentions!(terms, "role roles") && mentions!(terms, "user actor principal")
                || file.after.body(number).next().is_some_and(refuses)
        })?;
        Some(Finding::at(file, row, "changes a value that an access check uses"))
    };
    let found = file.edits.iter().find_map(|edit| {
        let mut rows = edit.rows().filter(|row| !row.is_import());
        if let Some(word) = holder(edit).filter(|_| by_place || edit.holders().has(&CHECKS)) {
            return Some(Finding::at(
                file,
                rows.next()?,
                &format!("changes auth code, under the name `{word}`"),
            ));
        }
        let row = rows.find(|row| {
            row.names.has(&CHECKS)
                || lets_in(edit, row)
                || is_policy && among!(keyword(row.code), "GRANT REVOKE allow permit")
                || grants(file, edit, row)
                || compares_identity(row)
                || sets_lifetime(file, edit, row)
                || denies(row)
        })?;
        Some(Finding::at(file, row, "changes who may do what"))
    });
    found.or_else(by_constant).or_else(|| file.edits.iter().find_map(|edit| returns_before_check(file, edit)))
}

/// A new way out of a function, just above the check that refuses access.
fn returns_before_check(file: &File<'_>, edit: &Edit<'_>) -> Option<Finding> {
    let (first, last) = edit.added.first().zip(edit.added.last()).filter(|_| edit.removed.is_empty())?;
    let row =
        edit.added.iter().find(|row| mentions!(row.names, "return") && !super::guard::refuses(&row.bare))?;
    let mut below = (1..=3).map(|down| last.number.saturating_add(down));
    let next = below.find(|number| !file.after.line(*number).is_empty())?;
    let check = file.after.line(next);
    let is_check = matches!(keyword(first.code), "if")
        && keyword(check) == "if"
        && indent(check) == first.indent
        && file
            .after
            .body(next)
            .next()
            .or(check.split_once(") ").map(|(_, action)| action))
            .is_some_and(refuses);
    is_check.then(|| Finding::at(file, row, "returns before an access check"))
}

fn is_about_files(terms: &Terms) -> bool {
    mentions!(terms, "file files mode chmod umask fs os io unix dir errno")
}

fn holder<'a>(edit: &'a Edit<'_>) -> Option<&'a str> {
    let holders = edit.holders();
    let word = holders.find(&CHECKS).or_else(|| holders.find(&PLACES))?;
    (!word.starts_with("permission") || !is_about_files(holders)).then_some(word)
}

/// A call or the body of a function such as `can_access(user, page)`.
fn lets_in(edit: &Edit<'_>, row: &Row<'_>) -> bool {
    let is_about_someone = |terms: &Terms| {
        terms.has(&PEOPLE) || terms.has(&RANKS) || terms.has(&TICKETS) || mentions!(terms, "request req")
    };
    let headers = || row.source.headers(row.number).map(|(_, line)| Terms::of_code(line));
    (row.names.has(&ACCESS) || edit.holders().has(&ACCESS))
        && (is_about_someone(&row.names)
            || is_about_someone(&row.prose)
            || headers().any(|header| is_about_someone(&header)))
}

/// An entry in a table of roles, or the body of a function such as `can_edit(user, page)`.
fn grants(file: &File<'_>, edit: &Edit<'_>, row: &Row<'_>) -> bool {
    let holders = edit.holders();
    let says = |words| row.names.has(words) || row.prose.has(words);
    let is_rule =
        mentions!(holders, "can may allowed") && holders.has(&ACTIONS) && (says(&PEOPLE) || says(&RANKS));
    let has_rights =
        holders.has(&RIGHTS) || mentions!(row.names, "role roles grants perms permissions scopes");
    let is_entry = says(&RANKS) || holders.has(&RANKS) || row.prose.has(&ACTIONS);
    let in_table = row.indent > 0 && !row.strings.is_empty() && (row.bare.ends_with(',') || file.is_config());
    let is_rank_table = in_table
        && (holders.has(&RANKS) && row.prose.has(&ACTIONS)
            || among!(file.path.stem(), "roles rights grants access"));
    is_rule || has_rights && is_entry && !is_about_files(&row.names) || is_rank_table
}

/// A test of a password, of ownership, or of a user's role.
fn compares_identity(row: &Row<'_>) -> bool {
    let names = &row.names;
    let is_secret = mentions!(names, "password passwd apikey")
        && !mentions!(names, "none null nil undefined len length url");
    let is_right = names.has(&RIGHTS) && mentions!(names, "user actor principal claims");
    let is_ownership =
        mentions!(names, "owner tenant") && mentions!(names, "user actor principal caller requester");
    (is_secret || is_right || is_ownership)
        && has_any(&row.bare, &["==", "!=", " in ", ".includes(", ".contains(", ".has("])
}

fn sets_lifetime(file: &File<'_>, edit: &Edit<'_>, row: &Row<'_>) -> bool {
    let holders = edit.holders();
    (row.names.has(&LIFETIMES) || holders.has(&LIFETIMES))
        && (row.names.has(&TICKETS) || holders.has(&TICKETS) || file.path.terms.has(&TICKETS))
}

/// A refusal of access, or the condition that leads to one.
fn denies(row: &Row<'_>) -> bool {
    if matches!(keyword(row.code), "if" | "elif") {
        let inline = row.bare.split_once("throw ").or_else(|| row.bare.split_once("return "));
        return inline
            .map(|(_, action)| action)
            .or_else(|| row.source.body(row.number).next())
            .is_some_and(refuses);
    }
    among!(keyword(row.code), "raise throw return abort") && refuses(&row.bare)
}

fn refuses(line: &str) -> bool {
    let terms = Terms::of_code(&split_strings(line).0);
    let is_named = mentions!(
        terms,
        "unauthorized unauthorised forbidden accessdenied notauthorized permissionerror permissiondenied"
    ) && !mentions!(terms, "errorkind errno");
    let is_status =
        mentions!(terms, "401 403") && mentions!(terms, "status statuscode abort writehead httpexception");
    (is_named || is_status) && !among!(keyword(line), "if elif except case class")
}
