//! Source code as one vocabulary of calls, definitions, literals, bindings and tests, whatever the language.

mod bindings;
mod comments;
mod literals;
mod parse;
mod parses;
mod product;
mod shapes;
mod testing;
mod tree;

pub(crate) use bindings::{Import, Origins, free_names};
pub(crate) use comments::{blank_comments, code_lines};
pub(crate) use literals::{Literal, Resolver};
pub(crate) use parse::parse_within_budget;
pub use parses::Parses;
pub(crate) use product::Product;
pub(crate) use testing::orient;
pub(crate) use tree::{File, Node, hash_of};
