//! Tests of the crate through its public functions.

mod analysis;
mod cases;
mod facts;
mod limits;
mod releases;
mod split;
mod spoil;
mod support;
mod tables;
mod units;
