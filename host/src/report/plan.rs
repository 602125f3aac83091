//! The plan: what a person approves.

use mendgate_engine::{Fault, Gate, Grants, PolicySpec, RunState};

use super::markdown::Page;
use crate::grants::allows_network;
use crate::origin::Origin;
use crate::rules::Given;

/// Each line of the plan, with its label.
pub(crate) fn rows(state: &RunState, origin: &Origin) -> Vec<(String, String)> {
    let task = &state.task;
    let contract = &task.contract;
    let mut rows: Vec<(String, String)> = Vec::new();
    let mut row =
        |label: &str, text: String| rows.extend((!text.is_empty()).then(|| (label.to_owned(), text)));
    let granted = |grants: &Grants| match grants.describe().join(", ") {
        list if list.is_empty() => list,
        list => format!("; granted {list}"),
    };
    let command = |gate: &Gate| {
        let tier = gate.tier.map(|tier| format!(" ({})", tier.as_str())).unwrap_or_default();
        format!("`{}`{tier}{}", gate.run, granted(&gate.grants))
    };
    row("objective", contract.objective.clone().unwrap_or_default());
    row("bug report", crate::facts::report_title(state));
    row("log", origin.from_log.as_ref().map(|log| log.choice.clone()).unwrap_or_default());
    row("folder", task.folder.clone());
    contract.setup.iter().for_each(|gate| row("setup", command(gate)));
    state.gates().iter().for_each(|gate| row(gate.name(), command(gate)));
    for (place, named) in contract.each_repairer().iter().enumerate() {
        let label = if contract.repairers.is_empty() {
            "repairer".to_owned()
        } else {
            format!("repairer {}", place + 1)
        };
        row(
            &label,
            repairer(state, place)
                .map(|said| format!("{said}{}", granted(&named.grants)))
                .unwrap_or_default(),
        );
    }
    if task.has_ladder() {
        let names = contract.repairer_names().join("`, `");
        row("ladder", format!("the budget picks among `{names}`; `max_iterations` counts for each"));
    }
    let candidates = contract.candidates.filter(|asked| *asked > 1 && !task.mode.caller_holds_change());
    row(
        "candidates",
        candidates.map(|asked| format!("{asked} independent fixes, to be compared")).unwrap_or_default(),
    );
    let has_network = origin.rules.iter().filter_map(|kept| kept.rules.grants.as_ref()).all(allows_network);
    let network = |gate: &Gate| match gate.grants.network {
        None if has_network => ", read-only, with the host's network",
        _ => ", read-only",
    };
    row(
        "reviewer",
        contract
            .reviewer
            .as_ref()
            .map(|gate| format!("{}{}", command(gate), network(gate)))
            .unwrap_or_default(),
    );
    row(
        "may change",
        if contract.mutable_scope.is_empty() {
            "any file that is not protected".to_owned()
        } else {
            contract.mutable_scope.join(", ")
        },
    );
    row("protected", contract.protected_scope.join(", "));
    let budget = &contract.budget;
    let limits = [
        budget.max_iterations.map(|most| format!("{most} iterations")),
        budget.max_wall_time_minutes.map(|most| format!("{most} minutes")),
        budget.max_cost_usd.map(|most| format!("${most}")),
        budget.max_tokens.map(|most| format!("{most} tokens")),
        budget.max_gate_runs.map(|most| format!("{most} gate runs")),
    ];
    let set = limits.into_iter().flatten().collect::<Vec<_>>().join(", ");
    row(
        "budget",
        if set.is_empty() && !task.mode.has_one_attempt() {
            "the budget policy's own".to_owned()
        } else {
            set
        },
    );
    let own =
        state.policies.iter().filter(|policy| policy.name != PolicySpec::DEFAULT || policy.settings != "{}");
    own.for_each(|policy| {
        let which = match policy.is_pending() {
            true => "fetched once this plan is approved, with your login if the registry asks".to_owned(),
            false => format!("{:.12}", policy.digest),
        };
        row(&policy.role, format!("{} ({which}) {}", policy.name, policy.settings.trim_start_matches("{}")));
    });
    task.dropped_policies.iter().for_each(|said| row("dropped", said.clone()));
    row("allowed", task.allow.join(", "));
    // The plan of a released run did not show its terms, and must still match the page that a person read.
    let shown = origin.rules.iter().filter(|kept| kept.given != Given::Record);
    shown.for_each(|kept| row("rules", kept.in_words()));
    row("sandbox", origin.sandbox.map(|level| level.to_string()).unwrap_or_default());
    let in_place = origin.in_place.iter().map(|why| format!("gates run in the project itself, since {why}"));
    row("in place", in_place.collect());
    row("unenforced", origin.unenforced.join("; "));
    contract.stop_conditions.iter().for_each(|condition| row("stop if", condition.clone()));
    contract.handoff_conditions.iter().for_each(|condition| row("hand off if", condition.clone()));
    row(
        "note",
        if task.widens_grants {
            "loop.yaml asks for more than the default grants.".to_owned()
        } else {
            String::new()
        },
    );
    task.notes.iter().for_each(|note| row("note", note.clone()));
    rows
}

/// The repairer's description of itself. In a record from elsewhere that is free text, while it is the contract
/// that runs, so whatever the contract names and the description leaves out comes first.
fn repairer(state: &RunState, place: usize) -> Option<String> {
    if state.task.mode.caller_holds_change() {
        return state.repairer.clone();
    }
    let (contract, said) = (&state.task.contract, state.repairer.as_deref().unwrap_or_default());
    let said =
        if contract.repairers.is_empty() { said } else { said.split('\n').nth(place).unwrap_or_default() };
    let named = &contract.each_repairer()[place];
    let names =
        named.command.iter().map(ToString::to_string).chain(named.agent.clone()).chain(named.model.clone());
    // The rest of a URL may hold a password.
    let host = named.endpoint.as_ref().and_then(|url| url.split('/').nth(2)?.rsplit('@').next());
    let names = names.map(|name| format!("`{name}`")).chain(host.map(str::to_owned));
    let parts: Vec<String> = names.filter(|name| !said.contains(name)).chain([said.to_owned()]).collect();
    Some(parts.join(", "))
}

pub(super) fn page(state: &RunState) -> Result<String, Fault> {
    let rows = rows(state, &Origin::of(&state.task)?);
    let mut page = Page::new(&format!("Plan: {}", state.task.objective()));
    Ok(page.table(["", state.task.mode.as_str()], rows.into_iter().map(<[String; 2]>::from)).finish())
}
