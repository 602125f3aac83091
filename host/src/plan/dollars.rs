//! What a plan says of the dollars that may go uncounted.

use mendgate_engine::{Contract, RepairerSettings, Task};

/// Takes out the prices that the project chose if the operator has a ceiling on dollars, since a price near 0 would
/// lift it. `given` are the caller's settings.
pub(super) fn drop_projects_prices(task: &mut Task, given: &Contract) -> Option<String> {
    task.ceiling.cost_usd?;
    let repairers = task.contract.each_repairer_mut().iter_mut();
    let dropped = repairers.filter(|one| !has_price_of(given, one)).filter_map(|one| one.price.take());
    (dropped.count() > 0).then(|| {
        "The rules have a ceiling on dollars, so loop.yaml's `price` is not used; `--price` gives one."
            .to_owned()
    })
}

fn has_price_of(given: &Contract, repairer: &RepairerSettings) -> bool {
    given.repairers.iter().chain([&given.repairer]).any(|one| one.price == repairer.price)
        && repairer.price.is_some()
}

/// How the dollars of each repairer are counted. A command may call no model, so it is named only where someone has
/// set a limit on dollars. `is_hosts_own` is true if the caller brought a repairer.
pub(super) fn notes(task: &Task, given: &Contract, is_hosts_own: bool) -> Vec<String> {
    let contract = &task.contract;
    let has_limit = contract.budget.max_cost_usd.or(task.ceiling.cost_usd).is_some();
    let note = |(repairer, name): (&RepairerSettings, String)| {
        let who = if is_hosts_own { "the repairer".to_owned() } else { format!("`{name}`") };
        if let Some(price) = repairer.price {
            let whose = if has_price_of(given, repairer) { "the" } else { "loop.yaml's" };
            return Some(format!(
                "If {who} reports tokens and no dollars, they count at {whose} price for a million: {price}."
            ));
        }
        let calls_model = repairer.agent.is_some() || repairer.model.is_some();
        let may_cost = calls_model || has_limit && (is_hosts_own || repairer.command.is_some());
        may_cost.then(|| {
            format!(
                "Dollars cannot be counted unless {who} reports them or has a `--price`. Without either, only the \
                 tokens that it reports bound its spending: {}.",
                token_bound(contract)
            )
        })
    };
    let repairers = contract.each_repairer().iter().zip(contract.repairer_names());
    let mut notes: Vec<String> =
        repairers.filter(|_| !task.mode.caller_holds_change()).filter_map(note).collect();
    if has_limit && contract.reviewer.is_some() {
        notes
            .push("What the reviewer costs is not counted. It is asked once for each proven fix.".to_owned());
    }
    notes
}

fn token_bound(contract: &Contract) -> String {
    let by_default = || "the default budget allows a million for each dollar, or `--max-tokens`".to_owned();
    contract.budget.max_tokens.map_or_else(by_default, |most| format!("{most} in all"))
}
