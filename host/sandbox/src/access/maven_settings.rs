//! Taking the credentials out of Maven's `settings.xml`.

use std::path::Path;

use quick_xml::events::Event;

use super::secrets::{has_url_credentials, read_settings};

/// All that these elements hold is withheld. A profile's properties often have tokens.
const PRIVATE_ELEMENTS: &[&str] = &["servers", "proxies", "properties"];
/// Takes the place of an address with a password in it, since a repository must have one.
const WITHHELD_URL: &str = "https://withheld.invalid/";

#[derive(Default)]
pub(super) struct MavenSettings {
    /// The text without secrets, comments and `localRepository`.
    pub cleaned: String,
    pub has_secrets: bool,
    /// What `localRepository` says.
    pub repository: Option<String>,
}

impl MavenSettings {
    /// `None` if the file is missing or malformed.
    pub fn read(file: &Path) -> Option<Self> {
        let text = read_settings(file)?;
        let (mut reader, mut settings) = (quick_xml::Reader::from_str(&text), Self::default());
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().ok()?;
            let name = match &event {
                Event::Eof => return Some(settings),
                Event::Comment(_) => continue,
                Event::Start(element) => element.local_name().as_ref().to_owned(),
                _ => String::new(),
            };
            let is_whole =
                PRIVATE_ELEMENTS.contains(&name.as_str()) || name == "url" || name == "localRepository";
            let content = match &event {
                Event::Start(element) if is_whole => {
                    let span = reader.read_to_end(element.name()).ok()?;
                    text.get(span.start as usize..span.end as usize)?
                }
                _ => "",
            };
            let written = text.get(start..reader.buffer_position() as usize)?;
            if name == "localRepository" {
                settings.repository = Some(content.trim().to_owned());
            } else if PRIVATE_ELEMENTS.contains(&name.as_str()) {
                settings.has_secrets |= has_elements(content);
            } else if has_url_credentials(written) {
                settings.has_secrets = true;
                settings.cleaned +=
                    &if name == "url" { format!("<url>{WITHHELD_URL}</url>") } else { String::new() };
            } else {
                settings.cleaned += written;
            }
        }
    }
}

/// Maven's own file has examples of servers and proxies, in comments.
fn has_elements(content: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(content);
    loop {
        match reader.read_event() {
            Ok(Event::Eof) => return false,
            Ok(Event::Text(_) | Event::Comment(_)) => {}
            _ => return true,
        }
    }
}
