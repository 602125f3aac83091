//! Finding the component in a manifest of the CNCF's layout for WebAssembly.

use mendgate_runtime::MAX_WASM_BYTES;
use serde::Deserialize;

use super::reference::hex_of;

const WASM: &str = "application/wasm";

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    layers: Vec<Layer>,
    manifests: Option<serde::de::IgnoredAny>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layer {
    media_type: String,
    pub digest: String,
    pub size: usize,
}

/// The one layer that is WebAssembly, with its digest as bare digits. The config is not read: it only repeats what
/// the component says of itself.
pub(super) fn component(manifest: &[u8]) -> Result<Layer, String> {
    let publish = format!("hint: publish it with `oras push REFERENCE policy.wasm:{WASM}`");
    let Manifest { mut layers, manifests } = serde_json::from_slice(manifest)
        .map_err(|_| format!("what the digest names is not an OCI manifest\n{publish}"))?;
    if manifests.is_some() {
        return Err("the digest names an index of several manifests\n\
                    hint: use the digest of one of them, which `oras manifest fetch` lists"
            .to_owned());
    }
    layers.retain(|layer| layer.media_type == WASM);
    let [layer] = <[Layer; 1]>::try_from(layers).map_err(|all| {
        format!("it has {} layers of type {WASM}, and a policy has one\n{publish}", all.len())
    })?;
    if layer.size > MAX_WASM_BYTES {
        return Err(format!("it is larger than {} MiB, the most for a policy", MAX_WASM_BYTES >> 20));
    }
    let digest = hex_of(&layer.digest).ok_or(format!("its layer has no SHA-256 digest\n{publish}"))?;
    Ok(Layer { digest: digest.to_owned(), ..layer })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_manifest_with_one_component_of_a_bounded_size_is_taken() {
        let hex = "0".repeat(64);
        let layer = |kind: &str, size: u64| json!({"mediaType": kind, "digest": format!("sha256:{hex}"), "size": size});
        let read = |manifest: serde_json::Value| component(manifest.to_string().as_bytes());
        let found = read(json!({"layers": [layer("text/markdown", 1), layer(WASM, 8)]})).unwrap();
        assert_eq!((found.digest.as_str(), found.size), (hex.as_str(), 8));
        for (manifest, said) in [
            (json!({"layers": [layer("application/vnd.oci.image.layer.v1.tar", 8)]}), "0 layers"),
            (json!({"layers": [layer(WASM, 8), layer(WASM, 9)]}), "2 layers"),
            (json!({"layers": [layer(WASM, 1 << 30)]}), "larger than 64 MiB"),
            (json!({"layers": [{"mediaType": WASM, "digest": "sha256:../x", "size": 8}]}), "no SHA-256"),
            (json!({"manifests": []}), "an index"),
            (json!("text"), "not an OCI manifest"),
        ] {
            let why = read(manifest).unwrap_err();
            assert!(why.contains(said), "{why}");
        }
    }
}
