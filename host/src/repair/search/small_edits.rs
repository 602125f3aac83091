//! Trying small edits, the likeliest first.

use std::collections::{BTreeMap, BTreeSet};

use mendgate_engine::{Fault, TestKind};
use mendgate_syntax::{MutationKind, Variant, Vocabulary};

use super::Candidate;
use super::clues::{self, Clues};
use super::nearness::{FAR, nearness};
use super::sources::{PartId, Sources, splice};
use super::trace::Trace;
use super::trials::Trials;

const MAX_TRACED_FILES: usize = 100;
const MAX_PARTS: usize = 1000;
const QUOTED_CHARS: usize = 120;

struct Suspect {
    part: PartId,
    variant: Variant,
    odds: f64,
}

pub(super) fn search(sources: &Sources, clues: &Clues<'_>, trials: &mut Trials<'_>) -> Result<(), Fault> {
    let mut suspects = suspects(sources, clues, trials)?;
    let mut warmth = BTreeMap::new();
    // The likeliest comes last, and among equals the first in the source.
    suspects.reverse();
    suspects.sort_by(|a, b| a.odds.total_cmp(&b.odds));
    while !trials.is_over()
        && let Some(tried) = suspects.pop()
    {
        let Some(trial) = trials.attempt(candidate(sources, &tried))? else { continue };
        let share = trial.cleared as f64 / clues.request.failing_tests.len().max(1) as f64;
        let known = warmth.entry((tried.part, tried.variant.line)).or_insert(1.0);
        let gain = (1.0 + 8.0 * share) / *known;
        // An edit that mends some of the failures is likely to be beside the one that mends them all.
        if gain > 1.0 {
            *known *= gain;
            for suspect in suspects.iter_mut().filter(|suspect| suspect.part == tried.part) {
                suspect.odds *= match suspect.variant.line.abs_diff(tried.variant.line) {
                    0 => gain,
                    1..=3 => gain.sqrt(),
                    _ => 1.0,
                };
            }
            suspects.sort_by(|a, b| a.odds.total_cmp(&b.odds));
        }
    }
    trials.retry_timeouts()
}

fn suspects(sources: &Sources, clues: &Clues<'_>, trials: &mut Trials<'_>) -> Result<Vec<Suspect>, Fault> {
    let near = nearness(sources, clues);
    let mut parts: Vec<(PartId, f64)> = Vec::new();
    for (file, source) in sources.files.iter().enumerate().filter(|(_, source)| source.may_change) {
        let ids = (0..source.program.parts().len()).map(|part| (file, part));
        parts.extend(ids.map(|id| (id, near.get(&id).copied().unwrap_or(FAR))));
    }
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));

    let only_checks = clues.is_all(TestKind::Diagnostic);
    let mut trace = Trace::default();
    if !only_checks && !clues.is_all(TestKind::Build) {
        let mut files = BTreeSet::new();
        for ((file, _), _) in &parts {
            if files.len() < MAX_TRACED_FILES {
                files.insert(*file);
            }
        }
        trace = Trace::take(sources, files, trials)?;
        parts.sort_by_key(|((file, _), _)| trace.entered(*file) != Some(true));
    }

    let mut vocabulary = Vocabulary::default();
    sources.files.iter().for_each(|source| vocabulary.count(&String::from_utf8_lossy(&source.entry.bytes)));
    vocabulary.learn(&clues.request.output);
    if let Some(diagnosis) = &clues.request.diagnosis {
        let complaint = diagnosis.summary.rsplit_once(" at ").map_or(&*diagnosis.summary, |(said, _)| said);
        clues::words(complaint).for_each(|word| vocabulary.doubt(word));
    }

    let mut suspects = Vec::new();
    for (part @ (file, at), nearness) in parts.into_iter().take(MAX_PARTS) {
        let variants = sources.files[file].program.variants(at, &vocabulary);
        // A long function is more often at fault than a short one, but not in proportion.
        let share = nearness / (variants.len() as f64 + 10.0).powf(0.25);
        for variant in variants {
            // When only a checker fails, nearly any edit can silence it. So only misspelt names and swaps on
            // the lines that it names are tried.
            let is_named = clues.lines.contains_key(&(file, variant.line));
            if only_checks
                && !(is_named && matches!(variant.kind, MutationKind::MisspeltName | MutationKind::Swap))
            {
                continue;
            }
            let odds = match trace.ran(file, variant.mark) {
                Some(true) => share.max(0.05),
                // The trace did not see it run, but that is not certain: it may have run while its module
                // loaded, or in a process whose output is lost.
                Some(false) => share * 0.01,
                None if trace.entered(file) == Some(false) => share * 0.3,
                None => share,
            };
            let odds = odds * variant.weight * support(sources, clues, file, &variant);
            suspects.push(Suspect { part, variant, odds });
        }
    }
    Ok(suspects)
}

/// How much likelier the failure's own lines and words make an edit.
fn support(sources: &Sources, clues: &Clues<'_>, file: usize, variant: &Variant) -> f64 {
    let around = (file, variant.line.saturating_sub(3))..=(file, variant.line.saturating_add(3));
    let by_line = clues.lines.range(around).map(|(&(_, line), weight)| match line == variant.line {
        true => 1.0 + 5.0 * weight,
        // What goes wrong on one line was often set up just before it.
        false if variant.line < line => 1.0 + 2.0 * weight,
        false => 1.0 + 0.5 * weight,
    });
    let source = &sources.files[file];
    let old = String::from_utf8_lossy(&source.entry.bytes[variant.range.clone()]);
    let code = quote_line(&source.entry.bytes, variant.range.start);
    let shares = clues::words(&code).filter_map(|word| clues.telling.get(word).copied());
    let by_test = 1.0 + 1.5 * shares.fold(0.0, f64::max);
    // Rust that compiles has no misspelt name, and few other names would have the right type.
    let is_checked = source.path.ends_with(".rs") && !clues.is_all(TestKind::Build);
    let is_said = |word: &str| word.len() > 1 && clues.words.contains(word);
    let by_word = match variant.kind {
        MutationKind::MisspeltName if is_checked => 0.1,
        MutationKind::WrongName if is_checked => 0.6,
        MutationKind::MisspeltName | MutationKind::MisspeltText if is_said(&old) => 10.0,
        MutationKind::MisspeltName | MutationKind::MisspeltText if is_said(&variant.text) => 3.0,
        MutationKind::WrongName | MutationKind::OffByOne if is_said(&old) || is_said(&variant.text) => 1.5,
        _ => 1.0,
    };
    let by_hang = if variant.in_loop && clues::hangs(clues.request) { 5.0 } else { 1.0 };
    by_line.fold(1.0, f64::max) * by_test * by_word * by_hang
}

fn candidate(sources: &Sources, Suspect { part: (file, part), variant, .. }: &Suspect) -> Candidate {
    let source = &sources.files[*file];
    let after = splice(&source.entry.bytes, &variant.range, &variant.text);
    let [old, new] = [&source.entry.bytes[..], &after].map(|bytes| quote_line(bytes, variant.range.start));
    let place = format!("{}:{}", source.path, variant.line);
    let name = &source.program.parts()[*part].name;
    let within = if name.is_empty() { String::new() } else { format!(" in `{name}`") };
    Candidate {
        edit: source.becomes(after),
        cause: format!("{}{within} at {place}: `{old}` should be `{new}`", variant.kind.in_words()),
        summary: format!("changed `{old}` to `{new}` at {place}"),
    }
}

/// The line around an offset, or as much of it as suits a sentence.
fn quote_line(bytes: &[u8], at: usize) -> String {
    let before = bytes[..at].iter().rev().take(QUOTED_CHARS / 2).take_while(|&&byte| byte != b'\n').count();
    let line = bytes[at - before..].split(|&byte| byte == b'\n').next().unwrap_or_default();
    String::from_utf8_lossy(line).trim().chars().take(QUOTED_CHARS).collect()
}
