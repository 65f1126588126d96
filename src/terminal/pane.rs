//! One tmux pane. Every argument given to tmux here is fixed text, a validated id, or one of rotate's own paths.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::screen::Screen;
use crate::rotation::{HostProcess, Obstacle};
use crate::sys::child;
use crate::sys::process::Process;

/// Seconds after which tmux itself turns a pane's input back on, in case the job is killed.
const INPUT_OFF_AT_MOST: &str = "4";

pub struct Pane {
    socket: PathBuf,
    id: String,
}

/// What a pane shows at one moment.
pub struct Look {
    pub screen: Screen,
    /// Why keys would not reach the host's prompt, whatever the screen shows.
    pub obstacle: Option<Obstacle>,
    /// When a person last pressed a key. `None` unless this is the active pane of the active window.
    pub last_key: Option<u64>,
}

impl Pane {
    /// Windows has no tmux that could tell whether the host is in front of a pane.
    pub const IS_SUPPORTED: bool = cfg!(unix);

    /// The pane that the environment names. [`Pane::look`] checks that the host is really in it.
    pub fn current() -> Option<Self> {
        if !Self::IS_SUPPORTED {
            return None;
        }
        // The variable holds `SOCKET,PID,SESSION`, and the socket's path may have commas too.
        let socket = std::env::var("TMUX").ok()?.rsplitn(3, ',').nth(2)?.into();
        let id = std::env::var("TMUX_PANE").ok()?;
        id.strip_prefix('%')?.parse::<u32>().ok()?;
        Some(Self { socket, id })
    }

    /// An error means that tmux does not know the pane, or does not answer.
    pub fn look(&self, host: &HostProcess) -> Result<Look> {
        let facts = "#{pane_tty} #{cursor_x} #{cursor_y} #{pane_in_mode} #{pane_synchronized} #{pane_input_off} \
                     #{pane_active}#{window_active} #{session_activity}";
        let describe = ["display-message", "-p", "-t", &self.id, facts];
        let capture = ["capture-pane", "-e", "-p", "-t", &self.id];
        let output = self.tmux([&describe[..], &[";"], &capture].concat())?;
        let (facts, capture) = output.split_once('\n').context("tmux printed no screen")?;
        let facts: Vec<_> = facts.split(' ').collect();
        let [tty, x, y, in_mode, synchronised, input_off, in_front, activity] = facts[..] else {
            anyhow::bail!("tmux did not describe the pane");
        };
        let obstacle = match Process::find_again(host) {
            None => Some(Obstacle::HostGone),
            Some(process) if !process.is_in_front_of(Path::new(tty)) => Some(Obstacle::OtherProgram),
            _ if in_mode != "0" => Some(Obstacle::CopyMode),
            _ if synchronised != "0" => Some(Obstacle::SynchronisedPanes),
            _ => (input_off != "0").then_some(Obstacle::InputOff),
        };
        let last_key = if in_front == "11" { activity.parse().ok() } else { None };
        Ok(Look { screen: Screen::parse(capture, (x.parse()?, y.parse()?)), obstacle, last_key })
    }

    pub fn type_text(&self, text: &str) -> Result<()> {
        self.tmux(["send-keys", "-t", &self.id, "-l", "--", text]).map(drop)
    }

    pub fn press(&self, key: &'static str, times: usize) -> Result<()> {
        self.tmux(["send-keys", "-t", &self.id, "-N", &times.to_string(), key]).map(drop)
    }

    /// Shows a line in tmux's status line until the next key is pressed. It is lost if no client is attached.
    pub fn flash(&self, line: &str) {
        // Escape `#` and `%`, which tmux would expand. The final space keeps a last `;` from ending the command.
        let literal = format!("{} ", line.replace('#', "##").replace('%', "%%"));
        let _ = self.tmux(["display-message", "-d", "0", "-t", &self.id, &literal]);
    }

    pub fn turn_input_off(&self) -> Result<()> {
        // The timer is set first and runs inside tmux, so the input comes back on even if this process is killed.
        let turn_on = format!("select-pane -e -t {}", self.id);
        let timer = ["run-shell", "-b", "-d", INPUT_OFF_AT_MOST, "-C", &turn_on];
        self.tmux([&timer[..], &[";", "select-pane", "-d", "-t", &self.id]].concat()).map(drop)
    }

    pub fn turn_input_on(&self) -> Result<()> {
        self.tmux(["select-pane", "-e", "-t", &self.id]).map(drop)
    }

    /// Replaces the program that runs in the pane. tmux uses no shell for a command of several arguments.
    pub fn respawn(&self, program: &Path, args: [&str; 2]) -> Result<()> {
        let command = ["respawn-pane", "-k", "-t", &self.id, "--"].map(OsStr::new);
        self.tmux(command.into_iter().chain([program.as_os_str()]).chain(args.map(OsStr::new))).map(drop)
    }

    fn tmux<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<String> {
        child::output(Command::new("tmux").arg("-u").arg("-S").arg(&self.socket).args(args), Duration::from_secs(3))
    }
}
