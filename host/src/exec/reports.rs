//! Reading the report files that a gate names, for reader policies.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use mendgate_engine::{Fault, Gate, GateRun};

const MOST_FILES: usize = 200;
/// Of all the reports of one run, since the run's folder keeps them.
const MOST_BYTES: usize = 8 << 20;

/// Adds to `run` those of `written` that `gate` names. Only what this run wrote counts, so no old report is read.
/// `written` has each file's path from the project's root, and the place where it can be read now.
pub(super) fn collect(
    run: &mut GateRun,
    gate: &Gate,
    folder: &str,
    written: &[(String, PathBuf)],
) -> Result<(), Fault> {
    let is_report = gate.report_filter()?;
    let in_folder = written
        .iter()
        .filter_map(|(path, on_disk)| Some((Path::new(path).strip_prefix(folder).ok()?.to_str()?, on_disk)));
    let mut named: Vec<_> = in_folder.filter(|(path, _)| is_report(path)).collect();
    named.sort();
    if named.len() > MOST_FILES {
        run.unread_reports.push(format!("all but the first {MOST_FILES} of {} files", named.len()));
    }
    let mut room = MOST_BYTES;
    for (path, on_disk) in named.into_iter().take(MOST_FILES) {
        match read(on_disk, room) {
            Ok(bytes) => {
                room -= bytes.len();
                // A colour code inside a secret would hide it from the masking.
                let text = mendgate_results::plain_text(&String::from_utf8_lossy(&bytes));
                run.reports.insert(path.to_owned(), text);
            }
            Err(error) => run.unread_reports.push(format!("{path}: {error}")),
        }
    }
    Ok(())
}

/// As UTF-8, with no byte order mark.
fn read(path: &Path, room: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let text = mendgate_diff::decode_stream(mendgate_files::open_regular(path)?)?;
    text.take(room as u64 + 1).read_to_end(&mut bytes)?;
    match bytes.len() > room {
        true => Err(io::Error::other(format!("one run's reports may hold {} MiB in all", MOST_BYTES >> 20))),
        false => Ok(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_files_are_read_as_plain_text_and_within_the_limit() {
        let dir = tempfile::tempdir().unwrap();
        let large = vec![b'x'; MOST_BYTES];
        let files: [(&str, &[u8]); 5] = [
            ("app/out/a.txt", b"\xef\xbb\xbfo\x1b[0mn\0e\r\ntwo\r\n"),
            ("app/out/b.txt", b"\xff\xfeh\0i\0"),
            ("app/out/large.txt", &large),
            ("app/out/deep/c.txt", b"not named"),
            ("out/d.txt", b"another folder's"),
        ];
        let write = |(at, (path, bytes)): (usize, &(&str, &[u8]))| {
            let on_disk = dir.path().join(at.to_string());
            std::fs::write(&on_disk, bytes).unwrap();
            ((*path).to_owned(), on_disk)
        };
        let (mut gate, mut run) = (Gate::from("tool"), GateRun::default());
        gate.reports = vec!["./out/*.txt".to_owned()];
        collect(&mut run, &gate, "app", &Vec::from_iter(files.iter().enumerate().map(write))).unwrap();
        assert_eq!(format!("{:?}", run.reports), r#"{"out/a.txt": "one\ntwo\n", "out/b.txt": "hi"}"#);
        assert_eq!(run.unread_reports, ["out/large.txt: one run's reports may hold 8 MiB in all"]);
    }
}
