//! What the program does about a signal that would end it. It never ends while the project is half written.

use std::ffi::c_int;
use std::io::IsTerminal;
use std::sync::Mutex;

use mendgate_engine::Cancel;
use signal_hook::consts::signal::{
    SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
    SIGXFSZ,
};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use crate::sync::lock;

/// A second one of these means that someone will not wait for the result. Others do not count towards that: SIGHUP
/// comes from a terminal and again from its shell, and a client's own signal may be heard before the Ctrl-C that led to it.
const INSISTENT: [c_int; 3] = [SIGINT, SIGQUIT, SIGTERM];
/// SIGPIPE is not here, since Rust ignores it. Nor are the signals of a crash, after which no code can be trusted.
const OTHERS: [c_int; 9] = [SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGXFSZ, SIGABRT];

/// The work that a signal cancels.
struct Work {
    cancel: Cancel,
    /// Whether the program goes on after that, to tell the result.
    reports: bool,
    is_signalled: bool,
    insistent_signals: usize,
}

impl Work {
    fn new(cancel: Cancel, reports: bool) -> Self {
        Self { cancel, reports, is_signalled: false, insistent_signals: 0 }
    }
}

static WORK: Mutex<Option<Work>> = Mutex::new(None);

/// Takes over every signal that would end the process. One that is ignored, as under `nohup`, stays so, unless
/// it is SIGINT or SIGTERM.
pub(super) fn install() {
    // A script that starts a program with `&` has it ignore SIGINT, and may still send that to cancel it.
    let left_alone = not_default() & !(1 << (SIGINT - 1) | 1 << (SIGTERM - 1));
    let ending = INSISTENT.into_iter().chain(OTHERS).chain(of_this_system());
    let ending: Vec<_> = ending.filter(|signal| left_alone >> (signal - 1) & 1 == 0).collect();
    let (send, installed) = std::sync::mpsc::channel::<()>();
    // Handlers with no thread to answer them would swallow the signals, so the thread installs them. Without
    // it a signal just kills us, which the journal survives too.
    let listen = move || {
        let signals = Signals::new(ending);
        drop(send);
        if let Ok(mut signals) = signals {
            signals.forever().for_each(answer);
        }
    };
    drop(std::thread::Builder::new().name("mendgate-signals".to_owned()).spawn(listen));
    let _ = installed.recv();
}

/// A flag that the next signal sets, so that commands are ended, the tree is put back and the result is told.
/// Once the caller sets it, a signal ends the program again.
pub(super) fn cancel_on_signal() -> Cancel {
    let cancel = Cancel::default();
    *lock(&WORK) = Some(Work::new(cancel.clone(), true));
    cancel
}

/// Has a signal set `cancel`, and end the program once the tree is put back.
pub(super) fn cancel_before_ending(cancel: Cancel) {
    *lock(&WORK) = Some(Work::new(cancel, false));
}

fn answer(signal: c_int) {
    // Held to the end, so that no work begins that this signal has not cancelled.
    let mut work = lock(&WORK);
    if let Some(work) = &mut *work {
        work.insistent_signals += usize::from(INSISTENT.contains(&signal));
        let goes_on =
            if work.is_signalled { work.insistent_signals < 2 } else { !work.cancel.is_cancelled() };
        work.is_signalled = true;
        work.cancel.cancel();
        if work.reports && goes_on {
            return;
        }
    }
    mendgate_tree::finish_writing();
    drop(low_level::emulate_default_handler(signal));
    low_level::exit(128 + signal);
}

#[cfg(target_os = "linux")]
fn of_this_system() -> impl Iterator<Item = c_int> {
    [libc::SIGIO, libc::SIGPWR, libc::SIGSTKFLT].into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX())
}

#[cfg(not(target_os = "linux"))]
fn of_this_system() -> impl Iterator<Item = c_int> {
    std::iter::empty()
}

/// The signals that are ignored or have a handler, such as a profiler's. Signal 1 is the lowest bit.
fn not_default() -> u128 {
    let Ok(status) = mendgate_files::read_trusted("/proc/self/status".as_ref(), 1 << 20) else {
        // `nohup` never leaves standard output on a terminal.
        return u128::from(!std::io::stdout().is_terminal()) << (SIGHUP - 1);
    };
    String::from_utf8_lossy(&status)
        .lines()
        .filter_map(|line| line.strip_prefix("SigIgn:").or_else(|| line.strip_prefix("SigCgt:")))
        .filter_map(|mask| u128::from_str_radix(mask.trim(), 16).ok())
        .fold(0, |all, mask| all | mask)
}
