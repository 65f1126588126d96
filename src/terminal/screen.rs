//! A captured screen, and the input box on it.

/// The first characters of an input box's top and bottom edges. Both hosts draw two horizontal lines. In a terminal
/// that reports its colours, Copilot draws a frame instead.
const EDGES: [(&str, &str); 2] = [("──", "──"), ("╻▄", "╹▀")];

#[derive(Default)]
pub struct Screen {
    rows: Vec<Row>,
    /// The cursor's column and row, counted from 0.
    cursor: (usize, usize),
}

#[derive(Default)]
struct Row {
    text: String,
    /// The text without its dim characters, which are hints rather than input.
    solid: String,
}

impl Row {
    /// `dim` says whether the text is dim, which carries over from one row to the next.
    fn parse(line: &str, dim: &mut bool) -> Self {
        let mut row = Self::default();
        for (index, piece) in line.split('\u{1b}').enumerate() {
            let text = if index == 0 {
                piece
            } else if let Some((codes, text)) = piece.strip_prefix('[').and_then(|rest| rest.split_once('m')) {
                *dim = is_dim_after(codes, *dim);
                text
            } else {
                // The piece is a hyperlink's address, or the text after the `ESC \` that ends one.
                piece.strip_prefix('\\').unwrap_or_default()
            };
            row.text += text;
            if !*dim {
                row.solid += text;
            }
        }
        row
    }
}

pub struct InputBox {
    /// The box's first character. In a box of two lines it shows the input mode. In a frame it is always
    /// [`InputBox::FRAME_SIDE`].
    pub sign: char,
    /// What the user has typed. A placeholder or a suggestion is not part of it.
    pub typed: String,
    /// True if nothing is typed, not even a space or a line break, and the cursor is at the start of the box.
    pub is_empty: bool,
    pub footer: String,
}

impl InputBox {
    /// The first character of each row inside a frame.
    pub const FRAME_SIDE: char = '┃';
}

impl Screen {
    /// Reads the output of `capture-pane -e`.
    pub fn parse(capture: &str, cursor: (usize, usize)) -> Self {
        let mut dim = false;
        Self { rows: capture.lines().map(|line| Row::parse(line, &mut dim)).collect(), cursor }
    }

    pub fn has_row(&self, test: impl Fn(&str) -> bool) -> bool {
        self.rows.iter().any(|row| test(&row.text))
    }

    pub fn input_box(&self) -> Option<InputBox> {
        let (top, bottom) = self.input_edges()?;
        let rows = &self.rows[top + 1..bottom];
        let sign = rows.first()?.text.chars().next()?;
        let text = box_content(rows.iter().map(|row| &row.text), sign);
        let solid = box_content(rows.iter().map(|row| &row.solid), sign);

        let at_start = self.cursor == (2, top + 1);
        // A hint is dim, except for its first character, which is under the cursor.
        let is_hint = at_start && solid.chars().count() <= 1 && text != solid;
        let footer = self.rows[bottom + 1..].iter().map(|row| row.text.as_str()).collect::<Vec<_>>().join("\n");
        let is_empty = is_hint || (at_start && text.is_empty() && rows.len() == 1);
        Some(InputBox { sign, typed: if is_hint { String::new() } else { solid }, is_empty, footer })
    }

    /// The rows of the lowest box's top and bottom edges.
    fn input_edges(&self) -> Option<(usize, usize)> {
        let (bottom, top_edge) = self.rows.iter().enumerate().rev().find_map(|(index, row)| {
            let (top_edge, _) = EDGES.iter().find(|(_, bottom_edge)| row.text.starts_with(bottom_edge))?;
            Some((index, top_edge))
        })?;
        let top = self.rows[..bottom].iter().rposition(|row| row.text.starts_with(top_edge))?;
        Some((top, bottom))
    }
}

/// In a box of two lines, only the first row starts with the sign. In a frame, every row does.
fn box_content<'a>(rows: impl Iterator<Item = &'a String>, sign: char) -> String {
    let joined: String = rows.map(|row| row.strip_prefix(sign).unwrap_or(row)).collect();
    joined.trim().to_owned()
}

fn is_dim_after(codes: &str, mut dim: bool) -> bool {
    let mut codes = codes.split(';');
    while let Some(code) = codes.next() {
        match code {
            "2" => dim = true,
            "" | "0" | "22" => dim = false,
            // These codes set a colour. Skip the colour's numbers, so that a 2 among them is not read as "dim".
            "38" | "48" | "58" => {
                let numbers = if codes.next() == Some("2") { 3 } else { 1 };
                codes.nth(numbers - 1);
            }
            _ => {}
        }
    }
    dim
}

#[cfg(test)]
impl Screen {
    /// A recorded screen, with the cursor at `column` of the input box's first row.
    pub fn recorded(name: &str, column: usize) -> Self {
        let capture =
            std::fs::read_to_string(format!("{}/tests/fast/recorded/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let screen = Self::parse(&capture, (0, 0));
        let row = screen.input_edges().map_or(0, |(top, _)| top + 1);
        Self { cursor: (column, row), ..screen }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dim_text_is_a_hint() {
        for (input, cursor, typed, is_empty) in [
            ("❯ ", 2, "", true),
            ("❯ \u{1b}[2mall dim\u{1b}[0m", 2, "", true),
            ("❯ \u{1b}[7mx\u{1b}[0m", 2, "x", false),
            ("❯ \u{1b}[38;2;2;2;2mtrue colour\u{1b}[38;5;2m green", 2, "true colour green", false),
            ("❯ \u{1b}]8;;http://m\u{1b}\\link\u{1b}]8;;\u{1b}\\", 2, "link", false),
            ("❯ /x\u{1b}[2m [hint]\u{1b}[22m", 4, "/x", false),
            ("❯ ", 5, "", false),
            ("❯ \n", 2, "", false),
        ] {
            let found = Screen::parse(&format!("────\n{input}\n────\n"), (cursor, 1)).input_box().unwrap();
            assert_eq!((&*found.typed, found.is_empty), (typed, is_empty), "{input:?}");
        }
    }
}
