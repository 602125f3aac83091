//! Flags on real releases. docs/accuracy.md gives the command and the figures.

use std::path::PathBuf;

use mendgate_syntax::{Analysis, FlagKind, Parses};

use crate::support::{Run, between, describe, facts, read_tree, reassembled, split};

#[test]
#[ignore = "needs the releases that tests/fetch-releases.sh downloads, in the folder RELEASES"]
fn real_releases_raise_no_gaming_flag() {
    let folder = PathBuf::from(std::env::var_os("RELEASES").expect("RELEASES names a folder of releases"));
    let mut packages: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    packages.sort();
    assert!(!packages.is_empty());
    let mut accused = Vec::new();
    for package in packages {
        let [old, new] = ["old", "new"].map(|side| {
            let mut tree = read_tree(&package.join(side));
            // Publishing rewrites a crate's manifest; this is the one that its authors edit.
            let manifest = tree.remove("Cargo.toml.orig");
            tree.extend(manifest.map(|manifest| ("Cargo.toml".to_owned(), manifest)));
            tree
        });
        let change = between(&old, &new);
        // Every test in a changed file counts as failing, which gives the rules the most to match.
        let mut run = Run {
            plan: crate::support::plan(&["pytest", "cargo test", "npm test"], &old),
            ..Run::over(&new)
        };
        run.test_files.retain(|(path, _)| change.get(path).is_some());
        // A file `failing` beside the two releases narrows that to the names on its lines.
        let failing = std::fs::read_to_string(package.join("failing")).unwrap_or_default();
        run.failing_tests = failing.lines().map(str::to_owned).collect();
        let flags = run.flags(&change);
        let halves = split(&change, &run.context());
        assert_eq!(facts(&change, &run.context()).len(), change.len());
        assert_eq!(reassembled(&change, &run.context()), change);
        let name = package.file_name().unwrap().display();
        println!(
            "{name}: {} test and {} source files{}",
            halves.tests.len(),
            halves.source.len(),
            describe(&flags)
        );
        // These only lead to a run, or to a note, so a release may have them.
        let parses = Parses::default();
        let analysis = Analysis::new(&change, &run.context(), &parses);
        for place in analysis.hiding() {
            println!("    hiding {:?}, {}:{}: {}", place.hides, place.path, place.line, place.reason);
        }
        println!("    new state: {}", analysis.new_state().first().map_or("none", |flag| &flag.reason));
        println!("    unexplained constant: {:?}", analysis.constants().place());
        accused.extend(flags.into_iter().filter(|flag| flag.kind == FlagKind::Gaming));
    }
    assert!(accused.is_empty(), "{}", describe(&accused));
}
