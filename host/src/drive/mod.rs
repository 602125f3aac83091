//! Puts a world together for a request, and hands it to the engine.

mod change;
mod finish;
mod going_on;
mod renewal;
mod seals;
mod world;

use std::sync::Arc;

use mendgate_engine::{Change, Fault, Mode, Redactor, Run, Store, codes};
use tracing::field::Empty;

use self::change::{change_to_judge, proposal, rivals};
use self::finish::{Ending, guarded};
use self::going_on::go_on;
use self::world::world;
use crate::base::Base;
use crate::brought::Brought;
use crate::exec::{IN_PLACE_ADVICE, SandboxedProject, tree_fault};
use crate::origin::Origin;
use crate::paths::existing_folder;
use crate::plan::policies::Found;
use crate::plan::{self, Files};
use crate::request::{Action, Request, Source};
use crate::resources::Resources;
use crate::result::RunResult;
use crate::store::{BASELINE_FILES, Frozen, RunFolder, Runs};
use crate::{grants, repair, restore};

const RUN_ID_BYTES: usize = 200;

pub(crate) fn drive(host: &Resources, request: Request) -> RunResult {
    let span = tracing::info_span!("run", run_id = Empty, status = Empty);
    let result =
        span.in_scope(|| serve(&host.for_request(&request)?, request)).unwrap_or_else(RunResult::from);
    span.record("run_id", result.run_id.as_deref()).record("status", result.status.as_str());
    result
}

fn serve(host: &Resources, mut request: Request) -> Result<RunResult, Fault> {
    if request.parts.opens_project() {
        request.dir = existing_folder(&request.dir)?;
    }
    // It learns more as the run is put together, so that a fault on the way is masked with all that is known.
    let mut secrets = grants::redactor(&host.variables, &request.settings);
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
    secrets.add(&grants::redactor(&host.variables, &task.contract));
    let Found { policies, to_keep } = plan::policies::for_new_run(host, request, &task, &files)?;
    if matches!(request.source, Source::Branch) {
        if change.as_ref().is_some_and(Change::is_empty) {
            return Err(plan::base::nothing_differs(&baseline));
        }
        task.notes.insert(0, plan::base::note(&baseline));
    }
    let mut origin = Origin::new(&host.rules, sandboxed.as_deref(), &baseline)?;
    if request.parts.key.is_some() {
        Base::check_signable(origin.base.as_ref())?;
    }
    let signer = request.parts.key.as_ref().map(|key| (key, policies.info()));
    (origin.brought, origin.steering) = (Brought::of(&request.parts), files.steering_digest(&task));
    let mut world = world(host, request, (&task, origin.brought), sandboxed.as_ref(), policies, &[])?;
    world.run_id = Some(run_id(request)?);
    origin.note_endpoints(&task.contract, |one| repair::has_endpoint_of(&request.settings, one));
    origin.replayed = request.replayed.as_ref().map(|commit| commit.id.clone());
    origin.from_log = request.from_log.clone();

    let create = || match &origin.replayed {
        Some(commit) => runs.create_for_replay(commit),
        None => runs.create(&plan::topic(host, &task)),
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
            list_baseline(sandboxed, folder)?;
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
    let outcome = guarded(|| match change {
        Some(change) => Ok(run.judge(proposal(request, change))),
        None => Ok(run.proceed()),
    })?;
    let ending = Ending {
        store: &*store,
        folder: folder.as_deref(),
        sandboxed: sandboxed.as_deref(),
        redactor,
        signer,
    };
    Ok(ending.finish(outcome, run))
}

fn run_id(request: &Request) -> Result<String, Fault> {
    let is_plain = |id: &str| id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    match &request.run_id {
        None => Ok(uuid::Uuid::now_v7().to_string()),
        Some(id) if (1..=RUN_ID_BYTES).contains(&id.len()) && is_plain(id) => Ok(id.clone()),
        Some(id) => {
            let message = format!(
                "{id:?} cannot be a run's id; use 1 to {RUN_ID_BYTES} letters, digits, `-`, `_` and `.`"
            );
            Err(Fault::invalid(codes::BAD_CONTRACT, message))
        }
    }
}

fn list_baseline(sandboxed: &SandboxedProject, folder: &RunFolder) -> Result<(), Fault> {
    let manifest = sandboxed.project().manifest().map_err(tree_fault)?;
    folder.write(BASELINE_FILES, &serde_json::to_vec(manifest).unwrap_or_default())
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
