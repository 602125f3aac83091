//! `/sys/class/net` describes the interfaces that the command has.

use mendgate_sandbox::Network;

use crate::support::*;

const AGREES: &str = "import pathlib, socket
listed = sorted((int(file.read_text()), file.parent.name) for file in pathlib.Path('/sys/class/net').glob('*/ifindex'))
assert listed == sorted(socket.if_nameindex()), listed
print(listed)";

#[test]
fn the_list_agrees_with_the_kernel_whatever_is_granted() {
    for world in CONFINED.map(World::new) {
        let mut job = world.python(AGREES);
        for granted in [None, Some("/sys/class/net"), Some("/sys")] {
            job.grants.read = granted.into_iter().map(Into::into).collect();
            assert!(world.run(&job).passed().contains("'lo'"));
        }
        job.grants.read.clear();
        job.grants.network = Network::Host;
        assert_eq!(world.run(&job).passed(), world.unconfined(&job));
    }
}

#[test]
fn an_interface_of_the_host_comes_with_its_network() {
    if role().is_none() {
        // The loopback is the only interface that every kernel can make, so the host's gets another name.
        let rename = "import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8923, struct.pack('16s24s', b'lo', b'card0'))
assert os.system('mount -t sysfs sysfs /sys') == 0
os.execvp(sys.argv[1], sys.argv[1:])";
        return passes(this_test_again(&["unshare", "-Urnm", "python3", "-c", rename], "renamed"));
    }
    let world = World::new(FULL);
    let mut job = world.job("cat /sys/class/net/card0/mtu");
    let denial = world.sandbox().explain_denial(&world.run(&job).failed(), &job).unwrap();
    assert_eq!(denial.grant, "--network host");
    job.grants.network = Network::Host;
    world.run(&job).passed();
}
