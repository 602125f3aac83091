//! Loads a policy and calls it, each time in a fresh instance.

use std::fmt;
use std::sync::Arc;

use mendgate_policy::{
    BudgetDecision, BudgetRequest, Diagnosis, Failure, GateOutput, HandoffRequest, Reading, Trigger,
};
use wasmtime::Store;
use wasmtime::component::{ComponentNamedList, Instance, InstancePre, Lift, Linker, Lower};

use crate::asker::FUEL_BETWEEN_PAUSES;
use crate::cache::Code;
use crate::error::{describe, one_line};
use crate::guest::{self, Guest};
use crate::inspect::{INTERFACES, Outline, read_policy};
use crate::wire::{self, Convert};
use crate::{Asker, Fault, Limits, PolicyError, Role, Runtime, Sources, answer, digest, wasi};

/// The most that a policy can hand to the host at once, its answer included.
const MAX_ANSWER_BYTES: usize = 4 << 20;
/// The parts of WASI 0.2 that a policy may import.
const WASI_PACKAGES: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

/// One question put to a policy. The same question always gives the same `Call`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call<T> {
    /// The answer, or how the policy failed.
    pub answer: Result<T, PolicyError>,
    /// The fuel that it used.
    pub fuel: u64,
    /// What it logged or printed: at most 101 lines, without control characters.
    pub logs: Vec<String>,
}

/// A compiled policy with validated settings. Cheap to clone.
///
/// Calls block, and work on any thread with 1 MiB of free stack, inside an async runtime or not.
#[derive(Clone)]
pub struct Policy(Arc<Loaded>);

struct Loaded {
    name: String,
    digest: String,
    role: Role,
    settings: String,
    limits: Limits,
    instance: InstancePre<Guest>,
}

impl Runtime {
    /// Compiles a policy, unless that was done before, and has it validate `settings_json`, a JSON object.
    /// `name` is what messages call it.
    pub fn load(
        &self,
        name: &str,
        bytes: &[u8],
        role: Role,
        settings_json: &str,
        limits: Limits,
    ) -> Result<Policy, PolicyError> {
        let load = || {
            let (component, outline, found) = read_policy(bytes)?;
            if found != role {
                return Err(Fault::WrongRole { expected: role, found });
            }
            let uses_wasi = check_imports(&outline)?;
            let settings = check_settings(settings_json)?;
            let digest = digest(bytes);
            let instance = self.link(&digest, &component, uses_wasi)?;
            let loaded = Loaded { name: name.to_owned(), digest, role, settings, limits, instance };
            Ok(Policy(Arc::new(loaded)))
        };
        let policy = load().map_err(|fault| fault.by(subject(role, name)))?;
        policy.validate()?;
        Ok(policy)
    }

    fn link(&self, digest: &str, component: &[u8], uses_wasi: bool) -> Result<InstancePre<Guest>, Fault> {
        let Code::Component(component) =
            self.policies().compile(digest, component).map_err(Fault::NotAPolicy)?
        else {
            return Err(Fault::NotAPolicy("it is not a component".into()));
        };
        let mut linker = Linker::new(self.policies().engine());
        guest::link(&mut linker)
            .and_then(|()| if uses_wasi { wasi::link(&mut linker) } else { Ok(()) })
            .map_err(|error| Fault::Host(describe(error)))?;
        linker.instantiate_pre(&component).map_err(|error| Fault::NotAPolicy(describe(error)))
    }
}

/// Refuses what cannot be linked before seconds are spent compiling it, and says whether WASI is needed.
fn check_imports(outline: &Outline) -> Result<bool, Fault> {
    let is_unknown = |version: &&str| INTERFACES.iter().all(|(known, _)| known != version);
    if let Some(version) = outline.interface_version().filter(is_unknown) {
        return Err(Fault::NotAPolicy(format!("it was built against version {version} of the interface")));
    }
    let mut uses_wasi = false;
    for import in outline.imports.iter().filter(|import| !import.starts_with("mendgate:policy/")) {
        match import.strip_prefix("wasi:").and_then(|rest| rest.split_once('/')) {
            Some((package, rest)) if WASI_PACKAGES.contains(&package) && rest.contains("@0.2.") => {
                uses_wasi = true
            }
            _ => return Err(Fault::Import(import.clone())),
        }
    }
    Ok(uses_wasi)
}

fn check_settings(json: &str) -> Result<String, Fault> {
    match serde_json::from_str(if json.trim().is_empty() { "null" } else { json }) {
        Ok(serde_json::Value::Null) => Ok("{}".into()),
        Ok(serde_json::Value::Object(_)) => Ok(json.into()),
        Ok(_) => Err(Fault::Settings("they must be a map of names to values".into())),
        Err(error) => Err(Fault::Settings(format!("they are not JSON ({error})"))),
    }
}

fn subject(role: Role, name: &str) -> String {
    format!("{role} `{name}`")
}

impl Policy {
    /// The name that it was loaded under.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The file's SHA-256 in lower-case hexadecimal.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    /// The role that it fills.
    pub fn role(&self) -> Role {
        self.0.role
    }

    /// Asks a classifier. Evidence that is in neither `failure.output` nor the source `output` is a fault.
    pub fn classify(&self, failure: &Failure, mut asker: impl Asker) -> Call<Option<Diagnosis>> {
        let question: wire::Failure = failure.convert();
        let mut call: Call<Option<Diagnosis>> =
            self.ask(Role::Classifier, &question, &mut asker, |answer: Option<wire::Diagnosis>| {
                Ok(answer.convert())
            });
        if let Ok(Some(diagnosis)) = &call.answer
            && let Err(fault) = asker
                .source("output")
                .and_then(|output| answer::check_diagnosis(diagnosis, failure, &output.unwrap_or_default()))
        {
            call.answer = Err(self.blame(fault));
        }
        call
    }

    /// Asks a budget.
    pub fn decide(&self, request: &BudgetRequest, mut asker: impl Asker) -> Call<BudgetDecision> {
        let question: wire::BudgetRequest = request.convert();
        self.ask(Role::Budget, &question, &mut asker, |answer: wire::BudgetDecision| Ok(answer.convert()))
    }

    /// Asks a handoff.
    pub fn review(&self, request: &HandoffRequest, mut asker: impl Asker) -> Call<Vec<Trigger>> {
        let question: wire::HandoffRequest = request.convert();
        self.ask(Role::Handoff, &question, &mut asker, |answer: Vec<wire::Trigger>| {
            let triggers: Vec<Trigger> = answer.convert();
            answer::check_triggers(&triggers).map(|()| triggers)
        })
    }

    /// Asks a reader.
    pub fn parse(&self, gate: &GateOutput, mut asker: impl Asker) -> Call<Option<Reading>> {
        let question: wire::GateOutput = gate.convert();
        self.ask(Role::Reader, &question, &mut asker, |answer: Option<wire::Reading>| {
            let reading: Option<Reading> = answer.convert();
            reading.iter().try_for_each(answer::check_reading).map(|()| reading)
        })
    }

    fn ask<Question: Lower + Sync, Answer: Lift + Send + Sync + 'static, T>(
        &self,
        role: Role,
        question: &Question,
        asker: &mut dyn Asker,
        accept: impl FnOnce(Answer) -> Result<T, Fault>,
    ) -> Call<T> {
        if role != self.0.role {
            let fault = Fault::WrongRole { expected: role, found: self.0.role };
            return Call { answer: Err(self.blame(fault)), fuel: 0, logs: Vec::new() };
        }
        let limits = self.0.limits;
        let mut store = self.store();
        let params = (self.0.settings.as_str(), question);
        let result = self.invoke(&mut store, limits, role.function(), params, asker);
        self.conclude(&store, limits, result.map(|(_, answer)| accept(answer)))
    }

    /// Runs `validate`, and checks the type of the role's function so that a mismatch shows before the run.
    fn validate(&self) -> Result<(), PolicyError> {
        // No run has begun whose time limit could stop this call, so it gets no more than the usual fuel.
        let limits = Limits { fuel: self.0.limits.fuel.min(Limits::default().fuel), ..self.0.limits };
        let mut store = self.store();
        let params = (self.0.settings.as_str(),);
        let result = self.invoke(&mut store, limits, "validate", params, &mut &Sources::new());
        let result = result.map(|(instance, verdict): (Instance, Result<(), String>)| {
            let (store, name) = (&mut store, self.0.role.function());
            match self.0.role {
                Role::Classifier => has_type::<wire::Failure, Option<wire::Diagnosis>>(store, instance, name),
                Role::Budget => has_type::<wire::BudgetRequest, wire::BudgetDecision>(store, instance, name),
                Role::Handoff => has_type::<wire::HandoffRequest, Vec<wire::Trigger>>(store, instance, name),
                Role::Reader => has_type::<wire::GateOutput, Option<wire::Reading>>(store, instance, name),
            }?;
            verdict.map_err(|reason| Fault::Settings(one_line(&reason, 500)))
        });
        self.conclude(&store, limits, result).answer
    }

    fn store(&self) -> Store<Guest> {
        let mut store = Store::new(self.0.instance.engine(), Guest::new(self.0.limits));
        store.limiter(|guest| &mut guest.memory);
        store.set_hostcall_fuel(MAX_ANSWER_BYTES);
        store
    }

    fn invoke<Params, Answer>(
        &self,
        store: &mut Store<Guest>,
        limits: Limits,
        name: &str,
        params: Params,
        asker: &mut dyn Asker,
    ) -> wasmtime::Result<(Instance, Answer)>
    where
        Params: ComponentNamedList + Lower + Send + Sync,
        Answer: Lift + Send + Sync + 'static,
    {
        store.set_fuel(limits.fuel)?;
        store.fuel_async_yield_interval(Some(FUEL_BETWEEN_PAUSES))?;
        let exchange = store.data().exchange.clone();
        let call = async {
            let instance = self.0.instance.instantiate_async(&mut *store).await?;
            let function = instance.get_typed_func::<Params, (Answer,)>(&mut *store, name);
            let function = function.map_err(|error| mistyped(name, error))?;
            Ok((instance, function.call_async(store, params).await?.0))
        };
        exchange.drive(call, asker)
    }

    fn conclude<T>(
        &self,
        store: &Store<Guest>,
        limits: Limits,
        result: wasmtime::Result<Result<T, Fault>>,
    ) -> Call<T> {
        let logs = store.data().log.lines();
        let answer = result.unwrap_or_else(|error| Err(Self::explain(limits, &error, &logs)));
        let fuel = limits.fuel - store.get_fuel().unwrap_or(0);
        Call { answer: answer.map_err(|fault| self.blame(fault)), fuel, logs }
    }

    fn explain(limits: Limits, error: &wasmtime::Error, logs: &[String]) -> Fault {
        match limits.explain(error) {
            // wasmtime keeps this error's type to itself.
            Fault::Trapped(trap) if trap.contains("fuel allocated for hostcalls") => {
                Fault::Forbidden("returned or passed more than 4 MiB at once")
            }
            Fault::Trapped(trap) => Fault::Trapped(match last_words(logs) {
                Some(words) => format!("{} ({trap})", one_line(words.trim(), 300)),
                None => trap,
            }),
            fault => fault,
        }
    }

    fn blame(&self, fault: Fault) -> PolicyError {
        fault.by(subject(self.0.role, &self.0.name))
    }
}

/// The line most likely to explain a crash. Python and JavaScript follow their exception with noise of the
/// bindings' own.
fn last_words(logs: &[String]) -> Option<&String> {
    let is_exception = |line: &&String| {
        line.split(": ")
            .take(2)
            .any(|name| !name.contains(' ') && (name.ends_with("Error") || name == "Exception"))
    };
    logs.iter().rev().find(is_exception).or(logs.last())
}

fn has_type<Question: Lower, Answer: Lift>(
    store: &mut Store<Guest>,
    instance: Instance,
    name: &str,
) -> Result<(), Fault> {
    let function = instance.get_typed_func::<(&str, &Question), (Answer,)>(store, name);
    function.map(drop).map_err(|error| mistyped(name, error))
}

fn mistyped(function: &str, error: wasmtime::Error) -> Fault {
    Fault::NotAPolicy(format!("`{function}` has another type ({})", describe(error)))
}

impl fmt::Debug for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Loaded { name, digest, role, .. } = &*self.0;
        formatter
            .debug_struct("Policy")
            .field("name", name)
            .field("role", role)
            .field("digest", digest)
            .finish()
    }
}
