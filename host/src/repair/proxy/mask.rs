//! Takes the key out of a reply that arrives in pieces. Some servers quote a key that they refuse.

pub(super) struct Mask {
    key: Vec<u8>,
    stand_in: Vec<u8>,
    /// The end of the last piece, if the key begins so. Nothing else is delayed.
    held: Vec<u8>,
}

impl Mask {
    /// `key` must not be empty.
    pub fn new(key: &str, stand_in: &str) -> Self {
        Self { key: key.into(), stand_in: stand_in.into(), held: Vec::new() }
    }

    /// What can be sent on, now that `piece` has come.
    pub fn pass(&mut self, piece: &[u8]) -> Vec<u8> {
        let text = [&self.held, piece].concat();
        let mut passed = Vec::with_capacity(text.len());
        let mut rest = text.as_slice();
        while let Some((first, after_first)) = rest.split_first() {
            if let Some(after_key) = rest.strip_prefix(self.key.as_slice()) {
                passed.extend_from_slice(&self.stand_in);
                rest = after_key;
            } else if self.key.starts_with(rest) {
                break;
            } else {
                passed.push(*first);
                rest = after_first;
            }
        }
        self.held = rest.to_vec();
        passed
    }

    pub fn finish(self) -> Vec<u8> {
        self.held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_replaced_wherever_the_pieces_are_cut() {
        let text = b"sk-sk-sk-1 is wrong: sk-sk-1sk-sk-1 sk-s";
        for size in 1..=text.len() {
            let mut mask = Mask::new("sk-sk-1", "X");
            let mut passed: Vec<u8> = text.chunks(size).flat_map(|piece| mask.pass(piece)).collect();
            passed.extend(mask.finish());
            assert_eq!(String::from_utf8(passed).unwrap(), "sk-X is wrong: XX sk-s", "{size}");
        }
    }
}
