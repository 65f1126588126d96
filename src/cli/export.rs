//! `rotate export [N or ID] [--no-words]`

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Finish, Format, choice, settings_of, warn};
use crate::handover::MAX_FILE_BYTES;
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::takeover::export::{Exported, export};
use crate::store::Store;
use crate::text::excerpt;

pub fn run(choice: Option<&str>, no_words: bool, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let live = LiveFacts::new(&store, None);
    let parcel = choice::handover(&live, choice)?;
    let settings = settings_of(&parcel);
    let facts = live.facts(&settings);
    if choice.is_none() {
        choice::ensure_no_guess(&parcel, &live.records(), facts)?;
    }
    let Exported { text, goal, branch, pins, messages, warnings } =
        export(parcel.clone(), !no_words, &live.records(), facts).context("the handover has gone")?;
    ensure!(
        text.len() as u64 <= MAX_FILE_BYTES,
        "with your messages the file would be over {} MB, which /rotate resume does not read; --no-words leaves them out",
        MAX_FILE_BYTES / 1_000_000
    );
    let mut handover = json!(HandoverReport::of(&parcel));
    handover["goal"] = json!(goal);
    handover["branch"] = json!(branch);
    let report =
        json!({ "handover": handover, "pins": pins, "messages": messages, "warnings": warnings, "text": text });
    format.print(&report, || text.trim_end().to_owned())?;
    if !format.json {
        // These go to standard error, so that standard output holds only the file.
        warn(&format!("exported {}: {}", parcel.id().label(), excerpt(&goal, 60)));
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
