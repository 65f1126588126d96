//! The reasons why rotate refuses to change a session. They end in exit code 1, unlike errors.

use std::path::PathBuf;

use crate::host::saved::{InUse, Saved};
use crate::rotation::SessionId;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("session {id} is in use by process {1}; close it there first", id = .0.short())]
    InUse(SessionId, u32),
    #[error(
        "session {id} may be in use: the host lists it as open, and process {1} could have it; \
         close it, or add --force if it is not open",
        id = .0.short()
    )]
    PossiblyInUse(SessionId, u32),
    #[error(
        "session {id} may be in use: the host lists it as open, perhaps in another container; \
         close it, or add --force if it is not open",
        id = .0.short()
    )]
    PossiblyInUseOutOfSight(SessionId),
    #[error("another rotate is changing this session")]
    Busy,
    #[error("the log changed while rotate read it; nothing was changed")]
    ChangedMeanwhile,
    #[error("there is nothing to undo")]
    NothingToUndo,
    #[error("the latest change to the target is not that merge; to undo that change, run `rotate repair --undo`")]
    NotThatMerge,
    #[error(
        "the session has gone on since: {file} changed, and an undo would lose that. The old files are in {backup}"
    )]
    HasGoneOn { file: PathBuf, backup: PathBuf },
    #[error("session {id} is damaged; run `rotate repair {id} --apply` first", id = .0.short())]
    Damaged(SessionId),
    #[error("session {id} has no history", id = .0.short())]
    NoHistory(SessionId),
    #[error("the sessions belong to different repositories; --force merges them anyway")]
    OtherRepository,
    #[error("not merged; if they are one task, answer yes or add --yes")]
    NotConfirmed,
}

pub fn refuse_if_in_use(saved: &Saved, force: bool) -> Result<(), Refusal> {
    match saved.host.in_use(saved) {
        Some(InUse::Certainly { pid }) => Err(Refusal::InUse(saved.id.clone(), pid)),
        Some(InUse::Possibly { pid }) if !force => Err(Refusal::PossiblyInUse(saved.id.clone(), pid)),
        Some(InUse::OutOfSight) if !force => Err(Refusal::PossiblyInUseOutOfSight(saved.id.clone())),
        _ => Ok(()),
    }
}
