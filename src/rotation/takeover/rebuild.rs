//! A handover for a session that stopped without a current one, built from its files.
//!
//! It is stored under an id of its own. So it replaces nothing that an agent wrote, and no `/clear` can deliver it
//! unasked.

use std::path::{Path, PathBuf};

use crate::handover::{Draft, FirstStep, RecoveredSession};
use crate::rotation::base::{Facts, Origin, Session, Source};
use crate::rotation::delivery::Parcel;
use crate::rotation::note::{Content, Handover};
use crate::rotation::records::{Record, Records};
use crate::rotation::size::Size;
use crate::rotation::work::Work;
use crate::text::excerpt;

#[derive(Debug, thiserror::Error)]
pub enum RecoveryError {
    #[error("nothing is left of session {0}: no prompt, reply, edit, plan or summary")]
    NothingLeft(String),
    #[error("max_chars is {0}, which is too few for a reconstructed handover")]
    NoRoom(usize),
}

/// The handover built from what was recovered. It is listed in `project`.
pub fn rebuild(
    original: &Record,
    recovered: &RecoveredSession,
    project: &Path,
    records: &Records,
    facts: Facts,
) -> Result<Parcel, RecoveryError> {
    let Work { session, chain, .. } = &original.work;
    let max_chars = facts.settings.max_chars;
    let earlier = original.handover().cloned().or_else(|| inherited_handover(&original.work, records));
    let earlier = earlier.as_ref().map(Handover::content);
    let first_prompt = chain.words.first_prompt(facts);
    let first_prompt = first_prompt.as_deref().or(recovered.history.messages.first().map(|first| first.text.as_str()));
    let has_notes = recovered.plan.is_some() || !recovered.summaries.is_empty() || earlier.is_some();
    if recovered.conversation.turns.is_empty() && recovered.history.edits.is_empty() && !has_notes {
        return Err(RecoveryError::NothingLeft(session.id.short().into()));
    }
    let objective = recovered.objective.as_deref().or(original.switch.autopilot.objective()).map(str::to_owned);
    let draft = Draft {
        recovered: &RecoveredSession { objective, ..recovered.clone() },
        folder: &session.project,
        has_moved: session.project != project,
        first_prompt,
        earlier_handover: earlier.map(|content| content.text.as_str()),
        earlier_is_from_file: original.handover().is_none()
            && matches!(began_with(&original.work), Some(Source::File(_))),
        pins: &chain.pins.typed_rules(),
    };
    let goal = first_prompt.or(earlier.map(|content| content.goal.as_str())).unwrap_or("unknown");
    let content = Content {
        text: draft.write(max_chars).ok_or(RecoveryError::NoRoom(max_chars))?,
        goal: excerpt(goal, 120),
        first_step: FirstStep::Work,
        project: project.to_owned(),
        worktree: None,
        head: facts.history.git_head(project),
        files: Vec::new(),
        written: facts.mark_now(session),
    };
    let mut handover = Handover::accept(content, None, None);
    handover.set_words(original.handover().map(|own| own.words().to_vec()).unwrap_or_default());
    let mut size = Size::default();
    size.inherit_budget(&original.work.size);
    Ok(Parcel {
        source: Source::Rebuilt(session.id.clone()),
        // A recovery covers the whole transcript, whatever legs it has.
        writer: Some(Session { origin: Origin::default(), ..session.clone() }),
        subfolder: PathBuf::new(),
        handover,
        chain: chain.clone(),
        size,
    })
}

/// The handover with which the session's present leg began.
pub fn inherited_handover(work: &Work, records: &Records) -> Option<Handover> {
    records.get(&began_with(work)?)?.handover().cloned()
}

fn began_with(work: &Work) -> Option<Source> {
    work.session.previous_leg().or(work.chain.previous.clone())
}
