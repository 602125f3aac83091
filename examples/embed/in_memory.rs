//! The engine alone, with no process, file or sandbox: `cargo run -p mendgate-engine --example in_memory`.
//!
//! The project is a map of settings, the gate is a function that checks them, and the repairer halves a timeout
//! until the gate is content.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use mendgate_engine::{
    Bench, Change, Contract, Entry, Fault, GateRequest, GateRun, GateRunner, Mode, Policies, Proposal,
    RepairRequest, Repairer, Run, Runtime, Task, TestOutcome, TestResult, Workspace, World,
};

struct Settings(BTreeMap<String, Entry>);

impl Workspace for Settings {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.0.get(path).cloned())
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(self.0.keys().cloned().collect())
    }
}

fn number(entry: Option<Entry>) -> u32 {
    entry.and_then(|entry| String::from_utf8_lossy(&entry.bytes).trim().parse().ok()).unwrap_or(0)
}

impl GateRunner for Settings {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let value = |path| {
            number(
                request.change.get(path).map_or_else(|| self.0.get(path).cloned(), |file| file.after.clone()),
            )
        };
        let check = |name, holds| {
            TestResult::new(name, if holds { TestOutcome::Passed } else { TestOutcome::Failed })
        };
        let total = value("retries") * value("timeout");
        let tests = vec![check("fits_in_a_minute", total <= 60), check("waits_at_all", value("timeout") > 0)];
        Ok(GateRun::with_tests("settings", tests, format!("retries take {total} s in all")))
    }
}

struct Halver;

impl Repairer for Halver {
    fn repair(&self, _: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let (before, mut edit) = (bench.read("timeout")?, Change::default());
        for halvings in 1..8 {
            edit.set(
                "timeout",
                before.clone(),
                Some(Entry::file(format!("{}\n", number(before.clone()) >> halvings))),
            );
            if bench.try_target(&edit, None)?.is_none_or(|run| run.is_green()) {
                break;
            }
        }
        Ok(edit.into())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files =
        [("retries", "3\n"), ("timeout", "80\n")].map(|(path, text)| (path.to_owned(), Entry::file(text)));
    let (project, started) = (Arc::new(Settings(files.into())), Instant::now());
    let policies = Policies::defaults(&Runtime::new(None)?)?;
    let mut world = World::new(project.clone(), project, Arc::new(move || started.elapsed()), policies);
    world.repairer = Some(Arc::new(Halver));
    let store = world.store.clone();

    let mut task = Task::new(Mode::Fix, Contract::new("check the settings"));
    task.approved = true;
    let mut run = Run::new(task, world)?;
    let outcome = run.proceed();
    let proof = run.state().proof().ok_or_else(|| format!("not verified: {outcome:?}"))?;
    Ok(std::io::stdout().write_all(&proof.fix.load(&*store)?.to_patch())?)
}
