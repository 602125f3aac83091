//! Where CI services check a project out.

/// A `*` is any one name.
const WORKSPACES: &[&str] = &[
    "/home/runner/work/*/*",
    "/home/runner/_work/*/*",
    "/home/*/actions-runner/_work/*/*",
    "/Users/runner/work/*/*",
    "/__w/*/*",
    "/github/workspace",
    "/home/vsts/work/*/s",
    "/builds/*/*",
    "/home/circleci/project",
    "/home/travis/build/*/*",
    "/var/lib/jenkins/workspace/*",
    "/var/jenkins_home/workspace/*",
    "/var/lib/buildkite-agent/builds/*/*/*",
];
/// That of GitHub and Azure on Windows, after the drive.
const ON_WINDOWS: &str = "/a/*/*";

/// What follows the workspace in an absolute `path`, from its `/` on.
pub(super) fn after_workspace(path: &str) -> Option<&str> {
    match path.get(1..2) {
        Some(":") => after(ON_WINDOWS, &path[2..]),
        _ => WORKSPACES.iter().find_map(|workspace| after(workspace, path)),
    }
}

fn after<'a>(workspace: &str, path: &'a str) -> Option<&'a str> {
    workspace.split('/').skip(1).try_fold(path, |rest, wanted| {
        let rest = rest.strip_prefix('/')?;
        let (name, rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        // Beside the workspaces are the service's own `_temp` and `_actions`.
        (name == wanted || (wanted == "*" && !name.is_empty() && !name.starts_with('_'))).then_some(rest)
    })
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_-.".contains(c)
}

/// A CI step's shell text with `.` in place of the folder that the service checked the project out to.
pub fn without_workspace(command: &str) -> String {
    let (mut text, mut rest) = (String::new(), command);
    while let Some(at) = rest.find('/') {
        text.push_str(&rest[..at]);
        let word = &text[text.trim_end_matches(|c| is_in_name(c) || "/})*~".contains(c)).len()..];
        // A short option may have its path attached, as in `-I/usr/include`.
        let starts_path = word.is_empty() || (word.len() == 2 && word.starts_with('-'));
        let inside = after_workspace(&rest[at..]).filter(|_| starts_path);
        text.push(if inside.is_some() { '.' } else { '/' });
        rest = inside.unwrap_or(&rest[at + 1..]);
    }
    text + rest
}
