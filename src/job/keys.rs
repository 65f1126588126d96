//! Sends one line: type it, read it back, then Enter.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Job;
use crate::rotation::{ClearerReport, Obstacle, Order};

const ECHO_PATIENCE: Duration = Duration::from_secs(5);

/// Returns what kept the line from being sent.
pub fn send(job: &Job, line: &str) -> Result<Option<Obstacle>> {
    // The screen may have changed while the job asked for its order.
    if let Some(obstacle) = job.obstacle(&job.look()?) {
        return Ok(Some(obstacle));
    }
    job.pane.type_text(line)?;
    if let Some(obstacle) = read_back(job, line)? {
        // What is in the input box now may be the user's, so it is not erased.
        return Ok(Some(obstacle));
    }
    let go_ahead = job.report(ClearerReport::AboutToSend)? == Some(Order::GoAhead);
    let obstacle = read_back(job, line)?;
    match (&obstacle, go_ahead) {
        (None, true) => job.pane.press("Enter", 1)?,
        (None, false) => job.pane.press("BSpace", line.len())?,
        (Some(_), _) => {}
    }
    Ok(obstacle)
}

/// Answers the one dialog that the job's own line raises.
pub fn confirm(job: &Job) -> Result<()> {
    let go_ahead = job.report(ClearerReport::AboutToSend)? == Some(Order::GoAhead);
    let is_open = job.asks_to_confirm(&job.look()?);
    if is_open { job.pane.press(if go_ahead { "Enter" } else { "Escape" }, 1) } else { Ok(()) }
}

fn read_back(job: &Job, line: &str) -> Result<Option<Obstacle>> {
    // A narrow pane wraps the line.
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (expected, deadline) = (squeezed(line), Instant::now() + ECHO_PATIENCE);
    while Instant::now() < deadline {
        let look = job.look()?;
        match job.clearing.typed(&look.screen).map(|typed| squeezed(&typed)) {
            _ if look.obstacle.is_some() => return Ok(look.obstacle),
            Some(typed) if typed == expected => return Ok(None),
            Some(typed) if !expected.starts_with(&typed) => return Ok(Some(Obstacle::UserActivity)),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(Some(Obstacle::UnknownScreen))
}
