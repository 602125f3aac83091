//! The short forms that people write: one item for a list, a string for a map, nothing for a default.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The schema of a field read by [`list`].
#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
#[doc(hidden)]
pub enum List<T> {
    Many(Vec<T>),
    One(T),
}

/// Whether a key can be left out when writing.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads a key that was left empty as its default.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Reads a list, one item, or nothing. Untagged enums would lose the position of an error.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    struct Items<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list or a single item")
        }
        fn visit_unit<E: de::Error>(self) -> Result<Vec<T>, E> {
            Ok(Vec::new())
        }
        fn visit_none<E: de::Error>(self) -> Result<Vec<T>, E> {
            Ok(Vec::new())
        }
        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            T::deserialize(text.into_deserializer()).map(|item| vec![item])
        }
        fn visit_u64<E: de::Error>(self, number: u64) -> Result<Vec<T>, E> {
            T::deserialize(number.into_deserializer()).map(|item| vec![item])
        }
        fn visit_i64<E: de::Error>(self, number: i64) -> Result<Vec<T>, E> {
            T::deserialize(number.into_deserializer()).map(|item| vec![item])
        }
        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map)).map(|item| vec![item])
        }
        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }

    from.deserialize_any(Items(PhantomData))
}

/// Reads free text. An unquoted sentence with a colon is a map to YAML, so maps become text again.
pub(super) fn prose<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    fn lines(value: Value) -> Vec<String> {
        match value {
            Value::Null => Vec::new(),
            Value::String(text) => vec![text.trim().to_owned()],
            Value::Array(items) => items.into_iter().flat_map(lines).collect(),
            Value::Object(map) => {
                map.into_iter().map(|(key, rest)| format!("{key}: {}", lines(rest).join(", "))).collect()
            }
            other => vec![other.to_string()],
        }
    }
    Value::deserialize(from).map(lines)
}

/// What was written where a word, a list of words or a map may stand.
#[doc(hidden)]
pub enum Written<T> {
    Word(String),
    Words(Vec<String>),
    Map(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Forms<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Forms<T> {
            type Value = Written<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string, a list of words or a map")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Written::Word(text.to_owned()))
            }
            // `true` and `false` are commands too.
            fn visit_bool<E: de::Error>(self, word: bool) -> Result<Self::Value, E> {
                Ok(Written::Word(word.to_string()))
            }
            fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(words)).map(Written::Words)
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(Written::Map)
            }
        }

        from.deserialize_any(Forms(PhantomData))
    }
}
