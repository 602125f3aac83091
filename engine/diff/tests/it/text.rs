//! Bytes as text.

use std::io::Read;

use mendgate_diff::{decode_stream, decode_text, decode_utf8};

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn a_file_and_a_stream_give_the_same_text_in_every_encoding() {
    let texts = [
        "ok".to_owned(),
        "größe 🙂 = 1\r\n".repeat(3000),
        "a heading\n".repeat(30) + &"测试失败".repeat(3000),
        "测试失败".repeat(100) + &"a line\n".repeat(3000),
    ];
    for text in &texts {
        for saved in [text.clone(), format!("\u{feff}{text}")] {
            for bytes in
                [utf16(&saved, u16::to_le_bytes), utf16(&saved, u16::to_be_bytes), saved.into_bytes()]
            {
                let mut streamed = String::new();
                decode_stream(bytes.as_slice()).unwrap().read_to_string(&mut streamed).unwrap();
                assert!(streamed == *text && decode_text(&bytes) == *text, "{:x?}", &bytes[..2]);
            }
        }
    }
}

#[test]
fn stray_zeros_do_not_make_utf16() {
    for text in ["", "a\0", "one\0two\0three\0", &format!("{}error", "\0".repeat(1000))] {
        assert_eq!(decode_text(text.as_bytes()), text);
    }
}

#[test]
fn what_another_program_takes_as_utf8_is_never_guessed_at() {
    let script = format!("#{}\nexit 0\n", "\0a".repeat(500));
    assert_eq!(decode_utf8(format!("\u{feff}{script}").as_bytes()), script);
}
