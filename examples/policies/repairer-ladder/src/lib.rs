//! A budget that picks the repairer. The failure's class says where on the ladder to start. A repairer keeps its
//! place while each of its attempts makes progress, and gives way to the next after one that does not.
//!
//! List it before the default, which still watches time, money and stalls.

use std::collections::BTreeMap;

use mendgate_policy::{Attempt, Budget, BudgetDecision, BudgetRequest, Fact, Repairer, context};
use serde::Deserialize;

/// What the default budget allows each repairer, unless the contract says.
const ATTEMPTS: u32 = 3;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// By class of failure: the cheapest repairer that is worth asking.
    start_at: BTreeMap<String, String>,
}

struct Ladder;

mendgate_policy::export!(budget: Ladder);

impl Budget for Ladder {
    type Settings = Settings;

    fn decide(settings: &Settings, request: &BudgetRequest) -> BudgetDecision {
        let ladder = context::repairers();
        if !matches!(request.step.as_str(), "repair" | "draft") || ladder.len() < 2 {
            return BudgetDecision::default();
        }
        let (rung, why) = match request.attempts.last() {
            None => first_rung(settings, &ladder),
            Some(last) => next_rung(request, last, &ladder),
        };
        // mendgate acts on `repairer`. It passes any other fact on to the repairer and the result.
        let extra = vec![Fact::new("repairer", &ladder[rung].name), Fact::new("picked-because", &why)];
        BudgetDecision { reason: format!("{}: {why}", ladder[rung].name), extra, ..BudgetDecision::default() }
    }
}

fn first_rung(settings: &Settings, ladder: &[Repairer]) -> (usize, String) {
    let class = context::latest_diagnosis().and_then(|diagnosis| diagnosis.class).unwrap_or_default();
    match place(ladder, settings.start_at.get(&class).map(String::as_str)) {
        Some(rung) => (rung, format!("{class} starts here")),
        None => (0, "it is the cheapest".into()),
    }
}

fn next_rung(request: &BudgetRequest, last: &Attempt, ladder: &[Repairer]) -> (usize, String) {
    let maker = |attempt: &Attempt| place(ladder, Fact::find(&attempt.extra, "repairer")).unwrap_or(0);
    let (rung, name) = (maker(last), &ladder[maker(last)].name);
    let made = request.attempts.iter().filter(|attempt| maker(attempt) == rung).count();
    if rung + 1 == ladder.len() {
        (rung, "it is the last".into())
    } else if last.outcome != "checkpoint" {
        (rung + 1, format!("{name} made no progress"))
    } else if made >= request.allowance.max_iterations.unwrap_or(ATTEMPTS) as usize {
        (rung + 1, format!("{name} has had its attempts"))
    } else {
        (rung, "it is making progress".into())
    }
}

fn place(ladder: &[Repairer], name: Option<&str>) -> Option<usize> {
    ladder.iter().position(|repairer| Some(repairer.name.as_str()) == name)
}
