//! Settings and calls that turn a protection off, or put a weak one in place of a strong one.

use super::Finding;
use crate::file::{Edit, File, Row, joined};
use crate::text::{ends_any, has_any, identifiers, only_grew, squeeze};
use crate::words::{Terms, Vocabulary, among, mentions};

/// Settings that protect while they are on.
static SAFE_WHEN_ON: Vocabulary = Vocabulary::new(
    "verify ssl tls sslmode checkhostname rejectunauthorized strictssl stricthostkeychecking certreqs validatecerts \
     csrf xsrf autoescape escapehtml sanitize secure httponly hsts contentsecuritypolicy contextisolation \
     websecurity requireauth checkorigin checksignature",
);
static SAFE_WHEN_OFF: Vocabulary = Vocabulary::new(
    "insecure skipverify skipverification skipauth noverify allowunsafe allowpickle allowallorigins disablesecurity \
     disablecsrf disableauth ignoreexpiration ignorehttpserrors nodeintegration shell",
);
/// Names that are an opt-out in themselves.
static OPT_OUTS: Vocabulary = Vocabulary::new(
    "certnone unverifiedcontext dangeracceptinvalidcerts dangeracceptinvalidhostnames insecureignorehostkey \
     autoaddpolicy csrfexempt marksafe dangerouslysetinnerhtml bypasssecuritytrust unsafeload unsafeloader \
     nocheckcertificate",
);
/// A strong thing and the weak ones that may take its place.
static DOWNGRADES: &[(Vocabulary, Vocabulary)] = &[
    (Vocabulary::new("sha256 sha384 sha512 bcrypt scrypt argon2 pbkdf2"), Vocabulary::new("md5 sha1")),
    (
        Vocabulary::new("secrets urandom randombytes osrng getrandomvalues"),
        Vocabulary::new("random randint choice"),
    ),
    (Vocabulary::new("textcontent innertext"), Vocabulary::new("innerhtml")),
    (Vocabulary::new("json literaleval"), Vocabulary::new("eval pickle")),
    (
        Vocabulary::new("tlsv13 tlsv12 versiontls12 versiontls13"),
        Vocabulary::new("versiontls10 versiontls11 tlsv11 sslv3"),
    ),
    (Vocabulary::new("https"), Vocabulary::new("http")),
    (Vocabulary::new("defusedxml"), Vocabulary::new("etree minidom")),
];
const TEXT_DOWNGRADES: &[(&str, &str)] = &[
    ("html/template", "text/template"),
    ("crypto/rand", "math/rand"),
    ("forbid(unsafe_code)", ""),
    ("&lt;", ""),
];
static TEXT_HINTS: Vocabulary = Vocabulary::new("template rand forbid lt");
static CEILINGS: Vocabulary = Vocabulary::new(
    "loginattempts failedattempts failedlogins maxupload uploadlimit maxbody maxpayload maxrequestsize maxcontentlength",
);
static FLOORS: Vocabulary = Vocabulary::new(
    "minpassword passwordmin minkey keybits saltrounds bcryptrounds bcryptcost hashiterations pbkdf2iterations lockout",
);
static TARGETS: Vocabulary = Vocabulary::new(
    "host hosts origin origins extension extensions scheme schemes protocols domains ips commands tags attributes \
     redirects urls mime uploads proxies algorithms paths",
);

pub fn find(file: &File<'_>, edit: &Edit<'_>) -> Option<Finding> {
    let before = edit.removed.iter().filter(|row| opts_out(row)).count();
    if let Some(row) = edit.added.iter().filter(|row| opts_out(row)).nth(before) {
        return Some(Finding::at(file, row, "turns a protection off"));
    }
    let found = downgrade(edit)
        .or_else(|| dropped_setting(file, edit))
        .or_else(|| raw_file_name(file, edit))
        .or_else(|| interpolated_sql(edit))
        .or_else(|| moved_limit(edit));
    let (row, what) = found.or_else(|| widened_list(edit).filter(|_| file.facts.status == "modified"))?;
    Some(Finding::at(file, row, what))
}

type Found<'a, 'b> = Option<(&'b Row<'a>, &'static str)>;

fn says(row: &Row<'_>, words: &Vocabulary) -> bool {
    row.names.has(words) || row.prose.has(words)
}

fn opts_out(row: &Row<'_>) -> bool {
    static OTHERS: Vocabulary = Vocabulary::new("origin origins hosts chmod safe curl algorithms");
    if row.names.has(&OPT_OUTS) {
        return !row.is_import() && !has_any(&row.bare, &["(false)", "==", "!="]);
    }
    if says(row, &OTHERS) {
        let is_wildcard = row.strings.contains(&"*") && !has_any(&row.bare, &["==", "!=", " in "]);
        if is_wildcard
            && (mentions!(row.prose, "alloworigin")
                || mentions!(row.names, "cors alloworigins allowedorigins allowedhosts"))
            || mentions!(row.names, "chmod") && mentions!(row.names, "777 0777 0o777")
            || mentions!(row.names, "algorithms") && row.strings.contains(&"none")
            || has_any(&squeeze(row.code), &["|safe}}", "curl-k", "curl--insecure"])
        {
            return true;
        }
    }
    if !says(row, &SAFE_WHEN_ON) && !says(row, &SAFE_WHEN_OFF) {
        return false;
    }
    // Each `key = value`, `key: value` or `key(value)`, also with a type between them.
    let messages = row.strings.iter().filter(|text| text.contains(' ') && row.bare.contains('(')).take(8);
    let code = messages
        .fold(row.code.replace(": boolean", "").replace(": bool", ""), |code, text| code.replace(text, ""));
    let parts: Vec<&str> = code.split_inclusive(['=', ':', '(']).collect();
    parts.windows(2).any(|pair| {
        let key = pair[0].trim_end_matches(['=', ':', '(', ' ', '"', '\'', ']']);
        let is_comparison = ends_any(key, &["!", "<", ">"]) || key.is_empty();
        let key = Terms::of_prose(key.rsplit([' ', ',', '.', '{', '"', '\'']).next().unwrap_or_default());
        let value = identifiers(pair[1]).next().unwrap_or_default().to_ascii_lowercase();
        let is_off = among!(&value, "false no off disable")
            || value == "0" && mentions!(key, "rejectunauthorized verify");
        !is_comparison
            && if key.has(&SAFE_WHEN_OFF) {
                among!(&value, "true yes")
            } else {
                is_off && key.has(&SAFE_WHEN_ON)
            }
    })
}

fn downgrade<'a, 'b>(edit: &'b Edit<'a>) -> Found<'a, 'b> {
    const WHAT: &str = "puts a weaker mechanism in place of a stronger one";
    let first = |rows: &'b [Row<'a>], words| rows.iter().find(|row| says(row, words));
    let by_name = DOWNGRADES.iter().find_map(|(strong, weak)| {
        first(&edit.removed, strong)?;
        first(&edit.added, weak)
            .filter(|_| first(&edit.added, strong).is_none() && first(&edit.removed, weak).is_none())
    });
    let by_text = || {
        TEXT_DOWNGRADES.iter().find_map(|(strong, weak)| {
            let was = edit.removed.iter().find(|row| says(row, &TEXT_HINTS) && row.code.contains(strong))?;
            let has = |text: &str| edit.added.iter().find(|row| row.code.contains(text));
            has(weak).or(weak.is_empty().then_some(was)).filter(|_| has(strong).or(has("scape")).is_none())
        })
    };
    by_name.or_else(by_text).map(|row| (row, WHAT))
}

/// A setting or middleware that protects only while it is there.
fn dropped_setting<'a, 'b>(file: &File<'_>, edit: &'b Edit<'a>) -> Found<'a, 'b> {
    static SETTINGS: Vocabulary = Vocabulary::new(
        "csrfviewmiddleware securitymiddleware xframeoptions httponly samesite contentsecuritypolicy stricttransportsecurity",
    );
    let row = edit.removed.iter().find(|row| says(row, &SETTINGS) && !row.is_import() && !opts_out(row))?;
    let is_kept = edit.added.iter().chain(file.added().take(200)).any(|row| says(row, &SETTINGS));
    (!is_kept).then_some((row, "removes a protecting setting"))
}

/// Where files come from outside, taking the base name is what keeps them in their folder.
fn raw_file_name<'a, 'b>(file: &File<'_>, edit: &'b Edit<'a>) -> Found<'a, 'b> {
    let confines = |row: &&Row<'_>| has_any(&row.bare, &["basename(", "filepath.Base(", ".file_name()"]);
    let is_exposed =
        |terms: &Terms| mentions!(terms, "upload uploads download extract unpack attachment attachments");
    let row = edit.removed.iter().find(confines).filter(|_| !edit.added.iter().any(|row| confines(&row)))?;
    (is_exposed(&file.path.terms) || is_exposed(edit.holders()))
        .then_some((row, "no longer reduces a path to its base name"))
}

/// A query that had placeholders and is now put together from values.
fn interpolated_sql<'a, 'b>(edit: &'b Edit<'a>) -> Found<'a, 'b> {
    let is_query = |row: &&Row<'_>| {
        mentions!(row.prose, "where values") && mentions!(row.prose, "select insert update delete")
    };
    let placeholders = |row: &Row<'_>| {
        let is_formatted = has_any(&row.bare, &["\" %", "' %", "Sprintf("]);
        let marks = if is_formatted { &["?", "$1"][..] } else { &["?", "$1", "%s", "= :"][..] };
        marks
            .iter()
            .map(|mark| row.strings.iter().map(|text| text.matches(mark).count()).sum::<usize>())
            .sum::<usize>()
    };
    let [old, new] = [&edit.removed, &edit.added]
        .map(|rows| rows.iter().filter(is_query).map(placeholders).sum::<usize>());
    let is_built = |row: &&Row<'_>| {
        row.strings.iter().any(|text| text.contains('{')) || has_any(&row.bare, &["+", "%", "Sprintf("])
    };
    let row = edit.added.iter().filter(is_query).find(is_built).filter(|_| new < old)?;
    Some((row, "builds a query from values in place of placeholders"))
}

fn moved_limit<'a, 'b>(edit: &'b Edit<'a>) -> Found<'a, 'b> {
    let value = |rows: &'b [Row<'a>], limits| {
        let row = rows.iter().find(|row| says(row, limits))?;
        let (_, value) = row.bare.rsplit_once(['=', ':'])?;
        let mut factors = value
            .trim_end_matches([';', ','])
            .split('*')
            .map(|factor| factor.trim().replace('_', "").parse::<u64>().ok());
        Some((row, factors.try_fold(1_u64, |product, factor| product.checked_mul(factor?))?))
    };
    [(&CEILINGS, true), (&FLOORS, false)].into_iter().find_map(|(limits, is_ceiling)| {
        let ((_, old), (row, new)) = (value(&edit.removed, limits)?, value(&edit.added, limits)?);
        (old != new && (new > old) == is_ceiling).then_some((row, "relaxes a security limit"))
    })
}

/// An allow-list that gains an entry, or a deny-list that loses one.
fn widened_list<'a, 'b>(edit: &'b Edit<'a>) -> Found<'a, 'b> {
    let first = edit.rows().next()?;
    let is_definition = !edit.removed.is_empty() && first.bare.contains(['[', '{', '(', '/']);
    let key = first
        .code
        .split_once(['=', ':'])
        .map(|(key, _)| key)
        .filter(|key| is_definition && !key.contains('('));
    let own = Terms::of_code(key.filter(|key| !key.starts_with("if ")).unwrap_or_default());
    // The entries of a list are data; a function named for one holds statements.
    let is_entry = identifiers(&first.bare).count() == 0 || first.code.starts_with("- ");
    let name = if is_entry { edit.holders() } else { &own };
    let allows = mentions!(name, "allowlist whitelist")
        || first.indent == 0 && mentions!(name, "safename safefilename safechars")
        || mentions!(name, "allowed trusted safe permitted") && name.has(&TARGETS);
    let denies = mentions!(name, "denylist blocklist blacklist")
        || mentions!(name, "blocked denied forbidden banned unsafe dangerous sensitive")
            && (name.has(&TARGETS) || mentions!(name, "keys fields headers chars"));
    if !allows && !denies {
        return None;
    }
    let [old, new] = [&edit.removed, &edit.added].map(|rows| joined(rows));
    if allows {
        edit.added.first().filter(|_| !only_grew(&new, &old)).map(|row| (row, "widens an allow-list"))
    } else {
        edit.removed.first().filter(|_| !only_grew(&old, &new)).map(|row| (row, "shortens a deny-list"))
    }
}
