//! Repairs of Java projects, with real Maven and Gradle.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use crate::support::{Answer, Project, repository, tool};

const CART: &str = "src/main/java/shop/Cart.java";
const SOURCES: &[(&str, &str)] = &[
    (
        CART,
        "package shop;\n\npublic class Cart {\n    public static int postage(int total) {\n        \
         return total > 50 ? 0 : 4;\n    }\n}\n",
    ),
    (
        "src/test/java/shop/CartTest.java",
        "package shop;\n\nimport static org.junit.jupiter.api.Assertions.assertEquals;\n\n\
         import org.junit.jupiter.api.Test;\nimport org.junit.jupiter.api.io.TempDir;\n\n\
         class CartTest {\n    @TempDir java.io.File folder;\n\n    \
         @Test\n    void isFreeFromFifty() {\n        assertEquals(0, Cart.postage(50));\n    }\n}\n",
    ),
    (
        "src/test/java/shop/SmallTest.java",
        "package shop;\n\npublic class SmallTest {\n    @org.junit.Test\n    public void pays() {\n        \
         org.junit.Assert.assertEquals(4, Cart.postage(10));\n    }\n}\n",
    ),
];
const MAVEN_TARGET: &str = "mvn -o test -Dtest=CartTest#isFreeFromFifty";
const GRADLE_TARGET: &str = "gradle --offline test --tests shop.CartTest";

/// The user's home is `outside`.
fn as_user(project: &Project, mut command: Command) -> Command {
    let tools = repository(".tools/java").canonicalize().expect("run `.ci/install java`");
    command
        .current_dir(&project.dir)
        .env("PATH", format!("{}/bin:{}", tools.display(), std::env::var("PATH").unwrap()))
        .env("HOME", &project.outside)
        .env("MAVEN_OPTS", format!("-Duser.home={}", project.outside.display()))
        .env("GRADLE_USER_HOME", project.outside.join(".gradle"));
    command
}

/// The binary, for a user who has Maven and its offline repository.
pub fn with_maven(project: &Project) -> Command {
    std::fs::create_dir(project.outside.join(".m2")).unwrap();
    symlink(repository(".tools/java/repository"), project.outside.join(".m2/repository")).unwrap();
    as_user(project, project.command())
}

fn by_hand(project: &Project, command: &str) {
    tool(as_user(project, Command::new("sh")).args(["-c", command]));
}

fn verify(project: &Project, flags: &str, target: &str) -> Answer {
    let words = format!("--json verify --repeats=1 {flags} -- {target}");
    Answer::of(as_user(project, project.command()).args(words.split_whitespace()))
}

fn maven() -> Project {
    let build = [
        ("pom.xml", include_str!("../fixtures/java/pom.xml")),
        (".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"),
    ];
    let project = Project::new(&[SOURCES, &build].concat());
    let settings =
        "<settings><servers><server><id>a</id><password>made-up</password></server></servers></settings>";
    project.write(project.outside.join(".m2/settings.xml"), settings);
    symlink(repository(".tools/java/repository"), project.outside.join(".m2/repository")).unwrap();
    project
}

/// A project that was built once, from a repository that is gone: only Gradle's cache has JUnit now.
fn gradle() -> Project {
    let mut server = Command::new("python3")
        .args(["-u", "-m", "http.server", "--bind", "127.0.0.1", "0"])
        .current_dir(repository(".tools/java/repository"))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut greeting = String::new();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
    let address = greeting.split(['(', ')']).nth(1).unwrap();
    let build = include_str!("../fixtures/java/build.gradle").replace("REPOSITORY", address);
    let build = [
        ("build.gradle", &*build),
        (".gitignore", "build\n"),
        ("gradle.properties", "org.gradle.caching=true\norg.gradle.configuration-cache=true\n"),
    ];
    let project = Project::new(&[SOURCES, &build].concat());
    let warming = ["--no-daemon", "test", "--tests", "shop.SmallTest"];
    let warmed = as_user(&project, Command::new("gradle")).args(warming).output();
    server.kill().and_then(|()| server.wait()).unwrap();
    let warmed = warmed.expect("run `.ci/install slow-gradle`");
    assert!(warmed.status.success(), "{warmed:?}");
    project
}

fn verifies_a_fix_and_rejects_a_regression(project: &Project, flags: &str, target: &str) {
    project.replace(CART, "total > 50", "total >= 50");
    verify(project, flags, target).is("verified");
    project.replace(CART, "total >= 50", "total >= 5");
    let rejected = verify(project, flags, target).is("rejected");
    assert!(rejected.json["findings"].to_string().contains("shop.SmallTest::pays"), "{rejected:?}");
}

#[test]
fn a_repair_is_verified_with_maven() {
    let project = maven();
    project.replace(CART, "total > 50", "total >= 50");
    let answer = verify(&project, "", MAVEN_TARGET).is("verified");
    assert!(answer.file("events.jsonl").contains("shop.SmallTest::pays"), "the suite was not found");
}

#[test]
#[ignore = "starts Maven many times"]
fn maven_works_at_each_level() {
    for level in ["--sandbox=full", "--sandbox=reduced"] {
        verifies_a_fix_and_rejects_a_regression(&maven(), level, MAVEN_TARGET);
    }
}

#[test]
#[ignore = "starts Maven many times"]
fn what_maven_built_earlier_does_not_stand_in_for_a_deleted_file() {
    let test = "package shop;\n\npublic class RatesTest {\n    @org.junit.Test\n    public void ships() {\n        \
                org.junit.Assert.assertNotNull(Cart.class.getResource(\"/rates.txt\"));\n    }\n}\n";
    for flags in ["--sandbox=full", "--sandbox=reduced", "--sandbox=reduced --in-place"] {
        let project = maven();
        project.write("src/test/java/shop/RatesTest.java", test);
        project.write("src/main/resources/rates.txt", "4\n");
        project.commit();
        project.replace(CART, "total > 50", "total >= 50");
        by_hand(&project, "mvn -o test && rm src/main/resources/rates.txt");
        let answer = verify(&project, flags, "mvn -o test").is("rejected");
        assert!(answer.json["findings"].to_string().contains("shop.RatesTest::ships"), "{answer:?}");
        assert_eq!(project.read("target/classes/rates.txt"), "4\n");
    }
}

#[test]
#[ignore = "needs Gradle"]
fn slow_gradle_works_at_full() {
    verifies_a_fix_and_rejects_a_regression(&gradle(), "--sandbox=full", GRADLE_TARGET);
}

#[test]
#[ignore = "needs Gradle"]
fn slow_gradle_works_at_reduced_once_it_may_open_a_udp_socket() {
    verifies_a_fix_and_rejects_a_regression(&gradle(), "--sandbox=reduced --network=host", GRADLE_TARGET);
}

#[test]
#[ignore = "needs Gradle"]
fn slow_gradle_is_handed_off_at_reduced_with_the_flag_that_it_needs() {
    let project = Project::new(&[SOURCES, &[("build.gradle", "")]].concat());
    project.replace(CART, "total > 50", "total >= 50");
    let refused = verify(&project, "--sandbox=reduced", GRADLE_TARGET).is("handoff");
    assert!(refused.json["findings"].to_string().contains("--network host"), "{refused:?}");
}

#[test]
fn an_unknown_runner_that_skips_up_to_date_work_is_made_to_run_again() {
    let runner = r#"cmp -s answer out/stamp && exit 0
mkdir -p out; rm -f out/stamp
grep -q 42 answer && cp answer out/stamp || failure='<failure/>'
echo "<testsuite><testcase name='answers'>$failure</testcase></testsuite>" >out/report.xml
[ -z "$failure" ]
"#;
    for flags in ["--sandbox=full", "--sandbox=reduced", "--in-place"] {
        let project = Project::new(&[("answer", "41\n"), ("tests/run", runner), (".gitignore", "out\n")]);
        project.write("answer", "42\n");
        project.run(&["verify", flags, "--", "sh", "tests/run"]).is("verified");
    }
}
