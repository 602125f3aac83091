//! What the fleet adds to a run: the same small repairs, one at a time, made directly and then through a worker.
//!
//! `tests/bench/fleet` runs it. The repairs are submitted together, as a night's are.
#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark prints, and fails where a helper does"
)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../fleet/support.rs"]
mod support;

use std::time::{Duration, Instant};

use mendgate::{Contract, Host, Request, Status};
use serde_json::json;
use support::{Fleet, MEND, TESTS};

const REPAIRS: usize = 30;

/// The first repair of each way is not timed, since it waits for the worker's start and for policies to compile.
fn per_run(fleet: &Fleet, is_capped: bool) -> [Duration; 2] {
    let mut tenant = fleet.tenant(MEND);
    if is_capped {
        tenant["usd_per_day"] = json!(1000);
    }
    let repositories: Vec<String> =
        (0..=REPAIRS).map(|number| fleet.calculator(&format!("project-{number}"), "")).collect();
    let timed = |repair: &dyn Fn(&[String])| {
        repair(&repositories[..1]);
        let began = Instant::now();
        repair(&repositories[1..]);
        began.elapsed() / REPAIRS as u32
    };
    let host = Host::new().unwrap();
    let directly = timed(&|repositories| {
        for repository in repositories {
            let mut request = Request::fix(repository, TESTS).approved();
            request.settings =
                Contract::from_yaml("settings", tenant["settings"].to_string().as_bytes()).unwrap();
            request.settings.target = Some(TESTS.into());
            assert_eq!(host.run_blocking(request).status, Status::Verified);
        }
    });
    let _worker = fleet.launch(&mut fleet.worker(&json!({"tenants": {"default": tenant}}), 1));
    let through_the_fleet = timed(&|repositories| {
        let jobs = repositories.iter().map(|repository| json!({"repository": repository, "command": TESTS}));
        let file = fleet.write("jobs.json", json!({"jobs": Vec::from_iter(jobs)}).to_string());
        fleet.json(0, &["submit", "--wait", "--file", &file]);
    });
    [directly, through_the_fleet]
}

fn main() {
    println!("| Store | Caps | Directly | Through the fleet | Overhead |\n|---|---|---|---|---|");
    for (store, is_capped) in [("A folder", false), ("SeaweedFS", false), ("SeaweedFS", true)] {
        let fleet = if store == "A folder" { Fleet::start() } else { Fleet::start().with_s3() };
        let [directly, in_fleet] = per_run(&fleet, is_capped).map(|time| time.as_secs_f64());
        let caps = if is_capped { "Yes" } else { "No" };
        println!("| {store} | {caps} | {directly:.2} s | {in_fleet:.2} s | {:.2} s |", in_fleet - directly);
    }
}
