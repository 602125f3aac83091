//! Ceilings by role, and keeping what is the repairer's from every other command.

use std::path::Path;

use mendgate_engine::{Fault, Grants, HostGrant, codes};

use super::{InForce, Rules};
use crate::grants::{check_ceiling, real_path};

/// Whose grants a ceiling caps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Gates, set-up commands and the reviewer.
    Gate,
    Repairer,
}

impl Rules {
    fn repairers_alone(&self) -> Grants {
        let [theirs, shared] =
            [&self.repairer_grants, &self.grants].map(|grants| grants.clone().unwrap_or_default());
        repairers_alone(&theirs, &shared)
    }

    /// The most that a command in `role` may be granted, if these rules cap it.
    pub(crate) fn ceiling_for(&self, role: Role) -> Option<Grants> {
        let Some(more) = self.repairer_grants.as_ref().filter(|_| role == Role::Repairer) else {
            return self.grants.clone();
        };
        let mut ceiling = self.grants.clone().unwrap_or_default();
        ceiling.extend(more);
        Some(ceiling)
    }
}

impl InForce {
    /// The variables, ports and sockets that any of the rules keep for the repairer.
    pub fn repairers_alone(&self) -> Grants {
        let mut all = Grants::default();
        self.each().for_each(|kept| all.extend(&kept.rules.repairers_alone()));
        all
    }

    /// The ceilings on a command in `role`, all of which hold.
    pub fn ceilings(&self, role: Role) -> Vec<Grants> {
        self.each().filter_map(|kept| kept.rules.ceiling_for(role)).collect()
    }

    /// Fails unless a command in `role` may have all that is asked.
    pub fn check_grants(&self, role: Role, asked: &Grants, dir: &Path) -> Result<(), Fault> {
        for kept in self.each().filter(|_| role == Role::Gate) {
            let taken = withhold(&mut asked.clone(), &kept.rules.repairers_alone(), dir).describe();
            if !taken.is_empty() {
                let message = format!(
                    "the rules of {} keep a variable, port or socket for the repairer, so no other command may \
                     have: {}; remove that, or ask the operator",
                    kept.given,
                    taken.join(", ")
                );
                return Err(Fault::invalid(codes::GRANT_CEILING, message));
            }
        }
        check_ceiling(asked, &self.ceilings(role), dir)
    }
}

/// The variables, ports and sockets in `repairer` that `shared` does not name too. A listed host on this
/// machine's loopback counts as its ports.
pub(crate) fn repairers_alone(repairer: &Grants, shared: &Grants) -> Grants {
    fn without<T: Clone + PartialEq>(all: &[T], shared: &[T]) -> Vec<T> {
        all.iter().filter(|item| !shared.contains(item)).cloned().collect()
    }
    let mut alone = Grants::default();
    alone.env = without(&repairer.env, &shared.env);
    let of_hosts = repairer
        .listed_hosts()
        .into_iter()
        .filter(HostGrant::is_loopback)
        .flat_map(|host| host.ports().to_vec());
    let ports: Vec<u16> = of_hosts.chain(repairer.ports.iter().copied()).collect();
    alone.ports = without(&ports, &shared.ports);
    alone.sockets = without(&repairer.sockets, &shared.sockets);
    alone
}

/// Takes out of `grants` all that leads to a variable, port or socket in `reserved`, and gives what it took. A
/// folder leads to the sockets in it, and the host's network to every port and socket.
pub(crate) fn withhold(grants: &mut Grants, reserved: &Grants, dir: &Path) -> Grants {
    let leads_to_socket = |path: &mut String| {
        let path = real_path(path, dir);
        let mut sockets = reserved.sockets.iter().map(|socket| real_path(socket, dir));
        sockets.any(|socket| socket.starts_with(&path) || path.starts_with(&socket))
    };
    let mut taken = Grants::default();
    taken.env = grants.env.extract_if(.., |name| reserved.env.contains(name)).collect();
    taken.ports = grants.ports.extract_if(.., |port| reserved.ports.contains(port)).collect();
    taken.sockets = grants.sockets.extract_if(.., leads_to_socket).collect();
    taken.read = grants.read.extract_if(.., leads_to_socket).collect();
    taken.write = grants.write.extract_if(.., leads_to_socket).collect();
    taken.network =
        grants.network.take_if(|on| *on && !(reserved.ports.is_empty() && reserved.sockets.is_empty()));
    taken
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_way_to_the_repairers_socket_is_withheld_and_nothing_else() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("run")).unwrap();
        std::os::unix::fs::symlink("run", dir.path().join("link")).unwrap();
        let grants = |written| serde_json::from_value::<Grants>(written).unwrap();
        let mut asked = grants(json!({
            "sockets": ["link/model.sock", "run/db.sock"], "read": ["run", "runs"], "write": ".", "network": true,
            "ports": 5432, "env": "URL",
        }));
        let taken = withhold(&mut asked, &grants(json!({"sockets": "run/model.sock"})), dir.path());
        assert_eq!(
            taken,
            grants(json!({"sockets": "link/model.sock", "read": "run", "write": ".", "network": true}))
        );
        assert_eq!(
            asked,
            grants(json!({"sockets": "run/db.sock", "read": "runs", "ports": 5432, "env": "URL"}))
        );
    }
}
