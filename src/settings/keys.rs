//! The values that each setting allows, and the changes that a project's file may not make.

use std::ops::RangeInclusive;

use super::Source;
use crate::handover::secrets::clip;
use crate::rotation::{AfterClear, ClearWith, MAX_CHARS_CEILING, Settings};
use crate::text::{excerpt, grouped};

pub const ALL: [&str; 14] = [
    "enabled",
    "budget_tokens",
    "warn_percent",
    "force_percent",
    "hard_percent",
    "min_work_tokens",
    "max_denials",
    "archive_keep",
    "max_chars",
    "words_chars",
    "auto_clear",
    "clear_with",
    "after_clear",
    "max_rotations",
];

const SWITCH: [(&str, bool); 4] = [("true", true), ("false", false), ("1", true), ("0", false)];
const CLEAR_WITH: [(&str, ClearWith); 5] = [
    ("auto", ClearWith::Auto),
    ("in_place", ClearWith::InPlace),
    ("native", ClearWith::Native),
    ("keys", ClearWith::Keys),
    ("respawn", ClearWith::Respawn),
];
const AFTER_CLEAR: [(&str, AfterClear); 2] = [("continue", AfterClear::Continue), ("wait", AfterClear::Wait)];

/// Sets one key. The error says why the value was not taken.
pub fn set(settings: &mut Settings, key: &str, value: &str, source: Source) -> Result<(), String> {
    let unless_project = |loosens: bool, what: &str| match loosens && source == Source::Project {
        true => Err(format!("a project's file cannot {what}")),
        false => Ok(()),
    };
    match key {
        "enabled" => settings.enabled = choice(value, &SWITCH)?,
        "budget_tokens" => settings.budget_tokens = Some(number(value, 1000..=100_000_000)?),
        "warn_percent" => settings.warn_percent = number(value, 1..=100)?,
        "force_percent" => settings.force_percent = number(value, 1..=100)?,
        "hard_percent" => settings.hard_percent = number(value, 1..=100)?,
        "min_work_tokens" => settings.min_work_tokens = number(value, 0..=100_000_000)?,
        "max_denials" => settings.max_denials = number(value, 0..=100)?,
        "archive_keep" => settings.archive_keep = number(value, 0..=10_000)? as usize,
        "max_chars" => settings.max_chars = number(value, 200..=MAX_CHARS_CEILING)? as usize,
        "words_chars" => settings.words_chars = number(value, 0..=200_000)? as usize,
        "auto_clear" => {
            let on = choice(value, &SWITCH)?;
            unless_project(on && !settings.auto_clear, "turn it back on")?;
            settings.auto_clear = on;
        }
        "clear_with" => {
            let method = choice(value, &CLEAR_WITH)?;
            unless_project(method == ClearWith::Respawn, "choose respawn")?;
            settings.clear_with = method;
        }
        "after_clear" => {
            let next = choice(value, &AFTER_CLEAR)?;
            unless_project(next != settings.after_clear && next == AfterClear::Continue, "turn it back to continue")?;
            settings.after_clear = next;
        }
        "max_rotations" => {
            let most = number(value, 0..=10_000)?;
            unless_project(most > settings.max_rotations, "raise it")?;
            settings.max_rotations = most;
        }
        _ => return Err("there is no such setting".into()),
    }
    Ok(())
}

fn number(value: &str, allowed: RangeInclusive<u64>) -> Result<u64, String> {
    value.trim().parse().ok().filter(|number| allowed.contains(number)).ok_or_else(|| {
        let (least, most) = (grouped(*allowed.start()), grouped(*allowed.end()));
        format!("`{}` is not a whole number from {least} to {most}, in plain digits", excerpt(&clip(value, 100), 30))
    })
}

fn choice<T: Copy>(value: &str, options: &[(&str, T)]) -> Result<T, String> {
    let found = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(value.trim()));
    found.map(|(_, option)| *option).ok_or_else(|| {
        let names: Vec<_> = options.iter().map(|(name, _)| *name).collect();
        format!("`{}` is not one of {}", excerpt(&clip(value, 100), 30), names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::rotation::{Basis, Budget, CompactionPoint};

    #[test]
    fn the_schema_and_the_manual_have_the_real_keys_ranges_and_defaults() {
        let schema: Value = serde_json::from_str(include_str!("../../docs/settings.schema.json")).unwrap();
        let manual = include_str!("../../docs/settings.md");
        assert_eq!(
            [schema["properties"].as_object().unwrap().len() - 1, manual.matches("\n| `").count()],
            [ALL.len(); 2]
        );
        let plain = |value: &Value| value.to_string().replace('"', "");
        let mut defaults = Settings::default();
        for key in ALL {
            let (property, default) = (&schema["properties"][key], plain(&schema["properties"][key]["default"]));
            assert!(manual.contains(&format!("\n| `{key}` | `{default}` |")), "{key}");
            set(&mut defaults, key, &default, Source::User).unwrap();

            let takes = |value: &str| set(&mut Settings::default(), key, value, Source::User);
            if let Some((least, most)) = property["minimum"].as_i64().zip(property["maximum"].as_i64()) {
                let taken = [least - 1, least, most, most + 1].map(|number| takes(&number.to_string()).is_ok());
                assert_eq!(taken, [false, true, true, false], "{key}");
            } else {
                let options =
                    property["enum"].as_array().map(|options| Vec::from_iter(options.iter().map(plain)).join(", "));
                assert!(
                    takes("?")
                        .unwrap_err()
                        .ends_with(&format!("one of {}", options.as_deref().unwrap_or("true, false, 1, 0")))
                );
            }
        }
        let budget = Budget::new(&Settings::default(), CompactionPoint { tokens: u64::MAX, basis: Basis::Window });
        let expected = Settings { budget_tokens: Some(budget.tokens), ..Settings::default() };
        assert_eq!(format!("{defaults:?}"), format!("{expected:?}"));
    }
}
