//! Splits shell text into simple commands. It expands nothing.

/// The words of each simple command, in order, without redirections.
pub fn simple_commands(text: &str) -> Vec<Vec<String>> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut pieces = vec![String::new()];
    let (mut quote, mut escaped, mut in_comment, mut substitutions) = (None, false, false, 0_usize);
    let mut previous = ' ';
    for c in text.chars() {
        let mut splits = false;
        match c {
            _ if in_comment => (in_comment, splits) = (c != '\n', c == '\n'),
            _ if escaped => escaped = false,
            '\\' if quote != Some('\'') => escaped = true,
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '\'' | '"' | '`' => quote = Some(c),
            '(' if previous == '$' || substitutions > 0 => substitutions += 1,
            ')' if substitutions > 0 => substitutions -= 1,
            _ if substitutions > 0 => {}
            '#' if previous.is_whitespace() => in_comment = true,
            '&' if matches!(previous, '>' | '<') => {}
            '&' | '|' | ';' | '\n' | '(' | ')' => splits = true,
            _ => {}
        }
        match pieces.last_mut() {
            Some(piece) if !splits && !in_comment => piece.push(c),
            _ if splits => pieces.push(String::new()),
            _ => {}
        }
        previous = c;
    }
    let words = |piece: &String| shlex::split(piece).unwrap_or_else(|| vec![piece.clone()]);
    pieces.iter().map(words).map(without_redirections).filter(|words| !words.is_empty()).collect()
}

fn without_redirections(words: Vec<String>) -> Vec<String> {
    let mut is_target = false;
    let is_argument = |word: &String| {
        let operator = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let redirects = operator.starts_with(['<', '>']);
        let keep = !is_target && !redirects;
        is_target = redirects && operator.ends_with(['<', '>']);
        keep
    };
    words.into_iter().filter(is_argument).collect()
}

/// Whether a word has the form `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}
