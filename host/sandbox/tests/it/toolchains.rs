//! Toolchains work with no grants, and what lies beside them stays hidden. Every credential here is made up.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use mendgate_sandbox::Job;

use crate::support::*;

#[test]
fn installations_in_home_work_and_their_credentials_are_hidden() {
    #[rustfmt::skip]
    let secrets = [
        ".ssh/id", ".npmrc", ".netrc", ".config/pip/pip.conf", ".local/share/keyrings/login", ".cargo/credentials.toml",
        ".cargo/config.toml", ".nvm/.npmrc", ".nvm/versions/node/v20/etc/npmrc", ".pyenv/versions/3/pip.conf",
        ".pyenv/.git/config", "conda/.condarc", "conda/conda-meta/history", "conda/etc/conda/.condarc", "venv/pip.conf",
        ".npm/_logs/debug.log",
    ];
    // A folder on PATH, and a file elsewhere in its installation that its program needs.
    let installations = [
        (".cargo/bin", ".rustup/toolchains/stable/lib/part"),
        (".nvm/versions/node/v20/bin", ".nvm/versions/node/v20/lib/node_modules/part"),
        (".pyenv/shims", ".pyenv/versions/3/lib/part"),
        ("conda/bin", "conda/ssl/part"),
        ("venv/bin", "venv/lib/part"),
        ("tools/node_modules/.bin", "tools/node_modules/package/part"),
        (".local/bin", ".local/lib/python3/site-packages/part"),
        (".local/pipx/venvs/linked/bin", ".local/pipx/venvs/linked/lib/part"),
    ];
    for mut world in CONFINED.map(World::new) {
        let home = world.home.clone();
        secrets.iter().for_each(|secret| write(home.join(secret), "token = 'canary'\n"));
        write(home.join("venv/pyvenv.cfg"), "home = /usr/bin\n");
        let mut script = String::new();
        for (number, (folder, part)) in installations.iter().enumerate() {
            let (name, part) = (format!("tool{number}"), home.join(part));
            write(&part, "works\n");
            write_program(home.join(folder).join(&name), &format!("#!/bin/sh\ncat {}\n", part.display()));
            match folder.contains("linked") {
                true => symlink(home.join(folder).join(&name), home.join(".local/bin").join(&name)).unwrap(),
                false => world.prepend_path(home.join(folder)),
            }
            script += &format!("{name}; ");
        }
        script += &format!(
            "cd {}; cat {} $CARGO_HOME/config.toml 2>/dev/null || :",
            home.display(),
            secrets.join(" ")
        );
        assert_eq!(world.prepare(&script).matches("canary").count(), secrets.len());
        assert_eq!(world.sh(&script).passed().trim_end(), ["works"; 8].join("\n"));
    }
}

#[test]
fn a_cargo_home_inside_a_shown_folder_keeps_its_settings_and_hides_its_tokens() {
    for mut world in [FULL, REDUCED].map(World::new) {
        let cargo = world.outside.join("cargo");
        write(cargo.join("credentials.toml"), "token = 'canary'");
        write(cargo.join("config.toml"), "[build]\njobs = 7\n[registry]\ntoken = 'canary'");
        write_program(
            cargo.join("bin/tool"),
            "#!/bin/sh\ntouch $CARGO_HOME/lock; cat $CARGO_HOME/config.toml",
        );
        world.set("LD_LIBRARY_PATH", world.outside.clone());
        world.set("CARGO_HOME", &cargo);
        world.prepend_path(cargo.join("bin"));
        let script = "tool; cat $OUTSIDE/cargo/*.toml || :";
        let output = world.sh(script).passed();
        assert!(output.contains("jobs = 7") && !output.contains("canary"), "{output}");
        assert!(!cargo.join("lock").exists());
        assert!(world.prepare(script).contains("canary"));
    }
}

#[test]
fn an_environment_in_the_project_cannot_choose_what_is_shown() {
    for mut world in [FULL, REDUCED].map(World::new) {
        write(world.home.join(".ssh/id"), "canary");
        write(world.home.join(".ssh/setup.py"), "");
        world.prepare(
            "mkdir -p .venv/shims .venv/versions/v venv/lib/python3/site-packages; echo home = ~/.ssh/bin | tee .venv/pyvenv.cfg >venv/pyvenv.cfg; \
             ln -s ~/.ssh .venv/lib; ln -s ~/.ssh .venv/bin; ln -s ~/.ssh .venv/versions/v/bin; ln -s v .venv/versions/w; \
             echo ~/.ssh >venv/lib/python3/site-packages/evil.pth; ln -s ~/.ssh env",
        );
        world.prepend_path(world.project.join("venv/bin"));
        world.set("VIRTUAL_ENV", world.project.join("venv"));
        let script = format!("cat {}/.ssh/id || .venv/bin/python || venv/bin/python", world.home.display());
        assert_eq!(world.prepare(&script), "canary");
        assert!(!world.sh(&script).failed().contains("canary"));
    }
}

#[test]
fn package_caches_are_readable_and_cannot_be_poisoned() {
    let caches = [".cargo/registry/cache", ".cargo/git/db", "go/pkg/mod", ".npm/_cacache", ".cache/uv"];
    let script = "for cache in $CARGO_HOME/registry/cache $CARGO_HOME/git/db $GOMODCACHE \
                  ${npm_config_cache:-~/.npm}/_cacache ${UV_CACHE_DIR:-~/.cache/uv}; do cat $cache/package 2>/dev/null || :; \
                  if (mkdir -p $cache; echo poison >$cache/package) 2>/dev/null; then echo -n w; fi; done";
    // Without an overlay, a tool gets the user's cache read-only, or an empty one if it must write.
    for (setup, expected) in [(FULL, "rwrwrwrwrw"), (REDUCED, "rrrww")] {
        let world = World::new(setup);
        caches.iter().for_each(|cache| write(world.home.join(cache).join("package"), "r"));
        let before = snapshot(&world.home);
        assert_eq!(world.sh(script).passed(), expected);
        assert_eq!(snapshot(&world.home), before);
    }
}

/// The tests below use this machine's toolchains, which a second user may not be able to read.
mod real {
    use super::*;

    #[test]
    fn editable_installs_run_the_candidates_code() {
        for setup in [FULL, REDUCED] {
            for place in ["project/.venv", "home/envs/mine"] {
                let mut world = World::with_real_tools(setup);
                let (environment, sibling) = (world.base.join(place), world.home.join("code/sibling"));
                write(world.project.join("src/mine.py"), "print('baseline')");
                write(sibling.join("pyproject.toml"), "");
                write(sibling.join("src/sibling.py"), "print('sibling')");
                world.prepare(&format!(
                    "python3 -m venv --without-pip {0}; printf '%s\\n' $PWD/src {1}/src >$(echo {0}/lib/*/site-packages)/editable.pth",
                    environment.display(),
                    sibling.display()
                ));
                world.prepend_path(environment.join("bin"));
                let script = "python -c 'import mine, sibling'";
                write(
                    world.base.join(if setup == FULL { "candidate" } else { "project" }).join("src/mine.py"),
                    "print('candidate')",
                );
                let mut job = if setup == FULL { world.layered("upper", script) } else { world.job(script) };
                if environment.starts_with(&world.project) {
                    let denial = world.sandbox().explain_denial(&world.run(&job).failed(), &job).unwrap();
                    assert_eq!(denial.grant, format!("--read {}/src", sibling.display()));
                    job.grants.read.push(sibling);
                }
                assert_eq!(world.run(&job).passed(), "candidate\nsibling\n");
            }
        }
    }

    #[test]
    fn cargo_keeps_a_warm_target_and_unpacks_a_cached_crate() {
        let real_home = std::env::var_os("CARGO_HOME")
            .map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
        for setup in [FULL, REDUCED] {
            let world = World::with_real_tools(setup);
            write(
                world.project.join("Cargo.toml"),
                "[package]\nname = 'demo'\nedition = '2024'\n[dependencies]\nbitflags = '2'\n",
            );
            write(world.project.join("src/main.rs"), "fn main() { print!(\"ran\") }");
            // This crate depends on bitflags, so building it has put that one in the cache. Only one version is
            // taken: cargo would leave a second one packed, and such a home cannot serve read-only.
            world.prepare(&format!(
                "mkdir ~/.cargo; cd {}; set -- registry/cache/*/bitflags-2*; \
                 cp --parents \"$1\" registry/index/*/config.json registry/index/*/.cache/bi/tf/bitflags ~/.cargo",
                real_home.display()
            ));
            assert!(world.sh("cargo run --offline").passed().ends_with("ran"));
            assert!(!world.home.join(".cargo/registry/src").exists());
            world.prepare("cargo build --offline");
            let warm = world.sh("cargo run --offline").passed();
            assert!(warm.ends_with("ran") && !warm.contains("Compiling"), "{warm}");
        }
    }

    /// rustc writes a library's metadata in a folder of its own, and then renames it.
    #[test]
    fn a_rust_library_builds_with_the_first_landlock() {
        for world in [FULL_ABI_1, REDUCED_ABI_1].map(World::with_real_tools) {
            write(world.project.join("Cargo.toml"), "[package]\nname = 'demo'\nedition = '2024'\n");
            write(world.project.join("src/lib.rs"), "pub fn demo() {}");
            world.sh("cargo build --offline; test -s target/debug/libdemo.rlib").passed();
        }
    }

    #[test]
    fn node_follows_workspace_links_spawns_and_serves() {
        let test = "const cp = require('child_process'), http = require('http');\n\
            console.log(require('library'), cp.spawnSync('cat', {input: 'spawned'}).stdout.toString());\n\
            const server = http.createServer((_, reply) => reply.end()).listen(0, async () => {\n\
              console.log((await fetch(`http://localhost:${server.address().port}`)).status); process.exit();\n});";
        for world in [FULL, REDUCED_ABI_4].map(World::with_real_tools) {
            write(world.project.join("package.json"), r#"{"scripts": {"test": "node test.js"}}"#);
            write(world.project.join("packages/library/index.js"), "module.exports = 'linked'");
            write(world.project.join("test.js"), test);
            world.prepare("mkdir node_modules; ln -s ../packages/library node_modules");
            assert_eq!(world.sh("npm test --silent").passed(), "linked spawned\n200\n");
        }
    }

    #[test]
    fn go_builds_with_a_cache_that_stays_warm() {
        let cache = World::new(NONE);
        for world in [FULL, REDUCED].map(World::with_real_tools) {
            write(world.project.join("go.mod"), "module demo\ngo 1.20\n");
            write(world.project.join("main.go"), "package main\nfunc main() { print(\"ran\") }\n");
            let job = Job { cache: Some(cache.outside.clone()), ..world.job("go run .") };
            assert_eq!(world.run(&job).passed(), "ran");
            assert!(!is_empty(&cache.outside) && is_empty(&world.home));
        }
    }

    #[test]
    fn pytest_runs_from_wherever_path_finds_it() {
        for world in [FULL, REDUCED].map(World::with_real_tools) {
            write(
                world.project.join("test_it.py"),
                "def test_it(tmp_path):\n    (tmp_path / 'file').touch()\n",
            );
            assert!(world.sh("pytest -q").passed().contains("1 passed"));
        }
    }
}

#[test]
fn maven_and_gradle_get_their_caches_and_their_settings_without_credentials() {
    let settings = "<settings><!-- canary --><localRepository>${user.home}/moved</localRepository>\
        <servers><server><password>canary</password></server></servers>\
        <mirrors><mirror><id>ours</id><url>https://me:canary@mirror.example/</url></mirror>\
        <mirror><url>https://a.example/canary/m2</url><key>canary</key></mirror>\
        <mirror><url>https://a.example?t=canary</url></mirror></mirrors>\
        <profiles><profile><properties><login>canary</login></properties></profile></profiles></settings>";
    let script = "eval $(printf '%s\\n' $MAVEN_OPTS | sed 's/^-D[a-z]*[.]//'); \
        cat $home/.m2/settings.xml $conf/settings.xml $conf/logging/level $GRADLE_USER_HOME/gradle.properties; \
        cat $home/.m2/repository/jar $GRADLE_RO_DEP_CACHE/modules-2/jar $GRADLE_USER_HOME/wrapper/dists/g/1/gradle/jar; \
        touch $GRADLE_USER_HOME/wrapper/dists/g/1/zip.lck; \
        (cd $OUTSIDE/..; cat home/.m2/settings.xml home/maven/conf/settings.xml home/.gradle/gradle.properties; \
         echo poison | tee home/moved/jar home/.gradle/caches/modules-2/jar >/dev/null) 2>/dev/null || :";
    for mut world in [FULL, REDUCED].map(World::new) {
        let home = world.home.clone();
        [".m2", "maven/conf"]
            .iter()
            .for_each(|folder| write(home.join(folder).join("settings.xml"), settings));
        write(home.join("maven/conf/logging/level"), "info");
        write(
            home.join(".gradle/gradle.properties"),
            "org.gradle.jvmargs=-Ddb.pass=canary -Xmx1g\nlogin=canary\norg.gradle.key=canary\n",
        );
        write(home.join(".gradle/wrapper/dists/g/1/zip.lck"), "");
        for cache in ["moved", ".gradle/caches/modules-2", ".gradle/wrapper/dists/g/1/gradle"] {
            write(home.join(cache).join("jar"), "cached ");
        }
        ["mvn", "java"]
            .iter()
            .for_each(|name| write_program(home.join("maven/bin").join(name), "#!/bin/sh\n"));
        world.prepend_path(home.join("maven/bin"));
        let before = snapshot(&home);
        let output = world.sh(script).passed();
        assert_eq!(output.matches("<id>ours</id>").count(), 2, "{output}");
        assert!(output.ends_with("infoorg.gradle.jvmargs=-Xmx1g\ncached cached cached "), "{output}");
        assert!(!output.contains("canary"), "{output}");
        assert_eq!(snapshot(&home), before);
    }
}

#[test]
fn a_gradle_home_in_the_project_cannot_choose_what_is_shown() {
    for mut world in [FULL, REDUCED].map(World::new) {
        write(world.home.join(".ssh/id"), "canary");
        world.prepare("mkdir .gradle; ln -s ~/.ssh .gradle/jdks");
        world.set("GRADLE_USER_HOME", world.project.join(".gradle"));
        world.set("JAVA_HOME", "/usr");
        assert_eq!(world.prepare("cat $GRADLE_USER_HOME/jdks/id"), "canary");
        assert!(!world.sh("cat $GRADLE_USER_HOME/jdks/id").failed().contains("canary"));
    }
}

#[test]
fn ruby_php_and_deno_get_their_packages_without_the_credentials_beside_them() {
    let packages =
        ".gem/ruby/a .local/share/gem/ruby/a .config/composer/vendor/a .cache/deno/remote/a gems/gems/a";
    let private = ".gem/credentials .config/composer/auth.json .cache/deno/location_data/a gems/credentials";
    for mut world in [FULL, REDUCED].map(World::new) {
        packages.split(' ').for_each(|path| write(world.home.join(path), "package "));
        private.split(' ').for_each(|path| write(world.home.join(path), "canary"));
        world.set("GEM_HOME", world.home.join("gems"));
        let output = world.sh(&format!("cd; cat {packages} {private} $GEM_HOME/credentials || :")).passed();
        assert_eq!((output.matches("package ").count(), output.contains("canary")), (5, false), "{output}");
        let marked = world.sh("if [ -e /.dockerenv ]; then echo yes; fi").passed().contains("yes");
        assert_eq!(marked, std::path::Path::new("/.dockerenv").exists());
    }
}
