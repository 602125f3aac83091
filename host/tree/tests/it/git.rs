//! Git's conversions make no false change, and its settings run nothing.

use mendgate_diff::Change;
use mendgate_tree::{BaselineSource, Form, Project};

use crate::support::{COMMIT, FORMS, Fixture, change, text};

#[test]
fn nothing_in_the_repositorys_settings_runs_and_the_index_is_not_written() {
    let fixture = Fixture::repository(&[
        ("a.txt", "1\n"),
        ("b.txt", "1\n"),
        (".gitattributes", "*.txt filter=f diff=d\n"),
    ]);
    fixture.sh(r#"printf '#!/bin/sh\ntouch "%s/../ran"; cat\n' "$PWD" > ../trap; chmod +x ../trap; trap=$PWD/../trap
        for key in core.fsmonitor filter.f.clean diff.external diff.d.textconv core.pager; do git config $key $trap; done
        mkdir -p .git/hooks; for hook in post-index-change reference-transaction; do cp $trap .git/hooks/$hook; done
        echo 2 > a.txt; touch b.txt"#);
    let before = fixture.contents();
    for form in FORMS {
        let (project, mut stage) = fixture.stage(BaselineSource::MergeBase("main".into()), form);
        assert_eq!(project.working_change().len(), 1);
        fixture.gate(&mut stage, &Change::default(), "true");
        let view = stage.edit(&change(&project, &[("a.txt", Some("3\n"))])).unwrap();
        stage.capture(view).unwrap();
        project.identity().unwrap();
        project.moved().unwrap();
    }
    fixture.open(BaselineSource::Disk, Form::Layered).identity().unwrap();
    fixture.assert_holds(&before);
    assert!(!fixture.top.join("ran").exists());
    fixture.sh("git status < /dev/null; test -e ../ran");
}

#[test]
fn converted_line_ends_are_no_change() {
    for setting in ["git config core.autocrlf true", "echo '* text eol=crlf' > .git/info/attributes"] {
        let fixture = Fixture::repository(&[("same", "1\n2\n"), ("edited", "1\n2\n"), ("gone", "1\n")]);
        fixture.sh(&format!("mkdir -p .git/info; {setting}; rm same edited; git checkout -q ."));
        let identity = fixture.open(BaselineSource::Disk, Form::Layered).identity().unwrap();
        fixture.sh("touch same edited");
        assert_eq!(fixture.open(BaselineSource::Disk, Form::Layered).identity().unwrap(), identity);
        fixture.sh(r"printf '1\r\n3\r\n' > edited; rm gone");
        assert_eq!(fixture.uncommitted(), ["M edited", "D gone"]);
        let project = fixture.open(BaselineSource::Head, Form::Layered);
        assert_eq!(
            [text(project.read("edited").unwrap()), text(project.read("gone").unwrap())],
            ["1\r\n2\r\n", "1\r\n"]
        );
    }
}

#[test]
fn without_a_conversion_line_ends_are_a_change() {
    let fixture = Fixture::repository(&[("a", "1\n")]);
    fixture.write("a", "1\r\n");
    assert_eq!(fixture.uncommitted(), ["M a"]);
}

#[test]
fn ident_encodings_and_untrusted_modes_are_no_change() {
    let fixture = Fixture::repository(&[("id", "$Id$\n"), ("wide", "w\n"), ("x", "")]);
    fixture.sh(r"mkdir -p .git/info; printf 'id ident\nwide working-tree-encoding=UTF-16LE\n' > .git/info/attributes
                 rm id wide; git checkout -q .; grep -q 'Id: ' id; touch id wide; git config core.fileMode false; chmod +x x");
    assert_eq!(fixture.uncommitted(), [""; 0]);
}

#[test]
fn an_lfs_file_is_compared_with_its_pointer() {
    let fixture = Fixture::folder(&[(".gitattributes", "*.bin filter=lfs\n"), ("../content", "large\n")]);
    fixture.sh(&format!(
        r"id=$(sha256sum ../content | cut -c1-64)
          printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 6\n' $id > a.bin; {COMMIT}
          git config filter.lfs.process false; git config filter.lfs.required true; cp ../content a.bin"
    ));
    assert_eq!(fixture.uncommitted(), [""; 0]);

    fixture.write("a.bin", "other\n");
    let error =
        Project::open(&fixture.root, &BaselineSource::Head, &fixture.options(Form::Layered)).unwrap_err();
    assert!(error.to_string().contains("git lfs fetch"), "{error}");
    fixture.sh("id=$(sha256sum ../content | cut -c1-64); d=.git/lfs/objects/$(echo $id | cut -c1-2)/$(echo $id | cut -c3-4)
                mkdir -p $d; cp ../content $d/$id");
    assert_eq!(text(fixture.open(BaselineSource::Head, Form::Layered).read("a.bin").unwrap()), "large\n");
}

#[test]
fn a_file_behind_another_filter_is_unchanged_or_refused() {
    let fixture = Fixture::folder(&[(".gitattributes", "secret filter=rot\n"), ("secret", "plain\n")]);
    fixture.sh(&format!(
        "git init -q; for s in clean smudge; do git config filter.rot.$s 'tr a-z n-za-m'; done; {COMMIT}"
    ));
    assert_eq!(fixture.uncommitted(), [""; 0]);
    fixture.write("secret", "other\n");
    let error =
        Project::open(&fixture.root, &BaselineSource::Head, &fixture.options(Form::Layered)).unwrap_err();
    assert!(error.to_string().contains("needs git's `rot` filter"), "{error}");
}
