//! Deno.

use super::Runner;

pub(super) struct Deno;

impl Runner for Deno {}
