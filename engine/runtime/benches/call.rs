//! One call of the default classifier on a 4 kB log in a fresh instance: ours, and wasmtime's own with only
//! fuel turned on. Prints the two medians in microseconds.
//!
//! With `--start`, prints instead the median of a new runtime, a load from a warm cache and one call.

use std::error::Error;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mendgate_runtime::{DiskCache, Limits, Role, Runtime, Sources, types};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Config, Engine, Store};

mod bare {
    wasmtime::component::bindgen!({ path: "wit/1.1.0", world: "classifier" });
}
use bare::mendgate::policy::{context, host, types as wit};

const CLASSIFIER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../policies/built/classifier.wasm");
const ROUNDS: usize = 300;
const FAILURE: &str = "Traceback (most recent call last):\n  File \"shop/cart.py\", line 14, in total\n    \
                       return sum(prices) / len(prices)\nZeroDivisionError: division by zero\n";

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let bytes = std::fs::read(CLASSIFIER)?;
    let log = "loaded the price list of another warehouse\n".repeat(92) + FAILURE;
    let failure = types::Failure { exit_code: Some(1), output: log.clone(), ..types::Failure::default() };
    let sources = Sources::from([("output".to_owned(), log.as_bytes().into())]);
    let load = |runtime: Runtime| runtime.load("default", &bytes, Role::Classifier, "{}", Limits::default());

    if std::env::args().any(|argument| argument == "--start") {
        let dir = tempfile::tempdir()?;
        let start = || {
            let runtime = Runtime::new(Some(Arc::new(DiskCache::open(dir.path().join("code")))))?;
            Ok(load(runtime)?.classify(&failure, &sources).answer?)
        };
        let times = (0..ROUNDS).map(|_| Ok(timed(start)?.0)).collect::<Outcome<_>>()?;
        return Ok(writeln!(std::io::stdout(), "{:.1}", median_us(times))?);
    }

    let (policy, peer) = (load(Runtime::new(None)?)?, peer(&bytes, &log)?);
    let (mut ours, mut peers) = (Vec::new(), Vec::new());
    // In turns, so that other load on the machine falls on both.
    for _ in 0..ROUNDS {
        let (our_time, our_answer) = timed(|| Ok(policy.classify(&failure, &sources).answer?))?;
        let (peer_time, peer_answer) = timed(&peer)?;
        assert_eq!(our_answer.ok_or("no answer")?.summary, peer_answer.ok_or("no answer")?.summary);
        ours.push(our_time);
        peers.push(peer_time);
    }
    Ok(writeln!(std::io::stdout(), "{:.1} {:.1}", median_us(ours), median_us(peers))?)
}

fn peer(bytes: &[u8], log: &str) -> Outcome<impl Fn() -> Outcome<Option<wit::Diagnosis>>> {
    let engine = Engine::new(Config::new().consume_fuel(true))?;
    let mut linker = Linker::new(&engine);
    bare::Classifier::add_to_linker::<_, HasSelf<_>>(&mut linker, |output| output)?;
    let linked = bare::ClassifierPre::new(linker.instantiate_pre(&Component::from_binary(&engine, bytes)?)?)?;
    let failure = wit::Failure {
        run: wit::Run {
            mode: String::new(),
            objective: String::new(),
            iteration: 0,
            stop_conditions: Vec::new(),
            handoff_conditions: Vec::new(),
            context: Vec::new(),
        },
        command: String::new(),
        exit_code: Some(1),
        signal: None,
        limit: None,
        output: log.to_owned(),
        tests: None,
        failing_tests: Vec::new(),
        runs: 0,
        failed_runs: 0,
        extra: Vec::new(),
    };
    let output: Arc<[u8]> = log.as_bytes().into();
    Ok(move || {
        let mut store = Store::new(&engine, Output(output.clone()));
        store.set_fuel(Limits::default().fuel)?;
        Ok(linked.instantiate(&mut store)?.call_classify(&mut store, "{}", &failure)?)
    })
}

/// The least that a host can be.
struct Output(Arc<[u8]>);

impl wit::Host for Output {}

impl context::Host for Output {
    fn failures(&mut self) -> Vec<wit::TestResult> {
        Vec::new()
    }

    fn next_diagnosis(&mut self) -> Option<wit::Diagnosis> {
        None
    }

    fn latest_diagnosis(&mut self) -> Option<wit::Diagnosis> {
        None
    }

    fn repairers(&mut self) -> Vec<wit::Repairer> {
        Vec::new()
    }

    fn history(&mut self) -> Vec<wit::PastRun> {
        Vec::new()
    }
}

impl host::Host for Output {
    fn log(&mut self, _: String) {}

    fn size(&mut self, _: String) -> Option<u64> {
        Some(self.0.len() as u64)
    }

    fn read(&mut self, _: String, offset: u64, length: u32) -> Vec<u8> {
        let rest = self.0.get(offset as usize..).unwrap_or_default();
        rest.get(..length as usize).unwrap_or(rest).to_vec()
    }
}

fn timed<T>(work: impl Fn() -> Outcome<T>) -> Outcome<(Duration, T)> {
    let started = Instant::now();
    let value = work()?;
    Ok((started.elapsed(), value))
}

fn median_us(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}
