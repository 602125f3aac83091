//! Turns a file in UTF-8 or UTF-16, with or without a byte order mark, into UTF-8.

use std::io::{self, Read};

const CHUNK_BYTES: u64 = 8 << 10;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

pub(crate) struct Decoder<R> {
    source: R,
    encoding: Option<Encoding>,
    /// Bytes that are not a whole character yet.
    raw: Vec<u8>,
    decoded: io::Cursor<Vec<u8>>,
    bytes_read: u64,
}

impl<R: Read> Decoder<R> {
    pub fn new(source: R) -> Self {
        Self { source, encoding: None, raw: Vec::new(), decoded: io::Cursor::default(), bytes_read: 0 }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// Decodes the next chunk, and says whether there was one.
    fn refill(&mut self) -> io::Result<bool> {
        let count = self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.raw)?;
        self.bytes_read += count as u64;
        let encoding = *self.encoding.get_or_insert_with(|| {
            let (encoding, mark) = detect(&self.raw);
            self.raw.drain(..mark);
            encoding
        });
        self.decoded = io::Cursor::new(match encoding {
            Encoding::Utf8 => std::mem::take(&mut self.raw),
            Encoding::Utf16(unit) => {
                let mut units: Vec<u16> = self.raw.as_chunks().0.iter().copied().map(unit).collect();
                units.pop_if(|last| count > 0 && (0xd800..0xdc00).contains(last));
                self.raw.drain(..units.len() * 2);
                String::from_utf16_lossy(&units).into_bytes()
            }
        });
        Ok(count > 0)
    }
}

/// The encoding, and the length of its mark. Without a mark, mostly-ASCII UTF-16 has a zero in every other byte.
fn detect(start: &[u8]) -> (Encoding, usize) {
    let (little, big) = (Encoding::Utf16(u16::from_le_bytes), Encoding::Utf16(u16::from_be_bytes));
    let pairs = start.as_chunks::<2>().0;
    let is_high = |side: usize| {
        pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count() * 2 > pairs.len()
    };
    match start {
        [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8, 3),
        [0xff, 0xfe, ..] => (little, 2),
        [0xfe, 0xff, ..] => (big, 2),
        _ if is_high(1) => (little, 0),
        _ if is_high(0) => (big, 0),
        _ => (Encoding::Utf8, 0),
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.decoded.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if !self.refill()? {
                return self.decoded.read(buffer);
            }
        }
    }
}
