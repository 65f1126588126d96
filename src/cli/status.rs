//! `rotate status [SESSION]`

use anyhow::{Context, Result};

use serde::Serialize;

use super::gauge::gauge;
use super::{Finish, Format, chart, up_to_date, warn};
use crate::rotation::words::{self, report};
use crate::rotation::{DAY, Liveness, Session, Status, find_by_prefix};
use crate::store::Store;
use crate::sys;
use crate::text::{excerpt, grouped, table};
use crate::world::World;

/// How long the overview goes on showing a fault, or an ended session's attempts to clear.
const RECENT_MILLIS: i64 = DAY;

#[derive(Serialize)]
struct Detail {
    #[serde(flatten)]
    status: Status,
    timeline: Vec<chart::Point>,
}

pub fn run(prefix: Option<&str>, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let world = World::new(&store, None);
    let status = |session: Session| Status::of(&up_to_date(session, &world), &world);
    if let Some(prefix) = prefix {
        let session = store.session(&find_by_prefix(store.session_ids(), prefix)?)?;
        let session = session.context("the session's record has gone")?;
        let detail = Detail { timeline: chart::timeline(&store, &session), status: status(session) };
        let Detail { status, timeline } = &detail;
        format.print(&detail, || {
            let heading = format!("Session {} ({})\nin {}", status.id, status.host, status.project.display());
            let chart = status.budget.map(|budget| chart::draw(timeline, &budget, sys::now()));
            format!("{heading}\n\n{}{}", report::status(status, sys::now()), chart.unwrap_or_default())
        })?;
    } else {
        let now = sys::now();
        let is_recent =
            |session: &Session| session.attempts.last().is_some_and(|attempt| now - attempt.started_at < RECENT_MILLIS);
        let sessions = store.session_ids().filter_map(|id| store.readable_session(&id));
        let mut shown: Vec<_> = sessions
            .filter(|session| session.liveness(&world) != Liveness::Ended || is_recent(session))
            .map(status)
            .collect();
        shown.sort_by_key(|status| (!status.live, status.project.clone(), status.id.to_string()));
        format.print(&shown, || {
            overview(&shown) + &unseen(&shown) + &problems(&shown) + &recent_attempts(&shown) + &recent_faults(&store)
        })?;
        if let Some(line) = report::from_newer_version(&store.of_newer_version(store.session_ids())) {
            warn(&line);
        }
    }
    Ok(Finish::Success)
}

fn overview(shown: &[Status]) -> String {
    let live: Vec<_> = shown.iter().filter(|status| status.live).collect();
    if live.is_empty() {
        let some_are_unseen = shown.iter().any(|status| status.perhaps_live);
        return if some_are_unseen { "No live session can be seen from here." } else { "No live sessions." }.into();
    }
    let row = |status: &Status| {
        let level = status.tokens.zip(status.budget);
        [
            status.id.short().into(),
            status.host.clone(),
            level.map_or("-".into(), |(tokens, budget)| {
                format!("{} {:>3}%", gauge(tokens, &budget, 20), budget.percent(tokens))
            }),
            status.tokens.map_or("-".into(), grouped),
            status.handover.as_ref().map_or("none", |listing| words::state(listing.state)).into(),
            excerpt(&status.project.file_name().unwrap_or_default().to_string_lossy(), 13),
        ]
    };
    let header = ["session", "host", "share of the budget", "tokens", "handover", "project"].map(String::from);
    let rows = table(&std::iter::once(header).chain(live.into_iter().map(row)).collect::<Vec<_>>());
    format!("{rows}\nBands ahead: w warn, f force, h hard.")
}

fn unseen(shown: &[Status]) -> String {
    let row = |status: &Status| {
        let tokens = status.tokens.map_or("-".into(), |tokens| format!("{} tokens", grouped(tokens)));
        [status.id.short().into(), status.host.clone(), tokens, excerpt(&status.project.to_string_lossy(), 40)]
    };
    let rows: Vec<_> = shown.iter().filter(|status| status.perhaps_live).map(row).collect();
    if rows.is_empty() {
        return String::new();
    }
    format!("\n\nThese are {}, in another container or on another machine:\n{}", report::PERHAPS_LIVE, table(&rows))
}

fn recent_attempts(shown: &[Status]) -> String {
    let mut attempts: Vec<_> =
        shown.iter().flat_map(|status| status.attempts.iter().map(|attempt| (&status.id, attempt))).collect();
    attempts.sort_by_key(|(_, attempt)| std::cmp::Reverse(attempt.started_at_ms));
    let rows: Vec<_> =
        attempts.iter().map(|(id, attempt)| [id.short().to_owned(), report::attempt(attempt, sys::now())]).collect();
    if rows.is_empty() { String::new() } else { format!("\n\nAttempts to clear, newest first:\n{}", table(&rows)) }
}

fn problems(shown: &[Status]) -> String {
    let lines = shown.iter().flat_map(|status| status.problems.iter().map(|problem| (status.id.short(), problem)));
    lines.map(|(id, problem)| format!("\nIn session {id}, rotate {problem}")).collect()
}

fn recent_faults(store: &Store) -> String {
    match store.faults_since(sys::now() - RECENT_MILLIS).pop() {
        Some(latest) => {
            format!("\nA fault was logged within the last day; `rotate doctor` shows more. The latest: {latest}")
        }
        None => String::new(),
    }
}
