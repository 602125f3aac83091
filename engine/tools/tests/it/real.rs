//! Plans beside what the real `sh` and `make` run.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{files, plan};

const PROJECT: &str = "\
@ Makefile
HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
NAMES = a
NAMES += b
ONE = c
ONE = d
ONE ?= e
include mk/*.mk
.DEFAULT_GOAL := last
first: $(addprefix run-,$(NAMES))
run-%:
\t@sh s/$*.sh
last:
\tcd s && \\
\t  sh $(ONE).sh
\tsh $(HERE)s/a.sh
loop:
\tfor name in $(NAMES); do sh s/$$name.sh; done
\t$(foreach name,c d,sh s/$(name).sh;)
down:
\t$(MAKE) -C sub ONE=$(ONE)
STATIC = x-a x-e
$(STATIC): x-%: s/%.sh ; sh $<
@ mk/more.mk
more: x-e | first
@ sub/makefile
ONE = a
all:
\tsh ../s/$(ONE).sh
@ sub/Makefile
all:
\tsh ../s/e.sh
@ bin/go.sh
cd \"$(dirname \"$0\")/..\"
run() { name=$1; shift; sh \"s/${name}.sh\"; }
run \"${1:-a}\"
(cd sub; make)
for script in s/[d]*.sh; do sh \"$script\"; done
";

#[test]
fn a_plan_names_exactly_the_scripts_that_run() {
    let mut project = files(PROJECT);
    let scripts = ["a", "b", "c", "d", "e"].map(|name| format!("s/{name}.sh"));
    project.extend(scripts.iter().map(|path| (path.clone(), format!("echo ran {path}\n"))));
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in &project {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    for line in [
        "make",
        "make ONE=b",
        "make first",
        "make more",
        "make loop",
        "make down",
        "make -C sub -f Makefile",
        "sh bin/go.sh",
        "cd bin && sh go.sh b",
    ] {
        let output = Command::new("sh").args(["-c", line]).current_dir(folder.path()).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        let printed = String::from_utf8(output.stdout).unwrap();
        let ran: BTreeSet<&str> = printed.lines().filter_map(|line| line.strip_prefix("ran ")).collect();
        let plan = plan(line, "", &project);
        let named = scripts.iter().map(String::as_str).filter(|path| plan.use_of(path).is_some());
        assert_eq!(named.collect::<BTreeSet<_>>(), ran, "{line}");
        assert!(!plan.is_partial(), "{line}");
    }
}
