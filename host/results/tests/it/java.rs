//! Maven and Gradle, with JUnit 4 and 5.

use mendgate_results::{detect_suite, read_log};

use crate::project::{Project, describe, repository, words};

const POM: &str = include_str!("../../../../tests/fixtures/java/pom.xml");
const BUILD: &str = include_str!("../../../../tests/fixtures/java/build.gradle");

/// The module `web` depends on `core`, whose tests fail.
const SOURCES: &str = r#"--- core/src/main/java/shop/Cart.java
package shop;
public class Cart { public static int add(int a, int b) { return a - b; } }
--- core/src/test/java/shop/CartTest.java
package shop;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
@DisplayName("The cart") class CartTest {
    @Test @DisplayName("adds two") void adds() { assertEquals(3, Cart.add(2, 1)); }
    @Test @Disabled void later() {}
    @ParameterizedTest @ValueSource(ints = {0, 1}) void zero(int n) { assertEquals(n, Cart.add(0, n)); }
    @Nested class Empty { @Test void isZero() { assertEquals(0, Cart.add(0, 0)); } }
}
--- core/src/test/java/shop/SetUpTest.java
package shop;
import org.junit.jupiter.api.*;
class SetUpTest { @BeforeAll static void up() { throw new IllegalStateException("no db"); } @Test void a() {} }
--- web/checks/shop/PageTest.java
package shop;
public class PageTest { @org.junit.Test public void shows() { org.junit.Assert.assertEquals(1, Cart.add(1, 0)); } }"#;

const EXITS: &str = "--- web/checks/shop/PageTest.java
package shop;
public class PageTest { @org.junit.Test public void shows() { System.exit(0); } }";
const DOES_NOT_COMPILE: &str =
    "--- core/src/main/java/shop/Cart.java\npackage shop;\nclass Cart { int a = b; }";

/// A project whose tools have a home of their own, and start through wrappers as well as from `PATH`.
fn with_tools(files: &str) -> Project {
    let project = Project::new(&format!("{files}\n{SOURCES}"));
    let tools = repository().join(".tools/java");
    assert!(tools.join("repository").exists(), "run `.ci/install java`");
    for program in ["mvn", "gradle"] {
        project.write(&format!("--- {program}w\n#!/bin/sh\nexec {}/bin/{program} \"$@\"", tools.display()));
    }
    project.log("chmod +x mvnw gradlew");
    let home = project.path().join("home").display().to_string();
    let options = format!("-Duser.home={home} -Dmaven.repo.local={}/repository", tools.display());
    project
        .with_env("HOME", &home)
        .with_env("GRADLE_USER_HOME", &home)
        .with_env("MAVEN_OPTS", &format!("{options} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"))
        .with_env("PATH", &format!("{}/bin:{}", tools.display(), std::env::var("PATH").unwrap()))
}

fn maven() -> Project {
    let modules = "<packaging>pom</packaging><modules><module>core</module><module>web</module></modules>";
    let shop =
        |name: &str| format!("<groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>");
    let module = |name: &str, more: &str| {
        let parent = format!("<modelVersion>4.0.0</modelVersion><parent>{}</parent>", shop("shop"));
        format!("--- {name}/pom.xml\n<project>{parent}<artifactId>{name}</artifactId>{more}</project>\n")
    };
    let web = format!(
        "<dependencies><dependency>{}</dependency></dependencies><build><testSourceDirectory>checks</testSourceDirectory></build>",
        shop("core")
    );
    let top = POM.replace("<!-- MODULES -->", modules);
    with_tools(&format!("--- pom.xml\n{top}\n{}{}", module("core", ""), module("web", &web)))
}

fn gradle() -> Project {
    let build = BUILD.replace("REPOSITORY", &repository().join(".tools/java/repository").to_string_lossy());
    with_tools(&format!(
        "--- build.gradle\n{build}\n--- settings.gradle\ninclude 'core', 'web'\n\
         --- gradle.properties\norg.gradle.caching=true\norg.gradle.configuration-cache=true\n\
         --- web/build.gradle\ndependencies {{ implementation project(':core') }}\nsourceSets.test.java.srcDir 'checks'"
    ))
}

#[test]
fn maven_goes_on_to_the_modules_behind_a_failing_test_and_is_narrowed_by_class() {
    let project = maven();
    let ran = project.run("mvn -o -q test");
    ran.shows(
        "maven: complete
        pass core::shop.CartTest$Empty::isZero
        FAIL core::shop.CartTest::adds
        skip core::shop.CartTest::later
        pass core::shop.CartTest::zero{int}[1]
        FAIL core::shop.CartTest::zero{int}[2]
        build core::shop.SetUpTest
        pass web::shop.PageTest::shows",
    )
    .explains(
        "core::shop.CartTest::adds",
        "adds",
        "core/src/test/java/shop/CartTest.java:7",
        "<3> but was: <1>",
    )
    .explains("core::shop.CartTest::zero{int}[2]", "zero", "core/src/test/java/shop/CartTest.java:9", "<-1>")
    .explains("web::shop.PageTest::shows", "shows", "web/checks/shop/PageTest.java", "");
    assert_eq!(ran.exit_code, Some(1));

    // The first run's reports are still there, and do not count.
    let narrowed = project.run_only("cd . && ./mvnw -o test", &[ran.test("web::shop.PageTest::shows")]);
    assert_eq!(narrowed.shows("maven: complete\npass web::shop.PageTest::shows").exit_code, Some(0));
}

#[test]
#[ignore = "starts Maven five times"]
fn maven_is_red_and_incomplete_after_a_crash_or_a_compile_error() {
    let project = maven();
    let ran = project.run("./mvnw -o test");
    let nested = "core::shop.CartTest$Empty::isZero";
    project.run_only("./mvnw -o test", &[ran.test(nested)]).test(nested);

    project.write(EXITS);
    let crashed = project.run("mvn -o test -Dtest=PageTest -DfailIfNoTests=false");
    assert_eq!(crashed.is_incomplete().exit_code, Some(1));

    project.write(DOES_NOT_COMPILE);
    // A build that would run no tests is judged by its exit code.
    assert_eq!(project.run("mvn -o compile").report.runners, [""; 0]);
    project.run("mvn -o test").shows("maven: incomplete\nbuild Cart.java").explains(
        "Cart.java",
        "Cart.java",
        "core/src/main/java/shop/Cart.java:2",
        "cannot find symbol",
    );
}

#[test]
#[ignore = "needs Gradle"]
fn slow_gradle_runs_up_to_date_and_cached_tests_again() {
    let project = gradle();
    let all = "gradle: complete
        pass core::shop.CartTest$Empty::isZero
        FAIL core::shop.CartTest::adds
        skip core::shop.CartTest::later
        pass core::shop.CartTest::zero(int)[1]
        FAIL core::shop.CartTest::zero(int)[2]
        build core::shop.SetUpTest::initializationError
        pass web::shop.PageTest::shows";
    project.log("gradle --offline --no-daemon :web:test");
    let ran = project.run("gradle --offline --daemon --build-cache check");
    ran.shows(all)
        .explains(
            "core::shop.CartTest::adds",
            "adds",
            "core/src/test/java/shop/CartTest.java:7",
            "but was: <1>",
        )
        .explains("web::shop.PageTest::shows", "shows", "web/checks/shop/PageTest.java", "");
    let narrowed =
        project.run_only("cd . && ./gradlew --offline test", &[ran.test("web::shop.PageTest::shows")]);
    assert_eq!(narrowed.shows("gradle: complete\npass web::shop.PageTest::shows").exit_code, Some(0));
    assert!(
        String::from_utf8_lossy(&project.log("gradle --status")).contains("No Gradle daemons are running")
    );
}

#[test]
#[ignore = "needs Gradle"]
fn slow_gradle_is_incomplete_after_a_crash_or_a_compile_error() {
    let project = gradle();
    project.write(EXITS);
    let crashed = project.run("./gradlew --offline test");
    assert!(crashed.is_incomplete().test("web::shop.PageTest::shows").message.contains("exited"));
    project.write(DOES_NOT_COMPILE);
    project.run("./gradlew --offline -q test").shows("gradle: incomplete\nbuild Cart.java").explains(
        "Cart.java",
        "Cart.java",
        "core/src/main/java/shop/Cart.java:2",
        "cannot find symbol",
    );
}

/// Each line of `cases` is `TARGET => SUITE`.
#[track_caller]
fn widens(files: &[(&str, &str)], cases: &str) {
    let read = |name: &str| files.iter().find(|(path, _)| *path == name).map(|(_, text)| (*text).to_owned());
    for (target, expected) in cases.trim().lines().map(|line| line.trim().split_once(" => ").unwrap()) {
        assert_eq!(
            detect_suite(&words(target), &read, &|_| Vec::new()).as_deref(),
            Some(expected),
            "{target}"
        );
    }
}

#[test]
fn the_suite_is_the_whole_build() {
    widens(
        &[("pom.xml", "<module>"), ("mvnw", "")],
        "mvn -o test -Dtest=CartTest#adds -pl core -am => mvn -o test
        ./mvnw -P ci -s ci.xml clean verify -Dit.test=PageIT -Dx=1 => ./mvnw -P ci -s ci.xml -Dx=1 clean verify
        mvn test -D test=A --define it.test=B -Dcucumber.filter.tags=@a -plcore -D x=1 -fae => mvn -Dx=1 -fae test
        mvn -f core/pom.xml test => mvn -f pom.xml test
        mvn --file=core test => mvn -f pom.xml test
        mvn compile => mvn test
        cd core && mvn test => cd core && mvn -f ../pom.xml test
        java Main.java => ./mvnw test",
    );
    widens(
        &[("settings.gradle.kts", "")],
        "./gradlew :core:test --tests shop.CartTest --fail-fast -x lint => ./gradlew -x lint test
        gradle --offline :a:integrationTest :b:integrationTest => gradle --offline integrationTest test
        gradle -p core test -PincludeTags=a -P x=1 => gradle -p . -Px=1 test
        cd core && ../gradlew check => cd core && ../gradlew -p .. check
        java Main.java => gradle test",
    );
}

#[test]
fn saved_logs_give_their_totals() {
    let counts = |log: &str| {
        let report = read_log(log.as_bytes()).unwrap().0;
        let counts = report.counts.unwrap_or_else(|| panic!("{}", describe(&report)));
        (counts.passed, counts.failed, counts.skipped)
    };
    let maven = "[ERROR] Tests run: 5, Failures: 2, Errors: 0, Skipped: 1, Time elapsed: 0.069 s <<< FAILURE! - in shop.CartTest\n\
                 [ERROR] Tests run: 7, Failures: 3, Errors: 1, Skipped: 1\n[INFO] BUILD FAILURE\n";
    assert_eq!(counts(maven), (2, 4, 1));
    assert_eq!(counts("> Task :test\n\n6 tests completed, 2 failed, 1 skipped\n"), (3, 2, 1));
}
