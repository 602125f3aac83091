//! Writing HTML. Tags are literals of ours; every other string is redacted, bounded and escaped.

use mendgate_engine::{Finding, Redactor};

use crate::report::plain;

pub(super) const TEXT_BYTES: usize = 2000;
const LISTED: usize = 40;

/// A page under construction.
pub(super) struct Html<'a> {
    page: String,
    redactor: &'a Redactor,
}

impl<'a> Html<'a> {
    pub fn new(redactor: &'a Redactor) -> Self {
        Self { page: String::new(), redactor }
    }

    /// How many bytes are written.
    pub fn size(&self) -> usize {
        self.page.len()
    }

    pub fn finish(self) -> String {
        self.page
    }

    pub fn markup(&mut self, markup: &'static str) -> &mut Self {
        self.page.push_str(markup);
        self
    }

    /// An element. `tag` is its name with any attributes, as in `p class=note`.
    pub fn tag(&mut self, tag: &'static str, content: impl FnOnce(&mut Self)) -> &mut Self {
        self.markup("<").markup(tag).markup(">");
        content(self);
        self.markup("</").markup(tag.split_once(' ').map_or(tag, |(name, _)| name)).markup(">")
    }

    pub fn section(&mut self, id: &'static str, title: &'static str, content: impl FnOnce(&mut Self)) {
        self.markup("\n<section id=").markup(id).markup("><h2>").markup(title).markup("</h2>");
        content(self);
        self.markup("</section>");
    }

    /// An element that holds `text`.
    pub fn text(&mut self, tag: &'static str, text: &str) -> &mut Self {
        self.long_text(tag, text, TEXT_BYTES)
    }

    pub fn long_text(&mut self, tag: &'static str, text: &str, most: usize) -> &mut Self {
        let text = inert(self.redactor, text, most);
        self.tag(tag, |html| html.escape(&text))
    }

    /// Like [`Html::text`], for a part of something that was redacted whole.
    pub fn redacted_text(&mut self, tag: &'static str, text: &str, most: usize) -> &mut Self {
        self.tag(tag, |html| html.escape(&defused(text, most)))
    }

    /// Like [`Html::text`], but pairs of backticks mark code.
    pub fn prose(&mut self, tag: &'static str, text: &str) -> &mut Self {
        let text = inert(self.redactor, text, TEXT_BYTES);
        self.tag(tag, |html| {
            if text.matches('`').count() % 2 == 1 || text.contains("``") {
                return html.escape(&text);
            }
            for (at, part) in text.split('`').enumerate() {
                if at % 2 == 1 {
                    html.tag("code", |html| html.escape(part));
                } else {
                    html.escape(part);
                }
            }
        })
    }

    /// A list of the first items and how many more there are, or nothing if there are none.
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut item: impl FnMut(&mut Self, T)) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return;
        }
        self.markup("<ul>");
        for each in items.by_ref().take(LISTED) {
            item(self, each);
        }
        if let more @ 1.. = items.count() {
            self.text("li class=quiet", &format!("and {more} more"));
        }
        self.markup("</ul>");
    }

    pub fn sentences<T: AsRef<str>>(&mut self, items: impl IntoIterator<Item = T>) {
        self.list(items, |html, item| {
            html.prose("li", item.as_ref());
        });
    }

    pub fn findings<'f>(&mut self, findings: impl IntoIterator<Item = &'f Finding>) {
        self.list(findings, |html, finding| {
            html.tag("li class=finding", |html| html.finding(finding));
        });
    }

    pub fn finding(&mut self, finding: &Finding) {
        self.text(if finding.blocking { "b class='tag bad'" } else { "b class=tag" }, &finding.code);
        self.markup(" ").prose("span", &finding.to_string());
    }

    /// Labels with their values. An empty value is left out.
    pub fn facts<L: AsRef<str>, V: AsRef<str>>(&mut self, rows: impl IntoIterator<Item = (L, V)>) {
        const ROWS: usize = 200;
        let mut rows = rows.into_iter().filter(|(_, value)| !value.as_ref().is_empty()).peekable();
        if rows.peek().is_none() {
            return;
        }
        self.tag("dl", |html| {
            for (label, value) in rows.by_ref().take(ROWS) {
                html.text("dt", label.as_ref()).prose("dd", value.as_ref());
            }
            if let more @ 1.. = rows.count() {
                html.markup("<dt></dt>").text("dd class=quiet", &format!("and {more} more"));
            }
        });
    }

    /// A bar on a scale of `whole` that begins at `start`, with a length for each class.
    pub fn bar(&mut self, whole: u64, start: u64, parts: impl IntoIterator<Item = (&'static str, u64)>) {
        self.markup("<span class=bar aria-hidden=true>");
        for (class, length) in [("gap", start)].into_iter().chain(parts).filter(|(_, length)| *length > 0) {
            let percent = 100.0 * length as f64 / whole.max(1) as f64;
            self.page.push_str(&format!("<i class={class} style=width:{percent:.2}%></i>"));
        }
        self.markup("</span>");
    }

    fn escape(&mut self, text: &str) {
        self.page.push_str(&quick_xml::escape::escape(text));
    }
}

/// About `most` bytes of `text`, with no secret, and nothing that drives a terminal, reorders text or is no XML.
pub(in crate::report) fn inert(redactor: &Redactor, text: &str, most: usize) -> String {
    // Redact first: a cut could leave half a token that no pattern recognises.
    defused(&redactor.redact(text), most)
}

fn defused(text: &str, most: usize) -> String {
    let kept = plain(&text[..text.floor_char_boundary(most)]);
    let kept = kept.replace(['\u{61c}', '\u{200e}', '\u{200f}', '\u{fffe}', '\u{ffff}'], "\u{fffd}");
    if text.len() > most { kept + "…" } else { kept }
}
