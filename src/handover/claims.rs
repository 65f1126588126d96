//! Reads the statements in a valid handover that can be compared with the session's transcript and files.

use std::path::{Path, PathBuf};

use super::check::MAX_NAMED_SECRETS;
use super::outline::{self, Chapter};
use super::{Section, secrets};
use crate::paths;
use crate::text::{excerpt, line_of};

const MAX_LISTED_PATHS: usize = 100;
/// The rules are limited, because each is looked for in all that the user has typed.
const MAX_RULES: usize = 100;
const BACK_REFERENCES: [&str; 10] = [
    "as discussed",
    "as we discussed",
    "as agreed earlier",
    "as mentioned earlier",
    "as i said",
    "as you said",
    "earlier in this conversation",
    "earlier in the conversation",
    "previous message",
    "the error above",
];

pub struct Claims<'a> {
    text: &'a str,
    chapters: Vec<Chapter>,
}

/// A path under "Files touched".
pub struct Listed {
    pub path: String,
    /// Whether the handover says that the file was deleted or moved.
    pub is_gone: bool,
}

impl<'a> Claims<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, chapters: outline::chapters_from(text, outline::after_front_matter(text)) }
    }

    pub fn nothing_runs(&self) -> bool {
        let prose = outline::prose(self.section(Section::Running)).to_lowercase();
        matches!(prose.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()), Some("none" | "nothing"))
    }

    /// The start of step 1, as one line.
    pub fn first_step(&self) -> String {
        let steps = self.section(Section::NextSteps);
        let step = super::step_one::step_one(steps).unwrap_or_default();
        excerpt(&secrets::redact(step.lines().next().unwrap_or_default()), 80)
    }

    /// The line and the kind of each likely secret. A sure one would have refused the handover.
    pub fn likely_secrets(&self) -> Vec<(usize, &'static str)> {
        let found = secrets::likely(self.text).into_iter().take(MAX_NAMED_SECRETS);
        found.map(|(range, kind)| (line_of(self.text, range.start), kind)).collect()
    }

    /// The bullets under `## Standing rules`, as written.
    pub fn standing_rules(&self) -> Vec<String> {
        let mut rules = Vec::<String>::new();
        let mut in_bullet = false;
        for line in self.body(|chapter| chapter.is_named("Standing rules")).lines() {
            if let Some(rule) = list_item(line) {
                rules.push(rule.to_owned());
                in_bullet = true;
            } else if line.trim().is_empty() {
                in_bullet = false;
            } else if in_bullet && let Some(rule) = rules.last_mut() {
                *rule += &format!(" {}", line.trim());
            }
        }
        // Agents fill an empty section with this word, as they do after `Running:`.
        rules.retain(|rule| !rule.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("none"));
        rules.iter().take(MAX_RULES).map(|rule| unquoted(rule).unwrap_or(rule).to_owned()).collect()
    }

    /// The paths in "Files touched": the first word of a line if it looks like a path, and any later word that has both
    /// a folder and a file extension.
    pub fn listed_paths(&self) -> Vec<Listed> {
        let mut listed = Vec::new();
        for line in self.section(Section::FilesTouched).lines() {
            let is_gone =
                ["delet", "remov", "renam", "moved", "→", "->"].iter().any(|word| line.to_lowercase().contains(word));
            let entry = list_item(line).unwrap_or(line).trim_start_matches(['|', ' ', '*']);
            // Every second piece is a code span. Those are not split, because a path in one may contain spaces.
            let words = entry
                .split('`')
                .enumerate()
                .flat_map(|(index, piece)| piece.split(move |c| index % 2 == 0 && " ：、，".contains(c)));
            for (position, path) in words.filter(|word| !word.is_empty()).map(paths::with_slashes).enumerate() {
                let path = bare_path(&path);
                if looks_like_a_path(path, position == 0) {
                    listed.push(Listed { path: path.to_owned(), is_gone });
                }
            }
        }
        listed.truncate(MAX_LISTED_PATHS);
        listed
    }

    /// The edited files that the handover does not mention, relative to the project, newest first.
    pub fn left_out(&self, edits: &[PathBuf], project: &Path) -> Vec<String> {
        let folders: Vec<_> =
            self.listed_paths().into_iter().map(|listed| listed.path).filter(|path| path.ends_with('/')).collect();
        let text = paths::comparable(self.text);
        let root = paths::folded(project);
        let mut edited: Vec<_> = edits.iter().rev().filter_map(|path| paths::within(path, project)).collect();
        edited.retain(|path| {
            let path = paths::comparable(path);
            !Path::new(&*path).starts_with(super::FOLDER)
                && !mentions(&text, &path, &root)
                && !folders.iter().any(|folder| path.starts_with(&*paths::comparable(folder)))
        });
        edited
    }

    /// Phrases that only make sense within the conversation, each with its line.
    pub fn back_references(&self) -> Vec<(usize, &'static str)> {
        let lower = self.text.to_ascii_lowercase();
        BACK_REFERENCES.into_iter().filter_map(|phrase| Some((line_of(&lower, lower.find(phrase)?), phrase))).collect()
    }

    fn section(&self, section: Section) -> &str {
        self.body(|chapter| chapter.section() == Some(section))
    }

    fn body(&self, test: impl Fn(&Chapter) -> bool) -> &str {
        self.chapters.iter().find(|chapter| test(chapter)).map_or("", |chapter| &self.text[chapter.body.clone()])
    }
}

fn unquoted(rule: &str) -> Option<&str> {
    rule.strip_prefix(['"', '“'])?.strip_suffix(['"', '”'])
}

fn looks_like_a_path(word: &str, starts_line: bool) -> bool {
    let has_extension = word.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let has_the_form = if starts_line { word.contains(['/', '.']) } else { word.contains('/') && has_extension };
    has_the_form && !without_drive(word).contains(['*', '{', '<', '(', '~', ':']) && word != "n/a"
}

/// Whether the text mentions the path, in full or by its last components. The same file name in another folder does
/// not count.
fn mentions(text: &str, path: &str, project: &Path) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_path_letter = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    text.match_indices(name).any(|(offset, _)| {
        let before = &text[..offset];
        let after = &text[offset + name.len()..];
        let folder = before[before.trim_end_matches(is_path_letter).len()..].trim_start_matches("./");
        let is_ours = project.join(path).ends_with(format!("{}{name}", folder.trim_start_matches('/')));
        is_ours && !after.starts_with(|c: char| c.is_ascii_alphanumeric())
    })
}

fn without_drive(path: &str) -> &str {
    if Path::new(path).is_absolute() { path.split_once(":/").map_or(path, |(_, rest)| rest) } else { path }
}

/// The text of a bullet or a numbered item.
fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.trim_start().split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+" | "•")).then(|| item.trim())
}

/// Strips punctuation and a line number from a path. Also strips non-ASCII text after the file extension, because
/// languages such as Japanese put no space there.
fn bare_path(word: &str) -> &str {
    let word = word.trim_end_matches([':', ',', ';', '.', '*', ')']).trim_start_matches('(');
    let word = word
        .split_once(':')
        .filter(|(_, place)| place.starts_with(|c: char| c.is_ascii_digit()))
        .map_or(word, |(path, _)| path);
    let ending = word.rfind('.').filter(|dot| !word[*dot..].contains('/')).unwrap_or(word.len());
    &word[..word[ending..].find(|c: char| !c.is_ascii()).map_or(word.len(), |end| ending + end)]
}
