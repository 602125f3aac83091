use mendgate_diff::{Change, Entry};

use crate::support::{Tree, between, patched, random_pair, random_tree, read, sh, tree, write};

#[test]
fn reads_git_diff_with_renames_copies_and_any_prefix() {
    let dir = tempfile::tempdir().unwrap();
    let styles = [
        "-M",
        "-C --find-copies-harder",
        "--no-prefix",
        "-U0",
        "-U1 -M30",
        "--src-prefix=i/ --dst-prefix=w/",
    ];
    for seed in 0..60 {
        let (old, new) = random_pair(seed);
        write(dir.path(), &old);
        sh(dir.path(), "git init -q; git add -A; git commit -qm old --allow-empty");
        write(dir.path(), &new);
        let style = styles[seed as usize % styles.len()];
        let patch = sh(dir.path(), &format!("git add -A; git diff --cached --binary {style}"));
        let change = patched(&old, patch).map(|result| between(&new, &result));
        assert_eq!(change, Ok(Change::default()), "seed {seed}, {style}");
    }
}

#[test]
fn reads_a_series_of_mails_whose_messages_quote_a_diff() {
    let dir = tempfile::tempdir().unwrap();
    let commit = r"git add -A; printf 'Fix\n\n- a list\n+ more\n--- a/z\n+++ b/z\n@@ -1 +1 @@\n-x\n+y\n' | git commit -qF -";
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let first = random_tree(&mut rng, &Tree::new());
        write(dir.path(), &first);
        sh(dir.path(), &format!("git init -q; {commit}"));
        let mut last = first.clone();
        for _ in 0..3 {
            last = random_tree(&mut rng, &last);
            write(dir.path(), &last);
            sh(dir.path(), commit);
        }
        let style = ["", "--no-signature", "--signature=Regards"][seed as usize % 3];
        let patch = sh(dir.path(), &format!("git format-patch --stdout -3 {style}"));
        let change = patched(&first, patch).map(|result| between(&last, &result));
        assert_eq!(change, Ok(Change::default()), "seed {seed}");
    }
}

#[test]
fn reads_a_binary_delta_and_a_coloured_diff() {
    let dir = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..20_000).map(|_| rng.u8(..)).collect();
    let with = |bytes: &[u8], text| {
        Tree::from([("blob".into(), Entry::file(bytes)), ("t".into(), Entry::file(text))])
    };
    let (old, new) =
        (with(&bytes, "a\nb\n"), with(&[&bytes[..9000], b"new", &bytes[9000..]].concat(), "a\nc\n"));
    write(dir.path(), &old);
    sh(dir.path(), "git init -q; git add -A");
    write(dir.path(), &new);
    let patch = sh(dir.path(), "git diff --binary --color=always");
    assert!(String::from_utf8_lossy(&patch).contains("\ndelta "));
    assert_eq!(patched(&old, &patch), Ok(new.clone()));
    assert!(patched(&new, &patch).unwrap_err().to_string().contains("not the binary file"));
    assert!(patched(&old, sh(dir.path(), "git diff")).unwrap_err().to_string().contains("git diff --binary"));
}

#[test]
fn stray_lines_below_an_exact_hunk_are_passed_over_as_git_apply_does() {
    let dir = tempfile::tempdir().unwrap();
    let old = tree(&[("f", "1\n2\n3\n4\n5\n6\n"), ("open", "1")]);
    let strays = [
        "   \n",
        " ",
        "\n \n\t\n",
        "\r\n",
        "  thanks\n",
        "\n f | 2 +-\n 1 file changed\n",
        "\n- a list\n- of notes\n",
        "---\n",
        "Regards\n--\nA\n",
        "-- \n2.47.0\n\n",
    ];
    for edit in ["sed -i 1s/1/x/ f", "sed -i 6s/6/x/ f", "rm f", "echo x > new", "printf x > open"] {
        write(dir.path(), &old);
        let patch = sh(
            dir.path(),
            &format!("git init -q; git add -A; {edit}; git add -N --ignore-removal .; git diff"),
        );
        for stray in strays {
            let patch = [&patch, stray.as_bytes()].concat();
            write(dir.path(), &old);
            std::fs::write(dir.path().join(".git/patch"), &patch).unwrap();
            sh(dir.path(), "git apply .git/patch");
            assert_eq!(patched(&old, patch), Ok(read(dir.path())), "{edit}, then {stray:?}");
        }
    }
}

#[test]
fn reads_plain_diff() {
    let dir = tempfile::tempdir().unwrap();
    let old = tree(&[("src/a b.py", "1\n2\n3"), ("gone", "x\n"), ("é", "e\n")]);
    let new = tree(&[("src/a b.py", "1\n2\n4"), ("src/added", "y\n"), ("é", "f\n")]);
    write(&dir.path().join("old"), &old);
    write(&dir.path().join("new"), &new);
    for zone in ["UTC", "EST5", "JST-9"] {
        let patch = sh(dir.path(), &format!("TZ={zone} diff -ruN old new || true"));
        assert_eq!(patched(&old, patch), Ok(new.clone()), "{zone}");
    }
    let partial = sh(dir.path(), "LC_ALL=C diff -ru old new || true");
    assert!(patched(&old, partial).unwrap_err().to_string().contains("diff -ruN"));

    for names in ["gone.orig gone", "./gone.orig ./gone"] {
        let script = format!("cd old; echo x > gone.orig; echo z > gone; diff -u {names} || true");
        assert_eq!(patched(&old, sh(dir.path(), &script)).unwrap()["gone"], Entry::file("z\n"));
    }
    let patch = sh(dir.path(), "cd old; echo x > gone; echo z > gone.new; diff -u gone gone.new || true");
    assert_eq!(patched(&old, patch).unwrap()["gone"], Entry::file("z\n"));
}
