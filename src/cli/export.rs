//! `rotate export [N or ID] [--no-words]`

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Finish, Format, choice, warn};
use crate::handover::{Claims, MAX_FILE_BYTES};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::messages::cause;
use crate::rotation::{Session, export};
use crate::settings;
use crate::store::Store;
use crate::text::excerpt;

pub fn run(choice: Option<&str>, no_words: bool, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let session = choice::handover(&store, choice)?;
    let (live, settings) = (LiveFacts::new(&store, None), settings::of(&session));
    let mut export = export(&session, live.facts(), &settings).context("the handover has gone")?;
    if no_words {
        export.messages.clear();
    }
    let (text, pins, messages) = (export.write(), export.pins.len(), export.messages.len());
    ensure!(
        text.len() as u64 <= MAX_FILE_BYTES,
        "with your messages the file would be over {} MB, which /rotate resume does not read; --no-words leaves them out",
        MAX_FILE_BYTES / 1_000_000
    );
    let mut warnings = warnings(&session, &export.handover, no_words);
    if !no_words && session.chain.words.earlier().is_some_and(|key| store.words(key).is_none()) {
        warnings.push("your messages from earlier contexts may be missing, because their file is lost.".into());
    }
    let handover = HandoverReport::of(&session);
    let report =
        json!({ "handover": handover, "pins": pins, "messages": messages, "warnings": warnings, "text": text });
    format.print(&report, || text.trim_end().to_owned())?;
    if !format.json {
        // These go to standard error, so that standard output holds only the file.
        let goal = session.handover().map_or("", |handover| &handover.content().goal);
        warn(&format!("exported {}: {}", session.handover_id().label(), excerpt(goal, 60)));
        warn(&match messages {
            0 => format!("this holds the handover and your typed pins ({pins}), without your messages."),
            _ => format!(
                "this holds the handover, your typed pins ({pins}) and your messages ({messages}), word for word. Read \
                 it before you share it; --no-words leaves the messages out."
            ),
        });
        warnings.iter().for_each(|warning| warn(warning));
        warn(
            "saved as a file, it is taken with /rotate resume FILE, in either host. It holds no code, so share the commits too.",
        );
    }
    Ok(Finish::Success)
}

fn warnings(session: &Session, handover: &str, no_words: bool) -> Vec<String> {
    let claims = Claims::of(handover);
    let outdated_by = session.handover().and_then(|handover| handover.outdated_by());
    let outdated = outdated_by.map(|by| format!("the handover is outdated, because {} came after it.", cause(by)));
    let was_taken =
        !session.id.is_import() && session.handover().is_some_and(|handover| handover.delivered_to().is_some());
    let behind = was_taken.then(|| {
        "the work went on after this handover, so it may be behind. For the present state, type /rotate write in the \
         session or run rotate recover, and export again."
            .to_owned()
    });
    let quotes_user = session.id.is_reconstruction() || !claims.standing_rules().is_empty();
    let quotes = (no_words && quotes_user).then(|| "the handover itself still quotes some of your words.".to_owned());
    let secrets =
        claims.likely_secrets().into_iter().map(|(line, kind)| format!("line {line} may hold a secret ({kind})."));
    outdated.into_iter().chain(behind).chain(quotes).chain(secrets).collect()
}
