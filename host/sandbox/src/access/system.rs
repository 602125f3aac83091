//! The allow-list of system folders and of settings in `/etc`.

use std::path::{Path, PathBuf};

use super::paths::{Paths, entries, within};
use super::secrets::{holds_credentials, is_harmless};

#[rustfmt::skip]
const FOLDERS: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store", "/sys/devices/system",
    "/var/lib/gems",
    // An empty file. Composer lets root run a project's scripts only where it is.
    "/.dockerenv",
];

/// Readable entries of `/etc`. File modes cannot decide this: to root, or to a service's own user, they
/// open the secrets there too.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "R", "alternatives", "bash.bashrc", "bashrc", "ca-certificates", "crypto-policies", "debian_version", "fonts",
    "gai.conf", "gnutls", "group", "groff", "host.conf", "hostname", "hosts", "inputrc", "issue", "localtime",
    "login.defs", "machine-id", "magic", "magic.mime", "mailcap", "mime.types", "mono", "netconfig", "networks",
    "nsswitch.conf", "papersize", "passwd", "perl", "postgresql-common", "profile", "profile.d", "protocols",
    "resolv.conf", "rpc", "services", "sgml", "shells", "terminfo", "texmf", "timezone", "vim", "xml", "zsh",
];
const SETTINGS_PREFIXES: &[&str] =
    &["ImageMagick", "chromium", "java", "ld-musl", "ld.so.", "locale", "php", "pypy", "python"];

/// Readable files in folders of `/etc` that also hold keys.
const NESTED_SETTINGS: &[(&str, &[&str])] = &[
    ("apache", &["mime.types"]),
    ("apache2", &["mime.types"]),
    ("httpd", &["mime.types", "conf/mime.types"]),
    ("pki", &["ca-trust", "java", "tls/certs", "tls/cert.pem", "tls/openssl.cnf"]),
    ("ssl", &["certs", "cert.pem", "ca-bundle.pem", "openssl.cnf"]),
];

/// Readable only while they hold no credential. [Maven's folder](super::java) is found from its program.
const SCREENED_SETTINGS: &[&str] = &["gemrc", "gitconfig", "mavenrc", "npmrc", "pip.conf"];
const SCREENED_ELSEWHERE: &[&str] = &["/usr/etc/npmrc", "/usr/local/etc/npmrc", "/usr/local/etc/gitconfig"];

/// Whether the canonical `path` is in a folder that every job sees.
pub(super) fn is_system(path: &Path) -> bool {
    within(path, FOLDERS)
}

/// Adds the system's folders to `paths`, and returns the readable parts of `/etc`.
pub(super) fn find(paths: &mut Paths) -> Vec<PathBuf> {
    let (root, etc) = (Path::new("/"), Path::new("/etc"));
    FOLDERS.iter().for_each(|folder| paths.show_in(root, folder));
    let unfit = SCREENED_ELSEWHERE.iter().map(Path::new).filter(|file| holds_credentials(file));
    paths.secrets.extend(unfit.filter_map(|file| file.canonicalize().ok()));

    let mut settings = Paths::default();
    for (name, kind) in entries(etc) {
        let Some(name) = name.to_str() else { continue };
        if let Some((_, files)) = NESTED_SETTINGS.iter().find(|(folder, _)| *folder == name) {
            files.iter().for_each(|file| settings.show_in(etc, Path::new(name).join(file)));
        } else if is_allowed(name) || SCREENED_SETTINGS.contains(&name) && is_harmless(&etc.join(name)) {
            if kind.is_symlink() { settings.show_in(etc, name) } else { settings.shown.push(etc.join(name)) }
        }
    }
    paths.links.append(&mut settings.links);
    // A link may lead out of /etc, as resolv.conf does under systemd.
    let (inside, outside): (Vec<_>, Vec<_>) =
        settings.shown.into_iter().partition(|path| path.starts_with(etc));
    paths.shown.extend(outside);
    inside
}

fn is_allowed(name: &str) -> bool {
    SETTINGS.contains(&name)
        || name.ends_with("-release")
        || SETTINGS_PREFIXES.iter().any(|p| name.starts_with(p))
}
