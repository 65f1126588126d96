//! `rotate status [SESSION]`

use std::cmp::Reverse;

use anyhow::Result;
use serde::Serialize;

use super::gauge::gauge;
use super::{Finish, Format, chart, record_of, warn};
use crate::live_facts::LiveFacts;
use crate::report::SessionReport;
use crate::rotation::commands::status::{self, Overview};
use crate::rotation::size::Budget;
use crate::rotation::switch::to_user;
use crate::rotation::takeover::list;
use crate::rotation::{DAY, Liveness, Record, Settings, Source, find_by_prefix};
use crate::store::Store;
use crate::text::{excerpt, grouped, table};
use crate::{paths, settings, sys};

/// How long the list goes on showing a fault, or an ended session's attempts to rotate.
const RECENT_MILLIS: i64 = DAY;

type Shown = (Record, Overview);

#[derive(Serialize)]
struct Detail<'a> {
    #[serde(flatten)]
    report: SessionReport<'a>,
    timeline: &'a [chart::Point],
}

pub fn run(prefix: Option<&str>, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let live = LiveFacts::new(&store, None);
    match prefix {
        Some(prefix) => print_one(prefix, &live, format)?,
        None => print_all(&live, format)?,
    }
    Ok(Finish::Success)
}

fn shown(record: Record, live: &LiveFacts) -> Shown {
    let settings = settings::of(record.session());
    let facts = live.facts(&settings);
    let overview = Overview::of(&record, facts);
    (record.reviewed(facts), overview)
}

fn print_one(prefix: &str, live: &LiveFacts, format: Format) -> Result<()> {
    let record = record_of(live.store, &find_by_prefix(live.store.session_ids(), prefix)?)?;
    let (record, overview) = shown(record, live);
    let timeline = &chart::timeline(live.store, &record);
    format.print(&Detail { report: SessionReport::of(&record, &overview), timeline }, || {
        let session = record.session();
        let heading = format!("Session {} ({})\nin {}", session.id, session.host, session.project.display());
        let chart = record.work.size.last_budget().map(|budget| chart::draw(timeline, &budget, sys::now()));
        let status = status::text(&record, &overview, live.facts(&settings::of(session)));
        format!("{heading}\n\n{status}{}", chart.unwrap_or_default())
    })
}

fn print_all(live: &LiveFacts, format: Format) -> Result<()> {
    let store = live.store;
    let defaults = Settings::default();
    let facts = live.facts(&defaults);
    let is_of_interest = |record: &Record| {
        let has_recent_attempt =
            record.switch.attempts.latest().is_some_and(|last| facts.now - last.started_at < RECENT_MILLIS);
        has_recent_attempt || facts.liveness_of(record.session()) != Liveness::Ended
    };
    let records = store.session_ids().filter_map(|id| store.readable_record(&id)).filter(is_of_interest);
    let mut all: Vec<_> = records.map(|record| shown(record, live)).collect();
    all.sort_by_key(|(record, overview)| {
        (overview.liveness != Liveness::Running, record.session().project.clone(), record.session().id.clone())
    });
    let reports: Vec<_> = all.iter().map(|(record, overview)| SessionReport::of(record, overview)).collect();
    format.print(&reports, || {
        [running(&all), unseen(&all), problems(&all), attempts(&all), latest_fault(store)].concat()
    })?;
    if let Some(line) = list::from_newer_version(&store.of_newer_version(store.session_ids().map(Source::Live))) {
        warn(&line);
    }
    Ok(())
}

fn with_liveness(all: &[Shown], liveness: Liveness) -> impl Iterator<Item = &Shown> {
    all.iter().filter(move |(_, overview)| overview.liveness == liveness)
}

fn running(all: &[Shown]) -> String {
    let row = |(record, overview): &Shown| {
        let session = record.session();
        let share =
            |(tokens, budget): (u64, Budget)| format!("{} {:>3}%", gauge(tokens, &budget, 20), budget.percent(tokens));
        [
            session.id.short().into(),
            session.host.clone(),
            overview.tokens.zip(record.work.size.last_budget()).map_or("-".into(), share),
            overview.tokens.map_or("-".into(), grouped),
            record.handover().map_or("none", |handover| handover.state_name()).into(),
            excerpt(&paths::file_name(&session.project), 13),
        ]
    };
    let header = ["session", "host", "share of the budget", "tokens", "handover", "project"].map(String::from);
    let rows: Vec<_> = std::iter::once(header).chain(with_liveness(all, Liveness::Running).map(row)).collect();
    match rows.len() {
        1 if with_liveness(all, Liveness::Unknown).count() > 0 => "No live session can be seen from here.".into(),
        1 => "No live sessions.".into(),
        _ => table(&rows),
    }
}

fn unseen(all: &[Shown]) -> String {
    let row = |(record, overview): &Shown| {
        let session = record.session();
        let tokens = overview.tokens.map_or("-".into(), |tokens| format!("{} tokens", grouped(tokens)));
        [session.id.short().into(), session.host.clone(), tokens, excerpt(&session.project.to_string_lossy(), 40)]
    };
    let heading = format!("These are {}, in another container or on another machine", list::PERHAPS_LIVE);
    section(&heading, with_liveness(all, Liveness::Unknown).map(row).collect())
}

fn problems(all: &[Shown]) -> String {
    let lines = all
        .iter()
        .flat_map(|(record, overview)| overview.problems.iter().map(|line| (record.session().id.short(), line)));
    lines.map(|(id, problem)| format!("\nIn session {id}, rotate {problem}")).collect()
}

fn attempts(all: &[Shown]) -> String {
    let mut attempts: Vec<_> = all
        .iter()
        .flat_map(|(record, _)| record.switch.attempts.all().iter().map(|attempt| (&record.session().id, attempt)))
        .collect();
    attempts.sort_by_key(|(_, attempt)| Reverse(attempt.started_at));
    let rows = attempts.iter().map(|(id, attempt)| [id.short().to_owned(), to_user::attempt(attempt, sys::now())]);
    section("Attempts to rotate, newest first", rows.collect())
}

fn section<const N: usize>(heading: &str, rows: Vec<[String; N]>) -> String {
    if rows.is_empty() { String::new() } else { format!("\n\n{heading}:\n{}", table(&rows)) }
}

fn latest_fault(store: &Store) -> String {
    let line =
        |fault| format!("\nA fault was logged within the last day; `rotate doctor` shows more. The latest: {fault}");
    store.faults_since(sys::now() - RECENT_MILLIS).pop().map(line).unwrap_or_default()
}
