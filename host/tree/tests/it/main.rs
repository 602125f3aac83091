//! Real repositories, real overlays, real cargo and real Python.

mod apply;
mod baseline;
mod copies;
mod gates;
mod git;
mod ignored;
mod in_place;
mod index;
mod off_disk;
mod repairer;
mod shapes;
mod stale;
mod support;
