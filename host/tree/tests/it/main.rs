//! Real repositories, real overlays, real cargo and real Python.

mod apply;
mod baseline;
mod gates;
mod git;
mod in_place;
mod repairer;
mod shapes;
mod stale;
mod support;
