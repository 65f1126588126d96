//! One interactive host in a tmux pane, used as a person would.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use super::{Host, Request, Rig, text};
use crate::messages::{Expected, unwrapped};

pub struct Terminal<'a> {
    rig: &'a Rig,
    pub pane: String,
    /// The host's.
    pub pid: String,
}

impl Rig {
    /// Makes every terminal of this rig like most people's: it has true colour, and answers when a host asks for its
    /// colours. Copilot then frames its input box, and each wait for an idle prompt insists on that frame. Text is
    /// typed key by key, never pasted.
    /// For someone who watches as well, call [`Terminal::attach`]:
    ///
    ///     let rig = Rig::clearing(host, Setup::Keys).in_colour();
    ///     let terminal = rig.open(&[]);
    ///     let client = terminal.attach();
    pub fn in_colour(mut self) -> Self {
        self.set("COLORTERM", "truecolor");
        self.reports_colours = true;
        self
    }

    pub fn open(&self, flags: &[&str]) -> Terminal<'_> {
        self.open_in(&self.project, &[], flags)
    }

    pub fn open_resumed(&self, session: &str) -> Terminal<'_> {
        self.open(&[&format!("--resume={session}")])
    }

    /// tmux only provides the screen; the host does not know of it.
    pub fn open_outside_tmux(&self, flags: &[&str]) -> Terminal<'_> {
        self.open_in(&self.project, &["env", "-u", "TMUX", "-u", "TMUX_PANE"], flags)
    }

    /// `wrapper` is a command that runs the host.
    pub fn open_in(&self, folder: &Path, wrapper: &[&str], flags: &[&str]) -> Terminal<'_> {
        let folder = text(folder).replace('#', "##");
        let rows = &self.rows().to_string();
        let pane = ["new-session", "-d", "-x", "160", "-y", rows, "-c", &folder, "-P", "-F", "#{pane_id} #{pane_pid}"];
        // tmux answers the colour queries (OSC 10 and 11) with a window's style. Only newer versions ask the client.
        let style = if self.reports_colours { "fg=#dddddd,bg=#101010" } else { "default" };
        // A server that ends with its last pane would refuse the next one while it does.
        let options = ["set-option", "-g", "window-style", style, ";", "set-option", "-g", "exit-empty", "off", ";"];
        let opened =
            self.tmux(&[&options, &pane[..], wrapper, &[self.host.name()], self.host.shell_flags(), flags].concat());
        let (pane, mut pid) =
            opened.trim().split_once(' ').map(|(pane, pid)| (pane.to_owned(), pid.to_owned())).unwrap();
        if wrapper.first() == Some(&"sh") {
            pid = self
                .until("the host", || self.sh(&format!("pgrep -P {pid} || true")).lines().next().map(str::to_owned));
        }
        let terminal = Terminal { rig: self, pane, pid };
        terminal.await_reloads(1);
        terminal.await_idle();
        terminal
    }
}

impl Terminal<'_> {
    /// The screen as one line, so that wrapped text still matches.
    pub fn screen(&self) -> String {
        self.rows().replace(['┃', '│'], " ").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn rows(&self) -> String {
        self.rig.tmux(&["capture-pane", "-p", "-t", &self.pane])
    }

    /// Spaces do not count, since a host may wrap a line anywhere.
    fn times_shown(&self, expected: impl Display) -> usize {
        unwrapped(expected).count_in(&unwrapped(self.screen()))
    }

    #[track_caller]
    pub fn sees(&self, expected: impl Display) {
        self.rig.until(&format!("\"{expected}\" on the screen"), || (self.times_shown(&expected) > 0).then_some(()));
    }

    #[track_caller]
    pub fn sees_times(&self, expected: impl Display, times: usize) {
        self.rig
            .until(&format!("\"{expected}\" {times} times"), || (self.times_shown(&expected) >= times).then_some(()));
        assert_eq!(self.times_shown(&expected), times, "\"{expected}\" in {}", self.screen());
        let has_room = self.rows().replace([' ', '│'], "").contains(&"\n".repeat(5));
        assert!(has_room, "the screen is full, so \"{expected}\" may have scrolled away");
    }

    /// Types without sending, and sees the text arrive.
    #[track_caller]
    pub fn type_text(&self, text: &str) {
        self.rig.tmux(&["send-keys", "-t", &self.pane, "-l", "--", &self.rig.keys_for(text)]);
        self.rig.until(&format!("{text:?} in the input box"), || self.input().contains(text).then_some(()));
    }

    /// The value of a tmux format for this pane.
    pub fn format(&self, format: &str) -> String {
        self.rig.tmux(&["display-message", "-p", "-t", &self.pane, format]).trim_end().to_owned()
    }

    /// Attaches a tmux client, as a person who looks at the pane has one. Returns the pane that shows the client.
    pub fn attach(&self) -> Self {
        let (socket, tmux) = (self.format("#{socket_path}"), text(&super::real_tmux()));
        let client = ["env", "-u", "TMUX", &tmux, "-u", "-S", &socket, "attach", "-t", &self.pane];
        // One more row, for tmux's status line.
        let rows = &(self.rig.rows() + 1).to_string();
        let pane = self
            .rig
            .tmux(&[&["new-session", "-d", "-x", "160", "-y", rows, "-P", "-F", "#{pane_id}"][..], &client].concat());
        self.rig.until("the client", || (self.format("#{session_attached}") == "1").then_some(()));
        Self { rig: self.rig, pane: pane.trim().to_owned(), pid: String::new() }
    }

    pub fn press(&self, key: &str) {
        self.rig.tmux(&["send-keys", "-t", &self.pane, key]);
    }

    /// Claude Code drops an Enter that comes faster after a dialog opens than a person could have read it. Nothing
    /// shows when that time is over.
    pub fn confirm_dialog(&self) {
        std::thread::sleep(std::time::Duration::from_secs(self.rig.host.pick(1, 0)));
        self.press("Enter");
    }

    /// Types a line, sends it, and sees it leave the input box. For a line that rotate answers, use [`Self::command`].
    #[track_caller]
    pub fn enter(&self, line: &str) {
        self.type_and_send(line);
        let shown = line.trim_start_matches('!');
        self.rig.until(&format!("{line:?} to be sent"), || (!self.input().contains(shown)).then_some(()));
    }

    #[track_caller]
    fn type_and_send(&self, line: &str) {
        let shown = line.trim_start_matches('!');
        if shown != line {
            self.press("!");
        }
        self.type_text(shown);
        assert!(self.draft().starts_with(shown), "something else is in the input box: {}", self.screen());
        self.press("Enter");
    }

    /// Pastes a text and sends it. The input box shows a long one only as a placeholder.
    pub fn paste(&self, text: &str) -> Request {
        let file = self.rig.scratch("pasted");
        fs::write(&file, text).unwrap();
        self.rig.tmux(&["load-buffer", file.to_str().unwrap(), ";", "paste-buffer", "-p", "-t", &self.pane]);
        self.rig.until("the paste to arrive", || (self.format("#{cursor_x}") != "2").then_some(()));
        self.press("Enter");
        self.rig.request()
    }

    /// Sends a line and returns the request that it leads to.
    #[track_caller]
    pub fn ask(&self, line: &str) -> Request {
        self.enter(line);
        self.rig.request()
    }

    /// Ends the turn with a plain reply, and waits for the prompt.
    #[track_caller]
    pub fn finish(&self, request: Request) {
        static TURN: AtomicU64 = AtomicU64::new(0);
        let reply = format!("End of turn {}.", TURN.fetch_add(1, Ordering::SeqCst));
        request.say(&reply);
        self.sees(&reply);
        self.await_idle();
    }

    /// Sends a command that rotate answers itself.
    #[track_caller]
    pub fn command(&self, line: &str, answer: impl Display) {
        let before = self.times_shown(&answer);
        self.type_and_send(line);
        self.rig.until(&format!("the answer \"{answer}\""), || (self.times_shown(&answer) > before).then_some(()));
        self.await_idle();
        // rotate answers by refusing the prompt. Claude Code puts a refused prompt back into the input box if it was
        // sent during start-up, so the box may never be seen empty. Nothing shows when start-up is over.
        if self.rig.host == Host::Claude && self.draft() == line {
            self.press("C-u");
            self.rig.until("an empty input box", || self.draft().is_empty().then_some(()));
        }
    }

    #[track_caller]
    pub fn clear(&self) {
        self.start_over("/clear");
    }

    #[track_caller]
    pub fn start_over(&self, command: &str) {
        let before = self.claude_record()["sessionId"].clone();
        self.enter(command);
        let is_past_prompt = |row: &str| row.starts_with(if self.is_framed() { "  ❯ " } else { " ❯ " });
        // Copilot sends whatever is typed before it has redrawn the timeline to the old session.
        let is_fresh = || match self.rig.host {
            Host::Claude => self.claude_record()["sessionId"].as_str().is_some_and(|id| before != id),
            Host::Copilot => !self.rows().lines().any(|row| is_past_prompt(row) || row.contains("Context Usage")),
        };
        self.rig.until("a fresh session", || (is_fresh() && !self.screen().contains("End of turn")).then_some(()));
        self.await_reloads(if command == "/clear" { 2 } else { 1 });
        self.await_idle();
    }

    /// Copilot reloads its plugins just after a session opens, and loses a hook's line to the user that comes meanwhile.
    /// It does so only beside a plugin from a marketplace in a local folder.
    pub fn await_reloads(&self, times: usize) {
        let never = self.rig.host == Host::Claude || !self.rig.has_plugin_of_local_marketplace();
        let done = || never || self.screen().matches("MCP Servers reloaded").count() >= times;
        self.rig.until("the plugins to be reloaded", || done().then_some(()));
    }

    pub fn kill(self) {
        self.rig.sh(&format!("pkill -9 -g {}", self.pid));
        // A killed process keeps its locks until its last thread has gone.
        let threads = || self.rig.sh(&format!("ps -eLo pgid=,state= | awk '$1 == {} && $2 != \"Z\"'", self.pid));
        self.rig.until("the host to go", || threads().is_empty().then_some(()));
    }

    pub fn exit(self) {
        self.enter("/exit");
        let is_open = || self.rig.tmux(&["list-panes", "-a", "-F", "#{pane_id}"]).lines().any(|pane| pane == self.pane);
        self.rig.until("the host to exit", || (!is_open()).then_some(()));
    }

    #[track_caller]
    pub fn await_idle(&self) {
        self.rig.until("an idle prompt", || self.is_idle().then_some(()));
        if let Some(request) = self.rig.model.take(false) {
            panic!("an unexpected request: {}", request.news());
        }
    }

    fn is_idle(&self) -> bool {
        let rows = self.rows();
        let bottom_edge = if self.is_framed() { "▀▀\n" } else { "──\n" };
        let footer = rows.trim_end().rsplit_once(bottom_edge).map_or("", |(_, footer)| footer);
        match self.rig.host {
            Host::Claude => self.claude_record()["status"] == "idle" && rows.contains("❯\u{a0}"),
            Host::Copilot => {
                let has_its_look = rows.contains("\n╹▀") == self.is_framed();
                has_its_look && footer.contains("/ commands") && !footer.contains("esc ") && !rows.contains("Loading")
            }
        }
    }

    /// Whether the input box has to have a frame rather than two rules.
    fn is_framed(&self) -> bool {
        self.rig.reports_colours && self.rig.host == Host::Copilot
    }

    /// What stands between the input box's edges.
    pub fn input(&self) -> String {
        let rows = self.rows();
        let rows: Vec<_> = rows.lines().collect();
        let edges: &[char] = if self.is_framed() { &['╻', '╹'] } else { &['─'] };
        rows.rsplit(|row| row.starts_with(edges)).nth(1).unwrap_or_default().concat()
    }

    /// The text in the input box, without the sign or the frame before it.
    pub fn draft(&self) -> String {
        self.input().replace('┃', "").trim_start_matches(['❯', '!']).trim().to_owned()
    }

    pub fn is_in_shell_mode(&self) -> bool {
        if self.is_framed() { self.screen().contains(" Shell · ") } else { self.input().starts_with('!') }
    }

    fn claude_record(&self) -> Value {
        let record = fs::read(self.rig.home.join(format!(".claude/sessions/{}.json", self.pid))).unwrap_or_default();
        serde_json::from_slice(&record).unwrap_or_default()
    }
}
