//! Puts one session's history before another's. Rows keep their exact bytes, and each id appears only once.

mod copies;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fnv::FnvHashSet;
use serde::Serialize;

use super::archive::Saved;
use super::damage::shared_kinds::NO_FINAL_NEWLINE;
use super::damage::{Content, RawRow};
use super::merger::{MergeRole, Merger, Repository};
use super::progress;
use super::repair::Plan;
use super::repair::apply::Change;
use super::repair::backup::Backups;
use super::repair::edit::{Edits, Part};
use super::repair::open_file::OpenFile;
use super::repair::pieces::{Piece, PieceKind, PieceReader};
use super::repair::refusal::{Refusal, refuse_if_in_use};
use crate::handover::secrets;
use crate::host::referenced_files::ReferencedFiles;
use crate::rotation::SessionId;
use copies::Copied;

const PROMPT_CHARS: usize = 300;

pub struct Merge<'a> {
    from: Side<'a>,
    into: Side<'a>,
    pub summary: Summary,
}

#[derive(Clone, Serialize)]
pub struct Summary {
    pub from: Description,
    pub into: Description,
    pub same_repository: bool,
    /// Rows that only the source has.
    pub added: u64,
    /// Rows that both have.
    pub shared: u64,
    /// The target's compactions. They are dropped, because they would hide the source's history.
    pub compactions_dropped: u64,
    /// The source's schedule rows. They are left out, because the schedules would start to run in the target.
    pub schedules_left_out: u64,
    pub files: Vec<Copied>,
    /// Files that the history refers to but that cannot be copied.
    pub files_left_out: Vec<PathBuf>,
}

#[derive(Clone, Serialize)]
pub struct Description {
    pub session: SessionId,
    pub repository: Option<String>,
    /// Its secrets are redacted.
    pub first_prompt: Option<String>,
}

/// One of the two transcripts, with the edits that remove what the merged transcript leaves out.
struct Side<'a> {
    saved: &'a Saved,
    merger: &'a dyn Merger,
    transcript: OpenFile,
    edits: Edits,
    /// The offset just after the opening row, or 0 until that is found.
    opening_end: u64,
    repository: Repository,
    first_prompt: Option<String>,
}

impl<'a> Side<'a> {
    fn open(saved: &'a Saved) -> Result<Self> {
        let id = saved.id.short();
        let host = saved.host.title();
        let merger = saved
            .archive
            .merger()
            .with_context(|| format!("{id} is a session of {host}, and those cannot be merged"))?;
        let plan = Plan::make(saved, None, &progress::bar)?;
        let changes_files = plan.files.iter().any(|file| !matches!(file.content, Content::Gone));
        let damaged = Refusal::new(format!("session {id} is damaged; run `rotate repair {id} --apply` first"));
        ensure!(plan.edits.is_empty() && !changes_files, damaged);
        let transcript = plan.transcript.ok_or_else(|| no_history(saved))?;
        Ok(Self {
            saved,
            merger,
            transcript,
            edits: Edits::default(),
            opening_end: 0,
            repository: Repository::default(),
            first_prompt: None,
        })
    }

    /// Removes each row after the opening one for which `keeps` is false. `keeps` also gets the row's fingerprint
    /// and role. Unreadable lines are removed too, unless `keeps_debris` is set.
    fn filter_rows(
        &mut self,
        keeps_debris: bool,
        mut keeps: impl FnMut(&RawRow, u64, MergeRole) -> bool,
    ) -> Result<()> {
        let repairer = self.saved.archive;
        let bar = progress::bar("Comparing", self.transcript.size);
        PieceReader::new(&self.transcript, repairer, bar).each(&mut |Piece { span, kind, flaws, .. }| {
            let stays = match kind {
                PieceKind::Row { row, .. } if self.opening_end == 0 => {
                    if self.merger.role(row) == MergeRole::Opening {
                        self.opening_end = span.end;
                        self.repository = self.merger.repository(&self.saved.transcript, row);
                    }
                    true
                }
                PieceKind::Row { row, .. } => {
                    self.first_prompt = self.first_prompt.take().or_else(|| self.merger.prompt(row));
                    keeps(row, repairer.fingerprint_of(row), self.merger.role(row))
                }
                _ => keeps_debris || self.opening_end == 0,
            };
            if !stays {
                self.edits.remove(span);
            } else if flaws.contains(&NO_FINAL_NEWLINE) {
                self.edits.insert(span.end, b"\n");
            }
            Ok(true)
        })?;
        ensure!(self.opening_end > 0, no_history(self.saved));
        Ok(())
    }

    fn description(&self) -> Description {
        Description {
            session: self.saved.id.clone(),
            repository: self.repository.remote.clone().or_else(|| self.repository.folder.clone()),
            first_prompt: self.first_prompt.as_deref().map(|prompt| secrets::clip(prompt, PROMPT_CHARS)),
        }
    }
}

impl<'a> Merge<'a> {
    pub fn plan(from: &'a Saved, into: &'a Saved) -> Result<Self> {
        ensure!(from.id != into.id, "both name the same session");
        let mut from = Side::open(from)?;
        let mut into = Side::open(into)?;
        let mut in_source = FnvHashSet::default();
        let mut schedules = FnvHashSet::default();
        let mut named = ReferencedFiles::among(from.saved.folder(), |file| from.merger.is_hosts_own(file));
        from.filter_rows(false, |row, key, role| match role {
            MergeRole::Opening => false,
            MergeRole::Schedule => {
                schedules.insert(key);
                false
            }
            _ => {
                if role != MergeRole::Bookkeeping {
                    named.search(row.text);
                }
                in_source.insert(key)
            }
        })?;
        let mut shared = 0;
        let mut compactions_dropped = 0;
        into.filter_rows(true, |_, key, role| {
            if in_source.contains(&key) {
                shared += 1;
                return false;
            }
            schedules.remove(&key);
            compactions_dropped += u64::from(role == MergeRole::Compaction);
            !matches!(role, MergeRole::Compaction | MergeRole::CompactionStart)
        })?;

        let added = (in_source.len() as u64).saturating_sub(shared);
        let named = if added > 0 { named.files() } else { Vec::new() };
        let (files, files_left_out) = copies::plan(named, from.saved, into.saved, from.merger);
        let summary = Summary {
            from: from.description(),
            into: into.description(),
            same_repository: is_same(&from.repository, &into.repository),
            added,
            shared,
            compactions_dropped: if added > 0 { compactions_dropped } else { 0 },
            schedules_left_out: schedules.len() as u64,
            files,
            files_left_out,
        };
        Ok(Self { from, into, summary })
    }

    pub fn refuse_if_unsafe(&self, force: bool) -> Result<()> {
        refuse_if_in_use(self.from.saved, force)?;
        refuse_if_in_use(self.into.saved, force)?;
        let other_repository =
            Refusal::new("the sessions belong to different repositories; --force merges them anyway");
        ensure!(self.summary.same_repository || force, other_repository);
        Ok(())
    }

    /// Returns the backup's folder.
    pub fn apply(self, force: bool) -> Result<PathBuf> {
        let Self { from, into, .. } = &self;
        let backups = Backups::lock(&into.saved.id)?;
        self.refuse_if_unsafe(force)?;
        from.transcript.refuse_if_changed(&from.saved.transcript)?;
        let opening = Part { transcript: &into.transcript, kept: 0..into.opening_end, inserted: &[] };
        let source = from.edits.parts(&from.transcript, from.opening_end);
        let target = into.edits.parts(&into.transcript, into.opening_end);
        // If the target has only its opening row, its one possible edit adds the line end that this row lacks.
        // That line end has to come before the source's rows.
        let mut parts = vec![opening];
        if into.opening_end == into.transcript.size {
            parts.extend(target.chain(source));
        } else {
            parts.extend(source.chain(target));
        }
        let files: Vec<_> = self.summary.files.iter().map(|file| file.change(from.saved, into.saved)).collect();
        let merged_from = Some(from.saved.id.clone());
        let change = Change {
            saved: into.saved,
            merged_from,
            transcript: Some(&into.transcript),
            edits: &into.edits,
            parts,
            files: &files,
        };
        let staged = change.stage(&backups, force)?;
        drop(self);
        staged.put_in_place()
    }
}

fn no_history(saved: &Saved) -> Refusal {
    Refusal::new(format!("session {} has no history", saved.id.short()))
}

/// Two checkouts of the same remote count as the same repository. So does a session whose folder is unknown.
fn is_same(one: &Repository, other: &Repository) -> bool {
    match (&one.remote, &other.remote) {
        (Some(one), Some(other)) => one == other,
        _ => one.folder.is_none() || other.folder.is_none() || one.folder == other.folder,
    }
}
