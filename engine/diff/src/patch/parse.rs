//! Finding each file's section in a patch, and reading its headers.

use super::hunk::{Hunk, Kind, is_file_header};
use super::input::bare;
use super::names::{self, Side};
use super::{Action, Body, MAX_FILE_BYTES, PatchError, Section};
use crate::Mode;
use crate::binary::decode_line;

type Result<T> = std::result::Result<T, PatchError>;

const NO_BINARY_CONTENT: &str =
    "a binary file's content is left out; make the patch with `git diff --binary`";
const USE_UNIFIED: &str = "this is not a unified diff; make the patch with `git diff` or `diff -u`";

pub(super) fn sections(lines: &[&[u8]]) -> Result<Vec<Section>> {
    let mut parser = Parser { lines, at: 0, commit: 0 };
    let mut sections: Vec<Section> = Vec::new();
    while let Some(line) = parser.peek() {
        if line.starts_with(b"diff --git ") {
            sections.push(parser.git_section()?);
        } else if is_file_header(lines, parser.at) {
            sections.push(parser.plain_section()?);
        } else if line.starts_with(b"@@ -") {
            // Prose or a second fence stands between two hunks of one file.
            match sections.last_mut() {
                Some(Section { body: Body::Hunks(hunks), commit, .. })
                    if !hunks.is_empty() && *commit == parser.commit =>
                {
                    hunks.extend(parser.hunks()?);
                }
                _ => return Err(parser.error("a hunk has no file; put `---` and `+++` lines above it")),
            }
        } else {
            parser.pass_over(line)?;
        }
    }
    if sections.is_empty() { Err(PatchError::NoPatch) } else { Ok(sections) }
}

struct Parser<'a> {
    lines: &'a [&'a [u8]],
    at: usize,
    commit: usize,
}

/// Git's lines between `diff --git` and the content.
#[derive(Default)]
struct Extended {
    action: Option<Action>,
    target: Option<String>,
    mode: Option<Mode>,
    old_id: String,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a [u8]> {
        self.lines.get(self.at).map(|line| bare(line))
    }

    /// Takes the line if it starts with `start`, and gives the rest of it.
    fn take(&mut self, start: &str) -> Option<&'a [u8]> {
        let rest = self.peek()?.strip_prefix(start.as_bytes())?;
        self.at += 1;
        Some(rest)
    }

    fn error(&self, reason: &str) -> PatchError {
        PatchError::malformed(self.at.min(self.lines.len() - 1), reason)
    }

    /// Skips a line outside any section, unless it shows a change that would then be lost.
    fn pass_over(&mut self, line: &[u8]) -> Result<()> {
        let starts = |start: &str| line.starts_with(start.as_bytes());
        if starts("diff --cc ") || starts("diff --combined ") {
            return Err(self.error("this is the diff of a merge; make the patch against one parent"));
        } else if starts("*** Begin Patch") || line == b"***************" {
            return Err(self.error(USE_UNIFIED));
        } else if starts("Binary files ") && line.ends_with(b" differ") && !line.ends_with(b".pyc differ") {
            return Err(self.error(NO_BINARY_CONTENT));
        } else if starts("Only in ") && line.windows(2).any(|pair| pair == b": ") && !names_a_cache(line) {
            return Err(self.error("an added or deleted file is left out; make the patch with `diff -ruN`"));
        } else if starts("--- ") && self.lines.get(self.at + 1).is_some_and(|next| next.starts_with(b"+++ "))
        {
            return Err(self.error("no `@@` line follows the file's names; copy all of the patch"));
        }
        self.at += 1;
        if opens_commit(line) {
            self.commit += 1;
            self.pass_over_message()?;
        }
        Ok(())
    }

    /// A mail's message runs to the `---` line, and may quote a diff.
    fn pass_over_message(&mut self) -> Result<()> {
        let mail =
            || self.lines[self.at..].iter().map(|line| bare(line)).take_while(|line| !opens_commit(line));
        let encoded = mail().take_while(|line| !line.is_empty()).any(|header| {
            let encoding = header.strip_prefix(b"Content-Transfer-Encoding: ");
            matches!(encoding, Some(b"base64" | b"quoted-printable"))
        });
        if encoded {
            return Err(self.error("the mail is encoded; decode it with `git mailinfo`"));
        }
        // Without a summary of files there is no such line, but a hunk that removes `--` looks like one.
        let end = mail().position(|line| line == b"---");
        let summary_follows =
            |&end: &usize| mail().skip(end).any(|line| line.starts_with(b" ") && is_summary(line));
        self.at += end.filter(summary_follows).unwrap_or(0);
        Ok(())
    }

    fn sides(&mut self) -> Result<Option<(Side, Side)>> {
        let at = self.at;
        if !self.lines.get(at + 1).is_some_and(|next| next.starts_with(b"+++ ")) {
            return Ok(None);
        }
        let Some(old) = self.take("--- ") else { return Ok(None) };
        let new = self.take("+++ ").unwrap_or_default();
        Ok(Some((Side::parse(old, at)?, Side::parse(new, at + 1)?)))
    }

    fn hunks(&mut self) -> Result<Vec<Hunk>> {
        let mut hunks = Vec::new();
        while self.peek().is_some_and(|line| line.starts_with(b"@@")) {
            hunks.push(Hunk::parse(self.lines, &mut self.at)?);
        }
        Ok(hunks)
    }

    fn plain_section(&mut self) -> Result<Section> {
        let start = self.at;
        let (old, new) = self.sides()?.ok_or_else(|| self.error(USE_UNIFIED))?;
        let paths = names::of_pair(&old, &new, start)?;
        let hunks = self.hunks()?;
        let action = action_of(&old, &new, &hunks);
        Ok(Section {
            paths,
            action,
            mode: None,
            body: Body::Hunks(hunks),
            commit: self.commit,
            from_git: false,
        })
    }

    fn git_section(&mut self) -> Result<Section> {
        let start = self.at;
        let both_names = self.take("diff --git ").unwrap_or_default();
        let Extended { action, target, mode, old_id } = self.extended()?;
        let sides = self.sides()?;
        if target.is_some() != matches!(action, Some(Action::RenameFrom(_) | Action::CopyFrom(_))) {
            return Err(PatchError::malformed(start, "a rename or copy needs both a `from` and a `to` line"));
        }
        let named = match target {
            Some(target) => Some(target),
            None => names::of_git_line(both_names, start)?
                .filter(|path| sides.as_ref().is_none_or(|(_, new)| names::agrees(new, path))),
        };
        let paths = match (named, &sides) {
            (Some(path), _) => vec![path],
            (None, Some((old, new))) => names::of_pair(old, new, start)?,
            (None, None) => return Err(PatchError::malformed(start, "the line does not name one file")),
        };

        let body = if self.take("GIT binary patch").is_some() {
            self.binary(old_id)?
        } else if self.peek().is_some_and(|line| line.starts_with(b"Binary files ")) {
            if action != Some(Action::Delete) {
                return Err(self.error(NO_BINARY_CONTENT));
            }
            self.at += 1;
            Body::Binary { old_id, is_delta: false, size: 0, deflated: Vec::new() }
        } else {
            let hunks = self.hunks()?;
            if hunks.is_empty() && (sides.is_some() || (action.is_none() && mode.is_none())) {
                return Err(self.error("the file's header has no hunk below it; copy all of the patch"));
            }
            Body::Hunks(hunks)
        };
        let action = action.unwrap_or_else(|| match (&sides, &body) {
            (Some((old, new)), Body::Hunks(hunks)) => action_of(old, new, hunks),
            _ => Action::Modify,
        });
        Ok(Section { paths, action, mode, body, commit: self.commit, from_git: true })
    }

    fn extended(&mut self) -> Result<Extended> {
        let mut found = Extended::default();
        loop {
            let at = self.at;
            if let Some(mode) = self.take("new file mode ") {
                (found.action, found.mode) = (Some(Action::Create), Some(mode_of(mode, at)?));
            } else if let Some(mode) = self.take("deleted file mode ") {
                mode_of(mode, at)?;
                found.action = Some(Action::Delete);
            } else if let Some(mode) = self.take("new mode ") {
                found.mode = Some(mode_of(mode, at)?);
            } else if let Some(name) = self.take("rename from ") {
                found.action = Some(Action::RenameFrom(names::whole(name, at)?));
            } else if let Some(name) = self.take("copy from ") {
                found.action = Some(Action::CopyFrom(names::whole(name, at)?));
            } else if let Some(name) = self.take("rename to ").or_else(|| self.take("copy to ")) {
                found.target = Some(names::whole(name, at)?);
            } else if let Some(ids) = self.take("index ") {
                if ids.ends_with(b" 160000") {
                    mode_of(b"160000", at)?;
                }
                found.old_id =
                    ids.iter().take_while(|byte| byte.is_ascii_hexdigit()).map(|&b| b as char).collect();
            } else if ["old mode ", "similarity index ", "dissimilarity index "]
                .iter()
                .all(|start| self.take(start).is_none())
            {
                return Ok(found);
            }
        }
    }

    /// Reads the forward block. The reverse one below it is passed over as any other text.
    fn binary(&mut self, old_id: String) -> Result<Body> {
        const DAMAGED: &str = "the binary content is damaged; make the patch again with `git diff --binary`";
        let is_delta = self.peek().is_some_and(|line| line.starts_with(b"delta "));
        let size = self.take(if is_delta { "delta " } else { "literal " });
        let size = size.and_then(|size| str::from_utf8(size).ok()?.trim().parse().ok());
        let size: usize = size.ok_or_else(|| self.error(DAMAGED))?;
        if size > MAX_FILE_BYTES {
            return Err(PatchError::too_large("a binary file in the patch", MAX_FILE_BYTES));
        }
        let mut deflated = Vec::new();
        while let Some(line) = self.peek().filter(|line| !line.is_empty()) {
            deflated.extend(decode_line(line).ok_or_else(|| self.error(DAMAGED))?);
            self.at += 1;
        }
        if deflated.is_empty() {
            return Err(self.error(DAMAGED));
        }
        Ok(Body::Binary { old_id, is_delta, size, deflated })
    }
}

fn opens_commit(line: &[u8]) -> bool {
    let id = line.strip_prefix(b"From ").or_else(|| line.strip_prefix(b"commit "));
    id.and_then(|id| id.get(..40)).is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
}

fn is_summary(line: &[u8]) -> bool {
    let words = line.trim_ascii_start();
    let rest = &words[words.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    rest.starts_with(b" file changed") || rest.starts_with(b" files changed")
}

/// Whether an `Only in` line is about something that no change would hold anyway.
fn names_a_cache(line: &[u8]) -> bool {
    [": .git", ": .mendgate", ": .venv", ": __pycache__", "_cache", ": node_modules", ": target", ".pyc"]
        .iter()
        .any(|name| line.ends_with(name.as_bytes()))
}

fn action_of(old: &Side, new: &Side, hunks: &[Hunk]) -> Action {
    let only = |kind| hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| line.kind == kind);
    if old.name.is_none() || (old.at_epoch && only(Kind::Added)) {
        Action::Create
    } else if new.name.is_none() || (new.at_epoch && only(Kind::Removed)) {
        Action::Delete
    } else {
        Action::Modify
    }
}

fn mode_of(text: &[u8], index: usize) -> Result<Mode> {
    let bits = str::from_utf8(text).ok().and_then(|text| u32::from_str_radix(text.trim(), 8).ok());
    match bits.map(|bits| (bits >> 12, bits & 0o100 != 0)) {
        Some((0o10, false)) => Ok(Mode::File),
        Some((0o10, true)) => Ok(Mode::Executable),
        Some((0o12, _)) => Ok(Mode::Symlink),
        Some((0o16, _)) => Err(PatchError::malformed(
            index,
            "it moves a submodule; make the patch with `git diff --submodule=diff`",
        )),
        _ => Err(PatchError::malformed(index, "the mode is not that of a file or a link")),
    }
}
