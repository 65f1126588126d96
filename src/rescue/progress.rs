//! The progress bar for long reads. It is drawn here because the usual crate for it links the maths library, which
//! every hook would then have to load.

use std::io::{self, IsTerminal, Write};

use crate::sys::terminal;

/// Fewer bytes than this are read too quickly for a bar to be seen.
const WORTH_SHOWING: u64 = 20_000_000;
/// How often a bar is drawn between its start and its end, at most.
const STEPS: u64 = 200;
const ERASE_LINE: &str = "\r\x1b[2K";

/// Makes the bar for a step, from its label and its number of bytes.
pub type Maker<'a> = &'a dyn Fn(&'static str, u64) -> Bar;

/// A bar vanishes when it is dropped.
pub struct Bar {
    label: &'static str,
    total: u64,
    /// The number of bytes at which the bar is drawn again. `None` for a hidden bar.
    next_step: Option<u64>,
}

/// A bar over a number of bytes, on standard error if that is a terminal.
pub fn bar(label: &'static str, total: u64) -> Bar {
    let can_redraw = io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|term| term != "dumb");
    let mut bar = Bar { label, total, next_step: (can_redraw && total >= WORTH_SHOWING).then_some(0) };
    bar.move_to(0);
    bar
}

/// A hidden bar, for callers that must print nothing.
pub fn none(label: &'static str, total: u64) -> Bar {
    Bar { label, total, next_step: None }
}

impl Bar {
    pub fn move_to(&mut self, done: u64) {
        if self.next_step.is_some_and(|step| done >= step) {
            self.next_step = Some(done + self.total / STEPS);
            let line = self.line(done, terminal::columns_of(io::stderr()).unwrap_or(80));
            let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
        }
    }

    /// The line is never wider than the terminal, because a line that wraps cannot be erased.
    fn line(&self, done: u64, columns: usize) -> String {
        let amounts = format!("{} of {}", amount(done), amount(self.total));
        let cells = columns.saturating_sub(self.label.len() + amounts.len() + 2);
        let filled = "█".repeat((cells as u64 * done / self.total) as usize);
        format!("{} {filled:░<cells$} {amounts}", self.label).chars().take(columns).collect()
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.next_step.is_some() {
            let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}

fn amount(bytes: u64) -> String {
    let mut units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter();
    let unit = units.find(|(size, _)| bytes as f64 >= *size);
    unit.map_or(format!("{bytes} B"), |(size, name)| format!("{:.2} {name}", bytes as f64 / size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_fills_the_terminals_width_and_no_more() {
        let bar = none("Reading", 1_500_000_000);
        assert_eq!(bar.line(0, 30), "Reading ░░░░░░░ 0 B of 1.50 GB");
        assert_eq!(bar.line(750_000_000, 35), "Reading ███░░░ 750.00 MB of 1.50 GB");
        assert_eq!(bar.line(1_500_000_000, 30), "Reading ███ 1.50 GB of 1.50 GB");
        assert_eq!(bar.line(750_000_000, 15), "Reading  750.00");
    }
}
