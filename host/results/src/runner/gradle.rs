//! Gradle.

use super::Runner;

pub(super) struct Gradle;

impl Runner for Gradle {}
