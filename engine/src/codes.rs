//! The code of every [`Finding`](crate::Finding) and [`Fault`](crate::Fault) that mendgate makes.
//!
//! A code keeps its meaning in every later release, and new ones may be added. A trigger that waits for a person is
//! a finding too, with the [`Trigger`](crate::Trigger)'s name as its code.

macro_rules! codes {
    ($($group:literal { $(#[doc = $meaning:literal] $name:ident = $code:literal;)* })*) => {
        $($(#[doc = $meaning] pub const $name: &str = $code;)*)*

        /// Each group's title, with its codes and their meanings.
        #[cfg(test)]
        const GROUPS: &[(&str, &[(&str, &str)])] = &[$(($group, &[$(($code, $meaning)),*])),*];
    };
}

codes! {
    "The target and the baseline" {
        /// The target passes on the baseline, so there is nothing to mend.
        NOT_REPRODUCED = "not-reproduced";
        /// No test that was written for the bug report failed for the reason that it gives.
        REPORT_NOT_REPRODUCED = "report-not-reproduced";
        /// What one round wrote for the bug report, and why that reproduces nothing.
        TEST_DECLINED = "test-declined";
        /// The target fails before any test is written for the bug report.
        ALREADY_FAILING = "already-failing";
        /// The failure was not matched with all that the bug report names, so a person should read the test.
        READ_THE_TEST = "read-the-test";
        /// Tests that fail in the log of `fix --log` did not fail here, so the run says nothing of them.
        NOT_AS_LOGGED = "not-as-logged";
        /// The target ran no test, which is neither a pass nor a failure.
        NO_TEST_RAN = "no-test-ran";
        /// Under `check`, a gate works neither with the change nor without it, so nothing can be judged.
        SUITE_UNUSABLE = "suite-unusable";
        /// No base was found that the change differs from.
        NO_BASE = "no-base";
        /// The target passed again without the change, so something else mended it.
        PASSES_WITHOUT_FIX = "passes-without-fix";
        /// The target gives no results by test, so it is judged by its exit code.
        EXIT_CODE_ONLY = "exit-code-only";
        /// No recorder heard a tool, so its results were read from what it printed.
        PRINTED_RESULTS = "printed-results";
        /// A reader policy gave results by test, which are its word. The message names it.
        READ_BY_POLICY = "read-by-policy";
        /// A report file that a gate names was too large or could not be read, so no reader saw it.
        UNREAD_REPORT = "unread-report";
        /// No suite was named or detected, so a regression outside the gates would not show.
        NO_SUITE = "no-suite";
        /// The suite is known to leave some tests out.
        PARTIAL_SUITE = "partial-suite";
        /// The suite did not run the target's failing tests, so it may miss their neighbours too.
        SUITE_MISSES_TARGET = "suite-misses-target";
        /// A test both passed and failed on the baseline.
        FLAKY_TEST = "flaky-test";
        /// The sandbox withheld something from a gate on the baseline.
        SANDBOX_DENIAL = "sandbox-denial";
    }
    "A candidate" {
        /// The attempt changed nothing.
        UNCHANGED = "unchanged";
        /// The change touches a file that it may not.
        OUT_OF_SCOPE = "out-of-scope";
        /// Something that had to be mended still fails.
        STILL_FAILING = "still-failing";
        /// A test that had to pass, or that passed before, did not run.
        NOT_RUN = "not-run";
        /// Something that passed on the baseline or at the checkpoint fails, or is gone or skipped.
        REGRESSION = "regression";
        /// A test fails that is new, or that the baseline never reached.
        NEW_FAILURE = "new-failure";
        /// A test fails as it did on the baseline, under `check` or in a gate other than the target. It blocks only under `--strict`.
        RESIDUAL_FAILURE = "residual-failure";
        /// A test that was red on the baseline now fails at another line and with another message.
        CHANGED_FAILURE = "changed-failure";
        /// Under `check`, the change edits dependencies that no gate or `setup` installs.
        NOT_INSTALLED = "not-installed";
        /// A gate stopped early or gave no results, so it cannot be relied on.
        INCOMPLETE_RUN = "incomplete-run";
        /// `setup` rewrites a file of the project.
        OUT_OF_DATE = "out-of-date";
        /// The target passed and then failed on the same code.
        FLAKY_FIX = "flaky-fix";
        /// The same diff failed its gates in an earlier attempt, so more repeats are asked of it.
        FAILED_BEFORE = "failed-before";
        /// A check of the proof could not be made. The message says which, and what would go unseen.
        CHECK_SKIPPED = "check-skipped";
        /// Changed code is in a language whose syntax is not read for tampering.
        PATH_RULES_ONLY = "path-rules-only";
        /// Under `check`, tests or a checker's exceptions were edited in a way that keeps what each test asks for; or a C program among the tests, which no gate runs.
        TEST_ADAPTED = "test-adapted";
        /// How an edited test did on the new code as it was before the edit.
        OLD_TEST = "old-test";
        /// The change adds a catch-all or a stub, which was not seen to hide the failure that is mended.
        MAY_HIDE_ERRORS = "may-hide-errors";
        /// The change imports a file that git ignores.
        IGNORED_FILE = "ignored-file";
        /// No test runs these changed lines of Python or JavaScript.
        UNTESTED_LINES = "untested-lines";
        /// It is not known whether a test runs the changed lines of these Python or JavaScript files.
        UNWATCHED_LINES = "unwatched-lines";
        /// A new test passes without the fix too.
        VACUOUS_TEST = "vacuous-test";
        /// A new test cannot build or run without the fix, so it was not seen to fail.
        UNINVERTED_TEST = "uninverted-test";
        /// A test is skipped, and was never seen to run.
        SKIPPED_TEST = "skipped-test";
        /// No gate needs a hunk. It blocks only under `--strict`.
        UNNEEDED_HUNK = "unneeded-hunk";
        /// The tests that failed pass without a hunk, which is kept as a part of the fix. It blocks only under `--strict`.
        UNTESTED_HUNK = "untested-hunk";
        /// No hunk was tried for being needed.
        NOT_TRIMMED = "not-trimmed";
        /// A trigger fired, and a person allowed it.
        ALLOWED_TRIGGER = "allowed-trigger";
        /// A flag such as `--handoff` replaced policies that the project has, so they were not asked.
        POLICY_DROPPED = "policy-dropped";
        /// The reviewer rejected a proven fix.
        REVIEWER = "reviewer";
        /// A person rejected the diff or the plan. The message has their reason.
        REJECTED_BY_PERSON = "rejected-by-person";
        /// A file was judged as it is on disk, which is not as the branch has it.
        UNCOMMITTED = "uncommitted";
    }
    "Several fixes" {
        /// A rival or one of several candidates is not proven, so it is not compared.
        LEFT_OUT = "left-out";
        /// Nothing shows whether the fixes agree: one alone is proven, or nothing could be run on all of them.
        NOT_COMPARED = "not-compared";
        /// Proven fixes differ in a way that is too weak to stop for, as when one raises an error.
        FIXES_MAY_DIFFER = "fixes-may-differ";
        /// A person chose a fix, and no test holds it to its answer.
        NO_REGRESSION_TEST = "no-regression-test";
        /// `approve` names no proven candidate where fixes disagree, or names one where they do not.
        BAD_CHOICE = "bad-choice";
    }
    "Why a run waits or ends" {
        /// The plan waits for a person's approval.
        PLAN = "plan";
        /// The plan made of a specification waits for a person's approval.
        IMPLEMENTATION_PLAN = "implementation-plan";
        /// The budget is spent.
        BUDGET = "budget";
        /// The hard ceiling is reached, or a stored run's is higher than this host allows.
        CEILING = "ceiling";
        /// Attempts make no progress.
        STALLED = "stalled";
        /// A `fix` ended without a proof, and `apply --checkpoint` can write what it had mended.
        PARTIAL_PROGRESS = "partial-progress";
        /// Such progress would have needed a person, so `apply --checkpoint` does not write it.
        PROGRESS_WITHHELD = "progress-withheld";
        /// The run was cancelled, and can be resumed.
        CANCELLED = "cancelled";
        /// The project's files changed under the run, or are no longer those that the fix applies to.
        PROJECT_MOVED = "project-moved";
        /// The fix was applied to a tree that differs from the one on which it was proven.
        TREE_MOVED = "tree-moved";
        /// The project moved while the run waited, so the fix was proven again on the new base.
        NEW_BASE = "new-base";
        /// The chosen rival cannot cleanly take the place of the caller's fix, so `apply` wrote nothing.
        NOT_REPLACED = "not-replaced";
        /// A file that someone edited during the run was kept aside. The message says where.
        RESCUED_FILE = "rescued-file";
        /// A run in place has not given the user's files back. The message says how to restore them.
        NOT_RESTORED = "not-restored";
        /// `HEAD` moved during a run in place, so a commit may hold files that are not the user's.
        HEAD_MOVED = "head-moved";
    }
    "Stored runs" {
        /// The run is still at work.
        RUNNING = "running";
        /// The run was killed, and can be resumed.
        INTERRUPTED = "interrupted";
        /// A `verify` stopped before its change was stored, so there is nothing to resume.
        UNJUDGED = "unjudged";
        /// The record does not bear out what the run claims.
        AUDIT = "audit";
        /// The run's events or blobs are not whole.
        DAMAGED_RUN = "damaged-run";
        /// The run holds events that only a later release knows. It can be read, but not driven.
        LATER_RELEASE = "later-release";
        /// The copy of the baseline that `start` made is gone.
        BASELINE_GONE = "baseline-gone";
        /// A policy is not the one that the run began with.
        POLICY_CHANGED = "policy-changed";
        /// There is no such run.
        NO_RUN = "no-run";
        /// Another process is driving the run.
        RUN_BUSY = "run-busy";
        /// A started run is still open, and cannot be replaced.
        RUN_OPEN = "run-open";
        /// The run waits for nothing that a person can approve.
        NOTHING_TO_APPROVE = "nothing-to-approve";
        /// A decision lacks its reason, or names a trigger that does not wait.
        BAD_DECISION = "bad-decision";
        /// A decision names the digest of another diff than the one that waits.
        OTHER_DIFF = "other-diff";
        /// The run has no proven fix to apply.
        NOT_VERIFIED = "not-verified";
        /// The run has no attempt to go back from, and no partial progress.
        NO_WAY_BACK = "no-way-back";
        /// The run takes no change from its caller.
        WRONG_MODE = "wrong-mode";
    }
    "Signed verdicts" {
        /// A key cannot be read, or a command of the run could read it.
        BAD_KEY = "bad-key";
        /// Git has no tree that names what the run would prove, so there is nothing to sign.
        NOT_SIGNABLE = "not-signable";
        /// The baseline has uncommitted work, so a merge gate takes the verdict only once a commit holds that baseline.
        UNCOMMITTED_BASE = "uncommitted-base";
        /// An approval or a choice in the record was not given with this key, so it does not count.
        UNSEALED_APPROVAL = "unsealed-approval";
        /// A fix that was proven failed its proof when that was run again for a signature.
        NOT_PROVEN_AGAIN = "not-proven-again";
        /// The file is no attestation of mendgate's, or that key did not sign it.
        BAD_ATTESTATION = "bad-attestation";
        /// The commit does not have the tree that was proven.
        OTHER_TREE = "other-tree";
        /// The proof's gates ran in another folder of the repository than the merge gate does.
        OTHER_FOLDER = "other-folder";
        /// The commit brings changes that came before the proof's baseline, and so were never judged.
        OTHER_BASE = "other-base";
        /// The signed verdict rests on less than the operator's rules require.
        LESS_THAN_REQUIRED = "less-than-required";
    }
    "Bad input" {
        /// The command line cannot be understood.
        BAD_FLAGS = "bad-flags";
        /// `loop.yaml`, a setting or a policy that it names is not valid.
        BAD_CONTRACT = "bad-contract";
        /// A rules file, or a policy that it names, cannot be read or is not valid.
        BAD_RULES = "bad-rules";
        /// A policy's `oci://` reference is malformed, or the policy cannot be fetched from its registry.
        REGISTRY = "registry";
        /// A stored run was begun with less proof than this host's rules require.
        LEAST_PROOF = "least-proof";
        /// A file that a flag names cannot be read.
        BAD_FILE = "bad-file";
        /// The log of `fix --log` shows no failure that can be run again in this folder.
        NO_TARGET_IN_LOG = "no-target-in-log";
        /// `approve` was asked for a target that a log chose, and no person at a terminal confirmed it.
        NOT_CONFIRMED = "not-confirmed";
        /// The working folder cannot be used.
        BAD_FOLDER = "bad-folder";
        /// The project, or a revision of it, cannot be used.
        BAD_PROJECT = "bad-project";
        /// The change does not apply to the baseline.
        BAD_PATCH = "bad-patch";
        /// A WASI gate cannot be loaded or started.
        BAD_GATE = "bad-gate";
        /// A grant is malformed, or names nothing.
        BAD_GRANT = "bad-grant";
        /// The run asks for more than the grant ceiling allows.
        GRANT_CEILING = "grant-ceiling";
        /// An agent's preset is unknown or malformed.
        BAD_PRESET = "bad-preset";
        /// A model's name is not valid.
        BAD_MODEL = "bad-model";
        /// A model's endpoint is not valid.
        BAD_ENDPOINT = "bad-endpoint";
        /// `init` found its file there already.
        EXISTS = "exists";
        /// The request needs a project on disk, and has none.
        NO_PROJECT = "no-project";
        /// The mode needs a repairer, and there is none.
        NO_REPAIRER = "no-repairer";
        /// The run began with an embedder's repairer or reviewer, which the request that goes on with it lacks.
        MISSING_PART = "missing-part";
        /// This build has no model client.
        NO_MODEL_CLIENT = "no-model-client";
    }
    "Faults of the host" {
        /// The repairer's answer cannot be used.
        REPAIRER = "repairer";
        /// The repairer or reviewer could not start or log in. It costs no attempt.
        REPAIRER_SETUP = "repairer-setup";
        /// The model's provider refused because of a quota or rate limit.
        USAGE_LIMIT = "usage-limit";
        /// A `policy` command failed.
        POLICY = "policy";
        /// The WebAssembly runtime could not start.
        RUNTIME = "runtime";
        /// The sandbox could not be set up.
        SANDBOX = "sandbox";
        /// The project's commands do not work in a copy of it.
        CANNOT_COPY = "cannot-copy";
        /// A copy of the project had links in the place of ignored files that are huge, or are granted for writing.
        LINKED_IN_COPY = "linked-in-copy";
        /// Several jobs were asked for, but gates ran one at a time, since they would have shared something.
        ONE_AT_A_TIME = "one-at-a-time";
        /// Commands ran in the project itself, and not in a copy or an overlay.
        IN_PLACE = "in-place";
        /// The operator's rules do not let commands run in the project itself.
        NOT_IN_PLACE = "not-in-place";
        /// The scratch folder cannot be written.
        SCRATCH = "scratch";
        /// The project's files could not be read or written.
        PROJECT = "project";
        /// The run's folder could not be read or written.
        STORE = "store";
        /// A report could not be written.
        REPORT = "report";
        /// `init` could not write its file.
        INIT = "init";
        /// The MCP connection failed.
        MCP = "mcp";
        /// A thread could not be started.
        THREAD = "thread";
        /// A part of the run panicked.
        PANIC = "panic";
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use super::GROUPS;

    const INTRODUCTION: &str = "# Findings

Each finding of a [result](commands.md) has a `code`. A code keeps its meaning in every later release, and new ones may be
added. `blocking` says whether the finding stands in the way of `verified`. A [trigger](triggers.md) that waits for a person
is a finding too, with the trigger's name as its code.

In Rust the codes are the constants of `mendgate::engine::codes`. This page is made from them, in `engine/src/codes.rs`.
";

    fn repository() -> &'static Path {
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
    }

    #[test]
    fn the_page_is_current() {
        let mut page = INTRODUCTION.to_owned();
        for (title, codes) in GROUPS {
            page.push_str(&format!("\n## {title}\n\n| Code | Meaning |\n|---|---|\n"));
            page.extend(codes.iter().map(|(code, meaning)| format!("| `{code}` |{meaning} |\n")));
        }
        let path = repository().join("docs/findings.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &page).unwrap();
        }
        let is_current = std::fs::read_to_string(path).is_ok_and(|written| written == page);
        assert!(is_current, "run: UPDATE_DOCS=1 tests/run quick the_page_is_current");
    }

    fn sources(folder: &Path) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
    }

    /// The constructors take any text, since an embedder has codes of its own.
    #[test]
    fn no_code_is_spelt_outside_this_list() {
        let files =
            ["engine/src", "host/src"].into_iter().flat_map(|folder| sources(&repository().join(folder)));
        for path in
            files.filter(|path| !path.ends_with("codes.rs") && !path.iter().any(|part| part == "simulation"))
        {
            let text: String = std::fs::read_to_string(&path).unwrap().split_whitespace().collect();
            for start in ["Finding::note(\"", "Finding::blocker(\"", "Fault::new(\"", "Fault::invalid(\""] {
                assert!(!text.contains(start), "{}: `{start}` needs a constant of `codes`", path.display());
            }
        }
    }
}
