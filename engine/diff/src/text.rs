//! Bytes as text: encodings, and lines.

use std::borrow::Cow;

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, which is dropped. Line ends are kept,
/// and what cannot be decoded becomes U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    match decode_utf16(bytes) {
        Some(text) => Cow::Owned(text),
        None => String::from_utf8_lossy(bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)),
    }
}

/// The text, if the bytes are UTF-16.
pub(crate) fn decode_utf16(bytes: &[u8]) -> Option<String> {
    let (little_endian, body) = match bytes {
        [0xff, 0xfe, body @ ..] => (true, body),
        [0xfe, 0xff, body @ ..] => (false, body),
        _ => (unmarked_utf16_is_little_endian(bytes)?, bytes),
    };
    let unit = if little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
    let units = body.as_chunks::<2>().0.iter().map(|pair| unit(*pair));
    Some(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
}

/// With no mark, UTF-16 shows by the zero half of its ASCII characters, always on the same side.
fn unmarked_utf16_is_little_endian(bytes: &[u8]) -> Option<bool> {
    let pairs = bytes.as_chunks::<2>().0;
    let sample = &pairs[..pairs.len().min(256)];
    let mostly = |low: usize| {
        let ascii = sample.iter().filter(|pair| pair[1 - low] == 0 && pair[low] != 0).count();
        ascii >= 2 && ascii * 4 >= sample.len() * 3
    };
    [0, 1].into_iter().find(|&low| mostly(low)).map(|low| low == 0)
}

/// Each line with its line end; the last may have none.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}
