//! `rotate export [N or ID] [--no-words]`

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Finish, Format, choice, warn};
use crate::handover::{MAX_FILE_BYTES, check};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::export;
use crate::settings;
use crate::store::Store;
use crate::text::excerpt;

pub fn run(choice: Option<&str>, no_words: bool, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let session = choice::handover(&store, choice)?;
    let live = LiveFacts::new(&store, None);
    if choice.is_none() {
        choice::ensure_no_guess(&session, live.facts())?;
    }
    let (export, mut warnings) =
        export(&session, no_words, live.facts(), &settings::of(&session)).context("the handover has gone")?;
    let (text, pins, messages) = (export.write(), export.pins.len(), export.messages.len());
    ensure!(
        text.len() as u64 <= MAX_FILE_BYTES,
        "with your messages the file would be over {} MB, which /rotate resume does not read; --no-words leaves them out",
        MAX_FILE_BYTES / 1_000_000
    );
    if !no_words && session.chain.words.earlier().is_some_and(|key| store.words(key).is_none()) {
        warnings.push("your messages from earlier contexts may be missing, because their file is lost.".into());
    }
    // The stored goal and branch may hold what the export has masked or left out.
    let goal = check(&export.handover, usize::MAX).map(|checked| checked.goal).unwrap_or_default();
    let mut handover = json!(HandoverReport::of(&session));
    handover["goal"] = json!(goal);
    handover["branch"] = json!(export.branch);
    let report =
        json!({ "handover": handover, "pins": pins, "messages": messages, "warnings": warnings, "text": text });
    format.print(&report, || text.trim_end().to_owned())?;
    if !format.json {
        // These go to standard error, so that standard output holds only the file.
        warn(&format!("exported {}: {}", session.handover_id().label(), excerpt(&goal, 60)));
        warn(&match messages {
            0 => format!("this holds the handover and your pins ({pins}), without your messages."),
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
