//! Rules in words, for the plan and for `doctor`.

use mendgate_engine::{Ceiling, Grants, Limits};

use super::Kept;

impl Kept {
    /// Where the rules came from and all that they impose, in one line.
    pub fn in_words(&self) -> String {
        let (rules, proof) = (&self.rules, &self.rules.proof);
        let mut said: Vec<String> = Vec::new();
        said.extend(proof.repeats.map(|least| format!("at least {least} repeats")));
        said.extend(proof.gates.iter().map(|gate| format!("the gate `{}`", gate.run)));
        said.extend(proof.detected_suite.then(|| "the detected suite".to_owned()));
        said.extend(proof.strict.then(|| "a strict proof".to_owned()));
        said.extend((proof.keep_all == Some(false)).then(|| "trimming".to_owned()));
        said.extend(proof.triggers.iter().map(|name| format!("the trigger `{name}`")));
        said.extend(rules.triggers.as_ref().map(|settings| match settings.to_string().as_str() {
            "{}" => "the default triggers".to_owned(),
            settings => format!("the default triggers with {settings}"),
        }));
        for (role, specs) in rules.policies.by_role() {
            said.extend(specs.iter().map(|spec| format!("the {role} policy {}", spec.source)));
        }
        said.extend((rules.ceiling != Ceiling::default()).then(|| ceiling(&rules.ceiling)));
        said.extend(rules.grants.as_ref().map(|most| format!("grants: {}", at_most(most))));
        said.extend(
            rules.repairer_grants.as_ref().map(|most| format!("more for the repairer: {}", at_most(most))),
        );
        said.extend(limits(&rules.limits));
        said.extend(rules.least_sandbox.map(|level| format!("at least the `{level}` sandbox")));
        said.extend(rules.never_in_place.then(|| "never in place".to_owned()));
        said.extend(rules.context.iter().map(|(key, value)| format!("context {key}={value}")));
        if said.is_empty() {
            said.push("the default ceiling".to_owned());
        }
        format!("from {}: {}", self.given, said.join("; "))
    }
}

fn ceiling(ceiling: &Ceiling) -> String {
    let dollars = ceiling.cost_usd.map(|usd| format!(", ${usd}")).unwrap_or_default();
    format!("at most {} iterations, {} minutes{dollars}", ceiling.iterations, ceiling.minutes)
}

fn at_most(grants: &Grants) -> String {
    match grants.describe().as_slice() {
        [] => "none".to_owned(),
        all => format!("at most {}", all.join(", ")),
    }
}

fn limits(limits: &Limits) -> impl Iterator<Item = String> {
    let all = [
        (limits.memory_mb, "MiB of memory"),
        (limits.processes, "processes"),
        (limits.disk_mb, "MiB of disk"),
        (limits.output_mb, "MiB of output"),
        (limits.fuel, "units of fuel"),
    ];
    all.into_iter().filter_map(|(most, unit)| Some(format!("at most {} {unit}", most?)))
}
