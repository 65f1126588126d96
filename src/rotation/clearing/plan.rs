//! The decision at the end of a turn that leaves a ready handover.

use super::{Method, Obstacle, Origin, Then};
use crate::rotation::{AfterClear, ClearWith};

/// The methods that a session's host and terminal offer.
#[derive(Clone, Copy, Default)]
pub struct Means {
    pub native: bool,
    pub keys: bool,
    pub respawn: bool,
}

impl Means {
    pub fn choose(self, wish: ClearWith) -> Option<Method> {
        let (native, keys) = (self.native.then_some(Method::Native), self.keys.then_some(Method::Keys));
        match wish {
            ClearWith::Native => native,
            ClearWith::Keys => keys,
            ClearWith::Respawn if self.respawn => Some(Method::Respawn),
            // One settings file serves both hosts, and only one of them can be respawned.
            ClearWith::Auto | ClearWith::Respawn => native.or(keys),
        }
    }
}

#[derive(Clone)]
pub struct Situation {
    /// `None` if `auto_clear` is off, nobody attends, or there is no way to clear.
    pub method: Option<Method>,
    pub origin: Option<Origin>,
    pub after_clear: AfterClear,
    /// Step 1 is `Done` or `Ask the user`.
    pub nothing_to_do: bool,
    pub plan_mode: bool,
    pub released: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    Clear(Method, Then),
    WaitFor(Obstacle, Method, Then),
    /// Leave `/clear` to the user.
    Offer,
    GiveUp(Obstacle, Method, Then),
}

/// `obstacle` is asked only if a clear is wanted, since finding out takes time.
pub fn plan(situation: &Situation, obstacle: impl FnOnce(Method) -> Option<Obstacle>) -> Plan {
    let (Some(method), Some(origin)) = (situation.method, situation.origin) else { return Plan::Offer };
    let then = match origin {
        _ if situation.plan_mode || situation.released => return Plan::Offer,
        Origin::HoldBack => return Plan::Offer,
        Origin::Guard if situation.nothing_to_do => return Plan::Offer,
        _ if situation.after_clear == AfterClear::Wait => Then::Wait,
        Origin::User => Then::Wait,
        Origin::Guard | Origin::UserToContinue => Then::Continue,
    };
    match obstacle(method) {
        None => Plan::Clear(method, then),
        Some(work) if work.passes() => Plan::WaitFor(work, method, then),
        Some(obstacle) => Plan::GiveUp(obstacle, method, then),
    }
}

#[cfg(test)]
mod tests {
    use Method::Keys;
    use Obstacle::*;
    use Origin::*;
    use Then::*;

    use super::*;

    #[test]
    fn who_asked_decides_what_follows() {
        let (go_on, wait) = (Plan::Clear(Keys, Continue), Plan::Clear(Keys, Wait));
        for (origin, flags, obstacle, expected) in [
            (Some(Guard), "", None, &go_on),
            (Some(UserToContinue), "", None, &go_on),
            (Some(UserToContinue), "done", None, &go_on),
            (Some(User), "", None, &wait),
            (Some(User), "done", None, &wait),
            (Some(Guard), "wait", None, &wait),
            (Some(UserToContinue), "wait", None, &wait),
            (Some(Guard), "done", None, &Plan::Offer),
            (Some(Guard), "done wait", None, &Plan::Offer),
            (Some(HoldBack), "", None, &Plan::Offer),
            (Some(HoldBack), "wait", None, &Plan::Offer),
            (Some(User), "plan", None, &Plan::Offer),
            (Some(UserToContinue), "released", None, &Plan::Offer),
            (Some(Guard), "no-method", None, &Plan::Offer),
            (None, "", None, &Plan::Offer),
            (Some(Guard), "", Some(Subagent), &Plan::WaitFor(Subagent, Keys, Continue)),
            (Some(User), "", Some(BackgroundShell), &Plan::WaitFor(BackgroundShell, Keys, Wait)),
            (Some(Guard), "", Some(SameHandover), &Plan::GiveUp(SameHandover, Keys, Continue)),
            (Some(User), "", Some(Draft), &Plan::GiveUp(Draft, Keys, Wait)),
            (Some(HoldBack), "", Some(Subagent), &Plan::Offer),
        ] {
            let situation = Situation {
                method: (!flags.contains("no-method")).then_some(Keys),
                origin,
                after_clear: if flags.contains("wait") { AfterClear::Wait } else { AfterClear::Continue },
                nothing_to_do: flags.contains("done"),
                plan_mode: flags.contains("plan"),
                released: flags.contains("released"),
            };
            assert_eq!(&plan(&situation, |_| obstacle), expected, "{origin:?} {flags}");
        }
    }

    #[test]
    fn one_method_is_chosen_and_respawn_only_on_request() {
        let means = |offered: &str| Means {
            native: offered.contains('n'),
            keys: offered.contains('k'),
            respawn: offered.contains('r'),
        };
        for (offered, wish, expected) in [
            ("nk", ClearWith::Auto, Some(Method::Native)),
            ("kr", ClearWith::Auto, Some(Keys)),
            ("", ClearWith::Auto, None),
            ("nk", ClearWith::Keys, Some(Keys)),
            ("n", ClearWith::Keys, None),
            ("kr", ClearWith::Native, None),
            ("kr", ClearWith::Respawn, Some(Method::Respawn)),
            ("nk", ClearWith::Respawn, Some(Method::Native)),
        ] {
            assert_eq!(means(offered).choose(wish), expected, "{offered} {wish:?}");
        }
    }
}
