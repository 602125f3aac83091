//! Taking the credentials out of Maven's `settings.xml`.

use std::path::Path;

use quick_xml::events::Event;

use super::secrets::read_settings;

/// All that these elements hold is withheld. A profile's properties often have tokens.
const PRIVATE_ELEMENTS: &[&str] = &["servers", "proxies", "properties"];
/// The only elements whose text is kept.
const PUBLIC_ELEMENTS: &str = "id name mirrorOf layout mirrorOfLayouts blocked enabled updatePolicy checksumPolicy \
    activeByDefault jdk family arch version exists missing activeProfile pluginGroup offline interactiveMode";
/// Takes the place of an address that could hold a token. Maven knows a cached package's repository by its id.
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
        let mut is_public = false;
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
            let is_markup =
                matches!(event, Event::Start(_) | Event::End(_) | Event::Empty(_) | Event::Decl(_));
            if is_markup {
                is_public = PUBLIC_ELEMENTS.split_whitespace().any(|public| public == name);
            }
            if name == "localRepository" {
                settings.repository = Some(content.trim().to_owned());
            } else if PRIVATE_ELEMENTS.contains(&name.as_str()) {
                settings.has_secrets |= has_elements(content);
            } else if name == "url" && !is_plain_address(content.trim()) {
                settings.has_secrets = true;
                settings.cleaned += &format!("<url>{WITHHELD_URL}</url>");
            } else if !is_markup && !is_public && !written.trim().is_empty() {
                settings.has_secrets = true;
            } else {
                settings.cleaned += written;
            }
        }
    }
}

/// Whether this is a local folder, or a host and port with nothing more. A token may be anywhere else in an address.
fn is_plain_address(url: &str) -> bool {
    let is_host = |rest: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
    url.starts_with("file:///")
        || url.split_once("://").is_some_and(|(_, rest)| is_host(rest.trim_end_matches('/')))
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
