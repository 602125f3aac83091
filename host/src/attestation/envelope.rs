//! DSSE, the Dead Simple Signing Envelope, version 1.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use mendgate_engine::{Fault, codes};
use serde::{Deserialize, Serialize};

use super::statement::Statement;
use crate::keys::{PublicKey, SigningKey};

const IN_TOTO: &str = "application/vnd.in-toto+json";
/// Bounds the work that a file from a pull request can ask for.
const MAX_SIGNATURES: usize = 16;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    /// Left empty, since cosign refuses any id but its own.
    #[serde(default)]
    keyid: String,
    sig: String,
}

/// What is signed: the payload and its type, each after its length.
fn with_lengths(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {IN_TOTO} {} ", IN_TOTO.len(), payload.len()).as_bytes(), payload].concat()
}

pub(super) fn seal(key: &SigningKey, statement: &Statement) -> Result<String, Fault> {
    let unwritable = |error| Fault::new(codes::STORE, error);
    let payload = serde_json::to_vec(statement).map_err(unwritable)?;
    let signature =
        Signature { keyid: String::new(), sig: STANDARD.encode(key.sign(&with_lengths(&payload))?) };
    let envelope = Envelope {
        payload_type: IN_TOTO.to_owned(),
        payload: STANDARD.encode(payload),
        signatures: vec![signature],
    };
    Ok(serde_json::to_string(&envelope).map_err(unwritable)? + "\n")
}

/// The payload, if one of `keys` signed it. Otherwise why not.
pub(super) fn open(bytes: &[u8], keys: &[PublicKey]) -> Result<Vec<u8>, String> {
    let envelope: Envelope = serde_json::from_str(&mendgate_diff::decode_text(bytes))
        .map_err(|error| format!("it is not a DSSE envelope ({error}); give the run's attestation.json"))?;
    // The specification lets a signer use either alphabet.
    let decode = |text: &str| STANDARD.decode(text).or_else(|_| URL_SAFE.decode(text)).ok();
    let payload = decode(&envelope.payload).filter(|_| envelope.payload_type == IN_TOTO);
    let payload = payload.ok_or("it does not hold an in-toto statement; give the run's attestation.json")?;
    let message = with_lengths(&payload);
    let mut signatures = envelope.signatures.iter().take(MAX_SIGNATURES).filter_map(|one| decode(&one.sig));
    match signatures.any(|signature| keys.iter().any(|key| key.signed(&message, &signature))) {
        true => Ok(payload),
        false => Err("it was signed with another key, or changed since".to_owned()),
    }
}
