//! The released public API of `mendgate`, `mendgate-engine` and `mendgate-policy`. Compiling is the test.
//!
//! Each release has a folder of generated code that names every item, field, variant, signature and trait
//! implementation, matches each closed struct and enum in full, and implements each trait. An addition
//! compiles. An error here means that a user's code could stop compiling: mend the crate, not the folder.
//!
//! At a release, write its folder and add a module for it below:
//!
//! ```sh
//! RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Z unstable-options --output-format json' \
//!     cargo doc --workspace --no-deps --target-dir target/api
//! python3 tests/api/generate.py target/api/doc tests/api/VERSION
//! ```
#![allow(dead_code, unused_imports, non_snake_case, reason = "the code is compiled and never run")]
#![allow(clippy::all, reason = "the code is generated")]

/// Compiles only if the argument is exactly `&T`. A parameter of type `&T` would also accept, by coercion,
/// a field that has become a `Box<T>` or an `Arc<T>`.
fn is<T>(_: impl RefTo<T>) {}

trait RefTo<T> {}

impl<T> RefTo<T> for &T {}

/// Compiles only if the type has these bounds.
macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {{
        fn check<Checked: $($bounds)+>() {}
        check::<$type>();
    }};
}

mod release_0_1_0 {
    use super::is;

    include!("0.1.0/mendgate.rs");
    include!("0.1.0/mendgate_engine.rs");
    include!("0.1.0/mendgate_policy.rs");
}

mod release_0_1_1 {
    use super::is;

    include!("0.1.1/mendgate.rs");
    include!("0.1.1/mendgate_engine.rs");
    include!("0.1.1/mendgate_policy.rs");
}
