//! The commands that begin a run or go on with one.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use mendgate_engine::{Command, Decision, Escalation, Fault, Mode, Record, RunState, Status, codes};

use super::args::{
    Approve, Attempt, Check, DecisionFlags, Driving, Fix, Reject, Resume, Start, StdioFlag, Verify, Which,
};
use super::attestation::signing_key;
use super::progress::Progress;
use super::stdio_repairer::StdioRepairer;
use super::{Context, cancel_on_signal, closing, log_target, terminal};
use crate::request::Action;
use crate::{Host, Request, Rival, RunResult, Source, StoredRun, report};

const SPEC_BYTES: usize = 1 << 20;
/// Where GitHub Actions and GitLab CI name the branch that a pull request is for.
const BASE_VARIABLES: [&str; 2] = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];

fn beginning(mode: Mode, start: &Start, context: &Context) -> Request {
    let mut request = Request::new(Action::Begin(mode), &context.dir);
    request.settings = start.contract.settings();
    request.settings.target =
        (!start.target.is_empty()).then(|| Command::from_words(start.target.clone()).into());
    request.approved = start.yes;
    request.allow = start.allow.clone();
    request
}

pub(super) fn fix(fix: Fix, spec: Option<&Path>, context: &Context) -> Result<ExitCode, Fault> {
    let mut request = beginning(if spec.is_some() { Mode::Generate } else { Mode::Fix }, &fix.start, context);
    request.settings.candidates = fix.candidates;
    fix.repairer.add_to(&mut request.settings.repairer);
    let inputs = [spec, fix.issue.as_deref(), fix.log.as_deref()];
    if fix.stdio.repairer_stdio && inputs.contains(&Some(Path::new("-"))) {
        let message =
            "with `--repairer-stdio`, standard input holds the repairer's calls; name a file in place of `-`";
        return Err(Fault::invalid(codes::BAD_FLAGS, message));
    }
    let text = |path: &Path, what: &str| {
        Ok::<_, Fault>(
            mendgate_diff::decode_text(&context.read(path, what, SPEC_BYTES)?).replace("\r\n", "\n"),
        )
    };
    request.spec = spec.map(|path| text(path, "specification")).transpose()?;
    request.issue = fix.issue.as_deref().map(|path| text(path, "bug report")).transpose()?;
    if let Some(log) = &fix.log {
        log_target::take(&mut request, log, &fix.failure, context)?;
    }
    drive(with_repairer(request, &fix.stdio)?, &fix.start.driving, context)
}

pub(super) fn verify(verify: Verify, context: &Context) -> Result<ExitCode, Fault> {
    let mut request = beginning(Mode::Verify, &verify.start, context);
    request.reply.root_cause = verify.root_cause;
    request.source = verify.base.map_or(Source::WorkingTree, Source::Since);
    take_patch(&mut request, verify.patch.as_deref(), context)?;
    let inputs = verify.rival.iter().chain(&verify.patch);
    if inputs.filter(|path| *path == Path::new("-")).count() > 1 {
        let message = "standard input can hold only one patch; put the others in files";
        return Err(Fault::invalid(codes::BAD_FILE, message));
    }
    for path in &verify.rival {
        let patch = context.read(path, "rival's patch", mendgate_diff::MAX_PATCH_BYTES)?;
        request.rivals.push(Rival::patch(path.display().to_string(), patch));
    }
    drive(request, &verify.start.driving, context)
}

pub(super) fn check(check: Check, context: &Context) -> Result<ExitCode, Fault> {
    let mut request = beginning(Mode::Check, &check.start, context);
    request.source = check.base.map_or(Source::Branch, Source::Since);
    request.merges_into = pull_requests_base();
    take_patch(&mut request, check.patch.as_deref(), context)?;
    drive(request, &check.start.driving, context)
}

pub(super) fn pull_requests_base() -> Option<String> {
    BASE_VARIABLES.iter().find_map(|name| std::env::var(name).ok().filter(|branch| !branch.is_empty()))
}

fn take_patch(request: &mut Request, patch: Option<&Path>, context: &Context) -> Result<(), Fault> {
    if let Some(path) = patch {
        request.source = Source::Patch(context.read(path, "patch", mendgate_diff::MAX_PATCH_BYTES)?);
        request.patch_name = Some(path.display().to_string());
    }
    Ok(())
}

pub(super) fn start(start: &Start, context: &Context) -> Result<ExitCode, Fault> {
    drive(beginning(Mode::Attempt, start, context), &start.driving, context)
}

fn going_on(action: Action, which: Which, context: &Context) -> Request {
    Request { run: which.run, ..Request::new(action, &context.dir) }
}

pub(super) fn attempt(attempt: Attempt, context: &Context) -> Result<ExitCode, Fault> {
    let mut request = going_on(Action::Attempt, attempt.run, context);
    let reply = &mut request.reply;
    reply.root_cause = attempt.root_cause;
    reply.fix_summary = attempt.fix_summary;
    reply.hypothesis = attempt.hypothesis;
    reply.escalation = attempt.escalate.as_deref().map(escalation);
    drive(request, &attempt.driving, context)
}

/// Reads `kind: message`, a kind alone, or a message alone.
pub(super) fn escalation(said: &str) -> Escalation {
    let (kind, message) = said.split_once(':').unwrap_or((said, ""));
    match ["ambiguous-spec", "multiple-designs", "environment"].contains(&kind.trim()) {
        true => Escalation::new(kind.trim(), message.trim()),
        false => Escalation::new("escalation", said),
    }
}

pub(super) fn approve(approve: Approve, context: &Context) -> Result<ExitCode, Fault> {
    // A run that cannot be opened is refused further on, with its own advice.
    if let Ok(run) = context.runs().choose(approve.run.run.as_deref(), false).and_then(StoredRun::open) {
        log_target::confirm_stored(&run)?;
    }
    let mut request = Request { choose: approve.choose, ..going_on(Action::Approve, approve.run, context) };
    request.decision = decision(approve.decision);
    request.decision.triggers = approve.trigger;
    drive(with_repairer(request, &approve.stdio)?, &approve.driving, context)
}

pub(super) fn reject(reject: Reject, context: &Context) -> Result<ExitCode, Fault> {
    let mut request = going_on(Action::Reject, reject.run, context);
    request.decision = decision(reject.decision);
    request.settings.budget = reject.budget.budget();
    request.settings.validate()?;
    drive(with_repairer(request, &reject.stdio)?, &reject.driving, context)
}

fn decision(DecisionFlags { by, reason, digest, plan }: DecisionFlags) -> Decision {
    let mut decision = Decision::default();
    (decision.by, decision.reason, decision.digest) =
        (by.or_else(|| whoami::username().ok()), reason, digest);
    decision.plan_only = plan;
    decision
}

pub(super) fn resume(resume: Resume, context: &Context) -> Result<ExitCode, Fault> {
    let mut request = going_on(Action::Resume, resume.run, context);
    request.settings.budget = resume.budget.budget();
    request.settings.grants = resume.grants.grants();
    let repairer = &mut request.settings.repairer.grants;
    *repairer = resume.grants.grants();
    repairer.network = None;
    repairer.env.extend(resume.repairer_env);
    repairer.hosts = resume.repairer_host;
    request.settings.validate()?;
    drive(with_repairer(request, &resume.stdio)?, &resume.driving, context)
}

fn with_repairer(request: Request, flag: &StdioFlag) -> Result<Request, Fault> {
    Ok(if flag.repairer_stdio { request.with_repairer(StdioRepairer::new()?) } else { request })
}

fn drive(mut request: Request, flags: &Driving, context: &Context) -> Result<ExitCode, Fault> {
    let host = context.host(Some(&flags.sandbox.ceilings))?;
    request.sandbox = flags.sandbox.level();
    request.in_place = flags.sandbox.in_place;
    request.jobs = flags.parallel.jobs;
    request.runs_dir = context.runs_dir.clone();
    request.parts.key = flags.sign_key.as_deref().map(|path| signing_key(path, context)).transpose()?;
    let mut has_shown_plan = false;
    let (mut result, stored) = loop {
        let approval = Request { action: Action::Approve, ..request.clone() };
        let result = run_shown(&host, request, flags.events, has_shown_plan);
        has_shown_plan = true;
        let stored = result.run_dir.as_ref().and_then(|dir| StoredRun::open(dir).ok());
        if context.json
            || flags.events
            || result.status != Status::AwaitingApproval
            || !ask_approval(stored.as_ref())
        {
            break (result, stored);
        }
        let at_the_prompt =
            DecisionFlags { by: approval.decision.by.clone(), reason: None, digest: None, plan: true };
        request = Request { run: result.run_dir, decision: decision(at_the_prompt), ..approval };
    };
    if let Some(run) = stored.as_ref().filter(|_| flags.apply && result.checks_passed) {
        if let Err(fault) = super::stored::apply_fix(run, &mut result, &context.dir) {
            result.fail(fault);
        }
        result = result.masked(&run.redactor());
        drop(report::write_result(&run.folder, &result));
    }
    if let Err(fault) = closing::write_reports(&flags.reports, &result, stored.as_ref(), &context.dir) {
        result.fail(fault);
    }
    Ok(closing::tell(&result, stored.as_ref(), context.json, flags.events))
}

fn run_shown(host: &Host, mut request: Request, events: bool, has_shown_plan: bool) -> RunResult {
    let progress = Arc::new(Progress::new(has_shown_plan));
    let cancel = cancel_on_signal();
    request.parts.cancel = cancel.clone();
    request.parts.listeners.push(progress.clone());
    request.waiting = Some(crate::request::Waiting(Arc::new({
        let progress = progress.clone();
        move |what| progress.say("wait", what)
    })));
    if events {
        request = request.with_listener(|record: &Record, _: &RunState| terminal::json(record));
    }
    let result = host.run_blocking(request);
    progress.finish();
    // The tree is restored by now. Setting the flag makes the next signal end the program at once, which is
    // what Ctrl-C should do at the approval prompt.
    cancel.cancel();
    result
}

fn ask_approval(run: Option<&StoredRun>) -> bool {
    if let Some(Ok(plan)) = run.map(|run| run.folder.read("implementation_plan.md")) {
        terminal::err(&format!("\n{}", report::plain(&String::from_utf8_lossy(&plan))));
    }
    terminal::confirm("Go ahead with this plan?")
}
