//! `rotate hook HOST search`: the agent's tool. It changes nothing, so it passes by the rules.

use std::io::{self, Write};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::host::wire::Text;
use crate::live_facts::LiveFacts;
use crate::rotation::{SearchRequest, SessionId};
use crate::search::{self, Asker, Refusal};
use crate::settings;
use crate::store::Store;

#[derive(Deserialize)]
struct Payload {
    /// The shim names the session, so the agent cannot choose another chain.
    #[serde(alias = "sessionId")]
    session_id: SessionId,
    query: Text,
    at: Text,
}

pub fn serve(payload: &[u8]) -> Result<()> {
    let Payload { session_id, query, at } = serde_json::from_slice(payload)?;
    let store = Store::open()?;
    let live = LiveFacts::new(&store, None);
    let answer = match store.record(&session_id)? {
        Some(record) => {
            let request = SearchRequest { text: query.0, at: at.0 };
            let settings = settings::of(record.session());
            search::in_words(&request, &Asker::Tool, &record, &live.records(), live.facts(&settings))
        }
        None => search::wording::refusal(&Refusal::NoWork, &Asker::Tool),
    };
    Ok(writeln!(io::stdout(), "{}", json!({ "answer": answer }))?)
}
