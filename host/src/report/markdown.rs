//! Writing Markdown in which what users and their programs wrote stays text.

use mendgate_engine::Finding;

use super::plain;

/// A page under construction.
pub(super) struct Page {
    markdown: String,
    /// What opens a heading below the title.
    heading: &'static str,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { markdown: format!("# {}\n", text(title)), heading: "##" }
    }

    /// A page that will be pasted into another, and so has smaller headings.
    pub fn to_paste(title: &str) -> Self {
        Self { markdown: format!("## {}\n", text(title)), heading: "###" }
    }

    /// Folds what `content` writes under `label`, which is ours. With nothing written, there is no fold.
    pub fn folded(&mut self, label: &str, content: impl FnOnce(&mut Self)) -> &mut Self {
        let mut inside = Self { markdown: String::new(), heading: self.heading };
        content(&mut inside);
        if inside.markdown.is_empty() {
            return self;
        }
        self.paragraph(&format!("<details><summary>{label}</summary>\n{}\n</details>", inside.markdown))
    }

    /// `markdown` is ours, or has been through [`text`].
    pub fn paragraph(&mut self, markdown: &str) -> &mut Self {
        if !markdown.is_empty() {
            self.markdown.push_str(&format!("\n{}\n", markdown.trim_end()));
        }
        self
    }

    pub fn heading(&mut self, heading: &str) -> &mut Self {
        self.paragraph(&format!("{} {heading}", self.heading))
    }

    /// A list of plain text.
    pub fn list<T: AsRef<str>>(&mut self, items: impl IntoIterator<Item = T>) -> &mut Self {
        self.paragraph(
            &items.into_iter().map(|item| format!("- {}\n", text(item.as_ref()))).collect::<String>(),
        )
    }

    /// A heading and a list, or nothing if the list is empty.
    pub fn section<T: AsRef<str>>(&mut self, heading: &str, items: impl IntoIterator<Item = T>) -> &mut Self {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() { self.heading(heading).list(items) } else { self }
    }

    pub fn findings<'a>(
        &mut self,
        heading: &str,
        findings: impl IntoIterator<Item = &'a Finding>,
    ) -> &mut Self {
        self.section(heading, findings.into_iter().map(coded))
    }

    /// A table of plain text.
    pub fn table<const N: usize>(
        &mut self,
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> &mut Self {
        self.table_of(&head, rows)
    }

    /// The same, where the columns are not known in advance.
    pub fn table_of<Row: AsRef<[String]>>(
        &mut self,
        head: &[&str],
        rows: impl IntoIterator<Item = Row>,
    ) -> &mut Self {
        // In a table even a code span ends at a bar.
        let cell = |cell: &String| text(cell).replace("\\|", "|").replace('|', "\\|");
        let rows: String = rows
            .into_iter()
            .map(|row| format!("| {} |\n", Vec::from_iter(row.as_ref().iter().map(cell)).join(" | ")))
            .collect();
        self.paragraph(&format!("| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(head.len())))
    }

    pub fn block(&mut self, language: &str, content: &str) -> &mut Self {
        self.paragraph(&mendgate_engine::fenced(&plain(content)).replacen('\n', &format!("{language}\n"), 1))
    }

    pub fn finish(&mut self) -> String {
        std::mem::take(&mut self.markdown)
    }
}

/// A finding after its code, as plain text.
pub(super) fn coded(finding: &Finding) -> String {
    format!("`{}` {finding}", finding.code)
}

/// One line of Markdown that shows `said` as it is. A pair of backticks stays a code span, which is inert.
pub(super) fn text(said: &str) -> String {
    let line = plain(said).split_whitespace().collect::<Vec<_>>().join(" ");
    let parts: Vec<&str> = line.split('`').collect();
    let has_spans =
        parts.len() % 2 == 1 && parts[1..parts.len().max(2) - 1].iter().all(|part| !part.is_empty());
    // Quoted code with backticks of its own pairs them wrongly, which leaves a space at the edge of a span.
    if !has_spans || parts.iter().skip(1).step_by(2).any(|span| span.trim() != *span) {
        return escape(&line, true);
    }
    parts
        .iter()
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 { format!("`{part}`") } else { escape(part, at == 0) })
        .collect()
}

fn escape(text: &str, starts_line: bool) -> String {
    let chars: Vec<char> = text.chars().collect();
    let in_word = |at: usize| {
        at > 0
            && chars[at - 1].is_alphanumeric()
            && chars.get(at + 1).is_some_and(|next| next.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let opens_block = starts_line
            && (matches!((at, c), (0, '#' | '-' | '+' | '='))
                || (at > 0 && ".)".contains(c) && chars[..at].iter().all(char::is_ascii_digit)));
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // A mention would notify someone when the page is pasted.
            '@' if !in_word(at) => escaped.push_str("@&#8203;"),
            '_' if in_word(at) => escaped.push(c),
            _ if opens_block || "\\`*_[]|~$".contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(
            text("# <img src=x> [a](b) *c*\n\x1b[31m @all"),
            "\\# &lt;img src=x&gt; \\[a\\](b) \\*c\\* \u{fffd}\\[31m @&#8203;all"
        );
        assert_eq!(text("in `a<b` test_x"), "in `a<b` test_x");
        assert_eq!(text("``<b>` `x`"), "\\`\\`&lt;b&gt;\\` \\`x\\`");
        assert_eq!(text("to `a = `b`c` d"), "to \\`a = \\`b\\`c\\` d");
        assert!(Page::new("t").block("", "```\n# out").finish().contains("````\n```\n# out\n````"));
    }
}
