//! `rotate recover [SESSION]`

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::{Finish, Format, current_project, warn};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rescue::{self, InUse, Indexed, Saved, progress, recovery};
use crate::rotation::takeover::list::PERHAPS_LIVE;
use crate::rotation::takeover::rebuild::rebuild;
use crate::rotation::{HistoryFacts, Liveness, Record, Session, Settings, find_by_prefix};
use crate::settings;
use crate::store::Store;
use crate::sys::{files, folders, git};

pub fn run(prefix: Option<&str>, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let here = current_project()?;
    let live = LiveFacts::new(&store, None);
    let mut known = known_sessions();
    let (saved, original) = match prefix {
        Some(prefix) => {
            let id = find_by_prefix(known.iter().map(|known| known.saved.id.clone()), prefix)?;
            known.retain(|known| known.saved.id == id);
            described(known.swap_remove(0), &store, &here)
        }
        None => latest_ended(known, &store, &here)?,
    };
    let session = original.session();
    let project = if session.project.is_dir() { session.project.clone() } else { here };

    let recovered = recovery::gather(&saved, None, &progress::bar);
    let settings = settings::load(&project.join(&session.subfolder));
    let parcel = rebuild(&original, &recovered, &project, &live.records(), live.facts(&settings))?;
    let text = &parcel.content().text;
    let report =
        json!({ "session": saved.id, "handover": HandoverReport::of(&parcel), "gaps": recovered.gaps, "text": text });
    format.print(&report, || text.trim_end().to_owned())?;
    let id = parcel.source.label();
    store
        .lock()
        .and_then(|writer| writer.save(&parcel.into()))
        .context("the handover is not listed for /rotate resume")?;
    if !format.json {
        // These go to standard error, so that standard output holds only the handover.
        recovered.gaps.iter().for_each(|gap| warn(gap));
        let project = project.display();
        warn(&format!("in a session in {project}, /rotate resume {id} continues from this."));
    }
    Ok(Finish::Success)
}

/// Every session that still has a log, or an entry in a host's index.
fn known_sessions() -> Vec<Indexed> {
    let logged = |saved: Saved| Indexed { last_active: files::modified(&saved.transcript), folder: None, saved };
    let mut known: Vec<_> = rescue::saved_sessions().into_iter().map(logged).collect();
    for indexed in rescue::ARCHIVES.into_iter().flat_map(|archive| archive.indexed()) {
        match known.iter_mut().find(|known| known.saved.id == indexed.saved.id) {
            Some(known) => {
                known.folder = indexed.folder;
                known.last_active = known.last_active.or(indexed.last_active);
            }
            None => known.push(indexed),
        }
    }
    known
}

/// The saved session together with rotate's own record of it. If rotate never saw the session, the record is a new one.
fn described(Indexed { saved, folder, .. }: Indexed, store: &Store, here: &Path) -> (Saved, Record) {
    let unseen = || {
        let folder = saved.archive.folder(&saved).or(folder);
        let root = |folder: PathBuf| if folder.is_dir() { git::worktree_root(&folder) } else { folder };
        Session::new(saved.id.clone(), saved.host.name(), folder.map_or_else(|| here.to_owned(), root), PathBuf::new())
    };
    let mut record = store.readable_record(&saved.id).unwrap_or_else(|| Record::new(unseen()));
    record.work.session.transcript = saved.transcript.clone();
    (saved, record)
}

fn latest_ended(mut known: Vec<Indexed>, store: &Store, here: &Path) -> Result<(Saved, Record)> {
    known.retain(|known| known.last_active.is_some());
    known.sort_by_key(|known| Reverse(known.last_active));
    let live = LiveFacts::new(store, None);
    // The empty path keeps a session with an unknown folder from matching any project.
    for (saved, record) in known.into_iter().map(|known| described(known, store, Path::new(""))) {
        let session = record.session();
        let is_held = || matches!(saved.in_use(), Some(InUse::Certainly { .. }));
        let has_worked = || record.work.chain.previous.is_some() || live.history.first_prompt(session).is_some();
        if !folders::is_same(&session.project, session.project_mark.as_deref(), here) || is_held() || !has_worked() {
            continue;
        }
        match live.facts(&Settings::default()).liveness_of(session) {
            Liveness::Running => {}
            Liveness::Ended => return Ok((saved, record)),
            // Skipping this session would recover an older one than the user has in mind.
            Liveness::Unknown => bail!(
                "this project's latest session, {id}, is {PERHAPS_LIVE}: its process cannot be seen from here. \
                 `rotate recover {id}` recovers it anyway",
                id = saved.id.short()
            ),
        }
    }
    bail!("this project has no ended session on either host; name one of another folder by its id")
}
