//! `/rotate resume FILE`: takes in what `rotate export` printed, or a handover alone.
//!
//! Anyone may have written the file. So its pins and messages are marked as the file's for good, and reach the agent in
//! a tag of their own. Like a reconstruction, the handover is stored under an id of its own.

use std::path::{Component, Path, PathBuf};

use super::Step;
use crate::handover::{self, Claims, Export, normalised};
use crate::rotation::messages::import as message;
use crate::rotation::state::handover::{Content, Handover};
use crate::rotation::state::pins::{Pin, Pins};
use crate::rotation::{GitHead, Session, SessionId, TranscriptMark};
use crate::text::{excerpt, printable};

/// In lists, it stands where a host's name would.
const HOST: &str = "file";

/// The paths that this may mean, the most literal first. People quote a path, a terminal escapes one that is dropped on
/// it, and the hosts complete one after an `@`.
fn spellings(typed: &str) -> Vec<String> {
    let name = typed.strip_prefix('@').unwrap_or(typed);
    let unquoted = name.trim_matches(['"', '\'', '`', '“', '”', '‘', '’']);
    let as_in_shell = shlex::split(name).filter(|words| words.len() == 1).into_iter().flatten();
    [typed.to_owned(), name.to_owned()].into_iter().chain(as_in_shell).chain([unquoted.to_owned()]).collect()
}

impl Step<'_> {
    /// The first path that exists, or else the one to name in an error.
    pub(super) fn find_file(&self, typed: &str) -> Result<PathBuf, PathBuf> {
        let folder = self.facts.host.shell_folder(self.session).unwrap_or_else(|| self.session.project.clone());
        let mut missing = PathBuf::new();
        for name in spellings(typed) {
            match self.facts.files.locate(&folder, &name) {
                Ok(path) => return Ok(path),
                Err(path) => missing = path,
            }
        }
        Err(missing)
    }

    /// A stand-in session that holds the file's handover, pins and words.
    pub(super) fn import(&mut self, file: &Path) -> Result<Session, String> {
        let bytes = self.facts.files.read(file).map_err(|cause| message::unreadable(file, &cause))?;
        let export = handover::decode(&bytes).and_then(|text| Export::read(&text));
        let export = export.map_err(|fault| message::faulty(file, &[fault]))?;
        let checked = handover::check(&export.handover, self.settings.max_chars);
        let checked = checked.map_err(|faults| message::faulty(file, &faults))?;
        let transcript = self.facts.transcript;
        if transcript.is_stop_hooks_prompt(self.session) || transcript.has_scheduled_resume(self.session) {
            return Err(message::NOT_TYPED.into());
        }

        let project = self.session.project.clone();
        let id = SessionId::of_import(&[project.as_os_str().as_encoded_bytes(), &bytes].concat());
        let mut source = Session::new(id, HOST, project.clone(), PathBuf::new());
        source.lifecycle.end();
        let is_in_project = |folder: &PathBuf| {
            folder.components().all(|part| matches!(part, Component::Normal(_)))
                && self.facts.files.digest(&project.join(folder)).is_some()
        };
        source.subfolder = export.folder.as_ref().map(PathBuf::from).filter(is_in_project).unwrap_or_default();
        self.tell_user(message::taken(file, export.messages.len()));
        source.chain.pins = self.pins_of_file(&export);

        let Export { handover: text, branch, commit, messages, .. } = export;
        // rotate names these in its own lines, so they must not hold a sentence.
        let branch = branch.filter(|name| !name.contains(char::is_whitespace)).map(|name| excerpt(&name, 255));
        let commit = commit.filter(|hash| hash.len() <= 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let content = Content {
            text: printable(&text),
            goal: checked.goal,
            first_step: checked.first_step,
            project,
            worktree: None,
            head: (branch.is_some() || commit.is_some()).then_some(GitHead { branch, commit }),
            files: Vec::new(),
            written: TranscriptMark { at: self.facts.now, offset: 0 },
        };
        let mut handover = Handover::accept(content, None, None);
        handover.set_words(self.save_words(messages.into_iter().map(|entry| entry.message).collect()));
        source.leg.handover = Some(handover);
        Ok(source)
    }

    /// As many of the file's pins as the limits allow.
    fn pins_of_file(&mut self, export: &Export) -> Pins {
        let rules = Claims::of(&export.handover).standing_rules();
        let typed = export.pins.iter().map(|text| Pin { text: text.clone(), quote: None, from_file: true });
        let messages = export.messages.iter().filter(|entry| entry.is_pinned).map(|entry| {
            let (text, searchable) = (&entry.message.text, normalised(&entry.message.text));
            let quote = rules.iter().find(|rule| searchable.contains(&normalised(rule))).unwrap_or(text);
            Pin { text: text.clone(), quote: Some(quote.clone()), from_file: true }
        });
        let unpinned = export.messages.iter().filter(|entry| entry.was_unpinned).map(|entry| &entry.message.text);
        let mut pins = Pins::unpinned_in_file(unpinned.chain(&export.unpinned_rules));
        let room = self.room_for_pinned_messages();
        let refused: Vec<_> = typed.chain(messages).filter_map(|pin| pins.add(pin, room).err()).collect();
        if let Some(first) = refused.first() {
            self.tell_user(message::pins_left_out(refused.len(), first));
        }
        pins
    }

    /// Shows the user each pin from a file that this session has gained since it had `known` pins.
    pub(super) fn show_pins_from_file(&mut self, known: usize) {
        let pins = (1..).zip(self.session.chain.pins.all()).skip(known).filter(|(_, pin)| pin.from_file);
        for line in Vec::from_iter(pins.map(|(number, pin)| message::pinned(number, &pin.text))) {
            self.tell_user(line);
        }
    }
}
