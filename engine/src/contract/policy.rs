//! The policies that a contract names.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::shorthand::{List, Written, is_default, list};

/// The policies of each role, in order. A role with none has the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PolicyChoices {
    /// The first with an answer wins.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<PolicySpec>")]
    pub classifier: Vec<PolicySpec>,
    /// The strictest wins.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<PolicySpec>")]
    pub budget: Vec<PolicySpec>,
    /// Every trigger of every policy counts.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<PolicySpec>")]
    pub handoff: Vec<PolicySpec>,
    /// The first with an answer wins. There is no default.
    #[serde(deserialize_with = "list", skip_serializing_if = "is_default")]
    #[schemars(with = "List<PolicySpec>")]
    pub reader: Vec<PolicySpec>,
}

/// One policy, with its settings and limits.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(with = "SpecForms")]
#[non_exhaustive]
pub struct PolicySpec {
    /// A component's path, `oci://REGISTRY/NAME@sha256:DIGEST`, or `default`.
    #[serde(rename = "use")]
    pub source: String,
    /// The digest that the file must have.
    #[serde(skip_serializing_if = "is_default")]
    pub sha256: Option<String>,
    /// Passed to the policy, which validates it at load.
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Option<serde_json::Value>,
    /// Fuel for one call.
    #[serde(skip_serializing_if = "is_default")]
    pub fuel: Option<u64>,
    /// Memory for one call, in MiB.
    #[serde(skip_serializing_if = "is_default")]
    pub memory_mb: Option<u64>,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "PolicySpec")]
#[expect(dead_code, reason = "only its schema is used")]
enum SpecForms {
    Path(String),
    Map(SpecMap),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpecMap {
    #[serde(rename = "use")]
    source: String,
    sha256: Option<String>,
    settings: Option<serde_json::Value>,
    fuel: Option<u64>,
    memory_mb: Option<u64>,
}

impl PolicySpec {
    /// The source that stands for a role's default policy.
    pub const DEFAULT: &str = "default";

    /// How the source of a policy in a registry begins.
    pub const REGISTRY: &str = "oci://";

    /// The policy at `source`, with no settings.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), sha256: None, settings: None, fuel: None, memory_mb: None }
    }

    /// Whether it comes from a registry.
    pub fn is_in_registry(&self) -> bool {
        self.source
            .get(..Self::REGISTRY.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(Self::REGISTRY))
    }
}

impl PolicyChoices {
    /// Each role's name and its list.
    pub fn by_role(&self) -> impl Iterator<Item = (&'static str, &Vec<PolicySpec>)> {
        let Self { classifier, budget, handoff, reader } = self;
        [("classifier", classifier), ("budget", budget), ("handoff", handoff), ("reader", reader)].into_iter()
    }

    /// The same, to be changed.
    pub fn by_role_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut Vec<PolicySpec>)> {
        let Self { classifier, budget, handoff, reader } = self;
        [("classifier", classifier), ("budget", budget), ("handoff", handoff), ("reader", reader)].into_iter()
    }

    /// The policies that come from files.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PolicySpec> {
        let all = self.by_role_mut().flat_map(|(_, specs)| specs);
        all.filter(|spec| spec.source != PolicySpec::DEFAULT && !spec.is_in_registry())
    }

    /// The policies that come from registries.
    pub fn in_registries(&self) -> impl Iterator<Item = &PolicySpec> {
        self.by_role().flat_map(|(_, specs)| specs).filter(|spec| spec.is_in_registry())
    }
}

impl<'de> Deserialize<'de> for PolicySpec {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Written::deserialize(from)? {
            Written::Word(source) => Ok(Self::new(source)),
            Written::Words(_) => {
                Err(de::Error::custom("expected `default`, a policy's path, or a map with `use`"))
            }
            Written::Map(SpecMap { source, sha256, settings, fuel, memory_mb }) => {
                Ok(Self { source, sha256, settings, fuel, memory_mb })
            }
        }
    }
}
