//! What goes into the file that `rotate export` prints. `import.rs` takes such a file in.

use super::Step;
use crate::handover::{Claims, Export, ExportedMessage};
use crate::rotation::{Facts, Session, Settings};

/// A session's handover, with the pins and the words that `/rotate resume` would deliver with it.
pub fn export(source: &Session, facts: Facts, settings: &Settings) -> Option<Export> {
    let content = source.handover()?.content();
    let mut owner = Step::new(&mut source.clone(), facts, settings).with_latest_words(source);
    let step = Step::new(&mut owner, facts, settings);
    let mut messages = step.words_of(step.session);
    let marks = step.mark_messages(&mut messages);
    let marked = messages.into_iter().zip(marks).map(|(mut message, marks)| {
        message.is_open &= !marks.was_cut_short;
        ExportedMessage { message, is_pinned: marks.pin.is_some(), was_unpinned: marks.was_unpinned }
    });
    let pins = &step.session.chain.pins;
    let mut unpinned_rules = Claims::of(&content.text).standing_rules();
    unpinned_rules.retain(|rule| pins.was_unpinned_anywhere(rule));
    let folder = Vec::from_iter(source.subfolder.iter().map(|name| name.to_string_lossy())).join("/");
    Some(Export {
        handover: content.text.clone(),
        branch: content.head.as_ref().and_then(|head| head.branch.clone()),
        commit: content.head.as_ref().and_then(|head| head.commit.clone()),
        folder: (!folder.is_empty()).then_some(folder),
        pins: pins.all().iter().filter(|pin| pin.quote.is_none()).map(|pin| pin.text.clone()).collect(),
        unpinned_rules,
        messages: marked.collect(),
    })
}
