//! Puts one session's history before another's. Records keep their exact bytes, and each id appears only once.

mod copies;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fnv::FnvHashSet;
use serde::Serialize;

use super::archive::Saved;
use super::damage::shared_kinds::NO_FINAL_NEWLINE;
use super::damage::{Content, FileChange, Record};
use super::merger::{Merger, Repository, Role};
use super::progress;
use super::repair::Plan;
use super::repair::apply::Change;
use super::repair::backup::Backups;
use super::repair::edit::{Edits, Part};
use super::repair::open_file::Log;
use super::repair::pieces::{Piece, PieceReader, Shape};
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
    pub from: About,
    pub into: About,
    pub same_repository: bool,
    /// Records that only the source has.
    pub added: u64,
    /// Records that both have.
    pub shared: u64,
    /// The target's compactions. They are dropped, because they would hide the source's history.
    pub compactions_dropped: u64,
    /// The source's schedule records. They are left out, because the schedules would start to run in the target.
    pub schedules_left_out: u64,
    pub files: Vec<Copied>,
    /// Files that the history refers to but that cannot be copied.
    pub files_left_out: Vec<PathBuf>,
}

#[derive(Clone, Serialize)]
pub struct About {
    pub session: SessionId,
    pub repository: Option<String>,
    /// With its secrets redacted.
    pub first_prompt: Option<String>,
}

/// One of the two logs, with the edits that remove what the merged log leaves out.
struct Side<'a> {
    saved: &'a Saved,
    merger: &'a dyn Merger,
    log: Log,
    edits: Edits,
    /// The offset just after the opening record, or 0 until that is found.
    opening_end: u64,
    repository: Repository,
    first_prompt: Option<String>,
}

impl<'a> Side<'a> {
    fn open(saved: &'a Saved) -> Result<Self> {
        let (id, host) = (saved.id.short(), saved.host.title());
        let merger = saved
            .archive
            .merger()
            .with_context(|| format!("{id} is a session of {host}, and those cannot be merged"))?;
        let plan = Plan::make(saved, None, &progress::bar)?;
        let changes_files = plan.files.iter().any(|file| !matches!(file.content, Content::Gone));
        let damaged = Refusal::new(format!("session {id} is damaged; run `rotate repair {id} --apply` first"));
        ensure!(plan.edits.is_empty() && !changes_files, damaged);
        let log = plan.log.ok_or_else(|| no_history(saved))?;
        Ok(Self {
            saved,
            merger,
            log,
            edits: Edits::default(),
            opening_end: 0,
            repository: Repository::default(),
            first_prompt: None,
        })
    }

    /// Removes each record after the opening one for which `keeps` is false. `keeps` also gets the record's fingerprint
    /// and role. Unreadable lines are removed too, unless `keeps_debris` is set.
    fn filter_records(&mut self, keeps_debris: bool, mut keeps: impl FnMut(&Record, u64, Role) -> bool) -> Result<()> {
        let repairer = self.saved.archive;
        let bar = progress::bar("Comparing", self.log.size);
        PieceReader::new(&self.log, repairer, bar).each(&mut |Piece { span, shape, flaws, .. }| {
            let stays = match shape {
                Shape::Record { record, .. } if self.opening_end == 0 => {
                    if self.merger.role(record) == Role::Opening {
                        self.opening_end = span.end;
                        self.repository = self.merger.repository(&self.saved.transcript, record);
                    }
                    true
                }
                Shape::Record { record, .. } => {
                    self.first_prompt = self.first_prompt.take().or_else(|| self.merger.prompt(record));
                    keeps(record, repairer.fingerprint_of(record), self.merger.role(record))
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

    fn about(&self) -> About {
        About {
            session: self.saved.id.clone(),
            repository: self.repository.remote.clone().or_else(|| self.repository.folder.clone()),
            first_prompt: self.first_prompt.as_deref().map(|prompt| secrets::clip(prompt, PROMPT_CHARS)),
        }
    }
}

impl<'a> Merge<'a> {
    pub fn plan(from: &'a Saved, into: &'a Saved) -> Result<Self> {
        ensure!(from.id != into.id, "both name the same session");
        let (mut from, mut into) = (Side::open(from)?, Side::open(into)?);
        let (mut in_source, mut schedules) = (FnvHashSet::default(), FnvHashSet::default());
        let is_hosts_own = |file: &Path| from.merger.is_hosts_own(file);
        let mut named = ReferencedFiles::among(from.saved.log_folder(), &is_hosts_own);
        from.filter_records(false, |record, key, role| match role {
            Role::Opening => false,
            Role::Schedule => {
                schedules.insert(key);
                false
            }
            _ => {
                if role != Role::Bookkeeping {
                    named.search(record.text);
                }
                in_source.insert(key)
            }
        })?;
        let (mut shared, mut compactions_dropped) = (0, 0);
        into.filter_records(true, |_, key, role| {
            if in_source.contains(&key) {
                shared += 1;
                return false;
            }
            schedules.remove(&key);
            compactions_dropped += u64::from(role == Role::Compaction);
            !matches!(role, Role::Compaction | Role::CompactionStart)
        })?;

        let added = (in_source.len() as u64).saturating_sub(shared);
        let named = if added > 0 { named.files() } else { Vec::new() };
        let (files, files_left_out) = copies::plan(named, from.saved, into.saved, from.merger);
        let summary = Summary {
            from: from.about(),
            into: into.about(),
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
        from.log.refuse_if_changed(&from.saved.transcript)?;
        let opening = Part { log: &into.log, kept: 0..into.opening_end, inserted: &[] };
        let source = from.edits.parts(&from.log, from.opening_end);
        let target = into.edits.parts(&into.log, into.opening_end);
        // If the target has only its opening record, its one possible edit adds the line end that this record lacks.
        // That line end has to come before the source's records.
        let (first, second) = if into.opening_end == into.log.size { (target, source) } else { (source, target) };
        let parts = std::iter::once(opening).chain(first).chain(second).collect();
        let copy = |file: &Copied| FileChange {
            path: into.saved.log_folder().join(&file.to),
            content: Content::CopyOf(from.saved.log_folder().join(&file.from)),
        };
        let files: Vec<_> = self.summary.files.iter().map(copy).collect();
        let merged_from = Some(from.saved.id.clone());
        let change =
            Change { saved: into.saved, merged_from, log: Some(&into.log), edits: &into.edits, parts, files: &files };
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
