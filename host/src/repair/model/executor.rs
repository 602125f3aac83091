//! Carrying out a model's tool calls on the bench's tree and the edits made so far. What it is shown is
//! redacted and bounded, and it sees no file that the project ignores.

use std::collections::BTreeSet;
use std::time::Duration;

use mendgate_diff::{decode_text, folders_of};
use mendgate_engine::{Bench, Change, Entry, Fault, FileMode, RepairRequest, excerpt};
use regex::RegexBuilder;

use super::tools::{Call, offered};

const RESULT_BYTES: usize = 16_000;
const LINE_BYTES: usize = 1000;
const MATCH_BYTES: usize = 300;
const FILE_BYTES: usize = 4 << 20;
const SEARCHED_BYTES: usize = 256 << 20;
const OUTPUT_BYTES: usize = 8000;
/// What the redactor leaves in a secret's place.
const MARK: &str = "[redacted]";

/// An `Err` is told to the model, which may try again.
type ToolResult<T = String> = Result<T, String>;

pub(super) struct ToolExecutor<'a> {
    pub bench: &'a mut dyn Bench,
    pub edit: Change,
    request: &'a RepairRequest,
    files: BTreeSet<String>,
    key: Option<&'a str>,
}

impl<'a> ToolExecutor<'a> {
    pub fn new(
        bench: &'a mut dyn Bench,
        request: &'a RepairRequest,
        key: Option<&'a str>,
    ) -> Result<Self, Fault> {
        let files = bench.files()?.into_iter().collect();
        Ok(Self { bench, edit: Change::default(), request, files, key })
    }

    pub fn carry_out(&mut self, call: &Call, time_left: Duration) -> String {
        let tools = || offered(self.request.stage).map(|spec| spec.name);
        let told = match tools().find(|name| *name == call.name) {
            Some("list_files") => Ok(page(self.under(call).cloned(), "name a path")),
            Some("read_file") => self.read(call),
            Some("search") => self.search(call),
            Some("edit_file") => self.replace(call),
            Some("write_file") => self.write(call),
            Some("delete_file") => self.open(call).and_then(|(path, _)| self.put(path, None)),
            Some("run_target") => self.run_target(time_left),
            _ => Err(format!(
                "there is no such tool now; there are {}. To finish, reply with the JSON object and call none",
                tools().collect::<Vec<_>>().join(", ")
            )),
        };
        told.unwrap_or_else(|why| format!("error: {}", clip(&self.bench.redactor().redact(&why), LINE_BYTES)))
    }

    /// Turns a path that the model gave into one from the project's root. Gates print paths from the working
    /// folder, so those are accepted too.
    fn path(&self, written: &str) -> String {
        let parts = written.trim().split('/').filter(|part| *part != ".");
        let path = parts.collect::<Vec<_>>().join("/").trim_end_matches('/').to_owned();
        let in_folder = format!("{}/{path}", self.request.folder);
        if !self.files.contains(&path) && self.files.contains(&in_folder) { in_folder } else { path }
    }

    fn under(&self, call: &Call) -> impl Iterator<Item = &String> {
        let top = self.path(call.text("path").unwrap_or_default());
        self.files.iter().filter(move |path| top.is_empty() || std::path::Path::new(path).starts_with(&top))
    }

    fn entry(&self, path: &str) -> ToolResult<Option<Entry>> {
        match self.edit.get(path) {
            Some(file) => Ok(file.after.clone()),
            None => self.bench.read(path).map_err(|fault| fault.message),
        }
    }

    fn open(&self, call: &Call) -> ToolResult<(String, Entry)> {
        let path = self.path(call.text("path")?);
        let entry = if self.files.contains(&path) { self.entry(&path)? } else { None };
        let missing =
            || format!("the project has no file `{path}`; paths start at its root, as `list_files` shows");
        entry.ok_or_else(missing).map(|entry| (path.clone(), entry))
    }

    /// A file's text as the model sees it. It is redacted whole, before any lines are picked, since a private
    /// key is recognised only by its first line.
    fn shown(&self, entry: &Entry) -> ToolResult {
        if entry.mode == FileMode::Symlink {
            return Err(format!("that is a link to `{}`", String::from_utf8_lossy(&entry.bytes)));
        }
        let text = (entry.bytes.len() <= FILE_BYTES).then(|| decode_text(&entry.bytes));
        let text = text.filter(|text| !text.contains('\0')).ok_or("that file is binary, or over 4 MiB")?;
        Ok(self.bench.redactor().redact(&text).into_owned())
    }

    fn read(&self, call: &Call) -> ToolResult {
        let text = self.shown(&self.open(call)?.1)?;
        let first = call.number("start_line").unwrap_or(1);
        let last = call.number("end_line").unwrap_or(usize::MAX);
        let lines = (1..=last).zip(text.lines()).skip(first.saturating_sub(1));
        Ok(page(
            lines.map(|(number, line)| format!("{number}\t{}", clip(line, LINE_BYTES))),
            "give a `start_line`",
        ))
    }

    fn search(&self, call: &Call) -> ToolResult {
        let pattern = call.text("pattern")?;
        let build = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let pattern =
            build(pattern).or_else(|_| build(&regex::escape(pattern))).map_err(|error| error.to_string())?;
        let mut searched = 0;
        let matches = self.under(call).map_while(|path| {
            let entry = (searched <= SEARCHED_BYTES).then(|| self.entry(path).ok().flatten())?;
            searched += entry.as_ref().map_or(0, |entry| entry.bytes.len());
            // Redacting is the slow part, so it is kept for the files that match.
            let entry = entry.filter(|entry| pattern.is_match(&decode_text(&entry.bytes)));
            let text = entry.and_then(|entry| self.shown(&entry).ok()).unwrap_or_default();
            let lines = (1..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line));
            Some(
                lines
                    .map(|(number, line)| format!("{path}:{number}: {}", clip(line, MATCH_BYTES)))
                    .collect::<Vec<_>>(),
            )
        });
        let found = page(matches.flatten(), "narrow the pattern or the path");
        Ok(if searched > SEARCHED_BYTES {
            found + "[not every file was searched; name a path]"
        } else {
            found
        })
    }

    fn replace(&mut self, call: &Call) -> ToolResult {
        let (path, entry) = self.open(call)?;
        let shown = self.shown(&entry)?;
        let mut old = call.text("old")?.to_owned();
        let mut new = call.text("new")?.to_owned();
        if uses_crlf(&entry) {
            old = with_crlf(&old);
            new = with_crlf(&new);
        }
        // Found in what was shown, so that no guess at a secret is confirmed, and replaced in the bytes, so
        // that the rest of the file stays exact in any encoding.
        let finder = regex::bytes::Regex::new(&regex::escape(&old)).map_err(|error| error.to_string())?;
        let places: Vec<_> = finder.find_iter(&entry.bytes).take(2).map(|found| found.range()).collect();
        match places.as_slice() {
            _ if !shown.contains(&old) => {
                Err("`old` is not in the file; copy it exactly, without line numbers".to_owned())
            }
            [place] => {
                let bytes = [&entry.bytes[..place.start], new.as_bytes(), &entry.bytes[place.end..]].concat();
                self.put(path, Some(Entry { bytes: bytes.into(), mode: entry.mode }))
            }
            [] => Err("`old` holds redacted text, or the file is not UTF-8; edit a smaller part".to_owned()),
            _ => Err("`old` stands more than once in the file; include the lines round it".to_owned()),
        }
    }

    fn write(&mut self, call: &Call) -> ToolResult {
        let path = self.path(call.text("path")?);
        let content = call.text("content")?;
        if !self.files.contains(&path) {
            let is_in_the_way = self.under(call).next().is_some()
                || folders_of(&path).any(|above| self.files.contains(above));
            if self.bench.may_change(&path) && (is_in_the_way || self.entry(&path)?.is_some()) {
                return Err(format!("a folder, a file or an ignored file is in the way of `{path}`"));
            }
            return self.put(path, Some(Entry::file(content)));
        }
        let (_, entry) = self.open(call)?;
        if self.shown(&entry)?.contains(MARK) {
            return Err("part of that file is redacted, and would be lost; use `edit_file`".to_owned());
        }
        let content = if uses_crlf(&entry) { with_crlf(content) } else { content.to_owned() };
        self.put(path, Some(Entry { bytes: content.into_bytes().into(), mode: entry.mode }))
    }

    fn put(&mut self, path: String, after: Option<Entry>) -> ToolResult {
        if !self.bench.may_change(&path) {
            return Err(format!("`{path}` is outside the scope; if it must change, escalate"));
        }
        let before = self.bench.read(&path).map_err(|fault| fault.message)?;
        if self.key.is_some_and(|key| crate::repair::command::adds_key(&before, &after, key)) {
            return Err("that text holds the repairer's key".to_owned());
        }
        if after.is_some() {
            self.files.insert(path.clone());
        } else {
            self.files.remove(&path);
        }
        self.edit.set(path, before, after);
        Ok("done".to_owned())
    }

    fn run_target(&mut self, time_left: Duration) -> ToolResult {
        let run = self.bench.try_target(&self.edit, Some(time_left)).map_err(|fault| fault.message)?;
        let run = run.ok_or("the budget allows no more runs; give your answer")?;
        let output = excerpt(&self.bench.redactor().redact(&run.output), OUTPUT_BYTES);
        Ok(format!("{}: {}\n{output}", if run.is_green() { "passes" } else { "fails" }, run.summary()))
    }
}

fn uses_crlf(entry: &Entry) -> bool {
    let text = decode_text(&entry.bytes);
    2 * text.matches("\r\n").count() > text.matches('\n').count()
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn clip(line: &str, most: usize) -> String {
    format!("{}{}", &line[..line.floor_char_boundary(most)], if line.len() > most { "…" } else { "" })
}

/// As many of `lines` as fit in a result.
fn page(lines: impl Iterator<Item = String>, way_to_more: &str) -> String {
    let mut page = String::new();
    for line in lines {
        if page.len() + line.len() > RESULT_BYTES {
            return format!("{page}[there is more; {way_to_more}]\n");
        }
        page.extend([&line, "\n"]);
    }
    if page.is_empty() { "[nothing]\n".to_owned() } else { page }
}
