//! The roles that a policy can fill.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a policy decides. Each role is one WIT world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// What kind of failure this is.
    Classifier,
    /// Whether the next step may be taken.
    Budget,
    /// Whether a person must look.
    Handoff,
    /// What a gate showed, test by test.
    Reader,
}

impl Role {
    /// Every role.
    pub const ALL: [Role; 4] = [Role::Classifier, Role::Budget, Role::Handoff, Role::Reader];

    /// The role's name, which is also its world's.
    pub fn name(self) -> &'static str {
        match self {
            Role::Classifier => "classifier",
            Role::Budget => "budget",
            Role::Handoff => "handoff",
            Role::Reader => "reader",
        }
    }

    /// The export that answers the role's question.
    pub(crate) fn function(self) -> &'static str {
        match self {
            Role::Classifier => "classify",
            Role::Budget => "decide",
            Role::Handoff => "review",
            Role::Reader => "parse",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Role::ALL
            .into_iter()
            .find(|role| role.name() == name)
            .ok_or("expected classifier, budget, handoff or reader")
    }
}
