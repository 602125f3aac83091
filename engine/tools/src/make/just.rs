//! Rewrites a justfile as a makefile with the same lines, so that one reader serves both.

/// Recipes, their dependencies and variables carry over. Settings and attributes become directives.
pub(crate) fn as_makefile(justfile: &str) -> String {
    let lines = justfile.trim_start_matches('\u{feff}').lines();
    lines.map(|line| rewrite(&line.replace('$', "$$")) + "\n").collect()
}

fn rewrite(line: &str) -> String {
    if line.starts_with([' ', '\t']) {
        let mut pieces = line.trim_start().split("{{");
        let mut command = format!("\t{}", pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, rest) = piece.split_once("}}").unwrap_or((piece, ""));
            command.extend(["$(", name.trim(), ")", rest]);
        }
        // A `#!` line picks the recipe's interpreter, so it must not be dropped as a comment.
        return command.replacen("\t#!", "\t: #!", 1);
    }
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    match (first, line.split_once(":=")) {
        _ if line.starts_with('#') => line.to_owned(),
        ("import" | "import?", _) => format!("include {}", rest.replace(['"', '\''], "")),
        ("alias", Some(_)) => rest.replacen(":=", ":", 1),
        ("set" | "mod", _) => line.replace([':', '='], " "),
        (_, Some((name, value))) => format!("{name} = {}", value.trim().trim_matches(['"', '\''])),
        _ => match line.split_once(':').filter(|_| !line.starts_with('[')) {
            // The parameters go among the dependencies, where a change to their defaults shows.
            Some((head, dependencies)) => {
                let (name, parameters) = head.trim_start_matches('@').split_once(' ').unwrap_or((head, ""));
                let rest = format!("{dependencies} {parameters}").replace(['(', ')', '=', ':', '$'], " ");
                format!("{}: {rest}", name.trim_start_matches('@'))
            }
            None => line.replace([':', '='], " "),
        },
    }
}
