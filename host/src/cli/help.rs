//! The first page of `--help`, with the commands grouped by job. clap itself can only list them as one.

use clap::Command;

/// Each job and its commands. Those that no job names are listed under [`THE_REST`].
const JOBS: [(&str, &[&str]); 6] = [
    ("Make a change", &["fix", "generate"]),
    ("Judge a change", &["check", "verify", "replay"]),
    ("Decide on a run", &["apply", "approve", "reject", "resume"]),
    ("Look at runs", &["show", "runs", "audit", "clean"]),
    ("Work from inside an agent", &["start", "attempt", "mcp", "hook"]),
    ("Use one part", &["gate", "classify", "policy"]),
];
const THE_REST: &str = "Set up";

pub(super) fn grouped_by_job(program: Command) -> Command {
    let styles = program.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let names = || program.get_subcommands().map(Command::get_name);
    let width = names().map(str::len).max().unwrap_or_default();
    let rest: Vec<&str> = names().filter(|name| !JOBS.iter().any(|(_, its)| its.contains(name))).collect();
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (job, commands) in JOBS.into_iter().chain([(THE_REST, &rest[..])]) {
        template += &format!("\n{heading}{job}:{heading:#}\n");
        for command in commands.iter().filter_map(|name| program.find_subcommand(name)) {
            let about = command.get_about().cloned().unwrap_or_default();
            template += &format!("  {literal}{:width$}{literal:#}  {about}\n", command.get_name());
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}
