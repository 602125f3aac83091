//! Tests of the crate through its public functions.

mod analysis;
mod cases;
mod damage;
mod facts;
mod hiding;
mod leads;
mod limits;
mod nearby;
mod releases;
mod split;
mod spoil;
mod support;
mod tables;
mod trimming;
mod units;
