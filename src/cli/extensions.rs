//! The host's switch for extensions: `rotate install` offers to turn it on, and `rotate uninstall` undoes that.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::plugin::FoundHost;
use crate::host::setup::SwitchState;
use crate::sys::files;

#[derive(Clone, Copy)]
pub enum Consent {
    Given,
    /// Ask, if someone is at the terminal.
    Ask,
    NotGiven,
}

/// Turns the host's extensions on if the user agrees. Returns the line to tell the user, if any.
pub fn offer(found: &FoundHost, marketplace: &Path, consent: Consent) -> Result<Option<String>> {
    let Some(switch) = found.host.extension_switch() else { return Ok(None) };
    let line = match switch.state {
        SwitchState::On => return Ok(None),
        SwitchState::TurnedOff => "You have turned them off, and rotate leaves that as it is.",
        SwitchState::Unset if agrees(consent, switch.offer)? => {
            // The marker is written first, so that a kill cannot leave the switch on without it.
            files::replace(&marker_file(found, marketplace), b"", files::READABLE)?;
            found.run(["config", switch.key, "true"])?;
            "They are on now, until `rotate uninstall`."
        }
        SwitchState::Unset => "To turn them on, run `rotate install --enable-extensions`.",
    };
    Ok(Some(format!("{}: {} {line}", found.host.title(), switch.offer)))
}

/// Undoes [`offer`]. The switch is left alone if the user turned it on, or has turned it off since.
pub fn undo(found: &FoundHost, marketplace: &Path) -> Result<()> {
    let marker = marker_file(found, marketplace);
    if let Some(switch) = found.host.extension_switch()
        && marker.exists()
    {
        if found.run(["config", switch.key]).is_ok_and(|value| value.trim() == "true") {
            found.run(["config", "--rm", switch.key])?;
        }
        files::remove(&marker)?;
    }
    Ok(())
}

fn agrees(consent: Consent, offer: &str) -> Result<bool> {
    match consent {
        Consent::Given => Ok(true),
        Consent::Ask if io::stdin().is_terminal() && io::stdout().is_terminal() => {
            write!(io::stdout(), "{offer}\nTurn them on? [y/N] ")?;
            io::stdout().flush()?;
            super::answers_yes()
        }
        Consent::Ask | Consent::NotGiven => Ok(false),
    }
}

/// This file exists if it was rotate that turned the switch on.
fn marker_file(found: &FoundHost, marketplace: &Path) -> PathBuf {
    marketplace.join(format!(".enabled-{}-extensions", found.host.name()))
}
