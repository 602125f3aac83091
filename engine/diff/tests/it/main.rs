//! Patches as real tools write them, as models write them, and as no one should.

mod fuzz;
mod loose;
mod refusals;
mod round_trip;
mod support;
mod text;
mod tools;
