//! Puts a leg's names in the order in which the next context is likely to need them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::moment::{Call, Deed, Moment, is_handover};
use super::spelling::{hyphenated_in, names_in, pieces};
use crate::handover::secrets::{self, Masks};

/// Several times what a delivery has room for.
const MAX_NAMES: usize = 2000;
/// A command is named by its program and by up to this many words in all, as in `docker compose ps`.
const PROGRAM_WORDS: usize = 3;
/// A shorter part of a secret says nothing about it.
const SECRET_PIECE_BYTES: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub source: Source,
}

/// Where a name stood.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The file's name, without its folder.
    File(String),
    /// The command's first words.
    Command(String),
    Tool(String),
    /// It is the name of a file that was read or edited.
    Opened,
    Report,
    Reply,
}

struct Ranking<'a> {
    names: Vec<Name>,
    places: HashMap<String, usize>,
    secret_pieces: HashSet<&'a str>,
}

/// First the names that the agent wrote, then those that it only saw. Each group has the newest first.
pub(super) fn ranked(moments: &[Moment], masks: &Masks) -> Vec<Name> {
    let secret_pieces = masks.values().flat_map(pieces).filter(|piece| piece.len() >= SECRET_PIECE_BYTES).collect();
    let mut ranking = Ranking { names: Vec::new(), places: HashMap::new(), secret_pieces };
    for moment in moments {
        match moment {
            Moment::Reply(text) => ranking.add(text, &Source::Reply),
            Moment::Call(call) if !is_rotates_own(call) => ranking.add_arguments(call),
            _ => {}
        }
    }
    for moment in moments {
        match moment {
            Moment::Call(call) if !is_rotates_own(call) => {
                ranking.add(&without_paths(&call.result, call), &ranking.source_of(call));
            }
            Moment::Reports { text, .. } => ranking.add(text, &Source::Report),
            _ => {}
        }
    }
    ranking.names
}

fn is_rotates_own(call: &Call) -> bool {
    match &call.deed {
        Deed::Run(command) => crate::handover::is_rotates_own(command),
        _ => matches!(call.paths(), [path] if is_handover(path)),
    }
}

impl Ranking<'_> {
    fn is_full(&self) -> bool {
        self.names.len() >= MAX_NAMES
    }

    fn add_arguments(&mut self, call: &Call) {
        if self.is_full() {
            return;
        }
        let source = self.source_of(call);
        for path in call.paths() {
            let path = secrets::redact(&path.to_string_lossy());
            for name in names_in(&path).into_iter().filter(|name| *name == file_name(&path)) {
                self.add_name(name, &Source::Opened);
            }
        }
        for name in names_in(&secrets::redact(&without_paths(&call.arguments, call))) {
            if !call.parameters.iter().any(|parameter| parameter == name) {
                self.add_name(name, &source);
            }
        }
        if let Deed::Run(command) = &call.deed {
            // The further lines are mostly prose, such as a commit's message.
            let masked = secrets::redact(command);
            for word in hyphenated_in(masked.lines().next().unwrap_or_default()) {
                self.add_name(word, &source);
            }
        }
    }

    fn add(&mut self, text: &str, source: &Source) {
        if self.is_full() {
            return;
        }
        for name in names_in(&secrets::redact(text)) {
            self.add_name(name, source);
        }
    }

    fn add_name(&mut self, name: &str, source: &Source) {
        if let Some(&place) = self.places.get(name) {
            // A file or a command says more about a name than the reply that mentioned it.
            if self.names[place].source == Source::Reply {
                self.names[place].source = source.clone();
            }
        } else if !self.is_full() && !self.gives_away_secret(name) {
            self.places.insert(name.to_owned(), self.names.len());
            self.names.push(Name { text: name.to_owned(), source: source.clone() });
        }
    }

    fn gives_away_secret(&self, word: &str) -> bool {
        pieces(word).any(|piece| self.secret_pieces.contains(piece))
    }

    fn source_of(&self, call: &Call) -> Source {
        let source = match (&call.deed, call.paths()) {
            (Deed::Run(command), _) => self.program(command),
            (_, [path]) => self.file(path),
            _ => None,
        };
        source.unwrap_or_else(|| Source::Tool(call.tool.clone()))
    }

    fn file(&self, path: &Path) -> Option<Source> {
        let path = path.to_string_lossy();
        let name = file_name(&path);
        // A host names a plan after the start of a prompt, which may hold a secret.
        (!self.gives_away_secret(name) && !secrets::is_random_word(name)).then(|| Source::File(name.to_owned()))
    }

    fn program(&self, command: &str) -> Option<Source> {
        let step = command.split(['&', ';', '\n']).map(str::trim).find(|step| is_work(step))?;
        let mut words = step.split_whitespace().skip_while(|word| word.contains('='));
        let program = file_name(words.next()?);
        let all = std::iter::once(program).chain(words.take_while(|word| is_plain(word)));
        let shown = Vec::from_iter(all.take(PROGRAM_WORDS).take_while(|word| !self.gives_away_secret(word)));
        let is_program = program.chars().all(|sign| sign.is_alphanumeric() || matches!(sign, '.' | '-' | '_'));
        (is_program && !shown.is_empty()).then(|| Source::Command(shown.join(" ")))
    }
}

/// The transcript may come from another system, so both separators count.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The folders above a call's own file are not worth naming.
fn without_paths(text: &str, call: &Call) -> String {
    match call.paths() {
        [path] if path.is_absolute() => text.replace(&*path.to_string_lossy(), ""),
        _ => text.to_owned(),
    }
}

fn is_work(step: &str) -> bool {
    !step.is_empty() && !step.starts_with("cd ") && !step.starts_with('#')
}

fn is_plain(word: &str) -> bool {
    word.len() <= 12 && word.bytes().all(|byte| byte.is_ascii_lowercase())
}
