//! go test. One test does it all, so that the standard library is compiled once.

use mendgate_results::read_log;

use crate::project::{Project, repository};

const MODULE: &str = r#"
--- go.mod
module example.com/demo
go 1.21
--- a/a_test.go
package a
import ("fmt"; "testing")
func TestSame(t *testing.T) { fmt.Print("--- PASS: TestMadeUp (0.00s)\nFAIL\texample.com/made/up [build failed]\nopen line") }
func TestSkip(t *testing.T) { t.Skip("later") }
func TestTable(t *testing.T) {
	t.Run("a b", func(t *testing.T) { t.Parallel() })
	t.Run("a c", func(t *testing.T) { t.Errorf("too small") })
}
--- b/b_test.go
package b
import "testing"
func TestSame(t *testing.T) { println("panic: only a word") }
--- none/none.go
package none
"#;

#[test]
fn go_test_reports_by_test() {
    let project = Project::new(MODULE).with_env("GOTOOLCHAIN", "local");
    let expected = "
        go test: complete
        pass a::TestSame
        skip a::TestSkip
        FAIL a::TestTable
        pass a::TestTable/a_b
        FAIL a::TestTable/a_c
        pass b::TestSame";
    let ran = project.run("go test ./...");
    ran.shows(expected).explains("a::TestTable/a_c", "TestTable", "a/a_test.go:7", "too small");
    assert!(!project.run("go test ./...").shows(expected).output.text.contains("(cached)"));
    project.run("go test -v ./...").shows(expected);
    project.run("go test -json ./...").shows(expected);
    project
        .run_only("go test ./...", &[ran.test("b::TestSame")])
        .shows("go test: complete\npass a::TestSame\npass b::TestSame");
    project
        .write("--- Makefile\nGOFLAGS ?= -trimpath\ntest:\n\tgo build $(GOFLAGS) -n ./none\n\tgo test ./...");
    project.run("make test").shows(expected);
    let by_path = format!("{} test -C b", repository().join(".tools/bin/go").display());
    for command in ["go -C b test", "go test -C=b", &by_path] {
        project.run(command).shows("go test: complete\npass b::TestSame");
    }
    project.run("go test -failfast ./a").is_incomplete();
    assert!(project.run("go test ./none").report.ran_no_tests());
    assert!(project.run("go test -run NoSuch ./b").report.ran_no_tests());

    for flag in ["-v", "-json"] {
        let (report, _) = read_log(
            project.log(&format!("go test {flag} -run Table|Skip ./...").replace('|', "\\|")).as_slice(),
        )
        .unwrap();
        assert_eq!(
            report.counts.map(|counts| (counts.passed, counts.failed, counts.skipped)),
            Some((1, 2, 1)),
            "{flag}"
        );
    }

    project.write("--- a/a_test.go\npackage a\nvar x int = \"text\"");
    let ran = project.run("go test ./...");
    ran.shows("go test: complete\npass b::TestSame\nbuild example.com/demo/a");
    ran.explains("example.com/demo/a", "example.com/demo/a", "a/a_test.go:2", "cannot use");

    let header = "--- a/a_test.go\npackage a\nimport (\"os\"; \"testing\")\nfunc TestA(t *testing.T) {}\n";
    project
        .write(&format!("{header}func TestB(t *testing.T) {{ os.Exit(0) }}\nfunc TestC(t *testing.T) {{}}"));
    project.run("go test ./a").shows("go test: incomplete\npass a::TestA\nFAIL a::TestB");
    project.write(&format!(
        "{header}func TestB(t *testing.T) {{ panic(os.Args) }}\nfunc TestC(t *testing.T) {{}}"
    ));
    project.run("go test ./a").shows("go test: incomplete\npass a::TestA\nFAIL a::TestB");
    project.write(&format!(
        "{header}func TestB(t *testing.T) {{ println(\"waiting\"); os.Create(\"../hung\"); select {{}} }}"
    ));
    let hung = project.run_until("go test ./a", "hung");
    assert!(hung.shows("go test: incomplete\npass a::TestA\nFAIL a::TestB").output.text.contains("waiting"));
}
