#!/bin/sh
# Checks that the modules of host/src form layers. lib.rs declares them in groups, lowest first, and a module may
# name only those of earlier groups. `cli` is the top, and may also use the crate's public names.
set -eu
cd "$(dirname "$0")/../../host/src"

find . -name '*.rs' ! -name lib.rs ! -path './cli/*' -exec awk '
    FILENAME == "lib.rs" {
        if ($0 == "") group++
        if (sub(/^(pub )?mod /, "") && sub(/;$/, "")) layer[$0] = group
        next
    }
    /^ *\/\// { next }
    {
        split(FILENAME, parts, "[/.]")
        module = parts[3]
        rest = $0
        while (match(rest, /(^|[^_a-z])crate::([{][^}]*[}]?|[A-Za-z_]+)/)) {
            named = substr(rest, RSTART, RLENGTH)
            rest = substr(rest, RSTART + RLENGTH)
            sub(/.*crate::[{]?/, "", named)
            count = split(named, names, "[,} ]+")
            for (i = 1; i <= count; i++) {
                used = names[i]
                sub(/::.*/, "", used)
                if (used == "" || used == module || (used in layer && layer[used] < layer[module])) continue
                printf "error: host/src/%s:%d: crate::%s is not a module of a layer below %s\n", substr(FILENAME, 3), FNR, used, module
                failed = 1
            }
        }
    }
    END { exit failed }
' lib.rs {} + >&2
