//! What `mendgate policy new` writes: for each language its bindings, and a working policy of each role.

/// The interface, `mendgate:policy@1.1.0`.
pub const WIT: &str = include_str!("../wit/1.1.0/policy.wit");

/// A file's path within a policy's folder, and its text.
pub type File = (&'static str, &'static str);

/// One text for each role.
#[derive(Clone, Copy, Debug)]
pub struct ByRole {
    /// For a classifier.
    pub classifier: &'static str,
    /// For a budget.
    pub budget: &'static str,
    /// For a handoff.
    pub handoff: &'static str,
    /// For a reader.
    pub reader: &'static str,
}

/// All that a policy in one language starts with.
#[derive(Clone, Copy, Debug)]
pub struct Kit {
    /// Where the author's code goes.
    pub source_path: &'static str,
    /// That code, to start from.
    pub source: ByRole,
    /// The author's other files. `NAME` stands for the policy's name.
    pub project: &'static [File],
    /// The SDK, which is ours to rewrite.
    pub bindings: &'static [File],
}

macro_rules! by_role {
    ($folder:literal, $extension:literal) => {
        ByRole {
            classifier: include_str!(concat!("../kit/", $folder, "/classifier.", $extension)),
            budget: include_str!(concat!("../kit/", $folder, "/budget.", $extension)),
            handoff: include_str!(concat!("../kit/", $folder, "/handoff.", $extension)),
            reader: include_str!(concat!("../kit/", $folder, "/reader.", $extension)),
        }
    };
}

const WIT_FILE: File = ("mendgate_policy/wit/policy.wit", WIT);

/// A test case that the starting policy passes in every language.
pub const CASE: ByRole = by_role!("cases", "json");

/// Rust. `kit/rust/sdk` links to the SDK's source, since a package cannot hold another package's folder.
pub const RUST: Kit = Kit {
    source_path: "src/lib.rs",
    source: by_role!("rust", "rs"),
    project: &[("Cargo.toml", include_str!("../kit/rust/manifest.toml")), (".gitignore", "target/\n")],
    bindings: &[
        WIT_FILE,
        ("mendgate_policy/Cargo.toml", include_str!("../kit/rust/sdk-manifest.toml")),
        ("mendgate_policy/src/context.rs", include_str!("../kit/rust/sdk/context.rs")),
        ("mendgate_policy/src/guest.rs", include_str!("../kit/rust/sdk/guest.rs")),
        ("mendgate_policy/src/host.rs", include_str!("../kit/rust/sdk/host.rs")),
        ("mendgate_policy/src/lib.rs", include_str!("../kit/rust/sdk/lib.rs")),
        ("mendgate_policy/src/testing.rs", include_str!("../kit/rust/sdk/testing.rs")),
        ("mendgate_policy/src/types.rs", include_str!("../kit/rust/sdk/types.rs")),
    ],
};

/// Python, built by componentize-py.
pub const PYTHON: Kit = Kit {
    source_path: "policy.py",
    source: by_role!("python", "py"),
    project: &[(".gitignore", "__pycache__/\n.venv/\n")],
    bindings: &[
        WIT_FILE,
        ("mendgate_policy/__init__.py", include_str!("../kit/python/mendgate_policy/__init__.py")),
        ("mendgate_policy/component.py", include_str!("../kit/python/mendgate_policy/component.py")),
        ("mendgate_policy/context.py", include_str!("../kit/python/mendgate_policy/context.py")),
        ("mendgate_policy/host.py", include_str!("../kit/python/mendgate_policy/host.py")),
        ("mendgate_policy/records.py", include_str!("../kit/python/mendgate_policy/records.py")),
    ],
};

/// JavaScript, built by jco.
pub const JAVASCRIPT: Kit = Kit {
    source_path: "policy.js",
    source: by_role!("js", "js"),
    project: &[("package.json", include_str!("../kit/js/package.json")), (".gitignore", "node_modules/\n")],
    bindings: &[
        WIT_FILE,
        ("mendgate_policy/answer.js", include_str!("../kit/js/mendgate_policy/answer.js")),
        ("mendgate_policy/bundle.js", include_str!("../kit/js/mendgate_policy/bundle.js")),
        ("mendgate_policy/component.js", include_str!("../kit/js/mendgate_policy/component.js")),
        ("mendgate_policy/host.js", include_str!("../kit/js/mendgate_policy/host.js")),
        ("mendgate_policy/index.d.ts", include_str!("../kit/js/mendgate_policy/index.d.ts")),
        ("mendgate_policy/index.js", include_str!("../kit/js/mendgate_policy/index.js")),
    ],
};
