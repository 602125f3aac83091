//! The `mendgate` program: the only code that touches the terminal. It is no part of the library's interface.

mod args;
mod attestation;
mod ci_commands;
mod classified;
mod classify;
mod clean;
mod closing;
mod doctor;
mod drive;
mod flags;
mod gate;
mod help;
mod hook;
mod init;
mod log_target;
mod mcp;
mod policy;
mod progress;
mod replay;
mod rules;
mod saved_log;
mod signals;
mod status_line;
mod stdio_repairer;
mod stored;
mod terminal;
mod uvx;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use args::{Audit, Cli, Command, Format};
use clap::{CommandFactory, FromArgMatches};
use flags::CeilingFlags;
use mendgate_engine::{Cancel, Fault, Runtime, codes};
use mendgate_files::Boundary;
use signals::cancel_on_signal;

use crate::paths::{bad_folder, boundary, existing_folder, with_advice};
use crate::registry::{Reference, Registries};
use crate::store::Runs;
use crate::{Host, Rules, RunResult};

/// What every command is told.
pub(crate) struct Context {
    pub dir: PathBuf,
    pub json: bool,
    runs_dir: Option<PathBuf>,
    /// Found when it is first needed, since that asks git.
    boundary: OnceLock<Boundary>,
    /// The files that `--rules` names.
    rules_files: Vec<PathBuf>,
    /// What all the rules files say, or why one cannot be used.
    rules: Result<Vec<Rules>, Fault>,
}

impl Context {
    pub fn runtime(&self) -> Result<Runtime, Fault> {
        crate::resources::runtime(&self.rules.clone()?)
    }

    /// A policy that a person has named or allowed, from the cache or its registry.
    fn fetch(&self, reference: &Reference) -> Result<Vec<u8>, Fault> {
        let registries = Registries::new(crate::resources::cache_dir(&self.rules.clone()?));
        registries.fetch(reference, &Cancel::default(), &|what| terminal::err(&format!("{what}\n")))
    }

    fn host(&self, flags: Option<&CeilingFlags>) -> Result<Host, Fault> {
        Host::with_all_rules(self.all_rules(flags)?)
    }

    /// The rules of the files, and then the ceilings in `flags`.
    fn all_rules(&self, flags: Option<&CeilingFlags>) -> Result<Vec<Rules>, Fault> {
        let of_flags = flags.map(CeilingFlags::rules).transpose()?.flatten();
        Ok(self.rules.clone()?.into_iter().chain(of_flags).collect())
    }

    /// The folders of the stored runs, oldest first.
    pub fn stored_runs(&self) -> Vec<PathBuf> {
        self.runs().list()
    }

    fn boundary(&self) -> &Boundary {
        self.boundary.get_or_init(|| boundary(&self.dir))
    }

    fn runs(&self) -> Runs {
        Runs::find(&self.dir, self.runs_dir.as_deref())
    }

    /// A file named on the command line, or standard input for `-`. `what` is for the message if it cannot be read.
    fn open(&self, path: &Path, what: &str) -> Result<Box<dyn Read>, Fault> {
        if path == Path::new("-") {
            return Ok(Box::new(std::io::stdin()));
        }
        Ok(Box::new(self.boundary().open_given(path).map_err(|error| unreadable(path, what, &error))?))
    }

    fn read(&self, path: &Path, what: &str, most: usize) -> Result<Vec<u8>, Fault> {
        mendgate_files::read_stream(self.open(path, what)?, most)
            .map_err(|error| unreadable(path, what, &error))
    }
}

fn unreadable(path: &Path, what: &str, error: &std::io::Error) -> Fault {
    let is_of_content = error.kind() == std::io::ErrorKind::InvalidData;
    let why = with_advice(error, if is_of_content { "" } else { "\nhint: check the path" });
    Fault::invalid(codes::BAD_FILE, format!("cannot read the {what} {}: {why}", path.display()))
}

/// Refuses a `-C` that leaves the repository in which it was typed by one of that repository's links.
fn check_way_to(dir: &Path) -> Result<(), Fault> {
    let here = dir.ancestors().any(Path::is_symlink).then(|| boundary(Path::new(".")));
    match here.filter(|here| here.root().join(".git").exists()).map(|here| here.resolve(dir)) {
        Some(Err(error)) => Err(bad_folder(dir, &error)),
        _ => Ok(()),
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    uvx::start_again_without_its_python();
    let parsed = help::grouped_by_job(rules::with_flag(Cli::command()))
        .try_get_matches()
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, rules::named(&matches))));
    let (cli, rules_files) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return bad_flags(&error),
    };
    signals::install();
    let json = cli.json;
    let events = has_flag("--events");
    let dir = cli.dir.clone();
    let reports = cli.command.reports().filter(|_| check_way_to(&dir).is_ok()).cloned();
    run(cli, &rules_files).unwrap_or_else(|fault| {
        let result = fault.into();
        // CI expects the report files whatever went wrong. A failure to write them is ignored, so that it
        // does not hide the first fault.
        drop(reports.map(|flags| closing::write_reports(&flags, &result, None, &dir)));
        closing::tell(&result, None, json, events)
    })
}

fn run(Cli { dir, json, runs_dir, command }: Cli, rules_files: &[PathBuf]) -> Result<ExitCode, Fault> {
    check_way_to(&dir)?;
    let dir = existing_folder(&dir)?;
    let rules_files: Vec<PathBuf> = rules_files.iter().map(|path| dir.join(path)).collect();
    let context = &Context {
        rules: rules::read(&rules_files, &dir),
        rules_files,
        dir,
        json,
        runs_dir,
        boundary: OnceLock::new(),
    };
    // The hook tells of a fault in its own way, and the other two help to mend a rules file.
    if !matches!(command, Command::Hook(_) | Command::Schema { .. } | Command::Completions { .. }) {
        context.rules.as_ref().map_err(Fault::clone)?;
    }
    match command {
        Command::Fix(fix) => drive::fix(*fix, None, context),
        Command::Generate(generate) => drive::fix(generate.fix, Some(&generate.spec), context),
        Command::Check(check) => drive::check(*check, context),
        Command::Verify(verify) => drive::verify(*verify, context),
        Command::Replay(replay) => replay::run(&replay, context),
        Command::Start(start) => drive::start(&start, context),
        Command::Attempt(attempt) => drive::attempt(*attempt, context),
        Command::Approve(approve) => drive::approve(*approve, context),
        Command::Reject(reject) => drive::reject(*reject, context),
        Command::Resume(resume) => drive::resume(*resume, context),
        Command::Apply { checkpoint, run } => stored::apply(&run, checkpoint, context),
        Command::Show { run, reports } => stored::show(&run, &reports, context),
        Command::Audit(Audit::Plan(run)) => stored::audit(&run, stored::audit_plan, context),
        Command::Audit(Audit::Check(run)) => stored::audit(&run, stored::audit_checks, context),
        Command::Audit(Audit::Result(run)) => stored::audit(&run, crate::StoredRun::audit, context),
        Command::Audit(Audit::Attestation(asked)) => attestation::audit(asked, context),
        Command::Runs => Ok(stored::list(context)),
        Command::Clean(clean) => clean::run(&clean, context),
        Command::Gate(gate) => gate::run(*gate, context),
        Command::Classify(classify) => classify::run(&classify, context),
        Command::Policy(command) => {
            policy::run(command, context).map_err(|error| Fault::invalid(codes::POLICY, format!("{error:#}")))
        }
        Command::Init(init) => init::run(&init, context),
        Command::Doctor => doctor::run(context),
        Command::Mcp(mcp) => mcp::serve(&mcp, context),
        Command::Hook(hook) => Ok(hook::run(&hook, context)),
        Command::Schema { format } => Ok(print_schema(format)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut rules::with_flag(Cli::command()), "mendgate", &mut script);
            terminal::raw(&String::from_utf8_lossy(&script));
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn has_flag(flag: &str) -> bool {
    std::env::args_os().skip(1).take_while(|word| word != "--").any(|word| word == flag)
}

fn bad_flags(error: &clap::Error) -> ExitCode {
    let text = error.render().ansi().to_string();
    if !error.use_stderr() {
        terminal::out(&text);
        return ExitCode::SUCCESS;
    }
    terminal::err(&text);
    // To a Stop hook's caller, exit code 2 means "keep working", so a mistyped flag would keep the agent
    // going for ever.
    if has_flag("hook") {
        return ExitCode::FAILURE;
    }
    let result = RunResult::from(Fault::invalid(
        codes::BAD_FLAGS,
        error.to_string().trim().trim_start_matches("error: "),
    ));
    closing::print_json(&result, has_flag("--json"), has_flag("--events"));
    ExitCode::from(result.status.exit_code())
}

fn print_schema(format: Format) -> ExitCode {
    let schema = match format {
        Format::Event => schemars::schema_for!(mendgate_engine::Record),
        Format::Result => schemars::schema_for!(RunResult),
        Format::Contract => schemars::schema_for!(mendgate_engine::Contract),
        Format::Rules => schemars::schema_for!(Rules),
        Format::Request => schemars::schema_for!(mendgate_engine::RepairRequest),
    };
    terminal::raw(&format!("{:#}\n", schema.as_value()));
    ExitCode::SUCCESS
}
