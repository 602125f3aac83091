//! `oci://REGISTRY/NAME@sha256:DIGEST`.

use mendgate_engine::{Fault, HostGrant, PolicySpec, codes};

const FORM: &str = "write it as `oci://REGISTRY/NAME@sha256:DIGEST`";
const LONGEST_NAME: usize = 255;
const HTTPS_PORT: u16 = 443;

/// One policy in a registry. Every part is checked, so each can go into a URL as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub registry: HostGrant,
    pub name: String,
    /// The manifest's SHA-256, in lower case.
    pub digest: String,
}

impl Reference {
    /// A tag before the digest is allowed, as a note for people and for the tools that propose upgrades.
    pub fn parse(written: &str) -> Result<Self, Fault> {
        let rest =
            written.get(PolicySpec::REGISTRY.len()..).filter(|_| PolicySpec::new(written).is_in_registry());
        let rest = rest.unwrap_or_default().trim_end();
        let (registry, path) = rest.split_once('/').unwrap_or((rest, ""));
        // A password may hold a slash, so all before the digest is searched. It is not quoted.
        if rest.split_once('@').is_some_and(|(_, after)| after.contains(['@', '/'])) {
            let message = "an `oci://` reference holds a user's name or password\n\
                           hint: take that out, and log in with `oras login REGISTRY`";
            return Err(Fault::invalid(codes::REGISTRY, message));
        }
        let refuse = |why: &str, hint: &str| {
            Fault::invalid(codes::REGISTRY, format!("the policy `{written}` {why}\nhint: {hint}"))
        };
        let (tagged, digest) = path.split_once('@').unwrap_or((path, ""));
        let (name, tag) = tagged.split_once(':').unwrap_or((tagged, "latest"));
        let host = HostGrant::parse(registry).filter(|_| !path.is_empty());
        let host = host.ok_or_else(|| refuse("does not name a registry and a repository", FORM))?;
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let is_name = name.split('/').all(is_word) && !name.contains(char::is_uppercase);
        if !is_name || name.len() > LONGEST_NAME || !is_word(tag) {
            let hint = "a repository's name has lower-case letters, digits, `.`, `_` and `-`, in parts between slashes";
            return Err(refuse("has a name or a tag that no registry allows", hint));
        }
        let resolve = format!("`oras resolve {host}/{name}:{tag}` prints the digest");
        if digest.is_empty() {
            let hint =
                format!("{resolve}; write it after the name, as `oci://{host}/{name}:{tag}@sha256:...`");
            return Err(refuse("has no digest, and a tag can be moved to other code", &hint));
        }
        let digest = hex_of(&digest.to_ascii_lowercase()).map(str::to_owned);
        let digest = digest.ok_or_else(|| refuse("does not end in `sha256:` and all 64 digits", &resolve))?;
        Ok(Self { registry: host, name: name.to_owned(), digest })
    }

    /// The registry as an entry of `grants.hosts`.
    pub fn grant(&self) -> String {
        let mut host = self.registry.clone();
        host.port.get_or_insert(HTTPS_PORT);
        host.to_string()
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}/{}@sha256:{}", PolicySpec::REGISTRY, self.registry, self.name, self.digest)
    }
}

/// The digits of `sha256:DIGITS`.
pub(super) fn hex_of(digest: &str) -> Option<&str> {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    digest.strip_prefix("sha256:").filter(|hex| hex.len() == 64 && hex.bytes().all(is_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(written: &str) -> Result<Reference, Fault> {
        Reference::parse(&written.replace("HEX", &"ab".repeat(32)).replace("BIG", &"AB".repeat(32)))
    }

    #[test]
    fn each_spelling_names_the_same_policy() {
        let plain = parse("oci://registry.example/acme/owners@sha256:HEX").unwrap();
        assert_eq!((plain.grant().as_str(), plain.name.as_str()), ("registry.example:443", "acme/owners"));
        for written in [
            "oci://registry.example/acme/owners:V1.2@sha256:HEX",
            "OCI://Registry.Example/acme/owners@SHA256:BIG\n",
        ] {
            assert_eq!(parse(written).unwrap(), plain, "{written}");
        }
        assert_eq!(parse("oci://[::1]:5000/a@sha256:HEX").unwrap().grant(), "[::1]:5000");
    }

    #[test]
    fn a_mistake_is_refused_with_its_cause() {
        for (written, said) in [
            ("oci://r.example/owners:v1", "`oras resolve r.example/owners:v1`"),
            ("oci://r.example:5000/owners", "`oras resolve r.example:5000/owners:latest`"),
            ("oci://r.example/owners@sha256:abcd", "all 64 digits"),
            ("oci://r.example/owners@HEX", "all 64 digits"),
            ("oci://r.example/owners@sha512:HEXHEX", "all 64 digits"),
            ("oci://owners@sha256:HEX", "a registry and a repository"),
            ("oci://", "a registry and a repository"),
            ("oci://https://r.example/owners@sha256:HEX", "a registry and a repository"),
            ("oci://r.example/../owners@sha256:HEX", "no registry allows"),
            ("oci://r.example/owners?a=b@sha256:HEX", "no registry allows"),
            ("oci://r.example/Owners@sha256:HEX", "lower-case"),
            ("oci://me:hunter2@r.example/owners@sha256:HEX", "oras login"),
            ("oci://me:a/hunter2@r.example/owners", "oras login"),
        ] {
            let message = parse(written).unwrap_err().message;
            assert!(message.contains(said) && !message.contains("hunter2"), "{written}: {message}");
        }
    }
}
