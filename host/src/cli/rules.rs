//! `--rules`, and the rules that the command line is under.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, Parser, value_parser};
use mendgate_engine::{Fault, codes};

use super::Context;
use super::flags::SandboxFlags;
use crate::Rules;
use crate::paths::boundary;
use crate::rules::file::{VARIABLE, unreadable};

const FLAG: &str = "rules";

/// Gives `--rules` to a command and to all below it. It is not one of clap's global flags, since those keep only
/// the values after the last subcommand, and so a later `--rules` would lift an earlier one.
pub(super) fn with_flag(command: Command) -> Command {
    let flag = Arg::new(FLAG)
        .long(FLAG)
        .value_name("FILE")
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .help(
            "An operator's rules; they hold as well as those of MENDGATE_RULES and /etc/mendgate/rules.yaml",
        )
        .help_heading("Everywhere");
    command.arg(flag).mut_subcommands(with_flag)
}

/// The files that `--rules` names, wherever it stands.
pub(super) fn named(matches: &ArgMatches) -> Vec<PathBuf> {
    let levels = std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1));
    levels.flat_map(|level| level.get_many::<PathBuf>(FLAG).into_iter().flatten().cloned()).collect()
}

/// The machine's rules, and then those in the `named` files.
pub(super) fn read(named: &[PathBuf], dir: &Path) -> Result<Vec<Rules>, Fault> {
    // A link in the project could lead to any file of the user's, and an error would quote a line of it.
    let of_variable = std::env::var_os(VARIABLE).and_then(|path| std::path::absolute(path).ok());
    for path in of_variable.iter().chain(named) {
        boundary(dir).resolve(path).map_err(|error| unreadable(path, &error))?;
    }
    let mut all = Rules::of_this_machine()?;
    for path in named {
        all.push(Rules::from_file(path)?);
    }
    Ok(all)
}

/// Each set of rules that a run would be under here, in words. It fails as a run would on a policy that cannot load.
pub(super) fn in_words(context: &Context) -> Result<Vec<String>, Fault> {
    /// The flags that variables can set.
    #[derive(Parser)]
    struct Variables {
        #[command(flatten)]
        flags: SandboxFlags,
    }

    let variables =
        Variables::try_parse_from(["mendgate"]).map_err(|error| Fault::invalid(codes::BAD_FLAGS, error))?;
    let host = context.host(Some(&variables.flags.ceilings))?;
    Ok(host.0.rules.each().map(|kept| kept.in_words()).collect())
}
