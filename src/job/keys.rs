//! Sends one line: type it, read it back, then Enter.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::Job;
use crate::rotation::{ClearerReport, Obstacle};

const ECHO_PATIENCE: Duration = Duration::from_secs(5);

/// Sends a line to the host's prompt. Returns the obstacle, if one kept it from being sent.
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
    let go_ahead = job.may_go_ahead(ClearerReport::AboutToSend)?;
    if let Some(obstacle) = read_back(job, line)? {
        return Ok(Some(obstacle));
    }
    if go_ahead {
        job.pane.press("Enter", 1)?;
    } else {
        job.pane.press("BSpace", line.len())?;
    }
    Ok(None)
}

/// Answers the dialog in which the host asks whether to clear.
pub fn confirm(job: &Job) -> Result<()> {
    let key = if job.may_go_ahead(ClearerReport::AboutToSend)? { "Enter" } else { "Escape" };
    if job.asks_to_confirm(&job.look()?) {
        job.pane.press(key, 1)?;
    }
    Ok(())
}

/// Waits until the input box holds exactly this line. Returns the obstacle, if it does not.
fn read_back(job: &Job, line: &str) -> Result<Option<Obstacle>> {
    let expected = without_spaces(line);
    let deadline = Instant::now() + ECHO_PATIENCE;
    while Instant::now() < deadline {
        let look = job.look()?;
        if look.obstacle.is_some() {
            return Ok(look.obstacle);
        }
        match job.host.typed(&look.screen).map(|typed| without_spaces(&typed)) {
            Some(typed) if typed == expected => return Ok(None),
            Some(typed) if !expected.starts_with(&typed) => return Ok(Some(Obstacle::UserActivity)),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(Some(Obstacle::UnknownScreen))
}

/// Lines are compared without their spaces, because a narrow pane wraps them.
fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
