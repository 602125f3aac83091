//! Tests that fail because they name something that is not there.

use super::signs::is_exception;
use crate::text::words;

/// How runtimes say so, with the name after the phrase.
const NAME_FOLLOWS: [&str; 7] = [
    "No module named ",
    "cannot import name ",
    "Cannot find module ",
    "Cannot find package ",
    "does not provide an export named ",
    "fixture ",
    "has no attribute ",
];
const NAME_PRECEDES: [&str; 3] = [" is not defined", " is not a function", " is not a constructor"];
/// These are about a member of something that is there, which may be just what a report asks for.
const OF_MEMBERS: [&str; 3] = ["has no attribute ", " is not a function", " is not a constructor"];

/// The name that `message` says is missing, if the test's own `source` has it and the report does not tell of that.
/// A name that only the product uses is the product's fault.
pub(crate) fn missing_name<'a>(message: &'a str, source: &str, report: &str) -> Option<&'a str> {
    let line = message.lines().next()?;
    // The code answered `None`, where the test expects an object.
    if line.contains("'NoneType' object") {
        return None;
    }
    let follows = NAME_FOLLOWS.iter().find_map(|phrase| {
        let (name, after) = line.split_once(phrase)?.1.strip_prefix(['\'', '"'])?.split_once(['\'', '"'])?;
        (*phrase != "fixture " || after.starts_with(" not found")).then_some((*phrase, name))
    });
    let precedes = || NAME_PRECEDES.iter().find_map(|phrase| Some((*phrase, line.split_once(phrase)?.0)));
    let (phrase, name) = follows.or_else(precedes)?;
    let name = words(name).filter(|word| !["js", "mjs", "cjs", "ts"].contains(word)).last()?;
    let has = |text: &str, wanted: &str| words(text).any(|word| word == wanted);
    let tells_of_it = OF_MEMBERS.contains(&phrase)
        || report.contains(phrase.trim())
        || words(line).any(|word| is_exception(word) && has(report, word));
    (has(source, name) && !(tells_of_it && has(report, name))).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_tests_fault_unless_the_product_uses_it_or_the_report_misses_it() {
        let source = "import shapes; area(cart.totl, db, require('../lib/geo.js'))";
        for (message, report, expected) in [
            ("NameError: name 'area' is not defined", "area is wrong", Some("area")),
            ("NameError: name 'area' is not defined", "area gives a NameError", None),
            ("NameError: name 'reslt' is not defined", "it crashes", None),
            ("ModuleNotFoundError: No module named 'shapes'", "shapes are wrong", Some("shapes")),
            ("fixture 'db' not found", "", Some("db")),
            ("Cannot find module '../lib/geo.js'", "", Some("geo")),
            ("cart.totl is not a function", "the total is wrong", Some("totl")),
            ("AttributeError: 'Cart' object has no attribute 'totl'", "a cart lacks totl", None),
            ("AttributeError: 'NoneType' object has no attribute 'totl'", "", None),
            ("AssertionError: 1 != 2", "", None),
        ] {
            assert_eq!(missing_name(message, source, report), expected, "{message}");
        }
    }
}
