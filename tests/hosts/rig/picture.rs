//! Draws tmux's coloured capture as a terminal window in SVG.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

pub const COLUMNS: usize = 104;
const CELL: f32 = 8.4;
const ROW: usize = 18;
const MARGIN: usize = 16;
const TITLE: usize = 34;
const INK: &str = "#e2e4e9";

#[derive(Clone, Default, PartialEq)]
struct Style {
    ink: Option<String>,
    paper: Option<String>,
    bold: bool,
    dim: bool,
}

/// Text of one style that starts at a column.
struct Run {
    column: usize,
    width: usize,
    text: String,
    style: Style,
}

pub fn draw(title: &str, capture: &str) -> String {
    let rows = conversation(capture);
    let width = (COLUMNS as f32 * CELL) as usize + 2 * MARGIN;
    let height = TITLE + rows.len() * ROW + MARGIN * 3 / 2;
    let mut body = String::new();
    writeln!(body, r##"<rect width="{width}" height="{height}" rx="8" fill="#16181d"/>"##).unwrap();
    writeln!(body, r##"<path d="M0 {TITLE}H{width}" stroke="#363a45"/>"##).unwrap();
    let style = r##"font-family="system-ui, sans-serif" font-weight="bold" fill="#8fc7ff""##;
    writeln!(body, r#"<text x="{MARGIN}" y="22" {style}>{}</text>"#, escaped(title)).unwrap();
    for (index, row) in rows.iter().enumerate() {
        body.extend(row.iter().map(|run| run.svg(TITLE + MARGIN * 3 / 4 + index * ROW)));
    }
    let font = "ui-monospace, Menlo, 'DejaVu Sans Mono', Consolas, monospace";
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"{font}\" font-size=\"14\" fill=\"{INK}\" xml:space=\"preserve\">\n\
         <title>A rotation in Claude Code, with a scripted model</title>\n{body}</svg>\n"
    )
}

/// From the first prompt or line of rotate's to the agent's last words: no banner, spinner or input box.
fn conversation(capture: &str) -> Vec<Vec<Run>> {
    let mut style = Style::default();
    // Few fonts have the host's own corner.
    let mut rows: Vec<_> = capture.replace('⎿', "└").lines().map(|line| runs(line, &mut style)).collect();
    let opens_with = |row: &Vec<Run>, mark: char| row.first().is_some_and(|run| run.text.starts_with(mark));
    rows.truncate(rows.iter().rposition(|row| opens_with(row, '●')).expect("the agent said nothing") + 1);
    rows.split_off(
        rows.iter()
            .position(|row| opens_with(row, '❯') || row.iter().any(|run| run.text.contains("rotate:")))
            .expect("there is no prompt"),
    )
}

fn runs(mut line: &str, style: &mut Style) -> Vec<Run> {
    let (mut runs, mut column) = (Vec::<Run>::new(), 0);
    while let Some(next) = line.chars().next() {
        if let Some((codes, rest)) = line.strip_prefix("\x1b[").and_then(|rest| rest.split_once('m')) {
            style.apply(codes);
            line = rest;
        } else if let Some((_link, rest)) = line.strip_prefix("\x1b]").and_then(|rest| rest.split_once("\x1b\\")) {
            line = rest;
        } else {
            let width = next.width().unwrap_or(0);
            // Symbols may come from a font of another width, so each is placed on its own.
            match runs.last_mut().filter(|run| run.style == *style && run.text.is_ascii() && next.is_ascii()) {
                Some(run) => (run.text, run.width) = (format!("{}{next}", run.text), run.width + width),
                None => runs.push(Run { column, width, text: next.into(), style: style.clone() }),
            }
            (column, line) = (column + width, &line[next.len_utf8()..]);
        }
    }
    runs
}

impl Style {
    fn apply(&mut self, codes: &str) {
        let mut codes = codes.split(';').map(|code| code.parse::<u8>().unwrap_or(0));
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                22 => (self.bold, self.dim) = (false, false),
                38 => self.ink = colour(&mut codes),
                39 => self.ink = None,
                48 => self.paper = colour(&mut codes),
                49 => self.paper = None,
                _ => {}
            }
        }
    }
}

/// `2;R;G;B`, or `5;N` from the 256 colours' cube and greys.
fn colour(codes: &mut impl Iterator<Item = u8>) -> Option<String> {
    let [red, green, blue] = match (codes.next()?, codes.next()?) {
        (2, red) => [red, codes.next()?, codes.next()?],
        (_, grey @ 232..) => [8 + (grey - 232) * 10; 3],
        (_, cube @ 16..) => [36, 6, 1].map(|step| [0, 95, 135, 175, 215, 255][usize::from((cube - 16) / step % 6)]),
        _ => return None,
    };
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}

impl Run {
    fn svg(&self, top: usize) -> String {
        let x = |column: usize| MARGIN as f32 + column as f32 * CELL;
        let Style { ink, paper, bold, dim } = &self.style;
        let mut svg = paper.as_ref().map_or_else(String::new, |paper| {
            let (left, width) = (x(self.column), self.width as f32 * CELL + 0.5);
            format!(r#"<rect x="{left:.1}" y="{top}" width="{width:.1}" height="{ROW}" fill="{paper}"/>"#)
        });
        let words = self.text.trim();
        if !words.is_empty() {
            let indent = self.text.len() - self.text.trim_start().len();
            write!(svg, r#"<text x="{:.1}" y="{}""#, x(self.column + indent), top + 13).unwrap();
            svg.extend(ink.as_ref().map(|ink| format!(r#" fill="{ink}""#)));
            svg.extend(bold.then_some(r#" font-weight="bold""#).into_iter().chain(dim.then_some(r#" opacity=".6""#)));
            writeln!(svg, ">{}</text>", escaped(words)).unwrap();
        }
        svg
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
