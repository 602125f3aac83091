//! Git's binary patches: blob ids, deflated base-85 text, and deltas.

use std::io::Read;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use sha1::{Digest, Sha1};

use crate::MAX_FILE_BYTES;

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A line's first character gives how many bytes it holds, from 1 to 52.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The name that git gives this content, in hex.
pub(crate) fn blob_id(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    format!("{:x}", Sha1::new().chain_update(header).chain_update(bytes).finalize())
}

/// Writes `bytes` as a `literal` block, with the empty line that ends it.
pub(crate) fn write_literal(out: &mut Vec<u8>, bytes: &[u8]) {
    let mut deflated = Vec::new();
    // Reading from memory into memory cannot fail.
    let _ = ZlibEncoder::new(bytes, Compression::fast()).read_to_end(&mut deflated);
    out.extend(format!("literal {}\n", bytes.len()).bytes());
    for line in deflated.chunks(LENGTHS.len()) {
        out.push(LENGTHS[line.len() - 1]);
        for group in line.chunks(4) {
            let mut word = [0; 4];
            word[..group.len()].copy_from_slice(group);
            let value = u32::from_be_bytes(word);
            out.extend((0..5).rev().map(|place| DIGITS[(value / 85u32.pow(place) % 85) as usize]));
        }
        out.push(b'\n');
    }
    out.push(b'\n');
}

/// Decodes one line of a block, without its line end.
pub(crate) fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (first, digits) = line.split_first()?;
    let length = LENGTHS.iter().position(|letter| letter == first)? + 1;
    if digits.len() != length.div_ceil(4) * 5 {
        return None;
    }
    let mut bytes = Vec::with_capacity(length + 3);
    for group in digits.chunks(5) {
        let value = group.iter().try_fold(0u32, |value, digit| {
            value.checked_mul(85)?.checked_add(DIGITS.iter().position(|known| known == digit)? as u32)
        })?;
        bytes.extend(value.to_be_bytes());
    }
    bytes.truncate(length);
    Some(bytes)
}

/// Inflates a block that must give exactly `size` bytes.
pub(crate) fn inflate(deflated: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(deflated).take(size as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() == size).then_some(bytes)
}

/// Runs a delta's copy and insert instructions (see `gitformat-pack`) against `base`.
pub(crate) fn apply_delta(base: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    let (base_size, size) = (take_size(&mut delta)?, take_size(&mut delta)?);
    if base_size != base.len() || size > MAX_FILE_BYTES {
        return None;
    }
    let mut result = Vec::new();
    while let Some(&instruction) = delta.split_off_first() {
        let part = if instruction & 0x80 == 0 {
            delta.split_off(..usize::from(instruction)).filter(|part| !part.is_empty())?
        } else {
            let offset = take_sparse(&mut delta, instruction & 0x0f)?;
            let length = take_sparse(&mut delta, instruction >> 4 & 0x07)?;
            base.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })?
        };
        if result.len() + part.len() > size {
            return None;
        }
        result.extend_from_slice(part);
    }
    (result.len() == size).then_some(result)
}

/// A number in groups of seven bits, lowest first.
fn take_size(delta: &mut &[u8]) -> Option<usize> {
    let mut size = 0u64;
    for shift in (0..63).step_by(7) {
        let byte = *delta.split_off_first()?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return size.try_into().ok();
        }
    }
    None
}

/// A little-endian number of which only the bytes flagged in `present` are stored.
fn take_sparse(delta: &mut &[u8], present: u8) -> Option<usize> {
    (0..4)
        .filter(|place| present & (1 << place) != 0)
        .try_fold(0, |value, place| Some(value | usize::from(*delta.split_off_first()?) << (8 * place)))
}
