//! Every setting, declared once. The struct, its defaults, the parser, `rotate config`, the schema and the manual's
//! table all come from here. After a change, run `UPDATE_EXPECT=1 cargo test --lib settings` to rewrite the last two.

use serde_json::Value;

use super::instructions::{Instructions, TextOrSections};
use super::kinds::{Choice, Kind, Number, Optional, Switch};
use super::methods::{AfterRotation, ClearWith};
use super::source::SettingSource;

pub const DEFAULT_BUDGET_TOKENS: u64 = 400_000;
pub const DEFAULT_LEG_TOKENS: u64 = 100_000;
pub const DEFAULT_MAX_CLEARS: u64 = 25;
/// The largest `max_chars`. With full pins and a full appendix it fits a delivery's parts, even if all of it is emoji.
pub const MAX_CHARS_CEILING: u64 = 20_000;
pub const BUDGET_RANGE: Number = Number(1000, 100_000_000);

/// One setting, for code that knows it only by its name.
pub struct Key {
    pub name: &'static str,
    /// In Markdown.
    pub meaning: &'static str,
    pub get: fn(&Settings) -> Value,
    /// Returns the value as a file would hold it, or why it was not taken.
    pub set: fn(&mut Settings, &str, Author) -> Result<Value, String>,
    #[cfg(test)]
    pub(super) schema: fn() -> Value,
}

/// A project's file may have come with a cloned repository, so it may set only what is safe.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    User,
    /// It holds the settings as the user alone has made them.
    Project(&'a Settings),
}

/// Each setting says which values a project may give it, and what is refused otherwise.
macro_rules! settings {
    ($(
        $(#[doc = $meaning:literal])+
        $name:ident: $type:ty = $default:expr, $kind:expr,
        project_may |$users:pat_param, $new:pat_param| $is_safe:expr $(, but_not $what:literal)?;
    )*) => {
        #[derive(Clone, Debug)]
        pub struct Settings {
            $(pub $name: $type,)*
            /// How long an attempt to clear waits for running work, in milliseconds.
            pub clear_patience: i64,
            /// What was wrong with the sources, one sentence each.
            pub faults: Vec<String>,
            /// The key and the source of each value that was taken, in order.
            pub sources: Vec<(&'static str, SettingSource)>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* clear_patience: 60_000, faults: Vec::new(), sources: Vec::new() }
            }
        }

        pub static KEYS: &[Key] = &[$(Key {
            name: stringify!($name),
            meaning: concat!($($meaning,)+ $(" A project's file cannot ", $what, ".")?).trim_ascii_start(),
            get: |settings| $kind.to_json(&settings.$name),
            set: |settings, text, author| {
                let value: $type = $kind.parse(text)?;
                let is_safe: fn(&$type, &$type) -> bool = |$users, $new| $is_safe;
                if matches!(author, Author::Project(users) if !is_safe(&users.$name, &value)) {
                    return Err(concat!("a project's file cannot ", $($what)?).into());
                }
                let json = $kind.to_json(&value);
                $kind.apply(value, &mut settings.$name);
                Ok(json)
            },
            #[cfg(test)]
            schema: || Kind::<$type>::schema(&$kind),
        }),*];
    };
}

const CLEAR_WITH: Choice<ClearWith> = Choice(&[
    ("auto", ClearWith::Auto),
    ("in_place", ClearWith::InPlace),
    ("native", ClearWith::Native),
    ("keys", ClearWith::Keys),
    ("respawn", ClearWith::Respawn),
]);
const AFTER_CLEAR: Choice<AfterRotation> =
    Choice(&[("continue", AfterRotation::Continue), ("wait", AfterRotation::Wait)]);

settings! {
    /// `false` turns rotate off.
    enabled: bool = true, Switch,
        project_may |users, new| *users || !*new, but_not "turn it on if you have turned it off";
    /// The most that a context may use. The host's compaction point applies if it is lower.
    // It is `None` until the user sets it, since a chosen budget is enforced even where the window is unknown.
    budget_tokens: Option<u64> = None, Optional(BUDGET_RANGE, DEFAULT_BUDGET_TOKENS),
        project_may |_, new| *new >= Some(100_000), but_not "go below 100,000";
    /// How many tokens a context grows by before its agent is [invited](savings.md) to hand over. 0 means never. The
    /// default applies only if you have chosen no budget and no compaction window.
    leg_tokens: Option<u64> = None, Optional(Number(0, 100_000_000), DEFAULT_LEG_TOKENS),
        project_may |users, new| new == users || (*users != Some(0) && *new >= users.or(Some(DEFAULT_LEG_TOKENS))),
        but_not "lower it, or change it from 0";
    /// Where the warn band starts, as a share of the budget.
    warn_percent: u64 = 65, Number(1, 100),
        project_may |_, new| *new >= 50, but_not "go below 50";
    /// Where the force band starts.
    force_percent: u64 = 80, Number(1, 100),
        project_may |_, new| *new >= 50, but_not "go below 50";
    /// Where the hard band starts. If the three do not rise, the higher band wins.
    hard_percent: u64 = 90, Number(1, 100),
        project_may |_, new| *new >= 50, but_not "go below 50";
    /// How many tool calls the hard band denies before it only informs.
    max_denials: u64 = 3, Number(0, 100),
        project_may |_, _| true;
    /// How many tokens a fresh context may add before the guard warns its agent, so that rotation cannot loop.
    min_work_tokens: u64 = 20_000, Number(0, 100_000_000),
        project_may |users, new| new >= users, but_not "lower it";
    /// The handover's size limit, in characters.
    max_chars: usize = 8000, Number(200, MAX_CHARS_CEILING),
        project_may |_, new| *new >= 4000, but_not "go below 4,000";
    /// How many characters of [your own words](words.md#your-words) a delivery holds. A tenth of the budget applies
    /// if that is less, at four characters a token.
    words_chars: usize = 24_000, Number(0, 200_000),
        project_may |users, new| new >= users, but_not "lower it";
    /// How many delivered handovers each worktree keeps. Undelivered ones are removed
    /// [by age](privacy.md#what-is-stored).
    archive_keep: usize = 50, Number(0, 10_000),
        project_may |_, _| false, but_not "set it";
    /// Whether rotate [rotates in place](rotating.md) or [clears](rotating.md#clearing) by itself.
    auto_clear: bool = true, Switch,
        project_may |users, new| *users || !*new, but_not "turn it back on";
    /// How rotate gets a fresh context.
    clear_with: ClearWith = ClearWith::Auto, CLEAR_WITH,
        project_may |_, new| *new != ClearWith::Respawn, but_not "choose respawn";
    /// `wait` makes every fresh context wait for you, where you attend.
    after_clear: AfterRotation = AfterRotation::Continue, AFTER_CLEAR,
        project_may |users, new| *new == AfterRotation::Wait || new == users, but_not "turn it back to continue";
    /// How many clears may follow each other without a prompt from you. Once it is set, rotations in place count too.
    max_rotations: Option<u64> = None, Optional(Number(0, 10_000), DEFAULT_MAX_CLEARS),
        project_may |users, new| *new <= users.or(Some(DEFAULT_MAX_CLEARS)), but_not "raise it";
    /// [What the agent is told](#instructions) with each request for a handover.
    instructions: Instructions = Instructions::default(), TextOrSections,
        project_may |_, new| new.text.is_empty(),
        but_not "give text, only a list of further sections such as [\"Test results\"]";
}

impl Settings {
    /// `None` for a default.
    pub fn source_of(&self, key: &str) -> Option<&SettingSource> {
        self.sources.iter().rfind(|(name, _)| *name == key).map(|(_, source)| source)
    }
}

impl Key {
    /// The error names a likely key, if there is one.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        KEYS.iter().find(|key| key.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let name = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
            match KEYS.iter().find(|key| name.len() > 3 && key.name.replace('_', "").contains(&name)) {
                Some(key) => format!("there is no such setting, but there is {}", key.name),
                None => "there is no such setting".into(),
            }
        })
    }

    /// The meaning without its links.
    pub fn plain_meaning(&self) -> String {
        use pulldown_cmark::Event::{Code, Text};
        let words = pulldown_cmark::Parser::new(self.meaning).filter_map(|event| match event {
            Text(words) | Code(words) => Some(words.into_string()),
            _ => None,
        });
        words.collect()
    }
}
