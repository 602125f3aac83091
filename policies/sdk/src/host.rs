//! What a policy can ask of its host: a log, and the sources that come with a question.

#[cfg(target_arch = "wasm32")]
use crate::guest::host as backend;
#[cfg(not(target_arch = "wasm32"))]
use crate::testing::host as backend;

/// The most that one [`read`] returns.
pub const MAX_READ_BYTES: u32 = 1 << 20;

/// Adds a line to the run's record.
pub fn log(message: impl AsRef<str>) {
    backend::log(message.as_ref());
}

/// The size in bytes of a source, or `None` if this question has none of that name. Sources are `output`,
/// `diff`, `report:PATH`, `before:PATH` for each file of the baseline, and `after:PATH` for each changed file.
pub fn size(source: &str) -> Option<u64> {
    backend::size(source)
}

/// Part of a source: at most [`MAX_READ_BYTES`], and nothing past its end.
pub fn read(source: &str, offset: u64, length: u32) -> Vec<u8> {
    backend::read(source, offset, length)
}

/// A whole source as text, with bytes that are not UTF-8 replaced. Look at its [`size`] first if it may not
/// fit in the policy's memory.
pub fn read_text(source: &str) -> Option<String> {
    let mut bytes = Vec::new();
    for offset in (0..size(source)?).step_by(MAX_READ_BYTES as usize) {
        bytes.extend(read(source, offset, MAX_READ_BYTES));
    }
    Some(
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    )
}
