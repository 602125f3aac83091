//! The keys that sign verdicts and check them: Ed25519 and ECDSA P-256, in the PEM files that openssl writes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mendgate_engine::{Fault, codes};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_ASN1, ECDSA_P256_SHA256_ASN1_SIGNING, ED25519, EcdsaKeyPair, Ed25519KeyPair,
    UnparsedPublicKey, VerificationAlgorithm,
};
use ring::{hkdf, hmac};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{PrivatePkcs8KeyDer, SubjectPublicKeyInfoDer};

pub(crate) const MAX_KEY_BYTES: usize = 64 << 10;

/// What comes before the key itself in a public key's DER, by RFC 8410 and RFC 5480.
const ED25519_HEADER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const P256_HEADER: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";

/// A private key. No command of a run that it signs may read its file.
#[derive(Clone)]
pub struct SigningKey {
    pair: Arc<Pair>,
    /// Derived from the private key, for marking what its holder saw a person decide.
    for_seals: hmac::Key,
    file: Option<PathBuf>,
}

enum Pair {
    Ed25519(Ed25519KeyPair),
    P256(EcdsaKeyPair),
}

impl SigningKey {
    /// Reads an unencrypted PKCS#8 key, as `openssl genpkey -algorithm ed25519` writes it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Fault> {
        let path = path.as_ref();
        Self::from_pem(&read(path)?).map(|key| key.kept_in(path)).map_err(|fault| in_file(path, fault))
    }

    /// The same from the file's bytes. Keeping any copy of them from the run's commands is then up to the caller.
    pub fn from_pem(pem: &[u8]) -> Result<Self, Fault> {
        let unusable = || {
            Fault::invalid(
                codes::BAD_KEY,
                "it is not an unencrypted Ed25519 or P-256 key that starts with `BEGIN PRIVATE KEY`\nhint: make one \
                 with `openssl genpkey -algorithm ed25519 -out key.pem`, or convert yours with `openssl pkey`",
            )
        };
        let der = PrivatePkcs8KeyDer::from_pem_slice(mendgate_diff::decode_text(pem).as_bytes())
            .map_err(|_| unusable())?;
        let der = der.secret_pkcs8_der();
        let p256 = |_| EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_ASN1_SIGNING, der, &SystemRandom::new());
        let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(der).map(Pair::Ed25519);
        let pair = pair.or_else(|error| p256(error).map(Pair::P256)).map_err(|_| unusable())?;
        let secret = hkdf::Salt::new(hkdf::HKDF_SHA256, b"mendgate").extract(der);
        let for_seals = secret.expand(&[b"seals"], hmac::HMAC_SHA256).map_err(|_| unusable())?.into();
        Ok(Self { pair: Arc::new(pair), for_seals, file: None })
    }

    /// Notes the file that holds it. A pipe leaves none to hide.
    pub(crate) fn kept_in(self, path: &Path) -> Self {
        Self { file: path.canonicalize().ok().filter(|real| real.is_file()), ..self }
    }

    pub(crate) fn file(&self) -> Option<PathBuf> {
        self.file.clone()
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let signature = match &*self.pair {
            Pair::Ed25519(pair) => Ok(pair.sign(message)),
            Pair::P256(pair) => pair.sign(&SystemRandom::new(), message),
        };
        let no_randomness = |_| Fault::new(codes::BAD_KEY, "the system gave no random numbers to sign with");
        Ok(signature.map_err(no_randomness)?.as_ref().to_vec())
    }

    /// A mark on `message` that only a holder of this key can make, and that is no signature.
    pub(crate) fn seal(&self, message: &[u8]) -> String {
        hmac::sign(&self.for_seals, message).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl std::fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SigningKey").field("file", &self.file).finish_non_exhaustive()
    }
}

/// A public key.
#[derive(Clone, Debug)]
pub struct PublicKey(UnparsedPublicKey<Vec<u8>>);

impl PublicKey {
    /// Reads a key as `openssl pkey -pubout` writes it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Fault> {
        let path = path.as_ref();
        Self::from_pem(&read(path)?).map_err(|fault| in_file(path, fault))
    }

    /// The same from the file's bytes.
    pub fn from_pem(pem: &[u8]) -> Result<Self, Fault> {
        let kinds: [(_, &'static dyn VerificationAlgorithm); 2] =
            [(ED25519_HEADER, &ED25519), (P256_HEADER, &ECDSA_P256_SHA256_ASN1)];
        let der = SubjectPublicKeyInfoDer::from_pem_slice(mendgate_diff::decode_text(pem).as_bytes()).ok();
        let key = kinds.into_iter().find_map(|(header, algorithm)| {
            Some(UnparsedPublicKey::new(algorithm, der.as_ref()?.strip_prefix(header)?.to_vec()))
        });
        key.map(Self).ok_or_else(|| {
            Fault::invalid(
                codes::BAD_KEY,
                "it is not an Ed25519 or P-256 key that starts with `BEGIN PUBLIC KEY`\nhint: `openssl pkey -in \
                 key.pem -pubout` gives the public half of a private key",
            )
        })
    }

    pub(crate) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        self.0.verify(message, signature).is_ok()
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Fault> {
    mendgate_files::read_trusted(path, MAX_KEY_BYTES).map_err(|error| {
        in_file(path, Fault::invalid(codes::BAD_KEY, format!("{error}\nhint: check the path")))
    })
}

pub(crate) fn in_file(path: &Path, mut fault: Fault) -> Fault {
    fault.message.insert_str(0, &format!("cannot use the key {}: ", path.display()));
    fault
}
