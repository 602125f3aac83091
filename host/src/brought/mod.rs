//! The repairer and the reviewer that an embedder brings: holding them to their time, and missing them on a resume.

mod missing;
mod supervised;

pub(crate) use missing::{Brought, Missing};
pub(crate) use supervised::{Supervised, TimedReviewer, Worker};
