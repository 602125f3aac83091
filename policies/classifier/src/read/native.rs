//! Crashes of C and C++ programs: sanitizer reports, failed assertions and uncaught exceptions.

use super::Scan;
use crate::fault::{Fault, Kind, Witness};
use crate::frame::Frame;
use crate::text::{after, has_any, starts_any};

pub fn crash(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let line = scan.line(at);
    if line.starts_with("==") {
        return sanitizer(scan, at);
    }
    let fault = if line.ends_with("' failed.") && line.contains(": Assertion `") {
        let frame = line.split(": ").find_map(|part| Frame::parse(part, ""));
        Fault::new(Kind::Assertion, Witness::Trace, line, at).with_frames(Vec::from_iter(frame))
    } else if line.starts_with("terminate called after throwing") {
        let at_boundary = has_any(line, &["out_of_range", "length_error", "bad_optional_access"]);
        let kind = if at_boundary { Kind::EdgeCase } else { Kind::Assertion };
        Fault::new(kind, Witness::Trace, line, at).with_evidence([at + 1])
    } else if starts_any(line, &["*** stack smashing detected", "*** buffer overflow detected"]) {
        Fault::new(Kind::EdgeCase, Witness::Trace, line, at)
    } else {
        return None;
    };
    scan.faults.push(fault);
    Some(at + 1)
}

fn sanitizer(scan: &mut Scan<'_>, at: usize) -> Option<usize> {
    let report = after(scan.line(at), "==ERROR: ")?;
    let error = after(report, "Sanitizer: ")?;
    let kind = match error.split(' ').next()? {
        "stack-overflow" => Kind::Timeout,
        // A leak is a defect, at no boundary.
        "detected" => Kind::Lint,
        _ => Kind::EdgeCase,
    };
    let end = scan.until(at + 1, |line| line.is_empty() || line.starts_with("=="));
    let frames = scan.span(at, end).iter().filter_map(|line| {
        let (function, place) = after(line, " in ")?.rsplit_once(' ')?;
        Frame::parse(place, function)
    });
    let message = report.split(" on ").next()?;
    scan.faults.push(Fault::new(kind, Witness::Trace, message, at).with_frames(frames.collect()));
    Some(end)
}
