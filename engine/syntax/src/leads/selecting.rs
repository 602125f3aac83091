//! Leaving tests out of a file, where runners can only be narrowed to whole files.

use crate::code::File;

/// A copy of a test file in which only the tests that a runner calls `names` are declared, each on its old line.
///
/// `None` if the language's runners select tests by name, or if one of those tests is not found.
pub fn with_only_tests(path: &str, source: &[u8], names: &[&str]) -> Option<Vec<u8>> {
    let file = File::parse(path, source)?;
    let prefix = file.lang.library().test_calls.as_ref()?.never_called?;
    let kept: Vec<_> = names.iter().map(|name| file.tests_named(&[name])).collect();
    if kept.iter().any(Vec::is_empty) {
        return None;
    }
    let kept = kept.concat();
    let others =
        file.tests().filter(|test| !kept.iter().any(|own| own.contains(*test) || test.contains(*own)));
    let (mut copy, mut from) = (Vec::new(), 0);
    for at in others.map(|test| test.range().start) {
        copy.extend(source.get(from..at)?.iter().chain(prefix.as_bytes()));
        from = at;
    }
    copy.extend(&source[from..]);
    Some(copy)
}
