//! Reads what the reporters wrote into the scratch folder. The command could write there too, so nothing in it
//! is trusted to be a file, to be small or to be well formed.

mod events;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use mendgate_files::Folder as Scratch;

use crate::output::OutputBuffer;
use crate::paths::Root;
use crate::run::{Run, Runs};
use crate::runner;
use crate::runner::shared::rust_records::Sections;

const MAX_FILES: usize = 500_000;
const MAX_TOTAL_BYTES: u64 = 4 << 30;
const MAX_LINE_BYTES: u64 = 1 << 20;

pub(crate) const UNFINISHED: &str = "the runner ended or was stopped during this test";

/// The scratch folder's records, while they are being read.
pub(crate) struct Records<'a> {
    pub folder: Folder<'a>,
    pub root: &'a Root,
    pub sections: Sections,
    /// Takes the output that a killed wrapper had no time to show.
    pub output: &'a mut OutputBuffer,
    pub runs: Runs,
}

/// Reads every record, and gives one run a tool.
pub(crate) fn read(scratch: &Path, root: &Root, sections: Sections, output: &mut OutputBuffer) -> Vec<Run> {
    let Ok(scratch) = Scratch::open(scratch) else { return Vec::new() };
    let names = scratch.names().into_iter().flatten().take(MAX_FILES);
    let mut names: Vec<String> = names.filter_map(|name| name.into_string().ok()).collect();
    names.sort();
    let folder =
        Folder { scratch: &scratch, bytes_left: MAX_TOTAL_BYTES, is_damaged: names.len() == MAX_FILES };
    let mut records = Records { folder, root, sections, output, runs: Runs::default() };
    for name in &names {
        // A record's name is `KIND.RANDOM`. The reporters themselves have shorter endings.
        match name.split_once('.').filter(|(_, suffix)| suffix.len() > 4 && !suffix.contains('.')) {
            Some(("events", _)) => events::read(name, &mut records),
            Some((kind, _)) => runner::all().for_each(|runner| runner.read_record(kind, name, &mut records)),
            None => {}
        }
    }
    let mut runs = records.runs.into_vec();
    for run in &mut runs {
        runner::of(run.tool).finish_record(run);
        run.names_passes = true;
        run.cut_short |= records.folder.is_damaged || records.sections.is_open();
    }
    runs
}

/// Whether a package's script failed before its last command.
pub(crate) fn script_broke_off(scratch: &Path) -> bool {
    Scratch::open(scratch).is_ok_and(|scratch| scratch.exists("broke-off"))
}

pub(crate) struct Folder<'a> {
    scratch: &'a Scratch,
    bytes_left: u64,
    /// Whether something that looked like a record could not be read in full.
    pub is_damaged: bool,
}

impl Folder<'_> {
    /// Passes on each line of a file; a very long one, in pieces. A missing file has no lines.
    pub fn lines(&mut self, name: &str, mut take: impl FnMut(&str)) {
        let mut read = || -> io::Result<()> {
            let file = self.scratch.file(name)?;
            let size = file.metadata()?.len();
            self.bytes_left = self.bytes_left.checked_sub(size).ok_or(io::ErrorKind::FileTooLarge)?;
            let (mut file, mut line) = (BufReader::new(file.take(size)), Vec::new());
            while file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
                take(String::from_utf8_lossy(&line).trim_end_matches('\n'));
                line.clear();
            }
            Ok(())
        };
        self.is_damaged |= read().is_err_and(|error| error.kind() != io::ErrorKind::NotFound);
    }
}
