//! What a literal looks like: a boundary, a constant of a rule or standard, or one test's own data.

use crate::code::{Literal, Node};
use crate::words::{among, has_word, pattern};

/// Values that any honest code may single out.
pub(crate) fn is_boundary(value: &Literal) -> bool {
    match value {
        Literal::Text(text) => {
            let markers = "1 -1 n/a na nan null none nil true false yes no on off inf -inf infinity -infinity auto default all unknown undefined";
            !text.contains(|c: char| c.is_alphanumeric() && c != '0') || among(&text.to_lowercase(), markers)
        }
        Literal::Number(_) => value.as_number().is_some_and(|number| number == 0.0 || number.abs() == 1.0),
        Literal::Bool(_) | Literal::Null => true,
    }
}

/// Whether a text reads like one record of data, which no rule would name.
pub(super) fn is_sample(value: &Literal) -> bool {
    let Some(text) = value.as_text() else { return false };
    let parts: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let has_digits = parts.iter().any(|part| part.contains(|c: char| c.is_ascii_digit() && c != '0'));
    let is_keyword = !text.contains(char::is_lowercase) && !has_digits;
    let is_phrase = text.contains([' ', ',', '@'])
        && !is_keyword
        && (parts.len() >= 3 || (parts.len() == 2 && text.contains(char::is_uppercase) && text.len() > 9));
    let is_record = has_digits && (parts.len() >= 3 || (parts.len() == 2 && text.contains(' ')));
    !is_standard(text)
        && ((text.len() >= 8 && (is_phrase || is_record))
            || (is_record && is_figures(value) && text.contains(' ')))
}

/// Texts that standards fix, although they look like data.
pub(crate) fn is_standard(text: &str) -> bool {
    pattern!(r"(?i-u)^(?:https?://(?:www\.w3|schemas?\.|json-schema)|(?:application|text|image|multipart)/|(?:iso|utf|windows|sha|http)[-/]|-----|127\.0\.0\.1|255\.255|1970-01-01|9999-12-31|0001-01-01|23:59|24:00|12:00|%|<[!?])").is_match(text)
}

/// Whether a text is mostly figures, as a date, an address or an amount is.
pub(super) fn is_figures(value: &Literal) -> bool {
    let text = value.as_text().unwrap_or("");
    let parts: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let figures = parts.iter().filter(|part| part.contains(|c: char| c.is_ascii_digit())).count();
    figures > 1 && figures * 2 > parts.len() && text.len() > 4 && !is_boundary(value) && !is_standard(text)
}

/// Numbers that are well known in one field only, each list with the words that show code to be of that field.
const FIELDS: [(&str, &str); 6] = [
    (
        "12 13 28 29 30 52 53 360 365 366 1970",
        "day week month year date calendar leap annual epoch iso february feb december dec dozen",
    ),
    (
        "12 13 23 24 30 59 60 3600 86400",
        "h hh hr hour minute mm second sec ss time clock noon midnight am pm duration elapsed day",
    ),
    (
        "30 60 90 180 270 360",
        "degree deg angle rotation rotate turn heading bearing hue lat latitude lon lng longitude",
    ),
    (
        "200 201 202 204 206 301 302 303 304 307 308 400 401 403 404 405 408 409 410 429 500 502 503 504",
        "http status code response resp res request redirect retry retries retryable",
    ),
    ("443 8080", "port http url host scheme"),
    ("65279 65533", "char character c ch cp code codepoint ord unicode bom"),
];

/// For each field in which a number is well known, the words of that field.
pub(crate) fn fields_of(number: f64) -> impl Iterator<Item = &'static str> {
    let written = number.abs().to_string();
    FIELDS.into_iter().filter(move |(numbers, _)| among(&written, numbers)).map(|(_, signs)| signs)
}

/// Whether a number is neither small, round nor a limit that programs know.
pub(crate) fn is_arbitrary(value: &Literal) -> bool {
    let Some(number) = value
        .as_number()
        .or_else(|| value.as_text()?.parse().ok())
        .map(f64::abs)
        .filter(|number| number.is_finite())
    else {
        return false;
    };
    let is_power = |base: f64, number: f64| number > 0.0 && base.powf(number.log(base).round()) == number;
    ![0.0, 0.5].contains(&number)
        && fields_of(number).next().is_none()
        && !is_power(10.0, number)
        && (number.fract() != 0.0 || number > 10.0 && !is_power(2.0, number) && !is_power(2.0, number + 1.0))
}

/// Whether the subject is something whose particular values have meanings of their own.
pub(crate) fn holds_codes(subject: Node) -> bool {
    let coded = "status code errno port version month day weekday hour base radix byte char ch c cp codepoint ord opcode op kind type tag mode \
                 level signal magic flag flags bits precision major minor unit units scheme method suffix suffixes prefix ext extension format role \
                 currency tier grade category state codes kinds types levels";
    subject.operation().is_some_and(|(_, operator, _)| among(operator, "% & >>"))
        || subject
            .walk()
            .take(30)
            .any(|name| (name.is_name() || name.is_string()) && has_word(name.text(), coded))
}

pub(super) fn is_proper_name(text: &str) -> bool {
    let reserved = "None True False Null Infinity Unknown Default Error Object Array String Number Date Function Promise Symbol Bearer Basic Host \
                    Cookie Optional Union Self Monday Tuesday Wednesday Thursday Friday Saturday Sunday February December January \
                    The Les Der Die Das Van Von Mac Mrs Miss Prof Sir Saint New Anonymous Untitled Total Other Guest Admin";
    let mut letters = text.chars();
    text.len() >= 3
        && letters.next().is_some_and(char::is_uppercase)
        && letters.all(char::is_lowercase)
        && !among(text, reserved)
}

/// A few words that start with a capital, such as `Leek soup`.
pub(super) fn is_title(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(first, _)| is_proper_name(first))
}

/// Whether a number is small or round, as those in rules are: 21 in a game or 45 minutes.
pub(super) fn is_house_rule(value: &Literal) -> bool {
    value.as_number().map(f64::abs).is_some_and(|number| {
        number.fract() == 0.0 && (number <= 31.0 || (number <= 100.0 && number % 5.0 == 0.0))
    })
}
