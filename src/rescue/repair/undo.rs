//! Undoes the latest repair or merge of a session.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::backup::{Backups, ChangedFile, digest};
use super::refusal::{Refusal, refuse_if_in_use};
use super::staged_file::StagedFile;
use crate::rescue::archive::Saved;
use crate::rotation::SessionId;
use crate::sys::transfer;

/// If `merged_from` is given, this refuses unless the latest change was the merge of that session.
pub fn undo(saved: &Saved, merged_from: Option<&SessionId>, force: bool) -> Result<()> {
    let backups = Backups::lock(&saved.id)?;
    refuse_if_in_use(saved, force)?;
    let backup = backups.latest().ok_or(Refusal::new("there is nothing to undo"))?;
    let manifest = backup.manifest()?;
    let folder = saved.folder();
    let copies = backup.copies();
    let other_change =
        "the latest change to the target is not that merge; to undo that change, run `rotate repair --undo`";
    ensure!(merged_from.is_none_or(|from| manifest.merged_from.as_ref() == Some(from)), Refusal::new(other_change));

    // A file may still have its old content, if the change or an earlier undo was killed halfway. That is no conflict.
    let mut changed = Vec::new();
    for ChangedFile { name, after } in &manifest.files {
        let now = digest(&folder.join(name))?;
        if now != digest(&copies.join(name))? {
            let file = name.display();
            let copies = copies.display();
            let reason = format!(
                "the session has gone on since: {file} changed, and an undo would lose that. The old files are in {copies}"
            );
            ensure!(now == *after, Refusal::new(reason));
            changed.push(name);
        }
    }
    StagedFile::clear_leftovers(saved);
    for name in changed {
        restore(saved, name, &copies).with_context(|| format!("cannot restore {}", folder.join(name).display()))?;
    }
    backup.discard();
    Ok(())
}

fn restore(saved: &Saved, name: &Path, copies: &Path) -> Result<()> {
    let copy = copies.join(name);
    let folder = saved.folder();
    if copy.exists() {
        let staged = StagedFile::new(saved, &folder.join(name), 0)?;
        transfer::keep_as(&copy, &staged.path)?;
        return staged.put_in_place();
    }
    fs::remove_file(folder.join(name))?;
    let new_folders = name.ancestors().skip(1).take_while(|parent| !copies.join(parent).exists());
    for parent in new_folders {
        let _ = fs::remove_dir(folder.join(parent));
    }
    Ok(())
}
