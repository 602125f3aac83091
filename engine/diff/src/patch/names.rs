//! From the names in a file's header to the paths that they may mean.

use super::PatchError;
use crate::path::unquote;
use crate::{PathProblem, check_path};

/// The name on a `---` or `+++` line.
pub(super) struct Side {
    /// `None` for `/dev/null`.
    pub name: Option<String>,
    /// Whether it is dated 1970, which is how `diff -N` marks a file that is not there.
    pub at_epoch: bool,
}

impl Side {
    pub fn parse(text: &[u8], index: usize) -> Result<Self, PatchError> {
        let text = text.trim_ascii_start();
        let (name, date) = unquote(text).unwrap_or_else(|| {
            let end = text.iter().position(|&byte| byte == b'\t');
            let end = end.or_else(|| date_start(text)).unwrap_or(text.len());
            let name = if end == text.len() { text.trim_ascii_end() } else { &text[..end] };
            (name.to_vec(), &text[end..])
        });
        let date = date.trim_ascii();
        let at_epoch = date.starts_with(b"1970-01-01")
            || date.starts_with(b"1969-12-31")
            || date.ends_with(b":00 1970")
            || date.ends_with(b":00 1969");
        let name = utf8(name, index)?;
        Ok(Self { name: (name != "/dev/null").then_some(name), at_epoch })
    }
}

/// Where the blanks before ` 2024-05-06 07:` start, for a header whose tab became spaces.
fn date_start(text: &[u8]) -> Option<usize> {
    const SHAPE: &[u8] = b" 0000-00-00 00:";
    let fits = |(byte, shape): (&u8, &u8)| byte == shape || (*shape == b'0' && byte.is_ascii_digit());
    let start = text.windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits))?;
    Some(text[..start].trim_ascii_end().len())
}

fn utf8(name: Vec<u8>, index: usize) -> Result<String, PatchError> {
    String::from_utf8(name)
        .map_err(|_| PatchError::malformed(index, "the file's name is not UTF-8; rename the file"))
}

/// The path on a `rename` or `copy` line, which has no prefix.
pub(super) fn whole(text: &[u8], index: usize) -> Result<String, PatchError> {
    checked(&utf8(unquote(text).map_or_else(|| text.to_vec(), |(name, _)| name), index)?)
}

pub(super) fn checked(path: &str) -> Result<String, PatchError> {
    match check_path(path) {
        Ok(()) => Ok(path.to_owned()),
        Err(problem) => Err(PatchError::Path { path: path.chars().take(300).collect(), problem }),
    }
}

/// The one path that both halves of a `diff --git` line name, if they do.
pub(super) fn of_git_line(text: &[u8], index: usize) -> Result<Option<String>, PatchError> {
    let (old, new) = match unquote(text) {
        Some((old, rest)) => {
            let rest = rest.trim_ascii_start();
            (old, unquote(rest).map_or_else(|| rest.to_vec(), |(new, _)| new))
        }
        None => {
            // Names may hold spaces, but the two are as long as each other unless their prefixes are not.
            let middle = Some(text.len() / 2).filter(|&middle| text.get(middle) == Some(&b' '));
            let Some(gap) = middle.or_else(|| text.iter().position(|&byte| byte == b' ')) else {
                return Ok(None);
            };
            (text[..gap].to_vec(), text[gap + 1..].to_vec())
        }
    };
    let (old, new) = (utf8(old, index)?, utf8(new, index)?);
    if old == new {
        return checked(&new).map(Some);
    }
    tail(&new).filter(|&path| tail(&old) == Some(path)).map(checked).transpose()
}

/// Whether a `---` or `+++` name is `path`, with or without a prefix.
pub(super) fn agrees(side: &Side, path: &str) -> bool {
    side.name.as_deref().is_none_or(|name| name == path || tail(name) == Some(path))
}

/// The paths that a `---` and `+++` pair may mean, likeliest first.
pub(super) fn of_pair(old: &Side, new: &Side, index: usize) -> Result<Vec<String>, PatchError> {
    let (mut old, mut new) = (old.name.as_deref(), new.name.as_deref());
    if old.is_none_or(|name| name.starts_with("a/")) && new.is_none_or(|name| name.starts_with("b/")) {
        (old, new) = (old.and_then(tail), new.and_then(tail));
    }
    let guesses = match (old, new) {
        (None, None) => return Err(PatchError::malformed(index, "both names are /dev/null")),
        (Some(name), None) | (None, Some(name)) => vec![Some(name)],
        (Some(old), Some(new)) if old == new => {
            vec![Some(new), new.strip_prefix("a/").or_else(|| new.strip_prefix("b/"))]
        }
        // Two folders were compared.
        (Some(old), Some(new)) if tail(new).is_some() && tail(old) == tail(new) => {
            vec![tail(new), Some(old), Some(new)]
        }
        (Some(old), Some(new)) => vec![Some(new), Some(old), tail(new), tail(old)],
    };
    let mut guesses = guesses.into_iter().flatten().map(|name| name.trim_start_matches("./"));
    if let Some(name) = new.or(old)
        && let Err(problem @ (PathProblem::Absolute | PathProblem::Leaves)) = check_path(name)
    {
        return Err(PatchError::Path { path: name.chars().take(300).collect(), problem });
    }
    let first = checked(guesses.next().unwrap_or_default())?;
    Ok([first].into_iter().chain(guesses.filter_map(|name| checked(name).ok())).collect())
}

/// A name without its first folder. An absolute name has none to lose.
fn tail(name: &str) -> Option<&str> {
    name.split_once('/').filter(|(first, _)| !matches!(*first, "" | "..")).map(|(_, rest)| rest)
}
