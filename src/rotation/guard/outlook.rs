//! What happens next in a session. It asks nothing that only a hook knows, since a shell and a status line use it too.

use super::due::Due;
use super::invitation;
use super::state::Guard;
use super::to_user;
use crate::rotation::base::{Basis, Facts, Obstacle};
use crate::rotation::settings::Method;
use crate::rotation::size::Budget;
use crate::rotation::switch::{self, Attempt, Switch};
use crate::rotation::work::Work;
use crate::text::grouped;

pub const BUDGET_IS_TOO_SMALL: &str = "budget too small";
/// The mod is not told the mode with a command.
const GOES_ON: &str = "The work then goes on by itself in a fresh context, except in plan mode.";

pub enum Outlook {
    /// The settings turn rotate off, as this sentence says.
    Disabled(String),
    Off,
    /// The state folder cannot be written, for this cause.
    CannotSave(String),
    /// The context began so large that the host compacts before a handover is due.
    NoRoom,
    Rotating,
    Ready,
    Released,
    /// The chain has run away.
    Stopped(Obstacle),
    /// The size cannot be read.
    Blind,
    /// The budget is a guess.
    Guessing,
    /// Nothing rotates by itself, and nobody is there to type `/clear`.
    NoRotation,
    /// The agent can hand over early. At this share of the budget it is asked to.
    Invitation(Invited, u64),
    Handover {
        /// The share of the budget at which the agent is asked. `None` if it has been reached.
        at_percent: Option<u64>,
        by_itself: bool,
    },
}

/// When the agent is invited to hand over.
pub enum Invited {
    /// After this much growth, from a size that is not known yet.
    After(u64),
    /// At this share of the budget.
    At(u64),
    /// At its next step, or it has been and may still accept.
    Now,
}

impl Outlook {
    /// Whether the host or the settings keep rotate from rotating by itself.
    pub fn needs_remedy(&self) -> bool {
        matches!(self, Self::NoRotation | Self::Handover { by_itself: false, .. })
    }

    /// Whether a budget that is too small matters.
    pub fn needs_room(&self) -> bool {
        matches!(self, Self::Handover { .. } | Self::Stopped(_) | Self::NoRoom)
    }

    pub fn in_full(&self) -> String {
        match self {
            Self::Disabled(sentence) => sentence.clone(),
            Self::CannotSave(cause) => format!("rotate {}", to_user::calls_fail(cause)),
            Self::NoRoom => "The host will compact before this context has had room to work and hand over.".into(),
            Self::Off => "rotate is off here, so the host will compact. To turn it on, type /rotate on.".into(),
            Self::Rotating => "The handover is ready, and rotate is about to start a fresh context.".into(),
            Self::Ready => "The handover is ready. Type /clear to continue from it in a fresh session.".into(),
            Self::Released => "You have released this session, so rotate only warns.\n\
                               To hand over, type /rotate write, and then /clear."
                .into(),
            Self::Stopped(why) => {
                format!("No rotation follows until you type, because {}.", switch::to_user::obstacle(why))
            }
            Self::Blind => "So it will not ask for a handover. To get one, type /rotate write.".into(),
            Self::Guessing => "That is a guess, so rotate only warns until the host names the model's window.\n\
                               To have it act now, set a budget, as in /rotate budget 200k."
                .into(),
            Self::NoRotation => to_user::NO_ROTATION.into(),
            Self::Invitation(invited, asked_at) => {
                let when = match invited {
                    Invited::After(tokens) => format!("After {} more tokens the agent is", grouped(*tokens)),
                    Invited::At(percent) => format!("At {percent}% the agent is"),
                    Invited::Now => "The agent is".into(),
                };
                format!(
                    "{when} invited to hand over, which costs less.\n\
                     It may decline. At {asked_at}% it is asked to write a handover.\n{GOES_ON}"
                )
            }
            Self::Handover { at_percent, by_itself } => {
                let when = match at_percent {
                    Some(percent) => format!("At {percent}% the agent is asked to write a handover."),
                    None => "A handover is due, and the agent is asked for one as it works.".into(),
                };
                let then = if *by_itself {
                    GOES_ON
                } else {
                    "rotate cannot start a fresh context by itself here, so you then type /clear."
                };
                format!("{when}\n{then}")
            }
        }
    }

    pub fn in_brief(&self) -> String {
        match self {
            Self::Disabled(_) | Self::Off => "off".into(),
            Self::CannotSave(_) => "cannot save, so it will not act".into(),
            Self::NoRoom => "the host compacts first".into(),
            Self::Rotating => "rotating".into(),
            Self::Ready => "handover ready, type /clear".into(),
            Self::Released | Self::Guessing => "only warns".into(),
            Self::Stopped(_) => "stopped until you type".into(),
            Self::Blind => "cannot measure".into(),
            Self::NoRotation => "cannot rotate here".into(),
            Self::Invitation(Invited::After(tokens), _) => format!("likely rotates in {} tokens", grouped(*tokens)),
            Self::Invitation(Invited::At(percent), _) => format!("likely rotates at {percent}%"),
            Self::Invitation(Invited::Now, asked_at) => format!("invited to rotate, due at {asked_at}%"),
            Self::Handover { at_percent: Some(percent), by_itself: true } => format!("rotates by itself at {percent}%"),
            Self::Handover { at_percent: None, by_itself: true } => "rotates by itself soon".into(),
            Self::Handover { at_percent: Some(percent), .. } => format!("handover at {percent}%, then type /clear"),
            Self::Handover { at_percent: None, .. } => "handover due, then type /clear".into(),
        }
    }
}

/// `None` before the first prompt, which shows what the host allows.
pub fn outlook(
    guard: &Guard,
    switch: &Switch,
    work: &Work,
    tokens: Option<u64>,
    budget: Budget,
    facts: Facts,
) -> Option<Outlook> {
    let settings = facts.settings;
    let session = &work.session;
    if !settings.enabled {
        return Some(Outlook::Disabled(to_user::disabled(settings)));
    }
    if session.lifecycle.is_off() {
        return Some(Outlook::Off);
    }
    if let Some(cause) = facts.store.why_cannot_save() {
        return Some(Outlook::CannotSave(cause));
    }
    if switch.attempts.latest().is_some_and(Attempt::is_open) {
        return Some(Outlook::Rotating);
    }
    if work.note.is_ready() && session.attendance.passes_handover_on() {
        return Some(Outlook::Ready);
    }
    if session.lifecycle.is_released() {
        return Some(Outlook::Released);
    }
    let method = switch.method.as_ref().and_then(|in_use| in_use.method);
    if let Some(why) = method.and_then(|method| switch.streak.obstacle(method, None, settings.max_rotations)) {
        return Some(Outlook::Stopped(why));
    }
    if tokens.is_none() && work.size.why_blind().is_some() {
        return Some(Outlook::Blind);
    }
    let due = budget.first_band().max(tokens.map_or(0, |tokens| work.size.room_ends_at(tokens, session, facts)));
    if method == Some(Method::InPlace)
        && tokens.is_none_or(|tokens| tokens < due)
        && let Some(invited) = invited(guard, work, tokens, budget, facts)
    {
        return Some(Outlook::Invitation(invited, budget.percent(due)));
    }
    if tokens.is_some() && budget.basis == Basis::Guess {
        return Some(Outlook::Guessing);
    }
    switch.method.as_ref()?;
    let by_itself = method.is_some();
    if !by_itself && !session.attendance.may_interrupt() {
        return Some(Outlook::NoRotation);
    }
    if due >= facts.host.compaction_point(session).tokens && due > budget.tokens {
        return Some(Outlook::NoRoom);
    }
    let at_percent = tokens.is_none_or(|tokens| tokens < due).then(|| budget.percent(due));
    Some(Outlook::Handover { at_percent, by_itself })
}

/// `None` if no invitation comes before the first band's notice.
fn invited(guard: &Guard, work: &Work, tokens: Option<u64>, budget: Budget, facts: Facts) -> Option<Invited> {
    let leg_tokens = invitation::leg_tokens(work, budget, facts)?;
    if work.note.request.is_invited() {
        return Some(Invited::Now);
    }
    let growth = tokens.and_then(|tokens| guard.invitations.growth(tokens, work, facts));
    let Some((tokens, growth)) = tokens.zip(growth) else {
        // The start is not known yet. An invitation is likely only if there is ample room for one.
        return (leg_tokens + leg_tokens / 2 < budget.first_band()).then_some(Invited::After(leg_tokens));
    };
    match Due::next(growth, Some(leg_tokens), budget) {
        Due::Invitation(at) if tokens < at => Some(Invited::At(budget.percent(at))),
        Due::Invitation(_) => Some(Invited::Now),
        Due::Notice(_) => None,
    }
}
