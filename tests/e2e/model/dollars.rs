//! A budget in dollars: counted from the server's word or from a price, or else bounded by tokens.

use super::*;

/// A model that never ends. Each reply uses 100,000 tokens, and has `more` in its usage.
fn spender(more: Value) -> Server {
    Server::answering(move |_| {
        let mut usage = json!({"input_tokens": 10_000, "cache_read_input_tokens": 60_000, "cache_creation_input_tokens": 20_000, "output_tokens": 10_000});
        usage.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
        let call = json!({"type": "tool_use", "id": "1", "name": "list_files", "input": {}});
        Step::Raw(200, String::new(), json!({"content": [call], "usage": usage}).to_string())
    })
}

fn with_contract(contract: &str) -> Project {
    let project = Project::calculator();
    project.write("loop.yaml", contract);
    project.committed()
}

fn run(project: &Project, flags: &[&str]) -> Answer {
    Answer::of(alone(project).args(["fix", "--yes"]).args(flags).args(["--", ADD_TEST]))
}

fn cents(answer: &Answer) -> (u64, Option<f64>) {
    let (tokens, usd) = cost(answer);
    (tokens, usd.map(|usd| (usd * 100.0).round()))
}

#[test]
fn a_price_counts_each_kind_of_token_unless_the_server_reports_dollars() {
    let project = Project::calculator();
    // A reply costs 10 + 20 + 6 + 25 cents.
    for (usage, spent) in
        [(json!({}), (200_000, Some(122.0))), (json!({"cost": 0.25}), (400_000, Some(100.0)))]
    {
        let flags = ["--price", "10/20/1", "--max-cost", "1"];
        let answer = Answer::of(&mut fix(&project, &spender(usage), "claude-x", &flags));
        let answer = answer.is("exhausted").finds("budget", "the money is spent");
        assert_eq!(cents(&answer), spent);
        assert!(answer.file("plan.md").contains("10 in and"));
    }
}

#[test]
fn without_a_price_tokens_bound_the_run_and_the_plan_says_so() {
    // The project's price is for the project's model.
    let project = with_contract("repairer: {model: other, price: {input: 0.001, output: 0.001}}\n");
    let server = spender(json!({}));
    let answer = Answer::of(&mut fix(&project, &server, "claude-x", &["--max-cost", "0.5"]));
    let answer =
        answer.is("exhausted").finds("budget", "500000 of 500000, for which no dollars were counted");
    assert!(answer.file("plan.md").contains("Dollars cannot be counted") && server.heard().len() == 5);
    let answer = Answer::of(alone(&project).args(["resume", "--max-tokens", "700000"]));
    assert_eq!(cost(&answer), (700_000, None));
}

#[test]
fn no_contract_lifts_an_operators_ceiling_on_dollars() {
    let server = spender(json!({}));
    let repairer =
        format!("{{model: claude-x, endpoint: '{}', price: {{input: 0.001, output: 0}}}}", server.url());
    let project = with_contract(&format!("repairer: {repairer}\nbudget: {{max_tokens: 1000000000}}\n"));
    let rules = project.outside.join("rules.yaml");
    project.write(&rules, "ceiling: {cost_usd: 1.5}\n");
    let answer = run(&project, &["--rules", rules.to_str().unwrap()])
        .is("exhausted")
        .finds("ceiling", "1500000 tokens");
    assert!(answer.file("plan.md").contains("is not used") && server.heard().len() == 15);
}

#[test]
fn each_rung_of_a_ladder_is_counted_in_its_own_way() {
    let project = with_contract(
        "repairers:\n  - {name: priced, command: sh spend.sh, price: {input: 0.1, output: 0.5}}\n  \
         - {name: unpriced, command: sh spend.sh}\n  - {name: last, command: sh spend.sh}\n\
         budget: {max_iterations: 1, max_cost_usd: 0.8}\nreviewer: 'true'\n",
    );
    project.write("spend.sh", r#"echo '{"tokens": 900000}'"#);
    let answer = run(&project, &[]).is("exhausted").finds("budget", "900000 of 800000");
    assert_eq!(cents(&answer), (1_800_000, Some(45.0)));
    let plan = answer.file("plan.md");
    for said in ["loop.yaml's price", "unless `unpriced` reports", "reviewer costs is not counted"] {
        assert!(plan.contains(said), "{said}: {plan}");
    }
}

#[test]
fn a_price_that_is_no_price_is_refused() {
    for price in ["3,15", "3/-1", "NaN", "1/2/3/4/5", ""] {
        let output = Project::calculator().output(&["fix", &format!("--price={price}"), "--", ADD_TEST]);
        assert!(
            !output.status.success() && crate::support::text(&output.stderr).contains("such as 3/15"),
            "{price}"
        );
    }
    for (price, words) in
        [("{input: -1, output: 1}", "negative"), ("{input: 1}", "output"), ("{input: 1, ouput: 1}", "ouput")]
    {
        run(&with_contract(&format!("repairer: {{model: m, price: {price}}}\n")), &[])
            .is("invalid")
            .finds("bad-contract", words);
    }
}
