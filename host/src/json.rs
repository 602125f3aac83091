//! Reading JSON of no fixed shape.

use serde_json::Value;

/// The members of `list`; none, if it is no list.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
