//! Puts a world together for a request, and hands it to the engine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use mendgate_engine::{
    Change, Contract, Fault, FileChange, Finding, GateRecord, GateRunner, Mode, Outcome, Policies,
    PolicyInfo, Proposal, Redactor, Run, RunState, Status, Store, Task, Workspace, World, codes,
};
use mendgate_tree::BaselineSource;

use crate::exec::{IN_PLACE_ADVICE, SandboxGates, SandboxedProject, tree_fault};
use crate::limiter::Limited;
use crate::origin::{Origin, working_folder};
use crate::paths::existing_folder;
use crate::plan::policies::Found;
use crate::plan::{self, Files};
use crate::request::{Action, Request, Rival, Source};
use crate::resources::Resources;
use crate::result::RunResult;
use crate::store::{BASELINE_FILES, Frozen, RunFolder, Runs};
use crate::{grants, repair, report, restore};

pub(crate) fn drive(host: &Resources, mut request: Request) -> Result<RunResult, Fault> {
    if request.parts.workspace.is_none() || request.parts.gates.is_none() {
        request.dir = existing_folder(&request.dir)?;
    }
    // It learns more as the run is put together, so that a fault on the way is masked with all that is known.
    let mut secrets = grants::redactor(&request.settings);
    let is_on_disk = request.parts.workspace.is_none() && request.parts.store.is_none();
    let runs = is_on_disk.then(|| Runs::find(&request.dir, request.runs_dir.as_deref()));
    let goes_on = !matches!(request.action, Action::Begin(_));
    let rescued = runs.as_ref().filter(|_| goes_on).map(|runs| restore::recover(runs, false));
    let mut result = act(host, &request, &mut secrets);
    if let Some(request) = in_place_instead(request, &result) {
        let in_place = act(host, &request, &mut secrets);
        // Where the rules forbid that, the reason why a copy does not work is still the answer.
        match in_place.findings.first().filter(|finding| finding.code == codes::NOT_IN_PLACE) {
            Some(refusal) => result.findings.push(refusal.clone()),
            None => result = in_place,
        }
    }
    result.findings.extend(rescued.into_iter().flatten());
    result.warn(runs.iter().flat_map(restore::warnings));
    Ok(result.masked(&secrets))
}

fn act(host: &Resources, request: &Request, secrets: &mut Redactor) -> RunResult {
    let result = match request.action {
        Action::Begin(mode) => begin(host, request, mode, secrets),
        _ => go_on(host, request, secrets),
    };
    result.unwrap_or_else(RunResult::from)
}

/// The request that goes on in place, if `result` shows that a copy of the project does not work.
fn in_place_instead(mut request: Request, result: &RunResult) -> Option<Request> {
    let shown = result.findings.first().filter(|finding| finding.code == codes::CANNOT_COPY)?;
    // The records of a store that the caller brought are the caller's to give back, and a replay never writes
    // the project.
    if request.parts.store.is_some() || request.replayed.is_some() {
        return None;
    }
    let why = shown.message.trim_end_matches(IN_PLACE_ADVICE);
    request.cannot_copy = Some(why.to_owned());
    if let Some(run) = &result.run_dir {
        (request.action, request.run) = (Action::Resume, Some(run.clone()));
        request.settings = Default::default();
    }
    Some(request)
}

fn begin(
    host: &Resources,
    request: &Request,
    mode: Mode,
    secrets: &mut Redactor,
) -> Result<RunResult, Fault> {
    let runs = Runs::new(&request.dir, request.runs_dir.as_deref());
    let baseline = plan::base::baseline(request, mode)?;
    let sandboxed = SandboxedProject::open(host, request, &request.dir, &baseline, runs.outside_default())?;
    let files = Files::new(request, &request.dir, sandboxed.as_deref())?;
    let change = mode
        .has_one_attempt()
        .then(|| change_to_judge(host, request, sandboxed.as_deref(), files.folder()))
        .transpose()?;
    let rivals = rivals(host, request, mode, sandboxed.as_deref(), files.folder())?;
    let mut task = plan::task(host, request, mode, &files, change.as_ref())?;
    secrets.add(&grants::redactor(&task.contract));
    let Found { policies, to_keep } = plan::policies::for_new_run(host, request, &task, &files)?;
    if matches!(request.source, Source::Branch) {
        if change.as_ref().is_some_and(Change::is_empty) {
            return Err(plan::base::nothing_differs(&baseline));
        }
        task.notes.insert(0, plan::base::note(&baseline));
    }
    let mut origin = Origin::new(&host.rules, sandboxed.as_deref(), &baseline)?;
    let mut world = world(host, request, &task, sandboxed.as_ref(), policies, &[])?;
    origin.note_endpoints(&task.contract, |one| repair::has_endpoint_of(&request.settings, one));
    origin.replayed = request.replayed.as_ref().map(|commit| commit.id.clone());
    origin.from_log = request.from_log.clone();

    let create = || match &origin.replayed {
        Some(commit) => runs.create_for_replay(commit),
        None => runs.create(&plan::topic(&task)),
    };
    let folder = request.parts.store.is_none().then(create).transpose()?.map(Arc::new);
    if let (Mode::Attempt, Some(sandboxed)) = (mode, &sandboxed) {
        origin.frozen = Some(Frozen::create(sandboxed, &task, folder.as_deref())?);
    }
    origin.reserved = plan::reserved(&request.settings);
    task.host = origin.to_json();
    if let Some(folder) = &folder {
        world.store = folder.clone();
        if let Some(sandboxed) = &sandboxed {
            sandboxed.project().set_run_folder(folder.path()).map_err(tree_fault)?;
            let manifest = sandboxed.project().manifest().map_err(tree_fault)?;
            folder.write(BASELINE_FILES, &serde_json::to_vec(manifest).unwrap_or_default())?;
        }
        if mode == Mode::Attempt {
            runs.mark_open(folder.path())?;
        }
    }
    let store = world.store.clone();
    keep_policies(host.rules.files_to_keep().chain(&to_keep), &*store, folder.as_deref())?;
    let redactor = world.redactor.clone();
    let mut run = Run::new(task, world)?;
    rivals.iter().try_for_each(|(name, change)| run.add_rival(name, change))?;
    let outcome = match change {
        Some(change) => run.judge(proposal(request, change)),
        None => run.proceed(),
    };
    Ok(finish(outcome, run, &*store, folder.as_deref(), sandboxed.as_deref(), &redactor))
}

fn go_on(host: &Resources, request: &Request, secrets: &mut Redactor) -> Result<RunResult, Fault> {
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
    secrets.add(&grants::run_redactor(&state, &*store));
    let host = &host.for_stored_run(std::mem::take(&mut origin.rules), &*store)?;
    origin.rules = host.rules.to_keep();
    plan::check_proven_under(host, &state)?;
    let run_dir = folder.as_ref().map(|folder| folder.path());
    restore::require(run_dir.and_then(restore::warning_after_end))?;
    if let Some(outcome) = state.outcome.as_ref().filter(|outcome| {
        outcome.status.checks_passed() && request.action == Action::Resume && state.task.mode != Mode::Attempt
    }) {
        return Ok(publish(outcome, &state, &*store, folder.as_deref(), None, secrets));
    }

    if request.action == Action::Approve {
        state.check_decision(request.choose)?;
    }
    let opens_project = request.parts.workspace.is_none() || request.parts.gates.is_none();
    let dir = if opens_project { working_folder(&request.dir, &state.task)? } else { request.dir.clone() };
    let baseline = if opens_project { origin.baseline(&dir, &records)? } else { BaselineSource::Disk };
    let holder: Option<PathBuf> = run_dir.and_then(Path::parent).map(Path::to_owned);
    let request =
        &Request { cannot_copy: request.cannot_copy.clone().or(origin.in_place.clone()), ..request.clone() };
    let sandboxed = SandboxedProject::open(host, request, &dir, &baseline, holder.as_deref())?;
    if let Some((sandboxed, run_dir)) = sandboxed.as_ref().zip(run_dir) {
        sandboxed.project().set_run_folder(run_dir).map_err(tree_fault)?;
    }
    let mut task = state.task.clone();
    let mut more = request.settings.clone();
    origin.reserved.extend(&plan::reserved(&more));
    plan::keep_to_their_own(&mut more.repairer, &more.grants, &task.contract.repairers)?;
    repair::keep_keys_from_later_grants(&task.contract, &mut more)?;
    task.contract.grant(&more.grants, &more.repairer.grants);
    plan::check_reserved(&task.contract, &origin.reserved, &dir)?;
    sandboxed.iter().try_for_each(|sandboxed| origin.check_same(sandboxed, &state))?;
    let files = Files::new(request, &dir, sandboxed.as_deref())?.recorded(&state.policies);
    plan::check_stored(host, &task, &files)?;
    let find_policies = |approves_plan| {
        plan::policies::for_stored_run(host, request, (&state, &*store), &files, approves_plan)
    };
    let policies = find_policies(false)?.policies;
    let mut world = world(host, request, &task, sandboxed.as_ref(), policies, &state.runs)?;
    world.store = store.clone();
    world.redactor.add(secrets);
    if origin.project_chose_endpoint && request.parts.repairer.is_none() {
        repair::check_no_key_was_added(&task, &origin.callers_endpoints)?;
    }
    let redactor = world.redactor.clone();
    let mut run = Run::reopen(&records, world)?;
    if let Some(folder) = &folder {
        report::check_pages(folder, &state, &redactor, request.action)?;
    }
    // Only now is it known that the plan which the person read is the one that names these registries.
    let fetches = request.action == Action::Approve
        && state.to_approve().is_ok_and(|triggers| triggers.is_empty())
        && state.policies.iter().any(PolicyInfo::is_pending);
    let fetched = fetches.then(|| find_policies(true)).transpose()?;
    let to_keep = host.rules.files_to_keep().chain(fetched.iter().flat_map(|found| &found.to_keep));
    keep_policies(to_keep, &*store, folder.as_deref())?;
    run.note_host(origin.moved_to(sandboxed.as_deref()).to_json());

    let judged = state
        .attempts
        .last()
        .map_or_else(|| Change::default().digest(), |attempt| attempt.change.digest().to_owned());
    let outcome = match request.action {
        Action::Approve | Action::Resume | Action::Begin(_) => {
            let approves = request.action == Action::Approve;
            let outcome = match (request.choose, fetched) {
                _ if !approves => run.resume(&more),
                (Some(candidate), _) => run.choose(candidate),
                (None, Some(found)) => run.approve_with(found.policies),
                (None, None) => run.approve(),
            };
            // The caller may have edited the tree since its last attempt, and will take the verdict to be
            // about the tree as it is now. So a tree that has changed is judged afresh.
            let is_due =
                outcome.status == Status::Verified || (outcome.status == Status::Handoff && !approves);
            let tree = sandboxed
                .as_deref()
                .filter(|_| is_due && task.mode == Mode::Attempt && !state.attempts.is_empty());
            match tree
                .map(|sandboxed| change_to_judge(host, request, Some(sandboxed), &task.folder))
                .transpose()?
            {
                Some(change) if change.digest() != judged => run.judge_instead(change),
                _ => outcome,
            }
        }
        Action::Attempt | Action::AttemptIfChanged => {
            let change = change_to_judge(host, request, sandboxed.as_deref(), &task.folder)?;
            match state.outcome.as_ref().filter(|outcome| outcome.status != Status::Error) {
                Some(outcome) if request.action == Action::AttemptIfChanged && judged == change.digest() => {
                    outcome.clone()
                }
                _ => run.judge(proposal(request, change)),
            }
        }
    };
    Ok(finish(outcome, run, &*store, folder.as_deref(), sandboxed.as_deref(), &redactor))
}

/// Puts policies' files among the run's blobs, so that it can go on when they have changed or are out of reach.
fn keep_policies<'a>(
    mut files: impl Iterator<Item = (&'a String, &'a Vec<u8>)>,
    store: &dyn Store,
    folder: Option<&RunFolder>,
) -> Result<(), Fault> {
    files.try_for_each(|(digest, bytes)| {
        folder.inspect(|folder| folder.share(digest, bytes));
        store.put(digest, bytes)
    })
}

fn world(
    host: &Resources,
    request: &Request,
    task: &Task,
    sandboxed: Option<&Arc<SandboxedProject>>,
    policies: Policies,
    earlier: &[GateRecord],
) -> Result<World, Fault> {
    let parts = &request.parts;
    let session = sandboxed.map(|sandboxed| sandboxed.start_session(host, task)).transpose()?;
    let missing = || Fault::new(codes::NO_PROJECT, "no project is open");
    let gates: Arc<dyn GateRunner> = match &parts.gates {
        Some(gates) => gates.clone(),
        None => {
            Arc::new(SandboxGates::new(session.clone().ok_or_else(missing)?, host.runtime.clone(), earlier))
        }
    };
    let gates = Arc::new(Limited::new(gates, host.limiter.clone()));
    let workspace: Arc<dyn Workspace> =
        parts.workspace.clone().or_else(|| Some(sandboxed?.clone())).ok_or_else(missing)?;
    let started = Instant::now();
    let mut world = World::new(workspace, gates, Arc::new(move || started.elapsed()), policies);
    let mut secrets = grants::secrets(&task.contract.all_grants().env);
    world.repairer = parts.repairer.clone();
    if parts.repairer.is_none() && !task.mode.caller_holds_change() {
        let chosen = repair::choose(host, task, session.as_ref(), parts.cancel.clone())?;
        secrets.extend(chosen.secrets);
        world.repairer = Some(chosen.repairer);
    }
    world.reviewer = parts.reviewer.clone().or(repair::reviewer(host, task, session.as_ref())?);
    world.redactor = Redactor::new(secrets);
    world.past =
        parts.store.is_none().then(|| Arc::new(Runs::find(&request.dir, request.runs_dir.as_deref())) as _);
    world.listeners = parts.listeners.clone();
    world.cancel = parts.cancel.clone();
    world.jobs = host.limiter.jobs(request.jobs);
    world.store = parts.store.clone().unwrap_or(world.store);
    Ok(world)
}

fn change_to_judge(
    host: &Resources,
    request: &Request,
    sandboxed: Option<&SandboxedProject>,
    folder: &str,
) -> Result<Change, Fault> {
    let project = || {
        sandboxed.map(SandboxedProject::project).ok_or_else(|| {
            Fault::invalid(codes::NO_PROJECT, "with a workspace of your own, pass `Source::Change`")
        })
    };
    if let Some(commit) = &request.replayed {
        return project()?.change_of(&commit.id).map_err(tree_fault);
    }
    match &request.source {
        Source::Change(change) => Ok(change.clone()),
        Source::Patch(patch) => project()?.resolve_patch(patch).map_err(|error| {
            let mut fault = tree_fault(error);
            fault.message.insert_str(
                0,
                &request.patch_name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default(),
            );
            fault
        }),
        Source::WorkingTree | Source::Since(_) | Source::Branch => {
            let mut change = project()?.working_change().clone();
            // A new file that the person named with a flag, such as a policy, is a setting and no part of the change.
            let root = project()?.root();
            let named = plan::given_files(&request.settings, folder, root);
            for path in named.into_iter().chain(plan::rules_files(host, root)) {
                if change.get(&path).is_some_and(|file| file.before.is_none()) {
                    change.set(path, None, None);
                }
            }
            // Nor is a rival's patch that was saved in the project.
            let is_rival = |file: &FileChange| {
                let holds = |patch: &[u8]| file.after.as_ref().is_some_and(|entry| *entry.bytes == *patch);
                let mut sources = request.rivals.iter().map(|rival| &rival.source);
                file.before.is_none()
                    && sources.any(|source| matches!(source, Source::Patch(patch) if holds(patch)))
            };
            for (path, _) in project()?.working_change().files().filter(|(_, file)| is_rival(file)) {
                change.set(path, None, None);
            }
            Ok(change)
        }
    }
}

/// Each rival's name and change. They are read before a run is stored, so that a bad one leaves nothing behind.
fn rivals<'a>(
    host: &Resources,
    request: &'a Request,
    mode: Mode,
    sandboxed: Option<&SandboxedProject>,
    folder: &str,
) -> Result<Vec<(&'a str, Change)>, Fault> {
    let most = Contract::MAX_CANDIDATES as usize - 1;
    if mode != Mode::Verify && !request.rivals.is_empty() {
        return Err(Fault::invalid(codes::WRONG_MODE, "only `verify` takes rivals"));
    }
    if request.rivals.len() > most {
        let message =
            format!("{} rivals are given, and a run takes {most}; leave some out", request.rivals.len());
        return Err(Fault::invalid(codes::BAD_CONTRACT, message));
    }
    let read = |Rival { name, source }: &'a Rival| {
        let alone = Request {
            source: source.clone(),
            patch_name: Some(name.clone()),
            ..Request::new(request.action, "")
        };
        Ok((name.as_str(), change_to_judge(host, &alone, sandboxed, folder)?))
    };
    request.rivals.iter().map(read).collect()
}

fn proposal(request: &Request, change: Change) -> Proposal {
    let mut proposal = Proposal::from(change);
    proposal.reply = request.reply.clone();
    proposal
}

/// Puts the project back, and writes the reports.
fn finish(
    mut outcome: Outcome,
    mut run: Run,
    store: &dyn Store,
    folder: Option<&RunFolder>,
    sandboxed: Option<&SandboxedProject>,
    redactor: &Redactor,
) -> RunResult {
    let closed = sandboxed.map(SandboxedProject::close).transpose();
    let rescued = closed.iter().flatten().flatten().map(|note| Finding::note(codes::RESCUED_FILE, note));
    let notes: Vec<Finding> = rescued
        .chain(sandboxed.into_iter().flat_map(SandboxedProject::moved_heads))
        .chain(sandboxed.into_iter().flat_map(SandboxedProject::links))
        .chain(sandboxed.and_then(SandboxedProject::why_one_at_a_time))
        .filter(|note| !outcome.findings.contains(note))
        .collect();
    // `approve` holds the pages against the record, so the record must have all that they say.
    let is_recorded = run.state().outcome.as_ref() == Some(&outcome);
    let recorded = if is_recorded { run.add_notes(notes.clone()) } else { Ok(()) };
    match run.state().outcome.as_ref().filter(|_| is_recorded && recorded.is_ok()) {
        Some(noted) => outcome = noted.clone(),
        None => outcome.findings.extend(notes),
    }
    publish(&outcome, run.state(), store, folder, closed.err().or(recorded.err()), redactor)
}

/// Makes the result, and writes the reports. `fault` is what went wrong after the run.
fn publish(
    outcome: &Outcome,
    state: &RunState,
    store: &dyn Store,
    folder: Option<&RunFolder>,
    fault: Option<Fault>,
    redactor: &Redactor,
) -> RunResult {
    let mut result = RunResult::new(outcome, state, store, folder.map(RunFolder::path));
    if let Some(fault) = fault {
        result.fail(fault);
    }
    result.warn(folder.and_then(|folder| restore::warning_after_end(folder.path())));
    let mut redactor = redactor.clone();
    redactor.recall(state, store);
    let mut result = result.masked(&redactor);
    // An invalid request changed nothing in the run, so the reports on disk are still right.
    if let Some(folder) = folder.filter(|_| outcome.status != Status::Invalid)
        && let Err(fault) = report::write_all(folder, state, &result, &redactor)
    {
        result.fail(fault);
    }
    result
}
