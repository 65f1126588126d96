//! What goes into the file that `rotate export` prints. `import.rs` takes such a file in.

use super::Step;
use super::freshness::take_late_edit;
use crate::handover::secrets::Masks;
use crate::handover::words::is_whole_sentences;
use crate::handover::{Claims, Export, ExportedMessage, FOLDER, MessageKind, normalised, without_users_words};
use crate::rotation::messages::cause;
use crate::rotation::state::pins::{MAX_PIN_CHARS, Pins};
use crate::rotation::{Facts, Session, Settings};

/// A session's handover, with the pins and the words that `/rotate resume` would deliver with it, and the warnings for
/// the user. Its secrets are masked.
pub fn export(source: &Session, no_words: bool, facts: Facts, settings: &Settings) -> Option<(Export, Vec<String>)> {
    let mut source = source.clone();
    let edit = take_late_edit(&mut source, facts, settings);
    let mut warnings = Vec::from_iter(why_behind(&source, facts).into_iter().chain(edit));
    let content = source.handover()?.content();
    let mut owner = Step::new(&mut source.clone(), facts, settings).with_latest_words(&source);
    let step = Step::new(&mut owner, facts, settings);
    let pins = &step.session.chain.pins;
    let rules = Claims::of(&content.text).standing_rules();
    let folder = Vec::from_iter(source.subfolder.iter().map(|name| name.to_string_lossy())).join("/");
    let mut export = Export {
        handover: content.text.clone(),
        branch: content.head.as_ref().and_then(|head| head.branch.clone()),
        commit: content.head.as_ref().and_then(|head| head.commit.clone()),
        folder: (!folder.is_empty()).then_some(folder),
        pins: pins.all().iter().filter(|pin| pin.quote.is_none()).map(|pin| pin.text.clone()).collect(),
        unpinned_rules: rules.iter().filter(|rule| pins.was_unpinned_anywhere(rule)).cloned().collect(),
        messages: Vec::new(),
    };
    if no_words {
        export.handover = without_users_words(&export.handover);
        warnings.extend(add_rules_of_messages(&mut export, pins, &rules));
    } else {
        export.messages = marked_messages(&step);
    }
    let secrets = Claims::of(&export.handover).likely_secrets();
    warnings
        .extend(secrets.into_iter().map(|(line, kind)| format!("a likely secret in line {line} is masked ({kind}).")));
    export.mask(&Masks::of(export.pins.iter().chain([&content.text])), settings.max_chars);
    Some((export, warnings))
}

fn marked_messages(step: &Step) -> Vec<ExportedMessage> {
    let mut messages = step.words_of(step.session);
    let marks = step.mark_messages(&mut messages);
    let marked = messages.into_iter().zip(marks).map(|(mut message, marks)| {
        message.is_open &= !marks.was_cut_short;
        ExportedMessage { message, is_pinned: marks.pin.is_some(), was_unpinned: marks.was_unpinned }
    });
    marked.collect()
}

/// Adds as pins the rules that were quoted from pinned messages. Returns a warning for each message whose rule cannot
/// stand without the rest of it.
fn add_rules_of_messages(export: &mut Export, pins: &Pins, listed: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (number, pin) in (1..).zip(pins.all()) {
        let Some(quote) = &pin.quote else { continue };
        let message = normalised(&pin.text);
        let mut rules = vec![quote];
        rules.extend(listed.iter().filter(|rule| message.contains(&normalised(rule))));
        let mut is_left_out = false;
        for rule in rules.into_iter().filter(|rule| !pins.was_unpinned_anywhere(rule)) {
            if rule.chars().count() > MAX_PIN_CHARS || !is_whole_sentences(rule, &message) {
                is_left_out = true;
            } else if export.pins.iter().all(|known| normalised(known) != normalised(rule)) {
                export.pins.push(rule.clone());
            }
        }
        if is_left_out {
            warnings.push(format!(
                "a rule of pin {number} is left out of the pins, because it cannot stand without the rest of your \
                 message. To send it, type it with /rotate pin."
            ));
        }
    }
    warnings
}

fn why_behind(source: &Session, facts: Facts) -> Option<String> {
    if let Some(by) = source.handover()?.outdated_by() {
        return Some(format!("the handover is outdated, because {} came after it.", cause(by)));
    }
    let advice = "the work went on after this handover, so it may be behind. For the present state, type /rotate write \
                  in the session or run rotate recover, and export again.";
    (!source.id.is_import() && has_taker_worked(source, facts)).then(|| advice.to_owned())
}

/// Whether the context that took the handover has done more than read it. If that cannot be told, it may have.
fn has_taker_worked(source: &Session, facts: Facts) -> bool {
    let Some(id) = source.handover().and_then(|handover| handover.delivered_to()) else { return false };
    let Some(taker) = facts.store.session(id) else { return true };
    if taker.handover().is_some() || taker.previous_leg().is_some_and(|leg| leg != source.id) {
        return true;
    }
    let history = facts.history.summary(&taker);
    // A host makes the transcript only with the first prompt.
    let is_unread = history.gap.is_some() && (facts.transcript.bytes(&taker) > 0 || taker.lifecycle.has_ended());
    // It is rotate that sets a goal again after a clear.
    is_unread
        || !history.latest_commands.is_empty()
        || history.messages.iter().any(|message| message.kind != MessageKind::Goal)
        || history.edits.iter().any(|path| !path.parent().is_some_and(|folder| folder.ends_with(FOLDER)))
}
