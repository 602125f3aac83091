//! Each grant gives what it names and no more.

use std::fs;
use std::io;
use std::net::{Shutdown, TcpListener};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use mendgate_sandbox::{Level, Network, SharedFolder};

use crate::support::*;

#[test]
fn read_and_write() {
    for world in CONFINED.map(World::new) {
        for name in ["folder/file", "file", "neighbour", "out/old"] {
            write(world.outside.join(name), "text\n");
        }
        symlink("folder", world.outside.join("alias")).unwrap();
        let mut job =
            world.job("cd $OUTSIDE; cat alias/file file; mv out/old out/new; ! cat neighbour 2>/dev/null");
        job.grants.read = ["alias", "file", "absent"].map(|name| world.outside.join(name)).into();
        job.grants.write.push(world.outside.join("out"));
        assert_eq!(world.run(&job).passed(), "text\ntext\n");
        assert!(world.outside.join("out/new").exists());
    }
}

#[test]
fn a_wide_grant_keeps_home_writable_and_the_state_hidden() {
    for world in [FULL, REDUCED].map(World::new) {
        write(world.home.join("notes"), "notes\n");
        write(world.state.join("other-run"), "canary");
        for granted in [world.base.clone(), "/".into()] {
            let mut job =
                world.job("cat ~/notes; touch ~/new $TMPDIR/new new; ! cat ../state/other-run 2>/dev/null");
            job.grants.read.push(granted);
            assert_eq!(world.run(&job).passed(), "notes\n");
            assert!(!world.home.join("new").exists());
        }
    }
}

#[test]
fn a_grant_is_not_followed_through_a_link_that_a_job_could_plant() {
    for world in [FULL, REDUCED].map(World::new) {
        symlink(&world.home, world.project.join("out")).unwrap();
        let mut job = world.job("touch out/evil");
        job.grants.write.push(world.project.join("out"));
        assert!(world.try_run(&job).unwrap_err().to_string().contains("passes through a link"));
    }
}

#[test]
fn no_job_sees_what_another_left_in_its_home_or_temporary_folder() {
    let script = "for folder in ~ ~/.cache ~/.local/share $TMPDIR; do
                      test ! -e $folder/left || exit 1; mkdir -p $folder; touch $folder/left || exit 1
                  done";
    for world in LEVELS.map(World::new) {
        world.sh(script).passed();
        world.sh(script).passed();
    }
}

#[test]
fn shared_folders_a_kept_home_and_a_cache() {
    for world in LEVELS.map(World::new) {
        let folders = ["in", "out", "kept-home", "cache"].map(|name| world.state.join(name));
        folders.iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let [given, taken, home, cache] = folders;
        write(given.join("request"), "question");
        let shared = [(given, "in", false), (taken.clone(), "out", true)].map(|(host, name, writable)| {
            SharedFolder { host, inside: format!("/run/mendgate/{name}").into(), writable }
        });
        let sandbox = world.sandbox();
        let [input, output] = [0, 1].map(|index| sandbox.path_inside(&shared[index]).display());
        let mut job =
            world.job(&format!("cp {input}/request {output}; mkdir ~/kept $GOCACHE; touch {input}/new || :"));
        (job.shared, job.home, job.cache) = (shared.to_vec(), Some(home.clone()), Some(cache.clone()));
        world.run(&job).passed();
        assert!(taken.join("request").exists() && home.join("kept").exists() && !is_empty(&cache));
        assert_eq!(shared[0].host.join("new").exists(), world.setup.0 == Level::None);
    }
}

#[test]
fn a_granted_port_carries_data_both_ways_and_others_stay_shut() {
    let client = "import socket, sys, threading\n\
        def echo():\n    \
            s = socket.create_connection(('localhost', int(sys.argv[1]))); data = bytes(range(256)) * 8192\n    \
            threading.Thread(target=lambda: (s.sendall(data), s.shutdown(socket.SHUT_WR))).start()\n    \
            print(s.makefile('rb').read() == data)\n\
        echo(); echo()\n\
        print(socket.socket().connect_ex(('127.0.0.1', int(sys.argv[2]))) == 0)";
    for world in [FULL, REDUCED, REDUCED_ABI_4].map(World::new) {
        let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = servers.each_ref().map(|server| server.local_addr().unwrap().port());
        let [echo, _other] = servers;
        std::thread::spawn(move || {
            for stream in echo.incoming().take(4).map(Result::unwrap) {
                io::copy(&mut &stream, &mut &stream).unwrap();
                stream.shutdown(Shutdown::Write).unwrap();
            }
        });
        let mut job = world.python(client);
        job.argv.extend(ports.map(|port| port.to_string().into()));
        job.grants.network = Network::Services { ports: vec![ports[0], ports[0]], sockets: Vec::new() };
        assert_eq!(world.run(&job).passed(), "True\nTrue\nFalse\n");
        job.grants.network = Network::Host;
        assert_eq!(world.run(&job).passed(), "True\nTrue\nTrue\n");
    }
}

#[test]
fn a_granted_socket_is_reached_and_its_neighbour_is_not() {
    let client = "import os, socket\nfor name in 'granted', 'other':\n    \
                  print(socket.socket(socket.AF_UNIX).connect_ex(os.environ['OUTSIDE'] + '/' + name) == 0)";
    for world in CONFINED.map(World::new) {
        let _servers = ["granted", "other"].map(|name| UnixListener::bind(world.outside.join(name)).unwrap());
        let mut job = world.python(client);
        job.grants.network =
            Network::Services { ports: Vec::new(), sockets: vec![world.outside.join("granted")] };
        assert_eq!(world.run(&job).passed(), "True\nFalse\n");
    }
}

#[test]
fn a_stranger_on_the_same_port_neither_blocks_the_jobs_own_server_nor_is_reached() {
    let has_ipv6 = TcpListener::bind("[::1]:0").is_ok();
    // The stranger's address, the job's own, and each connection with the address that it should reach.
    type Case = (&'static str, &'static str, &'static [(&'static str, &'static str)]);
    let cases: [Case; 4] = [
        (
            "127.0.0.2",
            "127.0.0.3",
            &[
                ("0.0.0.0,127.0.0.3", "127.0.0.3"),
                ("0.0.0.0,127.0.0.2", "nobody"),
                ("127.0.0.2,0.0.0.0", "nobody"),
            ],
        ),
        (
            "::1",
            "127.0.0.3",
            &[("0.0.0.0,127.0.0.3", "127.0.0.3"), ("::,::1", "nobody"), ("::,::", "nobody")],
        ),
        (
            "::ffff:127.0.0.2",
            "127.0.0.3",
            &[
                ("::,::ffff:127.0.0.3", "::ffff:127.0.0.3"),
                ("0.0.0.0,127.0.0.2", "nobody"),
                ("127.0.0.2,0.0.0.0", "nobody"),
            ],
        ),
        (
            "127.0.0.1",
            "::ffff:127.0.0.3",
            &[("0.0.0.0,127.0.0.3", "127.0.0.3"), ("::ffff:127.0.0.3,::", "nobody")],
        ),
    ];
    for world in [FULL, REDUCED, REDUCED_ABI_4].map(World::new) {
        for (stranger, own, routes) in &cases[..if has_ipv6 { cases.len() } else { 1 }] {
            let server = TcpListener::bind((*stranger, 0)).unwrap();
            let mut job = world.python(include_str!("../scripts/shared_port.py"));
            job.argv.extend([server.local_addr().unwrap().port().to_string().into(), (*own).into()]);
            job.argv.extend(routes.iter().map(|(route, _)| (*route).into()));
            let reached: Vec<_> = routes.iter().map(|(_, reached)| *reached).collect();
            assert_eq!(world.run(&job).passed().lines().collect::<Vec<_>>(), reached, "beside {stranger}");
        }
    }
}
