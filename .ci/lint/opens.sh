#!/bin/sh
# Checks that the host and the reader of results open files only through mendgate-files, which is where links,
# pipes and sizes are dealt with. An exception needs a comment `// Trusted path: REASON` on the line before it.
# On `use std::fs`, that comment covers the whole file. A file's unit tests are not checked.
set -eu
cd "$(dirname "$0")/../.."

find host/src host/results/src -name '*.rs' -exec awk '
    FNR == 1 { skips = 0; trusted = 0 }
    previous ~ /^#\[cfg\(.*test.*\)\]$/ && /^mod .*[{]$/ { skips = 1 }
    { previous = $0 }
    /^ *\/\/ Trusted path: ./ { trusted = 1 }
    skips || /^ *\/\// { next }
    trusted { skips = /^use std::fs/; trusted = 0; next }
    {
        code = $0
        # These name a type, and open nothing.
        gsub(/std::fs::(File|Metadata|TryLockError)|os::unix::fs::(MetadataExt|PermissionsExt)/, "File", code)
        if (code ~ /(^|[^A-Za-z_])(fs::|File::(open|create|options))|::fs[; ]|std::[{](.*[ ,])?fs[,}]|OpenOptions|\.read_dir\(|cap_std|walkdir|NamedTempFile/) {
            printf "error: %s:%d: open files with mendgate_files::Boundary or Folder\n", FILENAME, FNR
            failed = 1
        }
    }
    END { exit failed }
' {} + >&2
