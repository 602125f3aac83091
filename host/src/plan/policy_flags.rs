//! Laying the policies that a caller names over the project's, and saying what that drops.

use mendgate_engine::{Contract, PolicyChoices, PolicySpec};

/// In a caller's list, it stands for all that the project has in that role.
const PROJECT: &str = "project";
const ROLES_WITH_A_DEFAULT: [&str; 3] = ["classifier", "budget", "handoff"];

/// Replaces each list of `project` for which the caller has `given` one. Gives a sentence for each that loses by it.
pub(crate) fn lay_over(project: &mut Contract, given: &Contract) -> Vec<String> {
    let mut dropped = Vec::new();
    for ((role, ours), (_, theirs)) in project.policies.by_role_mut().zip(given.policies.by_role()) {
        if theirs.is_empty() {
            continue;
        }
        let mut before = std::mem::take(ours);
        if before.is_empty() && ROLES_WITH_A_DEFAULT.contains(&role) {
            before.push(PolicySpec::new(PolicySpec::DEFAULT));
        }
        for spec in theirs {
            match spec.source == PROJECT {
                true => ours.extend(before.iter().filter(|old| !theirs.contains(old)).cloned()),
                false => ours.push(spec.clone()),
            }
        }
        let in_words = |old: &PolicySpec| match old.source.as_str() {
            name if ours.iter().any(|new| new.source == name) => {
                format!("the project's settings for `{name}`")
            }
            PolicySpec::DEFAULT if role == "handoff" => {
                "`default`, which has the built-in triggers".to_owned()
            }
            name => format!("`{name}`"),
        };
        let lost: Vec<String> = before.iter().filter(|old| !ours.contains(old)).map(in_words).collect();
        if !lost.is_empty() {
            dropped.push(format!(
                "`--{role}` replaces the project's {role} policies, and so drops {}. To add to them, also pass \
                 `--{role} {PROJECT}`.",
                lost.join("; ")
            ));
        }
    }
    if let Some(triggers) = &given.triggers
        && let Some(old) = project.triggers.replace(triggers.clone()).filter(|old| old != triggers)
    {
        dropped.push(format!("The request's `triggers` replace the project's, and so drop {old}."));
    }
    dropped
}

/// Whether a caller's list leaves the project's without effect.
#[cfg(feature = "cli")]
pub(crate) fn replaces(given: &[PolicySpec]) -> bool {
    !given.is_empty() && given.iter().all(|spec| spec.source != PROJECT)
}

/// The paths of the policy files that a caller names.
pub(super) fn given_files(given: &PolicyChoices) -> Vec<String> {
    given.clone().files_mut().map(|spec| spec.source.clone()).filter(|path| path != PROJECT).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_every_role_a_list_replaces_or_adds_and_says_what_it_drops() {
        for (role, _) in PolicyChoices::default().by_role() {
            let contract = |list: &str| {
                Contract::from_yaml("loop.yaml", format!("policies: {{{role}: [{list}]}}").as_bytes())
                    .unwrap()
            };
            let own = "a.wasm, {use: b.wasm, settings: {n: 1}}";
            let (default, lost) =
                if ROLES_WITH_A_DEFAULT.contains(&role) { ("default", "drops `default`") } else { ("", "") };
            for (project, given, result, said) in [
                (own, "", own.to_owned(), ""),
                (own, "c.wasm", "c.wasm".to_owned(), "drops `a.wasm`; `b.wasm`. To add"),
                (
                    own,
                    "a.wasm, b.wasm",
                    "a.wasm, b.wasm".to_owned(),
                    "drops the project's settings for `b.wasm`.",
                ),
                (own, "c.wasm, project", format!("c.wasm, {own}"), ""),
                (own, "project, c.wasm", format!("{own}, c.wasm"), ""),
                (own, "a.wasm, project", own.to_owned(), ""),
                ("", "c.wasm", "c.wasm".to_owned(), lost),
                ("", "c.wasm, project", format!("c.wasm, {default}"), ""),
            ] {
                let mut merged = contract(project);
                let dropped = lay_over(&mut merged, &contract(given)).concat();
                assert_eq!(merged, contract(&result), "{role}: {given}");
                assert!(
                    dropped.contains(said) && dropped.is_empty() == said.is_empty(),
                    "{given}: {dropped}"
                );
            }
        }
    }
}
