//! Bytes as text: encodings, and lines. This is the one place where native code decodes a file.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// How much of a file's start shows whether it is UTF-16 with no mark.
const SAMPLE_BYTES: usize = 8 << 10;
/// A text that goes on in Chinese, say, may show it only in this much.
const SHORT_SAMPLE_BYTES: usize = 512;

/// Reads a file that a person saved for mendgate: UTF-8 or UTF-16, with or without a byte order mark, which is
/// dropped. Line ends are kept, and what cannot be decoded becomes U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    utf16_of(bytes).unwrap_or(UTF_8).decode_with_bom_removal(bytes).0
}

/// Like [`decode_text`] for a file of any size, in bounded memory. Invalid UTF-8 is passed on as it is.
pub fn decode_stream(mut source: impl Read) -> io::Result<impl Read> {
    let mut start = Vec::new();
    source.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut start)?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(utf16_of(&start)).utf8_passthru(true).strip_bom(true);
    Ok(decoder.build(io::Cursor::new(start).chain(source)))
}

/// Reads a file that another program takes as UTF-8, such as a script or a `.gitignore`, without its byte order mark.
/// A guess at UTF-16 here would show us other text than that program sees.
pub fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_with_bom_removal(bytes).0
}

/// The bytes after any UTF-8 byte order mark, for a caller that needs them or their positions exact.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)
}

/// UTF-16 as UTF-8, and anything else as it is, less its mark. A patch may hold lines in any encoding.
pub(crate) fn utf16_to_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    match utf16_of(bytes) {
        Some(_) => Cow::Owned(decode_text(bytes).into_owned().into_bytes()),
        None => Cow::Borrowed(without_bom(bytes)),
    }
}

/// Which UTF-16 a file that starts like this is in, if any. With no mark, it is UTF-16 if more than half of the
/// pairs of bytes in a sample are one character and a zero, in the same order.
fn utf16_of(start: &[u8]) -> Option<&'static Encoding> {
    if let Some((marked, _)) = Encoding::for_bom(start) {
        return (marked != UTF_8).then_some(marked);
    }
    let has_zeros_at = |side: usize| {
        [SHORT_SAMPLE_BYTES, SAMPLE_BYTES].into_iter().any(|size| {
            let pairs = start[..start.len().min(size)].as_chunks::<2>().0;
            let fitting = pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count();
            fitting >= 2 && fitting * 2 > pairs.len()
        })
    };
    [(UTF_16LE, 1), (UTF_16BE, 0)]
        .into_iter()
        .find(|(_, side)| has_zeros_at(*side))
        .map(|(encoding, _)| encoding)
}

/// Each line with its line end; the last may have none.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}
