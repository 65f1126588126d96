//! What a host offers for clearing without the user.

use std::path::Path;

use anyhow::{Result, bail};

use super::call::Call;
use crate::rotation::{BackgroundWork, CarryOverReading, Obstacle, Session, SessionId};
use crate::sys::invocation::Invocation;
use crate::terminal::Screen;

/// With the defaults, rotate types nothing and leaves each clear to the user.
pub trait Clearing {
    /// `None` only for an idle, empty prompt.
    fn obstacle(&self, _screen: &Screen, _session: &Session) -> Option<Obstacle> {
        Some(Obstacle::UnknownScreen)
    }

    /// The line that clears. It takes the successor's prompt along if the host can.
    fn clear_line(&self, _prompt: &str) -> String {
        "/clear".into()
    }

    fn background_work(&self, call: &Call, _session: &Session) -> BackgroundWork {
        call.stated.work.clone()
    }

    /// What stands in the prompt; `None` if the screen shows no prompt that takes a command.
    fn typed(&self, screen: &Screen) -> Option<String> {
        screen.input_box().filter(|input| input.sign == '❯').map(|input| input.typed)
    }

    /// Whether the shim is there and can replace the context in mid-turn. If not, what the user can do about that.
    fn can_swap(&self, _session: &Session) -> Result<(), Option<&'static str>> {
        Err(None)
    }

    fn clears_natively(&self) -> bool {
        false
    }

    /// Whether the screen shows the dialog that the host's own clear raises.
    fn asks_to_confirm_clear(&self, _screen: &Screen) -> bool {
        false
    }

    fn carry_over(&self, _session: &Session) -> CarryOverReading {
        CarryOverReading::default()
    }

    /// The offsets of the transcript's lines that set up what is still in effect: carry-over and background work.
    fn lasting_lines(&self, _session: &Session) -> Vec<u64> {
        Vec::new()
    }

    /// Copies the files that the texts name from beside one transcript to beside another.
    fn copy_referenced_files(&self, _from: &Path, _to: &Path, _texts: &[String]) -> Result<()> {
        Ok(())
    }

    fn can_respawn(&self) -> bool {
        false
    }

    /// How to start the host as it runs now, with a fresh session.
    fn relaunch(
        &self,
        _session: &Session,
        _successor: &SessionId,
        _prompt: &str,
        _objective: Option<&str>,
    ) -> Result<Invocation> {
        bail!("this host cannot be respawned")
    }
}
