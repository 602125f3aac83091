//! `--sign-key` and `audit attestation`.

use std::path::Path;
use std::process::ExitCode;

use mendgate_engine::Fault;
use serde_json::json;

use super::Context;
use super::args::AuditAttestation;
use super::drive::pull_requests_base;
use super::terminal::{self, DIM, GREEN, RED, row};
use crate::keys::{MAX_KEY_BYTES, in_file};
use crate::{MergeGate, PublicKey, SigningKey};

const ATTESTATION_BYTES: usize = 16 << 20;

pub(super) fn signing_key(path: &Path, context: &Context) -> Result<SigningKey, Fault> {
    let key = SigningKey::from_pem(&context.read(path, "key", MAX_KEY_BYTES)?)
        .map_err(|fault| in_file(path, fault))?;
    // A file that is redirected to standard input is still on the disk.
    Ok(key.kept_in(&context.dir.join(if path == "-" { Path::new("/dev/stdin") } else { path })))
}

pub(super) fn audit(asked: AuditAttestation, context: &Context) -> Result<ExitCode, Fault> {
    let host = context.host(Some(&asked.ceilings))?;
    let read_key = |path: &Path| {
        PublicKey::from_pem(&context.read(path, "key", MAX_KEY_BYTES)?).map_err(|fault| in_file(path, fault))
    };
    let gate = MergeGate {
        dir: context.dir.clone(),
        commit: asked.commit,
        keys: asked.key.iter().map(|path| read_key(path)).collect::<Result<_, _>>()?,
        base: asked.base,
        only_verified: asked.only_verified,
        merges_into: pull_requests_base(),
    };
    let audited =
        host.audit_attestation(&gate, &context.read(&asked.file, "attestation", ATTESTATION_BYTES)?)?;
    let ok = audited.problems.is_empty();
    if context.json {
        terminal::json(
            &json!({"schema": 1, "ok": ok, "findings": audited.problems, "statement": audited.statement}),
        );
    } else if let Some(verdict) =
        audited.statement.as_ref().map(|statement| &statement["predicate"]).filter(|_| ok)
    {
        let said = |key: &str| verdict[key].as_str().unwrap_or("unknown").to_owned();
        let mut text = row(
            GREEN.bold(),
            "ok",
            &format!("`{}` is {}, sandbox {}", gate.commit, said("status"), said("sandbox")),
        );
        let listed = |key: &str| verdict[key].as_array().into_iter().flatten();
        let gates = listed("gates")
            .filter_map(|gate| serde_json::from_value::<mendgate_engine::Gate>(gate.clone()).ok());
        text.extend(gates.map(|gate| row(DIM, "gate", &gate.run.to_string())));
        text.extend(
            listed("allowed_in_advance")
                .filter_map(|name| name.as_str())
                .map(|name| row(DIM, "allowed", &format!("{name}, in advance"))),
        );
        text.extend(audited.decisions.iter().map(|made| row(DIM, "decided", &made.to_string())));
        terminal::out(&(text + &row(DIM, "run", &format!("{}, signed {}", said("run_id"), said("time")))));
    } else {
        let line = |problem: &mendgate_engine::Finding| {
            row(RED.bold(), "refused", &format!("{problem} [{}]", problem.code))
        };
        terminal::out(&audited.problems.iter().map(line).collect::<String>());
    }
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
