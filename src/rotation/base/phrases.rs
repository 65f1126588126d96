//! Phrases that several rooms use. Write for a tired user, and for an agent that knows nothing of rotate.

use super::carry_over::Timing;
use super::values::{Cause, Millis};
use crate::handover::secrets;
use crate::rotation::settings::Settings;
use crate::text::excerpt;

/// Scripts may compare these texts, since they are also the JSON field `outdated_by`.
pub fn cause(cause: &Cause) -> String {
    match cause {
        Cause::Prompt => "a new prompt".into(),
        Cause::MidTurnMessage => "a message typed mid-turn".into(),
        Cause::UserShell => "a !command".into(),
        Cause::Schedule => "a scheduled prompt".into(),
        Cause::Report => "a background task's report".into(),
        Cause::Tool(name) => format!("a tool call ({})", excerpt(name, 40)),
        Cause::FileChanged => "a change to its file that fails the check".into(),
        Cause::Rewind => "a rewind".into(),
    }
}

/// A sentence that names the source of a setting, with a space before it. It is empty for a default.
pub fn where_set(key: &str, settings: &Settings) -> String {
    settings.source_of(key).map_or_else(String::new, |source| format!(" {key} is set in {source}."))
}

pub fn age(then: Millis, now: Millis) -> String {
    match (now - then) / 60_000 {
        ..1 => "just now".into(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

pub fn timing(timing: &Timing, now: Millis) -> String {
    match timing {
        Timing::Every(interval) => format!("interval {}", duration(*interval)),
        Timing::Cron(expression) => format!("cron {}", serde_json::json!(expression)),
        Timing::Once(at) => {
            format!("once, in {} (stop it after its first run)", duration((at - now).max(60_000) / 60_000 * 60_000))
        }
        Timing::SelfPaced => "self-paced".into(),
    }
}

/// Uses the largest unit that gives a whole number: `90m`, `2h`.
fn duration(millis: Millis) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m")];
    let (size, unit) = units.into_iter().find(|(size, _)| millis % size == 0).unwrap_or((1000, "s"));
    format!("{}{unit}", millis / size)
}

/// One line with as many items as fit in `room` characters, and a count of the others. Empty if there are no items.
pub fn listing(label: &str, items: &[String], room: usize) -> String {
    let mut used = 0;
    let fits = |item: &String| {
        used += item.chars().count() + 2;
        used <= room
    };
    let shown: Vec<_> = items.iter().map(|item| excerpt(&secrets::clip(item, 400), 150)).take_while(fits).collect();
    counted_listing(label, &shown, items.len())
}

/// The same line for a caller that has chosen which of `count` items to show.
pub fn counted_listing(label: &str, shown: &[String], count: usize) -> String {
    match count - shown.len() {
        _ if count == 0 => String::new(),
        0 => format!("{label}: {}\n", shown.join("; ")),
        more => format!("{label}: {}; and {more} more that are not shown\n", shown.join("; ")),
    }
}
