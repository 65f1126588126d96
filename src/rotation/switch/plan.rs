//! The two tables of rotation: what follows a handover, by who asked for it, and which method is chosen.

use crate::rotation::base::Obstacle;
use crate::rotation::note::AskedBy;
use crate::rotation::settings::{AfterRotation, AvailableMethods, ClearWith, Method};

pub struct Situation {
    /// `None` if `auto_clear` is off, or the host and the terminal offer no method.
    pub method: Option<Method>,
    /// `None` if the agent wrote the handover unasked.
    pub asked_by: Option<AskedBy>,
    pub then: AfterRotation,
    /// Step 1 is `Done` or `Ask the user`.
    pub nothing_to_do: bool,
    pub plan_mode: bool,
    /// The user has typed `/rotate release`.
    pub released: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    Rotate(Method, AfterRotation),
    /// Clear once this subagent or background shell has ended, if it does so within `clear_patience` (60 s).
    WaitFor(Obstacle, Method, AfterRotation),
    /// A rotation is wanted, but cannot happen. It is recorded as an attempt that was stopped at once.
    GiveUp(Obstacle, Method, AfterRotation),
    /// No rotation is wanted. The user is told that they can type `/clear`.
    LeaveToUser,
}

/// `obstacle` is asked only if a rotation is wanted, since finding out takes time.
pub fn plan(situation: &Situation, obstacle: impl FnOnce(Method) -> Option<Obstacle>) -> Plan {
    let (Some(method), Some(asked_by)) = (situation.method, situation.asked_by) else { return Plan::LeaveToUser };
    let then = match asked_by {
        _ if situation.plan_mode || situation.released => return Plan::LeaveToUser,
        // The agent had already given its answer when rotate asked. A clear would wipe that before the user has read
        // it.
        AskedBy::HoldBack => return Plan::LeaveToUser,
        // Here too, the agent's last message is an answer or a question for the user.
        AskedBy::Guard if situation.nothing_to_do => return Plan::LeaveToUser,
        // `/rotate write`, or the same in the user's own words.
        AskedBy::User => AfterRotation::Wait,
        // The guard's notice in any band, or `/rotate write continue`.
        AskedBy::Guard | AskedBy::UserToContinue => situation.then,
    };
    match obstacle(method) {
        None => Plan::Rotate(method, then),
        Some(work) if work.ends_by_itself() => Plan::WaitFor(work, method, then),
        Some(obstacle) => Plan::GiveUp(obstacle, method, then),
    }
}

impl Plan {
    /// Whether the rotation can be counted on. A shell is waited for too, but it may be a server and never end.
    pub fn leads_to_rotation(&self) -> bool {
        matches!(self, Self::Rotate(..) | Self::WaitFor(Obstacle::Subagent, ..))
    }
}

impl AvailableMethods {
    pub fn choose(self, wish: ClearWith, asked_by: AskedBy) -> Option<Method> {
        let in_place = self.in_place.then_some(Method::InPlace);
        let (native, keys) = (self.native.then_some(Method::Native), self.keys.then_some(Method::Keys));
        match (wish, asked_by) {
            (ClearWith::InPlace, _) => in_place,
            (ClearWith::Native, _) => native,
            (ClearWith::Keys, _) => keys,
            (ClearWith::Respawn, _) if self.respawn => Some(Method::Respawn),
            (ClearWith::Auto, AskedBy::Guard) => in_place.or(native).or(keys),
            (ClearWith::Auto, AskedBy::UserToContinue) => native.or(keys).or(in_place),
            // One settings file serves both hosts, and only one of them can be respawned.
            (ClearWith::Auto | ClearWith::Respawn, _) => native.or(keys),
        }
    }
}

#[cfg(test)]
mod tests {
    use AfterRotation::*;
    use AskedBy::*;
    use Method::*;
    use Obstacle::*;

    use super::*;

    #[test]
    fn who_asked_decides_what_follows() {
        let (go_on, wait) = (Plan::Rotate(Keys, Continue), Plan::Rotate(Keys, Wait));
        for (asked_by, flags, obstacle, expected) in [
            (Some(Guard), "", None, &go_on),
            (Some(UserToContinue), "", None, &go_on),
            (Some(UserToContinue), "done", None, &go_on),
            (Some(User), "", None, &wait),
            (Some(User), "done", None, &wait),
            (Some(Guard), "wait", None, &wait),
            (Some(UserToContinue), "wait", None, &wait),
            (Some(Guard), "done", None, &Plan::LeaveToUser),
            (Some(Guard), "done wait", None, &Plan::LeaveToUser),
            (Some(HoldBack), "", None, &Plan::LeaveToUser),
            (Some(HoldBack), "wait", None, &Plan::LeaveToUser),
            (Some(User), "plan", None, &Plan::LeaveToUser),
            (Some(UserToContinue), "released", None, &Plan::LeaveToUser),
            (Some(Guard), "no-method", None, &Plan::LeaveToUser),
            (None, "", None, &Plan::LeaveToUser),
            (Some(Guard), "", Some(Subagent), &Plan::WaitFor(Subagent, Keys, Continue)),
            (Some(User), "", Some(BackgroundShell), &Plan::WaitFor(BackgroundShell, Keys, Wait)),
            (Some(Guard), "", Some(SameHandover), &Plan::GiveUp(SameHandover, Keys, Continue)),
            (Some(User), "", Some(Draft), &Plan::GiveUp(Draft, Keys, Wait)),
            (Some(HoldBack), "", Some(Subagent), &Plan::LeaveToUser),
        ] {
            let situation = Situation {
                method: (!flags.contains("no-method")).then_some(Keys),
                asked_by,
                then: if flags.contains("wait") { AfterRotation::Wait } else { AfterRotation::Continue },
                nothing_to_do: flags.contains("done"),
                plan_mode: flags.contains("plan"),
                released: flags.contains("released"),
            };
            assert_eq!(&plan(&situation, |_| obstacle), expected, "{asked_by:?} {flags}");
        }
    }

    #[test]
    fn one_method_is_chosen_and_respawn_only_on_request() {
        let means = |offered: &str| AvailableMethods {
            in_place: offered.contains('i'),
            native: offered.contains('n'),
            keys: offered.contains('k'),
            respawn: offered.contains('r'),
            swap_remedy: None,
        };
        for (offered, wish, asked_by, expected) in [
            ("nk", ClearWith::Auto, Guard, Some(Native)),
            ("kr", ClearWith::Auto, Guard, Some(Keys)),
            ("", ClearWith::Auto, Guard, None),
            ("ink", ClearWith::Keys, Guard, Some(Keys)),
            ("in", ClearWith::Keys, Guard, None),
            ("ikr", ClearWith::Native, Guard, None),
            ("ikr", ClearWith::Respawn, Guard, Some(Respawn)),
            ("ink", ClearWith::Respawn, Guard, Some(Native)),
            ("ink", ClearWith::Auto, Guard, Some(InPlace)),
            ("ink", ClearWith::Auto, UserToContinue, Some(Native)),
            ("i", ClearWith::Auto, UserToContinue, Some(InPlace)),
            ("i", ClearWith::Auto, User, None),
            ("ink", ClearWith::InPlace, User, Some(InPlace)),
            ("nk", ClearWith::InPlace, Guard, None),
        ] {
            assert_eq!(means(offered).choose(wish, asked_by), expected, "{offered} {wish:?} {asked_by:?}");
        }
    }
}
