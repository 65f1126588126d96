//! `rotate search [TEXT] [SESSION] [--at ADDRESS]`

use anyhow::{Context, Result, anyhow};

use super::{Finish, Format, current_project, record_of};
use crate::live_facts::LiveFacts;
use crate::rotation::commands::log;
use crate::rotation::{Liveness, Record, SearchRequest, find_session};
use crate::search::{self, Asker, Refusal, wording};
use crate::settings;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// The text, which is matched as it stands, in either letter case; put -- before one that starts with a dash
    text: Option<String>,
    /// The id of any session in the chain, or a unique prefix of it; by default this project's latest
    session: Option<String>,
    /// Print the whole item that has this address; TEXT is then not needed
    #[arg(long, value_name = "ADDRESS")]
    at: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub fn run(Args { mut text, mut session, at, format }: Args) -> Result<Finish> {
    let store = Store::open()?;
    let needs_no_text = at.as_deref().is_some_and(|at| !search::continues_list(at));
    if needs_no_text && session.is_none() {
        session = text.take().filter(|word| find_session(store.session_ids(), word).is_ok());
    }
    let live = LiveFacts::new(&store, None);
    let last = last_session(session.as_deref(), &live)?;
    let last = last.with_context(|| wording::refusal(&Refusal::NoWork, &Asker::Command))?;

    let request = SearchRequest { text: text.unwrap_or_default(), at: at.unwrap_or_default() };
    let asker = Asker::Shell(last.session().id.clone());
    let settings = settings::of(last.session());
    let answer = search::run(&request, &asker, &last, &live.records(), live.facts(&settings))
        .map_err(|refusal| anyhow!(wording::refusal(&refusal, &asker)))?;
    format.print(&answer, || wording::answer(&answer, &asker))?;
    Ok(Finish::Success)
}

/// The session at the end of the chain that is meant.
fn last_session(choice: Option<&str>, live: &LiveFacts) -> Result<Option<Record>> {
    let project = current_project()?;
    let settings = settings::load(&project);
    let facts = live.facts(&settings);
    let Some(choice) = choice else { return Ok(log::latest_chain(&project, &live.records(), facts)) };
    let named = record_of(live.store, &find_session(live.store.session_ids(), choice)?)?;
    // An agent names its own session, and must not be led into a branch that another has made of its work.
    if facts.liveness_of(named.session()) != Liveness::Ended {
        return Ok(Some(named));
    }
    Ok(Some(log::end_of_chain(named, &live.records(), facts)))
}
