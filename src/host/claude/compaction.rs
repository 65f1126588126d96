//! The size at which Claude Code compacts, read from its variables, flags and settings as the host reads them.

use std::collections::HashMap;
use std::env;
use std::path::Path;

use super::launch;
use crate::rotation::{Basis, CompactionPoint, HostLimits};
use crate::sys::process::Process;

/// The host compacts this far below its compaction window.
const BUFFER: u64 = 33_000;
/// The part of the buffer that is kept for the reply. A percentage is taken of the window without it.
const REPLY_RESERVE: u64 = 20_000;
/// The compaction window on models whose context window is larger.
const DEFAULT_WINDOW: u64 = 400_000;
const SMALLEST_CHOSEN_WINDOW: u64 = 100_000;
/// For the moment of a swap, the mod overrides the host's variables, and keeps the user's values in this one.
const USERS_LIMITS: &str = "CLAUDE_ROTATE_USERS_LIMITS";

pub fn point(limits: HostLimits) -> CompactionPoint {
    let percent = chosen_percent();
    let (window, basis) = match limits {
        HostLimits { reported_point: Some(tokens), .. } => (tokens.saturating_add(BUFFER), Basis::Reported),
        HostLimits { chosen_window: Some(chosen), window, .. } => {
            (chosen.min(window.unwrap_or(chosen)), Basis::ChosenWindow)
        }
        // A percentage turns the default compaction window off.
        HostLimits { window: Some(window), .. } if percent.is_some() => (window, Basis::Window),
        HostLimits { window: Some(window), .. } => (window.min(DEFAULT_WINDOW), Basis::Window),
        _ => (HostLimits::GUESSED_WINDOW, Basis::Guess),
    };
    let tokens = if window > BUFFER { window - BUFFER } else { window };
    // The point that the host reports takes no account of the percentage.
    match percent.map(|percent| (window.saturating_sub(REPLY_RESERVE) as f64 * percent / 100.0) as u64) {
        Some(lowered) if basis == Basis::Guess => CompactionPoint { tokens: tokens.min(lowered), basis },
        Some(lowered) if lowered < tokens => CompactionPoint { tokens: lowered, basis: Basis::ChosenWindow },
        _ => CompactionPoint { tokens, basis },
    }
}

/// The user's auto-compact window: from the environment, else the flag, else the settings.
pub fn chosen_window(process: Option<&Process>, project: &Path) -> Option<u64> {
    if let Some(window) = users_value("CLAUDE_CODE_AUTO_COMPACT_WINDOW").as_deref().and_then(token_count) {
        return Some(window.max(SMALLEST_CHOSEN_WINDOW));
    }
    if let Some(flag) = launch::flag(process, "--autocompact") {
        // Only the flag takes 200 for 200,000. Its value `auto` overrides the settings too.
        return token_count(flag).map(|count| if count <= 1000 { count * 1000 } else { count });
    }
    let mut windows = launch::settings(process, project).filter_map(|config| config.auto_compact_window?.as_u64());
    windows.find(|window| *window >= SMALLEST_CHOSEN_WINDOW)
}

/// `/autocompact` stores its window for one model. The settings that win come first.
pub fn points_of_models(process: Option<&Process>, project: &Path) -> Vec<(String, u64)> {
    let mut points = Vec::new();
    for models in launch::settings(process, project).filter_map(|config| config.model_settings) {
        for (model, settings) in models.as_object().into_iter().flatten() {
            let window = settings["autoCompactWindow"].as_u64().filter(|window| *window >= SMALLEST_CHOSEN_WINDOW);
            points.extend(window.map(|window| (model.clone(), window - BUFFER)));
        }
    }
    points
}

fn chosen_percent() -> Option<f64> {
    let percent = leading_number(&users_value("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")?)?;
    (percent > 0.0 && percent <= 100.0).then_some(percent)
}

/// While this holds, the point at which the host says it will compact is rotate's own.
pub fn is_overridden() -> bool {
    env::var_os(USERS_LIMITS).is_some()
}

fn users_value(variable: &str) -> Option<String> {
    match env::var(USERS_LIMITS) {
        Ok(kept) => serde_json::from_str::<HashMap<String, String>>(&kept).ok()?.remove(variable),
        Err(_) => env::var(variable).ok(),
    }
}

/// `200000`, `200,000`, `200k` or `0.2m`.
fn token_count(text: &str) -> Option<u64> {
    let unit = match text.trim().chars().last()? {
        'k' | 'K' => 1e3,
        'm' | 'M' => 1e6,
        _ => 1.0,
    };
    let count = (leading_number(&text.replace(',', ""))? * unit).round() as u64;
    (count > 0).then_some(count)
}

/// The host ignores what follows a number, as in `50%`.
fn leading_number(text: &str) -> Option<f64> {
    text.trim().split(|sign| !matches!(sign, '0'..='9' | '.' | 'e' | 'E')).next()?.parse().ok()
}
