//! `rotate log --since TIME`

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::log::Report;
use super::{Finish, Format, current_project};
use crate::live_facts::LiveFacts;
use crate::rotation::commands::since::{self, ChainSummary};
use crate::rotation::{HostFacts, Millis, Place, Record, RecordFacts};
use crate::settings;
use crate::store::Store;
use crate::sys::{self, files};

/// A host gives a hook 10 s, and the chain that is being read at this point may take a few more.
const PATIENCE_IN_HOST: Duration = Duration::from_secs(4);

struct Found {
    chains: Vec<ChainSummary>,
    text: String,
}

pub fn run(time: &str, format: Format) -> Result<Finish> {
    let Found { chains, text } = find(time, Place::Shell)?;
    format.print(&Vec::from_iter(chains.iter().map(report)), || text).map(|()| Finish::Success)
}

/// The answer to `/rotate log --since`. It can reach the model, so it has only this repository's chains.
pub fn answer(time: &str) -> Result<String> {
    Ok(find(time, Place::Host)?.text)
}

fn report(chain: &ChainSummary) -> Value {
    let mut report = json!(Report::of(&chain.log));
    report["goal"] = json!(chain.goal);
    report["last_worked_at_ms"] = json!(chain.last_worked);
    report
}

fn find(time: &str, place: Place) -> Result<Found> {
    let deadline = (place == Place::Host).then(|| Instant::now() + PATIENCE_IN_HOST);
    let store = Store::open()?;
    let live = LiveFacts::new(&store, None);
    let project = current_project()?;
    let zone = live.time_zone();
    let since = since::parse(time.trim(), sys::now(), &zone).map_err(anyhow::Error::msg)?;
    let sessions = match place {
        Place::Shell => store.latest_sessions(usize::MAX).collect(),
        Place::Host => live.recent_sessions(&project),
    };
    let active = sessions.into_iter().filter(|(record, changed)| is_active(record, *changed, since));
    let active = active.map(|(record, _)| record).collect();

    let mut chains = Vec::new();
    let mut unread = 0;
    for last in since::chain_ends(active, live.facts(&settings::load(&project))) {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            unread += 1;
            continue;
        }
        let settings = settings::of(last.session());
        chains.extend(ChainSummary::of(&last, since, &live.records(), live.facts(&settings)));
    }
    chains.sort_by_key(|chain| Reverse(chain.last_worked));
    Ok(Found { text: since::text(&chains, unread, since, place, &zone), chains })
}

/// A record stays as it is through most events, so the transcript's time counts too.
fn is_active(record: &Record, changed: Millis, since: Millis) -> bool {
    changed >= since || files::modified(&record.session().transcript).is_some_and(|written| written >= since)
}
