//! What Claude Code's `/clear` drops: the `/goal`.

use serde::Deserialize;

use crate::host::wire::{Text, parse_line};
use crate::rotation::{CarryOverReading, Objective, Session};
use crate::sys::lines;

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    attachment: GoalStatus<'a>,
}

/// The host writes one when a goal is set or cleared, and after each check. A cleared goal counts as met.
#[derive(Deserialize)]
struct GoalStatus<'a> {
    r#type: &'a str,
    condition: Text,
    met: bool,
    /// The check found the goal impossible, which ends it too.
    #[serde(default)]
    failed: bool,
}

pub fn read(session: &Session) -> CarryOverReading {
    CarryOverReading { objective: goal(session), ..CarryOverReading::default() }
}

/// Reads the present leg only. The session's record remembers a goal from an earlier one.
fn goal(session: &Session) -> Objective {
    let start = lines::checked_offset(&session.transcript, session.leg.origin.began().offset);
    let mut goal = Objective::NoneOrFinished;
    lines::each_from(&session.transcript, start, &["\"goal_status\""], |line| {
        if let Some(Row { attachment: GoalStatus { r#type: "goal_status", condition, met, failed } }) = parse_line(line)
        {
            goal = if met || failed { Objective::Suspended } else { Objective::Active(condition.0) };
        }
    });
    goal
}
