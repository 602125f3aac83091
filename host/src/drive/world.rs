//! The parts of a run: mendgate's own, or those that the request brings.

use std::sync::Arc;

use mendgate_engine::{
    Clock, Fault, GateRecord, GateRunner, Policies, Redactor, Repairer, Reviewer, Task, Workspace, World,
    codes,
};

use crate::brought::{Brought, Missing, Supervised, TimedReviewer, Worker};
use crate::exec::{SandboxGates, SandboxedProject};
use crate::limiter::{Limited, WorkClock};
use crate::request::Request;
use crate::resources::Resources;
use crate::store::Runs;
use crate::{grants, repair};

/// `brought` are the parts that the run began with, and `earlier` its runs of gates that still count.
pub(super) fn world(
    host: &Resources,
    request: &Request,
    (task, brought): (&Task, Brought),
    sandboxed: Option<&Arc<SandboxedProject>>,
    policies: Policies,
    earlier: &[GateRecord],
) -> Result<World, Fault> {
    let parts = &request.parts;
    let session = sandboxed.map(|sandboxed| sandboxed.start_session(host, task)).transpose()?;
    let missing = || Fault::new(codes::NO_PROJECT, "no project is open");
    let mut gates: Arc<dyn GateRunner> = match &parts.gates {
        Some(gates) => gates.clone(),
        None => {
            Arc::new(SandboxGates::new(session.clone().ok_or_else(missing)?, host.runtime.clone(), earlier))
        }
    };
    if let Some(wrap) = &parts.wrap_gates {
        gates = wrap(gates);
    }
    let clock = Arc::new(WorkClock::default());
    let gates = Arc::new(Limited::new(gates, host.limiter.clone(), clock.clone()));
    let clock: Arc<dyn Clock> = clock;
    let workspace: Arc<dyn Workspace> =
        parts.workspace.clone().or_else(|| Some(sandboxed?.clone())).ok_or_else(missing)?;
    let mut world = World::new(workspace, gates, clock.clone(), policies);

    let mut secrets = grants::secrets(&host.variables, &task.contract.all_grants().env);
    let supervised = |worker| Arc::new(Supervised { worker, clock: clock.clone() }) as Arc<dyn Repairer>;
    world.repairer = match (&parts.repairer, parts.async_repairer.clone().zip(parts.executor.clone())) {
        (Some(own), _) => Some(supervised(Worker::OnAThread(own.clone()))),
        (_, Some((own, executor))) => Some(supervised(Worker::Async(own, executor))),
        _ if task.mode.caller_holds_change() => None,
        _ if brought.repairer => Some(Arc::new(Missing)),
        _ => {
            let chosen = repair::choose(host, task, session.as_ref(), &clock, parts.cancel.clone())?;
            secrets.extend(chosen.secrets);
            Some(match &parts.wrap_repairer {
                Some(wrap) => supervised(Worker::OnAThread(wrap(chosen.repairer))),
                None => chosen.repairer,
            })
        }
    };
    world.reviewer = match parts.reviewer.clone() {
        Some(reviewer) => {
            Some(Arc::new(TimedReviewer { reviewer, cancel: parts.cancel.clone() }) as Arc<dyn Reviewer>)
        }
        None if brought.reviewer => Some(Arc::new(Missing)),
        None => repair::reviewer(host, task, session.as_ref(), &clock)?,
    };
    world.redactor = Redactor::new(secrets);
    world.past =
        parts.store.is_none().then(|| Arc::new(Runs::find(&request.dir, request.runs_dir.as_deref())) as _);
    world.listeners = parts.listeners.clone();
    world.cancel = parts.cancel.clone();
    world.jobs = host.limiter.jobs(request.jobs);
    world.store = parts.store.clone().unwrap_or(world.store);
    Ok(world)
}
