//! The little that is known of files that are not parsed.

use crate::words::{among, extension, file_name, stem, words};

/// The extensions of code for which there is no grammar.
pub(crate) const CODE_EXTENSIONS: &str = "c h cc cpp cxx hpp java kt scala cs swift dart groovy rb php pl t ex exs erl hs lua r \
    jl zig sh bash bats ps1 feature clj ml coffee vue svelte";

/// The names by which such code could find its test runner, or reopen the runner's classes.
pub(crate) const RUNNERS: &str = "Minitest MiniTest RSpec PHPUnit PHPUNIT_COMPOSER_INSTALL";

pub(crate) fn is_named_as_test(path: &str) -> bool {
    let parts = words(stem(path));
    parts.first().is_some_and(|first| among(first, "test tests"))
        || parts.last().is_some_and(|last| among(last, "test tests spec unittest"))
        || among(extension(path), "bats feature t")
}

/// How a language starts a line comment, and how it brackets a block.
///
/// Languages with a grammar are here too, for their files that are too large to parse.
pub(crate) fn comment_style(path: &str) -> (&'static [&'static str], Option<(&'static str, &'static str)>) {
    let name = file_name(path);
    let extension = extension(path);
    let slashes = "c h cc cpp cxx hpp java kt kts scala cs swift dart groovy gradle proto scss less zig sol m mm \
                   jsonc json5 json js mjs cjs jsx ts mts cts tsx rs go prisma mod";
    let hashes = "sh bash zsh py pyi rb pl pm r yml yaml toml conf env properties mk cmake ex exs ps1 nix jl bats \
                  graphql dockerfile gitignore npmrc";
    match extension {
        "sql" | "psql" | "ddl" => (&["--"], Some(("/*", "*/"))),
        "lua" | "hs" | "elm" => (&["--"], None),
        "php" | "tf" | "tfvars" | "hcl" => (&["//", "#"], Some(("/*", "*/"))),
        "ini" | "cfg" => (&["#", ";"], None),
        "css" => (&[], Some(("/*", "*/"))),
        "xml" | "html" | "htm" | "svg" | "csproj" | "vue" => (&[], Some(("<!--", "-->"))),
        _ if among(extension, slashes) => (&["//"], Some(("/*", "*/"))),
        _ if among(extension, hashes) || extension.is_empty() || name.starts_with('.') => (&["#"], None),
        _ if name.starts_with("Dockerfile") || name.starts_with("requirements") => (&["#"], None),
        _ => (&[], None),
    }
}
