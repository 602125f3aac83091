//! Going on with a stored run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mendgate_engine::{
    Change, Contract, Fault, Mode, Outcome, PolicyInfo, Redactor, Renewal, Run, RunState, Status, Store,
    codes,
};
use mendgate_tree::BaselineSource;

use super::change::{change_to_judge, proposal};
use super::finish::{Ending, guarded};
use super::renewal::Renewing;
use super::seals::Notary;
use super::world::world;
use super::{keep_policies, list_baseline};
use crate::base::Base;
use crate::exec::{SandboxedProject, tree_fault};
use crate::origin::{Origin, working_folder, working_folder_in};
use crate::plan::policies::Found;
use crate::plan::{self, Files};
use crate::request::{Action, Request};
use crate::resources::Resources;
use crate::result::RunResult;
use crate::store::{RunFolder, Runs};
use crate::{grants, repair, report, restore};

pub(super) fn go_on(host: &Resources, request: &Request, secrets: &mut Redactor) -> Result<RunResult, Fault> {
    let by_attempt = matches!(request.action, Action::Attempt | Action::AttemptIfChanged);
    let runs = Runs::find(&request.dir, request.runs_dir.as_deref());
    let folder = match request.parts.store {
        Some(_) => None,
        None => Some(Arc::new(RunFolder::open_to_drive(&runs.choose(request.run.as_deref(), by_attempt)?)?)),
    };
    let records = folder.as_ref().map_or_else(|| request.parts.records.clone(), |folder| folder.records());
    let state = RunState::fold(&records)?;
    let mut origin = Origin::of(&state.task)?;
    origin.refuse_replayed()?;
    let store: Arc<dyn Store> = match (&folder, &request.parts.store) {
        (Some(folder), _) => folder.clone(),
        (None, store) => store.clone().ok_or_else(|| Fault::new(codes::STORE, "the run has no store"))?,
    };
    secrets.add(&grants::run_redactor(&host.variables, &state, &*store));
    let host = &host.for_stored_run(std::mem::take(&mut origin.rules), &*store)?;
    origin.rules = host.rules.to_keep();
    let key = request.parts.key.as_ref();
    let starts_over_to_sign = key.is_some() && has_only_its_proof_left(request, &state);
    if !starts_over_to_sign {
        plan::check_proven_under(host, &state)?;
    }
    let run_dir = folder.as_ref().map(|folder| folder.path());
    restore::require(run_dir.and_then(restore::warning_after_end))?;
    let mut ending = Ending {
        store: &*store,
        folder: folder.as_deref(),
        sandboxed: None,
        redactor: secrets.clone(),
        signer: None,
    };
    let has_nothing_to_do =
        request.action == Action::Resume && state.task.mode != Mode::Attempt && key.is_none();
    if let Some(outcome) =
        state.outcome.as_ref().filter(|outcome| outcome.status.checks_passed() && has_nothing_to_do)
    {
        return Ok(ending.publish(outcome, &state, None));
    }
    check_decision(request, &state)?;

    let opens_project = request.parts.opens_project();
    let dir = match (opens_project, &folder) {
        (false, _) => request.dir.clone(),
        (true, Some(_)) => working_folder(&request.dir, &state.task)?,
        (true, None) => working_folder_in(&request.dir, &state.task)?,
    };
    let baseline = if opens_project { origin.baseline(&dir, &records)? } else { BaselineSource::Disk };
    let holder: Option<PathBuf> = run_dir.and_then(Path::parent).map(Path::to_owned);
    let request =
        &Request { cannot_copy: request.cannot_copy.clone().or(origin.in_place.clone()), ..request.clone() };
    let sandboxed = SandboxedProject::open(host, request, &dir, &baseline, holder.as_deref())?;
    if let Some((sandboxed, run_dir)) = sandboxed.as_ref().zip(run_dir) {
        sandboxed.project().set_run_folder(run_dir).map_err(tree_fault)?;
    }
    if key.is_some() {
        Base::check_signable(sandboxed.as_deref().map(Base::of).transpose()?.flatten().as_ref())?;
    }
    let mut task = state.task.clone();
    let mut more = request.settings.clone();
    origin.reserved.extend(&plan::reserved(&more));
    plan::keep_to_their_own(&mut more.repairer, &more.grants, &task.contract.repairers)?;
    repair::keep_keys_from_later_grants(&task.contract, &mut more)?;
    task.contract.grant(&more.grants, &more.repairer.grants);
    plan::check_reserved(&task.contract, &origin.reserved, &dir)?;
    let files = Files::new(request, &dir, sandboxed.as_deref())?.recorded(&state.policies);
    let renewing = sandboxed.as_deref().map(|sandboxed| Renewing {
        host,
        store: &*store,
        sandboxed,
        files: &files,
        has_own_contract: request.contract.is_some(),
    });
    let renewal = match &renewing {
        Some(renewing) => first_renewal(renewing, request, (&state, &origin), starts_over_to_sign)?,
        None => None,
    };
    plan::check_stored(host, &task, &files, key.is_none())?;
    let find_policies = |approves_plan| {
        plan::policies::for_stored_run(host, request, (&state, &*store), &files, approves_plan)
    };
    let policies = find_policies(false)?.policies;
    let mut loaded = policies.info();
    let earlier = if renewal.is_some() { &[] } else { &state.runs[..] };
    let parts = (&task, origin.brought.or_as_recorded(&state));
    let mut world = world(host, request, parts, sandboxed.as_ref(), policies, earlier)?;
    world.store = store.clone();
    world.redactor.add(secrets);
    if origin.project_chose_endpoint && !request.parts.has_repairer() {
        repair::check_no_key_was_added(&task, &origin.callers_endpoints)?;
    }
    ending.redactor = world.redactor.clone();
    let mut run = Run::reopen(&records, world)?;
    if let Some(folder) = &folder {
        report::check_pages(folder, &state, &ending.redactor, request.action)?;
    }
    // Only now is it known that the plan which the person read is the one that names these registries.
    let fetches = request.action == Action::Approve
        && state.to_approve().is_ok_and(|triggers| triggers.is_empty())
        && state.policies.iter().any(PolicyInfo::is_pending);
    let fetched = fetches.then(|| find_policies(true)).transpose()?;
    let to_keep = host.rules.files_to_keep().chain(fetched.iter().flat_map(|found| &found.to_keep));
    keep_policies(to_keep, &*store, folder.as_deref())?;
    if let Some(found) = &fetched {
        loaded = found.policies.info();
    }
    let notary = key.map(|key| Notary { key, stored: records.len() as u64 });
    let mut decision = request.decision.clone();
    decision.seal = None;
    let approving = notary.as_ref().filter(|_| request.action == Action::Approve);
    let sealed =
        approving.map(|notary| notary.take_down(&state, decision.clone(), request.choose, &ending.redactor));
    let sealed = sealed.transpose()?;
    run.note_decision(sealed.as_ref().map_or(decision, |sealed| sealed.decision.clone()));

    let mut notes = Vec::new();
    let is_all_our_own = renewal.is_some();
    // A renewal brings the new origin with it. Until that is recorded, the old one must stand with the old evidence.
    match renewal {
        Some(mut renewal) => {
            if let Some(notary) = &notary {
                notes = notary.vouch(&mut renewal, &state, sealed.as_ref())?;
            }
            sandboxed
                .iter()
                .zip(&folder)
                .try_for_each(|(sandboxed, folder)| list_baseline(sandboxed, folder))?;
            run.renew(renewal);
        }
        None => run.note_host(origin.clone().moved_to(sandboxed.as_deref()).to_json()),
    }
    let mut outcome = guarded(|| {
        let outcome = act(&mut run, (host, request), sandboxed.as_deref(), &more, fetched)?;
        let must_start_over = outcome.status.checks_passed() && !is_all_our_own;
        let Some((renewing, notary)) = renewing.as_ref().zip(notary.as_ref()).filter(|_| must_start_over)
        else {
            return Ok(outcome);
        };
        let mut renewal = renewing.same_base(run.state(), &origin)?;
        notes = notary.vouch(&mut renewal, run.state(), None)?;
        run.renew(renewal);
        Ok(run.proceed())
    })?;
    if run.state().outcome.as_ref() == Some(&outcome) && outcome.status == Status::Handoff {
        run.add_notes(notes)?;
        outcome = run.state().outcome.clone().unwrap_or(outcome);
    }
    ending.sandboxed = sandboxed.as_deref();
    // The verdict is signed only if the renewal did happen, whichever way the run went.
    ending.signer = key.filter(|_| run.was_renewed()).map(|key| (key, loaded));
    Ok(ending.finish(outcome, run))
}

/// Whether the last attempt needs nothing more than to be proven, so that a signer loses nothing by starting over at
/// once. Any other run first goes on as it would, and starts over when it is proven.
fn has_only_its_proof_left(request: &Request, state: &RunState) -> bool {
    let is_settled = state.candidates().is_empty() || state.proof().is_some();
    // The caller of a loop may have edited its tree, which has to be judged first.
    state.task.mode != Mode::Attempt
        && is_settled
        && match request.action {
            Action::Resume => state.was_ever_proven(),
            Action::Approve => state.open_attempt().is_some() && state.status() == Some(Status::Handoff),
            _ => false,
        }
}

/// Refuses a decision that the run does not wait for, before anything is opened.
fn check_decision(request: &Request, state: &RunState) -> Result<(), Fault> {
    match request.action {
        Action::Approve => state.would_decide(request.decision.clone(), request.choose).map(drop),
        Action::Reject => state.check_rejection(&request.decision),
        _ => Ok(()),
    }
}

/// The renewal with which the run goes on, if any. An error if the project has moved and the run cannot follow.
fn first_renewal(
    renewing: &Renewing<'_>,
    request: &Request,
    (state, origin): (&RunState, &Origin),
    starts_over_to_sign: bool,
) -> Result<Option<Renewal>, Fault> {
    match (origin.check_same(renewing.sandboxed, state), request.action) {
        (Ok(()), _) => starts_over_to_sign.then(|| renewing.same_base(state, origin)).transpose(),
        // Nothing will run.
        (Err(_), Action::Reject) if state.rejection_ends_the_run() => Ok(None),
        (Err(moved), Action::Approve | Action::Reject) if moved.code == codes::PROJECT_MOVED => {
            renewing.on_new_base(state, origin, moved).map(Some)
        }
        (Err(fault), _) => Err(fault),
    }
}

/// Does what the request asks. `more` are its budget and grants, and `fetched` the policies that its approval lets in.
fn act(
    run: &mut Run,
    (host, request): (&Resources, &Request),
    sandboxed: Option<&SandboxedProject>,
    more: &Contract,
    fetched: Option<Found>,
) -> Result<Outcome, Fault> {
    let state = run.state();
    let (folder, last) = (state.task.folder.clone(), state.attempts.last());
    let follows_the_tree = state.task.mode == Mode::Attempt && last.is_some();
    let judged =
        last.map_or_else(|| Change::default().digest(), |attempt| attempt.change.digest().to_owned());
    let outcome = match (request.action, request.choose, fetched) {
        (Action::Attempt | Action::AttemptIfChanged, ..) => {
            let change = change_to_judge(host, request, sandboxed, &folder)?;
            let is_judged = request.action == Action::AttemptIfChanged && judged == change.digest();
            return Ok(match state.outcome.as_ref().filter(|outcome| outcome.status != Status::Error) {
                Some(outcome) if is_judged => outcome.clone(),
                _ => run.judge(proposal(request, change)),
            });
        }
        (Action::Resume | Action::Begin(_), ..) => run.resume(more),
        (Action::Reject, ..) => return Ok(run.reject(more)),
        (Action::Approve, Some(candidate), _) => run.choose(candidate),
        (Action::Approve, None, Some(found)) => run.approve_with(found.policies),
        (Action::Approve, None, None) => run.approve(),
    };
    // The caller may have edited the tree since its last attempt, and will take the verdict to be about the tree as it
    // is now. So a tree that has changed is judged afresh.
    let is_due = outcome.status == Status::Verified
        || (outcome.status == Status::Handoff && request.action != Action::Approve);
    let tree = sandboxed.filter(|_| is_due && follows_the_tree);
    Ok(match tree.map(|sandboxed| change_to_judge(host, request, Some(sandboxed), &folder)).transpose()? {
        Some(change) if change.digest() != judged => run.judge_instead(change),
        _ => outcome,
    })
}
