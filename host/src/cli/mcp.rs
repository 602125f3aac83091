//! `mendgate mcp`: the caller-owned loop as tools over standard input and output.
//!
//! The agent on the other end is untrusted. No tool approves, allows or grants; the contract is the one that
//! was there when a person started the server; and a run that is open cannot be traded for a fresh budget.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use mendgate_engine::{Event, Fault, Mode, Policies, Record, RunState, Status, codes};
use mendgate_files::Boundary;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{Implementation, ProgressNotificationParam, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::Mcp;
use super::classified::Classified;
use super::classify::{classifiers, contract_on_disk};
use super::saved_log::SavedLog;
use super::{Context, drive, signals};
use crate::request::Action;
use crate::store::Runs;
use crate::{Host, Request, RunResult, Source, StoredRun};

const INSTRUCTIONS: &str = "Call `start` with the failing command before you edit. Edit, then call `attempt`. \
    For a change that mends no failing command, edit and call `check`. Go on while `status` is `rejected`. Stop when `checks_passed` is true, and stop and tell the user when `escalate` is true.";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StartInput {
    /// The failing command, as a shell string.
    target: String,
    /// What the change should achieve.
    objective: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AttemptInput {
    /// The cause of the failure, in a line.
    root_cause: Option<String>,
    /// What you changed.
    fix_summary: Option<String>,
    /// What is new about this attempt, if the cause is the same as before.
    hypothesis: Option<String>,
    /// Hands the run to a person, with your question or obstacle. Start it with `ambiguous-spec:`,
    /// `multiple-designs:` or `environment:` to say which.
    escalate: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerifyInput {
    /// The command that failed before the change, as a shell string.
    target: String,
    /// A patch to judge, in place of the uncommitted change.
    patch: Option<String>,
    /// The cause of the failure, in a line.
    root_cause: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckInput {
    /// The revision that the change is held against. By default, the branch that this one is merged into.
    base: Option<String>,
    /// The command that runs the tests, as a shell string. It is one more gate if the project names its own.
    suite: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClassifyInput {
    /// What the command printed, or the log of a whole CI job.
    log: String,
    /// Its exit code, if it is known.
    exit_code: Option<i32>,
}

#[derive(Clone)]
struct Server {
    host: Host,
    /// What every request starts from.
    base: Arc<Request>,
    classifiers: Result<Policies, Fault>,
    project: Boundary,
    /// Calls that drive a run take turns, so that two cannot both find no run open.
    turn: Arc<tokio::sync::Mutex<()>>,
}

pub(super) fn serve(flags: &Mcp, context: &Context) -> Result<ExitCode, Fault> {
    let host = context.host(Some(&flags.sandbox.ceilings))?;
    let contract = contract_on_disk(context)?;
    let mut base = Request::new(Action::Attempt, &context.dir);
    base.settings = flags.contract.settings();
    base.sandbox = flags.sandbox.level();
    base.in_place = flags.sandbox.in_place;
    base.jobs = flags.parallel.jobs;
    base.runs_dir = context.runs_dir.clone();
    base.approved = flags.yes;
    base.distrusts_grants = true;
    // Runs have their own way to a registry that the project names, so the lack of it stops only `classify`.
    let classifiers = match classifiers(&host, &contract, &base.settings, false, context) {
        Err(fault) if fault.code != codes::REGISTRY => return Err(fault),
        loaded => loaded,
    };
    base.contract = Some(contract);
    let project = context.boundary().clone();
    let server = Server { host, base: Arc::new(base), classifiers, project, turn: Arc::default() };

    let failed =
        |error: &dyn std::fmt::Display| Fault::new(codes::MCP, format!("the MCP connection failed: {error}"));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| failed(&error))?;
    let served = runtime.block_on(async {
        let running = server
            .serve((tokio::io::stdin(), super::terminal::JsonStream::new()))
            .await
            .map_err(|error| failed(&error))?;
        running.waiting().await.map_err(|error| failed(&error))
    });
    // Shutting the runtime down cancels a run whose client has gone, and that run must restore the tree before we end.
    runtime.shutdown_background();
    mendgate_tree::finish_writing();
    served.map(|_| ExitCode::SUCCESS)
}

#[tool_router]
impl Server {
    /// Record the baseline and reproduce a failure. Call it before you edit anything.
    #[tool]
    async fn start(
        &self,
        Parameters(input): Parameters<StartInput>,
        call: RequestContext<RoleServer>,
    ) -> Json<RunResult> {
        let _turn = self.turn.lock().await;
        if let Some(open) = self.open_run() {
            let message = format!(
                "a run is open and {}; go on with `attempt`, or ask a person to end it with `mendgate clean RUN`",
                open.as_str()
            );
            return Json(Fault::invalid(codes::RUN_OPEN, message).into());
        }
        let mut request = self.request(Action::Begin(Mode::Attempt));
        request.settings.target = Some(input.target.into());
        request.settings.objective = input.objective;
        self.drive(request, &call).await
    }

    /// Judge your edits since `start`, once: every gate runs, and the fix is proven or the reasons are given.
    #[tool]
    async fn attempt(
        &self,
        Parameters(input): Parameters<AttemptInput>,
        call: RequestContext<RoleServer>,
    ) -> Json<RunResult> {
        let _turn = self.turn.lock().await;
        let mut request = self.request(Action::Attempt);
        let reply = &mut request.reply;
        reply.root_cause = input.root_cause;
        reply.fix_summary = input.fix_summary;
        reply.hypothesis = input.hypothesis;
        reply.escalation = input.escalate.as_deref().map(drive::escalation);
        self.drive(request, &call).await
    }

    /// Judge a change that exists, with no `start`: the uncommitted change against HEAD, or a patch.
    #[tool]
    async fn verify(
        &self,
        Parameters(input): Parameters<VerifyInput>,
        call: RequestContext<RoleServer>,
    ) -> Json<RunResult> {
        let _turn = self.turn.lock().await;
        let mut request = self.request(Action::Begin(Mode::Verify));
        request.settings.target = Some(input.target.into());
        request.reply.root_cause = input.root_cause;
        request.source = input.patch.map_or(Source::WorkingTree, |patch| Source::Patch(patch.into_bytes()));
        self.drive(request, &call).await
    }

    /// Judge the branch and the uncommitted change by the project's suite, be it a fix, a feature, a refactor or docs.
    #[tool]
    async fn check(
        &self,
        Parameters(input): Parameters<CheckInput>,
        call: RequestContext<RoleServer>,
    ) -> Json<RunResult> {
        let _turn = self.turn.lock().await;
        let mut request = self.request(Action::Begin(Mode::Check));
        request.settings.target = input.suite.map(Into::into);
        request.source = input.base.map_or(Source::Branch, Source::Since);
        // An agent cannot put a smaller suite in the place of the project's.
        let of_project = request.contract.as_ref().and_then(|contract| contract.suite.clone());
        request.settings.suite = request.settings.suite.or(of_project);
        self.drive(request, &call).await
    }

    /// Say what kind of failure a log shows, where, and how to go about it. Lists each distinct failure with the
    /// command that runs it again. Give `target.command` to `start`, unless `needs_confirmation` is true: then ask the user first.
    #[tool(annotations(read_only_hint = true))]
    async fn classify(
        &self,
        Parameters(input): Parameters<ClassifyInput>,
    ) -> Result<Json<Classified>, String> {
        let (policies, project) = (self.classifiers.clone(), self.project.clone());
        let work = move || {
            let log = SavedLog::read(input.log.as_bytes(), Path::new("log"), input.exit_code)?;
            Classified::of(&log, &policies?, &project)
        };
        tokio::task::spawn_blocking(work)
            .await
            .map_err(|error| error.to_string())?
            .map(Json)
            .map_err(|fault| fault.message)
    }

    /// The result of the latest run, with nothing run again.
    #[tool(annotations(read_only_hint = true))]
    async fn status(&self) -> Json<RunResult> {
        Json(
            self.runs()
                .choose(None, false)
                .and_then(StoredRun::open)
                .map_or_else(RunResult::from, |run| run.result()),
        )
    }
}

impl Server {
    fn request(&self, action: Action) -> Request {
        Request { action, parts: crate::Parts::default(), ..(*self.base).clone() }
    }

    fn runs(&self) -> Runs {
        Runs::find(&self.base.dir, self.base.runs_dir.as_deref())
    }

    /// The status of the started run, if it has spent budget or waits for a person.
    fn open_run(&self) -> Option<Status> {
        let path: PathBuf = self.runs().started()?;
        let result = StoredRun::open(path).map_or_else(RunResult::from, |run| run.result());
        let is_open = result.status == Status::Handoff
            || (result.iterations > 0 && !matches!(result.status, Status::Verified | Status::NotReproduced));
        is_open.then_some(result.status)
    }

    async fn drive(&self, request: Request, call: &RequestContext<RoleServer>) -> Json<RunResult> {
        let (send, mut steps) = tokio::sync::mpsc::unbounded_channel();
        let request = request.with_listener(move |record: &Record, state: &RunState| {
            if let Event::GateStarted { gate, purpose, .. } = &record.event {
                let gate = crate::grants::redactor(&Default::default(), &state.task.contract).redact(gate);
                drop(send.send(format!("{}: {gate}", purpose.as_str())));
            }
        });
        let cancel = request.parts.cancel.clone();
        signals::cancel_before_ending(cancel.clone());
        let mut run = std::pin::pin!(self.host.run(request));
        let mut done = 0.0;
        loop {
            tokio::select! {
                result = &mut run => return Json(result),
                () = call.ct.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
                Some(message) = steps.recv() => if let Some(token) = call.meta.get_progress_token() {
                    done += 1.0;
                    drop(call.peer.notify_progress(ProgressNotificationParam::new(token, done).with_message(message)).await);
                }
            }
        }
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mendgate", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}
