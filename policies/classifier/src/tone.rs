//! How a line reads when nothing is known of the tool that printed it.

use std::sync::LazyLock;

use crate::phrases::Phrases;
use crate::text::{has_any, is_number, starts_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// A CI service says that it stopped the job for taking too long.
    Stopped,
    /// Some work ended well, so what went wrong before it was survived.
    Success,
    /// A warning, a retry, a passing test or an echoed command. Its words are not an error's, whatever they are.
    Routine,
    /// It passes on a failure that was explained before it, or gives advice.
    Aftermath,
    Error,
    /// It has a word of failure, but not as an error's label.
    Troubled,
    Plain,
}

static TONES: LazyLock<Phrases<Tone>> = LazyLock::new(|| {
    Phrases::new(&[
        (
            Tone::Stopped,
            "^no output has been received in the last|^the job exceeded the maximum time|^too long with no output|\
             ^the action '*has timed out after|^the job running on*the maximum|^the job has exceeded the maximum|\
             ^the task has timed out|^error: job failed: execution took longer|^build timed out|\
             ^cancelling nested steps due to timeout|^timeout (*minutes) reached",
        ),
        (
            Tone::Success,
            "^build success|^successfully installed|^successfully built|^ok (#|^test result: ok|^all tests passed|\
             ^100% tests passed|^result: pass|^bundle complete|^compiled successfully|^finished `|^added #*packages|\
             examples, 0 failures|assertions, 0 failures, 0 errors|build succeeded|^passed!|\
             ^--- *:*(*) @ |^tests run: *failures: 0, errors: 0|^==*passed*in #|^tests: *passed|# passing (",
        ),
        (
            Tone::Routine,
            "^+ |^++ |^> task|^✓|^✔|^√|^ok |^pass$|^passed$|^=== |^--- pass|^--- skip|... ok$|... skipped|passed$*%]|\
             ^[gw#|^warn$|^warning$|^npm warn|^npm notice|^npm http|^notice$|^note:|^hint:|^help:|^= note|^= help|^info$|\
             ^debug$|^trace$|^w: |: warning$|: note:|[warn|[debug|[info] |warn$ |warning: |level=warn|level=info|\
             level=debug|deprecat|retrying|will retry|trying again|(ignored)|ignoring|skipping|falling back|\
             ^checking |^-- looking for|^-- performing test|^-- could not find|^compiling |^downloading|^downloaded|\
             ^collecting |^requirement already|^installing |^unpacking |^setting up |^running ",
        ),
        (
            Tone::Aftermath,
            "^process completed with exit|^error: process completed with exit|^the command \"|^the command '|\
             ^error: job failed: exit|^error: job failed: command terminated|script returned exit code|^exited with code|\
             the command exited with|^bash exited with|^cmd.exe exited with|^powershell exited with|\
             marked build as failure|did not complete successfully|^make*] error #|^gmake*] error #|leaving directory|\
             waiting for unfinished jobs|recipe for target|^ninja: build stopped|^failed: *.o$|elifecycle|\
             command failed with exit code|command failed with status|failed with exit code|exited with code|\
             exit status #|returned non-zero exit status|^npm err! errno|^npm err! failed at|^npm err! this is |\
             ^npm err! test failed|complete log of this run|^npm err! *-debug|^npm error *-debug|lifecycle script|\
             ^npm err! command|^npm error command|^npm err! path|^npm error path|^npm err! code #|^npm error code #|\
             ^build fail|^failure: build|there are test failures|there were failing tests|^tests run: |^-> [help|\
             to see the full stack trace|re-run maven|for more information|for more details|after correcting the|\
             please refer to|^> run with|get more help|^rake aborted|^error: could not compile|^error: aborting due|\
             ^error: test failed|^error: test run failed|invocationerror|commands failed|evaluation failed :(|\
             errors occurred!|compilation terminated|ld returned #|linker command failed|^✖ failing tests|^ℹ fail |^fail #|^'test failed'|\
             error generated|errors generated|^errors while running ctest|\
             subprocess-exited-with-error|originates from a subprocess|^the operation was canceled|^\" exited with|\
             traceback (most recent|^caused by:$|# failed$|# failure|# error|errors: #|failures: #|failed: #|# problem",
        ),
        (
            Tone::Error,
            "^error$|^fatal$|^err$|^e: |^fail$|^failed$|^failure$|^panic$|^abort|^critical$|^✖|^✗|^✘|^×|^❌|^⨯|^! |\
             error:|error]|error[|error!|err!|err_|fatal:|fatal error|: error$|- error$|error$ at|error$ in|\
             level=error|level=fatal|exception:|^=> *exception|failed:|failure:|^cmake error|unhandled exception|uncaught",
        ),
        (
            Tone::Troubled,
            "error$|errors$|failed$|fails$|failure$|fail$|cannot$|can't|could not|couldn't|unable to|invalid$|missing$|\
             not found|not allowed|not supported|unsupported$|unknown$|unexpected$|unrecognized$|denied$|refused$|\
             rejected$|must$|does not|doesn't|did not|no such|broken$|killed$|aborted$|crashed$|conflict|violation|\
             out of date|outdated$|please$",
        ),
    ])
});

pub fn of(line: &str) -> Tone {
    let (tag, text) = untagged(line);
    if starts_any(line, &["$ ", "##["]) || line.starts_with("> ") && !line.contains(char::is_uppercase) {
        return Tone::Routine;
    }
    let is = |name: &str| tag.eq_ignore_ascii_case(name);
    match TONES.find(text).unwrap_or(Tone::Plain) {
        _ if is("warn") || is("warning") || is("debug") => Tone::Routine,
        Tone::Success if has_any(text, &[" failed", " occurred"]) && !text.contains(" 0 failed") => {
            Tone::Aftermath
        }
        _ if text == "OK" => Tone::Success,
        Tone::Plain | Tone::Troubled if is("error") || is("fatal") => {
            if text.is_empty() {
                Tone::Aftermath
            } else {
                Tone::Error
            }
        }
        Tone::Plain | Tone::Troubled if is("info") => Tone::Routine,
        tone => tone,
    }
}

/// Splits off the indentation and the tags that build tools and loggers put first, such as `[12:00:01] [ERROR] `.
/// Gives the last tag that is a word, and the rest.
pub fn untagged(line: &str) -> (&str, &str) {
    let (mut tag, mut text) = ("", line.trim_start());
    while let Some((inner, rest)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        // These are a runner's own marks, as in `[FAILED]` and `[ RUN      ]`.
        let is_verdict = starts_any(inner, &["FAIL", " RUN", "  ", "--", "=="]);
        if inner.len() > 30 || is_verdict || !(rest.is_empty() || rest.starts_with([' ', ':'])) {
            break;
        }
        tag = if inner.split([':', '/', '.']).all(is_number) { tag } else { inner.trim() };
        text = rest.trim_start_matches(':').trim_start();
    }
    (tag, text)
}
