//! A failure that the sandbox caused is recognised, and the grant that it names mends it. No other failure is.

use std::net::TcpListener;
use std::os::unix::fs::{chown, symlink};
use std::os::unix::net::UnixListener;
use std::path::Path;

use mendgate_sandbox::{Job, Network};

use crate::support::*;

fn grant_for(world: &World, job: &Job) -> Option<String> {
    let output = world.run(job).failed();
    println!("{output}");
    world.sandbox().explain_denial(&output, job).map(|denial| denial.grant)
}

#[track_caller]
fn is_mended_by(world: &World, mut job: Job, flag: &str, value: impl AsRef<Path>) {
    let (path, value) = (value.as_ref().to_owned(), value.as_ref().to_str().unwrap());
    assert_eq!(grant_for(world, &job).map(|grant| grant.replace('\'', "")), Some(format!("{flag} {value}")));
    match flag {
        "--read" => job.grants.read.push(path),
        "--write" => job.grants.write.push(path),
        "--env" => job.grants.env.push(value.into()),
        "--port" => {
            job.grants.network = Network::Services { ports: vec![value.parse().unwrap()], sockets: vec![] }
        }
        _ => job.grants.network = Network::Services { ports: vec![], sockets: vec![path] },
    }
    world.run(&job).passed();
}

#[test]
fn withheld_files() {
    for world in [FULL, REDUCED].map(World::new) {
        let (data, settings, tool) =
            (world.outside.join("my data"), world.home.join(".tool/settings"), world.outside.join("tool"));
        write(&data, "");
        write(&settings, "");
        write_program(&tool, "#!/bin/sh\n");
        symlink(&data, world.project.join("linked")).unwrap();
        is_mended_by(&world, world.job("cat \"$OUTSIDE/my data\""), "--read", &data);
        is_mended_by(&world, world.python("open('../outside/my data')"), "--read", &data);
        is_mended_by(
            &world,
            world.python("import os; open(os.path.expanduser('~/.tool/settings'))"),
            "--read",
            &settings,
        );
        is_mended_by(&world, world.job("$OUTSIDE/tool"), "--read", &tool);
        assert!(grant_for(&world, &world.python("open('linked')")).unwrap().ends_with("my data'"));
    }
}

#[test]
fn read_only_folders() {
    for world in [FULL, REDUCED].map(World::new) {
        is_mended_by(&world, world.job("touch $OUTSIDE/first"), "--write", &world.outside);
        let mut job = world.python("import os; open(os.environ['OUTSIDE'] + '/second', 'w')");
        job.grants.read.push(world.outside.clone());
        is_mended_by(&world, job, "--write", &world.outside);
    }
}

#[test]
fn withheld_variables() {
    for mut world in LEVELS.map(World::new) {
        world.set("DATABASE_URL", "made-up");
        is_mended_by(&world, world.python("import os; os.environ['DATABASE_URL']"), "--env", "DATABASE_URL");
        is_mended_by(&world, world.job("set -u; echo $DATABASE_URL"), "--env", "DATABASE_URL");
    }
}

#[test]
fn withheld_services() {
    for world in [FULL, REDUCED].map(World::new) {
        let (server, socket) = (TcpListener::bind("127.0.0.1:0").unwrap(), world.outside.join("socket"));
        let (port, _socket) = (server.local_addr().unwrap().port(), UnixListener::bind(&socket).unwrap());
        let by_port = format!(
            "import os, socket\nto = ('127.0.0.1', {port}); code = socket.socket().connect_ex(to)\nif code: raise SystemExit(f'{{to}}: {{os.strerror(code)}}')"
        );
        is_mended_by(&world, world.python(&by_port), "--port", port.to_string());
        let by_path = format!(
            "import os, socket\ncode = socket.socket(socket.AF_UNIX).connect_ex({socket:?})\nif code: raise OSError(code, os.strerror(code), {socket:?})"
        );
        is_mended_by(&world, world.python(&by_path), "--socket", &socket);
    }
}

#[test]
fn the_network_as_tools_word_it() {
    let world = World::new(FULL);
    let mut job = world.job("");
    for output in [
        "OSError: [Errno 101] Network is unreachable",
        "E       socket.gaierror: [Errno -3] Temporary failure in name resolution",
        "\x1b[31mError: getaddrinfo \x1b[1mEAI_AGAIN\x1b[0m service.internal\r\n",
        "curl: (6) Could not resolve host: service.internal",
        "ERROR: Could not find a version that satisfies the requirement backend (from versions: none)",
        "[ERROR] Could not transfer artifact org.glaze:mix:pom:1.2 from/to central (https://host.internal/maven2)",
        "      > No cached version of junit:junit:4.x available for offline mode.",
        "dial tcp 10.0.0.1:443: connect: network is unreachable",
    ] {
        job.grants.network = Network::Private;
        assert_eq!(world.sandbox().explain_denial(output, &job).unwrap().grant, "--network host");
        job.grants.network = Network::Host;
        assert_eq!(world.sandbox().explain_denial(output, &job), None);
    }
}

#[test]
fn renames_that_an_overlay_refuses() {
    let (world, in_place) = (World::new(FULL), World::new(REDUCED));
    let from_tmp = "import os, tempfile; os.rename(tempfile.mkstemp()[1], 'moved')";
    let one_disk = |world: &World| world.prepare("stat -c %d . /tmp | uniq | wc -l") == "1\n";
    for (program, fails_outside) in
        [("import os; os.rename('old', 'new')", false), (from_tmp, !one_disk(&world))]
    {
        [&world, &in_place].into_iter().for_each(|world| write(world.project.join("old/file"), ""));
        assert_eq!(
            grant_for(&world, &world.python(program)).as_deref(),
            (!fails_outside).then_some("--sandbox reduced")
        );
        assert_eq!(in_place.run(&in_place.python(program)).finished.success(), !fails_outside);
    }
}

#[test]
fn a_file_of_another_group_works_or_is_explained() {
    let world = World::new(FULL);
    write(world.project.join("theirs"), "");
    let own = rustix::process::getegid();
    let other = rustix::process::getgroups().unwrap().into_iter().find(|group| *group != own);
    chown(world.project.join("theirs"), None, other.map(|group| group.as_raw())).unwrap();
    let job = world.python("open('theirs', 'a')");
    if is_root() || other.is_none() {
        world.run(&job).passed();
    } else {
        let denial = world.sandbox().explain_denial(&world.run(&job).failed(), &job).unwrap();
        assert!(denial.what.contains("theirs belongs to another user or group"));
    }
}

#[test]
fn ordinary_failures_are_not_denials() {
    for mut world in [FULL, REDUCED].map(World::new) {
        world.set("DEBUG", "1");
        write(world.outside.join("data"), "");
        write(world.project.join("removed"), "");
        write(world.project.join("plain"), "");
        for program in [
            "assert 1 == 2",
            "open('absent')",
            "import os; os.remove('removed'); open('removed')",
            "import os; open(os.environ['OUTSIDE'] + '/absent')",
            "import os; open(os.path.expanduser('~/absent'))",
            "open('/no/such/folder/file', 'w')",
            "open('/tmp/no/such/file')",
            "open('/usr/share/absent')",
            "import subprocess; subprocess.run('./plain')",
            "import subprocess; subprocess.run('/etc/passwd')",
            "import os; os.environ['NOT_ON_THE_HOST']",
            "{}['DEBUG']",
            "import absent_module",
            "import asyncio, socket\nidle = socket.socket(); idle.bind(('127.0.0.1', 0)); asyncio.run(asyncio.open_connection(*idle.getsockname()))",
            "import os; assert False, 'No such file or directory: ' + os.environ['OUTSIDE'] + '/data'",
        ] {
            assert_eq!(grant_for(&world, &world.python(program)), None, "{program}");
        }
        let data = world.outside.join("data");
        for output in [
            format!("warning: unable to access '{}': Permission denied", data.display()),
            format!("{}:3: AssertionError", data.display()),
            format!(
                "  12 |   expect(error).toBe(\"ENOENT: no such file or directory, open '{}'\")",
                data.display()
            ),
            format!("{}: line 3: absent: No such file or directory", data.display()),
            "    mock.side_effect = OSError('[Errno 101] Network is unreachable')".into(),
            "Error: getaddrinfo EAI_AGAIN no-such-host.invalid".into(),
            "GET /home 404: not found".into(),
            "Error: EXDEV: cross-device link not permitted".into(),
            "ok 3 - retries after connect ENETUNREACH".into(),
            "FAILED test_env.py::test_DEBUG_is_not_set".into(),
        ] {
            assert_eq!(world.sandbox().explain_denial(&output, &world.job("")), None, "{output}");
        }
    }
}
