//! What a repairer, or a person, is told to do about each kind of failure.

use crate::fault::Kind;

pub const ENVIRONMENT: &str =
    "Do not edit the code. Install, start or grant what is missing, then run again.";
pub const FLAKY: &str = "The failure comes and goes. Find what differs between runs (order, time, randomness, \
    shared state, a race) and remove that cause. Do not add retries or longer sleeps.";
pub const NO_TESTS: &str = "Check the command's paths and filters: there is no failure to repair.";
pub const RESOURCE: &str =
    "Find what grows without bound. If the use is legitimate, raise the limit instead.";

pub fn of(kind: Kind<'_>) -> &'static str {
    match kind {
        Kind::Syntax => {
            "Mend the syntax at the first error, or just before it, and change no behaviour. Later errors \
             often follow from the first."
        }
        Kind::Type => {
            "Compare the use with the definition: name, arguments and types. Correct the side that is wrong. \
             Do not cast, suppress or widen a type to hide it."
        }
        Kind::Assertion => {
            "An invariant does not hold. Trace the state back to where it first goes wrong and fix that. \
             Keep the check."
        }
        Kind::EdgeCase => {
            "Find the boundary input (empty, absent, zero, first, last, too large) and handle it where the \
             value is made or first used. Do not catch and ignore the error."
        }
        Kind::Timeout => {
            "Find the loop, recursion or wait that never ends: check its exit condition, its progress and \
             who should release it. Do not raise the timeout."
        }
        Kind::Logic => {
            "Work from the expected and actual values back to the first step that computes the wrong one, \
             and correct the rule for all inputs. Do not change the expectation."
        }
        Kind::Missing(_) => {
            "Check whether the code names the right module, file or setting, and whether it should create \
             it. If the machine lacks it, escalate as `environment`: do not stub it out."
        }
        Kind::Lint => {
            "Change the code as the diagnostic asks. Do not suppress it or loosen the configuration."
        }
        Kind::Unknown => "Read the output and state the cause before editing. Escalate if it shows none.",
    }
}
