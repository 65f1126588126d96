//! The progress bar for long reads.

use std::ops::Range;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Fewer bytes than this are read too quickly for a bar to be seen.
const WORTH_SHOWING: u64 = 20_000_000;

/// Makes the bar for a step, from its label and its number of bytes.
pub type Maker<'a> = &'a dyn Fn(&'static str, u64) -> ProgressBar;

/// A bar over a number of bytes, on standard error if that is a terminal. It vanishes when it is dropped.
pub fn bar(label: &'static str, bytes: u64) -> ProgressBar {
    match ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}") {
        Ok(style) if bytes >= WORTH_SHOWING => {
            let bar = ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear);
            bar.set_message(label);
            bar
        }
        _ => ProgressBar::hidden(),
    }
}

/// A hidden bar, for callers that must print nothing.
pub fn none(_label: &'static str, _bytes: u64) -> ProgressBar {
    ProgressBar::hidden()
}

/// Moves the bar to a span's end. It does so only once a megabyte, because each move reads the clock.
pub fn advance(bar: &ProgressBar, span: &Range<u64>) {
    if span.start >> 20 != span.end >> 20 {
        bar.set_position(span.end);
    }
}
