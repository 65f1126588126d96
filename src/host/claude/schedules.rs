//! A scheduled prompt reaches the hooks just like a typed one. Only a row in the transcript tells them apart.

use std::path::Path;
use std::time::Duration;

use super::row::Row;
use crate::rotation::Command;
use crate::sys::lines;

/// That row is written up to 0.3 s after the hook starts, and nothing shows that none will come.
const PATIENCE: Duration = Duration::from_secs(1);

/// Several schedules may fire at once, so a row does not say which prompt is its own. Any such row counts.
pub fn has_sent_command(transcript: &Path) -> bool {
    std::thread::sleep(PATIENCE);
    let found = lines::find_last(transcript, &["\"scheduled_task_fire\""], |line| {
        let row = Row::parse(line).filter(|row| row.subtype == Some("scheduled_task_fire"))?;
        Command::typed(&row.prompt.get()?.0)?.must_be_typed().then_some(())
    });
    found.is_some()
}
