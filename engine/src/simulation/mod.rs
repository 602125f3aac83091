//! The loop against a simulated host.
//!
//! The project is a set of files `src/NAME`, each holding one word that says how the test `NAME` behaves. The
//! target runs the tests whose names begin with `t`, and the suite runs them all.

mod host;
mod properties;
mod stories;
