//! rotate's request for a handover: whether one is wanted, who asked, and how far the agent has got.

use serde::{Deserialize, Serialize};

use crate::rotation::base::Cause;
use crate::rotation::size::Band;

/// How often a turn is kept going so that the agent can correct a handover that it gave as its reply.
const MAX_REMINDERS: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    stage: RequestStage,
    /// Who asked. That outlasts the request, since it decides what follows the handover.
    asked_by: Option<AskedBy>,
    write: Option<Write>,
    rewrite: Option<Rewrite>,
    /// The guard spoke in an earlier turn, then the user typed a prompt, and the agent has done nothing since.
    user_spoke_last: bool,
    /// The highest band whose notice the agent has had. It sinks with the size.
    noticed: Band,
    /// The agent has been invited to hand over, and may still accept.
    #[serde(default)]
    is_invited: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestStage {
    #[default]
    Closed,
    /// The agent has been given the handover's path. `reminders` counts how often its turn was kept going.
    Open { reminders: u8 },
    /// The same, because the user typed `/rotate write` in this turn.
    Commanded { reminders: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskedBy {
    Guard,
    User,
    /// `/rotate write continue`
    UserToContinue,
    /// rotate asked when the agent had already ended its turn, so an answer for the user is on the screen.
    HoldBack,
}

impl AskedBy {
    pub fn is_user(self) -> bool {
        matches!(self, Self::User | Self::UserToContinue)
    }
}

/// The agent's last call was aimed at the handover's file, and has not left a valid handover there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Write {
    /// The file may still change until the turn ends: the call may run in the background, or fail and raise no event.
    Begun,
    /// The file failed the check, and the user may correct it by hand.
    Refused,
}

/// A ready handover was outdated, and not by the user. So rotate may ask the agent to write it again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    /// A subagent, a background shell or a schedule has reported since the write.
    pub after_background_work: bool,
    /// An automatic clear was waiting to use that handover.
    pub clear_was_waiting: bool,
    /// rotate has kept a turn going to ask for it.
    pub is_asked: bool,
}

impl Request {
    pub fn is_open(&self) -> bool {
        self.stage != RequestStage::Closed
    }

    pub fn is_commanded(&self) -> bool {
        matches!(self.stage, RequestStage::Commanded { .. })
    }

    pub fn asked_by(&self) -> Option<AskedBy> {
        self.asked_by
    }

    pub fn user_asked(&self) -> bool {
        self.asked_by.is_some_and(AskedBy::is_user)
    }

    pub fn write(&self) -> Option<Write> {
        self.write
    }

    pub fn rewrite(&self) -> Option<Rewrite> {
        self.rewrite
    }

    pub fn has_had_notice(&self, band: Band) -> bool {
        self.noticed >= band
    }

    pub fn note_notice(&mut self, band: Band) {
        self.noticed = band;
    }

    /// Makes the notices of all the bands above this one due again.
    pub fn forget_notices_above(&mut self, band: Band) {
        self.noticed = self.noticed.min(band);
    }

    pub fn is_invited(&self) -> bool {
        self.is_invited
    }

    pub fn invite(&mut self) {
        self.is_invited = true;
        self.guard_asked(true);
    }

    pub fn withdraw_invitation(&mut self) {
        self.is_invited = false;
    }

    fn guard_has_spoken(&self) -> bool {
        self.is_invited || self.has_had_notice(Band::Warn)
    }

    pub fn open(&mut self) {
        if !self.is_open() {
            self.stage = RequestStage::Open { reminders: 0 };
        }
    }

    pub fn close(&mut self) {
        self.stage = RequestStage::Closed;
    }

    /// A valid handover has come, or the user has dropped the whole matter.
    pub fn finish(&mut self) {
        self.stage = RequestStage::Closed;
        self.write = None;
        self.rewrite = None;
    }

    pub fn command(&mut self, then_continue: bool) {
        self.withdraw_invitation();
        self.stage = RequestStage::Commanded { reminders: 0 };
        self.asked_by = Some(if then_continue { AskedBy::UserToContinue } else { AskedBy::User });
    }

    /// Counts one more reminder if any is left: two for a handover that fails the check, one if none was given.
    pub fn remind(&mut self, has_tried: bool) -> bool {
        let (RequestStage::Open { reminders } | RequestStage::Commanded { reminders }) = &mut self.stage else {
            return false;
        };
        let is_left = *reminders < if has_tried { MAX_REMINDERS } else { 1 };
        if is_left {
            *reminders += 1;
        } else {
            self.stage = RequestStage::Open { reminders: 0 };
        }
        is_left
    }

    /// The user's command outlasts one prompt, which may be their answer to a question of the agent's. The guard's
    /// request lasts as long as the guard's notice holds.
    pub fn user_prompted(&mut self) {
        let guard_has_spoken = self.guard_has_spoken();
        let stays_open = self.is_commanded() || (self.is_open() && guard_has_spoken);
        self.stage = if stays_open { RequestStage::Open { reminders: 0 } } else { RequestStage::Closed };
        self.user_spoke_last = guard_has_spoken;
    }

    /// At the start of a turn, whoever asked in an earlier one no longer counts.
    pub fn start_turn(&mut self) {
        self.asked_by = self.guard_has_spoken().then_some(AskedBy::Guard);
    }

    /// The agent has acted on the user's prompt, or the user has typed a command instead.
    pub fn move_past_prompt(&mut self) {
        self.user_spoke_last = false;
    }

    /// The guard now counts as the one who asked, unless the user's command stands or a clear would wipe an answer
    /// from the screen.
    pub fn guard_asked(&mut self, swap_follows: bool) {
        self.user_spoke_last = false;
        let earlier_one_stands = match self.asked_by {
            None => false,
            Some(AskedBy::HoldBack) => !swap_follows,
            Some(_) => self.keeps_who_asked(),
        };
        if !self.is_commanded() && !earlier_one_stands {
            self.asked_by = Some(AskedBy::Guard);
        }
    }

    /// The agent has loaded the skill. Unless the guard has just told it to, it is following the user's words.
    pub fn agent_loaded_skill(&mut self) {
        if self.asked_by.is_none() || self.user_spoke_last {
            self.asked_by = Some(AskedBy::User);
        }
    }

    /// rotate has kept a turn going that the agent wanted to end.
    pub fn held_back(&mut self, answer_is_on_screen: bool) {
        if !answer_is_on_screen {
            self.asked_by.get_or_insert(AskedBy::Guard);
        } else if !self.keeps_who_asked() && !self.is_clear_postponed() {
            self.asked_by = Some(AskedBy::HoldBack);
        }
    }

    /// The guard asked, but the agent had nothing left to do. Its answer stays on the screen whatever a later write
    /// says.
    pub fn agent_has_answered(&mut self) {
        if self.asked_by == Some(AskedBy::Guard) {
            self.asked_by = Some(AskedBy::HoldBack);
        }
    }

    pub fn withdraw_guards_request(&mut self) {
        self.asked_by.take_if(|asked_by| *asked_by == AskedBy::Guard);
    }

    pub fn begin_write(&mut self) {
        self.write = Some(Write::Begun);
    }

    pub fn refuse_write(&mut self) {
        self.write = Some(Write::Refused);
    }

    pub fn end_turn(&mut self) {
        self.write.take_if(|write| *write == Write::Begun);
    }

    /// Something has happened that outdates a handover. `was_ready` says that a ready one was there.
    pub fn session_moved_on(&mut self, cause: &Cause, was_ready: bool, clear_was_waiting: bool) {
        if *cause != Cause::FileChanged {
            self.write = None;
        }
        if cause.is_users() {
            // The user has taken over, and asking for another write would overrule them.
            self.rewrite = None;
        } else if was_ready {
            self.rewrite = Some(Rewrite { after_background_work: false, clear_was_waiting, is_asked: false });
        }
        if matches!(cause, Cause::Report | Cause::Schedule) {
            self.background_work_reported();
        }
    }

    pub fn background_work_reported(&mut self) {
        if let Some(rewrite) = &mut self.rewrite {
            rewrite.after_background_work = true;
        }
    }

    /// A clear was waiting for the turn to end, but the agent was made to work on, as by another Stop hook.
    pub fn is_clear_postponed(&self) -> bool {
        self.rewrite.is_some_and(|rewrite| rewrite.clear_was_waiting && !rewrite.after_background_work)
    }

    pub fn give_up_postponed_clear(&mut self) {
        if let Some(rewrite) = &mut self.rewrite {
            rewrite.clear_was_waiting = false;
        }
    }

    pub fn note_rewrite_asked(&mut self) {
        if let Some(rewrite) = &mut self.rewrite {
            rewrite.is_asked = true;
        }
    }

    /// A handover that is written again only because of background work counts as asked for by whoever asked first.
    fn keeps_who_asked(&self) -> bool {
        self.rewrite.is_some_and(|rewrite| rewrite.after_background_work)
    }
}
