//! Projects as maps of files.

use std::collections::BTreeMap;

use mendgate_tools::GatePlan;

pub type Files = BTreeMap<String, String>;

/// Each file starts with a line `@ path`.
pub fn files(text: &str) -> Files {
    let file = |part: &str| {
        let (path, text) = part.split_once('\n').unwrap_or((part, ""));
        (path.to_owned(), format!("{}\n", text.trim_end()))
    };
    format!("\n{text}").split("\n@ ").skip(1).map(file).collect()
}

pub fn argv(line: &str) -> Vec<String> {
    ["sh", "-c", line].map(str::to_owned).to_vec()
}

pub fn plan(line: &str, folder: &str, files: &Files) -> GatePlan {
    let paths: Vec<String> = files.keys().cloned().collect();
    GatePlan::new(&[argv(line)], folder, &paths, &|path| files.get(path).cloned())
}
