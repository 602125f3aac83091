//! Undoing what happens to a patch on its way here: encodings, colour and indentation.

use std::borrow::Cow;

use super::{MAX_PATCH_BYTES, MAX_PATCH_LINES, PatchError};
use crate::text::{lines, utf16_to_utf8};

/// The patch as plain bytes.
pub(super) fn clean(bytes: &[u8]) -> Result<Cow<'_, [u8]>, PatchError> {
    if bytes.len() > MAX_PATCH_BYTES {
        return Err(PatchError::too_large("the patch", MAX_PATCH_BYTES));
    }
    let text = utf16_to_utf8(bytes);
    // Only a coloured header shows that the escapes are not the files' own content.
    let coloured = lines(&text).any(|line| line.starts_with(b"\x1b[") && opens_file(&without_colour(line)));
    Ok(if coloured { Cow::Owned(without_colour(&text)) } else { text })
}

/// The lines, each with its line end, and without the indentation of a patch that is indented as a whole.
pub(super) fn split(text: &[u8]) -> Result<Vec<&[u8]>, PatchError> {
    let mut all: Vec<_> = lines(text).take(MAX_PATCH_LINES + 1).collect();
    if all.len() > MAX_PATCH_LINES {
        return Err(PatchError::TooLarge(format!("the patch has more than {MAX_PATCH_LINES} lines")));
    }
    if !all.iter().any(|line| opens_file(line))
        && let Some(&first) = all.iter().find(|line| opens_file(line.trim_ascii_start()))
    {
        let indent = &first[..first.len() - first.trim_ascii_start().len()];
        for line in &mut all {
            *line = line.strip_prefix(indent).unwrap_or(line);
        }
    }
    Ok(all)
}

/// A line without its LF or CRLF.
pub(super) fn bare(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

fn opens_file(line: &[u8]) -> bool {
    line.starts_with(b"diff --git ") || line.starts_with(b"--- ")
}

fn without_colour(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        if let Some(codes) = text.strip_prefix(b"\x1b[") {
            let length = codes.iter().take_while(|code| code.is_ascii_digit() || **code == b';').count();
            if let Some(after) = codes[length..].strip_prefix(b"m") {
                text = after;
                continue;
            }
        }
        plain.push(byte);
        text = rest;
    }
    plain
}
