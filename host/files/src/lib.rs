//! Opens the files that untrusted input names, for mendgate (internal).
//!
//! A [`Boundary`] decides where a path may lead, by who named it. A [`Folder`] is a handle below which no link is
//! followed and only regular files are opened. `.ci/lint/opens.sh` keeps the host from opening a file in another way.

mod boundary;
mod folder;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use boundary::Boundary;
pub use folder::Folder;

/// Reads a regular file of at most `most` bytes. Links are followed, so the path must be one that the user chose.
pub fn read_trusted(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    read_file(open_regular(&path.canonicalize()?)?, most)
}

/// Opens a regular file that is no link, in a folder whose own path is trusted.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let (folder, name) = folder::split(path)?;
    Folder::open(&Path::new(".").join(folder))?.file(name)
}

/// Reads a stream to its end, unless it has more than `most` bytes.
pub fn read_stream(stream: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(most as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > most { Err(too_large(most)) } else { Ok(bytes) }
}

fn read_file(file: File, most: usize) -> io::Result<Vec<u8>> {
    // A sparse file costs its maker nothing, so the size is asked before any memory is spent.
    if file.metadata()?.len() > most as u64 { Err(too_large(most)) } else { read_stream(file, most) }
}

fn too_large(most: usize) -> io::Error {
    let limit = if most < 1 << 20 { format!("{most} bytes") } else { format!("{} MiB", most >> 20) };
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {limit}"))
}

fn refused(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, why)
}

fn refused_link(link: &Path) -> io::Error {
    refused(format!(
        "{} is a link that the project or a command could have planted; remove it, or name its target",
        link.display()
    ))
}
