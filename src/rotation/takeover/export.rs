//! The file that takes a handover to another machine. `import.rs` takes such a file in.

use super::take::{giver, session_after};
use crate::handover::{FOLDER, MessageKind};
use crate::rotation::base::phrases::cause;
use crate::rotation::base::{Facts, Source};
use crate::rotation::delivery::{self, Parcel, gather};
use crate::rotation::note::take_late_edit;
use crate::rotation::records::Records;
use crate::text::excerpt;

/// All of it is masked, as in the file.
pub struct Exported {
    pub text: String,
    pub goal: String,
    pub branch: Option<String>,
    pub pins: usize,
    pub messages: usize,
    pub warnings: Vec<String>,
}

/// A handover, with the pins and the words that `/rotate resume` would deliver with it.
pub fn export(mut parcel: Parcel, with_words: bool, records: &Records, facts: Facts) -> Option<Exported> {
    let edit = parcel.file().and_then(|file| take_late_edit(&mut parcel.handover, &file, facts));
    let mut warnings = Vec::from_iter(why_behind(&parcel, records, facts).into_iter().chain(edit));
    let session_after = session_after(&parcel, None, records);
    let (mut delivery, _) = gather(giver(&parcel, session_after.as_ref()), None, facts);
    if !with_words {
        delivery.words_limit = 0;
    }
    warnings.extend(delivery::export::warnings(&delivery));
    let max_chars = facts.settings.max_chars;
    let file = delivery::export::file(&delivery, max_chars)?;
    // The stored goal may hold what the export has masked or left out.
    let goal = if parcel.is_rebuilt() && with_words {
        excerpt(
            file.messages.iter().find(|entry| !entry.message.from_file).map_or("unknown", |first| &first.message.text),
            120,
        )
    } else {
        crate::handover::check(&file.handover, usize::MAX).map(|checked| checked.goal).unwrap_or_default()
    };
    Some(Exported {
        text: file.write(),
        goal,
        branch: file.branch,
        pins: file.pins.len(),
        messages: file.messages.len(),
        warnings,
    })
}

fn why_behind(parcel: &Parcel, records: &Records, facts: Facts) -> Option<String> {
    if let Some(by) = parcel.handover.outdated_by() {
        return Some(format!("the handover is outdated, because {} came after it.", cause(by)));
    }
    let advice = "the work went on after this handover, so it may be behind. For the present state, type /rotate write \
                  in the session or /rotate:rotate-recover in another, and export again.";
    (!matches!(parcel.source, Source::File(_)) && has_taker_worked(parcel, records, facts)).then(|| advice.to_owned())
}

/// Whether the context that took the handover has done more than read it. If that cannot be told, it may have.
fn has_taker_worked(parcel: &Parcel, records: &Records, facts: Facts) -> bool {
    let Some(id) = parcel.handover.delivered_to() else { return false };
    let Some(record) = records.session(id) else { return true };
    let taker = record.session();
    if record.handover().is_some() || taker.previous_leg().is_some_and(|leg| leg != parcel.source) {
        return true;
    }
    let history = facts.history.summary(taker);
    // A host makes the transcript only with the first prompt.
    let is_unread = history.gap.is_some() && (facts.transcript.bytes(taker) > 0 || taker.lifecycle.has_ended());
    // It is rotate that sets a goal again after a clear.
    is_unread
        || history.has_run_commands
        || history.messages.iter().any(|message| message.kind != MessageKind::Goal)
        || history.edits.iter().any(|path| !path.parent().is_some_and(|folder| folder.ends_with(FOLDER)))
}
