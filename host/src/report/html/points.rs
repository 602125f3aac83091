//! The list of the seven points.

use super::markup::Html;
use crate::report::points::{Point, Standing};

pub(super) fn write(html: &mut Html<'_>, points: &[Point<'_>]) {
    html.tag("ol class=points", |html| {
        for point in points {
            let item = match point.standing {
                Standing::Holds => "li class=good",
                Standing::Fails => "li class=bad",
                Standing::Waits => "li class=warn",
                Standing::Skipped | Standing::NotReached => "li class=idle",
            };
            html.tag(item, |html| {
                html.text("span class=number", &point.number.to_string());
                html.text("h3", point.title).text("b class=tag", point.standing.word());
                html.sentences(&point.evidence);
                html.findings(point.findings.iter().copied());
            });
        }
    });
}
