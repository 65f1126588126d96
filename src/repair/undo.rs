//! Takes back the latest mend or merge of a session.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::backup::{Backups, Outcome, digest};
use super::draft::Draft;
use super::{Refusal, folder_of, refuse_if_in_use};
use crate::host::saved::Saved;
use crate::rotation::SessionId;
use crate::sys::transfer;

/// With `merged_from`, the latest change has to be the merge of that session.
pub fn undo(saved: &Saved, merged_from: Option<&SessionId>, force: bool) -> Result<()> {
    let backups = Backups::lock(&saved.id)?;
    refuse_if_in_use(saved, force)?;
    let backup = backups.latest().ok_or(Refusal::NothingToUndo)?;
    let (manifest, folder, copies) = (backup.manifest()?, folder_of(saved), backup.copies());
    ensure!(merged_from.is_none_or(|from| manifest.merged_from.as_ref() == Some(from)), Refusal::NotThatMerge);

    // A file that is as it was before belongs to a change, or an undo, that a kill cut short.
    let mut changed = Vec::new();
    for Outcome { name, after } in &manifest.files {
        let now = digest(&folder.join(name))?;
        let is_as_before = now == digest(&copies.join(name))?;
        ensure!(is_as_before || now == *after, Refusal::HasGoneOn { file: name.clone(), backup: copies });
        changed.extend((!is_as_before).then_some(name));
    }
    Draft::clear_leftovers(saved);
    for name in changed {
        restore(saved, name, &copies).with_context(|| format!("cannot restore {}", folder.join(name).display()))?;
    }
    backup.discard();
    Ok(())
}

fn restore(saved: &Saved, name: &Path, copies: &Path) -> Result<()> {
    let (copy, folder) = (copies.join(name), folder_of(saved));
    if copy.exists() {
        let draft = Draft::new(saved, &folder.join(name), 0);
        transfer::keep_as(&copy, &draft.path)?;
        return draft.put_in_place();
    }
    fs::remove_file(folder.join(name))?;
    let new_folders = name.ancestors().skip(1).take_while(|parent| !copies.join(parent).exists());
    new_folders.for_each(|parent| drop(fs::remove_dir(folder.join(parent))));
    Ok(())
}
